"""Values and visits that are guessed from exact solves, as `derive` guesses an answer."""

from collections.abc import Iterator

from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.solutions import guess_visits, value_guesses


def guessed_values(goal: Goal, effort: int) -> Iterator[Proposal]:
    guesses = value_guesses(goal.space, goal.samples, goal.problem, goal.unknown, goal.formulas, effort)
    yield from (Proposal(value) for value in goal.budget.limiting(guesses) if value is not None)


def guessed_visits(goal: Goal, effort: int) -> Iterator[Proposal]:
    if goal.walk is None or goal.walk.has_ranges or not goal.takes_visits or goal.budget.spent:
        return
    if (visits := guess_visits(goal.space, goal.walk.row, effort)) is not None:
        yield Proposal(visits, is_visits=True)
