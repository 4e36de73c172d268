"""What a tree means: the one evaluator, which plays the rules, gives formulas their values and serves the checker."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NoReturn

from flint import fmpq, fmpq_poly

from chains._base.errors import ChainError, Undefined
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
from chains._numbers.arithmetic import limit_bits, power_modulo, quotient, rational, whole
from chains._numbers.functions import FUNCTIONS
from chains._numbers.limits import MAX_TERMS, too_large
from chains._numbers.ratio import Ratio, Scalar, balanced_sum

Values = Mapping[str, Scalar]
Evaluator = Callable[[Values], Any]
MAX_SUMMED_BITS = 2**29
LONG_SUM = 4096
ENCLOSING_TERMS = "terms of the enclosing sums"


class NotRational(ChainError):
    """The expression holds something, such as pi or a root, that rational arithmetic cannot evaluate."""


@lru_cache(maxsize=4096)
def evaluator(expr: Expr) -> Evaluator:
    """Return a function from values by name to a scalar or a bool. It raises Undefined where there is no value.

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
        case Call(function, arguments) if function in _EXACT:
            return _applied(_EXACT[function], arguments)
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
    """Return the evaluator of a sum or product, split in halves so that a long one does not nest deeply."""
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
        inside, sums, length = {**values, ENCLOSING_TERMS: terms}, [], 0
        if len(indices) > LONG_SUM:  # a few terms show at once what adding them would show slowly
            stride = len(indices) // 16 | 1
            lengths = [_length(term({**inside, index: k})) for k in indices[::stride]]
            _limit_length(stride * sum(map(min, pairwise(lengths))))
        blocks = (indices[i : i + 256] for i in range(0, len(indices), 256))
        for block in blocks:
            summands = [term({**inside, index: k}) for k in block]
            _limit_length(length := length + len(block) * _length(summands[-1]))
            sums.append(balanced_sum(summands))
        return balanced_sum(sums)

    return evaluate


def _limit_length(bits: int) -> None:
    if bits > MAX_SUMMED_BITS:
        raise too_large("a sum whose terms are too long in all")


def _length(value: Scalar) -> int:
    return 0 if type(value) is Ratio else value.numerator.bit_length() + value.denominator.bit_length()


def _no_value() -> NoReturn:
    raise Undefined("it has no value there")


def _root_powers(exponent: Scalar, *coefficients: Scalar) -> Scalar:
    """Return the sum of x**exponent over the roots of a polynomial, constant term first: a trace, so rational."""
    modulus = fmpq_poly(list(coefficients))
    rest = power_modulo(fmpq_poly([0, 1]), whole(exponent), modulus)
    return (rest * modulus.derivative() % modulus)[modulus.degree() - 1] / modulus[modulus.degree()]


def _power(base: Scalar, exponent: Scalar) -> Scalar:
    if type(exponent) is Ratio or exponent.denominator != 1:
        raise NotRational("it has a power that is not whole")
    exponent = whole(exponent)
    if type(base) is Ratio:
        return base**exponent
    if base in (1, -1):
        return base ** (exponent % 2)
    limit_bits(abs(exponent) * (max(abs(base.numerator), base.denominator).bit_length() - 1))
    value = (base if abs(exponent) < 64 else fmpq(base)) ** abs(exponent)
    return value if exponent >= 0 else quotient(1, value)


def _comparison(test: Callable[[Any, Any], bool]) -> Callable[[Scalar, Scalar], bool]:
    return lambda a, b: test(a, b) if type(a) is int is type(b) else test(rational(a - b), 0)


_OPERATIONS: dict[type, Callable[..., Any]] = {Neg: operator.neg, Div: quotient, Pow: _power, Not: operator.not_}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
}
_EXACT: dict[str, Callable[..., Any]] = {
    # A function with nothing to check is called directly, since rules call floor and min in every state.
    **{
        name: row.value if row.whole_from is not None or row.bits else row.exact
        for name, row in FUNCTIONS.items()
        if row.exact
    },
    "root_powers": _root_powers,
    "undefined": _no_value,
}
