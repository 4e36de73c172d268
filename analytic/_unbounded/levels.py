"""Find the part of the state that grows without bound, and the states up to a level of it."""

from __future__ import annotations

import copy
import dataclasses
import heapq
import math
import sys
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from numbers import Integral
from typing import Any

from analytic._unbounded.asymptotic import Asymptotic, Trace, first_asymptotic
from analytic._unbounded.moment_problem import START, MomentProblem, Unsolved
from chains._base.errors import TooLarge

MAX_LEVEL = 30_000
MAX_STATES = 150_000
MAX_PHASES = 64
"""At one level."""
MAX_MOVES = 200
"""From a state far out, if its jumps are to count as bounded."""
MOST_SKIPPED = 4
"""A counter that moves in longer strides than this is measured in them."""
SAMPLED_STATES, MAX_BITS = 500, 2000

_NO_COUNTER = (
    f"Its states are not one whole number beside at most {MAX_PHASES} phases. "
    "If only the difference of two counts matters, keep just that in the state."
)

Axis = Any
"""A place in a tuple, a field of a dataclass, None for a state that is itself a number, or a pair of one in another."""


def fields_of(state: Any) -> dict[Axis, Any]:
    if isinstance(state, tuple):
        return dict(enumerate(state))
    if dataclasses.is_dataclass(state):
        return {field.name: getattr(state, field.name) for field in dataclasses.fields(state)}
    return {None: state}


def parts_of(state: Any) -> dict[Axis, Any]:
    """Return the numbers in a state, at any depth."""
    parts = {}
    for axis, part in fields_of(state).items():
        if type(part) in (int, Asymptotic, Fraction):
            parts[axis] = part
        elif isinstance(part, Integral | float) and type(part) is not bool and math.isfinite(part):
            parts[axis] = int(part) if part == int(part) else Fraction(part)
        elif axis is not None and not isinstance(part, str):
            parts.update({(axis, inner): number for inner, number in parts_of(part).items() if inner is not None})
    return parts


def with_part(state: Any, axis: Axis, value: Any) -> Any:
    if axis is None:
        return value
    if isinstance(axis, tuple):
        return with_part(state, axis[0], with_part(fields_of(state)[axis[0]], axis[1], value))
    if isinstance(axis, str):
        copied = copy.copy(state)  # A check in __post_init__ may not allow a counter of 0.
        object.__setattr__(copied, axis, value)
        return copied
    parts = [*state[:axis], value, *state[axis + 1 :]]
    return state._make(parts) if hasattr(state, "_make") else type(state)(parts)


def trace_of(state: Hashable) -> Trace | None:
    """Return the run that a state belongs to, if it holds a stand-in."""
    far = None if type(state) is int else first_asymptotic(parts_of(state).values())
    return None if far is None else far.trace


@dataclass(frozen=True)
class Counter:
    """The unbounded part of the state. Its size, in the `unit` by which it moves, is the state's level.

    Other parts may keep pace with it, as both scores do at deuce. `slopes` says by how much each grows for one of it.
    """

    axis: Axis
    slopes: tuple[tuple[Axis, int], ...] = ()
    unit: int | Fraction = 1

    def of(self, state: Hashable) -> Any:
        """Return the counter's value in a state, or 0 if the state has no such part."""
        part = state if type(state) is int and self.axis is None else parts_of(state).get(self.axis, 0)
        if type(part) is Asymptotic:
            return part / self.unit
        return part // self.unit

    def level(self, state: Hashable) -> Any:
        return abs(self.of(state))

    def set(self, state: Any, value: Any) -> Hashable:
        value, old = value * self.unit, parts_of(state) if self.slopes else {}
        for axis, slope in self.slopes:
            state = with_part(state, axis, old[axis] + slope * (value - old[self.axis])) if axis in old else state
        return with_part(state, self.axis, value)


def layers(game: MomentProblem) -> Iterator[list[Hashable]]:
    """Yield the states first met after 0, 1, 2, ... moves."""
    layer: list[Hashable] = [START]
    seen = set(layer)
    while layer := [t for t in dict.fromkeys(t for state in layer for t in game.following(state)) if t not in seen]:
        seen.update(layer)
        yield layer


def find_counter(game: MomentProblem) -> Counter:
    """Propose a counter: of the parts that take many values on a climb, the one that grows slowest."""
    values: dict[Axis, set[Any]] = {}
    states = list(climb(game, SAMPLED_STATES))
    for state in states:
        for axis, value in parts_of(state).items():
            values.setdefault(axis, set()).add(value)
    most = max(values, key=lambda axis: len(values[axis]), default=None)
    top = parts_of(max(states, key=height))
    growing = [axis for axis in top if top[axis] and len(values[axis]) > max(MAX_PHASES, len(values[most]) // 4)]
    axis = min(growing, key=lambda axis: abs(top[axis]), default=most)
    slopes = tuple((other, round(Fraction(top[other], top[axis]))) for other in growing if other != axis)
    taken = {parts_of(target).get(axis, 0) for state in states for target in game.following(state)}
    unit = Fraction(math.gcd(*(v.numerator for v in taken)) or 1, math.lcm(*(v.denominator for v in taken)))
    return Counter(axis, slopes, unit if unit.denominator > 1 else unit.numerator if unit > MOST_SKIPPED else 1)


def climb(game: MomentProblem, most: int) -> Iterator[Hashable]:
    """Yield up to so many states, each the largest that is one move from those before, until things explode."""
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
    return abs(state) if type(state) is int else int(max(map(abs, parts_of(state).values()), default=0))


def everything(game: MomentProblem) -> list[Hashable] | None:
    """Return all the states, or None if there are too many to tell that they come to an end."""
    states, moves = [], 0
    with suppress(TooLarge):
        for state in (state for layer in layers(game) for state in layer):
            states.append(state)
            is_long = max(height(state).bit_length(), sys.getsizeof(state)) > MAX_BITS
            if is_long or (moves := moves + len(game.row(state))) > 2 * MAX_LEVEL:
                return None
        return states
    return None


def up_to(game: MomentProblem, counter: Counter, top: int) -> list[Hashable]:
    """Return the states that can be reached without passing a level, in order of level."""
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
            raise Unsolved("Its jumps are not bounded.")
    return sorted(states[1:], key=counter.level)
