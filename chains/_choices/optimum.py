"""Best play for an aim: which states are settled by the shape of the game alone, and the values of the rest."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import sympy
from flint import fmpq

from chains._base.errors import ChainError, unknown_name
from chains._choices.induction import BackwardInduction
from chains._choices.process import DecisionProcess
from chains._documents.names import listed, quoted, state_name
from chains._model.model import Model
from chains._model.table import Cost, Table
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Scalar, divide
from chains._solvers.matrix import SMALL_INTEGER, by_row, dot, has_symbols, packed

NAMED_GOALS = 3

Value: TypeAlias = Scalar | sympy.Expr
"""A rational number, or sympy's oo or -oo."""


@dataclass(frozen=True)
class Aim:
    """The most or the least of a chance of ending in the `goals`, or else of a `cost`, which is None for steps.

    If play `may_go_on` for ever, it has the total that it comes to rest at or runs off to. If not, it is ruled out.
    """

    maximise: bool
    cost: str | None = None
    goals: frozenset | None = None
    event_name: str = ""
    label: str | None = None
    may_go_on: bool = False

    @classmethod
    def of(cls, process: DecisionProcess, maximise: bool, cost: Any, event: Any) -> Aim:
        if event is None:
            if cost is not None and (not isinstance(cost, str) or cost not in process.stored.costs):
                error = unknown_name("cost", cost, process.stored.costs)
                raise ChainError(f"{error} For the chance of an ending, write event=... (--event).")
            return cls(maximise, cost)
        if cost is not None:
            raise ChainError("Give a cost or an event, not both: a strategy is best for one aim.")
        goals = list(compress(process.states, process.naming.mask(event, process.ended)))
        if isinstance(event, str):
            return cls(maximise, None, frozenset(goals), quoted(event), event)
        name = " or ".join(map(quoted, goals)) if 1 <= len(goals) <= NAMED_GOALS else "the event"
        return cls(maximise, None, frozenset(goals), name)


@dataclass(frozen=True, eq=False)
class OptimalPlay:
    """Each state's value and a choice that attains it.

    `endless` marks the states from which the game cannot be made to end, where a total has no finite value.
    """

    process: DecisionProcess
    aim: Aim
    values: list[Value]
    policy: np.ndarray
    endless: np.ndarray
    has_loops: bool = False

    @cached_property
    def value(self) -> Value:
        start = self.process.stored.start
        return self._mean(list(start.values()), list(start))

    @property
    def cannot_end(self) -> bool:
        """Tell whether the start is among the `endless` states."""
        return bool(self.endless[list(self.process.stored.start)].any())

    @cached_property
    def model(self) -> Model:
        return self.process.under(self.policy)

    def worth(self, choice: int) -> Value:
        """Return the value of making this choice once, and playing as well as possible afterwards."""
        table, row = self.process.stored, self.process.row(choice)
        moves = slice(table.offsets[row], table.offsets[row + 1])
        weights = table.weights[moves].tolist()
        later = self._mean(weights, table.targets[moves].tolist())
        if is_infinite(later):
            return later
        if self.aim.goals is None:
            later += dot(weights, [self._cost.amounts[code] for code in self._cost.codes[moves].tolist()])
        return divide(later, table.totals.item(row))

    @cached_property
    def _cost(self) -> Cost:
        return self.process.stored.cost(self.aim.cost)

    def ties(self, state: int) -> list[int]:
        """Return the choices that are worth the state's value."""
        value = self.values[state]
        return [c for c in self.process.choices(state) if c == self.policy[state] or _same(self.worth(c), value)]

    def _mean(self, weights: list[Scalar], states: list[int]) -> Value:
        values = [self.values[state] for state in states]
        infinite = [state for state, value in zip(states, values, strict=True) if is_infinite(value)]
        if infinite:  # no gain makes up for a game that does not end
            return self.values[max(infinite, key=self.endless.item)]
        return dot(weights, values)


def is_infinite(value: Value) -> bool:
    return value is sympy.oo or value is sympy.S.NegativeInfinity


def _same(left: Value, right: Value) -> bool:
    return left is right if is_infinite(left) or is_infinite(right) else left == right


def best_play(process: DecisionProcess, aim: Aim, must_end: bool | None) -> OptimalPlay:
    """Return the optimum, among strategies that are sure to end the game or among those that may go on for ever too.

    If `must_end` does not say which, the two must have the same value, or only one of them any strategy at all.
    The one exception is a game that can always be ended, in which stalling gives just 0 or only avoids costs.
    """
    ending = optimise(process, aim)
    if must_end or aim.goals is not None or process.opponent.any():
        return ending
    free = replace(aim, may_go_on=True)
    if not (ending.endless.any() or _may_gain_by_stalling(ending)):
        return ending if must_end is None else replace(ending, aim=free)
    best = optimise(process, free)
    is_idle = _same(best.value, 0) or not _charging(process, aim, is_gain=True).any()
    if must_end is None and is_idle and not ending.endless.any():
        return ending  # To wait for ever, with nothing won, is not to play at all.
    if must_end is None and not ending.cannot_end and not _same(best.value, ending.value):
        table = best.model.table
        stuck = listed(compress(process.states, ~process.ended & table.reachable & ~table.transient))
        raise ChainError(
            f"The best mean {aim.cost or 'steps'} is {to_sympy(ending.value)} if the game must be sure to end, but "
            f"{to_sympy(best.value)} if play may get stuck{f' in {stuck}' if stuck else ''} and keep what it has. "
            "Choose the first with must_end=True (--must-end), or the second with must_end=False (--no-must-end)."
        )
    # The game is ended wherever that loses nothing.
    is_tied = np.fromiter(map(_same, best.values, ending.values), bool) & ~ending.endless
    return replace(best, policy=np.where(is_tied, ending.policy, best.policy))


def _may_gain_by_stalling(ending: OptimalPlay) -> bool:
    """Tell whether play can go on for ever with no loss from some state where ending the game loses."""
    if not ending.has_loops:
        return False
    graph, sign = ending.process.graph, 1 if ending.aim.maximise else -1
    staying = graph.repeatable(~_charging(ending.process, ending.aim, is_gain=False))
    return any(sign * ending.values[state] < 0 for state in np.unique(graph.owners[staying]).tolist())


def _charging(process: DecisionProcess, aim: Aim, is_gain: bool) -> np.ndarray:
    """Return the choices that may bring a gain, or those that may bring a loss."""
    table, found, sign = process.table, np.zeros(len(process.table), bool), 1 if aim.maximise == is_gain else -1
    found[process.graph.choices[sign * table.cost(aim.cost).of(np.arange(len(table.targets))) > 0]] = True
    return found


def optimise(process: DecisionProcess, aim: Aim) -> OptimalPlay:
    table = process.stored
    _refuse_symbols("probabilities", table.weights, packed(list(table.start.values())))
    is_shared = process.shared is not None and not aim.may_go_on
    if is_shared and not (short := process.with_afterstates(aim.cost)).graph.cyclic:
        best, size = optimise(short, replace(aim, cost="")), len(process.states)
        return OptimalPlay(process, aim, best.values[:size], best.policy[:size], best.endless[:size])
    maximises = process.opponent != aim.maximise
    if aim.goals is not None:
        return _best_chance(process, aim, maximises)
    return _best_endless_total(process, aim) if aim.may_go_on else _best_total(process, aim, maximises)


def _best_endless_total(process: DecisionProcess, aim: Aim) -> OptimalPlay:
    """Return the best total if play may go on for ever. To stay where nothing is lost, or where a loop gains on
    average, is as good as an exit there, taken after any number of rounds.
    """
    graph, table = process.graph, process.table
    losing, looping = _charging(process, aim, is_gain=False), graph.repeatable(np.ones(len(table), bool))
    staying = graph.repeatable(~losing)
    if (looping & losing).any() and (looping & _charging(process, aim, is_gain=True)).any():
        loops = process.keeping(looping)
        values = _with_exits(loops, np.ones(len(loops.table), bool), aim).values
        staying[looping] |= np.fromiter(map(is_infinite, values), bool)[loops.graph.owners]
    # A trap without moves charges no cost, but its steps go on.
    bare = ~process.acting & ~process.ended & (aim.cost is not None or aim.maximise)
    best = _with_exits(process.with_table(replace(table, ended=table.ended | bare[graph.owners])), staying, aim)
    values, policy = best.values, best.policy
    if aim.cost is None and bare.any():
        reaching, towards = graph.attractor(bare, np.ones(len(graph), bool), np.ones(len(table), bool))
        values = [sympy.oo if reaches else value for reaches, value in zip(reaching, values, strict=True)]
        policy = np.where(reaching, towards, policy)
    return OptimalPlay(process, aim, values, policy, best.endless)


def _with_exits(process: DecisionProcess, choices: np.ndarray, aim: Aim) -> OptimalPlay:
    """Return the best total if the game may be ended for nothing in place of any of these choices."""
    wider, rows = process.with_exits(np.flatnonzero(choices))
    best = _best_total(wider, aim, np.full(len(wider.graph), aim.maximise))
    return OptimalPlay(process, aim, best.values[:-1], rows[best.policy[:-1]], best.endless[:-1])


def _best_chance(process: DecisionProcess, aim: Aim, maximises: np.ndarray) -> OptimalPlay:
    """Return the best chance of the goals. Endless play misses them, so whoever wants them leads, and where they can be
    kept off the chance is 0.
    """
    graph, every = process.graph, np.ones(len(process.table), bool)
    goals = np.zeros(len(graph), bool)
    endings = np.flatnonzero(process.ended)
    goals[endings] = [process.states[i] in (aim.goals or ()) for i in endings.tolist()]
    hopeful = graph.attractor(goals, maximises, every)[0] if graph.cyclic else process.acting | goals
    gains = _weighted(process.table, goals[graph.targets].astype(np.int64))
    induction = BackwardInduction(process, gains, maximises, maximises, hopeful & ~goals, every)
    induction.run()
    values, policy = induction.values, induction.policy
    if not hopeful[process.acting].all():
        policy[~hopeful] = graph.first_among(~graph.entering(hopeful))[~hopeful]
    for state in np.flatnonzero(goals).tolist():
        values[state] = fmpq(1)
    return OptimalPlay(process, aim, values, policy, np.zeros(len(graph), bool))


def _best_total(process: DecisionProcess, aim: Aim, maximises: np.ndarray) -> OptimalPlay:
    """Return the best total. The leader must end the game, and so makes no choice after which it might not end."""
    graph, table = process.graph, process.table
    cost = table.cost(aim.cost)
    _refuse_symbols("costs", packed(cost.amounts))
    gains = _weighted(table, cost.of(np.arange(len(table.targets))))
    upward, endless, spoiling = aim.maximise, np.zeros(len(graph), bool), process.groups[:-1]
    if graph.cyclic or not (process.acting | process.ended).all():
        if process.opponent.any():
            upward = _leader_maximises(process, gains)
        endless, spoiling = graph.endless(process.ended, (maximises == upward) | ~process.deciding)
    maximises = np.where(process.deciding, maximises, upward)
    induction = BackwardInduction(
        process, gains, maximises, maximises == upward, process.acting & ~endless, ~graph.entering(endless)
    )
    induction.run()
    values, policy = induction.values, np.where(endless, spoiling, induction.policy)
    for state in np.flatnonzero(endless).tolist():
        values[state] = -sympy.oo if upward else sympy.oo
    return OptimalPlay(process, aim, values, policy, endless, graph.cyclic)


def _leader_maximises(process: DecisionProcess, gains: np.ndarray) -> bool:
    """Tell whether the leader, for whom all endless play is an endless loss, is the player who maximises. If there is
    no such player, the value is in doubt and the game is refused.
    """
    graph = process.graph
    repeated = graph.repeatable(np.ones(len(gains), bool))
    rising, falling = repeated & (gains > 0), repeated & (gains < 0)
    doubtful = graph.repeatable(repeated & ~rising & ~falling)
    if rising.any() and falling.any():
        doubtful = repeated
    stuck = ~process.acting & ~process.ended
    stuck[graph.owners[doubtful]] = True
    if stuck.any():
        states = listed(process.states[i] for i in np.flatnonzero(stuck).tolist())
        raise ChainError(
            f"Play may go on for ever through {states}, and it is "
            "not clear which of the two players would then lose, so the total has no sure value. Limit the number "
            "of turns, charge the same player for every round, or ask for the chance of an ending with event=..."
        )
    return bool(falling.any())


def _weighted(table: Table, amounts: np.ndarray) -> np.ndarray:
    """Return the sum over each choice's moves of weight times amount."""
    weights = table.weights
    if amounts.dtype == object or int(np.abs(amounts).max(initial=0)) * int(table.totals.max()) >= SMALL_INTEGER:
        weights = weights.astype(object)
    return by_row(np.add, weights * amounts, table.offsets)


def _refuse_symbols(kind: str, *arrays: np.ndarray) -> None:
    for array in arrays:
        if has_symbols(array):
            example = next(value for value in map(to_sympy, array) if not value.is_Rational)
            names = listed(sorted(example.free_symbols, key=str)) or state_name(example)
            raise ChainError(
                f"The {kind} hold {names}, but actions can be compared only by rational numbers. "
                "Build the game with numbers, or value one policy with game.play(policy), which takes symbols."
            )
