"""Values that the game has not told apart, such as days, faces and places.

An even draw gives a Token, which says only which other tokens it equals. A Census holds what a game knows of the
values of one Domain, as orbits of values of which the same is known, and a draw branches once for each orbit. Whatever
is done to a token must come out alike for all the values that it may be. If it does not, the domain is split into
blocks by the outcome, or given up, and exploring begins again.
"""

from __future__ import annotations

import operator
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn

import numpy as np

from chains._simulation.values.booleans import note_numpy
from chains._simulation.values.cards import face
from chains._simulation.values.context import ARITHMETIC, COMPARISONS, MACHINE, StandIn, Steering, restart
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.domains import Domain, Values
from chains._simulation.values.merged_cards import likeness

MAX_SHIFT, MAX_RECENT = 2, 3


class Orbit:
    """So many values of one block, of which the same is known. Only the follower knows their indices, the `members`."""

    __slots__ = ("block", "count", "members")

    def __init__(self, block: int, count: int, members: set[int] | None = None) -> None:
        self.block, self.count, self.members = block, count, members


Cells = dict[Orbit, Any]
_NOTHING = range(0)


class Census:
    """What one game knows of a domain. Each of the `columns` has a cell for some of the `orbits`.

    Given all this, the values lie in an evenly random order, so that order can be dealt when it is read. Nothing
    remembers how it fell, so it `is_order_spent` after one reading. A sweep deals it too: a value that the game names
    is drawn from the orbits that are not yet in the first column. All those named lie in the range `swept`, and
    `recent` has the index and orbit of the last few.
    """

    __slots__ = ("columns", "domain", "frozen", "is_order_spent", "orbits", "recent", "swept")

    def __init__(self, domain: Domain, orbits: list[Orbit], columns: list[Cells], is_order_spent: bool = False) -> None:
        self.domain, self.orbits, self.columns, self.is_order_spent = domain, orbits, columns, is_order_spent
        self.frozen: Any = None
        self.swept = _NOTHING
        self.recent: tuple[tuple[int, Orbit], ...] = ()

    def column(self, cells: Cells) -> Cells:
        self.columns.append(cells)
        return cells

    def one_of(self, orbit: Orbit, member: int | None = None) -> Orbit:
        """Return an orbit that has just one of this orbit's values."""
        if orbit.count == 1:
            return orbit
        orbit.count -= 1
        self.orbits.append(one := Orbit(orbit.block, 1))
        if orbit.members is not None and member is not None:
            orbit.members, one.members = orbit.members - {member}, {member}
        for cells in self.columns:
            if orbit in cells:
                cells[one] = cells[orbit]
        return one

    def draw(self, fate: Steering | None, weight: Callable[[Orbit], int] | None = None) -> Orbit:
        """Draw one value, evenly or by weight. `fate` finds the index that CPython drew, if that can be known."""
        machine, orbits, drawn = MACHINE.get(), self.orbits, []

        def steering(follower: Any) -> int:
            if fate is None or not follower.is_in_step:
                follower.lose_step()
            drawn.append(fate(follower))  # type: ignore[misc]
            return next(place for place, orbit in enumerate(orbits) if drawn[0] in (orbit.members or ()))

        chosen = machine.weighted(lambda: [o.count * weight(o) if weight else o.count for o in orbits], steering)
        return self.one_of(orbits[chosen], *drawn)

    def value(self, orbit: Orbit, values: Values) -> Any:
        """Return the one value of an orbit, which is a token unless it is singled out."""
        block = self.domain.blocks[orbit.block]
        return values[block[0]] if len(block) == 1 else Token(self, orbit, values)

    def orbit_at(self, index: int) -> Orbit:
        """Return the orbit of a value that the game names, which must therefore be singled out or swept."""
        domain, swept = self.domain, self.swept
        if (block := domain.singled_out.get(index)) is not None:
            return next(orbit for orbit in self.orbits if orbit.block == block)
        if (orbit := dict(self.recent).get(index)) is not None:
            return orbit
        if index in swept and domain.recent < MAX_RECENT and any(abs(index - k) == 1 for k, _ in self.recent):
            domain.recent += 1
            restart()
        if index in swept or not domain.recent:
            domain.single_out(index)
        block, named = next(k for k, block in enumerate(domain.blocks) if index in block), self.columns[0]
        orbit = self.draw(lambda follower: index, lambda orbit: orbit.block == block and orbit not in named)
        named[orbit] = MACHINE.get().is_due = True
        self.swept = range(min(swept.start, index), max(swept.stop, index + 1)) if swept else range(index, index + 1)
        self.recent = (*self.recent, (index, orbit))[-domain.recent :]
        return orbit

    def each(self, orbits: Sequence[Orbit]) -> list[Orbit]:
        """Return an orbit for each value of these, in an order that depends only on what is known of them."""
        MACHINE.get().is_in_step = False
        ranked = sorted(orbits, key=lambda o: (o.block, [_rank(cells.get(o)) for cells in self.columns]))
        return [self.one_of(orbit) for orbit in ranked for _ in range(orbit.count)]

    def spend_order(self) -> None:
        if self.is_order_spent or self.domain.recent or len(self.domain.blocks) > 1:
            self.domain.give_up()
        self.is_order_spent = self.domain.symmetry.is_speculative = True
        MACHINE.get().is_in_step = False


def _rank(cell: Any) -> str:
    return "~" if isinstance(cell, StandIn) else repr(cell)


class Untold(StandIn):
    """Something that depends on which values the tokens of a domain are."""

    __slots__ = ("_domain",)

    def __init__(self, domain: Domain) -> None:
        self._domain = domain

    def _unsupported(self) -> NoReturn:
        self._domain.give_up()


class Token(StandIn):
    """One of the `_values`, whose index is the single member of `_orbit`.

    An independent draw may be unsettled. It has no orbit until one is needed, and is even over all but those that
    comparisons have `_excluded`.
    """

    __slots__ = ("_census", "_excluded", "_orbit", "_values")

    def __init__(self, census: Census, orbit: Orbit | None, values: Values, excluded: Cells | None = None) -> None:
        self._census, self._values, self._excluded = census, values, excluded
        if orbit is not None:
            self._orbit = orbit

    def __getattr__(self, name: str) -> Any:
        if name != "_orbit" or (excluded := self._excluded) is None:
            self._unsupported()
        MACHINE.get().is_due = True
        self._orbit = self._census.draw(lambda m: m.fates(self)[0], lambda orbit: orbit not in excluded)
        self._excluded = None
        return self._orbit

    def _is(self, orbit: Orbit) -> bool:
        """Tell whether this is the one value of an orbit. If it is unsettled, that is drawn."""
        if (excluded := self._excluded) is None:
            return self._orbit is orbit
        if orbit in excluded:
            return False
        machine = MACHINE.get()
        others = sum(other.count for other in self._census.orbits if other not in excluded) - 1
        machine.is_due = True
        if others and not machine.either(1, others, lambda m: m.fates(self)[0] in (orbit.members or ())):
            excluded[orbit] = True
            return False
        self._orbit, self._excluded = orbit, None
        return True

    def _unsupported(self) -> NoReturn:
        self._census.domain.give_up()

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if function is type(self._values[0]) and len(args) == 1 and not kwargs:
            return self
        return MACHINE.get().call_with_token(self, function, args, kwargs)

    def _mapped(self, function: Callable[[Any], Any]) -> Any:
        """Return what a function with no effects gives for every value that this may be."""
        domain, values = self._census.domain, self._values

        def outcome(index: int) -> Hashable:
            try:
                found = function(values[index])
            except Exception:  # perhaps only for a value that this is not
                return None
            return found._unsupported() if type(found) is HiddenCount else likeness(found)

        block = domain.blocks[self._orbit.block]
        outcomes = set(map(outcome, block))
        if None in outcomes:
            self._unsupported()
        if len(outcomes) > 1:
            domain.split(outcome)
        return function(values[block[0]])

    def _looked_up(self, table: Any, operation: Callable[[Any, Any], Any]) -> Any:
        """Look this up in a built-in container, which holds no tokens as keys."""
        if type(table) not in (list, tuple, str, range, set, frozenset, dict, defaultdict, Counter, np.ndarray):
            self._unsupported()
        return self._mapped(lambda value: operation(table, value))

    def _is_in(self, group: Any) -> bool:
        if isinstance(group, StandIn) or type(group) in MACHINE.get().world.classes:
            return self in group
        if type(group) in (list, tuple, deque) and not (group and {int, str}.issuperset(map(type, group))):
            return self in group
        if type(group) in MACHINE.get().world.VIEWS or type(group) is deque:
            return self._is_in(list(group))
        return self._looked_up(group, operator.contains)

    def _operate(self, operation: Callable[[Any, Any], Any], other: Any) -> Any:
        if not likeness(other):
            self._unsupported()
        note_numpy(other)
        return self._mapped(lambda value: operation(value, other))

    def __eq__(self, other: Any) -> Any:
        if type(other := face(other)) is Token:
            if other._census is not self._census or other._values != self._values:
                self._unsupported()
            return other._is(self._orbit)
        if type(other) is np.int64:
            other, MACHINE.get().has_lost_numpy_types = int(other), True
        if type(other) not in (int, str):
            return other is not None and self._operate(operator.eq, other)
        is_among = type(other) is type(self._values[0]) and other in self._values
        return is_among and self._is(self._census.orbit_at(self._values.index(other)))

    def __ne__(self, other: Any) -> Any:
        return (self == other) ^ True

    def __hash__(self) -> int:
        self._unsupported()  # A plain key would silently miss a token in a real set or dict.

    def __bool__(self) -> bool:
        return self._mapped(bool)

    def __add__(self, other: Any) -> Any:
        if type(other) is not int or type(values := self._values) is not range:
            self._unsupported()
        if abs(values.start + other - self._census.domain.values[0]) > MAX_SHIFT:  # It is a counter, and no label.
            self._unsupported()
        return Token(self._census, self._orbit, range(values.start + other, values.stop + other))

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self + -other if type(other) is int else self._unsupported()

    def __deepcopy__(self, memo: dict) -> Token:
        return self


for _name in ("lt", "le", "gt", "ge", "mod", "floordiv"):
    setattr(Token, f"__{_name}__", lambda self, other, op=(COMPARISONS | ARITHMETIC)[_name]: self._operate(op, other))
