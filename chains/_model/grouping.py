"""What `lump` is asked to keep apart, and the groups that a user proposes."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from chains._errors import ChainError
from chains._model.lumping import Lumping, numbered
from chains._model.naming import Naming
from chains._model.table import Table
from chains._text.names import quoted

START_LABEL = "init"
"""Storm's label for the start, which is no reason to keep a state apart."""


def lump(
    naming: Naming, table: Table, by: Any, costs: list[str], events: Iterable[Any] | None
) -> tuple[Naming, Table]:
    lumping = Lumping(table, costs)
    if by is None:
        group, keys = lumping.coarsest(_marks(naming, table, events)), None
    else:
        proposed = _proposed(naming, by)
        group, names = numbered(proposed), list(dict.fromkeys(proposed))
        lumping.check(group, naming.states, names)
        keys = names if callable(by) or isinstance(by, Mapping) else None
    return naming.merged(group, keys), lumping.merged(group)


def _marks(naming: Naming, table: Table, events: Iterable[Any] | None) -> list[tuple]:
    ended = table.ended.tolist()
    if events is None:
        endings = [i if over else -1 for i, over in enumerate(ended)]
        labels = [naming.mask(name).tolist() for name in naming.labels if name != START_LABEL]
        return list(zip(endings, *labels, strict=True))
    chosen = [events] if callable(events) or isinstance(events, str) else events
    return list(zip(ended, *(naming.mask(event).tolist() for event in chosen), strict=True))


def _proposed(naming: Naming, by: Any) -> list[Hashable]:
    """The name of each state's group. A state that a list of groups leaves out stays alone."""
    if callable(by):
        return [by(state) for state in naming.states]
    if isinstance(by, Mapping):
        if missing := [state for state in naming.states if state not in by]:
            raise ChainError(f"The grouping gives no group for the state {quoted(missing[0])}.")
        return [by[state] for state in naming.states]
    leaders: dict[int, int] = {}
    for members in by:
        numbers = [naming.number(state) for state in members]
        if twice := [i for i in numbers if i in leaders]:
            raise ChainError(f"The state {quoted(naming.states[twice[0]])} is in two groups.")
        leaders |= dict.fromkeys(numbers, min(numbers, default=0))
    return [naming.states[leaders.get(i, i)] for i in range(len(naming.states))]
