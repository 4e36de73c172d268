"""Estimate how many states lie ahead, so that a game that is far too large is refused early.

Scouts set out from states not yet explored, and play on at random. If they seldom meet, there is much room. That is
Chao's estimate of the species in a habitat, which errs on the low side.
"""

import random
from collections.abc import Callable, Hashable, Sequence

from chains._numbers.ratio import Ratio, Scalar
from chains._simulation.running.outcomes import Choice

SCOUTS, FEW_OPTIONS = 250, 12


class Scouts:
    """`onward` makes one move from a state, and gives None unless that leads to an unexplored state."""

    def __init__(self, onward: Callable[[Hashable, Choice], Hashable | None]) -> None:
        self._onward, self._random = onward, random.Random(0)
        self._places: list[Hashable | None] = [None] * SCOUTS
        self._leanings = [self._leaning() for _ in range(SCOUTS)]
        self._visitors: dict[int, tuple[int, ...]] = {}
        self._seen_by = [0, 0, 0, 0]
        """The numbers of states seen by one, two and more scouts follow the first item."""
        self.rounds = 0

    def _leaning(self) -> Choice:
        """Return a way to choose that favours some of a few options, so that the scouts drift apart."""
        favours = [self._random.expovariate(1) ** 2 for _ in range(FEW_OPTIONS)]

        def choice(chances: Sequence[Scalar]) -> int:
            if len(chances) > FEW_OPTIONS:
                return self._random.randrange(len(chances))
            weights = [
                favour * (1 if type(p) is Ratio else float(p) + 1e-9)
                for favour, p in zip(favours, chances, strict=False)
            ]
            return self._random.choices(range(len(chances)), weights)[0]

        return choice

    def advance(self, frontier: Sequence[Hashable]) -> None:
        """Let each scout make one move. One that can go no further sets out again."""
        self.rounds += 1
        for scout, place in enumerate(self._places):
            start = place or self._random.choice(frontier)
            found = self._onward(start, self._leanings[scout]) or self._onward(
                start, self._random.choice(self._leanings)
            )
            self._places[scout] = found
            visitors = self._visitors.get(key := hash(found), ())
            if found and scout not in visitors and len(visitors) < 3:
                self._visitors[key] = (*visitors, scout)
                self._seen_by[len(visitors)] -= 1
                self._seen_by[len(visitors) + 1] += 1

    def sample(self, count: int) -> list[Hashable]:
        return [place for place in self._places if place][:count]

    def are_apart(self) -> bool:
        return self._seen_by[1] >= 0.6 * len(self._visitors) > 0

    def estimate(self) -> float:
        """Return the number of states ahead, as if one more pair of scouts had met and stayed together."""
        return self._seen_by[1] ** 2 / (2 * (self._seen_by[2] + self.rounds))
