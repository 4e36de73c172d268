"""The guesser reads terms from small sizes up, so a range with negative values is taken one side at a time."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

from analytic._formula.formula import Formula
from analytic._quantity.domain import Domain, Point
from analytic._quantity.family import Family
from analytic._quantity.portable import Portable

ENOUGH = 40
"""A side with this many points is as good as any."""


def on_one_side(family: Family, find: Callable[[Family], Formula]) -> Formula:
    """Return a formula for where no integer changes its sign. The other sides are still to be compared with it."""
    domain, signs = family.domain, []
    for symbol in domain.integers:
        sides = {1: domain.under(symbol >= 0), -1: domain.under(symbol <= 0)}
        signs.append(1 if _room(sides[1]) == ENOUGH or _room(sides[1]) >= _room(sides[-1]) else -1)
        domain = sides[signs[-1]]
    swaps = {symbol: sign * symbol for symbol, sign in zip(domain.integers, signs, strict=True)}
    function, test = family.function, domain.test

    def mirrored(point: Point) -> Point:
        return tuple(sign * c for sign, c in zip(signs, point, strict=True))

    def mirrored_function(*point: int, **reals: Any) -> Any:
        return function(*mirrored(point), **reals)

    mirrored_test = None if test is None else Portable(lambda *point: test(*mirrored(point)))
    side = family.restricted(
        mirrored_function, replace(domain, condition=domain.condition.xreplace(swaps), test=mirrored_test)
    )
    try:
        found = find(side)
    finally:
        family.known.update({mirrored(point): value for point, value in side.known.items()})
        family.work.update({mirrored(point): work for point, work in side.work.items()})
        family.domain, family.limit = replace(family.domain, reals=side.domain.reals), side.limit
    return replace(
        found,
        expr=found.expr.xreplace(swaps),
        _domain=family.domain,
        _fitted=tuple(map(mirrored, found._fitted)),
        _verified=tuple(map(mirrored, found._verified)),
        _solved={mirrored(point): value for point, value in found._solved.items()},
        _exceptions={mirrored(point): value for point, value in found._exceptions.items()},
    )


def _room(domain: Domain) -> int:
    return len(list(islice(domain.points(), ENOUGH)))
