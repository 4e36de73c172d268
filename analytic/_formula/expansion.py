"""An expression as an asymptotic series. sympy's `series` cannot expand harmonic numbers or sums."""

import math
import operator
from contextlib import suppress
from functools import reduce

import sympy
from flint import fmpz_poly
from sympy.logic.boolalg import Boolean

from analytic._formula.region import NUMBERS, Region
from analytic._formula.series import ONE, NoExpansion, Scale, Series, SeriesContext, plain_base
from chains._documents.formulas import formula_text
from chains._expressions.forms import parts_of
from chains._numbers.sympy_functions import Remainder

FAR = 10**12 * math.lcm(*range(1, 13))
"""A size beyond any exception, divisible by every period."""


def eventual_branches(expr: sympy.Expr, n: sympy.Symbol, region: Region = NUMBERS) -> list[sympy.Expr]:
    """Return the formula for large n, without cases or floors, for each remainder of its period."""
    moduli = [part.args[1] for part in expr.atoms(Remainder) if part.has(n)]
    floors = [part for part in expr.atoms(sympy.floor, sympy.ceiling) if part.has(n)]
    moduli += [part.args[0].diff(n).as_numer_denom()[1] for part in floors]
    if not all(modulus.is_Integer and FAR % modulus == 0 for modulus in moduli):
        raise NoExpansion("The formula has floors or remainders with no short period.")

    def branch(far: int) -> sympy.Expr:
        def eventually(relation: sympy.Rel) -> Boolean:
            difference = relation.lhs - relation.rhs
            if difference.has(n):
                series = Expander(n, 2, region).of(difference)
                if series.order is not None:
                    scale, c, _ = series.split()
                    if region.sign(scale.base) < 0:
                        raise NoExpansion(f"The condition {formula_text(relation)} never settles.")
                difference = sympy.S.Zero if series.order is None else c
            return relation.func(region.sign(difference), 0)

        def chosen(*cases: sympy.Tuple) -> sympy.Expr:
            holding = (value for value, when in cases if when.replace(lambda part: part.is_Relational, eventually))
            return next(holding, sympy.nan)

        def straightened(part: sympy.Expr) -> sympy.Expr:
            line = 0 if isinstance(part, Remainder) else part.args[0]
            if not part.args[0].diff(n).is_Rational:
                return part
            return line + (part - line).xreplace({n: sympy.Integer(far)})

        stepped = (sympy.floor, sympy.ceiling, Remainder)
        straight = expr.replace(lambda part: isinstance(part, stepped) and part.has(n), straightened)
        return straight.replace(sympy.Piecewise, chosen)

    return [branch(FAR + remainder) for remainder in range(math.lcm(*map(int, moduli)))]


class Expander:
    def __init__(self, n: sympy.Symbol, depth: int, region: Region = NUMBERS) -> None:
        self.n, self.setting, self.depth, self.sign = n, SeriesContext(depth, region), depth, region.sign

    def of(self, expr: sympy.Expr) -> Series:
        if self.n not in expr.free_symbols:
            return Series.of({Scale(): expr}, self.setting)
        if expr == self.n:
            return Series.of({Scale(a=ONE): ONE}, self.setting)
        if expr.is_Add or expr.is_Mul:
            return reduce(operator.add if expr.is_Add else operator.mul, map(self.of, expr.args))
        x = expr.args[0]
        match expr:
            case sympy.Pow() | sympy.exp():
                return self.power(*expr.as_base_exp()) if not expr.is_Pow else self.power(expr.base, expr.exp)
            case sympy.log():
                return self.of(x).log()
            case sympy.harmonic():
                return self.harmonic(x, int(expr.args[1]) if expr.args[1:] else 1)
            case sympy.factorial():
                return self.factorial(x)
            case sympy.binomial() if self.ends_negative(expr.args[1]) or self.ends_negative(x - expr.args[1]):
                return Series.of({}, self.setting)
            case sympy.binomial() if expr.args[1].is_Integer or (x - expr.args[1]).is_Integer:
                k = int(expr.args[1] if expr.args[1].is_Integer else x - expr.args[1])
                return self.of(sympy.prod(x - i for i in range(k)) / sympy.factorial(k))
            case sympy.binomial():
                return self.of(sympy.factorial(x) / sympy.factorial(expr.args[1]) / sympy.factorial(x - expr.args[1]))
            case sympy.RisingFactorial():
                return self.factorial(x + expr.args[1] - 1) * self.of(1 / sympy.gamma(x))
            case sympy.fibonacci() | sympy.lucas():
                high, low = (((1 + sign * sympy.sqrt(5)) / 2) ** x for sign in (1, -1))
                return self.of(high + low if isinstance(expr, sympy.lucas) else (high - low) / sympy.sqrt(5))
            case sympy.Abs():
                scale, c, _ = self.of(x).split()
                if self.sign(scale.base) > 0:
                    return self.of(self.sign(c) * x)
            case sympy.Min() | sympy.Max():
                a, b = x, expr.func(*expr.args[1:])
                return self.of(
                    (a + b + (1 if isinstance(expr, sympy.Max) else -1) * sympy.Abs(a - b, evaluate=False)) / 2
                )
            case sympy.Sum():
                return self.sum(expr)
            case sympy.RootSum():
                return self.root_sum(expr)
        raise NoExpansion(f"No expansion of {formula_text(expr)} is known.")

    def power(self, base: sympy.Expr, exponent: sympy.Expr) -> Series:
        if not exponent.has(self.n):
            return self.of(base).power(exponent)
        slope = exponent.diff(self.n)
        if base == 0 and slope.is_positive:
            return self.of(base)
        if not (base.has(self.n) or slope.has(self.n)) and (slope.is_Integer or self.sign(base) > 0):
            start = base ** sympy.expand(exponent - slope * self.n)
            return Series.of({Scale(base=plain_base(base**slope)): start}, self.setting)
        return (self.of(exponent) * self.of(base).log()).exp()

    def euler_maclaurin(self, x: sympy.Expr, terms: sympy.Expr, next_power: int) -> Series:
        """Expand terms in x, which must grow, with an error of the order of the first one left out."""
        scale, c, _ = self.of(x).split()
        if self.setting.size(scale) <= self.setting.size(Scale()) or self.sign(c) < 0:
            raise NoExpansion(f"{formula_text(x)} does not grow.")
        return self.of(terms) + Series((), scale.power(-sympy.S(next_power)), self.setting)

    def harmonic(self, x: sympy.Expr, m: int) -> Series:
        steps = range(2, self.depth + 3, 2)
        main = sympy.log(x) + sympy.EulerGamma if m == 1 else sympy.zeta(m) - x ** (1 - m) / (m - 1)
        tail = sum(sympy.bernoulli(j) * sympy.rf(m, j - 1) / sympy.factorial(j) / x ** (m + j - 1) for j in steps)
        return self.euler_maclaurin(x, main + x**-m / 2 - tail, m + steps[-1] + 1)

    def factorial(self, x: sympy.Expr) -> Series:
        steps = range(2, self.depth + 3, 2)
        tail = sum(sympy.bernoulli(j) / (j * (j - 1)) / x ** (j - 1) for j in steps)
        stirling = (x + ONE / 2) * sympy.log(x) - x + sympy.log(2 * sympy.pi) / 2 + tail
        return self.euler_maclaurin(x, stirling, steps[-1] + 1).exp()

    def ends_negative(self, expr: sympy.Expr) -> bool:
        """Return whether it is seen to be below 0 for all large n."""
        if self.n not in expr.free_symbols:
            return bool(expr.is_negative)
        scale, c, _ = self.of(expr).split()
        return self.sign(scale.base) > 0 > self.sign(c)

    def root_sum(self, total: sympy.RootSum) -> Series:
        """Give only the size of a sum over roots, which is enough where they die away beside the other terms."""
        (x,), term = total.fun.variables, total.fun.expr
        if not (term.is_Pow and term.base == x and term.exp.diff(self.n) == 1):
            raise NoExpansion(f"No expansion of {formula_text(total)} is known.")
        polynomial = fmpz_poly([int(c) for c in reversed(total.poly.clear_denoms()[1].all_coeffs())])
        bound = max(int((abs(root) * 1000).upper().ceil().unique_fmpz()) for root, _ in polynomial.complex_roots())
        return Series((), Scale(base=sympy.Rational(bound, 1000)), self.setting)

    def sum(self, total: sympy.Sum) -> Series:
        """Find Y with Y(n) - Y(n - 1) = term(n), by removing the largest part of the term again and again."""
        n, (term, index, low, high) = self.n, parts_of(total)
        if term.has(n) or low.has(n) or not (high.diff(n).is_Rational and high.diff(n) > 0):
            raise NoExpansion(f"No expansion of {formula_text(total)} is known.")
        rest, found = self.of(term.xreplace({index: n})), sympy.S.Zero
        converges = rest.order is None or self.setting.size(rest.order) < self.setting.size(Scale(a=-ONE))
        for _ in range(self.depth):
            if not rest.terms:
                break
            piece = rest.terms[0][1] * _antidifference(rest.terms[0][0], n)
            found += piece
            rest += self.of(piece.xreplace({n: n - 1}) - piece)
        left = rest.order and self.of(_antidifference(rest.order, n).xreplace({n: high})).order
        # The constant of a divergent sum is not known, so nothing below it can be given.
        constant = self.of(_infinite_sum(term, index, low)) if converges else Series((), Scale(), self.setting)
        return self.of(found.xreplace({n: high})) + constant + Series((), left, self.setting)


def _antidifference(scale: Scale, n: sympy.Symbol) -> sympy.Expr:
    """Return the leading term of the partial sums, or of minus the tail."""
    if scale.e:
        return scale.at(n) if scale.e > 0 else -(scale.at(n) * scale.base * sympy.exp(scale.e) * n**scale.e)
    if scale.base != 1:
        return scale.at(n) * scale.base / (scale.base - 1)
    return scale.at(n) * (n / (scale.a + 1) if scale.a != -1 else n * sympy.log(n) / (scale.b + 1))


def _infinite_sum(term: sympy.Expr, index: sympy.Symbol, low: sympy.Expr) -> sympy.Expr:
    """Return sympy's closed form of an endless sum, if it agrees in value, and otherwise the sum as it stands."""
    total = sympy.Sum(term, (index, low, sympy.oo))
    if term.has(sympy.harmonic, sympy.Sum):
        return total
    value = total.doit()
    value = sympy.expand(value.args[0].expr if isinstance(value, sympy.Piecewise) else value)  # it is known to converge
    sample = dict.fromkeys(total.free_symbols, sympy.Rational(1, 17))
    simple = value.xreplace(sample).is_real and not value.has(sympy.Sum, sympy.hyper)
    with suppress(ValueError):  # the sum diverges at the sample
        if simple and abs((value - total).xreplace(sample).evalf(12, chop=1e-9)) < 1e-9:
            return value
    return total
