"""Forms that sympy lacks or would rewrite, and powers that never start on a number of unbounded size."""

import math
from typing import Any

import sympy

from chains._base.errors import Undefined
from chains._numbers.limits import MAX_DEGREE, MAX_IRRATIONAL_BITS, MAX_RADICAND_BITS, MAX_WRITTEN_BITS, too_large

MAX_LOGARITHM_BITS = 13_300


class Conditional(sympy.Function):
    """A choice of two values that sympy leaves alone. It would solve a condition that holds a Piecewise, and lift one
    out of its sum.
    """

    nargs = 3
    is_commutative = True

    @classmethod
    def eval(cls, condition: sympy.Basic, then: sympy.Expr, otherwise: sympy.Expr) -> sympy.Expr | None:
        return {sympy.true: then, sympy.false: otherwise}.get(condition)

    def _sympystr(self, printer: Any) -> str:
        return "({1} if {0} else {2})".format(*map(printer._print, self.args))

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        condition, then, otherwise = map(printer._print, self.args)
        cases = rf"\begin{{cases}} {then} & \text{{if }} {condition} \\ {otherwise} & \text{{otherwise}} \end{{cases}}"
        return rf"\left({cases}\right)" + (f"^{{{exp}}}" if exp else "")


class Min(sympy.Min):
    """A minimum that holds a min or max. sympy's own drops arguments wrongly there, each time that it is rebuilt."""

    def __new__(cls, *values: sympy.Expr, **options: Any) -> sympy.Expr:
        numbers = all(value.is_number for value in values)
        return sympy.Min(*values) if numbers else super().__new__(cls, *values, evaluate=False)


class Max(sympy.Max):
    """A maximum that holds a min or max, of which sympy's own would drop arguments wrongly."""

    def __new__(cls, *values: sympy.Expr, **options: Any) -> sympy.Expr:
        numbers = all(value.is_number for value in values)
        return sympy.Max(*values) if numbers else super().__new__(cls, *values, evaluate=False)


def parts_of(total: sympy.Sum) -> tuple[sympy.Expr, sympy.Symbol, sympy.Expr, sympy.Expr]:
    """Return the term, index and limits of the outermost sum."""
    *inner, (index, low, high) = total.limits
    return sympy.Sum(total.function, *inner) if inner else total.function, index, low, high


def bits(expr: sympy.Expr) -> float:
    """Return the length of the numbers in an expression, which a power would multiply."""
    if expr.is_Rational:
        return math.log2(max(abs(expr.p), expr.q))
    if expr.is_Pow and expr.exp.is_Rational:
        return float(abs(expr.exp)) * bits(expr.base)
    if expr.is_Add or expr.is_Mul:
        return sum(map(bits, expr.args)) + expr.is_Add
    return abs(math.log2(abs(complex(expr.evalf(5))) or 1)) + 1 if expr.is_number else 0


def _degree(expr: sympy.Expr) -> Any:
    if expr.is_Pow and expr.exp.is_Rational:
        return abs(expr.exp) * _degree(expr.base)
    if expr.is_Add or expr.is_Mul:
        return (max if expr.is_Add else sum)(map(_degree, expr.args))
    return 0 if expr.is_number else 1


def logarithm(value: sympy.Expr) -> sympy.Expr:
    if value.is_Rational and bits(value) > MAX_LOGARITHM_BITS:  # sympy would test it for primality
        raise too_large("the logarithm of a number of over 4,000 digits")
    if value.is_positive is False:
        raise Undefined("a logarithm needs a positive number")
    return sympy.log(value)


def power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if base == 0 and exponent.is_negative:
        raise Undefined("this divides by zero")
    if base.is_negative and exponent.is_number and not exponent.is_Integer:
        raise Undefined("this has no real value")
    if exponent.is_number and base not in (0, 1, -1):
        size = abs(exponent) if exponent.is_Rational else abs(exponent.evalf(5))
        exact = exponent.is_Integer and (base.is_Rational or not base.is_number)
        if size > MAX_WRITTEN_BITS or size * bits(base) > (MAX_WRITTEN_BITS if exact else MAX_IRRATIONAL_BITS / 3):
            raise too_large("a number of over 100,000 digits" if exact else "an irrational power of over 300 digits")
        if size * _degree(base) > MAX_DEGREE:
            raise too_large(f"a degree above {MAX_DEGREE}")
        if not exponent.is_Integer and (bits(base) > MAX_RADICAND_BITS or bits(exponent) > 16):
            raise too_large("a root of a very long number, or of a very high order")
    if base == 0 and not exponent.is_number:
        return sympy.Pow(base, exponent, evaluate=False)  # sympy would make 0^(-k) a power of infinity
    return base**exponent
