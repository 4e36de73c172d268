"""The exact distribution of a total, with no horizon and no truncated tail."""

import bisect
import math
import threading
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import sympy
from flint import fmpq

from chains._base.errors import ChainError, TooLarge
from chains._base.progress import Progress
from chains._model.propagation import MAX_SYMBOLIC_STEPS
from chains._model.table import whole_weights
from chains._numbers.convert import is_negative, is_zero, to_fraction, to_sympy
from chains._numbers.ratio import Number, Ratio, Scalar, divide
from chains._solvers.matrix import Matrix, objects
from chains._solvers.system import System
from chains._totals.charges import END, START, Charges
from chains._totals.crossing import BITS, MAX_SQUARED_SIZE, binned_masses, bounded_crossing
from chains._totals.first_passage import FirstPassage, retimed
from chains._totals.moments import Moments

MAX_KEPT_BITS = 4 * 10**9
"""An exact probability gains digits with every move, and stepping keeps them all."""
MAX_EXACT_STEPS = 200_000
LEAP_BEYOND, MAX_LEAP_BITS, MAX_LEAP_WORK = 10_000, 10**7, 3 * 10**9
MAX_DEGREE = 100_000
QUANTILE_OF_SYMBOLS = "A quantile depends on the values of the symbols. Give them values with `subs`."


class Distribution:
    """The distribution of a total, which if finite is (origin + stride * time)/scale for a first passage time.

    Negative amounts are moved onto other edges, by the least that remains from each state. If a loop makes
    that impossible, the total is mirrored, and the stride is negative.
    """

    def __init__(self, moments: Moments, charges: Charges) -> None:
        self._infinity, self._name, self._charges = moments.infinite(), moments.name, charges
        table = moments.analysis.table
        self.finite = moments.analysis.chance(~table.transient & ~moments.runaway[1] & ~moments.runaway[-1])
        self._origin, self._stride, self._scale = 0, 1, charges.scale
        self._lock = threading.Lock()  # held while the walk and its sums are read or extended
        self._times: list[int] = []
        self._sums: list[tuple[Scalar, Number]] = []
        self._walk: Iterator[tuple[int, Scalar, Number]] | None = None
        self._passage = self._make_passage() if charges.edges else None

    def _make_passage(self) -> FirstPassage:
        charges = self._charges
        if all(amount >= 0 for i, _, amount, _ in charges.edges if i != START):
            self._origin = charges.edges[-1][2]  # the opening cost
            edges = [(i, j, 0 if i == START else amount, p) for i, j, amount, p in charges.edges]
        else:
            least = charges.least_remaining()
            if least is None:
                charges, self._stride = charges.negated(), -1
                least = charges.least_remaining()
            if least is None:
                raise ChainError(
                    f"Loops can both raise and lower {self._name!r} without limit, so its probabilities are "
                    "infinite sums, which need not be rational. Ask for its moments, support, pgf or samples."
                )
            edges = [(i, j, amount + least[j] - least[i], p) for i, j, amount, p in charges.edges]
            self._origin = self._stride * least[START]
        common = math.gcd(*(edge[2] for edge in edges)) or 1
        self._stride *= common
        edges = [(i, j, delay // common, p) for i, j, delay, p in edges]
        if found := retimed(edges):
            passage, ticks, extra = FirstPassage(found[0]), *found[1:]
            # Longer delays must not slow the leaps that a small chain can make.
            if passage.size > MAX_SQUARED_SIZE or passage.ticking_size() <= min(MAX_SQUARED_SIZE, 2 * passage.size):
                self._origin, self._scale = self._origin * ticks - self._stride * extra, self._scale * ticks
                return passage
        return FirstPassage(edges)

    def _time(self, value: Scalar) -> fmpq:
        return divide(value * self._scale - self._origin, self._stride)

    def _value(self, time: int) -> sympy.Expr:
        return to_sympy(fmpq(self._origin + self._stride * time, self._scale))

    def at_infinity(self, infinity: sympy.Expr) -> Scalar:
        return 1 - self.finite if self._infinity == infinity else 0

    def pmf(self, value: Scalar) -> Scalar:
        time = self._time(value)
        return self._finished_by(int(time)) - self._finished_by(int(time) - 1) if time.q == 1 else 0

    def cdf(self, value: Scalar) -> Scalar:
        time, below = self._time(value), self.at_infinity(-sympy.oo)
        if self._stride > 0:
            return below + self._finished_by(int(time.floor()))
        return below + self.finite - self._finished_by(int(time.ceil()) - 1)

    def _finished_by(self, time: int) -> Scalar:
        if self._passage is None or time < 0:
            return 0
        passage, limit = self._passage, self._step_limit
        if time > min(LEAP_BEYOND, limit):
            if self._last_time is not None and time >= self._last_time:
                return self.finite
            most_bits = min(MAX_LEAP_BITS, MAX_LEAP_WORK // passage.ticking_size() ** 3)
            if passage.base and time * passage.base.bit_length() <= most_bits:
                return passage.finished_by(time)
            if time > limit * passage.longest_delay and self._last_time is None:
                raise _too_far(limit)
        with self._lock, Progress("Finding a probability") as progress:
            while (not self._times or self._times[-1] < time) and self._advance():
                progress.update(f"{self._times[-1]:,} of {time:,}")
            index = bisect.bisect_right(self._times, time)
            top, bottom = self._sums[index - 1] if index else (0, 1)
        return divide(top, bottom)

    @cached_property
    def _step_limit(self) -> int:
        assert self._passage
        if self._passage.symbolic:
            return MAX_SYMBOLIC_STEPS
        return math.isqrt(MAX_KEPT_BITS // min((self._passage.base or 2**64).bit_length(), 64))

    @cached_property
    def _last_time(self) -> int | None:
        last = self._extreme(-1)
        return None if last is None else int(self._time(fmpq(last.p, last.q)))

    def _advance(self) -> bool:
        """Add one more time to the running sums, which stay unreduced. Return False once all mass has arrived."""
        assert self._passage
        count, bottom = len(self._times), self._sums[-1][1] if self._sums else 1
        if count > MAX_EXACT_STEPS or count * bottom.bit_length() > 2 * MAX_KEPT_BITS:
            raise _too_far(count - 1)
        try:
            self._walk = self._walk or self._passage.exactly()
            time, mass, bottom = next(self._walk)
            top, old = self._sums[-1] if self._sums else (0, 1)
            self._sums.append((top * (bottom // old) + mass, bottom))
            self._times.append(time)
        except StopIteration:
            return False
        except BaseException:  # an interrupted generator would look finished, and its sums complete
            self._times, self._sums, self._walk = [], [], None
            raise
        return True

    def _extreme(self, side: int) -> sympy.Expr | None:
        """Return the value at the earliest time (side 1) or the latest (side -1); None if there is none."""
        sign = side if self._stride > 0 else -side
        least = (self._charges if sign > 0 else self._charges.negated()).least_remaining()
        return to_sympy(fmpq(sign * least[START], self._charges.scale)) if least else None

    def quantile(self, level: Number) -> sympy.Expr:
        """Return the least value whose cdf reaches the level; for 0, the least value of all."""
        if self._passage is None:
            return self._infinity
        if any(map(_has_free_symbols, {edge[3] for edge in self._passage.edges if type(edge[3]) is Ratio})):
            raise ChainError(QUANTILE_OF_SYMBOLS)
        mirrored, finite = self._stride < 0, 1 if is_zero(self.finite - 1) else self.finite
        rest = level - (1 - finite if self._infinity == -sympy.oo else 0)
        if sign(rest - finite) > 0 or (sign(rest) <= 0 and self._infinity == -sympy.oo):
            return self._infinity
        if is_zero(rest) or is_zero(rest - finite):
            extreme = self._extreme(1 if is_zero(rest) != mirrored else -1)
            return extreme if extreme is not None else -sympy.oo if is_zero(rest) else sympy.oo
        mass = finite - rest if mirrored else rest
        time = None if type(mass) is Ratio else bounded_crossing(self._passage, fmpq(mass), _between(mass, finite))
        return self._value(self._exact_crossing(mass, mirrored) if time is None else time)

    def _exact_crossing(self, level: Scalar, strictly: bool) -> int:
        index = 0
        with self._lock, Progress("Finding a quantile") as progress:
            while index < len(self._times) or self._advance():
                top, bottom = self._sums[index]
                if sign(top - level * bottom) >= strictly:
                    break
                index += 1
                progress.update(f"at {index:,} values")
            return self._times[index]

    def outline(self, coverage: float, most: int) -> Iterator[tuple[float, float]]:
        """Yield values and probabilities in floats, for drawing, until they cover this share of the finite mass."""
        covered = 0.0
        if self._passage:
            for _, (time, mass, _) in zip(range(most), self._passage.from_below(BITS), strict=False):
                if mass:
                    covered += mass / 2**BITS
                    yield (self._origin + self._stride * time) / self._scale, mass / 2**BITS
                if covered >= coverage * self._finite_float:
                    return

    def binned(self, level: Scalar, most: int) -> tuple[list[float], list[float]] | None:
        """Return the edges and probabilities of equal bins that hold this share of the finite mass, for drawing.

        It leaps where `outline` steps. None if the chain is too large for that.
        """
        passage = self._passage
        if passage is None or not self.may_leap:
            return None
        last = bounded_crossing(passage, fmpq(level * self.finite), fmpq(self.finite))
        if last is None:
            return None
        doublings = (last // most).bit_length()
        count = (last >> doublings) + 1
        times = (fmpq(2 * (k << doublings) - 1, 2) for k in range(count + 1))
        edges = [float((self._origin + self._stride * time) / self._scale) for time in times]
        masses, order = binned_masses(passage, doublings, count), 1 if self._stride > 0 else -1
        return edges[::order], masses[::order]

    @property
    def may_leap(self) -> bool:
        return self._passage is not None and self._passage.ticking_size() <= MAX_SQUARED_SIZE

    @property
    def moves(self) -> int:
        """Return the number of moves that one step of time works through."""
        return self._passage.loss // 2 if self._passage else 0

    @cached_property
    def _finite_float(self) -> float:
        return float(to_fraction(self.finite))


def sign(value: Scalar) -> int:
    """Return the sign of a number, which may be irrational."""
    if _has_free_symbols(value):
        raise ChainError(QUANTILE_OF_SYMBOLS)
    if is_zero(value):
        return 0
    if is_negative(value) or is_negative(-value):
        return -1 if is_negative(value) else 1
    raise ChainError("An irrational probability is too near that level to tell on which side it lies. Use another.")


def _has_free_symbols(value: Scalar) -> bool:
    return type(value) is Ratio and bool(to_sympy(value).free_symbols)


def _between(low: Scalar, high: Scalar) -> fmpq:
    """Return a fraction above `low` and at most `high`."""
    if type(high) is not Ratio:
        return fmpq(high)
    gap = fmpq(1, 2)
    while sign(high - low - gap) < 0:
        gap *= gap
    return fmpq(low + gap)


def _too_far(limit: int) -> TooLarge:
    return TooLarge(
        f"That exact probability lies more than {limit:,} moves out, and is too long to compute for this "
        "chain. Ask for a quantile, or for `pgf`, which holds the whole distribution."
    )


def generating_function(charges: Charges, z: Ratio | fmpq) -> Scalar:
    """Return E[z ** (scale * total)] over the finite totals."""
    if not charges.edges:
        return 0
    if max(abs(edge[2]) for edge in charges.edges) > MAX_DEGREE:
        raise TooLarge(
            f"The generating function's degree would be above {MAX_DEGREE:,}. Count the cost in larger units."
        )
    leaving: dict[int, list[tuple[int, int, Scalar]]] = {START: []}
    for i, j, amount, chance in charges.edges:
        leaving.setdefault(i, []).append((j, amount, chance))
    number = {node: k for k, node in enumerate(leaving)}
    side, diagonal, inner = np.zeros(len(number), object), np.zeros(len(number), object), []
    for row, moves in enumerate(leaving.values()):
        weights, diagonal[row] = whole_weights([chance for _, _, chance in moves])
        for (j, amount, _), weight in zip(moves, weights, strict=True):
            entry = z**amount * weight if amount else weight
            if j == END:
                side[row] += entry
            else:
                inner.append((row, number[j], entry))
    rows, columns = (np.array([edge[k] for edge in inner], np.int64) for k in (0, 1))
    entries = objects([edge[2] for edge in inner])
    return System(Matrix.assemble(diagonal, rows, columns, entries)).value({0: 1}, side)
