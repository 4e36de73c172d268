"""The orders that chance decides: that in which the keys of a tally turn up, and that of counts which are tied.

Such an order is given by a rank for each item. Chance decides the place of an item among those of its rank. The keys
of a tally all have one rank, which is an int that tells that tally from others.
"""

from __future__ import annotations

import gc
import re
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator, KeysView, Mapping, MappingView
from functools import partialmethod
from itertools import pairwise
from types import GeneratorType, SimpleNamespace
from typing import Any

from chains._scripts.limits import RUN, Limit, Unknown, Unread, no_limit, unread
from chains._scripts.output import Printed, marks_in
from chains._scripts.samples import Sample, pandas
from chains._simulation.values.context import COMPARISONS

TIED = "several are tied for it"
DRAWN = "it relies on the order in which the keys of a tally turn up. Sort them, or look up each key"
Ranks = list[Any]
_WORDS = re.compile("[\\w\ue000-\ue019]+")
_BLIND = {"sum", "fsum", "prod", "mean", "fmean", "median", "std", "var", "stdev", "pstdev", "percentile", "quantile"}
_BLIND |= {"max", "min", "amax", "amin", "sorted", "sort", "set", "frozenset", "unique", "variance", "pvariance"}
_BLIND |= {"any", "all", "bool", "type", "count_nonzero", "format_map", "partial", "setattr", "getattr", "hasattr"}
_BLIND |= {"median_low", "median_high", "ptp"}
"""The results of these functions do not depend on the order of their items. Any other is taken to rely on it."""
_KEEPING = {"list", "tuple", "map", "filter", "zip", "copy", "deepcopy", "fromkeys", "chain", "product"}
_KEEPING |= {"dict", "OrderedDict", "Counter", "defaultdict"}
_PAIRING = {"zip", "map", "dot", "average"}
_BY_PLACE = {"iloc", "iat", "head", "tail", "cumsum", "diff", "to_numpy"}
WATCHED_ATTRIBUTES = {"index", "keys", "items", "values", "tolist", "to_list", *_BY_PLACE}


class Unordered(list):
    """A list whose order chance decides."""

    __array_priority__ = 1  # An array then leaves its operators to us.

    def __init__(self, items: Iterable[Any], ranks: Ranks) -> None:
        super().__init__(items)
        self._ranks = ranks

    @property
    def ranks(self) -> Ranks:
        is_fixed = len({*self._ranks}) == len(self._ranks)  # It has been sorted, and may have changed since.
        return list(range(len(self))) if is_fixed else _fitted(self._ranks, len(self))

    def __getitem__(self, index: Any) -> Any:
        ranks = self.ranks
        picked, sizes = ranks[index] if type(index) is slice else [ranks[index]], Counter(ranks)
        if any(count < sizes[rank] for rank, count in Counter(picked).items()):
            return lack(ranks)
        item = super().__getitem__(index)
        return in_ranks(item, picked) if type(index) is slice else item

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        is_stable = not (key and ranks_in(self))
        super().sort(key=key, reverse=reverse)
        self._ranks = ranks_of(map(key, self) if key else self, is_stable)

    def copy(self) -> Unordered:
        return Unordered(self, self.ranks)

    def __repr__(self) -> str:
        return super().__repr__() if can_be_joined(map(repr, self), self.ranks) else repr(lack(self.ranks))

    def _by_place(self, name: str, *others: Any) -> Any:
        if name in ("__add__", "__radd__") and isinstance(others[0], list):
            return _chained(self, *others) if name == "__add__" else _chained(*others, self)
        if ranks_in(self):
            raise Unread(DRAWN)
        return getattr(list, name)(self, *others) if hasattr(list, name) else NotImplemented


for _name in ("add", "radd", "mul", "rmul", "rsub", "rtruediv", "setitem", "delitem", *COMPARISONS):
    setattr(Unordered, f"__{_name}__", partialmethod(Unordered._by_place, f"__{_name}__"))
for _name in ("pop", "index", "reverse"):
    setattr(Unordered, _name, partialmethod(Unordered._by_place, _name))


class _Keys(KeysView):
    """The keys of a tally, whose text would show their order."""

    mapping = property(lambda self: self._mapping)
    __reversed__ = lambda self: reversed(self.mapping)  # noqa: E731

    def __repr__(self) -> str:
        return repr(Unordered(self, ranks_in(self)))


def _chained(*parts: Any) -> Unordered:
    rows = [(ranks_in(part), list(part)) for part in parts]
    ranks = [rank for ranks, items in rows for rank in ranks or [object() for _ in items]]
    return Unordered([item for _, items in rows for item in items], ranks)


def _fitted(ranks: Ranks, size: int) -> Ranks:
    return ranks if len(ranks) == size else [0] * size


def lack(ranks: Ranks) -> Unknown:
    """Return what stands for an item that is picked by its place."""
    return unread(DRAWN) if int in map(type, ranks) else no_limit(TIED)


def ranks_of(scores: Iterable[Any], is_stable: bool = True) -> Ranks:
    """Return the ranks of sorted scores. Plain ones that are equal keep their order, which is fixed if `is_stable`."""

    def rank(parts: tuple) -> Any:
        for k, part in enumerate(parts):
            if type(part) is Limit and part.slopes:
                return repr(parts[:k]), part.value
        return object() if is_stable else repr(parts)

    return [rank(score if type(score) is tuple else (score,)) for score in scores]


def ranks_in(items: Any) -> Ranks:
    """Return the ranks of the items of a collection or a generator, or none if chance has no say in their order."""
    ranks: Ranks = []
    if type(items) is Unordered:
        ranks = items.ranks
    elif type(items) is GeneratorType:
        ranks = RUN.get().generator_ranks.get(items, [])
    elif isinstance(items, (int, float, str)):
        return [0] * len(str(items)) if _listed_in(items) > 1 else []
    elif _is_table(items) and DRAWN in items.attrs:
        ranks = [items.attrs[DRAWN]] * len(items) if items.ndim == 1 else []
    elif isinstance(items, Mapping | MappingView):
        tally: Any = items if isinstance(items, Mapping) else gc.get_referents(items)[0]  # `mapping` is only a proxy.
        _, ranks = RUN.get().dict_ranks.get(id(tally), (tally, []))
        if len(ranks) != len(tally):
            is_drawn = len({*ranks}) < len(ranks) or (isinstance(tally, dict) and _holds_counts(tally))
            ranks = [id(tally)] * len(tally) if is_drawn else []
    return ranks if len({*ranks}) < len(ranks) else []


def _first_ranks(sources: Iterable[Any]) -> Ranks:
    return next(filter(None, map(ranks_in, sources)), [])


def in_ranks(made: Any, ranks: Ranks) -> Any:
    """Return a list, a dict or an iterator, marked as having been made from items with these ranks."""
    run, is_drawn = RUN.get(), len({*ranks}) < len(ranks)
    if isinstance(made, dict) and (is_drawn or id(made) in run.dict_ranks or _holds_counts(made)):
        run.dict_ranks[id(made)] = made, _fitted(ranks, len(made)) if is_drawn else list(range(len(made)))
    elif is_drawn and isinstance(made, list | tuple):
        return Unordered(made, ranks)
    elif is_drawn and isinstance(made, Iterator):
        run.generator_ranks[made := (item for item in made)] = ranks
    return made


def _holds_counts(tally: dict) -> bool:
    """Tell whether a dict may be a tally, or have been made from one in some way that was not seen."""
    return any(one.has_drawn_keys for one in RUN.get().experiments) and sum(map(is_count, tally.values())) > 1


def is_count(value: Any) -> bool:
    """Tell whether a value comes from trials that fill a tally."""
    experiments = value.experiments() if type(value) is Limit else [value.experiment] if type(value) is Sample else []
    return any(one.has_drawn_keys for one in experiments)


def are_labelled(rows: Iterable[list[str | Printed]], ranks: Ranks) -> bool:
    """Tell whether printed rows say the same in any order, since the words of each tell whose estimates it has.

    Rows with no estimate say nothing but their order, unless they are the lines of a table.
    """
    meanings: dict[Any, list[Any]] = {}
    bare: dict[Any, str] = {}
    for row, rank in zip(rows, ranks, strict=True):
        words = "".join(part for part in row if isinstance(part, str))
        shown = [part.value for part in row if isinstance(part, Printed)]
        values = [value.value if type(value) is Limit else type(value) for value in shown]
        if meanings.setdefault((rank, words), values) != values:
            return False
        if words and not values and "\n" not in words and bare.setdefault(rank, words) != words:
            return False
    return True


def can_be_joined(texts: Iterable[str], ranks: Ranks) -> bool:
    """Tell whether rows may make one text. It needs estimates, which are noted so that it is known if it is cut up."""
    rows, output = list(texts), RUN.get().output
    if len({*ranks}) == len(ranks) or len({*rows} - {""}) < 2:
        return True
    output.listed |= (marks := marks_in("".join(rows)))
    return len(marks) > 1 and are_labelled(map(output.parts, rows), ranks)


def _listed_in(text: Any) -> int:
    """Return how many estimates a text shows in an order that chance may decide."""
    return len(marks_in(text) & listed) if type(text) is str and (listed := RUN.get().output.listed) else 0


def cut(text: str, part: str) -> Any:
    """Return a slice of a text. One that may list a tally can lose only the punctuation at its ends."""
    is_whole = _listed_in(text) < 2 or _WORDS.findall(text) == _WORDS.findall(part)
    return part if is_whole else unread(DRAWN)


def _edited(text: str, made: Any) -> Any:
    """Return what a library has made of a text that may list a tally."""
    if type(made) in (list, tuple):
        return in_ranks(made, [0] * len(made))
    is_part = isinstance(made, str | int | re.Match | Iterator) and _listed_in(made) < _listed_in(text)
    return unread(DRAWN) if is_part else made


def spread(items: Any, is_printed: bool = False) -> Any:
    """Return the items that are unpacked, or spread by a star. Those whose places are not known are not known."""
    if not (ranks := ranks_in(items)):
        return items
    items = Unordered(items, ranks)
    if is_printed and can_be_joined(map(str, items), items.ranks):
        return items
    return [items[k] for k in range(len(items))]


def _is_table(value: Any) -> bool:
    return type(value).__name__ in ("Series", "DataFrame") and type(value).__module__.startswith("pandas")


def labelled(table: Any, name: str) -> Any:
    """Return what to ask for an attribute. A Series that has tied counts out of the order of their keys was ranked."""
    if not _is_table(table):
        return table
    if DRAWN in table.attrs and name in _BY_PLACE:
        return unread(DRAWN)
    if table.ndim > 1 or not (table.dtype == object or ranks_in(table)):
        return table
    ranks = ranks_in(table) or ranks_of(table)
    keys, counts, items = (Unordered(part, ranks) for part in (table.index, table, table.items()))
    ways = {"index": keys, "keys": lambda: keys, "items": lambda: items}
    if ranks_in(table):
        ways |= {"values": counts, "tolist": lambda: counts, "to_list": lambda: counts}
    ways["head"] = lambda n=5: table.head(n) if isinstance(keys[:n], list) else no_limit(TIED)
    ways["tail"] = lambda n=5: table.tail(n) if isinstance(keys[-n:], list) else no_limit(TIED)
    is_ranked = (a == b and first > second for (a, first), (b, second) in pairwise(zip(ranks, keys, strict=True)))
    return SimpleNamespace(**ways) if name in ways and (ranks_in(table) or any(is_ranked)) else table


def in_order(function: Any, args: tuple, kwargs: dict[str, Any], call: Any) -> Any:
    """Return what a library's function makes of an order that chance decides. `call` calls it as it is."""
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    given = [*args] if function in (dict, OrderedDict) else [*args, *kwargs.values()]
    is_blind = name in _BLIND and not (name == "sum" and (kwargs.get("axis") or list in map(type, given[1:])))
    if not RUN.get().experiments or is_blind or isinstance(owner, set | frozenset):
        return call()
    if RUN.get().output.listed and (text := next((one for one in (owner, *given) if _listed_in(one) > 1), None)):
        return _edited(text, call())
    if name in ("update", "subtract") and isinstance(owner, dict) and (kwargs or _first_ranks(args)):
        size, ranks, made = len(owner), ranks_in(owner), call()
        in_ranks(owner, ranks or _first_ranks(args if len(owner) > size else []))
        return made
    if name in ("Series", "DataFrame", "from_dict", "sort_index", "sort_values"):
        return _table(call(), owner, given)
    if name == "popitem" and ranks_in(owner):
        raise Unread(DRAWN)
    sources: list[Any] = [owner] if name in ("keys", "values", "copy") and not given else given
    if not (ranks := _first_ranks(sources)):
        return in_ranks(call(), []) if function is dict or function is OrderedDict else call()
    if name == "keys":
        return _Keys(sources[0])
    if name in _PAIRING and any(isinstance(one, Iterable) and ranks_in(one) != ranks for one in given):
        return unread(DRAWN)
    if name in _KEEPING or name in _PAIRING or name == "values":
        return in_ranks(list(call()) if name == "values" else call(), ranks)
    if name == "extend" and type(owner) is list:
        return RUN.get().replace(owner, _chained(owner, args[0]))
    if function is enumerate:
        rows = Unordered(call(), ranks)
        places = spread(Unordered([place for place, _ in rows], ranks))
        return Unordered([(place, item) for place, (_, item) in zip(places, rows, strict=True)], ranks)
    if name == "join" and isinstance(owner, str):
        texts = Unordered(args[0], ranks)
        if all(isinstance(text, str) for text in texts) and can_be_joined((t + owner for t in texts), texts.ranks):
            return owner.join(texts)
    if function is next and len(rest := list(args[0])) <= 1:
        return next(iter(rest), *args[1:])
    if name.startswith(("extend", "write")):  # Nothing reads the result of these.
        raise Unread(DRAWN)
    call()  # It may put the items somewhere, as `heappush` does.
    return lack(ranks)


def _table(made: Any, owner: Any, given: list[Any]) -> Any:
    """Mark a table of pandas that has the order of a tally, until it is sorted. pandas hands the mark on."""
    if isinstance(table := owner if made is None else made, pandas().Series | pandas().DataFrame):
        columns = [column for one in given if type(one) is dict for column in one.values()]
        table.attrs = {DRAWN: ranks[0]} if (ranks := _first_ranks([*given, *columns])) else {}
    return made
