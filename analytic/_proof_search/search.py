"""Complete a certificate, part by part. The checker is asked along the way, to tell good guesses from bad."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import sympy

from analytic._certificates.certificate import Certificate
from analytic._certificates.views import SympyFacts, tree_of, trees_of
from analytic._checker.boundary import BOUNDARY, check_boundary
from analytic._checker.certificate import FiniteCertificate
from analytic._checker.facts import Facts
from analytic._checker.flow import check_flow
from analytic._checker.problem import Problem
from analytic._checker.steps import BALANCE, FIRST_STEP, Unchecked, obligation
from analytic._checker.values import check_value, extended
from analytic._proof_search.boundary import find_boundary
from analytic._proof_search.budget import EFFORTS, Budget, current_patience, is_far
from analytic._proof_search.goal import Goal, Proposal, Strategy
from analytic._proof_search.invariant import Samples, find_row
from analytic._proof_search.solutions import find_preimages
from analytic._proof_search.strategies.binomial_tails import binomial_tails
from analytic._proof_search.strategies.birth_death import chance_of_an_end, nested_sums
from analytic._proof_search.strategies.differences import values_by_differences
from analytic._proof_search.strategies.fixed_time import polynomial_moments
from analytic._proof_search.strategies.guessed import guessed_values, guessed_visits
from analytic._proof_search.strategies.inclusion_exclusion import none_missing, wait_for_the_last
from analytic._proof_search.strategies.lattice import lattice_paths
from analytic._proof_search.strategies.linear_recurrence import linear_recurrence
from analytic._proof_search.strategies.no_play import any_value
from analytic._proof_search.strategies.one_path import one_path
from analytic._proof_search.strategies.one_way import one_way_visits
from analytic._proof_search.strategies.regions import values_by_region
from analytic._proof_search.strategies.restarts import restarting_value
from analytic._proof_search.strategies.stages import independent_stages
from analytic._proof_search.strategies.stationary import stationary_visits
from analytic._proof_search.strategies.tail_sums import tail_sums
from analytic._proof_search.termination import find_termination, partial_sums_of
from analytic._quantity.domain import Domain
from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._rules.view import SympyRules

STRATEGIES = (
    Strategy("no play", any_value),
    Strategy("polynomial moments", polynomial_moments),
    Strategy("linear recurrence", linear_recurrence),
    Strategy("independent stages", partial(independent_stages, is_last_resort=False)),
    Strategy("one path", one_path),
    Strategy("tail sums", tail_sums),
    Strategy("none missing", none_missing),
    Strategy("lattice paths", lattice_paths),
    Strategy("binomial tails", binomial_tails),
    Strategy("stationary law", stationary_visits),
    Strategy("guessed values", partial(guessed_values, effort=EFFORTS[0])),
    Strategy("guessed visits", partial(guessed_visits, effort=EFFORTS[0])),
    Strategy("independent stages", partial(independent_stages, is_last_resort=True)),
    Strategy("one way", one_way_visits),
    Strategy("birth and death", partial(nested_sums, if_expected=True)),
    Strategy("gambler's ruin", chance_of_an_end),
    Strategy("restarts", restarting_value),
    Strategy("differences", values_by_differences),
    Strategy("inclusion and exclusion", wait_for_the_last),
    Strategy("regions", values_by_region),
    Strategy("guessed values", partial(guessed_values, effort=EFFORTS[1])),
    Strategy("guessed visits", partial(guessed_visits, effort=EFFORTS[1])),
    Strategy("birth and death", partial(nested_sums, if_expected=False)),
    Strategy("guessed values", partial(guessed_values, effort=EFFORTS[2]), is_long_shot=True),
    Strategy("guessed visits", partial(guessed_visits, effort=EFFORTS[2]), is_long_shot=True),
)
"""The first proposal that leads to a proof is kept, so short arguments and cheap tries come first."""
GIVEN = "given"
"""This stands for the name of a strategy where the user gave the formula."""
LONGEST_PROBLEM = 140


class Findings(NamedTuple):
    """The ideas to show the user, the certificate without its lemmas, and the strategy that solved each unknown."""

    ideas: Certificate
    certificate: FiniteCertificate
    strategies: tuple[str, ...]


def find_certificates(
    problem: Problem,
    parameters: Facts,
    domain: Domain,
    given: Certificate,
    seconds: float,
    expects_sums: bool = False,
    strategies: Sequence[Strategy] = STRATEGIES,
) -> Iterator[Findings]:
    """Yield ways to complete the user's ideas, which are kept right or wrong, and raise Unchecked if there is none.

    They differ in how the last unknown is solved. `seconds` may go into guessing each unknown.
    If the answer is expected to hold a sum, little time goes into looking for values without one.
    """
    samples = Samples(SympyRules(problem.rules), domain)
    space, ideas, found = find_termination(problem, SympyFacts(parameters), samples, given, Budget(seconds))
    row = find_row(space, samples)

    def completed(known: Findings) -> Iterator[Findings]:
        ideas, found, number = known.ideas, known.certificate, len(known.strategies)
        earlier = tuple(map(partial(extended, space.inert), problem.unknowns, found.values))
        goal = Goal(problem, space, samples, row, ideas.value[:number], earlier, Budget(seconds), expects_sums)
        if number < len(given.value):
            yield Findings(ideas, _with_value(goal, found, given.value[number]), (*known.strategies, GIVEN))
        elif goal.takes_visits and given.visits is not None:
            yield Findings(ideas, _with_visits(goal, found, given.visits), (*known.strategies, GIVEN))
        else:
            for name, (formula, is_visits, _), solved in _solutions(goal, found, strategies):
                more = replace(ideas, visits=formula) if is_visits else replace(ideas, value=(*ideas.value, formula))
                yield Findings(more, solved, (*known.strategies, name))

    known = Findings(ideas, found, ())
    for _ in problem.unknowns[:-1]:
        known = next(completed(known))
    for ideas, found, names in completed(known):
        # Anything that the user gave beyond the unknowns goes to the checker too, which refuses it.
        visits = None if ideas.visits is None else tree_of(ideas.visits)
        yield Findings(ideas, replace(found, values=trees_of(ideas.value), visits=visits), names)


def _solutions(
    goal: Goal, found: FiniteCertificate, strategies: Sequence[Strategy]
) -> Iterator[tuple[str, Proposal, FiniteCertificate]]:
    """Yield the proposals that the checker accepts, each with its strategy's name and the new certificate.

    Unchecked is raised when there are no more.
    """
    failures, tried, patience = [], set(), current_patience()
    for strategy in strategies:
        was_late = patience.ran_out
        for proposal in strategy.propose(goal):
            formula, is_visits, fits = proposal
            if (formula, is_visits) in tried:
                continue
            tried.add((formula, is_visits))
            accept = _with_visits if is_visits else _with_value
            try:
                yield strategy.name, proposal, accept(goal, found, formula)
            except Unchecked as failure:
                if fits and is_far(failure):
                    raise
                if fits:
                    what = "number of visits" if is_visits else "answer from each state"
                    text = shortened(formula_text(formula), LONGEST_PROBLEM)
                    failure.problem = f"the {what} seems to be {text}, but {brief_problem(failure)}"
                if fits or failure.step == BOUNDARY:
                    failures.append(failure)
        if strategy.is_long_shot:
            patience.ran_out = was_late
    with obligation(FIRST_STEP):
        raise failures[0] if failures else Unchecked(_what_is_missing(goal))


def brief_problem(failure: Unchecked) -> str:
    """Return what the checker says, unless it quotes a formula that is too long to tell the user anything."""
    return failure.problem if len(failure.problem) <= LONGEST_PROBLEM else "a long calculation did not come out"


def _what_is_missing(goal: Goal) -> str:
    unknown, cost = goal.unknown, goal.problem.cost
    moment = {1: "mean", 2: "mean square"}.get(unknown.order, f"moment of order {unknown.order}")
    wanted = f"{moment} of {'the steps' if cost is None else 'what is'} still to come" if unknown.order else "chance"
    visits = ", nor for the visits to each state" if goal.takes_visits else ""
    return f"no formula was found for the {wanted} when play starts from any state{visits}"


def _with_value(goal: Goal, found: FiniteCertificate, formula: sympy.Expr) -> FiniteCertificate:
    """Return the certificate with one more value and the partial sums that it needs, or raise Unchecked."""
    space, sums = goal.space.inert, found.partial_sums
    with obligation(FIRST_STEP):
        value = tree_of(formula)
        with suppress(Unchecked):  # The check below reports it.
            function = extended(space, goal.unknown, value)
            totals = [gain + function.substituted(move.to) for gain, move in zip(goal.gains, space.moves, strict=True)]
            sums = tuple(dict.fromkeys([*sums, *partial_sums_of(goal.space, totals)]))
        check_value(space, goal.problem, goal.earlier, value, sums)
    return replace(found, values=(*found.values, value), partial_sums=sums)


def _with_visits(goal: Goal, found: FiniteCertificate, formula: sympy.Expr) -> FiniteCertificate:
    """Return the certificate with visits along the row, or else over a lattice, or raise Unchecked."""
    space, problem, row = goal.space, goal.problem, goal.row
    if row is None:
        with obligation(BOUNDARY):
            exits, potential, is_averaged = find_boundary(goal, visits := tree_of(formula))
            check_boundary(space.inert, problem, goal.earlier, visits, exits, potential, is_averaged)
        return replace(found, visits=visits, exits=exits, potential=potential, is_averaged=is_averaged)
    sources = [find_preimages(space, row, move) for move in space.moves]
    with obligation(BALANCE):
        found = replace(found, visits=tree_of(formula), row=row.inert, preimages=tuple(map(trees_of, sources)))
        check_flow(space.inert, problem, goal.earlier, tree_of(formula), found.row, found.preimages)
    return found
