"""sympy's LaTeX printer, taught H_n, safe names, and where to put the fraction bar."""

import math
from itertools import pairwise, permutations
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE, precedence

from chains._documents.escape import latex_name
from chains._documents.ordering import chained, ordered_factors, ordered_terms
from chains._documents.shorthand import as_printed
from chains._numbers.printing import rational_latex
from chains._numbers.sympy_functions import Remainder, function_of

_TALL = (sympy.Sum, sympy.RootSum, sympy.Piecewise, sympy.floor, sympy.ceiling)
_WORD = r"\mathit"


def is_indicator(expr: sympy.Basic) -> bool:
    """Tell whether it is printed with an Iverson bracket: a value if a condition holds, and 0 if not."""
    return isinstance(expr, sympy.Piecewise) and len(expr.args) == 2 and expr.args[1].args == (0, sympy.true)


def _letter_of(expr: Any) -> str | None:
    row = function_of(expr)
    return row.letter if row else None


class Latex(LatexPrinter):
    _in_fraction = False

    def _as_ordered_terms(self, expr: sympy.Expr, order: Any = None) -> list[sympy.Expr]:
        return ordered_terms(expr)

    def _print(self, expr: Any, **settings: Any) -> str:
        expr = as_printed(expr)
        if letter := _letter_of(expr):
            return self._subscripted(letter, expr, **settings)
        return rational_latex(expr) if isinstance(expr, sympy.Rational) else super()._print(expr, **settings)

    def _print_Symbol(self, expr: sympy.Symbol, style: str = "plain") -> str:
        return latex_name(expr.name)

    def _print_Mul(self, expr: sympy.Expr) -> str:
        factors = [*map(as_printed, sympy.Mul.make_args(expr))]  # sympy also sends negative powers here
        if factors[0].is_Number and factors[0] < 0:
            return "- " + self._quotient([-factors[0], *factors[1:]])
        return self._quotient(factors)

    def _quotient(self, factors: list[sympy.Expr]) -> str:
        """Print a product. Tall factors follow the fraction, and a sum comes last, as it reaches rightward."""
        top, bottom = map(_with_powers_joined, _over(factors))
        if self._in_fraction and all(len(side) == 1 and isinstance(side[0], sympy.binomial) for side in (top, bottom)):
            return rf"{self._print(top[0])} \big/ {self._print(bottom[0])}"
        is_plain = bottom and not any(f.has(sympy.binomial, sympy.factorial) for f in bottom)
        kinds = (*_TALL, sympy.binomial) if is_plain else _TALL
        tall = sorted((f for f in top if f.has(*kinds) and not f.is_Pow), key=lambda f: isinstance(f, sympy.Sum))
        top = ordered_factors([factor for factor in top if factor not in tall])
        if bottom:
            pieces = [rf"\frac{{{self._side(top)}}}{{{self._side(ordered_factors(bottom))}}}"]
        else:
            pieces = [*map(self._factor, top)]
        pieces += [self._print(f) if f is tall[-1] and isinstance(f, sympy.Sum) else self._factor(f) for f in tall]
        return _side_by_side(pieces)

    def _side(self, factors: list[sympy.Expr]) -> str:
        outer, self._in_fraction = self._in_fraction, True
        text = self._print(factors[0]) if len(factors) == 1 else _side_by_side([*map(self._factor, factors)])
        self._in_fraction = outer
        return text

    def _factor(self, factor: sympy.Expr) -> str:
        open_ended = isinstance(factor, sympy.Sum | sympy.RootSum | sympy.Piecewise) and not is_indicator(factor)
        loose = factor.is_Add or factor.is_Mul or isinstance(factor, Remainder)
        text = self._print(factor)
        return self._add_parens(text) if open_ended or loose or text.startswith("-") else text

    def _print_Pow(self, expr: sympy.Pow) -> str:
        base, exponent = expr.args
        if exponent.is_Rational and (exponent < 0 or exponent.p == 1):
            return self._print_Mul(expr) if exponent < 0 else super()._print_Pow(expr)
        if (_letter_of(base) or isinstance(base, sympy.log)) and len(base.args) == 1:
            return self._print(base, exp=self._print(exponent))
        plain = (
            base.is_Symbol
            or base.is_NumberSymbol
            or (base.is_Integer and base >= 0)
            or isinstance(base, AppliedUndef | sympy.binomial)
        )
        text = self._print(base)
        return f"{text if plain else self._add_parens(text)}^{{{self._print(exponent)}}}"

    def _print_floor(self, expr: sympy.Function) -> str:
        return rf"\left\lfloor {self._as_one_fraction(expr.args[0])} \right\rfloor"

    def _print_ceiling(self, expr: sympy.Function) -> str:
        return rf"\left\lceil {self._as_one_fraction(expr.args[0])} \right\rceil"

    def _as_one_fraction(self, expr: sympy.Expr) -> str:
        bottom = math.lcm(*(sympy.fraction(term.as_coeff_Mul()[0])[1] for term in sympy.Add.make_args(expr)))
        return (
            rf"\frac{{{self._print(expr * bottom)}}}{{{bottom}}}" if bottom > 1 and expr.is_Add else self._print(expr)
        )

    def _subscripted(self, letter: str, expr: sympy.Function, exp: str | None = None) -> str:
        raised = f"({', '.join(map(self._print, expr.args[1:]))})" if expr.args[1:] else exp
        return f"{letter}_{{{self._print(expr.args[0])}}}" + (f"^{{{raised}}}" if raised else "")

    def _print_Remainder(self, expr: sympy.Function) -> str:
        parts = (
            self._print(p) if p.is_Symbol or (p.is_Integer and p > 0) else self._add_parens(self._print(p))
            for p in expr.args
        )
        return r" \bmod ".join(parts)

    def _print_RootSum(self, expr: sympy.RootSum) -> str:
        return rf"\sum_{{{self._print(expr.poly.as_expr())} = 0}} {self._factor(expr.fun.expr)}"

    def _print_log(self, expr: sympy.Function, exp: str | None = None) -> str:
        text = self._print(argument := expr.args[0])
        bare = precedence(argument) > PRECEDENCE["Pow"] and argument.is_Atom and r"\frac" not in text
        return rf"\ln{'' if exp is None else f'^{{{exp}}}'} {text if bare else self._add_parens(text)}"

    def _print_Function(self, expr: sympy.Function, exp: str | None = None) -> str:
        if not isinstance(expr, AppliedUndef):
            return super()._print_Function(expr, exp)
        return f"{latex_name(type(expr).__name__)}({', '.join(map(self._print, expr.args))})"

    def _print_And(self, expr: sympy.And) -> str:
        links = [*map(self._link, chained(expr))]
        listed = links[2:] and not any("," in link for link in links)
        return (
            (r",\ " if listed else r" \text{ and } ").join(links[:-1]) + r" \text{ and } " * bool(links[1:]) + links[-1]
        )

    def _link(self, group: tuple[sympy.Basic, ...]) -> str:
        if len(group) == 1:
            text = self._print(group[0])
            return self._add_parens(text) if isinstance(group[0], sympy.Or) else text
        signs = [(r"\leq " if "=" in bound.rel_op else "< ") + self._print(bound.gts) for bound in group]
        return " ".join([self._print(group[0].lts), *signs])

    def _print_Or(self, expr: sympy.Or) -> str:
        parts = sorted(expr.args, key=sympy.default_sort_key)
        texts = (self._add_parens(self._print(p)) if isinstance(p, sympy.And) else self._print(p) for p in parts)
        return r" \text{ or } ".join(texts)

    def _print_Not(self, expr: sympy.Not) -> str:
        return r"\text{not }" + self._add_parens(self._print(expr.args[0]))

    def _print_Piecewise(self, expr: sympy.Piecewise) -> str:
        if is_indicator(expr):
            value, condition = expr.args[0].args
            bracket = rf"\left[{self._print(condition)}\right]"
            factor = self._print(value) if value.is_Mul and not value.has(*_TALL) else self._factor(value)
            return (
                _side_by_side([self._add_parens(factor) if factor.startswith("-") else factor, bracket])
                if value != 1
                else bracket
            )
        conditions = [r"\text{otherwise}" if c == sympy.true else r"\text{if } " + self._test(c) for _, c in expr.args]
        rows = [rf"\displaystyle {self._print(e)} & {c}" for (e, _), c in zip(expr.args, conditions, strict=True)]
        return r"\begin{cases} " + r" \\[2ex] ".join(rows) + r" \end{cases}"

    def _test(self, condition: sympy.Basic) -> str:
        if isinstance(condition, sympy.Eq) and isinstance(condition.lhs, Remainder):
            number, modulus = condition.lhs.args
            if modulus == 2 and condition.rhs in (0, 1):
                return self._print(number) + (r" \text{ is odd}" if condition.rhs else r" \text{ is even}")
        return self._print(condition)


def _side_by_side(pieces: list[str]) -> str:
    """Join factors, with a dot wherever two would run together or read as a mixed number."""
    text = pieces[0] if pieces else "1"
    for left, right in pairwise(pieces):
        words = (_WORD in left or right.startswith(_WORD)) and not left.isdigit() and not right.startswith(r"\left")
        gap = r"\," if right.startswith(_WORD) or left.endswith("!") else " "
        words |= left.isdigit() and right.endswith("!")  # 2j! would read as (2j)!.
        text += (r" \cdot " if words or right[0].isdigit() or right.startswith(r"\frac") else gap) + right
    return text


def _with_powers_joined(factors: list[sympy.Expr]) -> list[sympy.Expr]:
    """Write n times n^s as one power, since the two would read as one word."""
    for letter, power in permutations(factors, 2):
        if letter.is_Symbol and power.is_Pow and power.base == letter and not power.exp.is_number:
            joined = [letter ** (power.exp + 1) if factor is power else factor for factor in factors]
            joined.remove(letter)
            return joined
    return factors


def _over(factors: list[sympy.Expr]) -> tuple[list[sympy.Expr], list[sympy.Expr]]:
    """Return the factors above and below the line, left as they are written."""
    top: list[sympy.Expr] = []
    bottom: list[sympy.Expr] = []
    for factor in factors:
        if factor.is_Rational:
            for side, part in ((top, factor.p), (bottom, factor.q)):
                if part != 1:
                    side.append(sympy.Integer(part))
        elif factor.is_Pow and all(term.as_coeff_Mul()[0].is_negative for term in sympy.Add.make_args(factor.exp)):
            bottom.append(factor.base if factor.exp == -1 else sympy.Pow(factor.base, -factor.exp, evaluate=False))
        else:
            top.append(factor)
    return top, bottom
