"""Back-substitution through the strongly connected components of a matrix."""

import math
from functools import cached_property

import numpy as np

from chains._base.progress import Progress
from chains._numbers.ratio import Scalar, divide
from chains._solvers.block import DiagonalBlock
from chains._solvers.components import components
from chains._solvers.matrix import Matrix, objects
from chains._solvers.vector import Vector


class Components:
    """The rows of a matrix, component by component, each after those that it depends on."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self.labels = components(matrix.offsets, matrix.columns)
        self.sizes = np.bincount(self.labels)
        self._blocks: dict[int, DiagonalBlock] = {}

    @cached_property
    def reach_back(self) -> float:
        """Return how far back in this order a row may depend on another, or infinity if there are cycles."""
        if len(self.sizes) < len(self.matrix):
            return math.inf
        return int((self.labels[self.matrix.rows] - self.labels[self.matrix.columns]).max(initial=0))

    def solve(self, side: np.ndarray, max_bits: float = math.inf) -> Vector | None:
        """Return x, or None if a value turns out longer than `max_bits`. Such a limit needs a system of numbers."""
        matrix = self.matrix
        order, ends = np.argsort(self.labels, kind="stable").tolist(), np.cumsum(self.sizes).tolist()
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
                        return None
                    for i, value in zip(members, solved.values, strict=True):
                        values[i] = value
                if begin >> 6 != end >> 6:
                    progress.update(f"{end} of {len(order)} states")
                    if max_bits < math.inf and values[i].height_bits() > max_bits:
                        return None
        return Vector(objects(values))

    def _block(self, key: int, members: list[int]) -> DiagonalBlock:
        if key not in self._blocks:
            self._blocks[key] = DiagonalBlock(self.matrix.block(np.array(members)))
        return self._blocks[key]
