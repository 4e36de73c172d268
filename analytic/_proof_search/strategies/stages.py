"""A game that stays or goes one place forward along a row passes through independent stages.

So their means add, and so do their variances.
"""

from collections.abc import Iterator

import sympy

from analytic._certificates.views import tree_of
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.partial_sums import rational_partial_sum
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ONE, ZERO


def independent_stages(goal: Goal, is_last_resort: bool) -> Iterator[Proposal]:
    """Propose the sum over the stages. One that is left open waits for the guesses, unless the answer has one too."""
    space, problem, walk = goal.space, goal.problem, goal.walk
    if walk is None or goal.unknown.order not in (1, 2) or problem.given is not None:
        return
    row, x, i = walk.row, walk.row.index, goal.fresh_index()
    way = -1 if -1 in walk.shifts else 1
    ends_past_the_row = tree_of(sympy.Eq(x, row.high + 1 if way == 1 else row.low - 1))
    if not walk.shifts_only_by(0, way) or not space.inert.ended.implies(ends_past_the_row):
        return
    costs = [ONE if problem.cost is None else move.costs.get(problem.cost, ZERO) for move in space.inert.moves]
    moves = [(space.playing.decided(m.probability), as_sympy(cost)) for m, cost in zip(space.moves, costs, strict=True)]
    if (onward := sum(p for (p, _), shift in zip(moves, walk.shifts, strict=True) if shift)) == 0:
        return
    mean = sum(p * cost for p, cost in moves) / onward
    repeated = sum(p * cost for (p, cost), shift in zip(moves, walk.shifts, strict=True) if not shift)
    variance = (sum(p * cost**2 for p, cost in moves) + 2 * repeated * mean) / onward - mean**2

    def total(stage: sympy.Expr) -> sympy.Expr:
        """Return the sum over the stages to come, which are numbered from the end."""
        term, last = sympy.factor(row.at(stage, row.high + 1 - i if way == 1 else row.low - 1 + i)), row.high - row.low
        closed = rational_partial_sum(space.parameters.between(i, sympy.S.One, last + 1), term, i, sympy.S.One)
        if closed is not None:
            return closed.xreplace({i: row.high + 1 - x if way == 1 else x - row.low + 1})
        return sympy.Sum(sympy.factor(row.at(stage, i)), (i, x, row.high) if way == 1 else (i, row.low, x))

    value = total(mean) if goal.unknown.order == 1 else goal.formulas[0] ** 2 + total(variance)
    if is_last_resort or goal.expects_sums or not value.has(sympy.Sum):
        yield Proposal(value, fits=False)
