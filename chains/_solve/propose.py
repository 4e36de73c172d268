"""Float solvers. They only ever propose digits, which `lift.py` then checks exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chains._solve.matrix import Matrix

Solve = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Proposer:
    """`solve(r / diagonal)` is near the solution of A x = r, to `bits` bits, a multiple of 8."""

    solve: Solve
    bits: int


def factored(matrix: Matrix) -> Proposer | None:
    """By sparse LU. None if the matrix is too ill-conditioned for floats."""
    from scipy.sparse.linalg import splu

    try:
        scaled = _unit_diagonal(matrix)
        # These matrices need no pivoting, so the order can be chosen for sparsity alone.
        factors = splu(scaled.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    except (RuntimeError, OverflowError, MemoryError):
        return None
    return _measured(scaled, factors.solve)


def iterated(matrix: Matrix, iterations: int) -> Proposer | None:
    """By BiCGSTAB, for matrices whose factors would fill in. None if it does not converge in time."""
    from scipy.sparse.linalg import bicgstab

    try:
        scaled = _unit_diagonal(matrix)
    except OverflowError:
        return None
    # A first guess without structure avoids the breakdown that a unit vector on the right can cause.
    noise = np.random.default_rng(1).random(len(matrix)) / np.sqrt(len(matrix))

    def solve(side: np.ndarray) -> np.ndarray:
        size = np.abs(side).max()
        if not size:
            return side
        return size * bicgstab(scaled, side / size, noise, rtol=1e-14, atol=0, maxiter=iterations)[0]

    return _measured(scaled, solve)


def _unit_diagonal(matrix: Matrix) -> Any:
    from scipy.sparse import eye_array

    shares = (matrix.weights / matrix.diagonal[matrix.rows]).astype(float)
    return eye_array(len(matrix), format="csr") - matrix.sparse(shares)


def _measured(scaled: Any, solve: Solve) -> Proposer | None:
    """Count the bits that the solver gets right on a problem whose answer is known."""
    known = np.random.default_rng(0).random(scaled.shape[0])
    with np.errstate(all="ignore"):
        error = np.abs(solve(scaled @ known) - known).max()
    if not error < 2.0**-12:
        return None
    return Proposer(solve, int(-np.log2(max(error, 2.0**-52)) - 3) // 8 * 8)
