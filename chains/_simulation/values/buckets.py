"""A list for each value, such as the people born on each day, for as long as only their lengths are read."""

from __future__ import annotations

import sys
from collections import defaultdict
from typing import Any, NoReturn

from chains._simulation.values.context import MACHINE, StandIn
from chains._simulation.values.dict_columns import DictColumn
from chains._simulation.values.list_columns import ListColumn
from chains._simulation.values.tokens import Token


class Bucket(StandIn):
    """The list at one key."""

    __slots__ = ("_key", "_lengths")

    def __init__(self, lengths: DictColumn | ListColumn, key: Any) -> None:
        self._lengths, self._key = lengths, key

    def _unsupported(self) -> NoReturn:
        self._lengths._unsupported()

    def _length(self) -> Any:
        return self._lengths[self._key]

    def __bool__(self) -> bool:
        return self._length() > 0

    def append(self, item: Any) -> None:
        self._lengths[self._key] += 1


class Buckets(StandIn):
    """A list of lists, a defaultdict of lists, or its `_part` that is "values" or "items"."""

    __slots__ = ("_lengths", "_part")

    def __init__(self, lengths: DictColumn | ListColumn, part: str = "") -> None:
        self._lengths, self._part = lengths, part

    @classmethod
    def of(cls, container: Any, key: Token) -> Buckets | None:
        """Return a stand-in for a container whose lists are all empty, and its own, or else None."""
        if type(container) is defaultdict and container.default_factory is list and not container:
            return cls(DictColumn.of(defaultdict(int), key._census, key._values))
        if type(container) is not list or not container or any(type(x) is not list or x for x in container):
            return None
        if max(map(sys.getrefcount, container)) > max(map(sys.getrefcount, [[]])):  # One has another name.
            return None
        return cls(ListColumn.of([0] * len(container), key._census, key._values))

    def _unsupported(self) -> NoReturn:
        self._lengths._unsupported()

    def _keyed(self) -> DictColumn:
        return self._lengths if type(self._lengths) is DictColumn and not self._part else self._unsupported()

    def __getitem__(self, key: Any) -> Bucket:
        if self._part or type(key) is slice:
            self._unsupported()
        if type(self._lengths) is DictColumn and key not in self._lengths:
            MACHINE.get().note_effect()
        self._lengths[key]  # This adds the key to a dict, and checks the index of a list.
        return Bucket(self._lengths, key)

    def __contains__(self, key: Any) -> bool:
        return key in self._keyed()

    def __len__(self) -> int:
        return len(self._lengths)

    def values(self) -> Buckets:
        return Buckets(self._keyed(), "values")

    def items(self) -> Buckets:
        return Buckets(self._keyed(), "items")

    def _in_any_order(self) -> list[Any]:
        keys = self._lengths._keys()
        if self._part == "items":
            return [(key, Bucket(self._lengths, key)) for key in keys]
        return [Bucket(self._lengths, key) for key in keys] if self._part or self._lengths._kind is list else keys
