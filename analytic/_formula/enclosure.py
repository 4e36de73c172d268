"""Sure digits of an expression, at sizes where its exact value is too long to hold."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import sympy
from flint import acb, arb, fmpq, fmpz_poly

from analytic._formula.balls import precision, precisions, rounded
from analytic._formula.long_sums import SHORT, enclose_sum
from chains import ChainError, decimal
from chains._base.errors import TooLarge
from chains._documents.formulas import formula_text
from chains._expressions.evaluate import value_at
from chains._expressions.forms import Remainder, parts_of
from chains._expressions.meaning import Values, whole
from chains._numbers.convert import to_scalar

MAX_DIGITS = 100_000


def sure_decimal(expr: sympy.Expr, values: Values, digits: int) -> str:
    """The value as `chains.decimal` would give it."""
    if not isinstance(digits, int) or not 1 <= digits <= MAX_DIGITS:
        raise ChainError(f"digits must be a whole number from 1 to {MAX_DIGITS:,}, not {digits!r}.")
    with suppress(TooLarge):
        for bits in precisions(digits):
            with precision(bits):
                if text := rounded(enclose(expr, values), digits):
                    return text
    # No ball settles a value that is 0, infinite, or just halfway between two decimals.
    try:
        return decimal(value_at(expr, values), digits)
    except TooLarge:
        raise TooLarge(
            f"{digits} digits of {formula_text(expr)} cannot be made sure at this size, and its exact value is "
            "too long to hold. Try a smaller size, or `asymptotic`."
        ) from None


def enclose(expr: sympy.Expr, values: Values) -> arb:
    """A ball at the current precision. It is not finite where the expression has no finite real value.

    A value may itself be a ball, if no floor, condition or exponent depends on it.
    """
    if expr.is_Rational:
        return arb(fmpq(expr.p, expr.q))
    if expr.is_Symbol:
        return arb(values[expr.name])
    if expr in _CONSTANTS:
        return _CONSTANTS[expr]()
    match expr:
        case sympy.Piecewise():
            chosen = next((value for value, condition in expr.args if value_at(condition, values)), sympy.nan)
            return enclose(chosen, values)
        case sympy.floor() | sympy.ceiling() | Remainder():
            return enclose(value_at(expr, values), {})
        case sympy.Pow():
            return _power(enclose(expr.base, values), value_at(expr.exp, values))
        case sympy.Sum():
            term, index, low, high = parts_of(expr)
            first, last = (whole(to_scalar(value_at(end, values))) for end in (low, high))
            return enclose_sum(term, index, first, last, values, enclose)
        case sympy.RootSum():
            return _root_sum(expr, values)
        case sympy.CRootOf() if expr.is_real:
            return roots_of(expr.poly)[expr.index].real
    for kind in filter(lambda kind: isinstance(expr, kind), _COUNTING):
        *leading, count = (to_scalar(value_at(argument, values)) for argument in expr.args)
        return _COUNTING[kind](*(leading if kind is sympy.RisingFactorial else map(whole, leading)), whole(count))
    if type(expr) in _FUNCTIONS:
        return _FUNCTIONS[type(expr)](*(enclose(argument, values) for argument in expr.args))
    raise TooLarge(f"No enclosure of {formula_text(expr)} is known.")


def roots_of(polynomial: sympy.Poly) -> list[acb]:
    """The real roots come first, in order."""
    integral = fmpz_poly([int(c) for c in reversed(polynomial.clear_denoms()[1].all_coeffs())])
    return [root for root, multiplicity in integral.complex_roots() for _ in range(multiplicity)]


def _power(base: arb, exponent: sympy.Expr) -> arb:
    if not base.is_finite():  # even its 0th power has no value
        return base
    if exponent.is_Integer and base < 0:
        return (-1) ** (exponent.p % 2) * (-base) ** exponent.p
    if exponent.is_Rational and exponent > 0 and not exponent.is_Integer and base.contains(0):
        return arb(0).union(base.abs_upper() ** enclose(exponent, {}))  # a radicand that may be just 0
    return base ** (exponent.p if exponent.is_Integer else enclose(exponent, {}))


def _root_sum(total: sympy.RootSum, values: Values) -> arb:
    (x,), found = total.fun.variables, acb(0)
    for term in sympy.Add.make_args(sympy.expand_mul(total.fun.expr)):
        coefficient, powers = term.as_independent(x, as_Add=False)
        exponent = sum(value_at(f.as_base_exp()[1], values) for f in sympy.Mul.make_args(powers) if f != 1)
        found += enclose(coefficient, values) * sum(root ** int(exponent) for root in roots_of(total.poly))
    return found.real


def _harmonic(n: int, order: int = 1) -> arb:
    if n < 0:
        return arb("nan")
    if n <= SHORT:  # the zeta function is slow at the high precisions that a value of 0 leads to
        return sum((arb(j) ** -order for j in range(1, n + 1)), arb(0))
    if order == 1:
        return arb(n + 1).digamma() + arb.const_euler()
    return arb(order).zeta() - arb(order).zeta(n + 1)


def _binomial(n: int, k: int) -> arb:
    return arb(n + 1).gamma() * arb(k + 1).rgamma() * arb(n - k + 1).rgamma() if 0 <= k <= n else arb(0)


def _fibonacci(n: int) -> arb:
    golden = (1 + arb(5).sqrt()) / 2
    return (golden**n - (-1) ** int(n % 2) * golden**-n) / arb(5).sqrt()


_CONSTANTS: dict[sympy.Expr, Callable[[], arb]] = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.Catalan: arb.const_catalan,
    **dict.fromkeys((sympy.oo, -sympy.oo, sympy.zoo, sympy.nan), partial(arb, "nan")),
}
_COUNTING: dict[type, Callable[..., arb]] = {
    sympy.harmonic: _harmonic,
    sympy.binomial: _binomial,
    sympy.factorial: lambda n: arb(n + 1).gamma(),
    sympy.RisingFactorial: lambda x, n: arb(x).rising(n) if n >= 0 else arb("nan"),
    sympy.fibonacci: _fibonacci,
    sympy.lucas: lambda n: _fibonacci(n - 1) + _fibonacci(n + 1),
}
"""These take exact arguments."""
_FUNCTIONS: dict[type, Callable[..., arb]] = {
    sympy.Add: lambda *terms: sum(terms),
    sympy.Mul: lambda *factors: math.prod(factors),
    sympy.Abs: abs,
    sympy.Min: lambda first, *rest: first.min(_FUNCTIONS[sympy.Min](*rest)) if rest else first,
    sympy.Max: lambda first, *rest: first.max(_FUNCTIONS[sympy.Max](*rest)) if rest else first,
    sympy.exp: arb.exp,
    sympy.log: arb.log,
    sympy.gamma: arb.gamma,
    sympy.zeta: arb.zeta,
    sympy.erf: arb.erf,
    sympy.atan: arb.atan,
    sympy.besseli: lambda order, x: x.bessel_i(order),
}
