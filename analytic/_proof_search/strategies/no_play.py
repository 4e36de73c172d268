"""A game that is over at once has no state in play, so any value solves its equations."""

from collections.abc import Iterator

import sympy

from analytic._proof_search.goal import Goal, Proposal


def any_value(goal: Goal) -> Iterator[Proposal]:
    if goal.space.playing.implies(sympy.false):
        yield Proposal(sympy.S.Zero)
