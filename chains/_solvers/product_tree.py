"""The solving of a banded system for one unknown by a balanced product tree, which is also called binary splitting.

Each row changes a short vector linearly. So the rows' matrices can be multiplied in pairs, and long numbers
meet only near the root.
"""

from functools import reduce

import numpy as np
from flint import fmpz, fmpz_mat

from chains._base.progress import Progress
from chains._numbers.ratio import Scalar, divide
from chains._solvers.matrix import Matrix, largest

BATCH = 8192
"""Rows whose matrices fit in the processor's cache."""
OBJECT_LEVELS = 4
"""For 3 x 3 matrices, numpy on Python ints beats flint for this many levels of the tree."""


def solve_tridiagonal(matrix: Matrix, position: np.ndarray, right_side: np.ndarray, row: int) -> Scalar:
    """Return x[row], where `position` lays the rows along a path. Without symbols, the right side must be whole."""
    parts = np.zeros((4, len(matrix)), np.result_type(matrix.weights, matrix.diagonal, right_side))
    places = position[matrix.rows]
    parts[np.where(position[matrix.columns] > places, 2, 0), places] = matrix.weights
    parts[1, position], parts[3, position] = matrix.diagonal, right_side
    at, eliminate = int(position[row]), _swept if matrix.symbolic else _multiplied
    a1, g1, b1 = eliminate(parts[:, :at])
    a2, g2, b2 = eliminate(parts[[2, 1, 0, 3], :at:-1])
    below, diagonal, above, side = parts[:, at].tolist()
    top = side * g1 * g2 + below * b1 * g2 + above * b2 * g1
    return divide(top, diagonal * g1 * g2 - below * a1 * g2 - above * a2 * g1)


def _swept(parts: np.ndarray) -> tuple[Scalar, ...]:
    """Return alpha, gamma and beta such that, after the rows (behind, diagonal, ahead, side), the last unknown is
    (alpha * next + beta) / gamma.

    Sums of polynomials are cheap beside products, so with symbols one sweep beats a tree.
    """
    alpha, gamma, beta = 0, 1, 0
    for behind, diagonal, ahead, side in parts.T.tolist():
        beta = behind * beta + side * gamma
        alpha, gamma = ahead * gamma, diagonal * gamma - behind * alpha
    return alpha, gamma, beta


def _multiplied(parts: np.ndarray) -> tuple[Scalar, ...]:
    """Return the three numbers of `_swept`, up to scale, by a product tree."""
    factors = []
    for first in range(0, parts.shape[1], BATCH):
        behind, diagonal, ahead, side = parts[:, first : first + BATCH]
        steps = np.zeros((len(side), 3, 3), parts.dtype)
        steps[:, 0, 1], steps[:, 1, 0], steps[:, 1, 1] = ahead, -behind, diagonal
        steps[:, 2, 1], steps[:, 2, 2] = side, behind
        factors += _batched(steps)
    return tuple(_product(factors).entries()[1::3]) if factors else (0, 1, 0)


def solve_triangular_band(matrix: Matrix, position: np.ndarray, right_side: np.ndarray, row: int) -> Scalar:
    """Return x[row], where each row depends only on those placed shortly before it, and the right side is whole.

    The vector holds the latest few unknowns, times a denominator, and then that denominator.
    """
    places = position[matrix.rows]
    lags = places - position[matrix.columns]
    width = int(lags.max(initial=1))
    parts = np.zeros((len(matrix), width + 2), np.result_type(matrix.weights, matrix.diagonal, right_side))
    parts[places, lags - 1] = matrix.weights
    parts[position, width], parts[position, width + 1] = right_side, matrix.diagonal
    parts, factors = parts[: position[row] + 1], []
    for first in range(0, len(parts), BATCH):
        rows = parts[first : first + BATCH]
        steps = np.zeros((len(rows), width + 1, width + 1), parts.dtype)
        steps[:, 0] = rows[:, :-1]
        steps[:, range(1, width + 1), [*range(width - 1), width]] = rows[:, -1:]
        factors.append(_product(_batched(steps)))
    whole = _product(factors)
    return divide(whole[0, width], whole[width, width])


def _batched(steps: np.ndarray) -> list[fmpz_mat]:
    """Return fewer factors with the same product, multiplied by numpy while the numbers are short."""
    size = steps.shape[1]
    while len(steps) > 1 and steps.dtype != object and size * largest(steps) ** 2 < 2**63:
        steps = _paired(steps)
    for _ in range(OBJECT_LEVELS if size <= 3 else 0):
        steps = _paired(steps.astype(object))
    return [fmpz_mat(step) for step in steps.tolist()]


def _paired(steps: np.ndarray) -> np.ndarray:
    even = len(steps) // 2 * 2
    return np.concatenate((steps[1:even:2] @ steps[:even:2], steps[even:]))


def _product(factors: list[fmpz_mat]) -> fmpz_mat:
    """Return the product up to scale, with the first factor acting first. Common divisors are removed, since they would
    grow even in short answers.
    """
    with Progress("Multiplying") as progress:
        while len(factors) > 1:
            pairs = [later * first for first, later in zip(factors[::2], factors[1::2], strict=False)]
            factors[: 2 * len(pairs)] = [pair / reduce(fmpz.gcd, pair.entries()) for pair in pairs]
            progress.update(f"{len(factors)} factors left")
    return factors[0]
