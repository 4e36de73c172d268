"""What `lump` is asked to keep apart, and the groups that a user proposes."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._model.arguments import hashable
from chains._model.lumping import Lumping, numbered
from chains._model.naming import Leaving, Naming
from chains._model.table import Table
from chains._model.transform import charging_states

START_LABEL = "init"
"""Storm's label for the start, which is no reason to keep a state apart."""


def lump(
    naming: Naming, table: Table, by: Any, costs: list[str], events: Iterable[Any] | None, going_on: np.ndarray
) -> tuple[Naming, Table]:
    """Return the lumped game. Endings that are `going_on` under a horizon still do, even if their costs are dropped."""
    lumping = Lumping(table, costs)
    if by is None:
        group, keys = lumping.coarsest(going_on, *_marks(naming, table, events)), None
    else:
        proposed = _proposed(naming, by)
        numbers, names = numbered(proposed), list(dict.fromkeys(proposed))
        _check_events(naming, numbers, [] if events is None else events)
        lumping.check(numbers, naming.states, names, going_on)
        group, keys = np.array(numbers), names if callable(by) or isinstance(by, Mapping) else None
    merged = naming.merged(group, keys)
    if naming.going_on is not None or (going_on & ~charging_states(lumping.table)).any():
        merged = replace(merged, going_on=frozenset(merged.states[group[i]] for i in np.flatnonzero(going_on)))
    return merged, lumping.merged(group)


def _marks(naming: Naming, table: Table, events: Iterable[Any] | None) -> list[np.ndarray]:
    if events is None:
        endings = np.cumsum(table.ended) * table.ended
        return [endings, *(naming.mask(name) for name in naming.labels if name != START_LABEL)]
    return [table.ended, *_masks(naming, events)]


def _masks(naming: Naming, events: Any) -> list[np.ndarray]:
    single = isinstance(events, str) or not isinstance(events, Iterable) or naming.knows(events)
    return [naming.mask(event) for event in ([events] if single else events)]


def _check_events(naming: Naming, group: list[int], events: Any) -> None:
    for mask in _masks(naming, events):
        leaders: dict[int, int] = {}
        for i, number in enumerate(group):
            if mask[i] != mask[leader := leaders.setdefault(number, i)]:
                raise ChainError(
                    f"The states {quoted(naming.states[leader])} and {quoted(naming.states[i])} cannot be "
                    "merged: an event to be kept holds in only one. Put them in different groups."
                )


def _group_name(by: Any, state: Hashable) -> Hashable:
    if isinstance(state, Leaving):
        return state
    if not callable(by) and state not in by:
        raise ChainError(f"The grouping gives no group for the state {quoted(state)}.")
    name = by(state) if callable(by) else by[state]
    if not hashable(name):
        raise ChainError(f"The group of {quoted(state)} is named {quoted(name)}, which is not hashable.")
    return name


def _proposed(naming: Naming, by: Any) -> list[Hashable]:
    """Return the name of each state's group. A state that a list of groups leaves out stays alone."""
    if callable(by) or isinstance(by, Mapping):
        return [naming.ask(lambda member: _group_name(by, member), state) for state in naming.states]
    groups = list(by) if isinstance(by, Iterable) else [by]
    if not all(isinstance(members, Iterable) and not isinstance(members, str) for members in groups):
        raise ChainError(
            f"A grouping is a function of the state, a dict, or a list of lists of states, not {quoted(by)}."
        )
    leaders: dict[int, int] = {}
    for members in groups:
        numbers = [naming.number(state) for state in members]
        if twice := [i for i in numbers if i in leaders]:
            raise ChainError(f"The state {quoted(naming.states[twice[0]])} is in two groups.")
        leaders |= dict.fromkeys(numbers, min(numbers, default=0))
    return [naming.states[leaders.get(i, i)] for i in range(len(naming.states))]
