"""Conversion between users' numbers, the solvers' scalars and sympy.

fmpq, Fraction and Rational neither compare nor hash alike, so every conversion is here, through integer pairs.
"""

import math
import numbers
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cache, cmp_to_key, lru_cache
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpz
from sympy.core.evalf import PrecisionExhausted
from sympy.polys.polyerrors import NotAlgebraic

from chains._base.errors import ChainError
from chains._numbers.floats import recover
from chains._numbers.printing import LONGEST_PRINTABLE_BITS, LongInteger, LongRational
from chains._numbers.ratio import Ratio, Scalar, divide, irreducibles, symbols_of, variable

MAX_DECIMAL_EXPONENT = 100_000
_SYMPY_ORDER = cmp_to_key(sympy.Basic.compare)


def to_scalar(value: Any) -> Scalar:
    """Return the exact scalar that a user's number or sympy expression stands for."""
    if isinstance(value, Ratio | fmpq):
        return value
    if isinstance(value, sympy.Expr):
        return _from_sympy(value)
    if isinstance(value, numbers.Integral | fmpz | np.bool_):
        return int(value)
    if isinstance(value, numbers.Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal):
        if not value.is_finite() or abs(value.adjusted()) > MAX_DECIMAL_EXPONENT:
            raise ChainError(f"{value} is not a finite number of a usable size")
        return fmpq(*value.as_integer_ratio())
    if isinstance(value, numbers.Real):
        return _from_float(float(str(value)))  # through str, so that a float32 0.1 stays 0.1
    raise ChainError(f"a {type(value).__name__} is not a number; use an int, a Fraction or a sympy expression")


def _from_float(value: float) -> Scalar:
    if not math.isfinite(value):
        raise ChainError(f"{value} is not a finite number")
    fraction = recover(value)
    if fraction is None:
        raise ChainError(f"the float {value!r} stands for no simple fraction; write it with fractions.Fraction")
    return fmpq(fraction.numerator, fraction.denominator)


@lru_cache(maxsize=4096, typed=True)
def _from_sympy(expr: sympy.Expr) -> Scalar:
    if expr.is_Rational:
        return expr.p if expr.q == 1 else fmpq(expr.p, expr.q)
    if expr.is_Float:
        if expr and not float(expr):
            raise ChainError(f"the float {expr} is too small to read; write it as a Rational")
        return _from_float(float(expr))
    if expr.is_Add:
        total = sum(map(_from_sympy, expr.args))
        return 0 if is_zero(total) else total
    if expr.is_Mul:
        return math.prod(map(_from_sympy, expr.args))
    if expr.is_Pow and expr.exp.is_Integer:
        base = _from_sympy(expr.base)
        if not base and expr.exp < 0:
            raise ChainError("it divides by zero")
        return divide(base, 1) ** int(expr.exp)
    if expr.is_number and not expr.is_real:
        raise ChainError(f"{expr} is not a finite real number")
    return variable(expr)  # a symbol, or something such as pi that is carried along like one


def to_fraction(value: Any) -> Fraction:
    return Fraction(int(value.numerator), int(value.denominator))


def to_sympy(value: Scalar) -> sympy.Expr:
    """Return a scalar as a Rational, or as a rational function in factors."""
    if isinstance(value, sympy.Basic):
        return value
    if type(value) is Ratio:
        return factored(value)
    top, bottom = int(value.numerator), int(value.denominator)
    if max(top.bit_length(), bottom.bit_length()) > LONGEST_PRINTABLE_BITS:
        return LongInteger(top) if bottom == 1 else LongRational(top, bottom)
    return sympy.Rational.from_coprime_ints(top, bottom)


def factored(
    value: Ratio, looks_negative: Callable[[Any], bool] = lambda factor: factor.coeffs()[-1] < 0
) -> sympy.Expr:
    """Factor a rational function, giving each factor the sign that reads best: by default 1 - p, not p - 1."""
    symbols = symbols_of(value.top)
    coefficient, factors = fmpq(1), []
    for polynomial, side in ((value.top, 1), (value.bottom, -1)):
        content, parts = irreducibles(polynomial)
        coefficient *= fmpq(content) ** side
        for factor, power in parts:
            if looks_negative(factor):
                factor, coefficient = -factor, coefficient * (-1) ** int(power)
            factors.append(polynomial_expr(factor, symbols) ** (side * int(power)))
    return times(to_sympy(coefficient), sympy.Mul(*factors))


def times(coefficient: sympy.Expr, rest: sympy.Expr) -> sympy.Expr:
    """Multiply without sympy's spreading of a number over a sum, so that (n + 1)/2 stays one fraction."""
    if rest.is_Add and coefficient.is_Rational and abs(coefficient) not in (0, 1):
        return sympy.Mul(coefficient, rest, evaluate=False)
    return coefficient * rest


def polynomial_expr(polynomial: Any, symbols: tuple[sympy.Expr, ...]) -> sympy.Expr:
    """Return a polynomial as sympy would write it. Terms in plain symbols need only be sorted, which is far faster."""
    plain = all(type(symbol) is sympy.Symbol or type(symbol) is sympy.Dummy for symbol in symbols)
    power = cache(lambda symbol, exponent: symbol ** int(exponent))

    def joined(operation: Any, number: int, parts: list[sympy.Expr]) -> sympy.Expr:
        if not plain:
            return operation(number, *parts)
        first = [] if number == operation.identity.p else [sympy.Integer(number)]
        return operation(*first, *sorted(parts, key=_SYMPY_ORDER), evaluate=False)

    constant, terms = 0, []
    for powers, coefficient in polynomial.terms():
        if parts := [power(symbol, k) for symbol, k in zip(symbols, powers, strict=True) if k]:
            terms.append(joined(sympy.Mul, int(coefficient), parts))
        else:
            constant = int(coefficient)
    return joined(sympy.Add, constant, terms)


def is_negative(value: Scalar) -> bool:
    """Tell whether a scalar is known to be below zero."""
    return _is_negative_ratio(value) if type(value) is Ratio else bool(value < 0)


@lru_cache(maxsize=4096)
def _is_negative_ratio(value: Ratio) -> bool:
    """Tell whether constants, or symbols that were given a sign, show it to be negative. Factoring is slow."""
    if all(atom.is_Symbol and atom.is_real is None for atom in symbols_of(value.top)):
        return False
    return bool(to_sympy(value).is_negative)


def is_zero(value: Scalar) -> bool:
    """Tell whether a scalar is 0. A Ratio takes constants such as sqrt(2) for symbols, so it may be 0 unseen."""
    if type(value) is not Ratio:
        return not value
    atoms = symbols_of(value.top)
    if not any(atom.is_number for atom in atoms):
        return False
    coefficients: dict[sympy.Expr, sympy.Expr] = {}
    for term in sympy.Add.make_args(polynomial_expr(value.top, atoms)):
        constant, rest = term.as_independent(*term.free_symbols, as_Add=False) if term.free_symbols else (term, 1)
        coefficients[rest] = coefficients.get(rest, 0) + constant
    return all(map(_vanishes, coefficients.values()))


def _vanishes(constant: sympy.Expr) -> bool:
    """Tell whether a constant is 0. Digits can show that it is not, but only algebra that it is."""
    with suppress(PrecisionExhausted):
        if constant != 0 and constant.evalf(2, maxn=1000, strict=True) != 0:
            return False
    with suppress(NotAlgebraic, NotImplementedError):
        return sympy.expand_log(constant.expand(), factor=True) == 0 or sympy.minimal_polynomial(constant).is_Symbol
    raise ChainError("it holds a constant so near 0 that it may be 0, which cannot be decided; simplify it first")
