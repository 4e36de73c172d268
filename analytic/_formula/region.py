"""Work with a symbol whose value is unknown, splitting its range wherever a sign that is needed changes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, cmp_to_key, lru_cache
from itertools import pairwise

import sympy

from analytic._formula.algebraic import ZERO, Algebraic, NotAlgebraic, annihilator, real_roots
from analytic._formula.balls import precision
from analytic._formula.cells import Interval, cells
from analytic._formula.enclosure import enclose
from chains import ChainError
from chains._base.deadline import check_time
from chains._base.errors import TooLarge
from chains._documents.formulas import formula_text
from chains._documents.names import listed

MAX_CELLS = 40


class UnknownSign(ChainError):
    """A sign depends on the symbols in a way that cannot be put as cases."""


class Straddles(Exception):
    """A sign changes within the cell, at these cuts."""

    def __init__(self, cuts: Iterable[Algebraic]) -> None:
        self.cuts = list(cuts)


@dataclass(frozen=True)
class Region:
    """A region has the real symbol `x` in `cell`. `others` writes each other symbol in dummies of known sign."""

    x: sympy.Symbol | None = None
    cell: Interval = field(default_factory=lambda: Interval(None, None))
    others: Mapping[sympy.Symbol, sympy.Expr] = field(default_factory=dict)

    @cached_property
    def _remembered_sign(self) -> Callable[[sympy.Expr], int]:
        return lru_cache(maxsize=4096)(self._sign)

    def settled(self, expr: sympy.Expr) -> sympy.Expr:
        """Put in the symbol's value, if the cell is a point."""
        return expr.xreplace({self.x: self.cell.sample.expr}) if self.cell.is_point else expr

    def sign(self, expr: sympy.Expr) -> int:
        """Return the one sign that the expression has throughout the region."""
        if expr.is_Rational:
            return (expr.p > 0) - (expr.p < 0)
        check_time()
        return self._remembered_sign(self.settled(expr))

    def compare(self, first: sympy.Expr, second: sympy.Expr) -> int:
        return 0 if first == second else self.sign(first - second)

    def _sign(self, expr: sympy.Expr) -> int:
        if expr.is_number:
            return _sign_of_number(expr)
        if self.x and expr.free_symbols == {self.x}:
            with suppress(NotAlgebraic):
                return self._sign_in_cell(expr, self.x)
        parts = sympy.factor(expr)
        if parts.is_Mul:
            return math.prod(map(self.sign, parts.args))
        if parts.is_Pow and parts.exp.is_Integer:
            return self.sign(parts.base) ** (parts.exp.p % 2 or 2)
        if parts.is_Pow and self.sign(parts.base) > 0:
            return 1
        if isinstance(parts, sympy.log):
            return self.sign(parts.args[0] - 1)
        signed = sympy.factor(self._ranked_powers(parts).xreplace(self._dummies()))
        if signed.is_positive or signed.is_negative or signed.is_zero:
            return int(sympy.sign(signed))
        names = sorted(symbol.name for symbol in expr.free_symbols - {self.x}) or [str(self.x)]
        raise UnknownSign(f"That depends on the sign of {formula_text(expr)}. Give a value to {listed(names)}.")

    def _sign_in_cell(self, expr: sympy.Expr, x: sympy.Symbol) -> int:
        poles = [power.base for power in expr.atoms(sympy.Pow) if power.exp.is_negative]
        cuts = [root for part in (expr, *poles) for root in real_roots(annihilator(part)) if self.cell.contains(root)]
        if cuts:
            raise Straddles(cuts)
        value = Algebraic.of(expr, {x: self.cell.sample})
        return (value > ZERO) - (value < ZERO)

    def _dummies(self) -> dict[sympy.Symbol, sympy.Expr]:
        low, high = (end and end.expr for end in (self.cell.low, self.cell.high))
        return {**self.others, self.x: inside(low, high)} if self.x else dict(self.others)

    def _ranked_powers(self, expr: sympy.Expr) -> sympy.Expr:
        """Replace powers a**k, b**k, ... with k > 0 by dummies in the order of their bases."""
        groups: dict[sympy.Expr, dict[sympy.Expr, tuple[sympy.Expr, sympy.Expr]]] = {}
        for power in sorted(expr.atoms(sympy.Pow), key=str):
            if not power.exp.is_number:
                shift, rest = power.exp.as_coeff_Add()
                slope, k = rest.as_coeff_Mul()
                groups.setdefault(k, {})[power] = power.base**shift, sympy.factor(power.base**slope)
        swaps: dict[sympy.Expr, sympy.Expr] = {}
        for k, powers in groups.items():
            bases = {sympy.S.One, *(base for _, base in powers.values())}
            if all(self.sign(part) > 0 for part in (k, *bases)):
                ranked = sorted(bases, key=cmp_to_key(self.compare))
                sizes = [sympy.S.One]
                for smaller, larger in pairwise(ranked):
                    sizes.append(sizes[-1] * (1 + self.sign(larger - smaller) * sympy.Dummy(positive=True)))
                unit = sizes[ranked.index(sympy.S.One)]
                swaps |= {power: c * sizes[ranked.index(base)] / unit for power, (c, base) in powers.items()}
        return expr.xreplace(swaps)


NUMBERS = Region()
"""Nothing is known of any symbol."""


def inside(low: sympy.Expr | None, high: sympy.Expr | None) -> sympy.Expr:
    """Return an expression for any number strictly between the two, where None is no bound."""
    t = sympy.Dummy(positive=True)
    if low is None:
        return sympy.Dummy(real=True) if high is None else high - t
    return low + t if high is None else (low + high * t) / (1 + t)


def _sign_of_number(number: sympy.Expr) -> int:
    with suppress(TooLarge), precision(256):
        ball = enclose(number, {})
        if ball > 0 or ball < 0:
            return 1 if ball > 0 else -1
    with suppress(NotAlgebraic):
        value = Algebraic.of(number)
        return (value > ZERO) - (value < ZERO)
    if number.is_positive or number.is_negative or sympy.expand(number) == 0:
        return int(sympy.sign(sympy.expand(number)))
    raise UnknownSign(f"The sign of {formula_text(number)} could not be found.")


Case = tuple[Interval, sympy.Expr]


def case_by_case(
    x: sympy.Symbol,
    admitted: Sequence[Interval],
    answer: Callable[[Region], sympy.Expr | None],
    others: Mapping[sympy.Symbol, sympy.Expr] | None = None,
) -> list[Case]:
    """Return the answer in each cell where there is one, in order. Cells are split as often as its signs need."""
    waiting = list(reversed(admitted))
    cases: list[Case] = []
    while waiting:
        if len(waiting) + len(cases) > MAX_CELLS:
            raise UnknownSign(f"There are too many cases. Give a value to {x}.")
        cell = waiting.pop()
        try:
            if (value := answer(Region(x, cell, others or {}))) is not None:
                cases.append((cell, value))
        except Straddles as straddle:
            first, *middle, last = cells(straddle.cuts)
            waiting += [Interval(last.low, cell.high), *reversed(middle), Interval(cell.low, first.high)]
    return cases


def joined_cases(x: sympy.Symbol, cases: Sequence[Case]) -> sympy.Expr:
    """Join the answers in as few cases as will do. The result says nothing about values outside the cells."""
    runs: list[tuple[list[Interval], sympy.Expr]] = []
    for cell, value in cases:
        if runs and _serves(runs[-1][1], x, [cell], value):
            runs[-1][0].append(cell)
        elif runs and _serves(value, x, *runs[-1]):
            runs[-1] = [*runs[-1][0], cell], value
        else:
            runs.append(([cell], value))
    return sympy.Piecewise(*((value, _up_to(x, run)) for run, value in runs[:-1]), (runs[-1][1], True))


def _serves(expr: sympy.Expr, x: sympy.Symbol, run: list[Interval], value: sympy.Expr) -> bool:
    """Tell whether the expression gives the value that these cells have."""
    if expr != value and len(run) == 1 and run[0].is_point:
        expr = expr.xreplace({x: run[0].sample.expr})
    if expr == value or any(side.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan) for side in (expr, value)):
        return expr == value
    with suppress(ChainError):
        if (expr - value).is_number:
            return _sign_of_number(expr - value) == 0
    return sympy.cancel(expr - value) == 0


def _up_to(x: sympy.Symbol, run: list[Interval]) -> sympy.Basic:
    last = run[-1]
    assert last.high is not None
    if not last.is_point:
        return x < last.high.expr
    return sympy.Eq(x, last.high.expr) if len(run) == 1 else x <= last.high.expr
