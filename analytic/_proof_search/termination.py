"""The parts of a certificate that show that the game ends."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import sympy

from analytic._certificates.certificate import Certificate
from analytic._certificates.views import SympyFacts, SympySpace, tree_of, trees_of
from analytic._checker import ending
from analytic._checker.certificate import FiniteCertificate
from analytic._checker.problem import Problem
from analytic._checker.states import check_invariant, if_applies, within
from analytic._checker.steps import Unchecked
from analytic._proof_search import invariant, solutions
from analytic._proof_search.budget import EFFORTS, Budget, is_far
from analytic._proof_search.named_sums import named_sum, thinned_sum
from analytic._proof_search.partial_sums import partial_sum_in_pieces
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ONE, ZERO, Expr


def find_termination(
    problem: Problem, parameters: SympyFacts, samples: invariant.Samples, given: Certificate, budget: Budget
) -> tuple[SympySpace, Certificate, FiniteCertificate]:
    """Return the states, the user's ideas with an invariant and a rank, and a certificate that has no values yet.

    If the invariant of the rules is too weak, it is strengthened.
    """
    stated = samples.game.invariant if given.invariant is None else given.invariant
    if stated is not None:
        try:
            return _terminating(problem, parameters, samples, replace(given, invariant=stated), budget)
        except Unchecked:
            if given.invariant is not None:
                raise
    inferred = invariant.infer_invariant(samples, parameters)
    stronger = replace(given, invariant=inferred if stated is None else stated & inferred)
    return _terminating(problem, parameters, samples, stronger, budget)


def _terminating(
    problem: Problem, parameters: SympyFacts, samples: invariant.Samples, given: Certificate, budget: Budget
) -> tuple[SympySpace, Certificate, FiniteCertificate]:
    space = SympySpace(check_invariant(problem.rules, parameters.inert, tree_of(given.invariant)), samples.game)
    bounds = {x.name: (tree_of(low), tree_of(high)) for x, (low, high) in invariant.find_bounds(space, samples).items()}
    ending.check_finite(space.inert, bounds)
    sums = partial_sums_of(space, [ONE] * len(space.moves))
    ending.check_total_probability(space.inert, sums)
    rank = invariant.find_rank(space, samples) if given.rank is None else given.rank
    try:
        ending.check_rank(space.inert, tree_of(rank))
    except Unchecked as failure:
        if given.rank is not None or is_far(failure) or (rank := _steps_left(problem, space, samples, budget)) is None:
            raise
    found = FiniteCertificate(invariant=tree_of(given.invariant), bounds=bounds, rank=tree_of(rank), partial_sums=sums)
    return space, replace(given, rank=rank), found


def _steps_left(problem: Problem, space: SympySpace, samples: invariant.Samples, budget: Budget) -> sympy.Expr | None:
    """Guess the expected number of steps to come, which is a rank however winding the way to the end."""
    steps = Problem(problem.rules, problem.assume)
    unknown = steps.unknowns[0]
    guesses = (g for effort in EFFORTS for g in solutions.value_guesses(space, samples, steps, unknown, (), effort))
    for rank in (guess for guess in budget.limiting(guesses) if guess is not None):
        with suppress(Unchecked):
            ending.check_rank(space.inert, tree_of(rank))
            return rank
    return None


def partial_sums_of(space: SympySpace, gains: Sequence[Expr]) -> tuple[Expr, ...]:
    found = []
    for move, gain in zip(space.inert.moves, gains, strict=True):
        for index, low, high in move.ranges:
            inside, term = (
                SympyFacts(within(space.inert.playing, move)),
                as_sympy(if_applies(move, move.probability * gain)),
            )
            series = term, sympy.Symbol(index), as_sympy(high)
            if low != ZERO or not (named_sum(*series) or thinned_sum(*series)):
                found.append(partial_sum_in_pieces(inside, term, sympy.Symbol(index), as_sympy(low), 130))
    return trees_of(partial for partial in found if partial is not None)
