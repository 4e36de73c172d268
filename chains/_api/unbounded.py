"""A game with infinitely many states."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import sympy

from chains._api.question import Puzzle
from chains._api.rules import Rules
from chains._base.errors import ChainError, refuse_unknown
from chains._documents.document import Displayed, Document
from chains._documents.names import listed, quoted
from chains._model import arguments
from chains._model.explore import start_shares
from chains._model.lazy import LazyGame
from chains._numbers.ratio import Ratio, symbols_of
from chains._rules.measure import Event
from chains._rules.play import Play, bind

SAMPLED_MOVES = 500
"""So many are looked at for symbols and for slips."""


class Unbounded(Displayed, Puzzle):
    """A game that may have no end of states. Asking it gives a Question, for `analytic.derive` or `check`.

    Args:
        start, step, until, weights, opening_costs: As for `Chain.explore`.

    >>> walk = Unbounded(1, lambda k: [(k + 2, 0.5), (k - 1, 0.5)], until=0)
    >>> walk.probability(0)
    Question: the probability that the game ends with 0.
    """

    def __init__(
        self,
        start: Any,
        step: Callable[[Any], Iterable[Any]],
        *,
        until: Any = None,
        weights: bool = False,
        opening_costs: Mapping[str, Any] | None = None,
    ) -> None:
        if not callable(step):
            raise ChainError("`step` must be a function that yields the moves from a state.")
        shares = tuple(start_shares(start, weights))
        if not all(arguments.hashable(state) for state, _ in shares):
            raise ChainError(f"The state {quoted(start)} is not hashable; use a tuple for a list.")
        opening = {
            name: arguments.exact(cost, f"The opening cost {name}") for name, cost in (opening_costs or {}).items()
        }
        self._game = LazyGame(shares, step, arguments.ending_test(until), weights, opening)
        self._sample = self._game.first_met(SAMPLED_MOVES)
        arguments.refuse_mistaken_until(until, self._sample)

    @cached_property
    def _symbols(self) -> dict[str, sympy.Symbol]:
        game = self._game
        moves = [*game.opening(), *(m for state in self._sample if not game.is_over(state) for m in game.moves(state))]
        ratios = {value for move in moves for value in (move.chance, *move.costs.values()) if type(value) is Ratio}
        atoms = {atom for ratio in ratios for atom in symbols_of(ratio.top)}
        return {s.name: s for s in sorted({s for atom in atoms for s in atom.free_symbols}, key=str)}

    @property
    def parameters(self) -> Mapping[str, str]:
        """Return the name of each symbol in the moves, with "real"."""
        return dict.fromkeys(self._symbols, "real")

    def subs(self, **values: Any) -> Self:
        """Return this game with numbers for some symbols."""
        refuse_unknown("parameter", values, self._symbols)
        numbers = {self._symbols[name]: arguments.exact(v, f"For {name}, the value") for name, v in values.items()}
        game = copy.copy(self)
        game._game = replace(self._game, values={**self._game.values, **numbers})
        game._symbols = {name: symbol for name, symbol in self._symbols.items() if name not in values}
        return game

    def given(self, event: Any) -> Self:
        """Return this game, conditioned on ending in an `event`: a state, a set of states, or a function."""
        game = copy.copy(self)
        game._given = (*self._given, self._event(event))
        return game

    def _event(self, event: Any) -> Event:
        if arguments.is_written_condition(event) and event not in self._sample:
            raise ChainError(f"{quoted(event)} is read as a state. {arguments.CONDITION_HINT}")
        if arguments.is_collection(event) and not isinstance(event, range):
            event = list(event)
        return Event("" if callable(event) else quoted(event), event)

    def _document(self) -> Document:
        return Document(
            [
                f"An unbounded game, whose first states are {listed(self._sample)}. "
                "Ask for a probability(), steps(), total() or long_run(), and hand that to analytic.derive."
            ]
        )


def lazily(puzzle: Rules | Unbounded) -> tuple[LazyGame, Callable[[Event], Callable[[Hashable], Any]], Play | None]:
    """Return the game one state at a time, how to put an event to a state, and the play of Rules."""
    if isinstance(puzzle, Unbounded):
        return (
            replace(puzzle._game),
            lambda event: arguments.ending_test(event.condition) or (lambda state: state is None),
            None,
        )
    written = puzzle._written
    play = Play(written, bind(written.game, (), {}))
    lazy = LazyGame(((play.first(), 1),), play.step, play.until(), written.weights, play.opening())
    return lazy, lambda event: play.event(*event), play
