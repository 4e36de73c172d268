"""What a derivation from the first-step equations starts with, and what it gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple

import sympy

from analytic._checker.values import CheckedValue
from analytic._proof_text.notation import Notation
from analytic._proof_text.row import Row
from analytic._proof_text.samples import Piece
from chains._documents.blocks import Block, Equation, Line
from chains._expressions.tree import TRUE


class Derived(NamedTuple):
    idea: Line
    blocks: list[Block]


@dataclass(frozen=True)
class FirstStep:
    """The unknown `name` obeys the numbered `equation`, in which the moves add the `gains`, and equals `formula`."""

    notation: Notation
    solved: CheckedValue
    name: type
    formula: sympy.Expr
    gains: list[sympy.Expr]
    equation: str
    row: Row | None
    results: list[Equation] = field(default_factory=list)

    @property
    def is_plain_mean(self) -> bool:
        return self.solved.unknown.order == 1 and self.solved.unknown.event == TRUE

    def result(self, *between: Piece) -> Equation:
        """Return the numbered display of the formula, which the rest of the page refers to."""
        here, formula = self.name(*self.notation.game.variables), self.notation.apart_from_moves(self.formula)
        self.results.append(self.notation.display(here, *between, formula, numbered=True))
        return self.results[-1]
