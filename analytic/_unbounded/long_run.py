"""A long-run average, from means: where the game settles, and what it earns between returns to one state there."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

import sympy

from analytic._unbounded.homogeneous import circuits
from analytic._unbounded.levels import up_to
from analytic._unbounded.moment_problem import END, START, MomentProblem, RewardedMove, Unsolved, closed_classes
from analytic._unbounded.moments import Solver
from analytic._unbounded.pattern import Pattern
from analytic._unbounded.surds import tidied
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Scalar

MOST_CLASSES = 12


def long_run(game: MomentProblem, f: Callable[[Hashable], Scalar], solver: Solver) -> sympy.Expr:
    """Return the long-run average of a function of the state. A game that ends stays where it ended."""
    charged = game.charging(lambda state, _: 0 if state is START else f(state))
    pattern = solver.pattern(charged)
    states = up_to(game, pattern.counter, pattern.compared) if pattern.rules else list(pattern.boundary)
    average, elsewhere = sympy.S.Zero, sympy.S.One
    if any(move.target is END for state in (START, *states) for move in game.row(state)):
        last = game.charging(lambda _, move: f(move.target) if game.is_over(move.target) else 0)
        average += solver.moments(last, 1)[1]
        elsewhere -= solver.moments(replace(game, event=lambda _: True), 0)[0]
    for home in _homes(game, pattern, states):
        tour = _tour(game, home)
        length = solver.moments(tour.charging(lambda state, _: int(state is not START)), 1)[1]
        if not length.is_infinite:
            earned = solver.moments(tour.charging(partial(_earning, f, home)), 1)[1]
            chance = sympy.S.One if game.following(START) == [home] else _chance_of_meeting(game, home, solver)
            average, elsewhere = average + chance * earned / length, elsewhere - chance
    elsewhere = tidied(elsewhere)
    if elsewhere == 0:
        return average
    if pattern.is_homogeneous and all(solver.sign(circuit.drift) < 0 for circuit in circuits(pattern)):
        raise Unsolved("It does not drift off, but the states in which it settles were not all found.")
    far = _far_out(pattern, solver)
    return far if far.is_infinite else average + elsewhere * far


def _homes(game: MomentProblem, pattern: Pattern, states: list[Hashable]) -> list[Hashable]:
    """Return the lowest state of each set that the game, once in it, can leave only by climbing for ever."""
    number, level = {state: i for i, state in enumerate(states)}, pattern.counter.level
    top = pattern.compared if pattern.rules else 2 * max(map(level, states), default=0)
    classes = closed_classes(game, states, level, 5 * top // 8, 3 * top // 4)
    homes = [states[i] for i in sorted(min(number[state] for state in part) for part in classes)]
    if len(homes) > MOST_CLASSES:
        raise Unsolved("It may settle in too many different sets of states.")
    return homes


_SETTING_OUT = object()


def _tour(game: MomentProblem, home: Hashable) -> MomentProblem:
    """Return the game that starts from a state and ends when it is back there."""

    def moves(state: Hashable) -> list[RewardedMove]:
        return (
            [RewardedMove(_SETTING_OUT, 1)]
            if state is START
            else list(game.moves(home if state is _SETTING_OUT else state))
        )

    return replace(game, moves=moves, is_over=lambda state: state == home)


def _earning(f: Callable[[Hashable], Scalar], home: Hashable, state: Hashable, move: RewardedMove) -> Scalar:
    return 0 if state is START else f(home if state is _SETTING_OUT else state)


def _chance_of_meeting(game: MomentProblem, home: Hashable, solver: Solver) -> sympy.Expr:
    until = replace(game, is_over=lambda state: state == home or game.is_over(state), event=lambda state: state == home)
    return solver.moments(until.charging(lambda *_: 0), 0)[0]


def _far_out(pattern: Pattern, solver: Solver) -> sympy.Expr:
    """Return the quantity's limit at high levels, where a game that settles nowhere spends all its time."""
    limits = set()
    for rules in pattern.rules.values():
        top, bottom = rules[0].charge.top, rules[0].charge.bottom
        if len(top) > len(bottom):
            limits.add(solver.sign(top[-1]) * sympy.oo)
        else:
            limits.add(to_sympy(top[-1]) if len(top) == len(bottom) else sympy.S.Zero)
    if len(limits) != 1:
        raise Unsolved("It may spend its time at ever higher levels, where the quantity has no one value.")
    return limits.pop()
