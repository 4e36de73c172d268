"""Exact arithmetic on scalars that refuses what has no value, needs a symbol's value, or would be too long."""

from flint import fmpq_poly

from chains._base.errors import ChainError, Undefined
from chains._numbers.limits import MAX_BITS, too_large
from chains._numbers.ratio import Number, Ratio, Scalar, divide, symbols_of


def quotient(top: Scalar, bottom: Scalar) -> Scalar:
    if not bottom:
        raise Undefined("it divides by zero")
    return divide(top, bottom)


def remainder(a: Scalar, b: Scalar) -> Scalar:
    return a % b if b and type(a) is int is type(b) else a - b * floor(quotient(a, b))


def power_modulo(base: fmpq_poly, exponent: int, modulus: fmpq_poly) -> fmpq_poly:
    limit_bits(abs(exponent) * 8)
    base, result = base.xgcd(modulus)[1] if exponent < 0 else base, fmpq_poly(1)
    for bit in bin(abs(exponent))[2:]:
        result = result * result * (base if bit == "1" else 1) % modulus
    return result


def whole(value: Scalar) -> int:
    if type(value) is int:
        return value
    value = rational(value)
    if value.denominator != 1:
        raise Undefined(f"it needs a whole number where it has {str(value)[:80]}")
    return int(value.numerator)


def rational(value: Scalar) -> Number:
    if type(value) is Ratio:
        degrees = zip(symbols_of(value.top), value.top.degrees(), value.bottom.degrees(), strict=True)
        symbols = sorted(str(symbol) for symbol, above, below in degrees if above or below)
        raise ChainError(f"it depends on the value of {' and '.join(symbols)}, so give that a number")
    return value


def limit_bits(bits: float) -> None:
    if bits > MAX_BITS:
        raise too_large("a number of over ten million digits")


def floor(value: Scalar) -> int:
    number = rational(value)
    return int(number.numerator // number.denominator)
