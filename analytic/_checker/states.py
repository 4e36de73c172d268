"""The rules are defined wherever the game can go: an invariant holds at the start, and every move preserves it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from analytic._checker.facts import Facts
from analytic._checker.normal_form import constant, normal
from analytic._checker.steps import Unchecked, attempt, obligation
from analytic._checker.sums import telescope
from chains._expressions.tree import FALSE, TRUE, ZERO, Expr, If, Name, Number, Sum, all_of, any_of
from chains._rules.symbolic import Move, SymbolicRules

MAX_UNROLLED = 200
DEFINED = "the rules are defined"


def unrolled(move: Move) -> Iterator[Move]:
    """Yield a move whose `for_each` runs between two numbers as that many moves."""
    for fixed in move.ranges:
        index, low, high = fixed[0], constant(fixed[1]), constant(fixed[2])
        if low is not None and high is not None and high - low < MAX_UNROLLED:
            rest = replace(move, ranges=tuple(other for other in move.ranges if other != fixed))
            for value in range(low, high + 1):
                single = rest.substituted({index: Number(value)})
                if normal(single.when) != FALSE:
                    yield from unrolled(single)
            return
    yield move


def end_condition(rules: SymbolicRules) -> Expr:
    """Return `until`, or else that no move leads to another state. The inner moves of a range are checked later."""
    if rules.until is not None:
        return rules.until
    moves = (single for move in rules.moves for single in unrolled(move))
    return ~any_of(at_either_end(move, is_made(move) & _changes_state(move)) for move in moves)


def is_made(move: Move) -> Expr:
    return all_of([move.when, move.probability > 0])


def _changes_state(move: Move) -> Expr:
    return any_of(value.differs(Name(name)) for name, value in move.to.items())


def at_either_end(move: Move, condition: Expr) -> Expr:
    """Return a condition that is enough for this one to hold of some move in the range."""
    for index, low, high in reversed(move.ranges):
        condition = (low <= high) & (condition.substituted({index: low}) | condition.substituted({index: high}))
    return condition


def within(facts: Facts, move: Move) -> Facts:
    for limits in move.ranges:
        facts = facts.between(*limits)
    return facts


def if_applies(move: Move, value: Expr) -> Expr:
    return value if move.when == TRUE else If(move.when, value, ZERO)


@dataclass(frozen=True)
class Share:
    """A share is a move's part of an expectation. Over a range it is a Sum, unless `partial` gives the partial sums."""

    move: Move
    value: Expr
    partial: Expr | None


@dataclass(frozen=True)
class StateSpace:
    """A state space is rules with an invariant that holds. In `moves`, `when` is narrowed to stay inside it."""

    rules: SymbolicRules
    parameters: Facts
    invariant: Expr
    until: Expr
    moves: tuple[Move, ...]

    @property
    def states(self) -> Facts:
        return self.parameters.for_all(*self.rules.variables).also(self.invariant)

    @property
    def playing(self) -> Facts:
        return self.states.also(~self.until)

    @property
    def ended(self) -> Facts:
        return self.states.also(self.until)

    @property
    def consulted(self) -> Facts:
        """Return the facts where moves are read. Without `until`, they are read to see that the game has ended."""
        return self.states if self.rules.until is None else self.playing

    def expectation(self, gains: Sequence[Expr], partial_sums: Sequence[Expr]) -> list[Expr]:
        """Return probability times gain, move by move. Each gain must have a value where its move applies."""
        return [self.share(move, gain, partial_sums).value for move, gain in zip(self.moves, gains, strict=True)]

    def share(self, move: Move, gain: Expr, partial_sums: Sequence[Expr]) -> Share:
        term = if_applies(move, move.probability * gain)
        if not move.ranges:
            return Share(move, term, None)
        for partial in partial_sums:
            with attempt():
                return Share(move, telescope(self.playing, Sum(term, *move.ranges[0]), partial), partial)
        total = Sum(term, *move.ranges[0])  # a law may yet evaluate it
        self.playing.require_number(total)
        return Share(move, total, None)


def check_invariant(rules: SymbolicRules, parameters: Facts, invariant: Expr) -> StateSpace:
    with obligation("the assumptions can be met"):
        if parameters.implies(FALSE):
            raise Unchecked("no values of the parameters satisfy them")
    with obligation(DEFINED):
        space = StateSpace(rules, parameters, invariant, end_condition(rules), ())
        parameters.require_number(*rules.opening_costs.values())
        parameters.require_whole(*rules.start.values())
        parameters.for_all(*rules.variables).require_condition(invariant)
        for condition in (*rules.events.values(), TRUE if rules.until is None else rules.until):
            space.states.require_condition(condition)
        for move in rules.moves:
            check_defined(space.consulted, move)
    with obligation("the invariant holds at the start"):
        parameters.require(invariant.substituted(rules.start))
    return replace(space, moves=tuple(_checked(space, single) for move in rules.moves for single in unrolled(move)))


def check_defined(facts: Facts, move: Move) -> None:
    """Check that each part of a move has a value wherever playing the game would ask for it."""
    for index, low, high in move.ranges:
        facts.require_whole(low, high)
        facts = facts.between(index, low, high)
    facts.require_condition(move.when)
    facts.also(move.when).require_number(move.probability)
    facts.also(is_made(move)).require_whole(*move.to.values())
    facts.also(is_made(move)).require_number(*move.costs.values())


def _checked(space: StateSpace, move: Move) -> Move:
    with obligation(DEFINED):
        if len(move.ranges) > 1:
            raise Unchecked("only one range of a move may vary in length")
        if space.rules.until is None:
            within(space.ended, move).also(is_made(move)).require(~_changes_state(move))
    with obligation("probabilities are not negative"):
        within(space.consulted, move).also(move.when).require(move.probability >= 0)
    with obligation("moves preserve the invariant"):
        playing = within(space.playing, move)
        with attempt():
            playing.also(move.when).require_number(*move.costs.values())
            playing.also(move.when).require_whole(*move.to.values())
            playing.also(move.when).require(space.invariant.substituted(move.to))
            return move
        # A move of probability 0 is never made, so it may point anywhere.
        playing.also(is_made(move)).require(space.invariant.substituted(move.to))
        return replace(move, when=is_made(move))
