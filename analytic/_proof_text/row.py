"""A game with one variable, seen as a row of states with the chance of each next state."""

from __future__ import annotations

from dataclasses import dataclass

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.check import Derivation
from analytic._proof_text.notation import Notation
from analytic._proof_text.simplify import evident, put
from chains._expressions.to_sympy import as_sympy

Chances = dict[sympy.Expr, sympy.Expr]


@dataclass(frozen=True)
class Row:
    """The states in play are just those where `x` runs from `low` to `high`."""

    x: sympy.Symbol
    low: sympy.Expr
    high: sympy.Expr
    notation: Notation

    @classmethod
    def of(cls, derivation: Derivation, notation: Notation) -> Row | None:
        game, space, bounds = notation.game, notation.space, getattr(derivation.certificate, "bounds", {})
        if game.variables[1:] or game.words.values or not bounds or any(move.ranges for move in game.moves):
            return None
        low, high = map(as_sympy, bounds[game.variables[0].name])
        row = cls(game.variables[0], low, high, notation)
        return row if row.facts.implies(space.invariant & ~space.until) else None

    @property
    def facts(self) -> SympyFacts:
        return self.notation.space.parameters.between(self.x, self.low, self.high)

    def at(self, expr: sympy.Expr, place: sympy.Expr) -> sympy.Expr:
        return put(expr, {self.x: place})

    def ends(self, way: int) -> tuple[sympy.Expr, ...]:
        """Return the first and the last state, for a walk in this direction."""
        return (self.low, self.high)[::way]

    def mean(self, amounts: list[sympy.Expr], where: SympyFacts) -> sympy.Expr | None:
        """Return the mean of the amounts, one for each move, if the same moves apply wherever the facts hold."""
        pairs = zip(self.notation.game.moves, amounts, strict=True)
        terms = (evident(where, m.probability * amount) for m, amount in pairs if where.implies(m.when))
        return self.notation.neat(sympy.factor(sum(terms)), where) if self._is_settled(where) else None

    def chances(self, where: SympyFacts) -> Chances:
        """Return the chance of each next state, which is empty unless the same moves apply wherever the facts hold."""
        chances: Chances = {}
        for move in self.notation.game.moves if self._is_settled(where) else ():
            if where.implies(move.when):
                target = sympy.expand(evident(where, move.to[self.x]))
                chances[target] = chances.get(target, 0) + evident(where, move.probability)
        chances = {target: self.notation.neat(chance, where) for target, chance in chances.items()}
        return {target: chance for target, chance in chances.items() if chance != 0}

    def chances_at(self, place: sympy.Expr) -> Chances:
        there = self.notation.space.parameters.for_all(self.x).also(sympy.Eq(self.x, place))
        chances: Chances = {}
        for target, chance in self.chances(there).items():
            target = sympy.expand(self.at(target, place))
            chances[target] = sympy.factor(chances.get(target, 0) + self.at(chance, place))
        return {target: chance for target, chance in chances.items() if chance != 0}

    def _is_settled(self, where: SympyFacts) -> bool:
        return all(where.implies(move.when) or where.implies(~move.when) for move in self.notation.game.moves)
