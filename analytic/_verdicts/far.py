"""Judge a claim about a size that is too large to solve, by the formula for every size."""

from dataclasses import dataclass, replace

import sympy

from analytic._claims.reading import Claim
from analytic._formula.enclosure import sure_decimal
from analytic._formula.formula import Formula
from analytic._verdicts.numbers import equal
from analytic._verdicts.values import AtOneSize, Parameters
from analytic._verdicts.verdict import Verdict
from chains import ChainError
from chains._base.errors import TooLarge
from chains._documents.names import shortened
from chains._expressions.evaluate import value_at
from chains._expressions.numerals import read_numeral
from chains._expressions.parameters import described
from chains._expressions.parser import read_scalar
from chains._numbers.convert import to_sympy
from chains._numbers.sympy_functions import COUNTING_CLASSES

SURE_DIGITS = 80
"""How many digits stand in for a value that is too long to hold."""
LARGEST_EXACT = 20_000
"""Up to this size any formula's exact value is short enough."""

_LONG = (sympy.Sum, sympy.RisingFactorial, sympy.RootSum, sympy.exp, *COUNTING_CLASSES)


def is_long(expr: sympy.Expr, at: Parameters) -> bool:
    """Tell whether the digits of the exact value grow with the size, as those of 2^n and H(n) do."""
    large = [s for s in expr.free_symbols if isinstance(size := at.get(s.name), int) and abs(size) > LARGEST_EXACT]
    powers = [power.exp for power in expr.atoms(sympy.Pow) if power.base != -1]
    growing = [*expr.atoms(*_LONG), *powers]
    return any(part.has(*large) for part in growing)


def value_or_digits(expr: sympy.Expr, at: Parameters) -> sympy.Expr:
    """Return the exact value, or if that is long, its sure digits."""
    values = {s.name: read_scalar(at.get(s.name, s)) for s in expr.free_symbols}
    if not is_long(expr, at):
        return value_at(expr, values)
    if missing := sorted(values.keys() - at.keys()):
        raise ChainError(f"At this size only digits can be found. Give a value to {missing[0]} too.")
    digits = sure_decimal(expr, values, SURE_DIGITS)
    try:
        numeral = read_numeral(digits, ".")
    except ChainError:
        raise TooLarge(
            f"At {described(at)} a value is about {sure_decimal(expr, values, 12)}, which is past the limit of "
            "magnitude for a claim. Leave the size out to judge a formula."
        ) from None
    assert numeral
    return to_sympy(numeral.value)


@dataclass(frozen=True, kw_only=True)
class ByFormula(AtOneSize):
    """This judge takes the answer at one size from a formula. `exact` is that formula's `value_or_digits`."""

    formula: Formula

    def evaluated(self, expr: sympy.Expr) -> sympy.Expr:
        return value_or_digits(expr, self.at)

    def against_answer(self, side: Claim) -> Verdict:
        verdict = replace(super().against_answer(side), notes=self._basis())
        true = self.formula._everywhere()
        if not (is_long(true, self.at) or is_long(side.expr, self.at)):
            return verdict
        if side.numeral and side.numeral.digits > SURE_DIGITS - 10:
            raise TooLarge(f"At this size a claim is judged to {SURE_DIGITS - 10} digits at most.")
        if is_long(true, self.at):
            verdict = replace(verdict, exact=sympy.Float(self.exact, SURE_DIGITS))
        if is_long(side.expr, self.at):
            verdict = replace(verdict, claimed=sympy.Float(verdict.claimed, SURE_DIGITS))
        if verdict.kind != "exact":
            return verdict
        if equal(side.expr, true):
            return replace(verdict, kind="verified", reason="It is the formula for every size.")
        reason = f"It agrees with the value in all {SURE_DIGITS} digits that were worked out."
        return replace(verdict, kind="rounded" if side.numeral else "approximate", reason=reason)

    def _basis(self) -> tuple[str, ...]:
        formula, at = shortened(str(self.formula)), described(self.at)
        if self.formula.status == "proved":
            return (f"The value at {at} is that of the proved formula {formula}.",)
        if tuple(self.at[name] for name in self.formula._domain.names) in self.formula._solved:
            return ()
        return (f"This rests on the formula {formula}, which is verified but not proved: {at} was not solved.",)
