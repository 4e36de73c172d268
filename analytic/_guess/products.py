"""A hypergeometric term, up to a rational factor, as powers, binomials and factorials."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import permutations

import sympy

from chains._numbers.convert import polynomial_expr, to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar, divide, irreducibles, symbols_of

LARGEST_MULTIPLE = 12

Orient = Callable[[sympy.Expr], sympy.Expr | None]
"""Given a linear form, it or its negative, plus any whole number, so as to be never negative; else None."""


def exponential(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """base**exponent, with 2**-n in place of (1/2)**n."""
    top, bottom = sympy.fraction(base)
    return sympy.Pow(bottom, -exponent) if top == 1 else sympy.Pow(base, exponent)


def hypergeometric_term(
    quotients: Mapping[sympy.Symbol, Scalar], orient: Orient = lambda form: form
) -> sympy.Expr | None:
    """A term whose quotient along each variable is the given one, but for that of a rational function."""
    variables = tuple(quotients)
    gammas: dict[tuple[sympy.Expr, Fraction], Fraction] = {}
    for x, quotient in quotients.items():
        counts = _linear_factors(quotient, x, variables)
        if counts is None:
            return None
        for (form, offset), count in counts.items():
            gammas.setdefault((form, offset), Fraction(count, int(form.coeff(x))))
    factorials: Counter[sympy.Expr] = Counter()
    rising, steps = sympy.S.One, []
    for form in dict.fromkeys(form for form, _ in gammas):
        powers = {offset: power for (other, offset), power in gammas.items() if other == form and power}
        oriented = orient(form) if powers else form
        if oriented is None or any(power.denominator != 1 for power in powers.values()):
            return None
        if (oriented + form).is_number:  # by reflection, gamma(x) is 1/gamma(1 - x) up to sign
            powers = {-offset % 1: -power for offset, power in powers.items()}
        multiples, rest = _regrouped({offset: int(power) for offset, power in powers.items()})
        factorials.update({sympy.expand(d * oriented): power for d, power in multiples.items()})
        for offset, power in rest.items():
            rising *= sympy.RisingFactorial(sympy.Rational(offset), oriented) ** power
            steps.append((oriented, power))
    term = with_binomials(factorials) * rising
    for x, quotient in quotients.items():
        growth = math.prod(
            divide(to_scalar(form), 1) ** (int(form.coeff(x)) * e) for form, e in [*factorials.items(), *steps]
        )
        base = _leading(divide(quotient, growth), variables)
        term *= exponential(base, x)
    return term


def _linear_factors(quotient: Scalar, x: sympy.Symbol, variables: tuple[sympy.Symbol, ...]) -> Counter | None:
    """The net power of each factor form + offset, where offsets are taken modulo 1."""
    counts: Counter = Counter()
    others: Counter = Counter()
    for polynomial, side in ((quotient.top, 1), (quotient.bottom, -1)) if type(quotient) is Ratio else ():
        for factor, power in irreducibles(polynomial)[1]:
            expr = polynomial_expr(factor, symbols_of(factor))
            if not expr.has(*variables):
                continue
            if factor.total_degree() > 1 or not expr.free_symbols <= set(variables) or not expr.has(x):
                others[int(factor.total_degree())] += side * int(power)  # these must be a rational function's
                continue
            constant, rest = expr.as_coeff_Add()
            scale, form = rest.primitive()
            if form.could_extract_minus_sign():
                scale, form = -scale, -form
            counts[form, Fraction(int(constant), int(scale)) % 1] += side * int(power)
    return None if any(others.values()) else counts


def _regrouped(powers: dict[Fraction, int]) -> tuple[dict[int, int], dict[Fraction, int]]:
    """Gauss's formula: the gammas of x + j/d for all j make (dx)!. The powers of those, and what is left."""
    left, multiples = Counter(powers), {}
    for d in range(LARGEST_MULTIPLE, 0, -1):
        needed = {left[Fraction(j, d)] for j in range(d) if math.gcd(j, d) == 1}
        if len(needed) == 1 and (power := needed.pop()):
            multiples[d] = power
            left.subtract({Fraction(j, d): power for j in range(d)})
    return multiples, {offset: power for offset, power in left.items() if power}


def with_binomials(factorials: Mapping[sympy.Expr, int]) -> sympy.Expr:
    """The product of the factorials to these powers, with a binomial wherever three of them make one."""
    left, term = Counter(factorials), sympy.S.One
    for whole, part in permutations(sorted(left, key=lambda form: (sympy.count_ops(form), str(form))), 2):
        for side in (1, -1):
            needs = Counter([part, sympy.expand(whole - part)])
            while side * left[whole] > 0 and all(-side * left[f] >= count for f, count in needs.items()):
                term *= sympy.binomial(whole, part) ** side
                left[whole] -= side
                left.update({form: side * count for form, count in needs.items()})
    for upper, lower in permutations(list(left), 2):
        for other_upper, other_lower in permutations(list(left), 2):
            k = sympy.expand(upper - lower)
            signs = [left[upper], -left[lower], -left[other_upper], left[other_lower]]
            if min(signs) > 0 and k.is_Symbol and sympy.expand(other_upper - other_lower) == k:
                term *= sympy.binomial(upper, k) / sympy.binomial(other_upper, k)
                left.subtract([upper, other_lower])
                left.update([lower, other_upper])
    return term * sympy.Mul(*(sympy.factorial(form) ** power for form, power in left.items()))


def _leading(value: Scalar, variables: tuple[sympy.Symbol, ...]) -> sympy.Expr:
    """The quotient of the leading coefficients, which may hold other symbols."""
    if type(value) is not Ratio:
        return to_sympy(value)
    top, bottom = (sympy.Poly(polynomial_expr(p, symbols_of(p)), *variables).LC() for p in (value.top, value.bottom))
    return to_sympy(to_scalar(top / bottom))
