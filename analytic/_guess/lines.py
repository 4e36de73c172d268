"""Read the atoms of a function of several parameters from the formulas along lines through its domain."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import permutations, product

import sympy
from flint import fmpq

from analytic._formula.hypergeometric import exponential
from analytic._guess.fit import ONE, Atoms, Data, Fit, fit
from analytic._guess.single import fits
from analytic._quantity.domain import Point, moved, size_of
from chains._numbers.convert import to_scalar

SHORT, LONG = 14, 30
"""The lengths of lines."""
CLEARANCE = 3
"""Parallel lines begin this far beyond the smallest points, where bases such as 1 - 2/n vanish or coincide."""
MOST_PARALLEL = 9

Line = Callable[[Point, Point, int], Data | None]
"""Given a point, a direction and a count: the values along that line, indexed by a coordinate that moves."""


class Lines:
    """A reader of formulas along lines, which remembers them for the rounds of one derivation."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self._fits: dict[tuple[Point, Point, int], Fit | None] = {}
        self._bases: dict[tuple[int, int], list[sympy.Expr]] = {}

    def _fit(self, point: Point, direction: Point, values: Data) -> Fit | None:
        key = point, direction, len(values)
        if key not in self._fits:
            self._fits[key] = next(fits(values, False), None)
        return self._fits[key]

    def atoms(self, data: Data, is_thorough: bool) -> list[sympy.Expr]:
        """Return the atoms, in the first variable, of the formulas along each direction in which the domain goes on."""
        atoms: list[sympy.Expr] = []
        start = _typical(data)
        for direction in sorted(product((0, 1), repeat=len(data.variables)), key=sum)[1:]:
            for length in (SHORT, LONG) if is_thorough else (SHORT,):
                if (values := self.line(start, direction, length)) is None:
                    break
                if found := self._fit(start, direction, values):
                    atoms += found.atoms
                    break
            if len(atoms) > 8:
                break
        return [atom for atom in dict.fromkeys(atoms) if atom != 1]

    def varying_powers(self, data: Data) -> list[sympy.Expr]:
        """Return powers such as (1 - 2/n)^m, with the constant bases that go with them."""
        powers: list[sympy.Expr] = []
        for axis, along in permutations(range(len(data.variables)), 2):
            if (axis, along) not in self._bases:
                self._bases[axis, along] = self._varying_bases(data, axis, along)
            powers += [exponential(base, data.variables[along]) for base in self._bases[axis, along]]
        return list(dict.fromkeys(powers))

    def _varying_bases(self, data: Data, axis: int, along: int) -> list[sympy.Expr]:
        """Read the bases as numbers on parallel lines, and fit them across those lines."""
        rows: dict[Point, list[fmpq]] = {}
        for size, bases in self._parallel(data, axis, along):
            if not rows and not bases:
                return []
            rows[size,] = bases
            usual = Counter(map(len, rows.values())).most_common(1)[0][0]
            alike = {point: row for point, row in rows.items() if len(row) == usual}
            if len(alike) == 2 and len({tuple(row) for row in alike.values()}) == 1:
                return []
            columns = [dict(zip(alike, column, strict=True)) for column in zip(*alike.values(), strict=True)]
            fitted = [fit(Data(data.variables[axis : axis + 1], column), [ONE]) for column in columns]
            if len(alike) > 2 and all(fitted):
                return [sympy.factor(found.raw()) for found in fitted if found]
        return []

    def _parallel(self, data: Data, axis: int, along: int) -> Iterator[tuple[int, list[fmpq]]]:
        """Yield sizes on one axis, each with the bases along the other, in order."""
        typical, direction = _typical(data), tuple(int(i == along) for i in range(len(data.variables)))
        least = min(point[along] for point in data.values) + 1
        count = 0
        for size in range(typical[axis] + CLEARANCE, typical[axis] + CLEARANCE + SHORT + MOST_PARALLEL):
            # The line may have to begin beyond the size, as if n <= m, or end before it or a third one.
            starts = [moved(moved(typical, axis, size), along, first) for first in (least, typical[along], size + 1)]
            starts.append(moved(moved((size + 2 * SHORT,) * len(typical), axis, size), along, least))
            lines = ((start, self.line(start, direction, SHORT)) for start in starts)
            start, values = next((pair for pair in lines if pair[1] is not None), (typical, None))
            if values is not None:
                if (found := self._fit(start, direction, values)) is None:
                    return
                yield size, sorted(fmpq(to_scalar(base)) for base in bases_of(found.atoms, data.variables[0]))
                count += 1
                if count == MOST_PARALLEL:
                    return


def bases_of(atoms: Atoms, t: sympy.Symbol) -> list[sympy.Expr]:
    """Return the factor by which each exponential among the atoms grows with t."""
    return [atom.base ** atom.exp.coeff(t) for atom in atoms if atom.is_Pow and atom.base.is_Rational]


def _typical(data: Data) -> Point:
    """Return a small point that is off the edges and the diagonals."""
    return min(data.values, key=lambda point: (-len(set(point)), min(point) < 2, size_of(point)))
