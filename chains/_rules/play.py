"""The chain that rules give at particular values of their parameters."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice, product
from operator import itemgetter
from typing import Any

import sympy

from chains._base.errors import ChainError, place
from chains._documents.formulas import formula_text
from chains._documents.names import printable
from chains._expressions.meaning import Values, evaluator
from chains._expressions.parameters import admits, by_name, described
from chains._expressions.parser import read_scalar
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ZERO, Expr
from chains._model.explore import explore
from chains._model.model import Model
from chains._model.rows import UnbalancedRow
from chains._model.stopped import Stopped
from chains._model.transform import charging_moves
from chains._numbers.arithmetic import whole
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Scalar, variable
from chains._rules.bulk.choice import quickest_model
from chains._rules.compiled import REST, CompiledMove
from chains._rules.growth import watched
from chains._rules.symbolic import SymbolicRules
from chains._rules.written import Written

SAMPLED_STATES = 2000


def bind(game: SymbolicRules, arguments: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Scalar]:
    """Return exact values for all the parameters. A real one that is left out stays a symbol."""
    given = by_name(game.kinds, arguments, named)
    values: dict[str, Scalar] = {}
    for name in game.parameters:
        with place(f"The parameter {name}"):
            value = read_scalar(given[name]) if name in given else variable(sympy.Symbol(name))
            values[name] = value if name in game.reals else whole(value)
    if not admits(game.assume, values):
        raise ChainError(f"The rules assume {formula_text(as_sympy(game.assume))}, which fails at {described(values)}.")
    return values


@cache
def _state_type(names: tuple[str, ...]) -> type:
    """Return a tuple class whose entries also go by name. Unlike a namedtuple's, it can be made again on unpickling."""
    members: dict[str, Any] = {name: property(itemgetter(i)) for i, name in enumerate(names)}
    members["__repr__"] = lambda self: "(" + ", ".join(f"{n}={v}" for n, v in zip(names, self, strict=True)) + ")"
    members["__reduce__"] = lambda self: (_state, (names, tuple(self)))
    return type("State", (tuple,), {**members, "__slots__": ()})


def _state(names: tuple[str, ...], values: tuple[int, ...]) -> Hashable:
    return _state_type(names)(values)


class Play:
    """The rules at given parameters. A state is the one variable's value, or a tuple with named entries.

    Named values are numbers while the game is explored, and names in the model. Nothing here changes, so threads
    may share it.
    """

    def __init__(self, game: SymbolicRules | Written, parameters: Values) -> None:
        self.written = game if isinstance(game, Written) else Written(game)
        self.game, self.parameters = self.written.game, dict(parameters)
        self.names = self.game.variables
        self.wrap: Any = itemgetter(0) if len(self.names) == 1 else _state_type(self.names)
        self._words = [self.written.words.values.get(name) for name in self.names]
        rules = enumerate((CompiledMove(move, parameters, self.wrap) for move in self.game.moves), 1)
        self._rules = sorted(rules, key=lambda pair: pair[1].takes_rest)
        self._has_rest = self._rules[-1][1].takes_rest

    def at(self, state: Any) -> dict[str, Scalar]:
        values = self.parameters.copy()
        if type(state) is int:
            values[self.names[0]] = state
        else:
            values.update(zip(self.names, state, strict=True))
        return values

    def _parts(self, state: Any) -> Iterator[tuple[Any, tuple[str, ...] | None]]:
        return zip(state if len(self.names) > 1 else [state], self._words, strict=True)

    def named(self, state: Any) -> Hashable:
        return self.wrap([words[part] if words else part for part, words in self._parts(state)])

    def _numbered(self, state: Any) -> Hashable:
        return self.wrap(
            [words.index(part) if words and type(part) is str else part for part, words in self._parts(state)]
        )

    def where(self, state: Any) -> str:
        parts = zip(self.names, self._parts(self.named(state)), strict=True)
        shown = (f"{name}={printable(part) if words else to_sympy(part)}" for name, (part, words) in parts)
        return f"the state {', '.join(shown)}{self.context()}"

    def context(self) -> str:
        return f" (with {described(self.parameters)})" if self.parameters else ""

    def step(self, state: Any, shares: dict[int, Scalar] | None = None) -> Iterator[tuple]:
        """Yield the moves from a state, and fill `shares` with the probability of each rule, by its number."""
        values, stuck = self.at(state), self.game.until is not None
        if shares is None and self._has_rest:
            shares = {}
        for number, rule in self._rules:
            try:
                if rule.is_plain:
                    moves: Iterable[tuple | None] = ((rule.to(state, values), rule.fixed_chance, None),)
                elif rule.ranges:
                    moves = rule.moves(state, values)
                else:
                    if rule.takes_rest:
                        values.setdefault(REST, 1 - sum((shares or {}).values()))
                    moves = (rule.move(state, values),)
                for move in moves:
                    if move:
                        stuck = False
                        if shares is not None:
                            shares[number] = shares.get(number, 0) + move[1]
                        yield move
            except ChainError:
                with place(f"move {number}, in {self.where(state)}"):
                    raise
        if stuck:
            raise ChainError(
                f"moves: none applies in {self.where(state)}, and the game has not ended. "
                "Add the missing move, or end the game there with `until`."
            )

    def event(self, key: str, condition: Expr) -> Callable[[Any], Any]:
        """Return a condition, or any other expression, as a function of the state."""
        test, named = evaluator(condition), any(self._words)

        def holds(state: Any) -> Any:
            state = self._numbered(state) if named else state
            try:
                return test(self.at(state))
            except ChainError:
                with place(f"{key or 'the event'}, in {self.where(state)}"):
                    raise

        return holds

    def played(self, max_states: int | None = None) -> Model | Stopped:
        """Return the game's model, stopped at its horizon if it has one."""
        if (horizon := self._horizon()) is None:
            model = replace(self.model(max_states), usual_costs=frozenset())
            return replace(model, usual_costs=frozenset(filter(self._is_usual, filter(model.unplayed, model.costs))))
        return Stopped.explored(self.plain_model(max_states, horizon), horizon, lambda most: self.model(most).states)

    def _is_usual(self, cost: str) -> bool:
        """Tell whether slightly larger games charge the cost before they end. One coupon is never a duplicate."""
        sizes = [name for name in self.game.parameters if name not in self.game.reals]
        for names, gain in product([sizes, *([name] for name in sizes)] if sizes else (), (1, 2)):
            values = {**self.parameters, **{name: self.parameters[name] + gain for name in names}}
            with suppress(ChainError):
                if admits(self.game.assume, values):
                    table = Play(self.written, values).model(SAMPLED_STATES).table
                    if not table.ended[table.sources[charging_moves(table, cost)]].all():
                        return True
        return False

    def first_states(self) -> list[dict[str, Scalar]]:
        """Return the values of all names in the first states met, as far as the horizon and the rules allow."""
        states: set[Hashable] = set()
        with suppress(ChainError):
            horizon, until, queue = self._horizon(), self.until(), [(self.first(), 0)]
            for state, time in queue:
                if len(queue) > 20 * SAMPLED_STATES or len(states) == SAMPLED_STATES or time == horizon:
                    break
                if state not in states:
                    states.add(state)
                    moves = () if until is not None and until(state) else islice(self.step(state), SAMPLED_STATES)
                    queue += [(move[0], time + 1) for move in moves if move[0] not in states]
        return [*map(self.at, states)]

    def _horizon(self) -> int | None:
        if self.written.horizon is None:
            return None
        with place(f"stopped_after{self.context()}"):
            if (horizon := whole(evaluator(self.written.horizon)(self.parameters))) < 0:
                raise ChainError(f"the number of moves is {horizon}, which is negative")
        return horizon

    def first(self) -> Hashable:
        with place(f"start{self.context()}"):
            return self.wrap([whole(evaluator(value)(self.parameters)) for value in self.game.start.values()])

    def opening(self) -> dict[str, Scalar]:
        game = self.game
        with place(f"opening_costs{self.context()}"):
            return {name: evaluator(game.opening_costs.get(name, ZERO))(self.parameters) for name in game.costs}

    def until(self) -> Callable[[Any], bool] | None:
        return None if self.game.until is None else self.event("until", self.game.until)

    def model(self, max_states: int | None = None) -> Model:
        """Return the chain without its horizon, in which every cost stops at the end."""
        return replace(quickest_model(self, max_states), usual_costs=frozenset(self.game.costs))

    def plain_model(self, max_states: int | None = None, horizon: int | None = None) -> Model:
        game, first, opening, until = self.game, self.first(), self.opening(), self.until()
        try:
            explored = explore(first, watched(self.step), until, self.written.weights, max_states, horizon=horizon)
        except UnbalancedRow as error:
            raise ChainError(self.imbalance(error.state)) from None
        if any(self._words):
            explored = replace(explored, states=tuple(map(self.named, explored.states)))
        tests = {name: self.event(f"events.{name}", event) for name, event in game.events.items()}
        return Model.of(explored, {name: filter(test, explored.states) for name, test in tests.items()}, opening)

    def imbalance(self, state: Any) -> str:
        shares: dict[int, Scalar] = {}
        list(self.step(state, shares))
        parts = ", ".join(f"move {number} has {to_sympy(share)}" for number, share in sorted(shares.items()) if share)
        advice = 'Correct one, or add the missing move, which may have the probability "otherwise".'
        if sum(rule.takes_rest and number in shares for number, rule in self._rules) > 1:
            advice = 'Only one move that applies may have the probability "otherwise": tell them apart with `when`.'
        return (
            f"moves: in {self.where(state)} the probabilities sum to {to_sympy(sum(shares.values()))}, "
            f"not 1 ({parts}). {advice}"
        )
