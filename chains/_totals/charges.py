"""The moves that lead to a finite total, as a plain graph, from which support and distribution are read."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from chains._base.errors import ChainError
from chains._model.lumping import Lumping
from chains._model.table import Table
from chains._numbers.ratio import Ratio, Scalar, rational_value
from chains._solvers.components import components
from chains._solvers.matrix import row_offsets
from chains._totals.moments import Moments, runaway

START, END = -1, -2
LUMPED_MOVES, LUMPED_SYMBOLIC_MOVES = 500_000, 20_000


def _lumped(table: Table, name: str | None) -> Table:
    """Return the table with alike states merged, which a distribution's many passes over the moves repay."""
    if len(table.targets) > (LUMPED_SYMBOLIC_MOVES if table.symbolic else LUMPED_MOVES):
        return table
    lumping = Lumping(table, [] if name is None else [name])
    return lumping.merged(lumping.coarsest(table.ended))


def whole_amounts(amounts: Sequence[Scalar], name: str | None) -> tuple[list[int], int]:
    """Return the amounts times their least common denominator, and that denominator."""
    if Ratio in map(type, amounts):
        raise ChainError(
            f"The amounts of {name!r} are not all rational numbers, so only its moments can be "
            "found. Give its symbols values with `subs` to ask for its distribution."
        )
    scale = math.lcm(*{int(rational_value(amount).denominator) for amount in amounts})
    return [int(rational_value(amount) * scale) for amount in amounts], scale


@dataclass(frozen=True)
class Charges:
    """Edges (source, target, amount, probability) from START to END, with amounts counted in 1/`scale`.

    END stands for every ending, and for every trap that charges nothing.
    """

    edges: list[tuple[int, int, int, Scalar]]
    scale: int

    @classmethod
    def of(cls, moments: Moments) -> Charges:
        moments.infinite()  # which refuses a total that is undefined
        table = _lumped(moments.analysis.table, moments.name)
        cost, endless = table.cost(moments.name), runaway(table, moments.name)
        resting = ~table.transient & ~endless[1] & ~endless[-1]
        useful = table.reaching(resting) & table.reachable
        moves = np.flatnonzero((useful & table.transient)[table.sources] & useful[table.targets])
        used = np.unique(cost.codes[moves]).tolist()
        (opening, *scaled), scale = whole_amounts([cost.opening, *(cost.amounts[code] for code in used)], moments.name)
        node = np.where(resting, END, np.arange(len(table)))
        whole = dict(zip(used, scaled, strict=True))
        parts = (table.sources[moves].tolist(), node[table.targets[moves]].tolist())
        amounts = [whole[code] for code in cost.codes[moves].tolist()]
        edges = list(zip(*parts, amounts, table.probabilities(moves), strict=True))
        return cls(edges + [(START, int(node[i]), opening, p) for i, p in table.start.items() if useful[i]], scale)

    def negated(self) -> Charges:
        return replace(self, edges=[(i, j, -amount, p) for i, j, amount, p in self.edges])

    def least_remaining(self) -> dict[int, int] | None:
        """Return the least that can still be charged from each node, or None if a loop can lower it without limit."""
        if all(amount >= 0 for _, _, amount, _ in self.edges):
            return self._nearest_first()
        # If no move adds, any loop through a negative edge will do, which is quick to see.
        if all(amount <= 0 for i, _, amount, _ in self.edges if i != START) and self._has_a_charging_loop():
            return None
        import networkx as nx

        backwards: Any = nx.DiGraph()
        for i, j, amount, _ in sorted(self.edges, key=lambda edge: -edge[2]):  # the cheapest is written last
            backwards.add_edge(j, i, weight=amount)
        try:
            return nx.single_source_bellman_ford_path_length(backwards, END)
        except nx.NetworkXUnbounded:
            return None

    @cached_property
    def _arriving(self) -> dict[int, list[tuple[int, int]]]:
        arriving: dict[int, list[tuple[int, int]]] = {}
        for i, j, amount, _ in self.edges:
            arriving.setdefault(j, []).append((i, amount))
        return arriving

    def _nearest_first(self) -> dict[int, int]:
        """Return the distances to END by Dijkstra's search, which is over sooner than networkx is imported."""
        least: dict[int, int] = {}
        queue = [(0, END)]
        while queue:
            remaining, j = heapq.heappop(queue)
            if j not in least:
                least[j] = remaining
                for i, amount in self._arriving.get(j, ()):
                    heapq.heappush(queue, (remaining + amount, i))
        return least

    def _has_a_charging_loop(self) -> bool:
        sources, targets, charging = np.array(sorted((i - END, j - END, a != 0) for i, j, a, _ in self.edges)).T
        part = components(row_offsets(sources, max(sources.max(), targets.max()) + 1), targets)
        return bool(charging[part[sources] == part[targets]].any())

    def spacing(self) -> tuple[int, int]:
        """Return one possible total, and the largest d such that all differ from it by multiples of d."""
        remaining, pending, gap = {END: 0}, [END], 0
        for j in pending:
            for i, amount in self._arriving.get(j, ()):
                if i not in remaining:
                    remaining[i] = amount + remaining[j]
                    pending.append(i)
                gap = math.gcd(gap, amount + remaining[j] - remaining[i])
        return remaining[START], gap
