"""A game that goes one place forward, stays, or starts over, as a run of successes does.

If R(j) is the chance that one attempt gets j places, and S(j) what it gains on the way, then getting there gains
S(j)/R(j) in all.
"""

from collections.abc import Sequence

import sympy

from analytic._certificates.certificate import Row
from analytic._certificates.views import SympySpace
from analytic._checker.problem import Problem, Unknown
from analytic._guess.atoms import fresh_index
from analytic._proof_search.hypergeometric import partial_sums
from analytic._proof_search.one_way import product_of_terms
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr


def restarting_value(
    space: SympySpace, row: Row, problem: Problem, unknown: Unknown, earlier: Sequence[Expr]
) -> sympy.Expr | None:
    x, start = row.index, space.game.start[row.index]
    way = -1 if start == row.high else 1
    targets = [sympy.expand(move.to[x].xreplace(row.others)) for move in space.moves]
    if not unknown.order or any(move.ranges for move in space.moves):
        return None
    if start not in targets or not set(targets) <= {start, x, x + way}:
        return None
    i = fresh_index(*space.game.parameters, *space.game.variables)

    def mean(amounts: Sequence[sympy.Expr]) -> sympy.Expr:
        return space.playing.decided(space.expectation(amounts)).xreplace(row.others).xreplace({x: start + way * i})

    onward, stay = (mean([sympy.S(int(target == place)) for target in targets]) for place in (x + way, x))
    gain = mean([as_sympy(problem.gain(unknown, earlier, move)) for move in space.inert.moves])
    if onward == 0 or (reached := product_of_terms(onward / (1 - stay), i)) is None:
        return None
    term = reached * sympy.factor(gain / (1 - stay))
    closed = partial_sums(term, sympy.S.One, i, sympy.S.Zero)

    def getting(places: sympy.Expr) -> sympy.Expr:
        gained = closed[0].xreplace({i: places - 1}) if closed else sympy.Sum(term, (i, 0, places - 1))
        return gained / reached.xreplace({i: places})

    return getting(row.high - row.low + 1) - getting(way * (x - start))
