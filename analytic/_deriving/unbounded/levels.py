"""Find the part of the state that grows without bound, and the states up to a level of it."""

from __future__ import annotations

import copy
import dataclasses
import heapq
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from numbers import Integral
from typing import Any

from analytic._deriving.unbounded.far import Far, Watch, first_far
from analytic._deriving.unbounded.game import START, Game, Irregular, Unsolved
from chains.kernel import TooLarge

MAX_LEVEL = 30_000
MAX_STATES = 150_000
MAX_PHASES = 64
"""At one level."""
MAX_MOVES = 200
"""From a state far out, if its jumps are to count as bounded."""
SAMPLED_STATES, MAX_BITS = 500, 2000

_NO_COUNTER = (
    f"Its states are not one whole number beside at most {MAX_PHASES} phases. "
    "If only the difference of two counts matters, keep just that in the state."
)

Axis = int | str | None
"""A place in a tuple, a field of a dataclass, or None for a state that is itself a number."""


def fields_of(state: Any) -> dict[Any, Any]:
    if isinstance(state, tuple):
        return dict(enumerate(state))
    if dataclasses.is_dataclass(state):
        return {field.name: getattr(state, field.name) for field in dataclasses.fields(state)}
    return {None: state}


def watch_of(state: Hashable) -> Watch | None:
    """The run that a state belongs to, if it holds a stand-in."""
    far = None if type(state) is int else first_far(fields_of(state).values())
    return None if far is None else far.watch


def _parts(state: Any) -> dict[Axis, Any]:
    parts = fields_of(state).items()
    return {axis: part if type(part) is Far else int(part) for axis, part in parts if _is_whole(part)}


def _is_whole(part: object) -> bool:
    return type(part) in (int, Far) or (type(part) is not bool and isinstance(part, Integral))


@dataclass(frozen=True)
class Counter:
    """The unbounded part of the state. Its size is the state's level.

    Other parts may keep pace with it, as both scores do at deuce. `slopes` says by how much each grows for one of it.
    """

    axis: Axis
    slopes: tuple[tuple[Axis, int], ...] = ()

    def of(self, state: Hashable) -> Any:
        """0 for a state that has no such part."""
        return state if type(state) is int and self.axis is None else _parts(state).get(self.axis, 0)

    def level(self, state: Hashable) -> Any:
        return abs(self.of(state))

    def set(self, state: Any, value: Any) -> Hashable:
        if self.axis is None:
            return value
        old = _parts(state)
        new = {axis: old[axis] + slope * (value - old[self.axis]) for axis, slope in self.slopes if axis in old}
        parts = fields_of(state) | new | {self.axis: value}
        if isinstance(self.axis, str):
            copied = copy.copy(state)  # A check in __post_init__ may not allow a counter of 0.
            for name, part in parts.items():
                object.__setattr__(copied, name, part)
            return copied
        return state._make(parts.values()) if hasattr(state, "_make") else type(state)(parts.values())


def layers(game: Game) -> Iterator[list[Hashable]]:
    """The states first met after 0, 1, 2, ... moves."""
    layer: list[Hashable] = [START]
    seen = set(layer)
    while layer := [t for t in dict.fromkeys(t for state in layer for t in game.following(state)) if t not in seen]:
        seen.update(layer)
        yield layer


def find_counter(game: Game) -> Counter:
    """Of the parts that take many values on a climb, the one that grows slowest. This only proposes."""
    values: dict[Axis, set[int]] = {}
    states = list(climb(game, SAMPLED_STATES))
    for state in states:
        for axis, value in _parts(state).items():
            values.setdefault(axis, set()).add(value)
    most = max(values, key=lambda axis: len(values[axis]), default=None)
    top = _parts(max(states, key=height))
    growing = [axis for axis in top if top[axis] and len(values[axis]) > max(MAX_PHASES, len(values[most]) // 4)]
    axis = min(growing, key=lambda axis: abs(top[axis]), default=most)
    return Counter(axis, tuple((other, round(Fraction(top[other], top[axis]))) for other in growing if other != axis))


def climb(game: Game, most: int) -> Iterator[Hashable]:
    """Up to so many states, each the largest that is one move from those before. It stops where things explode."""
    order = count()
    seen: set[Hashable] = {START}
    waiting: list[tuple[int, int, Hashable]] = [(0, 0, START)]
    while waiting and len(seen) - len(waiting) < most:
        *_, state = heapq.heappop(waiting)
        for target in game.following(state):
            if target not in seen:
                seen.add(target)
                heapq.heappush(waiting, (-height(target), next(order), target))
        yield state
        if height(state).bit_length() > MAX_BITS or (state is not START and len(game.row(state)) > MAX_MOVES):
            return


def height(state: Hashable) -> int:
    return max(map(abs, _parts(state).values()), default=0)


def everything(game: Game) -> list[Hashable] | None:
    """All the states, or None if there are too many to tell that they come to an end."""
    states, moves = [], 0
    with suppress(TooLarge):
        for state in (state for layer in layers(game) for state in layer):
            states.append(state)
            if (moves := moves + len(game.row(state))) > 2 * MAX_LEVEL or height(state).bit_length() > MAX_BITS:
                return None
        return states
    return None


def up_to(game: Game, counter: Counter, top: int) -> list[Hashable]:
    """The states that can be reached without passing a level, in order of level."""
    states: list[Hashable] = [START]
    seen, crowd = set(states), [0] * (top + 1)
    for state in states:
        for target in game.following(state):
            if target not in seen and (level := counter.level(target)) <= top:
                seen.add(target)
                states.append(target)
                crowd[level] += 1
                if len(states) > MAX_STATES or crowd[level] > (MAX_PHASES if level > 20 else 100 * MAX_PHASES):
                    raise Unsolved(_NO_COUNTER)
        if counter.level(state) > 20 and len(game.row(state)) > MAX_MOVES:
            raise Irregular("Its jumps are not bounded.")
    return sorted(states[1:], key=counter.level)
