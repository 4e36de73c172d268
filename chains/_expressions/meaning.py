"""What a tree means: the one evaluator, which plays the rules, gives formulas their values and serves the checker."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NoReturn

from flint import fmpq, fmpq_poly, fmpz

from chains._base.errors import ChainError, Undefined
from chains._expressions.limits import MAX_BITS, MAX_TERMS, too_large
from chains._expressions.tree import (
    Add,
    And,
    Call,
    Compare,
    Div,
    Expr,
    If,
    Mul,
    Name,
    Neg,
    Not,
    Number,
    Or,
    Pow,
    Sum,
    Truth,
)
from chains._numbers.ratio import Number as Rational
from chains._numbers.ratio import Ratio, Scalar, balanced_sum, divide, symbols_of

Values = Mapping[str, Scalar]
Evaluator = Callable[[Values], Any]
MAX_SUMMED_BITS = 2**29
ENCLOSING_TERMS = "terms of the enclosing sums"


class NotRational(ChainError):
    """The expression holds something, such as pi or a root, that rational arithmetic cannot evaluate."""


@lru_cache(maxsize=4096)
def evaluator(expr: Expr) -> Evaluator:
    """A function from values by name to a scalar or a bool. It raises Undefined where there is no value.

    >>> evaluator(Name("n") / 4 + 1)({"n": 2})
    3/2
    """
    match expr:
        case Number(constant) | Truth(constant):
            return lambda values: constant
        case Name(name):
            return operator.itemgetter(name)
        case Add((left, Neg(right))):
            return _applied(operator.sub, [left, right])
        case Add(terms):
            return _folded(operator.add, terms, 0)
        case Mul(factors):
            return _folded(operator.mul, factors, 1)
        case Neg() | Div() | Pow() | Not():
            return _applied(_OPERATIONS[type(expr)], expr.parts)
        case Compare(relation, left, right):
            return _applied(_COMPARISONS[relation], [left, right])
        case Call(function, arguments) if function in FUNCTIONS:
            return _applied(FUNCTIONS[function], arguments)
        case Call(function):
            raise NotRational(f"{function} cannot be evaluated in rational arithmetic")
        case If():
            condition, then, otherwise = map(evaluator, expr.parts)
            return lambda values: then(values) if condition(values) else otherwise(values)
        case And(conditions) | Or(conditions):
            return _connective([*map(evaluator, conditions)], isinstance(expr, Or))
        case Sum():
            return _summation(expr)
    raise TypeError(f"{expr!r} is not an expression")


def _applied(function: Callable[..., Any], arguments: Sequence[Expr]) -> Evaluator:
    parts = [*map(evaluator, arguments)]
    if len(parts) != 2:
        return lambda values: function(*[part(values) for part in parts])
    first, second = parts
    if isinstance(arguments[1], Number):
        constant = arguments[1].value
        return lambda values: function(first(values), constant)
    return lambda values: function(first(values), second(values))


def _folded(function: Callable[[Any, Any], Any], parts: tuple[Expr, ...], neutral: int) -> Evaluator:
    """In halves, so that a long sum does not nest deeply."""
    if len(parts) < 2:
        return evaluator(parts[0] if parts else Number(neutral))
    half, join = len(parts) // 2, Add if function is operator.add else Mul
    return _applied(function, parts if len(parts) == 2 else [join(parts[:half]), join(parts[half:])])


def _connective(parts: list[Evaluator], decisive: bool) -> Evaluator:
    def evaluate(values: Values) -> bool:
        failure = None
        for part in parts:
            try:
                if part(values) == decisive:
                    return decisive
            except Undefined as error:
                failure = error
        if failure is not None:
            raise failure
        return not decisive

    return evaluate


def _summation(total: Sum) -> Evaluator:
    index, (term, first, last) = total.index, map(evaluator, total.parts)

    def evaluate(values: Values) -> Scalar:
        indices = range(whole(first(values)), whole(last(values)) + 1)
        terms = whole(values.get(ENCLOSING_TERMS, 1)) * max(indices.stop - indices.start, 0)
        if terms > MAX_TERMS:
            raise too_large(f"a sum of over {MAX_TERMS:,} terms")
        blocks = (indices[i : i + 256] for i in range(0, len(indices), 256))
        inside, sums, length = {**values, ENCLOSING_TERMS: terms}, [], 0
        for block in blocks:
            summands = [term({**inside, index: k}) for k in block]
            if (length := length + len(block) * _length(summands[-1])) > MAX_SUMMED_BITS:
                raise too_large("a sum whose terms are too long in all")
            sums.append(balanced_sum(summands))
        return balanced_sum(sums)

    return evaluate


def _length(value: Scalar) -> int:
    return 0 if type(value) is Ratio else value.numerator.bit_length() + value.denominator.bit_length()


def _quotient(top: Scalar, bottom: Scalar) -> Scalar:
    if not bottom:
        raise Undefined("it divides by zero")
    return divide(top, bottom)


def _remainder(a: Scalar, b: Scalar) -> Scalar:
    return a % b if b and type(a) is int is type(b) else a - b * _floor(_quotient(a, b))


def _no_value() -> NoReturn:
    raise Undefined("it has no value there")


def _root_powers(exponent: Scalar, *coefficients: Scalar) -> Scalar:
    """The sum of x**exponent over the roots of a polynomial, constant term first: a trace, which is rational."""
    modulus = fmpq_poly(list(coefficients))
    rest = power_modulo(fmpq_poly([0, 1]), whole(exponent), modulus)
    return (rest * modulus.derivative() % modulus)[modulus.degree() - 1] / modulus[modulus.degree()]


def power_modulo(base: fmpq_poly, exponent: int, modulus: fmpq_poly) -> fmpq_poly:
    _limit(abs(exponent) * 8)
    base, result = base.xgcd(modulus)[1] if exponent < 0 else base, fmpq_poly(1)
    for bit in bin(abs(exponent))[2:]:
        result = result * result * (base if bit == "1" else 1) % modulus
    return result


def whole(value: Scalar) -> int:
    if type(value) is int:
        return value
    value = _number(value)
    if value.denominator != 1:
        raise Undefined(f"it needs a whole number where it has {str(value)[:80]}")
    return int(value.numerator)


def _number(value: Scalar) -> Rational:
    if type(value) is Ratio:
        degrees = zip(symbols_of(value.top), value.top.degrees(), value.bottom.degrees(), strict=True)
        symbols = sorted(str(symbol) for symbol, above, below in degrees if above or below)
        raise ChainError(f"it depends on the value of {' and '.join(symbols)}, so give that a number")
    return value


def _limit(bits: float) -> None:
    if bits > MAX_BITS:
        raise too_large("a number of over ten million digits")


def _natural(value: Scalar, bits_each: int) -> int:
    if whole(value) < 0:
        raise Undefined(f"it needs a number from 0 up where it has {value}")
    _limit(whole(value) * bits_each)
    return whole(value)


def _power(base: Scalar, exponent: Scalar) -> Scalar:
    if type(exponent) is Ratio or exponent.denominator != 1:
        raise NotRational("it has a power that is not whole")
    exponent = whole(exponent)
    if type(base) is Ratio:
        return base**exponent
    if base in (1, -1):
        return base ** (exponent % 2)
    _limit(abs(exponent) * (max(abs(base.numerator), base.denominator).bit_length() - 1))
    value = (base if abs(exponent) < 64 else fmpq(base)) ** abs(exponent)
    return value if exponent >= 0 else _quotient(1, value)


def _binomial(top: Scalar, bottom: Scalar) -> Scalar:
    n, k = whole(top), whole(bottom)
    if not 0 <= k <= n:
        return 0
    _limit(min(n, min(k, n - k) * n.bit_length()))
    return int(fmpz.bin_uiui(n, k)) if n < 2**62 else math.comb(n, k)


_LAST_HARMONIC = [(0, fmpq(0))]
"""A walk asks for one harmonic number after another. The pair is replaced whole, so threads may share it."""


def _harmonic(top: Scalar, order: Scalar = 1) -> Scalar:
    n = _natural(top, 16 * abs(whole(order)))  # more than its length, since it is slow to compute
    if order != 1:
        return balanced_sum([fmpq(k) ** -whole(order) for k in range(1, n + 1)])
    last, value = _LAST_HARMONIC[0]
    value = sum((fmpq(1, k + 1) for k in range(last, n)), value) if 0 <= n - last <= 4 else fmpq.harmonic(n)
    _LAST_HARMONIC[0] = n, value
    return value


def _fibonacci(index: Scalar) -> int:
    n = whole(index)
    return int(fmpz.fib_ui(_natural(abs(n), 1))) * (-1 if n < 0 and n % 2 == 0 else 1)


def _floor(value: Scalar) -> int:
    number = _number(value)
    return int(number.numerator // number.denominator)


def _comparison(test: Callable[[Any, Any], bool]) -> Callable[[Scalar, Scalar], bool]:
    return lambda a, b: test(a, b) if type(a) is int is type(b) else test(_number(a - b), 0)


_OPERATIONS: dict[type, Callable[..., Any]] = {Neg: operator.neg, Div: _quotient, Pow: _power, Not: operator.not_}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "floor": _floor,
    "ceil": lambda x: -_floor(-x),
    "mod": _remainder,
    "abs": lambda x: abs(_number(x)),
    "min": lambda *xs: min(map(_number, xs)),
    "max": lambda *xs: max(map(_number, xs)),
    "binomial": _binomial,
    "factorial": lambda n: int(fmpz.fac_ui(_natural(n, 20))),
    "rising": lambda x, n: math.prod(x + k for k in range(_natural(n, 1000))),
    "harmonic": _harmonic,
    "fibonacci": _fibonacci,
    "lucas": lambda n: _fibonacci(n - 1) + _fibonacci(n + 1),
    "root_powers": _root_powers,
    "undefined": _no_value,
}
"""`mod` is Python's %. binomial(n, k) is 0 unless 0 <= k <= n. `harmonic` may take an order as well."""
