"""Propose a constant from its digits, by lattice reduction, and check it on as many again."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy
from flint import arb, fmpz_mat, fmpz_poly
from sympy import E, Rational, besseli, erf, exp, log, pi, sqrt, zeta

from analytic._formula.algebraic import real_roots
from analytic._formula.balls import precision
from analytic._formula.enclosure import enclose
from chains._base.deadline import check_time

FEWEST_DIGITS, MOST_DIGITS = 40, 400
MAX_DEGREE = 6

_RATES = sorted({Rational(a, b) for a in range(1, 11) for b in range(1, 7)}, key=lambda r: r.p * r.q)
_ONE_CONSTANT = [
    *(E, log(2), pi, pi**2, log(3), pi * sqrt(3), zeta(3), sqrt(2) * pi, sqrt(2) * log(1 + sqrt(2))),
    *(exp(rate) for rate in _RATES[1:]),
    *(log(rate) for rate in _RATES if rate > 1 and rate not in (2, 3)),
    *(besseli(0, 2), besseli(1, 2), besseli(1, 2) / besseli(0, 2)),
    *(sqrt(E * pi / 2) * erf(1 / sqrt(2)), E * sqrt(pi) * erf(1), exp(Rational(1, 4)) * sqrt(pi) * erf(Rational(1, 2))),
]
_SEVERAL = [
    *((c, c**2) for c in (E, log(2), pi, pi**2, sqrt(E), E**2)),
    *((pi, log(2)), (pi * sqrt(3), log(3)), (log(2), log(3)), (pi**2, zeta(3)), (pi**2, log(2), log(2) ** 2)),
    (sqrt(E), sqrt(E * pi / 2) * erf(1 / sqrt(2))),
]


def recognised(value: sympy.Rational, error: sympy.Rational) -> tuple[sympy.Expr, int] | None:
    """Return a constant within the error of the value, and the digits that agree. Half of them proposed it."""
    if not error:
        return value, MOST_DIGITS
    if abs(value) <= error:
        return (sympy.S.Zero, FEWEST_DIGITS) if error < Rational(1, 10**FEWEST_DIGITS) else None
    digits = agreeing_digits(value, error)
    if digits < FEWEST_DIGITS:
        return None
    with precision(4 * digits + 64):
        x = enclose(value, {})
        for candidate in _candidates(x, min(digits, MOST_DIGITS) // 2):
            if abs(enclose(candidate, {}) - x) < enclose(error, {}):
                return candidate, digits
    return None


def agreeing_digits(value: sympy.Rational, error: sympy.Rational) -> int:
    if not error:
        return MOST_DIGITS
    share = error / (abs(value) or 1)
    return max(int(math.log10(share.q) - math.log10(share.p)), 0)


def _candidates(x: arb, digits: int) -> Iterator[sympy.Expr]:
    """Yield the constants that fit the digits, simplest first."""
    yield from _roots(x, 1, digits)
    yield from _roots(x, 2, digits)
    for constants in [*((c,) for c in _ONE_CONSTANT), *_SEVERAL]:
        basis = (sympy.S.One, *constants)
        balls = [enclose(c, {}) for c in basis]
        for below in (1, len(basis)):
            if relation := _relation([*balls, *(-x * ball for ball in balls[:below])], digits):
                parts = relation[: len(basis)], relation[len(basis) :]
                top, bottom = (sum(n * c for n, c in zip(part, basis, strict=False)) for part in parts)
                if bottom:
                    yield _quotient(top, bottom)
    for degree in range(3, MAX_DEGREE + 1):
        yield from _roots(x, degree, digits)


def _quotient(top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr:
    if not bottom.is_Add:
        return sympy.expand(top / bottom)
    return -top / -bottom if bottom.is_negative else top / bottom


def _roots(x: arb, degree: int, digits: int) -> Iterator[sympy.Expr]:
    if relation := _relation([x**i for i in range(degree + 1)], digits):
        with suppress(ValueError):
            yield min(real_roots(fmpz_poly(relation)), key=lambda root: float(abs(root.ball() - x))).expr


def _relation(balls: Sequence[arb], digits: int) -> list[int] | None:
    """Return whole numbers that weigh the balls to 0, if they are much shorter than chance would give."""
    check_time()
    size = len(balls)
    scaled = [(ball * 10**digits).mid().floor().unique_fmpz() for ball in balls]
    lattice = fmpz_mat([[*(int(i == j) for j in range(size)), scaled[i]] for i in range(size)])
    relation = [int(entry) for entry in lattice.lll().tolist()[0]]
    length = sum(math.log10(abs(entry) + 1) for entry in relation[:size])
    return relation[:size] if length < 0.75 * digits else None
