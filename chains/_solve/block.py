"""The choice of method for one block of unknowns."""

import math
from functools import cached_property

import numpy as np

from chains._exact.ratio import Scalar
from chains._solve import propose
from chains._solve.dense import dense_entries, solve_dense
from chains._solve.eliminate import solve_by_elimination
from chains._solve.lift import Solution, lift
from chains._solve.matrix import Matrix, has_symbols, over_one_denominator

DENSE_SIZE = 48
WIDE = 600
"""From this bandwidth a factorisation costs more than a short try at iterating."""
TOO_WIDE = 4000
"""From this bandwidth the factors fill in beyond use."""
SHORT_BITS = 24
QUICK_ITERATIONS, PATIENT_ITERATIONS = 60, 2000


class Block:
    """Keeps its factorisation, so that a further right side costs only the lifting."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix

    def solve(self, side: np.ndarray, max_bits: float = math.inf) -> list[Scalar] | None:
        """All the unknowns. None only if a limit is given, and floats find no answer within it."""
        numeric = not self.matrix.symbolic and not has_symbols(side)
        if numeric and len(self.matrix) <= DENSE_SIZE:
            return solve_dense(dense_entries(self.matrix), side.tolist())
        if numeric:
            tops, bottom = over_one_denominator(side)
            if solution := self.lifted(tops, max_bits):
                return Solution(solution.tops, solution.bottom * bottom).values()
        return solve_by_elimination(self.matrix, side.tolist(), numeric) if max_bits == math.inf else None

    def lifted(self, side: np.ndarray, max_bits: float = math.inf) -> Solution | None:
        proposer = self._proposer
        if not proposer:
            return None
        solution = lift(self.matrix, proposer, side, max_bits)
        if solution is None and max_bits == math.inf and proposer.bits > 8:
            return lift(self.matrix, propose.Proposer(proposer.solve, proposer.bits - 8), side)
        return solution

    def short_solution(self, side: np.ndarray) -> Solution | None:
        """The solution if it has small denominators and iteration finds it at once."""
        proposer = propose.iterated(self.matrix, QUICK_ITERATIONS)
        return lift(self.matrix, proposer, side, SHORT_BITS) if proposer else None

    @cached_property
    def width(self) -> int:
        return self.matrix.without_hubs().ordering()[1] if len(self.matrix) > WIDE else 0

    @cached_property
    def _proposer(self) -> propose.Proposer | None:
        if self.width >= TOO_WIDE and (proposer := propose.iterated(self.matrix, PATIENT_ITERATIONS)):
            return proposer
        return propose.factored(self.matrix)
