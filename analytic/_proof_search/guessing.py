"""Guess a formula for any function of the parameters and the state."""

from collections.abc import Callable, Iterable
from itertools import combinations, islice
from typing import Any

import sympy
from flint import fmpq

from analytic._certificates.views import SympyFacts
from analytic._derive.derive import find_formula
from analytic._formula.errors import NoClosedForm
from analytic._guess.fit import ONE, Data, fit
from analytic._proof_search.budget import current_patience
from analytic._quantity.domain import Domain, Point
from analytic._quantity.family import Family
from chains import ChainError
from chains._base.deadline import check_time
from chains._base.errors import TooLarge
from chains._expressions.evaluate import compiled
from chains._expressions.meaning import Values
from chains._numbers.arithmetic import whole
from chains._numbers.convert import to_scalar

PROBES = 30

Function = Callable[[Values], Any]


def domain_of(facts: SympyFacts, symbols: Iterable[sympy.Symbol]) -> Domain:
    """Return the range of these variables, by the facts about them alone. A smaller variable follows a larger."""
    chosen = list(dict.fromkeys(symbols))
    known = sympy.And(*(fact for fact in facts.hypotheses if fact.free_symbols <= set(chosen)))
    return Domain.of([s for s in chosen if s in facts.integers], [s for s in chosen if s in facts.reals], known, None)


def guess(function: Function, domain: Domain, effort: int) -> sympy.Expr | None:
    """Return a formula that fits the function, if one is found from `effort` points."""
    try:
        reduced = _along_one_form(function, domain) if domain.integers[1:] else None
        if reduced is None:
            return _formula(function, domain, effort)
        form, along, line = reduced
        return _formula(along, line, effort).xreplace({line.integers[0]: form})
    except (ChainError, ZeroDivisionError):
        check_time()
        return None


def _along_one_form(function: Function, domain: Domain) -> tuple[sympy.Expr, Function, Domain] | None:
    """Return the function of one variable or difference, if that alone matters, since it is far easier to guess."""
    probes = [domain.values(point) for point in islice(domain.points(), PROBES)]
    values = [to_scalar(function(probe)) for probe in probes]
    pairs = [c * (a - b) for a, b in combinations(domain.integers, 2) for c in (1, -1)]
    for form in (*domain.integers, *pairs):
        sizes = [*map(compiled(form), probes)]
        seen = dict(zip(sizes, values, strict=True))
        repeats = 3 < len(seen) < len(probes) / 2 and min(seen) >= 0
        if repeats and all(not seen[size] - value for size, value in zip(sizes, values, strict=True)):
            return form, _by_size(function, domain, form), _line(domain, min(seen))
    return None


def _line(domain: Domain, least: int) -> Domain:
    size = domain.integers[0]
    about_reals = (part for part in sympy.And.make_args(domain.condition) if not part.has(*domain.integers))
    return Domain((size,), domain.reals, sympy.And(size >= least, *about_reals))


def _by_size(function: Function, domain: Domain, form: sympy.Expr) -> Function:
    name, shells = domain.names[0], islice(domain.shells(), 150)
    places: dict[int, Point] = {}

    def along(values: Values) -> Any:
        while values[name] not in places:
            if (shell := next(shells, None)) is None:
                raise TooLarge("no state is known at this size")
            for point in shell:
                places.setdefault(compiled(form)(domain.values(point)), point)
        return function({**values, **dict(zip(domain.names, places[whole(values[name])], strict=True))})

    return along


def _formula(function: Function, domain: Domain, effort: int) -> sympy.Expr:
    def at(*point: int, **reals: Any) -> Any:
        return function(domain.values(point) | {name: to_scalar(value) for name, value in reals.items()})

    patience = current_patience()
    family = Family(at, domain, patience.seconds)
    family.takes_reals, family.effort = True, effort if len(domain.integers) > 1 else effort // 3
    try:
        return find_formula(family)._everywhere()
    except NoClosedForm:  # terms as plain as 1, 1, 1 are weak evidence for `derive`, but a guess needs none
        patience.ran_out |= family.was_cut_short or family.elapsed() >= family.seconds
        plain = len(domain.integers) == 1 and all(isinstance(value, int | fmpq) for value in family.known.values())
        if not plain or not (found := fit(Data(domain.integers, {p: fmpq(v) for p, v in family.known.items()}), [ONE])):
            raise
        return sympy.factor(found.raw())


def closed_form(
    expr: sympy.Expr, facts: SympyFacts, effort: int = 130, last: sympy.Symbol | None = None
) -> sympy.Expr | None:
    """Guess a simpler formula for an expression, typically one with a sum in it."""
    symbols = set(expr.free_symbols)
    for fact in facts.hypotheses if last else ():  # the limits of the index matter even if the term ignores them
        symbols |= fact.free_symbols if fact.has(last) and not _separable(fact, last, expr) else set()
    return guess(compiled(expr), domain_of(facts, sorted(symbols, key=lambda s: (s == last, s.name))), effort)


def _separable(fact: sympy.Basic, index: sympy.Symbol, expr: sympy.Expr) -> bool:
    """Tell whether a fact is an upper limit in terms of variables that the expression does not use."""
    return getattr(fact, "lts", None) == index and not (fact.free_symbols - {index}) & expr.free_symbols
