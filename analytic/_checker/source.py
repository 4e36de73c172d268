"""The moves that are reasoned about are those that were written, with "otherwise" and weights worked out.

No sum of the written moves is needed. The explicit probabilities are known to add up to 1 in play, so they are right
if they are in proportion to the weights, or if only one of them differs from what was written.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from analytic._checker.facts import Facts
from analytic._checker.identities import require_equal
from analytic._checker.states import StateSpace, check_defined, unrolled, within
from analytic._checker.steps import Unchecked, obligation
from chains._expressions.tree import ONE, Expr
from chains._rules.symbolic import OTHERWISE, Move, Source

AS_WRITTEN = "the rules are those that were written"


def check_source(space: StateSpace, source: Source | None, partial_sums: Sequence[Expr]) -> None:
    """Check the moves against those written. Their probabilities must already have been shown to sum to 1."""
    if source is None:
        return
    written = source.rules.moves
    # Without `until`, it takes reading a state's moves to see that the game has ended.
    is_read_at_the_end = source.rules.until is None
    read = space.states.also(~source.stop) if is_read_at_the_end else space.playing
    with obligation(AS_WRITTEN):
        space.playing.require_condition(source.traps)
        space.playing.require(~source.traps, "the game may reach an old ending, and stay there for ever")
        if len(written) != len(source.moves):
            raise Unchecked("they have another number of moves")
        rests = []
        for move, explicit in zip(written, source.moves, strict=True):
            alike = replace(move, probability=explicit.probability)
            if source.total is not None and explicit == replace(alike, when=explicit.when):
                _check_weight(read, move, explicit, source.total)
            elif move.probability == OTHERWISE and explicit == alike:
                rests.append(explicit)
            elif explicit != move:
                raise Unchecked("a move has been changed")
        for first, second in combinations(rests, 2):  # Each takes all that is left.
            read.also(first.when, second.when).require(first.probability.equals(0) & second.probability.equals(0))
        if is_read_at_the_end and rests:
            last = replace(space, until=source.stop | ~space.until, moves=())
            _check_rests(last, source.moves, rests, partial_sums)


def _check_weight(read: Facts, move: Move, explicit: Move, total: Expr) -> None:
    """Check that a move is made just if it has weight, with that weight over the state's total as its probability."""
    check_defined(read, move)
    check_defined(read, explicit)
    applies, kept = (within(read, move).also(when) for when in (move.when, explicit.when))
    applies.require(move.probability >= 0)
    kept.require(move.when)
    kept.require_number(total)
    kept.require_nonzero(total)
    require_equal(kept, move.probability, explicit.probability * total)
    if explicit.when != move.when:
        applies.also(~explicit.when).require(move.probability.equals(0))


def _check_rests(last: StateSpace, moves: Sequence[Move], rests: Sequence[Move], partial_sums: Sequence[Expr]) -> None:
    """Check that the sum is 1 where "otherwise" applies in a last state. Those are the states in play of `last`."""
    for move in moves:
        check_defined(last.playing, move)
    singles = [single for move in moves for single in unrolled(move)]
    if any(len(move.ranges) > 1 for move in singles):
        raise Unchecked("only one range of a move may vary in length")
    for rest in rests:
        here = replace(last, until=last.until | ~rest.when)
        if not here.playing.implies(~rest.when):
            here.playing.require(rest.probability >= 0)
            made = [move for move in singles if not (move.ranges and within(here.playing, move).implies(~move.when))]
            require_equal(here.playing, ONE, *(here.share(move, ONE, partial_sums).value for move in made))
