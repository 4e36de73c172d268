"""A collector who draws several things at a time waits for the last of those missing: inclusion and exclusion.

With m missing, the mean is the sum over j of (-1)^(j + 1) C(m, j) times the wait for the first of j given ones.
"""

from collections.abc import Iterator

import sympy

from analytic._certificates.walk import Walk
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.named_sums import named_sum
from chains import ChainError
from chains._expressions.evaluate import compiled

PROBES = 12


def wait_for_the_last(goal: Goal) -> Iterator[Proposal]:
    """Propose the alternating sum, if it gives the last of the exact values."""
    space, problem, walk = goal.space, goal.problem, goal.walk
    if walk is None or goal.unknown.order != 1 or problem.cost is not None or problem.given is not None:
        return
    if (stay := _chance_of_staying(walk)) is None:
        return
    row, k, j = walk.row, walk.row.index, goal.fresh_index()
    is_rising = space.parameters.implies(row.at(space.until, row.high + 1))
    missing, place = (row.high + 1 - k, row.high + 1 - j) if is_rising else (k - row.low + 1, row.low - 1 + j)
    wait = 1 / (1 - row.at(stay, place))
    mean = sympy.Sum((-1) ** (j + 1) * sympy.binomial(missing, j) * wait, (j, 1, row.high - row.low + 1))
    names, probes = [*map(str, goal.symbols)], list(goal.exact.items())[-PROBES:]
    try:
        fits = all(compiled(mean)(dict(zip(names, point, strict=True))) == value for point, value in probes)
    except ChainError:
        return
    if fits:
        yield Proposal(mean)


def _chance_of_staying(walk: Walk) -> sympy.Expr | None:
    """Return the chance of no shift, if the moves go one way by fixed amounts or are one range with a binomial law."""
    shifts = walk.shifts
    if len(shifts) == 1 and walk.has_ranges:
        (j, _, n), (shift,), chance = walk.moves[0].ranges[0], shifts, walk.moves[0].probability
        if shift.coeff(j) not in (1, -1) or not named_sum(chance, j, n):
            return None
        return chance.xreplace({j: sympy.expand(j - shift / shift.coeff(j))}).replace(sympy.binomial, _unless_whole)
    if walk.has_ranges or not all(shift.is_Integer for shift in shifts):
        return None
    if min(shifts) < 0 < max(shifts) or max(map(abs, shifts)) < 2 or 0 not in shifts:
        return None
    return walk.plain_chance(0)


def _unless_whole(n: sympy.Expr, k: sympy.Expr) -> sympy.Expr:
    return sympy.S.One if k in (0, n) else sympy.binomial(n, k)
