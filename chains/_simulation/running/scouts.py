"""Estimate how large a game is, so that one that is far too large is refused early.

Scouts set out from states not yet explored, and play on at random. If they seldom meet, there is much room. That is
Chao's estimate of the species in a habitat, which errs on the low side.
"""

import random
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from chains._numbers.ratio import Scalar
from chains._simulation.running.outcomes import Choice

SCOUTS, FEW_OPTIONS = 64, 12
"""A few scouts that go far find more room than many that stay near."""
UNLUCKY_PAIRS = 2
"""The estimate allows for so many more pairs of scouts that might have met, and stayed together."""
FIRST_ROUNDS, APART, STEEP = 16, 12, 1.5
TRAIL, RUN_AHEAD = 20, 250


class Scouts:
    """`onward` makes one move from a state, and gives None unless that leads to an unexplored state."""

    def __init__(self, onward: Callable[[Hashable, Choice], Hashable | None]) -> None:
        self._onward, self._random = onward, random.Random(0)
        self._places: list[Hashable | None] = [None] * SCOUTS
        self._favours: list[dict[Hashable, list[float]]] = [{} for _ in range(SCOUTS)]
        self._trails: list[deque[Hashable]] = [deque(maxlen=TRAIL) for _ in range(SCOUTS)]
        self._visitors: dict[int, tuple[int, ...]] = {}
        self._seen_by = [0, 0, 0, 0]
        """The numbers of states seen by one, two and more scouts follow the first item."""
        self.estimates: list[float] = []
        """The number of states, as it seemed after each round."""

    def _leaning(self, scout: int, state: Any) -> Choice:
        """Return a way to choose that favours some of a few options, so that the scouts drift apart. Each draw in
        the code has its own favours, or else what one gives the next would often take away.
        """
        key = state[-1][:2]
        if (favours := self._favours[scout].get(key)) is None:
            favours = self._favours[scout][key] = [self._random.expovariate(1) ** 2 for _ in range(FEW_OPTIONS)]

        def choice(chances: Sequence[Scalar]) -> int:
            if len(chances) > FEW_OPTIONS:
                return self._random.randrange(len(chances))
            return self._random.choices(range(len(chances)), favours[: len(chances)])[0]

        return choice

    def advance(self, frontier: Sequence[Hashable]) -> None:
        """Let each scout make one move. One that can go no further goes back on its trail, or else sets out again."""
        if not self.estimates:
            self._run_ahead(frontier)
        for scout, place in enumerate(self._places):
            trail = self._trails[scout]
            if place:
                trail.append(start := place)
            else:
                self._favours[scout].clear()
                for _ in range(len(trail) // 2):
                    trail.pop()
                start = trail.pop() if trail else self._random.choice(frontier)
            found = self._onward(start, self._leaning(scout, start)) or self._onward(
                start, self._leaning(self._random.randrange(SCOUTS), start)
            )
            self._places[scout] = found
            visitors = self._visitors.get(key := hash(found), ())
            if found and scout not in visitors and len(visitors) < 3:
                self._visitors[key] = (*visitors, scout)
                self._seen_by[len(visitors)] -= 1
                self._seen_by[len(visitors) + 1] += 1
        _, once, twice, _ = self._seen_by
        self.estimates.append(once**2 / (2 * (twice + UNLUCKY_PAIRS * (len(self.estimates) + 1))))

    def _run_ahead(self, frontier: Sequence[Hashable]) -> None:
        """Play far ahead alone. What makes exploring begin again late in a game is then met before much is spent."""
        place = None
        for _ in range(RUN_AHEAD):
            start = place or self._random.choice(frontier)
            place = self._onward(start, lambda chances: self._random.randrange(len(chances)))

    def sample(self, count: int) -> list[Hashable]:
        return [place for place in self._places if place][:count]

    def are_gaining(self) -> bool:
        """Tell whether it is too soon to stop: the scouts hardly meet, or the estimate still grows steeply."""
        rounds, (_, once, twice, _) = len(self.estimates), self._seen_by
        if rounds < FIRST_ROUNDS or once > APART * (twice + rounds):
            return True
        return self.estimates[-1] > STEEP * self.estimates[rounds // 2]
