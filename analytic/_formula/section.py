"""A formula as a function of one integer, with its other parameters fixed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from analytic._quantity.domain import Domain, Point
from analytic._quantity.scan import sizes_in
from chains import ChainError
from chains._base.errors import TooLarge, Undefined, refuse_unknown
from chains._expressions.evaluate import value_at
from chains._expressions.parser import read_scalar
from chains._numbers.arithmetic import whole
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Scalar, variable


@dataclass(frozen=True)
class Section:
    whole_expr: sympy.Expr
    domain: Domain
    evaluate: Callable[..., sympy.Expr]
    variable: sympy.Symbol
    fixed: Mapping[str, Scalar]
    exceptions: Collection[Point]

    @classmethod
    def of(
        cls,
        expr: sympy.Expr,
        domain: Domain,
        evaluate: Callable[..., sympy.Expr],
        fixed: Mapping[str, Any],
        exceptions: Collection[Point],
    ) -> Section:
        names = [symbol.name for symbol in (*domain.integers, *domain.reals)]
        refuse_unknown("parameter", fixed, names)
        free = [symbol for symbol in domain.integers if symbol.name not in fixed]
        if len(free) != 1:
            integers = ", ".join(domain.names) or "none"
            raise ChainError(
                f"Exactly one integer parameter must be left free; give values to the others ({integers})."
            )
        return cls(
            expr, domain, evaluate, free[0], {name: read_scalar(value) for name, value in fixed.items()}, exceptions
        )

    @property
    def expr(self) -> sympy.Expr:
        return self.whole_expr.xreplace(
            {s: to_sympy(self.fixed[s.name]) for s in self.whole_expr.free_symbols if s.name in self.fixed}
        )

    def require_numbers(self) -> None:
        if others := sorted(map(str, self.expr.free_symbols - {self.variable})):
            raise ChainError(f"That depends on {others[0]}. Give it a value, as in {others[0]}=0.4.")

    def point(self, size: int) -> tuple[int, ...]:
        return tuple(whole(self.fixed.get(name, size)) for name in self.domain.names)

    def admits(self, size: int) -> bool:
        domain = self.domain
        return domain.admits(self.point(size), {k: v for k, v in self.fixed.items() if k not in domain.names})

    def exceptional_sizes(self) -> list[int]:
        """Return the arguments, in order, at which `expr` does not hold."""
        axis = self.domain.integers.index(self.variable)
        return sorted(point[axis] for point in self.exceptions if point == self.point(point[axis]))

    def sizes(self, begin: int | None = None) -> Iterator[int]:
        """Yield the admitted arguments, in order."""
        return sizes_in(self.line, begin)

    @cached_property
    def line(self) -> Domain:
        """Return the range of the one argument."""
        return self.domain.section(self.fixed)

    def __call__(self, size: int) -> sympy.Expr:
        return self.evaluate(**self.fixed, **{self.variable.name: size})


def substituted(expr: sympy.Expr, fixed: Mapping[str, sympy.Expr]) -> sympy.Expr:
    """Put numbers for some symbols. Cases that the others decide are kept, and one that has no value gives nan."""
    swaps = {symbol: fixed[symbol.name] for symbol in expr.free_symbols if symbol.name in fixed}
    if not swaps:
        return expr
    if expr.has(sympy.Piecewise) and isinstance(folded := sympy.piecewise_fold(expr), sympy.Piecewise):
        cases = [(value, condition.xreplace(swaps)) for value, condition in folded.args]
        possible = [(value, condition) for value, condition in cases if condition != sympy.false]
        return sympy.Piecewise(*((substituted(value, fixed), condition) for value, condition in possible))
    values = {s.name: to_scalar(swaps[s]) if s in swaps else variable(s) for s in expr.free_symbols}
    try:
        return value_at(expr, values)
    except Undefined:
        return sympy.nan
    except TooLarge:
        raise
    except ChainError:  # a function of whole numbers still has a symbol in its argument
        return expr.xreplace(swaps)
