"""Vectors of long fractions, kept over one denominator because every reduction costs a gcd."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpz

from chains._base.progress import Progress
from chains._numbers.ratio import Number, Scalar, divide
from chains._solvers.matrix import dot, has_symbols, largest, objects

SHORT_BITS = 500
"""A gcd of this length costs no more than the call that asks for it."""


@dataclass(frozen=True, eq=False)
class Vector:
    """The scalars tops[i] / bottom. Unless `bottom` is 1, the tops are integers."""

    tops: np.ndarray
    bottom: Number = 1

    def __getitem__(self, row: int) -> Scalar:
        return divide(self.tops.item(row), self.bottom)

    @cached_property
    def values(self) -> list[Scalar]:
        if self.bottom == 1:
            return [fmpq(top) if type(top) in (int, fmpz) else top for top in self.tops.tolist()]
        values: list[Scalar] = []
        with Progress("Reducing") as progress:
            for first in range(0, len(self.tops), 256):
                values += [fmpq(top, self.bottom) for top in self.tops[first : first + 256].tolist()]
                progress.update(f"{len(values)} of {len(self.tops)} values")
        return values

    def dot(self, other: np.ndarray) -> Scalar:
        if object not in (self.tops.dtype, other.dtype) and largest(self.tops) * largest(other) * len(other) < 2**63:
            return divide(int(self.tops @ other), self.bottom)
        left, right = self._gathered(), Vector(other)._gathered()
        return divide(dot(left.tops.tolist(), right.tops.tolist()), left.bottom * right.bottom)

    def _gathered(self) -> Vector:
        """Return the vector over one denominator if its denominators are long and much alike, or else unchanged."""
        if self.bottom != 1 or self.tops.dtype != object or has_symbols(self.tops):
            return self
        bottoms = [value.denominator for value in self.tops]
        longest = max(bottom.bit_length() for bottom in bottoms)
        if longest <= SHORT_BITS:
            return self
        common = fmpz(1)
        for bottom in sorted(bottoms, reverse=True):
            if common % bottom:
                common = common.lcm(bottom)
                if common.bit_length() > 2 * longest:
                    return self
        tops = [value.numerator * (common // bottom) for value, bottom in zip(self.tops, bottoms, strict=True)]
        return Vector(objects(tops), common)
