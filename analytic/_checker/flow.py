"""The second way to solve for an unknown: the expected visits to each state, times what a visit adds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from analytic._checker.certificate import Row
from analytic._checker.facts import Facts
from analytic._checker.identities import require_equal
from analytic._checker.normal_form import normal
from analytic._checker.problem import Problem, Unknown
from analytic._checker.states import StateSpace
from analytic._checker.steps import BALANCE, Step, Unchecked, attempt, obligation
from chains._expressions.tree import ONE, TRUE, ZERO, Expr, If, Name, Sum, all_of, any_of, fresh_name, sum_of
from chains._rules.symbolic import Move


@dataclass(frozen=True)
class CheckedVisits:
    """A solution by visits along a row. One visit adds `reward` on average, and `total` is the value at the start."""

    unknown: Unknown
    row: Row
    visits: Expr
    arrivals: tuple[tuple[Move, tuple[Expr, ...]], ...]
    identity: Step
    reward: Expr
    total: Expr


def check_flow(
    space: StateSpace,
    problem: Problem,
    earlier: Sequence[Expr],
    visits: Expr,
    row: Row | None,
    preimages: Sequence[tuple[Expr, ...]],
) -> CheckedVisits:
    """Check that v = e + vQ. Then v is the start's row of the fundamental matrix, and v times the rewards answers."""
    unknown, start = problem.unknowns[len(earlier)], space.rules.start
    over = space.until.substituted(start)
    with obligation("the states form a row"):
        if row is None:
            raise Unchecked("visits can be summed only over states that one variable numbers")
        inside = _check_row(space, row).also(~over)
    with obligation(BALANCE):
        if len(preimages) != len(space.moves) or any(move.ranges for move in space.moves):
            raise Unchecked("a flow needs the preimages of every move, and no `for_each` of varying length")
        inside.require_number(visits)
        arrivals = tuple(zip(space.moves, preimages, strict=True))
        inflow = [term for move, sources in arrivals for term in _inflow(inside, row, visits, move, sources)]
        identity = require_equal(inside, visits, If(Name(row.index).equals(start[row.index]), ONE, ZERO), *inflow)
        space.ended.require_condition(unknown.event)
        final = ZERO if unknown.order else If(space.until, unknown.at_the_end, ZERO)
        gains = [sum_of([problem.gain(unknown, earlier, move), final.substituted(move.to)]) for move in space.moves]
        reward = _reward(space, gains).substituted(row.others)
        total: Expr = sum_over(row, visits * reward, downward=normal(start[row.index] - row.high) == ZERO)
        if not space.parameters.implies(~over):
            total = If(over, unknown.at_the_end.substituted(start), total)
    return CheckedVisits(unknown, row, visits, arrivals, identity, reward, total)


def _reward(space: StateSpace, gains: Sequence[Expr]) -> Expr:
    """Return what a visit adds on average, without cases if all that they leave out is moves of probability 0."""
    if len(set(gains)) == 1:  # the probabilities sum to 1
        return gains[0]
    reward = sum_of(space.expectation(gains, ()))
    plain = sum_of(move.probability * gain for move, gain in zip(space.moves, gains, strict=True))
    if plain != reward and all(move.when == TRUE for move in space.rules.moves):
        with attempt():
            space.playing.require_number(plain)
            require_equal(space.playing, plain, reward)
            return plain
    return reward


def sum_over(row: Row, term: Expr, downward: bool) -> Sum:
    """Return the sum along a row, from the start's end and a fixed number, as induction adds terms at the far end."""
    if not downward and not row.low.names:
        return Sum(term, row.index, row.low, row.high)
    place = row.high - Name(row.index) if downward else row.low + Name(row.index)
    return Sum(term.substituted({row.index: place}), row.index, ZERO, row.high - row.low)


def _check_row(space: StateSpace, row: Row) -> Facts:
    """Check that the states in play are exactly those of the row, and return the facts inside it."""
    if sorted([row.index, *row.others]) != sorted(space.rules.variables):
        raise Unchecked("the row must account for each state variable once")
    space.parameters.require_whole(row.low, row.high)
    inside = space.parameters.between(row.index, row.low, row.high)
    inside.require_whole(*row.others.values())
    space.playing.require((row.low <= Name(row.index)) & (Name(row.index) <= row.high))
    space.playing.require(all_of(Name(name).equals(value) for name, value in row.others.items()))
    inside.require((space.invariant & ~space.until).substituted(row.others))
    return inside


def _inflow(inside: Facts, row: Row, visits: Expr, move: Move, sources: tuple[Expr, ...]) -> list[Expr]:
    """Return what arrives in the row's state by one move, given a list that holds every state it can come from."""
    source = Name(fresh_name("source", {*inside.names, *row.others}))

    def there(expr: Expr) -> Expr:
        return expr.substituted(row.others).substituted({row.index: source})

    lands = (there(value).equals(Name(name).substituted(row.others)) for name, value in move.to.items())
    arrives = all_of([row.low <= source, source <= row.high, there(move.when), *lands])
    inside.require_whole(*sources)
    inside.for_all(source.name).also(arrives).require(any_of(source.equals(place) for place in sources))
    inside.require(all_of(a.differs(b) for a, b in combinations(sources, 2)))
    term = If(arrives, there(visits * move.probability), ZERO)
    return [term.substituted({source.name: place}) for place in sources]
