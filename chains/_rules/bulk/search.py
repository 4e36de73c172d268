"""Breadth-first search, a block of the queue at a time.

A thin game, such as a walk along a line, has only a few states in its queue. But their sequence soon falls into a
pattern, so the block is filled with a guess at how it goes on. The moves then show how far the guess was right, and
only that part is kept. So the states are numbered exactly as plain play numbers them.
"""

from collections.abc import Hashable

import numpy as np
from flint import fmpq

from chains._base.limits import Limits
from chains._base.progress import Progress
from chains._model.guard import CROWDED, Guard
from chains._model.rows import weigh_moves
from chains._model.table import Cost, Table, stuck
from chains._rules.bulk.arrays import LARGEST, Unsure
from chains._rules.bulk.moves import BulkRules, Moves
from chains._rules.bulk.states import Numbering, PackedStates, Wrap
from chains._solvers.matrix import entry_rows

BLOCK_MOVES = 2**17
"""About as many as fit in the processor's cache."""
LONGEST_PERIOD, TRIED_PERIODS = 128, 4
FREE_ROUNDS, MOVES_PER_ROUND = 200, 80
"""A round costs what plain play takes for so many moves. A search that falls behind that pace is given up."""


class Search:
    """A breadth-first search, whose first `done` states have had their moves listed. The others are the queue."""

    def __init__(self, rules: BulkRules, start: Hashable, wrap: Wrap) -> None:
        if np.abs(np.array(start, object, ndmin=1)).max() >= LARGEST:
            raise Unsure
        self.rules, self.wrap, self.numbering = rules, wrap, Numbering(_column(start))
        self.done = self.made = 0
        self._blocks: list[tuple[np.ndarray, ...]] = []

    @property
    def states(self) -> PackedStates:
        return PackedStates(self.numbering.states, self.wrap)

    def run(self, limits: Limits) -> None:
        size, rounds, crowded = 1, 0, CROWDED * limits.moves
        with Progress("Exploring") as progress:
            guard = Guard(limits, progress)
            while self.done < self.numbering.count:
                rounds += 1
                if size == 0 or rounds > FREE_ROUNDS + self.made / MOVES_PER_ROUND:
                    raise Unsure
                block = self._next_block(size)
                try:
                    moves = self.rules.moves(block)
                except Unsure:  # perhaps only for a wrong guess, or for too many moves at once
                    size = block.shape[1] // 2
                    continue
                kept = self._record(block, moves, guard)
                size = max(min(4 * kept, BLOCK_MOVES * block.shape[1] // (len(moves.rows) + 1)), 1)
                if self.made > crowded:
                    crowded = self.made * 1.25
                    guard.look_ahead(self.states, self.done, self.made, self._count_moves)

    def _next_block(self, size: int) -> np.ndarray:
        states = self.numbering.states
        queue = states[:, self.done : self.done + size]
        waiting = queue.shape[1]
        if waiting == size or waiting > LONGEST_PERIOD or not (period := _period(states, waiting)):
            return queue
        last = states[:, None, -period:]
        shifts = last - states[:, None, -2 * period : -period]
        repeats = -((waiting - size) // period)
        if int(np.abs(last).max()) + repeats * int(np.abs(shifts).max()) >= LARGEST:
            return queue
        guess = last + shifts * np.arange(1, repeats + 1)[:, None]
        return np.hstack((queue, guess.reshape(len(states), -1)))[:, :size]

    def _record(self, block: np.ndarray, moves: Moves, guard: Guard) -> int:
        """Keep the moves of the block's states, as far as those were guessed right, and return how many states."""
        numbering, rows, kept = self.numbering, moves.rows, block.shape[1]
        keys, met = numbering.keys(moves.targets), numbering.count
        finders = numbering.finders(keys)
        if kept > (waiting := met - self.done):
            # A guess is right if it is the next new state, and is found from a state before it.
            firsts = finders[: kept - waiting]
            places = waiting + np.arange(len(firsts))
            right = (moves.targets[:, firsts] == block[:, places]).all(axis=0) & (rows[firsts] < places)
            kept = waiting + int(np.argmin(np.append(right, False)))
            rows = rows[: np.searchsorted(rows, kept)]
            finders = finders[finders < len(rows)]
        numbering.add(moves.targets.take(finders, axis=1), keys[finders])
        if numbering.count > guard.limits.states:  # as plain play sees it, on meeting the first state too many
            most = int(guard.limits.states)
            guard.check(self.states.among(slice(1)), self.made + int(finders[most - met]))
            guard.check(self.states.among(slice(most + 1)), 0)
        self.done, self.made = self.done + kept, self.made + len(rows)
        guard.check(self.states, self.made)
        counts, targets = np.bincount(rows, minlength=kept), numbering.numbers(keys[: len(rows)])
        self._blocks.append((moves.ended[:kept], counts, targets, moves.labels[:, : len(rows)]))
        return kept

    def _count_moves(self, state: Hashable, most: int) -> int:
        return min(len(self.rules.moves(_column(state)).rows), most)

    def table(self, normalise: bool) -> Table:
        ended, counts, targets, labels = (np.concatenate(parts, axis=-1) for parts in zip(*self._blocks, strict=True))
        self._blocks.clear()
        game, offsets = self.rules.game, np.concatenate(([0], np.cumsum(counts)))
        rules, tops, bottoms, *amounts = labels
        weights, totals = weigh_moves(tops.astype(np.int64), bottoms.astype(np.int64), offsets, self.states, normalise)
        costs = {}
        if game.costs:  # in the order in which they are first charged
            for name in dict.fromkeys(name for rule in _distinct(rules)[0] for name in game.moves[rules[rule]].costs):
                place = 2 * game.costs.index(name)
                costs[name] = _cost(*amounts[place : place + 2])
        ended = stuck(entry_rows(offsets), targets, len(totals)) if game.until is None else ended
        return Table(offsets, targets, weights, totals, ended, {0: 1}, costs)


def _column(state: Hashable) -> np.ndarray:
    return np.array(state, np.int64).reshape(-1, 1)


def _period(states: np.ndarray, waiting: int) -> int | None:
    """Return a p such that, of late, every p-th state has moved on by equal steps."""
    periods = np.arange(1, min(LONGEST_PERIOD, (states.shape[1] - 2 * waiting) // 4) + 1)
    last = states[:, -1:]
    steady = last - states[:, -1 - periods] == states[:, -1 - periods] - states[:, -1 - 2 * periods]
    for period in periods[steady.all(axis=0)][:TRIED_PERIODS].tolist():
        recent = states[:, -4 * period - 2 * waiting :]
        steps = recent[:, period:] - recent[:, :-period]
        if np.array_equal(steps[:, period:], steps[:, :-period]):
            return period
    return None


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each distinct value first occurs, in that order, and which of them each value is."""
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order)[codes]


def _cost(tops: np.ndarray, bottoms: np.ndarray) -> Cost:
    tops, bottoms = np.insert(tops, 0, 0), np.insert(bottoms, 0, 1)  # the code 0 stands for no charge
    firsts, codes = _distinct(tops)
    if (bottoms != 1).any():
        firsts, codes = _distinct(codes + len(firsts) * _distinct(bottoms)[1])
    pairs = zip(tops[firsts].tolist(), bottoms[firsts].tolist(), strict=True)
    return Cost(codes[1:].astype(np.int32), tuple(top if bottom == 1 else fmpq(top, bottom) for top, bottom in pairs))
