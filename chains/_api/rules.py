"""A family of games, described symbolically."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from os import PathLike
from types import MappingProxyType
from typing import Any, Self

import sympy

from chains._api.chain import Chain
from chains._api.question import FinitePuzzle, Question, RulesTotal
from chains._api.statistics import STATISTICS
from chains._base.errors import ChainError, place, placed, refuse_unknown, unknown_name
from chains._display.rules import describe_rules
from chains._documents.blocks import Line
from chains._documents.conventions import explained
from chains._documents.document import Displayed, Document
from chains._documents.names import quoted
from chains._documents.values import maths
from chains._expressions.meaning import evaluator
from chains._expressions.reading import read_condition_tree, read_number_tree, read_quantity_tree
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ZERO, Expr, all_of, call
from chains._files.formats import write_puzzle
from chains._files.puzzle_writer import written
from chains._model import arguments
from chains._numbers.ratio import Scalar
from chains._rules.measure import Event, Measure
from chains._rules.play import Play, bind
from chains._rules.reductions import Asked
from chains._rules.schema import (
    FORMAT,
    KEYS,
    LATEST_FORMAT,
    read_rules,
    read_values,
    with_more_parameters,
    with_parameters,
)
from chains._rules.symbolic import SymbolicRules
from chains._rules.view import SympyRules
from chains._rules.written import Written


class Rules(Displayed, FinitePuzzle):
    """The rules of a game for every size. Calling them gives a Chain; asking them gives a Question.

    Expressions are text or sympy. The arguments are the keys of a puzzle file.

    Args:
        start: Each state variable with its first value: a whole number, or a name such as "A".
        moves: Each a dict of `probability`, and perhaps `to`, `when`, `for_each` and `costs`.
            The probability "otherwise" is what the other moves leave.
        weights: Whether to scale each state's moves to sum to 1.
        until: The condition that ends the game. Without it, the game ends where no move leads on.
        parameters: Each name with "integer" or "real".
        assume: A condition on the parameters. By default, each integer is at least 1.
        invariant: A condition that holds in every state, as a hint for `prove`.
        events: Named conditions on the state.
        opening_costs: What is charged before the first move.
        title, description, source: The puzzle's name, its wording, and where it was published.
        claims: Published answers, for `audit`.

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

    def __init__(
        self,
        *,
        start: Mapping[Any, Any] | None = None,
        moves: Sequence[Mapping[str, Any]] | None = None,
        until: Any = None,
        parameters: Mapping[Any, str] | None = None,
        assume: Any = None,
        invariant: Any = None,
        events: Mapping[str, Any] | None = None,
        opening_costs: Mapping[str, Any] | None = None,
        title: str = "",
        description: str = "",
        source: str = "",
        claims: Sequence[Mapping[str, Any]] = (),
        weights: bool = False,
        format: int = FORMAT,
        **misspelt: Any,
    ) -> None:
        refuse_unknown("key", misspelt, KEYS)
        if format not in (FORMAT, LATEST_FORMAT):
            raise placed(
                ChainError(
                    f"this version reads format {FORMAT} and {LATEST_FORMAT}, not {quoted(format)}. Upgrade it."
                ),
                "format",
            )
        self._words = {"title": title, "description": description, "source": source}
        for key, text in self._words.items():
            if not isinstance(text, str):
                raise placed(ChainError(f"text in quotes is expected, not {quoted(text)}."), key)
        if not isinstance(claims, list | tuple) or not all(isinstance(claim, Mapping) for claim in claims):
            raise placed(ChainError("list each claim under [[claims]], or as a dict."), "claims")
        self._claims = tuple(copy.deepcopy(dict(claim)) for claim in claims)
        self._written = read_rules(
            {"start": start, "moves": moves, "until": until, "parameters": parameters, "assume": assume}
            | {"invariant": invariant, "events": events, "opening_costs": opening_costs, "weights": weights}
        )

    @property
    def _inert(self) -> SymbolicRules:
        """Return the plain rules, about which proofs are made."""
        return self._written.plain.game

    @property
    def _symbolic(self) -> SympyRules:
        """Return the plain rules in sympy, for searching and display."""
        plain = self._written.plain
        return SympyRules(plain.game, plain.words, plain.notes)

    @property
    def title(self) -> str:
        """Return the puzzle's name."""
        return self._words["title"]

    @property
    def description(self) -> str:
        """Return the puzzle in its author's words. Rules with another start or end have none."""
        return self._words["description"]

    @property
    def source(self) -> str:
        """Return where the puzzle and its claims were published."""
        return self._words["source"]

    @property
    def parameters(self) -> Mapping[str, str]:
        """Return each parameter's name, with "integer" or "real"."""
        return self._written.game.kinds

    @property
    def claims(self) -> Sequence[Mapping[str, Any]]:
        """Return the published answers, as they were written."""
        return tuple(map(MappingProxyType, self._claims))

    def __call__(self, /, *values: Any, max_states: int | None = None, **parameters: Any) -> Chain:
        """Return the chain at these values. A real parameter that is left out stays symbolic."""
        return self._played(values, parameters, max_states)[0]

    def _played(
        self, values: Sequence[Any], named: Mapping[str, Any], max_states: int | None = None
    ) -> tuple[Chain, Callable[[Event], Any]]:
        play = Play(self._written, bind(self._written.game, values, named))
        chain = Chain(play.played(max_states))
        for event in self._given:
            chain = chain.given(play.event(*event))
        return chain, lambda event: play.event(*event)

    def total(self, cost: str) -> RulesTotal[Self]:
        """Return the sum of the named `cost`."""
        refuse_unknown("cost", [cost], self._written.game.costs)
        return super().total(cost)

    def given(self, event: Any) -> Self:
        """Return these rules, conditioned on ending in an event."""
        return self._with(self._written, (*self._given, self._event(event)))

    def until(self, event: Any) -> Self:
        """Return these rules with another end, and no invariant. Any other ending becomes a trap. A horizon stays."""
        return self._rewritten(self._written.ending_at(self._event(event).condition))

    def stopped_after(self, t: Any) -> Self:
        """Return these rules, ended after `t` moves at the latest. The game may then be unbounded.

        Unless `until` ends the game there, a state that only loops goes on charging its costs.

        Args:
            t: A whole number, or an expression in the parameters. See `declaring` for a new parameter.

        >>> walk = Rules(start={"x": 0}, moves=[{"to": {"x": f"x + {d}"}, "probability": "1/2"} for d in (1, -1)])
        >>> walk.declaring(m="integer").stopped_after("m").final("abs(x)").mean()(m=10)
        315/128
        """
        with place("stopped_after"):
            horizon = self._expression(t)
            if not horizon.names:
                arguments.whole(as_sympy(horizon), "the number of moves", 0)
        if self._written.horizon is not None:
            horizon = call("min", self._written.horizon, horizon)
        return self._rewritten(replace(self._written, horizon=horizon))

    def declaring(self, assume: Any = None, **kinds: str) -> Self:
        """Return these rules with more parameters, for a horizon or a question to name. See `stopped_after`.

        Args:
            assume: A further condition on the parameters. By default, each new integer is at least 1.
            kinds: Each new name with "integer" or "real".
        """
        return self._with(with_more_parameters(self._written, kinds, assume), self._given)

    def _with_symbol(self, name: str) -> Self:
        return self.declaring(f"0 < {name} <= 1", **{name: "real"})

    def starting_at(self, **state: Any) -> Self:
        """Return these rules with other starting values for some variables, and no opening costs."""
        game = self._written.game
        refuse_unknown("state variable", state, game.variables)
        values = read_values("starting_at", state, list(game.parameters), self._written.words)
        free = dict.fromkeys(game.opening_costs, ZERO)
        game = replace(game, start={**game.start, **values}, opening_costs=free, invariant=None)
        return self._rewritten(replace(self._written, game=game))

    def subs(self, **values: Any) -> Self:
        """Return these rules with some parameters replaced, by numbers or by expressions in the others."""
        given = tuple(self._event_at(event, values) for event in self._given)
        return self._with(with_parameters(self._written, self._swaps(values)), given)

    def _event_at(self, event: Event, values: Mapping[str, Any]) -> Event:
        return Event(event.name, event.condition.substituted(self._swaps(values)))

    def _rewritten(self, rules: Written) -> Self:
        if self._given:
            raise ChainError("Change the start or the end before conditioning with `given`.")
        changed = self._with(replace(rules, presumed=frozenset()), ())
        changed._words = {**self._words, "description": ""}  # it may no longer be true
        return changed

    def _with(self, game: Written | SymbolicRules, given: tuple[Event, ...]) -> Self:
        rules = copy.copy(self)
        rules._written, rules._given, rules._claims = game if isinstance(game, Written) else Written(game), given, ()
        return rules

    def _event(self, event: Any) -> Event:
        events = self._written.game.events
        if isinstance(event, str) and event.isidentifier() and event not in events:
            raise unknown_name("event", event, events)
        return self._read(read_condition_tree, event)

    def _quantity(self, f: Any) -> Event:
        if callable(f) and not isinstance(f, sympy.Basic):
            raise ChainError('Rules take an expression in their variables, such as "y - x", and not a function.')
        if isinstance(f, str) and f in self._written.game.variables:
            return Event("", self._written.words.coded(read_number_tree, f, [f]))
        return self._read(read_quantity_tree, f)

    def _read(self, read: Callable[[Any, list[str]], Expr], given: Any) -> Event:
        game = self._written.game
        if isinstance(given, str) and given in game.events:
            return Event(given, game.events[given])
        return Event("", self._written.words.coded(read, given, [*game.parameters, *game.variables]))

    def _shown(self, event: Event) -> Line:
        name, shown = event.name, maths(self._written.words.shown(event.condition))
        return (shown, f" (“{name}”)") if name else shown

    def _horizon_phrase(self) -> Line:
        horizon = self._written.horizon
        if horizon is None:
            return ()
        count = as_sympy(horizon)
        return ", when the game is stopped after ", maths(count), " move" if count == 1 else " moves"

    def _presuming(self, samples: Iterable[Mapping[str, Scalar]]) -> Self:
        """Return these rules, with plain ones that rely on what holds in the games at these parameters."""
        states = cache(lambda: [state for values in samples for state in Play(self._written, values).first_states()])

        def holds(condition: Expr) -> bool:
            with suppress(ChainError):
                return all(map(evaluator(condition), states()))
            return False

        rules = copy.copy(self)
        rules._written = self._written.presuming(holds)
        return rules

    def _ending_at_traps(self, question: Question[Self]) -> Question[Self]:
        """Return the question with the old endings kept, if that changes nothing: a proof needs a game that ends."""
        written, terms = self._written, (question.measure or Measure.of_cost(question.cost)).terms
        is_free = written.traps is not None and written.traps.until is not None  # A loop of the user's may charge.
        is_settled = is_free and all(term.kind not in ("steps", "final") for term in terms)
        is_settled = is_settled and not STATISTICS[question.statistic].tests_answer
        if not (question.event or self._given or is_settled) or (ending := written.ending_at_traps) is None:
            return question

        def truly(event: Event) -> Event:
            return Event(event.name, all_of(dict.fromkeys([event.condition, written.end])))

        rules = self._with(Written.of(ending), tuple(map(truly, self._given)))
        return replace(question, rules=rules, event=question.event and truly(question.event), _original=question)

    def _reduced(self, question: Question[Self], answer: Expr | None) -> Question[Self]:
        if (ending := self._ending_at_traps(question)) is not question:
            return ending._reduced(answer)
        statistic = STATISTICS[question.statistic]
        if question.event or (question.measure is None and not statistic.rewrites):
            return question
        measure = question.measure or Measure.of_cost(question.cost)
        argument = self._expression(question.argument) if statistic.rewrites and statistic.takes_argument else ZERO
        asked = Asked(self._written.plain, question.statistic, measure, argument, bool(self._given), answer)
        rules, plain_statistic, cost, event = statistic.reduce(asked)
        return Question(
            self._with(Written.of(rules), self._given),
            plain_statistic,
            cost,
            question.argument if plain_statistic == question.statistic else None,
            None if event is None else Event("", event),
            _original=question._original or question,
        )

    def write(self, path: str | PathLike[str]) -> None:
        """Save the rules as a .toml puzzle file, for `chains.read`."""
        if self._given:
            raise ChainError(
                "A puzzle file cannot hold a condition from `given`. "
                "Write the rules without it, or write one of their chains as a .json file."
            )
        write_puzzle(lambda: written(self._written, self._words, self._claims), path)

    def _document(self) -> Document:
        return Document(explained(describe_rules(self._symbolic, self.description)), self.title)
