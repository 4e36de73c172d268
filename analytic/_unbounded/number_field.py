"""Linear algebra over the rationals or rational functions, with one algebraic number added."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from chains._base.deadline import check_time
from chains._numbers.ratio import Scalar, divide

CONSTANT = -1
"""The key of an equation's constant term. Unknowns are numbered from 0."""


class Element:
    """A polynomial in θ, lowest power first, where θ is a root of the monic, irreducible `modulus`."""

    __slots__ = ("coefficients", "modulus")

    def __init__(self, coefficients: Iterable[Scalar], modulus: Sequence[Scalar]) -> None:
        rest, degree = list(coefficients), len(modulus) - 1
        while rest and (len(rest) > degree or not rest[-1]):
            if top := rest.pop():
                for i in range(degree):
                    rest[len(rest) - degree + i] -= top * modulus[i]
        self.coefficients, self.modulus = tuple(rest), modulus

    def __bool__(self) -> bool:
        return bool(self.coefficients)

    def __add__(self, other: Element) -> Element:
        return Element(
            (a + b for a, b in zip_longest(self.coefficients, other.coefficients, fillvalue=0)), self.modulus
        )

    def __neg__(self) -> Element:
        return self * -1

    def __mul__(self, other: Element | Scalar) -> Element:
        return Element(
            product(self.coefficients, other.coefficients if isinstance(other, Element) else [other], 0), self.modulus
        )

    def inverse(self) -> Element:
        if len(self.coefficients) == 1:
            return Element([divide(1, self.coefficients[0])], self.modulus)
        size = len(self.modulus) - 1
        columns = [Element([*[0] * j, *self.coefficients], self.modulus).coefficients for j in range(size)]
        equations = [{j: column[i] for j, column in enumerate(columns) if column[i:]} for i in range(size)]
        equations[0][CONSTANT] = -1
        return Element(solution(equations, size), self.modulus)


def product(first: Sequence[Any], second: Sequence[Any], zero: Any) -> list[Any]:
    """Multiply two polynomials, which are lists of coefficients."""
    if len(second) == 1:
        return [a * second[0] for a in first]
    result = [zero] * (len(first) + len(second) - 1)
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            result[i + j] = result[i + j] + a * b
    return result


class Inconsistent(Exception):
    """The equations have no solution."""


class Underdetermined(Exception):
    """The equations have several solutions."""


def solution(equations: Iterable[dict[int, Any]], count: int, zero: Any = 0) -> list[Any]:
    """Return the unknowns that make each sum of coefficient times unknown 0. There may be spare equations.

    Each equation is reduced by the earlier ones, least unknown first, so a band stays a band.
    """
    pivots: dict[int, dict[int, Any]] = {}
    for equation in equations:
        check_time()
        row = {unknown: c for unknown, c in equation.items() if c}
        waiting = sorted(row.keys() - {CONSTANT})
        while waiting:
            if not (c := row.pop(unknown := heapq.heappop(waiting))):
                continue
            if unknown not in pivots:
                scale = -(c.inverse() if isinstance(c, Element) else divide(1, c))
                pivots[unknown] = {other: d * scale for other, d in row.items() if d}
                break
            for other, d in pivots[unknown].items():
                if other not in row and other != CONSTANT:
                    heapq.heappush(waiting, other)
                row[other] = row[other] + c * d if other in row else c * d
        else:
            if row.get(CONSTANT):
                raise Inconsistent
    if len(pivots) < count:
        raise Underdetermined
    values = [zero] * count
    for unknown in reversed(range(count)):
        check_time()
        values[unknown] = sum(
            (c if other == CONSTANT else c * values[other] for other, c in pivots[unknown].items()), zero
        )
    return values
