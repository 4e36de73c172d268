"""Powers whose base and exponent both grow, as (n/(n - 1))^n does. They satisfy no recurrence.

The base shows in the terms' factors: whenever n - 1 is a prime, about its nth power divides the denominator.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, permutations, product

import sympy
from flint import fmpq, fmpz

from analytic._guess.atoms import fresh_index
from analytic._guess.fit import Data
from chains._numbers.ratio import divide

FORMS = [(a, b) for a, b in product((1, 2, 3), range(-4, 6)) if math.gcd(a, b) == 1]
"""The slopes and offsets of the factors that are looked for."""
GAPS = (-1, 1, -2, 2, -3, 3, Fraction(-1, 2), Fraction(1, 2))
"""A base is near 1. Added to other terms, its numerator leaves no mark, so it is sought beside the denominator."""
SMALLEST = 4


def own_powers(data: Data) -> Iterator[list[sympy.Expr]]:
    """Yield sets of atoms, likeliest first, if the terms hold a power whose base and exponent both grow."""
    (n,) = data.variables
    rates = {a * n + b: rate for a, b in FORMS if (rate := _rate(data, (a, b)))}
    if not rates:
        return
    seen = sympy.Mul(*(form**rate for form, rate in rates.items())) ** n
    yield from ([seen * sympy.factorial(n) ** count] for count in (0, 1, -1))
    for below in (form for form, rate in rates.items() if rate < 0):
        near = [(1 + sympy.Rational(gap) / below).together() ** n for gap in GAPS]
        yield from ([power] for power in near)
        yield from ([first, second] for first, second in combinations(near[:4], 2))
        if rates[below] < -1:  # as in a variance
            yield [(1 - 1 / below**2).together() ** n]
            yield from ([first, first**2, second] for first, second in ((near[0], near[2]), (near[1], near[3])))
        if below == n:  # Ramanujan's Q, of the birthday problem
            k = fresh_index(n)
            q = sympy.Sum(sympy.factorial(n) / sympy.factorial(n - k) / n**k, (k, 1, n))
            yield from ([q], [q, q**2])


def without_powers(data: Data) -> tuple[sympy.Expr, Data]:
    """Return the powers of one parameter to another that divide the terms, as n^-m may, and the quotients."""
    power, values = sympy.S.One, dict(data.values)
    for (axis, along), offset in product(permutations(range(len(data.variables)), 2), (0, -1, 1)):
        if rate := _rate(data, (1, offset), axis, along):
            power *= (data.variables[axis] + offset) ** (rate * data.variables[along])
            bases = {point: fmpq(point[axis] + offset) for point in values}
            values = {p: divide(value, bases[p] ** (rate * p[along])) for p, value in values.items() if bases[p]}
    return power, Data(data.variables, values)


def _rate(data: Data, form: tuple[int, int], axis: int = 0, along: int = 0) -> int:
    """Return e where, with x and y on these axes, the terms hold about (slope*x + offset)^(e*y) at its primes."""
    primes = {point: form[0] * point[axis] + form[1] for point in data.values if point[along] >= SMALLEST}
    telling = [point for point, prime in primes.items() if prime > 2 and data.values[point] and fmpz(prime).is_prime()]
    rates = set()
    for point in telling[-3:]:
        value, prime = fmpq(data.values[point]), primes[point]
        if value.p % prime**2 and value.q % prime**2:
            return 0
        count = sympy.multiplicity(prime, int(value.p)) - sympy.multiplicity(prime, int(value.q))
        rates.add(round(count / point[along]))
    return rates.pop() if len(rates) == 1 and telling[1:] else 0
