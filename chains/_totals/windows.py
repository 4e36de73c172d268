"""A quantile where every move takes long, as with costs in cents: many times are then worked out at once.

F[i](t), the chance of finishing from node i within time t, is the mean of F[j](t - delay) over its moves. So a window
as wide as the shortest delay depends only on earlier ones. Values are integers rounded down, and each window adds
under one unit to what they may have lost.
"""

import numpy as np
from flint import fmpq
from numpy.lib.stride_tricks import sliding_window_view

from chains._base.progress import Progress
from chains._numbers.ratio import rational_value
from chains._totals.first_passage import FirstPassage

WORD_BITS, LEAST_BITS = 62, 36
NARROWEST, WIDEST, WINDOWS_KEPT = 4, 2**14, 64
MAX_KEPT, MAX_WORK, BATCH_OVERHEAD = 3 * 10**7, 4 * 10**9, 1500
"""In entries of an array. Setting out on one batch of one window costs as much as so many."""


def windowed_crossing(passage: FirstPassage, level: fmpq) -> int | None:
    """Return the time at which the mass goes from strictly below the level to strictly above, or None if unsure."""
    if not (base := passage.base):
        return None
    end, past = passage.size - 1, passage.longest_delay
    width = min([WIDEST, MAX_KEPT // len(passage.edges), *(delay for _, j, delay, _ in passage.edges if j != end)])
    one, length = 1 << max(WORD_BITS - base.bit_length(), 0), 2 * past + WINDOWS_KEPT * width
    if width < NARROWEST or one < 2**LEAST_BITS or length * passage.size > MAX_KEPT:
        return None
    batches = _batches(passage, base, length)
    goal, values = level * one, np.zeros((passage.size, length), np.int64)
    values[end, past:] = one
    windows = sliding_window_view(values.ravel(), width)
    now, threshold = past, int(goal.floor())  # column `now` is the time count * width
    with Progress("Finding a quantile") as progress:
        for count in range(MAX_WORK // (len(passage.edges) * width + len(batches) * BATCH_OVERHEAD)):
            if now + width > length:
                values[:, :past], now = values[:, now - past : now].copy(), past
                progress.update(f"at {count * width:,}")
            for nodes, places, weights in batches:
                values[nodes, now : now + width] = np.einsum("im,imt->it", weights, windows[places + now]) // base
            if values[0, now + width - 1] > threshold:
                offset = int(np.argmax(values[0, now : now + width] > threshold))
                below = int(values[0, now + offset - 1]) + count + 1 < goal
                return count * width + offset - 1 if below else None  # FirstPassage adds a tick to the last move
            now += width
    return None


def _batches(passage: FirstPassage, base: int, length: int) -> list[tuple[np.ndarray, ...]]:
    """Return batches of nodes with equally many moves, each move with its weight and where it reads at column 0."""
    moves: dict[int, list[tuple[int, int]]] = {}
    for i, j, delay, chance in passage.edges:
        moves.setdefault(i, []).append((j * length - delay, int(rational_value(chance) * base)))
    alike: dict[int, list[int]] = {}
    for i, own in moves.items():
        alike.setdefault(len(own), []).append(i)
    return [(np.array(nodes), *np.array([moves[i] for i in nodes]).transpose(2, 0, 1)) for nodes in alike.values()]
