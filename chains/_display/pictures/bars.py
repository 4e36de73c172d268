"""The distribution of a total as bars of equal width, in floats, for drawing only."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from chains._base.errors import ChainError, TooLarge
from chains._numbers.ratio import Ratio
from chains._totals.law import Law

MOST_VALUES, BINS = 6000, 300
"""Up to the first, each possible value has its own bar. Beyond, they are gathered into about so many."""
MOST_STEPS, MOST_MOVE_STEPS = 100_000, 10**8
RAREST, NEGLIGIBLE = 1e-20, 1e-5


@dataclass(frozen=True)
class Bars:
    """The bars of a plot. Bar k holds the probability masses[k], between edges[k] and edges[k + 1]."""

    edges: np.ndarray
    masses: np.ndarray
    single: bool
    """Whether each bar holds just one possible value, at its centre."""

    @property
    def width(self) -> float:
        return float(self.edges[-1] - self.edges[0]) / len(self.masses)


def bars(total: Law, coverage: fmpq) -> Bars:
    """Return enough bars to hold this share of the games with a finite total."""
    distribution, finite = total.distribution, _finite_share(total)
    try:
        most = min(MOST_STEPS, MOST_MOVE_STEPS // distribution.moves)
        if distribution.may_leap:  # which costs about the cube of the size
            most = min(most, max(MOST_VALUES, 50 * distribution.moves))
        points = np.array(list(distribution.outline(float(coverage), most))).reshape(-1, 2)
        if points[:, 1].sum() >= float(coverage) * finite * (1 - 1e-9):
            found = _gathered(points[:, 0], points[:, 1], float(total.support().period) or 1)
        elif binned := distribution.binned(coverage, 2 * BINS):
            found = Bars(np.array(binned[0]), np.array(binned[1]), single=False)
        else:
            raise TooLarge(
                f"The distribution spreads over more than {most:,} values, too many to draw for a chain of "
                "this size. Draw a histogram of `sample(size)` instead."
            )
    except OverflowError:
        raise _beyond_floats() from None
    if not found.width > 1e-11 * np.abs(found.edges).max():
        raise _beyond_floats()
    return _trimmed(found)


def _beyond_floats() -> TooLarge:
    return TooLarge("The totals are too large, or too close together, to draw. Count the cost in other units.")


def _finite_share(total: Law) -> float:
    if not total.charges.edges:
        raise ChainError(f"The total of {total.name!r} is never finite, so there is no distribution to draw.")
    finite = total.distribution.finite
    if type(finite) is Ratio or any(type(edge[3]) is Ratio for edge in total.charges.edges):
        raise ChainError("A distribution with symbols cannot be drawn. Give them values with `subs`.")
    if float(finite) < RAREST:
        raise ChainError("The game ends too rarely to draw. Condition on an ending with `given`.")
    return float(finite)


def _gathered(values: np.ndarray, masses: np.ndarray, period: float) -> Bars:
    least = values.min()
    places = np.rint((values - least) / period)
    if not places.max() < 2**53:
        raise _beyond_floats()
    each = 1 if places.max() < MOST_VALUES else math.ceil(places.max() / BINS)
    heights = np.bincount((places // each).astype(int), masses)
    return Bars(least + period * (each * np.arange(len(heights) + 1.0) - 0.5), heights, single=each == 1)


def _trimmed(found: Bars) -> Bars:
    """Return the bars without long flat ends, such as the purchases before a collection is likely to be whole."""
    if len(found.masses) <= BINS // 2:
        return found
    least = NEGLIGIBLE * found.masses.sum()
    first = int(np.argmax(np.cumsum(found.masses) > least))
    last = len(found.masses) - int(np.argmax(np.cumsum(found.masses[::-1]) > least))
    return Bars(found.edges[first : last + 1], found.masses[first:last], found.single)
