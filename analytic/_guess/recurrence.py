"""Linear recurrences with polynomial coefficients: guess one, and factor it into first-order pieces."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
import sympy
from flint import fmpq, fmpq_mat, fmpq_poly

from analytic._guess.fit import PRIME, SPARE, Data, dependency, null_vector
from chains._base.deadline import check_time
from chains._numbers.convert import to_sympy

MAX_ORDER, MAX_DEGREE = 24, 30
MAX_DIVISORS = 96
X = fmpq_poly([0, 1])

Quotient = tuple[fmpq_poly, fmpq_poly]
"""h(n + 1)/h(n) of a hypergeometric term, as numerator and denominator."""


@dataclass(frozen=True)
class Recurrence:
    """A recurrence says that the sum of coefficients[i](n) a(n + i) is 0."""

    coefficients: tuple[fmpq_poly, ...]

    @property
    def order(self) -> int:
        return len(self.coefficients) - 1

    @property
    def degree(self) -> int:
        return max(c.degree() for c in self.coefficients)

    def characteristic(self) -> fmpq_poly:
        return _leading(self.coefficients, [c.degree() for c in self.coefficients])

    def equation(self, n: sympy.Symbol) -> sympy.Eq:
        scale = math.lcm(*(int(c.denom()) for c in self.coefficients))
        a = sympy.Function("a")
        terms = [sympy.factor(as_expr(c * scale, n)) * a(n + i) for i, c in enumerate(self.coefficients)]
        return sympy.Eq(sympy.Add(*terms), 0, evaluate=False)

    def first_order_factors(self) -> list[Quotient]:
        """Return the quotients of h1, h2, ... such that h1, h1 sum(h2), h1 sum(h2 sum(h3)), ... are solutions."""
        factors, rest = [], self
        while rest.order and (quotient := rest._hypergeometric_solution()):
            factors.append(quotient)
            rest = rest._reduced(quotient)
        return factors

    def _hypergeometric_solution(self) -> Quotient | None:
        """Find a quotient z A(n)/B(n) C(n + 1)/C(n) by Petkovšek's algorithm, with A and B among few divisors."""
        p, order = self.coefficients, self.order
        if order == 1:
            return lowest_terms(-p[0], p[1])
        pairs = product(_divisors(p[0]), _divisors(p[-1](X - order + 1)))
        for a, b in sorted(pairs, key=lambda pair: pair[0].degree() + pair[1].degree()):
            check_time()
            degrees = [c.degree() + i * a.degree() + (order - i) * b.degree() if c else -1 for i, c in enumerate(p)]
            for z in (root for root, _ in _leading(p, degrees).roots() if root):
                if c := _polynomial_solution(self._twisted((a * z, b))):
                    return lowest_terms(a * z * c(X + 1), b * c)
        return None

    def _twisted(self, quotient: Quotient) -> list[fmpq_poly]:
        """Return the coefficients of the recurrence for a/h, where h has this quotient."""
        tops, bottoms = ([part(X + j) for j in range(self.order)] for part in quotient)
        return [math.prod([*tops[:i], *bottoms[i:]], start=c) for i, c in enumerate(self.coefficients)]

    def _reduced(self, quotient: Quotient) -> Recurrence:
        """Return the recurrence for the differences of a/h, where h has this quotient."""
        twisted = self._twisted(quotient)
        tails = [sum(twisted[j + 1 :], fmpq_poly(0)) for j in range(self.order)]
        common = fmpq_poly(0)
        for tail in tails:
            common = common.gcd(tail)
        return Recurrence(tuple(tail // common for tail in tails))


def guess_recurrence(data: Data, spare: int = SPARE, max_degree: int = MAX_DEGREE) -> Recurrence | None:
    """Return the recurrence of lowest order, and then degree, that terms at consecutive sizes over-determine."""
    sizes, terms = [size for (size,) in data.values], list(data.values.values())
    for order in range(1, MAX_ORDER + 1):
        check_time()
        rows = len(data) - order
        degree = min((rows - spare + 1) // (order + 1) - 1, max_degree)
        if degree < 0:
            break
        columns = [(i, d) for d in range(degree + 1) for i in range(order + 1)]
        powers = np.array([[pow(size, d, PRIME) for size in sizes[:rows]] for d in range(degree + 1)], np.int64)
        support = dependency(np.array([data.residues[i : i + rows] * powers[d] % PRIME for i, d in columns]).T)
        if support is None or len({columns[j][0] for j in support}) < 2:
            continue
        used = [columns[j] for j in support]
        if vector := null_vector([[terms[row + i] * sizes[row] ** d for i, d in used] for row in range(rows)]):
            low, high = min(i for i, _ in used), max(i for i, _ in used)
            coefficients = [fmpq_poly(0)] * (high - low + 1)
            for (i, d), value in zip(used, vector, strict=True):
                coefficients[i - low] = coefficients[i - low] + value * (X - low) ** d
            return Recurrence(tuple(coefficients))
    return None


def as_expr(polynomial: fmpq_poly, x: sympy.Expr) -> sympy.Expr:
    return sympy.Add(*(to_sympy(c) * x**k for k, c in enumerate(polynomial.coeffs())))


def lowest_terms(top: fmpq_poly, bottom: fmpq_poly) -> Quotient:
    common = top.gcd(bottom)
    return top // common, bottom // common


def _leading(coefficients: Sequence[fmpq_poly], degrees: list[int]) -> fmpq_poly:
    """Return the polynomial in z made of the leading coefficients of those of the highest degree."""
    top = max(degrees)
    return fmpq_poly([c[c.degree()] if d == top else 0 for c, d in zip(coefficients, degrees, strict=True)])


def _divisors(polynomial: fmpq_poly) -> list[fmpq_poly]:
    """Return the monic divisors made of small factors. Large ones are nearly always apparent singularities."""
    factors = [(f / f[f.degree()], power) for f, power in polynomial.factor()[1] if f.degree() <= 2]
    choices: Iterator[tuple[int, ...]] = product(*(range(power + 1) for _, power in factors))
    fewest = sorted(islice(choices, 50 * MAX_DIVISORS), key=sum)[:MAX_DIVISORS]
    return [math.prod((f**k for (f, _), k in zip(factors, pick, strict=True)), start=fmpq_poly(1)) for pick in fewest]


def _polynomial_solution(coefficients: list[fmpq_poly]) -> fmpq_poly | None:
    degree = _degree_bound(coefficients)
    if degree is None:
        return None
    images = [sum((c * (X + i) ** d for i, c in enumerate(coefficients)), fmpq_poly(0)) for d in range(degree + 1)]
    height = max(image.degree() for image in images) + 2
    kernel, nullity = fmpq_mat([[image[k] for image in images] for k in range(height)]).numer_denom()[0].nullspace()
    return fmpq_poly([kernel[d, 0] for d in range(degree + 1)]) if nullity else None


def _degree_bound(coefficients: list[fmpq_poly]) -> int | None:
    """Bound the degree of a polynomial solution. Written with differences, its leading terms must cancel."""
    by_difference = [
        sum((math.comb(i, j) * c for i, c in enumerate(coefficients)), fmpq_poly(0)) for j in range(len(coefficients))
    ]
    excess = max(q.degree() - j for j, q in enumerate(by_difference) if q)
    indicial = fmpq_poly(0)
    for j, q in enumerate(by_difference):
        if q and q.degree() - j == excess:
            indicial += math.prod((X - i for i in range(j)), start=fmpq_poly([q[q.degree()]]))
    roots: list[fmpq] = [root for root, _ in indicial.roots()]
    return max((int(root) for root in roots if root.q == 1 and 0 <= root <= 2 * MAX_DEGREE), default=None)
