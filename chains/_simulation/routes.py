"""The ways to a game's law. Two short cuts are tried first, and the machine takes whatever they leave."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

from flint import fmpq

from chains._base.errors import ChainError, TooLarge
from chains._base.limits import limits, limits_in_force
from chains._model.model import Model
from chains._simulation.checking.law import fits
from chains._simulation.experiments.ledger import Endless, OverBudget, Unsolved
from chains._simulation.experiments.solving import solve
from chains._simulation.experiments.waits import Counting, Outline
from chains._simulation.final_tests import final_test
from chains._simulation.simulation import SimulationSummary, read_simulation

Play = Callable[..., Any]
Reading = tuple[Model, SimulationSummary]
TRIAL_MOVES = 1000
"""The machine has so many moves to find a game small, before long work is done on its experiments."""
ROUGH_WORK = 5000
ONE_MOVE = "the chain is one move, from the start to the result"


def read_game(play: Play, args: tuple, kwargs: dict[str, Any], needs_joint_law: bool = True) -> Reading:
    @cache
    def by_machine(may_wait: bool) -> Reading:
        with suppress(Unsolved):
            return by_final_test(play, args, kwargs, may_wait)
        return read_simulation(play, args, kwargs, needs_joint_law=needs_joint_law)

    try:
        return by_experiments(play, args, kwargs, is_thrifty=True, machine=partial(by_machine, False))
    except Unsolved as unsolved:
        reason = type(unsolved)
    try:
        return by_machine(reason is Endless)
    except TooLarge:
        if reason is OverBudget:
            with suppress(Unsolved):
                return by_experiments(play, args, kwargs, is_thrifty=False)
        raise


def by_experiments(
    play: Play, args: tuple, kwargs: dict[str, Any], is_thrifty: bool, machine: Callable[[], Reading] | None = None
) -> Reading:
    def is_small() -> bool:
        with suppress(TooLarge), limits(moves=min(TRIAL_MOVES, limits_in_force().moves)):
            return bool(machine() if machine else read_simulation(play, args, kwargs, needs_joint_law=False))
        return False

    solution = solve(play, args, kwargs, is_thrifty, is_small if is_thrifty else None)
    model = _checked_chain(solution.chances, (play, args, kwargs), solution.work)
    waits = [result.wait for result in solution.chances if type(result) is Counting]
    variables = tuple(dict.fromkeys(name for wait in waits for name in wait.variables))
    counters = tuple(dict.fromkeys(wait.counter for wait in waits))
    reductions = solution.reductions if waits else (*solution.reductions, ONE_MOVE)
    return model, SimulationSummary(play.__code__.co_name, solution.draws, variables, counters, reductions=reductions)


def by_final_test(play: Play, args: tuple, kwargs: dict[str, Any], may_wait: bool = False) -> Reading:
    """Apply the last line to the law of a counter. If that `may_wait` for ever, its experiments are tried first."""
    if (test := final_test(play)) is None:
        raise Unsolved
    found = None
    with suppress(Unsolved):
        found = by_experiments(test.counting, args, kwargs, is_thrifty=True) if may_wait else None
    try:
        model, reading = found or read_simulation(test.counting, args, kwargs, needs_joint_law=False)
    except ChainError as error:
        if isinstance(error, TooLarge) and not test.others:
            raise  # The game itself has these states, and the counters besides.
        raise Unsolved from error
    reductions = *reading.reductions, f"the last line was applied to the law of {test.count}", ONE_MOVE
    law = _checked_chain(test.chances(model), (play, args, kwargs), len(model.table.targets))
    return law, replace(reading, reductions=reductions)


def _checked_chain(chances: Mapping[Hashable, fmpq], call: tuple[Play, tuple, dict[str, Any]], work: int) -> Model:
    """Return the chain of a law, if the games that CPython plays fit it."""
    outline = Outline(chances, call[0].__code__.co_firstlineno)
    if not fits(outline.rough_law(ROUGH_WORK + work // 4), call, work):
        raise Unsolved
    return outline.model()
