"""A game's moves, seen as the steps of a walk along a row of states."""

from collections.abc import Sequence

import sympy

from analytic._certificates.views import SympyRow
from chains._rules.view import SympyMove


class Walk:
    """A walk has `shifts`, which say move by move how far the row's index changes."""

    def __init__(self, row: SympyRow, moves: Sequence[SympyMove]) -> None:
        self.row, self.moves = row, moves
        self.shifts = [sympy.expand(move.to[row.index].xreplace(row.others) - row.index) for move in moves]
        self.has_ranges = any(move.ranges for move in moves)

    def shifts_only_by(self, *amounts: sympy.Expr | int) -> bool:
        return not self.has_ranges and set(self.shifts) <= set(amounts)

    def moves_by(self, amount: sympy.Expr | int) -> list[SympyMove]:
        return [move for move, shift in zip(self.moves, self.shifts, strict=True) if shift == amount]

    def chance(self, amount: sympy.Expr | int) -> sympy.Expr:
        """Return the probability of a shift, counting each move only in the states that allow it."""
        return sympy.Add(*(sympy.Piecewise((m.probability, m.when), (0, True)) for m in self.moves_by(amount)))

    def plain_chance(self, amount: sympy.Expr | int) -> sympy.Expr:
        """Return the probability of a shift, as if every state allowed every move."""
        return sympy.Add(*(move.probability for move in self.moves_by(amount)))
