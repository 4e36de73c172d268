"""A system without cycles, solved a layer at a time over one denominator.

Short values are machine integers. Of long ones, only those that a later layer still needs are kept. Each is then a
row of signed 32-bit digits in an int64 array, so a whole layer is one sparse product, and the spare bits put off the
carrying for several layers.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chains._base.progress import Progress
from chains._numbers.ratio import Scalar, divide
from chains._solvers.matrix import Matrix, by_row, distinct, entries_of, largest
from chains._solvers.vector import Vector

DIGIT_BITS, WORD_BITS = 32, 62
LARGEST_GROWTH = 2 ** (WORD_BITS - DIGIT_BITS - 1)
LEAST_WIDTH = 16
"""With fewer rows to a layer, the calls into numpy cost more than the arithmetic."""
FEW_PRODUCTS = 8000
"""So many are done before SciPy has checked its arguments."""
MOST_KEPT = 12
"""How many layers a long value may have to wait for its last use, on average."""


@dataclass(frozen=True, eq=False)
class Layers:
    """An acyclic matrix in layers: layer k holds the rows bounds[k]:bounds[k + 1], which depend only on later layers.

    Its row i is the original's order[i], and the original's row i is its position[i].
    """

    matrix: Matrix
    bounds: list[int]
    order: np.ndarray
    position: np.ndarray

    @classmethod
    def of(cls, matrix: Matrix) -> Layers | None:
        """Return the layers of a matrix, or None if it has cycles or they are too thin to pay."""
        if matrix.weights.dtype == object:
            return None
        natural = np.arange(len(matrix))
        if bounds := _stretches(matrix):
            return cls(matrix, bounds, natural, natural)
        if not (layers := _peeled(matrix)):
            return None
        order, position = np.concatenate(layers), np.empty_like(natural)
        position[order] = natural
        entries, offsets = entries_of(matrix.offsets, order)
        ordered = Matrix(matrix.diagonal[order], offsets, position[matrix.columns[entries]], matrix.weights[entries])
        return cls(ordered, np.cumsum([0, *map(len, layers)]).tolist(), order, position)

    @cached_property
    def scales(self) -> list[int]:
        """Return a common multiple of each layer's diagonal."""
        diagonal = self.matrix.diagonal
        least, most = (fold.reduceat(diagonal, self.bounds[:-1]) for fold in (np.minimum, np.maximum))
        scales = most.tolist()
        for k in np.flatnonzero(least != most).tolist():
            scales[k] = math.lcm(*distinct(diagonal[self.bounds[k] : self.bounds[k + 1]]).tolist())
        return scales

    @cached_property
    def first_user(self) -> np.ndarray:
        """Return for each row the first row that depends on it, or else itself."""
        users = np.arange(len(self.matrix))
        np.minimum.at(users, self.matrix.columns, self.matrix.rows)
        return users

    @cached_property
    def suit_long_values(self) -> bool:
        """Tell whether each layer's scale is small, and values are seldom needed many layers later."""
        level = np.repeat(np.arange(len(self.scales), dtype=np.int32), np.diff(self.bounds))
        return max(self.scales) < LARGEST_GROWTH and (level - level[self.first_user]).mean() <= MOST_KEPT

    @property
    def bits(self) -> float:
        """Return the length of the common denominator, if nothing cancels."""
        return sum(map(math.log2, self.scales))

    @cached_property
    def widest(self) -> int:
        """Return a bound on the sum of the sizes of a row's weights."""
        return largest(self.matrix.weights) * largest(np.diff(self.matrix.offsets))


def _is_thin(layers: int, rows: int) -> bool:
    return layers > 2 * LEAST_WIDTH + rows / LEAST_WIDTH


def _stretches(matrix: Matrix) -> list[int] | None:
    """Return the bounds of layers that are already in order, as where every way to a state is equally long."""
    if not (matrix.columns > matrix.rows).all():
        return None
    nearest = by_row(np.minimum, matrix.columns, matrix.offsets, empty=len(matrix))
    ends, bounds = np.minimum.accumulate(nearest[::-1])[::-1], [0]
    while bounds[-1] < len(matrix):
        if _is_thin(len(bounds) - 1, bounds[-1]):
            return None
        bounds.append(ends.item(bounds[-1]))
    return bounds


def _peeled(matrix: Matrix) -> list[np.ndarray] | None:
    """Return the rows on which none depends, then those on which only these do, and so on; or None if that fails."""
    users = np.bincount(matrix.columns, minlength=len(matrix))
    layers: list[np.ndarray] = []
    done, rows = 0, np.flatnonzero(users == 0)
    while len(rows) and not _is_thin(len(layers), done):
        layers.append(rows)
        done += len(rows)
        columns = matrix.columns[entries_of(matrix.offsets, rows)[0]]
        np.subtract.at(users, columns, 1)
        rows = distinct(columns[users[columns] == 0])
    return layers if done == len(matrix) else None


def solve_machine_layers(layers: Layers, side: np.ndarray) -> Vector | None:
    """Return all of x for an integer right side, or None as soon as a numerator might not fit in a word."""
    if side.dtype == object:
        return None
    matrix, side = layers.matrix, side[layers.order]
    tops, bottom, top, gain = np.zeros(len(matrix), np.int64), 1, 0, max(largest(side), 1)
    for first, last in zip(layers.bounds[-2::-1], layers.bounds[:0:-1], strict=True):
        bound = (layers.widest + 1) * top + gain * bottom
        if bound >= 2**WORD_BITS:
            return None
        offsets, diagonal = matrix.offsets[first : last + 1], matrix.diagonal[first:last]
        entries = slice(offsets[0], offsets[-1])
        terms = matrix.weights[entries] * tops[matrix.columns[entries]]
        sums = side[first:last] * bottom + by_row(np.add, terms, offsets - offsets[0])
        if (rests := sums % diagonal).any():
            factor = math.lcm(*distinct(diagonal // np.gcd(rests, diagonal)).tolist())
            if bound * factor >= 2**WORD_BITS:
                return None
            tops[last:] *= factor
            sums, bottom, top = sums * factor, bottom * factor, top * factor
        tops[first:last] = sums // diagonal
        top = max(top, largest(tops[first:last]))
    return Vector(tops[layers.position], bottom)


def solve_layers(layers: Layers, side: np.ndarray, start: Mapping[int, Scalar]) -> Scalar | None:
    """Return start . x for an integer right side, or None if that side is too large for the digits."""
    scaled = None if side.dtype == object else _scaled_rows(layers, side[layers.order])
    if scaled is None:
        return None
    offsets, columns, weights, growth = scaled
    one = len(side)  # an unknown that is always 1, so that its numerator is the denominator
    first_user, place = np.append(layers.first_user, -1), np.zeros(one + 1, np.int32)
    first_user[layers.position[list(start)]] = -1
    live, digits, bound = np.array([one]), np.ones((1, 1), np.int64), 1
    with Progress("Solving") as progress:
        for k in reversed(range(len(layers.scales))):
            if bound * growth[k] >= 2**WORD_BITS:
                digits, bound = _carried(digits), 2**DIGIT_BITS
            first, last = layers.bounds[k : k + 2]
            entries, kept = slice(offsets[first], offsets[last]), live[first_user[live] < first]
            ends = offsets[first : last + 1] - entries.start
            step = (
                np.concatenate((weights[entries], np.full(len(kept), layers.scales[k]))),
                place[np.concatenate((columns[entries], kept))],
                np.concatenate((ends, ends[-1] + 1 + np.arange(len(kept))), dtype=np.int32),
            )
            live = np.concatenate((np.arange(first, last), kept))
            digits, bound = _product(*step, digits), bound * growth[k]
            place[live] = np.arange(len(live))
            progress.update(f"{k:,} layers left")
    top = sum(share * _joined(digits[place[layers.position[i]]]) for i, share in start.items())
    return divide(top, _joined(digits[place[one]]))


def _product(weights: np.ndarray, columns: np.ndarray, offsets: np.ndarray, digits: np.ndarray) -> np.ndarray:
    """Return a sparse matrix times the digits."""
    if len(weights) * digits.shape[1] > FEW_PRODUCTS:
        from scipy.sparse import csr_array

        return csr_array((weights, columns, offsets), shape=(len(offsets) - 1, len(digits))) @ digits
    sums = np.zeros((len(weights) + 1, digits.shape[1]), np.int64)
    np.cumsum(weights[:, None] * digits.take(columns, axis=0), axis=0, out=sums[1:])
    return np.diff(sums.take(offsets, axis=0), axis=0)  # The running sums may wrap round, but their differences fit.


def _scaled_rows(layers: Layers, side: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[int]] | None:
    """Return the rows, each scaled to its layer's diagonal and with any right side as one more entry.

    Also how much each layer can multiply a digit.
    """
    matrix = layers.matrix
    factors = np.repeat(layers.scales, np.diff(layers.bounds)) // matrix.diagonal
    sums = np.bincount(matrix.rows, np.abs(matrix.weights), len(matrix)) + np.abs(side)
    growth = np.maximum(np.maximum.reduceat(sums * factors, layers.bounds[:-1]), layers.scales)
    if growth.max() >= LARGEST_GROWTH:
        return None
    gaining = np.flatnonzero(side)
    offsets = matrix.offsets + np.concatenate(([0], np.cumsum(side != 0)))
    own = np.ones(offsets[-1], bool)
    own[offsets[gaining]] = False
    columns, weights = np.full(len(own), len(matrix), np.int32), np.empty(len(own), np.int32)
    columns[own], weights[own], weights[~own] = matrix.columns, matrix.weights, side[gaining]
    if factors.max() > 1:
        weights *= np.repeat(factors, np.diff(offsets))
    return offsets, columns, weights, growth.astype(np.int64).tolist()


def _carried(digits: np.ndarray) -> np.ndarray:
    """Return the same numbers with no digit beyond 2**32. Rounding to the nearest keeps negative ones from growing."""
    lower = digits.astype(np.int32)
    digits -= lower
    digits >>= DIGIT_BITS
    carried = np.zeros((len(digits), digits.shape[1] + digits[:, -1].any()), np.int64)
    carried[:, 1:] = digits[:, : carried.shape[1] - 1]
    carried[:, : digits.shape[1]] += lower
    return carried


def _joined(digits: np.ndarray) -> int:
    if len(digits) == 1:
        return int(digits[0])
    half = len(digits) // 2
    return _joined(digits[:half]) + (_joined(digits[half:]) << DIGIT_BITS * half)
