"""Other ways to write a product of powers. Symbols in exponents stand for whole numbers."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import product

import sympy

from chains._numbers.convert import times

SHIFTS = (0, -1, 1, -2, 2)
MOST_GROUPS = 3
LARGEST_FACTORED = 10**12

InFactors = Callable[[sympy.Expr], sympy.Expr]


def regroupings(term: sympy.Expr, in_factors: InFactors) -> Iterator[sympy.Expr]:
    """Yield the term with bases taken apart and like exponents put together: 8*3^(n - 2)/2^n as 2*(3/2)^(n - 2)."""
    powers = [factor for factor in sympy.Mul.make_args(term) if _is_exponential(factor)]
    rest = sympy.Mul(*(factor for factor in sympy.Mul.make_args(term) if factor not in powers))
    exponents: dict[sympy.Expr, sympy.Expr] = defaultdict(lambda: sympy.S.Zero)
    for power in powers:
        for base, count in _irreducibles(in_factors(power.base)):
            exponents[base] += sympy.expand(count * power.exp)
    groups: dict[sympy.Expr, dict[sympy.Expr, int]] = defaultdict(dict)
    for base, exponent in exponents.items():
        constant, varying = exponent.as_coeff_Add()
        rest *= base**constant
        if varying != 0:
            count, form = _primitive(varying)
            groups[form][base] = count
    if not 0 < len(groups) <= MOST_GROUPS:
        return
    for choice in product(*(_ways(form, counts) for form, counts in groups.items())):
        if Counter(_near_one(base) for base, _, _ in choice) == Counter(power.base for power in powers):
            return  # they are grouped so already
        number, others = (rest / sympy.Mul(*(base**shift for base, _, shift in choice))).as_coeff_Mul()
        yield times(number, sympy.Mul(others, *(_near_one(base) ** (form + shift) for base, form, shift in choice)))


def _is_exponential(factor: sympy.Expr) -> bool:
    if not factor.is_Pow or factor.exp.is_number or factor.base == 0:
        return False
    polynomial = factor.exp.as_poly(*factor.exp.free_symbols)
    is_rational = factor.base.is_Rational or (factor.base.free_symbols and factor.base.is_rational_function())
    return bool(is_rational) and polynomial is not None and polynomial.domain == sympy.ZZ


def _irreducibles(base: sympy.Expr) -> Iterator[tuple[sympy.Expr, int]]:
    for factor in sympy.Mul.make_args(base):
        if factor.is_Rational and abs(factor.p) * factor.q < LARGEST_FACTORED:
            yield from ((sympy.Integer(prime), count) for prime, count in sympy.factorrat(factor).items())
        elif factor.is_Pow and factor.exp.is_Integer:
            yield factor.base, int(factor.exp)
        else:
            yield factor, 1


def _primitive(exponent: sympy.Expr) -> tuple[int, sympy.Expr]:
    count, form = exponent.primitive()
    return (-int(count), -form) if form.could_extract_minus_sign() else (int(count), form)


def _ways(form: sympy.Expr, counts: dict[sympy.Expr, int]) -> list[tuple[sympy.Expr, sympy.Expr, int]]:
    """Return ways to write these powers as one, each a base, its exponent, and a number to add to that."""
    # 4^n reads better than 2^(2n), but (1 - 1/n)^(2m) better than a square under the power.
    common = 1 if all(base.is_number for base in counts) else math.gcd(*counts.values())
    if all(count < 0 for count in counts.values()) or (
        form.is_Add and all(c < 0 for b, c in counts.items() if b != -1)
    ):
        common = -common
    base = sympy.Mul(*(factor ** (count // common) for factor, count in counts.items()))
    return [(base, sympy.expand(common * form), shift) for shift in SHIFTS]


def _near_one(base: sympy.Expr) -> sympy.Expr:
    """Write (n - 1)/n as 1 - 1/n."""
    top, bottom = sympy.fraction(base)
    excess = sympy.expand(top - bottom)
    return base if base.is_number or bottom.is_number or bottom.has(sympy.Add) or excess.is_Add else 1 + excess / bottom
