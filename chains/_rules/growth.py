"""Refuse rules whose numbers keep growing. They would take minutes or hours to reach the limit on memory."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count
from typing import Any

from chains._base.errors import TooLarge
from chains._base.limits import MAX_BYTES, limits_in_force
from chains._numbers.ratio import Ratio

STATE_BITS, RISING_BITS = 2**21, 2**15
"""Under the default limit on memory: the longest number in a state, and the longest that is still growing."""
LOOK_EVERY, RISES = 64, 20
"""One state in so many is looked at. Its numbers are growing once they have set so many records."""


def bounded(value: int) -> int:
    """A value for a variable. One that is squared at each move cannot wait to be looked at."""
    if value.bit_length() > STATE_BITS:
        _refuse_past(STATE_BITS, value.bit_length())
    return value


def watched(step: Callable[[Any], Iterable[tuple]]) -> Callable[[Any], Iterable[tuple]]:
    """The same step function, for one exploration."""
    calls, records = count(1), [0]

    def measured(state: Hashable) -> Iterator[tuple]:
        longest = 0
        for move in step(state):
            target, chance, costs = move
            numbers = (*(target if isinstance(target, tuple) else [target]), chance, *(costs or {}).values())
            longest = max(longest, *map(_bits, numbers))
            yield move
        if longest > records[-1]:
            records.append(longest)
            if len(records) > RISES:
                _refuse_past(RISING_BITS, longest)

    return lambda state: step(state) if next(calls) % LOOK_EVERY else measured(state)


def _bits(number: Any) -> int:
    return 0 if type(number) is Ratio else max(number.numerator.bit_length(), number.denominator.bit_length())


def _refuse_past(usual_bits: int, bits: int) -> None:
    if bits > usual_bits * max(limits_in_force().bytes / MAX_BYTES, 1):
        raise TooLarge(
            f"The game's numbers keep growing, and one has {int(bits * 0.30103):,} digits. Bound the game with "
            "`until`, or cap the number (for example min(k, 100)). If the game is finite, raise the limit, in a block "
            "`with chains.limits(bytes=...)` (--max-bytes)."
        )
