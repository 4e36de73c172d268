"""Lists that are searched and drawn from, but never read by position, so that their order is not kept."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from chains._simulation.values.columns import Column
from chains._simulation.values.context import MACHINE
from chains._simulation.values.domains import Domain, Values
from chains._simulation.values.merged_cards import likeness
from chains._simulation.values.tokens import Census, Token, Untold

MAX_DRAWN, MAX_SAMPLE = 3, 6


class BagColumn(Column):
    """A list of the values themselves, whose order is not kept. Its cells count them."""

    __slots__ = ()

    @staticmethod
    def _contents(container: Any, census: Census, values: Values) -> tuple[Any, dict]:
        if not {type(values[0])}.issuperset(map(type, container)):
            census.domain.give_up()
        return None, dict(Counter(container))

    def __len__(self) -> int:
        return sum(copies * count for copies, count in self._counted())

    def __getitem__(self, index: Any) -> Any:
        return self._keys()[index] if type(index) is int and len(self) == 1 else self._unsupported()

    def count(self, key: Any) -> int:
        table, place = self._place(key)
        return table.get(place, 0)

    def append(self, key: Any) -> None:
        table, place = self._place(key)
        table[place] = table.get(place, 0) + 1

    def remove(self, key: Any) -> None:
        table, place = self._place(key)
        if place not in table:
            self._unsupported()
        if copies := table.pop(place) - 1:
            table[place] = copies

    def _in_any_order(self) -> list[Any]:
        return [key for key in self._keys() for _ in range(self.count(key))]

    def _sample(self, count: Any) -> list[Any]:
        if type(count) is not int or not 0 <= count <= min(len(self), MAX_SAMPLE):
            self._unsupported()
        left, drawn = self.copy(), []
        for _ in range(count):
            drawn.append(left._drawn())
            left.remove(drawn[-1])
        return drawn


class Crowd(Untold):
    """A list of objects whose order is not kept. Its `_domain` is given up if that order is needed."""

    __slots__ = ("_members",)

    def __init__(self, domain: Domain, members: list[Any]) -> None:
        self._domain, self._members = domain, members

    def __len__(self) -> int:
        return len(self._members)

    def __bool__(self) -> bool:
        return bool(self._members)

    def _in_any_order(self) -> list[Any]:
        MACHINE.get().is_in_step = False
        return list(self._members)

    def _sample(self, count: Any) -> list[Any]:
        if type(count) is not int or not 0 <= count <= min(len(self), MAX_DRAWN):
            self._unsupported()
        left, machine = list(self._members), MACHINE.get()
        return [left.pop(machine.pick(len(left), lambda follower: follower.lose_step())) for _ in range(count)]

    def _drawn(self) -> Any:
        return self._sample(1)[0]

    def append(self, member: Any) -> None:
        self._members.append(member if type(member) in MACHINE.get().world.classes else self._unsupported())

    def remove(self, member: Any) -> None:
        by_identity = all(type(other).__eq__ is object.__eq__ for other in (member, *self._members))
        if not by_identity or member not in self._members:
            self._unsupported()
        self._members.remove(member)


def ranked(rows: list[list[Any]], met: Mapping[int, int]) -> list[int]:
    """Return the places of some rows of values, in an order that mostly depends only on their pattern.

    Any order is sound. `met` numbers those that a freezer has already met, by their ids.
    """
    tokens = [id(value._orbit) for row in rows for value in row if type(value) is Token and value._excluded is None]
    copies, firsts = Counter(tokens), {token: place for place, token in enumerate(dict.fromkeys(tokens))}

    def look(value: Any) -> tuple:
        if type(value) is Token and value._excluded is None:
            key = id(value._orbit)
            return "token", value._orbit.block, met.get(key, len(met)), copies[key], firsts[key]
        return repr(likeness(value)), met.get(id(value), len(met))

    return sorted(range(len(rows)), key=lambda place: list(map(look, rows[place])))
