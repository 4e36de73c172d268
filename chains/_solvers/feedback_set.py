"""Solving through a feedback vertex set, which is a set of rows through which every cycle passes.

It is small where a bad roll sends the player back to the start of a turn. Given the values of its members, the others
follow in one sweep. So a sweep for each member finds the members' own small system.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq_mat, fmpz

from chains._numbers.ratio import Number
from chains._solvers.matrix import Matrix, objects, over_one_denominator
from chains._solvers.vector import Vector

Row = tuple[int, int, list[tuple[int, int]]]
"""Its number, its diagonal entry, and its other entries as (column, weight)."""


@dataclass(frozen=True, eq=False)
class FeedbackSet:
    """The rows of a matrix, split so that each of the `others` depends only on the `members` and on those before it."""

    members: list[Row]
    others: list[Row]

    @classmethod
    def of(cls, matrix: Matrix, most: int) -> FeedbackSet | None:
        """Return the set where a depth-first search meets its own path, or None if it has over `most` members."""
        offsets, diagonal = matrix.offsets.tolist(), matrix.diagonal.tolist()
        columns, weights = matrix.columns.tolist(), matrix.weights.tolist()
        members: set[int] = set()
        finished: dict[int, Row] = {}
        path, met = [(-1, iter(range(len(matrix))))], set()
        while path:
            for j in path[-1][1]:
                if j not in met:
                    met.add(j)
                    path.append((j, iter(columns[offsets[j] : offsets[j + 1]])))
                    break
                if j not in finished:
                    members.add(j)
                    if len(members) > most:
                        return None
            else:
                if (i := path.pop()[0]) >= 0:
                    own = slice(offsets[i], offsets[i + 1])
                    finished[i] = (i, diagonal[i], list(zip(columns[own], weights[own], strict=True)))
        return cls([finished.pop(i) for i in members], list(finished.values()))

    def solve(self, side: np.ndarray) -> Vector:
        """Return x. It is scaled by the product of the others' diagonal, so that every division is exact."""
        tops, bottom = over_one_denominator(side)
        scale, count = math.prod(diagonal for _, diagonal, _ in self.others), len(self.members)
        scaled, nothing = [fmpz(top) * scale for top in tops.tolist()], [0] * len(side)
        columns = [self._residuals({i: scale}, nothing) for i, _, _ in self.members]
        values, common = (
            (-fmpq_mat(columns).transpose()).solve(fmpq_mat(count, 1, self._residuals({}, scaled))).numer_denom()
        )
        given = {i: value * scale for (i, _, _), value in zip(self.members, values.entries(), strict=True)}
        return Vector(objects(self._swept(given, [top * common for top in scaled])), common * scale * bottom)

    def _swept(self, given: Mapping[int, Number], side: Sequence[Number]) -> list[Number]:
        """Return the values that satisfy the others' equations, where the members have those given, or else 0."""
        values = [given.get(i, 0) for i in range(len(side))]
        for i, diagonal, entries in self.others:
            total = side[i]
            for j, weight in entries:
                total += weight * values[j]
            values[i] = total // diagonal
        return values

    def _residuals(self, given: Mapping[int, Number], side: Sequence[Number]) -> list[Number]:
        """Return what the swept values leave over in the members' equations."""
        values = self._swept(given, side)
        return [
            side[i] - diagonal * values[i] + sum(weight * values[j] for j, weight in entries)
            for i, diagonal, entries in self.members
        ]
