"""Lists and arrays whose indices are tokens."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from chains._simulation.values.aggregates import Mask
from chains._simulation.values.capped import Capped, fresh, least
from chains._simulation.values.cards import DealtArray, face
from chains._simulation.values.columns import Column
from chains._simulation.values.context import COMPARISONS, MACHINE, StandIn
from chains._simulation.values.dict_columns import holds, in_fixed_order, summary
from chains._simulation.values.domains import Domain, Values
from chains._simulation.values.exact_floats import real
from chains._simulation.values.merged_cards import likeness
from chains._simulation.values.tokens import Census, Token, Untold


class ListColumn(Column):
    """A list or a flat array."""

    __slots__ = ()

    @staticmethod
    def _contents(container: Any, census: Census, values: Values) -> tuple[Any, dict]:
        is_array = type(container) is np.ndarray
        if is_array and not (container.ndim == 1 and container.base is None and container.dtype in (int, bool, float)):
            census.domain.give_up()
        if type(values) is not range or values.start < 0 or values.stop > len(container):
            census.domain.give_up()
        return (
            (container.dtype, dict(enumerate(_from_array(container))))
            if is_array
            else (None, dict(enumerate(container)))
        )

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
        if type(key) is DealtArray and self._kind is not list and type(item) in (int, bool):
            for card in key._cards:
                self[face(card)] = item
            return
        table, place = self._index(key)
        if self._census.is_order_spent:  # A loop over it may be under way.
            self._unsupported()
        table[place] = self._storable(item)

    __contains__ = holds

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


def _from_array(array: np.ndarray) -> list[Any]:
    """Return the items of an array. Whole floats become ints, so that they can be capped."""
    items = array.tolist()
    return [int(item) if type(item) is float and item.is_integer() else real(item) for item in items]


class Walk(Untold):
    """A loop over a list whose places are interchangeable, so that its items come as from an urn."""

    __slots__ = ("_counts", "_first", "_items", "_length")

    def __init__(self, domain: Domain, first: tuple, items: tuple, counts: tuple, length: int) -> None:
        self._domain, self._first, self._items, self._counts, self._length = domain, first, items, counts, length

    @classmethod
    def over(cls, column: ListColumn) -> Walk:
        if column._kind is not list or column._values.stop != len(column):  # type: ignore[union-attr]
            column._unsupported()
        column._census.spend_order()
        alike: dict[Hashable, list[Any]] = {}
        for cell in in_fixed_order([cell for orbit, cell in column._cells.items() for _ in range(orbit.count)]):
            alike.setdefault((type(cell) is Capped, likeness(least(cell))), []).append(cell)
        first = tuple(column._others[place] for place in range(len(column._others)))
        items, counts = tuple(cells[0] for cells in alike.values()), tuple(map(len, alike.values()))
        return cls(column._census.domain, first, items, counts, len(column))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, position: int) -> Any:
        if position < len(self._first):
            return fresh(self._first[position])
        machine = MACHINE.get()
        chosen, machine.is_due = machine.weighted(self._counts, lambda follower: follower.lose_step()), True
        item = self._items[chosen]
        left = [(self._items[k], rest) for k, count in enumerate(self._counts) if (rest := count - (k == chosen))]
        self._items, self._counts = tuple(item for item, _ in left), tuple(count for _, count in left)
        return fresh(item)
