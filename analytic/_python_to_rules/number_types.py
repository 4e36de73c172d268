"""Python's types of number, followed through the code.

Rules compute exactly, and floats and numpy's booleans do not. Where the difference could steer the game, the function
is refused.
"""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from analytic._python_to_rules.algebra import Expr, constant, is_whole
from analytic._python_to_rules.values import Unreadable
from chains._expressions import tree

SHORT_FLOAT = 2**32
"""A binary fraction with a numerator up to this leaves room to be added and multiplied without rounding."""


class NumberType(IntEnum):
    INTEGER = 0
    BOOLEAN = 1
    FRACTION = 2
    """A Fraction or a sympy expression, with which arithmetic is exact."""
    EXACT_FLOAT = 3
    """A float such as 0.5 or k/4, which has lost nothing."""
    ROUNDED_FLOAT = 4
    """A float such as 0.1 or k/n. One rounding keeps its whole part, and its order among floats."""
    SIGNED_FLOAT = 5
    """A float such as 1 - k/n, of which only the sign is sure."""
    INEXACT_FLOAT = 6
    """A result of arithmetic on rounded floats: 0.7*90 is below 63. It may be a probability or a cost."""


@dataclass(frozen=True)
class Typed:
    """A number of another type than `int`. A bare tree is an integer, or a boolean if it is a condition."""

    value: Expr
    type: NumberType


def typed(value: Expr, kind: NumberType) -> Expr | Typed:
    return Typed(value, kind) if kind else value


def type_of(value: Any) -> NumberType:
    if isinstance(value, Typed):
        return value.type
    return NumberType.BOOLEAN if isinstance(value, Expr) and tree.is_condition(value) else NumberType.INTEGER


def common_type(kinds: Iterable[NumberType]) -> NumberType:
    """Return a type that is safe to assume of a value that may have any of these."""
    found = set(kinds)
    is_mixed = NumberType.FRACTION in found and max(found) > NumberType.FRACTION
    return NumberType.INEXACT_FLOAT if is_mixed else max(found)


def float_type(value: Expr) -> NumberType:
    """Return the type of the float that is nearest to an exact value."""
    return NumberType.EXACT_FLOAT if _is_binary(value) else NumberType.ROUNDED_FLOAT


def result_type(operator: type[ast.operator], kinds: list[NumberType], result: Expr) -> NumberType:
    """Return the type of the result of any operation but a power of integers or floats."""
    kind = common_type(kinds)
    if kind == NumberType.FRACTION:
        return NumberType.INTEGER if operator is ast.FloorDiv else kind
    if kind >= NumberType.ROUNDED_FLOAT:
        if operator in (ast.FloorDiv, ast.Mod):
            raise _rounding_decides()
        keeps_sign = NumberType.SIGNED_FLOAT if operator in (ast.Mult, ast.Div) else NumberType.ROUNDED_FLOAT
        return NumberType.SIGNED_FLOAT if kind <= keeps_sign else NumberType.INEXACT_FLOAT
    if operator is ast.Div:
        return float_type(result)
    if kind == NumberType.BOOLEAN and not (operator is ast.Mult and min(kinds) == kind):
        return NumberType.INTEGER
    return kind


def power_type(kinds: list[NumberType], base: Expr, exponent: Expr, may_be_negative: bool) -> NumberType:
    """Return the type of a power. Even of integers it is a float if the exponent is negative."""
    if kinds[1] <= NumberType.BOOLEAN:
        if kinds[0] == NumberType.FRACTION:
            return NumberType.FRACTION
        if kinds[0] <= NumberType.BOOLEAN and not may_be_negative:
            return NumberType.INTEGER
        size = constant(base)
        if kinds[0] <= NumberType.EXACT_FLOAT and size and _is_power_of_two(size.numerator * size.denominator):
            return NumberType.ROUNDED_FLOAT if exponent.names else NumberType.EXACT_FLOAT
        if kinds[0] == NumberType.EXACT_FLOAT and constant(exponent) in (0, 1, 2):
            return NumberType.EXACT_FLOAT
    return NumberType.INEXACT_FLOAT


def require_comparable(*values: Any) -> None:
    """Refuse numbers that Python may compare, or round to a whole number, otherwise than exact arithmetic does."""
    kinds = {type_of(value) for value in values}
    fractions = [value.value for value in values if type_of(value) == NumberType.FRACTION]
    # Fraction(19, 20) > 0.95 is true, since a Fraction is compared with the float's own binary value.
    meets_fraction = NumberType.ROUNDED_FLOAT in kinds and not all(map(_is_binary, fractions))
    asks_sign = any(value == tree.ZERO or value == Typed(tree.ZERO, NumberType.EXACT_FLOAT) for value in values)
    if NumberType.INEXACT_FLOAT in kinds or meets_fraction or (NumberType.SIGNED_FLOAT in kinds and not asks_sign):
        raise _rounding_decides()


def _rounding_decides() -> Unreadable:
    return Unreadable("the rounding of floats may decide this. Compute it in whole numbers, or with Fraction alone")


def _is_binary(value: Expr) -> bool:
    """Tell whether the form of a value shows that a float holds it exactly."""
    match value:
        case tree.Number(number):
            return _is_power_of_two(number.denominator) and abs(number.numerator) <= SHORT_FLOAT
        case tree.Div(top, tree.Number(int(bottom))):
            return _is_binary(top) and _is_power_of_two(bottom)
        case tree.Add() | tree.Mul() | tree.Neg():
            return all(map(_is_binary, value.parts))
    return is_whole(value, ())


def _is_power_of_two(number: Any) -> bool:
    return abs(int(number)).bit_count() == 1
