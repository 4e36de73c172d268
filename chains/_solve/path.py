"""One unknown of a tridiagonal system, by a balanced product tree.

Eliminating from one end leaves x[i] = (alpha x[i+1] + beta)/gamma. Each further row changes (alpha, gamma, beta)
linearly, so the rows can be multiplied in pairs, and long numbers meet only near the root.
"""

from functools import reduce

import numpy as np
from flint import fmpz

from chains._exact.ratio import Scalar, divide
from chains._solve.matrix import Matrix

LEAF_ROWS = 48

Map = tuple[Scalar, ...]
"""(a, b, c, d, e, f, g), sending (alpha, gamma, beta) to (a alpha + b gamma, c alpha + d gamma,
e alpha + f gamma + g beta)."""


def solve_path(matrix: Matrix, position: np.ndarray, right_side: np.ndarray, row: int) -> Scalar:
    """x[row], where `position` lays the rows along a path and the right side holds no fractions."""
    order = np.argsort(position)
    neighbours = np.zeros((2, len(matrix)), matrix.weights.dtype)
    places = position[matrix.rows]
    neighbours[(position[matrix.columns] > places).astype(np.int64), places] = matrix.weights
    below, above = neighbours.tolist()
    diagonal, sides, at = matrix.diagonal[order].tolist(), right_side[order].tolist(), int(position[row])
    a1, g1, b1 = _eliminate([part[:at] for part in (below, diagonal, above, sides)], matrix.symbolic)
    a2, g2, b2 = _eliminate([part[:at:-1] for part in (above, diagonal, below, sides)], matrix.symbolic)
    top = sides[at] * g1 * g2 + below[at] * b1 * g2 + above[at] * b2 * g1
    return divide(top, diagonal[at] * g1 * g2 - below[at] * a1 * g2 - above[at] * a2 * g1)


def _eliminate(parts: list[list[Scalar]], symbolic: bool) -> Map:
    """(alpha, gamma, beta) after the rows (behind, diagonal, ahead, side), taken from the first."""
    if symbolic:  # sums of polynomials are cheap beside products, so one sweep beats a tree
        return _sweep(parts, 0, 1)[:3]
    maps = [_leaf([part[i : i + LEAF_ROWS] for part in parts]) for i in range(0, len(parts[0]), LEAF_ROWS)]
    while len(maps) > 1:
        maps = [reduce(_then, maps[i : i + 2]) for i in range(0, len(maps), 2)]
    return maps[0][1:6:2] if maps else (0, 1, 0)


def _sweep(parts: list[list[Scalar]], alpha: Scalar, gamma: Scalar) -> Map:
    beta, scale = 0, 1
    for behind, diagonal, ahead, side in zip(*parts, strict=True):
        beta = behind * beta + side * gamma
        alpha, gamma = ahead * gamma, diagonal * gamma - behind * alpha
        scale *= behind
    return alpha, gamma, beta, scale


def _leaf(parts: list[list[Scalar]]) -> Map:
    a, c, e, g = _sweep(parts, 1, 0)
    b, d, f, _ = _sweep(parts, 0, 1)
    return _lowest_terms(tuple(map(fmpz, (a, b, c, d, e, f, g))))


def _then(first: Map, second: Map) -> Map:
    a, b, c, d, e, f, g = first
    p, q, r, s, t, u, v = second
    top_rows = (p * a + q * c, p * b + q * d, r * a + s * c, r * b + s * d)
    return _lowest_terms((*top_rows, t * a + u * c + v * e, t * b + u * d + v * f, v * g))


def _lowest_terms(entries: Map) -> Map:
    """A map only matters up to scale; without this, numbers grow even where the answer is short."""
    common = reduce(fmpz.gcd, entries)
    return entries if common == 1 else tuple(entry // common for entry in entries)
