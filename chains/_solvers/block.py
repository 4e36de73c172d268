"""The solving of one block of unknowns: by a feedback vertex set, densely, by refinement, or else by elimination."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from flint import fmpz

from chains._solvers import floats
from chains._solvers.dense import dense_entries, solve_dense
from chains._solvers.eliminate import solve_by_elimination
from chains._solvers.feedback_set import FeedbackSet
from chains._solvers.matrix import Matrix, has_symbols, objects, over_one_denominator, packed_integers
from chains._solvers.metastable import solve_around_metastable, without_metastable
from chains._solvers.method import Method
from chains._solvers.refinement import solve_by_refinement
from chains._solvers.vector import Vector

TINY = 24
"""Up to this size, one dense solve takes less than a look at the structure."""
DENSE_SIZE, DENSE_SHARE = 100, 0.2
"""Up to this size, or from this share of non-zero entries, flint's dense solver is the fastest."""
LARGEST_DENSE = 1000
"""Beyond this, its one call would keep Ctrl-C waiting."""
NARROW = 8
"""Up to this bandwidth elimination makes little fill."""
TANGLED = 300
"""From this bandwidth, if that is a fifth of the size too, factors are mostly one dense core."""
WIDE = 600
"""From this bandwidth a factorisation costs more than a short try at iterating."""
TOO_WIDE = 4000
"""From this bandwidth the factors fill in beyond use."""
MOST_FEEDBACK = 4
"""Each member of a feedback vertex set costs a sweep, so a larger set does not pay."""
FLOAT_SOLVERS = {
    Method.SPARSE_LU: floats.by_sparse_lu,
    Method.DENSE_CORE: floats.by_dense_core,
    Method.BICGSTAB: floats.by_bicgstab,
}


def is_dense(matrix: Matrix) -> bool:
    size = len(matrix)
    return size <= DENSE_SIZE or (size <= LARGEST_DENSE and len(matrix.columns) >= DENSE_SHARE * size**2)


class DiagonalBlock:
    """A square block on the diagonal of a matrix, whose unknowns are solved together.

    It keeps its factorisation and denominator, so that a further right side costs half the refinement. Its `mirror`,
    the block of the transposed matrix, lends both. A `forced` method is used even where it does not pay.
    """

    def __init__(self, matrix: Matrix, mirror: DiagonalBlock | None = None, forced: Method | None = None) -> None:
        self.matrix, self._mirror, self._forced = matrix, mirror, forced
        self._likely = 1
        self._to_lend: floats.FloatSolver | None = None

    def solve(self, side: np.ndarray, max_bits: float = math.inf) -> Vector | None:
        """Return all the unknowns, or None if a limit is given and floats find no answer within it."""
        methods = []
        if not self.matrix.symbolic and not has_symbols(side):
            methods += [Method.FEEDBACK_SET, Method.DENSE if is_dense(self.matrix) else Method.REFINEMENT]
            methods += [Method.METASTABLE] if max_bits == math.inf else []
        methods += [Method.ELIMINATION] if max_bits == math.inf else []
        for method in methods:
            if solution := self.solve_by(method, side, max_bits):
                return solution
        return None

    def solve_by(self, method: Method, side: np.ndarray, max_bits: float = math.inf) -> Vector | None:
        """Return all the unknowns, or None if the method gives up. Only elimination takes symbols."""
        match method:
            case Method.FEEDBACK_SET if self._feedback_set:
                return self._feedback_set.solve(side)
            case Method.DENSE:
                return Vector(objects(solve_dense(dense_entries(self.matrix), side.tolist())))
            case Method.REFINEMENT | Method.SPARSE_LU | Method.DENSE_CORE | Method.BICGSTAB:
                return _on_integers(side, lambda tops: self._refined(tops, max_bits))
            case Method.METASTABLE if self._without_metastable:
                rest, block = self._without_metastable
                return _on_integers(side, partial(solve_around_metastable, self.matrix, rest, block._whole_solution))
            case Method.ELIMINATION:
                numeric = not self.matrix.symbolic and not has_symbols(side)
                return Vector(objects(solve_by_elimination(self.matrix, side.tolist(), numeric)))
        return None

    def _refined(self, side: np.ndarray, max_bits: float = math.inf) -> Vector | None:
        solver = self._to_lend = self._float_solver
        if not solver:
            return None
        likely = max(self._likely, self._mirror._likely if self._mirror else 1)
        solution = solve_by_refinement(self.matrix, solver, side, max_bits, likely)
        if solution is None and max_bits == math.inf and solver.bits > 8:
            solution = solve_by_refinement(self.matrix, floats.FloatSolver(solver.solve, solver.bits - 8), side)
        if solution:
            self._likely = max(self._likely, solution.bottom)
        return solution

    def _whole_solution(self, side: np.ndarray) -> Vector:
        """Return the solution with integer numerators, by refinement or else by elimination."""
        if solution := self._refined(side):
            return solution
        tops, bottom = over_one_denominator(objects(solve_by_elimination(self.matrix, side.tolist(), True)))
        return Vector(tops.astype(object), bottom)

    @cached_property
    def _feedback_set(self) -> FeedbackSet | None:
        matrix, size = self.matrix, len(self.matrix)
        if self._forced is Method.FEEDBACK_SET:
            return FeedbackSet.of(matrix, size)
        suited = TINY < size <= LARGEST_DENSE and len(matrix.columns) < DENSE_SHARE * size**2
        return FeedbackSet.of(matrix, MOST_FEEDBACK) if suited and matrix.diagonal.dtype != object else None

    @cached_property
    def _width(self) -> int:
        return self.matrix.without_dense_rows().ordering()[1]

    @cached_property
    def _float_solver(self) -> floats.FloatSolver | None:
        if self._forced in FLOAT_SOLVERS:
            return FLOAT_SOLVERS[self._forced](self.matrix)
        lent = self._mirror and self._mirror._to_lend
        if lent and (solver := floats.by_transposing(self.matrix, lent)):
            return solver
        width = self._width if len(self.matrix) > TANGLED else 0
        if width >= TOO_WIDE and (solver := floats.by_bicgstab(self.matrix)):
            return solver
        if width >= max(TANGLED, len(self.matrix) // 5) and (solver := floats.by_dense_core(self.matrix)):
            return solver
        return floats.by_sparse_lu(self.matrix)

    @cached_property
    def _without_metastable(self) -> tuple[np.ndarray, DiagonalBlock] | None:
        rest = without_metastable(self.matrix) if self._forced or self._width > NARROW else None
        return None if rest is None else (rest, DiagonalBlock(self.matrix.block(rest)))


def _on_integers(side: np.ndarray, solve: Callable[[np.ndarray], Vector | None]) -> Vector | None:
    """Return what `solve` finds, but keep the right side's own denominator and common divisor out of its work."""
    tops, bottom = over_one_denominator(side)
    common = math.gcd(*tops.tolist()) or 1
    solution = solve(packed_integers((tops // common).tolist()) if common > 1 else tops)
    if solution is None:
        return None
    return Vector(solution.tops * fmpz(common) if common > 1 else solution.tops, solution.bottom * bottom)
