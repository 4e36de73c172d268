"""Merge unknowns that symmetry makes equal. Hashes propose the groups; an exact comparison accepts them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from chains._exact.ratio import Scalar
from chains._solve.matrix import Matrix, entries_of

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
        """Whether this right side is the same, row for row, throughout each group."""
        leader = self.leaders[self.group]
        if side.dtype != object and np.abs(side).max() >= 2**31:
            side = side.astype(object)
        if (self.diagonal[leader] == self.diagonal).all():
            return bool((side == side[leader]).all())
        return bool((side * self.diagonal[leader] == side[leader] * self.diagonal).all())

    def gathered(self, start: Mapping[int, Scalar]) -> dict[int, Scalar]:
        """The share of each group."""
        shares: dict[int, Scalar] = {}
        for row, share in start.items():
            group = int(self.group[row])
            shares[group] = shares.get(group, 0) + share
        return shares


def find_quotient(matrix: Matrix, side: np.ndarray, depth: int) -> Quotient | None:
    """For an integer right side. `depth` is roughly how many steps lie between the farthest rows."""
    if matrix.weights.dtype == object or max(matrix.diagonal.max(), matrix.weights.max(initial=0)) >= 2**31:
        return None
    # A difference between rows spreads one step a round, so in a deep matrix only a glance is affordable.
    affordable = min(3 * math.isqrt(len(matrix)), HASHING_BUDGET // (len(matrix.columns) + 1))
    rounds = 32 + min(4 * depth, affordable) if depth <= affordable else 8
    colours = _stable_colours(matrix, side, rounds)
    if colours is None:
        return None
    _, leaders, group = np.unique(colours, return_index=True, return_inverse=True)
    order = np.argsort(leaders)  # keep the order of the rows, which is often already a good one
    quotient = _checked(matrix, np.argsort(order)[group], leaders[order])
    return quotient if quotient and quotient.admits(side) else None


def _stable_colours(matrix: Matrix, side: np.ndarray, rounds: int) -> np.ndarray | None:
    """Hash each row with its neighbours' hashes until no more rows are told apart."""
    unit = _reciprocals(matrix.diagonal)
    shares = matrix.sparse(matrix.weights.astype(np.uint64) * unit[matrix.rows])
    colours = (side % WORD if side.dtype == object else side).astype(np.uint64) * unit
    count = 0
    for _ in range(rounds // ROUNDS_PER_COUNT):
        for _ in range(ROUNDS_PER_COUNT):
            colours = _scramble(colours)
            colours = colours * np.uint64(0x2545F4914F6CDD1D) + shares @ colours
        before, count = count, 1 + int(np.count_nonzero(np.diff(np.sort(colours))))
        if count > WORTHWHILE * len(matrix):
            return None
        if count == before:
            return colours
    return None


def _reciprocals(diagonal: np.ndarray) -> np.ndarray:
    """One fixed multiple of 1/d modulo 2**64 for each d, so that proportional rows hash alike."""
    twos = diagonal & -diagonal
    odd = (diagonal // twos).astype(np.uint64)
    inverse = odd
    for _ in range(5):  # Newton's method doubles the correct bits, from three
        inverse = inverse * (np.uint64(2) - odd * inverse)
    return inverse * (twos.max() // twos).astype(np.uint64)


def _scramble(words: np.ndarray) -> np.ndarray:
    words = (words ^ (words >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(0x9E3779B97F4A7C15)
    return words ^ (words >> np.uint64(29))


def _checked(matrix: Matrix, group: np.ndarray, leaders: np.ndarray) -> Quotient | None:
    """The merged system, if every row's weights into each group are its leader's, in proportion."""
    merged = replace(matrix, columns=group[matrix.columns]).sparse(matrix.weights.copy())
    merged.sum_duplicates()
    offsets, columns, weights = merged.indptr.astype(np.int64), merged.indices, merged.data
    leader = leaders[group]
    twins, twin_offsets = entries_of(offsets, leader)
    if not np.array_equal(twin_offsets, offsets) or weights.max(initial=0) >= 2**31:
        return None
    counts, diagonal = np.diff(offsets), matrix.diagonal
    alike = weights * np.repeat(diagonal[leader], counts) == weights[twins] * np.repeat(diagonal, counts)
    if not (alike & (columns == columns[twins])).all():
        return None
    kept, _ = entries_of(offsets, leaders)
    rows = np.repeat(np.arange(len(leaders)), counts[leaders])
    return Quotient(Matrix.assemble(diagonal[leaders], rows, columns[kept], weights[kept]), group, leaders, diagonal)
