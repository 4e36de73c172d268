"""Judge a claimed number."""

import math
import re
from contextlib import suppress
from dataclasses import replace

import sympy
from sympy.core.evalf import PrecisionExhausted

from analytic._claims.reading import Claim
from analytic._formula.algebraic import Algebraic, NotAlgebraic
from analytic._quantity.evidence import same
from analytic._verdicts.verdict import Verdict
from chains import ChainError, Support, decimal
from chains._documents.formulas import formula_text
from chains._expressions.numerals import Numeral
from chains._numbers.convert import to_scalar, to_sympy

STANDARD_ERRORS, UNNAMED_BARS = 3, 2
TOLERANCE = sympy.Rational(5, 100)
FLOAT_DIGITS = 12
GUARD_DIGITS, MOST_DIGITS = 60, 20_000

PARITY = re.compile(r"(?:always )?(even|odd)\.?", re.IGNORECASE)


ANSWER, BEFORE = "the exact value", "the side before"


def judge_number(
    claim: Claim, claimed: sympy.Expr, exact: sympy.Expr, spread: sympy.Expr | None = None, noun: str = ANSWER
) -> Verdict:
    """Judge a number against `exact`, which is called `noun`. `spread` is the variance of a simulation's average."""
    verdict = Verdict("wrong", f"It differs from {noun}.", claim, claimed, exact)
    if equal(claimed, exact):
        return replace(verdict, kind="exact", reason=f"It is equal to {noun}.", z=None if spread is None else 0.0)
    if not all(value.is_number and value.is_finite for value in (claimed, exact)):
        return verdict
    claimed, exact = as_rationals(claimed, exact)
    error = claimed - exact
    verdict = replace(verdict, digits=agreeing_digits(claimed, exact), reason=_distance(error, exact, noun))
    if spread is not None and spread != 0:
        verdict = replace(verdict, z=float(error.evalf(20) / sympy.sqrt(spread.evalf(20))))
    if claim.margin and (verdict.z is None or abs(error) <= claim.margin):
        return _judge_error_bar(verdict, abs(error) / claim.margin, claim.is_standard_error, noun)
    if kind := printed_as(claim, exact):
        return replace(verdict, kind=kind, reason=f"It is {noun}, {kind} to the digits printed.")
    if claim.one_in and _rounds_the_odds(claim.one_in, exact):
        reason = f"It is {noun}, 1 in {decimal(1 / exact, claim.one_in.digits + 3)}, rounded to the digits printed."
        return replace(verdict, kind="rounded", reason=reason)
    if spread is not None and verdict.z is not None:
        within, score = bool(error**2 <= STANDARD_ERRORS**2 * spread), f"z = {verdict.z:.2f}"
        reason = f"It is {'within' if within else 'beyond'} {STANDARD_ERRORS} standard errors of {noun} ({score})."
        verdict = replace(verdict, kind="consistent" if within else "wrong", reason=reason, _brief=score)
    if not verdict and claim.approximate and abs(error) <= _leeway(claim, exact):
        share = f"{decimal(100 * abs(error / exact), 2)}% {'high' if error > 0 else 'low'}"
        return replace(verdict, kind="approximate", _brief=share)
    if not verdict and _is_float_output(claim) and (verdict.digits or 0) >= FLOAT_DIGITS:
        reason = f"It is right to {verdict.digits} digits; the rest is float noise."
        return replace(verdict, kind="approximate", reason=reason, _brief="float noise")
    return verdict


def _leeway(claim: Claim, exact: sympy.Expr) -> sympy.Expr:
    """Return how far off a hedged number may be. "About 2000" may be rounded to its zeros, by twice the tolerance."""
    near = TOLERANCE * abs(exact)
    if claim.numeral is None or not claim.numeral.is_whole or claim.expr == 0:
        return near
    return max(near, min(sympy.Integer(10) ** sympy.multiplicity(10, claim.expr) / 2, 2 * near))


def _judge_error_bar(verdict: Verdict, bars: sympy.Expr, is_standard_error: bool, noun: str) -> Verdict:
    """Judge an error of so many `bars`. An unnamed bar may be one standard error or more."""
    if bars <= 1:
        return replace(verdict, kind="consistent", reason=f"Its error bar covers {noun}.", _brief="within its bar")
    if bars <= (STANDARD_ERRORS if is_standard_error else UNNAMED_BARS):
        reason = f"If its bar is one standard error, it is {decimal(bars, 2)} of them from {noun}, which can be chance."
        return replace(verdict, kind="consistent", reason=reason, _brief=f"{decimal(bars, 2)} standard errors")
    if bars > STANDARD_ERRORS:
        return replace(verdict, reason=f"Its error bar does not cover {noun}. {verdict.reason}")
    raise ChainError(
        f"The claim is {decimal(bars, 3)} bars from {noun}, which can be chance only if the bar is one standard error. "
        'Say what it is, as in "14.7 (SE 0.1)" or "between 14.6 and 14.8", or give `trials`.'
    )


def _rounds_the_odds(one_in: Numeral, exact: sympy.Expr) -> bool:
    """Tell whether the odds are rounded, as 1 in 13 is for 0.077, and close, as 1 in 2 is not for 2/3."""
    if exact <= 0:
        return False
    error = abs(1 / exact - to_sympy(one_in.value))
    return bool(2 * error <= to_sympy(one_in.unit) and error * exact <= TOLERANCE)


def equal(first: sympy.Expr, second: sympy.Expr) -> bool:
    """Tell whether two values are equal. Algebraic numbers with the same digits are compared by minimal polynomials."""
    difference = first - second
    is_irrational = difference.is_number and not difference.is_Rational and difference.is_finite
    with suppress(PrecisionExhausted):  # Digits tell most numbers apart far sooner than algebra does.
        if is_irrational and difference.evalf(5, maxn=2 * GUARD_DIGITS, strict=True) != 0:
            return False
    if difference.free_symbols and all(map(_is_arithmetic, sympy.preorder_traversal(difference))):
        return not to_scalar(difference)
    if same(first, second):
        return True
    if not is_irrational:
        return False
    with suppress(NotAlgebraic):
        return Algebraic.of(first) == Algebraic.of(second)
    return sympy.expand(sympy.expand_log(difference, factor=True)) == 0


def _is_arithmetic(node: sympy.Expr) -> bool:
    return bool(
        node.is_Symbol or node.is_Rational or node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer)
    )


def as_rationals(claimed: sympy.Expr, exact: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Return both to far more digits than tell them apart, since sympy cannot compare irrationals that are close."""
    if claimed.is_Rational and exact.is_Rational:
        return claimed, exact
    try:
        gap = abs((claimed - exact).evalf(20, maxn=MOST_DIGITS, strict=True))
    except PrecisionExhausted:
        raise ChainError("The claim could be shown neither equal to the exact value nor different from it.") from None
    digits = GUARD_DIGITS + max(int(sympy.log(1 + abs(exact.evalf(20, maxn=MOST_DIGITS)) / gap) / math.log(10)), 0)
    first, second = (
        v if v.is_Rational else sympy.Rational(v.evalf(digits, maxn=MOST_DIGITS)) for v in (claimed, exact)
    )
    return first, second


def printed_as(claim: Claim, exact: sympy.Expr) -> str | None:
    """Return "rounded" or "truncated" if the claim's digits come from this value in that way."""
    if claim.numeral is None:
        return None
    if claim.expr == 0 and claim.numeral.unit >= 1:  # A bare 0 says "never", and "almost 0" says "seldom".
        return "rounded" if claim.approximate and abs(exact) <= TOLERANCE else None
    exact = as_rationals(claim.expr, exact)[1]
    unit, shortfall = to_sympy(claim.numeral.unit), (exact - claim.expr) * sympy.sign(exact)
    return "rounded" if 2 * abs(shortfall) <= unit else "truncated" if 0 <= shortfall < unit else None


def agreeing_digits(claimed: sympy.Expr, exact: sympy.Expr) -> int:
    """Return the most significant digits for which the error is within half a unit of the last."""
    return 0 if exact == 0 else max(_exponent(abs(exact)) + 1 + _exponent(1 / (2 * abs(claimed - exact))), 0)


def _exponent(value: sympy.Expr) -> int:
    """Return the floor of the logarithm to base 10."""
    guess = math.floor(math.log10(value.p) - math.log10(value.q))
    return next(e for e in (guess + 1, guess, guess - 1) if value >= sympy.Integer(10) ** e)


def _is_float_output(claim: Claim) -> bool:
    numeral = claim.numeral
    if numeral is None or numeral.is_whole or numeral.digits <= FLOAT_DIGITS or not 1e-300 < abs(claim.expr) < 1e300:
        return False
    nearest = sympy.Rational(*(claim.expr.p / claim.expr.q).as_integer_ratio())
    return numeral.digits <= 17 or bool(2 * abs(nearest - claim.expr) <= to_sympy(numeral.unit))


def _distance(error: sympy.Expr, exact: sympy.Expr, noun: str) -> str:
    share = f" ({decimal(100 * abs(error / exact), 2)}%)" if 100 * abs(error) < 99 * abs(exact) else ""
    digits = agreeing_digits(exact + error, exact)
    agreement = {0: "", 1: "; 1 digit agrees"}.get(digits, f"; {digits} digits agree")
    amount = decimal(abs(error), 6 if abs(error) < 10**4 else 12)
    if noun == ANSWER:
        return f"It is too {'high' if error > 0 else 'low'} by {amount}{share}{agreement}."
    return f"It is {'above' if error > 0 else 'below'} {noun} by {amount}{share}{agreement}."


def judge_parity(text: str, support: Support) -> Verdict:
    """Judge a claim such as "always even"."""
    match = PARITY.fullmatch(text.strip())
    if not match:
        raise ChainError('A claim about the support reads "always even" or "always odd".')
    remainder = sympy.Integer(match[1].lower() == "odd")
    right = support.offset.is_finite and support.period % 2 == 0 and support.offset % 2 == remainder
    reason = "Every game's total is so." if right else f"The totals run {support}."
    if support.may_be_infinite and right:
        reason = "Every game that ends has such a total."
    return Verdict("exact" if right else "wrong", reason, Claim(text.strip(), remainder), exact=support)


def variance_of_mean(variance: sympy.Expr, trials: object) -> sympy.Expr:
    if not isinstance(trials, int) or isinstance(trials, bool) or trials < 1:
        raise ChainError(f"trials must be a whole number of at least 1, not {trials!r}.")
    if variance.free_symbols:
        raise ChainError(f"The variance is {formula_text(variance)}. Give its symbols values to judge a simulation.")
    return variance / trials
