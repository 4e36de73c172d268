"""The factor of a characteristic polynomial whose roots lie inside the unit circle, with exact coefficients."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, count
from itertools import product as choices

import sympy
from flint import acb, acb_poly, arb, fmpq, fmpq_poly, fmpz_poly

from analytic._formula.algebraic import Algebraic, real_roots
from analytic._formula.balls import precision, precisions
from analytic._formula.region import Region
from analytic._unbounded.moment_problem import Unsolved
from analytic._unbounded.number_field import Element, product
from chains._documents.formulas import formula_text
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar, divide

MAX_CONJUGATES = 500
NO_EXTENSION = (0, 1)

Polynomial = tuple[Scalar, ...]
"""Monic, with the lowest power first."""
Sample = Mapping[sympy.Symbol, Scalar]


@dataclass(frozen=True)
class SmallRoots:
    """The roots of a polynomial that lie inside the unit circle. `factor` has coefficients in the field of `theta`, a
    root of the `modulus`. Roots at 0 are only counted, in `zeros`. Each root on the circle is a root of unity, whose
    order divides `cycle`.
    """

    factor: list[Element]
    zeros: int
    cycle: int
    modulus: Polynomial
    theta: sympy.Expr

    def lifted(self, value: Scalar) -> Element:
        return Element([value], self.modulus)

    def expr(self, element: Element) -> sympy.Expr:
        return sympy.Add(*(to_sympy(c) * self.theta**i for i, c in enumerate(element.coefficients)))


def small_roots(factors: Sequence[tuple[Polynomial, Sample]], region: Region) -> SmallRoots:
    """Gather the small roots of irreducible factors, repeated as they occur, each with values for its symbols."""
    whole: list[Polynomial] = []
    split: list[Polynomial] = []
    zeros, cycle, samples = 0, 1, dict(factors)
    for polynomial, sample in factors:
        numbers = _integral(polynomial, sample)
        if polynomial == (0, 1):
            zeros += 1
        elif order := numbers.is_cyclotomic():
            cycle = math.lcm(cycle, order)
        elif inside := len(_sorted_roots(numbers)[0]):
            (whole if inside == len(polynomial) - 1 else split).append(polynomial)
    distinct = list(dict.fromkeys(split))
    if all(len(polynomial) == 3 for polynomial in distinct) and (field := _quadratic(distinct, samples, region)):
        modulus, theta, parts = field
    elif any(type(c) is Ratio for polynomial in distinct for c in polynomial):
        longest = max(distinct, key=len)
        worst = sum(to_sympy(c) * sympy.Symbol("z") ** i for i, c in enumerate(longest))
        stated = formula_text(sympy.numer(sympy.together(worst)))
        raise Unsolved(f"It needs the roots z of {stated}, which have no tidy form until each symbol has a value.")
    else:
        modulus, theta, parts = _by_resolvent(distinct)
    factor, zero = [Element([1], modulus)], Element([], modulus)
    for polynomial in whole:
        factor = product(factor, polynomial, zero)
    for polynomial in split:
        factor = product(factor, parts[polynomial], zero)
    return SmallRoots(factor, zeros, cycle, modulus, theta)


Field = tuple[Polynomial, sympy.Expr, dict[Polynomial, list[Element]]]
"""The modulus, θ, and the part of each polynomial that has its small roots."""


def _number(value: Scalar, sample: Sample) -> fmpq:
    number = value.at(sample) if type(value) is Ratio else value
    if type(number) is Ratio:
        raise Unsolved(f"Its odds at high levels hold {formula_text(to_sympy(number))}, which is not a rational.")
    return fmpq(number)


def _integral(polynomial: Polynomial, sample: Sample) -> fmpz_poly:
    return fmpq_poly([_number(c, sample) for c in polynomial]).numer()


def _sorted_roots(polynomial: fmpz_poly, bits: int = 0) -> tuple[list[acb], list[acb]]:
    """Return the roots inside the unit circle, and those outside."""
    for more in precisions():
        with precision(bits + more):
            roots = [root for root, times in polynomial.complex_roots() for _ in range(times)]
            inside, outside = [r for r in roots if abs(r) < 1], [r for r in roots if abs(r) > 1]
        if len(inside) + len(outside) == len(roots):
            return inside, outside
    raise Unsolved("A root of its characteristic polynomial is too near the unit circle.")


def _quadratic(polynomials: Sequence[Polynomial], samples: Mapping[Polynomial, Sample], region: Region) -> Field | None:
    """Return the field if one square root serves for all. z^2 + bz + c has the small root (sign(b) sqrt(b^2 - 4c) -
    b)/2.
    """
    radicands, roots = set(), {}
    for polynomial in polynomials:
        c, b, _ = polynomial
        outside, radicand = _square_free(b * b - 4 * c)
        sign = 1 if _number(b * outside, samples[polynomial]) > 0 else -1
        region.sign(to_sympy(outside))  # where that changes, so does the formula
        radicands.add(radicand)
        roots[polynomial] = [divide(b, 2), divide(-sign * outside, 2)]
    if len(radicands) != 1:
        return None if radicands else (NO_EXTENSION, sympy.S.Zero, {})
    modulus = (-to_scalar(radicand), 0, 1)
    parts = {polynomial: [Element(root, modulus), Element([1], modulus)] for polynomial, root in roots.items()}
    return modulus, sympy.sqrt(radicand), parts


def _square_free(value: Scalar) -> tuple[Scalar, sympy.Expr]:
    """Return s and r such that the value is s^2 r, and r has whole coefficients and no square factor."""
    top, bottom = sympy.fraction(sympy.together(to_sympy(value)))
    content, factors = sympy.sqf_list(sympy.expand(top * bottom)) if type(value) is Ratio else (top * bottom, [])
    number, root = sympy.sqrt(abs(content)).as_coeff_Mul()
    outside = number * sympy.prod(factor ** (power // 2) for factor, power in factors) / bottom
    radicand = sympy.sign(content) * root**2 * sympy.prod(factor ** (power % 2) for factor, power in factors)
    return to_scalar(outside), sympy.expand(radicand)


def _by_resolvent(polynomials: Sequence[Polynomial]) -> Field:
    """Return the field of θ, a weighted sum of the coefficients that are wanted. Each of those is N(θ)/R'(θ).

    R has the value of θ for every choice of as many roots, and N interpolates the coefficient. Both are symmetric
    in the roots, so after scaling their coefficients are whole, and balls that are narrow enough give them exactly.
    """
    integral = [_integral(polynomial, {}) for polynomial in polynomials]
    if math.prod(math.comb(f.degree(), len(_sorted_roots(f)[0])) for f in integral) > MAX_CONJUGATES:
        raise Unsolved("The answer is algebraic, but of too high a degree to be written down.")
    for weight in count():
        resolvent, interpolants, ball = next(
            filter(None, (_resolvent(integral, weight, bits) for bits in precisions()))
        )
        if resolvent.gcd(resolvent.derivative()).degree() == 0:
            break
    theta = _root_in(resolvent, ball)
    modulus = tuple(fmpq(c, theta.coefficients[-1]) for c in theta.coefficients)
    scale = Element(map(fmpq, resolvent.derivative().coeffs()), modulus).inverse()
    values = (Element(map(fmpq, interpolant.coeffs()), modulus) * scale for interpolant in interpolants)
    parts = {}
    for polynomial, f in zip(polynomials, integral, strict=True):
        lower = [next(values) * fmpq(1, f.leading_coefficient()) for _ in _sorted_roots(f)[0]]
        parts[polynomial] = [*lower, Element([1], modulus)]
    return modulus, theta.expr, parts


def _resolvent(
    polynomials: Sequence[fmpz_poly], weight: int, bits: int
) -> tuple[fmpz_poly, list[fmpz_poly], arb] | None:
    """Return R, each N and θ, or None if the precision is too low. The first choice of roots is the small ones."""
    with precision(bits):
        options = []
        for f in polynomials:
            inside, outside = _sorted_roots(f, bits)
            subsets = combinations([*inside, *outside], len(inside))
            options.append([(acb_poly.from_roots(s) * f.leading_coefficient()).coeffs()[:-1] for s in subsets])
        rows = [[c for part in choice for c in part] for choice in choices(*options)]
        thetas = [sum(c * weight**i for i, c in enumerate(row)) for row in rows]
        resolvent, interpolants = acb_poly([1]), [acb_poly([0])] * len(rows[0])
        for theta, row in zip(thetas, rows, strict=True):
            line = acb_poly([-theta, 1])
            interpolants = [so_far * line + resolvent * c for so_far, c in zip(interpolants, row, strict=True)]
            resolvent *= line
        exact = [part.unique_fmpz_poly() for part in (resolvent, *interpolants)]
    return None if any(part is None for part in exact) else (exact[0], exact[1:], thetas[0].real)


def _root_in(polynomial: fmpz_poly, ball: arb) -> Algebraic:
    with precision(ball.bits() + 64):
        roots = [root for root in real_roots(polynomial) if root.ball().overlaps(ball)]
    if len(roots) != 1:
        raise Unsolved("The roots of its characteristic polynomial are too close to be told apart.")
    return roots[0]
