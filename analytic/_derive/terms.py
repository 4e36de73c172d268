"""Fetch a family's terms in growing rounds, as data for the guesser."""

from collections.abc import Iterator, Sequence

import sympy
from flint import fmpq

from analytic._guess.fit import Data
from analytic._guess.symbols import specialised
from analytic._quantity.domain import Point
from analytic._quantity.evidence import FEWEST
from analytic._quantity.family import Family
from chains._numbers.ratio import Ratio, symbols_of

TERM_COUNTS = (4, 6, 8, 10, 12, 16, 20, 26, 32, 42, 56, 72, 96, 128)
POINT_COUNTS = (20, 40, 75, 130, 230)
SHORTEST_LINE = 8


class Irrational(Exception):
    """A term is not a rational function of the symbols."""


def rounds(family: Family) -> Iterator[tuple[list[Point], bool]]:
    """Yield ever more points, each time with whether it is time for last resorts. Some are always held back."""
    shells = family.shells()
    have: list[list[Point]] = []
    for count in TERM_COUNTS if len(family.domain.integers) == 1 else POINT_COUNTS:
        wanted = list(have)
        while sum(map(len, wanted)) < count and (shell := next(shells, None)):
            wanted.append(shell)
        points = [point for shell in wanted for point in shell]
        fetched = set(family.fetch(points))
        have = [shell for shell in wanted if fetched.issuperset(shell)]
        if len(fetched) < max(count, len(points)):
            break
        yield points, False
        if family.effort and count >= family.effort:
            return
    for held_back in (FEWEST, 1) if len(family.domain.integers) == 1 and not family.effort else (FEWEST,):
        if have[:-held_back]:
            yield [point for shell in have[:-held_back] for point in shell], held_back == FEWEST


def data_at(family: Family, points: Sequence[Point]) -> Data:
    """Return the finite terms, with any symbols specialised to numbers."""
    reals = family.domain.reals
    terms = {point: family.known[point] for point in points if not isinstance(family.known[point], sympy.Basic)}
    if any(type(term) is Ratio and not set(symbols_of(term.top)) <= set(reals) for term in terms.values()):
        raise Irrational
    return Data(family.domain.integers, {point: fmpq(specialised(term, reals)) for point, term in terms.items()})


def line(family: Family, point: Point, direction: Point, count: int) -> Data | None:
    """Return the terms along a line, indexed by a coordinate that moves, or None if it leaves the domain."""
    points = [tuple(c + step * d for c, d in zip(point, direction, strict=True)) for step in range(count)]
    points = family.fetch(points, 0.5) if all(map(family.domain.admits, points)) else []
    if len(points) < SHORTEST_LINE:
        return None
    data, axis = data_at(family, points), direction.index(1)
    return Data(data.variables[:1], {(p[axis],): value for p, value in data.values.items()})
