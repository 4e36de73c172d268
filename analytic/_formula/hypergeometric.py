"""Go from a hypergeometric term to the ratio of its successive values, and from such a ratio back to a term."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from itertools import permutations

import sympy

from chains._numbers.convert import polynomial_expr, to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar, divide, irreducibles, symbols_of

LARGEST_MULTIPLE = 12
MAX_STEP = 6

Orient = Callable[[sympy.Expr], sympy.Expr | None]
"""It returns a linear form or its negative, plus any whole number, so that it is never negative; or else None."""


def exponential(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """Return base**exponent, with 2**-n in place of (1/2)**n."""
    top, bottom = sympy.fraction(base)
    return sympy.Pow(bottom, -exponent) if top == 1 else sympy.Pow(base, exponent)


def term_ratio(term: sympy.Expr, x: sympy.Symbol) -> sympy.Expr | None:
    """Return term(x + 1)/term(x) for a product of powers, factorials and binomials, if it is a rational function."""
    ratios = [_ratio_of_factor(factor, x) for factor in sympy.Mul.make_args(polynomial_binomials(term))]
    return None if None in ratios else sympy.factor(reduce(operator.mul, ratios))


def _ratio_of_factor(factor: sympy.Expr, x: sympy.Symbol) -> sympy.Expr | None:
    def step(form: sympy.Expr) -> sympy.Expr:
        return sympy.expand(form.xreplace({x: x + 1}) - form)

    if not factor.has(x):
        return sympy.S.One
    if factor.is_rational_function(x):
        return factor.xreplace({x: x + 1}) / factor
    if isinstance(factor, sympy.Pow) and not factor.base.has(x):
        return factor.base ** step(factor.exp) if step(factor.exp).is_Integer else None
    if isinstance(factor, sympy.Pow) and factor.exp.is_Integer:
        inner = term_ratio(factor.base, x)
        return None if inner is None else inner**factor.exp
    if not isinstance(factor, sympy.factorial | sympy.binomial):
        return None
    top, *rest = factor.args
    ratio = sympy.S.One
    for form, power in [(top, 1), *((part, -1) for k in rest for part in (k, top - k))]:
        if not (count := step(form)).is_Integer or abs(count) > MAX_STEP:
            return None
        ratio *= _factorial_ratio(form, count) ** power
    return ratio


def _factorial_ratio(form: sympy.Expr, count: int) -> sympy.Expr:
    """Return (form + count)!/form! as a product or quotient of linear factors."""
    return sympy.Mul(*(form + i for i in range(1, count + 1))) / sympy.Mul(*(form - i for i in range(-count)))


def polynomial_binomials(expr: sympy.Expr) -> sympy.Expr:
    """Write n (n - 1)/2 for C(n, 2), and so on."""
    return expr.replace(lambda p: isinstance(p, sympy.binomial) and p.args[1].is_Integer, lambda p: choose(*p.args))


def choose(n: sympy.Expr, r: int) -> sympy.Expr:
    return sympy.Mul(*((n - i) / (i + 1) for i in range(r)))


def product_of_terms(term: sympy.Expr, x: sympy.Symbol) -> sympy.Expr | None:
    """Return the product of the term at 0, 1, ..., x - 1 in factorials, if its factors are linear, of slope 1 or -1."""
    constant, factors = _monic_factors(term, x)
    if factors is None or any(slope not in (1, -1) for slope, _, _ in factors):
        return None
    product = sympy.S.One
    for _, first, power in factors:
        falling = any(part.could_extract_minus_sign() and not part.is_number for part in sympy.Add.make_args(first))
        top, bottom = (-first, -first - x) if falling else (first + x - 1, first - 1)
        constant *= sympy.Integer(-1 if falling else 1) ** power
        product *= (sympy.factorial(top) / sympy.factorial(bottom)) ** power
    return exponential(constant, x) * product


def telescoped_product(term: sympy.Expr, x: sympy.Symbol) -> tuple[sympy.Expr, sympy.Expr] | None:
    """Return the base and the rational function of which the product of the term at 1, ..., x is base**x * function."""
    base, factors = _monic_factors(term, x)
    groups: dict[sympy.Expr, dict[int, int]] = defaultdict(dict)
    for _, first, power in factors or ():
        number, others = first.as_coeff_Add()
        groups[x + others + number % 1][int(sympy.floor(number))] = power
    if factors is None or any(sum(powers.values()) for powers in groups.values()):
        return None
    rest = sympy.S.One
    for form, powers in groups.items():
        for shift, power in powers.items():
            rest *= _factorial_ratio(form + min(powers), shift - min(powers)) ** power
    first = rest.xreplace({x: 0})
    return None if first == 0 or first.has(sympy.zoo) else (sympy.factor(base), rest / first)


def _monic_factors(
    term: sympy.Expr, x: sympy.Symbol
) -> tuple[sympy.Expr, list[tuple[sympy.Expr, sympy.Expr, int]] | None]:
    """Write the term as a constant times factors (x + first)**power, each given with the slope that it had.

    The list of (slope, first, power) is None if some factor is not linear.
    """
    constant, factors = sympy.S.One, []
    for factor in sympy.Mul.make_args(sympy.factor(term)):
        base, power = factor.as_base_exp()
        if not factor.has(x):
            constant *= factor
            continue
        if not power.is_Integer or not base.is_polynomial(x) or sympy.degree(base, x) != 1:
            return constant, None
        slope = sympy.expand(base).coeff(x)
        constant *= slope**power
        factors.append((slope, sympy.expand(base.xreplace({x: 0}) / slope), int(power)))
    return constant, factors


def hypergeometric_term(
    quotients: Mapping[sympy.Symbol, Scalar], orient: Orient = lambda form: form
) -> sympy.Expr | None:
    """Return a term whose quotient along each variable is the given one, but for that of a rational function."""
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
    """Return the net power of each factor form + offset, where offsets are taken modulo 1."""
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
    """Return the power of each (dx)!, which by Gauss is the gammas of x + j/d for all j, and what is left."""
    left, multiples = Counter(powers), {}
    for d in range(LARGEST_MULTIPLE, 0, -1):
        needed = {left[Fraction(j, d)] for j in range(d) if math.gcd(j, d) == 1}
        if len(needed) == 1 and (power := needed.pop()):
            multiples[d] = power
            left.subtract({Fraction(j, d): power for j in range(d)})
    return multiples, {offset: power for offset, power in left.items() if power}


def with_binomials(factorials: Mapping[sympy.Expr, int]) -> sympy.Expr:
    """Return the product of the factorials to these powers, with a binomial wherever three of them make one."""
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
    """Return the quotient of the leading coefficients, which may hold other symbols."""
    if type(value) is not Ratio:
        return to_sympy(value)
    top, bottom = (sympy.Poly(polynomial_expr(p, symbols_of(p)), *variables).LC() for p in (value.top, value.bottom))
    return to_sympy(to_scalar(top / bottom))
