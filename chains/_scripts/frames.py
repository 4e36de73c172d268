"""The pandas series and frames that hold the results of trials. Those that hold estimates are pandas's own."""

from __future__ import annotations

from operator import itemgetter
from typing import Any

from chains._scripts.batches import Batch
from chains._scripts.limits import RUN, Unread, no_limit, unread
from chains._scripts.samples import Sample, pandas


def _results(value: Any) -> Any:
    value = RUN.get().see(value)
    return value.as_list() if type(value) is Batch else value


def series(data: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Return what stands for `pandas.Series(data)`."""
    if type(results := _results(data)) is not Sample:
        return RUN.get().callable(pandas().Series)(data, *args, **kwargs)
    if args or kwargs.keys() - {"name"}:
        raise Unread("a Series of results is given an index or a type. Leave that out")
    return results.map(lambda item: item)


def frame(data: Any = None, columns: Any = None, **kwargs: Any) -> Any:
    """Return what stands for `pandas.DataFrame(data)`."""
    results = _results(data)
    given = {name: _results(part) for name, part in data.items()} if isinstance(data, dict) else {}
    if type(results) is Sample and not kwargs:
        first = results.entries[0].item
        keys = list(first) if isinstance(first, dict) else range(len(first)) if isinstance(first, tuple) else None
        parts = [results.map(itemgetter(key)) for key in keys] if keys else [series(results)]
        if not (columns and isinstance(first, dict)):
            return Frame(dict(zip(columns or getattr(first, "_fields", keys) or [0], parts, strict=True)))
    elif given and all(type(part) is Sample for part in given.values()) and columns is None and not kwargs:
        return Frame({name: series(part) for name, part in given.items()})
    elif not any(type(part) is Sample for part in (results, *given.values())):
        return RUN.get().callable(pandas().DataFrame)(data, columns=columns, **kwargs)
    return unread("this DataFrame of results is not known")


class Frame:
    """Columns of results, in which the rows are trials."""

    def __init__(self, columns: dict[Any, Any]) -> None:
        self._columns = columns

    def __getitem__(self, key: Any) -> Any:
        if type(key) is Sample:
            return Frame({name: column[key] for name, column in self._columns.items()})
        return Frame({name: self[name] for name in key}) if isinstance(key, list) else self._columns[key]

    def __setitem__(self, key: Any, column: Any) -> None:
        self._columns[key] = column if type(column) is Sample else unread("a column holds no results of the trials")

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise Unread(f"it sets `{name}` of a DataFrame of results. Give the columns when it is made")
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("mean", "sum", "median", "std", "var", "min", "max"):
            return lambda: pandas().Series({k: getattr(v, name)() for k, v in self._columns.items()}, dtype=object)
        if name in self._columns:
            return self._columns[name]
        if name in ("head", "tail"):
            return no_limit("it lists the results of single trials")
        if name in ("plot", "hist", "to_csv"):
            return unread(f"`{name}` of a DataFrame of results is not known")
        raise Unread(f"`{name}` of a DataFrame of results is not known. Summarise its columns one by one")

    def describe(self) -> Any:
        return pandas().DataFrame({name: column.describe() for name, column in self._columns.items()})

    def groupby(self, key: Any) -> Groups:
        return Groups(self[key], self)

    def __format__(self, spec: str) -> str:
        return format(no_limit("it lists the results of single trials"))

    __repr__ = lambda self: format(self)  # noqa: E731


class Groups:
    """The rows of a frame, or the items of one of its columns, by the `keys` beside them."""

    def __init__(self, keys: Sample, values: Any) -> None:
        self._keys, self._values = keys, values

    def __getitem__(self, name: Any) -> Groups:
        return Groups(self._keys, self._values[name])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if type(self._values) is not Sample or name not in ("mean", "sum", "median", "std", "var", "min", "max"):
            return unread("this summary of groups of results is not known")
        groups = self._keys.paired(self._values).by_key()
        return lambda: pandas().Series({key: getattr(part, name)() for key, part in groups.items()}, dtype=object)
