"""An expression in factors, with the signs and powers that read best."""

from collections.abc import Iterator
from typing import Any

import sympy

from analytic._formula.powers import regroupings
from chains._documents.formulas import formula_text
from chains._expressions.evaluate import value_at
from chains._expressions.meaning import Values
from chains._numbers.convert import factored, polynomial_expr, times, to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar, symbols_of


def tidy(expr: sympy.Expr, sample: Values) -> sympy.Expr:
    """Write an expression in factors, as a mathematician would. The factors are positive at the `sample`."""
    style = Style(sample)
    return style.polished(absorbed(style.in_factors(to_scalar(expr))))


def length(expr: sympy.Expr) -> int:
    """Return the length of an expression's text, in which a fraction counts for more."""
    text = formula_text(expr, abbreviate=False).replace(" ", "")
    return len(text) + 4 * text.count("/")


class Style:
    def __init__(self, sample: Values) -> None:
        self.sample = sample

    def looks_negative(self, factor: Any) -> bool:
        value = value_at(polynomial_expr(factor, symbols_of(factor)), self.sample)
        return bool(value.is_negative) if value else factor.leading_coefficient() < 0

    def in_factors(self, value: Scalar) -> sympy.Expr:
        return factored(value, self.looks_negative) if type(value) is Ratio else to_sympy(value)

    def term(self, coefficient: Scalar, atom: sympy.Expr) -> sympy.Expr:
        number, rest = self.in_factors(coefficient).as_coeff_Mul()
        return times(number, rest * atom)

    def polished(self, expr: sympy.Expr) -> sympy.Expr:
        """Regroup powers, shift binomials and clear roots from denominators, wherever that helps."""
        if expr.is_number:
            return rationalised(expr)
        if expr.is_Add:
            return self._with_complements(sympy.Add(*map(self.polished, expr.args)))
        if expr.is_Pow and expr.exp.is_Integer:
            return self.polished(expr.base) ** expr.exp
        if isinstance(expr, sympy.binomial):
            top, bottom = expr.args
            return expr if (top - bottom).is_number else min(expr, sympy.binomial(top, top - bottom), key=length)
        if not (expr.is_Mul or expr.is_Pow):
            return expr
        constant = sympy.Mul(*(factor for factor in sympy.Mul.make_args(expr) if factor.is_number))
        factors = [factor for factor in sympy.Mul.make_args(expr) if not factor.is_number]
        inner = [self.polished(f) if f.is_Add or (f.is_Pow and f.exp.is_Integer) else f for f in factors]
        term = times(rationalised(constant), sympy.Mul(*inner))
        while (shifted := next(_absorbing_binomials(term), None)) is not None:
            term = shifted
        swaps = {part: other for part in term.atoms(sympy.binomial) if (other := self.polished(part)) != part}
        term = term.xreplace(swaps) if swaps else term
        others = regroupings(term, lambda base: self.in_factors(to_scalar(base)))
        best = min([term, *others], key=lambda form: length(form) + len(form.atoms(sympy.Pow)) / 2)
        bases = {
            part for power in best.atoms(sympy.Pow) if not power.exp.is_number for part in power.base.atoms(sympy.Add)
        }
        swaps = {base: neater for base in bases if (neater := self._with_complements(base)) != base}
        return best.xreplace(swaps) if swaps else best

    def _with_complements(self, polynomial: sympy.Expr) -> sympy.Expr:
        """Write p*z - z + 1 as 1 - (1 - p)*z, where p is a probability."""
        symbols = sorted(polynomial.free_symbols, key=str)
        chances = [symbol for symbol in symbols if self._is_chance(symbol)]
        if not (chances and symbols[1:] and polynomial.is_Add and polynomial.is_polynomial()):
            return polynomial
        plain = {*symbols, *(1 - s for s in chances)}
        for x in reversed(symbols):
            terms = [self.in_factors(to_scalar(c * x**k)) for (k,), c in sympy.Poly(polynomial, x).terms()]
            bases = {factor.as_base_exp()[0] for term in terms for factor in sympy.Mul.make_args(term)}
            if len(terms) < len(polynomial.args) and all(base.is_number or base in plain for base in bases):
                return sympy.Add(*terms)
        return polynomial

    def _is_chance(self, symbol: sympy.Symbol) -> bool:
        value = to_sympy(self.sample.get(symbol.name, 0))
        return bool(value.is_Rational and 0 < value < 1)


def rationalised(number: sympy.Expr) -> sympy.Expr:
    """Put a number with square roots over a whole denominator."""
    powers = number.atoms(sympy.Pow)
    if not any(power.exp.is_negative and power.base.is_Add for power in powers) or not number.is_algebraic:
        return number
    if any(not power.exp.is_Integer and not (power.base.is_Rational and power.exp.q == 2) for power in powers):
        return number
    top, bottom = sympy.fraction(sympy.together(number))
    scale, rest = sympy.expand(sympy.expand(top) * sympy.radsimp(1 / sympy.expand(bottom))).as_content_primitive()
    return times(scale, rest)


def _absorbing_binomials(term: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield C(n - 1, k - 1) for k/n * C(n, k), and the like. Each equals the term wherever that has a value."""
    powers = term.as_powers_dict()
    for binomial in (factor for factor, count in powers.items() if isinstance(factor, sympy.binomial) and count == 1):
        n, k = binomial.args
        for top, bottom, shifted in (
            (k, n, (n - 1, k - 1)),
            (n - k, n, (n - 1, k)),
            (n + 1, k + 1, (n + 1, k + 1)),
            (n + 1, n - k + 1, (n + 1, k)),
            (n - k, k + 1, (n, k + 1)),
            (k, n - k + 1, (n, k - 1)),
        ):
            if not top.is_number and not bottom.is_number and powers.get(top, 0) > 0 > powers.get(bottom, 0):
                yield term / binomial / top * bottom * sympy.binomial(*shifted)


def absorbed(expr: sympy.Expr) -> sympy.Expr:
    """Write 4 * 2**n as 2**(n + 2), and p * p**n as p**(n + 1), throughout."""
    if expr.is_Add or (expr.is_Pow and expr.exp.is_Integer):
        return expr.func(*map(absorbed, expr.args))
    if not expr.is_Mul:
        return expr
    number, rest = expr.as_coeff_Mul()
    factors = [*map(absorbed, sympy.Mul.make_args(rest))]
    for power in [f for f in factors if f.is_Pow and not f.exp.is_number and not f.exp.could_extract_minus_sign()]:
        base, others = power.base, [factor for factor in factors if factor is not power]
        if shift := _whole_power(number, base):
            return times(number / base**shift, sympy.Mul(base ** (power.exp + shift), *others))
        for other in others:
            if other.as_base_exp()[0] == base and (count := other.as_base_exp()[1]).is_Integer:
                return times(number, sympy.Mul(base ** (power.exp + count), *(f for f in others if f is not other)))
    return times(number, sympy.Mul(*factors))


def _whole_power(number: sympy.Expr, base: sympy.Expr) -> int:
    """Return the power of the base that is the number's whole numerator or denominator, or else 0."""
    if not (base.is_Integer and base > 1 and number.is_Rational):
        return 0
    shift = sympy.multiplicity(base, number.p) - sympy.multiplicity(base, number.q)
    return shift if base ** abs(shift) in (abs(number.p), number.q) else 0
