"""Sparse Gaussian elimination over exact scalars, which is slow beside refinement but blind to conditioning."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from chains._base.progress import Progress
from chains._numbers.ratio import Scalar, divide
from chains._solvers.dense import solve_dense
from chains._solvers.matrix import Matrix

# Once every pivot touches this many entries, and a fifth of those left, flint's dense solver is faster.
DENSE_FILL = 400
HEAVY_FILL = 8


class Elimination:
    """The equations x[i] = sides[i] + sum of rows[i][j] x[j], from which unknowns are removed one by one."""

    def __init__(self, matrix: Matrix, right_side: Sequence[Scalar | fmpq_mat]) -> None:
        diagonal = matrix.diagonal.tolist()
        self.rows: list[dict[int, Scalar]] = [{} for _ in diagonal]
        self.users: list[set[int]] = [set() for _ in diagonal]
        self.sides = [side * divide(1, d) for side, d in zip(right_side, diagonal, strict=True)]
        for i, j, weight in zip(matrix.rows.tolist(), matrix.columns.tolist(), matrix.weights.tolist(), strict=True):
            self.rows[i][j] = divide(weight, diagonal[i])
            self.users[j].add(i)

    def remove(self, k: int) -> None:
        """Solve equation k for x[k] and substitute it into those not yet removed."""
        row = self.rows[k]
        if k in row:
            scale = 1 / (1 - row.pop(k))
            self.rows[k] = row = {j: weight * scale for j, weight in row.items()}
            self.sides[k] *= scale
            self.users[k].discard(k)
        for j in row:
            self.users[j].discard(k)
            self.users[j] |= self.users[k]
        for i in self.users[k]:
            other = self.rows[i]
            factor = other.pop(k)
            self.sides[i] += factor * self.sides[k]
            for j, weight in row.items():
                other[j] = other[j] + factor * weight if j in other else factor * weight

    def cheapest_first(self, stop_when_dense: bool) -> Iterator[int]:
        """Yield the unknowns in Markowitz's order: always the one whose removal touches the fewest entries."""
        left = set(range(len(self.users)))
        queue = sorted((self._fill(k), k) for k in left)
        while queue:
            fill, k = heapq.heappop(queue)
            if k not in left or fill != self._fill(k):
                continue
            if stop_when_dense and fill > max(DENSE_FILL, len(left) ** 2 // 25):
                return
            neighbours = {*self.rows[k], *self.users[k]}
            left.remove(k)
            yield k
            for j in neighbours & left:
                heapq.heappush(queue, (self._fill(j), j))

    def _fill(self, k: int) -> int:
        return len(self.rows[k]) * len(self.users[k])

    def finish_densely(self, left: list[int]) -> list[Scalar]:
        entries = [[int(i == j) - self.rows[i].get(j, 0) for j in left] for i in left]
        return solve_dense(entries, [self.sides[i] for i in left])


def fills_in(matrix: Matrix) -> bool:
    """Tell whether elimination would touch many entries for each row, by rehearsing it on zeros."""
    pattern = replace(matrix, diagonal=np.ones(len(matrix), np.int64), weights=np.zeros(len(matrix.weights), np.int64))
    work, left = Elimination(pattern, [0] * len(matrix)), HEAVY_FILL * len(matrix)
    for k in work.cheapest_first(stop_when_dense=False):
        if (left := left - len(work.rows[k]) * len(work.users[k])) < 0:
            return True
        work.remove(k)
    return False


def solve_by_elimination(matrix: Matrix, right_side: Sequence[Scalar | fmpq_mat], numeric: bool) -> list[Any]:
    work, order = Elimination(matrix, right_side), []
    with Progress("Eliminating") as progress:
        for k in work.cheapest_first(stop_when_dense=numeric):
            work.remove(k)
            order.append(k)
            progress.update(f"{len(order)} of {len(matrix)} states")
    values = work.sides
    if left := sorted(set(range(len(matrix))) - set(order)):
        for k, value in zip(left, work.finish_densely(left), strict=True):
            values[k] = value
    for k in reversed(order):
        values[k] = sum((weight * values[j] for j, weight in work.rows[k].items()), values[k])
    return values


def invert_by_elimination(matrix: Matrix, scales: list[Scalar]) -> list[list[Scalar]]:
    """Return the inverse times diag(scales), for a matrix that makes little fill. Each right side is a whole row."""
    sides = [fmpq_mat(1, len(scales)) for _ in scales]
    for i, scale in enumerate(scales):
        sides[i][0, i] = scale
    return [row.entries() for row in solve_by_elimination(matrix, sides, numeric=False)]


def cyclic_order(position: np.ndarray, width: int) -> list[int]:
    """Return the rows of a narrow band, with every second slice first, and so on, which keeps numbers short."""
    slices = position // width + 1
    return np.lexsort((position, slices & -slices)).tolist()


def value_by_elimination(
    matrix: Matrix, right_side: Sequence[Scalar], start: Mapping[int, Scalar], order: list[int] | None = None
) -> Scalar:
    """Return start . x, which is one more equation, so that nothing need be substituted back."""
    work, answer = Elimination(matrix, right_side), len(matrix)
    work.rows.append(dict(start))
    work.sides.append(fmpq(0))
    for j in start:
        work.users[j].add(answer)
    with Progress("Eliminating") as progress:
        for done, k in enumerate(order or work.cheapest_first(stop_when_dense=False)):
            work.remove(k)
            work.rows[k] = {}
            progress.update(f"{done} of {answer} states")
    return work.sides[answer]
