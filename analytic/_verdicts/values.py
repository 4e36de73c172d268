"""Judge a claim about one size."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy

from analytic._claims.reading import Claim
from analytic._formula.formula import Formula
from analytic._verdicts.numbers import BEFORE, judge_number, printed_as
from analytic._verdicts.slips import number_slips
from analytic._verdicts.verdict import Verdict
from chains import ChainError, Question
from chains._documents.names import shortened
from chains._expressions.evaluate import value_at
from chains._expressions.parser import read_scalar
from chains._numbers.convert import to_sympy

Parameters = Mapping[str, Any]
CHANCES = ("probability", "pmf", "cdf")


@dataclass(frozen=True)
class Subject:
    """A subject is what a number is claimed about: its exact value at any parameters, and the variance of a trial."""

    answer: Callable[[Parameters], sympy.Expr]
    statistic: str | None = None
    variance: Callable[[Parameters], sympy.Expr] | None = None
    unit: str | None = None
    formula: Callable[[Parameters], Formula] | None = None
    """Finds the formula, for a size that cannot be solved."""
    may_count_steps: bool = True


def as_exact(value: Any) -> sympy.Expr:
    """Return a user's value in sympy, with any float made exact."""
    return value if isinstance(value, sympy.Expr) and not value.has(sympy.Float) else to_sympy(read_scalar(value))


def unit_of(question: Question) -> str | None:
    """Return the name of the cost, where the answer is an amount of it."""
    return question.cost if question.statistic in ("mean", "std", "median", "quantile") else None


@dataclass(frozen=True)
class AtOneSize:
    """This judge holds the sides of a line against one value. `spread` is the variance of a simulation's average."""

    subject: Subject
    at: Parameters
    exact: sympy.Expr
    spread: sympy.Expr | None = None

    def value(self, side: Claim) -> sympy.Expr:
        if side.order:
            raise ChainError(
                f"{shortened(side.order.shown().text)} says nothing of one size. To judge it, check the claim "
                "against a question or a function, and leave the parameter that grows without a value."
            )
        return side.expr if side.expr.is_infinite else self.evaluated(side.expr)

    def evaluated(self, expr: sympy.Expr) -> sympy.Expr:
        values = {s.name: read_scalar(s) for s in self.exact.free_symbols}
        return value_at(expr, values | {name: read_scalar(value) for name, value in self.at.items()})

    def against_answer(self, side: Claim) -> Verdict:
        claimed, subject = self.value(side), self.subject
        if subject.statistic in CHANCES and side.numeral and side.numeral.is_whole:  # a bare 1 says "always"
            side = replace(side, numeral=None)
        verdict = self._allowing_for_rounding(judge_number(side, claimed, self.exact, self.spread), side)
        if verdict or self.spread is not None or side.margin is not None:
            return verdict
        slips = number_slips(
            side, claimed, self.exact, subject.statistic, self.at, subject.answer, subject.may_count_steps
        )
        return replace(verdict, hints=(*verdict.hints, *slips))

    def against_side(self, side: Claim, before: Claim) -> Verdict:
        mine, theirs = self.value(side), self.value(before)
        verdict = judge_number(side, mine, theirs, noun=BEFORE)
        if not verdict and mine.is_number and mine.is_finite and (kind := printed_as(before, mine)):
            return replace(verdict, kind=kind, reason=f"It is {BEFORE}, which was {kind}.")
        return self._allowing_for_rounding(verdict, side, before)

    def _allowing_for_rounding(self, verdict: Verdict, *sides: Claim) -> Verdict:
        """Return the verdict, allowing that working such as 331 × 6.381 is only as good as its decimals."""
        shifts = [self.evaluated(nudged) - self.value(side) for side in sides for nudged in side.nudged]
        error = None if verdict or not shifts else verdict.error
        if error is None or not all(value.is_number for value in (error, *shifts)):
            return verdict
        last_digits = [to_sympy(side.numeral.unit) / 2 for side in sides if side.numeral]
        if abs(error).evalf(30) > sympy.Add(*map(abs, shifts), *last_digits).evalf(30):
            return verdict
        reason = f"{verdict.reason} The rounding of the decimals in the working accounts for that."
        return replace(verdict, kind="approximate", reason=reason, _brief="rounded working")

    def after_right_sides(self, side: Claim, before: Claim, equal: bool) -> tuple[Verdict, bool]:
        """Judge the next side. It must follow from an approximation before it, and not drift from the answer."""
        direct = self.against_answer(side)
        if not direct and side.expr.is_number and (symbols := sorted(map(str, self.value(before).free_symbols))):
            raise ChainError(f"{shortened(side.text)} is a number, so give a value to {', '.join(symbols)}.")
        if equal:
            return direct, True
        link = self.against_side(side, before)
        if direct and (link or side.approximate):
            return direct, True
        if link and not self.against_answer(replace(side, approximate=True)):
            return direct, True
        return link, False
