"""Enclose a sum that may have far too many terms to add."""

import math
from collections.abc import Callable
from itertools import pairwise

import sympy
from flint import acb, acb_series, arb, ctx, fmpq_poly

from chains._base.deadline import check_time
from chains._base.errors import TooLarge
from chains._documents.formulas import formula_text
from chains._expressions.meaning import Values
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.functions import SHORT_SUM

MAX_TERMS = 200_000

Enclose = Callable[[sympy.Expr, Values], arb]


def enclose_sum(term: sympy.Expr, k: sympy.Symbol, low: int, high: int, values: Values, enclose: Enclose) -> arb:
    def at(index: int) -> arb:
        check_time()
        return enclose(term, {**values, k.name: index})

    def fixed(expr: sympy.Expr) -> sympy.Expr:
        return expr.xreplace({s: to_sympy(values[s.name]) for s in expr.free_symbols - {k}})

    ratio = None if high - low < SHORT_SUM else sympy.hypersimp(term, k)
    if ratio is not None and (step := _quotient(fixed(ratio), k)):
        sign = 1 if step[0].leading_coefficient() * step[1].leading_coefficient() > 0 else -1
        rest = sympy.powsimp(term * sympy.Integer(sign) ** -k).xreplace({(-1) ** (2 * k): 1})
        if rest.is_rational_function(k) and (rational := _quotient(fixed(rest), k)):
            return _rational_sum(*rational, sign, low, high)
        return sum((_monotone_sum(at, *step, *piece) for piece in _monotone_pieces(*step, low, high)), arb(0))
    if high - low > MAX_TERMS // 10:
        raise TooLarge(f"No enclosure is known of so long a sum of {formula_text(term)}.")
    return sum(map(at, range(low, high + 1)), arb(0))


def _quotient(expr: sympy.Expr, k: sympy.Symbol) -> tuple[fmpq_poly, fmpq_poly] | None:
    """Return the numerator and denominator, if their coefficients are rational."""
    parts = [sympy.Poly(part, k).all_coeffs() for part in sympy.fraction(sympy.cancel(expr))]
    if not all(c.is_Rational for part in parts for c in part):
        return None
    top, bottom = (fmpq_poly([to_scalar(c) for c in reversed(part)]) for part in parts)
    return top, bottom


def _monotone_pieces(top: fmpq_poly, bottom: fmpq_poly, low: int, high: int) -> list[tuple[int, int]]:
    """Return ranges on which the term ratio top/bottom is finite, not 0, and on one side of 1 in size."""
    cuts = {low, high + 1}
    for polynomial in (top, bottom, top - bottom, top + bottom):
        for root, _ in polynomial.numer().complex_roots():
            if root.imag.is_zero():
                if not root.real.rad() < 0.5:
                    raise TooLarge("The sum is too long to be enclosed.")
                near = int(root.real.mid().floor().unique_fmpz())
                cuts.update(cut for cut in range(near - 1, near + 4) if low < cut <= high)
    return [(first, beyond - 1) for first, beyond in pairwise(sorted(cuts))]


def _monotone_sum(at: Callable[[int], arb], top: fmpq_poly, bottom: fmpq_poly, low: int, high: int) -> arb:
    """Add from the larger end, until the terms that are left, each smaller than the last one added, cannot matter."""
    falling = abs(top(low)) <= abs(bottom(low))
    total = term = at(low if falling else high)
    negligible = abs(term) / arb(2) ** ctx.prec
    for done in range(min(high - low, MAX_TERMS)):
        rest = abs(term) * (high - low - done)
        if not rest > negligible:
            return total + rest.union(-rest)
        if falling:
            term *= top(low + done) / bottom(low + done)
        else:
            term *= bottom(high - done - 1) / top(high - done - 1)
        total += term
    if high - low > MAX_TERMS:
        raise TooLarge("The terms of the sum fall too slowly for it to be enclosed.")
    return total


def _rational_sum(top: fmpq_poly, bottom: fmpq_poly, sign: int, low: int, high: int) -> arb:
    """Enclose the sum of sign**k top(k)/bottom(k), by partial fractions and Hurwitz's zeta function."""
    if sign < 0:
        halves = [(fmpq_poly([odd, 2]), (low - odd + 1) // 2, (high - odd) // 2) for odd in (0, 1)]
        even, odd = (_rational_sum(top(line), bottom(line), 1, first, last) for line, first, last in halves)
        return even - odd
    whole, top = divmod(top, bottom)
    partial_sums = sum(c * fmpq_poly.bernoulli_poly(j + 1) / (j + 1) for j, c in enumerate(whole.coeffs()))
    total = acb(fmpq_poly(partial_sums)(high + 1) - fmpq_poly(partial_sums)(low))
    poles = bottom.numer().complex_roots()
    for pole, order in poles:
        x = acb_series([pole, 1], prec=order)
        others = math.prod((x - other) ** power for other, power in poles if other is not pole)
        near = sum((x**j * c for j, c in enumerate(top.coeffs())), 0 * x) / others / bottom.leading_coefficient()
        total += sum(near[order - power] * _power_sum(pole, power, low, high) for power in range(1, order + 1))
    return total.real


def _power_sum(pole: acb, power: int, low: int, high: int) -> acb:
    """Enclose the sum of 1/(k - pole)**power."""
    if pole.real > high:
        return (-1) ** power * _power_sum(-pole, power, -high, -low)
    first, beyond = low - pole, high + 1 - pole
    return beyond.digamma() - first.digamma() if power == 1 else acb(power).zeta(first) - acb(power).zeta(beyond)
