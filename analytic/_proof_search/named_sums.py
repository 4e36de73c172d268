"""Recognise the sums of the binomial theorem and of Vandermonde's identity, each times a polynomial."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import sympy

from analytic._formula.hypergeometric import choose, polynomial_binomials
from chains._rules.view import SympyMove


class NamedSum(NamedTuple):
    """A named sum is given by the law of the checker that evaluates it, and that law's hints."""

    law: str
    a: sympy.Expr
    b: sympy.Expr
    weights: tuple[sympy.Expr, ...]


def binomial_or_1(n: sympy.Expr, k: sympy.Expr) -> sympy.Expr:
    """Return C(n, k), with 1 for C(n, n), which sympy leaves alone since n might be negative."""
    return sympy.S.One if k in (0, n) else sympy.binomial(n, k)


def named_sum(term: sympy.Expr, j: sympy.Symbol, n: sympy.Expr) -> NamedSum | None:
    """Return the law that sums the term over j from 0 to n, if one does."""
    if isinstance(term, sympy.Piecewise):  # it leaves out the moves of probability 0
        term = term.args[0].expr
    factors = sympy.Mul.make_args(term)
    plain = sympy.Mul(*(factor for factor in factors if factor.is_polynomial(j)))
    rest = [factor for factor in factors if not factor.is_polynomial(j)]
    for law, a, b, scale in _shapes(rest, j, n):
        weights, polynomial = [], plain * scale
        while (polynomial := sympy.cancel(polynomial)) != 0:  # Newton's forward differences
            weights.append(sympy.factor(polynomial.xreplace({j: 0})))
            polynomial = polynomial.xreplace({j: j + 1}) - polynomial
        return NamedSum(law, a, b, tuple(weights))
    return None


def thinned_sum(term: sympy.Expr, j: sympy.Symbol, n: sympy.Expr) -> tuple[sympy.Basic, ...] | None:
    """Return the hints for `thinning`, if the term is a binomial law times a series in C(j, r) or in C(n - j, r)."""
    law, rest = term.as_independent(sympy.Sum, as_Add=False)
    plain, multiple = rest.as_independent(sympy.Sum, as_Add=True)
    factor, series = multiple.as_independent(sympy.Sum, as_Add=False)
    if not isinstance(series, sympy.Sum) or not (found := named_sum(law, j, n)) or found.law != "binomial_theorem":
        return None
    weight, varying = (factor * series.function).as_independent(j, as_Add=False)
    for kept, odds, counts_down in ((j, found.a, sympy.false), (n - j, found.b, sympy.true)):
        if isinstance(varying, sympy.binomial) and sympy.expand(varying.args[0] - kept) == 0:
            return sympy.cancel(odds / (found.a + found.b)), counts_down, plain, sympy.Sum(weight, *series.limits)
    return None


def _shapes(
    factors: list[sympy.Expr], j: sympy.Symbol, n: sympy.Expr
) -> Iterator[tuple[str, sympy.Expr, sympy.Expr, sympy.Expr]]:
    binomials = [factor.args for factor in factors if isinstance(factor, sympy.binomial) and not factor.args[0].has(j)]
    powers = [factor for factor in factors if isinstance(factor, sympy.Pow) and not factor.base.has(j)]
    if len(binomials) + len(powers) < len(factors):
        return
    if len(binomials) == 2 and not powers:
        for (a, first), (b, second) in permutations(binomials):
            if first == j and sympy.expand(second + j - n) == 0:
                yield "vandermonde", a, b, sympy.S.One
    elif len(binomials) == 1 and sympy.expand(binomials[0][0] - n) == 0:
        a = b = scale = sympy.S.One
        for base, exponent in (power.args for power in powers):
            slope = sympy.expand(exponent).coeff(j)
            if not slope.is_Integer:
                return
            a, b = (a * base**slope, b) if slope > 0 else (a, b * base**-slope)
            scale *= base ** sympy.expand(exponent - slope * (j if slope > 0 else j - n))
        if not scale.has(j):
            yield "binomial_theorem", a, b, scale


def polynomial_mean(moves: Sequence[SympyMove], gains: Sequence[sympy.Expr]) -> sympy.Expr | None:
    """Return the expected gain, as if each move could always be made, provided that its range is a named sum."""
    total = sympy.S.Zero
    for move, gain in zip(moves, gains, strict=True):
        if not move.ranges:
            total += polynomial_binomials(move.probability) * gain
            continue
        j, low, n = move.ranges[0]
        if (move.probability * gain).is_polynomial(j):
            total += sympy.summation(move.probability * gain, (j, low, n))
        elif low == 0 and (found := named_sum(move.probability * gain, j, n)):
            total += _mean(found, n)
        else:
            return None
    return total


def _mean(found: NamedSum, n: sympy.Expr) -> sympy.Expr:
    law, a, b, weights = found
    both = sympy.cancel(a + b)
    if law == "vandermonde":
        shares = (choose(a, r) * choose(n, r) / choose(both, r) for r in range(len(weights)))
        return sympy.Add(*(w * sympy.binomial(both, n) * share for w, share in zip(weights, shares, strict=True)))
    return sympy.Add(*(sympy.powsimp(w * both ** (n - r)) * choose(n, r) * a**r for r, w in enumerate(weights)))
