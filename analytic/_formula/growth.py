"""A formula's limit and leading terms as one integer grows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from analytic._formula.cells import admitted_cells, game_range, is_named_as_a_chance
from analytic._formula.expansion import FAR, Expander, eventual_branches
from analytic._formula.region import Region, case_by_case, inside, joined_cases
from analytic._formula.section import substituted
from analytic._formula.series import ONE, NoExpansion, Scale, Series
from analytic._quantity.domain import Domain
from chains import ChainError
from chains._base.errors import refuse_unknown
from chains._documents.formulas import formula_text
from chains._documents.plain import line_text
from chains._expressions.parameters import described
from chains._expressions.parser import read_scalar
from chains._expressions.reading import plain, read_condition
from chains._numbers.convert import to_sympy
from chains._numbers.sympy_functions import Remainder

MAX_TERMS = 12


@dataclass(frozen=True)
class Growth:
    """A formula as `n` grows. The `reals` meet the `condition`, and each other integer is at least its `least`."""

    expr: sympy.Expr
    n: sympy.Symbol
    reals: tuple[sympy.Symbol, ...] = ()
    condition: Boolean = sympy.true
    least: Mapping[sympy.Symbol, int | None] = field(default_factory=dict)

    @classmethod
    def of(cls, expr: sympy.Expr, domain: Domain, size: Any, where: Any, given: Mapping[str, Any]) -> Growth:
        names = [symbol.name for symbol in (*domain.integers, *domain.reals)]
        refuse_unknown("parameter", given, names)
        fixed = {name: to_sympy(read_scalar(value)) for name, value in given.items()}
        n, points = _growing(domain, size, fixed), list(islice(domain.points(), 200 * (len(domain.integers) - 1)))
        least = {
            k: None if domain.signed else min(point[axis] for point in points)
            for axis, k in enumerate(domain.integers)
            if k != n and k.name not in fixed
        }
        reals = tuple(real for real in domain.reals if real.name not in fixed)
        stated = plain(domain.condition, names) & (sympy.true if where is None else read_condition(where, names))
        stated = stated.xreplace({sympy.Symbol(name): value for name, value in fixed.items()})
        stated = stated.xreplace({sympy.Symbol(real.name): real for real in reals})
        parts = [part for part in sympy.And.make_args(stated) if part.free_symbols <= set(reals)]
        for real in (real for real in reals if not stated.has(real)):
            playable = game_range(real, domain.playable)
            guessed = (real > 0) & (real < 1) if is_named_as_a_chance(real) else sympy.true
            parts.append(guessed if playable is None else playable)
        return cls(substituted(expr, fixed), n, tuple(filter(expr.has, reals)), sympy.And(*parts), least)

    def leading_terms(self, count: int) -> sympy.Expr:
        if not isinstance(count, int) or not 1 <= count <= MAX_TERMS:
            raise ChainError(f"An expansion has from 1 to {MAX_TERMS} terms, not {count!r}.")

        def by_remainder(branches: Sequence[sympy.Expr], region: Region) -> sympy.Expr:
            results = [_leading_terms(branch, self.n, count, region) for branch in branches]
            cases = [(result, sympy.Eq(Remainder(self.n, len(results)), r)) for r, result in enumerate(results)]
            return results[0] if len(set(results)) == 1 else sympy.Piecewise(*cases[:-1], (results[-1], True))

        return self._in_cases(self.expr, by_remainder)

    def limit(self) -> sympy.Expr:
        limit = self._in_cases(_by_parity(self.expr, self.n), partial(_common_limit, self.n))
        if limit is sympy.nan:
            raise ChainError(f"The formula has no limit: it keeps swinging as {self.n} grows.")
        return limit

    def _in_cases(self, expr: sympy.Expr, answer: Callable[[Sequence[sympy.Expr], Region], sympy.Expr]) -> sympy.Expr:
        def within(region: Region) -> sympy.Expr | None:
            branches = [region.settled(branch) for branch in eventual_branches(expr, self.n, region)]
            if any(branch.has(sympy.zoo, sympy.nan) for branch in branches):
                return None
            return branches[0] if branches[0] in (sympy.oo, -sympy.oo) else answer(branches, region)

        others = {
            k: sympy.Dummy(integer=True) if low is None else low + sympy.Dummy(integer=True, nonnegative=True)
            for k, low in self.least.items()
        }
        if len(self.reals) == 1 and self.condition.free_symbols <= set(self.reals):
            (x,) = self.reals
            cases = case_by_case(x, admitted_cells(x, self.condition), within, others)
            found = joined_cases(x, cases) if cases else None
        else:
            found = within(Region(others=others | {real: self._anywhere(real) for real in self.reals}))
        if found is None:
            raise ChainError(f"The formula has no value there for large {self.n}.")
        return found

    def _anywhere(self, real: sympy.Symbol) -> sympy.Expr:
        """Return an expression for any value within the strict bounds that are set on this symbol alone."""
        bounds = [part for part in sympy.And.make_args(self.condition) if isinstance(part, sympy.Lt | sympy.Gt)]
        low = max((part.lts for part in bounds if part.gts == real and part.lts.is_number), default=None)
        return inside(low, min((part.gts for part in bounds if part.lts == real and part.gts.is_number), default=None))


def _growing(domain: Domain, size: Any, fixed: Mapping[str, sympy.Expr]) -> sympy.Symbol:
    """Return the one integer that can grow while the others stay as they are."""
    free = [n for n in domain.integers if n.name not in fixed]
    if size is not None:
        refuse_unknown("integer parameter", [str(size)], [n.name for n in free])
    if not free:
        raise ChainError("No integer parameter is left to grow.")
    reals = {name: read_scalar(value) for name, value in fixed.items() if name not in domain.names}
    starts = [
        [int(fixed.get(name, c)) for name, c in zip(domain.names, point, strict=True)]
        for point in islice(domain.points(), 30 if len(free) > 1 else 1)
    ]

    def can_grow(n: sympy.Symbol) -> bool:
        axis = domain.integers.index(n)
        return any(domain.admits((*s[:axis], FAR + r, *s[axis + 1 :]), reals) for s in starts for r in range(12))

    growing = [n for n in free if (size is None or n.name == str(size)) and can_grow(n)]
    if not growing:
        stated = f"the formula's range, {line_text(domain.phrase())}" + "," * bool(fixed)
        given = f" with {described(fixed)}" if fixed else ""
        raise ChainError(f"{size or 'No integer'} can{'not' if size else ''} grow alone in {stated}{given}.")
    if len(growing) > 1:
        raise ChainError(f'Say which integer grows, as in limit("{growing[0]}"), or give values to the others.')
    return growing[0]


def _leading_terms(expr: sympy.Expr, n: sympy.Symbol, count: int, region: Region) -> sympy.Expr:
    for depth in (count + 1, count + 4, count + 9):  # leading terms may cancel
        series = Expander(n, depth, region).of(expr)
        if len(series.terms) >= count or series.error is None:
            break
    if not series.terms and series.error:
        raise NoExpansion(f"No expansion of {formula_text(expr)} was found.")
    terms = series.terms[:count]
    growths = {scale._replace(a=0, b=0) for scale, _ in terms}
    common = growths.pop() if len(growths) == 1 else Scale()
    return common.at(n) * sympy.Add(*(_signed(c, scale.times(common.power(-ONE)).at(n)) for scale, c in terms))


def _signed(coefficient: sympy.Expr, rest: sympy.Expr) -> sympy.Expr:
    """Multiply so as to give -(1 + c) n rather than (-1 - c) n."""
    return -(-coefficient * rest) if coefficient.is_Add and coefficient.is_negative else coefficient * rest


def limit_within(expr: sympy.Expr, n: sympy.Symbol, region: Region) -> sympy.Expr:
    """Return the limit as n grows, with the symbols in this region, or nan if there is none."""
    return _common_limit(n, [*map(region.settled, eventual_branches(_by_parity(expr, n), n, region))], region)


def _by_parity(expr: sympy.Expr, n: sympy.Symbol) -> sympy.Expr:
    """Write (-1)**n as cases, but not within a sum."""
    signs = [power for power in expr.atoms(sympy.Pow) if power.base == -1 and power.exp.free_symbols == {n}]
    return expr.xreplace({s: sympy.Piecewise((1, sympy.Eq(Remainder(s.exp, 2), 0)), (-1, True)) for s in signs})


def _common_limit(n: sympy.Symbol, branches: Sequence[sympy.Expr], region: Region) -> sympy.Expr:
    first, *others = (branch if branch.is_infinite else _limit(branch, n, region) for branch in branches)
    return first if all(other == first or sympy.cancel(other - first) == 0 for other in others) else sympy.nan


def _limit(expr: sympy.Expr, n: sympy.Symbol, region: Region) -> sympy.Expr:
    """Return the limit of one branch from its expansion, or nan if there is none."""
    for depth in (1, 2, 5, 10):
        try:
            series = Expander(n, depth, region).of(expr)
        except NoExpansion:  # perhaps for want of terms
            if depth == 10:
                raise
            continue
        if series.order is None or series.setting.size(series.order) < series.setting.size(Scale()):
            return sympy.S.Zero
        if series.terms:
            return _limit_of_leading(series)
    raise NoExpansion(f"The limit of {formula_text(expr)} was not found.")


def _limit_of_leading(series: Series) -> sympy.Expr:
    size, sign = series.setting.size, series.setting.region.sign
    scale, c = series.terms[0]
    leading = [(other, d) for other, d in series.terms if size(other) == size(scale)]
    if len(leading) == 1 and scale == Scale():
        return c
    even, odd = (sum(d * sign(other.base) ** parity for other, d in leading) for parity in (0, 1))
    signs = sign(even), sign(odd)
    if size(scale) == size(Scale()):
        return sympy.nan if sign(even - odd) else even
    if not all(signs):
        raise NoExpansion("The formula's leading term cancels.")
    return signs[0] * sympy.oo if signs[0] == signs[1] else sympy.nan
