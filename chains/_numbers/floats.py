"""Recover the simple fraction that a float stands for."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from flint import fmpz

SIMPLE = 25 * 10**8
"""The most rivals that a reading may have. Fewer than one arbitrary float in a million then has a reading."""
ROUNDING, MOST_ROUNDINGS = Fraction(1, 2**53), 4
NINE_DIGITS = Fraction(SIMPLE, 10**9)
"""The weight that lets a decimal have nine digits. A binary fraction gets eight, as `random()` makes many."""
SHORT, LONGEST = 1000, 10**12
"""A denominator that is simple however it factors, and the greatest numerator times denominator that is tried."""
CLEAR_LEAD = 100
"""How many times simpler than any rival a reading must be."""


@lru_cache(maxsize=4096)
def recover(number: float) -> Fraction | None:
    """Return the simplest reading of a finite float, or None if it has no clear one. Only 0.0 reads as 0.

    >>> recover(1 - 1 / 3), recover(1e-20), recover(2**0.5)
    (Fraction(2, 3), Fraction(1, 100000000000000000000), None)
    """
    if number == 0 or (number.is_integer() and abs(number) <= 2**53):
        return Fraction(int(number))
    readings = sorted(reading for reading in _readings(abs(number)) if reading[0] <= SIMPLE)
    if not readings:
        return None
    size, fraction = readings[0]
    if any(rival != fraction and rival_size < CLEAR_LEAD * size for rival_size, rival in readings):
        return None
    return fraction if number > 0 else -fraction


def _readings(number: float) -> Iterator[tuple[Fraction, Fraction]]:
    """Yield the fractions that may have been meant, each with the count of rivals that are as simple and as near."""
    exact, decimal = Fraction(number), Decimal(repr(number))
    yield _significand(decimal) * NINE_DIGITS, Fraction(decimal)
    if 1e-15 < 1 - number < 1e-9:  # 1 - 1e-13 is long to write, but short to say
        rest = 1 - Fraction(decimal)
        yield _significand(Decimal(repr(float(rest)))) * 10**7 * NINE_DIGITS, Fraction(decimal)
    yield exact.numerator // (exact.numerator & -exact.numerator) * NINE_DIGITS * 10, exact
    for near in _convergents(exact):
        if near.numerator * near.denominator > LONGEST:
            break
        roundings = abs(near - exact) / ROUNDING
        if roundings <= MOST_ROUNDINGS * exact:
            yield near * _rivals(near.denominator) * max(roundings / exact, Fraction(1)), near
        if near and exact < 1 and roundings <= MOST_ROUNDINGS:  # 1 - 0.999 has the rounding error of 1
            yield _rivals(near.denominator) * max(roundings, Fraction(1)), near


def _rivals(denominator: int) -> int:
    """Count the fractions below 1 that are as simple. Few have a power below the line, as (k/n)**2 does.

    The powers share one allowance, so each is charged the square of its exponent.
    """
    if denominator < SHORT:
        return denominator**2
    factors = [(int(prime), times) for prime, times in fmpz(denominator).factor()]
    roots = {e: math.prod(prime ** -(-times // e) for prime, times in factors) for e in range(2, 9)}
    return min(denominator**2, *(e * e * root ** (e + 1) for e, root in roots.items()))


def _significand(decimal: Decimal) -> int:
    return int("".join(map(str, decimal.as_tuple().digits)).strip("0"))


def _convergents(value: Fraction) -> Iterator[Fraction]:
    top, bottom = value.as_integer_ratio()
    p0, q0, p1, q1 = 0, 1, 1, 0
    while bottom:
        whole, top, bottom = top // bottom, bottom, top % bottom
        p0, q0, p1, q1 = p1, q1, whole * p1 + p0, whole * q1 + q0
        yield Fraction(p1, q1)


def unrounded(value: Fraction) -> Fraction | None:
    """Return the much simpler fraction of which a short decimal is the rounding, if there is one.

    >>> unrounded(Fraction("0.333")), unrounded(Fraction("0.4"))
    (Fraction(1, 3), None)
    """
    places = next((k for k in range(2, 18) if 10**k % value.denominator == 0), None)
    if places is None:
        return None
    near = value.limit_denominator(math.isqrt(10**places))
    return near if near and 0 < abs(near - value) < Fraction(1, 10**places) else None
