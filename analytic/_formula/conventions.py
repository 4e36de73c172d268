"""Keep a formula's meaning when sympy evaluates it.

Here a binomial coefficient is 0 outside Pascal's triangle, and a sum whose limits are reversed is empty. sympy has
other conventions, so where a formula's range reaches those places, it holds these classes in place of sympy's.
"""

from contextlib import suppress
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from analytic._checker.solver import Undecided
from analytic._quantity.domain import Domain
from analytic._quantity.examples import example
from chains import ChainError
from chains._expressions.evaluate import value_at
from chains._expressions.forms import parts_of


class binomial(sympy.binomial):
    """A binomial coefficient that stays as written until both arguments are numbers, as C(n, 1) is not n below 0."""

    @classmethod
    def eval(cls, top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr | None:
        if top.is_negative:
            return sympy.S.Zero
        return sympy.binomial(top, bottom) if top.is_number and bottom.is_number else None


class Sum(sympy.Sum):
    """A sum that is added up as soon as its limits are known."""

    def __new__(cls, term: sympy.Expr, *limits: Any, **options: Any) -> sympy.Expr:
        total = super().__new__(cls, term, *limits, **options)
        if not isinstance(total, sympy.Sum):
            return total
        _, low, high = total.limits[-1]
        if (high - low).is_negative:
            return sympy.S.Zero
        with suppress(ChainError):
            return total if total.free_symbols else value_at(total, {})
        return total


def with_our_conventions(expr: sympy.Expr, domain: Domain) -> sympy.Expr:
    """Return the same expression, unless sympy would give it another value somewhere in the range."""
    condition = domain.condition & (domain.stated if domain.test and domain.stated is not None else True)
    return _converted(expr, condition, domain.integers, domain.reals)


def with_sympys_classes(expr: sympy.Expr) -> sympy.Expr:
    """Return the expression as the rest of this package writes it, to be evaluated with `value_at`."""
    return _converted(expr, sympy.false, (), ()) if expr.has(binomial, Sum) else expr


def _converted(expr: Any, facts: Boolean, integers: tuple[sympy.Symbol, ...], reals: tuple[sympy.Symbol, ...]) -> Any:
    def may_hold(condition: Boolean) -> bool:
        with suppress(Undecided):
            return facts & condition != sympy.false and example(facts & condition, integers, reals) is not None
        return True

    if not expr.has(sympy.binomial, sympy.Sum):
        return expr
    if isinstance(expr, sympy.Sum):
        term, index, low, high = parts_of(expr)
        inside = _converted(term, facts & (low <= index) & (index <= high), (*integers, index), reals)
        limits = index, *(_converted(end, facts, integers, reals) for end in (low, high))
        kind = Sum if may_hold(high < low - 1) or isinstance(inside, Sum) else sympy.Sum
        return expr if (kind, inside, limits[1:]) == (type(expr), term, (low, high)) else kind(inside, limits)
    if isinstance(expr, sympy.Piecewise):
        parts = []
        for value, when in expr.args:
            parts.append((_converted(value, facts & when, integers, reals), _converted(when, facts, integers, reals)))
            facts &= ~when
        return expr if parts == [tuple(case) for case in expr.args] else sympy.Piecewise(*parts, evaluate=False)
    parts, kind = [_converted(part, facts, integers, reals) for part in expr.args], expr.func
    if isinstance(expr, sympy.binomial):
        kind = binomial if may_hold((expr.args[0] < 0) & (expr.args[1] >= 0)) else sympy.binomial
    if (kind, tuple(parts)) == (expr.func, expr.args):
        return expr
    as_written = isinstance(expr, sympy.Add | sympy.Mul | sympy.Pow | sympy.Function | sympy.Rel)
    return kind(*parts, evaluate=False) if as_written else kind(*parts)
