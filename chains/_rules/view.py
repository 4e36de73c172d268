"""Rules in sympy, for searching and display. What is played and checked is always the tree."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from chains._documents.blocks import Line
from chains._expressions.from_sympy import as_tree
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr
from chains._rules.named_values import NamedValues
from chains._rules.symbolic import Move, SymbolicRules


@dataclass(frozen=True)
class SympyMove:
    to: Mapping[sympy.Symbol, sympy.Expr]
    probability: sympy.Expr
    when: Boolean
    ranges: tuple[tuple[sympy.Symbol, sympy.Expr, sympy.Expr], ...]
    costs: Mapping[str, sympy.Expr]

    @classmethod
    def of(cls, move: Move) -> SympyMove:
        return cls(
            {sympy.Symbol(name): as_sympy(value) for name, value in move.to.items()},
            as_sympy(move.probability),
            as_sympy(move.when),
            tuple((sympy.Symbol(index), as_sympy(low), as_sympy(high)) for index, low, high in move.ranges),
            _table(move.costs),
        )


class SympyRules:
    """The parts of the rules `inert` in sympy, under the same names. `notes` explain what a rewriting added to them."""

    def __init__(self, inert: SymbolicRules, words: NamedValues | None = None, notes: tuple[Line, ...] = ()) -> None:
        self.words, self.notes = words or NamedValues(), notes
        self.inert, self.kinds, self.costs = inert, inert.kinds, inert.costs
        self.parameters = tuple(map(sympy.Symbol, inert.parameters))
        self.reals = frozenset(map(sympy.Symbol, inert.reals))
        self.variables = tuple(map(sympy.Symbol, inert.variables))
        self.assume = as_sympy(inert.assume)
        self.start = {sympy.Symbol(name): as_sympy(value) for name, value in inert.start.items()}
        self.invariant = None if inert.invariant is None else as_sympy(inert.invariant)
        self.until = None if inert.until is None else as_sympy(inert.until)
        self.moves = tuple(map(SympyMove.of, inert.moves))
        self.opening_costs, self.events = _table(inert.opening_costs), _table(inert.events)

    def worded(self, expr: sympy.Basic, variable: str = "") -> Any:
        """Return a condition, a number or the value of a `variable`, with named values in place of their numbers."""
        if variable not in self.words.values and not any(s.name in self.words.values for s in expr.free_symbols):
            return expr
        return self.words.shown(as_tree(expr), variable)

    def state(self, values: Iterable[sympy.Expr]) -> list[sympy.Expr]:
        """Return the values of the variables, with named values in place of their numbers."""
        return [self.worded(value, name) for name, value in zip(self.inert.variables, values, strict=True)]


def _table(table: Mapping[str, Expr]) -> dict[str, Any]:
    return {name: as_sympy(expr) for name, expr in table.items()}
