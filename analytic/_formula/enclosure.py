"""Enclose an expression at a size where its exact value is too long to hold, or over a whole range of sizes."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import sympy
from flint import acb, arb, fmpq, fmpz_poly

from analytic._formula.balls import precision, precisions, rounded
from analytic._formula.intervals import WHOLE_LINE, ClosedInterval, hull
from analytic._formula.long_sums import enclose_sum
from chains import ChainError, decimal
from chains._base.errors import TooLarge, Undefined
from chains._documents.formulas import formula_text
from chains._expressions.evaluate import value_at
from chains._expressions.forms import parts_of
from chains._expressions.meaning import Values
from chains._numbers.arithmetic import whole
from chains._numbers.convert import to_scalar
from chains._numbers.functions import Function
from chains._numbers.sympy_functions import function_of

MAX_DIGITS = 100_000
MAX_COUNT = 2**4096


def sure_decimal(expr: sympy.Expr, values: Values, digits: int) -> str:
    """Return the digits that `chains.decimal` would give for the value, without computing it exactly if possible."""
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
    """Return a ball at the current precision. It is not finite where the expression has no finite real value.

    A value may itself be a ball, if no floor, condition or exponent depends on it.
    """
    return _enclosed(expr, values)


def enclose_over(expr: sympy.Expr, variable: sympy.Symbol, low: int, high: int) -> ClosedInterval:
    """Return an interval that holds every value from `low` to `high`. It is the whole line if no better is known."""
    with precision(64 + 3 * high.bit_length()), suppress(TooLarge, Undefined):
        return hull([_enclosed(expr, {variable.name: hull([low, high])})])
    return WHOLE_LINE


def _enclosed(expr: sympy.Expr, values: Mapping[str, Any]) -> Any:
    """Return a ball, or a ClosedInterval if the expression depends on a value that is one."""
    if expr.is_Rational:
        return arb(fmpq(expr.p, expr.q))
    if expr.is_Symbol:
        return value if isinstance(value := values[expr.name], ClosedInterval) else arb(value)
    if not expr.args and expr in _CONSTANTS:
        return _CONSTANTS[expr]()
    if expr.is_Add or expr.is_Mul:
        return (sum if expr.is_Add else math.prod)(_enclosed(part, values) for part in expr.args)
    if row := function_of(expr):
        return (_function_over_range if _ranges(expr, values) else _function)(row, expr, values)
    match expr:
        case sympy.Piecewise():
            cases = [_enclosed(value, values) for value in _possible_cases(expr, values)]
            return hull(cases) if cases[1:] else cases[0] if cases else arb("nan")
        case sympy.Pow() | sympy.exp() if _ranges(expr, values):
            return _power_over_range(expr.base, expr.exp, values)
        case _ if _ranges(expr, values):
            return WHOLE_LINE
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
    if type(expr) in _SPECIAL_FUNCTIONS:
        return _SPECIAL_FUNCTIONS[type(expr)](*(enclose(argument, values) for argument in expr.args))
    raise TooLarge(f"No enclosure of {formula_text(expr)} is known.")


def _ranges(expr: sympy.Basic, values: Mapping[str, Any]) -> bool:
    """Tell whether the expression depends on a value that is a ClosedInterval."""
    names = [name for name, value in values.items() if isinstance(value, ClosedInterval)]
    return bool(names) and any(symbol.name in names for symbol in expr.free_symbols)


def _function(row: Function, expr: sympy.Expr, values: Values) -> arb:
    if row.ball is None or (row.is_whole and not row.is_counting):  # no ball settles a floor at a whole number
        if (value := value_at(expr, values)).func == expr.func:
            raise TooLarge(f"No enclosure of {formula_text(expr)} is known.")
        return enclose(value, {})
    reals = len(expr.args) if row.whole_from is None else row.whole_from
    balls = [enclose(argument, values) for argument in expr.args[:reals]]
    counts = [whole(to_scalar(value_at(argument, values))) for argument in expr.args[reals:]]
    try:
        return row.ball(*row.checked((*balls, *counts)))
    except Undefined:
        return arb("nan")


def _function_over_range(row: Function, expr: sympy.Expr, values: Mapping[str, Any]) -> ClosedInterval:
    """Enclose an increasing function by its values at the two ends."""
    if isinstance(expr, sympy.binomial):
        return hull([_enclosed(_in_factorials(*expr.args), values)])
    spans = [hull([_enclosed(argument, values)]) for argument in expr.args]
    first, others = spans[0], expr.args[1:]
    if row.increasing_from is None or WHOLE_LINE in spans or not first.low >= row.increasing_from:
        return WHOLE_LINE
    if row.whole_from is None and row.ball:
        return hull([row.ball(*(span.low for span in spans)), row.ball(*(span.high for span in spans))])
    ends = first.low.floor(), first.high.ceil()
    fits = all(end.is_exact() and abs(end) < MAX_COUNT for end in ends)
    if not (fits and row.is_counting and all(part.is_Integer for part in others)):
        return WHOLE_LINE
    ball = row.ball or (lambda *counts: arb(row.value(*counts)))
    return hull(ball(*row.checked((int(end.unique_fmpz()), *map(int, others)))) for end in ends)


@lru_cache(maxsize=64)
def _in_factorials(n: sympy.Expr, k: sympy.Expr) -> sympy.Expr:
    """Write C(n, k) as it is in Pascal's triangle. Outside it, one of the factorials has no finite enclosure."""
    top, *bottoms = (sympy.factorial(part, evaluate=False) for part in (n, k, n - k))
    return sympy.Mul(top, *(sympy.Pow(part, -1, evaluate=False) for part in bottoms), evaluate=False)


def _possible_cases(expr: sympy.Piecewise, values: Mapping[str, Any]) -> Iterator[sympy.Expr]:
    def settled(relation: sympy.Rel) -> sympy.Basic:
        difference = hull([_enclosed(relation.lhs - relation.rhs, values)])
        return relation.func(difference.sign, 0) if difference.sign or difference.low == difference.high else relation

    for value, condition in expr.args:
        if _ranges(condition, values):
            holds = condition.replace(lambda part: part.is_Relational, settled)
        else:
            holds = sympy.true if value_at(condition, values) else sympy.false
        if holds != sympy.false:
            yield value
        if holds == sympy.true:
            return


def roots_of(polynomial: sympy.Poly) -> list[acb]:
    """Enclose all the roots of a polynomial. The real ones come first, in order."""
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


def _power_over_range(base: sympy.Expr, exponent: sympy.Expr, values: Mapping[str, Any]) -> ClosedInterval:
    span = hull([_enclosed(base, values)])
    if exponent.is_Integer and (exponent > 0 or span.sign):
        return hull([_power(span.low, exponent), _power(span.high, exponent), *([] if span.sign else [0])])
    if not span.sign:
        return WHOLE_LINE
    logarithm = hull(abs(end).log() for end in (span.low, span.high)) * _enclosed(exponent, values)
    size = WHOLE_LINE if logarithm == WHOLE_LINE else hull([logarithm.low.exp(), logarithm.high.exp()])
    return size if span.sign > 0 else size * hull([-1, 1])


def _root_sum(total: sympy.RootSum, values: Values) -> arb:
    (x,), found = total.fun.variables, acb(0)
    for term in sympy.Add.make_args(sympy.expand_mul(total.fun.expr)):
        coefficient, powers = term.as_independent(x, as_Add=False)
        exponent = sum(value_at(f.as_base_exp()[1], values) for f in sympy.Mul.make_args(powers) if f != 1)
        found += enclose(coefficient, values) * sum(root ** int(exponent) for root in roots_of(total.poly))
    return found.real


_CONSTANTS: dict[sympy.Expr, Callable[[], arb]] = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.Catalan: arb.const_catalan,
    **dict.fromkeys((sympy.oo, -sympy.oo, sympy.zoo, sympy.nan), partial(arb, "nan")),
}
_SPECIAL_FUNCTIONS: dict[type, Callable[..., arb]] = {
    sympy.exp: arb.exp,
    sympy.gamma: arb.gamma,
    sympy.zeta: arb.zeta,
    sympy.erf: arb.erf,
    sympy.atan: arb.atan,
    sympy.besseli: lambda order, x: x.bessel_i(order),
}
"""Limits and expansions may hold these, though no text can."""
