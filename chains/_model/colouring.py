"""Colour refinement in bulk, by which hashes propose the groups of a large chain, and the exact check of those groups.

States that may be lumped always get one colour. Others may too, but the check then fails.
"""

from typing import NamedTuple

import numpy as np

from chains._base.progress import Progress
from chains._solvers.components import distances_to
from chains._solvers.matrix import by_row, entries_of, row_offsets, summed
from chains._solvers.quotient import in_proportion, reciprocals, scramble

MOST_PASSES, ROUNDS_PER_PASS = 40, 4


class Moves(NamedTuple):
    """Moves in the order of their sources, with weights in machine integers. Each state has a total."""

    sources: np.ndarray
    targets: np.ndarray
    prices: np.ndarray
    weights: np.ndarray
    totals: np.ndarray


def proposed_groups(moves: Moves, group: np.ndarray) -> np.ndarray:
    """Return groups within these, which part no states that may be lumped.

    A difference between states spreads only one move a round. So each pass also colours the states by their distance
    to those that were last split off, which carries it all the way.
    """
    size = len(group)
    offsets = row_offsets(moves.sources, size)
    shares = moves.weights.astype(np.uint64) * reciprocals(moves.totals)[moves.sources]
    shares *= scramble(moves.prices.astype(np.uint64)) | np.uint64(1)
    distances, before = distances_to(offsets, moves.targets), np.zeros(size, np.int64)
    with Progress("Lumping") as progress:
        for _ in range(MOST_PASSES):
            split_off = 2 * np.bincount(group)[group] <= np.bincount(before)[before]
            colours = scramble(group.astype(np.uint64)) + distances(split_off).astype(np.uint64)
            for _ in range(ROUNDS_PER_PASS):
                colours = scramble(colours)
                colours = scramble(colours) + by_row(np.add, shares * colours[moves.targets], offsets)
            # The old group is part of the key, so that hashes which clash cannot join what is known to differ.
            colours = colours // np.uint64(2 * size) * np.uint64(size)
            before, group = group, np.unique(colours + group.astype(np.uint64), return_inverse=True)[1]
            if group.max() in (before.max(), size - 1):
                break
            progress.update(f"{group.max() + 1:,} groups")
    return group


def is_stable(moves: Moves, group: np.ndarray) -> bool:
    """Tell whether all states of a group move with equal probability to each group at each price."""
    size, keys = len(group), group[moves.targets]
    if moves.prices.any():
        keys = np.unique(moves.prices * size + keys, return_inverse=True)[1]
    rows, keys, weights = summed(moves.sources, keys, moves.weights, keys.max(initial=0) + 1)
    offsets, leader = row_offsets(rows, size), np.unique(group, return_index=True)[1][group]
    twins, twin_offsets = entries_of(offsets, leader)
    return (
        np.array_equal(twin_offsets, offsets)
        and np.array_equal(keys, keys[twins])
        and in_proportion(weights, moves.totals[rows], weights[twins], moves.totals[leader[rows]])
    )
