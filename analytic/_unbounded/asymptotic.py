"""A stand-in for a high level, which sees everything that a game does with it.

It is a rational function of the level. Any comparison of such functions has one outcome beyond their last root, so the
stand-in gives that outcome and notes the root. One run of the game's code then shows what it does at all the levels
beyond every root that was noted, and that have one remainder by the period.
"""

from __future__ import annotations

import math
import numbers
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, partialmethod
from types import FrameType
from typing import Any, NoReturn

import sympy
from flint import arb, fmpq, fmpq_poly

from analytic._unbounded.moment_problem import Unsolved
from chains import ChainError
from chains._base.deadline import check_time
from chains._numbers.convert import to_fraction, to_scalar
from chains._numbers.ratio import Ratio, Scalar, divide, irreducibles, symbols_of, variable

LEVEL = sympy.Dummy("level")
MAX_COMPARISONS, MAX_POWER = 50_000, 64
_NUMBERS = (numbers.Number, sympy.Expr, fmpq, Ratio)


class Untraceable(Unsolved):
    """The game did something with the level whose outcome at all high levels is not known."""


@cache
def _symbol(kind: str, number: int) -> sympy.Dummy:
    return sympy.Dummy(kind)


def _used(*polynomials: Any) -> set[Any]:
    return {s for part in polynomials for s, degree in zip(symbols_of(part), part.degrees(), strict=True) if degree > 0}


def varying(value: Scalar) -> set[sympy.Dummy]:
    """Return the symbols in a value that change with the level, as a game's own symbols do not."""
    return {s for s in _used(value.top, value.bottom) if isinstance(s, sympy.Dummy)} if type(value) is Ratio else set()


def coefficients(polynomial: Any, symbol: Hashable = LEVEL) -> list[Scalar]:
    """Return the coefficient of each power of the symbol, lowest first."""
    found: dict[int, Scalar] = defaultdict(int)
    for powers, c in polynomial.terms():
        named = dict(zip(symbols_of(polynomial), map(int, powers), strict=True))
        found[named.pop(symbol, 0)] += math.prod((variable(s) ** n for s, n in named.items() if n), start=int(c))
    return [found[power] for power in range(max(found) + 1)]


def _roots(polynomial: Any, symbol: Hashable) -> list[Any]:
    return [root for root, _ in fmpq_poly(coefficients(polynomial, symbol)).numer().complex_roots()]


def _above(ball: Any) -> int:
    """Return a whole number above a ball, with two to spare for a float that is rounded to the other side."""
    return int(ball.upper().floor().upper().unique_fmpz()) + 2


def scale(value: Any) -> int:
    """Return the size of a value's largest root or pole, real or not. Well beyond it, the leading power rules."""
    parts = (
        [factor for part in (value.top, value.bottom) for factor, _ in irreducibles(part)[1]] if varying(value) else []
    )
    return max([0, *(_above(abs(root)) for part in parts if _used(part) == {LEVEL} for root in _roots(part, LEVEL))])


@dataclass(eq=False)
class Trace:
    """The record of one run. What the run did, it does at every level from `settled` on with this remainder.

    A failure is kept as well as raised, since the game's code may catch it. The hooks are set while that code runs.
    """

    period: int
    remainder: int
    settled: int = 0
    failure: Untraceable | None = None
    comparisons: int = 0
    loops: list[Scalar] = field(default_factory=list)
    opaque: dict[Hashable, Scalar] = field(default_factory=dict)
    powers: dict[Hashable, tuple[Scalar, Asymptotic]] = field(default_factory=dict)
    on_hash: Callable[[Asymptotic], None] | None = None
    on_comparison: Callable[[], None] | None = None
    is_users: Callable[[FrameType], bool] | None = None

    def level(self, number: int = 0) -> Asymptotic:
        """Return the stand-in for the level. Each number gives a counter of its own."""
        return Asymptotic(variable(_symbol("counter", number) if number else LEVEL), self)

    def fail(self, deed: str) -> NoReturn:
        self.failure = self.failure or Untraceable(f"It {deed}, so what it does at all high levels is not known.")
        raise self.failure

    def number(self, value: Scalar) -> Any:
        """Return an ordinary number, if nothing but numbers is left in it."""
        if type(value) is Ratio:
            return Asymptotic(value, self)
        return int(value.numerator) if value.denominator == 1 else to_fraction(value)

    def unknown(self, *key: Any) -> Asymptotic:
        """Return the value of a function that is not rational. It can be computed with, but not compared."""
        key = tuple(part.value if type(part) is Asymptotic else part for part in key)
        return Asymptotic(self.opaque.setdefault(key, variable(_symbol("opaque", len(self.opaque)))), self)

    def power(self, base: Any, exponent: Asymptotic) -> Any:
        """Return a power, written by one that rises with the level if the base is positive, so that it compares."""
        with suppress(ChainError):  # A float may stand for no simple fraction.
            base = to_scalar(base)
        times = exponent.value
        is_polynomial = type(times) is Ratio and _used(times.top) == {LEVEL} and not _used(times.bottom)
        if type(base) not in (int, fmpq) or base <= 0 or not is_polynomial:
            return self.unknown(pow, base, exponent)
        if base < 1:
            base, exponent = divide(1, base), -exponent
        side = self.sign(exponent.value)
        rising = self.unknown(pow, base, exponent * side)
        self.powers[varying(rising.value).pop()] = base, exponent * side
        return rising**side

    def is_tame(self, value: Scalar) -> bool:
        """Tell whether a value is a rational function of the level, or else of one power."""
        symbols = varying(value)
        return all(s.name != "opaque" for s in symbols) or (len(symbols) == 1 and symbols <= self.powers.keys())

    def indices(self, low: Any, high: Any, stride: Any = 1) -> list[Any]:
        """List the numbers of a range. If their count grows with the level, one symbol stands for them all."""
        count = high - low if stride == 1 else -((low - high) // stride)
        if type(count) is not Asymptotic:
            return [low + i * stride for i in range(count)]
        if varying(count.value) == {LEVEL} and count <= 0:
            return []
        self.loops.append(count.value)
        return [low + stride * Asymptotic(variable(_symbol("index", len(self.loops))), self)]

    def sign(self, value: Scalar) -> int:
        """Return the sign of a value at all high levels, and note from where it has that sign."""
        self.comparisons += 1
        check_time()
        if self.on_comparison:
            self.on_comparison()
        if self.comparisons > MAX_COMPARISONS:
            self.fail("compares the level too many times in one move")
        if type(value) is not Ratio:
            return (value > 0) - (value < 0)
        symbol, *others = _used(value.top, value.bottom)
        if others or not isinstance(symbol, sympy.Dummy) or not self.is_tame(value):
            self.fail("compares something other than a rational function of the level")
        roots = [root for part in (value.top, value.bottom) for root in _roots(part, symbol)]
        if symbol in self.powers:
            base, exponent = self.powers[symbol]
            passed = (_above(abs(root).log() / arb(base).log()) for root in roots if root != 0)
            self.sign(exponent.value - max(passed, default=0))
        else:
            self.settled = max([self.settled, *(_above(root.real) for root in roots if root.imag == 0)])
        return 1 if value.top.leading_coefficient() * value.bottom.leading_coefficient() > 0 else -1

    def settle(self, value: Any) -> None:
        """Note where a chance or a charge last changes its sign, whatever the game's own symbol may be.

        Also note where a power in it overtakes the numbers beside it.
        """
        for part in (value.top, value.bottom) if varying(value) else ():
            for factor, _ in irreducibles(part)[1]:
                whole = Ratio(factor, factor.context().constant(1))
                is_power = len(_used(factor)) == 1 and _used(factor) <= self.powers.keys()
                if is_power or (varying(whole) and len({c > 0 for c in factor.coeffs()}) > 1):
                    self.sign(whole)

    def floor(self, value: Scalar) -> Any:
        if type(value) is not Ratio:
            return int(value.numerator // value.denominator)
        if _used(value.top, value.bottom) != {LEVEL}:
            self.fail("rounds something other than a rational function of the level")
        whole = fmpq_poly(coefficients(value.top)) // fmpq_poly(coefficients(value.bottom))
        if self.period % whole.denom():
            self.fail(f"depends on the level's remainder by {whole.denom()}")
        there = whole(self.remainder)
        below = sum(c * variable(LEVEL) ** i for i, c in enumerate(whole.coeffs())) - there + there.floor()
        self.sign(value - below - 1)
        return self.number(below - (self.sign(value - below) < 0))


class Asymptotic:
    """A number that depends on the level, and compares as it does at all high levels."""

    __slots__ = ("trace", "value")

    def __init__(self, value: Scalar, trace: Trace) -> None:
        self.value, self.trace = value, trace

    def _with(self, other: Any, operation: Callable[[Any, Any], Scalar], swapped: bool = False) -> Any:
        if type(other) is not Asymptotic and not isinstance(other, _NUMBERS):
            return NotImplemented
        try:
            scalar = other.value if type(other) is Asymptotic else to_scalar(other)
        except ChainError:
            return self.trace.unknown(operation, swapped, self, other)
        return self.trace.number(operation(scalar, self.value) if swapped else operation(self.value, scalar))

    def _compared(self, other: Any, test: Callable[[Any, int], bool]) -> Any:
        if isinstance(other, float) or other in (sympy.oo, -sympy.oo) if isinstance(other, _NUMBERS) else False:
            if not math.isfinite(other):
                return test(-float(other), 0)
            other = Fraction(other)
        gap = self._with(other, operator.sub)
        return gap if gap is NotImplemented else test(self.trace.sign(gap.value) if type(gap) is Asymptotic else gap, 0)

    __add__ = __radd__ = partialmethod(_with, operation=operator.add)
    __mul__ = __rmul__ = partialmethod(_with, operation=operator.mul)
    __sub__, __rsub__ = (
        partialmethod(_with, operation=operator.sub),
        partialmethod(_with, operation=operator.sub, swapped=True),
    )
    __truediv__ = partialmethod(_with, operation=divide)
    __rtruediv__ = partialmethod(_with, operation=divide, swapped=True)
    __eq__ = partialmethod(_compared, test=operator.eq)
    __ne__ = partialmethod(_compared, test=operator.ne)
    __lt__, __le__ = partialmethod(_compared, test=operator.lt), partialmethod(_compared, test=operator.le)
    __gt__, __ge__ = partialmethod(_compared, test=operator.gt), partialmethod(_compared, test=operator.ge)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Pass for an int in the user's `isinstance`, but not in a library, which would compute with it as one."""
        asker = sys._getframe(1)
        if asker.f_code.co_name == "__instancecheck__":  # An abstract class, such as Number, asks for its caller.
            asker = sys._getframe(2)
        return int if self.trace.is_users and self.trace.is_users(asker) else Asymptotic

    def __bool__(self) -> bool:
        return bool(self.trace.sign(self.value))

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return self * self.trace.sign(self.value)

    def __floor__(self) -> Any:
        return self.trace.floor(self.value)

    def __ceil__(self) -> Any:
        return -math.floor(-self)

    def __trunc__(self) -> Any:
        return math.floor(self) if self >= 0 else math.ceil(self)

    def __floordiv__(self, other: Any) -> Any:
        return math.floor(self / other)

    def __rfloordiv__(self, other: Any) -> Any:
        return math.floor(other / self)

    def __mod__(self, other: Any) -> Any:
        return self - self // other * other

    def __rmod__(self, other: Any) -> Any:
        return other - other // self * self

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __round__(self, digits: int | None = None) -> Any:
        return self if math.floor(self) == self and (digits or 0) >= 0 else self._converted()

    def __lshift__(self, bits: int) -> Any:
        return self * 2**bits

    def __rshift__(self, bits: int) -> Any:
        return self // 2**bits

    def __and__(self, mask: int) -> Any:
        return self % (1 << mask.bit_length()) & mask if mask >= 0 else NotImplemented

    def __pow__(self, exponent: Any) -> Any:
        if isinstance(exponent, numbers.Integral) and abs(int(exponent)) <= MAX_POWER:
            return self.trace.number(self.value ** int(exponent))
        return self.trace.unknown(pow, self, exponent)

    def __rpow__(self, base: Any) -> Any:
        return base ** (self % 2) if base == -1 else 1 if base == 1 else self.trace.power(base, self)

    def bit_length(self) -> Rising:
        return Rising(int.bit_length, abs(self))

    def __hash__(self) -> int:
        """Hash all the numbers of one run alike, so that a dict has to compare them."""
        if self.trace.on_hash:
            self.trace.on_hash(self)
        return id(self.trace)

    def _converted(self) -> NoReturn:
        self.trace.fail("uses the level as an index, as text, or in a function that cannot be followed")

    __index__ = __repr__ = _converted


class Rising:
    """A function that never falls and has no bound, such as a logarithm, of something that rises with the level."""

    def __init__(self, function: Callable[[int], float], argument: Asymptotic) -> None:
        self.function, self.argument = function, argument

    def _compared(self, other: float, test: Callable[[int, int], bool]) -> bool:
        passed = next((2**bits for bits in range(1000) if self.function(2**bits) > other), None)
        if passed is None or self.argument <= passed:
            self.argument.trace.fail("compares something other than a rational function of the level")
        return test(1, 0)

    __eq__ = partialmethod(_compared, test=operator.eq)
    __ne__ = partialmethod(_compared, test=operator.ne)
    __lt__, __le__ = partialmethod(_compared, test=operator.lt), partialmethod(_compared, test=operator.le)
    __gt__, __ge__ = partialmethod(_compared, test=operator.gt), partialmethod(_compared, test=operator.ge)
    __hash__ = None  # type: ignore[assignment]


def first_asymptotic(values: Iterable[Any]) -> Asymptotic | None:
    return next((value for value in values if type(value) is Asymptotic), None)
