"""Derive the answer to a question about an unbounded game: a number, cases in a symbol, or a formula in a size."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import sympy

from analytic._formula.cells import admitted_cells, covering
from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._formula.region import NUMBERS, Region, case_by_case, joined_cases
from analytic._quantity.domain import Domain, Point
from analytic._quantity.family import Family
from analytic._unbounded.levels import climb
from analytic._unbounded.moment_problem import MomentProblem, Unplayable, Unsolved
from analytic._unbounded.moments import Solver
from analytic._unbounded.pattern import DEPTH, DEPTH_IN_FAMILY
from analytic._unbounded.statistic import UnboundedQuestion
from analytic._unbounded.surds import tidied
from analytic._verify.compare import compare
from chains import ChainError, Question, Rules, Unbounded, decimal
from chains._api.access import symbols_in
from chains._base.deadline import OutOfTime, now, time_limit
from chains._base.errors import TooLarge
from chains._base.progress import Progress
from chains._expressions.reading import read_condition
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Ratio

FINITE = "The game has finitely many states, and this is its exact solve."
SOLVING_SHARE = 0.8
"""This share of the time goes to solving. The rest is kept for bounds."""


def derive_unbounded(quantity: Any, where: Any, seconds: float, find_formula: Callable[[Family], Formula]) -> Formula:
    """Return the answer to a question about an unbounded game, or to a function of integers that gives one."""
    return solve_unbounded(quantity, where, seconds, find_formula)[0]


def solve_unbounded(
    quantity: Any, where: Any, seconds: float, find_formula: Callable[[Family], Formula]
) -> tuple[Formula, bool]:
    """Return the answer, and whether the game turned out to be finite."""
    is_one_game = isinstance(quantity, Question) and isinstance(quantity.rules, Unbounded)
    family = Family.of(quantity, None if is_one_game else where, seconds)
    derivation = _Derivation(quantity, family, now() + SOLVING_SHARE * seconds, find_formula)
    domain = derivation.domain(where)
    try:
        with time_limit(SOLVING_SHARE * seconds), Progress("Solving an unbounded game"):
            formula = derivation.in_cases(domain) if domain.reals else derivation.within(domain, NUMBERS, {})
    except (Unsolved, OutOfTime, TooLarge) as error:
        cause = f"The time ran out; `seconds` is {seconds:g}." if isinstance(error, OutOfTime) else str(error)
        with time_limit((1 - SOLVING_SHARE) * seconds):
            bounds = None if domain.integers or domain.reals else UnboundedQuestion(quantity).bounds()
        raise NoClosedForm(
            f"No closed form was found for the unbounded game. {cause}{_said(bounds)}", bounds=bounds
        ) from None
    evidence = derivation.evidence.values() or [FINITE]
    return replace(formula, _caveat=" ".join(filter(None, [formula._caveat, *evidence]))), not derivation.evidence


def _said(bounds: tuple[sympy.Expr, sympy.Expr] | None) -> str:
    if bounds is None:
        return ""
    low, high = (decimal(bound, 10) for bound in bounds)
    if bounds[1].is_infinite:
        return f" The answer is at least `bounds[0]`, about {low}."
    return f" The answer is sure to lie within `bounds`, about {low} to {high}."


@dataclass
class _Derivation:
    """The work on one answer. `evidence` holds the first sentence of each kind."""

    quantity: Any
    family: Family
    deadline: float
    find_formula: Callable[[Family], Formula]
    evidence: dict[str, str] = field(default_factory=dict)
    explored: dict[Point, UnboundedQuestion] = field(default_factory=dict)

    def question(self, point: Point) -> Question:
        if isinstance(self.quantity, Question):
            return self.quantity.subs(**dict(zip(self.family.domain.names, point, strict=True)))
        return self.family.function(*point)

    def asked(self, point: Point, fixed: Mapping[str, sympy.Expr]) -> UnboundedQuestion:
        """Return the question at a point. A game with its symbol is explored once, for all the cases."""
        if not fixed and point in self.explored:
            return self.explored[point]
        question = self.question(point)
        asked = UnboundedQuestion(
            question.subs(**{name: v for name, v in fixed.items() if name in question.rules.parameters})
        )
        if not fixed and question.rules.parameters:
            self.explored[point] = asked
        return asked

    def domain(self, where: Any) -> Domain:
        """Return the domain, with the symbols of an Unbounded game. One that nothing bounds runs from 0 to 1."""
        domain = self.family.domain
        rules = self.question(next(domain.points(), ())).rules
        if isinstance(rules, Unbounded):
            domain = replace(domain, reals=symbols_in(rules))
            if isinstance(self.quantity, Question) and where is not None:
                stated = read_condition(where, list(rules.parameters))
                domain = replace(domain, condition=stated.xreplace({sympy.Symbol(s.name): s for s in domain.reals}))
        if len(domain.reals) > 1:
            names = " and ".join(real.name for real in domain.reals)
            raise ChainError(
                f"An unbounded game may hold one symbol. Give values to all but one of {names}, with `subs`."
            )
        bounds = [(x >= 0) & (x <= 1) for x in domain.reals if not domain.condition.has(x)]
        return replace(domain, condition=sympy.And(domain.condition, *bounds))

    def in_cases(self, domain: Domain) -> Formula:
        (x,), formulas = domain.reals, []
        parts = sympy.And.make_args(domain.condition)
        own = sympy.And(*(part for part in parts if part.free_symbols == {x}))

        def case(region: Region) -> sympy.Expr | None:
            try:
                formulas.append(self.in_cell(domain, region))
            except Unplayable:
                return None
            return region.settled(formulas[-1]._everywhere())

        cases = case_by_case(x, admitted_cells(x, own), case)
        if not cases:
            raise ChainError(f"No value of {x} in its range gives a game.")
        covered = _rational(covering(x, [cell for cell, _ in cases]))
        condition = sympy.And(*(part for part in parts if part.free_symbols != {x} or covered == sympy.true), covered)
        expr = joined_cases(x, cases)
        solved: dict[Point, sympy.Expr] = {} if domain.integers else {(): expr}
        return replace(
            formulas[-1], expr=expr, _domain=replace(domain, condition=condition), _solved=solved, _exceptions={}
        )

    def in_cell(self, domain: Domain, region: Region) -> Formula:
        (x,), cell = domain.reals, region.cell
        if not cell.is_point or cell.sample.degree > 1:
            return self.within(domain.under(_rational(covering(x, [cell]))), region, {})
        fixed = replace(domain, reals=(), condition=region.settled(domain.condition))
        try:
            return self.within(fixed, NUMBERS, {x.name: cell.sample.expr})
        except (TooLarge, NoClosedForm):
            raise
        except ChainError:
            if cell.sample.expr in (0, 1):  # a move has vanished, and the question with it
                raise Unplayable from None
            raise

    def within(self, domain: Domain, region: Region, fixed: Mapping[str, sympy.Expr]) -> Formula:
        def term(*point: int) -> sympy.Expr:
            return self.value(self.asked(point, fixed), region, DEPTH_IN_FAMILY if point else DEPTH)

        if not domain.integers:
            answer = term()
            return Formula(answer, "verified", domain, (), ((),), {(): answer})
        term(*next(domain.points()))  # so that a refusal arrives as it is
        left = max(self.deadline - now(), 0.1)
        family = Family(_as_too_large(term), domain, left, landmarks=self.family.landmarks)
        try:
            return self.find_formula(family)
        except NoClosedForm as failure:
            if formula := _geometric(family, failure.terms):
                return formula
            raise

    def value(self, asked: UnboundedQuestion, region: Region, depth: int) -> sympy.Expr:
        question = asked.question
        _refuse_negative_chances(asked.plain, region)
        solver = Solver(region, depth, self.deadline, self.find_formula)
        try:
            answer = asked.answer(solver)
        except Unsolved:
            if isinstance(question.rules, Rules):  # They may be finite after all, and too large to be listed here.
                with suppress(TooLarge, OutOfTime), time_limit(solver.left() / 3):
                    return question()
            raise
        if isinstance(question.rules, Rules) and not solver.evidence:
            return question()
        for kind, sentence in solver.evidence.items():
            self.evidence.setdefault(kind, sentence)
        return answer


def _rational(condition: sympy.Basic) -> sympy.Basic:
    """Return the range, or no range if it has an irrational end, since ranges are evaluated in rationals."""
    return sympy.true if condition.has(sympy.Pow, sympy.CRootOf) else condition


def _refuse_negative_chances(game: MomentProblem, region: Region) -> None:
    chances = dict.fromkeys(move.chance for state in climb(game, 4) for move in game.row(state))
    if any(region.sign(to_sympy(chance)) < 0 for chance in list(chances)[:40] if type(chance) is Ratio):
        raise Unplayable


def _as_too_large(term: Callable[..., sympy.Expr]) -> Callable[..., sympy.Expr]:
    """Wrap a term so that its family goes no further than a size that cannot be solved."""

    def guarded(*point: int) -> sympy.Expr:
        try:
            return term(*point)
        except Unsolved as error:
            raise TooLarge(str(error)) from None

    return guarded


def _geometric(family: Family, terms: Mapping[Any, sympy.Expr]) -> Formula | None:
    """Fit and verify a + b r**n with irrational numbers, which the guesser does not try."""
    domain, sizes = family.domain, list(terms)[-3:]
    if len(domain.integers) > 1 or len(sizes) < 3 or sizes[2] - sizes[0] != 2:
        return None
    first, second, third = (terms[size] for size in sizes)
    if not first.is_number or first.is_Rational or first.has(sympy.CRootOf) or first == second:
        return None
    ratio = tidied((third - second) / (second - first))
    if ratio in (0, 1):
        return None
    scale = tidied((second - first) / (ratio - 1) / ratio ** sizes[0])
    expr = tidied(first - scale * ratio ** sizes[0]) + scale * sympy.Pow(ratio, domain.integers[0], evaluate=False)
    comparison = compare(expr, family)
    fitted = tuple((size,) for size in sizes)
    verified = tuple(point for point in comparison.agreed if point not in fitted)
    solved = {point: to_sympy(family.known[point]) for point in (*fitted, *verified)}
    earned = domain.under(comparison.covered)
    formula = Formula(expr, "verified", earned, fitted, verified, solved, {}, comparison.caveat)
    return None if comparison.miss else formula
