"""The quotient of a system, in which unknowns that symmetry makes equal are merged. Colour refinement by hashes
proposes the groups, and an exact comparison accepts them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from chains._base.progress import Progress
from chains._numbers.ratio import Scalar, divide
from chains._solvers.matrix import (
    SCIPY_SIZE,
    Matrix,
    by_row,
    coded,
    entries_of,
    has_symbols,
    objects,
    over_one_denominator,
    repays_scipy,
    row_offsets,
    summed,
)

WORTHWHILE = 0.75
"""The largest share of the unknowns that may remain."""
HASHING_BUDGET = 200_000_000
ROUNDS_PER_COUNT = 4
WORD = 2**64


@dataclass(frozen=True)
class Quotient:
    matrix: Matrix
    group: np.ndarray
    leaders: np.ndarray
    diagonal: np.ndarray

    def admits(self, side: np.ndarray) -> bool:
        """Tell whether this right side is the same, row for row, throughout each group."""
        leader = self.leaders[self.group]
        return in_proportion(side, self.diagonal, side[leader], self.diagonal[leader])

    def gathered(self, start: Mapping[int, Scalar]) -> dict[int, Scalar]:
        """Return the share of the start that falls to each group."""
        shares: dict[int, Scalar] = {}
        for row, share in start.items():
            group = int(self.group[row])
            shares[group] = shares.get(group, 0) + share
        return shares


def find_quotient(matrix: Matrix, side: np.ndarray, depth: int) -> Quotient | None:
    """Return the quotient, or None if too few rows merge. About `depth` steps lie between the farthest rows."""
    # A difference between rows spreads one step a round, so in a deep matrix only a glance is affordable.
    affordable = min(3 * math.isqrt(len(matrix)), HASHING_BUDGET // (len(matrix.columns) + 1))
    colours = _stable_colours(matrix, side, 32 + min(6 * depth, affordable) if depth <= affordable else 8)
    if colours is None:
        return None
    _, leaders, group = np.unique(colours, return_index=True, return_inverse=True)
    order = np.argsort(leaders)  # keep the order of the rows, which is often already a good one
    quotient = _checked(matrix, np.argsort(order)[group], leaders[order])
    return quotient if quotient and quotient.admits(side) else None


def _stable_colours(matrix: Matrix, side: np.ndarray, rounds: int) -> np.ndarray | None:
    """Hash each row with its neighbours' hashes until no more rows are told apart."""
    if matrix.weights.dtype == object or has_symbols(side):
        weights = _codes(matrix.weights, matrix.diagonal[matrix.rows])
        colours = _codes(side, matrix.diagonal)
    else:
        unit, (tops, _) = reciprocals(matrix.diagonal), over_one_denominator(side)
        weights = matrix.weights.astype(np.uint64) * unit[matrix.rows]
        colours = (tops % WORD if tops.dtype == object else tops).astype(np.uint64) * unit
    sparse, count = None, 0
    with Progress("Seeking symmetry") as progress:
        for done in range(ROUNDS_PER_COUNT, rounds + 1, ROUNDS_PER_COUNT):
            if sparse is None and len(matrix) > SCIPY_SIZE and repays_scipy(done * len(weights)):
                sparse = matrix.sparse(weights)
            for _ in range(ROUNDS_PER_COUNT):
                colours = scramble(colours)
                if sparse is None:
                    shares = by_row(np.add, weights * colours[matrix.columns], matrix.offsets)
                else:
                    shares = sparse @ colours
                colours = colours * np.uint64(0x2545F4914F6CDD1D) + shares
            before, count = count, 1 + int(np.count_nonzero(np.diff(np.sort(colours))))
            if count > WORTHWHILE * len(matrix):
                return None
            if count == before:
                return colours
            progress.update(f"{count} kinds of state")
    return None


def _codes(tops: np.ndarray, bottoms: np.ndarray) -> np.ndarray:
    """Return a word for each distinct quotient. Words do not add up as quotients do, which only hides some symmetry."""
    (above, _), (below, kinds) = coded(tops), coded(bottoms)
    _, firsts, pairs = np.unique(above * len(kinds) + below, return_index=True, return_inverse=True)
    quotients = objects([*map(divide, tops[firsts].tolist(), bottoms[firsts].tolist())])
    return scramble(coded(quotients)[0].astype(np.uint64))[pairs]


def reciprocals(diagonal: np.ndarray) -> np.ndarray:
    """Return one fixed multiple of 1/d modulo 2**64 for each d, so that proportional rows hash alike."""
    twos = diagonal & -diagonal
    odd = (diagonal // twos).astype(np.uint64)
    inverse = odd
    for _ in range(5):  # Newton's method doubles the correct bits, from three
        inverse = inverse * (np.uint64(2) - odd * inverse)
    return inverse * (twos.max() // twos).astype(np.uint64)


def scramble(words: np.ndarray) -> np.ndarray:
    words = (words ^ (words >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(0x9E3779B97F4A7C15)
    return words ^ (words >> np.uint64(29))


def _checked(matrix: Matrix, group: np.ndarray, leaders: np.ndarray) -> Quotient | None:
    """Return the merged system, if every row's weights into each group are its leader's, in proportion."""
    rows, columns, weights = summed(matrix.rows, group[matrix.columns], matrix.weights, len(matrix))
    offsets, diagonal, leader = row_offsets(rows, len(matrix)), matrix.diagonal, leaders[group]
    twins, twin_offsets = entries_of(offsets, leader)
    if not np.array_equal(twin_offsets, offsets) or not np.array_equal(columns, columns[twins]):
        return None
    if not in_proportion(weights, diagonal[rows], weights[twins], diagonal[leader[rows]]):
        return None
    kept, _ = entries_of(offsets, leaders)
    merged = Matrix.assemble(diagonal[leaders], group[rows[kept]], columns[kept], weights[kept])
    return Quotient(merged, group, leaders, diagonal)


def in_proportion(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> bool:
    """Tell whether a / b == c / d throughout."""
    if np.array_equal(b, d):
        return np.array_equal(a, c)
    if any(part.dtype == object or np.abs(part).max() >= 2**31 for part in (a, b, c, d)):
        a, c = a.astype(object), c.astype(object)
    return np.array_equal(a * d, c * b)
