"""Recover the simple fraction that a float stands for."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

# A float carries 16 digits. A fraction that takes at most 12 to write is unlikely to match it by chance.
SIMPLE = 10**12
ROUNDING = Fraction(1, 2**51)


@lru_cache(maxsize=4096)
def recover(number: float) -> Fraction | None:
    """The simplest reading of a finite float, or None if it has no simple one. Only 0.0 reads as 0.

    >>> recover(1 - 1 / 3), recover(1e-20), recover(2**0.5)
    (Fraction(2, 3), Fraction(1, 100000000000000000000), None)
    """
    if number == 0 or (number.is_integer() and abs(number) <= 2**53):
        return Fraction(int(number))
    size, fraction = min(_readings(abs(number)))
    if size > SIMPLE:
        return None
    return fraction if number > 0 else -fraction


def _readings(number: float) -> Iterator[tuple[int, Fraction]]:
    """Fractions that may have been meant, each with the count of rivals that are as simple."""
    exact, decimal = Fraction(number), Decimal(repr(number))
    digits = "".join(map(str, decimal.as_tuple().digits)).strip("0")
    yield int(digits), Fraction(decimal)
    yield exact.numerator // (exact.numerator & -exact.numerator), exact
    for near in _convergents(exact):
        if near.numerator * near.denominator > SIMPLE:
            break
        if abs(near - exact) <= ROUNDING * exact:
            yield near.numerator * near.denominator, near
        elif near and abs(near - exact) <= ROUNDING:  # 1 - 0.999 has the rounding error of 1
            yield near.denominator**2, near


def _convergents(value: Fraction) -> Iterator[Fraction]:
    top, bottom = value.as_integer_ratio()
    p0, q0, p1, q1 = 0, 1, 1, 0
    while bottom:
        whole, top, bottom = top // bottom, bottom, top % bottom
        p0, q0, p1, q1 = p1, q1, whole * p1 + p0, whole * q1 + q0
        yield Fraction(p1, q1)


def unrounded(value: Fraction) -> Fraction | None:
    """The much simpler fraction of which a short decimal is the rounding, if there is one.

    >>> unrounded(Fraction("0.333")), unrounded(Fraction("0.4"))
    (Fraction(1, 3), None)
    """
    places = next((k for k in range(2, 18) if 10**k % value.denominator == 0), None)
    if places is None:
        return None
    near = value.limit_denominator(math.isqrt(10**places))
    return near if near and 0 < abs(near - value) < Fraction(1, 10**places) else None
