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

    A place tells how many have their faces. It starts at 0, and at `end` the rest no longer matter.
    """

    def __init__(self, faces: Faces, count: int, ranks: range) -> None:
        low, high = min(ranks), max(ranks) + 1
        self.is_downward = count - low < high
        self.end, self._order = (count - low, -1) if self.is_downward else (high, 1)
        is_kept = ((count - 1 - place if self.is_downward else place) in ranks for place in range(self.end))
        self._faces, self._count, self._kept = faces[:: self._order], count, [0, *accumulate(is_kept)]
        if count > 1:
            LEDGER.get().save(len(faces) ** min(count, 30), DEALT)

    def faces(self) -> Iterator[tuple[Any, Moves]]:
        raise NotImplementedError


class PlainDeal(Deal):
    """A deal of like dice, or of cards from one deck."""

    def __init__(self, faces: Faces, count: int, ranks: range, is_cards: bool, work_a_move: int) -> None:
        super().__init__(faces, count, ranks)
        self._is_cards = is_cards
        shown = sum(min(weight + 1, self.end) if is_cards else self.end for _, weight in faces)
        LEDGER.get().spend(shown * (self.end + 1) // 2 * work_a_move)

    def faces(self) -> Iterator[tuple[Any, Moves]]:
        places, kept, end, is_cards = {0}, self._kept, self.end, self._is_cards
        rest = sum(weight for _, weight in self._faces)
        for face, weight in self._faces:
            rest -= weight
            others = [
                math.comb(rest, left) if is_cards else rest**left for left in range(self._count - end, self._count + 1)
            ]
            moves: Any = []
            for place in places:
                left = self._count - place
                ending, ways = math.comb(weight + rest, left) if is_cards else (weight + rest) ** left, 1
                for shown, after in enumerate(range(place, end)):
                    if not ways:
                        break
                    if other := others[end - after]:
                        ending -= ways * other
                        moves.append((place, after, kept[after] - kept[place], ways))
                    ways = ways * (weight - shown if is_cards else (left - shown) * weight) // (shown + 1)
                if ending:
                    moves.append((place, end, kept[end] - kept[place], ending))
            yield face, moves
            places = {move[1] for move in moves} - {end}


class MixedDeal(Deal):
    """A deal of unlike dice. Between the start and the end, a place has a number for each kind."""

    def __init__(self, faces: Faces, kinds: Kinds, ranks: range, work_a_move: int) -> None:
        super().__init__(faces, sum(count for count, _ in kinds), ranks)
        self._kinds, self._work_a_move = [(count, weights[:: self._order]) for count, weights in kinds], work_a_move

    def faces(self) -> Iterator[tuple[Any, Moves]]:
        start, kept, end = (0,) * len(self._kinds), self._kept, self.end
        places, rests = {start}, [sum(weights) for _, weights in self._kinds]
        for index, (face, _) in enumerate(self._faces):
            rests = [rest - weights[index] for rest, (_, weights) in zip(rests, self._kinds, strict=True)]
            moves: Moves = []
            reached = set()
            for place in places:
                before, dealt, ending = place if place != start else 0, sum(place), 1
                options: list[tuple[tuple, int, int, int]] = [((), dealt, 1, 1)]
                for taken, rest, (count, weights) in zip(place, rests, self._kinds, strict=True):
                    left, weight = count - taken, weights[index]
                    ending *= (weight + rest) ** left
                    options = [
                        (
                            (*after, taken + n),
                            total + n,
                            ways * math.comb(left, n) * weight**n,
                            others * rest ** (left - n),
                        )
                        for after, total, ways, others in options
                        for n in range(min(left + 1, end - total) if weight else 1)
                        if rest or n == left
                    ]
                LEDGER.get().spend((len(options) + 1) * (len(start) + self._work_a_move) // 2)
                for after, total, ways, others in options:
                    ending -= ways * others
                    reached.add(after)
                    moves.append((before, after if total else 0, kept[total] - kept[dealt], ways))
                if ending:
                    moves.append((before, end, kept[end] - kept[dealt], ending))
            yield face, moves
            places = reached
