"""The sparse matrix that every solver reads."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from chains._numbers.ratio import Ratio, Scalar, balanced_sum

SMALL_INTEGER = 2**52
"""Weights below this are kept in int64 arrays and are exact as floats; larger ones in object arrays."""
SCIPY_SIZE = 150
"""Up to this many rows, a job is over before SciPy has checked its arguments, so it need not be imported."""
SCIPY_PRODUCTS = 10**7
"""Numpy does so many sparse products in a fraction of the time that SciPy takes to import."""


def repays_scipy(products: int) -> bool:
    return products > SCIPY_PRODUCTS or "scipy.sparse" in sys.modules


def objects(values: Sequence[Scalar]) -> np.ndarray:
    return np.fromiter(values, object, len(values))


def packed(values: Sequence[Scalar]) -> np.ndarray:
    """Return an int64 array if every value is a small int, and otherwise an object array."""
    if set(map(type, values)) <= {int}:
        return packed_integers(values)
    return objects(values)


def packed_integers(values: Sequence[Scalar]) -> np.ndarray:
    try:
        array = np.fromiter(values, np.int64, len(values))
    except OverflowError:
        return objects(values)
    small = not len(array) or (array.min() > -SMALL_INTEGER and array.max() < SMALL_INTEGER)
    return array if small else objects(values)


def largest(values: np.ndarray) -> int:
    """Return the largest absolute value among some integers."""
    return max(int(values.max()), -int(values.min())) if len(values) else 0


def distinct(values: np.ndarray) -> np.ndarray:
    """Return the distinct values in order. This is several times as fast as `np.unique`, which hashes."""
    values = np.sort(values)
    return np.concatenate((values[:1], values[1:][values[1:] != values[:-1]]))


def coded(values: np.ndarray) -> tuple[np.ndarray, list[Scalar]]:
    """Return the place of each value among the distinct ones, and those. Each object is hashed only once."""
    keys = np.fromiter(map(id, values), np.int64, len(values)) if values.dtype == object else values
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    known: dict[Any, tuple[int, Scalar]] = {}
    order = np.argsort(firsts)  # so that no code depends on an address
    codes = np.zeros(len(firsts), np.int64)
    codes[order] = [
        known.setdefault((value.p, value.q) if type(value) is fmpq else value, (len(known), value))[0]  # a faster hash
        for value in values[firsts[order]].tolist()
    ]
    return codes[places], [value for _, value in known.values()]


def has_symbols(values: np.ndarray) -> bool:
    return values.dtype == object and Ratio in set(map(type, values))


def over_one_denominator(values: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the integer numerators of some fractions, and the denominator that they share."""
    if values.dtype != object:
        return values, 1
    bottom = fmpz(1)
    for value in values:
        if bottom % value.denominator:
            bottom = bottom.lcm(value.denominator)
    return packed_integers([int(v.numerator * (bottom // v.denominator)) for v in values]), int(bottom)


def by_row(operation: np.ufunc, values: np.ndarray, offsets: np.ndarray, empty: int = 0) -> np.ndarray:
    """Fold each row's values into one."""
    filled = offsets[:-1] < offsets[1:]
    if len(values) and filled.all():
        return operation.reduceat(values, offsets[:-1])
    result = np.full(len(filled), empty, values.dtype)
    if len(values):
        result[filled] = operation.reduceat(values, offsets[:-1][filled])
    return result


def row_offsets(rows: np.ndarray, size: int) -> np.ndarray:
    """Return where each row begins, given the row numbers of the entries."""
    offsets = np.zeros(size + 1, np.int64)
    np.cumsum(np.bincount(rows, minlength=size), out=offsets[1:])
    return offsets


def entry_rows(offsets: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(offsets) - 1), offsets[1:] - offsets[:-1])


def entries_of(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the entries of the chosen rows, and the offsets of those rows among them."""
    counts = offsets[rows + 1] - offsets[rows]
    new = np.concatenate(([0], np.cumsum(counts)))
    return np.repeat(offsets[rows] - new[:-1], counts) + np.arange(new[-1]), new


def summed(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    """Return the entries in order, with those in one place added up."""
    rows, columns = rows.astype(np.int64, copy=False), columns.astype(np.int64, copy=False)
    keys = rows * size + columns
    if (keys[1:] > keys[:-1]).all():
        return rows, columns, weights
    order = np.argsort(keys, kind="stable")
    keys, weights = keys[order], weights[order]
    if (repeats := keys[1:] == keys[:-1]).any():
        firsts = np.flatnonzero(np.concatenate(([True], ~repeats)))
        order, weights = order[firsts], np.add.reduceat(weights, firsts)
    return rows[order], columns[order], weights


def dot(left: Sequence[Scalar], right: Sequence[Scalar]) -> Scalar:
    return balanced_sum([a * b for a, b in zip(left, right, strict=True) if a and b])


@dataclass(frozen=True, eq=False)
class Matrix:
    """The matrix A = diag(diagonal) - W, with W in compressed rows, no entry twice and none on its diagonal.

    Entries are scalars; `System` clears the fractions. Every leading minor is non-zero, so any order of pivots works.
    """

    diagonal: np.ndarray
    offsets: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    _rows: np.ndarray | None = None

    @classmethod
    def assemble(cls, diagonal: np.ndarray, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> Matrix:
        """Build a matrix from entries of W in any order, which may repeat or lie on the diagonal."""
        size = len(diagonal)
        if weights.dtype != diagonal.dtype:
            diagonal, weights = diagonal.astype(object), weights.astype(object)
        rows, columns, weights = summed(rows, columns, weights, size)
        if (loops := rows == columns).any():
            diagonal = diagonal.copy()
            diagonal[rows[loops]] -= weights[loops]
            rows, columns, weights = rows[~loops], columns[~loops], weights[~loops]
        return cls(diagonal, row_offsets(rows, size), columns, weights, rows)

    def __len__(self) -> int:
        return len(self.diagonal)

    @cached_property
    def rows(self) -> np.ndarray:
        return entry_rows(self.offsets) if self._rows is None else self._rows

    @cached_property
    def symbolic(self) -> bool:
        return has_symbols(self.diagonal) or has_symbols(self.weights)

    def transposed(self) -> Matrix:
        return Matrix.assemble(self.diagonal, self.columns, self.rows, self.weights)

    def block(self, members: np.ndarray) -> Matrix:
        """Return the square block on these rows, which are in increasing order."""
        if len(members) == len(self):
            return self
        entries, offsets = entries_of(self.offsets, members)
        columns = np.searchsorted(members, self.columns[entries]).clip(max=len(members) - 1)
        inside = members[columns] == self.columns[entries]
        offsets = row_offsets(entry_rows(offsets)[inside], len(members))
        return Matrix(self.diagonal[members], offsets, columns[inside], self.weights[entries][inside])

    def without_fractions(self) -> tuple[Matrix, np.ndarray | None]:
        """Return the matrix with its rows scaled to hold only ints and Ratios, and the scales if any were needed."""
        if self.weights.dtype != object or {*map(type, self.weights), *map(type, self.diagonal)} <= {int, Ratio}:
            return self, None
        own, others = (
            objects([1 if type(value) is Ratio else int(value.denominator) for value in values])
            for values in (self.diagonal, self.weights)
        )
        scales = np.lcm(own, by_row(np.lcm, others, self.offsets, empty=1))
        scaled = np.concatenate((self.diagonal * scales, self.weights * scales[self.rows]))
        entries = packed([value if type(value) is Ratio else int(value.numerator) for value in scaled])
        return Matrix(entries[: len(self)], self.offsets, self.columns, entries[len(self) :]), scales

    def times(self, vector: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Return A, or some consecutive rows of it, times a vector, in the arithmetic of the vector's dtype."""
        first, last, _ = rows.indices(len(self))
        offsets = self.offsets[first : last + 1]
        entries = slice(offsets[0], offsets[-1])
        terms = self.weights[entries] * vector[self.columns[entries]]
        return self.diagonal[rows] * vector[rows] - by_row(np.add, terms, offsets - offsets[0])

    def weights_into(self, column: int) -> np.ndarray:
        """Return one column of W."""
        weights, entries = np.zeros(len(self), self.weights.dtype), self.columns == column
        weights[self.rows[entries]] = self.weights[entries]
        return weights

    def sparse(self, entries: np.ndarray) -> Any:
        """Return a SciPy array that has the pattern of W and holds these entries."""
        from scipy.sparse import csr_array

        indices = (self.columns.astype(np.int32), self.offsets.astype(np.int32))
        return csr_array((entries, *indices), shape=(len(self), len(self)))

    @cached_property
    def bandwidth(self) -> int:
        return largest(self.rows - self.columns)

    def _unfolded(self) -> np.ndarray:
        """Return the place of each row along a path that was explored from within, by turns to either side."""
        numbers = np.arange(len(self))
        last = int(np.maximum(self.rows, self.columns)[np.abs(self.rows - self.columns) == 2].max())
        places = (np.minimum(numbers, last) + 1) // 2 + np.maximum(numbers - last, 0)
        places[1 - last % 2 : last : 2] *= -1
        return places - places.min()

    def ordering(self, search: bool = True) -> tuple[np.ndarray, int]:
        """Return a position for each row that keeps entries near the diagonal, and the bandwidth in that order."""
        natural, width = np.arange(len(self)), self.bandwidth
        if width <= 1 or not search:
            return natural, width
        if width == 2 and largest((position := self._unfolded())[self.rows] - position[self.columns]) == 1:
            return position, 1
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        position = np.empty_like(natural)
        position[reverse_cuthill_mckee(self.sparse(np.ones(len(self.columns), np.int8)))] = natural
        narrowed = largest(position[self.rows] - position[self.columns])
        return (position, narrowed) if narrowed < width else (natural, width)

    def without_dense_rows(self) -> Matrix:
        """Return the block that is left when rows that touch very many others, such as a restart, are set aside."""
        degree = np.bincount(self.columns, minlength=len(self)) + np.diff(self.offsets)
        return self.block(np.flatnonzero(degree <= 10 * math.isqrt(len(self)) + 4 * degree.mean()))
