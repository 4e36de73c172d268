"""Rational reconstruction, which reads candidate fractions from the leading binary digits of many unknowns."""

from dataclasses import dataclass

import numpy as np
from flint import fmpz, fmpz_mat

from chains._solvers.matrix import objects
from chains._solvers.vector import Vector

GUARD_BITS = 12
"""A fraction is believed when it is this much shorter than chance would give."""
LARGEST_SHARE = 64
"""The bound on a digit, as a multiple of the base; so also on the error, in units of the last place."""
JOINED_AT_ONCE = 2**16


@dataclass(frozen=True)
class Digits:
    """The digits so far. Each round has a signed digit of every unknown, base 2**bits, and the last has the unit
    2**-places.
    """

    rounds: list[np.ndarray]
    bits: int
    places: int

    def as_fractions(self, likely: fmpz) -> Vector | None:
        """Return fractions over one multiple of `likely` that agree with the digits, if short ones exist."""
        size = len(self.rounds[0])
        bottom: fmpz | None = likely
        for sample in (slice(0, 1), slice(None, None, max(size // 16, 1))):
            bottom = bottom and self._denominator(sample, bottom, likely)
        if not bottom:
            return None
        tops, pending = np.zeros(size, object), np.arange(size)
        while True:
            tops[pending], near = self._numerators(pending, bottom)
            pending = pending[~near]
            if not len(pending):
                return Vector(tops, bottom)
            wider = self._denominator(pending[:: max(len(pending) // 16, 1)], bottom, likely)
            if wider is None or wider == bottom:
                return None
            tops, bottom = tops * (wider // bottom), wider

    def _denominator(self, sample: slice | np.ndarray, bottom: fmpz, likely: fmpz) -> fmpz | None:
        """Return the least multiple of `bottom` that makes nearly whole numbers of these unknowns."""
        one = fmpz(1) << self.places
        for value in _joined(self.rounds, sample, self.bits):
            rest = value * bottom % one
            if min(rest, one - rest) > bottom * LARGEST_SHARE:
                bottom *= abs(fmpz_mat([[one, 0], [rest, bottom]]).lll()[0, 1]) // bottom
                if not bottom or 2 * bottom.bit_length() - likely.bit_length() + GUARD_BITS > self.places:
                    return None
        return bottom

    def _numerators(self, unknowns: np.ndarray, bottom: fmpz) -> tuple[np.ndarray, np.ndarray]:
        """Return the nearest numerators, and whether each is near enough."""
        # Digits beyond the length of the denominator no longer matter.
        spare = max(self.places - bottom.bit_length() - 4 * GUARD_BITS, 0) // self.bits
        rounds, point = self.rounds[: max(len(self.rounds) - spare, 1)], self.places
        point -= self.bits * (len(self.rounds) - len(rounds))
        half, slack = fmpz(1) << (point - 1), bottom * 2 * LARGEST_SHARE
        size, step = len(unknowns), max(JOINED_AT_ONCE // len(rounds), 256)
        tops, near = np.empty(size, object), np.empty(size, bool)
        for part in (slice(first, first + step) for first in range(0, size, step)):
            scaled = _joined(rounds, unknowns[part], self.bits) * bottom
            tops[part] = (scaled + half) >> point
            near[part] = np.abs(scaled - (tops[part] << point)) <= slack
        return tops, near


def _joined(rounds: list[np.ndarray], unknowns: slice | np.ndarray, bits: int) -> np.ndarray:
    """Return each unknown's signed digits as one integer. Carrying first lets the bytes be read in one call."""
    digits = np.array([digits[unknowns] for digits in reversed(rounds)], "<i8")
    if len(rounds) == 1:
        return objects(list(map(fmpz, digits[0].tolist())))
    _carry(digits, bits)
    lower = np.ascontiguousarray(digits[:-1].T).view(_low_bytes(bits))["low"]
    octets = np.ascontiguousarray(lower).view(np.uint8)
    joined = np.hstack((octets, digits[-1, :, None].view(np.uint8)))
    data, length = joined.tobytes(), joined.shape[1]
    return objects(
        [fmpz(int.from_bytes(data[i : i + length], "little", signed=True)) for i in range(0, len(data), length)]
    )


def _low_bytes(bits: int) -> np.dtype:
    return np.dtype({"names": ["low"], "formats": [f"V{bits // 8}"], "itemsize": 8})


def _carry(digits: np.ndarray, bits: int) -> None:
    """Leave the excess of each digit in the next. A few passes over all of them usually suffice."""
    for _ in range(3):
        excess = digits[:-1] >> bits
        if not excess.any():
            return
        digits[:-1] &= (1 << bits) - 1
        digits[1:] += excess
    for place in range(len(digits) - 1):
        digits[place + 1] += digits[place] >> bits
