"""Real algebraic numbers: found as roots, compared exactly, and written as plainly as they can be."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, total_ordering

import sympy
from flint import arb, ctx, fmpq, fmpz_mpoly, fmpz_mpoly_ctx, fmpz_poly

from analytic._formula.balls import ends, precision, precisions
from analytic._formula.enclosure import enclose, sure_decimal
from chains import ChainError
from chains._base.errors import TooLarge, Undefined
from chains._documents.blocks import Line
from chains._documents.formulas import formula_text
from chains._documents.values import maths, shown
from chains._numbers.convert import times, to_scalar
from chains._numbers.ratio import Ratio, Scalar, symbols_of, variable

MAX_RADICAND_BITS = 200
"""Beyond this, sympy is slow to take out a radicand's square factors."""

HIGHEST_SHOWN_DEGREE = 12

_X, _VALUE = sympy.Symbol("x"), sympy.Dummy("value")


class NotAlgebraic(ChainError):
    """The expression holds something, such as e or a logarithm, that is no root of a polynomial."""


@total_ordering
@dataclass(frozen=True)
class Algebraic:
    """The real root number `index`, from the least, of the irreducible polynomial with these coefficients."""

    coefficients: tuple[int, ...]
    index: int = 0

    @classmethod
    def rational(cls, value: sympy.Rational) -> Algebraic:
        return cls((-value.p, value.q))

    @classmethod
    def of(cls, expr: sympy.Expr, at: Mapping[sympy.Symbol, Algebraic] | None = None) -> Algebraic:
        """Return the value of an expression in rationals, radicals and roots, with numbers for its symbols."""
        at = at or {}
        expr = expr.xreplace({symbol: x.expr for symbol, x in at.items() if x.degree == 1})
        if expr.is_Rational:
            return cls.rational(expr)
        if expr.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I):
            raise Undefined("it has no finite real value")
        candidates = real_roots(annihilator(expr - _VALUE, at))
        for bits in precisions() if candidates else ():
            with precision(bits):
                ball = enclose(expr, {symbol.name: x.ball() for symbol, x in at.items()})
                near = [root for root in candidates if root.ball().overlaps(ball)]
                if len(near) == 1 and ball.is_finite():
                    return near[0]
        raise Undefined("it has no finite real value")

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    def ball(self) -> arb:
        """Enclose the number at the current precision."""
        return _real_balls(self.coefficients, ctx.prec)[self.index]

    def __lt__(self, other: Algebraic) -> bool:
        if self.coefficients == other.coefficients:
            return self.index < other.index
        mine, theirs = _apart(self, other)
        return bool(mine[1] < theirs[0])

    @cached_property
    def expr(self) -> sympy.Expr:
        """Return the number as a rational, a tidy radical, or failing those a CRootOf."""
        if self.degree == 1:
            return sympy.Rational(-self.coefficients[0], self.coefficients[1])
        polynomial = sympy.Poly(self.coefficients[::-1], _X)
        forms = list(_radicals(polynomial))
        for bits in precisions():
            with precision(bits):
                balls = [(form, enclose(form, {})) for form in forms]
                near = [form for form, ball in balls if ball.overlaps(self.ball())]
            if len(near) < 2:
                break
        return over_one_denominator(near[0]) if len(near) == 1 else sympy.CRootOf(polynomial, self.index)


ZERO = Algebraic((0, 1))


def shown_root(value: sympy.Expr) -> Line:
    """Show a value with its decimal. A bare root is put in words, with digits from FLINT, which is far quicker."""
    if not isinstance(value, sympy.CRootOf):
        return shown(value)
    degree, digits = value.poly.degree(), sure_decimal(value, {}, 10)
    stated = maths(value.poly.as_expr()) if degree <= HIGHEST_SHOWN_DEGREE else f"a polynomial of degree {degree}"
    return f"{digits} (rounded; a root of ", stated, ")"


def real_roots(polynomial: fmpz_poly) -> list[Algebraic]:
    """Return the distinct real roots of a polynomial, in order."""
    factors = [tuple(map(int, factor.coeffs())) for factor, _ in polynomial.factor()[1]]
    return sorted(Algebraic(factor, i) for factor in factors for i in range(len(_real_balls(factor, 64))))


def between(low: Algebraic | None, high: Algebraic | None) -> Algebraic:
    """Return a short rational strictly between two numbers. None stands for no bound."""
    if low is None or high is None:
        with precision(64):
            if low is not None:
                return Algebraic.rational(sympy.floor(ends(low.ball())[1]) + 1)
            return ZERO if high is None else Algebraic.rational(sympy.ceiling(ends(high.ball())[0]) - 1)
    (_, left), (right, _) = _apart(low, high)
    scale = 1
    while (candidate := (sympy.floor(left * scale) + 1) / scale) >= right:
        scale *= 2
    return Algebraic.rational(candidate)


def _apart(*numbers: Algebraic) -> list[tuple[sympy.Rational, sympy.Rational]]:
    """Return disjoint intervals around two different numbers."""
    for bits in precisions():
        with precision(bits):
            first, second = intervals = [ends(number.ball()) for number in numbers]
        if first[1] < second[0] or second[1] < first[0]:
            return intervals
    raise TooLarge("Two roots are too close to be told apart.")


@lru_cache(maxsize=1024)
def _real_balls(coefficients: tuple[int, ...], bits: int) -> list[arb]:
    with precision(bits):
        if len(coefficients) == 2:
            return [arb(fmpq(-coefficients[0], coefficients[1]))]
        return [root.real for root, _ in fmpz_poly(list(coefficients)).complex_roots() if root.imag.is_zero()]


def annihilator(expr: sympy.Expr, at: Mapping[sympy.Symbol, Algebraic] | None = None) -> fmpz_poly:
    """Return a polynomial, in the one symbol that `at` leaves, whose zeros include those of the expression.

    Radicals, and then the symbols with values, are eliminated by resultants, outermost first.
    """
    at, value = at or {}, to_scalar(expr)
    if type(value) is not Ratio:
        return fmpz_poly([int(value != 0)])
    polynomial = value.top
    while atoms := [atom for atom in _atoms(polynomial) if not atom.is_Symbol or atom in at]:
        atom = max(atoms, key=lambda atom: sum(1 for _ in sympy.preorder_traversal(atom)))
        relation = _relation(atom, at)
        assert type(relation) is Ratio
        both = fmpz_mpoly_ctx.get(tuple({*polynomial.context().names(), *relation.top.context().names()}))
        (name,) = variable(atom).top.context().names()
        polynomial = polynomial.project_to_context(both).resultant(relation.top.project_to_context(both), name)
    coefficients = {sum(powers): c for powers, c in polynomial.terms()}
    return fmpz_poly([coefficients.get(power, 0) for power in range(max(coefficients, default=0) + 1)])


def _atoms(polynomial: fmpz_mpoly) -> list[sympy.Expr]:
    return [atom for atom, degree in zip(symbols_of(polynomial), polynomial.degrees(), strict=True) if degree > 0]


def _relation(atom: sympy.Expr, at: Mapping[sympy.Symbol, Algebraic]) -> Scalar:
    """Return a rational function of the atom and its parts that is zero."""
    x = variable(atom)
    if atom in at:
        return _horner(reversed(at[atom].coefficients), x)
    if isinstance(atom, sympy.CRootOf):
        return _horner(map(int, atom.poly.all_coeffs()), x)
    if atom.is_Pow and atom.exp.is_Rational:
        return x**atom.exp.q - to_scalar(atom.base**atom.exp.p)
    if isinstance(atom, sympy.Abs):
        return x**2 - to_scalar(atom.args[0]) ** 2
    raise NotAlgebraic(f"Only rational functions and radicals are solved exactly, and {formula_text(atom)} is neither.")


def _horner(coefficients: Iterable[int], x: Scalar) -> Scalar:
    total: Scalar = 0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


def _radicals(polynomial: sympy.Poly) -> Iterator[sympy.Expr]:
    """Yield the real roots of a polynomial that is a composition of shifted powers, as a quadratic is."""
    degree, leading = polynomial.degree(), polynomial.LC()
    if max(abs(c.p).bit_length() for c in polynomial.all_coeffs()) > MAX_RADICAND_BITS * degree:
        return
    centre = -polynomial.nth(degree - 1) / (degree * leading)
    centred = polynomial.to_field().shift(centre)
    (stride,), outer = centred.deflate()
    if stride == 1:
        if degree == 1:
            yield centre
        return
    for power in _radicals(outer):
        if stride % 2 or power >= 0:
            root = sympy.sign(power) * _root(abs(power), stride)
            yield from [centre + root] if stride % 2 else [centre - root, centre + root]


def _root(radicand: sympy.Expr, order: int) -> sympy.Expr:
    return sympy.sqrtdenest(sympy.root(sympy.factor_terms(radicand), order))


def over_one_denominator(expr: sympy.Expr) -> sympy.Expr:
    """Write (sqrt(5) - 1)/2 rather than sqrt(5)/2 - 1/2."""
    if not expr.is_Add or any(term.is_Integer for term in expr.args):
        return expr
    content, rest = expr.primitive()
    return times(sympy.Rational(1, content.q), rest * content.p)
