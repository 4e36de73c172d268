"""Systems that defeat floats because the walk lingers in a few wells.

The walk soon reaches the bottom of some well. So with those few unknowns held fixed, the rest is well
conditioned and can be lifted; the fixed ones then follow from a tiny exact system.
"""

from collections.abc import Callable

import numpy as np
from flint import fmpz

from chains._solvers import propose
from chains._solvers.dense import solve_dense
from chains._solvers.matrix import Matrix, objects, over_one_denominator
from chains._solvers.vector import Vector

MAX_WELLS = 12


def outside_wells(matrix: Matrix) -> np.ndarray | None:
    """The rows that are left when floats at last succeed. None if there are too many wells."""
    rest, block = np.arange(len(matrix)), matrix
    for _ in range(min(MAX_WELLS, len(matrix) - 1)):
        deepest = propose.most_visited(block)
        if deepest is None:
            return None
        rest = np.delete(rest, deepest)
        block = matrix.block(rest)
        if (proposer := propose.factored(block)) and proposer.bits >= 16:
            return rest
    return None


def solve_around_wells(
    matrix: Matrix, rest: np.ndarray, solve_rest: Callable[[np.ndarray], Vector], side: np.ndarray
) -> Vector:
    """x = (particular + a combination of modes) / its denominator, where each mode is free at one well."""
    wells = np.setdiff1d(np.arange(len(matrix)), rest).tolist()

    def extended(rest_side: np.ndarray, well: int | None = None) -> tuple[np.ndarray, fmpz]:
        inner, tops = solve_rest(rest_side[rest]), np.zeros(len(matrix), object)
        tops[rest] = inner.tops
        if well is not None:
            tops[well] = inner.bottom
        return tops, inner.bottom

    def at_wells(tops: np.ndarray) -> np.ndarray:
        return np.concatenate([matrix.times(tops, slice(well, well + 1)) for well in wells])

    particular, bottom = extended(side)
    modes = [extended(matrix.weights_into(well), well)[0] for well in wells]
    entries = np.column_stack([at_wells(mode) for mode in modes]).tolist()
    amounts = solve_dense(entries, (side[wells].astype(object) * bottom - at_wells(particular)).tolist())
    whole, scale = over_one_denominator(objects(amounts))
    tops = particular * fmpz(scale)
    for amount, mode in zip(whole.tolist(), modes, strict=True):
        tops += mode * fmpz(amount)
    return Vector(tops, fmpz(bottom) * scale)
