"""States kept as columns of an array, and made into Python objects only when someone asks."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from chains._rules.bulk.arrays import LARGEST, Unsure

DIRECT_SIZE, DIRECT_SHARE = 2**22, 16
"""A box of up to this size, or this many times the states in it, is indexed by an array and not a dict."""
MADE_AT_ONCE = 4096

Wrap = Callable[[list[int]], Hashable]


class Numbering:
    """The states met so far. A state's key is its place in a box around them all, which grows by doubling."""

    def __init__(self, start: np.ndarray) -> None:
        self._store, self.count = start, 1
        self._low, self._high = start[:, 0].tolist(), start[:, 0].tolist()
        self._index_again()

    @property
    def states(self) -> np.ndarray:
        return self._store[:, : self.count]

    def keys(self, states: np.ndarray) -> np.ndarray:
        """Return the keys of these states. Those given out earlier may no longer hold."""
        if states.size:
            self._enclose(states.min(axis=1).tolist(), states.max(axis=1).tolist())
        keys = states[0] - self._low[0]
        for values, low, high in zip(states[1:], self._low[1:], self._high[1:], strict=True):
            keys = keys * (high - low + 1) + (values - low)
        return keys

    def numbers(self, keys: np.ndarray) -> np.ndarray:
        """Return the number of the state with each key, or -1 for one not yet met."""
        if isinstance(self._index, dict):
            return np.fromiter(map(self._index.get, keys.tolist(), repeat(-1)), np.int64, len(keys))
        return self._index[keys] - 1

    def finders(self, keys: np.ndarray) -> np.ndarray:
        """Return the places in `keys` at which a new state first occurs."""
        places = np.flatnonzero(self.numbers(keys) < 0)
        new = keys[places]
        if isinstance(self._index, dict):
            return places[np.sort(np.unique(new, return_index=True)[1])]
        marks = places - len(keys)  # below the 0 of an empty cell, so that the first stays
        np.minimum.at(self._index, new, marks)
        firsts = places[self._index[new] == marks]
        self._index[new] = 0
        return firsts

    def add(self, states: np.ndarray, keys: np.ndarray) -> None:
        first, self.count = self.count, self.count + len(keys)
        if self.count > self._store.shape[1]:
            old, self._store = self._store, np.empty((len(states), 2 * self.count), np.int64)
            self._store[:, :first] = old[:, :first]
        self._store[:, first : self.count] = states
        self._enter(keys, first)

    def _enter(self, keys: np.ndarray, first: int) -> None:
        if isinstance(self._index, dict):
            self._index.update(zip(keys.tolist(), range(first, self.count), strict=True))
        else:
            self._index[keys] = np.arange(first + 1, self.count + 1)

    def _enclose(self, lows: list[int], highs: list[int]) -> None:
        sides = list(zip(self._low, self._high, lows, highs, strict=True))
        if any(least < low or most > high for low, high, least, most in sides):
            self._low = [least - (high - low) if least < low else low for low, high, least, _ in sides]
            self._high = [most + (high - low) if most > high else high for low, high, _, most in sides]
            self._index_again()

    def _index_again(self) -> None:
        volume = math.prod(high - low + 1 for low, high in zip(self._low, self._high, strict=True))
        if max(volume, *map(abs, self._low), *map(abs, self._high)) >= LARGEST:
            raise Unsure
        direct = volume <= max(DIRECT_SIZE, DIRECT_SHARE * self.count)
        self._index: np.ndarray | dict[int, int] = np.zeros(volume, np.int64) if direct else {}
        self._enter(self.keys(self.states), 0)


class PackedStates(Sequence[Hashable]):
    """States in an array, which read as a tuple and are pickled as one."""

    def __init__(self, columns: np.ndarray, wrap: Wrap) -> None:
        self.columns, self._wrap = columns, wrap

    def __len__(self) -> int:
        return self.columns.shape[1]

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return tuple(self.among(place))
        return self._wrap(self.columns[:, place].tolist())

    def __iter__(self) -> Iterator[Hashable]:
        for first in range(0, len(self), MADE_AT_ONCE):
            yield from map(self._wrap, self.columns[:, first : first + MADE_AT_ONCE].T.tolist())

    def __reduce__(self) -> tuple[type, tuple[list[Hashable]]]:
        return tuple, (list(self),)

    def among(self, chosen: np.ndarray | slice) -> "PackedStates":
        return PackedStates(self.columns[:, chosen], self._wrap)


class PackedLabels(Mapping[str, frozenset]):
    """Named sets of states, each made from its mask when it is first read."""

    def __init__(self, states: PackedStates, masks: Mapping[str, np.ndarray]) -> None:
        self._states, self._masks = states, masks
        self._sets: dict[str, frozenset] = {}

    def __len__(self) -> int:
        return len(self._masks)

    def __iter__(self) -> Iterator[str]:
        return iter(self._masks)

    def __getitem__(self, name: str) -> frozenset:
        if name not in self._sets:
            self._sets[name] = frozenset(self._states.among(self._masks[name]))
        return self._sets[name]

    def __reduce__(self) -> tuple[type, tuple[dict[str, frozenset]]]:
        return dict, (dict(self),)
