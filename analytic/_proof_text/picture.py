"""The picture of a game: for every size if its states form a row, and otherwise at a small size."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import permutations
from typing import Any

import sympy

from analytic._checker.check import Derivation
from analytic._checker.steps import Unchecked
from analytic._proof_text.notation import Notation
from analytic._proof_text.row import Row
from analytic._proof_text.simplify import put, unsigned
from chains import ChainError
from chains._display.rules import point
from chains._documents.blocks import Line, Math, Picture, joined
from chains._documents.values import maths, prose
from chains._documents.width import set_width
from chains._expressions.evaluate import value_at
from chains._rules.measure import total_named
from chains._rules.view import SympyRules

MOST_STATES, MOST_ARROWS, WIDEST_LABEL = 9, 16, 9
FEW_LEAPS = 3
"""If more arrows than this pass over other states, there is no room for labels."""
BEST_SIZE = 5.4
"""In states. Of the small games, the one nearest to this is drawn."""

_RING = " A double ring marks an end."

State = tuple[sympy.Expr, ...]


def picture_of(derivation: Derivation, game: SympyRules, notation: Notation) -> list[Picture]:
    """Return the picture, or none if even the smallest games are too large to draw."""
    with suppress(ChainError, Unchecked):
        if row := _row(derivation, notation):
            return [row]
    drawn = []
    # The same small value for every size often gives the best picture, where the table of checks has none such.
    level = [dict.fromkeys(game.parameters, sympy.Integer(size)) for size in (2, 3) if not game.reals]
    for values in [
        *notation.samples,
        *(at for at in level if all(_at(fact, at) for fact in notation.space.parameters.hypotheses)),
    ]:
        with suppress(ChainError, Unchecked):
            drawn.append(_small({x: value for x, value in values.items() if x not in game.reals}, game, notation))
    return sorted(filter(None, drawn), key=lambda picture: abs(len(picture.states) - BEST_SIZE))[:1]


def _row(derivation: Derivation, notation: Notation) -> Picture | None:
    """Return both ends of a row of states, and a typical state between its neighbours."""
    if (row := Row.of(derivation, notation)) is None or (row.high - row.low).is_number:
        return None
    x, chances = row.x, row.chances(row.facts.also(row.x > row.low, row.x < row.high))
    edges = [row.chances_at(row.low), row.chances_at(row.high)]
    if not chances or not all(edges) or not {*chances} <= {x - 1, x, x + 1} or not all(map(_fits, chances.values())):
        return None
    outer, ends = [], []
    for place, edge, way, there in ((0, row.low, -1, edges[0]), (6, row.high, 1, edges[1])):
        if not {*there} <= {edge - 1, edge, edge + 1}:
            return None
        outer.append(edge + way * (edge + way in there))
        ends += [place] * (edge + way in there)
    states = [maths(outer[0]), None, *(maths(x + shift) for shift in (-1, 0, 1)), None, maths(outer[1])]
    arrows: list[tuple[int, int, Math | None]] = [(3, 3 + int(to - x), maths(chance)) for to, chance in chances.items()]
    caption = prose("The chain, with the probabilities of the moves from a typical state {}.", x)
    pairs = [*zip(notation.game.moves, notation.amounts, strict=True)]
    if not arrows[1:] and {*notation.amounts} == {0, 1} and all(move.when == sympy.true for move, _ in pairs):
        shares = [notation.neat(sum(move.probability for move, own in pairs if own == amount)) for amount in (1, 0)]
        if all(map(_fits, shares)):
            arrows = [(3, arrows[0][1], maths(share)) for share in shares[:: 1 if x + 1 in chances else -1]]
            caption = caption, f" Only the upper move adds to the {total_named(notation.problem.cost)}."
    arrows += [(a, a, None) for a in (2, 4) if x in chances]
    arrows += [(a, a + 1, None) for a in (0, 1, 2, 4, 5) if x + 1 in chances and a not in ends]
    arrows += [(a, a - 1, None) for a in (1, 2, 4, 5, 6) if x - 1 in chances and a not in ends]
    return Picture(states, arrows, ends, (caption, _RING * bool(ends)))


def _fits(chance: sympy.Expr) -> bool:
    return set_width(maths(chance).latex) <= WIDEST_LABEL and not chance.has(sympy.Piecewise)


def _small(values: Mapping[sympy.Symbol, sympy.Expr], game: SympyRules, notation: Notation) -> Picture | None:
    if (found := explored(values, game, notation.shorthand.flag, MOST_STATES)) is None:
        return None
    sizes: list[Line] = [maths(sympy.Eq(*pair)) for pair in values.items()]
    opening = prose("The chain for {}.", joined(sizes, last=" and ")) if sizes else "The chain."
    return drawn(found, {state: point(game.state(state)) for state in found}, opening, not game.variables[1:])


def explored(
    values: Mapping[sympy.Symbol, sympy.Expr], game: SympyRules, flag: sympy.Symbol | None, most: int
) -> dict[State, dict[State, sympy.Expr]] | None:
    """Return the moves from each state, the start first, unless there are too many states. An end has no moves."""
    states = [tuple(put(value, values) for value in game.start.values())]
    moves: dict[State, dict[State, sympy.Expr]] = {}
    for state in states:
        here, moves[state] = {**values, **dict(zip(game.variables, state, strict=True))}, {}
        if game.until is not None and _at(game.until, here):
            continue
        for target, chance in moves_from(here, game).items():
            if flag and target[game.variables.index(flag)] == 1:
                target = (sympy.S.One,) * len(target)  # all the endings are printed alike, so they are one
            moves[state][target] = moves[state].get(target, 0) + chance
            states += [target] if target not in states else []
        if len(states) > most or not all(part.is_Integer for part in state):
            return None
    return moves


def drawn(
    moves: Mapping[Any, Mapping[Any, sympy.Expr]], names: Mapping[Any, Math], opening: Line, is_sorted: bool = False
) -> Picture | None:
    """Return the picture of a few states, if it can be read. They are in the order given, or that of their numbers."""
    chances = {(a, b): chance for a in moves for b, chance in moves[a].items()}
    moving = {(a, b): chance for (a, b), chance in chances.items() if a != b}
    if len(moves) > MOST_STATES:
        return None
    columns = _columns(moves, is_sorted=all(isinstance(state, tuple) for state in moves))
    is_wide = max(set_width(name.latex) for name in names.values()) * len(columns or names) > 60
    if len(columns) == 2 or not 2 <= len(moving) <= MOST_ARROWS or is_wide or not all(map(_fits, chances.values())):
        return None

    def leaps(order: list[Any]) -> int:
        return sum(abs(order.index(a) - order.index(b)) > 1 for a, b in moving)

    states = sorted(moves, key=lambda state: not moves[state])
    walks = (_by_distance(state, moving) for state in states[::-1])  # one of these may make every arrow short
    orders = [states, *(order for order in walks if len(order) == len(states))]
    states = next((order for order in orders if not leaps(order)), sorted(states) if is_sorted else states)
    common = next(iter(chances.values())) if len({*chances.values()}) == 1 else None
    is_even = common is not None or (
        leaps(states) > 0 and not columns and all(len({*each.values()}) <= 1 for each in moves.values())
    )
    if not is_even and (_crosses(columns, moving) if columns else leaps(states) > FEW_LEAPS):
        return None
    shown = moving if common and leaps(states) else chances
    arrows = [
        (states.index(a), states.index(b), None if is_even else maths(chance)) for (a, b), chance in shown.items()
    ]
    ends = [place for place, state in enumerate(states) if not moves[state]]
    caption = (
        opening,
        _RING * bool(ends),
        prose(" Each arrow has probability {}.", common)
        if common
        else " The arrows from a state are equally likely." * is_even,
        " Moves that stay put are not drawn." * (len(shown) < len(chances)),
    )
    return Picture(
        [names[state] for state in states], arrows, ends, caption, [[*map(states.index, column)] for column in columns]
    )


def _columns(moves: Mapping[Any, Mapping[Any, sympy.Expr]], is_sorted: bool) -> list[list[Any]]:
    """Return the states at each time, if the game branches and each state can occur at one time only."""
    columns = [[next(iter(moves))]]
    while len(columns) <= len(moves) and (reached := [*dict.fromkeys(to for s in columns[-1] for to in moves[s])]):
        columns.append(sorted(reached, reverse=True) if is_sorted else reached)
    return columns if len(columns) < sum(map(len, columns)) == len(moves) else []


def _crosses(columns: list[list[Any]], pairs: Collection[tuple[Any, Any]]) -> bool:
    places = {state: (across, down) for across, column in enumerate(columns) for down, state in enumerate(column)}
    return any(
        places[a][0] == places[c][0] and places[a] < places[c] and places[b] > places[d]
        for (a, b), (c, d) in permutations(pairs, 2)
    )


def _by_distance(first: Any, pairs: Collection[tuple[Any, Any]]) -> list[Any]:
    order = [first]
    for state in order:
        order += dict.fromkeys(other for pair in pairs if state in pair for other in pair if other not in order)
    return order


def _at(expr: sympy.Basic, values: Mapping[sympy.Symbol, sympy.Expr]) -> Any:
    """Return the value in a state, or raise ChainError if it depends on a real parameter."""
    if expr.free_symbols - {*values}:
        raise ChainError("The moves depend on a real parameter, so no one picture shows the game.")
    return value_at(expr, {x.name: int(value) for x, value in values.items()})


def moves_from(here: Mapping[sympy.Symbol, sympy.Expr], game: SympyRules) -> dict[State, sympy.Expr]:
    """Return the chance of each next state, in which real parameters stay as symbols."""
    chances: dict[State, sympy.Expr] = {}
    for move in game.moves:
        places = [dict(here)]
        for index, low, high in move.ranges:
            places = [
                {**at, index: sympy.Integer(value)} for at in places for value in range(_at(low, at), _at(high, at) + 1)
            ]
        for at in places:
            if _at(move.when, at):
                target = tuple(_at(value, at) for value in move.to.values())
                chances[target] = chances.get(target, 0) + put(move.probability, at).doit()
    return {target: unsigned(sympy.factor(chance)) for target, chance in chances.items() if chance != 0}
