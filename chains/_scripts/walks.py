"""A plain loop over items whose order chance decides. What that order would show in is refused, or marked."""

from __future__ import annotations

import ast
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from chains._python import names
from chains._python.trees import nodes_in
from chains._scripts.limits import RUN, Unread
from chains._scripts.orders import DRAWN, Ranks, Unordered, are_labelled, can_be_joined, in_ranks, lack
from chains._scripts.sites import Kind, site_of, sites_in


class Walk:
    """The turns of such a loop."""

    def __init__(self, items: Any, ranks: Ranks, body: list[ast.stmt], target: ast.expr, own_names: frozenset[str]):
        self._items, self._is_midway, self.own_names = Unordered(items, ranks), False, own_names
        sites = [site for node in body for site in sites_in(node) if not site.keys]
        self._collected = {name for site in sites for name in (site.root, *site.companions)}
        self._set = set(names.assigned([target, *body])) - self._collected
        self._changes: Counter[str] = Counter()
        self._printed: list[list[Any]] = []
        self._texts: dict[str, list[str]] = {}
        self._grown: dict[int, tuple[Any, set[int]]] = {}
        appended = {site.root for site in sites if site.kind is Kind.APPEND}
        carried = names.read_first(body) & {*names.assigned(body), *appended} - {*names.assigned([target])}
        if carried & _read(body) or any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes_in(body)):
            raise Unread(DRAWN)

    def __iter__(self) -> Iterator[Any]:
        frame, ranks, pieces = sys._getframe(1), self._items.ranks, RUN.get().output.pieces
        before = {**frame.f_globals, **frame.f_locals}
        self._texts = {name: [] for name in self._collected if type(before.get(name)) is str}
        for item, rank in zip(self._items, ranks, strict=True):
            self._is_midway, start = ranks.count(rank) > 1, len(pieces)
            yield item
            now = {**frame.f_globals, **frame.f_locals}
            self._changes.update(name for name in self._set if now.get(name) is not before.get(name))
            self._printed.append(pieces[start:])
            for name, texts in self._texts.items():
                texts.append(str(now[name]).replace(str(before[name]), "", 1))
            before = now
        self._is_midway = False

    def grows(self, collection: Any) -> None:
        """Note that this turn adds to a list, or gives a dict a key."""
        self._grown.setdefault(id(collection), (collection, set()))[1].add(len(self._printed))

    def ended(self) -> dict[str, Any]:
        """Return what takes the place of each variable that the order of the turns decides."""
        run, ranks = RUN.get(), self._items.ranks
        seen = ranks[: len(self._printed)]
        if self._is_midway or not are_labelled(self._printed, seen):
            raise Unread(DRAWN)
        for old, turns in self._grown.values():
            if len({ranks[k] for k in turns}) < len(turns) and (new := in_ranks(old, ranks)) is not old:
                run.replace(old, new)
        decided = [name for name, count in self._changes.items() if count > 1]
        decided += [name for name, texts in self._texts.items() if not can_be_joined(texts, seen)]
        return {name: lack(ranks) for name in decided}


def _read(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the variables that the code reads, other than to collect in them."""
    found = set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            found.add(node.id)
        found |= _read(site.reads() if (site := site_of(node)) else ast.iter_child_nodes(node))
    return found
