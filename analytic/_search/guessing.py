"""Guess a formula for any function of the parameters and the state."""

from collections.abc import Callable, Iterable
from typing import Any

import sympy

from analytic._checker.facts import Facts
from analytic._derive import find_formula
from analytic._family.domain import Domain
from analytic._family.family import Family
from chains import ChainError
from chains._exact.convert import to_scalar
from chains._notation.evaluate import Values, compiled
from chains._progress import check_time

GUESS_SECONDS = 8.0


def domain_of(facts: Facts, symbols: Iterable[sympy.Symbol]) -> Domain:
    """These variables, under those facts that speak of no others. A smaller variable comes after a larger."""
    chosen = list(dict.fromkeys(symbols))
    known = sympy.And(*(fact for fact in facts.hypotheses if fact.free_symbols <= set(chosen)))
    return Domain.of([s for s in chosen if s in facts.integers], [s for s in chosen if s in facts.reals], known, None)


def guess(function: Callable[[Values], Any], domain: Domain, effort: int) -> sympy.Expr | None:
    """`effort` is the number of points that may be spent."""

    def at(*point: int, **reals: Any) -> Any:
        return function(domain.values(point) | {name: to_scalar(value) for name, value in reals.items()})

    family = Family(at, domain, GUESS_SECONDS)
    family.takes_reals, family.effort = True, effort if len(domain.integers) > 1 else effort // 3
    try:
        return find_formula(family)._everywhere()
    except (ChainError, ZeroDivisionError):
        check_time()
        return None


def closed_form(
    expr: sympy.Expr, facts: Facts, effort: int = 130, last: sympy.Symbol | None = None
) -> sympy.Expr | None:
    """A simpler formula for an expression, typically one with a sum in it."""
    symbols = set(expr.free_symbols)
    for fact in facts.hypotheses if last else ():  # the limits of the index matter even if the term ignores them
        symbols |= fact.free_symbols if fact.has(last) and not _separable(fact, last, expr) else set()
    return guess(compiled(expr), domain_of(facts, sorted(symbols, key=lambda s: (s == last, s.name))), effort)


def _separable(fact: sympy.Basic, index: sympy.Symbol, expr: sympy.Expr) -> bool:
    """Whether a fact is an upper limit in terms of variables that the expression does not use."""
    return getattr(fact, "lts", None) == index and not (fact.free_symbols - {index}) & expr.free_symbols
