"""A game that moves one place at a time along a row is solved by sums, whatever its probabilities.

With w(k + 1)/w(k) = up(k)/down(k + 1), the differences d(k) = h(k) - h(k + 1) satisfy
w(k) up(k) d(k) = w(k - 1) up(k - 1) d(k - 1) + w(k) reward(k).
"""

import math
from collections.abc import Iterator, Sequence

import sympy

from analytic._certificates.certificate import Row
from analytic._certificates.views import SympySpace
from analytic._checker.problem import Problem, Unknown
from analytic._guess.atoms import fresh_index
from analytic._proof_search.guessing import domain_of, guess
from analytic._proof_search.hypergeometric import partial_sums
from analytic._proof_search.one_way import product_of_terms
from analytic._proof_search.solutions import row_facts
from chains._expressions.evaluate import compiled
from chains._expressions.meaning import Values, whole
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr
from chains._numbers.ratio import Scalar, divide

EFFORT = 130


def _up_and_down(space: SympySpace, row: Row) -> tuple[sympy.Expr, sympy.Expr] | None:
    shifts = [sympy.expand(move.to[row.index].xreplace(row.others) - row.index) for move in space.moves]
    if not set(shifts) <= {-1, 0, 1} or any(move.ranges for move in space.moves):
        return None
    up, down = (space.expectation([sympy.S(int(s == way)) for s in shifts]) for way in (1, -1))
    return up, down


def chance_of_an_end(space: SympySpace, row: Row, unknown: Unknown) -> Iterator[sympy.Expr]:
    """With no rewards, d is a product of the odds against going up. Its sums are given closed, and then as they are."""
    if unknown.order or (chances := _up_and_down(space, row)) is None:
        return
    k, low, high = row.index, row.low, row.high
    up, down = (space.playing.decided(chance).xreplace(row.others) for chance in chances)
    i = fresh_index(*space.game.parameters, *space.game.variables)
    if up == 0 or down == 0 or (term := product_of_terms((down / up).xreplace({k: low + i}), i)) is None:
        return
    ends = (as_sympy(unknown.at_the_end).xreplace(row.others).xreplace({k: end}) for end in (low - 1, high + 1))
    below, above = map(space.parameters.decided, ends)
    lasts = (k - low, high + 1 - low)
    if found := partial_sums(term, sympy.S.One, i, sympy.S.Zero):
        fixed, varying = found[0].xreplace({i: i - 1}).as_independent(i, as_Add=True)
        scaled = 1 + sympy.powsimp(sympy.factor(varying / fixed)) if fixed != 0 else varying
        part, total = (scaled.xreplace({i: last + 1}) for last in lasts)
        yield below + (above - below) * part / total
    yield below + (above - below) * sympy.Sum(term, (i, 0, lasts[0])) / sympy.Sum(term, (i, 0, lasts[1]))


def birth_death_value(
    space: SympySpace, row: Row, problem: Problem, unknown: Unknown, earlier: Sequence[Expr]
) -> sympy.Expr | None:
    k, low, high, facts = row.index, row.low, row.high, row_facts(space, row)
    if (chances := _up_and_down(space, row)) is None:
        return None
    up, down = chances
    reward = space.expectation([as_sympy(problem.gain(unknown, earlier, move)) for move in space.inert.moves])
    up, down, reward = (part.xreplace(row.others) for part in (up, down, reward))
    domain = domain_of(facts, [*space.game.parameters, k])

    def weight(values: Values) -> Scalar:
        places = [{**values, k.name: at} for at in range(compiled(low)(values), whole(values[k.name]) + 1)]
        return divide(math.prod(map(compiled(up), places[:-1])), math.prod(map(compiled(down), places[1:])))

    def formula(factor: sympy.Expr, power: int) -> sympy.Expr | None:
        return guess(lambda values: (weight(values) * compiled(factor)(values)) ** power, domain, EFFORT)

    floor, ceiling = (facts.also(sympy.Eq(k, end)).implies(sympy.Eq(p, 0)) for end, p in ((low, down), (high, up)))
    mass, resistance = formula(reward, 1), formula(down if ceiling else up, -1)
    if mass is None or resistance is None:
        return None
    taken = [*space.game.parameters, k, mass, resistance]
    i = fresh_index(*taken)
    j = fresh_index(*taken, i)

    def summed(term: sympy.Expr, index: sympy.Symbol, first: sympy.Expr, last: sympy.Expr) -> sympy.Expr:
        return sympy.Sum(term, (index, first, last)) if term != 0 else term

    mass, resistance = mass.xreplace({k: j}), resistance.xreplace({k: i})
    below, above = (as_sympy(unknown.at_the_end).xreplace(row.others).xreplace({k: end}) for end in (low - 1, high + 1))
    if ceiling:
        return below + summed(resistance * summed(mass, j, i, high), i, low, k)
    driven = resistance * summed(mass, j, low, i)
    if floor:
        return above + summed(driven, i, k, high)
    # It can end on both sides, so a multiple of the solution without rewards is added, to fit the lower end.
    share = (below - above - summed(driven, i, low - 1, high)) / summed(resistance, i, low - 1, high)
    return above + summed(driven, i, k, high) + share * summed(resistance, i, k, high)
