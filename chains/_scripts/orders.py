"""The orders that chance decides: that in which the keys of a tally turn up, and that of counts which are tied."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any

import numpy as np

from chains._scripts.limits import Limit, Unread, no_limit, unread
from chains._scripts.samples import Sample, pandas

TIED = "several are tied for it"
_DRAWN = "it relies on the order in which the keys of a tally turn up. Sort them, or look up each key"
_BY_PLACE = (list, tuple, iter, reversed, zip, accumulate, np.array, np.asarray, np.fromiter, np.cumsum)


class Unordered(list):
    """A list in which chance decides the place of each item among those of the same rank. Without ranks, all are."""

    def __init__(self, items: Iterable[Any], ranks: list[Any] | None = None) -> None:
        super().__init__(items)
        self.ranks = ranks

    def __getitem__(self, index: Any) -> Any:
        ranks = [0] * len(self) if self.ranks is None else self.ranks
        picked, sizes = ranks[index] if type(index) is slice else [ranks[index]], Counter(ranks)
        if any(count < sizes[rank] for rank, count in Counter(picked).items()):
            return unread(_DRAWN) if self.ranks is None else no_limit(TIED)
        item = super().__getitem__(index)
        return Unordered(item, picked) if type(index) is slice and len(set(picked)) < len(picked) else item

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        super().sort(key=key, reverse=reverse)
        self.ranks = ranks_of(map(key, self) if key else self)

    def _refuse(self, *others: Any) -> Any:
        raise Unread(_DRAWN)

    __add__ = __mul__ = __rmul__ = pop = index = reverse = _refuse


def ranks_of(scores: Iterable[Any]) -> list[Any]:
    """Return a value for each score, which two share only if they are estimates with the same limit."""
    firsts = (score[0] if type(score) is tuple and score else score for score in scores)
    return [score.value if type(score) is Limit and score.slopes else object() for score in firsts]


def is_unordered(items: Any) -> bool:
    """Tell whether chance decides the order of a list, or may decide that of a dict or a view of one."""
    if type(items) is Unordered:
        return items.ranks is None or len(set(items.ranks)) < len(items)
    tally: Any = items.mapping if isinstance(items, type({}.keys()) | type({}.values()) | type({}.items())) else items
    return isinstance(tally, Mapping) and sum(map(_has_drawn_key, tally.values())) > 1


def _has_drawn_key(value: Any) -> bool:
    experiments = value.experiments() if type(value) is Limit else [value.experiment] if type(value) is Sample else []
    return any(one.has_drawn_keys for one in experiments)


def labelled(table: Any) -> Any:
    """Return what to ask for `index`. A Series that has tied counts out of the order of their keys was ranked."""
    if type(table).__name__ != "Series" or not isinstance(table, pandas().Series):
        return table
    ranks, keys = ranks_of(table), list(table.index)
    is_ranked = any(ranks[k] == ranks[k + 1] and keys[k] > keys[k + 1] for k in range(len(keys) - 1))
    return _Ranked(table, ranks) if is_ranked else table


class _Ranked:
    """The ways to read a Series by its places, when some of its counts are tied."""

    def __init__(self, table: Any, ranks: list[Any]) -> None:
        self._table, self.index = table, Unordered(table.index, ranks)

    def keys(self) -> Unordered:
        return self.index

    def items(self) -> Unordered:
        return Unordered(self._table.items(), self.index.ranks)

    def head(self, n: int = 5) -> Any:
        return self._table.head(n) if isinstance(self.index[:n], list) else no_limit(TIED)

    def tail(self, n: int = 5) -> Any:
        return self._table.tail(n) if isinstance(self.index[-n:], list) else no_limit(TIED)


def in_order(function: Any, args: tuple) -> Any:
    """Return what a function makes of the order of a tally, or None if it does not rely on that."""
    if not any(function is one for one in _BY_PLACE) or not any(map(is_unordered, args)):
        return None
    if function is list or function is tuple:
        return Unordered(args[0], args[0].ranks if type(args[0]) is Unordered else None)
    return None if function is zip and all(map(is_unordered, args)) else unread(_DRAWN)
