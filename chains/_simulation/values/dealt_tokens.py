"""Tokens that are dealt as they are read: from a pack, or in the order of their values."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from itertools import product
from typing import Any, NoReturn

from chains._simulation.values.cards import Card, Dealing, Pack, portrait
from chains._simulation.values.columns import Column
from chains._simulation.values.context import MACHINE, StandIn, restart
from chains._simulation.values.domains import Values
from chains._simulation.values.grids import Grid, GridCard, grid_of
from chains._simulation.values.merged_cards import likeness
from chains._simulation.values.tokens import Cells, Census, Orbit, Token

WINDOW = 3
"""A long sorted list remembers this many of the items last read."""
FEW_SORTED = 7


class TokenPack(Pack):
    """A pack with so many `copies` of every value, or of every pair of a rank and a suit.

    `sides` has the census and values of each. `gone` has the cards dealt: as a column that counts them if there is one
    side, and as a list of pairs of orbits if there are two. The `kind` of a pair is a type of tuple, or a grid.
    """

    __slots__ = ("copies", "gone", "kind", "sides")

    def __init__(self, dealing: Dealing, sides: list[tuple[Census, Values]], kind: Any, copies: int, gone: Any) -> None:
        super().__init__(dealing, [], [])
        self.sides, self.kind, self.copies, self.gone = sides, kind, copies, gone

    def deal(self, card: Card) -> Any:
        MACHINE.get().is_due = True

        def fate(follower: Any, side: int = 0) -> int:
            dealt = follower.fates(card)[0]
            if type(self.kind) is Grid:
                rows = [list(map(portrait, row)) for row in self.kind.rows]
                places = [(k, row.index(dealt)) for k, row in enumerate(rows) if dealt is not None and dealt in row]
                return places[0][side] if places else follower.lose_step()
            dealt = dealt if self.kind is None else dealt[1 + (self.dealing.read_side or side)]
            return list(map(portrait, self.sides[side][1])).index(dealt)

        def draw(side: int, weight: Any) -> Orbit:
            return self.sides[side][0].draw(lambda follower: fate(follower, side), weight)

        census, values = self.sides[0]
        if self.dealing.replaces and self.dealing.is_visible and len(census.domain.blocks) == 1:
            # The cards are read more than once, as when every pair is compared.
            MACHINE.get().pass_on(token := Token(census, None, values, census.column({})), fate)
            return token
        if len(self.sides) == 1:
            orbit = draw(0, lambda orbit: self.copies - self.gone.get(orbit, 0))
            if not self.dealing.replaces:
                self.gone[orbit] = self.gone.get(orbit, 0) + 1
            if self.kind is None:
                return census.value(orbit, values)
            parts = [census.value(orbit, values), UnreadSide(self.dealing)]
            return self._card(parts[:: -1 if self.dealing.read_side else 1])
        each = self.copies * len(self.sides[1][1])
        rank = draw(0, lambda orbit: each - sum(first is orbit for first, _ in self.gone))
        suit = draw(1, lambda orbit: self.copies - self.gone.count((rank, orbit)))
        self.gone.append((rank, suit))
        parts = [census.value(orbit, values) for (census, values), orbit in zip(self.sides, (rank, suit), strict=True)]
        return self._card(parts)

    def _card(self, parts: list[Any]) -> Any:
        if type(self.kind) is Grid:
            return GridCard(self.kind, self.sides[0][0].domain, tuple(parts))
        return tuple.__new__(self.kind, parts)


class UnreadSide(StandIn):
    """The suit of a card, for as long as the game reads only ranks."""

    __slots__ = ("_dealing",)

    def __init__(self, dealing: Dealing) -> None:
        self._dealing = dealing

    def _unsupported(self) -> NoReturn:
        self._dealing.are_both_read, self._dealing.read_side = True, 0
        MACHINE.get().plan.forget_growths()
        restart()


def token_pack(dealing: Dealing, cards: Sequence[Any], place: Hashable) -> TokenPack | None:
    """Return these cards as a pack of tokens, or None if they are not an even stock of interchangeable values."""
    machine = MACHINE.get()
    if (stock := _stock(dealing, cards)) is None:
        return None
    kind, ranges, copies = stock
    read = range(len(ranges))
    if len(ranges) == 2 and not dealing.are_both_read:
        dealing.read_side = int(len(ranges[1]) > len(ranges[0]))
        read, copies = range(dealing.read_side, dealing.read_side + 1), copies * len(ranges[1 - dealing.read_side])
    found = [machine.census(ranges[side], (place, side)) for side in read]
    if None in found:
        return None
    machine.plan.symmetry.is_speculative = True
    return TokenPack(dealing, found, kind, copies, found[0][0].column({}) if len(found) == 1 else [])


def _stock(dealing: Dealing, cards: Sequence[Any]) -> tuple[Any, list[Sequence[Any]], int] | None:
    """Return the kind of the cards, the values of each side, and the number of copies of each card."""
    if type(cards) is range and cards.step == 1 and cards in dealing.told_apart and not dealing.classes.grids:
        return None, [cards], 1
    kinds = set(map(type, cards))
    if len(kinds) > 1 or not all(map(likeness, cards)):
        return None
    if not dealing.replaces and (grid := grid_of(dealing.classes, cards)) is not None:
        return grid, [range(len(grid.rows)), range(len(grid.rows[0]))], 1
    is_pair = issubclass(kind := kinds.pop(), tuple) and all(len(card) == 2 for card in cards)
    rows = [tuple(card) if is_pair else (card,) for card in cards]
    sides = list(zip(*rows, strict=True))
    if any(set(map(type, side)) not in ({int}, {str}) for side in sides):
        return None
    ranges: list[Sequence[Any]] = [sorted(set(side)) for side in sides]
    copies, spare = divmod(len(cards), math.prod(map(len, ranges)))
    if spare or sorted(rows) != [row for row in product(*ranges) for _ in range(copies)]:
        return None
    return kind if is_pair else None, ranges, copies


class Ranking:
    """The tokens of a bag in sorted order, of which so many are `dealt`. `left` counts those not yet begun, and the
    last of the `recent` ones has been dealt `run` times out of `copies`.
    """

    __slots__ = ("census", "copies", "dealt", "left", "recent", "run", "values")

    def __init__(self, census: Census, values: Values, left: Cells, *progress: Any) -> None:
        self.census, self.values, self.left = census, values, left
        self.recent, self.dealt, self.run, self.copies = progress

    def at(self, position: int) -> Any:
        while self.dealt <= position:
            if self.run < self.copies:
                self.run, item = self.run + 1, self.recent[-1]
            else:
                orbit = self.census.draw(None, self.left.__contains__)
                self.run, self.copies, item = 1, self.left.pop(orbit), self.census.value(orbit, self.values)
                MACHINE.get().is_due = True
            self.recent, self.dealt = (*self.recent, item)[-WINDOW:], self.dealt + 1
        if self.dealt - position > len(self.recent):
            self.census.domain.give_up()
        return self.recent[position - self.dealt]


class SortedTokens(StandIn):
    """A sorted list of tokens or a slice of one, for as long as it is read from left to right."""

    __slots__ = ("_positions", "_ranking")

    def __init__(self, ranking: Ranking, positions: range) -> None:
        self._ranking, self._positions = ranking, positions

    def _unsupported(self) -> NoReturn:
        self._ranking.census.domain.give_up()

    def __len__(self) -> int:
        return len(self._positions)

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> None:
        if function is not put_in_place or not MACHINE.get().replace(args[1], self):
            self._unsupported()

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return SortedTokens(self._ranking, self._positions[index])
        return self._ranking.at(self._positions[index]) if type(index) is int else self._unsupported()


def has_undealt_tokens(items: Any) -> bool:
    return type(items) is list and any(type(c) is Card and c.is_down and type(c.pack) is TokenPack for c in items)


def put_in_place(result: Any, items: list) -> None:
    """Give a list the items of its sorted copy."""
    items[:] = result


def sorted_tokens(bag: Column, length: int) -> Any:
    """Return the tokens that a Counter counts as a sorted list, in either direction."""
    if bag._others:
        bag._unsupported()
    bag._census.spend_order()
    ranking = Ranking(bag._census, bag._values, bag.copy()._cells, (), 0, 0, 0)
    return SortedTokens(ranking, range(length)) if length > FEW_SORTED else [ranking.at(k) for k in range(length)]
