"""What a theorem is about, and the unknown functions of the state that its answer is made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

from chains._expressions.tree import ONE, TRUE, ZERO, Expr, If, Number, all_of, product_of, sum_of
from chains._rules.symbolic import Move, Source, SymbolicRules


@dataclass(frozen=True)
class Unknown:
    """An unknown is E[total**order, counting only games that end in the event], as a function of the state."""

    order: int
    event: Expr

    @property
    def at_the_end(self) -> Expr:
        return ZERO if self.order else If(self.event, ONE, ZERO)


@dataclass(frozen=True)
class Problem:
    """A problem asks for the chance of ending in `event`, or a moment of the total `cost` (if None, of the steps).

    `is_variance` asks for the central moment of order 2. `assume` narrows the range that the rules assume.
    `source` holds the rules as they were written, if these were made from them.
    """

    rules: SymbolicRules
    assume: Expr = TRUE
    event: Expr | None = None
    cost: str | None = None
    order: int = 1
    is_variance: bool = False
    given: Expr | None = None
    source: Source | None = None

    @property
    def unknowns(self) -> list[Unknown]:
        """Return the unknowns, in an order in which each one's equations use only those before it."""
        given, condition = (TRUE, []) if self.given is None else (self.given, [Unknown(0, self.given)])
        if self.event is not None:
            return [*condition, Unknown(0, all_of([given, self.event]))]
        return [*condition, *(Unknown(order, given) for order in range(1, (2 if self.is_variance else self.order) + 1))]

    def gain(self, unknown: Unknown, earlier: Sequence[Expr], move: Move) -> Expr:
        """Return what a move adds to an unknown: the binomial expansion of (cost + rest)**order, less its last term."""
        cost = ONE if self.cost is None else move.costs.get(self.cost, ZERO)
        lower = [ONE, *earlier] if self.given is None else earlier
        return _expansion(cost, [moment.substituted(move.to) for moment in lower[: unknown.order]], unknown.order)

    def answer(self, starts: Sequence[Expr]) -> Expr:
        """Return the answer, given the values of the unknowns at the start."""
        moments = [ONE, *(starts if self.given is None else (value / starts[0] for value in starts[1:]))]
        if self.event is not None:
            return moments[1]
        if self.is_variance:
            return moments[2] - moments[1] ** 2
        opening = ZERO if self.cost is None else self.rules.opening_costs.get(self.cost, ZERO)
        return moments[-1] if opening == ZERO else _expansion(opening, moments, self.order)


def _expansion(amount: Expr, moments: Sequence[Expr], order: int) -> Expr:
    """Return the terms of E[(amount + rest)**order] for which a moment of the rest is listed."""
    return sum_of(
        product_of([Number(comb(order, j)), *(amount for _ in range(order - j)), moment])
        for j, moment in enumerate(moments)
    )
