"""The rules make a finite Markov chain that is sure to end. So I - Q is invertible: a solution is the solution."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import sympy

from analytic._checker.arena import Arena, at_either_end, within
from analytic._checker.facts import Unchecked, Witness, put, step
from analytic._checker.identities import require_equal


def check_finite(arena: Arena, bounds: Mapping[sympy.Symbol, tuple[sympy.Expr, sympy.Expr]]) -> None:
    with step("the states are finitely many"):
        for variable in arena.game.variables:
            if variable not in bounds:
                raise Unchecked(f"no bounds on {variable} follow from the invariant")
            low, high = bounds[variable]
            arena.parameters.require_defined(low)
            arena.parameters.require_defined(high)
            arena.playing.require((low <= variable) & (variable <= high))


def check_total_probability(arena: Arena, partial_sums: Sequence[sympy.Expr]) -> None:
    with step("probabilities sum to 1"):
        require_equal(arena.playing, sympy.S.One, *arena.expectation([sympy.S.One] * len(arena.moves), partial_sums))
        if arena.game.until is None:  # a last state has no moves, or a loop of probability 1
            for move in (move for move in arena.moves if move.ranges):
                within(arena.ended, move).also(move.when).require(sympy.Eq(move.probability, 0))
            loops = [sympy.Piecewise((m.probability, m.when), (0, True)) for m in arena.moves if not m.ranges]
            arena.ended.require(sympy.Eq(sympy.Add(*loops), 0) | sympy.Eq(sympy.Add(*loops), 1))


def check_rank(arena: Arena, rank: sympy.Expr) -> None:
    """Among finitely many states the rank cannot fall for ever, so from each there is a way to the end."""
    with step("the game ends"):
        arena.playing.require_defined(rank)
        if not isinstance(rank, sympy.Expr) or rank.has(sympy.Sum):
            raise Unchecked("the rank must be a number, written without sums")
        if (witness := where_stuck(arena, rank)) is not None and not _falls_on_average(arena, rank):
            raise Unchecked("there may be a state in which no move lowers the rank or ends the game", witness)


def where_stuck(arena: Arena, rank: sympy.Expr) -> Witness | None:
    ways = []
    for move in arena.moves:
        progress = put(arena.until, move.to) | (put(rank, move.to) < rank)
        ways.append(at_either_end(move, move.when & (move.probability > 0) & progress))
    return arena.playing.counterexample(sympy.Or(*ways))


def _falls_on_average(arena: Arena, rank: sympy.Expr) -> bool:
    """Then some move lowers it or ends the game, provided that the probabilities sum to 1."""
    after = [put(sympy.Piecewise((0, arena.until), (rank, True)), move.to) for move in arena.moves]
    with suppress(Unchecked):
        require_equal(arena.playing, rank - 1, *arena.expectation(after, ()))
        return True
    return False
