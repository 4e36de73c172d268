"""Complete a certificate, part by part. The checker is asked along the way, to tell good guesses from bad."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import sympy

from analytic._certificates.certificate import Certificate, tree_of, trees_of
from analytic._certificates.views import SympyFacts, SympySpace
from analytic._checker.boundary import BOUNDARY, check_boundary
from analytic._checker.facts import Facts
from analytic._checker.flow import check_flow
from analytic._checker.problem import Problem, Unknown
from analytic._checker.steps import LONGEST_QUOTE, Unchecked, obligation
from analytic._checker.values import CheckedValue, check_value, extended
from analytic._proof_search import invariant, lattice, solutions
from analytic._proof_search.birth_death import birth_death_value, chance_of_an_end
from analytic._proof_search.budget import EFFORTS, Budget, current_patience, is_far
from analytic._proof_search.clock import clocked_values
from analytic._proof_search.collecting import collecting_value
from analytic._proof_search.differences import values_by_differences
from analytic._proof_search.framing import framed, partial_sums_of
from analytic._proof_search.one_way import one_way_visits
from analytic._proof_search.regions import values_by_region
from analytic._proof_search.restarts import restarting_value
from analytic._proof_search.solved_games import fitted, solved_states
from analytic._quantity.domain import Domain
from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._expressions.tree import Expr
from chains._rules.view import SympyRules


def find_certificate(
    problem: Problem, parameters: Facts, domain: Domain, given: Certificate, seconds: float, expect_sums: bool = False
) -> Certificate:
    """Whatever the user gave is kept, right or wrong. `seconds` may go into guessing each unknown.

    If the answer is expected to hold a sum, little time goes into looking for values without one.
    """
    samples = invariant.Samples(SympyRules(problem.rules), domain)
    space, frame = framed(problem, SympyFacts(parameters), samples, given, Budget(seconds))
    unknowns = problem.unknowns
    search = _Search(problem, samples, space, frame, expect_sums)
    for number, unknown in enumerate(unknowns):
        search.solve(unknown, number, number == len(unknowns) - 1, Budget(seconds))
    return search.certificate


class _Proposal(NamedTuple):
    """A value or visits, or None for a try that found nothing. Unless it `fits` small games, its failure is no news."""

    formula: sympy.Expr | None
    is_value: bool = True
    fits: bool = True


class _Search:
    def __init__(
        self,
        problem: Problem,
        samples: invariant.Samples,
        space: SympySpace,
        certificate: Certificate,
        expect_sums: bool,
    ) -> None:
        self.effort_before_sums = EFFORTS[0 if expect_sums else 1]
        self.problem, self.samples, self.space, self.certificate = problem, samples, space, certificate
        self.solved: list[CheckedValue] = []
        self.row = certificate.row or invariant.find_row(space, samples)
        self.others = samples.dependent(space.game.parameters)

    @property
    def earlier(self) -> list[Expr]:
        return [solved.function for solved in self.solved]

    def solve(self, unknown: Unknown, number: int, last: bool, budget: Budget) -> None:
        given = self.certificate
        if number < len(given.value):
            return self.accept_value(unknown, given.value[number])
        if last and given.visits is not None:
            return self.accept_visits(unknown, given.visits)
        failures, tried = [], set()
        for formula, is_value, fits in self.proposals(unknown, last, budget):
            if formula is not None and (is_value, formula) not in tried:
                tried.add((is_value, formula))
                try:
                    return (self.accept_value if is_value else self.accept_visits)(unknown, formula)
                except Unchecked as failure:
                    if fits and is_far(failure):
                        raise
                    if fits:
                        what = "answer from each state" if is_value else "number of visits"
                        text = shortened(formula_text(formula), LONGEST_QUOTE)
                        failure.problem = f"the {what} seems to be {text}, but {failure.problem}"
                    if fits or failure.step == BOUNDARY:
                        failures.append(failure)
        with obligation("the first-step equations"):
            raise failures[0] if failures else Unchecked(self.what_is_missing(last))

    def what_is_missing(self, last: bool) -> str:
        names = ", ".join(map(str, self.space.game.variables))
        visits = ", nor for the visits to it" if last else ""
        return (
            f"no formula was found for the answer from each state{visits}. "
            f"If you know one in terms of {names}, give it as Certificate(value=...)"
        )

    def proposals(self, unknown: Unknown, last: bool, budget: Budget) -> Iterator[_Proposal]:
        """Cheap tries come before costly ones. The budget limits guessing, but not what the game's shape offers."""
        space, row, problem, formulas = self.space, self.row, self.problem, self.certificate.value
        domain = self.samples.domain
        symbols = (*domain.integers, *space.game.variables)
        exact = cache(lambda: solved_states(space, domain, problem, unknown))
        if space.playing.implies(sympy.false):
            yield _Proposal(sympy.S.Zero)
        yield from (_Proposal(value, fits=False) for value in clocked_values(space, problem, unknown, formulas))
        for visits in lattice.lattice_visits(space, self.others) if last and not row else ():
            yield _Proposal(fitted(symbols, exact()) if exact() else None)  # a plain value makes the shorter proof
            yield _Proposal(visits, is_value=False, fits=False)
        patience = current_patience()
        for effort in EFFORTS:
            was_late = patience.ran_out
            guesses = solutions.value_guesses(space, self.samples, problem, unknown, formulas, effort)
            yield from map(_Proposal, budget.limiting(guesses))
            if row and last and not any(move.ranges for move in space.moves):
                yield _Proposal(None if budget.spent else solutions.guess_visits(space, row, effort), is_value=False)
                yield _Proposal(one_way_visits(space, row), is_value=False)
            if row and effort == self.effort_before_sums:
                yield _Proposal(birth_death_value(space, row, problem, unknown, self.earlier))
            if row and effort == EFFORTS[0]:
                yield from (_Proposal(value, fits=False) for value in chance_of_an_end(space, row, unknown))
                yield _Proposal(restarting_value(space, row, problem, unknown, self.earlier), fits=False)
                yield from map(_Proposal, values_by_differences(row, domain.integers, symbols, exact()))
                yield _Proposal(collecting_value(space, row, problem, unknown, symbols, exact()))
            if effort == EFFORTS[0]:
                yield from map(_Proposal, values_by_region(space, symbols, exact(), unknown))
        patience.ran_out = was_late  # the last round is a long shot, which uses up whatever time it is given

    def accept_value(self, unknown: Unknown, formula: sympy.Expr) -> None:
        space, certificate = self.space, self.certificate
        partial_sums = certificate.partial_sums
        with suppress(Unchecked):  # the check below reports it
            function = extended(space.inert, unknown, tree_of(formula))
            gains = [
                self.problem.gain(unknown, self.earlier, m) + function.substituted(m.to) for m in space.inert.moves
            ]
            partial_sums = tuple(dict.fromkeys([*partial_sums, *partial_sums_of(space, gains)]))
        with obligation("the first-step equations"):
            solved = check_value(space.inert, self.problem, self.earlier, tree_of(formula), trees_of(partial_sums))
        values = (*certificate.value[: len(self.solved)], formula, *certificate.value[len(self.solved) + 1 :])
        self.solved.append(solved)
        self.certificate = replace(certificate, value=values, partial_sums=partial_sums)

    def accept_visits(self, unknown: Unknown, visits: sympy.Expr) -> None:
        space, row = self.space, self.row
        if row is None:
            self.accept_lattice(unknown, visits)
            return
        preimages = self.certificate.preimages or tuple(solutions.find_preimages(space, row, m) for m in space.moves)
        with obligation("the balance of the flow"):
            check_flow(space.inert, self.problem, self.earlier, tree_of(visits), row.inert, [*map(trees_of, preimages)])
        self.certificate = replace(self.certificate, visits=visits, row=row, preimages=preimages)

    def accept_lattice(self, unknown: Unknown, visits: sympy.Expr) -> None:
        space, problem, exits, potential = self.space, self.problem, self.certificate.exits, self.certificate.potential
        with obligation(BOUNDARY):
            if not exits:
                potential = lattice.find_potential(space, problem, unknown, self.earlier, self.others)
            inert = None if potential is None else tree_of(potential)
            exits = exits or lattice.find_exits(space, problem, self.earlier, tree_of(visits), inert, self.others)
            check_boundary(space.inert, problem, self.earlier, tree_of(visits), exits, inert)
        self.certificate = replace(self.certificate, visits=visits, exits=exits, potential=potential)
