"""Lists of independent draws. Those that are sorted are dealt face by face, and not die by die."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from flint import fmpq, fmpz_poly

from chains._simulation.experiments.laws import (
    MAX_GAP,
    ONE,
    Bag,
    Items,
    Law,
    Outcomes,
    Undrawn,
    from_polynomial,
    mixture,
    outcomes,
    whole_weights,
)
from chains._simulation.experiments.ledger import DEALT, LEDGER, NeedsOrder, OverBudget, Unsolved

MANY_HANDS, MANY_FACES = 5000, 20
"""With more hands and faces than this, the machine may do better, since it can treat the faces as interchangeable."""
MAX_ITEMS = 100_000
SKIPPED = type("Skipped", (), {})()
"""The outcome of an item that the test of a comprehension leaves out."""


@dataclass(frozen=True)
class Pool(Undrawn):
    """A list of independent items, as runs of one value and how often it is drawn.

    If it was made from a bag, `unordered` is that bag.
    """

    runs: tuple[tuple[Any, int], ...]
    is_array: bool = False
    unordered: Bag | None = None

    @property
    def has_gaps(self) -> bool:
        return any(type(item) is Law and SKIPPED in item.chances for item, _ in self.runs)

    def mapped(self, function: Callable[[Any], Any]) -> Any:
        return pool_of([(function(item), count) for item, count in self.runs], self.is_array, self.unordered)

    def outcomes(self, origin: str | None) -> Outcomes:
        if origin is None and self.is_array:
            raise Unsolved
        if origin is None and self.unordered is not None:
            raise NeedsOrder(self.unordered.origin)
        if origin is None:
            parts = [[((value,), p) for value, p in outcomes(item)] for item, n in self.runs for _ in range(n)]
        else:
            parts = [_hands(outcomes(item), count, range(count)) for item, count in self.runs]
        _afford(math.prod(map(len, parts)))
        found = []
        for row in product(*parts):
            items = [item for hand, _ in row for item in hand if item is not SKIPPED]
            if origin is not None and len(parts) > 1:
                items.sort(key=hash)
            value = Items(items) if origin is None else Bag(tuple(items), self.is_array, origin)
            found.append((value, math.prod([p for _, p in row], start=ONE)))
        return found


@dataclass(frozen=True)
class SortedPool(Undrawn):
    """Some of `count` like dice, picked by their ranks from the lowest. The faces of the die are in order."""

    die: tuple[tuple[Any, fmpq], ...]
    count: int
    ranks: range
    is_array: bool = False

    def outcomes(self, origin: str | None) -> Outcomes:
        if self.is_array and origin is None:
            raise Unsolved
        hands = _hands(self.die, self.count, self.ranks)
        return [(Bag(hand, True) if self.is_array else Items(hand), p) for hand, p in hands]

    def item(self, index: int) -> Any:
        rank = self.ranks[index]
        return mixture((hand[0], p) for hand, p in _hands(self.die, self.count, range(rank, rank + 1)))

    def total(self) -> Any:
        """Return the sum of the dice, or None if it is no polynomial in their faces."""
        faces = [face for face, _ in self.die]
        if {*map(type, faces)} - {int, bool} or abs(self.ranks.step) > 1 or faces[-1] - faces[0] > MAX_GAP * len(faces):
            return None
        if not self.ranks:
            return 0
        length = len(self.ranks) * (faces[-1] - faces[0])
        LEDGER.get().hold(length)
        deal = _Deal(self.die, self.count, self.ranks, 1 + length * self.count // 20_000)
        sums = {0: fmpz_poly([1])}
        for face, moves in deal.faces():
            last, sums = sums, {place: poly for place, poly in sums.items() if place == deal.end}
            for before, after, kept, ways in moves:
                term = (last[before] * ways).left_shift(kept * (face - faces[0]))
                sums[after] = sums[after] + term if after in sums else term
        return from_polynomial(sums[deal.end], len(self.ranks) * faces[0])


def pool_of(runs: Iterable[tuple[Any, int]], is_array: bool = False, unordered: Bag | None = None) -> Any:
    """Return the list of these runs, which is a pool if any of its items is undrawn."""
    joined: list[tuple[Any, int]] = []
    for item, count in runs:
        if type(item) is Bag:
            raise NeedsOrder(item.origin)
        if count <= 0 or item is SKIPPED:
            continue
        if joined and _are_alike(joined[-1][0], item):
            count += joined.pop()[1]
        joined.append((item, count))
    if sum(count for _, count in joined) > MAX_ITEMS:
        raise Unsolved
    if any(isinstance(item, Undrawn) for item, _ in joined):
        return Pool(tuple(joined), is_array, unordered)
    items = [item for item, count in joined for _ in range(count)]
    if unordered is None and not is_array:
        return Items(items)
    return Bag(tuple(sorted(items, key=hash)), is_array, unordered.origin if unordered else None)


def _are_alike(first: Any, second: Any) -> bool:
    return first is second or (type(first) is type(second) is Law and first.chances == second.chances)


def sorted_pool(pool: Pool) -> Any:
    if len(pool.runs) > 1 or pool.has_gaps:
        return mixture((Items(sorted(bag.items)), p) for bag, p in pool.outcomes(""))
    ((item, count),) = pool.runs
    return SortedPool(tuple(sorted(outcomes(item), key=lambda outcome: outcome[0])), count, range(count))


def sliced(pool: SortedPool, part: slice) -> SortedPool:
    return replace(pool, ranks=pool.ranks[part])


class _Deal:
    """A deal of the faces in turn, from the end that is nearer to the kept ranks, until all of those are filled.

    A place is the number of dice that have their faces. At `end`, the rest no longer matter.
    """

    def __init__(self, die: Outcomes, count: int, ranks: range, work_a_move: int = 1) -> None:
        self._weights, total = whole_weights(die)
        low, high = min(ranks), max(ranks) + 1
        self.is_downward = count - low < high
        self._start, self.end = (count - high, count - low) if self.is_downward else (low, high)
        self._count, self._total, ledger = count, total, LEDGER.get()
        if count > 1:
            ledger.save(len(self._weights) ** min(count, 30), DEALT)
        ledger.spend(len(self._weights) * self.end * (self.end + 1) // 2 * work_a_move)

    def faces(self) -> Iterator[tuple[Any, list[tuple[int, int, int, int]]]]:
        """Yield each face with its moves: the places before and after, how many dice are kept, and in how many ways."""
        rest, places, start, end = self._total, range(1), self._start, self.end
        for face in reversed(self._weights) if self.is_downward else self._weights:
            weight, moves = self._weights[face], []
            rest -= weight
            for place in places:
                left, first = self._count - place, max(place, start)
                ending = (weight + rest) ** left
                for shown in range(end - place if rest else 0):
                    ways = math.comb(left, shown) * weight**shown
                    ending -= ways * rest ** (left - shown)
                    moves.append((place, place + shown, max(place + shown - first, 0), ways))
                moves.append((place, end, end - first, ending))
            yield face, moves
            places = range(end)


def _hands(die: Outcomes, count: int, ranks: range) -> list[tuple[tuple, fmpq]]:
    """Return the law of the dice at these ranks, with the faces ranked as the die lists them."""
    if not ranks or len(die) == 1:
        return [(tuple(face for face, _ in die) * len(ranks), ONE)]
    span = max(ranks) - min(ranks) + 1
    hands = math.comb(len(die) + span - 1, span)
    if LEDGER.get().is_thrifty and hands > MANY_HANDS and len(die) > MANY_FACES:
        raise OverBudget
    deal = _Deal(die, count, ranks)
    _afford(hands)
    dealt: dict[int, dict[tuple, int]] = {0: {(): 1}}
    for face, moves in deal.faces():
        last, dealt = dealt, {deal.end: dealt.get(deal.end, {})}
        LEDGER.get().spend(sum(len(last[before]) for before, _, _, _ in moves) // 4)
        for before, after, kept, ways in moves:
            into, more = dealt.setdefault(after, {}), (face,) * kept
            for hand, weight in last[before].items():
                into[hand + more] = into.get(hand + more, 0) + weight * ways
    total, step = sum(dealt[deal.end].values()), -ranks.step if deal.is_downward else ranks.step
    return [(hand[::step], fmpq(weight, total)) for hand, weight in dealt[deal.end].items()]


def _afford(hands: int) -> None:
    ledger = LEDGER.get()
    ledger.hold(hands)
    ledger.spend(hands)
