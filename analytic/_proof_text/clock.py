"""The variable that counts the steps of a game, and a product of one factor for each step."""

from itertools import product
from typing import NamedTuple

import sympy

from analytic._proof_text.notation import Notation
from analytic._proof_text.simplify import cancels, put
from chains._rules.view import SympyMove

MOST_LEFT_OVER = 3


class Clock(NamedTuple):
    """When `t` steps are over, the variable `x` shows `reading`. After `length` steps the game has ended.

    The reading may name another variable, which counts the steps that this one misses.
    """

    x: sympy.Symbol
    t: sympy.Symbol
    reading: sympy.Expr
    length: sympy.Expr


def clock_of(notation: Notation, may_end_early: bool = False) -> Clock | None:
    """Return the clock, at whose last reading the game ends, and unless it `may_end_early`, only there."""
    game, space = notation.game, notation.space
    states = space.parameters.for_all(*game.variables).also(space.invariant)
    tests = [pair for test in sorted(space.until.atoms(sympy.Rel), key=str) for pair in (test.args, test.args[::-1])]
    for other, x, way in product((sympy.S.Zero, *game.variables), game.variables, (1, -1)):
        marks = [b for a, b in tests if a == x and not b.has(*game.variables)]
        count, start, is_loose = x + other, put(x + other, game.start), may_end_early and other == 0
        if not marks or other == x or not all(_ticks(move, count, way, is_loose, notation) for move in game.moves):
            continue
        for end in (mark + past * way for mark in marks for past in (0, 1)):
            is_last = (
                states.also(sympy.Eq(x, end)).implies(space.until)
                if is_loose
                else notation.ends_just_when(sympy.Eq(count, end))
            )
            if is_last and space.parameters.implies(way * (end - start) >= 0):
                t = x if (start, way, other) == (0, 1, 0) else notation.spare("tsi")[0]
                return Clock(x, t, start + way * t - other, way * (end - start))
    return None


def _ticks(move: SympyMove, count: sympy.Expr, way: int, may_end: bool, notation: Notation) -> bool:
    """Tell whether a move changes the count by 1 in this direction, unless it ends the game and may do so."""
    ticks = sympy.Eq(put(count, move.to), count + way)
    return notation.making(move).implies(ticks | put(notation.space.until, move.to) if may_end else ticks)


def by_factorials(factor: sympy.Expr, t: sympy.Symbol, count: sympy.Expr) -> sympy.Expr | None:
    """Return the product for t from 0 to count - 1 in factorials, if each factor that varies falls or rises by 1."""
    scale, varying = sympy.factor(factor).as_independent(t, as_Add=False)
    parts = []
    for base, power in varying.as_powers_dict().items():
        if base.diff(t) not in (1, -1):
            return None
        first = base.xreplace({t: 0})
        if first.could_extract_minus_sign():
            base, first, scale = -base, -first, scale * (-1) ** power
        top, bottom = (first + count - 1, first - 1) if base.diff(t) == 1 else (first, first - count)
        parts.append((sympy.factorial(top) / sympy.factorial(bottom)) ** power)
    return scale**count * sympy.Mul(*parts)


def multiplied(factor: sympy.Expr, t: sympy.Symbol, count: sympy.Expr) -> sympy.Expr | None:
    """Return the product of the factor for t from 0 to count - 1, if it is a power or all but a few parts cancel."""
    if not factor.has(t):
        return factor**count
    top, bottom = sympy.fraction(sympy.factor(factor))
    for gap in range(1, MOST_LEFT_OVER + 1):
        for above, below, power in ((top, bottom, 1), (bottom, top, -1)):
            if cancels(above - below.xreplace({t: t + gap})):
                left = (below.xreplace({t: count + i}) / below.xreplace({t: i}) for i in range(gap))
                return sympy.Mul(*left) ** power
    return None
