"""A float solver for matrices that fill in: it eliminates the sparse rows, and inverts the dense core that is left.

Sparse LU fills in the same core, but takes several times as long over it as BLAS does.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

SMALL_CORE, LARGEST_CORE = 200, 5000
CROWDED = 0.04
"""Peeling stops when this share of the entries is filled."""


class Layer(NamedTuple):
    """A set of rows with no entries between them, which can therefore be eliminated at once."""

    peeled: np.ndarray
    kept: np.ndarray
    pivots: np.ndarray
    inward: Any
    outward: Any


@dataclass(frozen=True)
class DenseCore:
    layers: list[Layer]
    inverse: np.ndarray

    @classmethod
    def of(cls, matrix: Any) -> DenseCore | None:
        """Return the factors of a SciPy array of compressed rows, or None if its core is too large."""
        layers = []
        while (size := matrix.shape[0]) > SMALL_CORE and matrix.nnz < CROWDED * size**2:
            chosen = _cheap_and_unrelated(matrix)
            peeled, kept = np.flatnonzero(chosen), np.flatnonzero(~chosen)
            if len(peeled) < size / 100:
                break
            pivots, kept_rows = matrix.diagonal()[peeled], matrix[kept]
            layers.append(Layer(peeled, kept, pivots, kept_rows[:, peeled], matrix[peeled][:, kept]))
            matrix = kept_rows[:, kept] - (layers[-1].inward / pivots).tocsr() @ layers[-1].outward
        return cls(layers, np.linalg.inv(matrix.toarray())) if size <= LARGEST_CORE else None

    def transposed(self) -> DenseCore:
        layers = [layer._replace(inward=layer.outward.T, outward=layer.inward.T) for layer in self.layers]
        return DenseCore(layers, self.inverse.T)

    def solve(self, side: np.ndarray) -> np.ndarray:
        parts = []
        for layer in self.layers:
            parts.append(side[layer.peeled])
            side = side[layer.kept] - layer.inward @ (parts[-1] / layer.pivots)
        values = self.inverse @ side
        for layer, part in zip(reversed(self.layers), reversed(parts), strict=True):
            inner, values = values, np.empty(len(values) + len(part))
            values[layer.kept], values[layer.peeled] = inner, (part - layer.outward @ inner) / layer.pivots
        return values


def _cheap_and_unrelated(matrix: Any) -> np.ndarray:
    """Return the mask of the rows that cause less fill than any neighbour, among the half that cause least."""
    size, counts = matrix.shape[0], np.diff(matrix.indptr)
    fill = (counts - 1).astype(np.int64) * (np.bincount(matrix.indices, minlength=size) - 1)
    rank = np.argsort(np.argsort(fill))
    rows, columns = np.repeat(np.arange(size), counts), matrix.indices
    chosen = rank < size / 2
    chosen[np.where(rank[rows] > rank[columns], rows, columns)[rows != columns]] = False
    return chosen
