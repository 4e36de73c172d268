"""Back-substitution with symbols, in which denominators stay in irreducible factors, so that no gcd is ever needed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from operator import add, sub
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq
from flint.utils.flint_exceptions import DomainError

from chains._base.progress import Progress
from chains._numbers.ratio import Ratio, Scalar, divide, irreducibles, shared_context
from chains._solvers.eliminate import solve_by_elimination
from chains._solvers.matrix import Matrix, coded, objects
from chains._solvers.substitute import Components

LARGEST_COMPONENT = 6
MOST_TERMS, HIGHEST_DEGREE = 60, 30
"""A larger denominator is slow to factor."""
OUTSIDE = -1

Shape = tuple[tuple[tuple[int, ...], tuple[int, ...]], ...]
"""For each row of a component: codes for its diagonal, right side and weights, and its columns within the component."""


class Factored(NamedTuple):
    """The polynomial `top`, over the integer `scale` and over a power of each factor of a basis."""

    top: Any
    scale: int
    powers: tuple[int, ...]


class Basis:
    """The irreducible factors of the denominators of some scalars, of which at least one holds a symbol."""

    def __init__(self, scalars: list[Scalar]) -> None:
        ratios = [value for value in scalars if type(value) is Ratio]
        self._context = shared_context(*{value.top.context() for value in ratios})
        bottoms = {str(bottom): bottom for bottom in (value.over(self._context)[1] for value in ratios)}
        self._factorings = {text: irreducibles(bottom) for text, bottom in bottoms.items()}
        self._factors = {str(factor): factor for _, parts in self._factorings.values() for factor, _ in parts}
        self._product = cache(self._multiplied_out)

    def _multiplied_out(self, powers: tuple[int, ...]) -> Any:
        parts = (factor**power for factor, power in zip(self._factors.values(), powers, strict=True) if power)
        return math.prod(parts, start=self._context.constant(1))

    def factored(self, value: Scalar) -> Factored:
        if type(value) is not Ratio:
            return Factored(self._context.constant(value.numerator), int(value.denominator), (0,) * len(self._factors))
        top, bottom = value.over(self._context)
        content, parts = self._factorings[str(bottom)]
        powers = {str(factor): power for factor, power in parts}
        signed = top if content > 0 else -top
        return Factored(signed, abs(int(content.p)), tuple(powers.get(name, 0) for name in self._factors))

    def scalar(self, value: Factored) -> Scalar:
        """Return a value that is in lowest terms as a scalar."""
        top, scale, powers = value
        if top.is_constant() and not any(powers):
            return fmpq(top.leading_coefficient(), scale) if top else fmpq(0)
        bottom = self._product(powers) * scale
        return Ratio(top, bottom) if bottom.leading_coefficient() > 0 else Ratio(-top, -bottom)

    def dot(self, left: list[Factored], right: list[Factored]) -> Factored:
        """Return the sum of the products, in lowest terms."""
        total, scale, powers = None, 1, tuple[int, ...]()
        for (a, a_scale, a_powers), (b, b_scale, b_powers) in zip(left, right, strict=True):
            own_scale, own = a_scale * b_scale, a_powers and tuple(map(add, a_powers, b_powers))
            if total is None:
                total, scale, powers = a * b, own_scale, own
                continue
            if own_scale != scale:
                common = math.lcm(scale, own_scale)
                total, a, scale = total * (common // scale), a * (common // own_scale), common
            if own != powers:
                most = tuple(map(max, powers, own))
                total *= self._product(tuple(map(sub, most, powers)))
                a, powers = a * self._product(tuple(map(sub, most, own))), most
            total += a * b
        if not total:
            return self.factored(0)
        if scale > 1 and (common := math.gcd(scale, int(total.content()))) > 1:
            total, scale = total / common, scale // common
        return self._cancelled(total, scale, list(powers)) if powers else Factored(total, scale, powers)

    def _cancelled(self, top: Any, scale: int, powers: list[int]) -> Factored:
        for k, factor in enumerate(self._factors.values()):
            try:
                while powers[k]:
                    top /= factor
                    powers[k] -= 1
            except DomainError:
                continue
        return Factored(top, scale, tuple(powers))


def solve_factored(components: Components, side: np.ndarray, wanted: Iterable[int]) -> list[Scalar] | None:
    """Return the wanted unknowns, or None if a component or a denominator is large, or no coefficient has a symbol."""
    if components.sizes.max() > LARGEST_COMPONENT:
        return None
    shapes: dict[Shape, int] = {}
    matrix = components.matrix
    heads = np.column_stack((matrix.diagonal, side)).ravel()
    codes, entries = coded(np.insert(matrix.weights.astype(object), np.repeat(matrix.offsets[:-1], 2), heads))
    steps = [(rows, shapes.setdefault(shape, len(shapes)), known) for rows, shape, known in _blocks(components, codes)]
    solved = [_coefficients(shape, entries) for shape in shapes]
    scalars = [value for block in solved for row in block for value in row]
    bottoms = [value.bottom for value in scalars if type(value) is Ratio]
    if not bottoms or any(len(bottom) > MOST_TERMS or bottom.total_degree() > HIGHEST_DEGREE for bottom in bottoms):
        return None
    basis = Basis(scalars)
    coefficients = [[[*map(basis.factored, row)] for row in block] for block in solved]
    copies = [block == [[1]] for block in solved]
    one = basis.factored(1)
    values = [one] * len(side)
    with Progress("Solving") as progress:
        for done, (rows, shape, known) in enumerate(steps):
            given = [values[column] for column in known]
            if len(given) < len(coefficients[shape][0]):
                given.append(one)
            if copies[shape]:
                values[rows[0]] = given[0]
                continue
            for row, own in zip(rows, coefficients[shape], strict=True):
                values[row] = basis.dot(own, given)
            if not done % 16:
                progress.update(f"{done} of {len(steps)} components")
    return [basis.scalar(values[row]) for row in wanted]


def _blocks(components: Components, codes: np.ndarray) -> Iterator[tuple[list[int], Shape, list[int]]]:
    """Yield each component's rows, its shape, and the columns of its entries that lie outside it.

    The `codes` stand for each row's diagonal, right side and weights in turn.
    """
    matrix, labels = components.matrix, components.labels
    order, ends = np.argsort(labels, kind="stable"), np.concatenate(([0], np.cumsum(components.sizes)))
    within = np.argsort(order) - ends[labels]
    places = tuple(np.where(labels[matrix.rows] == labels[matrix.columns], within[matrix.columns], OUTSIDE).tolist())
    offsets, columns, members = matrix.offsets.tolist(), matrix.columns.tolist(), order.tolist()
    parts, every = [*pairwise(offsets)], tuple(codes.tolist())
    rows = [(every[first + 2 * i : last + 2 * i + 2], places[first:last]) for i, (first, last) in enumerate(parts)]
    for begin, end in pairwise(ends.tolist()):
        own = members[begin:end]
        if len(own) == 1:
            yield own, (rows[own[0]],), columns[offsets[own[0]] : offsets[own[0] + 1]]
        else:
            yield own, tuple(rows[i] for i in own), [j for i in own for j in columns[slice(*parts[i])] if j not in own]


def _coefficients(shape: Shape, scalars: list[Scalar]) -> list[list[Scalar]]:
    """Return what each unknown takes from each entry that lies outside, and last any constant that it has."""
    values = [[scalars[code] for code in codes] for codes, _ in shape]
    if len(shape) == 1:
        ((diagonal, side, *weights),) = values
        return [[divide(weight, diagonal) for weight in (*weights, *[side] * bool(side))]]
    diagonals, sides = [row[0] for row in values], [row[1] for row in values]
    entries = [(i, j, weight) for i, row in enumerate(values) for weight, j in zip(row[2:], shape[i][1], strict=True)]
    rows, columns, inner = zip(*(entry for entry in entries if entry[1] != OUTSIDE), strict=True)
    block = Matrix.assemble(objects(diagonals), np.array(rows), np.array(columns), objects(inner))
    inputs = [[weight if k == i else 0 for k in range(len(shape))] for i, j, weight in entries if j == OUTSIDE]
    solutions = [solve_by_elimination(block, given, numeric=False) for given in inputs + [sides] * any(sides)]
    return [[solution[i] for solution in solutions] for i in range(len(shape))]
