"""Lists and strings that grow at the end, cut to the part that is read.

A History holds its last few items, and summaries of the earlier ones: their number, sum, set and so on. It begins
with none. Reading anything else adds to what is kept, and restarts.
"""

from __future__ import annotations

import collections
import operator
import statistics
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn

import numpy as np

from chains._simulation.values.aggregates import Extreme, Mask
from chains._simulation.values.buckets import Bucket
from chains._simulation.values.cards import face
from chains._simulation.values.column_readers import TalliedArray
from chains._simulation.values.columns import Column
from chains._simulation.values.context import ARITHMETIC, COMPARISONS, MACHINE, StandIn, restart
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.dealt_tokens import sorted_tokens
from chains._simulation.values.dict_columns import DictColumn, gathered
from chains._simulation.values.list_columns import ListColumn
from chains._simulation.values.merged_cards import MergedCard, within
from chains._simulation.values.operators import divide
from chains._simulation.values.tokens import Token

Summary = tuple[str, Hashable]
LENGTH, SUM, SET, BAG, MAX, MIN, LETTERS = (
    (kind, None) for kind in ("len", "sum", "set", "bag", "max", "min", "letters")
)
COUNTED = ("len", "sum", "count", "matches")
"""The kinds of summary that may in turn become costs."""
MAX_TAIL, MAX_BOUNDS = 32, 2
ITEM_TYPES = frozenset({int, bool, str, np.int64, np.bool_, np.str_, tuple})


@dataclass(eq=False)
class Keeping:
    """What is kept of one variable."""

    name: str
    is_visible: bool = False
    tail: int = 0
    summaries: list[Summary] = field(default_factory=list)

    def reveal(self) -> NoReturn:
        self.is_visible = True
        restart()

    def lengthen(self, tail: int) -> NoReturn:
        if tail <= self.tail or tail > MAX_TAIL:
            self.reveal()
        self.tail = tail
        restart()

    def add(self, summary: Summary) -> NoReturn:
        if summary in self.summaries:
            self.reveal()
        self.summaries.append(summary)
        restart()


def can_hide(items: Sequence[Any]) -> bool:
    """Tell whether the items are plain values of one type, so that equal ones cannot be told apart."""
    kinds = set(map(type, items))
    if Token in kinds:
        kinds = set(map(_type_of, items))
    if not kinds.isdisjoint(MACHINE.get().plan.identified):
        return False
    if tuple in kinds and not all(type(part) in (int, str) for item in items if type(item) is tuple for part in item):
        return False
    return len(kinds) <= 1 and kinds <= ITEM_TYPES


def _type_of(item: Any) -> type:
    return type(item._values[0] if type(item) is Token else item)


def _split_merged(items: Sequence[Any]) -> None:
    for item in items:
        if type(item) is MergedCard:
            item._unsupported()


def _is_running_count(item: Any) -> bool:
    """Tell whether this is a past value of a hidden counter that the game still uses. Such a counter is better shown,
    since the state would hold how far each item is from it.
    """
    values = (frame[slot] for frame in MACHINE.get().stack for slot in frame[0].live[frame[1]])
    return type(item) is HiddenCount and any(type(v) is HiddenCount and v._terms == item._terms for v in values)


def _extended(summary: Summary, old: Any, items: Sequence[Any]) -> Any:
    """Return a summary extended by these items. The `old` one is None if there were no earlier items."""
    kind, sought = summary
    if kind in ("set", "bag") and (isinstance(old, Column) or Token in map(type, items)):
        return gathered(set if kind == "set" else collections.Counter, old, items)
    match kind:
        case "len":
            return len(items) if old is None else old + len(items)
        case "sum":
            return sum(items, 0 if old is None else old)
        case "count":
            return list(items).count(sought) + (0 if old is None else old)
        case "matches" if isinstance(sought, tuple):
            return sum(bool(COMPARISONS[sought[0]](item, sought[1])) for item in items) + (0 if old is None else old)
        case "reaches" | "dips":
            return bool(old) or any((item >= sought) == (kind == "reaches") for item in items)
        case "set":
            return frozenset(items).union(old or ())
        case "bag":
            return tuple(sorted((*(old or ()), *items)))
        case "letters":
            return old is not False and all(type(item) is str and len(item) == 1 for item in items)
        case "holds":
            return bool(old) or sought in "".join(items)  # type: ignore[operator]
    return (max if kind == "max" else min)(items if old is None else (old, *items))


class History(StandIn):
    """A sequence with hidden items, at least one. `_kind` is the type that it stands for, and `_item` is theirs."""

    __slots__ = ("_earlier", "_item", "_keeping", "_kind", "_tail")

    def __init__(self, keeping: Keeping, kind: type, item: type, earlier: dict[Summary, Any], tail: list[Any]) -> None:
        self._keeping, self._kind, self._item, self._earlier, self._tail = keeping, kind, item, earlier, tail

    def _unsupported(self) -> NoReturn:
        self._keeping.reveal()

    def _cut(self) -> History:
        """Return this history with its tail at the planned length."""
        keeping, count = self._keeping, len(self._tail) - self._keeping.tail
        if count <= 0:
            return self
        gone = self._tail[:count]
        for item in gone:
            if type(item) is Token and item._excluded is not None:  # Nothing may be drawn while a state is frozen.
                item._unsupported()
        if any(summary != LENGTH for summary in keeping.summaries):
            _split_merged(gone)
            if not can_hide(gone) or _type_of(gone[0]) is not self._item:
                keeping.summaries = []
                next(filter(_is_running_count, gone), self)._unsupported()
        try:
            earlier = {
                summary: _extended(summary, old, self._tail if summary[0] == "holds" else gone)
                for summary, old in self._earlier.items()
            }
        except TypeError:
            keeping.reveal()
        return History(keeping, self._kind, self._item, earlier, self._tail[count:])

    def _summary(self, summary: Summary) -> Any:
        if summary == LENGTH and summary in self._earlier:
            return self._earlier[summary] + len(self._tail)
        _split_merged(self._tail)
        if any(isinstance(item, StandIn) and type(item) is not Token for item in self._tail):
            self._keeping.add(summary) if HiddenCount in map(type, self._tail) else self._unsupported()
        if summary in self._earlier:
            return _extended(summary, self._earlier[summary], self._tail)
        if BAG in self._earlier and summary[0] != "holds" and not isinstance(self._earlier[BAG], Column):
            return _extended(summary, None, [*self._earlier[BAG], *self._tail])
        return self._keeping.add(summary)

    def _last(self, count: int) -> list[Any]:
        if count > len(self._tail):
            # What is added between the pause and this reading need not be kept.
            self._keeping.lengthen(min(self._keeping.tail + count - len(self._tail), count))
        return self._tail[len(self._tail) - count :]

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if function is np.array and len(args) == 2 and args[1] is None:  # no dtype
            args = args[:1]
        wants_counts = function is np.unique and len(args) == 1 and kwargs == {"return_counts": True}
        if wants_counts and MACHINE.get().censuses and isinstance(bag := self._summary(BAG), Column):
            return TalliedArray(bag, "values"), TalliedArray(bag, "counts")
        if function is np.bincount and len(args) == 1 and kwargs.keys() == {"minlength"} and MACHINE.get().censuses:
            return self._bins(kwargs["minlength"])
        if len(args) != 1 or args[0] is not self or (kwargs and (function is not sorted or "key" in kwargs)):
            self._unsupported()
        if function == "".join and self._kind is list and self._item is str:
            found = {summary: old for summary, old in self._earlier.items() if summary[0] == "holds"}
            if not self._summary(LETTERS):
                self._unsupported()
            return History(self._keeping, str, str, found, list(self._tail))
        if function is np.array and self._item in (int, np.int64, bool, np.bool_) and not self._keeping.tail:
            item = np.int64 if self._item in (int, np.int64) else np.bool_
            return History(self._keeping, np.ndarray, item, self._cut()._earlier, [])
        if MACHINE.get().censuses and (found := self._of_tokens(function)) is not None:
            return found
        if function is collections.Counter and MACHINE.get().plan.may_reorder_dicts():
            return function(self._bag())
        if function in _ORDER_FREE:
            return function(self._bag(), **kwargs)
        if function in (set, frozenset):
            return function(self._typed(item) for item in self._summary(SET))
        if function in _METHODS and (self._kind is np.ndarray or function in (sum, max, min)):
            return _METHODS[function](self)
        if function in _METHODS:
            return function(self._bag())
        return self._unsupported()

    def _of_tokens(self, function: Any) -> Any:
        """Return what a function gives for these items if there are tokens among them, or else None."""
        if function not in (set, np.unique, collections.Counter, sorted, np.bincount):
            return None
        column = self._summary(SET if function in (set, np.unique) and BAG not in self._earlier else BAG)
        if not isinstance(column, Column):
            return None
        if function is sorted:
            return sorted_tokens(column, operator.index(self._summary(LENGTH)))
        if function in (np.unique, np.bincount):
            return TalliedArray(column, "bins" if function is np.bincount else "values")
        return column._passed_to(function, (column,), {})

    def _bins(self, length: Any) -> ListColumn:
        """Answer `np.bincount` with so many bins."""
        if type(bag := self._summary(BAG)) is not DictColumn or bag._others or type(length) is not int:
            self._unsupported()
        bins = ListColumn.of(np.zeros(length, int), bag._census, bag._values)
        bins._cells.update(bag._cells)
        return bins

    def _in_any_order(self, without_repeats: bool) -> list[Any]:
        if self._kind is not list or type(bag := self._summary(BAG)) is not DictColumn:
            self._unsupported()
        return [key for key in bag._keys() for _ in range(1 if without_repeats else bag[key])]

    def _typed(self, item: Any) -> Any:
        return self._item(item) if self._kind is np.ndarray else item

    def _bag(self) -> Any:
        if isinstance(items := self._summary(BAG), Column):
            items._unsupported()
        return np.array(items) if self._kind is np.ndarray else list(items)

    def _elementwise(self, operation: Callable[[Any], Any]) -> History:
        items = operation(self._bag())
        if items.dtype.type not in (np.int64, np.bool_):
            self._unsupported()
        return History(self._keeping, np.ndarray, items.dtype.type, {BAG: tuple(sorted(items.tolist()))}, [])

    def __bool__(self) -> bool:
        self._only(list, str)
        return True

    def __getitem__(self, index: Any) -> Any:
        self._only(list, str)
        if (
            type(index) is HiddenCount
            and type(size := self._summary(LENGTH)) is HiddenCount
            and index._terms == size._terms
        ):
            index = index._constant - size._constant  # as in rolls[len(rolls) - 1]
        if type(index) is int and index < 0:
            return face(self._last(-index)[0])
        match index:
            case slice(start=int(start), stop=None | int() as stop, step=None) if start < 0 and (
                stop is None or stop < 0
            ):
                items = self._last(-start)[:stop]
                return "".join(items) if self._kind is str else items
        return self._unsupported()

    def __contains__(self, sought: Any) -> bool:
        if self._kind is not str:
            return within(sought, self._summary(SET)) if can_hide([sought]) else self._unsupported()
        if type(sought) is not str:
            self._unsupported()
        if self._keeping.tail < len(sought) - 1:
            self._keeping.lengthen(len(sought) - 1)
        return self._summary(("holds", sought))

    def _operate(self, name: str, other: Any) -> Any:
        if self._kind is np.ndarray and type(other) in (int, np.int64):
            if name in COMPARISONS:
                return Mask(self._summary(("matches", (name, other))), self._summary(LENGTH), self._keeping.reveal)
            return self._elementwise(lambda items: ARITHMETIC[name](items, other))
        if name == "add" and self._kind is not np.ndarray and type(other) in (list, str):
            self._only(type(other))
            return History(self._keeping, self._kind, self._item, self._earlier, [*self._tail, *other])
        if name in ("eq", "ne") and self._kind is not np.ndarray and type(other) in (list, str) and not other:
            return name == "ne"
        return self._unsupported()

    def __iadd__(self, other: Any) -> History:
        if self._kind is not list:
            self._only(str)
            return self._operate("add", other)
        self.extend(other)
        return self

    # Python would otherwise make a new array, and other names for this one would miss the change.
    __isub__ = __imul__ = __ifloordiv__ = __imod__ = lambda self, other: self._unsupported()

    def append(self, item: Any) -> None:
        self._only(list)
        self._tail.append(item)

    def extend(self, items: Any) -> None:
        self._only(list)
        self._tail.extend(MACHINE.get().items(items))

    def endswith(self, endings: Any, *bounds: Any) -> bool:
        self._only(str)
        options = endings if type(endings) is tuple else (endings,)
        if bounds or any(type(option) is not str for option in options):
            self._unsupported()
        return "".join(self._last(max(map(len, options), default=0))).endswith(options)

    def count(self, sought: Any, *bounds: Any) -> Any:
        self._only(list, str)
        if bounds or not can_hide([sought]) or (self._kind is str and (type(sought) is not str or len(sought) != 1)):
            self._unsupported()
        if type(sought) is Token:
            bag = self._summary(BAG)
            return bag[sought] if type(bag) is DictColumn else bag.count(sought)
        return self._summary(("count", sought))

    def __getattr__(self, name: str) -> Any:
        if self._kind is np.ndarray and name in ("sum", "max", "min", "mean", "any", "all"):
            return getattr(self, f"_{name}")
        return self._unsupported()

    def _sum(self) -> Any:
        total = self._summary(SUM)
        return np.int64(total) if self._kind is np.ndarray and type(total) is int else total

    def _extreme(self, summary: Summary) -> Any:
        """Return the MAX or MIN. Until more is asked, it is kept only whether an item has passed a few bounds."""
        if self._item not in (int, np.int64) or summary in self._earlier or BAG in self._earlier:
            return self._typed(self._summary(summary))
        now = History(self._keeping, self._kind, self._item, self._earlier, list(self._tail))
        kind, reveal = "reaches" if summary == MAX else "dips", partial(self._keeping.add, summary)

        def reaches(bound: int) -> bool:
            if (kind, bound) not in now._earlier and sum(name == kind for name, _ in now._earlier) >= MAX_BOUNDS:
                reveal()
            return now._summary((kind, bound)) == (summary == MAX)

        if any(_type_of(item) is not self._item for item in self._tail):
            reveal()
        return Extreme(reaches, reveal, bool if self._item is int and self._kind is not np.ndarray else np.bool_)

    def _max(self) -> Any:
        return self._extreme(MAX)

    def _min(self) -> Any:
        return self._extreme(MIN)

    def _mean(self) -> Any:
        return divide(self._summary(SUM), self._summary(LENGTH))

    def _any(self) -> Any:
        return np.any(list(self._summary(SET)))

    def _all(self) -> Any:
        return np.all(list(self._summary(SET)))


_ORDER_FREE = (sorted, any, all, np.sort, np.unique, np.bincount, np.count_nonzero, np.median, statistics.median)
_METHODS: dict[Any, Callable[[History], Any]] = {
    sum: History._sum,
    max: History._max,
    min: History._min,
    np.sum: History._sum,
    np.max: History._max,
    np.min: History._min,
    np.mean: History._mean,
    np.any: History._any,
    np.all: History._all,
}
for _name in (*COMPARISONS, "add", "sub", "mul", "floordiv", "mod"):
    setattr(History, f"__{_name}__", lambda self, other, name=_name: self._operate(name, other))


def history(keeping: Keeping, items: list[Any] | str) -> History:
    """Return a history that has all the items as its tail, ready to be cut."""
    return History(keeping, type(items), _type_of(items[0]), dict.fromkeys(keeping.summaries), list(items))


def length(value: Any) -> Any:
    if type(value) is History:
        return value._summary(LENGTH)
    return value._length() if type(value) is Bucket else len(value)
