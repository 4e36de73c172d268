"""A game with two moves as a path in a quadrant: the chance of a path, the walls that stop it, and where it ends."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import NamedTuple

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts
from analytic._proof_text.conditions import pinned
from analytic._proof_text.notation import Notation
from analytic._proof_text.simplify import cancels, evident, put
from chains._expressions.to_sympy import as_sympy

Point = tuple[sympy.Expr, sympy.Expr]
_SLOPES = ((1, 0), (0, 1), (1, -1), (-1, 1), (1, 1))
"""The kinds of wall. A point on two walls belongs to the earlier."""
MOST_WALLS = 3


class Wall(NamedTuple):
    """The game is in play while the `form`, with these `slopes` in the two counts, is below the `level`."""

    slopes: tuple[int, int]
    form: sympy.Expr
    level: sympy.Expr

    def beyond(self, i: sympy.Expr, j: sympy.Expr) -> Boolean:
        return self.slopes[0] * i + self.slopes[1] * j >= self.level

    def as_equation(self) -> tuple[sympy.Expr, sympy.Expr]:
        behind = [-term for term in sympy.Add.make_args(self.form) if term.could_extract_minus_sign()]
        return self.form + sum(behind), self.level + sum(behind)


class Ending(NamedTuple):
    """The game may end at this `point`, for an index from `low` to `high`. Paths are counted as far as `last_open`."""

    point: Point
    last_open: Point
    low: sympy.Expr
    high: sympy.Expr

    def facts(self, grid: Quadrant) -> SympyFacts:
        return grid.parameters.between(grid.k, self.low, self.high)


@dataclass(frozen=True)
class Quadrant:
    """After `i` moves of one kind and `j` of the other, the game is in the `state`, and they have these `chances`.

    The chances are fixed, or are those of an urn that starts with the `stock` and changes by `growth` at each draw.
    Every path that matters passes through the `origin`, and `k` is a spare index.
    """

    parameters: SympyFacts
    i: sympy.Symbol
    j: sympy.Symbol
    k: sympy.Symbol
    state: Mapping[sympy.Symbol, sympy.Expr]
    chances: Point
    stock: Point
    growth: int
    origin: Point = (sympy.S.Zero, sympy.S.Zero)
    walls: tuple[Wall, ...] = ()

    @property
    def facts(self) -> SympyFacts:
        return self.parameters.for_all(self.i, self.j).also(self.i >= self.origin[0], self.j >= self.origin[1])

    @property
    def diagonal(self) -> Wall | None:
        return next((wall for wall in self.walls if sum(wall.slopes) == 0), None)

    @property
    def mirrored_origin(self) -> Point:
        shift = self.diagonal.slopes[0] * self.diagonal.level if self.diagonal else 0
        return self.origin[1] + shift, self.origin[0] - shift

    def possible(self, i: sympy.Expr, j: sympy.Expr) -> list[Boolean]:
        return [i <= self.stock[0], j <= self.stock[1]] if self.growth < 0 else []

    def is_open(self, i: sympy.Expr, j: sympy.Expr) -> Boolean:
        return sympy.And(i >= self.origin[0], j >= self.origin[1], *(~wall.beyond(i, j) for wall in self.walls))

    def weight(self, i: sympy.Expr, j: sympy.Expr) -> sympy.Expr:
        """Return the probability of any one path from the start to a point."""
        if self.growth < 0:
            return _choose(sum(self.stock) - i - j, self.stock[0] - i) / _choose(sum(self.stock), self.stock[0])
        return self.by_factorials(i, j) if self.growth else sympy.powsimp(self.chances[0] ** i * self.chances[1] ** j)

    def by_factorials(self, i: sympy.Expr, j: sympy.Expr) -> sympy.Expr:
        def run(first: sympy.Expr, count: sympy.Expr) -> sympy.Expr:
            top, bottom = (first + count - 1, first - 1) if self.growth > 0 else (first, first - count)
            return sympy.factorial(sympy.expand(top)) / sympy.factorial(sympy.expand(bottom))

        return run(self.stock[0], i) * run(self.stock[1], j) / run(sum(self.stock), i + j)

    def counts(self, i: sympy.Expr, j: sympy.Expr) -> list[sympy.Expr]:
        """Return the number of all paths from the origin to a point, and of those that touch any diagonal wall."""
        origins = [self.origin, *[self.mirrored_origin] * bool(self.diagonal)]
        return [_choose(i + j - sum(origin), i - origin[0]) for origin in origins]

    def endings(self, event: Boolean) -> list[Ending]:
        """Return the stretches of the walls where the game ends in the event. There are none unless all are plain."""
        k, found = self.k, []
        for number, wall in enumerate(self.walls):
            c = wall.level
            point = {(1, 0): (c, k), (0, 1): (k, c), (1, -1): (k + c, k), (-1, 1): (k, k + c), (1, 1): (k, c - k)}[
                wall.slopes
            ]
            before = (
                point
                if wall.slopes == (1, 1)
                else (point[0] - (wall.slopes[0] > 0) * 1, point[1] - (wall.slopes[1] > 0) * 1)
            )
            others = replace(self, walls=self.walls[:number] if wall.slopes == (1, 1) else self.walls)
            earlier = [~other.beyond(*point) for other in self.walls[:number]]
            ends = sympy.And(others.is_open(*before), *earlier, put(event, {self.i: point[0], self.j: point[1]}))
            facts, possible = self.parameters.for_all(k), self.possible(*point)
            if facts.also(*possible).implies(~ends):
                continue
            if (span := _span(facts.also(*possible), ends, possible, k)) is None:
                return []
            # Where the urn cannot give a point, its weight is 0, so a span may cover such points too.
            only = {k: span[0]} if span[0] == span[1] else {}
            first, second = (tuple(sympy.expand(part.xreplace(only)) for part in each) for each in (point, before))
            found.append(Ending(first, second, *span))
        return found


def _choose(top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr:
    return sympy.binomial(sympy.expand(top), sympy.expand(bottom))


def _gaps(condition: Boolean) -> list[sympy.Expr]:
    """Return the difference of the sides of each comparison, with each argument of a maximum or minimum in turn."""
    gaps = [test.lhs - test.rhs for test in sorted(condition.atoms(sympy.Rel), key=str)]
    for gap in gaps:
        for extreme in sorted(gap.atoms(sympy.Max, sympy.Min), key=str)[:1]:
            gaps += [gap.xreplace({extreme: argument}) for argument in extreme.args]
    return [sympy.expand(gap) for gap in gaps if gap.is_polynomial()]


def _span(facts: SympyFacts, ends: Boolean, possible: list[Boolean], k: sympy.Symbol) -> Point | None:
    """Return the first and the last index at which the condition holds, if it holds for all between them."""
    gaps = [gap for gap in _gaps(sympy.And(ends, *possible)) if gap.diff(k).is_Integer and gap.has(k)]
    edges = [sympy.expand(k - (gap + shift) / gap.diff(k)) for shift in (0, 1, -1) for gap in gaps]
    edges = [edge for edge in dict.fromkeys(edges) if all(c.is_Integer for c in edge.as_coefficients_dict().values())]
    lows, highs = ([edge for edge in edges if facts.also(ends).implies(way * (k - edge) >= 0)] for way in (1, -1))
    spans = sorted(product(lows, highs), key=lambda span: span[0] != span[1])
    return next((span for span in spans if facts.also(k >= span[0], k <= span[1]).implies(ends)), None)


def quadrant_of(notation: Notation, formula: sympy.Expr) -> Quadrant | None:
    """Return the quadrant, if the game is of this kind and straight walls say where it ends.

    It has the game's own letters if these are the two counts, and the index of any sum in the formula.
    """
    game, playing, facts = notation.game, notation.space.playing, notation.space.parameters
    if len(game.moves) != 2 or game.words.values or not all(map(notation.always_applies, game.moves)):
        return None
    fixed, (i, j, k) = pinned(playing, game.variables), notation.spare("ijklrs", 3)
    fixed = {x: value for x, value in fixed.items() if value.is_number}
    shifts = [{x: sympy.expand((move.to[x] - x).xreplace(fixed)) for x in game.variables} for move in game.moves]
    if not all(shift.is_Integer for each in shifts for shift in each.values()):
        return None
    if [[*each.values()] for each in shifts] == [[1, 0], [0, 1]] and not any(game.start.values()):
        i, j = game.variables
    k = min((index for total in formula.atoms(sympy.Sum) for index in total.variables), key=str, default=k)
    state = {x: game.start[x] + i * shifts[0][x] + j * shifts[1][x] for x in game.variables}
    chances = tuple(notation.factored(sympy.factor(put(evident(playing, m.probability), state))) for m in game.moves)
    stock, growth = chances, 0
    if (chances[0] / chances[1]).has(i, j):
        top, bottom = map(sympy.expand, sympy.fraction(sympy.factor(chances[0] / chances[1])))
        scale = top.diff(i)
        growth = next(
            (
                c
                for c in (1, -1)
                if scale.is_Integer and scale and facts.implies(c * top.xreplace({i: 0, j: 0}) / scale > 0)
            ),
            0,
        )
        stock = tuple(sympy.expand(growth * side.xreplace({i: 0, j: 0}) / (scale or 1)) for side in (top, bottom))
        is_whole = all(
            c.is_Integer and x not in facts.reals for part in stock for x, c in part.as_coefficients_dict().items()
        )
        if (
            not growth
            or not is_whole
            or not cancels(chances[0] - (stock[0] + growth * i) / (sum(stock) + growth * (i + j)))
        ):
            return None
    return next(_with_walls(Quadrant(facts, i, j, k, state, chances, stock, growth), notation), None)


def _with_walls(grid: Quadrant, notation: Notation) -> Iterator[Quadrant]:
    """Yield the quadrant with walls within which the game is in play, and at which it has ended."""
    i, j, event = grid.i, grid.j, as_sympy(notation.problem.unknowns[-1].event)
    until, walls = put(notation.space.until, grid.state), []
    for slopes, gap in product(_SLOPES, _gaps(until)):
        form = slopes[0] * i + slopes[1] * j
        for scale in (1, -1):
            if not (level := sympy.expand(form - scale * gap)).has(i, j):
                walls += [Wall(slopes, form, level), Wall(slopes, form, level + 1)]
    origins = [grid.origin]
    for origin in ((sympy.S.One, sympy.S.Zero), (sympy.S.Zero, sympy.S.One)):
        # A game that takes the other first move stays on that side of the diagonal, and ends there outside the event.
        ahead, behind = (i, j)[:: 1 if origin[0] else -1]
        astray = grid.facts.also(behind >= ahead, behind >= 1, *grid.possible(i, j))
        fails = astray.implies((until & ~put(event, grid.state)) | (~until & (behind > ahead)))
        origins += [origin] * (fails and grid.parameters.implies(~put(until, {i: sympy.S.Zero, j: sympy.S.Zero})))
    for origin in origins:
        around = [wall for wall in dict.fromkeys(walls) if grid.parameters.implies(~wall.beyond(*origin))]
        for some in (some for count in range(1, MOST_WALLS + 1) for some in combinations(around, count)):
            walled = replace(grid, origin=origin, walls=some)
            inside = walled.facts.also(walled.is_open(i, j), *grid.possible(i, j))
            if (
                sum(sum(wall.slopes) == 0 for wall in some) < 2
                and inside.implies(~until)
                and all(
                    inside.also(~walled.is_open(*to), *grid.possible(*to)).implies(put(until, {i: to[0], j: to[1]}))
                    for to in ((i + 1, j), (i, j + 1))
                )
            ):
                yield walled
