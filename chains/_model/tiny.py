"""The solving of a tiny game straight from its table, since any look at its structure would take longer."""

from collections.abc import Sequence
from itertools import accumulate

from flint import fmpq_mat, fmpz_mat

from chains._model.table import Table
from chains._numbers.ratio import Scalar
from chains._solvers.block import TINY

FEW_MOVES = 400


def is_tiny(table: Table) -> bool:
    return len(table) <= TINY and len(table.targets) <= FEW_MOVES and table.weights.dtype != object


def expected_gain(table: Table, gains: Sequence[Scalar]) -> Scalar | None:
    """Return the expected sum of a number for each move, or None if a trap makes the system singular."""
    offsets, targets, weights = table.offsets.tolist(), table.targets.tolist(), table.weights.tolist()
    playing = (~table.ended).tolist()
    *number, size = accumulate(playing, initial=0)
    entries = [0] * size**2
    sides: list[Scalar] = []
    for state, total in enumerate(table.totals.tolist()):
        if playing[state]:
            if offsets[state] == offsets[state + 1]:
                return None
            row = number[state] * size
            side: Scalar = 0
            entries[row + number[state]] = total
            for move in range(offsets[state], offsets[state + 1]):
                side += weights[move] * gains[move]
                if playing[target := targets[move]]:
                    entries[row + number[target]] -= weights[move]
            sides.append(side)
    try:
        values = fmpq_mat(fmpz_mat(size, size, entries)).solve(fmpq_mat(size, 1, sides))
    except ZeroDivisionError:
        return None
    return sum(share * values[number[state], 0] for state, share in table.start.items() if playing[state])
