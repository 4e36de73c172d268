"""What reads a real container by a token, or reads a column for numpy."""

from __future__ import annotations

import operator
from collections import defaultdict
from typing import Any

import numpy as np

from chains._simulation.values.capped import extreme
from chains._simulation.values.cards import Card, Forgotten, face
from chains._simulation.values.columns import Column, Facet
from chains._simulation.values.context import COMPARISONS, MACHINE, StandIn
from chains._simulation.values.dict_columns import DictColumn
from chains._simulation.values.list_columns import ListColumn
from chains._simulation.values.tokens import Token


class TalliedArray(Facet):
    """The "values" or "counts" that `np.unique` gives for some tokens, or the "bins" of `np.bincount`."""

    __slots__ = ()

    def __init__(self, column: Column, part: str) -> None:
        super().__init__(column, part)
        are_places = type(column._values) is range and column._values.start >= 0
        if type(column._values[0]) is tuple or column._others or (part == "bins" and not are_places):
            self._unsupported()

    def _counts(self) -> ListColumn:
        """Return the counts as an array, of which nothing may be asked by place."""
        if self._part != "counts":
            self._unsupported()
        return ListColumn(
            self._column._census, self._column._values, np.ndarray, np.dtype(int), self._column._cells, {}
        )

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if len(args) != 1 or kwargs:
            self._unsupported()
        return (
            self.max() if function in (max, np.max) else (counts := self._counts())._summarised(function, (counts,), {})
        )

    def _in_any_order(self) -> list[Any]:
        return self._counts()._in_any_order()

    def __len__(self) -> int:
        return self._unsupported() if self._part == "bins" else len(self._column)

    size = property(__len__)

    def max(self) -> Any:
        MACHINE.get().has_lost_numpy_types = True
        return self._unsupported() if self._part == "values" else extreme(max, self._column._cells.values())

    def min(self) -> Any:
        return self._passed_to(np.min, (self,), {})


for _name, _operation in COMPARISONS.items():
    setattr(TalliedArray, f"__{_name}__", lambda self, other, op=_operation: self._counts()._compare(op, other))


def item_of(owner: Any, key: Any) -> Any:
    """Answer `owner[key]`, for tokens and cards too."""
    if type(key) is Token and type(owner) in (list, defaultdict):
        owner = MACHINE.get().as_buckets(owner, key)
    if type(owner) in _MAY_ADD_KEYS and adds_keys(owner):
        machine = MACHINE.get()
        if type(key) is Token:
            owner = machine.keyed_by(machine.own(owner) if id(owner) in machine.world.constants else owner, key)
        if machine.has_reordered and key not in owner:  # The read adds a key.
            machine.note_effect()
    elif type(key) is Token and not isinstance(owner, StandIn) and type(owner) not in MACHINE.get().world.classes:
        labelled = MACHINE.get().labelled(owner, key)
        return key._looked_up(owner, operator.getitem) if labelled is None else labelled[key]
    return face(item) if type(item := owner[key]) in _FACE_DOWN else item


def adds_keys(owner: Any) -> bool:
    return (owner._kind if type(owner) is DictColumn else type(owner)) is defaultdict


_MAY_ADD_KEYS, _FACE_DOWN = frozenset({defaultdict, DictColumn}), frozenset({Card, Forgotten})
