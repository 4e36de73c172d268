"""A formula as a function of one integer, with its other parameters fixed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import sympy

from analytic._formula import Formula
from chains import ChainError
from chains._errors import unknown_name
from chains._exact.convert import to_scalar, to_sympy
from chains._exact.ratio import Scalar
from chains._notation.evaluate import whole

LONGEST_GAP = 20_000


@dataclass(frozen=True)
class Section:
    formula: Formula
    variable: sympy.Symbol
    fixed: Mapping[str, Scalar]

    @classmethod
    def of(cls, formula: Formula, fixed: Mapping[str, Any]) -> Section:
        names = [symbol.name for symbol in formula.parameters]
        for name in fixed.keys() - set(names):
            raise unknown_name("parameter", name, names)
        free = [symbol for symbol in formula._domain.integers if symbol.name not in fixed]
        if len(free) != 1:
            integers = ", ".join(formula._domain.names) or "none"
            raise ChainError(
                f"Exactly one integer parameter must be left free; give values to the others ({integers})."
            )
        return cls(formula, free[0], {name: to_scalar(value) for name, value in fixed.items()})

    @property
    def expr(self) -> sympy.Expr:
        return self.formula.expr.xreplace(
            {s: to_sympy(self.fixed[s.name]) for s in self.formula.parameters if s.name in self.fixed}
        )

    def require_numbers(self) -> None:
        if others := sorted(map(str, self.expr.free_symbols - {self.variable})):
            raise ChainError(f"That depends on {others[0]}. Give it a value, as in {others[0]}=0.4.")

    def point(self, size: int) -> tuple[int, ...]:
        return tuple(whole(self.fixed.get(name, size)) for name in self.formula._domain.names)

    def admits(self, size: int) -> bool:
        domain = self.formula._domain
        return domain.admits(self.point(size), {k: v for k, v in self.fixed.items() if k not in domain.names})

    def sizes(self, begin: int | None = None) -> Iterator[int]:
        """The admitted arguments, in order."""
        last = begin if begin is not None else -LONGEST_GAP // 2 if self.formula._domain.signed else 0
        for size in count(last):
            if self.admits(size):
                last = size
                yield size
            elif size - last > LONGEST_GAP:
                return

    def __call__(self, size: int) -> sympy.Expr:
        return self.formula(**self.fixed, **{self.variable.name: size})
