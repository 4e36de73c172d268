"""The rules make a finite Markov chain that is sure to end. So I - Q is invertible: a solution is the solution."""

from collections.abc import Mapping, Sequence

from analytic._checker.identities import require_equal
from analytic._checker.normal_form import constant
from analytic._checker.states import StateSpace, at_either_end, if_applies, is_made, within
from analytic._checker.steps import ENDING, Unchecked, attempt, obligation
from chains._expressions.tree import ONE, ZERO, Expr, If, Name, any_of, sum_of


def check_finite(space: StateSpace, bounds: Mapping[str, tuple[Expr, Expr]]) -> None:
    """Check bounds on every variable, or on a clock, since a bounded number of moves reaches finitely many states."""
    with obligation("the states are finitely many"):
        has_clock = any(name in bounds for name in clocks(space))
        for name in space.rules.variables:
            if name not in bounds and has_clock:
                continue
            if name not in bounds:
                raise Unchecked(f"no bounds on {name} follow from the invariant")
            low, high = bounds[name]
            space.parameters.require_number(low, high)
            space.playing.require((low <= Name(name)) & (Name(name) <= high))


def clocks(space: StateSpace) -> list[str]:
    """Return the variables that every move changes by one and the same number, which is not 0."""
    steps = {name: {constant(move.to[name] - Name(name)) for move in space.moves} for name in space.rules.variables}
    return [name for name, amounts in steps.items() if len(amounts) == 1 and amounts.isdisjoint({0, None})]


def check_total_probability(space: StateSpace, partial_sums: Sequence[Expr]) -> None:
    with obligation("probabilities sum to 1"):
        require_equal(space.playing, ONE, *space.expectation([ONE] * len(space.moves), partial_sums))
        if space.rules.until is None:  # a last state has no moves, or a loop of probability 1
            for move in (move for move in space.moves if move.ranges):
                within(space.ended, move).also(move.when).require(move.probability.equals(0))
            loops = sum_of(if_applies(move, move.probability) for move in space.moves if not move.ranges)
            space.ended.require(loops.equals(0) | loops.equals(1))


def check_charges(space: StateSpace, cost: str | None) -> None:
    """Refuse a cost that only the loops of last states charge: it is never played, and yet never stops."""
    if cost is None or space.rules.until is not None:
        return
    with obligation("the total is defined"):
        free = [(move, ~is_made(move) | move.costs[cost].equals(0)) for move in space.moves if cost in move.costs]
        if all(within(space.playing, move).implies(condition) for move, condition in free):
            for move, condition in free:
                within(space.ended, move).require(condition, f"{cost} is charged only where the game cannot move on")


def check_rank(space: StateSpace, rank: Expr) -> None:
    """Check that some move lowers the rank. Among finitely many states, each then has a way to the end."""
    with obligation(ENDING):
        space.playing.require_number(rank)
        if not space.playing.implies(progress(space, rank)) and not _falls_on_average(space, rank):
            stuck = space.playing.counterexample(progress(space, rank))
            raise Unchecked("there may be a state in which no move lowers the rank or ends the game", stuck)


def progress(space: StateSpace, rank: Expr) -> Expr:
    """Return the condition that some move ends the game or lowers the rank."""
    return any_of(
        at_either_end(move, is_made(move) & (space.until.substituted(move.to) | (rank.substituted(move.to) < rank)))
        for move in space.moves
    )


def _falls_on_average(space: StateSpace, rank: Expr) -> bool:
    """Tell whether the rank falls by 1 on average. If the probabilities sum to 1, some move then makes progress."""
    after = [If(space.until, ZERO, rank).substituted(move.to) for move in space.moves]
    with attempt():
        require_equal(space.playing, rank - 1, *space.expectation(after, ()))
        return True
    return False
