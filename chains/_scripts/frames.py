"""The pandas series and frames that hold the results of trials. Those that hold estimates are pandas's own."""

from __future__ import annotations

from operator import itemgetter
from typing import Any

from chains._scripts.batches import Batch, zipped
from chains._scripts.limits import RUN, SINGLE_TRIALS, Results, Unread, no_limit, unread
from chains._scripts.samples import Sample, pandas

_SUMMARIES = ("mean", "sum", "median", "std", "var", "min", "max")


def series(data: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Return what stands for `pandas.Series(data)`."""
    if not isinstance(data := RUN.get().see(data), Sample | Batch):
        return RUN.get().callable(pandas().Series)(data, *args, **kwargs)
    if args or kwargs.keys() - {"name"} or (data.width if isinstance(data, Batch) else data.has_rows()):
        raise Unread("a Series of results is given an index, a type or rows. Give it just one result of each trial")
    return data.copy() if isinstance(data, Batch) else data.map(lambda item: item)


def frame(data: Any = None, columns: Any = None, **kwargs: Any) -> Any:
    """Return what stands for `pandas.DataFrame(data)`."""
    results = data.as_list() if type(data) is Batch else data
    given = [isinstance(RUN.get().see(part), Results) for part in data.values()] if isinstance(data, dict) else []
    if type(results) is Sample and not kwargs:
        first = results.entries[0].item
        keys = list(first) if isinstance(first, dict) else range(len(first)) if isinstance(first, tuple) else None
        parts = [results.map(itemgetter(key)) for key in keys] if keys else [series(results)]
        if not (columns and isinstance(first, dict)):
            return Frame(dict(zip(columns or getattr(first, "_fields", keys) or [0], parts, strict=True)))
    elif given and all(given) and columns is None and not kwargs:
        return Frame({name: series(part) for name, part in data.items()})
    elif not (isinstance(data, Results) or any(given)):
        return RUN.get().callable(pandas().DataFrame)(data, columns=columns, **kwargs)
    return unread("this DataFrame of results is not known")


def _summary(parts: dict[Any, Any], name: str) -> Any:
    return lambda: pandas().Series({key: getattr(part, name)() for key, part in parts.items()}, dtype=object)


class Frame(Results):
    """Columns of results, in which the rows are trials."""

    def __init__(self, columns: dict[Any, Any]) -> None:
        self._columns = columns

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, Sample | Batch):
            return Frame({name: self[name][key] for name in self._columns})
        if isinstance(key, list):
            return Frame({name: self[name] for name in key})
        # Whether a change to the column reaches the frame depends on the version of pandas.
        self._columns[key].shares_items = True
        return self._columns[key]

    def __setitem__(self, key: Any, column: Any) -> None:
        is_known = isinstance(column, Sample | Batch)
        self._columns[key] = series(column) if is_known else unread("a column holds no results of the trials")

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise Unread(f"it sets `{name}` of a DataFrame of results. Give the columns when it is made")
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in _SUMMARIES:
            return _summary(self._columns, name)
        if name in self._columns:
            return self[name]
        if name in ("head", "tail", "plot", "hist", "to_csv"):
            return no_limit(SINGLE_TRIALS)
        raise Unread(f"`{name}` of a DataFrame of results is not known. Summarise its columns one by one")

    def describe(self) -> Any:
        return pandas().DataFrame({name: column.describe() for name, column in self._columns.items()})

    def groupby(self, key: Any) -> Groups:
        return Groups(self[key], self)


class Groups:
    """The rows of a frame, or the items of one of its columns, by the `keys` beside them."""

    def __init__(self, keys: Any, values: Any) -> None:
        self._keys, self._values = keys, values

    def __getitem__(self, name: Any) -> Groups:
        return Groups(self._keys, self._values[name])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if isinstance(self._values, Frame) and name in self._values._columns and name not in _SUMMARIES:
            return self[name]
        if type(self._values) is not type(self._keys) or isinstance(self._keys, Frame) or name not in _SUMMARIES:
            return unread("this summary of groups of results is not known")
        pair = zipped if type(self._keys) is Batch else Sample.paired
        return _summary(pair(self._keys, self._values).by_key(), name)
