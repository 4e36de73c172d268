"""The first way to solve for an unknown: a formula for it that satisfies the first-step equations."""

from collections.abc import Sequence
from dataclasses import dataclass

from analytic._checker.identities import require_equal
from analytic._checker.problem import Problem, Unknown
from analytic._checker.states import Share, StateSpace
from analytic._checker.steps import FIRST_STEP, Step, attempt, obligation
from chains._expressions.tree import Expr, If, sum_of


@dataclass(frozen=True)
class CheckedValue:
    """A solution by a formula. `function` is `formula` in play, and the right value where the game has ended."""

    unknown: Unknown
    formula: Expr
    function: Expr
    shares: tuple[Share, ...]
    identity: Step


def check_value(
    space: StateSpace, problem: Problem, earlier: Sequence[Expr], formula: Expr, partial_sums: Sequence[Expr]
) -> CheckedValue:
    """Check a formula for the next unknown. `earlier` holds the functions of those before it."""
    unknown = problem.unknowns[len(earlier)]
    with obligation(FIRST_STEP):
        function = extended(space, unknown, formula)
        shares = tuple(
            space.share(
                move, sum_of([problem.gain(unknown, earlier, move), function.substituted(move.to)]), partial_sums
            )
            for move in space.moves
        )
        identity = require_equal(space.playing, formula, *(share.value for share in shares))
    return CheckedValue(unknown, formula, function, shares, identity)


def extended(space: StateSpace, unknown: Unknown, formula: Expr) -> Expr:
    space.ended.require_condition(unknown.event)
    space.playing.require_number(formula)
    with attempt():
        space.ended.require_number(formula)
        require_equal(space.ended, formula, unknown.at_the_end)
        return formula
    return If(space.until, unknown.at_the_end, formula)
