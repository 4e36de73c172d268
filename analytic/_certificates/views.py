"""The checker's facts and states with sympy on the outside, for the search and the page. Neither is trusted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy
from sympy.logic.boolalg import Boolean

from analytic._checker.certificate import Row
from analytic._checker.facts import Facts
from analytic._checker.states import StateSpace
from analytic._checker.steps import Unchecked
from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import NotRational
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr
from chains._numbers.convert import to_sympy
from chains._rules.view import SympyMove, SympyRules


def tree_of(expr: sympy.Basic) -> Expr:
    try:
        return as_tree(sympy.sympify(expr, strict=True))
    except NotRational:
        raise Unchecked(f"{shortened(formula_text(expr))} is beyond what the checker can reason about") from None


def replaced(expr: Expr, old: Expr, new: Expr) -> Expr:
    """Put `new` for every part that is `old`, even inside a sum or a case, where the checker would not."""
    return new if expr == old else expr.mapped(lambda part: replaced(part, old, new))


def trees_of(exprs: Iterable[sympy.Basic]) -> tuple[Expr, ...]:
    return tuple(map(tree_of, exprs))


@dataclass(frozen=True)
class SympyFacts:
    inert: Facts

    @cached_property
    def integers(self) -> frozenset[sympy.Symbol]:
        return frozenset(map(sympy.Symbol, self.inert.integers))

    @cached_property
    def reals(self) -> frozenset[sympy.Symbol]:
        return frozenset(map(sympy.Symbol, self.inert.reals))

    @cached_property
    def hypotheses(self) -> tuple[Boolean, ...]:
        facts = (sympy.to_nnf(as_sympy(fact), False) for fact in self.inert.hypotheses)
        return tuple(part for fact in facts for part in sympy.And.make_args(fact))

    def also(self, *conditions: Boolean) -> SympyFacts:
        return SympyFacts(self.inert.also(*trees_of(conditions)))

    def for_all(self, *variables: sympy.Symbol) -> SympyFacts:
        return SympyFacts(self.inert.for_all(*(variable.name for variable in variables)))

    def between(self, index: sympy.Symbol, low: sympy.Expr, high: sympy.Expr) -> SympyFacts:
        return SympyFacts(self.inert.between(index.name, tree_of(low), tree_of(high)))

    def at(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> SympyFacts:
        return SympyFacts(self.inert.at({symbol.name: tree_of(value) for symbol, value in values.items()}))

    def without_hypotheses(self) -> SympyFacts:
        return SympyFacts(replace(self.inert, hypotheses=()))

    def with_reals(self, symbols: set[sympy.Symbol]) -> SympyFacts:
        names = {symbol.name for symbol in symbols}
        return SympyFacts(replace(self.inert, integers=self.inert.integers - names, reals=self.inert.reals | names))

    def implies(self, condition: Boolean) -> bool:
        return self.inert.implies(tree_of(condition))

    def counterexample(self, condition: Boolean) -> dict[sympy.Symbol, sympy.Expr]:
        """Return a point at which the condition fails, which is empty if none is found."""
        found = self.inert.counterexample(tree_of(condition)) or {}
        return {sympy.Symbol(name): to_sympy(value) for name, value in found.items()}

    def values_within(self, x: sympy.Symbol, reach: int) -> list[int] | None:
        """Return every value that an integer variable may take, if it is sure to stay within `reach` of 0."""
        if not self.implies((x >= -reach) & (x <= reach)):
            return None
        return [value for value in range(-reach, reach + 1) if not self.implies(sympy.Ne(x, value))]

    def decided(self, expr: sympy.Expr) -> sympy.Expr:
        """Return the expression without the cases that the facts settle."""
        tests = [test for test in expr.atoms(sympy.Rel) if test.free_symbols <= self.integers | self.reals]
        swaps = {test: sympy.true for test in tests if self.implies(test)}
        return expr.xreplace(swaps | {test: sympy.false for test in tests if self.implies(~test)})


class SympySpace:
    def __init__(self, inert: StateSpace, game: SympyRules | None = None) -> None:
        self.inert, self.game = inert, game or SympyRules(inert.rules)
        self.parameters, self.playing = SympyFacts(inert.parameters), SympyFacts(inert.playing)
        self.invariant, self.until = as_sympy(inert.invariant), as_sympy(inert.until)
        self.moves = tuple(map(SympyMove.of, inert.moves))

    def expectation(self, gains: Sequence[sympy.Expr]) -> sympy.Expr:
        """Return the mean of the gains, one for each move, in a game whose moves have no ranges."""
        pairs = zip(self.moves, gains, strict=True)
        return sympy.Add(*(sympy.Piecewise((move.probability * gain, move.when), (0, True)) for move, gain in pairs))


@dataclass(frozen=True)
class SympyRow:
    """The checker's row of states, in sympy: `index` runs from `low` to `high`, and fixes the other variables."""

    index: sympy.Symbol
    low: sympy.Expr
    high: sympy.Expr
    others: Mapping[sympy.Symbol, sympy.Expr]

    @classmethod
    def of(cls, row: Row) -> SympyRow:
        others = {sympy.Symbol(name): as_sympy(value) for name, value in row.others.items()}
        return cls(sympy.Symbol(row.index), as_sympy(row.low), as_sympy(row.high), others)

    @property
    def inert(self) -> Row:
        others = {variable.name: tree_of(value) for variable, value in self.others.items()}
        return Row(self.index.name, tree_of(self.low), tree_of(self.high), others)

    def at(self, expr: sympy.Expr, place: sympy.Expr) -> sympy.Expr:
        """Return a function of the state at one place in the row."""
        return expr.xreplace(self.others).xreplace({self.index: place})

    def facts(self, space: SympySpace) -> SympyFacts:
        """Return what is known of the parameters and of an index that lies in the row."""
        return space.parameters.between(self.index, self.low, self.high)
