"""Expressions without the parts that a reader would work out at sight."""

from collections.abc import Mapping
from typing import Any

import sympy
from flint import fmpq

from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker.normal_form import normal
from analytic._checker.steps import attempt
from analytic._formula.tidy import length, tidy
from chains import ChainError
from chains._expressions.forms import parts_of
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ZERO, Add, Expr, Mul, Name, Number, Pow, product_of
from chains._numbers.convert import times, to_sympy


def evident(facts: SympyFacts, expr: sympy.Expr) -> sympy.Expr:
    """Work out settled cases, floors and extremes, sums of one term or none, and binomials at a row's edge."""

    def plain(part: sympy.Expr) -> sympy.Expr:
        if isinstance(part, sympy.Sum):
            term, index, low, high = parts_of(part)
            if high - low == -1:
                return sympy.S.Zero
            return evident(facts, term.xreplace({index: low})) if low == high else part
        if not part.free_symbols <= facts.integers | facts.reals:
            return part
        if isinstance(part, sympy.floor):
            number, rest = sympy.expand(part.args[0]).as_coeff_Add()
            terms = (term.as_coeff_Mul() for term in sympy.Add.make_args(rest))
            is_whole = all(multiple.is_Integer and x in facts.integers for multiple, x in terms)
            return rest + sympy.floor(number) if is_whole else part
        if isinstance(part, sympy.Min | sympy.Max):
            sign = 1 if isinstance(part, sympy.Max) else -1
            beats = (x for x in part.args if facts.implies(sympy.And(*(sign * (x - y) >= 0 for y in part.args))))
            return next(beats, part)
        if isinstance(part, sympy.Abs):
            return next((way * part.args[0] for way in (1, -1) if facts.implies(way * part.args[0] >= 0)), part)
        top, bottom = part.args
        if top.free_symbols <= facts.integers and {bottom, top - bottom} & {0, 1} and facts.implies(top >= 0):
            return sympy.S.One if 0 in (bottom, top - bottom) else top
        return part

    kinds = sympy.Sum | sympy.binomial | sympy.floor | sympy.Min | sympy.Max | sympy.Abs
    return facts.decided(expr).replace(lambda part: isinstance(part, kinds), plain)


def neat(facts: SympyFacts, expr: sympy.Expr, size: sympy.Symbol | None = None) -> sympy.Expr:
    """Work out what is evident, and factor it if that is shorter. The factors are positive where `size` is large."""
    expr = evident(facts, expr)
    if isinstance(expr, sympy.Piecewise):
        return sympy.Piecewise(*((neat(facts, value, size), test) for value, test in expr.args), evaluate=False)
    if expr.has(sympy.Piecewise):
        return expr
    factored = in_factors(facts, expr, size)
    margin = 0.9 if expr.is_Add and expr.is_rational_function() else 1.01
    return unsigned(factored if length(factored) < margin * length(expr) else expr)


def unsigned(expr: sympy.Expr) -> sympy.Expr:
    """Write (k - x)/n rather than -(x - k)/n."""
    number, rest = expr.as_coeff_Mul()
    factors = sympy.Mul.make_args(rest)
    for factor in factors if number < 0 else ():
        base, power = factor.as_base_exp()
        if base.is_Add and power in (1, -1) and any(term.could_extract_minus_sign() for term in base.args):
            return times(-number, sympy.Mul((-base) ** power, *(other for other in factors if other != factor)))
    return expr


def in_factors(facts: SympyFacts, expr: sympy.Expr, size: sympy.Symbol | None) -> sympy.Expr:
    sample = {s.name: fmpq(2, 7) if s in facts.reals else 100 if s == size else 3 for s in expr.free_symbols}
    try:
        return tidy(expr, sample)
    except ChainError:
        return expr


def has_value(facts: SympyFacts, *exprs: sympy.Expr) -> bool:
    with attempt():
        facts.inert.require_number(*map(tree_of, exprs))
        return True
    return False


def cancels(difference: sympy.Expr) -> bool:
    """Tell whether a difference is 0 by school algebra and the laws of exponents."""
    return normal(_split_exponents(normal(tree_of(difference)))) == ZERO


def _split_exponents(expr: Expr) -> Expr:
    match expr:
        case Pow(Number(value), Name() as power) if (
            value != 0
            and len(primes := sympy.factorrat(to_sympy(value))) + any(count != 1 for count in primes.values()) > 1
        ):
            return product_of((Number(int(prime)) ** power) ** int(count) for prime, count in primes.items())
        case Pow(base, Add(terms)):
            return product_of(_split_exponents(base**term) for term in terms)
        case Pow(base, Mul((Number(int()) as multiple, *rest))):
            return _split_exponents(base ** product_of(rest)) ** multiple
    return expr.mapped(_split_exponents)


def quotient(top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr:
    """Cancel a quotient of products of powers, factorials and binomials. It is right where no factor is 0."""
    ratio = sympy.powsimp(sympy.expand_power_exp(top / bottom))
    if ratio.has(sympy.binomial, sympy.factorial):
        ratio = sympy.gammasimp(ratio.rewrite(sympy.gamma))
    return sympy.factor(ratio)


def is_same(first: sympy.Expr, second: sympy.Expr) -> bool:
    """Tell whether two expressions differ only in the letters of their sums, and by the symmetry of binomials."""

    def turned(top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr:
        return sympy.binomial(top, min(bottom, sympy.expand(top - bottom), key=sympy.default_sort_key), evaluate=False)

    def standard(expr: sympy.Expr) -> sympy.Expr:
        indices = {index for total in expr.atoms(sympy.Sum) for index in total.variables}
        if len(indices) == 1 and indices.isdisjoint(expr.free_symbols):
            expr = expr.xreplace({indices.pop(): sympy.Symbol("#")})
        return expr.replace(sympy.binomial, turned)

    return bool(standard(first) == standard(second))


def combined(facts: SympyFacts, terms: list[sympy.Expr]) -> sympy.Expr:
    """Return the sum of the terms, as a multiple of the first if the others are rational multiples of it."""
    if terms[1:] and all(not term.is_Add and facts.implies(sympy.Ne(term, 0)) for term in terms):
        ratio = sympy.factor(sum(quotient(term, terms[0]) for term in terms))
        if ratio.is_rational_function() and has_value(facts, ratio):
            return ratio * terms[0]
    return sympy.Add(*terms)


def put(expr: sympy.Basic, values: Mapping[sympy.Symbol, sympy.Expr]) -> Any:
    """Substitute through the trees, since sympy's own substitution fails on a comparison that divides by 0."""
    return as_sympy(tree_of(expr).substituted({x.name: tree_of(value) for x, value in values.items()}))


def with_positive_factors(facts: SympyFacts, product: sympy.Expr) -> sympy.Expr:
    """Write a product with n - k rather than -(k - n), where k <= n."""
    number, rest = product.as_coeff_Mul()
    factors = []
    for base, power in (factor.as_base_exp() for factor in sympy.Mul.make_args(rest)):
        if base.is_Add and power.is_Integer and facts.implies(base <= 0):
            number, base = number * (-1) ** power, -base
        factors.append(base**power)
    return times(number, sympy.Mul(*factors))
