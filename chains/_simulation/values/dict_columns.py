"""Dicts whose keys are tokens, and what can be asked of their items without an order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, NoReturn

from chains._simulation.values.capped import Capped, extreme, fresh, least
from chains._simulation.values.columns import Column, SetColumn
from chains._simulation.values.context import MACHINE, StandIn
from chains._simulation.values.merged_cards import likeness
from chains._simulation.values.tokens import Census, Token, Untold, Values


class DictColumn(Column):
    """A dict, defaultdict or Counter, whose order is not kept."""

    __slots__ = ()

    @staticmethod
    def _contents(container: Any, census: Census, values: Values) -> tuple[Any, dict]:
        if (factory := getattr(container, "default_factory", None)) not in (None, int, bool):
            census.domain.give_up()
        return factory, dict(container)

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
