"""Cards such as "QH", 37 or Card(12, "hearts"), which the game takes apart into a rank and a suit."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from chains._simulation.values.domains import Domain, distinct
from chains._simulation.values.merged_cards import Classes, Template, likeness
from chains._simulation.values.tokens import Token, Untold


class Grid:
    """Distinct cards in `rows` of one length. The layout is only a guess, which each reading of a card must fit."""

    def __init__(self, rows: list[list[Any]]) -> None:
        self.rows = rows
        self._readings: dict[Hashable, tuple[int, list[Any]] | None] = {}

    def reading(self, operation: Callable[[Any, Any], Any], operand: Any) -> tuple[int, list[Any]] | None:
        """Return the one side that an operation depends on, and its results along that side, or else None."""
        key = operation, repr(operand)
        if key not in self._readings:
            try:
                table = [[operation(card, operand) for card in row] for row in self.rows]
            except Exception:  # perhaps only for a card that is not dealt
                return None
            self._readings[key] = None
            for side, lines in enumerate([table, [list(line) for line in zip(*table, strict=True)]]):
                if all(likeness(line[0]) and len(set(map(likeness, line))) == 1 for line in lines):
                    self._readings[key] = side, [line[0] for line in lines]
        return self._readings[key]


def grid_of(classes: Classes, cards: Sequence[Any]) -> Grid | None:
    """Lay the cards out by the first thing that the game asked of them, with no more columns than rows."""
    looks = list(map(likeness, cards))
    if len(set(looks)) < len(cards) or set(map(type, cards)) not in ({int}, {str}, {Template}):
        return None
    if (key := frozenset(looks)) not in classes.grids:
        groups: dict[Hashable, list[Any]] = {}
        for card, look in zip(cards, looks, strict=True):
            groups.setdefault(classes.first_split.get(look), []).append(card)
        rows = list(groups.values())
        if None in groups or len(set(map(len, rows))) > 1 or min(len(rows), len(rows[0])) < 2:
            return None
        classes.grids[key] = Grid(rows if len(rows) >= len(rows[0]) else list(map(list, zip(*rows, strict=True))))
    return classes.grids[key]


class GridCard(Untold):
    """The card of a grid at a row and a column. Each of these `_places` is a token or an index, or is unread."""

    __slots__ = ("_grid", "_places")

    def __init__(self, grid: Grid, domain: Domain, places: tuple) -> None:
        self._grid, self._domain, self._places = grid, domain, places

    def _read(self, operation: Callable[[Any, Any], Any], operand: Any) -> Any:
        is_plain = type(operand) in (int, str) or (
            type(operand) is slice
            and {type(operand.start), type(operand.stop), type(operand.step)} <= {int, type(None)}
        )
        if not is_plain or (reading := self._grid.reading(operation, operand)) is None:
            self._unsupported()
        side, results = reading
        if type(place := self._places[side]) is not Token:
            return results[place]
        if (values := distinct(results)) is None:
            return place._mapped(results.__getitem__)
        return Token(place._census, place._orbit, values)

    def __getitem__(self, index: Any) -> Any:
        return self._read(operator.getitem, index)

    def __mod__(self, other: Any) -> Any:
        return self._read(operator.mod, other)

    def __floordiv__(self, other: Any) -> Any:
        return self._read(operator.floordiv, other)

    def __getattr__(self, name: str) -> Any:
        return self._read(_field, name)


def _field(card: Template, name: str) -> Any:
    if any(isinstance(vars(base).get(name), property) for base in card.kind.__mro__):
        raise AttributeError(name)
    return card.fields[name]
