"""A family of games, described symbolically."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from types import MappingProxyType
from typing import Any

from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from chains._chain import Chain
from chains._errors import ChainError, unknown_name
from chains._model.explore import MAX_STATES
from chains._rules.play import Play, bind
from chains._rules.question import Question, RulesTotal
from chains._rules.schema import Game, place, read_condition, read_game, read_number
from chains._text.document import Displayed, Document
from chains._text.names import quoted

FORMAT = 1
KEYS = (
    *("format", "title", "description", "source", "parameters", "assume", "start", "invariant", "until"),
    *("moves", "opening_costs", "events", "claims"),
)


class Rules(Displayed):
    """The rules of a game for every size. Calling them gives a Chain; asking them gives a Question.

    Expressions are text or sympy. The keys are those of a puzzle file.

    >>> ruin = Rules(
    ...     parameters={"n": "integer", "k": "integer"},
    ...     assume="0 < k < n",
    ...     start={"coins": "k"},
    ...     until="coins == 0 or coins == n",
    ...     moves=[
    ...         {"to": {"coins": "coins + 1"}, "probability": "1/2", "costs": {"wins": 1}},
    ...         {"to": {"coins": "coins - 1"}, "probability": "1/2"},
    ...     ],
    ...     events={"rich": "coins == n"},
    ... )
    >>> ruin(n=10, k=3).steps().mean(), ruin.probability("rich")(n=10, k=3)
    (21, 3/10)
    >>> ruin.given("rich").total("wins").mean()(n=10, k=3), ruin.starting_at(coins=1).steps().mean()(n=10, k=3)
    (56/3, 9)
    """

    def __init__(self, **keys: Any) -> None:
        for key in keys.keys() - set(KEYS):
            raise unknown_name("key", key, KEYS)
        if keys.get("format", FORMAT) != FORMAT:
            raise ChainError(f"format: this version reads format {FORMAT}, not {quoted(keys['format'])}. Upgrade it.")
        for key in ("title", "description", "source"):
            if not isinstance(keys.get(key, ""), str):
                raise ChainError(f"{key}: text in quotes is expected, not {quoted(keys[key])}.")
        claims = keys.get("claims", ())
        if not isinstance(claims, list | tuple) or not all(isinstance(claim, Mapping) for claim in claims):
            raise ChainError("claims: list each claim under [[claims]], or as a dict.")
        self._game: Game = read_game(dict.fromkeys(KEYS) | keys)
        self._words = {key: keys.get(key, "") for key in ("title", "description", "source")}
        self._claims = tuple(copy.deepcopy(dict(claim)) for claim in claims)
        self._given: tuple[tuple[str, Boolean], ...] = ()

    @property
    def title(self) -> str:
        """The puzzle's name."""
        return self._words["title"]

    @property
    def description(self) -> str:
        """The puzzle in its author's words."""
        return self._words["description"]

    @property
    def source(self) -> str:
        """Where the puzzle and its claims were published."""
        return self._words["source"]

    @property
    def parameters(self) -> Mapping[str, str]:
        """Each parameter's name, with "integer" or "real"."""
        return {p.name: "real" if p in self._game.reals else "integer" for p in self._game.parameters}

    @property
    def claims(self) -> Sequence[Mapping[str, Any]]:
        """The published answers, as they were written."""
        return tuple(map(MappingProxyType, self._claims))

    def __call__(self, /, *values: Any, max_states: int = MAX_STATES, **parameters: Any) -> Chain:
        """The chain at these values. A real parameter that is left out stays symbolic."""
        return self._conditioned(Play(self._game, bind(self._game, values, parameters)), max_states)

    def _conditioned(self, play: Play, max_states: int = MAX_STATES) -> Chain:
        chain = play.chain(max_states=max_states)
        for name, event in self._given:
            chain = chain.given(play.event(name, event))
        return chain

    def steps(self) -> RulesTotal:
        """The number of moves, of which to ask `mean()`, `variance()` and so on."""
        return RulesTotal(self, None)

    def total(self, cost: str) -> RulesTotal:
        """The sum of a named cost."""
        if cost not in self._game.costs:
            raise unknown_name("cost", cost, self._game.costs)
        return RulesTotal(self, cost)

    def probability(self, event: Any) -> Question:
        """The probability of ending in an event: a name from `events`, or a condition."""
        return Question(self, "probability", event=self._event(event))

    def given(self, event: Any) -> Rules:
        """These rules, conditioned on ending in an event."""
        return self._with(self._game, (*self._given, self._event(event)))

    def until(self, event: Any) -> Rules:
        """These rules with another end, which replaces `until` and the invariant."""
        return self._changed(until=self._event(event)[1], invariant=None)

    def starting_at(self, **state: Any) -> Rules:
        """These rules with other starting values for some variables, and no opening costs."""
        start = {variable.name: variable for variable in self._game.start}
        for name in state.keys() - start.keys():
            raise unknown_name("state variable", name, start)
        with place("starting_at"):
            values = {start[name]: read_number(value, self.parameters) for name, value in state.items()}
        free = dict.fromkeys(self._game.opening_costs, read_number(0, ()))
        return self._changed(start={**self._game.start, **values}, opening_costs=free, invariant=None)

    def subs(self, **values: Any) -> Rules:
        """These rules with some parameters replaced, by numbers or by expressions in the others."""
        swaps = self._swaps(values)
        given = tuple((name, event.xreplace(swaps)) for name, event in self._given)
        return self._with(self._game.substituted(swaps), given)

    def _swaps(self, values: Mapping[str, Any]) -> dict[Symbol, Expr]:
        for name in values.keys() - self.parameters.keys():
            raise unknown_name("parameter", name, self.parameters)
        with place("subs"):
            return {Symbol(name): read_number(v, self.parameters.keys() - values.keys()) for name, v in values.items()}

    def _changed(self, **parts: Any) -> Rules:
        if self._given:
            raise ChainError("Change the start or the end before conditioning with `given`.")
        return self._with(replace(self._game, **parts), ())

    def _with(self, game: Game, given: tuple[tuple[str, Boolean], ...]) -> Rules:
        rules = copy.copy(self)
        rules._game, rules._given, rules._claims = game, given, ()
        return rules

    def _event(self, event: Any) -> tuple[str, Boolean]:
        """An event's name, which is empty if it has none, and its condition."""
        game = self._game
        if isinstance(event, str) and event in game.events:
            return event, game.events[event]
        if isinstance(event, str) and event.isidentifier():
            raise unknown_name("event", event, game.events)
        return "", read_condition(event, [symbol.name for symbol in (*game.parameters, *game.variables)])

    def write(self, path: str | PathLike[str]) -> None:
        """Save as a .toml puzzle file, for `chains.read`."""
        from chains._files import write

        write(self, path)

    def _document(self) -> Document:
        from chains._display.rules import describe_rules
        from chains._text.conventions import explained

        return Document(explained(describe_rules(self, self._game.costs)), self.title)
