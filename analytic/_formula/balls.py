"""Ball arithmetic: a midpoint and a radius that are sure to enclose a real number."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import sympy
from flint import arb, ctx, fmpq

from chains import decimal
from chains._base.deadline import check_time
from chains._base.errors import TooLarge
from chains._numbers.convert import to_sympy

MAX_PRECISION = 2**16
"""In bits, beyond those that the digits asked for need."""
MAX_EXPONENT = 2**22

_LOCK = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at this precision. FLINT has one for the whole process, so threads take turns."""
    with _LOCK, ctx.workprec(bits):
        yield


def precisions(digits: int = 0) -> Iterator[int]:
    """Yield ever more bits, to try until a ball is narrow enough."""
    spare = 64
    while spare <= MAX_PRECISION:
        check_time()
        yield 4 * digits + spare
        spare *= 4


def ends(ball: arb) -> tuple[sympy.Rational, sympy.Rational]:
    """Return rationals at or beyond the two ends of a finite ball."""
    return _rational(ball.lower()), _rational(ball.upper())


def _rational(point: arb) -> sympy.Rational:
    mantissa, exponent = point.man_exp()
    if abs(exponent) > MAX_EXPONENT:
        raise TooLarge("this is past the limit of magnitude: an exponent of over a million")
    return to_sympy(mantissa * fmpq(2) ** int(exponent))


def rounded(ball: arb, digits: int) -> str | None:
    """Return the text that `chains.decimal` gives for every number in the ball, or None if they differ."""
    if ball.is_zero():
        return "0"
    if not ball.is_finite() or ball.contains(0):
        return None
    exponent = int(abs(ball).log_base(10).lower().floor().unique_fmpz())
    mantissa = (abs(ball) * arb(10) ** (digits - 1 - exponent) + 0.5).floor().unique_fmpz()
    if mantissa is None or mantissa > 10**digits:
        return None
    leading = fmpq(mantissa if ball > 0 else -mantissa, 10 ** (digits - 1))
    if abs(exponent) <= digits + 10:
        return decimal(leading * fmpq(10) ** exponent, digits)
    if abs(leading) == 10:
        leading, exponent = leading / 10, exponent + 1
    text = decimal(leading, digits)
    return f"{text if '.' in text else text + '.0'}e{exponent:+}"
