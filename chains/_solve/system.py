"""A linear system A x = b, solved by the method that its structure calls for."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from flint import fmpq

from chains._exact.ratio import Ratio, Scalar, divide
from chains._progress import Progress
from chains._solve.block import DENSE_SIZE, WIDE, Block
from chains._solve.components import components
from chains._solve.eliminate import solve_band
from chains._solve.matrix import Matrix, dot, has_symbols, objects, over_one_denominator, packed
from chains._solve.path import solve_path
from chains._solve.quotient import Quotient, find_quotient

MERGE_SIZE = 200
"""Smaller systems are solved faster than their symmetry is found."""
NARROW = 8
LONG_BITS = 2000
"""Beyond this, a narrow band is better reduced as a tree than swept."""


class System:
    """One matrix, with all that has been learnt about it, for any number of right sides."""

    def __init__(self, matrix: Matrix, merged: bool = False) -> None:
        self.matrix = matrix
        self._blocks: dict[int, Block] = {}
        self._quotient: tuple[Quotient, System] | None = None
        self._may_merge = not merged and len(matrix) > MERGE_SIZE
        self._rows: dict[tuple, list[Scalar]] = {}
        self._last: tuple[np.ndarray, list[Scalar]] | None = None

    def values(self, side: np.ndarray) -> list[Scalar]:
        """x, in full."""
        if self._last is None or not np.array_equal(self._last[0], side):
            if merged := self._merged(side):
                quotient, smaller = merged
                values = objects(smaller.values(side[quotient.leaders]))[quotient.group].tolist()
            else:
                values = self._by_components(side)
            self._last = (side, values)
        return self._last[1]

    def row(self, start: Mapping[int, Scalar]) -> list[Scalar]:
        """start . inverse(A), from the transposed system."""
        key = tuple(start.items())
        if key not in self._rows:
            self._rows[key] = System(self.matrix.transposed()).values(self._vector(start))
        return self._rows[key]

    def value(self, start: Mapping[int, Scalar], side: np.ndarray) -> Scalar:
        """start . x, which often needs far less than all of x."""
        if not start or not side.any():
            return fmpq(0)
        if tuple(start.items()) not in self._rows and not self._too_long_for_the_right(side):
            answer = self._shortcut(start, side)
            if answer is not None:
                return answer
            values = self.values(side)
            return dot(list(start.values()), [values[i] for i in start])
        return dot(self.row(start), side.tolist())

    def _too_long_for_the_right(self, side: np.ndarray) -> bool:
        """Symbols or long numbers would weigh on every step of a solve, but only once on a product."""
        if side.dtype != object or self.matrix.symbolic or self._quotient:
            return False
        return any(type(v) is Ratio or v.denominator.bit_length() > LONG_BITS for v in side)

    def _shortcut(self, start: Mapping[int, Scalar], side: np.ndarray) -> Scalar | None:
        matrix = self.matrix
        if len(matrix) <= DENSE_SIZE and not matrix.symbolic:
            return None
        position, width = self._ordering
        if width <= 1 and len(start) == 1 and (matrix.symbolic or not has_symbols(side)):
            ((row, share),) = start.items()
            tops, bottom = (side, 1) if matrix.symbolic else over_one_denominator(side)
            return solve_path(matrix, position, tops, row) * share / bottom
        if matrix.symbolic or has_symbols(side):
            return None
        if merged := self._merged(side):
            quotient, smaller = merged
            shares: dict[int, Scalar] = {}
            for i, share in start.items():
                shares[int(quotient.group[i])] = shares.get(int(quotient.group[i]), 0) + share
            return smaller.value(shares, side[quotient.leaders])
        if width >= WIDE:
            return self._short_row(start, side)
        if 0 < width <= NARROW and len(matrix) > LONG_BITS:
            values = self._by_components(side, LONG_BITS)
            if not values:
                return solve_band(matrix, position, width, side.tolist(), start)
            self._last = (side, values)
        return None

    def _short_row(self, start: Mapping[int, Scalar], side: np.ndarray) -> Scalar | None:
        """Expected visits can be short where the values are long, and then no factorisation is needed."""
        if Ratio in map(type, start.values()):
            return None
        tops, bottom = over_one_denominator(self._vector(start))
        solution = Block(self.matrix.transposed()).short_solution(tops)
        if solution is None:
            return None
        return divide((solution.tops * side.astype(object)).sum(), solution.bottom * bottom)

    def _vector(self, entries: Mapping[int, Scalar]) -> np.ndarray:
        values = packed(list(entries.values()))
        vector = np.zeros(len(self.matrix), values.dtype)
        vector[list(entries)] = values
        return vector

    def _merged(self, side: np.ndarray) -> tuple[Quotient, System] | None:
        if not self._may_merge or self.matrix.symbolic or has_symbols(side) or self._ordering[1] <= 1:
            return None
        tops, _ = over_one_denominator(side)
        if not (self._quotient and self._quotient[0].admits(tops)):
            quotient = find_quotient(self.matrix, tops)
            self._quotient = (quotient, System(quotient.matrix, merged=True)) if quotient else None
        return self._quotient

    @cached_property
    def _ordering(self) -> tuple[np.ndarray, int]:
        # A crowded matrix is no narrow band, so it is not worth ordering.
        if len(self.matrix.columns) > NARROW * len(self.matrix):
            return np.arange(len(self.matrix)), len(self.matrix)
        return self.matrix.ordering()

    @cached_property
    def _components(self) -> tuple[list[int], list[int]]:
        """The rows, component by component, each after those that it depends on; and where each ends."""
        labels = components(self.matrix.offsets, self.matrix.columns)
        return np.argsort(labels, kind="stable").tolist(), np.cumsum(np.bincount(labels)).tolist()

    def _by_components(self, side: np.ndarray, max_bits: float = math.inf) -> list[Scalar]:
        """Back-substitute through the components. Empty if a value is longer than `max_bits`."""
        matrix, (order, ends) = self.matrix, self._components
        if len(ends) == 1 and len(order) > 1:
            return self._block(0, order).solve(side, max_bits) or []
        offsets, columns, weights = matrix.offsets.tolist(), matrix.columns.tolist(), matrix.weights.tolist()
        diagonal, sides = matrix.diagonal.tolist(), side.tolist()
        values: list[Scalar] = [0] * len(matrix)

        def known_part(i: int) -> Scalar:
            total = sides[i]
            for entry in range(offsets[i], offsets[i + 1]):
                total += weights[entry] * values[columns[entry]]
            return total

        with Progress("Solving") as progress:
            for begin, end in zip([0, *ends], ends, strict=False):
                if end == begin + 1:
                    i = order[begin]
                    values[i] = divide(known_part(i), diagonal[i])
                else:
                    members = order[begin:end]
                    solved = self._block(begin, members).solve(objects([*map(known_part, members)]), max_bits)
                    if solved is None:
                        return []
                    for i, value in zip(members, solved, strict=True):
                        values[i] = value
                if begin >> 8 != end >> 8:
                    progress.update(f"{end} of {len(order)} states")
                    if max_bits < math.inf and values[i].height_bits() > max_bits:
                        return []
        return values

    def _block(self, key: int, members: list[int]) -> Block:
        if key not in self._blocks:
            self._blocks[key] = Block(self.matrix.block(np.array(members)))
        return self._blocks[key]
