"""Charge the result along the way, as a cost.

The result is a sum of the hidden parts of any state that the game passes, each with a weight, and of what is charged
after that state. The weights are read off backwards from the endings, and every move must agree with them.
A counter that gets two different weights is not a cost, and goes into the state.
"""

from collections import deque
from collections.abc import Hashable
from typing import Any

import numpy as np

from chains._expressions.parser import read_scalar
from chains._model.table import Cost
from chains._simulation.results import Counted, is_number, parts_of
from chains._simulation.running.graph import Ending, Graph
from chains._simulation.running.snapshot import Transfer
from chains._simulation.values.counters import Counting

Weights = frozenset[tuple[tuple[int, Counting | None], Any]]
_NONE: Weights = frozenset()


def arrivals(graph: Graph) -> list[list[tuple[int, Transfer]]]:
    arriving: list[list[tuple[int, Transfer]]] = [[] for _ in graph.states]
    for source, edges in enumerate(graph.edges):
        for target, _, transfer in edges:
            arriving[target].append((source, transfer))
    return arriving


class Charging:
    """The charges for one part of the result. None is made on the way to endings where that part is no number."""

    def __init__(self, graph: Graph, arriving: list[list[tuple[int, Transfer]]], key: Hashable) -> None:
        self._weights: dict[int, Weights] = {}
        self._last: dict[int, Any] = {}
        self._steps: dict[tuple[Weights, Transfer], tuple[Weights, Any]] = {}
        for number, state in enumerate(graph.states):
            if isinstance(state, Ending) and is_number((parts := parts_of(state.label)).get(key)):
                counted = [name for name, part in parts.items() if part is Counted.COST]
                self._weights[number] = frozenset([((counted.index(key), None), 1)] if key in counted else ())
                self._last[number] = 0 if key in counted else parts[key]
        pending = deque(self._weights)
        while pending:
            target = pending.popleft()
            for source, transfer in arriving[target]:
                weights = self._step(self._weights[target], transfer)[0] if transfer else _NONE
                if source not in self._weights:
                    self._weights[source] = weights
                    pending.append(source)
                elif weights is not self._weights[source] and weights != self._weights[source]:
                    (_, counting), _ = min(weights ^ self._weights[source], key=lambda weight: weight[0][0])
                    assert counting is not None
                    counting.reveal()

    def _step(self, after: Weights, transfer: Transfer) -> tuple[Weights, Any]:
        """Return the weights before a move, and its charge."""
        if (known := self._steps.get((after, transfer))) is None:
            before: dict[tuple[int, Counting | None], Any] = {}
            charge = 0
            for (number, _), weight in after:
                terms, constant = transfer[number]
                charge += weight * constant
                for part, counting, coefficient in terms:
                    before[part, counting] = before.get((part, counting), 0) + weight * coefficient
            known = self._steps[after, transfer] = frozenset(item for item in before.items() if item[1]), charge
        return known

    def charge(self, target: int, transfer: Transfer) -> Any:
        if target not in self._weights:
            return 0
        return self._step(self._weights[target], transfer)[1] + self._last.get(target, 0)

    def cost(self, targets: list[int], transfers: list[Transfer]) -> Cost:
        """Return the charges of these moves. Moves with one transfer, to states of one kind, are charged alike."""
        numbers = {transfer: number for number, transfer in enumerate(dict.fromkeys(transfers))}
        kinds: dict[Hashable, int] = {}
        kind_of = np.zeros(max(targets, default=0) + 1, np.int64)
        for target in self._weights.keys() & targets:
            kind_of[target] = kinds.setdefault((self._weights[target], self._last.get(target)), len(kinds) + 1)
        keys = kind_of[targets] * len(numbers) + np.fromiter(map(numbers.get, transfers), np.int64, len(targets))
        _, moves, alike = np.unique(keys, return_index=True, return_inverse=True)
        amounts = {0: 0}
        codes = [amounts.setdefault(self.charge(targets[m], transfers[m]), len(amounts)) for m in moves.tolist()]
        return Cost(np.array(codes, np.int32)[alike], tuple(map(read_scalar, amounts)))

    def counters(self) -> list[str]:
        parts = {part for weights in set(self._weights.values()) for part, _ in weights}
        return sorted({counting.name for _, counting in parts if counting})
