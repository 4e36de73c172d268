"""Rules as inert trees. The checker reads them, so nothing here may import sympy."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from chains._expressions.tree import FALSE, Call, Expr

Range = tuple[str, Expr, Expr]

OTHERWISE = Call("otherwise", ())
"""The probability of a move that takes what the others leave. It has no value of its own."""


@dataclass(frozen=True)
class Move:
    """One move of the rules. `to` has every variable, and `ranges` the indices of `for_each`, outermost first."""

    to: Mapping[str, Expr]
    probability: Expr
    when: Expr
    ranges: tuple[Range, ...]
    costs: Mapping[str, Expr]

    def substituted(self, values: Mapping[str, Expr]) -> Move:
        """Return the move with values for some names. The values may not mention the index of a range."""
        return Move(
            _table(self.to, values),
            self.probability.substituted(values),
            self.when.substituted(values),
            tuple((index, low.substituted(values), high.substituted(values)) for index, low, high in self.ranges),
            _table(self.costs, values),
        )


@dataclass(frozen=True)
class SymbolicRules:
    """The rules as expression trees. Parameters, variables and the indices of a move all have different names."""

    parameters: tuple[str, ...]
    reals: frozenset[str]
    assume: Expr
    start: Mapping[str, Expr]
    invariant: Expr | None
    until: Expr | None
    moves: tuple[Move, ...]
    opening_costs: Mapping[str, Expr]
    events: Mapping[str, Expr]

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.start)

    @property
    def kinds(self) -> dict[str, str]:
        return {name: "real" if name in self.reals else "integer" for name in self.parameters}

    @property
    def costs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(name for move in self.moves for name in move.costs), *self.opening_costs]))

    def substituted(self, values: Mapping[str, Expr]) -> SymbolicRules:
        """Return the rules with some parameters replaced by expressions in the others."""
        return replace(
            self,
            parameters=tuple(name for name in self.parameters if name not in values),
            reals=self.reals.difference(values),
            assume=self.assume.substituted(values),
            start=_table(self.start, values),
            invariant=None if self.invariant is None else self.invariant.substituted(values),
            until=None if self.until is None else self.until.substituted(values),
            moves=tuple(move.substituted(values) for move in self.moves),
            opening_costs=_table(self.opening_costs, values),
            events=_table(self.events, values),
        )


@dataclass(frozen=True)
class Source:
    """The `rules` as they were written, and the same `moves` with explicit probabilities, for the checker to compare.

    If the rules have weights, `total` is said to be their sum. Where `stop` holds the game is cut short, and its moves
    are not read. The states in which `traps` holds are said to be never in play.
    """

    rules: SymbolicRules
    moves: tuple[Move, ...]
    total: Expr | None = None
    stop: Expr = FALSE
    traps: Expr = FALSE


def _table(table: Mapping[str, Expr], values: Mapping[str, Expr]) -> dict[str, Expr]:
    return {name: expr.substituted(values) for name, expr in table.items()}
