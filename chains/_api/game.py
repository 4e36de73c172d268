"""A game in which players choose, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from os import PathLike
from typing import Any

import numpy as np

from chains._api.chain import Chain
from chains._api.strategy import Strategy
from chains._base.errors import ChainError
from chains._choices.actions import explore_actions
from chains._choices.optimum import Aim, best_play
from chains._choices.policies import Policy, following
from chains._choices.process import DecisionProcess
from chains._display.strategies import game_summary
from chains._documents.document import Displayed, Document
from chains._files.formats import write_game
from chains._model import arguments
from chains._model.by_state import Frozen


class Game(Displayed):
    """A game of chance in which a player chooses, or two with opposite aims. It is immutable, and answers are exact.

    In this example a die is rolled up to three times, and the last roll is the prize.

    >>> def actions(state):
    ...     if state == "over":
    ...         return {}
    ...     rolls, face = state
    ...     keep = {"keep": [("over", 1, {"prize": face})]} if rolls else {}
    ...     roll = {"roll": [((rolls + 1, new), 1 / 6) for new in range(1, 7)]} if rolls < 3 else {}
    ...     return keep | roll
    >>> game = Game.explore((0, 0), actions)
    >>> game.maximum("prize").value, game.minimum("prize").value, game.maximum().value, game.actions((1, 4))
    (14/3, 7/3, 4, ('keep', 'roll'))
    >>> game.play(lambda state: "keep" if state[1] > 3 or state[0] == 3 else "roll").total("prize").mean()
    37/8
    >>> game.until({(1, 6), "over"}).maximum(event=(1, 6)).value
    1/6
    """

    def __init__(self, process: DecisionProcess) -> None:
        if not isinstance(process, DecisionProcess):
            raise ChainError("Build a game with Game.explore or chains.read.")
        self._process = process

    @classmethod
    def explore(
        cls,
        start: Any,
        actions: Callable[[Any], Mapping[Any, Any]],
        until: Any = None,
        weights: bool = False,
        opponent: Any = None,
        *,
        max_states: int | None = None,
    ) -> Game:
        """Return the game that begins at `start`, and offers `actions` in each state.

        Args:
            start: A state, or a dict of their probabilities.
            actions: Gives a dict from each action in a state to its moves, or {} where the game is over.
                A move is `(next_state, probability)` or `(next_state, probability, {"cost": amount})`.
            until: A function, a state or a set of states. The game is also over there.
            weights: Scale each action's moves to sum to 1.
            opponent: A function that is true of the states in which an adversary chooses, with the opposite aim.
            max_states: A game with more states is refused. See also `chains.limits`.
        """
        if not callable(actions):
            raise ChainError("`actions` must be a function that gives a dict from a state's actions to their moves.")
        if opponent is not None and not callable(opponent):
            raise ChainError("`opponent` must be a function that is true of the states in which the opponent chooses.")
        process = explore_actions(start, actions, arguments.ending_test(until), weights, opponent, max_states)
        arguments.refuse_mistaken_until(until, process.states)
        return cls(process)

    @property
    def states(self) -> tuple[Hashable, ...]:
        """Return every state, in the order met."""
        return tuple(self._process.states)

    @property
    def costs(self) -> tuple[str, ...]:
        """Return the names that `maximum` and `minimum` take."""
        return tuple(self._process.stored.costs)

    @property
    def labels(self) -> Mapping[str, frozenset]:
        """Return the named sets of states, which come from a file."""
        return Frozen(self._process.naming.labels)

    def actions(self, state: Hashable) -> tuple[Hashable, ...]:
        """Return the actions in this `state`."""
        process = self._process
        return tuple(process.actions[choice] for choice in process.choices(process.naming.number(state)))

    def maximum(self, cost: str | None = None, *, event: Any = None, must_end: bool | None = None) -> Strategy:
        """Return the play that makes a mean total, or a chance, greatest.

        A chance is optimised over all strategies. A total is refused if play that never ends would do better,
        unless that only stalls for 0, or to avoid costs, in a game that can always be ended.
        The total is `oo` if it has no bound, and `-oo` if every strategy may lose without end.

        Args:
            cost: The name of the cost to total. With neither this nor an event, the steps are counted.
            event: Ask for the chance of ending there: a function of the state, a state, a set of them or a label.
            must_end: Whether to rule out the strategies that may never end. It is needed only if that changes a total.
        """
        return Strategy(best_play(self._process, Aim.of(self._process, True, cost, event), must_end))

    def minimum(self, cost: str | None = None, *, event: Any = None, must_end: bool | None = None) -> Strategy:
        """Return the play that makes the mean total of a `cost`, or the chance of an `event`, least. See `maximum`."""
        return Strategy(best_play(self._process, Aim.of(self._process, False, cost, event), must_end))

    def play(self, policy: Policy) -> Chain:
        """Return the chain of the states that are met when every player follows the policy.

        `best.compare(policy)` shows where the policy differs from best play, and what that costs.

        Args:
            policy: A function or a mapping from states to actions. It may leave out a state with only one action.
        """
        played = following(self._process, policy, np.zeros(len(self.states), bool))
        return Chain(played.under(played.groups[:-1]))

    def until(self, event: Any) -> Game:
        """Return the game that ends just where the `event` holds. Any other ending of this game becomes a trap."""
        return Game(self._process.until(self._process.naming.mask(event)))

    def write(self, path: str | PathLike[str]) -> None:
        """Save a game for one player at this `path`, as a .drn file for Storm and for `chains.read`."""
        write_game(self._process, path)

    def _document(self) -> Document:
        return game_summary(self._process)
