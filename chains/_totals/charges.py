"""The moves that lead to a finite total, as a plain graph: what the support and the distribution are read from."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chains._errors import ChainError
from chains._exact.ratio import Ratio, Scalar
from chains._totals.moments import Moments

START, END = -1, -2


@dataclass(frozen=True)
class Charges:
    """Edges (source, target, amount, probability) from START to END, with amounts counted in 1/`scale`.

    END stands for every ending, and for every trap that charges nothing.
    """

    edges: list[tuple[int, int, int, Scalar]]
    scale: int

    @classmethod
    def of(cls, moments: Moments) -> Charges:
        table, cost = moments.analysis.table, moments.cost
        moments.infinite()
        if any(type(amount) is Ratio for amount in (*cost.amounts, cost.opening)):
            raise ChainError(
                f"The amounts of {moments.name!r} hold symbols, so only its moments can be found. "
                "Give the symbols values to ask for its distribution."
            )
        scale = math.lcm(*(int(amount.denominator) for amount in (*cost.amounts, cost.opening)))
        resting = ~table.transient & ~moments.runaway[1] & ~moments.runaway[-1]
        useful = table.reaching(resting) & table.reachable
        moves = np.flatnonzero((useful & table.transient)[table.sources] & useful[table.targets])
        node = np.where(resting, END, np.arange(len(table)))
        amounts = [int(amount * scale) for amount in cost.amounts]
        parts = (table.sources[moves].tolist(), node[table.targets[moves]].tolist())
        edges = list(
            zip(*parts, [amounts[c] for c in cost.codes[moves]], table.probabilities(moves), strict=True)
        )
        opening = int(cost.opening * scale)
        return cls(
            edges + [(START, int(node[i]), opening, p) for i, p in table.start.items() if useful[i]], scale
        )

    def negated(self) -> Charges:
        return replace(self, edges=[(i, j, -amount, p) for i, j, amount, p in self.edges])

    def least_remaining(self) -> dict[int, int] | None:
        """The least that can still be charged from each node. None if a loop can lower it without limit."""
        import networkx as nx

        backwards: Any = nx.DiGraph()
        for i, j, amount, _ in sorted(self.edges, key=lambda edge: -edge[2]):  # the cheapest is written last
            backwards.add_edge(j, i, weight=amount)
        amounts = [amount for i, _, amount, _ in self.edges if i != START]
        if (
            max(amounts, default=0) <= 0
        ):  # then any loop through a negative edge will do, which is quick to see
            part = {
                node: k
                for k, nodes in enumerate(nx.strongly_connected_components(backwards))
                for node in nodes
            }
            if any(amount < 0 and part[i] == part[j] for i, j, amount, _ in self.edges):
                return None
        try:
            return nx.single_source_bellman_ford_path_length(backwards, END)
        except nx.NetworkXUnbounded:
            return None

    def spacing(self) -> tuple[int, int]:
        """One possible total, and the largest d such that all differ from it by multiples of d."""
        arriving: dict[int, list[tuple[int, int]]] = {}
        for i, j, amount, _ in self.edges:
            arriving.setdefault(j, []).append((i, amount))
        remaining, pending, gap = {END: 0}, [END], 0
        for j in pending:
            for i, amount in arriving.get(j, ()):
                if i not in remaining:
                    remaining[i] = amount + remaining[j]
                    pending.append(i)
                gap = math.gcd(gap, amount + remaining[j] - remaining[i])
        return remaining[START], gap
