"""What a chain knows of its states beyond their numbers, and how an event picks some out."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from chains._errors import ChainError, unknown_name
from chains._text.names import listed, quoted


@dataclass(frozen=True)
class Leaving:
    """The moment of setting out from a state, before any return to it."""

    state: Hashable

    def __repr__(self) -> str:
        return f"leaving {quoted(self.state)}"


@dataclass(frozen=True)
class Naming:
    """`groups` holds the original states behind each lumped one. Events are asked of those if `by_members`."""

    states: tuple[Hashable, ...]
    labels: Mapping[str, frozenset] = field(default_factory=dict)
    groups: Mapping[Hashable, tuple[Hashable, ...]] | None = None
    by_members: bool = False

    @cached_property
    def _index(self) -> dict[Hashable, int]:
        if self.groups and self.by_members:
            return {
                member: i
                for i, state in enumerate(self.states)
                for member in self.groups.get(state, (state,))
            }
        return {state: i for i, state in enumerate(self.states)}

    def _has(self, state: Any) -> bool:
        try:
            return state in self._index
        except TypeError:
            return False

    def number(self, state: Hashable) -> int:
        if not self._has(state):
            raise ChainError(
                f"{quoted(state)} is not a state of this chain, whose states are {listed(self.states)}. "
                "To play from a state that the start cannot reach, build the chain from there."
            )
        return self._index[state]

    def mask(self, event: Any, among: np.ndarray | None = None) -> np.ndarray:
        """Which states the event holds in. It is asked only of those in `among`."""
        holds = self._predicate(event)
        mask = np.zeros(len(self.states), bool)
        for i in range(len(mask)) if among is None else np.flatnonzero(among).tolist():
            if not isinstance(self.states[i], Leaving):
                mask[i] = self._decide(holds, self.states[i])
        return mask

    def _predicate(self, event: Any) -> Callable[[Any], Any]:
        if callable(event):
            return event
        if isinstance(event, str) and event in self.labels:
            chosen = {self._index[state] for state in self.labels[event]}
            return lambda state: self._index[state] in chosen
        if self._has(event):
            return lambda state: state == event
        if isinstance(event, set | frozenset | list | range):
            return {state for state in event if self.number(state) >= 0}.__contains__
        if isinstance(event, str) and self.labels:
            raise unknown_name("event", event, self.labels)
        raise ChainError(
            f"{quoted(event)} is not an event. Give a function of the state, a state, a set of states or a label. "
            f"The states are {listed(self.states)}."
        )

    def _decide(self, holds: Callable[[Any], Any], state: Hashable) -> bool:
        first, *others = self.groups.get(state, (state,)) if self.groups and self.by_members else (state,)
        answer = bool(holds(first))
        for other in others:
            if bool(holds(other)) != answer:
                raise ChainError(
                    f"The event tells apart {quoted(first)} and {quoted(other)}, which were lumped together. "
                    "Ask it before lumping, or keep it with lump(events=[event])."
                )
        return answer

    def keeping(self, numbers: Sequence[int]) -> Naming:
        states = tuple(self.states[i] for i in numbers)
        labels = {name: members.intersection(states) for name, members in self.labels.items()}
        groups = self.groups and {state: self.groups[state] for state in states if state in self.groups}
        return replace(self, states=states, labels=labels, groups=groups)

    def merged(self, group: Sequence[int], keys: Sequence[Hashable] | None) -> Naming:
        """One state for each group, named by its key or else after its first member."""
        parts: dict[int, list[Hashable]] = {}
        for state, number in zip(self.states, group, strict=True):
            parts.setdefault(number, []).append(state)
        named = {part[0] if keys is None else keys[number]: part for number, part in parts.items()}
        labels = {
            label: frozenset(name for name, part in named.items() if part[0] in members)
            for label, members in self.labels.items()
            if all(members.issuperset(part) or members.isdisjoint(part) for part in named.values())
        }
        earlier = self.groups if self.groups and self.by_members else {}
        groups = {name: tuple(m for s in part for m in earlier.get(s, (s,))) for name, part in named.items()}
        return Naming(tuple(named), labels, groups, by_members=keys is None)
