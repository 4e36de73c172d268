"""The mean of a game that moves one place at a time toward its one end, derived from the differences of neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy

from analytic._certificates.views import SympyRow
from analytic._certificates.walk import Walk
from analytic._checker.check import Derivation
from analytic._checker.values import CheckedValue
from analytic._proof_text.notation import Notation
from analytic._proof_text.simplify import has_value, quotient
from analytic._proof_text.unevaluated import minus, plus, times
from chains._documents.blocks import Block
from chains._documents.values import equation, prose
from chains._expressions.forms import parts_of
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import TRUE


@dataclass(frozen=True)
class BirthDeathWalk:
    """A walk that moves from `x` by `way` with chance `forward`, and the other way with `back`, which is 0 at `first`.

    The states in play run from `first` to `last`. A step from x adds `reward` on average.
    """

    x: sympy.Symbol
    way: int
    first: sympy.Expr
    last: sympy.Expr
    forward: sympy.Expr
    back: sympy.Expr
    reward: sympy.Expr

    def at(self, expr: sympy.Expr, place: sympy.Expr) -> sympy.Expr:
        return expr.xreplace({self.x: place})

    def limits(self, start: sympy.Expr, end: sympy.Expr) -> tuple[sympy.Expr, ...]:
        return (start, end)[:: self.way]


def by_differences(
    derivation: Derivation, solved: CheckedValue, notation: Notation, name: type, stated: str
) -> list[Block]:
    """Return the rest of a proof after the first-step equation, or nothing if the game is not such a walk."""
    walk = _walk(derivation, solved, notation)
    if walk is None or walk.back == 0:
        return []
    formula = as_sympy(solved.formula)
    return [*_both_ways(walk, formula, notation, name, stated)]


def _walk(derivation: Derivation, solved: CheckedValue, notation: Notation) -> BirthDeathWalk | None:
    game, space, problem = notation.game, notation.space, derivation.solution.problem
    if solved.unknown.order != 1 or solved.unknown.event != TRUE or game.variables[1:] or game.words.values:
        return None
    x = game.variables[0]
    if x.name not in derivation.certificate.bounds:
        return None
    low, high = map(as_sympy, derivation.certificate.bounds[x.name])
    walk = Walk(SympyRow(x, low, high, {}), game.moves)
    if not walk.shifts_only_by(-1, 0, 1) or any(move.when != sympy.true for move in game.moves):
        return None
    if not walk.row.facts(space).implies(space.invariant & ~space.until):
        return None
    gains = [as_sympy(problem.gain(solved.unknown, [], move)) for move in problem.rules.moves]
    reward = notation.neat(sum(move.probability * gain for move, gain in zip(game.moves, gains, strict=True)))
    chances = {way: walk.plain_chance(way) for way in (1, -1)}
    for way, first, last in ((1, low, high), (-1, high, low)):
        reflects = space.playing.also(sympy.Eq(x, first)).implies(sympy.Eq(chances[-way], 0))
        if reflects and space.playing.implies(chances[way] > 0) and has_value(space.playing, reward):
            return BirthDeathWalk(x, way, first, last, chances[way], chances[-way], reward)
    return None


def _both_ways(
    walk: BirthDeathWalk, formula: sympy.Expr, notation: Notation, name: type, stated: str
) -> Iterator[Block]:
    """Yield the derivation of a sum of partial sums, from which the weights of detailed balance are read."""
    x, way, facts = walk.x, walk.way, notation.space.playing
    if not isinstance(formula, sympy.Sum) or walk.reward == 0:
        return
    outer, i, *limits = parts_of(formula)
    factor, inner = outer.as_independent(sympy.Sum, as_Add=False)
    if tuple(limits) != walk.limits(x, walk.last) or not isinstance(inner, sympy.Sum):
        return
    term, j, *limits = parts_of(inner)
    if tuple(limits) != walk.limits(walk.first, i) or term.has(i, x) or factor.has(x):
        return
    weight, flux = notation.neat(term.xreplace({j: x}) / walk.reward, facts), 1 / factor.xreplace({i: x})
    if not has_value(facts, weight, flux) or not facts.implies((weight > 0) & (flux > 0)):
        return
    if quotient(weight * walk.forward, flux) != 1 or quotient(weight * walk.back, walk.at(flux, x - way)) != 1:
        return
    d = notation.function("dDe")
    yield prose(
        "Let {} = {}. The probabilities sum to 1, so the equation is a recurrence for these differences:",
        *(d(x), plus([name(x), -name(x + way)])),
    )
    yield notation.numbered(
        equation(plus([times(walk.forward, d(x)), minus(times(walk.back, d(x - way)))]), walk.reward, end=".")
    )
    yield prose(
        "At {} the second term is absent. Multiply by {}. Written out, the products are {} = {} and {} = {}, so",
        *(
            sympy.Eq(x, walk.first),
            weight,
            times(walk.forward, weight),
            flux,
            times(walk.back, weight),
            walk.at(flux, x - way),
        ),
    )
    yield equation(
        plus([times(flux, d(x)), minus(times(walk.at(flux, x - way), d(x - way)))]), term.xreplace({j: x}), end="."
    )
    yield prose(
        "Summed over the states from {} to {}, the left side telescopes. After dividing, this leaves", walk.first, x
    )
    yield equation(d(x), outer.xreplace({i: x}), end=".")
    yield prose(
        "Adding these differences from {} to the end, where {}, gives {}.",
        x,
        sympy.Eq(name(walk.last + way), 0),
        stated,
    )
