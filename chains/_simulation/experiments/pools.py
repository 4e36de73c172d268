"""Lists of dice and cards that are not drawn yet. They are dealt face by face, and not one by one."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
from typing import Any

from flint import fmpq, fmpz_poly

from chains._simulation.experiments.deals import Deal, Faces, Kinds
from chains._simulation.experiments.laws import (
    MAX_GAP,
    ONE,
    SKIPPED,
    WHOLE_NUMBERS,
    Bag,
    Items,
    Law,
    Lump,
    Outcomes,
    Undrawn,
    branches,
    from_polynomial,
    is_drawn,
    mixture,
    ordered,
    outcomes,
    require,
    whole_weights,
)
from chains._simulation.experiments.ledger import DEALT, LEDGER, NO_ORDER

FEW_HANDS = 300
"""If a variable has more hands than this, faces are lumped until the game tells them apart."""
MANY_HANDS, MANY_FACES, SAMPLES = 2000, 20, 8
"""With more hands than this, in order, of cards, or of dice with more faces, the machine may do better."""
MAX_ITEMS = 100_000
_NESTED = frozenset({tuple, Items})

Throws = list[tuple[tuple, fmpq]]


@dataclass(frozen=True)
class Pool(Undrawn):
    """A list of independent items, as runs of one value and how often it is drawn.

    If its order is not known, `origin` is the variable that could keep it.
    """

    runs: tuple[tuple[Any, int], ...]
    is_array: bool = False
    origin: str | None = None

    @property
    def has_gaps(self) -> bool:
        return any(type(item) is Law and SKIPPED in item.chances for item, _ in self.runs)

    @cached_property
    def is_partly_drawn(self) -> bool:
        return all(is_drawn(item) for item, _ in self.runs)

    def listed(self) -> list[Any]:
        return [item for item, count in self.runs for _ in range(count)]

    def mapped(self, function: Callable[[Any], Any]) -> Any:
        return pool_of([(function(item), count) for item, count in self.runs], self.is_array, self.origin)

    def outcomes(self, origin: str | None) -> Outcomes:
        return _lists(self, [Hand.of_dice(*run) for run in self.runs], origin)

    def partly_drawn(self, name: str) -> Outcomes:
        hands = [
            Hand(((item, 1),), n, range(n)) if type(item) is Lump else Hand.of_dice(item, n) for item, n in self.runs
        ]
        return _lists(self, lumped(hands, name), name)


@dataclass(frozen=True)
class Hand(Undrawn):
    """Some of `count` dice, or of as many cards from one deck.

    They are ranked in the order of `faces`, and picked by `ranks`. If `is_shuffled`, all are there, in a random order.
    If the order is not known, `origin` is the variable that could keep it. Unlike dice have their weights in `kinds`.
    """

    faces: Faces
    count: int
    ranks: range
    is_shuffled: bool = False
    is_cards: bool = False
    is_array: bool = False
    origin: str | None = None
    kinds: Kinds = ()

    @staticmethod
    def of_dice(die: Any, count: int) -> Hand:
        return Hand(tuple(whole_weights(outcomes(die))[0].items()), count, range(count), is_shuffled=True)

    @staticmethod
    def of_unlike_dice(runs: Iterable[tuple[Any, int]], key: Callable[[Any], Any]) -> Hand | None:
        """Return the dice as one sorted hand, or None if they have so few throws that those may as well be listed."""
        counts: dict[Any, int] = Counter()
        for die, count in runs:
            counts[die] += count
        hands = [Hand.of_dice(*run) for run in counts.items()]
        if math.prod(hand.most_throws() for hand in hands) <= FEW_HANDS:
            return None
        dice, count = [dict(hand.faces) for hand in hands], sum(counts.values())
        faces = sorted({face for die in dice for face in die}, key=key)
        kinds = tuple(
            (n, tuple(die.get(face, 0) for face in faces)) for die, n in zip(dice, counts.values(), strict=True)
        )
        return Hand(tuple((face, 1) for face in faces), count, range(count), kinds=kinds)

    @property
    def has_gaps(self) -> bool:
        return any(face is SKIPPED for face, _ in self.faces)

    def with_faces(self, faces: Iterable[Any]) -> Hand:
        """Return the hand with these in place of its faces."""
        weights: dict[tuple[Any, int], int] = Counter()
        last, place = None, 0
        for face, (_, weight) in zip(faces, self.faces, strict=True):
            last, place = face, place + (bool(self.kinds) or (not self.is_shuffled and face != last))
            weights[face, place] += weight
        return replace(self, faces=tuple((face, weight) for (face, _), weight in weights.items()))

    def sorted(self, key: Callable[[Any], Any]) -> Hand | None:
        """Return the hand in the order of a key, or None if that depends on more than the ranks."""
        if self._settled().has_gaps:
            return None
        faces = tuple(sorted(self.faces, key=lambda face: key(face[0]))) if self.is_shuffled else self.faces
        keys, step = [key(face) for face, _ in faces], 1 if self.ranks.step > 0 else -1
        if not all(low < high for low, high in pairwise(keys)):
            if not all(low < high for low, high in pairwise(keys[::-1])):
                return None
            step = -step
        return Hand(faces, self.count, self.ranks[::step], is_cards=self.is_cards, kinds=self.kinds)

    def sliced(self, part: slice) -> Hand:
        if self.origin is not None:
            LEDGER.get().need_order(self.origin)
        ranks = require(self.ranks, not self.has_gaps)[part]
        return (
            replace(self, count=len(ranks), ranks=range(len(ranks))) if self.is_shuffled else replace(self, ranks=ranks)
        )

    def item(self, index: int) -> Any:
        place = range(len(self.ranks))[index]
        return mixture((face, p) for (face,), p in self.sliced(slice(place, place + 1)).throws())

    def outcomes(self, origin: str | None) -> Outcomes:
        return _lists(self, [self._settled()], origin)

    def _settled(self) -> Hand:
        """Return the hand, unless a lump among its faces must first be split."""
        for face, _ in self.faces:
            branches(face)
        return self

    def partly_drawn(self, name: str) -> Outcomes:
        return _lists(self, lumped([self], name), name)

    def total(self) -> Any:
        """Return the sum, or None if it is no polynomial in the faces."""
        faces = [face for face, _ in self.faces]
        if not WHOLE_NUMBERS.issuperset(map(type, faces)):
            return None
        least, step = min(faces), math.gcd(*(face - faces[0] for face in faces)) or 1
        if (width := (max(faces) - least) // step) > MAX_GAP * len(faces):
            return None
        if not self.ranks:
            return 0
        LEDGER.get().hold(length := len(self.ranks) * width)
        deal = self._deal(1 + length * self.count // 20_000)
        sums: dict[Any, fmpz_poly] = {0: fmpz_poly([1])}
        for face, moves in deal.faces():
            last, sums = sums, {place: poly for place, poly in sums.items() if place == deal.end}
            for before, after, kept, ways in moves:
                term = (last[before] * ways).left_shift(kept * (face - least) // step)
                sums[after] = sums[after] + term if after in sums else term
        return from_polynomial(sums[deal.end], len(self.ranks) * least, step)

    def most_throws(self, in_order: bool = False) -> int:
        span = len(self.ranks)
        most = len(self.faces) ** span if in_order and self.is_shuffled else math.comb(len(self.faces) + span - 1, span)
        if not self.is_cards or most < FEW_HANDS:
            return most
        if in_order and self.is_shuffled:
            return min(most, math.perm(sum(copies for _, copies in self.faces), span))
        ways = fmpz_poly([1])
        for copies, kinds in Counter(min(copies, span) for _, copies in self.faces).items():
            ways = ways.mul_low(fmpz_poly([1] * (copies + 1)).pow_trunc(kinds, span + 1), span + 1)
        return int(ways[span])

    def throws(self, in_order: bool = False) -> Throws:
        """Return the law of the faces. Those of a shuffled hand come by rank, unless they are wanted `in_order`."""
        if not self.ranks or len(self.faces) == 1:
            return [((self.faces[0][0],) * len(self.ranks), ONE)]
        ledger, most = LEDGER.get(), self.most_throws(in_order)
        ledger.hold(most)
        in_order = self.is_shuffled and (in_order or self.count == 1)
        if ledger.rival and most > MANY_HANDS and (in_order or self.is_cards or len(self.faces) > MANY_FACES):
            ledger.has_sampled = True
            ledger.save(most, DEALT)
            return [(self._sample(random.Random(seed), in_order), fmpq(1, SAMPLES)) for seed in range(SAMPLES)]
        ledger.spend(most)
        if in_order:
            return self._sequences()
        deal = self._deal()
        dealt: dict[Any, dict[tuple, int]] = {0: {(): 1}}
        for face, moves in deal.faces():
            last, dealt = dealt, {deal.end: dealt.get(deal.end, {})}
            ledger.spend(sum(len(last[before]) for before, _, _, _ in moves) // 8)
            for before, after, kept, ways in moves:
                into, more = dealt.setdefault(after, {}), (face,) * kept
                for hand, weight in last[before].items():
                    hand += more
                    into[hand] = into.get(hand, 0) + weight * ways
        total, step = sum(dealt[deal.end].values()), -1 if deal.is_downward == (self.ranks.step > 0) else 1
        return [(hand[::step], fmpq(weight, total)) for hand, weight in dealt[deal.end].items()]

    def _sample(self, source: random.Random, in_order: bool) -> tuple:
        places, copies, k = range(len(self.faces)), [weight for _, weight in self.faces], self.count
        picks = source.sample(places, k, counts=copies) if self.is_cards else source.choices(places, k=k)
        picks = picks if in_order else sorted(picks)
        return tuple(self.faces[picks[rank]][0] for rank in self.ranks)

    def _deal(self, work_a_move: int = 1) -> Deal:
        kinds = self.kinds or ((self.count, tuple(weight for _, weight in self.faces)),)
        return Deal(self.faces, kinds, self.ranks, self.is_cards, work_a_move)

    def _sequences(self) -> Throws:
        found: list[tuple[tuple, int]] = [((), 1)]
        for _ in range(self.count):
            found = [
                ((*hand, face), ways * left)
                for hand, ways in found
                for face, weight in self.faces
                if (left := weight - hand.count(face) if self.is_cards else weight)
            ]
        total = sum(ways for _, ways in found)
        return [(hand, fmpq(ways, total)) for hand, ways in found]


def weighed(items: Any) -> Any:
    """Return a list or a tuple, having charged for the ones inside it, which may double unseen by being shared."""
    if not _NESTED.isdisjoint(map(type, items)):
        parts, count = [items], 0
        for part in parts:
            count += len(require(part, count < MAX_ITEMS))
            parts += [item for item in part if type(item) in _NESTED]
        LEDGER.get().spend(count // 10)
    return items


def pool_of(runs: Iterable[tuple[Any, int]], is_array: bool = False, origin: str | None = None) -> Any:
    """Return the list of these runs, which is a pool if any of its items is undrawn."""
    joined: list[tuple[Any, int]] = []
    is_undrawn = False
    for item, count in runs:
        if count <= 0 or item is SKIPPED:
            continue
        is_undrawn |= isinstance(ordered(item), Undrawn)
        if joined and (joined[-1][0] is item or (type(item) is Law and item == joined[-1][0])):
            count += joined.pop()[1]
        joined.append((item, count))
    require(None, sum(count for _, count in joined) <= MAX_ITEMS)
    if is_undrawn:
        return Pool(tuple(joined), is_array, origin)
    items = [item for item, count in joined for _ in range(count)]
    if origin is None and not is_array:
        return weighed(Items(items))
    return Bag(tuple(sorted(items, key=hash)), is_array, origin or NO_ORDER)


def lumped(hands: list[Hand], name: str) -> list[Hand]:
    """Return the hands with a lump for each class of faces, if they are many."""
    ledger = LEDGER.get()
    if math.prod(hand.most_throws(name in ledger.ordered) for hand in hands) <= FEW_HANDS:
        return hands
    ledger.save(FEW_HANDS, DEALT)
    result = []
    for hand in hands:
        classes: dict[Any, list] = {}
        for face, _ in hand.faces:
            is_alone = face is SKIPPED or type(face) is Lump
            classes.setdefault(face if is_alone else ledger.classes.get(face, ()), []).append(face)
        lumps = {
            face: lump for faces in map(tuple, classes.values()) for lump in [Lump.of(faces, faces)] for face in faces
        }
        result.append(hand.with_faces(lumps[face] for face, _ in hand.faces))
    return result


def _lists(whole: Pool | Hand, hands: Sequence[Hand], origin: str | None) -> Outcomes:
    """Draw the list that is made of these hands. With an `origin` it is a bag, unless its order is known to be read."""
    ledger, is_ranked = LEDGER.get(), type(whole) is Hand and not whole.is_shuffled
    lost = NO_ORDER if whole.is_array else whole.origin  # No array has an order, so none can be a view of another.
    if lost is None and not is_ranked and origin not in ledger.ordered:
        lost = origin
    if lost is not None and origin is None:
        ledger.need_order(lost)
    parts = [hand.throws(in_order=lost is None) for hand in hands]
    throws = parts[0]
    if len(parts) > 1:
        ledger.hold(count := math.prod(map(len, parts)))
        ledger.spend(count)
        throws = [
            (tuple(face for faces, _ in row for face in faces), math.prod([p for _, p in row], start=ONE))
            for row in product(*parts)
        ]
    if any(type(face) is Lump or face is SKIPPED for hand in hands for face, _ in hand.faces):
        return [(pool_of([(face, 1) for face in faces], whole.is_array, lost), p) for faces, p in throws]
    if lost is None:
        return [(Items(faces), p) for faces, p in throws]
    return [
        (Bag(tuple(sorted(faces, key=hash)) if len(parts) > 1 else faces, whole.is_array, lost), p)
        for faces, p in throws
    ]
