"""The first-step equations of a table, as a linear system."""

import math
from collections.abc import Mapping

import numpy as np

from chains._model.table import Table
from chains._numbers.ratio import Scalar, divide
from chains._solvers.matrix import Matrix, by_row, dot, entries_of, entry_rows, largest, objects
from chains._solvers.system import System
from chains._solvers.vector import Vector


class Equations:
    """The equations x[i] = sum over moves of probability * (gain + x[target]) on a region of transient states, outside
    which x is 0.

    A conditioned table is solved through the original's matrix, whose entries are far shorter.
    """

    def __init__(self, table: Table, region: np.ndarray) -> None:
        self.table = table
        self.states = np.flatnonzero(region)
        self._offsets = np.append(table.offsets[self.states], len(table.targets))
        self.moves: np.ndarray | slice = slice(None)  # as a rule only the region has moves, and none need be copied
        if (table.offsets[:-1] < table.offsets[1:])[~region].any():
            self.moves, self._offsets = entries_of(table.offsets, self.states)
        self.targets = table.targets[self.moves]
        self.totals = table.totals[self.states]
        self._heights = table.doob.heights[self.states] if table.doob else None
        self._region, number, plain = region, np.cumsum(region) - 1, table.doob or table
        inside, rows, columns = self._entries()
        diagonal = plain.totals[self.states] if table.doob else self.totals
        self._system = System(Matrix.assemble(diagonal, rows, columns, plain.weights[self.moves][inside]))
        self._start: Mapping[int, Scalar] = {
            int(number[i]): divide(share, table.doob.heights[i]) if table.doob else share
            for i, share in table.start.items()
            if region[i]
        }

    def _entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return which of the moves stay in the region, and their rows and columns."""
        inside = self._region[self.targets]
        return inside, entry_rows(self._offsets)[inside], (np.cumsum(self._region) - 1)[self.targets[inside]]

    @property
    def is_layered(self) -> bool:
        return self._heights is None and self._system.is_layered

    def side(self, gains: np.ndarray) -> np.ndarray:
        """Return the right side for these gains, of which there is one for each of `moves`."""
        weights = self.table.weights[self.moves]
        if gains.dtype == object or weights.dtype == object or self._may_overflow(gains):
            terms, gaining = np.zeros(len(gains), object), np.flatnonzero(gains)
            terms[gaining] = weights[gaining].astype(object) * gains[gaining].astype(object)
            return by_row(np.add, terms, self._offsets)
        return by_row(np.add, weights * gains, self._offsets)

    def _may_overflow(self, gains: np.ndarray) -> bool:
        return largest(gains) * largest(self.totals) >= 2**52

    def from_start(self, side: np.ndarray) -> Scalar:
        return self._system.value(self._start, side)

    def from_each(self, side: np.ndarray) -> np.ndarray:
        """Return x at every state of the table."""
        values = np.zeros(len(self.table), object)
        if side.any():
            solved = objects(self._system.values(side))
            values[self.states] = solved if self._heights is None else solved / self._heights
        return values

    def short_from_each(self, side: np.ndarray) -> Vector | None:
        """Return x at every state of a layered table in machine integers over one denominator, if it fits."""
        solution = self._system.machine_values(side)
        if solution is None:
            return None
        tops = np.zeros(len(self.table), np.int64)
        tops[self.states] = solution.tops
        return Vector(tops, solution.bottom)

    def moment_from_start(self, charges: np.ndarray, order: int) -> Scalar | None:
        """Return a moment of the sum of small whole charges, or None if it cannot be found a layer at a time.

        The moments up to that order are the unknowns of one system, so the lower ones need not be kept for every state.
        """
        inside, rows, columns = self._entries()
        weights, inner = self.table.weights[self.moves][inside], charges[inside]
        parts = [
            (rows * order + order - j, columns * order + order - k, weights * math.comb(j, k) * inner ** (j - k))
            for j in range(1, order + 1)
            for k in range(1, j + 1)
        ]
        rows, columns, weights = map(np.concatenate, zip(*parts, strict=True))
        del parts
        system = System(Matrix.assemble(np.repeat(self.totals, order), rows, columns, weights))
        side = np.column_stack([self.side(charges**j) for j in range(order, 0, -1)]).ravel()
        return system.layered_value({i * order: share for i, share in self._start.items()}, side)

    def visits(self) -> np.ndarray:
        """Return the expected number of visits to every state of the region, and 0 outside it."""
        values = np.zeros(len(self.table), object)
        if self._start:
            values[self.states] = objects(self._system.row(self._start)) * self.totals.astype(object)
        return values

    def inverse(self) -> list[list[Scalar]]:
        """Return the expected visits from each state of the region to each."""
        rows = self._system.inverse(self.totals)
        if self._heights is None:
            return rows
        return [[value / height for value in row] for row, height in zip(rows, self._heights, strict=True)]

    def arrivals(self) -> dict[int, Scalar]:
        """Return for each state outside the region the probability of entering it from there, or of starting in it."""
        outside = ~self._region
        exits = np.flatnonzero(self._region[self.table.sources] & outside[self.table.targets])
        flows: dict[int, list[tuple[Scalar, Scalar]]] = {i: [(p, 1)] for i, p in self.table.start.items() if outside[i]}
        visits = self.visits()[self.table.sources[exits]]
        pairs = zip(visits, self.table.probabilities(exits), strict=True)
        for target, pair in zip(self.table.targets[exits].tolist(), pairs, strict=True):
            flows.setdefault(target, []).append(pair)
        return {target: dot(*zip(*flows[target], strict=True)) for target in sorted(flows)}
