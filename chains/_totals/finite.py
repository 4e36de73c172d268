"""The distribution of a total that takes few enough values to list them."""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Iterator
from itertools import accumulate

import numpy as np
import sympy
from flint import fmpq, fmpq_poly

from chains._base.deadline import check_time
from chains._model.propagation import Propagator, conditioned_mass
from chains._model.table import Cost, Table
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Number, Ratio, Scalar, divide, rational_value
from chains._totals.charges import END, START, Charges, whole_amounts
from chains._totals.distribution import sign

MANY_MOVES, MANY_ENDINGS = 2000, 100
"""For a smaller chain, or a single throw with fewer endings, the whole distribution is set up in a moment."""
PRODUCTS_PER_MOVE = 10
"""A try may take so much work, which is a small part of that setting up."""
ALWAYS_DRAWN = 12
FIRST_MOVES, LAST_DOUBLING = 128, 3
"""A quantile is sought within so many moves, and then within twice and four times as many."""


class FiniteDistribution:
    """A distribution that lists its values, each with the probability of its mass over `whole`."""

    finite, may_leap, moves = 1, False, 1

    def __init__(self, masses: Iterable[tuple[Scalar, Scalar]], whole: Scalar, name: str) -> None:
        pairs = list(masses)
        amounts, self._scale = whole_amounts([value for value, _ in pairs], name)
        self._masses: dict[int, Scalar] = {}
        for amount, (_, mass) in zip(amounts, pairs, strict=True):
            self._masses[amount] = self._masses.get(amount, 0) + mass
        self._amounts, self._whole = sorted(self._masses), whole
        self._sums = [0, *accumulate(self._masses[amount] for amount in self._amounts)]

    def charges(self) -> Charges:
        edges = [(START, END, amount, divide(mass, self._whole)) for amount, mass in self._masses.items()]
        return Charges(edges, self._scale)

    def at_infinity(self, infinity: sympy.Expr) -> Scalar:
        return 0

    def pmf(self, value: Number) -> Scalar:
        amount = fmpq(value * self._scale)
        return divide(self._masses.get(int(amount.p), 0), self._whole) if amount.q == 1 else 0

    def cdf(self, value: Number) -> Scalar:
        count = bisect.bisect_right(self._amounts, int(fmpq(value * self._scale).floor()))
        return divide(self._sums[count], self._whole)

    def quantile(self, level: Number) -> sympy.Expr:
        goal = level * self._whole
        count = bisect.bisect_left(self._sums, 0, lo=1, key=lambda below: sign(below - goal))
        return to_sympy(fmpq(self._amounts[count - 1], self._scale))

    def outline(self, coverage: float, most: int) -> Iterator[tuple[float, float]]:
        covered = 0.0
        for count, amount in enumerate(self._amounts, 1):
            mass = float(rational_value(divide(self._masses[amount], self._whole)))
            yield amount / self._scale, mass
            if (covered := covered + mass) >= coverage and count >= ALWAYS_DRAWN:
                return

    def binned(self, level: Scalar, most: int) -> None:
        return None


def acyclic_masses(table: Table, name: str | None) -> dict[int, fmpq] | None:
    """Return the probability of each total of a cost in whole numbers, or None if play can return to a state.

    Each state passes on the generating function of what was charged before it, as a power of z times a polynomial.
    """
    cost, moves = table.cost(name), table.moves_from(table.reachable & ~table.ended)
    waiting = np.bincount(table.targets[moves], minlength=len(table)).tolist()
    offsets, targets, weights = table.offsets.tolist(), table.targets.tolist(), table.weights.tolist()
    amounts = [int(amount) for amount in cost.of(slice(None)).tolist()]
    arrived = {state: (int(fmpq(cost.opening)), fmpq_poly([share])) for state, share in table.start.items()}
    ready, masses = [state for state in arrived if not waiting[state]], dict[int, fmpq]()
    while ready:
        check_time()
        least, function = arrived.pop(state := ready.pop())
        if table.ended[state]:
            for total, mass in enumerate(function.coeffs(), least):
                masses[total] = masses.get(total, 0) + mass
            continue
        function /= table.totals.item(state)
        for move in range(offsets[state], offsets[state + 1]):
            target, power, part = targets[move], least + amounts[move], function * weights[move]
            other_power, other = arrived.get(target, (power, fmpq_poly()))
            low = min(power, other_power)
            arrived[target] = low, part.left_shift(power - low) + other.left_shift(other_power - low)
            waiting[target] -= 1
            if not waiting[target]:
                ready.append(target)
    return None if arrived else masses


class LowValues:
    """The distribution up to some value, from only the states that the game reaches without passing it."""

    def __init__(self, table: Table, name: str | None) -> None:
        self._table, self._name = table, name
        self._known: tuple[Number, FiniteDistribution] | None = None
        self._worthwhile = len(table.targets) > (MANY_ENDINGS if (~table.ended).sum() == 1 else MANY_MOVES)

    def up_to(self, value: Number) -> FiniteDistribution | None:
        """Return a distribution that is right as far as the value, or None where the whole one is the better way."""
        known = self._known
        if known and value <= known[0]:
            return known[1]
        if not self._worthwhile:
            return None
        value = max(value, 2 * known[0]) if known else value  # so that a loop over values does not start afresh
        found = self._played(self._table.cost(self._name), value)
        if found is None:
            self._worthwhile = False
        else:
            self._known = (value, found)
        return found

    def quantile(self, level: Number) -> sympy.Expr | None:
        """Return the quantile, or None where the whole distribution is the better way."""
        cost = self._table.cost(self._name)
        if not 0 < level < 1 or self._table.symbolic or Ratio in map(type, (*cost.amounts, cost.opening)):
            return None
        for doubling in range(LAST_DOUBLING):
            value = rational_value(cost.opening + (FIRST_MOVES << doubling) * max(map(rational_value, cost.amounts)))
            if (low := self.up_to(value)) is None:
                return None
            if rational_value(low.cdf(value)) >= level:
                return low.quantile(level)
        return None

    def _played(self, cost: Cost, value: Number) -> FiniteDistribution | None:
        table = self._table
        if type(cost.opening) is Ratio or any(type(amount) is Ratio or amount < 0 for amount in cost.amounts):
            return None
        amounts, scale = whole_amounts(cost.amounts, "")
        budget = PRODUCTS_PER_MOVE * len(table.targets)
        ceiling = int(fmpq((value - cost.opening) * scale).floor())
        mass = Propagator.of(table).charging(amounts, cost.codes, budget).stepped(budget, ceiling, budget)
        if mass is None:
            return None
        places, tops, bottom = conditioned_mass(table, mass)
        # A trap without moves charges nothing, but its steps go on for ever.
        finite = table.ended[(places % len(table)).astype(np.int64)] | (self._name is not None)
        sums: dict[int, Scalar] = {}
        for amount, top in zip((places[finite] // len(table)).tolist(), tops[finite].tolist(), strict=True):
            sums[amount] = sums.get(amount, 0) + top
        return FiniteDistribution(
            [(fmpq(amount, scale) + cost.opening, top) for amount, top in sums.items()], bottom, ""
        )
