"""The clock of a game or a loop that has a fixed number of steps, and the final value that is asked about."""

from collections.abc import Callable, Iterator, Sequence
from math import comb
from typing import NamedTuple

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympySpace, tree_of
from analytic._checker.normal_form import normal
from analytic._checker.problem import Problem, Unknown
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import TRUE, ZERO, Expr, Neg
from chains._rules.view import SympyMove, SympyRules


class Clock(NamedTuple):
    """A clock is a variable that every move changes by `step`, and the game ends when it shows `end`."""

    variable: sympy.Symbol
    step: int
    end: sympy.Expr

    @property
    def left(self) -> sympy.Expr:
        """Return the number of moves still to come."""
        return self.step * (self.end - self.variable)


class Loop(NamedTuple):
    """A loop is the part of a game where its `stage` holds. Its `rounds` move the clock, and its `exits` lead on.

    Both are given by the numbers of the moves. A part without rounds has no clock.
    """

    stage: dict[sympy.Symbol, sympy.Expr]
    clock: Clock | None
    rounds: tuple[int, ...]
    exits: tuple[int, ...]

    @property
    def condition(self) -> Boolean:
        return sympy.And(*(sympy.Eq(x, value) for x, value in self.stage.items()))


def find_clock(space: SympySpace, may_end_early: bool = False) -> Clock | None:
    for clock in _clocks(space.moves, space.until):
        if not clock.end.has(*space.game.variables) and (
            space.inert.ended.implies(tree_of(sympy.Eq(clock.variable, clock.end)))
            or (may_end_early and space.playing.implies(clock.left >= 1))
        ):
            return clock
    return None


def _clocks(moves: Sequence[SympyMove], tests: sympy.Basic) -> Iterator[Clock]:
    """Yield the variables that count these moves, each with the values at which one of the tests may turn."""
    for t in moves[0].to if moves else ():
        steps = {sympy.expand(move.to[t] - t) for move in moves}
        for test in sorted(tests.atoms(sympy.Rel), key=str) if steps in ({1}, {-1}) else ():
            form = sympy.expand(test.lhs - test.rhs)
            if form.coeff(t) in (1, -1) and not (root := sympy.expand(t - form / form.coeff(t))).has(t):
                yield from (Clock(t, int(min(steps)), end) for end in (root, root + 1, root - 1))


def stage_values(game: SympyRules) -> Iterator[tuple[sympy.Symbol, list[sympy.Expr]]]:
    """Yield each variable that moves only keep or set to a number, as they do a stage, with its values in order."""
    for x, first in game.start.items():
        values = {first, *(move.to[x] for move in game.moves)} - {x}
        if len(values) > 1 and all(value.is_Integer for value in values):
            yield x, sorted(values)


def find_loops(space: SympySpace) -> list[Loop]:
    """Return the loops of a game that plays them one after another, each for a fixed number of rounds."""
    for x, values in stage_values(space.game):
        loops = [_loop(space, x, value) for value in values if not space.playing.implies(sympy.Ne(x, value))]
        if len(found := [loop for loop in loops if loop is not None]) == len(loops):
            return found
    return []


def _loop(space: SympySpace, x: sympy.Symbol, value: sympy.Expr) -> Loop | None:
    moves, here = space.moves, space.playing.also(sympy.Eq(x, value))
    leads = {i: move.to[x].xreplace({x: value}) for i, move in enumerate(moves) if not here.implies(~move.when)}
    if any(target < value for target in leads.values()):
        return None
    rounds, exits = (tuple(i for i in leads if (leads[i] == value) == stays) for stays in (True, False))
    if not rounds:
        return Loop({x: value}, None, rounds, exits)
    leaves = sympy.Or(space.until, *(moves[i].when for i in exits))
    last = space.parameters.for_all(*space.game.variables).also(space.invariant, sympy.Eq(x, value), leaves)
    for clock in _clocks([moves[i] for i in rounds], leaves):
        is_fixed = all(clock.end.xreplace(moves[i].to) == clock.end for i in rounds)
        if is_fixed and last.implies(sympy.Eq(clock.variable, clock.end)):
            return Loop({x: value}, clock, rounds, exits)
    return None


def by_loop(loops: Sequence[Loop], values: Sequence[sympy.Expr]) -> sympy.Expr:
    """Return the function of the state that has one of the values in each loop."""
    cases = zip(values, [*(loop.condition for loop in loops[:-1]), True], strict=True)
    return sympy.Piecewise(*cases)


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
