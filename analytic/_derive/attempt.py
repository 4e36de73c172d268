"""Turn a guess into a verified formula, or reject it."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import sympy
from flint import fmpq

from analytic._derive.terms import data_at, line
from analytic._formula.formula import Formula
from analytic._formula.tidy import length
from analytic._guess import several, single, symbols
from analytic._guess.fit import Data, Fit
from analytic._guess.lines import Lines
from analytic._guess.present import simplest, written
from analytic._guess.single import FittedCase, Guess
from analytic._quantity.domain import Domain, Point
from analytic._quantity.evidence import FEWEST, USUAL, agrees, scalar_at, verify
from analytic._quantity.family import Family
from chains._numbers.convert import to_fraction, to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar

MOST_EXCEPTIONS = 6
"""With several parameters; more would be a whole boundary, not a list."""
LUCK_BITS = 12
BITS_PER_CHARACTER = 4
SPARE_TERMS = 6
"""Beyond the unknowns, where fewer than the usual three terms were held back."""
MOST_TERMS = 500
"""In all the coefficients of a guess for a proof."""


class Attempts:
    """The attempts are the guesses tried on one family. `unconfirmed` is the latest formula that fitted every term, but
    on too little evidence.

    With several parameters, a formula may come back with one edge left out of its range.
    """

    def __init__(self, family: Family) -> None:
        self.family, self.single = family, len(family.domain.integers) == 1
        self.unconfirmed: sympy.Expr | None = None
        self._rejected: set[sympy.Expr] = set()
        self._lines = Lines(partial(line, family))

    def on(self, points: list[Point], final: bool) -> Formula | None:
        data = data_at(self.family, points)
        if final:  # with more terms held back, a guess that lacked evidence may have it
            self._rejected.clear()
        if len(data) < 2 * len(points) / 3:  # mostly infinite
            return self._judge(sympy.oo, points, 0) or self._judge(-sympy.oo, points, 0)
        if self.single:
            guesses = single.guesses(data, final)
        else:  # a guess on the way to a proof is made to get rid of a sum
            guesses = several.guesses(data, self._lines, is_full=not self.family.effort)
        for guess in guesses:
            rough = by_cases((case.fit.raw(), case.condition) for case in guess)
            if rough not in self._rejected and self._promising(rough) and (formula := self._try(guess, points)):
                return formula
            self._rejected.add(rough)
        return None

    def _promising(self, rough: sympy.Expr) -> bool:
        """Tell whether the guess survives the largest terms at hand, before any work goes into its looks."""
        nearby = sorted(self.family.known.keys() - self.family.distant, key=self.family.domain.size)
        inner = nearby if self.single else several.off_the_edges(nearby) or nearby
        data = data_at(self.family, inner[-3:])
        return all(scalar_at(rough, dict(zip(data.names, p, strict=True))) == v for p, v in data.values.items())

    def _try(self, guess: Guess, points: list[Point]) -> Formula | None:
        forms = [self._written(simplest(case)) for case in guess]
        if None in forms:
            return None
        unknowns = sum(len(case.fit.top) + len(case.fit.bottom) - 1 for case in guess)
        return self._judge(by_cases(zip(forms, (case.condition for case in guess), strict=True)), points, unknowns)

    def _written(self, case: FittedCase) -> sympy.Expr | None:
        domain, known = self.family.domain, self.family.known
        symbolic = Data(domain.integers, {point: known[point] for point in case.data.values})
        found = symbols.restored(case.fit, symbolic, domain.reals) if domain.reals else case.fit
        if found and self.family.effort and _is_bulky(found):  # a fit by chance, which takes minutes to factor
            return None
        typical = max(case.data.values, key=lambda point: (len(set(point)), min(point), point))
        reals = {p.name: fmpq(2, 7 + 4 * i) for i, p in enumerate(domain.reals)}
        sample = domain.values(typical) | reals | {name: to_scalar(v) for name, v in domain.typical_reals.items()}
        return found and written(found, sample)

    def _judge(self, expr: sympy.Expr, points: list[Point], unknowns: int) -> Formula | None:
        family = self.family
        misses = [point for point in points if not agrees(expr, family, point)]
        part = None
        if not set(misses) <= set(points[: len(points) // 3]) or (not self.single and misses[MOST_EXCEPTIONS:]):
            if (part := self._off_one_edge(points, misses)) is None:
                return None
            points, misses = list(filter(part.admits, points)), []
        used = set(points if self.single else family.known)  # terms along lines helped to choose the atoms
        checked, miss = verify(expr, family, points, part)
        checked = [point for point in checked if point not in used]
        if miss is not None:
            return None
        if not self._convincing(expr, points, checked, unknowns, len(misses)):
            self.unconfirmed = expr
            return None
        solved = {point: to_sympy(family.known[point]) for point in [*points, *checked]}
        exceptions = {point: solved[point] for point in misses}
        return Formula(expr, "verified", part or family.domain, tuple(points), tuple(checked), solved, exceptions)

    def _off_one_edge(self, points: list[Point], misses: list[Point]) -> Domain | None:
        """Return the rest of the range, if the misses all have the least value of one parameter, as r = 1 is."""
        domain = self.family.domain
        for axis, symbol in () if self.single or self.family.effort else enumerate(domain.integers):
            least, *others = sorted({point[axis] for point in points})
            if others[1:] and all(point[axis] == least for point in misses):
                return domain.under(symbol > least)
        return None

    def _convincing(
        self, expr: sympy.Expr, fitted: list[Point], checked: Sequence[Point], unknowns: int, exceptions: int
    ) -> bool:
        """Tell whether the terms beyond the unknowns hold enough bits, since a few small ones can agree by luck.

        With only one or two terms held back, the formula must also be far shorter than the terms that it explains.
        """
        values = list(data_at(self.family, [*fitted, *checked]).values.values())[unknowns + exceptions :]
        if len(checked) >= FEWEST:
            return len(checked) >= 3 * USUAL or _bits(values) >= LUCK_BITS + unknowns + 2 * exceptions
        if not checked or exceptions or len(values) < SPARE_TERMS or not self.single or expr.has(sympy.Piecewise):
            return False
        # A long factor or offset that the terms share makes them no harder to fit.
        steps = [later - earlier for earlier, later in pairwise(values)]
        shape = [step / (steps[0] or 1) for step in steps]
        return min(_bits(values), _bits(shape)) >= LUCK_BITS + BITS_PER_CHARACTER * length(expr)


def _bits(values: Iterable[Scalar]) -> float:
    return sum(max(2, math.log2(abs(v.numerator) + 1) + math.log2(v.denominator)) for v in map(to_fraction, values))


def _is_bulky(found: Fit) -> bool:
    ratios = (c for c in (*found.top.values(), *found.bottom.values()) if type(c) is Ratio)
    return sum(len(c.top) + len(c.bottom) for c in ratios) > MOST_TERMS


def by_cases(cases: Iterable[tuple[sympy.Expr, Any]]) -> sympy.Expr:
    """Return a piecewise formula whose last case takes whatever the others leave."""
    *first, (last, _) = cases
    return sympy.Piecewise(*first, (last, True))
