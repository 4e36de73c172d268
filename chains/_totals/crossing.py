"""The first time at which the finished mass passes a level, from integer bounds that enclose it.

Exact masses gain digits at every step. Bounds of fixed length nearly always settle the answer, and say so
when they do not.
"""

from itertools import pairwise
from typing import Any

from flint import fmpq, fmpz_mat

from chains._base.errors import TooLarge
from chains._base.progress import Progress
from chains._numbers.ratio import rational_value
from chains._totals.first_passage import FirstPassage
from chains._totals.windows import windowed_crossing

BITS = 120
MAX_SQUARED_SIZE = 400
MAX_MOVE_STEPS = 3 * 10**8
MAX_BITS = 2**14
MAX_DOUBLINGS = 3500
MAX_CLOSENESS, MAX_HELD_BITS = 2**19, 2 * 10**9
FIRST_STEPS = 200
"""Most quantiles are found within so many values, before any other way is worth setting up."""


def bounded_crossing(passage: FirstPassage, level: fmpq, whole: fmpq) -> int | None:
    """Return the time at which the mass goes from strictly below the level to strictly above; None if too close.

    `whole` is above the level, and no more than the mass that arrives in the end.
    """
    may_square = passage.ticking_size() <= MAX_SQUARED_SIZE
    patience = (2000 + 10 * passage.size) if may_square else MAX_MOVE_STEPS // (passage.loss + 500)
    closeness = int((1 / min(level, whole - level)).ceil().bit_length())
    if (
        closeness * (passage.ticking_size() ** 2 if may_square else passage.loss) > MAX_HELD_BITS
        or closeness > MAX_CLOSENESS
    ):
        raise TooLarge(
            f"That level is within 2^-{closeness - 1:,} of an end of the distribution, too close to work with."
        )
    bits = BITS + max(closeness, min(level.q.bit_length(), MAX_BITS // 4))
    goal, low = level * 2**bits, 0
    with Progress("Finding a quantile") as progress:
        for count, (time, mass, _) in enumerate(passage.from_below(bits), 1):
            if low + mass + count * passage.loss >= goal:
                return time if low + mass > goal else None
            low += rational_value(mass)
            progress.update(f"at {time:,}")
            if count == FIRST_STEPS and not may_square and (found := windowed_crossing(passage, level)) is not None:
                return found
            if count > patience:
                break
        else:
            return None
    if not may_square:
        raise TooLarge(
            f"The quantile lies more than {patience:,} values out, too far to step to. There is no such "
            f"limit for up to {MAX_SQUARED_SIZE} states with small whole costs. `sample` may give an estimate."
        )
    spare = 2 * (bits - closeness)
    while spare <= MAX_BITS:
        if (found := _by_squaring(passage, level, closeness + spare, spare)) is not None:
            return found
        spare *= 4
    return None


def _by_squaring(passage: FirstPassage, level: fmpq, bits: int, spare: int) -> int | None:
    """Double the time until the level is passed, then bisect. Each doubling uses up one of the spare bits."""
    powers, end, goal = [passage.ticking_matrix(1 << bits)], passage.size - 1, level * 2**bits
    with Progress("Finding a quantile") as progress:
        while powers[-1][0, end] <= goal:
            if len(powers) > MAX_DOUBLINGS:
                raise TooLarge(f"The quantile lies more than 2^{MAX_DOUBLINGS} values out, too far to find.")
            if len(powers) > spare - 64:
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


def binned_masses(passage: FirstPassage, doublings: int, count: int) -> list[float]:
    """Return the mass that arrives in each of the first runs of 2**doublings times, for drawing."""
    bits = BITS + doublings
    power, size = passage.ticking_matrix(1 << bits), passage.ticking_size()
    for _ in range(doublings):
        power = _product(power, power, bits)
    mass, arrived = fmpz_mat(1, size, [1 << bits] + [0] * (size - 1)), [0]
    for _ in range(count):
        mass = _product(mass, power, bits)
        arrived.append(int(mass[0, passage.size - 1]))
    return [(after - before) / 2**bits for before, after in pairwise(arrived)]


def _product(left: Any, right: Any, bits: int) -> Any:
    return fmpz_mat(left.nrows(), right.ncols(), [entry >> bits for entry in (left * right).entries()])
