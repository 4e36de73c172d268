"""A collector who draws several things at a time waits for the last of those missing: inclusion and exclusion.

With m missing, the mean is the sum over j of (-1)^(j + 1) C(m, j) times the wait for the first of j given ones.
The chance that none is missing after r draws is the sum of (-1)^j C(m, j) times the chance of not drawing j given ones.
"""

from collections.abc import Iterator
from functools import partial

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts, tree_of
from analytic._certificates.walk import Walk
from analytic._proof_search.clock import find_clock, through_final_means
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.named_sums import binomial_or_1, named_sum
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


def none_missing(goal: Goal) -> Iterator[Proposal]:
    """Propose the chance that a count reaches its limit in time, if its odds are in proportion to what is missing."""
    space, j = goal.space, goal.fresh_index()
    clock = goal.clock or find_clock(space, may_end_early=True)
    if clock is None or any(move.ranges for move in space.moves):
        return
    for k in (x for x in space.game.variables if x != clock.variable):
        shifts = [sympy.expand(move.to[k] - k) for move in space.moves]
        if set(shifts) not in ({0, 1}, {0, -1}):
            continue
        onward = sympy.Add(*(move.probability for move, shift in zip(space.moves, shifts, strict=True) if shift))
        rate = sympy.cancel(-max(shifts, key=abs) * onward.diff(k))
        if rate == 0 or rate.has(k) or onward.free_symbols & set(space.game.variables) != {k}:
            continue
        missing = sympy.cancel(onward / rate)
        chance = sympy.Sum((-1) ** j * sympy.binomial(missing, j) * (1 - rate * j) ** clock.left, (j, 0, missing))
        mean = partial(_if_indicator, SympyFacts(space.inert.ended), sympy.Eq(missing, 0), chance)
        if (value := through_final_means(space, goal.problem, goal.unknown, mean)) is not None:
            yield Proposal(value, fits=False)


def _if_indicator(ended: SympyFacts, event: Boolean, chance: sympy.Expr, final: sympy.Expr) -> sympy.Expr | None:
    """Return the mean of a final value that only tells whether the event, which has this chance, has happened."""
    for hit, miss in ((1, 0), (0, 1)):
        if ended.inert.implies(tree_of(final).equals(tree_of(sympy.Piecewise((hit, event), (miss, True))))):
            return miss + (hit - miss) * chance
    return None


def _chance_of_staying(walk: Walk) -> sympy.Expr | None:
    """Return the chance of no shift, if the moves go one way by fixed amounts or are one range with a binomial law."""
    shifts = walk.shifts
    if len(shifts) == 1 and walk.has_ranges:
        (j, _, n), (shift,), chance = walk.moves[0].ranges[0], shifts, walk.moves[0].probability
        if shift.coeff(j) not in (1, -1) or not named_sum(chance, j, n):
            return None
        return chance.xreplace({j: sympy.expand(j - shift / shift.coeff(j))}).replace(sympy.binomial, binomial_or_1)
    if walk.has_ranges or not all(shift.is_Integer for shift in shifts):
        return None
    if min(shifts) < 0 < max(shifts) or max(map(abs, shifts)) < 2 or 0 not in shifts:
        return None
    return walk.plain_chance(0)
