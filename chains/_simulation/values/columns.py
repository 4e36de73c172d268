"""Lists, arrays, dicts and sets whose keys are tokens. They hold a cell for each orbit, and not for each value."""

from __future__ import annotations

import copy
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np

from chains._simulation.values.aggregates import Mask
from chains._simulation.values.capped import Capped, extreme, fresh, least
from chains._simulation.values.context import COMPARISONS, MACHINE, StandIn
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.exact_floats import real
from chains._simulation.values.merged_cards import likeness
from chains._simulation.values.tokens import KEY_TYPES, LABELS, Cells, Census, Token, Untold, Values

_ABSENT: Any = object()


class Column(StandIn):
    """A container of the type `_kind`. The keys that are among `_values` have their items in `_cells`, and the
    others in `_others`. `_detail` is the dtype of an array, or the factory of a defaultdict.
    """

    __slots__ = ("_cells", "_census", "_detail", "_kind", "_others", "_values")

    def __init__(self, census: Census, values: Values, kind: type, detail: Any, cells: Cells, others: dict) -> None:
        self._census, self._values, self._kind, self._detail = census, values, kind, detail
        self._cells, self._others = cells, others

    def _unsupported(self) -> NoReturn:
        self._census.domain.give_up()

    def _only(self, *kinds: type) -> None:
        if self._kind not in kinds:
            self._unsupported()

    def _place(self, key: Any) -> tuple[dict, Any]:
        """Return the table that has the item for a key, and the key that it has there."""
        if type(key) is Token:
            if key._census is not self._census or key._values != self._values:
                self._unsupported()
            return self._cells, key._orbit
        if type(key) not in KEY_TYPES:
            self._unsupported()
        if type(key) is np.int64:
            key, MACHINE.get().has_lost_numpy_types = int(key), True
        if type(key) is type(self._values[0]) and key in self._values:
            return self._cells, self._census.orbit_at(self._values.index(key))
        return self._others, key

    def _storable(self, item: Any) -> Any:
        if type(item) is HiddenCount:
            item._unsupported()
        if type(item) is Token and item._census.domain.role == LABELS:
            return item
        return item if type(item) in (int, bool, Capped) or likeness(item) else self._unsupported()

    def _counted(self) -> list[tuple[Any, int]]:
        """Return the items, each with the number of keys that have it."""
        return [(cell, orbit.count) for orbit, cell in self._cells.items()] + [(x, 1) for x in self._others.values()]

    def _items(self) -> list[Any]:
        return [fresh(item) for item, count in self._counted() for _ in range(count)]

    def _keys(self) -> list[Any]:
        orbits = self._census.each(list(self._cells))
        return [self._census.value(orbit, self._values) for orbit in orbits] + sorted(self._others, key=repr)

    def _in_any_order(self) -> list[Any]:
        return self._keys()

    def _drawn(self) -> Any:
        """Draw a key, with a chance in proportion to its count."""
        if self._others:
            self._unsupported()
        orbit = self._census.draw(None, lambda orbit: operator.index(self._cells.get(orbit, 0)))
        return self._census.value(orbit, self._values)

    def _like(self, other: Any) -> Column:
        """Return another container as a column with the same keys."""
        if not isinstance(other, Column):
            return column_of(other, self._census, self._values)
        return other if other._census is self._census and other._values == self._values else self._unsupported()

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if len(args) == 1 and not kwargs and function in (copy.copy, self._kind) and function is not defaultdict:
            return self.copy()
        if len(args) == 1 and not kwargs and function in (len, bool):
            return function(self)
        return self._summarised(function, args, kwargs)

    def _summarised(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if function is not set or len(args) != 1:
            self._unsupported()
        cells = self._census.column(dict.fromkeys(self._cells, True))
        return SetColumn(self._census, self._values, set, None, cells, dict.fromkeys(self._others, True))

    def copy(self) -> Any:
        cells = self._census.column(dict(self._cells))
        return type(self)(self._census, self._values, self._kind, self._detail, cells, dict(self._others))

    def __len__(self) -> int:
        return sum(orbit.count for orbit in self._cells) + len(self._others)

    def __bool__(self) -> bool:
        return self._unsupported() if self._kind is np.ndarray else bool(self._cells or self._others)

    def __contains__(self, key: Any) -> bool:
        table, place = self._place(key)
        return place in table


class SetColumn(Column):
    __slots__ = ()

    def add(self, key: Any) -> None:
        table, place = self._place(key)
        table[place] = True

    def discard(self, key: Any) -> None:
        table, place = self._place(key)
        table.pop(place, None)

    def remove(self, key: Any) -> None:
        self.discard(key) if key in self else self._unsupported()

    def update(self, *groups: Any) -> None:
        for group in groups:
            for key in MACHINE.get().items(MACHINE.get().in_any_order(group)):
                self.add(key)

    def difference_update(self, group: Any) -> None:
        for key in MACHINE.get().items(MACHINE.get().in_any_order(group)):
            self.discard(key)

    def _members(self, other: Any) -> tuple[set, set]:
        if type(other) not in (set, SetColumn):
            self._unsupported()
        other = self._like(other)
        return {*self._cells, *self._others}, {*other._cells, *other._others}

    def _combined(self, operation: Callable[[set, set], set], other: Any, result: SetColumn) -> SetColumn:
        members = operation(*self._members(other))
        result._cells.clear()
        result._cells.update({orbit: True for orbit in self._census.orbits if orbit in members})
        result._others = dict.fromkeys(members.difference(result._cells), True)
        return result


for _name, _operation in COMPARISONS.items():
    setattr(SetColumn, f"__{_name}__", lambda self, other, op=_operation: op(*self._members(other)))
for _name, _method in {
    "and": "intersection",
    "or": "union",
    "sub": "difference",
    "xor": "symmetric_difference",
}.items():
    _operation = getattr(set, _method)
    for _spelling in (f"__{_name}__", _method):
        setattr(SetColumn, _spelling, lambda self, other, op=_operation: self._combined(op, other, self.copy()))
    setattr(SetColumn, f"__i{_name}__", lambda self, other, op=_operation: self._combined(op, other, self))
    setattr(
        SetColumn,
        f"__r{_name}__",
        lambda self, other, op=_operation: self._combined(lambda a, b: op(b, a), other, self.copy()),
    )


class DictColumn(Column):
    """A dict, defaultdict or Counter, whose order is not kept."""

    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        table, place = self._place(key)
        if place in table:
            return fresh(table[place])
        if self._kind is Counter:
            return 0
        return table.setdefault(place, self._detail()) if self._detail in (int, bool) else self._unsupported()

    def __setitem__(self, key: Any, item: Any) -> None:
        table, place = self._place(key)
        table[place] = self._storable(item)

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def pop(self, key: Any, *default: Any) -> Any:
        table, place = self._place(key)
        return fresh(table.pop(place, *default)) if default or place in table else self._unsupported()

    def get(self, key: Any, default: Any = None) -> Any:
        table, place = self._place(key)
        return fresh(table.get(place, default))

    def setdefault(self, key: Any, default: Any = None) -> Any:
        table, place = self._place(key)
        return fresh(table.setdefault(place, self._storable(default)))

    def update(self, keys: Any) -> None:
        if self._kind is not Counter or type(keys) not in (list, tuple):
            self._unsupported()
        for key in MACHINE.get().items(keys):
            self[key] += 1

    def values(self) -> View:
        return View(self, "values")

    def items(self) -> View:
        return View(self, "items")

    def keys(self) -> View:
        return View(self, "keys")

    def most_common(self, count: int | None = None) -> list[tuple[Any, Any]]:
        """Return the largest counts. Their keys are untold, since the order of the dict settles ties."""
        self._only(Counter)
        if count == 1 and self:
            counts = [extreme(max, (item for item, _ in self._counted()))]
        else:
            counts = sorted(self._items(), reverse=True)[: None if count is None else max(count, 0)]
        return [(Untold(self._census.domain), item) for item in counts]


class ListColumn(Column):
    """A list or a flat array."""

    __slots__ = ()

    def _index(self, key: Any) -> tuple[dict, Any]:
        table, place = self._place(key + len(self) if type(key) is int and key < 0 else key)
        return (table, place) if place in table else self._unsupported()

    def _storable(self, item: Any) -> Any:
        item = super()._storable(item)
        if self._kind is list or (type(item) is Capped and self._detail != np.bool_):
            return item
        if isinstance(item, StandIn):
            item._unsupported()
        (cell := np.zeros(1, self._detail))[0] = item
        return _from_array(cell)[0]

    def __getitem__(self, key: Any) -> Any:
        if type(key) is slice and self._kind is list and key == slice(None):
            return self.copy()
        table, place = self._index(key)
        return fresh(table[place]) if self._kind is list else self._of_dtype(fresh(table[place]))

    def _of_dtype(self, item: Any) -> Any:
        MACHINE.get().has_lost_numpy_types = True
        return real(float(item)) if type(item) is int and self._detail == np.float64 else item

    def __setitem__(self, key: Any, item: Any) -> None:
        table, place = self._index(key)
        if self._census.is_order_spent:  # A loop over it may be under way.
            self._unsupported()
        table[place] = self._storable(item)

    def __contains__(self, sought: Any) -> bool:
        return any(fresh(item) == sought for item, _ in self._counted()) if likeness(sought) else self._unsupported()

    def _in_any_order(self) -> list[Any]:
        MACHINE.get().is_in_step = False
        items = self._items() if Token in map(type, self._cells.values()) else in_fixed_order(self._items())
        return items if self._kind is list else list(map(self._of_dtype, items))

    def _summarised(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if self._kind is list:
            return summary(self, function, args, kwargs)
        MACHINE.get().has_lost_numpy_types = True
        if function is np.count_nonzero and len(args) == 1 and not kwargs:
            return self._compare(operator.ne, 0).sum()
        if function in (set, sorted) and self._detail == np.float64:
            self._unsupported()
        return self._of_dtype(summary(self, _BUILT_IN.get(id(function), function), args, kwargs))

    def count(self, sought: Any) -> int:
        self._only(list)
        return self._matches(operator.eq, sought)

    def _matches(self, operation: Callable[[Any, Any], Any], other: Any) -> int:
        if not likeness(other) and not (type(other) is Token and other._excluded is None):
            self._unsupported()
        return sum(count for item, count in self._counted() if operation(fresh(item), other))

    def _compare(self, operation: Callable[[Any, Any], Any], other: Any) -> Any:
        if self._kind is not list:
            if type(other) not in (int, bool):
                self._unsupported()
            return Mask(self._matches(operation, other), len(self), self._census.domain.give_up)
        if operation not in (operator.eq, operator.ne) or type(other) is not list or len(other) != len(self):
            self._unsupported()
        other = self._like(other)
        pairs = [(self._cells, other._cells), (self._others, other._others)]
        return operation(all(fresh(item) == theirs[key] for mine, theirs in pairs for key, item in mine.items()), True)

    def __getattr__(self, name: str) -> Any:
        if self._kind is list or name not in ("all", "any", "sum", "max", "min"):
            self._unsupported()
        return getattr(self, f"_{name}")


_BUILT_IN = {id(getattr(np, function.__name__)): function for function in (all, any, sum, max, min)}
for _name in ("all", "any", "sum", "max", "min"):
    setattr(ListColumn, f"_{_name}", lambda self, name=_name: self._summarised(getattr(np, name), (self,), {}))
for _name, _operation in COMPARISONS.items():
    setattr(ListColumn, f"__{_name}__", lambda self, other, op=_operation: self._compare(op, other))


class View(StandIn):
    """The keys, values or items of a dict."""

    __slots__ = ("_column", "_part")

    def __init__(self, column: DictColumn, part: str) -> None:
        self._column, self._part = column, part

    def _unsupported(self) -> NoReturn:
        self._column._unsupported()

    def _counted(self) -> list[tuple[Any, int]]:
        return self._column._counted() if self._part == "values" else self._unsupported()

    def _in_any_order(self) -> list[Any]:
        if self._part == "values":
            MACHINE.get().is_in_step = False
            return in_fixed_order(self._column._items())
        return [key if self._part == "keys" else (key, self._column[key]) for key in self._column._keys()]

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        return summary(self, function, args, kwargs)

    def __len__(self) -> int:
        return len(self._column)

    def __contains__(self, sought: Any) -> bool:
        if self._part == "keys":
            return sought in self._column
        return any(fresh(item) == sought for item, _ in self._counted()) if likeness(sought) else self._unsupported()


def in_fixed_order(cells: list[Any]) -> list[Any]:
    return sorted(cells, key=lambda cell: (type(cell) is Capped, repr(least(cell))))


def summary(source: ListColumn | View, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
    """Return what a function gives for the items of a column, if their order can make no difference to it."""
    counted = source._counted()
    items = [item for item, _ in counted]
    kinds = {int if type(item) is Capped else type(item) for item in items}
    if len(args) != 1 or args[0] is not source or kwargs.keys() - {_HARMLESS_KEYWORDS.get(id(function))}:
        source._unsupported()
    if function in (any, all):
        return function(map(fresh, items))
    if function is sum and kinds <= {int, bool}:
        return sum(item * count for item, count in counted)
    if kinds == {Token} and function in (set, Counter):
        return gathered(function, None, items)
    if len(kinds) > 1 or tuple in kinds:  # Equal items could be told apart.
        source._unsupported()
    if function in (min, max):
        return extreme(function, items) if items else function(items, **kwargs)
    if function is set:
        return set(items)
    if function not in (sorted, sum):
        source._unsupported()
    return function([fresh(item) for item, count in counted for _ in range(count)], **kwargs)


_HARMLESS_KEYWORDS = {id(sorted): "reverse", id(max): "default", id(min): "default"}
_COLUMNS: dict[type, type[Column]] = {
    set: SetColumn,
    **dict.fromkeys((dict, defaultdict, Counter), DictColumn),
    **dict.fromkeys((list, np.ndarray), ListColumn),
}
STAND_INS = (SetColumn, DictColumn, ListColumn, View)


def _from_array(array: np.ndarray) -> list[Any]:
    """Return the items of an array. Whole floats become ints, so that they can be capped."""
    items = array.tolist()
    return [int(item) if type(item) is float and item.is_integer() else real(item) for item in items]


def column_of(container: Any, census: Census, values: Values) -> Any:
    """Return a copy of a container as a column. The blocks are first split wherever its items differ."""
    kind, domain, detail = type(container), census.domain, getattr(container, "default_factory", None)
    if kind is np.ndarray and container.ndim == 1 and container.base is None and container.dtype in (int, bool, float):
        detail, container = container.dtype, _from_array(container)
    elif kind not in _COLUMNS or kind is np.ndarray or detail not in (None, int, bool):
        domain.give_up()
    if type(container) is list:
        if type(values) is not range or values.start < 0 or values.stop > len(container):
            domain.give_up()
        others = dict(enumerate(container))
    else:
        others = dict.fromkeys(container, True) if kind is set else dict(container)
    column = _COLUMNS[kind](census, values, kind, detail, census.column({}), others)
    if not {int, str}.issuperset(map(type, others)):
        domain.give_up()
    if not others:
        return column
    for item in others.values():
        Column._storable(column, item)
    items = [others.pop(value, _ABSENT) for value in values]
    for item in items:
        if isinstance(item, StandIn):
            item._unsupported()
    looks = list(map(likeness, items))
    if any(looks[index] != looks[block[0]] for block in domain.blocks for index in block):
        domain.split(looks.__getitem__)
    firsts = {orbit: items[domain.blocks[orbit.block][0]] for orbit in census.orbits}
    column._cells.update({orbit: item for orbit, item in firsts.items() if item is not _ABSENT})
    return column


def gathered(kind: type, earlier: Any, items: Iterable[Any]) -> Any:
    """Return a new set or Counter of the `earlier` column or plain items, and of these. Some must be tokens."""
    if isinstance(earlier, Column):
        column = earlier.copy()
    else:
        items = [*(earlier or ()), *items]
        token = next(item for item in items if type(item) is Token)
        column = column_of(kind(), token._census, token._values)
    for item in items:
        table, place = column._place(item)
        table[place] = True if kind is set else table.get(place, 0) + 1
    return column
