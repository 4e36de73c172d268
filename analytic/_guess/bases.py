"""Find r where the terms are a quotient of polynomials in n and r**n, as ruin probabilities are.

With r unknown, the determinant of the ansatz is a polynomial in r. Two windows of terms give two such
polynomials, and r is a root of both.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from flint import fmpq, fmpq_poly, fmpz_mat, fmpz_mod_poly_ctx

from analytic._guess.fit import residue
from chains._base.deadline import check_time
from chains._numbers.ratio import Scalar

PRIME = 2**127 - 1
TALLEST = 2**52
SHAPES = ((0, 1), (0, 2), (1, 1), (0, 3), (0, 4), (2, 1), (1, 2), (2, 2))
"""Degrees in n and in r**n, cheapest first."""


def terms_needed(shape: tuple[int, int]) -> int:
    return 2 * (shape[0] + 1) * (shape[1] + 1) + 1


def base_polynomials(terms: Sequence[Scalar], shape: tuple[int, int]) -> list[fmpq_poly]:
    """Return irreducible polynomials, of degree 1 or 2, whose roots may be the base r."""
    return _search(tuple(residue(term, PRIME) or 0 for term in terms[: terms_needed(shape)]), shape)


@lru_cache(maxsize=256)
def _search(terms: tuple[int, ...], shape: tuple[int, int]) -> list[fmpq_poly]:
    ring = fmpz_mod_poly_ctx(PRIME)
    rows = [
        [
            ring(factor * n**i).left_shift(j * n)
            for factor in (1, term)
            for j in range(shape[1] + 1)
            for i in range(shape[0] + 1)
        ]
        for n, term in enumerate(terms)
    ]
    first, second = _last_minors([*rows[1:-1], rows[0], rows[-1]], ring)
    common = first.gcd(second)
    if common.is_zero():
        return []
    found = []
    for factor, _ in common.radical().factor()[1]:
        coefficients = [int(c) for c in factor.monic().coeffs()]
        if len(coefficients) == 2 and coefficients[0] not in (0, 1, PRIME - 1):
            root = PRIME - coefficients[0]
            if (r := _rational(root)) is not None:
                found.append(fmpq_poly([-r, 1]))
            elif (s := _rational(root + pow(root, -1, PRIME))) is not None:
                found.append(fmpq_poly([1, -s, 1]))
        elif len(coefficients) == 3 and coefficients[0] == 1 and (s := _rational(-coefficients[1])) is not None:
            found.append(fmpq_poly([1, -s, 1]))
    return sorted(found, key=lambda f: (f.degree(), -abs(f[0])))


def _last_minors(rows: list[list[Any]], ring: Any) -> tuple[Any, Any]:
    """Return the two determinants that Bareiss's elimination leaves of one row more than there are columns."""
    previous = ring(1)
    while len(rows) > 2:
        check_time()
        at = next((i for i, row in enumerate(rows) if not row[0].is_zero()), None)
        if at is None:
            return ring(0), ring(0)
        pivot, *head = rows.pop(at)
        rows = [
            [(pivot * a - row[0] * b).exact_division(previous) for a, b in zip(row[1:], head, strict=True)]
            for row in rows
        ]
        previous = pivot
    return rows[0][0], rows[1][0]


def _rational(value: int) -> fmpq | None:
    shortest = fmpz_mat([[PRIME, 0], [value % PRIME, 1]]).lll()
    top, bottom = int(shortest[0, 0]), int(shortest[0, 1])
    return fmpq(top, bottom) if bottom and math.hypot(top, bottom) < TALLEST else None
