"""Probability mass moving forward in time, where time is the total charged so far."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpz, fmpz_mat

from chains._model.propagation import times_power
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Number, Ratio, Scalar, divide, rational_value
from chains._solvers.matrix import objects
from chains._totals.charges import END, START

Edge = tuple[int, int, int, Scalar]

LONG_RUN = 32
"""A run of free moves is worth retiming if it is so many times as long as the ticks that a unit of time then takes."""
LONGEST_BASE = 2000
"""In bits. A longer common denominator is of no use, and may take minutes to find."""


def retimed(edges: list[Edge]) -> tuple[list[Edge], int, int] | None:
    """Return edges on which each passage takes `ticks` times as long, plus `extra`, and those two numbers, or
    None where that does not pay.

    Removing a long run of free moves would join each of its nodes to all the later ones. If each node's clock is set
    ahead by its depth in the run, those moves take time.
    """
    before = defaultdict(list)
    for i, j, delay, _ in edges:
        if not delay and i not in (j, START):
            before[j].append(i)
    depth = defaultdict[int, int](int)
    try:
        for j in TopologicalSorter(before).static_order():
            depth[j] = max((depth[i] + 1 for i in before.get(j, ())), default=0)
    except CycleError:
        return None
    depth[START] = min((depth[j] for i, j, _, _ in edges if i == START and j != END), default=0)
    depth[END] = max(depth[i] for i, j, _, _ in edges if j == END)
    lag = max([0, *((depth[i] - depth[j]) // delay for i, j, delay, _ in edges if delay)])
    ticks = 1 << lag.bit_length()  # a power of two, so that the bins of a plot hold equally many values
    chancy = sum(1 for _, _, delay, p in edges if not delay and p != 1)  # A sure move is removed at no cost.
    if min(max(depth.values()), chancy) < LONG_RUN * ticks:
        return None
    return (
        [(i, j, ticks * delay + depth[j] - depth[i], p) for i, j, delay, p in edges],
        ticks,
        depth[END] - depth[START],
    )


def _without_free_moves(edges: list[Edge]) -> dict[int, dict[tuple[int, int], Scalar]]:
    """Return, for each node, the probability of (target, delay) for the first move that takes time."""
    rows: dict[int, dict[tuple[int, int], Scalar]] = defaultdict(dict)
    free_users: dict[int, set[int]] = defaultdict(set)

    def add(i: int, key: tuple[int, int], chance: Scalar) -> None:
        rows[i][key] = rows[i].get(key, 0) + chance
        if not key[1]:
            free_users[key[0]].add(i)

    for i, j, delay, chance in edges:
        add(i, (j, delay), chance)
    for k in sorted(rows, reverse=True):
        if stay := rows[k].pop((k, 0), 0):
            rows[k] = {key: divide(chance, 1 - stay) for key, chance in rows[k].items()}
        for i in free_users.pop(k, set()) - {k}:
            reaches = rows[i].pop((k, 0))
            for key, chance in rows[k].items():
                add(i, key, reaches * chance)
    return rows


class FirstPassage:
    """The law of the time at which END is reached, over edges whose delays are whole numbers, none negative."""

    def __init__(self, edges: list[Edge]) -> None:
        # The last edge is made one tick longer, so that every move takes time.
        rows = _without_free_moves([(i, j, delay + (j == END), p) for i, j, delay, p in edges])
        number = {node: k for k, node in enumerate([START, *(node for node in rows if node != START), END])}
        self.size = len(number)
        self.edges = [(number[i], number[j], d, p) for i, row in rows.items() for (j, d), p in row.items()]
        self.longest_delay = max(delay for _, _, delay, _ in self.edges)
        self.symbolic = any(type(edge[3]) is Ratio for edge in self.edges)

    @cached_property
    def base(self) -> int | None:
        """Return the common denominator of the probabilities, or None if they hold symbols or it is very long."""
        if self.symbolic:
            return None
        base = 1
        for bottom in {int(rational_value(p).denominator) for *_, p in self.edges}:
            if (base := math.lcm(base, bottom)).bit_length() > LONGEST_BASE:
                return None
        return base

    def exactly(self) -> Iterator[tuple[int, Scalar, Number]]:
        """Yield (time, mass, denominator) of the arrivals in order of time. Each denominator divides the later ones."""
        if not self.base or self.base.bit_length() > 256:  # then fractions in lowest terms stay shorter
            return self._run([edge[3] for edge in self.edges], 1, 1, 0)
        return self._run(
            [(rational_value(p) * self.base).numerator for *_, p in self.edges], fmpz(1), fmpz(self.base), 0
        )

    def finished_by(self, time: int) -> fmpq:
        """Return the exact mass that has arrived by then, in one leap."""
        assert self.base
        size, ticks = self.ticking_size(), time + 1
        mass = times_power(fmpz_mat(1, size, [1] + [0] * (size - 1)), self.ticking_matrix(self.base), ticks)
        return fmpq(mass[0, self.size - 1], fmpz(self.base) ** ticks)

    def from_below(self, bits: int) -> Iterator[tuple[int, Scalar, Number]]:
        """Yield the arrivals in multiples of 2**-bits, rounded down. Each time listed loses under `loss`."""
        return self._run([_rounded_down(p, 1 << bits) for *_, p in self.edges], 1 << bits, 1, bits)

    @property
    def loss(self) -> int:
        return 2 * len(self.edges)

    def _run(
        self, weights: list[Scalar], whole: Number, base: Number, shift: int
    ) -> Iterator[tuple[int, Scalar, Number]]:
        groups = self._by_delay(weights)
        first = np.zeros(self.size, object)
        first[0] = whole
        pending: dict[int, list[tuple[np.ndarray, np.ndarray, Number]]] = {0: [(np.arange(self.size), first, whole)]}
        times, bottom = [0], whole
        while times:
            now = heapq.heappop(times)
            arrivals = pending.pop(now)
            bottom = max(bottom, *(own for _, _, own in arrivals))
            mass = np.zeros(self.size, object)
            for k, (targets, amounts, own) in enumerate(arrivals):
                amounts = amounts if own == bottom else amounts * (bottom // own)
                mass[targets] = mass[targets] + amounts if k else amounts
            yield now - 1, mass[-1], bottom
            for delay, (sources, factors, firsts, targets) in groups.items():
                present = mass[sources]
                if present.any():
                    moved = np.add.reduceat(present * factors, firsts)
                    if now + delay not in pending:
                        heapq.heappush(times, now + delay)
                    pending.setdefault(now + delay, []).append(
                        (targets, moved >> shift if shift else moved, bottom * base)
                    )

    def _by_delay(self, weights: list[Scalar]) -> dict[int, tuple[np.ndarray, ...]]:
        lists = defaultdict(list)
        for (i, j, delay, _), weight in sorted(zip(self.edges, weights, strict=True), key=lambda pair: pair[0][1]):
            lists[delay].append((i, j, weight))
        groups: dict[int, tuple[np.ndarray, ...]] = {}
        for delay, moves in lists.items():
            sources, targets, factors = zip(*moves, strict=True)
            distinct, firsts = np.unique(targets, return_index=True)
            groups[delay] = (np.array(sources), objects(factors), firsts, distinct)
        return groups

    def ticking_size(self) -> int:
        return self.size + sum(wait - 1 for wait in self._waits().values())

    def _waits(self) -> dict[int, int]:
        waits: dict[int, int] = {}
        for _, j, delay, _ in self.edges:
            waits[j] = max(waits.get(j, 1), delay)
        return waits

    def ticking_matrix(self, one: int) -> Any:
        """Return the matrix of one tick, in multiples of 1/`one` rounded down.

        Row 0 is START, the last node END, and the rows after it count down the longer delays.
        """
        size = self.ticking_size()
        matrix, waiting, free = fmpz_mat(size, size), {}, self.size
        for j, wait in self._waits().items():
            waiting[j] = [j, *range(free, free + wait - 1)]
            free += wait - 1
            for later, sooner in zip(waiting[j][1:], waiting[j], strict=False):
                matrix[later, sooner] = one
        for i, j, delay, chance in self.edges:
            matrix[i, waiting[j][delay - 1]] += _rounded_down(chance, one)
        matrix[self.size - 1, self.size - 1] = one
        return matrix


def _rounded_down(chance: Scalar, one: int) -> int:
    if type(chance) is Ratio:  # an irrational constant
        return int(sympy.floor(to_sympy(chance) * one))
    return int(chance.numerator * one // chance.denominator)
