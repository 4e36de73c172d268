"""Sums along a diagonal of Pascal's triangle, which solve recurrences of three terms whatever their roots are.

D(m), the sum of C(m - s k, k) x^k over k, is D(m - 1) + x D(m - 1 - s) for m >= 1. With s = x = 1 it is a Fibonacci
number. The chance of no run of s successes is de Moivre's difference of two such sums.
"""

from typing import NamedTuple

import sympy


class Diagonal(NamedTuple):
    """A diagonal is the term C(top - slope index, index) ratio^index."""

    top: sympy.Expr
    slope: int
    ratio: sympy.Expr
    index: sympy.Symbol

    @classmethod
    def of(cls, term: sympy.Expr, index: sympy.Symbol) -> "Diagonal | None":
        binomials = [factor for factor in sympy.Mul.make_args(term) if isinstance(factor, sympy.binomial)]
        if len(binomials) != 1 or binomials[0].args[1] != index:
            return None
        top, power = sympy.expand(binomials[0].args[0]), term / binomials[0]
        ratio, slope = power.xreplace({index: 1}), -top.coeff(index)
        if not slope.is_Integer or slope < 1 or sympy.powsimp(power / ratio**index, force=True) != 1:
            return None
        return cls(top.xreplace({index: 0}), int(slope), ratio, index)

    def term(self, lower: int = 0) -> sympy.Expr:
        """Return the term of the sum that lies so many rows higher in the triangle."""
        return sympy.binomial(self.top - lower - self.slope * self.index, self.index) * self.ratio**self.index

    @property
    def leftover(self) -> sympy.Expr:
        """Return the partial sums of D(m) - D(m - 1) - x D(m - 1 - s), which telescopes by Pascal's rule."""
        return -self.ratio * self.term(1 + self.slope)
