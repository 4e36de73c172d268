"""Solving a system that defeats floats because of a few metastable states, near which the walk lingers for ages.

The walk soon reaches one of them. So with those few unknowns held fixed, the rest is well conditioned and can be solved
by refinement. The fixed ones then follow from a tiny exact system, the Schur complement.
"""

from collections.abc import Callable

import numpy as np
from flint import fmpz

from chains._solvers import floats
from chains._solvers.dense import solve_dense
from chains._solvers.matrix import Matrix, objects, over_one_denominator
from chains._solvers.vector import Vector

MOST_METASTABLE = 12


def without_metastable(matrix: Matrix) -> np.ndarray | None:
    """Return the rows that are left when floats at last succeed, or None if too many states are metastable."""
    rest, block = np.arange(len(matrix)), matrix
    for _ in range(min(MOST_METASTABLE, len(matrix) - 1)):
        deepest = floats.most_visited(block)
        if deepest is None:
            return None
        rest = np.delete(rest, deepest)
        block = matrix.block(rest)
        if (solver := floats.by_sparse_lu(block)) and solver.bits >= 16:
            return rest
    return None


def solve_around_metastable(
    matrix: Matrix, rest: np.ndarray, solve_rest: Callable[[np.ndarray], Vector], side: np.ndarray
) -> Vector:
    """Return x as a particular solution plus a combination of modes, each of which is free at one fixed row."""
    fixed = np.setdiff1d(np.arange(len(matrix)), rest).tolist()

    def extended(rest_side: np.ndarray, row: int | None = None) -> tuple[np.ndarray, fmpz]:
        inner, tops = solve_rest(rest_side[rest]), np.zeros(len(matrix), object)
        tops[rest] = inner.tops
        if row is not None:
            tops[row] = inner.bottom
        return tops, inner.bottom

    def at_fixed(tops: np.ndarray) -> np.ndarray:
        return np.concatenate([matrix.times(tops, slice(row, row + 1)) for row in fixed])

    particular, bottom = extended(side)
    modes = [extended(matrix.weights_into(row), row)[0] for row in fixed]
    entries = np.column_stack([at_fixed(mode) for mode in modes]).tolist()
    amounts = solve_dense(entries, (side[fixed].astype(object) * bottom - at_fixed(particular)).tolist())
    whole, scale = over_one_denominator(objects(amounts))
    tops = particular * fmpz(scale)
    for amount, mode in zip(whole.tolist(), modes, strict=True):
        tops += mode * fmpz(amount)
    return Vector(tops, fmpz(bottom) * scale)
