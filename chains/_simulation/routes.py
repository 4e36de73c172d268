"""The ways to a game's law. Two short cuts are tried first, and the machine takes whatever they leave."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from flint import fmpq

from chains._base.errors import ChainError, TooLarge
from chains._model.explore import Explored, explore
from chains._model.model import Model
from chains._simulation.checking.law import fits
from chains._simulation.experiments.ledger import OverBudget, Unsolved
from chains._simulation.experiments.solving import solve
from chains._simulation.final_tests import final_test
from chains._simulation.results import cost_name, is_number, parts_of
from chains._simulation.running.positions import Position
from chains._simulation.simulation import SimulationSummary, read_simulation

Play = Callable[..., Any]
Reading = tuple[Model, SimulationSummary]
ONE_MOVE = "the chain is one move, from the start to the result"


def read_game(play: Play, args: tuple, kwargs: dict[str, Any], needs_joint_law: bool = True) -> Reading:
    try:
        return by_experiments(play, args, kwargs, is_thrifty=True)
    except Unsolved as unsolved:
        may_be_solved = isinstance(unsolved, OverBudget)
    try:
        with suppress(Unsolved):
            return by_final_test(play, args, kwargs)
        return read_simulation(play, args, kwargs, needs_joint_law=needs_joint_law)
    except TooLarge:
        if may_be_solved:
            with suppress(Unsolved):
                return by_experiments(play, args, kwargs, is_thrifty=False)
        raise


def by_experiments(play: Play, args: tuple, kwargs: dict[str, Any], is_thrifty: bool) -> Reading:
    solution = solve(play, args, kwargs, is_thrifty)
    reading = SimulationSummary(play.__code__.co_name, solution.draws, (), ())
    return _one_move(solution.chances, play, args, kwargs), replace(
        reading, reductions=(*solution.reductions, ONE_MOVE)
    )


def by_final_test(play: Play, args: tuple, kwargs: dict[str, Any]) -> Reading:
    if (test := final_test(play)) is None:
        raise Unsolved
    try:
        model, reading = read_simulation(test.counting, args, kwargs, needs_joint_law=False)
    except ChainError as error:
        if isinstance(error, TooLarge) and not test.others:
            raise  # The game itself has these states, and the counters besides.
        raise Unsolved from error
    reductions = *reading.reductions, f"the last line was applied to the law of {test.count}", ONE_MOVE
    return _one_move(test.chances(model), play, args, kwargs), replace(reading, reductions=reductions)


def _one_move(chances: Mapping[Hashable, fmpq], play: Play, args: tuple, kwargs: dict[str, Any]) -> Model:
    """Return a law as a chain of one move to each result, if the games that CPython plays fit it."""
    if not fits(chances, (play, args, kwargs)):
        raise Unsolved
    names = [Position(0, play.__code__.co_firstlineno, ""), *chances]
    moves = [
        (number, chance, {cost_name(key): part for key, part in parts_of(label).items() if is_number(part)})
        for number, (label, chance) in enumerate(chances.items(), 1)
    ]
    explored = explore(0, lambda _: moves, bool)
    return Model.of(Explored(tuple(names[cast(int, number)] for number in explored.states), explored.table))
