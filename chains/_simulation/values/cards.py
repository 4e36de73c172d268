"""Shuffles that are dealt as they are read.

A shuffled list is a real list of face-down Cards. Each takes a value from its Pack when it is first looked at.
"""

from __future__ import annotations

import copy
import enum
import operator
from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from chains._simulation.values.context import COMPARISONS, MACHINE, StandIn, refuse, restart
from chains._simulation.values.merged_cards import Classes, MergedCard, Template, likeness

MAX_RECALLED = 3
FEW_CARDS = 8
"""With no more distinct cards than this, merging them saves less than it costs."""
_DOWN: Any = object()


@dataclass(eq=False)
class Dealing:
    """How many of the cards last turned in one shuffle stay in the state. Reading an older one restarts.

    If it `replaces`, the cards are independent draws, and the counts of its packs are their weights. Of cards that are
    pairs of tokens, only the `read_side` is dealt, unless `are_both_read`.
    """

    is_visible: bool = False
    recalled: int = 0
    needs_array: bool = False
    replaces: bool = False
    read_side: int = 0
    are_both_read: bool = False
    classes: Classes = field(default_factory=Classes)
    tried: set[Hashable] = field(default_factory=set)
    """The arguments of the calls that are known never to fail."""
    told_apart: set[range] = field(default_factory=set)
    """The packs of numbers of which merged cards have proved too few, so that they need not be tried again."""

    def need_array(self) -> NoReturn:
        self.needs_array = True
        restart()

    def recall_more(self) -> NoReturn:
        self.recalled += 1
        self.is_visible = self.recalled > MAX_RECALLED
        restart()


class Pack:
    """The values not yet dealt, with equal ones merged, and the cards last turned."""

    __slots__ = ("counts", "dealing", "recent", "values")

    def __init__(self, dealing: Dealing, values: list[Any], counts: list[Any]) -> None:
        self.dealing, self.values, self.counts = dealing, values, counts
        self.recent: list[Card] = []

    @classmethod
    def of(cls, dealing: Dealing, items: Iterable[Any]) -> Pack:
        groups: dict[Hashable, list[Any]] = {}
        for item in items:
            groups.setdefault(item._key() if type(item) is MergedCard else likeness(item) or id(item), []).append(item)
        if not all(likeness(group[0]) for group in groups.values()):
            return cls(dealing, [group[0] for group in groups.values()], list(map(len, groups.values())))
        # Sorted, so that a pack does not remember the order that it came in.
        classes: dict[Hashable, list[Hashable]] = {}
        has_singletons = any(isinstance(group[0], bool | None) for group in groups.values())  # which `is` tells apart
        is_merged = len(groups) > FEW_CARDS and dealing.classes.are_merged and not has_singletons
        for card in sorted(groups, key=repr):
            classes.setdefault(dealing.classes.of.get(card) if is_merged else card, []).append(card)
        values = [
            MergedCard(dealing.classes, tuple(cards), [groups[card][0] for card in cards])
            if cards[1:]
            else groups[cards[0]][0]
            for cards in classes.values()
        ]
        return cls(dealing, values, [sum(len(groups[card]) for card in cards) for cards in classes.values()])

    def recalled(self) -> list[Card]:
        return self.recent[max(len(self.recent) - self.dealing.recalled, 0) :]

    def _place_of(self, fate: Hashable) -> int:
        options = [value._values if type(value) is MergedCard else [value] for value in self.values]
        places = [place for place, values in enumerate(options) if fate in map(portrait, values)]
        if fate is None or len(places) != 1:
            refuse("the card that CPython dealt cannot be found")
        return places[0]

    def deal(self, card: Card) -> Any:
        machine = MACHINE.get()
        chosen = machine.weighted(self.counts, lambda m: self._place_of(m.fates(card)[0]))
        machine.is_due = True
        value = self.values[chosen]
        if self.dealing.replaces:
            return value
        self.counts[chosen] -= 1
        if not self.counts[chosen]:
            del self.values[chosen], self.counts[chosen]
        if type(value) is Template:
            return value.made()
        return value._copy() if type(value) is MergedCard else value


class CallPack(Pack):
    """The results of calls that change nothing, such as `Person()`. `values` has the function and its arguments."""

    __slots__ = ()

    def deal(self, card: Card) -> Any:
        machine = MACHINE.get()
        # Cards that are read more than once may be compared pair by pair, so their tokens wait for that.
        was_unsettled, machine.leaves_unsettled = machine.leaves_unsettled, self.dealing.recalled > 0
        try:
            return machine.call_unpaused(self.values[0], tuple(self.values[1:]), {})
        finally:
            machine.leaves_unsettled = was_unsettled


class Card:
    """A card of a pack. It never leaves a list or tuple face down, so only their comparing and printing meet it."""

    __slots__ = ("pack", "value")
    __array_ufunc__ = None

    def __init__(self, pack: Pack, value: Any = _DOWN) -> None:
        self.pack, self.value = pack, value

    @property
    def is_down(self) -> bool:
        return self.value is _DOWN

    def turn(self) -> Any:
        if self.value is _DOWN:
            self.value = self.pack.deal(self)
            self.pack.recent.append(self)
        return self.value

    def __hash__(self) -> int:
        return hash(self.turn())

    def __repr__(self) -> str:
        return repr(self.turn())

    def __str__(self) -> str:
        return str(self.turn())

    def __deepcopy__(self, memo: dict) -> Any:
        return copy.deepcopy(self.turn(), memo)


for _name, _operation in COMPARISONS.items():
    setattr(Card, f"__{_name}__", lambda self, other, operation=_operation: operation(self.turn(), face(other)))


class Forgotten(StandIn):
    """A card that was turned long ago."""

    __slots__ = ("_dealing",)

    def __init__(self, dealing: Dealing) -> None:
        self._dealing = dealing

    def _unsupported(self) -> NoReturn:
        self._dealing.recall_more()


class DealtArray(StandIn):
    """A shuffled array, for as long as it is only indexed and looped over."""

    __slots__ = ("_cards", "_dealing")

    def __init__(self, dealing: Dealing, cards: list[Any]) -> None:
        self._dealing, self._cards = dealing, cards

    def _unsupported(self) -> NoReturn:
        self._dealing.need_array()

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        return list(self._cards) if function is list else self._unsupported()

    def __len__(self) -> int:
        return len(self._cards)

    def __eq__(self, other: Any) -> Any:
        return self._compared(other, True)

    def __ne__(self, other: Any) -> Any:
        return self._compared(other, False)

    def _compared(self, other: Any, sought: bool) -> Matches:
        if type(other) is not np.ndarray or other.shape != (len(self),) or other.dtype != np.int64:
            self._unsupported()
        return Matches(self._dealing, tuple(zip(self._cards, other.tolist(), strict=True)), sought)

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return DealtArray(self._dealing, self._cards[index])
        if isinstance(index, StandIn):
            index._unsupported()
        return self._cards[index] if type(index) in (int, np.int64) else self._unsupported()


class Matches(StandIn):
    """Which cards of an array equal their numbers, or differ from them, for as long as they are only counted."""

    __slots__ = ("_dealing", "_pairs", "_sought")

    def __init__(self, dealing: Dealing, pairs: tuple, sought: bool) -> None:
        self._dealing, self._pairs, self._sought = dealing, pairs, sought

    def _unsupported(self) -> NoReturn:
        self._dealing.need_array()

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if function not in (sum, any, all, np.sum, np.any, np.all, np.count_nonzero) or len(args) != 1 or kwargs:
            self._unsupported()
        name = "sum" if function is np.count_nonzero else function.__name__
        return MACHINE.get().count_matches(
            name, self._pairs, self._sought, bool if function in (any, all) else np.bool_
        )

    def sum(self) -> Any:
        return self._passed_to(np.sum, (self,), {})

    def any(self) -> Any:
        return self._passed_to(np.any, (self,), {})

    def all(self) -> Any:
        return self._passed_to(np.all, (self,), {})


def portrait(card: Any, depth: int = 0) -> Hashable | None:
    """Describe a card alike for CPython and the interpreter. An object that could change meanwhile has no portrait."""
    value = card.item() if isinstance(card, np.generic) else card
    if isinstance(value, float):
        return "float", round(float(value), 9)
    if isinstance(value, int | str | enum.Enum | None):
        return type(value).__name__, value
    if isinstance(value, tuple):
        parts = [portrait(part, 1) for part in value]
        return None if None in parts else ("tuple", *parts)
    if depth or isinstance(value, StandIn) or not (type(value) is Template or MACHINE.get().deals_at_once):
        return None
    kind, fields = (
        (value.kind, value.fields) if type(value) is Template else (type(value), getattr(value, "__dict__", None))
    )
    return (kind.__name__, portrait(tuple(fields.items()))) if fields else None


def face(item: Any) -> Any:
    """Return the value of an item that has been taken from a container, turning it if it is a card."""
    if type(item) is Card:
        return item.turn()
    if type(item) is Forgotten:
        item._unsupported()
    return item


def turned(value: Any) -> Any:
    """Return the value with every card in it turned. Lists are changed in place, which nothing can notice."""
    if type(value) in (list, deque):
        for position in range(len(value)):
            value[position] = turned(value[position])
    elif type(value) is tuple:
        parts = tuple(map(turned, value))
        return value if all(map(operator.is_, parts, value)) else parts
    elif isinstance(value, dict):
        for key in value:
            value[key] = turned(value[key])
    if type(value := face(value)) is MergedCard:
        value._unsupported()
    return value
