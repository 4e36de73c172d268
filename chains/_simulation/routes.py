"""The two ways to a game's law: by its experiments where that gains, and otherwise by the machine."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from chains._base.errors import TooLarge
from chains._model.explore import Explored, explore
from chains._model.model import Model
from chains._simulation.checking.law import fits
from chains._simulation.experiments.ledger import OverBudget, Unsolved
from chains._simulation.experiments.solving import solve
from chains._simulation.results import cost_name, is_number, parts_of
from chains._simulation.running.positions import Position
from chains._simulation.simulation import SimulationSummary, read_simulation


def read_game(
    play: Callable[..., Any], args: tuple, kwargs: dict[str, Any], needs_joint_law: bool = True
) -> tuple[Model, SimulationSummary]:
    try:
        return by_experiments(play, args, kwargs, is_thrifty=True)
    except Unsolved as unsolved:
        may_be_solved = isinstance(unsolved, OverBudget)
    try:
        return read_simulation(play, args, kwargs, needs_joint_law=needs_joint_law)
    except TooLarge as error:
        if not may_be_solved:
            raise
        try:
            return by_experiments(play, args, kwargs, is_thrifty=False)
        except Unsolved:
            raise error from None


def by_experiments(
    play: Callable[..., Any], args: tuple, kwargs: dict[str, Any], is_thrifty: bool
) -> tuple[Model, SimulationSummary]:
    """Return the game as a chain of one move, to each of its results."""
    solution = solve(play, args, kwargs, is_thrifty)
    if not fits(solution.chances, (play, args, kwargs)):
        raise Unsolved
    names = [Position(0, play.__code__.co_firstlineno, ""), *solution.chances]
    moves = [
        (number, chance, {cost_name(key): part for key, part in parts_of(label).items() if is_number(part)})
        for number, (label, chance) in enumerate(solution.chances.items(), 1)
    ]
    explored = explore(0, lambda _: moves, bool)
    model = Model.of(Explored(tuple(names[number] for number in explored.states), explored.table))
    return model, SimulationSummary(play.__code__.co_name, solution.draws, (), (), reductions=solution.reductions)
