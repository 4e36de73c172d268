"""What a chain knows of its states beyond their numbers, and how an event picks some out."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from sympy.logic.boolalg import BooleanAtom

from chains._base.collector import collector_paused
from chains._base.errors import ChainError, unknown_name
from chains._documents.names import listed, quoted, state_name
from chains._expressions.parser import read_scalar
from chains._model.arguments import CONDITION_HINT, hashable, is_collection, is_written_condition
from chains._numbers.ratio import Scalar
from chains._solvers.matrix import row_offsets


@dataclass(frozen=True)
class Leaving:
    """The moment of setting out from a state, before any return to it."""

    state: Hashable

    def __repr__(self) -> str:
        return f"leaving {quoted(self.state)}"


@dataclass(frozen=True, slots=True)
class Timed:
    """A state after so many moves, in a game with a horizon. At the start a state goes by its own name."""

    state: Hashable
    time: int

    @classmethod
    def of(cls, state: Hashable, time: int) -> Hashable:
        return cls(state, time) if time else state

    def __repr__(self) -> str:
        return f"{state_name(self.state)} at move {self.time}"


@dataclass(frozen=True, slots=True)
class Record:
    """A state with the highest or lowest value so far."""

    state: Hashable
    kind: str
    value: Hashable

    @classmethod
    def of(cls, state: Hashable, record: tuple[str, Hashable]) -> Record:
        return cls(state, *record)

    def __repr__(self) -> str:
        return f"{state_name(self.state)}, {self.kind} {self.value}"


def untimed(state: Hashable) -> Hashable:
    """Return the state as it was before any horizon."""
    while type(state) is Timed:
        state = state.state
    return state


def _looked_up(values: Mapping[Hashable, Any], state: Hashable) -> Any:
    if state not in values:
        raise ChainError(f"The dict gives no value for the state {quoted(state)}. Add one, such as 0.")
    return values[state]


@dataclass(frozen=True)
class Naming:
    """The names and labels of a chain's states. `groups` holds the original states behind each lumped one, and events
    are asked of those if `by_members`.

    `ruled_out` holds the states that a condition has removed, which an event may still name.
    `assumed_endings` end the game only because a table or graph gave them no moves, and with `assumed_start`
    the start is merely the first state of a file. `read_as` says how a table or graph was understood.
    `going_on` holds the endings whose loops are played under a horizon, where their costs do not tell.
    """

    states: Sequence[Hashable]
    labels: Mapping[str, frozenset] = field(default_factory=dict)
    groups: Mapping[Hashable, tuple[Hashable, ...]] | None = None
    by_members: bool = False
    ruled_out: frozenset = frozenset()
    assumed_endings: tuple[Hashable, ...] = ()
    assumed_start: bool = False
    read_as: str = ""
    going_on: frozenset | None = None

    def members(self, state: Hashable) -> tuple[Hashable, ...]:
        """Return the states, as the user knows them, for which this one stands."""
        return self.groups.get(state, (state,)) if self.groups and self.by_members else (state,)

    @cached_property
    def _index(self) -> dict[Hashable, int]:
        return {member: i for i, state in enumerate(self.states) for member in self.members(state)}

    @cached_property
    def _untimed(self) -> frozenset:
        return frozenset(untimed(state) for state in (*self._index, *self.ruled_out) if type(state) is Timed)

    def knows(self, state: Any) -> bool:
        return hashable(state) and (state in self._index or state in self.ruled_out or state in self._untimed)

    def number(self, state: Hashable) -> int:
        if not self.knows(state):
            raise ChainError(
                f"{quoted(state)} is not a state of this chain, whose states are {listed(self.states)}. "
                "To play from a state that the start cannot reach, build the chain from there."
            )
        if state not in self._index and state not in self.ruled_out:
            raise ChainError(f"{quoted(state)} is met only after some moves. Pick one of `states`, with its time.")
        if state not in self._index:
            raise ChainError(f"The event that this chain is conditioned on cannot follow {quoted(state)}.")
        return self._index[state]

    def mask(self, event: Any, among: np.ndarray | None = None) -> np.ndarray:
        """Return the mask of the states in which the event holds. It is asked only of those in `among`."""
        mask = np.zeros(len(self.states), bool)
        if isinstance(event, str) and event in self.labels:
            members = self.labels[event]
            for i in range(len(mask)) if among is None else np.flatnonzero(among).tolist():
                mask[i] = self.states[i] in members
            return mask
        holds = self._predicate(event)

        def truth(state: Hashable) -> bool:
            return type(state) is not Leaving and bool(holds(state))

        for i in range(len(mask)) if among is None else np.flatnonzero(among).tolist():
            mask[i] = self.ask(truth, self.states[i])
        return mask

    def values(self, quantity: Any, among: np.ndarray | None = None) -> np.ndarray:
        """Return a function or dict of the states as exact numbers, or an event as 1 and 0, with 0 outside `among`."""
        if isinstance(quantity, Mapping):
            quantity = partial(_looked_up, quantity)
        if not callable(quantity):
            return self.mask(quantity, among).astype(np.int64).astype(object)

        def number(state: Hashable) -> Scalar:
            state = untimed(state)
            state = state.state if type(state) is Leaving else state
            value = quantity(state)
            try:
                if isinstance(value, str):
                    raise ChainError("text is not a number")
                return read_scalar(bool(value) if isinstance(value, BooleanAtom) else value)
            except ChainError as error:
                raise ChainError(
                    f"In state {quoted(state)} the value is {quoted(value)}: {str(error).rstrip('.')}. "
                    "Give a function from the state to a number, or an event."
                ) from None

        values = np.zeros(len(self.states), object)
        for i in range(len(values)) if among is None else np.flatnonzero(among).tolist():
            values[i] = self.ask(number, self.states[i])
        return values

    def _predicate(self, event: Any) -> Callable[[Any], Any]:
        if callable(event):
            return lambda state: event(untimed(state))
        if self.knows(event):
            return lambda state: event in (state, untimed(state))
        if is_collection(event) or isinstance(event, frozenset):
            states = {state for state in event if self.knows(state) or self.number(state)}
            return lambda state: state in states or untimed(state) in states
        if is_written_condition(event):
            raise ChainError(f"{quoted(event)} is not a state or a label. {CONDITION_HINT}")
        if isinstance(event, str) and self.labels:
            raise unknown_name("event", event, self.labels)
        raise ChainError(
            f"{quoted(event)} is not an event. Give a function of the state, a state, a set of states "
            f"or a label. The states are {listed(self.states)}."
        )

    def ask(self, question: Callable[[Any], Any], state: Hashable) -> Any:
        """Return the answer for a state, on which all that were lumped into it must agree."""
        first, *others = self.members(state)
        answer = question(first)
        for other in others:
            if question(other) != answer:
                raise ChainError(
                    f"That tells apart {quoted(first)} and {quoted(other)}, which were lumped together. "
                    "Ask it before lumping, or keep it with lump(events=[event])."
                )
        return answer

    def leaving(self, home: int) -> Naming:
        """Return the names with one more state, from which the game sets out to return to `home`."""
        state = self.states[home]
        if len(members := self.members(state)) > 1:
            raise ChainError(
                f"The states {listed(members)} were lumped together, so a return to one cannot be told from "
                "a return to another. Ask before lumping, or name the groups with lump(by=function)."
            )
        if Leaving(state) in self._index:
            raise ChainError(f"This game already sets out from {quoted(state)}. Ask the original chain.")
        return replace(self, states=(*self.states, Leaving(state)), assumed_endings=(), assumed_start=False)

    def product(self, seen: list[int], memories: list[Any], name: Callable[[Hashable, Any], Hashable]) -> Naming:
        """Return the names for a product chain whose state k is this one's seen[k], paired with memories[k]."""
        pairs = [(self.states[i], memory) for i, memory in zip(seen, memories, strict=True)]
        states = tuple(name(*pair) for pair in pairs)
        labels = {
            label: frozenset(new for new, (old, _) in zip(states, pairs, strict=True) if old in members)
            for label, members in self.labels.items()
        }
        groups = None
        if self.groups and self.by_members:
            groups = {name(old, memory): tuple(name(m, memory) for m in self.members(old)) for old, memory in pairs}
        # An event may name any state of this chain, in reach or not.
        unmet = set(self._index).difference(member for i in set(seen) for member in self.members(self.states[i]))
        return Naming(states, labels, groups, groups is not None, self.ruled_out | unmet)

    def keeping(self, numbers: Sequence[int]) -> Naming:
        states = tuple(self.states[i] for i in numbers)
        labels = {name: members.intersection(states) for name, members in self.labels.items()}
        groups = self.groups and {state: self.groups[state] for state in states if state in self.groups}
        gone = {member for state in set(self.states).difference(states) for member in self.members(state)}
        assumed = tuple(state for state in self.assumed_endings if state not in gone)
        return replace(
            self, states=states, labels=labels, groups=groups, ruled_out=self.ruled_out | gone, assumed_endings=assumed
        )

    @collector_paused()
    def merged(self, group: np.ndarray, keys: Sequence[Hashable] | None) -> Naming:
        """Return the names with one state for each group, called by its key or else after its first member."""
        order = np.argsort(group, kind="stable")
        states, bounds = tuple(self.states), row_offsets(group, group.max() + 1).tolist()
        ordered = tuple(map(states.__getitem__, order.tolist()))
        parts = [ordered[first:last] for first, last in pairwise(bounds)]
        named = dict(zip([part[0] for part in parts] if keys is None else keys, parts, strict=True))
        labels = {
            label: frozenset(name for name, part in named.items() if part[0] in members)
            for label, members in self.labels.items()
            if all(members.issuperset(part) or members.isdisjoint(part) for part in parts)
        }
        if self.by_members:
            named = {name: tuple(m for s in part for m in self.members(s)) for name, part in named.items()}
        return Naming(tuple(named), labels, named, keys is None, self.ruled_out if keys is None else frozenset())
