"""Terms that hold symbols, such as a probability p.

They are guessed at one large whole value of p. A base such as (1 - p)/p can be read back from its digits
in base p, and the coefficients are then solved again with p as a symbol.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import sympy

from analytic._formula.hypergeometric import exponential
from analytic._guess.fit import Column, Data, Fit, solve_exactly
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar, variable

RADIX = 5040
MOST_CANCELLED = 60
"""The largest factor that a polynomial may have lost, when its symbols were given values."""
DEGREES = 3
"""With several symbols, each but the last may have a degree below this in a base."""


def specialised(value: Scalar, reals: Sequence[sympy.Symbol]) -> Scalar:
    if type(value) is not Ratio:
        return value
    return value.at({p: RADIX ** (DEGREES**i) + _offset(i) for i, p in enumerate(reals)})


def _offset(place: int) -> int:
    """Return an offset that keeps the symbols' values coprime. Otherwise q/p would have the digits of p**2."""
    return int(sympy.prime(place + 4)) if place else 0


def holds_symbol(polynomial: sympy.Expr) -> bool:
    """Tell whether a coefficient is so large that it probably stands for a symbol."""
    return any(abs(c) >= RADIX // MOST_CANCELLED for c in polynomial.as_coefficients_dict().values())


def restored(found: Fit, data: Data, reals: Sequence[sympy.Symbol]) -> Fit | None:
    """Return the fit to the symbolic data that specialises to this one."""

    def columns(side: Mapping[Column, Scalar]) -> list[Column]:
        atoms = {atom: atom.replace(_is_exponential, lambda power: _restored_power(power, reals)) for atom, _ in side}
        return [(atoms[atom].replace(sympy.Sum, partial(_restored_sum, reals)), k) for atom, k in side]

    return solve_exactly(data, columns(found.top), columns(found.bottom), {p.name: variable(p) for p in reals})


def _is_exponential(expr: sympy.Expr) -> bool:
    return bool(expr.is_Pow and not expr.exp.is_number and expr.base.is_rational_function() and not _has_root(expr))


def _has_root(power: sympy.Pow) -> bool:
    return any(not part.exp.is_Integer for part in power.base.atoms(sympy.Pow))


def _restored_power(power: sympy.Pow, reals: Sequence[sympy.Symbol]) -> sympy.Expr:
    scale, exponent = power.exp.as_coeff_Mul()
    scale, exponent = (scale, exponent) if scale.is_Integer else (1, power.exp)
    return exponential(_restored_quotient(power.base**scale, reals), exponent)


def _restored_sum(reals: Sequence[sympy.Symbol], term: sympy.Expr, *limits: sympy.Tuple) -> sympy.Expr:
    """Return the sum with the symbols back in its polynomial factors, each up to a constant."""
    factors = []
    for base, power in (factor.as_base_exp() for factor in sympy.Mul.make_args(term)):
        if base.is_Add and power.is_Integer and base.is_polynomial() and holds_symbol(base):
            base = sympy.numer(_restored_quotient(base, reals))
        factors.append(base**power)
    return sympy.Sum(sympy.Mul(*factors), *limits)


def _restored_quotient(quotient: sympy.Expr, reals: Sequence[sympy.Symbol]) -> sympy.Expr:
    parts = sympy.fraction(sympy.together(quotient))
    sides = [sympy.expand(part).as_coefficients_dict() for part in parts]

    def weight(multiple: int) -> int:
        return sum(abs(digit) for side in sides for c in side.values() for digit in _digits(int(c) * multiple))

    # A common factor may have cancelled; the multiple with the smallest digits puts it back.
    best = min(range(1, MOST_CANCELLED + 1), key=weight)
    top, bottom = (sum(_polynomial(_digits(int(c) * best), reals) * x for x, c in side.items()) for side in sides)
    return to_sympy(to_scalar(top / bottom))


def _digits(number: int) -> list[int]:
    """Return the balanced digits of a number, lowest first."""
    digits = []
    while number:
        digits.append((number + RADIX // 2) % RADIX - RADIX // 2)
        number = (number - digits[-1]) // RADIX
    return digits


def _polynomial(digits: list[int], reals: Sequence[sympy.Symbol]) -> sympy.Expr:
    total = sympy.S.Zero
    for place, term in enumerate(digits):
        for p in reals[:-1]:
            place, power = divmod(place, DEGREES)
            term *= p**power
        total += term * reals[-1] ** place
    return total.xreplace({p: p - _offset(i) for i, p in enumerate(reals)})
