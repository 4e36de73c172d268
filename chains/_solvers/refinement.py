"""Exact solutions from a float solver, by iterative refinement against exact integer residuals.

Each round yields some more bits of every unknown. Now and then the bits so far are read as fractions over one
denominator, and those are accepted only if A x = b holds in integers.
"""

import math
from collections.abc import Iterator

import numpy as np
from flint import fmpz

from chains._base.progress import Progress
from chains._solvers.floats import FloatSolver
from chains._solvers.matrix import Matrix
from chains._solvers.reconstruction import GUARD_BITS, LARGEST_SHARE, Digits
from chains._solvers.vector import Vector

CHECKED_AT_ONCE = 2048


class Diverged(Exception):
    """The floats are not accurate enough for this system."""


def solve_by_refinement(
    matrix: Matrix, solver: FloatSolver, side: np.ndarray, max_bits: float = math.inf, likely: int = 1
) -> Vector | None:
    """Return the solution of A x = side for integers, or None if floats fail or it is longer than `max_bits`.

    A `likely` denominator, such as that of an earlier solution, halves the bits that are needed.
    """
    if not side.any():
        return Vector(np.zeros(len(matrix), object))
    sizes, counts = np.unique(matrix.diagonal, return_counts=True)
    hadamard = sum((size.bit_length() + 1) * count for size, count in zip(sizes.tolist(), counts.tolist(), strict=True))
    enough = 2 * min(hadamard, max_bits) + likely.bit_length() + 4 * GUARD_BITS
    # The larger the system, the dearer a needless round is beside a failed reading.
    patience = 1.1 + min(0.4, 200 / len(matrix))
    rounds: list[np.ndarray] = []
    next_try = 1.0 if likely == 1 else likely.bit_length() + 4 * GUARD_BITS
    try:
        with Progress("Solving") as progress, np.errstate(all="ignore"):
            for digits, places in _refine(matrix, solver, side):
                rounds.append(digits)
                progress.update(f"{max(places, 0) * 3 // 10} digits of {len(matrix)} values")
                if places < min(next_try, enough):
                    continue
                solution = Digits(rounds, solver.bits, places).as_fractions(fmpz(likely))
                if solution and satisfies(matrix, solution, side):
                    return solution
                if places >= enough:
                    break
                next_try = places * patience
    except (Diverged, OverflowError):
        pass
    return None


def satisfies(matrix: Matrix, solution: Vector, side: np.ndarray) -> bool:
    """Tell whether A x = side holds exactly. The answer rests on this alone. It goes in slices, to bound memory."""
    for first in range(0, len(matrix), CHECKED_AT_ONCE):
        rows = slice(first, first + CHECKED_AT_ONCE)
        if (matrix.times(solution.tops, rows) != side[rows].astype(object) * solution.bottom).any():
            return False
    return bool(solution.bottom)


def _refine(matrix: Matrix, solver: FloatSolver, side: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """Yield the next digit of every unknown, base 2**bits, and how many binary places that makes."""
    bits = solver.bits
    small = matrix.weights.dtype != object
    weights = matrix.sparse(matrix.weights) if small else None
    diagonal = matrix.diagonal if small else matrix.diagonal.astype(object)
    scale = max(int(np.abs(side).max()).bit_length() - 60, 0)
    guess = solver.solve((side / (diagonal.astype(object) << scale if scale else diagonal)).astype(float))
    if not np.isfinite(guess).all():
        raise Diverged
    # Scaled by 2**-shift the solution is below 1, so that every round is alike.
    shift = max(scale + math.frexp(np.abs(guess).max())[1], 0)
    share = np.ldexp(guess, scale - shift)
    residual, places = side.astype(object) if shift > bits or not small else side, -shift
    while True:
        if not np.abs(share).max() < LARGEST_SHARE:
            raise Diverged
        digits = np.rint(share * 2.0**bits).astype(np.int64)
        places += bits
        raised = min(max(places, 0), bits)
        if weights is None or residual.dtype == object:
            residual = (residual << raised) - (matrix.times(digits.astype(object)) << max(-places, 0))
            if small and places >= 0:
                residual = residual.astype(np.int64)
        else:  # terms may wrap around, but the true difference is small, so it comes out right
            residual = (residual << raised) - diagonal * digits + weights @ digits
        yield digits, places
        divisor = diagonal.astype(object) << -places if places < 0 else diagonal
        share = solver.solve((residual / divisor).astype(float))
