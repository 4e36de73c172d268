"""Exact solutions from a float solver, by iterative refinement against exact integer residuals.

Each round yields some more bits of every unknown. Now and then the bits so far are read as fractions over one
denominator, and those are accepted only if A x = b holds in integers.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpz, fmpz_mat

from chains._exact.ratio import Scalar
from chains._progress import Progress
from chains._solve.matrix import Matrix, objects
from chains._solve.propose import Proposer

GUARD_BITS = 12
"""A fraction is believed when it is this much shorter than chance would give."""


class Diverged(Exception):
    """The floats are not accurate enough for this system."""


@dataclass(frozen=True)
class Solution:
    tops: np.ndarray
    bottom: fmpz

    def __getitem__(self, row: int) -> Scalar:
        return fmpq(self.tops[row], self.bottom)

    def values(self) -> list[Scalar]:
        return [fmpq(top, self.bottom) for top in self.tops]


def lift(matrix: Matrix, proposer: Proposer, side: np.ndarray, max_bits: float = math.inf) -> Solution | None:
    """The solution of A x = side, for integers. None if floats fail, or if it is longer than `max_bits`."""
    if not side.any():
        return Solution(objects([fmpz(0)] * len(matrix)), fmpz(1))
    hadamard = sum(d.bit_length() + 1 for d in matrix.diagonal.tolist())
    enough = 2 * min(hadamard, max_bits) + 4 * GUARD_BITS
    rounds: list[np.ndarray] = []
    next_try = 1
    try:
        with Progress("Solving") as progress, np.errstate(all="ignore"):
            for digits, places in _refine(matrix, proposer, side):
                rounds.append(digits)
                if places < min(next_try, enough):
                    continue
                progress.update(f"{places * 3 // 10} digits of {len(matrix)} values")
                solution = _reconstruct(rounds, proposer.bits, places)
                if solution and (matrix.times(solution.tops) == side.astype(object) * solution.bottom).all():
                    return solution
                if places >= enough:
                    break
                next_try = places * 9 // 8 + 1
    except (Diverged, OverflowError):
        pass
    return None


def _refine(matrix: Matrix, proposer: Proposer, side: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """The next digit of every unknown, base 2**bits, and how many binary places that makes."""
    bits = proposer.bits
    small = matrix.weights.dtype != object
    weights = matrix.sparse(matrix.weights) if small else None
    diagonal = matrix.diagonal if small else matrix.diagonal.astype(object)
    scale = max(int(np.abs(side).max()).bit_length() - 60, 0)
    guess = proposer.solve((side / (diagonal.astype(object) << scale if scale else diagonal)).astype(float))
    if not np.isfinite(guess).all():
        raise Diverged
    # Scaled by 2**-shift the solution is below 1, so that every round is alike.
    shift = max(scale + math.frexp(np.abs(guess).max())[1], 0)
    share = np.ldexp(guess, scale - shift)
    residual, places = side.astype(object) if shift > bits or not small else side, -shift
    while True:
        if not np.abs(share).max() < 64:
            raise Diverged
        digits = np.rint(share * 2.0**bits).astype(np.int64)
        places += bits
        raised = min(max(places, 0), bits)
        if residual.dtype == object:
            residual = (residual << raised) - (matrix.times(digits.astype(object)) << max(-places, 0))
            if small and places >= 0:
                residual = residual.astype(np.int64)
        else:  # terms may wrap around, but the true difference is small, so it comes out right
            residual = (residual << raised) - diagonal * digits + weights @ digits
        yield digits, places
        divisor = diagonal.astype(object) << -places if places < 0 else diagonal
        share = proposer.solve((residual / divisor).astype(float))


def _reconstruct(rounds: list[np.ndarray], bits: int, places: int) -> Solution | None:
    """Fractions over one denominator that agree with the digits, if short ones exist."""
    size = len(rounds[0])
    sample = slice(None, None, max(size // 4, 1))
    bottom = _denominator(_join([digits[sample] for digits in rounds], bits), places, fmpz(1))
    if bottom is None:
        return None
    fixed = _join(rounds, bits)
    bottom = _denominator(fixed[:: max(size // 64, 1)], places, bottom)
    while bottom is not None:
        # Digits beyond the length of the denominator no longer matter.
        spare = max(places - bottom.bit_length() - 4 * GUARD_BITS, 0)
        point = places - spare
        scaled = (fixed >> spare) * bottom
        tops = (scaled + (fmpz(1) << (point - 1))) >> point
        misses = np.flatnonzero(np.abs(scaled - (tops << point)) > bottom * 128)
        if not len(misses):
            return Solution(tops, bottom)
        wider = _denominator(fixed[misses[:: max(len(misses) // 8, 1)]], places, bottom)
        bottom = None if wider == bottom else wider
    return None


def _denominator(fixed: np.ndarray, places: int, bottom: fmpz) -> fmpz | None:
    """The least multiple of `bottom` that makes nearly whole numbers of these multiples of 2**-places."""
    one = fmpz(1) << places
    for value in fixed:
        rest = value * bottom % one
        if min(rest, one - rest) > bottom * 64:
            bottom *= abs(fmpz_mat([[one, 0], [rest, bottom]]).lll()[0, 1]) // bottom
            if not bottom or 2 * bottom.bit_length() + GUARD_BITS > places:
                return None
    return bottom


def _join(rounds: list[np.ndarray], bits: int) -> np.ndarray:
    """Each unknown's signed digits as one integer. Carrying first lets the bytes be read in one call."""
    width, size = bits // 8, len(rounds[0])
    digits = np.array(rounds[::-1], "<i8")
    if len(rounds) == 1:
        return objects(list(map(fmpz, digits[0].tolist())))
    for place in range(len(rounds) - 1):
        digits[place + 1] += digits[place] >> bits
    octets = np.ascontiguousarray(digits.T).view(np.uint8).reshape(size, -1, 8)
    joined = np.hstack((octets[:, :-1, :width].reshape(size, -1), octets[:, -1]))
    data, length = joined.tobytes(), joined.shape[1]
    return objects(
        [
            fmpz(int.from_bytes(data[i : i + length], "little", signed=True))
            for i in range(0, len(data), length)
        ]
    )
