"""Shuffled decks, from which several hands are dealt."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from flint import fmpq

from chains._simulation.experiments.laws import Bag, Undrawn
from chains._simulation.experiments.ledger import LEDGER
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
