"""A collector who draws several things at a time waits for the last of those missing: inclusion and exclusion.

With m missing, the mean is the sum over j of (-1)^(j + 1) C(m, j) times the wait for the first of j given ones.
"""

from collections.abc import Mapping
from contextlib import suppress

import sympy
from flint import fmpq

from analytic._certificates.certificate import Row
from analytic._certificates.views import SympySpace
from analytic._checker.problem import Problem, Unknown
from analytic._guess.atoms import fresh_index
from analytic._proof_search.named_sums import named_sum
from analytic._quantity.domain import Point
from chains import ChainError
from chains._expressions.evaluate import compiled

PROBES = 12


def collecting_value(
    space: SympySpace,
    row: Row,
    problem: Problem,
    unknown: Unknown,
    symbols: tuple[sympy.Symbol, ...],
    values: Mapping[Point, fmpq],
) -> sympy.Expr | None:
    """If it gives the last of the exact `values`, which are by the `symbols`."""
    if unknown.order != 1 or problem.cost is not None or problem.given is not None:
        return None
    k = row.index
    if (stay := _chance_of_staying(space, row)) is None:
        return None
    is_rising = space.parameters.implies(space.until.xreplace(row.others).xreplace({k: row.high + 1}))
    j = fresh_index(*space.game.parameters, *space.game.variables)
    missing, place = (row.high + 1 - k, row.high + 1 - j) if is_rising else (k - row.low + 1, row.low - 1 + j)
    wait = 1 / (1 - stay.xreplace(row.others).xreplace({k: place}))
    mean = sympy.Sum((-1) ** (j + 1) * sympy.binomial(missing, j) * wait, (j, 1, row.high - row.low + 1))
    with suppress(ChainError):
        if all(
            compiled(mean)(dict(zip(map(str, symbols), p, strict=True))) == values[p] for p in list(values)[-PROBES:]
        ):
            return mean
    return None


def _chance_of_staying(space: SympySpace, row: Row) -> sympy.Expr | None:
    """If the moves go one way by a few fixed amounts, or are one range with a binomial law."""
    shifts = [sympy.expand(move.to[row.index].xreplace(row.others) - row.index) for move in space.moves]
    if len(space.moves) == 1 and space.moves[0].ranges:
        (j, _, n), (shift,), chance = space.moves[0].ranges[0], shifts, space.moves[0].probability
        if shift.coeff(j) not in (1, -1) or not named_sum(chance, j, n):
            return None
        return chance.xreplace({j: sympy.expand(j - shift / shift.coeff(j))}).replace(sympy.binomial, _unless_whole)
    if any(move.ranges for move in space.moves) or not all(shift.is_Integer for shift in shifts):
        return None
    if min(shifts) < 0 < max(shifts) or max(map(abs, shifts)) < 2 or 0 not in shifts:
        return None
    return sympy.Add(*(move.probability for move, shift in zip(space.moves, shifts, strict=True) if shift == 0))


def _unless_whole(n: sympy.Expr, k: sympy.Expr) -> sympy.Expr:
    return sympy.S.One if k in (0, n) else sympy.binomial(n, k)
