"""Try a formula on exact solves that had no part in finding it."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice

import sympy

from analytic._quantity.domain import Domain, Point
from analytic._quantity.family import SECONDS, Family
from chains._base.errors import Undefined
from chains._expressions.evaluate import compiled, value_at
from chains._expressions.meaning import NotRational, Values
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar, symbols_of

FEWEST, USUAL, REACH = 3, 8, 30
SPARE_SHARE = 0.25
"""Past this share of the time, no more than the fewest sizes are tried."""


def scalar_at(expr: sympy.Expr, values: Values) -> Scalar | None:
    """Return the exact value of the expression, or None where it has none."""
    try:
        try:
            return compiled(expr)(values)
        except NotRational:
            return to_scalar(value_at(expr, values))
    except (Undefined, ZeroDivisionError):
        return None


def agrees(expr: sympy.Expr, family: Family, point: Point) -> bool:
    known = family.known[point]
    if isinstance(expr, sympy.Piecewise) and expr.has(sympy.oo, -sympy.oo):
        case = next((value for value, when in expr.args if scalar_at(when, family.domain.values(point))), None)
        return case is not None and agrees(case, family, point)
    if isinstance(known, sympy.Basic):
        return expr == known
    value = None if expr.is_infinite else scalar_at(expr, family.domain.values(point))
    if type(value) is Ratio and type(known) is Ratio and value != known:
        rooted = not all(atom.is_Symbol for atom in symbols_of(known.top))
        return rooted and _equal_roots(to_sympy(value), to_sympy(known))
    return value is not None and (value == known if type(value) is Ratio else known == value)


def same(first: sympy.Expr, second: sympy.Expr) -> bool:
    if first.is_infinite or second.is_infinite:
        return first == second
    if not to_scalar(first) - to_scalar(second):
        return True
    return not first.is_Rational and (sympy.expand(first - second) == 0 or _equal_roots(first, second))


def _equal_roots(first: sympy.Expr, second: sympy.Expr) -> bool:
    """Tell whether two roots are equal in square, and positive for any symbols between 0 and 1. So are sqrt(1 - p)/p
    and sqrt((1 - p)/p**2).
    """
    if second.is_rational_function() and not second.is_number:
        return False
    odds = {symbol: 1 / (1 + sympy.Dummy(positive=True)) for symbol in (first * second).free_symbols}
    if to_scalar(sympy.expand(first**2)) - to_scalar(sympy.expand(second**2)):
        return False
    return all(sympy.factor(side.xreplace(odds), deep=True).is_nonnegative for side in (first, second))


def verify(
    expr: sympy.Expr, family: Family, used: Sequence[Point], within: Domain | None = None
) -> tuple[list[Point], Point | None]:
    """Return the further points at which the formula agrees with exact solves, and the first at which it does not. Only
    the points `within` a part of the range count, if one is given.
    """
    checked: list[Point] = []
    for batch, share in _batches(family, used):
        fetched = family.fetch(batch, share)
        for point in fetched if within is None else filter(within.admits, fetched):
            if not agrees(expr, family, point):
                return checked, point
            checked.append(point)
        if len(fetched) < len(batch):
            break
    for point in sorted(family.known.keys() - {*used, *checked, *family.distant}):
        if (within is None or within.admits(point)) and not agrees(expr, family, point):
            return checked, point
    return checked, None


def _batches(family: Family, used: Sequence[Point]) -> Iterator[tuple[list[Point], float]]:
    """Yield points in order of size, each batch with the share of the time that may be used up for it."""
    size_of = family.domain.size
    top = max(map(size_of, used), default=-1)
    if family.given is not None:
        yield [point for point in family.given if size_of(point) > top], 1.0
        return
    shells = (some_of(shell, 24 if number == 0 else 3) for number, shell in enumerate(family.domain.shells(top + 1)))
    reached = top
    # More time is for finding a formula. It would be wasted on solves that only add to sufficient evidence.
    spare = min(SPARE_SHARE, SPARE_SHARE * SECONDS / family.seconds)
    for count, share in ((1, 1.0), (FEWEST - 1, 1.0), (USUAL - FEWEST, spare)):
        batch = [point for shell in islice(shells, count) for point in shell]
        reached = max([reached, *map(size_of, batch)])
        yield batch, share
        if family.effort and count > 1:
            return
    goal, batch = max(REACH, 2 * top), []
    while reached < goal and (shell := next(shells, None)):
        reached = size_of(shell[0])
        batch += shell if reached >= goal else shell[-1:] if reached % 2 else shell[len(shell) // 2 :][:1]
    yield batch, spare


def some_of(shell: list[Point], count: int) -> list[Point]:
    """Return both ends of a shell, where special cases hide, and a fixed sample between."""
    if len(shell) <= count:
        return shell
    return sorted({shell[0], shell[-1], *random.Random(len(shell)).sample(shell, count - 2)})


def summary(domain: Domain, points: Sequence[Point]) -> str:
    """Describe the points briefly, as in "n = 7..30, 45", or "212 points up to n = 30, k = 29"."""
    if not domain.integers:
        return f"every {' and '.join(map(str, domain.reals)) or 'value'}"
    if len(domain.integers) > 1:
        *near, last = sorted(points, key=lambda p: (domain.size(p), p))
        near = [point for point in (*near, last) if domain.size(point) <= 10**6] or [last]
        return f"{len(points)} points up to {domain.label(near[-1])}" + (", and beyond" if near[-1] != last else "")
    runs: list[list[int]] = []
    for (size,) in sorted(points):
        if runs and runs[-1][-1] == size - 1:
            runs[-1].append(size)
        else:
            runs.append([size])
    parts = [f"{run[0]}..{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
    if abs(farthest := runs[-1][-1]) >= 10**12 and len(runs[-1]) == 1 and len(parts) >= 8:
        parts[-1] = f"beyond {'-' * (farthest < 0)}10^{int(math.log10(abs(farthest)))}"
    return f"{domain.names[0]} = {', '.join(parts if len(parts) < 8 else [*parts[:3], '...', parts[-1]])}"
