"""Undrawn lists that can only be sliced: a deck from which hands have been dealt, and unlike dice that are sorted."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from flint import fmpq

from chains._simulation.experiments.laws import Bag, Items, Undrawn, apply, mixture
from chains._simulation.experiments.ledger import DEALT, LEDGER
from chains._simulation.experiments.pools import Hand, Pool, lumped


@dataclass(frozen=True)
class Deck(Undrawn):
    """The shuffled list in the variable `origin`. The places that are `gone` are drawn, and `rest` fills the others."""

    rest: Hand
    gone: frozenset[int]
    origin: str

    def outcomes(self, origin: str | None) -> NoReturn:
        LEDGER.get().need_order(self.origin)

    def places(self, part: slice) -> range:
        places = range(self.rest.count + len(self.gone))[part]
        return places if self.gone.isdisjoint(places) else self.outcomes(None)

    def sliced(self, part: slice) -> Hand:
        return self.rest.sliced(slice(len(self.places(part))))

    def dealt(self, part: slice, name: str) -> list[tuple[Any, Deck, fmpq]]:
        """Draw a slice for a variable. Return each outcome with the deck that it leaves, and its chance."""
        (hand,), gone = lumped([self.sliced(part)], name), self.gone.union(self.places(part))
        count, found = self.rest.count - hand.count, []
        for cards, p in hand.partly_drawn(name):
            left = Counter(dict(hand.faces))
            for card, copies in (
                cards.runs if type(cards) is Pool else Counter(cards.items if type(cards) is Bag else cards).items()
            ):
                left[card] -= copies
            rest = replace(hand, faces=tuple((+left).items()) or hand.faces, count=count, ranks=range(count))
            found.append((cards, Deck(rest, gone, self.origin), p))
        return found


def as_deck(value: Any, name: str) -> Deck | None:
    """Return the value of a variable as a deck, if its slices can be drawn one by one."""
    if type(value) is not Hand or name in LEDGER.get().ordered:
        return value if type(value) is Deck else None
    is_deck = value.is_cards and value.is_shuffled and not (value.has_gaps or value.is_array)
    return Deck(value, frozenset(), name) if is_deck else None


@dataclass(frozen=True)
class Medley(Undrawn):
    """Several sorted hands, sorted together. An end of it is found from that end of each."""

    hands: tuple[Hand, ...]
    ranks: range

    def sliced(self, part: slice) -> Any:
        count, ranks = len(self.ranks), self.ranks[part]
        if len(ranks) == count:
            return Medley(self.hands, ranks)
        low, high = count - min(ranks), max(ranks) + 1
        end, skipped = (slice(-low, None), count - low) if low < high else (slice(high), 0)
        kept: Any = Items()
        for hand in self.hands:
            ends = mixture(hand.sliced(end).outcomes(None))
            kept = apply(lambda first, second: Items(sorted(first + second)[end]), kept, ends)
            LEDGER.get().save(len(hand.faces), DEALT)
        return apply(lambda faces: Items(faces[rank - skipped] for rank in ranks), kept)
