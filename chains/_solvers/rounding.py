"""The solving of a system whose solution has a small denominator, by rounding one float solution and checking it."""

import math
from fractions import Fraction

import numpy as np

from chains._solvers import floats
from chains._solvers.matrix import Matrix, by_row
from chains._solvers.vector import Vector

ITERATIONS = 60
ERRORS = (2.0**-40, 2.0**-32, 2.0**-24)
"""What the floats may be good for, beside the largest unknown. The longer a walk lasts, the worse they are."""


def solve_by_rounding(matrix: Matrix, side: np.ndarray) -> Vector | None:
    """Return x if a brief iteration suggests fractions that solve A x = side exactly, and otherwise None."""
    if object in (matrix.weights.dtype, side.dtype):
        return None
    with np.errstate(all="ignore"):
        guess = floats.bicgstab(floats.unit_product(matrix), side / matrix.diagonal, ITERATIONS)
    if not np.isfinite(guess).all():
        return None
    bottom = next(filter(None, (_denominator(guess, error) for error in ERRORS)), None)
    if bottom is None:
        return None
    widest = (np.abs(matrix.diagonal) + by_row(np.add, np.abs(matrix.weights).astype(float), matrix.offsets)).max()
    if bottom * max(widest * (np.abs(guess).max() + 1), float(np.abs(side).max())) > 2**62:
        return None
    tops = np.rint(guess * bottom).astype(np.int64)
    return Vector(tops, bottom) if np.array_equal(matrix.times(tops), side * bottom) else None


def _denominator(guess: np.ndarray, relative_error: float) -> int | None:
    """Return the number that makes every unknown nearly whole, if it is too small to do so by chance."""
    bottom, error = 1, relative_error * np.abs(guess).max()
    while 0 < bottom * error < 1e-3:
        scaled = guess * bottom
        misses = np.abs(scaled - np.rint(scaled))
        if misses.max() <= bottom * error:
            return bottom
        factor = Fraction(scaled[misses.argmax()]).limit_denominator(math.isqrt(int(1 / (bottom * error)))).denominator
        if factor == 1:
            break
        bottom *= factor
    return None
