"""A linear system A x = b, and what has been learnt in solving it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from flint import fmpq

from chains._numbers.ratio import Ratio, Scalar
from chains._solvers.block import NARROW, DiagonalBlock
from chains._solvers.choose import LONG_BITS, Structure, choose_methods, suits
from chains._solvers.eliminate import cyclic_order, invert_by_elimination, value_by_elimination
from chains._solvers.factored import solve_factored
from chains._solvers.layers import solve_layers, solve_machine_layers
from chains._solvers.matrix import Matrix, dot, objects, over_one_denominator, packed
from chains._solvers.method import Method, MethodFailed
from chains._solvers.pencil import solve_pencil
from chains._solvers.product_tree import solve_triangular_band, solve_tridiagonal
from chains._solvers.quotient import Quotient, find_quotient
from chains._solvers.rounding import solve_by_rounding
from chains._solvers.vector import Vector

Start = Mapping[int, Scalar]


class System:
    """A matrix that can be solved for any number of right sides.

    Whatever is learnt is stored in one assignment, once complete, and read once. So an interrupt leaves nothing half
    done, and threads may share a system.

    A `method` is used for `value` and `values` in place of those that would be chosen, and they raise `MethodFailed` if
    it gives no answer. The transposed and the merged system still choose their own.
    """

    def __init__(
        self, matrix: Matrix, method: Method | None = None, merged: bool = False, mirror: DiagonalBlock | None = None
    ) -> None:
        self.matrix, self._scale = matrix.without_fractions()
        self._method, self._whole = method, DiagonalBlock(self.matrix, mirror, method)
        self._structure = Structure(self.matrix, not merged, method is not None)
        self._quotient: tuple[Quotient, System] | None = None
        self._unmerged: np.ndarray | None = None
        self._rows: dict[tuple, Vector] = {}
        self._last: tuple[np.ndarray, Vector] | None = None

    def values(self, side: np.ndarray) -> list[Scalar]:
        """Return all of x."""
        return self._solution(self._scaled(side)).values

    @property
    def is_layered(self) -> bool:
        return self._scale is None and self._structure.layers is not None

    def machine_values(self, side: np.ndarray) -> Vector | None:
        """Return x for an integer right side, if the system is layered and x fits in words over one denominator."""
        layers = self._structure.layers
        return solve_machine_layers(layers, side) if layers else None

    def layered_value(self, start: Start, side: np.ndarray) -> Scalar | None:
        """Return start . x, if it can be found a layer at a time."""
        layers = self._structure.layers
        if not layers or not layers.suit_long_values:
            return None
        tops, bottom = over_one_denominator(side)
        answer = solve_layers(layers, tops, start)
        return None if answer is None else answer / bottom

    def inverse(self, scales: np.ndarray) -> list[list[Scalar]]:
        """Return inverse(A), with each column times its scale."""
        if not self.matrix.symbolic and scales.dtype != object and self._structure.width <= NARROW:
            return invert_by_elimination(self.matrix, self._scaled(scales).tolist())
        return [list(row) for row in zip(*map(self.values, np.diag(scales)), strict=True)]

    def row(self, start: Start) -> list[Scalar]:
        """Return start . inverse(A), which is found from the transposed system."""
        return self._scaled(objects(self._row(start).values)).tolist()

    def value(self, start: Start, side: np.ndarray) -> Scalar:
        """Return start . x, which often needs far less than all of x."""
        if not start or not side.any():
            return fmpq(0)
        side = self._scaled(side)
        if tuple(start.items()) in self._rows:
            return self._row(start).dot(side)
        solution, methods = self._known(side), self._methods(side, start)
        while solution is None:
            chosen = next(methods)
            if (answer := self._one_value(chosen, start, side)) is not None:
                return answer
            solution = None if chosen in (Method.QUOTIENT, Method.FACTORED) else self._all_values(chosen, side)
        return dot(list(start.values()), [solution[i] for i in start])

    def _solution(self, side: np.ndarray) -> Vector:
        solution, methods = self._known(side), self._methods(side, None)
        while solution is None:
            solution = self._all_values(next(methods), side)
        return solution

    def _methods(self, side: np.ndarray, start: Start | None) -> Iterator[Method]:
        if self._method:
            if suits(self._method, self._structure, side, start):
                yield self._method
            raise MethodFailed(self._method)
        if (merged := self._quotient) and merged[0].admits(side):  # groups already found cost nothing to use
            yield Method.QUOTIENT
        yield from choose_methods(self._structure, side, start)

    def _one_value(self, chosen: Method, start: Start, side: np.ndarray) -> Scalar | None:
        matrix, structure = self.matrix, self._structure
        match chosen:
            case Method.QUOTIENT if merged := self._merged(side):
                quotient, smaller = merged
                return smaller.value(quotient.gathered(start), side[quotient.leaders])
            case Method.LAYERS:
                return self.layered_value(start, side)
            case Method.VISITS:
                return self._row(start).dot(side)
            case Method.ROUNDED_VISITS if visits := self._rounded_row(start):
                return visits.dot(side)
            case Method.TRIDIAGONAL | Method.TRIANGULAR_BAND:
                ((row, share),) = start.items()
                tops, bottom = (side, 1) if matrix.symbolic else over_one_denominator(side)
                if chosen is Method.TRIDIAGONAL:
                    return solve_tridiagonal(matrix, structure.ordering[0], tops, row) * share / bottom
                return solve_triangular_band(matrix, structure.components.labels, tops, row) * share / bottom
            case Method.FACTORED if values := solve_factored(structure.components, side, start):
                return dot(list(start.values()), values)
            case Method.PENCIL:
                return solve_pencil(matrix, side, start)
            case Method.CYCLIC_REDUCTION:
                return value_by_elimination(matrix, side.tolist(), start, cyclic_order(*structure.ordering))
            case Method.ELIMINATION if matrix.symbolic:
                return value_by_elimination(matrix, side.tolist(), start)
        return None

    def _all_values(self, chosen: Method, side: np.ndarray) -> Vector | None:
        structure, solution = self._structure, None
        match chosen:
            case Method.QUOTIENT if merged := self._merged(side):
                quotient, smaller = merged
                return Vector(objects(smaller.values(side[quotient.leaders]))[quotient.group])
            case Method.MACHINE_LAYERS:
                tops, bottom = over_one_denominator(side)
                if found := self.machine_values(tops):
                    solution = Vector(found.tops, found.bottom * bottom)
            case Method.SHORT_VALUES:
                solver = self._whole if structure.is_one_block else structure.components
                solution = solver.solve(side, LONG_BITS)
            case Method.ONE_BLOCK:
                solution = self._whole.solve(side)
            case Method.FACTORED if values := solve_factored(structure.components, side, range(len(side))):
                solution = Vector(objects(values))
            case Method.COMPONENTS:
                solution = structure.components.solve(side)
            case _:
                solution = self._whole.solve_by(chosen, side)
        if solution is not None:
            self._last = (side, solution)
        return solution

    def _scaled(self, side: np.ndarray) -> np.ndarray:
        return side if self._scale is None else side * self._scale

    def _known(self, side: np.ndarray) -> Vector | None:
        last = self._last
        return last[1] if last and np.array_equal(last[0], side) else None

    def _row(self, start: Start) -> Vector:
        key = tuple(start.items())
        if key not in self._rows:
            self._rows[key] = self._transposed._solution(self._vector(start))
        return self._rows[key]

    def _rounded_row(self, start: Start) -> Vector | None:
        """Return the expected visits by rounding. They can be short where the values are long, and need no factors."""
        if Ratio in map(type, start.values()):
            return None
        tops, bottom = over_one_denominator(self._vector(start))
        solution = solve_by_rounding(self._transposed.matrix, tops)
        if solution is None:
            return None
        self._rows[tuple(start.items())] = row = Vector(solution.tops, solution.bottom * bottom)
        return row

    def _vector(self, entries: Start) -> np.ndarray:
        values = packed(list(entries.values()))
        vector = np.zeros(len(self.matrix), values.dtype)
        vector[list(entries)] = values
        return vector

    def _merged(self, side: np.ndarray) -> tuple[Quotient, System] | None:
        merged, unmerged = self._quotient, self._unmerged
        if merged and merged[0].admits(side):
            return merged
        if unmerged is not None and np.array_equal(unmerged, side):
            return None
        if quotient := find_quotient(self.matrix, side, len(self.matrix) // max(self._structure.rough_width, 1)):
            self._quotient = merged = (quotient, System(quotient.matrix, merged=True))
            return merged
        self._unmerged = side
        return None

    @cached_property
    def _transposed(self) -> System:
        return System(self.matrix.transposed(), mirror=self._whole)
