"""What a diagram shows of a chain: which states, which arrows, and what was left out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from chains._documents.blocks import Line, Math, joined
from chains._documents.names import counted, shortened, state_name
from chains._documents.values import maths
from chains._model.model import Model
from chains._model.table import Table
from chains._numbers.convert import to_sympy
from chains._numbers.printing import decimal
from chains._numbers.ratio import Scalar, divide

LONGEST_NAME, LONGEST_VALUE = 32, 40
MOST_LINES, MOST_COSTS, KEPT_ENDINGS, FRAGMENT = 4, 4, 3, 12
MOST_TANGLE = 80
"""Beyond it, the layout is slow and the picture unreadable."""

Kind = Literal["state", "ending", "trap", "start", "rest"]


@dataclass(frozen=True)
class Node:
    kind: Kind
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Arrow:
    source: int
    target: int
    lines: tuple[Line, ...]
    dashed: bool = False


@dataclass(frozen=True)
class Sketch:
    nodes: tuple[Node, ...]
    arrows: tuple[Arrow, ...]
    notes: tuple[str, ...]


def sketch(chain: Model, max_states: int) -> Sketch:
    notes, size = [], len(chain.states)
    if size > max_states and chain.table.reachable.sum() > max_states:
        lumped = chain.quickly_lumped(chain.costs)
        if lumped is not None and lumped.table.reachable.sum() <= max_states:
            notes.append(f"Lumped: {size:,} states merge into {len(lumped.states):,}.")
            chain = lumped
    table = chain.table
    shown = _chosen(table, max_states)
    if (table.reachable.sum() > table.reachable[shown].sum()).item():
        notes.append(f"Abridged: {len(shown):,} of {len(table):,} states are shown.")
    elif len(shown) < len(table):
        notes.append(f"Left out: {counted(len(table) - len(shown), 'state')} that the start cannot reach.")
    drawn = _Sketcher(chain, shown).sketch()
    return replace(drawn, notes=(*notes, *drawn.notes))


def _successors(table: Table, state: int) -> np.ndarray:
    first, last = table.offsets[state : state + 2]
    return table.targets[first : first if table.ended[state] else last]


def _chosen(table: Table, most: int) -> list[int]:
    """Return all the states if they fit, and otherwise those nearest the start, with a few endings and traps."""
    if len(table) <= most and _tangle(table, everything := list(range(len(table)))) <= MOST_TANGLE:
        return everything
    if table.reachable.sum() > most:  # a fragment gains little by being large
        most = min(most, max(FRAGMENT, most // 2))
    near = list(table.start)[:most]
    for state in near:
        successors = _successors(table, state)
        near += list(dict.fromkeys(successors[~np.isin(successors, near)].tolist()))[: most - len(near)]
    endings, traps = (np.flatnonzero(m & table.reachable)[:KEPT_ENDINGS] for m in (table.ended, table.trapped))
    last = [*endings.tolist(), *traps[:1].tolist()]
    if len(near) == table.reachable.sum() and _tangle(table, near) <= MOST_TANGLE:
        return near
    for count in range(len(near), 1, -1):
        shown = list(dict.fromkeys([*near[:count], *last[: most // 2]]))
        if len(shown) <= most and _tangle(table, shown) <= MOST_TANGLE // 4:
            return shown
    return near[:1]


def _tangle(table: Table, shown: list[int]) -> int:
    """Return how many more arrows join these states than a tree with moves in both directions has."""
    among = np.zeros(len(table), bool)
    among[shown] = True
    onward = {i: _successors(table, i) for i in shown}
    arrows = {(i, j) for i, to in onward.items() for j in to[among[to]].tolist() if i != j}
    pairs = len(set(map(frozenset, arrows)))
    return max(pairs - len(shown), len(arrows) - 2 * len(shown))


class _Sketcher:
    def __init__(self, chain: Model, shown: list[int]) -> None:
        self.chain, self.table, self.shown = chain, chain.table, shown
        self.start, self.rest = len(shown), len(shown) + 1
        self.node = np.full(len(self.table), self.rest)
        self.node[shown] = np.arange(len(shown))
        self.hidden = self.table.reachable & (self.node == self.rest)
        self.cut = False

    def sketch(self) -> Sketch:
        opening = {name: cost.opening for name, cost in self.table.costs.items() if cost.opening}
        nodes = [*map(self._state, self.shown), Node("start", ("start", *self._costs(opening)))]
        arrows = [*self._starts(), *(arrow for state in self.shown for arrow in self._arrows(state))]
        if self.hidden.any():
            nodes.append(Node("rest", (counted(int(self.hidden.sum()), "more state"),)))
            entered = np.unique(self.node[self.table.targets[self.hidden[self.table.sources]]]).tolist()
            arrows += [Arrow(self.rest, node, (), dashed=True) for node in entered if node != self.rest]
        notes = ("Long labels are rounded or cut; moves(state) gives them in full.",) if self.cut else ()
        return Sketch(tuple(nodes), tuple(arrows), notes)

    def _state(self, i: int) -> Node:
        state, groups = self.chain.states[i], self.chain.naming.groups or {}
        lines, count = [shortened(state_name(state), LONGEST_NAME)], len(groups.get(state, ()))
        if count > 1:
            lines.append(f"and {count - 1:,} alike" if self.chain.naming.by_members else f"({count:,} states)")
        if self.table.ended[i]:
            return Node("ending", tuple(lines))
        return Node("state", tuple(lines)) if self.table.transient[i] else Node("trap", (*lines, "(trap)"))

    def _starts(self) -> list[Arrow]:
        shares: dict[int, Scalar] = {}
        for state, share in self.table.start.items():
            node = int(self.node[state])
            shares[node] = shares.get(node, 0) + share
        return [Arrow(self.start, node, () if p == 1 else (self._value(p),)) for node, p in shares.items()]

    def _arrows(self, state: int) -> list[Arrow]:
        """Return one arrow for each target, with a line for each price."""
        table, source = self.table, int(self.node[state])
        nodes = self.node[_successors(table, state)]
        moves = table.offsets[state] + np.arange(len(nodes))
        return [
            Arrow(source, target, self._prices(state, moves[nodes == target], target == self.rest))
            for target in np.unique(nodes).tolist()
        ]

    def _prices(self, state: int, moves: np.ndarray, may_merge: bool) -> tuple[Line, ...]:
        table, total = self.table, self.table.totals.item(state)
        prices: dict[tuple, Scalar] = {}
        amounts = [cost.of(moves).tolist() for cost in table.costs.values()]
        for weight, *price in zip(table.weights[moves].tolist(), *amounts, strict=True):
            prices[tuple(price)] = prices.get(tuple(price), 0) + weight
        if may_merge and len(prices) > MOST_LINES:
            return ((self._value(divide(sum(prices.values()), total)), " (costs vary)"),)
        lines: list[Line] = []
        for key, weight in list(prices.items())[:MOST_LINES]:
            charged = self._costs({name: a for name, a in zip(table.costs, key, strict=True) if a})
            chance = self._value(divide(weight, total))
            lines.append((chance, " (", joined(charged), ")") if charged else chance)
        return (*lines, *self._more(len(prices) - MOST_LINES))

    def _costs(self, amounts: dict[str, Scalar]) -> list[Line]:
        named = [(f"{shortened(name, LONGEST_NAME)}: ", self._value(a)) for name, a in amounts.items()]
        return [*named[:MOST_COSTS], *self._more(len(named) - MOST_COSTS)]

    def _more(self, count: int) -> list[str]:
        self.cut |= count > 0
        return [f"and {count:,} more"] if count > 0 else []

    def _value(self, value: Scalar) -> Line:
        exact = maths(number := to_sympy(value))
        if len(exact.text) > LONGEST_VALUE or "..." in exact.text or exact.text.startswith("<"):
            self.cut = True
            return f"≈ {decimal(number, 6)}" if number.is_number else shortened(exact.text, LONGEST_VALUE)
        return Math(exact.text, exact.text) if number.is_Rational else exact
