"""Play the moves of a loop such as `for _ in range(n)` once, and not once for each of its turns.

The position of a loop whose item is never read is a clock. States that differ only in it move alike, as long as no
move reaches the end of the loop or begins it anew.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from chains._simulation.code.routine import Routine
from chains._simulation.running.rebuild import FIRST_VALUE


class Clock(NamedTuple):
    """The slot of a loop's position, in the frame at some depth. `time` of the `length` turns have begun."""

    depth: int
    routine: Routine
    slot: int
    time: int
    length: int

    def shifted(self, state: Any, turns: int) -> Any:
        """Return a state with this clock put forward, or as it is if the loop is over."""
        if type(state) is not tuple or len(state) <= self.depth:
            return state
        frame = state[self.depth]
        if frame[0] is not self.routine or self.slot not in frame[2]:
            return state
        place = FIRST_VALUE + frame[2].index(self.slot)
        frame = (*frame[:place], frame[place] + turns, *frame[place + 1 :])
        return (*state[: self.depth], frame, *state[self.depth + 1 :])


def clock_of(state: tuple) -> Clock | None:
    """Return the outermost clock that is running in a state."""
    for depth, frame in enumerate(state):
        for items, slot in frame[0].clocks:
            if slot in (live := frame[2]) and type(turns := frame[FIRST_VALUE + live.index(items)]) is range:
                return Clock(depth, frame[0], slot, frame[FIRST_VALUE + live.index(slot)], len(turns))
    return None
