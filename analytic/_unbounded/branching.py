"""A population in which all have offspring at once, as a walk in which they take turns.

The walk dies out just when the population does, and makes one move for each individual. That the game
branches is tested by generating functions, at every size up to where tracing shows that its code treats all alike.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from flint import fmpq

from analytic._unbounded.moment_problem import START, MomentProblem, RewardedMove, Unsolved
from analytic._unbounded.pattern import traced
from chains import ChainError
from chains._numbers.ratio import Scalar

EVERY_SIZE, FURTHER_SIZES, LARGEST = 16, (23, 37, 64), 200
PROBE = fmpq(3, 7)
"""Generating functions are compared here."""


def offspring(game: MomentProblem) -> list[RewardedMove] | None:
    """Return the moves from 1, if the state is the size of a population whose members act alike and independently."""
    if not all(type(move.target) is int and move.target >= 0 for move in game.moves(START)):
        return None
    try:
        litter = list(game.moves(1))
        if not all(type(move.target) is int and move.target >= 0 for move in litter) or not game.is_over(0):
            return None
        grows = any(move.target > 1 for move in litter)
        return litter if grows and all(_branches(game, litter, size) for size in range(1, EVERY_SIZE + 1)) else None
    except (ChainError, ArithmeticError, LookupError, ValueError):  # such a size is no state of this game
        return None


def _branches(game: MomentProblem, litter: list[RewardedMove], size: int) -> bool:
    def generating(moves: list[RewardedMove]) -> Scalar:
        return sum(move.chance * PROBE**move.target for move in moves)

    return not game.is_over(size) and generating(list(game.moves(size))) == generating(litter) ** size


def established(game: MomentProblem, litter: list[RewardedMove]) -> list[int]:
    """Return the sizes that were compared: all up to where the game's code treats every size alike, and a few more."""

    def run(size: Any) -> bool:
        return game.is_over(size) or not list(game.moves(size))

    ends, trace = traced(run)
    if ends or trace.settled > LARGEST:
        raise Unsolved(f"It is a branching process at small sizes, but may not be near {trace.settled:,}.")
    sizes = sorted({*range(1, EVERY_SIZE + trace.settled), *FURTHER_SIZES})
    for size in sizes:
        if not _branches(game, litter, size):
            raise Unsolved(f"It is a branching process at small sizes, but not at {size:,}.")
    return sizes


def in_turns(
    game: MomentProblem, litter: list[RewardedMove], sizes: list[int], is_charged: bool
) -> MomentProblem | None:
    """Return the walk, or None if the total matters and is not so much for each parent and for each child."""

    def one_turn(state: Any) -> list[RewardedMove]:
        if state is START:
            return list(game.moves(state))
        return [move._replace(target=state - 1 + move.target) for move in litter]

    walk = replace(game, moves=one_turn, is_over=lambda state: state == 0)
    if not is_charged:
        return walk
    least, most = min(litter, key=lambda move: move.target), max(litter, key=lambda move: move.target)
    per_child = (most.charge - least.charge) * fmpq(1, most.target - least.target or 1)
    per_parent = least.charge - per_child * least.target
    moves = ((size, move) for size in sizes for move in game.moves(size))
    return walk if all(move.charge == per_parent * size + per_child * move.target for size, move in moves) else None


def lasts_for_ever(
    game: MomentProblem, litter: list[RewardedMove], sizes: list[int], sign: Callable[[Scalar], int]
) -> bool:
    """Tell whether every generation is charged the same, and their mean number is infinite.

    It is so unless the mean litter is below 1: at 1, the line outlasts t generations with a chance of order 1/t.
    """
    charges = {move.charge for size in sizes for move in game.moves(size)}
    return len(charges) == 1 and sign(charges.pop()) > 0 and sign(sum(m.chance * m.target for m in litter) - 1) >= 0
