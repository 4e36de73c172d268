"""Containers whose keys are tokens. They hold a cell for each orbit, and not for each value. A set is the simplest."""

from __future__ import annotations

import copy
import operator
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NoReturn, cast

import numpy as np

from chains._simulation.values.capped import Capped, fresh
from chains._simulation.values.context import COMPARISONS, MACHINE, StandIn
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.domains import LABELS, Values
from chains._simulation.values.merged_cards import likeness
from chains._simulation.values.tokens import Cells, Census, Token

_ABSENT: Any = object()


class Column(StandIn):
    """A container of the type `_kind`. The keys that are among `_values` have their items in `_cells`, and the
    others in `_others`. `_detail` is the dtype of an array, or the factory of a defaultdict.
    """

    __slots__ = ("_cells", "_census", "_detail", "_kind", "_others", "_values")

    def __init__(self, census: Census, values: Values, kind: type, detail: Any, cells: Cells, others: dict) -> None:
        self._census, self._values, self._kind, self._detail = census, values, kind, detail
        self._cells, self._others = cells, others

    @classmethod
    def of(cls, container: Any, census: Census, values: Values) -> Any:
        """Return a copy of a container as a column. The blocks are first split wherever its items differ."""
        domain, (detail, others) = census.domain, cls._contents(container, census, values)
        column = cls(census, values, type(container), detail, census.column({}), others)
        if not {int, str}.issuperset(map(type, others)):
            domain.give_up()
        if not others:
            return column
        for item in others.values():
            item._unsupported() if isinstance(item, StandIn) else Column._storable(column, item)
        items = [others.pop(value, _ABSENT) for value in values]
        looks = list(map(likeness, items))
        if any(looks[index] != looks[block[0]] for block in domain.blocks for index in block):
            domain.split(looks.__getitem__)
        firsts = {orbit: items[domain.blocks[orbit.block][0]] for orbit in census.orbits}
        column._cells.update({orbit: item for orbit, item in firsts.items() if item is not _ABSENT})
        return column

    @staticmethod
    def _contents(container: Any, census: Census, values: Values) -> tuple[Any, dict]:
        """Return the detail of a container, and its items by their keys."""
        return None, dict.fromkeys(container, True)

    def _unsupported(self) -> NoReturn:
        self._census.domain.give_up()

    def _place(self, key: Any) -> tuple[dict, Any]:
        """Return the table that has the item for a key, and the key that it has there."""
        if type(key) is Token:
            if key._census is not self._census or key._values != self._values:
                self._unsupported()
            return self._cells, key._orbit
        if type(key) not in (int, str, np.int64):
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

    _in_any_order = _keys

    def _drawn(self) -> Any:
        """Draw a key, with a chance in proportion to its count."""
        if self._others:
            self._unsupported()
        orbit = self._census.draw(None, lambda orbit: operator.index(self._cells.get(orbit, 0)))
        return self._census.value(orbit, self._values)

    def _like(self, other: Any) -> Column:
        """Return another container as a column with the same keys."""
        if not isinstance(other, Column):
            return self.of(other, self._census, self._values)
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


class Facet(StandIn):
    """One `_part` of what is known of a column."""

    __slots__ = ("_column", "_part")

    def __init__(self, column: Any, part: Any = "") -> None:
        self._column, self._part = column, part

    def _unsupported(self) -> NoReturn:
        cast(Column, self._column)._unsupported()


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
