"""A game state by state, where it has few states or is taken at a small size."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import sympy

from analytic._certificates.views import tree_of
from analytic._proof_text.simplify import put, unsigned
from chains import ChainError
from chains._expressions.evaluate import value_at
from chains._rules.view import SympyRules

State = tuple[sympy.Expr, ...]
Values = Mapping[sympy.Symbol, sympy.Expr]


class Made(NamedTuple):
    """A move that can be made, in whose `chance` and `amount` the parameters may stay as symbols."""

    target: State
    chance: sympy.Expr
    amount: sympy.Expr


def explored(
    values: Values, game: SympyRules, flag: sympy.Symbol | None, most: int, cost: str | None = None
) -> dict[State, list[Made]] | None:
    """Return the moves from each state, the start first, unless there are too many states. An end has no moves."""
    states = [tuple(put(value, values) for value in game.start.values())]
    moves: dict[State, list[Made]] = {}
    for state in states:
        if len(states) > most or not all(part.is_Integer for part in state):
            return None
        here, moves[state] = {**values, **dict(zip(game.variables, state, strict=True))}, []
        if game.until is not None and value_in(game.until, here):
            continue
        for made in made_from(here, game, cost):
            if flag and made.target[game.variables.index(flag)] == 1:  # All the endings are printed alike.
                made = made._replace(target=(sympy.S.One,) * len(state))
            moves[state].append(made)
            states += [made.target] if made.target not in states else []
    return moves


def made_from(here: Values, game: SympyRules, cost: str | None = None) -> Iterator[Made]:
    for move in game.moves:
        places, amount = [dict(here)], sympy.S.One if cost is None else move.costs.get(cost, sympy.S.Zero)
        for index, low, high in move.ranges:
            places = [
                {**at, index: sympy.Integer(value)}
                for at in places
                for value in range(value_in(low, at), value_in(high, at) + 1)
            ]
        for at in places:
            if value_in(move.when, at) and (chance := sympy.factor(put(move.probability, at).doit())) != 0:
                yield Made(tuple(value_in(value, at) for value in move.to.values()), chance, put(amount, at).doit())


def chances_of(moves: Iterable[Made], place: Callable[[State], Any] = tuple) -> dict[Any, sympy.Expr]:
    """Return the chance of each next state, or of the `place` that it belongs to."""
    chances: dict[Any, sympy.Expr] = {}
    for made in moves:
        chances[place(made.target)] = chances.get(place(made.target), 0) + made.chance
    return {target: unsigned(sympy.factor(chance)) for target, chance in chances.items()}


def mean_amount(moves: Iterable[Made]) -> sympy.Expr:
    return sympy.factor(sympy.Add(*(made.chance * made.amount for made in moves)))


def value_in(expr: sympy.Basic, values: Values) -> Any:
    """Return the value in a state, or raise ChainError if it depends on a parameter that has no value."""
    if expr.free_symbols - {*values}:
        raise ChainError("The moves depend on a parameter, so no one list of states shows the game.")
    return value_at(expr, {x.name: int(value) for x, value in values.items()})


def bears_on_moves(x: sympy.Symbol, game: SympyRules) -> bool:
    """Tell whether a variable has any effect on the chances, or on the other variables."""
    parts = (
        part
        for move in game.moves
        for part in (move.when, move.probability, *sum(move.ranges, ()), *(to for y, to in move.to.items() if y != x))
    )
    return any(part.has(x) for part in parts)


def without(x: sympy.Symbol, game: SympyRules, until: sympy.Basic | None) -> SympyRules:
    """Return the game with another end, and without a variable that does not bear on its moves."""
    inert = game.inert
    start = {name: value for name, value in inert.start.items() if name != x.name}
    moves = tuple(replace(move, to={name: move.to[name] for name in start}) for move in inert.moves)
    end = None if until is None else tree_of(until)
    return SympyRules(replace(inert, start=start, moves=moves, until=end, invariant=None, events={}), game.words)


def is_one_trial(game: SympyRules) -> bool:
    """Tell whether the state says no more than whether the game is over."""
    (x, *others), moves = game.variables, game.moves
    is_flag = not others and not game.words.values and game.until == sympy.Eq(x, 1) and game.start[x] == 0
    parts = [part for move in moves for part in (move.probability, move.when, *move.costs.values())]
    return (
        is_flag
        and all(move.to[x] in (0, 1, x) for move in moves)
        and not any(part.has(x) for part in parts)
        and not any(game.opening_costs.values())
    )
