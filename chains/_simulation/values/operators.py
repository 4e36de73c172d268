"""The operators that need more than Python's own: to stop what grows, to tell identity, or to leave a value unread."""

from fractions import Fraction
from typing import Any

import numpy as np
from sympy import Expr

from chains._simulation.values.booleans import are_doubtful, check_identity, check_sum, note_numpy
from chains._simulation.values.context import MACHINE, UNSET, Oversize, StandIn, note_comparison, refuse
from chains._simulation.values.exact_floats import ExactFloat

MAX_BITS, MAX_LENGTH = 2**18, 10_000_000
"""No number and no sequence may be made larger than this."""
_SEQUENCES = frozenset({str, bytes, list, tuple})


def bits_of(value: Any) -> int:
    """Return the size of an exact number, and 0 for any other value."""
    exact = value.exact if type(value) is ExactFloat else value
    if type(exact) is Fraction:
        return max(exact.numerator.bit_length(), exact.denominator.bit_length())
    return exact.bit_length() if type(exact) is int else 0


def check_size(bits: float = 0, length: int = 0) -> None:
    if bits > MAX_BITS:
        raise Oversize(f"a number grows to more than {MAX_BITS * 3 // 10_000:,},000 digits. End the game at a bound")
    if length > MAX_LENGTH:
        raise Oversize(f"a string or collection grows to more than {MAX_LENGTH:,} items. End the game at a bound")


def bounded(value: Any) -> Any:
    """Return a value that has just been made, unless it is too large."""
    kind = type(value)
    if kind in _SEQUENCES:
        check_size(length=len(value))
    elif kind is np.ndarray:
        check_size(length=value.size)
    else:
        check_size(bits_of(value))
    return value


def add(left: Any, right: Any) -> Any:
    if type(left) is int:
        return left + right
    check_sum(left, right)
    return bounded(left + right)


def check_repeats(left: Any, right: Any) -> None:
    for items, count in ((left, right), (right, left)):
        if type(items) in _SEQUENCES and type(count) is int:
            check_size(length=len(items) * count)


def multiply(left: Any, right: Any) -> Any:
    if type(left) is int is type(right):
        return product if (product := left * right).bit_length() < MAX_BITS else bounded(product)
    if are_doubtful(left, right):  # In numpy the product is a boolean, so it stays in doubt.
        return left and right
    check_repeats(left, right)
    return bounded(left * right)


def shift(left: Any, right: Any) -> Any:
    if type(left) is int is type(right) and left:
        check_size(left.bit_length() + right)
    return left << right


def remainder(left: Any, right: Any) -> Any:
    if type(left) is not str:
        return left % right
    MACHINE.get().check_shown(right)
    return bounded(left % right)


def divide(top: Any, bottom: Any, in_place: bool = False) -> Any:
    if in_place:
        quotient = top
        quotient /= bottom
    else:
        quotient = top / bottom
    if isinstance(quotient, float) and isinstance(top, int | np.integer) and isinstance(bottom, int | np.integer):
        note_numpy(quotient)
        return ExactFloat(quotient, Fraction(int(top), int(bottom)))
    return bounded(quotient)


def power(base: Any, exponent: Any, in_place: bool = False) -> Any:
    whole = exponent.exact if type(exponent) is ExactFloat else exponent
    if type(whole) in (int, Fraction) and whole.denominator == 1:
        check_size((bits_of(base) - 1) * abs(int(whole)))
    if in_place:
        result = base
        result **= exponent
    else:
        result = base**exponent
    if type(result) is float and isinstance(base, int) and isinstance(exponent, int):
        return ExactFloat(result, Fraction(base) ** exponent)
    return result


def bound(value: Any) -> Any:
    """Return the value of a variable that may have none yet."""
    return value._unsupported() if value is UNSET else value


def equal(left: Any, right: Any) -> Any:
    if isinstance(left, Expr) or isinstance(right, Expr):
        note_comparison(left, right)
    return left == right


def unequal(left: Any, right: Any) -> Any:
    if isinstance(left, Expr) or isinstance(right, Expr):
        note_comparison(left, right)
    return left != right


def same(left: Any, right: Any) -> bool:
    """Answer `left is right`."""
    if left is None or right is None:
        return left is right
    for side, other in ((left, right), (right, left)):
        if isinstance(side, StandIn) and not isinstance(other, bool):
            side._unsupported()
    check_identity(left, right)
    kind = type(left)
    if kind is not type(right) or not isinstance(left, _COPIED) or is_unique(left):
        return left is right
    if not isinstance(left, tuple | frozenset | np.ndarray) and left != right:
        return False
    MACHINE.get().plan.need_identity(kind)
    if left is not right and _is_literal(left) and _is_literal(right) and left == right:
        refuse("`is` compares equal values, which Python may or may not keep as one object. Use ==")
    return left is right


_COPIED = int | float | str | bytes | range | Fraction | np.generic | tuple | frozenset | np.ndarray
"""A state holds these by their values, unless the plan says to keep their identity."""


def is_unique(value: Any) -> bool:
    """Tell whether Python keeps just one object with this value."""
    return isinstance(value, bool | np.bool_) or (type(value) is int and -5 <= value <= 256)


def _is_literal(value: Any) -> bool:
    if type(value) in (tuple, frozenset):
        return all(map(_is_literal, value))
    return isinstance(value, int | float | str | bytes | np.generic | None)
