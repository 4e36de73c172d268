"""A function of a real parameter, as values at points and smooth expressions between them."""

from contextlib import suppress
from dataclasses import dataclass

import sympy

from analytic._formula.algebraic import ZERO, Algebraic, annihilator, real_roots
from analytic._formula.cells import Interval, admitted_cells, case_at, in_cases
from analytic._parameters.functions import OfReal
from chains import ChainError
from chains._base.errors import Undefined
from chains._documents.formulas import formula_text
from chains._numbers.convert import to_scalar, to_sympy


@dataclass(frozen=True)
class Piece:
    """A piece is a cell on which `expr` is infinite throughout, or else finite and smooth."""

    x: sympy.Symbol
    cell: Interval
    expr: sympy.Expr

    @property
    def is_rational(self) -> bool:
        """Tell whether the expression is a rational function with rational coefficients."""
        return not self.expr.has(sympy.CRootOf) and all(power.exp.is_Integer for power in self.expr.atoms(sympy.Pow))

    def at(self, point: Algebraic) -> Algebraic:
        return Algebraic.of(self.expr, {self.x: point})

    def zeros(self, expr: sympy.Expr) -> list[Algebraic] | None:
        """Return the zeros of another expression that is smooth on the open cell, or None if it is zero throughout."""
        polynomial = annihilator(expr)
        if not polynomial:
            if Algebraic.of(expr, {self.x: self.cell.sample}) == ZERO:
                return None
            raise ChainError(f"The roots of {formula_text(expr)} could not be isolated. Simplify its radicals.")
        roots = list(filter(self.cell.contains, real_roots(polynomial)))
        if self.is_rational:
            return roots
        return [root for root in roots if Algebraic.of(expr, {self.x: root}) == ZERO]


def pieces(quantity: OfReal) -> list[Piece]:
    """Return the pieces in order, wherever the quantity is admitted and has a value."""
    x, found = quantity.variable, []
    expr = in_cases(quantity.expr, x)
    for cell in admitted_cells(x, quantity.condition, expr):
        sample = cell.sample
        case = case_at(expr, x, sample)
        if cell.is_point and sample.degree == 1 and quantity.afresh:
            try:
                case = quantity.afresh(sample.expr)
            except (ChainError, ZeroDivisionError):  # there is no such game
                continue
        with suppress(Undefined):
            if case not in (sympy.oo, -sympy.oo):
                Algebraic.of(case, {x: sample})
                case = to_sympy(to_scalar(case))
            found.append(Piece(x, cell, case))
    if not found:
        raise ChainError(f"The quantity has no value where {formula_text(quantity.condition)}.")
    return found
