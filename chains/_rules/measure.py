"""What a total of a puzzle counts, where that is more than one cost."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from chains._documents.blocks import Line, joined
from chains._documents.values import maths
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ONE, ZERO, Expr, product_of, sum_of

_AMOUNTS = ("winnings", "earnings", "takings", "savings")
"""Plurals that name an amount, and not things to count."""


class Event(NamedTuple):
    """An event, or a quantity read off a state. Its `name` is empty if it has none.

    The `condition` is in the puzzle's own terms: an expression tree for Rules, and otherwise whatever a Chain takes.
    """

    name: str
    condition: Any


@dataclass(frozen=True)
class Term:
    """A term is one part of a total, with its factor. `kind` is the chain's method that gives it.

    `of` is that method's argument: nothing, a cost's name, or an Event.
    """

    kind: Literal["steps", "total", "final", "highest", "lowest"]
    of: Any = None
    factor: Expr = ONE

    @property
    def is_charged(self) -> bool:
        return self.kind in ("steps", "total")


@dataclass(frozen=True)
class Measure:
    """A measure is a constant plus each term times its factor. Both may name parameters."""

    terms: tuple[Term, ...]
    constant: Expr = ZERO

    @classmethod
    def of_cost(cls, cost: str | None) -> Measure:
        return cls((Term("steps") if cost is None else Term("total", cost),))

    @property
    def lone(self) -> Term | None:
        """Return the one term, if the measure is nothing more."""
        bare = len(self.terms) == 1 and self.constant == ZERO and self.terms[0].factor == ONE
        return self.terms[0] if bare else None

    def plus(self, other: Measure) -> Measure:
        return Measure((*self.terms, *other.terms), sum_of([self.constant, other.constant]))

    def times(self, scale: Expr) -> Measure:
        terms = tuple(replace(term, factor=product_of([scale, term.factor])) for term in self.terms)
        return Measure(terms, ZERO if self.constant == ZERO else scale * self.constant)

    def substituted(self, values: Mapping[str, Expr], quantity_at: Callable[[Any], Any]) -> Measure:
        terms = tuple(
            Term(term.kind, term.of if term.is_charged else quantity_at(term.of), term.factor.substituted(values))
            for term in self.terms
        )
        return Measure(terms, self.constant.substituted(values))

    def phrase(self, shown: Callable[[Any], Line]) -> Line:
        """Return words for the measure that can follow "the". `shown` words a quantity."""

        def part(term: Term) -> Line:
            if term.is_charged:
                return total_named(term.of)
            return f"{term.kind} value of ", shown(term.of)

        if self.lone:
            return part(self.lone)
        parts: list[Line] = [
            ("the ", part(term)) if term.factor == ONE else (maths(as_sympy(term.factor)), " times the ", part(term))
            for term in self.terms
        ]
        if self.constant != ZERO:
            parts.append(maths(as_sympy(self.constant)))
        return ("sum of " if parts[1:] else "value of ", joined(parts, last=" and "))


def total_named(cost: str | None) -> str:
    """Return words for the total of a cost, or of the steps, that can follow "the"."""
    name = "steps" if cost is None else cost
    if name in ("result", "total", "count"):
        return name
    if name in _AMOUNTS:
        return f"total {name}"
    is_plural = (name.endswith("s") and not name.endswith("ss")) or name in ("people", "children", "dice")
    return (
        f"number of {name}"
        if is_plural
        else f"total {name}"
        if name.isalpha() and name.islower() and len(name) > 2
        else f"total of “{name}”"
    )
