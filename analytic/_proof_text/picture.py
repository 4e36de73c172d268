"""The picture of a game: for every size if its states form a row, and otherwise at a small size."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import sympy

from analytic._checker.check import Derivation
from analytic._checker.steps import Unchecked
from analytic._proof_text.notation import Notation
from analytic._proof_text.simplify import put, unsigned
from chains import ChainError
from chains._display.rules import point
from chains._documents.blocks import Line, Math, Picture, joined
from chains._documents.values import maths, prose
from chains._documents.width import set_width
from chains._expressions.evaluate import value_at
from chains._expressions.to_sympy import as_sympy
from chains._rules.view import SympyRules

MOST_STATES, MOST_ARROWS, WIDEST_LABEL = 9, 16, 9
MOST_LEAPS = 6
"""More labelled arrows than this, passing over other states, cannot be told apart."""
BEST_SIZE = 6.4
"""In states. Of the small games, the one nearest to this is drawn."""

State = tuple[sympy.Expr, ...]


def picture_of(derivation: Derivation, game: SympyRules, notation: Notation) -> list[Picture]:
    """Return the picture, or none if even the smallest games are too large to draw."""
    with suppress(ChainError, Unchecked):
        if row := _row(derivation, notation):
            return [row]
    drawn = []
    for values in notation.samples:
        with suppress(ChainError, Unchecked):
            drawn.append(_small({x: value for x, value in values.items() if x not in game.reals}, game, notation))
    return sorted(filter(None, drawn), key=lambda picture: abs(len(picture.states) - BEST_SIZE))[:1]


def _row(derivation: Derivation, notation: Notation) -> Picture | None:
    """Return both ends of a row of states, and a typical state between its neighbours."""
    game, space, bounds = notation.game, notation.space, derivation.certificate.bounds
    if game.variables[1:] or game.words.values or any(move.ranges for move in game.moves) or not bounds:
        return None
    (x,) = game.variables
    low, high = map(as_sympy, bounds[x.name])
    shifts = [sympy.expand(move.to[x] - x) for move in game.moves]
    if (
        not {*shifts} <= {-1, 0, 1}
        or (high - low).is_number
        or not all(space.playing.implies(m.when) for m in game.moves)
    ):
        return None
    if not space.parameters.between(x, low, high).implies(space.invariant & ~space.until):
        return None
    chances = {
        shift: notation.neat(sympy.Add(*(m.probability for m, s in zip(game.moves, shifts, strict=True) if s == shift)))
        for shift in (-1, 0, 1)
    }
    if any(set_width(maths(chance).latex) > WIDEST_LABEL or chance.has(sympy.Piecewise) for chance in chances.values()):
        return None
    outer, ends = [], []
    for place, edge, way in ((0, low, -1), (6, high, 1)):
        leaves = not space.playing.also(sympy.Eq(x, edge)).implies(sympy.Eq(chances[way], 0))
        outer.append(edge + way * leaves)
        ends += [place] * leaves
    states = [maths(outer[0]), None, *(maths(x + shift) for shift in (-1, 0, 1)), None, maths(outer[1])]
    arrows: list[tuple[int, int, Math | None]] = [
        (3, 3 + shift, maths(chance)) for shift, chance in chances.items() if chance != 0
    ]
    arrows += [(a, a + 1, None) for a in (0, 1, 2, 4, 5) if chances[1] != 0 and a not in ends]
    arrows += [(a, a - 1, None) for a in (1, 2, 4, 5, 6) if chances[-1] != 0 and a not in ends]
    caption = prose("The moves from {}. The game starts at {}, and ends at a double ring.", x, game.start[x])
    return Picture(states, arrows, ends, caption)


def _small(values: Mapping[sympy.Symbol, sympy.Expr], game: SympyRules, notation: Notation) -> Picture | None:
    start = tuple(put(value, values) for value in game.start.values())
    states, ends = [start], []
    chances: dict[tuple[State, State], sympy.Expr] = {}
    for state in states:
        here = {**values, **dict(zip(game.variables, state, strict=True))}
        if game.until is not None and _at(game.until, here):
            ends.append(state)
            continue
        for target, chance in moves_from(here, game).items():
            if (flag := notation.shorthand.flag) and target[game.variables.index(flag)] == 1:
                target = (sympy.S.One,) * len(target)  # all the endings are printed alike, so they are drawn as one
            chances[state, target] = chances.get((state, target), 0) + chance
            states += [target] if target not in states else []
        if len(states) > MOST_STATES:
            return None
    if not all(part.is_Integer for state in states for part in state):
        return None
    met = sorted(states, key=lambda state: state in ends)
    # The natural order is kept, unless the order of play makes every arrow short.
    is_path = all(abs(met.index(a) - met.index(b)) <= 1 for a, b in chances)
    states = met if game.variables[1:] or is_path else sorted(states)
    moving = {pair: chance for pair, chance in chances.items() if pair[0] != pair[1]}
    names = [point(game.state(state)) for state in states]
    is_wide = max(set_width(name.latex) for name in names) * len(names) > 60
    if (
        not 2 <= len(moving) <= MOST_ARROWS
        or is_wide
        or any(set_width(maths(c).latex) > WIDEST_LABEL for c in moving.values())
    ):
        return None
    common = next(iter(moving.values())) if len({*moving.values()}) == 1 else None
    if common is None and sum(abs(states.index(a) - states.index(b)) > 1 for a, b in moving) > MOST_LEAPS:
        return None
    arrows: list[tuple[int, int, Math | None]] = [
        (states.index(a), states.index(b), None if common else maths(chance)) for (a, b), chance in moving.items()
    ]
    sizes: list[Line] = [maths(sympy.Eq(*pair)) for pair in values.items()]
    caption = prose(
        "The game{}. It starts at {}{}.{}{}",
        (" for ", joined(sizes, last=" and ")) if sizes else "",
        names[states.index(start)],
        ", and ends at a double ring" if ends else "",
        prose(" Each arrow has probability {}.", common) if common else "",
        " Moves that stay put are not drawn." if len(moving) < len(chances) else "",
    )
    return Picture(names, arrows, [*map(states.index, ends)], caption)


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
