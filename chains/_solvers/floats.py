"""Solvers in floating point. They only ever propose digits, which `refinement` or `rounding` then checks exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chains._solvers.dense_core import DenseCore
from chains._solvers.matrix import Matrix, repays_scipy

Solve = Callable[[np.ndarray], np.ndarray]
ITERATIONS, USUAL_PRODUCTS = 2000, 100
_FAILURES = (RuntimeError, OverflowError, MemoryError)


@dataclass(frozen=True)
class FloatSolver:
    """A solver whose `solve(r / diagonal)` is near the solution of A x = r, to `bits` bits, a multiple of 8."""

    solve: Solve
    bits: int
    transposed: Solve | None = None
    """The same for the transpose of the matrix whose rows were divided by the diagonal."""


def by_sparse_lu(matrix: Matrix) -> FloatSolver | None:
    """Return a solver that uses sparse LU factors, or None if the matrix is too ill-conditioned for floats."""
    try:
        factors = _factors(_unit_diagonal(matrix))
    except _FAILURES:
        return None
    return _measured(matrix, factors.solve, lambda side: factors.solve(side, "T"))


def by_dense_core(matrix: Matrix) -> FloatSolver | None:
    """Return a solver that inverts the dense core, for a matrix whose sparse factors would be mostly that core."""
    try:
        scaled = _unit_diagonal(matrix)
        with np.errstate(all="ignore"):
            core = DenseCore.of(scaled)
    except (*_FAILURES, np.linalg.LinAlgError):
        return None
    return _measured(matrix, core.solve, core.transposed().solve) if core else None


def by_transposing(matrix: Matrix, other: FloatSolver) -> FloatSolver | None:
    """Return a solver that uses the factors which were made for the transpose of this matrix."""
    if (solve := other.transposed) is None:
        return None
    try:
        diagonal = matrix.diagonal.astype(float)
        return _measured(matrix, lambda side: solve(side * diagonal) / diagonal)
    except OverflowError:
        return None


def most_visited(matrix: Matrix) -> int | None:
    """Return the row where a walk from anywhere spends most of its first few million steps."""
    try:
        factors = _factors(_unit_diagonal(matrix, 1 + 2.0**-24))
    except _FAILURES:
        return None
    # Either solve alone peaks all around a metastable state, in one of the matrix and its transpose.
    ones = np.ones(len(matrix))
    with np.errstate(all="ignore"):
        return int(np.argmax(factors.solve(ones) * factors.solve(ones, "T")))


def by_bicgstab(matrix: Matrix) -> FloatSolver | None:
    """Return a solver that iterates, for a matrix whose factors would fill in, or None if it converges too slowly."""
    try:
        times = unit_product(matrix)
    except OverflowError:
        return None
    return _measured(matrix, lambda side: bicgstab(times, side, ITERATIONS))


def bicgstab(times: Solve, side: np.ndarray, iterations: int) -> np.ndarray:
    """Return the result of van der Vorst's BiCGSTAB iteration. Its shadow residual is random, which avoids the
    breakdown that SciPy's choice, the right side itself, suffers on a unit vector.
    """
    values, size = np.zeros(len(side)), np.abs(side).max()
    if not size:
        return values
    residual = side / size
    shadow, direction = np.random.default_rng(1).random(len(side)), residual.copy()
    rho, enough = shadow @ residual, 1e-28 * (residual @ residual)
    for _ in range(iterations):
        image = times(direction)
        alpha = rho / (shadow @ image)
        values += alpha * direction
        residual -= alpha * image
        if not residual @ residual > enough:
            break
        bent = times(residual)
        omega = (bent @ residual) / (bent @ bent)
        values += omega * residual
        residual -= omega * bent
        if not residual @ residual > enough:
            break
        before, rho = rho, shadow @ residual
        direction -= omega * image
        direction *= rho / before * alpha / omega
        direction += residual
    return size * values


def _shares(matrix: Matrix) -> np.ndarray:
    return (matrix.weights / matrix.diagonal[matrix.rows]).astype(float)


def unit_product(matrix: Matrix) -> Solve:
    """Return the function that multiplies a vector by the matrix whose rows were divided by the diagonal."""
    shares = _shares(matrix)
    if not repays_scipy(USUAL_PRODUCTS * len(shares)):
        return lambda vector: vector - np.bincount(matrix.rows, shares * vector[matrix.columns], len(vector))
    sparse = matrix.sparse(shares)
    return lambda vector: vector - sparse @ vector


def _factors(scaled: Any) -> Any:
    from scipy.sparse.linalg import splu

    # These matrices need no pivoting, so the order can be chosen for sparsity alone.
    return splu(scaled.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})


def _unit_diagonal(matrix: Matrix, unit: float = 1.0) -> Any:
    from scipy.sparse import eye_array

    return unit * eye_array(len(matrix), format="csr") - matrix.sparse(_shares(matrix))


def _measured(matrix: Matrix, solve: Solve, transposed: Solve | None = None) -> FloatSolver | None:
    """Return the solver with the number of bits that it gets right on a known problem, or None if they are few."""
    known = np.random.default_rng(0).random(len(matrix))
    with np.errstate(all="ignore"):
        error = np.abs(solve(unit_product(matrix)(known)) - known).max()
    if not error < 2.0**-12:
        return None
    return FloatSolver(solve, int(-np.log2(max(error, 2.0**-52)) - 3) // 8 * 8, transposed)
