"""Numbers of any length as text. Python's own `str` refuses integers of over 4300 digits; flint's does not."""

import math
from typing import Any

import mpmath
import sympy
from flint import fmpz

from chains._base.errors import ChainError

LONGEST_PRINTABLE_BITS = 14_000
MAX_DIGITS = 1_000_000
SHOWN_DIGITS = 60
KEPT_DIGITS = 10


def full_text(number: Any) -> str:
    """Return every digit of a rational."""
    top, bottom = fmpz(number.numerator), fmpz(number.denominator)
    return f"{top}" if bottom == 1 else f"{top}/{bottom}"


def integer_text(number: int) -> str:
    digits = str(fmpz(abs(number)))
    if len(digits) > SHOWN_DIGITS:
        digits = f"{digits[:KEPT_DIGITS]}...({len(digits)} digits)...{digits[-KEPT_DIGITS:]}"
    return f"-{digits}" if number < 0 else digits


def rational_text(number: Any) -> str:
    top, bottom = int(number.numerator), int(number.denominator)
    return integer_text(top) if bottom == 1 else f"{integer_text(top)}/{integer_text(bottom)}"


def rational_latex(number: Any) -> str:
    top, bottom = (
        integer_text(abs(int(part))).replace("...(", r"\ldots\text{(").replace(")...", r")}\ldots")
        for part in (number.numerator, number.denominator)
    )
    size = top if bottom == "1" else rf"\frac{{{top}}}{{{bottom}}}"
    return f"- {size}" if number.numerator < 0 else size


def decimal(value: Any, digits: int = 12) -> str:
    """Round an exact value to a decimal of `digits` significant digits. mpmath's precision is left alone.

    Args:
        value: An int, a Fraction, or a sympy expression without symbols.
        digits: From 1 to 1,000,000.

    >>> from fractions import Fraction
    >>> decimal(Fraction(22, 7), 30)
    '3.14285714285714285714285714286'
    """
    if not isinstance(digits, int) or not 1 <= digits <= MAX_DIGITS:
        raise ChainError(f"digits must be a whole number from 1 to {MAX_DIGITS:,}, not {digits!r}.")
    context = mpmath.MPContext()
    context.dps = digits + 20
    if hasattr(value, "denominator"):
        significand, exponent = _rounded(fmpz(int(value.numerator)), fmpz(int(value.denominator)), digits)
        number = significand * context.mpf(10) ** exponent
    elif isinstance(value, sympy.Expr) and value.is_infinite:
        return str(value)
    elif isinstance(value, sympy.Expr) and (rounded := value.evalf(context.dps, maxn=10_000)).is_Number:
        number = context.mpf(sympy.Float(rounded, context.dps)._mpf_)
    else:
        raise ChainError("Only an exact real number has a decimal; substitute a value for each symbol first.")
    return context.nstr(number, digits).removesuffix(".0")


def _rounded(top: fmpz, bottom: fmpz, digits: int) -> tuple[int, int]:
    """Return the leading digits of a fraction, with a half rounded away from 0, and the power of ten they count."""
    exponent = int((top.bit_length() - bottom.bit_length()) * math.log10(2)) - digits - 3  # leaves a few too many
    leading = abs(top) * fmpz(10) ** max(-exponent, 0) // (bottom * fmpz(10) ** max(exponent, 0))
    spare = max(len(str(leading)) - digits, 1)
    significand = int((leading + 5 * 10 ** (spare - 1)) // 10**spare)
    return -significand if top < 0 else significand, exponent + spare


class _Abbreviated:
    """A mixin that lets sympy, and so Jupyter, print a number that is too long for `str`."""

    __slots__ = ()

    def _sympystr(self, printer: Any) -> str:
        return rational_text(self)

    def _latex(self, printer: Any) -> str:
        return rational_latex(self)

    def _pretty(self, printer: Any) -> Any:
        return printer._print(rational_text(self))


class LongRational(_Abbreviated, sympy.Rational):
    """A Rational that prints abbreviated. The arguments are coprime."""

    __slots__ = ()

    def __new__(cls, p: int, q: int) -> Any:
        number = sympy.Expr.__new__(cls)
        number.p, number.q = p, q
        return number

    def __hash__(self) -> int:
        return hash(sympy.Rational.from_coprime_ints(self.p, self.q))


class LongInteger(_Abbreviated, sympy.Integer):
    """An Integer that prints abbreviated."""

    __slots__ = ()
