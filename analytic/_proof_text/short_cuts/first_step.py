"""What a derivation from the first-step equations starts with, and what it gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple

import sympy

from analytic._checker.problem import Unknown
from analytic._proof_text.notation import Notation
from analytic._proof_text.row import Row
from analytic._proof_text.samples import Piece
from analytic._proof_text.unknowns import Sought
from chains._documents.blocks import Block, Equation, Line
from chains._expressions.tree import TRUE


class Derived(NamedTuple):
    idea: Line
    blocks: list[Block]
    needs_ending: bool = True


@dataclass(frozen=True)
class FirstStep:
    """What is `sought` obeys the numbered `equation`, and is printed as `formula`."""

    notation: Notation
    sought: Sought
    formula: sympy.Expr
    equation: str
    row: Row | None
    results: list[Equation] = field(default_factory=list)

    @property
    def name(self) -> type:
        return self.sought.name

    @property
    def gains(self) -> list[sympy.Expr]:
        return [*self.sought.gains]

    @property
    def is_plain_mean(self) -> bool:
        return self.sought.checked is not None and self.sought.unknown == Unknown(1, TRUE)

    def result(self, *between: Piece) -> Equation:
        """Return the numbered display of the formula, which the rest of the page refers to."""
        here, formula = (
            self.name(*self.notation.in_play(self.notation.game.variables)),
            self.notation.apart_from_moves(self.formula),
        )
        self.results.append(self.notation.display(here, *between, formula, numbered=True))
        return self.results[-1]
