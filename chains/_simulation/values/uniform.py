"""`random()` as an interval, which is split when it is compared."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import sympy
from flint import fmpq

from chains._base.errors import ChainError
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Ratio, Scalar, divide
from chains._simulation.values.booleans import note_numpy
from chains._simulation.values.context import MACHINE, StandIn, refuse
from chains._simulation.values.exact_floats import ExactFloat, real, scalar
from chains._simulation.values.tokens import Token, Untold


@dataclass(eq=False, slots=True)
class Interval:
    """What is known of one draw from 0 to 1."""

    low: Scalar = 0
    high: Scalar = 1

    def is_below(self, threshold: Scalar) -> bool:
        machine = MACHINE.get()
        below, above = threshold - self.low, self.high - threshold
        if type(below) is Ratio or type(above) is Ratio:
            machine.signs.assume_chance(threshold)
            if not machine.signs.is_positive(below):
                return False
            if not machine.signs.is_positive(above):
                return True
        elif below <= 0 or above <= 0:
            return bool(below > 0)
        if machine.either(below, above, lambda m: m.fates(self)[0] < m.number(threshold)):
            self.high = threshold
            return True
        self.low = threshold
        return False


class Signs:
    """The order of symbolic thresholds, given that symbols are positive and thresholds lie between 0 and 1."""

    def __init__(self) -> None:
        self._factors: dict[sympy.Expr, int] = {}
        self._chances: set[Scalar] = set()
        self._decided: dict[Scalar, bool] = {}
        self._unequal: dict[tuple[Any, Any], int] = {}

    def assume_unequal(self, left: Any, right: Any, line: int) -> None:
        self._unequal.setdefault((left, right), line)

    def check_unequal(self, assumptions: Callable[[], sympy.Basic]) -> None:
        """Refuse if the game took two values to differ, and they can be equal where its answers are said to hold."""
        for (left, right), line in self._unequal.items():
            gap = sympy.factor(sympy.sympify(left) - sympy.sympify(right))
            if _positively(gap).is_nonzero:
                continue
            if gap != 0 and len(gap.free_symbols) == 1 and gap.is_rational_function():
                (symbol,) = gap.free_symbols
                roots = sympy.real_roots(sympy.numer(sympy.together(gap)))
                if all(root <= 0 or assumptions().subs(symbol, root) == sympy.false for root in roots):
                    continue
            raise ChainError(
                f"In line {line}: the game asks whether {left} equals {right}, which depends on the value of a symbol. "
                "Give it a value, or take that test out."
            )

    def assume_chance(self, threshold: Scalar) -> None:
        if type(threshold) is Ratio and threshold not in self._chances:
            self._chances.add(threshold)
            for value in (threshold, 1 - threshold):
                sign, unknown = self._sign(value)
                if len(unknown) == 1:
                    self._factors[unknown[0]] = sign
                if unknown:
                    self._decided[value] = True

    def is_positive(self, value: Scalar) -> bool:
        if type(value) is not Ratio:
            return bool(value > 0)
        if value not in self._decided:
            sign, unknown = self._sign(value)
            if unknown:
                refuse(
                    f"one draw is compared with two thresholds, whose order depends on the sign of {to_sympy(value)}. "
                    "Write the larger as a sum, such as p + q, or give them values"
                )
            self._decided[value] = sign > 0
        return self._decided[value]

    def _sign(self, value: Scalar) -> tuple[int, list[sympy.Expr]]:
        """Return the sign of the factors that have a known one, and the others."""
        sign, unknown = 1, []
        for factor in sympy.Mul.make_args(to_sympy(value)):
            base, exponent = factor.as_base_exp()
            if not exponent.is_Integer:
                base = factor
            elif exponent.is_even:
                continue
            signed = _positively(base)
            if signed.is_negative or self._factors.get(base) == -1:
                sign = -sign
            elif not signed.is_positive and base not in self._factors:
                unknown.append(base)
        return sign, unknown


def _positively(value: sympy.Expr) -> sympy.Expr:
    return value.xreplace({symbol: sympy.Dummy(positive=True) for symbol in value.free_symbols})


class Uniform(StandIn):
    """A continuous draw, which is `_scale` times a draw from 0 to 1, plus `_shift`."""

    __slots__ = ("_interval", "_scale", "_shift")

    def __init__(self, interval: Interval, scale: Scalar = 1, shift: Scalar = 0) -> None:
        self._interval, self._scale, self._shift = interval, scale, shift

    def _unsupported(self) -> NoReturn:
        refuse(
            "a continuous draw is used as a number, so the game has infinitely many outcomes. "
            "It can only be scaled, rounded to a whole number, or compared with a threshold"
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # numpy and sympy ask before they accept an object
            raise AttributeError(name)
        self._unsupported()

    def __deepcopy__(self, memo: dict) -> Uniform:
        return self

    def __len__(self) -> int:
        raise TypeError("a float has no len()")

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if function is float:
            return self
        if function in (int, math.floor) and len(args) == 1:
            whole = self._floor(may_be_token=True)
            return whole + 1 if function is int and whole < 0 else whole
        if function in (np.floor, np.ceil):
            return real(float(math.floor(self) if function is np.floor else math.ceil(self)))
        if function is np.searchsorted and len(args) == 2 and args[1] is self:
            return np.int64(sum(self > edge for edge in args[0]))
        if function in (isinstance, type):
            return function(0.5, *args[1:])
        return function(*args, **kwargs)

    def _number(self, other: Any) -> Scalar:
        if type(other) is Uniform or isinstance(other, np.ndarray):
            self._unsupported()
        note_numpy(other)
        return scalar(other, "the number that a draw is compared or combined with")

    def __add__(self, other: Any) -> Uniform:
        return Uniform(self._interval, self._scale, self._shift + self._number(other))

    def __mul__(self, other: Any) -> Any:
        factor = self._number(other)
        return Uniform(self._interval, self._scale * factor, self._shift * factor) if factor else real(0.0)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Uniform:
        return self * -1

    def __sub__(self, other: Any) -> Uniform:
        return self + -self._number(other)

    def __rsub__(self, other: Any) -> Uniform:
        return -self + other

    def __truediv__(self, other: Any) -> Uniform:
        return self * divide(1, self._number(other))

    def __floordiv__(self, other: Any) -> Any:
        return real(float(math.floor(self / other)))

    def __abs__(self) -> Uniform:
        return -self if self < 0 else self

    def __lt__(self, other: Any) -> Any:
        if type(other) is ExactFloat and self._scale == 1 and not self._shift:  # the commonest case
            return self._interval.is_below(scalar(other, ""))
        if isinstance(other, np.ndarray):
            return np.array([self < item for item in other])
        if isinstance(other, float) and math.isinf(other):
            return other > 0
        threshold = self._number(other)
        rising = MACHINE.get().signs.is_positive(self._scale)
        return self._interval.is_below(divide(threshold - self._shift, self._scale)) == rising

    def __gt__(self, other: Any) -> Any:
        return (self < other) ^ True

    __le__, __ge__ = __lt__, __gt__  # a tie has probability 0

    def __floor__(self) -> int:
        return self._floor()

    def _floor(self, may_be_token: bool = False) -> Any:
        interval = self._interval
        ends = [end * self._scale + self._shift for end in (interval.low, interval.high)]
        if Ratio in map(type, ends):
            self._unsupported()
        low, high = sorted(map(fmpq, ends))
        first, last = int(low.floor()), int(high.ceil()) - 1
        machine = MACHINE.get()
        machine.check_outcomes(last - first + 1)

        def steering(m: Any) -> int:
            return math.floor(m.fates(interval)[0] * m.number(self._scale) + m.number(self._shift)) - first

        if low == first and high == last + 1:
            numbers = range(first, last + 1)
            whole = machine.among(numbers, steering) if may_be_token else numbers[machine.pick(len(numbers), steering)]
            if type(whole) is Token:
                interval.low = interval.high = Untold(whole._census.domain)
                return whole
        else:
            whole = first + machine.weighted([min(high, k + 1) - max(low, k) for k in range(first, last + 1)], steering)
        cuts = (max(low, whole), min(high, whole + 1))
        interval.low, interval.high = sorted(fmpq(cut - self._shift) / self._scale for cut in cuts)
        return whole

    def __ceil__(self) -> int:
        return math.floor(self) + 1

    def __int__(self) -> int:
        whole = math.floor(self)
        return whole if whole >= 0 else whole + 1

    __trunc__: Callable[[Uniform], int] = __int__

    def __round__(self, digits: int | None = None) -> Any:
        if digits is None:
            return math.floor(self + fmpq(1, 2))
        return real(float(round(self * fmpq(10) ** digits) / fmpq(10) ** digits))
