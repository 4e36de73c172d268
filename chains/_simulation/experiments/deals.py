"""The ways to give out the faces in turn, by how many dice or cards show each."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from itertools import accumulate
from typing import Any

from chains._simulation.experiments.ledger import DEALT, LEDGER

Faces = tuple[tuple[Any, int], ...]
"""Each face with its weight on a die, or with its number of copies in a deck."""
Kinds = tuple[tuple[int, tuple[int, ...]], ...]
"""For each kind of die, how many there are, and its weight on each face."""
Moves = list[tuple[Hashable, Hashable, int, int]]
"""The places before and after, how many of those that show the face are kept, and in how many ways."""


class Deal:
    """A deal from the end that is nearer to the kept ranks, until all of those are filled.

    A place tells how many of each kind have their faces. It starts at 0, and at `end` the rest no longer matter.
    Cards are one kind, and are counted by combinations.
    """

    def __init__(self, faces: Faces, kinds: Kinds, ranks: range, is_cards: bool, work_a_move: int) -> None:
        low, high, count = min(ranks), max(ranks) + 1, sum(count for count, _ in kinds)
        self.is_downward = count - low < high
        self.end, order = (count - low, -1) if self.is_downward else (high, 1)
        is_kept = ((count - 1 - place if self.is_downward else place) in ranks for place in range(self.end))
        self._faces, self._kept = faces[::order], [0, *accumulate(is_kept)]
        self._kinds = [(count, weights[::order]) for count, weights in kinds]
        self._is_cards, self._work_a_move = is_cards, work_a_move
        if count > 1:
            LEDGER.get().save(len(faces) ** min(count, 30), DEALT)
        if len(kinds) == 1:  # The work is known beforehand, so too large a deal is not begun.
            shown = sum(min(weight + 1, self.end) if is_cards else self.end for _, weight in faces)
            LEDGER.get().spend(shown * (self.end + 1) // 2 * work_a_move)

    def faces(self) -> Iterator[tuple[Any, Moves]]:
        start, kept, end = (0,) * len(self._kinds), self._kept, self.end
        places, rests = {start}, [sum(weights) for _, weights in self._kinds]
        # Dice differ by their places, and cards by their copies.
        choose, fill = (lambda left, n: 1, math.comb) if self._is_cards else (math.comb, pow)
        for index, (face, _) in enumerate(self._faces):
            rests = [rest - weights[index] for rest, (_, weights) in zip(rests, self._kinds, strict=True)]
            moves: Moves = []
            reached = set()
            for place in places:
                before, dealt, ending = place if place != start else 0, sum(place), 1
                options: list[tuple[tuple, int, int, int]] = [((), dealt, 1, 1)]
                for taken, rest, (count, weights) in zip(place, rests, self._kinds, strict=True):
                    left, weight = count - taken, weights[index]
                    most = min(left, weight) if self._is_cards or not weight else left
                    ending *= fill(weight + rest, left)
                    options = [
                        ((*after, taken + n), total + n, ways * choose(left, n) * fill(weight, n), others * other)
                        for after, total, ways, others in options
                        for n in range(min(most + 1, end - total))
                        if (other := fill(rest, left - n))
                    ]
                if len(start) > 1:
                    LEDGER.get().spend((len(options) + 1) * (len(start) + self._work_a_move) // 2)
                for after, total, ways, others in options:
                    ending -= ways * others
                    reached.add(after)
                    moves.append((before, after if total else 0, kept[total] - kept[dealt], ways))
                if ending:
                    moves.append((before, end, kept[end] - kept[dealt], ending))
            yield face, moves
            places = reached
