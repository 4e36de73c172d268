"""Gosper's algorithm, with Zeilberger's unknown multiplier, for products of powers, factorials and binomials."""

from collections.abc import Iterator
from itertools import accumulate

import sympy
from sympy.concrete.gosper import gosper_normal
from sympy.polys.matrices import DomainMatrix

from analytic._certificates.recurrences import through_lowest
from analytic._formula.hypergeometric import MAX_STEP, polynomial_binomials, term_ratio
from analytic._proof_search.neatening import by_factorials


def antidifference(
    ratio: sympy.Expr, multiplier: sympy.Expr, x: sympy.Symbol, free: sympy.Symbol | None = None
) -> tuple[sympy.Expr, sympy.Expr] | None:
    """Return a rational y such that y t, less its value at x - 1, is `multiplier` times t, where t has this ratio.

    The multiplier may be linear in a `free` constant, whose value is given too.
    """
    top, bottom = sympy.fraction(sympy.cancel(multiplier))
    reduced = sympy.cancel(ratio * bottom / bottom.xreplace({x: x + 1}))
    a, b, c = (sympy.cancel(part.as_expr()) for part in gosper_normal(*sympy.fraction(reduced), x))
    degree = max(sympy.degree(c * top, x) - max(sympy.degree(a, x), sympy.degree(b, x)) + 1, 0)
    unknowns = [sympy.Dummy() for _ in range(degree + 2)]
    guess = sympy.Add(*(u * x**power for power, u in enumerate(unknowns)))
    equation = a * guess.xreplace({x: x + 1}) - b.xreplace({x: x - 1}) * guess - c * top
    solution = vanishing(equation, [x], unknowns if free is None else [free, *unknowns])
    if solution is None:
        return None
    y = (a * guess.xreplace({x: x + 1}) / (c * bottom)).xreplace(solution)
    return sympy.factor(y), sympy.factor(solution.get(free, sympy.S.Zero))


def vanishing(
    expr: sympy.Expr, variables: list[sympy.Symbol], unknowns: list[sympy.Symbol]
) -> dict[sympy.Symbol, sympy.Expr] | None:
    """Return values of the unknowns, in which the expression is linear, that make it 0 whatever the variables are."""
    top = sympy.fraction(sympy.together(expr))[0]
    rows: dict[tuple[int, ...], list[sympy.Expr]] = {}
    for powers, coefficient in sympy.Poly(top, *variables, *unknowns).terms():
        which = powers[len(variables) :]
        row = rows.setdefault(powers[: len(variables)], [sympy.S.Zero] * (len(unknowns) + 1))
        row[which.index(1) if any(which) else -1] = coefficient
    reduced, pivots = DomainMatrix.from_Matrix(sympy.Matrix(list(rows.values()))).to_field().rref()
    if len(unknowns) in pivots:
        return None
    last = reduced.to_Matrix()[:, -1]
    return dict.fromkeys(unknowns, sympy.S.Zero) | {unknowns[column]: -last[i] for i, column in enumerate(pivots)}


def partial_sums(
    term: sympy.Expr, multiplier: sympy.Expr, x: sympy.Symbol, low: sympy.Expr, free: sympy.Symbol | None = None
) -> tuple[sympy.Expr, sympy.Expr] | None:
    """Return the sum of the term times a rational multiplier from `low` to x, and the `free` constant's value."""
    rational = sympy.Mul(
        *(factor for factor in sympy.Mul.make_args(term) if factor.is_rational_function(x) and factor.has(x))
    )
    term, multiplier = term / rational, multiplier * rational  # so that its zeros cancel the poles of the result
    ratio = term_ratio(term, x)
    if ratio is None or (found := antidifference(ratio, multiplier, x, free)) is None:
        return None
    y, value = found
    lacking = sympy.cancel(multiplier.xreplace({free: value}) - y).xreplace({x: low})
    partial = y * term + sympy.factor(lacking) * term.xreplace({x: low})
    return None if partial.has(sympy.nan, sympy.zoo) else (partial, value)


def partial_fractions(term: sympy.Expr, x: sympy.Symbol) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """Return pairs of a factor without x and a term with at most one pole, whose products add up to this term."""
    factors = sympy.Mul.make_args(polynomial_binomials(term))
    rational = sympy.Mul(*(factor for factor in factors if factor.is_rational_function()))
    rest = sympy.Mul(*(factor for factor in factors if not factor.is_rational_function()))
    parts = (sympy.factor(part) for part in sympy.Add.make_args(sympy.apart(sympy.cancel(rational), x)))
    return [(c, varying * rest) for c, varying in (part.as_independent(x, as_Add=False) for part in parts)]


def joint_partial_sums(terms: list[sympy.Expr], x: sympy.Symbol, low: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield guesses at the partial sums of all the terms, if they are rational multiples of one, or soon vanish."""
    terms = [polynomial_binomials(term) for term in terms]
    for unit in sorted(terms, key=lambda term: sympy.count_ops(sympy.Tuple(*term.atoms(sympy.binomial)))):
        shares = [_share(term, unit) for term in terms]
        if None in shares or not (found := partial_sums(unit, sympy.Add(*shares), x, low)):
            break
        yield sympy.Add(*(sympy.factor(polynomial_binomials(part)) for part in sympy.Add.make_args(found[0])))
    total = sympy.Add(*terms)
    if terms[1:] and (found := partial_sums(sympy.factor(total), sympy.S.One, x, low)):  # powers may cancel
        yield found[0]
    tops = [b.args[0] - low for b in total.atoms(sympy.binomial) if b.args[1] == x and (b.args[0] - low).is_Integer]
    places = [low + i for i in range(min(max([0, *tops]), MAX_STEP) + 1)]
    *first, last = map(sympy.factor, accumulate(polynomial_binomials(total.xreplace({x: at})) for at in places))
    yield sympy.Piecewise(*((value, sympy.Eq(x, at)) for value, at in zip(first, places, strict=False)), (last, True))


def _share(term: sympy.Expr, other: sympy.Expr) -> sympy.Expr | None:
    """Return term/other, if it is a rational function wherever all its binomials are inside their range."""
    ratio = (term / other).replace(sympy.binomial, by_factorials)
    ratio = ratio.replace(sympy.factorial, lambda n: sympy.factorial(sympy.expand(n)))
    ratio = sympy.factor(sympy.powsimp(ratio.xreplace(through_lowest([*ratio.atoms(sympy.factorial)]))))
    return ratio if ratio.is_rational_function() and not ratio.has(sympy.Piecewise) else None
