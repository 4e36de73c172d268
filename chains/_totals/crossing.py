"""The first time at which the finished mass passes a level, from integer bounds that enclose it.

Exact masses gain digits at every step. Bounds of fixed length nearly always settle the answer, and say so
when they do not.
"""

from typing import Any

from flint import fmpq, fmpz_mat

from chains._errors import TooLarge
from chains._progress import Progress
from chains._totals.clock import Clock

BITS = 120
MAX_SQUARED_SIZE = 400
MAX_MOVE_STEPS = 10**9
MAX_BITS = 2**14


def bounded_crossing(clock: Clock, level: fmpq) -> int | None:
    """The time at which the mass goes from strictly below the level to strictly above; None if too close."""
    may_square = clock.ticking_size() <= MAX_SQUARED_SIZE
    patience = (2000 + 10 * clock.size) if may_square else MAX_MOVE_STEPS // (clock.loss + 100)
    goal, low = level * 2**BITS, 0
    with Progress("Finding a quantile") as progress:
        for count, (time, mass, _) in enumerate(clock.from_below(BITS), 1):
            if low + mass + count * clock.loss >= goal:
                return time if low + mass > goal else None
            low += mass
            progress.update(f"at {time:,}")
            if count > patience:
                break
        else:
            return None
    if not may_square:
        raise TooLarge(
            f"The quantile lies beyond {time:,}, too far to step to with {clock.size:,} states. "
            f"Chains of up to {MAX_SQUARED_SIZE} states have no such limit: try `lump()` first."
        )
    bits = 256
    while bits <= MAX_BITS:
        if (found := _by_squaring(clock, level, bits)) is not None:
            return found
        bits *= 4
    return None


def _by_squaring(clock: Clock, level: fmpq, bits: int) -> int | None:
    """Double the time until the level is passed, then bisect."""
    powers, end, goal = [clock.ticking_matrix(bits)], clock.size - 1, level * 2**bits
    with Progress("Finding a quantile") as progress:
        while powers[-1][0, end] <= goal:
            if len(powers) > bits - 64:
                return None
            powers.append(_product(powers[-1], powers[-1], bits))
            progress.update(f"beyond 2^{len(powers) - 2}")
    size = powers[0].nrows()
    mass, ticks = fmpz_mat(1, size, [1 << bits] + [0] * (size - 1)), 0
    for doubling in reversed(range(len(powers))):
        later = _product(mass, powers[doubling], bits)
        if later[0, end] <= goal:
            mass, ticks = later, ticks + (1 << doubling)
    # A row loses under `size` units in each product, and a squaring doubles what was lost before.
    lost = 4 * size * (ticks + 1)
    passed = _product(mass, powers[0], bits)[0, end] > goal
    return ticks if passed and mass[0, end] + lost < goal else None


def _product(left: Any, right: Any, bits: int) -> Any:
    return fmpz_mat(left.nrows(), right.ncols(), [entry >> bits for entry in (left * right).entries()])
