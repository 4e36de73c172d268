"""What each draw was seen to draw from, for the display."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from chains._documents.names import quoted
from chains._simulation.code.routine import Routine
from chains._simulation.values.cards import Card
from chains._simulation.values.context import StandIn
from chains._simulation.values.domains import CROWD
from chains._simulation.values.merged_cards import Template
from chains._simulation.values.tokens import Token

LISTED_RANGES, LISTED_ITEMS, COUNTED_ITEMS = 3, 6, 500
LOOKS = 30
"""How often one draw is described, since that takes longer than to make it."""


class DrawNote(NamedTuple):
    line: int
    code: str
    outcomes: str


class MergeNote(NamedTuple):
    """Values that were not told apart, except between the `groups`. Their counts stopped at `cap`, if there is one."""

    values: str
    groups: tuple[str, ...]
    cap: int | None


def merges(freezer: Any) -> tuple[MergeNote, ...]:
    """Return a note for each domain of which some state held a token."""
    notes = []
    for domain, is_capped in freezer.domains.items():
        smaller = sorted(domain.blocks, key=len)[:-1]
        groups = tuple(described([domain.values[index] for index in block]) for block in smaller)
        many = (
            f"{len(domain.values)} objects of a list" if domain.role == CROWD else f"values {described(domain.values)}"
        )
        notes.append(MergeNote(many, groups, domain.cap if is_capped else None))
    return tuple(notes)


class Notes:
    def __init__(self) -> None:
        self._seen: dict[tuple[Routine, int], dict[str, None]] = {}
        self._looks: dict[tuple[Routine, int], int] = {}

    def add(self, place: tuple[Routine, int], options: Any, manner: str) -> None:
        looks = self._looks[place] = self._looks.get(place, 0) + 1
        if looks <= LOOKS:
            seen = self._seen.setdefault(place, {})
            if len(seen) <= LISTED_RANGES:
                seen[described(options, manner)] = None

    def draws(self) -> tuple[DrawNote, ...]:
        notes = set()
        for (routine, number), seen in self._seen.items():
            texts, block = list(seen), routine.blocks[number]
            if len(texts) > LISTED_RANGES:
                texts[LISTED_RANGES:] = ["and others"]
            notes.add(DrawNote(block.line, block.call_text, "; ".join(texts)))
        return tuple(sorted(notes))


def described(options: Sequence | None, manner: str = "") -> str:
    if isinstance(options, StandIn):
        options._unsupported()
    if options is None:
        return manner
    if type(options) is range and options.step == 1 and options.stop - options.start > 1:
        text = f"{options[0]} to {options[-1]}"
    else:
        counts = Counter(map(_item, islice(options, COUNTED_ITEMS)))
        shown = list(counts.items())[:LISTED_ITEMS]
        text = ", ".join(item if count == 1 else f"{item} × {count}" for item, count in shown)
        if rest := len(options) - sum(count for _, count in shown):
            text += f" and {rest:,} more"
    return f"{text} ({manner})" if manner else text


def _item(item: Any) -> str:
    """Describe an item without running any of the game's code, or looking at anything hidden."""
    if type(item) is Token:
        return "a value"
    if isinstance(item, StandIn | Card | Template):
        return "a card"
    if isinstance(item, np.generic):
        item = item.item()
    if isinstance(item, tuple):
        return f"({', '.join(map(_item, item))})"
    return quoted(item) if isinstance(item, int | float | str | None) else f"a {type(item).__name__}"
