"""The ansatz: value = (sum of polynomials times atoms)/(another such sum), solved as a nullspace.

An atom is any expression in the variables with rational values, such as 1, H(n) or 2**n.
The search runs modulo a prime, and only the columns that it picks are solved exactly.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpq_mat, nmod_mat

from analytic._quantity.domain import Point
from analytic._quantity.evidence import scalar_at
from chains._base.deadline import check_time
from chains._base.errors import TooLarge
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar, variable
from chains._numbers.sympy_functions import COUNTING_CLASSES

PRIME = 2_147_483_587
"""Below 2**31, so that products fit in int64."""
SPARE = 2
"""Equations beyond the unknowns."""
MAX_DEGREE = 40
FAR = 300
ONE = sympy.S.One

Powers = tuple[int, ...]
Column = tuple[sympy.Expr, Powers]
Atoms = Sequence[sympy.Expr]


@dataclass(frozen=True)
class Fit:
    """A fit is a quotient, each side of which maps (atom, powers of the variables) to its coefficient."""

    variables: tuple[sympy.Symbol, ...]
    top: Mapping[Column, Scalar]
    bottom: Mapping[Column, Scalar]

    @property
    def atoms(self) -> list[sympy.Expr]:
        return list(dict.fromkeys(atom for atom, _ in (*self.top, *self.bottom)))

    @property
    def size(self) -> float:
        """Count roughly how much must be written."""
        terms = [*self.top.items(), *self.bottom.items()]
        degrees = sum(max((sum(powers) for _, powers in side), default=0) for side in (self.top, self.bottom))
        return len(terms) + degrees + sum(c not in (1, -1) for _, c in terms) / 10 + sum(map(_weight, self.atoms))

    def polynomials(self, side: Mapping[Column, Scalar]) -> dict[sympy.Expr, Scalar]:
        """Return the coefficient of each atom on one side."""
        result: dict[sympy.Expr, Scalar] = {}
        for (atom, powers), coefficient in side.items():
            monomial = math.prod(variable(v) ** k for v, k in zip(self.variables, powers, strict=True))
            result[atom] = result.get(atom, 0) + coefficient * monomial
        return result

    def raw(self) -> sympy.Expr:
        """Return the formula, with no care for its looks."""
        top, bottom = (
            sympy.Add(
                *(to_sympy(c) * atom * sympy.prod(map(sympy.Pow, self.variables, k)) for (atom, k), c in side.items())
            )
            for side in (self.top, self.bottom)
        )
        return top / bottom

    def inverted(self) -> Fit:
        return Fit(self.variables, self.bottom, self.top)


def _weight(atom: sympy.Expr) -> float:
    """Return what an atom costs. A shift costs little, but in a binomial C(2n, n) is worth a longer coefficient."""
    shifts = sum(part.is_Add for part in sympy.preorder_traversal(atom))
    return shifts * (1.3 if atom.has(sympy.binomial) else 0.05)


@dataclass(frozen=True, eq=False)
class Data:
    """Rational values at integer points, smallest first."""

    variables: tuple[sympy.Symbol, ...]
    values: Mapping[Point, Scalar]

    def __len__(self) -> int:
        return len(self.values)

    def only(self, points: Sequence[Point]) -> Data:
        return Data(self.variables, {point: self.values[point] for point in points})

    def without_first(self, count: int) -> Data:
        return self.only(list(self.values)[count:]) if count else self

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(symbol.name for symbol in self.variables)

    @cached_property
    def residues(self) -> np.ndarray:
        return np.array([residue(value) or 0 for value in self.values.values()], np.int64)

    @cached_property
    def _columns(self) -> dict[Column, np.ndarray | None]:
        return {}

    def column(self, atom: sympy.Expr, powers: Powers) -> np.ndarray | None:
        """Return the values of a term modulo the prime, or None if the atom has no value at some point."""
        if (atom, powers) not in self._columns:
            self._columns[atom, powers] = self._new_column(atom, powers)
        return self._columns[atom, powers]

    def _new_column(self, atom: sympy.Expr, powers: Powers) -> np.ndarray | None:
        if self._far and not self._far.isdisjoint(_lengthening(atom)):
            return None
        if not any(powers):
            entries = [_residue_at(atom, tuple(zip(self.names, point, strict=True))) for point in self.values]
            return None if None in entries else np.array(entries, np.int64)
        axis = next(i for i, power in enumerate(powers) if power)
        lower = self.column(atom, tuple(power - (i == axis) for i, power in enumerate(powers)))
        return None if lower is None else lower * self._coordinates[axis] % PRIME

    @cached_property
    def _far(self) -> set[sympy.Symbol]:
        """Return the variables so large that a power, factorial or sum up to them would far outgrow the terms."""
        least = [min(map(abs, sizes)) for sizes in zip(*self.values, strict=True)]
        if max(least, default=0) < FAR:
            return set()
        bits = max(fmpq(value).height_bits() for value in self.values.values())
        return {x for x, size in zip(self.variables, least, strict=True) if size > max(FAR, 20 * bits)}

    @cached_property
    def _coordinates(self) -> np.ndarray:
        return np.array([[c % PRIME for c in point] for point in self.values], np.int64).T

    def defines(self, atom: sympy.Expr) -> bool:
        return self.column(atom, (0,) * len(self.variables)) is not None


def _lengthening(atom: sympy.Expr) -> set[sympy.Symbol]:
    """Return the variables in proportion to which the atom's value gains digits."""
    powers = [power.exp for power in atom.atoms(sympy.Pow) if power.base != -1]
    binomials = [binomial.args[1] for binomial in atom.atoms(sympy.binomial)]
    others = atom.atoms(*COUNTING_CLASSES, sympy.Sum) - atom.atoms(sympy.binomial)
    return {x for part in (*powers, *binomials, *others) for x in part.free_symbols}


def residue(value: Scalar, prime: int = PRIME) -> int | None:
    if value is None or type(value) is Ratio or not (bottom := int(value.denominator % prime)):
        return None
    return int(value.numerator % prime) * pow(bottom, -1, prime) % prime


@lru_cache(maxsize=100_000)
def _residue_at(atom: sympy.Expr, values: tuple[tuple[str, int], ...]) -> int | None:
    """Return an atom's value modulo the prime. Sums are taken apart, so that each term is computed only once."""
    check_time()
    if atom.is_Mul and atom.has(sympy.Sum):
        factors = [_residue_at(factor, values) for factor in atom.args]
        return None if None in factors else math.prod(f or 0 for f in factors) % PRIME
    if isinstance(atom, sympy.Sum) and len(atom.limits) == 1:
        ((index, low, high),) = atom.limits
        first, last = (scalar_at(limit, dict(values)) for limit in (low, high))
        if (
            first is None
            or last is None
            or type(first) is Ratio
            or type(last) is Ratio
            or last.denominator != 1
            or last < first - 1
        ):
            return None
        outer = tuple(pair for pair in values if atom.function.has(sympy.Symbol(pair[0])))
        terms = [_residue_at(atom.function, (*outer, (index.name, k))) for k in range(int(first), int(last) + 1)]
        return None if None in terms else sum(term or 0 for term in terms) % PRIME
    try:
        return residue(scalar_at(atom, dict(values)))
    except TooLarge:
        return None


@cache
def monomials(count: int, degree: int) -> list[Powers]:
    """List the exponents of the monomials up to a degree, lowest degree first."""
    picks = (pick for d in range(degree + 1) for pick in combinations_with_replacement(range(count), d))
    return [tuple(map(pick.count, range(count))) for pick in picks]


def fit(data: Data, tops: Atoms, bottoms: Atoms = (ONE,), spare: int = SPARE) -> Fit | None:
    """Return the fit with the simplest denominator that the data over-determine."""
    tops, bottoms = [*filter(data.defines, tops)], [*filter(data.defines, bottoms)]
    count, room = len(data.variables), len(data) - spare + 1
    for degree in _degrees(count, len(tops), room) if tops and bottoms else ():
        above = [(atom, powers) for atom in tops for powers in monomials(count, degree)]
        highest = min(MAX_DEGREE // count, room - len(above))
        below = [(atom, powers) for powers in monomials(count, highest) for atom in bottoms][: room - len(above)]
        if found := fit_columns(data, above, below):
            return found
    return None


def _degrees(count: int, atoms: int, room: int) -> Iterator[int]:
    """Yield degrees for the numerator, highest first, in steps that grow with the degree."""
    degree = max((d for d in range(MAX_DEGREE // count + 1) if atoms * math.comb(d + count, d) < room), default=-1)
    while degree >= 0:
        yield degree
        degree = min(degree - 1, degree * 2 // 3) if degree > 4 else degree - 1


def fit_columns(data: Data, above: list[Column], below: list[Column]) -> Fit | None:
    check_time()
    columns: list[Any] = [data.column(*column) for column in (*above, *below)]
    if any(column is None for column in columns):
        return None
    matrix = np.array(columns)
    matrix[len(above) :] = matrix[len(above) :] * data.residues % PRIME
    support = dependency(matrix.T, len(above))
    if support is None:
        return None
    divisor = sum(columns[j] * c % PRIME for j, c in support.items() if j >= len(above)) % PRIME
    if 3 * np.count_nonzero(divisor) < 2 * len(data):  # a denominator that is mostly 0 explains nothing
        return None
    top, bottom = (
        [above[j] for j in support if j < len(above)],
        [below[j - len(above)] for j in support if j >= len(above)],
    )
    return solve_exactly(data, top, bottom)


def dependency(matrix: np.ndarray, first: int = 0) -> dict[int, int] | None:
    """Return the relation, by column, for the earliest column from `first` on that depends on those before it."""
    reduced, rank = nmod_mat(*matrix.shape, matrix.ravel().tolist(), PRIME).rref()
    pivots: list[int] = []
    for j in range(matrix.shape[1]):
        if len(pivots) < rank and reduced[len(pivots), j] != 0:
            pivots.append(j)
        elif j >= first:
            return {**{pivot: int(-reduced[i, j]) for i, pivot in enumerate(pivots) if reduced[i, j] != 0}, j: 1}
    return None


def solve_exactly(
    data: Data, top: list[Column], bottom: list[Column], reals: Mapping[str, Scalar] | None = None
) -> Fit | None:
    """Find the one relation between these columns. The values may be rational functions of the `reals`."""
    rows: list[list[Scalar]] = []
    for point, value in data.values.items():
        values = {**(reals or {}), **dict(zip(data.names, point, strict=True))}
        atoms: dict[sympy.Expr, Scalar] = {
            atom: scalar_at(atom, values) for atom in {atom for atom, _ in (*top, *bottom)}
        }
        if any(entry is None for entry in atoms.values()):
            return None
        row = [atoms[atom] * math.prod(map(pow, point, powers)) for atom, powers in (*top, *bottom)]
        rows.append([*row[: len(top)], *(-value * entry for entry in row[len(top) :])])
        # The first rows usually settle it, and are the shortest.
        if len(rows) in (len(row) + 1, 3 * len(row), 9 * len(row), len(data)) and (vector := null_vector(rows)):
            pairs = list(zip((*top, *bottom), vector, strict=True))
            above, below = ({column: c for column, c in side if c} for side in (pairs[: len(top)], pairs[len(top) :]))
            return Fit(data.variables, above, below)
    return None


def null_vector(rows: list[list[Scalar]]) -> list[Scalar] | None:
    """Return the vector ending in 1 that every row annuls, if there is exactly one."""
    width = len(rows[0])
    if all(type(entry) is not Ratio for row in rows for entry in row):
        reduced, rank = fmpq_mat(rows).rref()
        if rank != width - 1 or (rank and reduced[rank - 1, rank - 1] == 0):
            return None
        return [*(-reduced[i, rank] for i in range(rank)), fmpq(1)]
    rows = [[to_scalar(entry) + fmpq(0) for entry in row] for row in rows]
    for j in range(width - 1):
        found = next((i for i in range(j, len(rows)) if rows[i][j]), None)
        if found is None:
            return None
        pivot = [entry / rows[found][j] for entry in rows[found]]
        rows[found] = rows[j]
        for i, row in enumerate(rows):
            check_time()
            rows[i] = pivot if i == j else [a - row[j] * b for a, b in zip(row, pivot, strict=True)]
    return None if any(row[-1] for row in rows[width - 1 :]) else [*(-row[-1] for row in rows[: width - 1]), fmpq(1)]
