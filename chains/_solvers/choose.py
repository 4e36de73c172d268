"""The choice of method, from the structure of a system alone.

The thresholds were measured on the games of tests/benchmarks/solver_workloads.py.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from flint import fmpq

from chains._numbers.ratio import Ratio, Scalar
from chains._solvers.block import DENSE_SIZE, NARROW, TINY, WIDE, is_dense
from chains._solvers.eliminate import fills_in
from chains._solvers.layers import Layers
from chains._solvers.matrix import Matrix, has_symbols
from chains._solvers.method import Method
from chains._solvers.substitute import Components

MERGE_SIZE = 200
"""Smaller systems of numbers are solved faster than their symmetry is found."""
LONG_BITS = 2000
"""Beyond this length, the gcds of fractions cost more than all else."""
HEAVY_BITS = 500
TRIANGLE_WIDTH, ROWS_PER_WIDTH = 24, 64
"""A tree of square matrices pays only where an acyclic band is narrow, and long beside its width."""
LAYERED_SIZE = 1000
LONG_DENOMINATOR = 50_000
"""Layers never cancel, so past this many bits it is worth finding out whether the values are short."""
FEW_UNKNOWNS = 12
"""Up to this size, rational functions stay so short that plain elimination is the fastest."""
LARGEST_PENCIL = 300
"""A characteristic polynomial takes time as the fourth power of the size, and cannot be interrupted."""
SYMBOLIC_BAND = 6
"""Up to this width, cyclic reduction keeps rational functions shorter than the order of least fill does."""
LONG_BAND = 2000
"""From this size a narrow band with long values is better reduced as a tree than refined."""


class Structure:
    """The facts about a matrix on which the choice of method rests. Each is found when it is first needed."""

    def __init__(self, matrix: Matrix, may_merge: bool, forced: bool) -> None:
        self.matrix, self.may_merge, self._forced = matrix, may_merge, forced

    @cached_property
    def components(self) -> Components:
        return Components(self.matrix)

    @cached_property
    def ordering(self) -> tuple[np.ndarray, int]:
        # A better order is not sought where it cannot matter: in a crowded matrix, or a small one.
        matrix = self.matrix
        small = len(matrix) <= DENSE_SIZE and not matrix.symbolic and not self._forced
        return matrix.ordering(search=not small and len(matrix.columns) <= NARROW * len(matrix))

    @cached_property
    def layers(self) -> Layers | None:
        return Layers.of(self.matrix) if self._forced or len(self.matrix) > LAYERED_SIZE else None

    @property
    def width(self) -> int:
        return self.ordering[1]

    @cached_property
    def rough_width(self) -> int:
        """Return a bandwidth, without a search if the rows come breadth first, as they do from exploring."""
        matrix = self.matrix
        explored = matrix.bandwidth > 2 and np.diff(np.maximum.accumulate(matrix.columns)).max(initial=0) <= 1
        return matrix.bandwidth if explored else self.width

    @cached_property
    def is_one_block(self) -> bool:
        """Tell whether splitting into components would gain too little."""
        return len(self.matrix) <= TINY or 2 * self.components.sizes.max() > len(self.matrix)

    @cached_property
    def is_deep(self) -> bool:
        """Tell whether many components follow one another in a band, so that all share much one denominator."""
        size = len(self.matrix)
        if size <= MERGE_SIZE or self.is_one_block:
            return False
        if self.components.sizes.max() == 1:  # then substitution is cheap, until values are very long indeed
            return size >= 2 * LONG_BAND and 1 < self.width <= size // LONG_BAND
        return 1 < self.width <= min(WIDE, 2 * math.isqrt(size))


def choose_methods(structure: Structure, side: np.ndarray, start: Mapping[int, Scalar] | None) -> Iterator[Method]:
    """Yield the methods to try in turn for start . x, or for all of x if there is no start. The last cannot fail."""
    matrix, size, symbolic = structure.matrix, len(structure.matrix), structure.matrix.symbolic
    heavy = _is_heavy(matrix, side)
    if not heavy and structure.layers:
        yield Method.MACHINE_LAYERS
        if start is not None and structure.layers.suit_long_values:
            if structure.layers.bits > LONG_DENOMINATOR:
                yield Method.SHORT_VALUES
            yield Method.LAYERS
    if structure.may_merge and size > (TINY if symbolic else MERGE_SIZE) and structure.rough_width > 1 and not heavy:
        yield Method.QUOTIENT
    if start is not None and heavy:
        yield Method.VISITS
    if start is not None and (size > TINY or symbolic):
        if len(start) == 1 and structure.rough_width <= 1:
            yield Method.TRIDIAGONAL
        if not symbolic:
            if not is_dense(matrix) and structure.rough_width >= WIDE and not structure.layers:
                yield Method.ROUNDED_VISITS
            if len(start) == 1 and structure.components.reach_back <= min(TRIANGLE_WIDTH, size // ROWS_PER_WIDTH):
                yield Method.TRIANGULAR_BAND
            if size >= LONG_BAND and not is_dense(matrix) and 0 < structure.width <= NARROW:
                yield Method.SHORT_VALUES
                if structure.width > 2 and 8 * size < LONG_BAND * structure.width**2:
                    yield Method.REFINEMENT  # The tree's cost grows as the square of the width.
                yield Method.CYCLIC_REDUCTION
    if symbolic and size > FEW_UNKNOWNS:
        yield Method.FACTORED
        if start is not None and structure.is_one_block:
            if size <= LARGEST_PENCIL and fills_in(matrix):
                yield Method.PENCIL
            yield Method.CYCLIC_REDUCTION if matrix.bandwidth <= SYMBOLIC_BAND else Method.ELIMINATION
    numeric = not symbolic and not has_symbols(side)
    if numeric and structure.is_deep:
        # Long values would pass through every later component, at the cost of a gcd for each entry.
        yield from (Method.SHORT_VALUES, Method.REFINEMENT, Method.METASTABLE)
    yield Method.ONE_BLOCK if numeric and structure.is_one_block else Method.COMPONENTS


def suits(method: Method, structure: Structure, side: np.ndarray, start: Mapping[int, Scalar] | None) -> bool:
    """Tell whether a forced method can be tried at all. Those that `choose_methods` yields always can."""
    if method in (Method.QUOTIENT, Method.VISITS, Method.COMPONENTS, Method.ONE_BLOCK, Method.ELIMINATION):
        return True
    if method in (Method.PENCIL, Method.FACTORED):
        return structure.matrix.symbolic
    if method is Method.TRIDIAGONAL:
        return len(start or ()) == 1 and structure.width <= 1 and (structure.matrix.symbolic or not has_symbols(side))
    if structure.matrix.symbolic or has_symbols(side):
        return False
    if method is Method.TRIANGULAR_BAND:
        return len(start or ()) == 1 and structure.components.reach_back < math.inf
    return method is not Method.CYCLIC_REDUCTION or structure.width > 0


def _is_heavy(matrix: Matrix, side: np.ndarray) -> bool:
    """Tell whether the right side holds symbols or long numbers, which would weigh on every step of a numeric solve."""
    if side.dtype != object or matrix.symbolic:
        return False
    return any(type(value) is Ratio or fmpq(value).height_bits() > HEAVY_BITS for value in side)
