"""The putting of each state's probabilities over one denominator, with the check that they sum to 1."""

import math
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._model.tiny import FEW_MOVES
from chains._numbers.convert import is_negative, is_zero, to_fraction, to_sympy
from chains._numbers.floats import unrounded
from chains._numbers.ratio import Ratio, Scalar, divide
from chains._solvers.matrix import SMALL_INTEGER, by_row, entry_rows, packed, packed_integers


class Runs(NamedTuple):
    """Probabilities in runs: from move firsts[r] on, each has probability tops[r]/bottoms[r]. No run is empty."""

    firsts: list[int]
    tops: list[Scalar]
    bottoms: list[int]


class UnbalancedRow(ChainError):
    """A state's probabilities do not sum to 1. `state` lets a reader add the place in its file."""

    state: Hashable = None


def weigh_rows(
    runs: Runs, offsets: np.ndarray, states: Sequence[Hashable], normalise: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weight of each move, and each state's total."""
    if offsets[-1] <= FEW_MOVES and (weighed := _weigh_few(runs, offsets.tolist(), normalise)):
        return weighed
    firsts = np.fromiter(runs.firsts, np.int64, len(runs.firsts))
    lengths = np.diff(firsts, append=offsets[-1])
    tops, bottoms = np.repeat(packed(runs.tops), lengths), np.repeat(packed_integers(runs.bottoms), lengths)
    return weigh_moves(tops, bottoms, offsets, states, normalise)


def _weigh_few(runs: Runs, offsets: list[int], normalise: bool) -> tuple[np.ndarray, np.ndarray] | None:
    """Weigh a few moves without the overhead of numpy. Return None unless all is well and every weight is small."""
    if Ratio in map(type, runs.tops):
        return None
    weights: list[Any] = runs.tops.copy()
    bottoms = runs.bottoms
    if len(weights) < offsets[-1]:
        owners = [run for run, ends in enumerate(pairwise([*runs.firsts, offsets[-1]])) for _ in range(*ends)]
        weights, bottoms = [weights[run] for run in owners], [bottoms[run] for run in owners]
    totals = []
    for first, last in pairwise(offsets):
        common = math.lcm(*bottoms[first:last])
        total = 0
        for move in range(first, last):
            weights[move] *= common // bottoms[move]
            total += weights[move]
        if total >= SMALL_INTEGER or (total and total != common and not normalise):
            return None
        totals.append(total or 1)
    return np.array(weights, np.int64), np.array(totals, np.int64)


def weigh_moves(
    tops: np.ndarray, bottoms: np.ndarray, offsets: np.ndarray, states: Sequence[Hashable], normalise: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weight of each move and each state's total, where move m has probability tops[m]/bottoms[m]."""
    weights, commons = _over_common_denominators(tops, bottoms, offsets)
    totals = by_row(np.add, weights, offsets, empty=1)
    unlike = totals != commons
    if totals.dtype == object:  # Symbols that cancel leave an fmpq, which is slower than an int.
        totals = np.where(unlike, totals, commons)
    suspects = [] if normalise else np.flatnonzero(unlike).tolist()
    row = next((row for row in suspects if not is_zero(totals.item(row) - commons.item(row))), None)
    if row is not None:
        chances = [divide(weight, commons.item(row)) for weight in weights[offsets[row] : offsets[row + 1]].tolist()]
        error = UnbalancedRow(_complaint(states[row], chances))
        error.state = states[row]
        raise error
    if not totals.all():
        raise ChainError(f"The weights from state {quoted(states[int(np.argmin(totals != 0))])} sum to 0.")
    return weights, totals


def _over_common_denominators(
    tops: np.ndarray, bottoms: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    small = tops.dtype != object and bottoms.dtype != object
    if small and len(tops) and (common := int(bottoms[0])) < SMALL_INTEGER and (bottoms == common).all():
        counts = offsets[1:] - offsets[:-1]
        if int(tops.max()) * int(counts.max()) < SMALL_INTEGER:
            return tops, np.where(counts, common, 1)
    rows = entry_rows(offsets)
    if small:
        commons = by_row(np.maximum, bottoms, offsets, empty=1)
        scales, rests = np.divmod(commons[rows], bottoms)
        if rests.any():
            commons = by_row(np.lcm, bottoms, offsets, empty=1)
            scales, rests = np.divmod(commons[rows], bottoms)
        # An lcm that overflowed shows as a remainder or a sign.
        sums = np.bincount(rows, tops * scales.astype(float), minlength=1)
        if not rests.any() and commons.min() > 0 and max(sums.max(), commons.max()) < SMALL_INTEGER:
            return tops * scales, commons
    bottoms = bottoms.astype(object)
    commons = by_row(np.lcm, bottoms, offsets, empty=1)
    return tops.astype(object) * (commons[rows] // bottoms), commons


def _complaint(state: Hashable, chances: list[Scalar]) -> str:
    total = sum(chances)
    gap = f"{to_sympy(total - 1)} too much" if is_negative(1 - total) else f"{to_sympy(1 - total)} is missing"
    text = f"The probabilities from state {quoted(state)} sum to {to_sympy(total)}, not 1: {gap}."
    if Ratio not in map(type, chances):
        given = [to_fraction(chance) for chance in chances]
        meant = {chance: unrounded(chance) or chance for chance in given}
        if sum(meant[chance] for chance in given) == 1:
            swaps = ", ".join(f"{new} for {float(old)}" for old, new in meant.items() if old != new)
            return f"{text} They look rounded: write {swaps}."
    return f"{text} Correct the moves, or pass weights=True to scale each state's moves to sum to 1."
