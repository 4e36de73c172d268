"""Refuse rules whose probabilities or costs grow from state to state, before they fill the memory."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count
from typing import Any

from chains._base.errors import TooLarge
from chains._base.limits import limits_in_force
from chains._numbers.ratio import Ratio

BYTES_PER_BIT = 75_000
"""The limit on memory, over this, bounds a number that is still growing: to about 10,000 digits by default."""
LOOK_EVERY, RISES = 64, 20
"""One state in so many is looked at. The numbers are growing once they have set so many records."""


def watched(step: Callable[[Any], Iterable[tuple]]) -> Callable[[Any], Iterable[tuple]]:
    """Return the step function with a guard on the length of its numbers, for one exploration."""
    calls, records = count(1), [0]

    def measured(state: Hashable) -> Iterator[tuple]:
        longest = 0
        for move in step(state):
            longest = max(longest, _bits(move[1]), *map(_bits, (move[2] or {}).values()))
            yield move
        if longest > records[-1]:
            records.append(longest)
            if len(records) > RISES and longest > limits_in_force().bytes / BYTES_PER_BIT:
                raise TooLarge(
                    f"The game's probabilities or costs keep growing: one has {longest * 0.3:,.0f} digits. Bound the "
                    "game with `until`. If it is finite, raise the limit, in a block `with chains.limits(bytes=...)` "
                    "(--max-bytes)."
                )

    return lambda state: step(state) if next(calls) % LOOK_EVERY else measured(state)


def _bits(number: Any) -> int:
    return 0 if type(number) is Ratio else max(number.numerator.bit_length(), number.denominator.bit_length())
