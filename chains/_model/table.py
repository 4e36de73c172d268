"""A chain with its states numbered: every move, its weight and its costs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from chains._numbers.ratio import Ratio, Scalar, divide
from chains._solvers.components import components, reach
from chains._solvers.matrix import SCIPY_SIZE, entries_of, entry_rows, has_symbols, packed, repays_scipy, row_offsets

SHALLOW = 32
"""That every state is within so many moves of an end is seen without a search for components."""


@dataclass(frozen=True, eq=False)
class Cost:
    """What each move charges: move m charges amounts[codes[m]]. `opening` is charged before the first."""

    codes: np.ndarray
    amounts: tuple[Scalar, ...]
    opening: Scalar = 0

    def of(self, moves: np.ndarray | slice) -> np.ndarray:
        return packed(self.amounts)[self.codes[moves]]


@dataclass(frozen=True, eq=False)
class DoobTransform:
    """The origin of a conditioned chain, whose weights are these original ones times the target's height."""

    weights: np.ndarray
    totals: np.ndarray
    heights: np.ndarray


@dataclass(frozen=True, eq=False)
class Table:
    """A numbered chain, in which state i has the moves offsets[i]:offsets[i+1], and move m has probability
    weights[m]/totals[i].

    An ending has no moves, or only moves to itself, which are never played.
    Any other state without moves is a trap.
    """

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    totals: np.ndarray
    ended: np.ndarray
    start: Mapping[int, Scalar]
    costs: Mapping[str, Cost] = field(default_factory=dict)
    doob: DoobTransform | None = None
    conditioned: bool = False

    def __len__(self) -> int:
        return len(self.totals)

    def __getstate__(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @cached_property
    def sources(self) -> np.ndarray:
        return entry_rows(self.offsets)

    @cached_property
    def symbolic(self) -> bool:
        return has_symbols(self.weights) or has_symbols(packed(list(self.start.values())))

    @cached_property
    def component(self) -> np.ndarray:
        return components(self.offsets, self.targets)

    @cached_property
    def transient(self) -> np.ndarray:
        """Return the mask of the states that the game is sure to leave for good."""
        sinks = stuck(self.sources, self.targets, len(self))
        leading = sinks.copy()
        leading[self.sources[self.targets > self.sources]] = True
        if leading.all():  # In the order of exploring, each state of most games leads to a later one.
            return ~sinks
        if len(self) > SCIPY_SIZE and not repays_scipy(SHALLOW * len(self.targets)):
            near = sinks.copy()
            for _ in range(SHALLOW):
                near[self.sources[near[self.targets]]] = True
            if near.all():
                return ~sinks
        origins = self.component[self.sources]
        leaky = np.zeros(len(self), bool)
        leaky[origins[origins != self.component[self.targets]]] = True
        return leaky[self.component]

    @cached_property
    def reachable(self) -> np.ndarray:
        met = np.zeros(len(self), bool)
        met[self.targets[self.targets > self.sources]] = met[list(self.start)] = True
        # In the order of exploring, an earlier state leads to each.
        return met if met.all() else reach(self.offsets, self.targets, list(self.start))

    @property
    def trapped(self) -> np.ndarray:
        return ~self.transient & ~self.ended

    def reaching(self, goals: np.ndarray) -> np.ndarray:
        """Return the mask of the states from which one of the goals can be reached."""
        if not goals.any():
            return goals
        backwards = self.sources[np.argsort(self.targets, kind="stable")]
        return reach(row_offsets(self.targets, len(self)), backwards, np.flatnonzero(goals).tolist())

    def moves_from(self, states: np.ndarray) -> np.ndarray:
        return np.flatnonzero(states[self.sources])

    def probabilities(self, moves: np.ndarray) -> list[Scalar]:
        return list(map(divide, self.weights[moves].tolist(), self.totals[self.sources[moves]].tolist()))

    def merged_moves(self, state: int) -> list[tuple[int, Scalar, dict[str, Scalar]]]:
        """Return a state's moves as (target, probability, non-zero costs), with identical moves added up."""
        first, last = self.offsets[state : state + 2].tolist()
        columns = [[c.amounts[code] for code in c.codes[first:last].tolist()] for c in self.costs.values()]
        merged: dict[tuple, Scalar] = {}
        for weight, *key in zip(
            self.weights[first:last].tolist(), self.targets[first:last].tolist(), *columns, strict=True
        ):
            merged[tuple(key)] = merged.get(tuple(key), 0) + weight
        total = self.totals.item(state)
        return [
            (
                target,
                divide(weight, total),
                {name: a for name, a in zip(self.costs, amounts, strict=True) if a},
            )
            for (target, *amounts), weight in merged.items()
        ]

    def cost(self, name: str | None) -> Cost:
        """Return a named cost, or for None the count of steps."""
        return Cost(np.zeros(len(self.targets), np.int8), (1,)) if name is None else self.costs[name]

    def select(self, rows: np.ndarray, keep: np.ndarray, renumber: np.ndarray) -> Table:
        """Return the table of these rows, in order, with only the moves that `keep` marks and targets renumbered."""
        moves, offsets = entries_of(self.offsets, rows)
        offsets = row_offsets(entry_rows(offsets)[keep[moves]], len(rows))
        start: dict[int, Scalar] = {}
        for state, share in self.start.items():
            start[int(renumber[state])] = start.get(int(renumber[state]), 0) + share
        table = self._part(rows, moves[keep[moves]], offsets)
        return replace(table, targets=renumber[table.targets], start=start)

    def rows(self, rows: np.ndarray) -> Table:
        """Return the table of these rows, which may repeat, with the same targets and start."""
        return self._part(rows, *entries_of(self.offsets, rows))

    def _part(self, rows: np.ndarray, moves: np.ndarray, offsets: np.ndarray) -> Table:
        return Table(
            offsets,
            self.targets[moves],
            self.weights[moves],
            self.totals[rows],
            self.ended[rows],
            self.start,
            {name: replace(cost, codes=cost.codes[moves]) for name, cost in self.costs.items()},
            self.doob and DoobTransform(self.doob.weights[moves], self.doob.totals[rows], self.doob.heights[rows]),
            self.conditioned,
        )

    def standalone(self) -> Table:
        """Return the same game without its Doob transform, and with whole weights, which the solvers need."""
        if self.doob is None:
            return self
        chances, bounds = self.probabilities(np.arange(len(self.targets))), self.offsets.tolist()
        rows = [whole_weights(chances[bounds[i] : bounds[i + 1]]) for i in range(len(self))]
        both = packed([weight for weights, _ in rows for weight in weights] + [total for _, total in rows])
        return replace(self, weights=both[: len(chances)], totals=both[len(chances) :], doob=None)


def stuck(sources: np.ndarray, targets: np.ndarray, size: int) -> np.ndarray:
    """Return the mask of the states with no move to another."""
    mask = np.ones(size, bool)
    mask[sources[sources != targets]] = False
    return mask


def whole_weights(chances: list[Scalar]) -> tuple[list[Scalar], int]:
    """Return the chances times their least common denominator, and that denominator."""
    common = math.lcm(*(int(p.denominator) for p in chances if type(p) is not Ratio))
    return [p * common if type(p) is Ratio else int((p * common).numerator) for p in chances], common
