"""Propose a neater form of an answer that was found from the rules, with its needless cases and factors gone."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import sympy

from analytic._certificates.recurrences import through_lowest
from analytic._certificates.views import SympyFacts
from analytic._formula.hypergeometric import with_binomials
from chains._documents.latex_printer import is_indicator


def neater_forms(facts: SympyFacts, expr: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield shorter formulas that may be equal to this one. The checker decides whether they are."""
    plains = {_inner_case(facts, expr), _unguarded(expr), expr}
    forms = {merged(collected(form)) for form in (*plains, *map(_in_one_piece, plains))}
    shorter = (form for form in forms if sympy.count_ops(form) < sympy.count_ops(expr))
    yield from sorted(shorter, key=lambda form: (sympy.count_ops(form), str(form)))


def _inner_case(facts: SympyFacts, expr: sympy.Expr) -> sympy.Expr:
    """Return the case that holds away from the edges of the range, since it often holds on them too."""
    edges = {}
    for test in expr.atoms(sympy.Rel):
        if test.free_symbols <= facts.integers and (gap := test.lhs - test.rhs).is_polynomial():
            for side in (1, -1):
                if facts.implies(side * gap >= -1):
                    edges[test] = test.func(side, 0)
    return expr.xreplace(edges)


def _unguarded(expr: sympy.Expr) -> sympy.Expr:
    """Return the terms that count only under a condition without it, since a binomial is often 0 there anyway."""
    return expr.replace(is_indicator, lambda guarded: guarded.args[0].expr)


def _in_one_piece(expr: sympy.Expr) -> sympy.Expr:
    """Return a sum of products of factorials as one product, if they are rational multiples of each other."""
    if isinstance(expr, sympy.Piecewise):
        return sympy.Piecewise(*((_in_one_piece(value), when) for value, when in expr.args))
    if expr.has(sympy.Piecewise, sympy.Sum) or not expr.has(sympy.binomial, sympy.factorial):
        return expr
    expr = expr.replace(sympy.binomial, by_factorials).replace(sympy.factorial, lambda n: sympy.factorial(n.expand()))
    lowest = through_lowest([*expr.atoms(sympy.factorial)])
    marks = {atom: sympy.Dummy() for atom in expr.atoms(sympy.factorial)}
    return sympy.factor(expr.xreplace(lowest).xreplace(marks)).xreplace({mark: atom for atom, mark in marks.items()})


def collected(expr: sympy.Expr) -> sympy.Expr:
    """Return the expression with neighbouring harmonic numbers written through one of them, and that factored out."""
    expr = expr.xreplace(through_lowest([*expr.atoms(sympy.harmonic)]))
    marks = {atom: sympy.Dummy() for atom in sorted(expr.atoms(sympy.harmonic), key=str)}
    marked = expr.xreplace(marks)
    if not marks or not marked.is_rational_function() or not marked.is_polynomial(*marks.values()):
        return expr
    terms = sympy.Poly(marked, *marks.values()).terms()
    return sympy.Add(*(sympy.factor(c) * sympy.Mul(*map(sympy.Pow, marks, powers)) for powers, c in terms))


def by_factorials(n: sympy.Expr, k: sympy.Expr) -> sympy.Expr:
    return sympy.factorial(n) / (sympy.factorial(k) * sympy.factorial(n - k))


def merged(term: sympy.Expr) -> sympy.Expr:
    """Return a product with its factorials taking in the factors that follow them, and made binomials if they can."""
    if isinstance(term, sympy.Piecewise):
        return sympy.Piecewise(*((merged(value), when) for value, when in term.args))
    powers = {base: int(power) for base, power in term.as_powers_dict().items() if sympy.S(power).is_Integer}
    forms = Counter({b.args[0].expand(): power for b, power in powers.items() if isinstance(b, sympy.factorial)})
    rest = term / sympy.Mul(*(base**power for base, power in powers.items() if isinstance(base, sympy.factorial)))
    while step := next(_absorptions(forms, rest), None):
        form, shift, side, rest = step
        forms.update({form: -side, form + shift: side})
    return rest * with_binomials(forms)


def _absorptions(forms: Counter[sympy.Expr], rest: sympy.Expr) -> Iterator[tuple[sympy.Expr, int, int, sympy.Expr]]:
    """Yield a factorial's argument, how it moves, its side of the fraction, and the rest without the factor used."""
    factors = rest.as_powers_dict()
    for (form, power), (base, times), shift in product(forms.items(), factors.items(), (1, -1)):
        side, needed = sympy.sign(power), form + 1 if shift == 1 else form
        if power and sympy.S(times).is_Integer and times * side * shift > 0:
            for sign in (sign for sign in (1, -1) if sympy.expand(sign * base - needed) == 0):
                yield form, shift, int(side), sign * rest / base ** (side * shift)
