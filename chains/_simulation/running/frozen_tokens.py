"""Freeze and rebuild the stand-ins for interchangeable values.

Tokens and columns are numbered as they are met, so states that differ only by a renaming of values come out equal.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

from chains._simulation.running import rebuild
from chains._simulation.running.rebuild import Interned, Made, _all, _new
from chains._simulation.values.buckets import Bucket, Buckets
from chains._simulation.values.capped import Capped
from chains._simulation.values.cards import Card
from chains._simulation.values.column_readers import TalliedArray
from chains._simulation.values.columns import Column, Facet, SetColumn
from chains._simulation.values.crowds import BagColumn, Crowd, ranked
from chains._simulation.values.dealt_tokens import Ranking, SortedTokens, TokenPack, UnreadSide
from chains._simulation.values.dict_columns import DictColumn, Leader, View
from chains._simulation.values.domains import Domain, LongCount
from chains._simulation.values.grids import GridCard
from chains._simulation.values.joint_draws import Coordinate
from chains._simulation.values.list_columns import ListColumn, Walk
from chains._simulation.values.tokens import Cells, Census, Orbit, Token, Untold

Freezer = Any
LONG_COUNT = 12
_ABSENT = ...


class FrozenCensus:
    """A census within a state. It is filled in by `finish`, once all its tokens and columns have been met.

    A row is a block and its cells. `rows` has those of the tokens, in order, and then the others, with their counts.
    """

    __slots__ = ("_hash", "_key", "domain", "is_order_spent", "named", "rows", "sweep", "width")
    _hash: int
    _key: Hashable
    domain: Domain
    is_order_spent: bool
    named: int
    rows: tuple
    sweep: tuple
    width: int

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is FrozenCensus and self._key == other._key


class Meeting:
    """The tokens and columns of one census that a freezer has met in a state."""

    def __init__(self, census: Census, number: int) -> None:
        self.census, self.frozen, self.alias = census, FrozenCensus(), (rebuild.an_alias, number)
        self.named: dict[Orbit, int] = {}
        self.columns: list[tuple[Cells, int | None]] = []
        self.places: dict[Orbit, Hashable] = {}
        self.frozen.sweep = ()
        if census.domain.recent:
            self.column(census.columns[0])
            self.frozen.sweep = census.swept, *[(index, self.orbit(orbit)) for index, orbit in census.recent]

    def orbit(self, orbit: Orbit) -> int:
        return self.named.setdefault(orbit, len(self.named))

    def column(self, cells: Cells, is_capped: bool = True) -> int:
        self.columns.append((cells, self.census.domain.cap if is_capped else None))
        return len(self.columns) - 1

    def finish(self, freezer: Freezer) -> None:
        census, frozen, named, columns = self.census, self.frozen, self.named, self.columns
        rows: list[Any] = [None] * len(named)
        others: dict[tuple, int] = {}
        for orbit in census.orbits:
            row: tuple = (orbit.block,)
            for cells, cap in columns:
                cell = cells.get(orbit, _ABSENT)
                is_plain = cell is _ABSENT or (type(cell) is int and cap is not None and cell < cap)
                row += (cell if is_plain else _cell(freezer, census.domain, cell, cap),)
            if orbit in named:
                rows[named[orbit]] = row, 1
            else:
                others[row] = others.get(row, 0) + orbit.count
            if orbit.members is not None:
                self.places[orbit] = named.get(orbit, row)
        freezer.size += len(census.orbits)
        frozen.domain, frozen.is_order_spent = census.domain, census.is_order_spent
        frozen.named, frozen.width, frozen.rows = len(named), len(self.columns), (*rows, *others.items())
        frozen._key = census.domain, census.is_order_spent, frozen.sweep, tuple(rows), frozenset(others.items())
        frozen._hash = hash(frozen._key)


def _cell(freezer: Freezer, domain: Domain, cell: Any, cap: int | None) -> Any:
    """Freeze a cell. A capped count becomes a range that starts at its least value."""
    if type(cell) is int:
        if cap is not None:
            freezer.domains[domain] = True
            return range(cap, cap + 1)
        if abs(cell) > LONG_COUNT and not domain.symmetry.counts_freely:
            raise LongCount
        return cell
    if type(cell) is Capped:
        least = cell._least if cap is None else min(cell._least, cap)
        return range(least, least + 1)
    return freezer.freeze(cell)


def a_census(made: Made, state: tuple) -> Census:
    frozen = state[1]
    orbits = [Orbit(row[0], count) for row, count in frozen.rows]
    census = _new(made, Census(frozen.domain, orbits, [], frozen.is_order_spent))
    for place in range(1, frozen.width + 1):
        cells = census.column({})
        for orbit, (row, _) in zip(orbits, frozen.rows, strict=True):
            if type(cell := row[place]) is int:
                cells[orbit] = cell
            elif type(cell) is Interned:
                cells[orbit] = cell.value
            elif cell is not _ABSENT:
                cells[orbit] = Capped(frozen.domain, cell.start) if type(cell) is range else _all([], (cell,))[0]
    if frozen.sweep:
        census.swept, census.recent = frozen.sweep[0], tuple((index, orbits[k]) for index, k in frozen.sweep[1:])
    census.frozen = frozen
    return census


def _met(freezer: Freezer, census: Census) -> tuple[Meeting, tuple]:
    if (meeting := freezer.meetings.get(census)) is not None:
        return meeting, meeting.alias
    meeting = freezer.meetings[census] = Meeting(census, len(freezer.numbers))
    freezer._number(census)
    freezer.domains.setdefault(census.domain, False)
    return meeting, (a_census, meeting.frozen)


def _token(freezer: Freezer, token: Token) -> tuple:
    meeting, census = _met(freezer, token._census)
    if token._excluded is not None:
        freezer._number(token)
        return an_unsettled_token, census, meeting.column(token._excluded), token._values
    return a_token, census, meeting.orbit(token._orbit), token._values


def a_token(made: Made, frozen: tuple) -> Token:
    census = frozen[1][0](made, frozen[1])
    return Token(census, census.orbits[frozen[2]], frozen[3])


def an_unsettled_token(made: Made, frozen: tuple) -> Token:
    census = frozen[1][0](made, frozen[1])
    return _new(made, Token(census, None, frozen[3], census.columns[frozen[2]]))


def _column(freezer: Freezer, column: Column) -> tuple:
    meeting, census = _met(freezer, column._census)
    freezer._number(column)
    cells, links = column._cells, []
    if Token in map(type, cells.values()):  # Their keys are numbered as tokens are, so each stays alone in its orbit.
        linked = [orbit for orbit, cell in cells.items() if type(cell) is Token]
        rows = [[Token(column._census, o, column._values) if o in meeting.named else None, cells[o]] for o in linked]
        links = [(meeting.orbit(linked[k]), freezer.freeze(rows[k][1])) for k in ranked(rows, _numbers(freezer))]
        cells = {orbit: cell for orbit, cell in cells.items() if type(cell) is not Token}
    others = column._others and [(key, freezer.freeze(column._others[key])) for key in sorted(column._others, key=repr)]
    shape = type(column), column._values, column._kind, column._detail
    return a_column, census, meeting.column(cells, type(column) is not BagColumn), tuple(links), tuple(others), *shape


def a_column(made: Made, frozen: tuple) -> Column:
    _, part, number, links, others, form, values, kind, detail = frozen
    census = part[0](made, part)
    column = _new(made, form(census, values, kind, detail, census.columns[number], {}))
    for orbit, token in links:
        column._cells[census.orbits[orbit]] = token[0](made, token)
    for key, item in others:
        (column._others[key],) = _all(made, (item,))
    return column


def _numbers(freezer: Freezer) -> dict[int, int]:
    """Return the numbers of the objects and orbits met so far, by their ids."""
    return freezer.numbers | {id(o): k for meeting in freezer.meetings.values() for o, k in meeting.named.items()}


def _crowd(freezer: Freezer, crowd: Crowd) -> tuple:
    freezer._number(crowd)
    freezer.domains[crowd._domain] = False
    rows = [[member, *getattr(member, "__dict__", {}).values()] for member in crowd._members]
    return a_crowd, crowd._domain, *freezer._all(rows[k][0] for k in ranked(rows, _numbers(freezer)))


def a_crowd(made: Made, frozen: tuple) -> Crowd:
    crowd = _new(made, Crowd(frozen[1], []))
    crowd._members += _all(made, frozen[2:])
    return crowd


def _pack(freezer: Freezer, pack: TokenPack) -> tuple:
    meetings, censuses = zip(*[_met(freezer, census) for census, _ in pack.sides], strict=True)
    freezer._number(pack)
    recent = tuple(freezer._all(card.value for card in pack.recalled()))
    if len(meetings) == 1:
        gone: Any = meetings[0].column(pack.gone, is_capped=False)
    else:
        sizes = Counter(orbit for card in pack.gone for orbit in card)

        def look(card: tuple[Orbit, Orbit]) -> list[tuple]:
            return [(o.block, m.named.get(o, math.inf), sizes[o]) for m, o in zip(meetings, card, strict=True)]

        cards = sorted(pack.gone, key=look)  # Any order is sound, and this one merges most states.
        gone = tuple(sorted((meetings[0].orbit(rank), meetings[1].orbit(suit)) for rank, suit in cards))
    return (
        a_pack,
        censuses,
        tuple(values for _, values in pack.sides),
        pack.dealing,
        pack.kind,
        pack.copies,
        gone,
        recent,
    )


def a_pack(made: Made, frozen: tuple) -> TokenPack:
    _, parts, values, dealing, kind, copies, gone, recent = frozen
    censuses = _all(made, parts)
    if len(censuses) == 1:
        gone = censuses[0].columns[gone]
    else:
        gone = [(censuses[0].orbits[rank], censuses[1].orbits[suit]) for rank, suit in gone]
    pack = _new(made, TokenPack(dealing, list(zip(censuses, values, strict=True)), kind, copies, gone))
    pack.recent = [Card(pack, value) for value in _all(made, recent)]
    return pack


def _ranking(freezer: Freezer, ranking: Ranking) -> tuple:
    meeting, census = _met(freezer, ranking.census)
    freezer._number(ranking)
    progress = freezer._all((ranking.recent, ranking.dealt, ranking.run, ranking.copies))
    return a_ranking, census, ranking.values, meeting.column(ranking.left), *progress


def a_ranking(made: Made, frozen: tuple) -> Ranking:
    census = frozen[1][0](made, frozen[1])
    return _new(made, Ranking(census, frozen[2], census.columns[frozen[3]], *_all(made, frozen[4:])))


def _coordinate(freezer: Freezer, part: Coordinate) -> tuple:
    freezer._number(part)
    return a_coordinate, part._domain, part._values, part._place, freezer.freeze(part._joint)


def a_coordinate(made: Made, frozen: tuple) -> Coordinate:
    part = _new(made, Coordinate(frozen[1], frozen[2]))
    part._place, (part._joint,) = frozen[3], _all(made, frozen[4:])
    return part


def _facet(freezer: Freezer, facet: Facet) -> tuple:
    return rebuild.a_call, type(facet), *freezer._all((facet._column, facet._part))


def _walk(freezer: Freezer, walk: Walk) -> tuple:
    parts = freezer._all((walk._first, walk._items, walk._counts, walk._length))
    return rebuild.a_call, Walk, walk._domain, *parts


FREEZERS: dict[type, Callable[[Freezer, Any], Any]] = {
    Token: _token,
    **dict.fromkeys((SetColumn, DictColumn, ListColumn, BagColumn), _column),
    TokenPack: _pack,
    Ranking: _ranking,
    Walk: _walk,
    **dict.fromkeys((View, Bucket, Buckets, TalliedArray), _facet),
    **dict.fromkeys((Untold, Leader), lambda f, value: (rebuild.a_call, Untold, value._domain)),
    Coordinate: _coordinate,
    Crowd: _crowd,
    GridCard: lambda f, card: (rebuild.a_call, GridCard, card._grid, card._domain, f.freeze(card._places)),
    SortedTokens: lambda f, value: (rebuild.a_call, SortedTokens, f.freeze(value._ranking), value._positions),
    Capped: lambda f, value: (rebuild.a_call, Capped, value._domain, min(value._least, value._domain.cap)),
    UnreadSide: lambda f, value: (rebuild.a_call, UnreadSide, value._dealing),
}
