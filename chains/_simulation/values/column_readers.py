"""What reads a real container by a token, or reads a column for numpy."""

from __future__ import annotations

import operator
from collections import defaultdict
from typing import Any, NoReturn

import numpy as np

from chains._simulation.values.buckets import Buckets
from chains._simulation.values.capped import extreme
from chains._simulation.values.cards import Card, Forgotten, face
from chains._simulation.values.columns import Column
from chains._simulation.values.context import MACHINE, StandIn
from chains._simulation.values.dict_columns import DictColumn
from chains._simulation.values.operators import glance
from chains._simulation.values.tokens import Token


class TalliedArray(StandIn):
    """What `np.unique` gives for some tokens, of which only the size is known, or `np.bincount`, and its maximum."""

    __slots__ = ("_column", "_is_counts")

    def __init__(self, column: Column, is_counts: bool) -> None:
        self._column, self._is_counts = column, is_counts
        are_places = not column._others and type(column._values) is range and column._values.start >= 0
        if type(column._values[0]) is tuple or (is_counts and not are_places):
            self._unsupported()

    def _unsupported(self) -> NoReturn:
        self._column._unsupported()

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        return self.max() if function in (max, np.max) and len(args) == 1 and not kwargs else self._unsupported()

    def __len__(self) -> int:
        return self._unsupported() if self._is_counts else len(self._column)

    size = property(__len__)

    def max(self) -> Any:
        MACHINE.get().has_lost_numpy_types = True
        return extreme(max, self._column._cells.values()) if self._is_counts else self._unsupported()


def item_of(owner: Any, key: Any) -> Any:
    """Answer `owner[key]`, for tokens and cards too."""
    if type(key) is Token and type(owner) in (list, defaultdict):
        owner = MACHINE.get().as_buckets(owner, key)
    if type(owner) in _MAY_ADD_KEYS and _adds_keys(owner):
        machine = MACHINE.get()
        if type(key) is Token:
            owner = machine.keyed_by(machine.own(owner) if id(owner) in machine.world.constants else owner, key)
        if machine.has_reordered and key not in owner:  # The read adds a key.
            machine.note_effect()
    elif type(key) is Token and not isinstance(owner, StandIn) and type(owner) not in MACHINE.get().world.classes:
        labelled = MACHINE.get().labelled(owner, key)
        return key._looked_up(owner, operator.getitem) if labelled is None else labelled[key]
    return face(item) if type(item := owner[key]) in _FACE_DOWN else item


def glance_at(owner: Any, key: Any) -> Any:
    """Work out an item that is only printed."""
    return (
        item_of(owner, face(key))
        if _adds_keys(owner) or type(owner) is Buckets
        else glance(operator.getitem, owner, key)
    )


def _adds_keys(owner: Any) -> bool:
    return (owner._kind if type(owner) is DictColumn else type(owner)) is defaultdict


_MAY_ADD_KEYS, _FACE_DOWN = frozenset({defaultdict, DictColumn}), frozenset({Card, Forgotten})
