"""The third way to solve for an unknown: visits to the points of a lattice, summed where the game leaves it.

It is the argument of `flow`, for states that no one variable numbers. Each move shifts the state by fixed amounts,
so it can arrive from one place only, and it adds to the unknown only along a few rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from analytic._checker.certificate import Exit, Row
from analytic._checker.flow import sum_over
from analytic._checker.identities import require_equal
from analytic._checker.normal_form import constant, normal
from analytic._checker.problem import Problem, Unknown
from analytic._checker.states import StateSpace
from analytic._checker.steps import BALANCE, Step, Unchecked, obligation
from chains._expressions.tree import ONE, ZERO, Expr, If, Name, all_of, any_of, sum_of
from chains._rules.symbolic import Move

BOUNDARY = "the sum along the boundary"


@dataclass(frozen=True)
class Stretch:
    """A stretch is what one move adds along one row: `amount` each time that it is made there, and `total` in all."""

    move: Move
    exit: Exit
    amount: Expr
    total: Expr


@dataclass(frozen=True)
class Boundary:
    """A solution by visits to a lattice, with its balance `identity`, its potential's `drift` and its `total`."""

    unknown: Unknown
    visits: Expr
    identity: Step
    potential: Expr | None
    drift: Step | None
    stretches: tuple[Stretch, ...]
    total: Expr
    is_averaged: bool = False


def check_boundary(
    space: StateSpace,
    problem: Problem,
    earlier: Sequence[Expr],
    visits: Expr,
    exits: Sequence[tuple[Exit, ...]],
    potential: Expr | None,
    is_averaged: bool = False,
) -> Boundary:
    """Check visits to a lattice. A potential solves the equations in play, so only its error at the end is summed."""
    unknown, start, drift = problem.unknowns[len(earlier)], space.rules.start, None
    with obligation(BALANCE):
        if len(exits) != len(space.moves) or any(move.ranges for move in space.moves):
            raise Unchecked("a flow needs the exits of every move, and no `for_each` of varying length")
        over = space.until.substituted(start)
        inside = space.playing.also(~over)
        inside.require_number(visits)
        inflow = [_inflow(space, visits, move) for move in space.moves]
        inside.require_number(*inflow)
        at_start = all_of(Name(name).equals(value) for name, value in start.items())
        identity = require_equal(inside, visits, If(at_start, ONE, ZERO), *inflow)
    with obligation(BOUNDARY):
        space.ended.require_condition(unknown.event)
        if potential is not None:
            space.states.require_number(potential)
            gains = [problem.gain(unknown, earlier, move) + potential.substituted(move.to) for move in space.moves]
            drift = require_equal(space.playing, potential, *space.expectation(gains, ()))
        stretches = []
        for move, rows in zip(space.moves, exits, strict=True):
            amount = amount_of(space, problem, earlier, move, potential, is_averaged)
            made = inside.also(move.when)
            made.require_number(amount)
            stretches += [_stretch(space, visits, move, amount, row) for row in rows]
            made.require(any_of([(move.probability * amount).equals(0), *(_on(part.row) for part in rows)]))
            made.require(all_of(~(_on(a.row) & _on(b.row)) for a, b in combinations(rows, 2)))
        total = sum_of([ZERO if potential is None else potential.substituted(start), *(s.total for s in stretches)])
        if not space.parameters.implies(~over):
            total = If(over, unknown.at_the_end.substituted(start), total)
    return Boundary(unknown, visits, identity, potential, drift, tuple(stretches), total, is_averaged)


def amount_of(
    space: StateSpace,
    problem: Problem,
    earlier: Sequence[Expr],
    move: Move,
    potential: Expr | None,
    is_averaged: bool = False,
) -> Expr:
    """Return what is counted each time that the move is made.

    Every move may count the mean amount of its state in place of its own, since their probabilities sum to 1.
    """
    if is_averaged:
        return sum_of(space.expectation([amount_of(space, problem, earlier, m, potential) for m in space.moves], ()))
    unknown = problem.unknowns[len(earlier)]
    if potential is not None:
        return If(space.until, unknown.at_the_end - potential, ZERO).substituted(move.to)
    final = ZERO if unknown.order else If(space.until, unknown.at_the_end, ZERO)
    return sum_of([problem.gain(unknown, earlier, move), final.substituted(move.to)])


def carried(space: StateSpace, visits: Expr, move: Move, amount: Expr) -> Expr:
    """Return how often the move is made from a state, which need not be in play, times an amount."""
    return If(all_of([space.invariant, ~space.until, move.when]), visits * move.probability * amount, ZERO)


def _inflow(space: StateSpace, visits: Expr, move: Move) -> Expr:
    if space.playing.also(move.when).implies(space.until.substituted(move.to)):
        return ZERO
    source = {}
    for name, value in move.to.items():
        if (shift := constant(value - Name(name))) is None:
            raise Unchecked(f"a move that may not end the game must change {name} by a fixed number")
        source[name] = Name(name) - shift
    return carried(space, visits, move, ONE).substituted(source)


def _on(row: Row) -> Expr:
    index = Name(row.index)
    return all_of([row.low <= index, index <= row.high, *(Name(x).equals(value) for x, value in row.others.items())])


def _stretch(space: StateSpace, visits: Expr, move: Move, amount: Expr, part: Exit) -> Stretch:
    row, start = part.row, space.rules.start
    if sorted([row.index, *row.others]) != sorted(space.rules.variables):
        raise Unchecked("a row must account for each state variable once")
    facts = space.parameters.also(~space.until.substituted(start))
    facts.require_whole(row.low, row.high)
    along = facts.between(row.index, row.low, row.high)
    along.require_whole(*row.others.values())
    term = carried(space, visits, move, amount).substituted(row.others)
    along.require_number(term, part.term)
    require_equal(along, part.term, term)
    if normal(row.high - row.low) == ZERO:
        return Stretch(move, part, amount, part.term.substituted({row.index: row.low}))
    total: Expr = sum_over(row, part.term, downward=normal(start[row.index] - row.high) == ZERO)
    if not facts.implies(row.low <= row.high + 1):
        total = If(row.low <= row.high, total, ZERO)
    return Stretch(move, part, amount, total)
