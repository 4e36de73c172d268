"""Floats that remember the fraction that they stand for.

Both are computed. Where they would lead the game different ways, rounding decides it, and it is refused.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np
import sympy
from flint import fmpq
from sympy.core.sympify import converter

from chains._base.errors import ChainError
from chains._numbers.convert import to_scalar
from chains._numbers.floats import recover
from chains._numbers.ratio import Scalar
from chains._simulation.values.booleans import note_numpy
from chains._simulation.values.context import ARITHMETIC, COMPARISONS, StandIn, refuse

DRIFTED = 2
"""A float that has been rounded so often may not be the one that is nearest to its fraction."""


class ExactFloat(float):
    __slots__ = ("exact",)
    exact: Fraction

    def __new__(cls, rounded: float, exact: Fraction) -> ExactFloat:
        self = super().__new__(cls, rounded)
        self.exact = exact
        return self

    @property
    def _roundings(self) -> int:
        if not math.isfinite(rounded := float(self)) or rounded != float(self.exact):
            return DRIFTED
        return int(rounded.as_integer_ratio() != self.exact.as_integer_ratio())

    def __neg__(self) -> ExactFloat:
        return ExactFloat(-float(self), -self.exact)

    def __pos__(self) -> ExactFloat:
        return self

    def __abs__(self) -> ExactFloat:
        return ExactFloat(abs(float(self)), abs(self.exact))

    def __bool__(self) -> bool:
        return self != 0

    def __round__(self, digits: Any = None) -> Any:
        if digits is None:
            return _agreed(round(float(self)), round(self.exact), self)
        exact = round(self.exact, digits)
        return ExactFloat(_agreed(round(float(self), digits), float(exact), self), exact)

    def __deepcopy__(self, memo: dict) -> ExactFloat:
        return self

    __hash__ = float.__hash__


def real(value: Any) -> Any:
    """Return a float as an ExactFloat if it stands for a simple fraction, and anything else as it is."""
    if type(value) is float and math.isfinite(value) and (exact := recover(value)) is not None:
        return ExactFloat(value, exact)
    return value


def fraction(value: Any) -> Fraction | int | None:
    """Return the exact value of a rational number."""
    if type(value) is ExactFloat:
        return value.exact
    if isinstance(value, int | Integral | np.bool_):
        return int(value)
    if isinstance(value, float):
        return recover(float(value)) if math.isfinite(value) else None
    return value if type(value) is Fraction else None


def roundings(number: Any) -> int:
    """Return how often a number or a counter may have been rounded: never, once, or DRIFTED for more."""
    if isinstance(number, float) and not isinstance(number, ExactFloat):
        return getattr(real(float(number)), "_roundings", DRIFTED)
    return getattr(number, "_roundings", 0)


def roundings_after(left: Any, right: Any, is_division: bool = False) -> int:
    """Return the roundings of what arithmetic makes of two numbers. Only division rounds those that have none."""
    if roundings(left) or roundings(right):
        return DRIFTED
    return int(is_division and (fraction(right) or 1).numerator.bit_count() > 1)


def scalar(value: Any, role: str) -> Scalar:
    """Return the exact value of a number or a sympy expression."""
    if type(value) is int:
        return value
    if type(value) is ExactFloat:
        return fmpq(*value.exact.as_integer_ratio())
    if isinstance(value, StandIn):
        value._unsupported()
    try:
        return to_scalar(value)
    except ChainError as error:
        refuse(f"{role} is not exact: {error}")


def _agreed(rounded: Any, exact: Any, value: ExactFloat) -> Any:
    if rounded != exact:
        refuse(
            f"rounding decides what happens here, since Python has {float(value)!r} for {value.exact}. "
            "Count in whole numbers, or use fractions.Fraction"
        )
    return rounded


def _plain(value: Any) -> Any:
    return float(value) if type(value) is ExactFloat else value


def _arithmetic(operation: Callable[[Any, Any], Any], reflected: bool) -> Callable[[ExactFloat, Any], Any]:
    def method(self: ExactFloat, other: Any) -> Any:
        def apply(mine: Any, theirs: Any, operation: Callable[[Any, Any], Any] = operation) -> Any:
            return operation(theirs, mine) if reflected else operation(mine, theirs)

        if isinstance(other, sympy.Basic):
            return apply(sympy.Rational(self.exact), other)
        note_numpy(other)
        exact = fraction(other)
        if exact is None:
            return apply(float(self), other) if isinstance(other, float) else NotImplemented
        rounded, result = apply(float(self), _plain(other)), apply(self.exact, exact)
        if operation in (operator.floordiv, operator.mod):
            _agreed(
                apply(float(self), _plain(other), operator.floordiv), apply(self.exact, exact, operator.floordiv), self
            )
        return ExactFloat(rounded, Fraction(result)) if isinstance(result, int | Fraction) else real(rounded)

    return method


def _comparison(operation: Callable[[Any, Any], Any]) -> Callable[[ExactFloat, Any], Any]:
    def method(self: ExactFloat, other: Any) -> Any:
        note_numpy(other)
        exact = fraction(other)
        if exact is None:
            return operation(float(self), other) if isinstance(other, float) else NotImplemented
        blamed = other if type(other) is ExactFloat and float(self) == self.exact else self
        return _agreed(operation(float(self), _plain(other)), operation(self.exact, exact), blamed)

    return method


def _rounding(operation: Callable[[Any], int]) -> Callable[[ExactFloat], int]:
    return lambda self: _agreed(operation(float(self)), operation(self.exact), self)


for _name, _operation in ARITHMETIC.items():
    setattr(ExactFloat, f"__{_name}__", _arithmetic(_operation, False))
    setattr(ExactFloat, f"__r{_name}__", _arithmetic(_operation, True))
for _name, _operation in COMPARISONS.items():
    setattr(ExactFloat, f"__{_name}__", _comparison(_operation))
for _name in ("int", "trunc", "floor", "ceil"):
    setattr(ExactFloat, f"__{_name}__", _rounding(getattr(math, _name, int)))
converter[ExactFloat] = lambda value: sympy.Rational(value.exact)
