"""Which values are taken to be interchangeable. This is part of the plan, and outlasts each exploration."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NoReturn

from chains._simulation.code.routine import running_line
from chains._simulation.values.context import MACHINE, restart

MAX_SPLITS, MAX_CAP_RISES, MAX_DOMAINS_A_PLACE, MAX_GIVEN_UP = 6, 4, 3, 5
CROWD, LABELS, JOINT = "crowd", "labels", "joint"
Values = range | tuple


class DistinctValues(tuple):
    """Values that all differ. They are in every state, so their hash is kept."""

    @cached_property
    def _hash(self) -> int:
        return tuple.__hash__(self)

    def __hash__(self) -> int:
        return self._hash


class LongCount(BaseException):
    """A count that is kept for each value has grown long, and may have no bound."""


class Symmetry:
    """The part of a plan that says which values are taken to be interchangeable.

    A draw needs `least` values to give tokens, and a pack `least_cards` that the game tells apart. A domain of more
    than `most_named` values is swept if the game names more than so many. It `is_speculative`
    once tokens may have made the game larger. `told_apart` has the values given up, each with the line to blame.
    """

    def __init__(self, least: float = 3, least_cards: float = 9, most_named: int = MAX_SPLITS) -> None:
        self.least, self.least_cards, self.most_named = least, least_cards, most_named
        self.domains: dict[Hashable, Domain] = {}
        self.has_changed = self.is_speculative = self.counts_freely = self.has_crowds = self.has_joints = False
        self.told_apart: list[tuple[Values, int]] = []
        self._at: dict[Hashable, set[Domain]] = {}
        self._of_ranges: dict[Hashable, Domain] = {}
        self._plain_places: set[Hashable] = set()
        self._given_up = 0

    def domain(self, values: Sequence[Any], place: Hashable, role: str = "") -> tuple[Domain, Values] | None:
        """Return the domain of values that are drawn at this place in the code, or None if they are to stay plain.

        Values that are not drawn have a `role`, and a domain of their own.
        """
        if type(values) is range and (known := self._of_ranges.get((place, values))):
            return known, values
        if place in self._plain_places or len(values) < self.least or (found := distinct(values)) is None:
            return None
        # Ranges of one length share a domain, so that `randint(1, n) - 1` can be compared with `randrange(n)`.
        key = role, len(found) if type(found) is range else found
        domain = self.domains.get(key) or self.domains.setdefault(key, Domain(self, found, role))
        if domain.is_given_up:
            return None
        if domain not in (met := self._at.setdefault(place, set())):
            met.add(domain)
            if len(met) > MAX_DOMAINS_A_PLACE:
                domain.give_up()
        if type(values) is range:
            self._of_ranges[place, values] = domain
        return domain, found if type(found) is range else domain.values

    def give_up(self, domain: Domain) -> NoReturn:
        MACHINE.get().note_effect()  # A loop that tells the values apart may do without tokens.
        domain.is_given_up = self.has_changed = True
        self.is_speculative = self.counts_freely
        if domain.role not in (CROWD, JOINT) and (line := running_line()) is not None:
            self.told_apart.append((domain.values, line))
        self._plain_places.update(place for place, met in self._at.items() if domain in met)
        self._given_up, self._of_ranges = self._given_up + 1, {}
        if self._given_up > MAX_GIVEN_UP:
            self.least, self.domains = float("inf"), {}
        restart()

    def in_use(self) -> list[Domain]:
        drawn = {domain for place, met in self._at.items() if place not in self._plain_places for domain in met}
        return [domain for domain in self.domains.values() if domain in drawn and not domain.is_given_up]


def distinct(values: Sequence[Any]) -> Values | None:
    """Return ints or strings that all differ as a range or a tuple, and None for any other values."""
    if type(values) is range:
        return values if values.step == 1 else None
    if type(values) is DistinctValues:
        return values
    if type(values) not in (list, tuple, str) or (kinds := set(map(type, values))) not in ({int}, {str}):
        return None
    if len(set(values)) < len(values):
        return None
    is_range = kinds == {int} and list(values) == list(range(values[0], values[0] + len(values)))
    return range(values[0], values[0] + len(values)) if is_range else DistinctValues(values)


class Domain:
    """The values of a draw, by their indices. Those within one of the `blocks` are interchangeable, and one that is
    alone in its block is singled out. A count that is kept for each value stops at `cap`, if there is one.

    If the game names one value after another, the domain is swept, and the `recent` last ones stay known. If it
    `is_joint`, its draws are put off until they are in a tuple.
    """

    def __init__(self, symmetry: Symmetry, values: Values, role: str) -> None:
        self.symmetry, self.values, self.role = symmetry, values, role
        self.blocks: list[Sequence[int]] = [range(len(values))]
        self.singled_out: dict[int, int] = {}
        self.cap: int | None = 1
        self.is_given_up, self.recent = False, 0
        self.is_joint: bool | None = None
        self._splits = self._cap_rises = 0

    def give_up(self) -> NoReturn:
        self.symmetry.give_up(self)

    def split(self, outcome: Callable[[int], Hashable]) -> NoReturn:
        """Split the blocks by what is found for each index."""
        parts: dict[Hashable, list[int]] = {}
        for number, block in enumerate(self.blocks):
            for index in block:
                parts.setdefault((number, outcome(index)), []).append(index)
        self._splits += 1
        if self.role or self._splits > MAX_SPLITS or len(parts) > min(len(self.values) - 1, 2 * MAX_SPLITS):
            self.give_up()
        self.blocks = list(parts.values())
        self.singled_out = {block[0]: number for number, block in enumerate(self.blocks) if len(block) == 1}
        restart()

    def single_out(self, index: int) -> NoReturn:
        symmetry = self.symmetry
        if self.recent or self.role or not symmetry.most_named <= self._splits < len(self.values) - 2:
            self.split(index.__eq__)
        self.blocks, self.singled_out, self._splits = [range(len(self.values))], {}, 0
        self.recent, symmetry.is_speculative = 1, True
        restart()

    def join(self, is_joint: bool) -> NoReturn:
        self.is_joint, self.symmetry.has_changed = is_joint and not self.role, True
        self.symmetry.has_joints = any(domain.is_joint for domain in self.symmetry.domains.values())
        restart()

    def raise_cap(self, cap: int | None) -> NoReturn:
        self._cap_rises += 1
        is_capped = cap is not None and self.cap is not None and self._cap_rises <= MAX_CAP_RISES
        self.cap = max(cap, self.cap + 1) if is_capped else None  # type: ignore[type-var, operator]
        restart()
