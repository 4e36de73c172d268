"""The states in play, described by the fewest and plainest conditions."""

from collections.abc import Iterator

import sympy

from analytic._proof_text.conditions import conjuncts, is_linear, needed
from analytic._proof_text.notation import Notation
from chains._documents.blocks import Line
from chains._documents.values import maths

Bounds = dict[sympy.Symbol, tuple[sympy.Expr, sympy.Expr]]


def states_in_play(notation: Notation) -> Iterator[Line]:
    """Yield the bounds on each variable, and then any other plain inequalities that the argument needs."""
    game, playing, flag = notation.game, notation.space.playing, notation.shorthand.flag
    hidden = [x for x in game.variables if x.name in game.words.values or x == flag]
    parts = conjuncts(sympy.And(*notation.invariant(min(notation.detail, 1)), ~notation.space.until))
    parts = [part for part in parts if is_linear(part) and not part.has(*hidden) and not playing.implies(sympy.false)]
    for number, part in enumerate(parts):
        if isinstance(part, sympy.Ne):  # x != a and x <= a say that x < a
            parts[number] = next(
                (test for test in (part.lhs < part.rhs, part.lhs > part.rhs) if playing.implies(test)), part
            )
    everywhere = notation.space.parameters.for_all(*game.variables)
    steady = [
        sympy.Eq(x, game.start[x])
        for x in game.variables
        if x not in hidden and all(move.to[x] == x for move in game.moves)
    ]
    parts = [*steady, *needed(everywhere.also(*steady), parts)]
    for x in game.variables:
        if own := [part for part in parts if x in part.args and part.free_symbols & {*game.variables} == {x}]:
            parts, everywhere = [part for part in parts if part not in own], everywhere.also(*own)
            yield maths(own[0].reversed if not own[1:] and own[0].rhs == x else sympy.And(*own))
    yield from (
        maths(part if part.lhs.is_Add and part.rhs != 0 else notation.plainly(everywhere, part)) for part in parts
    )
