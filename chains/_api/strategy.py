"""Best play in a game with choices, and how another policy compares with it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy

from chains._api.chain import Chain
from chains._choices.optimum import OptimalPlay
from chains._choices.policies import Departure, Policy, best_reply, departures, shortfall
from chains._display.pictures.chart import plot_strategy
from chains._display.strategies import aim_phrase, comparison_summary, strategy_summary
from chains._documents.document import Document, Publishable
from chains._documents.names import quoted
from chains._model.answers import answer
from chains._model.by_state import ByState, Frozen

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Strategy(Publishable):
    """Best play for one aim, from `Game.maximum` or `Game.minimum`. It displays as a table of where to do what.

    In this example any part of a fortune is bet at even money, to get from 3 coins to 10.

    >>> from chains import Game
    >>> def bets(k):
    ...     return {bet: [(k + bet, 0.4), (k - bet, 0.6)] for bet in range(1, min(k, 10 - k) + 1)}
    >>> best = Game.explore(3, bets).maximum(event=10)
    >>> best.value, best.values[5], best.policy[5], best.ties(3), best.action_values(2)
    (548/2945, 2/5, 5, (2, 3), {1: 296/2945, 2: 64/589})
    >>> best.chain.probability(10), best.plot().get_ylabel()
    (548/2945, 'best action')
    """

    def __init__(self, optimum: OptimalPlay) -> None:
        self._optimum, self._process = optimum, optimum.process

    def __reduce__(self) -> tuple[type, tuple[OptimalPlay]]:
        return Strategy, (self._optimum,)

    @property
    def value(self) -> sympy.Expr:
        """Return the best chance, or the best mean total, from the start."""
        return answer(self._optimum.value)

    @cached_property
    def values(self) -> ByState:
        """Return the best value from every state. Of a total, it is the part that is still to come."""
        return ByState(aim_phrase(self._optimum.aim), self._process.states, self._optimum.values)

    @cached_property
    def policy(self) -> Mapping[Hashable, Hashable]:
        """Return an action for every state that has one, the opponent's included. Together they attain `values`."""
        process, choices = self._process, self._optimum.policy.tolist()
        acting = np.flatnonzero(process.acting).tolist()
        return _Actions({process.states[i]: process.actions[choices[i]] for i in acting})

    @cached_property
    def chain(self) -> Chain:
        """Return the game under `policy`, for its variance, its distribution or a simulation."""
        return Chain(self._optimum.model)

    def ties(self, state: Hashable) -> tuple[Hashable, ...]:
        """Return all the best actions in this `state`, with one that only waits if waiting once loses nothing."""
        choices = self._optimum.ties(self._process.naming.number(state))
        return tuple(self._process.actions[choice] for choice in choices)

    def action_values(self, state: Hashable) -> dict[Hashable, sympy.Expr]:
        """Return the value of each action in this `state`, if all later play is best."""
        choices = self._process.choices(self._process.naming.number(state))
        return {self._process.actions[choice]: answer(self._optimum.worth(choice)) for choice in choices}

    def compare(self, policy: Policy) -> Comparison:
        """Return what another policy achieves, where it differs from best play, and what that costs.

        Args:
            policy: As for `Game.play`. It is not asked about an opponent, who makes the best reply to it.
        """
        return Comparison(self._optimum, best_reply(self._optimum, policy))

    def plot(self, x: Any = None, y: Any = None, *, where: Any = None, ax: Axes | None = None) -> Axes:
        """Draw the best action over one or two variables of the state.

        Args:
            x: The name of a field, a position in a tuple, or a function of the state. By default, the parts that vary.
            y: A second variable.
            where: An event that picks the states to draw. By default, all in which the first player chooses.
            ax: The matplotlib axes to draw on.
        """
        return plot_strategy(self._optimum, x, y, where, ax)

    def _document(self, digits: int = 10) -> Document:
        return strategy_summary(self._optimum, digits)


class Comparison(Publishable):
    """A policy beside best play, from `Strategy.compare`.

    >>> from chains import Game
    >>> def bets(k):
    ...     return {bet: [(k + bet, 0.4), (k - bet, 0.6)] for bet in range(1, min(k, 4 - k) + 1)}
    >>> timid = Game.explore(2, bets).maximum(event=4).compare(lambda k: 1)
    >>> timid.value, timid.loss, timid.chain.steps().mean()
    (4/13, 6/65, 50/13)
    >>> timid.departures
    (Departure(state=2, action=1, best=(2,), loss=6/125, visits=25/13),)
    """

    def __init__(self, best: OptimalPlay, played: OptimalPlay) -> None:
        self._best, self._played = best, played

    @property
    def value(self) -> sympy.Expr:
        """Return what the policy achieves. A total is the worst infinity if the policy may not end the game."""
        return answer(self._played.value)

    @property
    def loss(self) -> sympy.Expr:
        """Return how much worse the policy's value is than the best, which is 0 for a best policy."""
        return shortfall(self._best.value, self._played.value, self._best.aim.maximise)

    @cached_property
    def departures(self) -> tuple[Departure, ...]:
        """Return each `state` met whose `action` is not among the `best`, with the `loss` and the mean `visits`."""
        return departures(self._best, self._played)

    @cached_property
    def chain(self) -> Chain:
        """Return the game under the policy, and under the opponent's best reply."""
        return Chain(self._played.model)

    def _document(self) -> Document:
        return comparison_summary(self._best, self._played, self.loss, self.departures)


class _Actions(Frozen):
    def _text(self, key: Hashable) -> str:
        return quoted(self[key])
