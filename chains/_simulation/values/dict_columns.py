"""Dicts whose keys are tokens, and what can be asked of their items without an order."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Iterable
from types import MethodType
from typing import Any

from chains._simulation.values.capped import Capped, extreme, fresh, least
from chains._simulation.values.columns import Column, Facet, SetColumn
from chains._simulation.values.context import MACHINE
from chains._simulation.values.domains import Values
from chains._simulation.values.functions import Function
from chains._simulation.values.merged_cards import likeness
from chains._simulation.values.tokens import Census, Token, Untold


class Leader(Untold):
    """One of the keys that have an `_item`, for as long as their column still has the `_cells` that it had."""

    __slots__ = ("_cells", "_column", "_item")

    def __init__(self, column: DictColumn, item: Any) -> None:
        super().__init__(column._census.domain)
        self._column, self._item, self._cells = column, item, None if column._others else dict(column._cells)


class DictColumn(Column):
    """A dict, defaultdict or Counter, whose order is not kept."""

    __slots__ = ()

    @staticmethod
    def _contents(container: Any, census: Census, values: Values) -> tuple[Any, dict]:
        if (factory := getattr(container, "default_factory", None)) not in (None, int, bool):
            census.domain.give_up()
        return factory, dict(container)

    def _summarised(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        return self._best(function, args, kwargs, "keys") if kwargs else super()._summarised(function, args, kwargs)

    def _best(self, function: Any, args: tuple, kwargs: dict[str, Any], part: str) -> Any:
        """Answer `max` or `min` of the keys or items, by a `key` that reads only the items."""
        key = kwargs.get("key")
        is_pure = (
            type(key) is operator.itemgetter
            or (type(key) is MethodType and key == self.get)
            or (
                type(key) is Function
                and key.routine.name == "lambda"
                and not MACHINE.get().world.classes
                and not any(b.call_text for b in key.routine.blocks)
            )
        )
        if function not in (max, min) or len(args) != 1 or len(kwargs) > 1 or not is_pure or self._others or not self:
            self._unsupported()
        cells = list(self._cells.values())
        for cell in cells:
            if type(cell) is not int:
                (cell if type(cell) is Capped else self)._unsupported()
        options = [Leader(self, cell) if part == "keys" else (Leader(self, cell), cell) for cell in cells]
        scores = list(map(key, options))  # type: ignore[arg-type]
        best = function(scores) if {int}.issuperset(map(type, scores)) else self._unsupported()
        if len({cell for cell, score in zip(cells, scores, strict=True) if score == best}) > 1:
            self._unsupported()  # The order of the dict would choose between unlike items.
        return options[scores.index(best)]

    def __getitem__(self, key: Any) -> Any:
        if type(key) is Leader and key._column is self and key._cells == self._cells and not self._others:
            return fresh(key._item)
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
        return self[key] if type(key) is Leader or key in self else default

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
        return [(Leader(self, item), fresh(item)) for item in counts]


class View(Facet):
    """The keys, values or items of a dict."""

    __slots__ = ()

    def _counted(self) -> list[tuple[Any, int]]:
        return self._column._counted() if self._part == "values" else self._unsupported()

    def _in_any_order(self) -> list[Any]:
        if self._part == "values":
            MACHINE.get().is_in_step = False
            return in_fixed_order(self._column._items())
        return [key if self._part == "keys" else (key, self._column[key]) for key in self._column._keys()]

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if "key" in kwargs and self._part != "values" and args[0] is self:
            return self._column._best(function, args, kwargs, self._part)
        return summary(self, function, args, kwargs)

    def __len__(self) -> int:
        return len(self._column)

    def __contains__(self, sought: Any) -> bool:
        return sought in self._column if self._part == "keys" else holds(self, sought)


def holds(source: Column | View, sought: Any) -> bool:
    return any(fresh(item) == sought for item, _ in source._counted()) if likeness(sought) else source._unsupported()


def in_fixed_order(cells: list[Any]) -> list[Any]:
    return sorted(cells, key=lambda cell: (type(cell) is Capped, repr(least(cell))))


def summary(source: Column | View, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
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


def gathered(kind: type, earlier: Any, items: Iterable[Any]) -> Any:
    """Return a new set or Counter of the `earlier` column or plain items, and of these. Some must be tokens."""
    if isinstance(earlier, Column):
        column = earlier.copy()
    else:
        items = [*(earlier or ()), *items]
        token = next(item for item in items if type(item) is Token)
        column = (SetColumn if kind is set else DictColumn).of(kind(), token._census, token._values)
    domain = column._census.domain
    for item in items:
        is_named = domain.recent and type(item) is not Token and item in column._values
        if is_named and (index := column._values.index(item)) not in domain.singled_out:
            domain.single_out(index)  # A sweep would draw, and this may be called while a state is frozen.
        table, place = column._place(item)
        table[place] = True if kind is set else table.get(place, 0) + 1
    return column
