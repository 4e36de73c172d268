"""The clock of a game that has a fixed number of steps, and the final value that is asked about."""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import sympy

from analytic._certificates.views import SympySpace, tree_of
from analytic._checker.normal_form import normal
from analytic._checker.problem import Problem, Unknown
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import TRUE, ZERO, Expr, Neg


class Clock(NamedTuple):
    """A clock is a variable that every move changes by `step`, and the game ends when it shows `end`."""

    variable: sympy.Symbol
    step: int
    end: sympy.Expr

    @property
    def left(self) -> sympy.Expr:
        """Return the number of moves still to come."""
        return self.step * (self.end - self.variable)


def find_clock(space: SympySpace, may_end_early: bool = False) -> Clock | None:
    for t in space.game.variables:
        steps = {sympy.expand(move.to[t] - t) for move in space.moves}
        for test in sorted(space.until.atoms(sympy.Rel), key=str) if steps in ({1}, {-1}) else ():
            form = sympy.expand(test.lhs - test.rhs)
            if form.coeff(t) not in (1, -1):
                continue
            root = sympy.expand(t - form / form.coeff(t))
            for end in () if root.has(*space.game.variables) else (root, root + 1, root - 1):
                clock, on_time = Clock(t, int(min(steps)), end), tree_of(sympy.Eq(t, end))
                if space.inert.ended.implies(on_time) or (may_end_early and space.playing.implies(clock.left >= 1)):
                    return clock
    return None


def final_value(space: SympySpace, problem: Problem) -> Expr | None:
    """Return the function of the state whose change is all that each move charges, if there is one."""
    moves = space.inert.moves
    costs = [move.costs.get(problem.cost or "", ZERO) for move in moves]
    for final in dict.fromkeys(part.parts[0] for cost in costs for part in cost.walk() if isinstance(part, Neg)):
        changes = (final.substituted(move.to) - final for move in moves)
        if all(normal(cost - change) == ZERO for cost, change in zip(costs, changes, strict=True)):
            return final
    return None


def through_final_means(
    space: SympySpace, problem: Problem, unknown: Unknown, mean: Callable[[sympy.Expr], sympy.Expr | None]
) -> sympy.Expr | None:
    """Return an unknown that depends on the last state alone, given the mean of any function of that state."""
    inside = sympy.Piecewise((1, as_sympy(unknown.event)), (0, True))
    if not unknown.order:
        return mean(inside)
    if (found := final_value(space, problem)) is None:
        return None
    final, order = as_sympy(found), unknown.order
    means = [mean(final**j * inside) if j or unknown.event != TRUE else sympy.S.One for j in range(order + 1)]
    if None in means:
        return None
    return sympy.Add(*(comb(order, j) * (-final) ** (order - j) * moment for j, moment in enumerate(means)))
