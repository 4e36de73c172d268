"""Interval arithmetic for wide ranges. A ball about 2**n, for n from 100 to 200, would reach far below 0."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from flint import arb


@dataclass(frozen=True)
class ClosedInterval:
    """The real numbers between two exact ends."""

    low: arb
    high: arb

    def __add__(self, other: ClosedInterval | arb | int) -> ClosedInterval:
        other = _interval(other)
        return hull([self.low + other.low, self.high + other.high])

    def __mul__(self, other: ClosedInterval | arb | int) -> ClosedInterval:
        other = _interval(other)
        return hull(a * b for a in (self.low, self.high) for b in (other.low, other.high))

    __radd__, __rmul__ = __add__, __mul__

    @property
    def sign(self) -> int:
        """Return 1 or -1 if all its numbers have that sign, and otherwise 0."""
        return (self.low > 0) - (self.high < 0)


WHOLE_LINE = ClosedInterval(arb("-inf"), arb("inf"))


def hull(parts: Iterable[ClosedInterval | arb | int]) -> ClosedInterval:
    """Return an interval that holds all the parts. It is the whole line if one of them is not finite."""
    balls = [
        end for part in parts for end in ((part.low, part.high) if isinstance(part, ClosedInterval) else [arb(part)])
    ]
    if not all(ball.is_finite() for ball in balls):
        return WHOLE_LINE
    return ClosedInterval(min(ball.lower() for ball in balls), max(ball.upper() for ball in balls))


def _interval(part: ClosedInterval | arb | int) -> ClosedInterval:
    return part if isinstance(part, ClosedInterval) else hull([part])
