"""The propagation of probability mass, a move at a time or by a matrix power. Only what the mass reaches is touched."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpz, fmpz_mat, fmpz_poly

from chains._base.errors import TooLarge
from chains._base.limits import limits_in_force
from chains._base.progress import Progress
from chains._model.table import Table
from chains._numbers.ratio import Scalar, divide
from chains._solvers.components import components, reach
from chains._solvers.matrix import (
    entries_of,
    entry_rows,
    has_symbols,
    objects,
    over_one_denominator,
    packed,
    row_offsets,
)

MAX_SYMBOLIC_STEPS = 3000
MAX_STEP_WORK = 2 * 10**9
"""In products of short numbers, of which a step makes one for each move that it plays."""
STEP_OVERHEAD, PRODUCT_BITS = 300, 1500
"""A step costs as much as so many products, and a product doubles in cost at this length."""
LOOK_EVERY = 32
MAX_POWER_STATES, MAX_POWER_BITS = 500, 3 * 10**8


class Mass(NamedTuple):
    """The probability tops[i] / bottom is at places[i]."""

    places: np.ndarray
    tops: np.ndarray
    bottom: int


class _Step(NamedTuple):
    """One move from these places: the mass at sources[k] is multiplied by factors[k], and summed into `reached`."""

    places: np.ndarray
    sources: np.ndarray
    factors: np.ndarray
    firsts: np.ndarray
    reached: np.ndarray
    scale: int


@dataclass(frozen=True, eq=False)
class Propagator:
    """A linear map laid out as a Table is, and the mass that it starts with. Mass stays in a `resting` state.

    A place is a state, plus the number of states times what has been charged on the way there.
    """

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    totals: np.ndarray
    resting: np.ndarray
    start: Mass
    amounts: np.ndarray | None = None

    @classmethod
    def of(cls, table: Table) -> Propagator:
        """Return the propagator of a table. A conditioned table uses the original's short weights, so pass each result
        through `conditioned_mass`.
        """
        plain, states = table.doob or table, np.array(list(table.start))
        shares = objects(list(table.start.values()))
        if table.doob:
            shares = objects(list(map(divide, shares, table.doob.heights[states])))
        tops, bottom = (shares, 1) if has_symbols(shares) else over_one_denominator(shares)
        resting = table.ended | (table.offsets[:-1] == table.offsets[1:])
        start = Mass(states, tops.astype(object), bottom)
        return cls(table.offsets, table.targets, plain.weights, plain.totals, resting, start)

    def copied(self, copies: int, links: list[tuple[int, int, np.ndarray]]) -> Propagator:
        """Return a propagator with state i of copy c at c * len(self) + i. A link (c, d, factors) plays every move from
        copy c into copy d, with its weight times its factor.
        """
        size, sources = len(self), entry_rows(self.offsets)
        rows = np.concatenate([c * size + sources[factors != 0] for c, _, factors in links])
        targets = np.concatenate([d * size + self.targets[factors != 0] for _, d, factors in links])
        weights = np.concatenate([(self.weights.astype(object) * factors)[factors != 0] for *_, factors in links])
        order, totals, resting = np.argsort(rows), np.tile(self.totals, copies), np.tile(self.resting, copies)
        return Propagator(row_offsets(rows, copies * size), targets[order], weights[order], totals, resting, self.start)

    def charging(self, amounts: list[int], codes: np.ndarray, moves: int) -> Propagator:
        """Return a propagator whose places count amounts[codes[m]] for each move m, over at most so many moves."""
        fits = (max(map(abs, amounts)) * moves + 1) * len(self) < 2**62
        return replace(self, amounts=np.array(amounts, np.int64 if fits else object)[codes])

    def __len__(self) -> int:
        return len(self.totals)

    @cached_property
    def symbolic(self) -> bool:
        return has_symbols(self.weights) or has_symbols(self.start.tops)

    def after(self, moves: int) -> Mass:
        """Return where the mass is after so many moves."""
        if self._suits_a_power(moves):
            return self._by_matrix_power(moves)
        mass = self.stepped(moves)
        assert mass is not None
        return mass

    def stepped(self, moves: int, ceiling: int | None = None, budget: int | None = None) -> Mass | None:
        """Return the mass after so many single steps, less what has been charged more than the ceiling, or None if the
        work passes the budget.
        """
        places, tops, bottom = self.start
        rested: dict[int, tuple[Scalar, int]] = {}
        step, work, played = None, 0, 0
        with Progress("Playing") as progress:
            for done in range(moves + 1):
                stops = self.resting[(places % len(self)).astype(np.int64)] | (done == moves)
                for place, top in zip(places[stops].tolist(), tops[stops].tolist(), strict=True):
                    before, old = rested.get(place, (0, bottom))
                    rested[place] = (before * (bottom // old) + top, bottom)
                places, tops = places[~stops], tops[~stops]
                if not len(places):
                    break
                if step is None or not np.array_equal(step.places, places):
                    step = self._step(places, ceiling)
                work += STEP_OVERHEAD + len(step.sources) * (1 + bottom.bit_length() // PRODUCT_BITS)
                if budget is not None and work > budget:
                    return None
                if not len(step.reached):
                    break
                tops = np.add.reduceat(tops[step.sources] * step.factors, step.firsts)
                places, bottom = step.reached, bottom * step.scale
                progress.update(f"move {done:,}")
                if budget is None and done % LOOK_EVERY == LOOK_EVERY - 1:
                    # Over the moves that remain, the mass is taken to go on spreading as it has lately.
                    spread = max(len(step.sources) - played, 0) * (moves - done) // (2 * LOOK_EVERY)
                    played = len(step.sources)
                    mean = played + spread if self.amounts is not None else played
                    self._refuse_if_too_far(
                        moves, mean if done > LOOK_EVERY else played, bottom.bit_length() * moves // done
                    )
        scales = {old: bottom // old for _, old in rested.values()}
        order = sorted(rested)
        return Mass(packed(order), objects([rested[i][0] * scales[rested[i][1]] for i in order]), bottom)

    def _step(self, places: np.ndarray, ceiling: int | None) -> _Step:
        states = (places % len(self)).astype(np.int64)
        played, most = (self.offsets[states + 1] - self.offsets[states]).sum(), limits_in_force()
        if self.amounts is not None and ceiling is None and (len(places) > most.states or played > most.moves):
            raise TooLarge(
                "The total takes too many values to list: with the states they pass the limit on states or moves "
                "(see chains.limits). Its mean and variance reach further."
            )
        moves, offsets = entries_of(self.offsets, states)
        sources, reached = entry_rows(offsets), self.targets[moves]
        if self.amounts is not None:
            reached = reached + (places - states)[sources] + len(self) * self.amounts[moves]
        order = np.argsort(reached, kind="stable")
        if ceiling is not None:
            order = order[reached[order] // len(self) <= ceiling]
        sources, reached, weights = sources[order], reached[order], self.weights[moves[order]].astype(object)
        totals = self.totals[states].tolist()
        if set(map(type, totals)) == {int}:
            scale = math.lcm(*set(totals))
            factors = weights * objects([scale // total for total in totals])[sources]
        else:
            scale, factors = 1, weights * objects([divide(1, total) for total in totals])[sources]
        firsts = np.flatnonzero(np.append(True, reached[1:] != reached[:-1]))[: len(reached)]
        return _Step(places, sources, factors, firsts, reached[firsts], scale)

    def _refuse_if_too_far(self, moves: int, played: int, final_bits: int) -> None:
        work = moves * (STEP_OVERHEAD + played * (1 + final_bits // (2 * PRODUCT_BITS)))
        if (work > MAX_STEP_WORK or (moves > MAX_SYMBOLIC_STEPS and self.symbolic)) and self._loops:
            advice = "Ask for fewer moves, or for the `long_run` of the game without a horizon."
            if self.amounts is not None:
                advice = "Its mean and variance reach further."
            raise TooLarge(f"The exact answer after {moves:,} moves is too long to compute for this chain. {advice}")

    @cached_property
    def _reachable(self) -> np.ndarray:
        return reach(self.offsets, self.targets, self.start.places.tolist())

    @cached_property
    def _loops(self) -> bool:
        """Tell whether mass can move for ever. If not, a distant horizon costs nothing."""
        component, sources = components(self.offsets, self.targets), entry_rows(self.offsets)
        return bool(
            ((self._reachable & ~self.resting)[sources] & (component[sources] == component[self.targets])).any()
        )

    @cached_property
    def _base(self) -> int:
        return math.lcm(*set(map(int, self.totals[self._reachable & ~self.resting].tolist())))

    def _suits_a_power(self, moves: int) -> bool:
        # A power begins with as many steps as there are states, and multiplies long numbers by each result.
        if moves < 200 or self.amounts is not None or self.symbolic:
            return False
        size = int(self._reachable.sum())
        if size > MAX_POWER_STATES or moves < size * size // 4 or not self._loops:
            return False
        whole = all(value.denominator == 1 for value in (*self.weights.tolist(), *self.totals.tolist()))
        return whole and size * moves * math.log2(self._base) <= MAX_POWER_BITS

    def _by_matrix_power(self, moves: int) -> Mass:
        states = np.flatnonzero(self._reachable)
        number, matrix = np.cumsum(self._reachable) - 1, fmpz_mat(len(states), len(states))
        for row, state in enumerate(states.tolist()):
            if self.resting[state]:
                matrix[row, row] = self._base
                continue
            for move in range(self.offsets[state], self.offsets[state + 1]):
                weight = int(self.weights[move]) * (self._base // int(self.totals[state]))
                matrix[row, int(number[self.targets[move]])] += weight
        first = fmpz_mat(1, len(states))
        for state, top in zip(self.start.places, self.start.tops, strict=True):
            first[0, int(number[state])] = top
        tops = objects(times_power(first, matrix, moves).entries())
        return Mass(states[tops != 0], tops[tops != 0], int(self.start.bottom * fmpz(self._base) ** moves))


def times_power(row: fmpz_mat, matrix: fmpz_mat, exponent: int) -> fmpz_mat:
    """Return row * matrix**exponent. By Cayley and Hamilton the power is a polynomial of low degree in the matrix."""
    modulus, power = matrix.charpoly(), fmpz_poly([1])
    with Progress("Playing") as progress:
        for bit in reversed(range(exponent.bit_length())):
            power = (power * power * fmpz_poly([0, 1] if exponent >> bit & 1 else [1])) % modulus
            progress.update(f"move {exponent >> bit:,}")
        result = row * 0
        for coefficient in power.coeffs():
            result, row = result + row * coefficient, row * matrix
            progress.update(f"move {exponent:,}")
    return result


def conditioned_mass(table: Table, mass: Mass) -> Mass:
    """Return the true probabilities, given a mass from the propagator of this table, which may be conditioned."""
    if table.doob is None:
        return mass
    return mass._replace(tops=mass.tops * table.doob.heights[(mass.places % len(table)).astype(np.int64)])
