"""The refusal of a game that passes a limit, before it fills the memory."""

import gc
import time
from collections.abc import Callable, Hashable, Sequence

from chains._base.errors import TooLarge
from chains._base.limits import Limits
from chains._base.progress import Progress
from chains._documents.names import quoted

CHECK_SECONDS, UNWATCHED_SECONDS = 0.02, 0.25
"""Most games are built before the library that reads the memory could be imported."""
QUICK_SECONDS, UNWATCHED_STATES = 2e-5, 3
"""If the clock has moved less than this since the last look, so many new states pass before the next."""
CHECK_EVERY = 4096
"""The most moves between two looks at the clock."""
CROWDED = 0.03
"""After this share of the limit on moves, a game whose states have very many is asked where it is heading."""
SAMPLED = 3
BYTES_PER_STATE_BIT, BYTES_PER_MOVE_BIT = 50_000, 500
"""The limit on memory also bounds one number, since arithmetic on long ones stalls well before the memory is full."""
MOST_PARTS = 200

_CAP = "Bound it with `until`, or cap what the state counts (for example min(score, 100))."


class Guard:
    """A watch on the limits. An explorer calls `check` once the clock passes `due`, or its states pass their limit.

    A clock and not a count sets the pace, since a state that doubles in length fills any memory in forty moves.
    """

    def __init__(self, limits: Limits, progress: Progress) -> None:
        self.limits, self._progress = limits, progress
        self.due = time.monotonic() + CHECK_SECONDS
        self._watched_from = time.monotonic() + UNWATCHED_SECONDS
        self._first_bytes = self._last_bytes = 0

    def check(self, states: Sequence[Hashable], moves: int, last_move: object = None) -> None:
        if len(states) > self.limits.states:
            raise _too_many_states(states, self.limits)
        if moves > self.limits.moves:
            raise self._too_many_moves()
        if time.monotonic() > self.due:
            self._check_numbers(states[-1], last_move)
            if time.monotonic() > self._watched_from:
                self._check_memory(len(states))
            self._progress.update(f"{len(states):,} states")
            self.due = time.monotonic() + CHECK_SECONDS

    def check_one_state(self, state: Hashable, moves: int, denominator: int) -> None:
        """Refuse a state whose moves would fill the memory. Over one denominator, each is as long as the longest."""
        if moves * denominator.bit_length() / 8 > self.limits.bytes / 25:
            raise TooLarge(
                f"The moves from the state {quoted(state)} go on and on: the first {moves:,} are past what "
                f"{self.limits.bytes / 1e9:.3g} GB allows for one state. Write an endless series of outcomes as a "
                f"state that can repeat. {_raise('bytes')}"
            )

    def look_ahead(
        self, states: Sequence[Hashable], done: int, moves: int, count: Callable[[Hashable, int], int]
    ) -> None:
        """Refuse early if a sample of the states after the first `done` shows that the moves will far pass the limit.

        `count(state, most)` gives the number of a state's moves, counting no further than `most`.
        """
        far, waiting = 100 * self.limits.moves, len(states) - done
        if moves * waiting < far * max(done, 1):
            return
        enough = int(far / waiting) + 1
        if all(count(states[done + waiting * k // (SAMPLED + 1)], enough) == enough for k in range(1, SAMPLED + 1)):
            raise self._too_many_moves()

    def _too_many_moves(self) -> TooLarge:
        return TooLarge(
            f"The game has more than the limit of {self.limits.moves:,.0f} moves. Check that each state's moves come "
            f"to an end, and add up those that lead to one state. {_raise('moves')}"
        )

    def _check_numbers(self, state: Hashable, move: object) -> None:
        for kind, bits, share in (
            ("states", longest_integer(state), BYTES_PER_STATE_BIT),
            ("probabilities or costs", longest_integer(move), BYTES_PER_MOVE_BIT),
        ):
            if bits > (most := self.limits.bytes / share):
                raise TooLarge(
                    f"The game's {kind} keep growing: one holds a number of over {most * 0.3:,.0f} digits. "
                    f"{_CAP} {_raise('bytes')}"
                )

    def _check_memory(self, states: int) -> None:
        import psutil

        now = psutil.Process().memory_info().rss
        first, last = self._first_bytes or now, self._last_bytes or now
        self._first_bytes, self._last_bytes = first, now
        if now - first + 2 * (now - last) > self.limits.bytes:  # the next step may take twice what the last did
            raise TooLarge(
                f"The game's states or probabilities keep growing: after {states:,} states they are about to pass the "
                f"limit of {self.limits.bytes / 1e9:.3g} GB. {_CAP} {_raise('bytes')}"
            )


def longest_integer(value: object) -> int:
    """Return the bits of the longest integer among the first parts of a value, however they are held."""
    parts = [value]
    for part in parts:
        if len(parts) < MOST_PARTS and not callable(part):
            parts += gc.get_referents(part)[:MOST_PARTS]
    return max((part.bit_length() for part in parts if isinstance(part, int)), default=0)


def _raise(limit: str) -> str:
    return f"If the game is finite, raise the limit, in a block `with chains.limits({limit}=...)` (--max-{limit})."


def _too_many_states(states: Sequence[Hashable], limits: Limits) -> TooLarge:
    advice = f"{_CAP} {_raise('states')}"
    if _largest_counter(states[-1]) > _largest_counter(states[len(states) // 2]):
        advice += (
            " If it has no bound, ask `derive` (chains derive): it takes Rules as they are, and a step function as"
        )
        advice += " chains.Unbounded(start, step, until=...)."
    return TooLarge(
        f"The game has more than max_states={limits.states:,.0f} states; the last one met is the state "
        f"{quoted(states[-1])}. {advice}"
    )


def _largest_counter(state: Hashable) -> int:
    parts = state if isinstance(state, tuple) else (state,)
    return max((abs(part) for part in parts if isinstance(part, int)), default=0)
