"""The rules make a finite Markov chain that is sure to end. So I - Q is invertible: a solution is the solution."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy
from sympy.logic.boolalg import Boolean

from analytic._checker.facts import Facts, Unchecked, step
from analytic._checker.identities import require_equal
from analytic._checker.sums import telescope
from chains._rules.schema import Game, Move

MAX_UNROLLED = 200


def unrolled(move: Move) -> Iterator[Move]:
    """A `for_each` between two numbers, as that many moves."""
    fixed = next((r for r in move.ranges if r[1].is_Integer and r[2].is_Integer and r[2] - r[1] < MAX_UNROLLED), None)
    if fixed is None:
        yield move
        return
    index, low, high = fixed
    for value in range(low, high + 1):
        at = {index: sympy.Integer(value)}
        yield from unrolled(
            Move(
                {variable: value.xreplace(at) for variable, value in move.to.items()},
                move.probability.xreplace(at),
                move.when.xreplace(at),
                tuple((i, a.xreplace(at), b.xreplace(at)) for i, a, b in move.ranges if i != index),
                {name: amount.xreplace(at) for name, amount in move.costs.items()},
            )
        )


def end_condition(game: Game) -> Boolean:
    """`until`, or else that no move leads to another state."""
    if game.until is not None:
        return game.until
    moves = [single for move in game.moves for single in unrolled(move)]
    if any(move.ranges for move in moves):
        raise Unchecked("rules with `for_each` need an `until`")
    leaves = (m.when & sympy.Ne(m.probability, 0) & sympy.Or(*map(sympy.Ne, m.to, m.to.values())) for m in moves)
    return ~sympy.Or(*leaves)


@dataclass(frozen=True)
class Arena:
    """A game with an invariant that holds. In `moves`, `when` is narrowed so that every move stays inside it."""

    game: Game
    parameters: Facts
    invariant: Boolean
    until: Boolean
    moves: tuple[Move, ...]

    @property
    def states(self) -> Facts:
        return self.parameters.for_all(*self.game.variables).also(self.invariant)

    @property
    def playing(self) -> Facts:
        return self.states.also(~self.until)

    def applying(self, move: Move) -> Facts:
        return self.ranging(move).also(move.when)

    def ranging(self, move: Move) -> Facts:
        return self.playing.between(*move.ranges[0]) if move.ranges else self.playing

    def expectation(self, gains: Sequence[sympy.Expr], partial_sums: Sequence[sympy.Expr]) -> list[sympy.Expr]:
        """Probability times gain, move by move."""
        terms = [
            sympy.Piecewise((m.probability * g, m.when), (0, True)) for m, g in zip(self.moves, gains, strict=True)
        ]
        return [self._summed(t, m, partial_sums) if m.ranges else t for m, t in zip(self.moves, terms, strict=True)]

    def _summed(self, term: sympy.Expr, move: Move, partial_sums: Sequence[sympy.Expr]) -> sympy.Expr:
        for partial in partial_sums:
            with suppress(Unchecked):
                return telescope(self.playing, term, *move.ranges[0], partial)
        raise Unchecked(f"no closed form is known for the sum over {move.ranges[0][0]}")


def check_invariant(game: Game, parameters: Facts, invariant: Boolean) -> Arena:
    with step("the rules are defined"):
        if any(part.has(sympy.Sum) for part in _expressions(game)):
            raise Unchecked("states and ranges may hold no sums")
        arena = Arena(game, parameters, invariant, end_condition(game), ())
        for part in (*parameters.hypotheses, *game.opening_costs.values()):
            parameters.require_defined(part)
        parameters.require_whole(*game.start.values())
        parameters.for_all(*game.variables).require_defined(invariant)
        arena.states.require_defined(arena.until)
    with step("the invariant holds at the start"):
        parameters.require(invariant.xreplace(game.start))
    return replace(arena, moves=tuple(_checked(arena, single) for move in game.moves for single in unrolled(move)))


def _expressions(game: Game) -> Iterator[sympy.Basic]:
    """All that gets substituted into other expressions, where an index could be captured."""
    yield from game.start.values()
    for move in game.moves:
        yield from (*move.to.values(), *(limit for limits in move.ranges for limit in limits))


def _checked(arena: Arena, move: Move) -> Move:
    with step("the rules are defined"):
        if len(move.ranges) > 1:
            raise Unchecked("only one range of a move may vary in length")
        for _, low, high in move.ranges:
            arena.playing.require_whole(low, high)
        arena.ranging(move).require_defined(move.when)
        arena.applying(move).require_defined(move.probability)
    with step("probabilities are not negative"):
        arena.applying(move).require(move.probability >= 0)
    with suppress(Unchecked):
        return _landing_inside(arena, move)
    # A move of probability 0 is never made, so it may point anywhere.
    return _landing_inside(arena, replace(move, when=move.when & (move.probability > 0)))


def _landing_inside(arena: Arena, move: Move) -> Move:
    facts = arena.applying(move)
    with step("the rules are defined"):
        for value in move.costs.values():
            facts.require_defined(value)
        facts.require_whole(*move.to.values())
    with step("moves preserve the invariant"):
        facts.require(arena.invariant.xreplace(move.to))
    return move


def check_finite(arena: Arena, bounds: Mapping[sympy.Symbol, tuple[sympy.Expr, sympy.Expr]]) -> None:
    with step("the states are finitely many"):
        for variable in arena.game.variables:
            if variable not in bounds:
                raise Unchecked(f"no bounds on {variable} follow from the invariant")
            low, high = bounds[variable]
            arena.parameters.require_defined(low)
            arena.parameters.require_defined(high)
            arena.playing.require((low <= variable) & (variable <= high))


def check_total_probability(arena: Arena, partial_sums: Sequence[sympy.Expr]) -> None:
    with step("probabilities sum to 1"):
        require_equal(arena.playing, sympy.S.One, *arena.expectation([sympy.S.One] * len(arena.moves), partial_sums))


def check_rank(arena: Arena, rank: sympy.Expr) -> None:
    """Among finitely many states the rank cannot fall for ever, so from each there is a way to the end."""
    with step("the game ends"):
        arena.playing.require_defined(rank)
        ways = []
        for move in arena.moves:
            progress = arena.until.xreplace(move.to) | (rank.xreplace(move.to) < rank)
            way = move.when & (move.probability > 0) & progress
            for index, low, high in move.ranges:
                way = (low <= high) & (way.xreplace({index: low}) | way.xreplace({index: high}))
            ways.append(way)
        if (witness := arena.playing.counterexample(sympy.Or(*ways))) is not None:
            raise Unchecked("there may be a state in which no move lowers the rank or ends the game", witness)
