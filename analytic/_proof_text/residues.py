"""Floors and remainders of a parameter, which are polynomials on each of its residue classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy

from chains._documents.blocks import Line
from chains._documents.values import maths, prose
from chains._numbers.sympy_functions import Remainder

ROUNDINGS = (sympy.floor, sympy.ceiling, Remainder)
MOST_CLASSES = 6


@dataclass(frozen=True)
class ResidueClass:
    parameter: sympy.Symbol
    modulus: int
    residue: int

    @property
    def condition(self) -> sympy.Eq:
        return sympy.Eq(Remainder(self.parameter, self.modulus), self.residue)

    @property
    def name(self) -> Line:
        if self.modulus == 2:
            return prose("{} is odd" if self.residue else "{} is even", self.parameter)
        return maths(self.condition)

    def value(self, expr: sympy.Expr) -> sympy.Expr:
        """Return the expression on this class, with its roundings worked out, still in terms of the parameter."""
        whole = sympy.Dummy(integer=True)
        expr = expr.xreplace({self.parameter: self.modulus * whole + self.residue})
        expr = expr.replace(Remainder, lambda a, b: sympy.expand(a - b * sympy.floor(sympy.expand(a / b))))
        expr = expr.replace(lambda part: isinstance(part, ROUNDINGS), lambda p: p.func(sympy.expand(p.args[0])))
        return sympy.expand(expr.xreplace({whole: (self.parameter - self.residue) / self.modulus}))


def classes_for(exprs: Sequence[sympy.Expr], integers: frozenset[sympy.Symbol]) -> list[ResidueClass] | None:
    """Return the fewest classes of one parameter on which no rounding is left, if a few will do."""
    rounded = {symbol for expr in exprs for part in expr.atoms(*ROUNDINGS) for symbol in part.free_symbols}
    if len(rounded) != 1 or not rounded <= integers:
        return None
    for modulus in range(1, MOST_CLASSES + 1):
        classes = [ResidueClass(next(iter(rounded)), modulus, residue) for residue in range(modulus)]
        if not any(each.value(expr).has(*ROUNDINGS) for each in classes for expr in exprs):
            return classes
    return None
