"""The numbers that a script computes from its trials, and the values that are not known."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextvars import ContextVar
from enum import Enum, auto
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np
import sympy

from chains._numbers.floats import recover
from chains._simulation.values.context import ARITHMETIC, COMPARISONS
from chains._simulation.values.exact_floats import ExactFloat

RUN: ContextVar[Any] = ContextVar("run")
LEAST_TRIALS, MANY_TRIALS = 100, 1000
NEAR_GAP, CLEAR_GAP, WIDE_GAP = 3, 5, 10
"""These are numbers of standard errors."""
INT64_BOUND = 2**63
OVERFLOW = "its numbers may be too large for numpy's integers, which wrap around. Use Python's own in a plain loop"
_UNSETTLED = "it is a function of a total that does not settle near its mean. Work it out within a loop over trials"
_ROUNDED = "it computes with what is left of an estimate after rounding. Round it only to print it"
FOLLOWED = "it follows a running total from turn to turn"
SINGLE_TRIALS = "it lists the results of single trials"
_CONSTANTS = {math.pi: sympy.pi, math.e: sympy.E, 1 / math.e: 1 / sympy.E, 1 - 1 / math.e: 1 - 1 / sympy.E}


class Unread(BaseException):
    """The script cannot be read here. Its own `except Exception` must not catch this."""


class Lack(Enum):
    ASIDE = auto()  # a time or a plot, which does not depend on the draws
    NO_LIMIT = auto()
    UNREAD = auto()


class Marked:
    """A value that is printed as a mark, by which it is found again in the output."""

    def __format__(self, spec: str) -> str:
        return RUN.get().output.mark(self, spec)

    def __str__(self) -> str:
        return format(self)

    def __repr__(self) -> str:
        run, text = RUN.get(), format(self)
        if any(one.has_drawn_keys for one in run.experiments):  # This may be a value in the text of a tally.
            run.output.listed.add(text)
        return text


class Results(Marked):
    """What holds a result of each trial. No one of them is known, so none can be printed or handed to a library."""

    __array_ufunc__ = None

    def __format__(self, spec: str) -> str:
        return format(no_limit(SINGLE_TRIALS))

    def __iter__(self, *others: Any, **named: Any) -> NoReturn:
        raise Unread("the results are read one by one. Summarise them with sum, len, count, a mean or a plain loop")

    __array__ = __iter__


class Unknown(Marked):
    """A value that is not known. Whatever is computed from it is not known either, and nothing may branch on it."""

    __array_ufunc__ = None

    def __init__(self, lack: Lack, reason: str) -> None:
        self._lack, self._reason, self._line = lack, reason, run.line() if (run := RUN.get(None)) else 0

    def _same(self, *others: Any, **named: Any) -> Unknown:
        worst = max((self, *(o for o in others if isinstance(o, Unknown))), key=lambda value: value._lack.value)
        return unread(FOLLOWED) if type(worst) is Running else worst

    def _refuse(self, *others: Any) -> NoReturn:
        raise Unread(f"what happens here depends on a value that is not known: {self._reason}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __exit__(self, *error: Any) -> None:
        return None

    def __setitem__(self, key: Any, value: Any) -> None:
        return None

    def __hash__(self) -> int:
        """Refuse to be a key, since a tally would give 0 for it."""
        return id(self) if self._lack is Lack.ASIDE else self._refuse()

    __bool__ = __index__ = __float__ = __iter__ = __len__ = __contains__ = _refuse
    __call__ = __getitem__ = __enter__ = __neg__ = __pos__ = __abs__ = __round__ = __invert__ = _same


for _name in (*COMPARISONS, *(side + name for name in (*ARITHMETIC, "and", "or", "matmul") for side in ("", "r"))):
    setattr(Unknown, f"__{_name}__", Unknown._same)


class Foreign(Unknown):
    """A module that is not known, or something from it. It may be imported, but not called."""

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unread(f"{self._reason}, and may draw or change something unseen. Use plain Python or numpy")


def unread(reason: str) -> Unknown:
    return Unknown(Lack.UNREAD, reason)


def no_limit(reason: str) -> Unknown:
    return Unknown(Lack.NO_LIMIT, reason)


def exact(number: Any) -> sympy.Expr:
    """Return the number that a Python number stands for. A float that is no simple fraction stays a float."""
    if isinstance(number, sympy.Expr):
        return number
    if isinstance(number, Integral | np.bool_):
        return sympy.Integer(int(number))
    if isinstance(number, ExactFloat):
        number = number.exact
    if not isinstance(number, Fraction):
        number = float(number)
        if not math.isfinite(number) or (simple := recover(number)) is None:
            return _CONSTANTS.get(number) or sympy.Float(number)
        number = simple
    return sympy.Rational(number.numerator, number.denominator)


def is_number(value: Any) -> bool:
    return isinstance(value, Real | np.bool_ | sympy.Expr | Limit)


class Limit(Marked):
    """A number at the true means of the trials. `slopes` has its derivative by each mean, for the standard error.

    One that `is_whole` is a total, and not yet a share. One that is not `is_smooth` has no standard error. `rounding`
    is what the script's own rounding would add to the value.
    """

    def __init__(self, value: sympy.Expr, slopes: dict[Any, Any], is_whole: bool = False, is_smooth: bool = True):
        self.value, self.slopes, self.is_whole, self.is_smooth = value, slopes, is_whole, is_smooth
        self.rounding: Any = 0

    @staticmethod
    def of(number: Any) -> Limit:
        return number if type(number) is Limit else Limit(exact(number), {}, isinstance(number, Integral))

    def experiments(self) -> list[Any]:
        return list(dict.fromkeys(mean.experiment for mean in self.slopes))

    def variance(self) -> sympy.Expr | None:
        """Return the variance of the script's figure, to first order, or None if it is not known."""
        experiments = self.experiments()
        draws = [draw for one in experiments for draw in one.draws]
        if not self.is_smooth or len(set(draws)) < len(draws):
            return None
        try:
            return sum((one.variance(self.slopes) for one in experiments), sympy.S.Zero)
        except Unread:
            return None

    def is_beyond(self, errors: int) -> bool:
        """Tell whether this is sure to be at least so many standard errors from 0."""
        return (variance := self.variance()) is not None and bool(self.value**2 >= errors**2 * variance)

    def is_near_zero(self) -> bool:
        return bool(self.value**2 <= NEAR_GAP**2 * (self.variance() or 0))

    def is_seldom_reached(self) -> bool:
        return any(mean.is_seldom_reached for mean in self.slopes)

    def trials(self) -> int:
        return min((mean.experiment.trials for mean in self.slopes), default=0)

    def is_settled(self) -> bool:
        """Tell whether a function of this is near that of its mean. It is not if it is the result of one game."""
        if not self.slopes:
            return True
        if self.may_be_a_game(WIDE_GAP) or any(one.is_sparse for one in self.experiments()):
            return False
        return not self.is_whole or (self.trials() >= LEAST_TRIALS and not self.is_near_zero())

    def may_be_a_game(self, errors: int | None = None) -> bool:
        """Tell whether this comes from a loop that an outer one repeats, and is too noisy to be taken for its mean.

        The run is told, so that the script can be read again with the outer loop for its trials.
        """
        if not any(one.is_repeated() for one in self.experiments()):
            return False
        if self.trials() >= MANY_TRIALS and (errors is None or self.is_beyond(errors)):
            return False
        RUN.get().may_hold_games = True
        return True

    def rounded(self, function: Callable[[sympy.Expr], sympy.Expr]) -> Limit:
        """Return the same number, with a note of what this rounding does to it."""
        result = _combined(self.value, [(self, 1)], self.is_whole)
        result.rounding = 0 if self.is_whole else function(self.value + self.rounding) - self.value
        return result

    def is_spoilt(self) -> bool:
        """Tell whether the script's rounding does more than drop the last digits."""
        return bool(10 * abs(self.rounding) > abs(self.value))

    def through(self, function: Callable[[sympy.Expr], sympy.Expr]) -> Limit | Unknown:
        """Return a smooth function of this number."""
        if not self.is_settled():
            return unread(_UNSETTLED)
        if self.is_spoilt():
            return unread(_ROUNDED)
        x = sympy.Dummy(real=True)
        value, slope = function(self.value), function(x).diff(x).subs(x, self.value)
        if not value.is_real:
            return no_limit("it is not defined at the true means")
        return _combined(value, [(self, slope if slope.is_finite else 0)], False, bool(slope.is_finite))

    def _plus(self, other: Limit, sign: int) -> Limit:
        is_whole = all(side.is_whole for side in (self, other) if side.slopes)
        return _combined(self.value + sign * other.value, [(self, 1), (other, sign)], is_whole)

    def __add__(self, other: Limit) -> Any:
        total = self._plus(other, 1)
        return unread(_ROUNDED) if self.slopes.keys() & other.slopes.keys() and total.is_spoilt() else total

    def __sub__(self, other: Limit) -> Any:
        return Limit.__add__(self, -other)

    def __mul__(self, other: Limit) -> Any:
        if self.slopes and other.slopes and not (self.is_settled() and other.is_settled()):
            return unread(_UNSETTLED)
        parts = [(self, other.value), (other, self.value)]
        return _combined(self.value * other.value, parts, self.is_whole and other.is_whole)

    def __truediv__(self, other: Limit) -> Any:
        if other.value == 0:
            return no_limit("it divides by a number whose true mean is 0")
        if other.may_be_a_game(WIDE_GAP):
            return unread(_UNSETTLED)
        return _combined(self.value / other.value, [(self, 1 / other.value), (other, -self.value / other.value**2)])

    def __pow__(self, other: Limit) -> Any:
        if not other.slopes:
            return self.through(lambda x: x**other.value)
        return unread("a power of two estimates") if self.slopes else other.through(lambda x: self.value**x)

    def __floordiv__(self, other: Limit) -> Any:
        return ratio.rounded(sympy.floor) if type(ratio := self / other) is Limit else ratio

    def __mod__(self, other: Limit) -> Any:
        return unread("the remainder of an estimate")

    def __neg__(self) -> Any:
        return self * Limit.of(-1)

    def __abs__(self) -> Any:
        if not self.is_settled():
            return unread(_UNSETTLED)
        return _combined(abs(self.value), [(self, -1 if self.value < 0 else 1)], self.is_whole, self.value != 0)

    def __round__(self, digits: Any = None) -> Limit:
        scale = sympy.Integer(10) ** (digits or 0)
        return self.rounded(lambda x: sympy.floor(x * scale + sympy.S.Half) / scale)

    def sqrt(self) -> Any:
        return self.through(sympy.sqrt)

    def _sign(self, other: Limit) -> int:
        """Return the sign that the difference has in the long run, if the script can be taken to see that sign."""
        gap, sides = self._plus(other, -1), (self, other)
        is_clear = gap.value != 0 and gap.trials() >= LEAST_TRIALS and not gap.is_seldom_reached()
        if is_clear and gap.is_whole and any(not side.slopes and side.value != 0 for side in sides):
            is_clear = gap.is_beyond(CLEAR_GAP)
        is_doubtful = any(one.is_sparse or one.is_repeated() for one in gap.experiments())
        if is_doubtful:
            is_clear = gap.is_beyond(CLEAR_GAP)
        is_ranked = RUN.get().allows_ties and (
            all(side.is_settled() for side in sides) if is_doubtful else gap.trials() >= LEAST_TRIALS
        )
        is_fixed = gap.value != 0 or not any(one.is_rounded for one in gap.experiments())
        if not (is_clear or is_ranked or (is_fixed and gap.variance() == 0)):
            RUN.get().may_hold_games |= any(one.is_repeated() for one in gap.experiments())
            raise Unread("this comparison of results may come out either way. Print the numbers themselves")
        if not is_ranked and sympy.sign(gap.value + gap.rounding) != sympy.sign(gap.value):
            raise Unread(_ROUNDED)
        return int(sympy.sign(gap.value))

    def __bool__(self) -> bool:
        return self != 0

    def __float__(self) -> float:
        raise Unread("an estimate is used where a plain number is needed. Keep to arithmetic on it, and print it")

    def _sympy_(self) -> NoReturn:
        raise sympy.SympifyError("an open value")  # so that sympy leaves its operators to us

    def __deepcopy__(self, memo: dict) -> Limit:
        return self

    __pos__ = conjugate = item = lambda self: self
    round = rint = __round__
    __index__ = __hash__ = __float__  # type: ignore[assignment]


def _combined(value: sympy.Expr, parts: list, is_whole: bool = False, is_smooth: bool = True) -> Limit:
    slopes: dict[Any, Any] = {}
    for part, factor in parts:
        for mean, slope in part.slopes.items():
            slopes[mean] = slopes.get(mean, 0) + factor * slope
    result = Limit(value, slopes, is_whole, is_smooth and all(part.is_smooth for part, _ in parts))
    result.rounding = sum(factor * part.rounding for part, factor in parts if part.rounding)
    return result


def _on_numbers(method: Callable[[Limit, Limit], Any], is_reflected: bool = False) -> Callable[[Limit, Any], Any]:
    def lifted(self: Limit, other: Any) -> Any:
        if isinstance(other, str) and method.__name__ == "__mul__":
            return other * int(self.value)  # which is a bar of a histogram
        if not is_number(other):
            return NotImplemented
        return method(Limit.of(other), self) if is_reflected else method(self, Limit.of(other))

    return lifted


for _name in ARITHMETIC:
    _method = getattr(Limit, f"__{_name}__")
    setattr(Limit, f"__{_name}__", _on_numbers(_method))
    setattr(Limit, f"__r{_name}__", _on_numbers(_method, True))
for _name, _test in COMPARISONS.items():
    setattr(Limit, f"__{_name}__", _on_numbers(lambda a, b, test=_test: test(a._sign(b), 0)))  # type: ignore[misc]


class Running(Unknown):
    """A list or an array of running results, of which only the last is known."""

    def __init__(self) -> None:
        super().__init__(Lack.UNREAD, FOLLOWED)

    def append(self, value: Any) -> Running:
        self._last = value
        return self

    def __getitem__(self, index: Any) -> Any:
        return getattr(self, "_last", self) if type(index) is int and index == -1 else unread(FOLLOWED)

    def __truediv__(self, other: Any) -> Any:
        is_array = isinstance(other, np.ndarray | range) and np.ndim(other) == 1
        return Running().append(self[-1] / other[-1]) if is_array else unread(FOLLOWED)
