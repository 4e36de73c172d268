"""One block of unknowns: solved through hubs, densely, by lifting if floats can cope, or else by elimination."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from flint import fmpz

from chains._solvers import propose
from chains._solvers.dense import dense_entries, solve_dense
from chains._solvers.eliminate import solve_by_elimination
from chains._solvers.hubs import Hubs
from chains._solvers.imports import scipy_pays
from chains._solvers.lift import lift
from chains._solvers.matrix import Matrix, has_symbols, objects, over_one_denominator, packed_integers
from chains._solvers.vector import Vector
from chains._solvers.wells import outside_wells, solve_around_wells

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
ITERATIONS = 2000


def is_dense(matrix: Matrix) -> bool:
    size = len(matrix)
    return size <= DENSE_SIZE or (size <= LARGEST_DENSE and len(matrix.columns) >= DENSE_SHARE * size**2)


class DiagonalBlock:
    """Keeps its factorisation and denominator, so that a further right side costs half the lifting.

    Its `mirror`, the block of the transposed matrix, lends both.
    """

    def __init__(self, matrix: Matrix, mirror: DiagonalBlock | None = None) -> None:
        self.matrix, self._mirror = matrix, mirror
        self._likely = 1

    def solve(self, side: np.ndarray, max_bits: float = math.inf) -> Vector | None:
        """All the unknowns. None only if a limit is given, and floats find no answer within it."""
        numeric = not self.matrix.symbolic and not has_symbols(side)
        if numeric and self._hubs:
            return self._hubs.solve(side)
        if numeric and is_dense(self.matrix):
            return Vector(objects(solve_dense(dense_entries(self.matrix), side.tolist())))
        if numeric and (solution := self.by_floats(side, max_bits)):
            return solution
        if max_bits < math.inf:
            return None
        return Vector(objects(solve_by_elimination(self.matrix, side.tolist(), numeric)))

    def by_floats(self, side: np.ndarray, max_bits: float = math.inf) -> Vector | None:
        """By lifting, if floats can do it. The side's own denominator and divisor are kept out of that."""
        tops, bottom = over_one_denominator(side)
        common = math.gcd(*tops.tolist()) or 1
        tops = packed_integers((tops // common).tolist()) if common > 1 else tops
        solution = self._lifted(tops, max_bits)
        if solution is None and max_bits == math.inf and self._outside_wells:
            rest, block = self._outside_wells
            solution = solve_around_wells(self.matrix, rest, block._whole_solution, tops)
        if solution is None:
            return None
        return Vector(solution.tops * fmpz(common) if common > 1 else solution.tops, solution.bottom * bottom)

    def _lifted(self, side: np.ndarray, max_bits: float = math.inf) -> Vector | None:
        proposer = self._proposer
        if not proposer:
            return None
        likely = max(self._likely, self._mirror._likely if self._mirror else 1)
        solution = lift(self.matrix, proposer, side, max_bits, likely)
        if solution is None and max_bits == math.inf and proposer.bits > 8:
            solution = lift(self.matrix, propose.Proposer(proposer.solve, proposer.bits - 8), side)
        if solution:
            self._likely = max(self._likely, solution.bottom)
        return solution

    def _whole_solution(self, side: np.ndarray) -> Vector:
        """With integer tops, whatever the method."""
        if solution := self._lifted(side):
            return solution
        tops, bottom = over_one_denominator(objects(solve_by_elimination(self.matrix, side.tolist(), True)))
        return Vector(tops.astype(object), bottom)

    @cached_property
    def _hubs(self) -> Hubs | None:
        matrix, size = self.matrix, len(self.matrix)
        suited = TINY < size <= LARGEST_DENSE and len(matrix.columns) < DENSE_SHARE * size**2
        return Hubs.of(matrix) if suited and matrix.diagonal.dtype != object else None

    @cached_property
    def _width(self) -> int:
        return self.matrix.without_hubs().ordering()[1]

    @cached_property
    def _proposer(self) -> propose.Proposer | None:
        lent = self._mirror and vars(self._mirror).get("_proposer")  # only if it is already made
        if lent and (proposer := propose.mirrored(self.matrix, lent)):
            return proposer
        size = len(self.matrix)
        if size <= LARGEST_DENSE and not scipy_pays(size**3 * 1e-10) and (proposer := propose.inverted(self.matrix)):
            return proposer
        width = self._width if len(self.matrix) > TANGLED else 0
        if width >= TOO_WIDE and (proposer := propose.iterated(self.matrix, ITERATIONS)):
            return proposer
        if width >= max(TANGLED, len(self.matrix) // 5) and (proposer := propose.condensed(self.matrix)):
            return proposer
        return propose.factored(self.matrix)

    @cached_property
    def _outside_wells(self) -> tuple[np.ndarray, DiagonalBlock] | None:
        rest = outside_wells(self.matrix) if self._width > NARROW else None
        return None if rest is None else (rest, DiagonalBlock(self.matrix.block(rest)))
