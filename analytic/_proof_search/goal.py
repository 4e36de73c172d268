"""What a strategy is told, and what it answers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy
from flint import fmpq

from analytic._certificates.views import SympyRow, SympySpace
from analytic._certificates.walk import Walk
from analytic._checker.problem import Problem, Unknown
from analytic._guess.atoms import fresh_index
from analytic._proof_search.budget import Budget
from analytic._proof_search.clock import Clock, find_clock
from analytic._proof_search.invariant import Samples
from analytic._proof_search.solved_games import solved_states
from analytic._quantity.domain import Point
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr


@dataclass(frozen=True)
class Goal:
    """A goal is one unknown of the first-step equations, with all that the search has learnt about its game.

    `formulas` solve the unknowns before this one, and `earlier` holds the same, extended to the end of the game.
    `row` is None unless one variable numbers the states. The `budget` limits guessing, and nothing else.
    """

    problem: Problem
    space: SympySpace
    samples: Samples
    row: SympyRow | None
    formulas: tuple[sympy.Expr, ...]
    earlier: tuple[Expr, ...]
    budget: Budget
    expects_sums: bool

    @property
    def unknown(self) -> Unknown:
        return self.problem.unknowns[len(self.earlier)]

    @property
    def takes_visits(self) -> bool:
        """Tell whether visits may stand in for a value, as they may for the last unknown alone."""
        return len(self.earlier) == len(self.problem.unknowns) - 1

    @cached_property
    def walk(self) -> Walk | None:
        return None if self.row is None else Walk(self.row, self.space.moves)

    @cached_property
    def clock(self) -> Clock | None:
        return find_clock(self.space)

    @cached_property
    def dependent(self) -> dict[sympy.Symbol, sympy.Expr]:
        """Return the variables that, in play, follow from the others."""
        return self.samples.dependent(self.space.game.parameters)

    @cached_property
    def gains(self) -> tuple[Expr, ...]:
        """Return what each move adds to the unknown."""
        return tuple(self.problem.gain(self.unknown, self.earlier, move) for move in self.space.inert.moves)

    @property
    def reward(self) -> sympy.Expr:
        """Return what a step adds to the unknown on average, in a game whose moves have no ranges."""
        return self.space.expectation([*map(as_sympy, self.gains)])

    @property
    def symbols(self) -> tuple[sympy.Symbol, ...]:
        """Return the whole parameters and then the variables, which are the coordinates of `exact`."""
        return *self.samples.domain.integers, *self.space.game.variables

    @cached_property
    def exact(self) -> dict[Point, fmpq]:
        """Return the unknown's value in each state of some small games."""
        return solved_states(self.space, self.samples.domain, self.problem, self.unknown)

    def fresh_index(self, *taken: sympy.Expr) -> sympy.Symbol:
        """Return a letter for a sum that neither the game nor these expressions use."""
        return fresh_index(*self.space.game.parameters, *self.space.game.variables, *taken)


class Proposal(NamedTuple):
    """A proposal is a formula for the answer from each state, or for the visits to it. The checker decides on it.

    Unless it `fits` the exact solves of small games, its failure tells the user nothing, and is not reported.
    """

    formula: sympy.Expr
    is_visits: bool = False
    fits: bool = True


class Strategy(NamedTuple):
    """A strategy is a named way to propose solutions. It proposes nothing for a game that is not of its kind.

    A long shot uses up whatever time it is given, so its running out is no reason to ask the user for more.
    """

    name: str
    propose: Callable[[Goal], Iterator[Proposal]]
    is_long_shot: bool = False
