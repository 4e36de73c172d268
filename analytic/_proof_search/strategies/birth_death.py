"""A game that moves one place at a time along a row is solved by sums, whatever its probabilities.

With w(k + 1)/w(k) = up(k)/down(k + 1), the differences d(k) = h(k) - h(k + 1) satisfy
w(k) up(k) d(k) = w(k - 1) up(k - 1) d(k - 1) + w(k) reward(k).
"""

import math
from collections.abc import Iterator

import sympy

from analytic._certificates.views import SympyRow
from analytic._formula.hypergeometric import product_of_terms
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.gosper import partial_sums
from analytic._proof_search.guessing import domain_of, guess
from chains._expressions.evaluate import compiled
from chains._expressions.meaning import Values
from chains._expressions.to_sympy import as_sympy
from chains._numbers.arithmetic import whole
from chains._numbers.ratio import Scalar, divide

EFFORT = 130


def chance_of_an_end(goal: Goal) -> Iterator[Proposal]:
    """Propose the chance of ending at one end of the row, with its sums closed and then as they are.

    With no rewards, d is a product of the odds against going up.
    """
    if (walk := goal.walk) is None or not walk.shifts_only_by(-1, 0, 1) or goal.unknown.order:
        return
    space, row, i = goal.space, walk.row, goal.fresh_index()
    k, low, high = row.index, row.low, row.high
    up, down = (space.playing.decided(walk.chance(way)).xreplace(row.others) for way in (1, -1))
    if up == 0 or down == 0 or (term := product_of_terms((down / up).xreplace({k: low + i}), i)) is None:
        return
    below, above = map(space.parameters.decided, _end_values(goal, row))
    lasts = (k - low, high + 1 - low)
    if found := partial_sums(term, sympy.S.One, i, sympy.S.Zero):
        fixed, varying = found[0].xreplace({i: i - 1}).as_independent(i, as_Add=True)
        scaled = 1 + sympy.powsimp(sympy.factor(varying / fixed)) if fixed != 0 else varying
        part, total = (scaled.xreplace({i: last + 1}) for last in lasts)
        yield Proposal(below + (above - below) * part / total, fits=False)
    part, total = (sympy.Sum(term, (i, 0, last)) for last in lasts)
    yield Proposal(below + (above - below) * part / total, fits=False)


def _end_values(goal: Goal, row: SympyRow) -> list[sympy.Expr]:
    """Return the unknown's values just below the row and just above it."""
    return [row.at(as_sympy(goal.unknown.at_the_end), end) for end in (row.low - 1, row.high + 1)]


def nested_sums(goal: Goal, if_expected: bool) -> Iterator[Proposal]:
    """Propose the general solution. It is tried early if the answer is expected to hold a sum, and otherwise late."""
    if (walk := goal.walk) is None or not walk.shifts_only_by(-1, 0, 1) or goal.expects_sums != if_expected:
        return
    space, row = goal.space, walk.row
    k, low, high, facts = row.index, row.low, row.high, row.facts(space)
    up, down, reward = (part.xreplace(row.others) for part in (walk.chance(1), walk.chance(-1), goal.reward))
    domain = domain_of(facts, [*space.game.parameters, k])

    def weight(values: Values) -> Scalar:
        places = [{**values, k.name: at} for at in range(compiled(low)(values), whole(values[k.name]) + 1)]
        return divide(math.prod(map(compiled(up), places[:-1])), math.prod(map(compiled(down), places[1:])))

    def formula(factor: sympy.Expr, power: int) -> sympy.Expr | None:
        return guess(lambda values: (weight(values) * compiled(factor)(values)) ** power, domain, EFFORT)

    floor, ceiling = (facts.also(sympy.Eq(k, end)).implies(sympy.Eq(p, 0)) for end, p in ((low, down), (high, up)))
    mass, resistance = formula(reward, 1), formula(down if ceiling else up, -1)
    if mass is None or resistance is None:
        return
    i = goal.fresh_index(mass, resistance)
    j = goal.fresh_index(mass, resistance, i)

    def summed(term: sympy.Expr, index: sympy.Symbol, first: sympy.Expr, last: sympy.Expr) -> sympy.Expr:
        return sympy.Sum(term, (index, first, last)) if term != 0 else term

    mass, resistance = mass.xreplace({k: j}), resistance.xreplace({k: i})
    below, above = _end_values(goal, row)
    driven = resistance * summed(mass, j, low, i)
    if ceiling:
        yield Proposal(below + summed(resistance * summed(mass, j, i, high), i, low, k))
    elif floor:
        yield Proposal(above + summed(driven, i, k, high))
    else:  # It can end on both sides, so a multiple of the solution without rewards is added, to fit the lower end.
        share = (below - above - summed(driven, i, low - 1, high)) / summed(resistance, i, low - 1, high)
        yield Proposal(above + summed(driven, i, k, high) + share * summed(resistance, i, k, high))
