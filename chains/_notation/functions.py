"""The functions of the notation, built so that sympy never starts on a number of unbounded size."""

import math
from collections.abc import Callable
from typing import Any

import sympy

from chains._errors import ChainError, TooLarge, Undefined

MAX_BITS = 350_000
"""About 100,000 digits."""
MAX_DEGREE = 1000
MAX_ARGUMENT = 20_000
MAX_RADICAND_BITS = 256
MAX_IRRATIONAL_BITS = 3000


class Remainder(sympy.Function):
    """Python's a % b. Unlike sympy's Mod, it is left as written until both are numbers."""

    nargs = 2

    @classmethod
    def eval(cls, a: sympy.Expr, b: sympy.Expr) -> sympy.Expr | None:
        return (a - b * sympy.floor(a / b) if b != 0 else sympy.nan) if a.is_number and b.is_number else None


def parts_of(total: sympy.Sum) -> tuple[sympy.Expr, sympy.Symbol, sympy.Expr, sympy.Expr]:
    """Term, index and limits of the outermost sum."""
    *inner, (index, low, high) = total.limits
    return sympy.Sum(total.function, *inner) if inner else total.function, index, low, high


def _too_large(what: str = "a number of over 100,000 digits") -> TooLarge:
    return TooLarge(f"this is past the limit of magnitude: {what}")


def bits(expr: sympy.Expr) -> float:
    """The length of the numbers in an expression, which a power would multiply."""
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


def power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if base == 0 and exponent.is_negative:
        raise Undefined("this divides by zero")
    if base.is_negative and exponent.is_number and not exponent.is_Integer:
        raise Undefined("this has no real value")
    if exponent.is_number and base not in (0, 1, -1):
        size = abs(exponent) if exponent.is_Rational else abs(exponent.evalf(5))
        exact = exponent.is_Integer and (base.is_Rational or not base.is_number)
        if size > MAX_BITS or size * bits(base) > (MAX_BITS if exact else MAX_IRRATIONAL_BITS / 3):
            raise _too_large() if exact else _too_large("an irrational power of over 300 digits")
        if size * _degree(base) > MAX_DEGREE:
            raise _too_large(f"a degree above {MAX_DEGREE}")
        if not exponent.is_Integer and (bits(base) > MAX_RADICAND_BITS or bits(exponent) > 16):
            raise _too_large("a root of a very long number, or of a very high order")
    return base**exponent


def _counting(function: Callable[..., sympy.Expr]) -> Callable[..., sympy.Expr]:
    """A function of whole numbers, whose value grows with its arguments."""

    def build(*arguments: sympy.Expr) -> sympy.Expr:
        numbers = [argument for argument in arguments if argument.is_number]
        if not all(number.is_Integer for number in numbers):
            raise ChainError("this function takes whole numbers")
        if any(abs(number) > MAX_ARGUMENT for number in numbers):
            raise _too_large(f"an argument above {MAX_ARGUMENT:,}")
        if len(numbers) < len(arguments):
            return function(*arguments)
        from chains._notation.evaluate import value_at

        return value_at(function(*arguments, evaluate=False), {})

    return build


def _harmonic(n: sympy.Expr, order: sympy.Expr = sympy.S.One) -> sympy.Expr:
    if not order.is_Integer or not 1 <= order <= 20:
        raise ChainError("the order of a harmonic number is a whole number from 1 to 20")
    return _counting(sympy.harmonic)(*(n, order)[: 1 + (order != 1)])


def _logarithm(value: sympy.Expr, *base: sympy.Expr) -> sympy.Expr:
    if any(part.is_positive is False for part in (value, *base)):
        raise Undefined("a logarithm needs a positive number")
    return sympy.log(value) / (sympy.log(*base) if base else 1)


def summation(term: sympy.Expr, index: sympy.Symbol, low: sympy.Expr, high: sympy.Expr) -> sympy.Expr:
    """A sum without variables is added up at once, since sympy would later try to do so in floats."""
    from chains._notation.evaluate import value_at

    total = sympy.Sum(term, (index, low, high))
    return total if total.free_symbols else value_at(total, {})


def _extreme(function: Any) -> Callable[..., sympy.Expr]:
    # sympy compares every pair of arguments, slowly, unless told not to.
    return lambda *values: function(*values, evaluate=all(value.is_Rational for value in values))


_BINOMIAL = (_counting(sympy.binomial), 2, 2)
FUNCTIONS: dict[str, tuple[Callable[..., sympy.Expr], int, int]] = {
    "floor": (sympy.floor, 1, 1),
    **dict.fromkeys(("ceil", "ceiling"), (sympy.ceiling, 1, 1)),
    **dict.fromkeys(("abs", "Abs"), (sympy.Abs, 1, 1)),
    **dict.fromkeys(("min", "Min"), (_extreme(sympy.Min), 2, 20)),
    **dict.fromkeys(("max", "Max"), (_extreme(sympy.Max), 2, 20)),
    **dict.fromkeys(("binomial", "binom", "comb", "C"), _BINOMIAL),
    **dict.fromkeys(("harmonic", "H"), (_harmonic, 1, 2)),
    **dict.fromkeys(("fibonacci", "F"), (_counting(sympy.fibonacci), 1, 1)),
    **dict.fromkeys(("lucas", "L"), (_counting(sympy.lucas), 1, 1)),
    **dict.fromkeys(("ln", "log"), (_logarithm, 1, 2)),
    "factorial": (_counting(sympy.factorial), 1, 1),
    "sqrt": (lambda value: power(value, sympy.S.Half), 1, 1),
    "exp": (lambda value: power(sympy.E, value), 1, 1),
}
"""Each with its least and greatest number of arguments."""
CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "gamma": sympy.EulerGamma, "EulerGamma": sympy.EulerGamma}
