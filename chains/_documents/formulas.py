"""Expressions as a mathematician writes them: in LaTeX, and in text that the grammar reads back."""

from typing import Any

import sympy
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from chains._documents.latex_printer import Latex
from chains._documents.names import printable
from chains._documents.ordering import chained, ordered_terms
from chains._documents.shorthand import as_printed
from chains._numbers.printing import full_text, rational_text
from chains._numbers.sympy_functions import function_of


def formula_text(expr: sympy.Basic, abbreviate: bool = True) -> str:
    """Write a formula as plain text, with long numbers abbreviated unless that is turned off.

    >>> n = sympy.Symbol("n")
    >>> formula_text(n**2 * sympy.harmonic(n, 2) - n * sympy.harmonic(n))
    'n^2*H(n, 2) - n*H(n)'
    """
    printer = _Text()
    printer.number = rational_text if abbreviate else full_text
    return printer.doprint(expr).replace("**", "^")


def formula_latex(expr: sympy.Basic) -> str:
    return Latex({"ln_notation": True}).doprint(expr)


class _Text(StrPrinter):
    number: Any

    def _as_ordered_terms(self, expr: sympy.Expr, order: Any = None) -> list[sympy.Expr]:
        return ordered_terms(expr)

    def _print(self, expr: Any, **settings: Any) -> str:
        expr = as_printed(expr)
        return self.number(expr) if isinstance(expr, sympy.Rational) else super()._print(expr, **settings)

    def _print_Symbol(self, expr: sympy.Symbol) -> str:
        return printable(expr.name)

    def _call(self, name: str, *arguments: sympy.Basic) -> str:
        return f"{name}({self.stringify(arguments, ', ')})"

    def _print_Function(self, expr: sympy.Function) -> str:
        row = function_of(expr)
        return self._call(row.spellings[0] if row and row.spellings else type(expr).__name__, *expr.args)

    _print_LatticeOp = _print_Function

    def _print_factorial(self, expr: sympy.Function) -> str:
        return self.parenthesize(expr.args[0], PRECEDENCE["Func"]) + "!"

    def _print_Remainder(self, expr: sympy.Function) -> str:
        return "(" + " % ".join(self.parenthesize(part, PRECEDENCE["Mul"]) for part in expr.args) + ")"

    def _print_Sum(self, expr: sympy.Sum) -> str:
        text = self._print(expr.function)
        for limits in expr.limits:
            text = f"sum({text}, {self.stringify(limits, ', ')})"
        return text

    def _print_Piecewise(self, expr: sympy.Piecewise) -> str:
        cases = [self._print(e) + (f" if {self._print(c)}" if c != sympy.true else "") for e, c in expr.args]
        return "(" + " else ".join(cases) + ")"

    def _print_Relational(self, expr: sympy.Rel) -> str:
        return f"{self._print(expr.lhs)} {expr.rel_op} {self._print(expr.rhs)}"

    def _print_And(self, expr: sympy.And) -> str:
        return " and ".join(map(self._link, chained(expr)))

    def _link(self, group: tuple[sympy.Basic, ...]) -> str:
        if len(group) == 1:
            return f"({self._print(group[0])})" if isinstance(group[0], sympy.Or) else self._print(group[0])
        signs = [f"{'<=' if '=' in bound.rel_op else '<'} {self._print(bound.gts)}" for bound in group]
        return " ".join([self._print(group[0].lts), *signs])

    def _print_Or(self, expr: sympy.Or) -> str:
        return " or ".join(map(self._print, sorted(expr.args, key=sympy.default_sort_key)))

    def _print_Not(self, expr: sympy.Not) -> str:
        return f"not ({self._print(expr.args[0])})"

    def _print_RootSum(self, expr: sympy.RootSum) -> str:
        return f"sum({self._print(expr.fun.expr)} over {self._print(expr.poly.as_expr())} = 0)"

    def _print_EulerGamma(self, expr: sympy.Expr) -> str:
        return "γ"

    def _print_Exp1(self, expr: sympy.Expr) -> str:
        return "e"
