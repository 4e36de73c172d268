"""A puzzle in which a player chooses. Its questions are about the game under best play."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from analytic._quantity.python_puzzle import PythonPuzzle, event_in
from chains import Chain, ChainError, Game, Strategy
from chains._api.access import Event
from chains._expressions.parameters import by_name


class Objective(NamedTuple):
    """An aim: the most or the least of the chance of an `event`, or else of a `cost`, which is None for steps."""

    maximise: bool
    cost: str | None = None
    event: str | None = None
    must_end: bool | None = None


@dataclass(frozen=True, repr=False)
class GamePuzzle(PythonPuzzle):
    """A catalogue puzzle with choices. Called or asked as Rules are, it stands for the chain of its best play.

    >>> from analytic import catalogue
    >>> cards = catalogue.load("cards")
    >>> cards.best(n=3).value, cards.game(n=3).minimum("winnings").value, cards.total("winnings").variance()(n=1)
    (17/20, -17/20, 1/4)
    """

    build: Callable[..., Any]  # gives a Game
    objective: Objective | None = None

    def __repr__(self) -> str:
        call = ", ".join(f"{name}=..." for name in self.parameters)
        return f"{self.title}: a game with choices. Ask for its game({call}) or for its best({call}) play."

    def game(self, /, *values: Any, **parameters: Any) -> Game:
        """Return the game at these values of the parameters."""
        return self.build(**self._read(by_name(self.parameters, values, parameters)))

    def best(self, /, *values: Any, **parameters: Any) -> Strategy:
        """Return best play for the puzzle's own aim, at these values of the parameters."""
        return self._best_in(self.game(*values, **parameters))

    def given(self, event: Any) -> PythonPuzzle:
        """Return the puzzle of best play, conditioned on ending where the `event` holds."""
        return PythonPuzzle(self.__call__, self.title, self.source, _kinds=self.parameters).given(event)

    def _best_in(self, game: Any) -> Strategy:
        if self.objective is None:
            raise ChainError(
                "This game has choices, so say what the player wants: --aim max or --aim min, "
                "of the steps, of a --cost or of the chance of an --event."
            )
        maximise, cost, event, must_end = self.objective
        ask = game.maximum if maximise else game.minimum
        return ask(cost, event=event and event_in(game, event), must_end=must_end)

    def _played(self, values: Sequence[Any], named: Mapping[str, Any]) -> tuple[Chain, Callable[[Event], Any]]:
        best = self.best(*values, **named)
        if best.value.is_infinite:
            raise ChainError(f"The best value is {best.value}, which no strategy that ends the game attains.")
        return best.chain, lambda event: event_in(best.chain, event.condition)
