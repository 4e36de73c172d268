"""The evaluator of `_expressions/meaning.py`, for many states at once in machine integers.

Every array carries a bound on its entries, so an overflow is seen before it happens.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from chains._base.errors import ChainError
from chains._expressions.meaning import Values, evaluator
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
    is_condition,
)
from chains._numbers.ratio import Ratio, Scalar

LARGEST = 2**62
UNROLLED_POWERS = range(1, 9)


class Unsure(Exception):
    """A value is undefined, or holds a symbol, or may not fit in a word."""


class Integers(NamedTuple):
    """An array, or one int for all the rows. No entry is beyond the bound, in either direction."""

    values: Any
    bound: int


class FractionArray(NamedTuple):
    """Fractions with positive bottoms, which need not be in lowest terms."""

    top: Integers
    bottom: Integers = Integers(1, 1)


Columns = Mapping[str, FractionArray]
ArrayEvaluator = Callable[[Columns, np.ndarray], Any]
"""From the names' values and a mask of the rows that matter, to Fractions or a mask. Other rows hold anything."""


def bounded(values: Any, bound: int) -> Integers:
    if bound >= LARGEST:
        raise Unsure
    return Integers(values, bound)


def measured(values: np.ndarray) -> Integers:
    return bounded(values, int(np.abs(values).max(initial=0)))


def whole(number: FractionArray, live: np.ndarray) -> Integers:
    if _is_one(number.bottom):
        return number.top
    _insist(number.top.values % number.bottom.values == 0, live)
    return _floor(number).top


def lowest_terms(number: FractionArray) -> FractionArray:
    if _is_one(number.bottom):
        return number
    top, bottom = number
    gcd: Any = math.gcd if type(top.values) is int is type(bottom.values) else np.gcd
    common = gcd(top.values, bottom.values)
    return FractionArray(Integers(top.values // common, top.bound), Integers(bottom.values // common, bottom.bound))


def taken(number: FractionArray, rows: np.ndarray) -> FractionArray:
    return FractionArray(
        *(Integers(part.values[rows], part.bound) if np.ndim(part.values) else part for part in number)
    )


def less_by_row(
    number: FractionArray, parts: FractionArray, live: np.ndarray, rows: np.ndarray, size: int
) -> FractionArray:
    """Subtract each live part from its row of the number. The parts of one row must share their bottom."""
    (top, bottom), rows = taken(parts, live), rows[live]
    tops = np.zeros(size, np.int64)
    np.subtract.at(tops, rows, top.values)
    if type(bottom.values) is not int:
        bottoms = np.ones(size, np.int64)
        bottoms[rows] = bottom.values
        if (bottoms[rows] != bottom.values).any():
            raise Unsure
        bottom = Integers(bottoms, bottom.bound)
    return _sum(number, FractionArray(bounded(tops, top.bound * int(np.bincount(rows, minlength=1).max())), bottom))


def array_evaluator(expr: Expr, parameters: Values) -> ArrayEvaluator:
    """Return an evaluator that gives each row that matters the value that `evaluator` would, or raises Unsure."""
    if expr.names <= parameters.keys():
        return _constant(expr, parameters)
    parts = [array_evaluator(part, parameters) for part in expr.parts]
    match expr:
        case Name(name):
            return lambda columns, live: columns[name]
        case Add() | Mul():
            return _folded(_sum if isinstance(expr, Add) else _product, parts)
        case Pow(_, Number(int(exponent))) if exponent in UNROLLED_POWERS:
            return lambda columns, live: reduce(_product, [parts[0](columns, live)] * exponent)
        case Neg():
            return lambda columns, live: _negated(parts[0](columns, live))
        case Not():
            return lambda columns, live: ~parts[0](columns, live)
        case Div():
            return lambda columns, live: _quotient(parts[0](columns, live), parts[1](columns, live), live)
        case Call("mod"):
            return lambda columns, live: _remainder(parts[0](columns, live), parts[1](columns, live), live)
        case Call(function) if function in _UNARY:
            return lambda columns, live: _UNARY[function](parts[0](columns, live))
        case Call("min" | "max" as function):
            test = _RELATIONS["<" if function == "min" else ">"]
            return _folded(lambda a, b: _chosen(_compared(test, a, b), a, b), parts)
        case Compare(relation):
            return _folded(lambda a, b: _compared(_RELATIONS[relation], a, b), parts)
        case If():
            return _conditional(*parts)
        case And() | Or():
            return _connective(parts, isinstance(expr, Or))
    return _row_by_row(expr, parameters)


def _constant(expr: Expr, parameters: Values) -> ArrayEvaluator:
    try:
        value = evaluator(expr)(parameters)
        constant = (
            np.bool_(value) if type(value) is bool else FractionArray(*(Integers(n, abs(n)) for n in _pair(value)))
        )
    except (ChainError, Unsure):  # it may lie in a branch that is never taken
        return _row_by_row(expr, parameters)
    return lambda columns, live: constant


def _row_by_row(expr: Expr, parameters: Values) -> ArrayEvaluator:
    """Return an evaluator that calls the plain one, once for each distinct row."""
    names = sorted(expr.names - parameters.keys())

    def evaluate(columns: Columns, live: np.ndarray) -> Any:
        entries = np.array([columns[name].top.values[live] for name in names]).reshape(len(names), live.sum())
        rows = [*map(tuple, entries.T.tolist())]
        try:
            known = {row: evaluator(expr)({**parameters, **dict(zip(names, row, strict=True))}) for row in set(rows)}
        except ChainError:
            raise Unsure from None
        pairs = np.ones((len(live), 2), np.int64)
        pairs[live] = np.reshape([_pair(known[row]) for row in rows], (-1, 2))
        return pairs[:, 0] != 0 if is_condition(expr) else FractionArray(measured(pairs[:, 0]), measured(pairs[:, 1]))

    return evaluate


def _pair(value: Scalar) -> tuple[int, int]:
    if type(value) is Ratio or max(abs(value.numerator), value.denominator) >= LARGEST:
        raise Unsure
    return int(value.numerator), int(value.denominator)


def _folded(function: Callable[[Any, Any], Any], parts: list[ArrayEvaluator]) -> ArrayEvaluator:
    return lambda columns, live: reduce(function, [part(columns, live) for part in parts])


def _conditional(condition: ArrayEvaluator, then: ArrayEvaluator, otherwise: ArrayEvaluator) -> ArrayEvaluator:
    def evaluate(columns: Columns, live: np.ndarray) -> FractionArray:
        holds = condition(columns, live)
        return _chosen(holds, then(columns, live & holds), otherwise(columns, live & ~holds))

    return evaluate


def _connective(parts: list[ArrayEvaluator], decisive: bool) -> ArrayEvaluator:
    def evaluate(columns: Columns, live: np.ndarray) -> np.ndarray:
        undecided = live
        for part in parts:
            holds = part(columns, undecided)
            undecided = undecided & (~holds if decisive else holds)
        return ~undecided if decisive else undecided

    return evaluate


def _insist(holds: Any, live: np.ndarray) -> None:
    if not np.all(holds) and (live & np.logical_not(holds)).any():
        raise Unsure


def _is_one(a: Integers) -> bool:
    return type(a.values) is int and a.values == 1


def _times(a: Integers, b: Integers) -> Integers:
    if _is_one(a) or _is_one(b):
        return b if _is_one(a) else a
    return bounded(a.values * b.values, a.bound * b.bound)


def _aligned(a: FractionArray, b: FractionArray) -> tuple[Integers, Integers, Integers]:
    """Return both tops over one bottom, and that bottom."""
    first, second = a.bottom, b.bottom
    if type(first.values) is int is type(second.values):
        if first.values == second.values:
            return a.top, b.top, first
        common = math.gcd(first.values, second.values)
        first, second = (Integers(n.values // common, n.values // common) for n in (first, second))
    return _times(a.top, second), _times(b.top, first), _times(a.bottom, second)


def _sum(a: FractionArray, b: FractionArray) -> FractionArray:
    left, right, bottom = _aligned(a, b)
    return FractionArray(bounded(left.values + right.values, left.bound + right.bound), bottom)


def _negated(a: FractionArray) -> FractionArray:
    return FractionArray(Integers(-a.top.values, a.top.bound), a.bottom)


def _product(a: FractionArray, b: FractionArray) -> FractionArray:
    return FractionArray(_times(a.top, b.top), _times(a.bottom, b.bottom))


def _quotient(a: FractionArray, b: FractionArray, live: np.ndarray) -> FractionArray:
    divisor = b.top.values
    if np.all(divisor > 0):
        return _product(a, FractionArray(b.bottom, b.top))
    _insist(divisor != 0, live)
    top = Integers(np.sign(divisor) * b.bottom.values, b.bottom.bound)
    return _product(a, FractionArray(top, Integers(np.maximum(abs(divisor), 1), max(b.top.bound, 1))))


def _floor(a: FractionArray) -> FractionArray:
    least = a.bottom.values if type(a.bottom.values) is int else 1
    return FractionArray(Integers(a.top.values // a.bottom.values, -(-a.top.bound // least)))


def _remainder(a: FractionArray, b: FractionArray, live: np.ndarray) -> FractionArray:
    top, divisor, bottom = _aligned(a, b)
    _insist(divisor.values != 0, live)
    return FractionArray(Integers(top.values % (divisor.values + (divisor.values == 0)), divisor.bound), bottom)


def _compared(test: np.ufunc, a: FractionArray, b: FractionArray) -> np.ndarray:
    left, right, _ = _aligned(a, b)
    return test(left.values, right.values)


def _chosen(holds: np.ndarray, a: FractionArray, b: FractionArray) -> FractionArray:
    def either(x: Integers, y: Integers) -> Integers:
        if type(x.values) is int is type(y.values) and x.values == y.values:
            return x
        return Integers(np.where(holds, x.values, y.values), max(x.bound, y.bound))

    return FractionArray(either(a.top, b.top), either(a.bottom, b.bottom))


_UNARY: dict[str, Callable[[FractionArray], FractionArray]] = {
    "floor": _floor,
    "ceil": lambda a: _negated(_floor(_negated(a))),
    "abs": lambda a: FractionArray(Integers(abs(a.top.values), a.top.bound), a.bottom),
}
_RELATIONS: dict[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
