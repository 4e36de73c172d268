"""A game of m steps may count only if every move is the same one, as when m birthdays are all different.

Its value is then the product of that move's chances.
"""

from collections.abc import Iterator
from functools import partial

import sympy

from analytic._formula.hypergeometric import product_of_terms
from analytic._proof_search.clock import Clock, through_final_means
from analytic._proof_search.goal import Goal, Proposal
from chains._rules.view import SympyMove


def one_path(goal: Goal) -> Iterator[Proposal]:
    space, clock = goal.space, goal.clock
    if clock is None or any(move.ranges for move in space.moves):
        return
    for move in space.moves:
        if (
            value := through_final_means(space, goal.problem, goal.unknown, partial(_mean, goal, clock, move))
        ) is not None:
            yield Proposal(value, fits=False)


def _mean(goal: Goal, clock: Clock, move: SympyMove, final: sympy.Expr) -> sympy.Expr | None:
    """Return the mean of a function of the last state, if any move but this one makes it 0."""
    space, i = goal.space, goal.fresh_index()
    shifts = {x: sympy.expand(value - x) for x, value in move.to.items()}
    if not all(shift.is_Integer for shift in shifts.values()) or not final.has(sympy.Piecewise):
        return None
    outcome = sympy.piecewise_fold(final.xreplace({x: x + shift * clock.left for x, shift in shifts.items()}))
    if not isinstance(outcome, sympy.Piecewise) or len(outcome.args) != 2:
        return None
    (amount, counts), (otherwise, _) = (case.args for case in outcome.args)
    amount, counts = (otherwise, ~counts) if amount == 0 else (amount, counts)
    counts = counts.replace(
        lambda part: part.is_Relational, lambda test: test.func(sympy.expand(test.lhs - test.rhs), 0)
    )
    others = [other for other in space.moves if other.to != move.to]
    if not all(space.playing.also(m.when, m.probability > 0).implies(~counts.xreplace(m.to)) for m in others):
        return None
    chance = sympy.Add(*(same.probability for same in space.moves if same.to == move.to))
    product = product_of_terms(chance.xreplace({x: x + shift * i for x, shift in shifts.items()}), i)
    if product is None:
        return None
    product = product.xreplace({i: clock.left}).replace(sympy.factorial, lambda n: sympy.factorial(sympy.expand(n)))
    # A chance that falls to 0 on the way leaves a factorial without a value.
    limits = (part.args[0] >= 0 for part in product.atoms(sympy.factorial))
    possible = sympy.And(*(limit for limit in limits if not space.playing.also(counts).implies(limit)))
    return sympy.Piecewise((amount * product, counts & possible), (0, True))
