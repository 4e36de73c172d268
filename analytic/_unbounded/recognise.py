"""Tell whether a question is about an unbounded game."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from analytic._quantity.family import Family
from analytic._unbounded import branching
from analytic._unbounded.levels import MAX_LEVEL, climb, find_counter, height
from analytic._unbounded.moment_problem import START, MomentProblem, RewardedMove, Unsolved
from analytic._unbounded.pattern import traced_rows
from analytic._unbounded.statistic import UnboundedQuestion
from chains import ChainError, Question, Rules, Unbounded
from chains._api.access import as_plain_question, written_rules_of
from chains._base.deadline import OutOfTime, check_time, time_limit
from chains._base.limits import limits_in_force

CLEARANCE, UNSEEN_CHANGE = 100, 2000
"""How far beyond its last change a game must climb to be taken for unbounded, and the level that stands in for it."""
PROBING_SECONDS, LEVELS_A_SECOND = 1.0, 8000
"""Of the processor's own time."""
SHORTEST_CLIMB, LONG_CLIMB = 10, 400


def is_unbounded(question: Any, where: Any = None) -> bool:
    """Tell whether this is a question about an Unbounded game, or about Rules that seem to have no end of states.

    That only chooses the method. Rules that turn out to be finite are solved as usual.
    """
    if not isinstance(question, Question) or not isinstance(question.rules, Rules):
        return isinstance(question, Question) and isinstance(question.rules, Unbounded)
    if written_rules_of(question.rules).horizon is not None:
        return False
    domain = Family.of(question, where).domain
    with suppress(OutOfTime):  # moves that are slow to list are for the usual solve, and its budget
        for point in islice(domain.points(), 0, 3, 2):
            with suppress(ChainError):  # the usual solve words that
                values = dict(zip(domain.names, point, strict=True)) | (domain.typical_reals if domain.reals else {})
                if _climbs_for_ever(UnboundedQuestion(question.subs(**values)).plain):
                    return True
    check_time()
    return False


def cut_at_its_time(question: Any, where: Any = None) -> Any:
    """Return a pmf or cdf of unbounded Rules as a question about the finite game that stops once it is answered."""
    if not isinstance(question, Question) or not isinstance(question.rules, Rules):
        return question
    if question.statistic not in ("pmf", "cdf") or not is_unbounded(question, where):
        return question
    return as_plain_question(question)


def _climbs_for_ever(game: MomentProblem) -> bool:
    with time_limit(PROBING_SECONDS):
        if branching.offspring(game):
            return True
    goal = 3 * max(map(height, game.following(START)), default=0) // 2 + CLEARANCE
    while states := _climbed(game, goal):
        change = _last_change(game, states)
        if change <= goal or change > limits_in_force().states:
            return True
        goal = 3 * change // 2 + CLEARANCE
    return False


def _last_change(game: MomentProblem, states: set[Hashable]) -> int:
    """Return the last level at which the game changes. Where the moves cannot be traced, the ending alone may be."""
    counter, standing = find_counter(game), replace(game, moves=lambda state: [RewardedMove(state, 1)])
    for followed, least in ((game, 0), (standing, UNSEEN_CHANGE)):
        with suppress(Unsolved):
            rows = traced_rows(followed, counter, [max(states, key=counter.level)])
            return max(least, *(row.trace.settled for row in rows)) * max(int(counter.unit), 1)
    return UNSEEN_CHANGE


def _climbed(game: MomentProblem, goal: int) -> set[Hashable]:
    """Return the states on a way beyond the goal, or none if no such way is found."""
    states, highest = set(), 0
    with time_limit(PROBING_SECONDS + goal / LEVELS_A_SECOND):
        for state in climb(game, 8 * goal) if goal <= 2 * MAX_LEVEL else ():
            states.add(state)
            highest = max(highest, height(state))
            if highest > goal and len(states) > LONG_CLIMB:
                break
    goes_on = any(target not in states for state in states for target in game.following(state))
    return states if goes_on and len(states) > SHORTEST_CLIMB and highest > goal else set()
