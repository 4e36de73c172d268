"""Endings that a game has at some sizes only. At the others their probability is 0, and no error."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import combinations_with_replacement, islice, permutations
from typing import Any

from chains._base.limits import limits, limits_in_force
from chains._model.arguments import hashable, is_collection
from chains._model.naming import Naming, untimed
from chains._model.watch import watching_models

SMALL_SIZES, MOST_TRIALS, TRIAL_STATES = range(1, 9), 64, 5000

_Judge = Callable[[set[Hashable], set[Hashable]], bool]
_JUDGE: ContextVar[_Judge | None] = ContextVar("judge", default=None)
"""Given the named states that a chain has and those that it lacks, this tells whether the latter may be left out."""


def reached_part(event: Any, naming: Naming) -> Any:
    """Return the event without the states that only other sizes have. A misspelt state stays, to be refused."""
    judge = _JUDGE.get()
    if judge is None or callable(event) or (isinstance(event, str) and event in naming.labels):
        return event
    are_several = not naming.knows(event) and (is_collection(event) or isinstance(event, frozenset))
    states = list(event) if are_several else [event]
    if all(map(hashable, states)):
        met = {state for state in states if naming.knows(state) or naming.knows(untimed(state))}
        if judge(met, set(states) - met) and met != set(states):
            return met
    return states if are_several else event


def among_sizes(ask: Callable[[Mapping[str, Any]], Any], values: Mapping[str, Any]) -> Any:
    """Return `ask(values)`, in which an ending may be missing if the game has it at other values of the integers."""
    if _JUDGE.get() is not None:  # An outer call knows which sizes are meant.
        return ask(values)

    def exist_elsewhere(_: set[Hashable], missing: set[Hashable]) -> bool:
        for other in _other_sizes(values) if missing else ():
            met, is_whole = _trial(ask, other)
            # A state that is named after the size is another one there, so it is enough that none is missing.
            if is_whole or not (missing := missing - met):
                return True
        return False

    with _judging(exist_elsewhere):
        return ask(values)


def _other_sizes(values: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield small values for the integers, and then values a little above the given ones."""
    names = [name for name, value in values.items() if type(value) is int]
    groups = sorted(combinations_with_replacement(SMALL_SIZES, len(names)), key=sum)
    small = (sizes for group in groups for sizes in dict.fromkeys(permutations(group)))
    larger = ([values[name] + gain for name in names] for gain in (1, 2))
    for sizes in (*islice(small, MOST_TRIALS), *larger) if names else ():
        yield {**values, **dict(zip(names, sizes, strict=True))}


def _trial(ask: Callable[[Mapping[str, Any]], Any], values: Mapping[str, Any]) -> tuple[set[Hashable], bool]:
    """Return the named states that the game has at these values, and whether it has all that are named."""
    found: set[Hashable] = set()
    lacking: set[Hashable] = set()

    def note(met: set[Hashable], missing: set[Hashable]) -> bool:
        found.update(met)
        lacking.update(missing)
        return True

    # The function need not make sense at this size, and its games are not the ones that a caller is watching for.
    states = min(TRIAL_STATES, limits_in_force().states)
    with (
        suppress(ValueError, ArithmeticError, LookupError, AssertionError),
        limits(states=states),
        watching_models(),
        _judging(note),
    ):
        ask(values)
    return found, bool(found) and not lacking


@contextmanager
def _judging(judge: _Judge) -> Iterator[None]:
    token = _JUDGE.set(judge)
    try:
        yield
    finally:
        _JUDGE.reset(token)
