"""The solving of a pencil, which is a matrix A + z B with one symbol z, by a characteristic polynomial.

With M = -B inverse(A), the inverse is inverse(A) (I + z M + z² M² + ...). Times the determinant of I - z M, that series
is a polynomial, so its first terms are enough.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_poly, fmpz_mat

from chains._numbers.ratio import Ratio, Scalar, reduced, symbols_of, variable
from chains._solvers.matrix import Matrix, dot


def solve_pencil(matrix: Matrix, side: np.ndarray, start: Mapping[int, Scalar]) -> Scalar | None:
    """Return start . x, or None if the matrix is no pencil or the start holds a symbol."""
    size, entries = len(matrix), [*matrix.diagonal.tolist(), *matrix.weights.tolist()]
    ratios = {entry for entry in entries if type(entry) is Ratio}
    if Ratio in map(type, start.values()) or not all(
        r.bottom.is_constant() and r.top.total_degree() == 1 for r in ratios
    ):
        return None
    symbols = {s for r in ratios for s, degree in zip(symbols_of(r.top), r.top.degrees(), strict=True) if degree}
    if len(symbols) != 1:
        return None
    (symbol,) = symbols
    places = [
        *zip(range(size), range(size), strict=True),
        *zip(matrix.rows.tolist(), matrix.columns.tolist(), strict=True),
    ]

    def at(point: int) -> fmpq_mat:
        values, result = {r: _linear_at(r, point) for r in ratios}, fmpq_mat(size, size)
        for (i, j), entry in zip(places, entries, strict=True):
            result[i, j] = (values[entry] if type(entry) is Ratio else entry) * (1 if i == j else -1)
        return result

    # The determinant is a polynomial that is not 0, and so has at most `size` roots.
    origin, constant = next((point, there) for point in range(size + 1) if (there := at(point)).det())
    inverse = constant.inv()
    step = (constant - at(origin + 1)) * inverse
    bottom = fmpq_poly(step.charpoly().coeffs()[::-1])
    alike: dict[Scalar, list[int]] = {}
    for row in np.flatnonzero(side).tolist():
        alike.setdefault(side.item(row), []).append(row)
    vector = fmpq_mat(1, size, [start.get(row, 0) for row in range(size)]) * inverse
    series = [
        [sum(terms[0, row] for row in rows) / scale for rows in alike.values()]
        for terms, scale in _powers(vector, step)
    ]
    z = variable(symbol).top - origin
    tops = [_at(fmpq_poly([*terms]).mul_low(bottom, size), z) for terms in zip(*series, strict=True)]
    return dot(tops, list(alike)) * fmpq(1) / _at(bottom, z)


def _linear_at(entry: Ratio, point: int) -> fmpq:
    return fmpq(entry.top(*[point] * entry.top.context().nvars()), entry.bottom.leading_coefficient())


def _powers(vector: fmpq_mat, step: fmpq_mat) -> Iterator[tuple[fmpz_mat, fmpq]]:
    """Yield the vector times each power of the step below its size, as integers and their denominator."""
    (terms, scale), (whole, common) = vector.numer_denom(), step.numer_denom()
    for _ in range(step.nrows()):
        yield terms, fmpq(scale)
        terms, scale = terms * whole, scale * common


def _at(polynomial: fmpq_poly, z: Any) -> Scalar:
    """Return the value of a polynomial at another, which is in one symbol."""
    context = z.context()
    top = context.from_dict({(k,): c for k, c in enumerate(polynomial.numer().coeffs())}).compose(z)
    return reduced(top, context.constant(polynomial.denom()))
