"""A list for each value, such as the people born on each day, for as long as only their lengths are read."""

from __future__ import annotations

import sys
from collections import defaultdict
from typing import Any

from chains._simulation.values.columns import Facet
from chains._simulation.values.context import MACHINE
from chains._simulation.values.dict_columns import DictColumn
from chains._simulation.values.list_columns import ListColumn
from chains._simulation.values.tokens import Token


class Bucket(Facet):
    """The list whose key is the `_part`. The column has its length."""

    __slots__ = ()

    def _length(self) -> Any:
        return self._column[self._part]

    def __bool__(self) -> bool:
        return self._length() > 0

    def append(self, item: Any) -> None:
        self._column[self._part] += 1


class Buckets(Facet):
    """A list of lists, a defaultdict of lists, or its `_part` that is "values" or "items"."""

    __slots__ = ()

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

    def _keyed(self) -> DictColumn:
        return self._column if type(self._column) is DictColumn and not self._part else self._unsupported()

    def __getitem__(self, key: Any) -> Bucket:
        if self._part or type(key) is slice:
            self._unsupported()
        if type(self._column) is DictColumn and key not in self._column:
            MACHINE.get().note_effect()
        self._column[key]  # This adds the key to a dict, and checks the index of a list.
        return Bucket(self._column, key)

    def __contains__(self, key: Any) -> bool:
        return key in self._keyed()

    def __len__(self) -> int:
        return len(self._column)

    def values(self) -> Buckets:
        return Buckets(self._keyed(), "values")

    def items(self) -> Buckets:
        return Buckets(self._keyed(), "items")

    def _in_any_order(self) -> list[Any]:
        keys = self._column._keys()
        if self._part == "items":
            return [(key, Bucket(self._column, key)) for key in keys]
        return [Bucket(self._column, key) for key in keys] if self._part or self._column._kind is list else keys
