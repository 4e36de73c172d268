"""The orders that chance decides: that in which the keys of a tally turn up, and that of counts which are tied."""

from __future__ import annotations

import ast
import gc
import sys
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from types import GeneratorType
from typing import Any

import numpy as np

from chains._python import names
from chains._scripts.limits import RUN, Limit, Unknown, Unread, no_limit, unread
from chains._scripts.samples import Sample, pandas
from chains._scripts.sites import Kind, site_of, sites_in

TIED = "several are tied for it"
_DRAWN = "it relies on the order in which the keys of a tally turn up. Sort them, or look up each key"
_BY_PLACE: tuple = (list, tuple, iter, next, reversed, enumerate, zip, accumulate)
_BY_PLACE += (np.array, np.asarray, np.fromiter, np.cumsum)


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
    if type(items) is GeneratorType:
        return items in RUN.get().unordered
    is_view = isinstance(items, type({}.keys()) | type({}.values()) | type({}.items()))
    tally: Any = gc.get_referents(items)[0] if is_view else items  # A view's `mapping` is only a proxy of its dict.
    if id(tally) in (known := RUN.get().ordered) and len(tally) == known[id(tally)][1]:
        return False
    return isinstance(tally, Mapping) and sum(map(_has_drawn_key, tally.values())) > 1


def as_ordered(tally: dict) -> dict:
    """Note that a dict was made from a list in a fixed order, which it keeps until it gets more keys."""
    if is_unordered(tally):
        RUN.get().ordered[id(tally)] = tally, len(tally)
    return tally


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


def in_order(function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
    """Return what a function makes of the order of a tally, or None if it does not rely on that."""
    if (function is dict or function is OrderedDict) and len(args) == 1 and type(args[0]) is list:
        return as_ordered(function(*args, **kwargs))
    if not any(function is one for one in _BY_PLACE) or not any(map(is_unordered, args)):
        return None
    if function is enumerate:
        rows = list(enumerate(*args, **kwargs))
        lack, ranks = _lack(args[0]), _ranks(args[0], len(rows))
        pairs = zip(rows, ranks, strict=True)
        return Unordered([(lack if ranks.count(rank) > 1 else k, item) for (k, item), rank in pairs], ranks)
    if function is next:
        return unread(_DRAWN) if len(rest := list(args[0])) > 1 else next(iter(rest), *args[1:])
    if function is list or function is tuple:
        return Unordered(args[0], args[0].ranks if type(args[0]) is Unordered else None)
    return None if function is zip and all(map(is_unordered, args)) else unread(_DRAWN)


def _ranks(items: Any, size: int) -> list[Any]:
    return getattr(items, "ranks", None) or [0] * size


def _lack(items: Any) -> Unknown:
    return no_limit(TIED) if getattr(items, "ranks", None) else unread(_DRAWN)


class Walk:
    """The turns of a plain loop over items whose order chance decides."""

    def __init__(self, items: Any, body: list[ast.stmt], target: ast.expr, own_names: frozenset[str]) -> None:
        self._items, self._is_midway, self.own_names = items, False, own_names
        sites = [site for node in body for site in sites_in(node)]
        collected = {name for site in sites if not site.keys for name in (site.root, *site.companions)}
        self._set = set(names.assigned([target, *body])) - collected
        self._appended = {site.root for site in sites if site.kind is Kind.APPEND and not site.keys}
        self._changes: Counter[str] = Counter()
        self._lists: list[list] = []
        carried = names.read_first(body) & {*names.assigned(body), *self._appended} - {*names.assigned([target])}
        if carried & _read(body):
            raise Unread(_DRAWN)

    def __iter__(self) -> Iterator[Any]:
        frame, items = sys._getframe(1), list(self._items)
        ranks, before = _ranks(self._items, len(items)), {**frame.f_globals, **frame.f_locals}
        lists = [(old, len(old)) for name in self._appended if type(old := RUN.get().see(before.get(name))) is list]
        for item, rank in zip(items, ranks, strict=True):
            self._is_midway = ranks.count(rank) > 1
            yield item
            now = {**frame.f_globals, **frame.f_locals}
            self._changes.update(name for name in self._set if now.get(name) is not before.get(name))
            before = now
        self._is_midway, self._lists = False, [old for old, size in lists if len(old) > size + 1]

    def ended(self) -> dict[str, Any]:
        """Return what takes the place of each variable that holds what the last of several turns left in it."""
        if self._is_midway:
            raise Unread(_DRAWN)
        for old in self._lists:
            ranks = getattr(self._items, "ranks", None)
            RUN.get().replace(old, Unordered(old, ranks if ranks and len(ranks) == len(old) else None))
        return {name: _lack(self._items) for name, count in self._changes.items() if count > 1}


def _read(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the variables that the code reads, other than to collect in them."""
    found = set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            found.add(node.id)
        found |= _read(site.reads() if (site := site_of(node)) else ast.iter_child_nodes(node))
    return found
