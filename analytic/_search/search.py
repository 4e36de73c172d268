"""Complete a certificate, part by part. The checker is asked along the way, to tell good guesses from bad."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy

from analytic._checker import ending, equations
from analytic._checker.certificate import Certificate
from analytic._checker.check import parameter_facts
from analytic._checker.facts import Unchecked, step
from analytic._family.domain import Domain
from analytic._search import invariant, solutions
from analytic._search.birth_death import birth_death_value
from analytic._search.budget import Budget
from analytic._search.one_way import one_way_visits
from analytic._search.partial_sums import partial_sum_in_pieces
from chains import Question

EFFORTS = (40, 75, 230)


def find_certificate(
    question: Question, domain: Domain, given: Certificate, seconds: float, expect_sums: bool = False
) -> Certificate:
    """Whatever the user gave is kept, right or wrong. `seconds` may go into guessing each unknown.

    If the answer is expected to hold a sum, little time goes into looking for values without one.
    """
    with step("the question"):
        unknowns = equations.unknowns_of(question)
    with step("the rules are defined"):
        samples = invariant.Samples(question.rules._game, domain)
    search = _Search(question, samples, *_framed(question, domain, samples, given), expect_sums)
    for number, unknown in enumerate(unknowns):
        search.solve(unknown, number, number == len(unknowns) - 1, Budget(seconds))
    return search.certificate


def _framed(
    question: Question, domain: Domain, samples: invariant.Samples, given: Certificate
) -> tuple[ending.Arena, Certificate]:
    """The parts that show that the game ends. An invariant that is too weak is strengthened."""
    game, parameters = question.rules._game, parameter_facts(question, domain.condition)
    stated = game.invariant if given.invariant is None else given.invariant
    if stated is not None:
        try:
            return _framed_by(stated, game, parameters, samples, given)
        except Unchecked:
            if given.invariant is not None:
                raise
    inferred = invariant.infer_invariant(samples, parameters)
    return _framed_by(inferred if stated is None else stated & inferred, game, parameters, samples, given)


def _framed_by(
    condition: sympy.Basic, game: ending.Game, parameters: ending.Facts, samples: invariant.Samples, given: Certificate
) -> tuple[ending.Arena, Certificate]:
    arena = ending.check_invariant(game, parameters, condition)
    certificate = replace(
        given,
        invariant=condition,
        bounds=invariant.find_bounds(arena, samples) if given.bounds is None else given.bounds,
        rank=invariant.find_rank(arena, samples) if given.rank is None else given.rank,
        partial_sums=given.partial_sums or _partial_sums(arena, [sympy.S.One] * len(arena.moves)),
    )
    ending.check_finite(arena, certificate.bounds or {})
    ending.check_total_probability(arena, certificate.partial_sums)
    ending.check_rank(arena, certificate.rank)
    return arena, certificate


def _partial_sums(arena: ending.Arena, gains: Sequence[sympy.Expr]) -> tuple[sympy.Expr, ...]:
    found = []
    for move, gain in zip(arena.moves, gains, strict=True):
        for index, low, _ in move.ranges:
            term = sympy.Piecewise((move.probability * gain, move.when), (0, True))
            found.append(partial_sum_in_pieces(arena.ranging(move), term, index, low, 130))
    return tuple(partial for partial in found if partial is not None)


class _Search:
    def __init__(
        self,
        question: Question,
        samples: invariant.Samples,
        arena: ending.Arena,
        certificate: Certificate,
        expect_sums: bool,
    ) -> None:
        self.effort_before_sums = EFFORTS[0 if expect_sums else 1]
        self.question, self.samples, self.arena, self.certificate = question, samples, arena, certificate
        self.solved: list[equations.Solved] = []
        self.row = certificate.row or invariant.find_row(arena, samples)

    @property
    def earlier(self) -> list[sympy.Expr]:
        return [solved.function for solved in self.solved]

    def solve(self, unknown: equations.Unknown, number: int, last: bool, budget: Budget) -> None:
        given = self.certificate
        if number < len(given.value):
            return self.accept_value(unknown, given.value[number])
        if last and given.visits is not None:
            return self.accept_visits(unknown, given.visits)
        failures, tried = [], set()
        for is_value, formula in self.proposals(unknown, last, budget):
            if formula is not None and (is_value, formula) not in tried:
                tried.add((is_value, formula))
                try:
                    return (self.accept_value if is_value else self.accept_visits)(unknown, formula)
                except Unchecked as failure:
                    failures.append(failure)
                    if _far(failure):  # small sizes cannot suggest anything better
                        raise
        with step("the first-step equations"):
            raise failures[0] if failures else Unchecked("no formula was found for the answer from each state")

    def proposals(
        self, unknown: equations.Unknown, last: bool, budget: Budget
    ) -> Iterator[tuple[bool, sympy.Expr | None]]:
        """Cheap tries come before costly ones. The budget limits guessing, but not what the game's shape offers."""
        arena, formulas = self.arena, [solved.formula for solved in self.solved]
        if arena.playing.implies(sympy.false):
            yield True, sympy.S.Zero
        for effort in EFFORTS:
            guesses = solutions.value_guesses(arena, self.samples, self.question, unknown, formulas, effort)
            yield from ((True, formula) for formula in budget.limiting(guesses))
            if self.row and last and not any(move.ranges for move in arena.moves):
                yield False, None if budget.spent else solutions.guess_visits(arena, self.row, effort)
                yield False, one_way_visits(arena, self.row)
            if self.row and effort == self.effort_before_sums:
                yield True, birth_death_value(arena, self.row, self.question, unknown, self.earlier)

    def accept_value(self, unknown: equations.Unknown, formula: sympy.Expr) -> None:
        arena, certificate = self.arena, self.certificate
        partial_sums = certificate.partial_sums
        with suppress(Unchecked):  # the check below reports it
            function = equations.extended(arena, unknown, formula)
            gains = [
                equations.gain(self.question, unknown, self.earlier, m) + function.xreplace(m.to) for m in arena.moves
            ]
            partial_sums = tuple(dict.fromkeys([*partial_sums, *_partial_sums(arena, gains)]))
        self.solved.append(equations.check_value(arena, self.question, unknown, self.earlier, formula, partial_sums))
        values = (*(solved.formula for solved in self.solved), *certificate.value[len(self.solved) :])
        self.certificate = replace(certificate, value=values, partial_sums=partial_sums)

    def accept_visits(self, unknown: equations.Unknown, visits: sympy.Expr) -> None:
        arena, row = self.arena, self.row
        if row is None:
            return
        preimages = self.certificate.preimages or tuple(solutions.find_preimages(arena, row, m) for m in arena.moves)
        equations.check_flow(arena, self.question, unknown, self.earlier, visits, row, preimages)
        self.certificate = replace(self.certificate, visits=visits, row=row, preimages=preimages)


def _far(failure: Unchecked) -> bool:
    return any(value.is_Integer and abs(value) > 100 for value in (failure.witness or {}).values())
