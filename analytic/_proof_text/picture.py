"""The picture of a game: for every size if its states form a row, and otherwise at a small size."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import Any

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.explicit import bears_on_moves, chances_of, explored, value_in, without
from analytic._proof_text.notation import BEYOND_US, Notation
from analytic._proof_text.row import Row
from analytic._proof_text.simplify import put
from chains._display.rules import point
from chains._documents.blocks import Line, Math, Picture, joined
from chains._documents.values import maths, prose
from chains._documents.width import set_width
from chains._expressions.to_sympy import as_sympy
from chains._rules.view import SympyRules

MOST_STATES, MOST_ARROWS, WIDEST_LABEL = 9, 16, 9
FEW_LEAPS = 3
"""If more arrows than this pass over other states, there is no room for labels."""
BEST_SIZE, UNLABELLED = 5.4, 1.5
"""In states. Of the small games, the one nearest to that size is drawn. One without labels counts as further off,
and one that leaves nothing to chance comes last."""


def picture_of(derivation: Derivation, game: SympyRules, notation: Notation) -> list[Picture]:
    """Return the picture, or none if even the smallest games are too large to draw. A count of steps is left out."""
    games = [game]
    for x in game.variables if game.variables[1:] and game.until is not None else ():
        if {sympy.expand(move.to[x] - x) for move in game.moves} in ({1}, {-1}) and _only_counts(x, game):
            with suppress(*BEYOND_US):
                games = [without(x, game, notation.space.parameters.decided(put(game.until, {x: game.start[x]}))), game]
    for shown in games:
        subject: Line = "The chain" if shown is game else ("The moves of ", point(shown.variables))
        with suppress(*BEYOND_US):
            if row := _row(derivation, shown, subject, notation):
                return [row]
        if small := sorted(_small(shown, subject, notation), key=_demerit):
            return small[:1]
    return []


def _only_counts(x: sympy.Symbol, game: SympyRules) -> bool:
    """Tell whether a variable bears on nothing but the time at which the game is stopped."""
    others = [y for y in game.variables if y != x]
    return not bears_on_moves(x, game) and not any(
        end.has(x) and end.has(*others) for end in sympy.Or.make_args(game.until)
    )


def _demerit(picture: Picture) -> float:
    is_bare = all(label is None for _, _, label in picture.arrows)
    is_certain = len({source for source, _, _ in picture.arrows}) == len(picture.arrows)
    return abs(len(picture.states) - BEST_SIZE) + UNLABELLED * is_bare + MOST_STATES * is_certain


def _marks(picture: Picture) -> Picture:
    """Return the picture with a caption that explains its rings."""
    rings = ["a bold ring marks the start"] * (picture.start is not None) + ["a double ring marks an end"] * bool(
        picture.ends
    )
    words = ", and ".join(rings).replace("ring marks an", "ring an" if rings[1:] else "ring marks an")
    return replace(picture, caption=(picture.caption, f" {words.capitalize()}." * bool(rings)))


def _row(derivation: Derivation, game: SympyRules, subject: Line, notation: Notation) -> Picture | None:
    """Return both ends of a row of states, where it has ends, and a typical state between its neighbours."""
    x, others = game.variables[0], [y for y in notation.game.variables if y != game.variables[0]]
    if game.variables[1:] or game.words.values or any(m.ranges for m in game.moves):
        return None
    if any(part.has(*others) for m in notation.game.moves for part in (m.when, m.probability, m.to[x])):
        return None
    far = notation.spare("XYZ", 2)
    floor = next((sympy.Integer(low) for low in (1, 0) if notation.space.playing.implies(x >= low)), far[0])
    low, high = map(as_sympy, bounds) if (bounds := derivation.certificate.bounds.get(x.name)) else (floor, far[1])
    row = Row(x, low, high, notation)
    chances = row.chances(notation.space.parameters.for_all(x, *far).also(x > low, x < high))
    if (
        (high - low).is_number
        or not chances
        or not {*chances} <= {x - 1, x, x + 1}
        or not all(map(_fits, chances.values()))
    ):
        return None
    outer, ends, loops = list[sympy.Expr | None](), [], []
    for place, edge, way in ((0, low, -1), (6, high, 1)):
        there = {} if edge in far else row.chances_at(edge)
        is_end = (
            game.until is not None
            and edge not in far
            and notation.space.parameters.implies(put(game.until, {x: edge + way}))
        )
        if edge not in far and not (there and {*there} <= {edge - 1, edge, edge + 1}):
            return None
        outer.append(
            edge + way if is_end and edge + way in there else edge if there and edge + way not in there else None
        )
        ends += [place] * (outer[-1] == edge + way)
        loops += [(place, place, None)] * (outer[-1] == edge and edge in there)
    states = [outer[0], None, x - 1, x, x + 1, None, outer[1]]
    arrows: list[tuple[int, int, Math | None]] = [(3, 3 + int(to - x), maths(chance)) for to, chance in chances.items()]
    caption = prose("{}, with the probabilities from a typical state {}.", subject, x)
    pairs = [*zip(notation.game.moves, notation.amounts, strict=True)]
    if (
        not arrows[1:]
        and notation.posed.costs
        and {*notation.amounts} == {0, 1}
        and all(move.when == sympy.true for move, _ in pairs)
    ):
        shares = [notation.neat(sum(move.probability for move, own in pairs if own == amount)) for amount in (1, 0)]
        if all(map(_fits, shares)):
            arrows = [(3, arrows[0][1], maths(share)) for share in shares[:: 1 if x + 1 in chances else -1]]
            caption = (
                caption,
                prose(" Its two moves are drawn apart: only the upper one adds to the {}.", notation.total),
            )
    arrows += loops + [(a, a, None) for a in (2, 4) if x in chances]
    arrows += [(a, a + 1, None) for a in (0, 1, 2, 4, 5) if x + 1 in chances and a not in ends]
    arrows += [(a, a - 1, None) for a in (1, 2, 4, 5, 6) if x - 1 in chances and a not in ends]
    kept = range(outer[0] is None, 7 - (outer[1] is None))
    shown = [states[place] for place in kept]
    return _marks(
        Picture(
            [None if state is None else maths(state) for state in shown],
            [(a - kept[0], b - kept[0], label) for a, b, label in arrows if a in kept and b in kept],
            [end - kept[0] for end in ends],
            caption,
            start=shown.index(game.start[x]) if game.start[x] in shown else None,
        )
    )


def _fits(chance: sympy.Expr) -> bool:
    return set_width(maths(chance).latex) <= WIDEST_LABEL and not chance.has(sympy.Piecewise)


def _small(game: SympyRules, subject: Line, notation: Notation) -> Iterator[Picture]:
    """Yield the pictures of the game with its sizes left as letters, if it has few states, or else at small sizes."""
    parts = [sympy.true if game.until is None else game.until, *game.start.values()]
    parts += [p for m in game.moves for p in (m.when, m.probability, *m.to.values(), *sum(m.ranges, ()))]
    sizes = [n for n in game.parameters if n not in game.reals and any(part.has(n) for part in parts)]
    # The same small value for every size often gives the best picture, where the table of checks has none such.
    level = [dict.fromkeys(game.parameters, sympy.Integer(size)) for size in (2, 3) if not game.reals]
    level = [at for at in level if all(value_in(fact, at) for fact in notation.space.parameters.hypotheses)]
    for place in dict.fromkeys([(), *(tuple((n, at[n]) for n in sizes) for at in (*notation.samples, *level))]):
        with suppress(*BEYOND_US):
            if (found := explored(dict(place), game, notation.shorthand.flag, MOST_STATES)) is None:
                continue
            values: list[Line] = [maths(sympy.Eq(*pair)) for pair in place]
            opening = subject, (" for ", joined(values, last=" and ")) if values else (), "."
            names = {state: point(game.state(state)) for state in found}

            picture = drawn(
                {s: chances_of(found[s]) for s in found}, names, opening, not game.variables[1:], next(iter(found))
            )
            yield from filter(None, [picture])
            if picture and not place:
                return


def drawn(
    moves: Mapping[Any, Mapping[Any, sympy.Expr]],
    names: Mapping[Any, Math],
    opening: Line,
    is_sorted: bool = False,
    start: Any = None,
) -> Picture | None:
    """Return the picture of a few states, if it can be read. They are in the order given, or that of their numbers."""
    chances = {(a, b): chance for a in moves for b, chance in moves[a].items()}
    moving = {(a, b): chance for (a, b), chance in chances.items() if a != b}
    if len(moves) > MOST_STATES:
        return None
    columns = _columns(moves, is_sorted=all(isinstance(state, tuple) for state in moves))
    is_wide = max(set_width(name.latex) for name in names.values()) * len(columns or names) > 60
    if len(columns) == 2 or not moving or len(chances) < 2 or len(moving) > MOST_ARROWS or is_wide:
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
    is_crowded = _crosses(columns, moving) if columns else leaps(states) > FEW_LEAPS
    is_bare = is_even or is_crowded or not all(map(_fits, chances.values()))
    shown = moving if is_bare and leaps(states) and (common or not is_even) else chances
    # Labels on arcs that lie within each other are easily taken for those of a neighbour.
    usual = next(iter(moving.values())) if not is_bare and leaps(states) > 1 and len({*moving.values()}) == 1 else None
    arrows = [
        (states.index(a), states.index(b), None if is_bare or (usual and a != b) else maths(chance))
        for (a, b), chance in shown.items()
    ]
    ends = [place for place, state in enumerate(states) if not moves[state]]
    caption = (
        opening,
        prose(" Each arrow has probability {}.", common)
        if common
        else " The arrows from a state are equally likely." * is_even,
        prose(" Each arrow to another state has probability {}.", usual) if usual else (),
        " The probabilities are not shown." * (is_bare and not is_even),
        " Moves that stay put are not drawn." * (len(shown) < len(chances)),
    )
    places, first = (
        [[*map(states.index, column)] for column in columns],
        states.index(start) if start in states else None,
    )
    return _marks(Picture([names[state] for state in states], arrows, ends, caption, places, first))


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
