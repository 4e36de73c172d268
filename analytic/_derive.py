"""From exact solves to a verified formula."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import sympy
from flint import fmpq

from analytic._errors import NoClosedForm
from analytic._family.domain import Point, size_of
from analytic._family.evidence import FEWEST, USUAL, agrees, scalar_at, summary, verify
from analytic._family.family import SECONDS, Family
from analytic._formula import Formula
from analytic._guess import several, single, symbols
from analytic._guess.fit import Data
from analytic._guess.present import simplest, written
from analytic._guess.recurrence import guess_recurrence
from analytic._guess.single import Guess
from chains import ChainError
from chains._exact.convert import to_scalar, to_sympy
from chains._exact.ratio import Ratio, symbols_of
from chains._progress import OutOfTime, Progress, time_limit
from chains._text.formulas import formula_text
from chains._text.names import shortened

TERM_COUNTS = (4, 6, 8, 10, 12, 16, 20, 26, 32, 42, 56, 72, 96, 128)
POINT_COUNTS = (20, 40, 75, 130, 230)
SHORTEST_LIST = 6


def derive(quantity: Any, *, where: Any = None, executor: Executor | None = None, seconds: float = SECONDS) -> Formula:
    """Find a closed form, and verify it on exact solves that took no part in finding it.

    `quantity` is a function of integers, a question about Rules, or a list of terms from n = 1.
    Arguments run from 1 up, unless `where` (a function or a condition) or the rules say otherwise.
    Solves are handed to the `executor`, if there is one. After `seconds`, it raises NoClosedForm.

    >>> from fractions import Fraction
    >>> from chains import Chain
    >>> def coupons(n):
    ...     return Chain.explore(0, lambda k: [(k, Fraction(k, n)), (k + 1, Fraction(n - k, n))])
    >>> derive(lambda n: coupons(n).steps().mean()).expr
    n*harmonic(n)
    """
    return find_formula(Family.of(quantity, where, seconds, executor))


def find_formula(family: Family) -> Formula:
    search = _Search(family)
    try:
        with time_limit(family.seconds - family.elapsed() + 1), Progress("Looking for a formula") as progress:
            for points, final in search.rounds():
                progress.update(f"{len(points)} terms")
                if formula := search.attempt(points, final):
                    return _with_special_values(formula, family)
    except OutOfTime:
        family.limit = "the time ran out"
    raise search.failure()


class _Search:
    def __init__(self, family: Family) -> None:
        self.family = family
        self.rejected: set[sympy.Expr] = set()
        self.unconfirmed: sympy.Expr | None = None
        self.single = len(family.domain.integers) == 1

    def rounds(self) -> Iterator[tuple[list[Point], bool]]:
        """Ever more points, each time with whether they are the last. Some are always held back."""
        family = self.family
        shells = iter([[point] for point in family.given]) if family.given is not None else family.domain.shells()
        have: list[list[Point]] = []
        if not family.domain.integers:
            yield family.fetch([()]), True
            return
        for count in TERM_COUNTS if self.single else POINT_COUNTS:
            wanted = list(have)
            while sum(map(len, wanted)) < count and (shell := next(shells, None)):
                wanted.append(shell)
            points = [point for shell in wanted for point in shell]
            fetched = family.fetch(points)
            have = [shell for shell in wanted if set(shell) <= set(fetched)]
            if len(fetched) < max(count, len(points)):
                break
            yield points, False
            if family.effort and count >= family.effort:
                return
        for held_back in (FEWEST, 2 * FEWEST)[: 1 + (family.given is not None)]:
            if have[:-held_back]:
                yield [point for shell in have[:-held_back] for point in shell], True

    def data(self, points: Sequence[Point]) -> Data:
        known, reals = self.family.known, self.family.domain.reals
        finite = [point for point in points if not isinstance(known[point], sympy.Basic)]
        for value in (known[point] for point in finite if type(known[point]) is Ratio):
            if not set(symbols_of(value.top)) <= set(reals):
                raise self.failure(
                    "They are not rational, nor rational functions of symbols. "
                    "For a standard deviation, derive the variance."
                )
        return Data(self.family.domain.integers, {p: fmpq(symbols.specialised(known[p], reals)) for p in finite})

    def line(self, point: Point, direction: Point, count: int) -> Data | None:
        points = [tuple(c + step * d for c, d in zip(point, direction, strict=True)) for step in range(count)]
        if not all(map(self.family.domain.admits, points)) or len(points := self.family.fetch(points, 0.5)) < 8:
            return None
        data, axis = self.data(points), direction.index(1)
        return Data(data.variables[:1], {(p[axis],): value for p, value in data.values.items()})

    def attempt(self, points: list[Point], final: bool) -> Formula | None:
        if not self.family.domain.integers:
            return self.formula(to_sympy(self.family.known[()]), [], points) if points else None
        data = self.data(points)
        if len(data) < 2 * len(points) / 3:  # mostly infinite
            return self.judge(sympy.oo, points) or self.judge(-sympy.oo, points)
        for guess in single.guesses(data, final) if self.single else several.guesses(data, self.line):
            rough = _joined([(case.fit.raw(), case.condition) for case in guess])
            if rough not in self.rejected and self.promising(rough, guess):
                expr = self.write(guess)
                if expr is not None and (formula := self.judge(expr, points, guess)):
                    return formula
            self.rejected.add(rough)
        return None

    def promising(self, rough: sympy.Expr, guess: Guess) -> bool:
        """Whether the guess survives the largest terms at hand, before any work goes into its looks."""
        data = self.data(sorted(self.family.known, key=size_of)[-3:])
        return all(scalar_at(rough, dict(zip(data.names, p, strict=True))) == v for p, v in data.values.items())

    def write(self, guess: Guess) -> sympy.Expr | None:
        domain, cases = self.family.domain, []
        for case in map(simplest, guess):
            found: Any = case.fit
            if domain.reals:
                symbolic = Data(domain.integers, {point: self.family.known[point] for point in case.data.values})
                if (found := symbols.restored(found, symbolic, domain.reals)) is None:
                    return None
            middle = max(case.data.values, key=lambda point: (len(set(point)), min(point), point))
            sample = domain.values(middle) | {p.name: fmpq(2, 7 + 4 * i) for i, p in enumerate(domain.reals)}
            cases.append((written(found, sample), case.condition))
        return _joined(cases)

    def judge(self, expr: sympy.Expr, points: list[Point], guess: Guess | None = None) -> Formula | None:
        family = self.family
        misses = [point for point in points if not agrees(expr, family, point)]
        early = set(points[: len(points) // 3])
        if not early.issuperset(misses) or (not self.single and len(misses) > 6):
            return None
        # Terms fetched along lines helped to choose the atoms.
        used = points if self.single else list(family.known)
        checked, miss = verify(expr, family, points)
        checked = [point for point in checked if point not in used or self.single]
        if miss is not None:
            return None
        unknowns = sum(len(case.fit.top) + len(case.fit.bottom) - 1 for case in guess or ())
        if len(checked) < FEWEST or not self.convincing([*points, *checked], len(checked), unknowns, len(misses)):
            self.unconfirmed = expr
            return None
        return replace(
            self.formula(expr, points, checked),
            _exceptions={point: to_sympy(family.known[point]) for point in misses},
        )

    def convincing(self, points: list[Point], checked: int, unknowns: int, exceptions: int) -> bool:
        """A few small terms can agree by luck, so those beyond the unknowns must hold enough bits between them."""
        values = list(self.data(points).values.values())[unknowns + exceptions :]
        bits = sum(max(2, math.log2(abs(int(v.p)) + 1) + math.log2(int(v.q))) for v in values)
        return checked >= 3 * USUAL or bits >= 12 + unknowns + 2 * exceptions

    def formula(self, expr: sympy.Expr, fitted: list[Point], checked: list[Point]) -> Formula:
        solved = {point: to_sympy(self.family.known[point]) for point in [*fitted, *checked]}
        return Formula(expr, "verified", self.family.domain, tuple(fitted), tuple(checked), solved)

    def failure(self, reason: str = "") -> NoClosedForm:
        family, domain = self.family, self.family.domain
        points = sorted(family.known, key=lambda point: (size_of(point), point))
        terms = {domain.key(point): to_sympy(family.known[point]) for point in points}
        recurrence = None if reason else self.recurrence(points)
        first = ", ".join(shortened(formula_text(term), 30) for term in islice(terms.values(), 6))
        text = (
            f"No closed form was found for {first}, ... ({summary(domain, points)})."
            if terms
            else "No closed form was found."
        )
        if reason:
            text += f" {reason}"
        elif self.unconfirmed is not None:
            text += f" {formula_text(self.unconfirmed)} fits, but there are too few terms to verify it."
        elif family.given is not None and len(family.given) < 2 * SHORTEST_LIST:
            text += " The list is too short for most shapes."
        else:
            text += f" Tried: {'; '.join(single.SHAPES)}."
        if recurrence is not None:
            text += f" The terms satisfy {shortened(formula_text(recurrence), 300)}."
        if family.given is not None:
            text += " Give more terms." * (len(family.given) < TERM_COUNTS[-1])
        elif family.limit:
            text += f" It stopped because {family.limit}; `seconds` is {family.seconds:g}."
        return NoClosedForm(text, terms, single.SHAPES, recurrence)

    def recurrence(self, points: list[Point]) -> sympy.Eq | None:
        if not self.single or self.family.domain.reals or len(points) < SHORTEST_LIST:
            return None
        data = self.data(points)
        consecutive = data.values and max(data.values)[0] - min(data.values)[0] == len(data) - 1
        found = guess_recurrence(data, spare=max(FEWEST + 1, len(data) // 8)) if consecutive else None
        return found.equation(data.variables[0]) if found else None


def _joined(cases: list[tuple[sympy.Expr, Any]]) -> sympy.Expr:
    return sympy.Piecewise(*cases[:-1], (cases[-1][0], True))


def _with_special_values(formula: Formula, family: Family) -> Formula:
    """Give a case of its own to each value of a symbol, such as p = 1/2, at which the formula has no meaning."""
    domain, probes, cases = family.domain, formula._verified[:2], []
    for p, value in symbols.special_values(formula.expr, domain.reals) if domain.reals and probes else ():
        fixed = {p.name: to_scalar(value)}
        likely = not value.is_number or 0 < value < 1  # with no rules to ask, a symbol is taken for a probability
        if not (domain.admits(probes[0], fixed) if family.takes_reals else likely):
            continue
        if any(scalar_at(formula.expr, domain.values(point) | fixed) is None for point in probes):
            with suppress(ChainError, ZeroDivisionError):  # failing that, the formula refuses the value
                cases.append((find_formula(_at_special(family, p, value))._everywhere(), sympy.Eq(p, value)))
    return replace(formula, expr=_joined([*cases, (formula.expr, sympy.true)])) if cases else formula


def _at_special(family: Family, p: sympy.Symbol, value: sympy.Expr) -> Family:
    def function(*point: int) -> Any:
        if family.takes_reals:  # a move may vanish there, so solve afresh
            return family.function(*point, **{p.name: value})
        term = to_scalar(family.function(*point))
        return term.at({p: to_scalar(value)}) if type(term) is Ratio else term

    domain = family.domain
    reals, condition = tuple(q for q in domain.reals if q != p), domain.condition.xreplace({p: value})
    return family.restricted(function, replace(domain, reals=reals, condition=condition))
