"""The law of a total in a game with a horizon, found without a state for each time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from flint import fmpq

from chains._base.errors import TooLarge
from chains._model.answers import answer
from chains._model.model import Model
from chains._model.propagation import Propagator, conditioned_mass
from chains._model.stopped import Stopped
from chains._numbers.ratio import Number, Ratio, Scalar, balanced_sum, divide
from chains._solvers.matrix import objects
from chains._totals import simulate
from chains._totals.charges import Charges, whole_amounts
from chains._totals.finite import FiniteDistribution
from chains._totals.law import AnyDistribution, Law
from chains._totals.pricing import Priced, priced
from chains._totals.reward import Charged, Reward
from chains._totals.reward_law import RewardLaw
from chains._totals.support import Support

LISTED_STEPS = 2000
"""Up to this horizon, the probability of each number of steps is found at once."""
UNSEEN = 1e-3
"""So much mass may be drawn at the horizon though it lies before."""


class HorizonLaw(RewardLaw):
    """The law of a total under a horizon. What it does not answer falls to the game with time in its states."""

    def __init__(self, game: Stopped, reward: Reward) -> None:
        self.game, self.reward = game, reward
        self.name = reward.name
        self.cost = reward.plain.cost if reward.plain else reward.name
        self._sums: list[Scalar] = []

    @cached_property
    def source(self) -> tuple[Model, Reward]:
        model, seen = self.game.unrolling
        return model, self.reward.seen_from(seen)

    @cached_property
    def _timeless(self) -> Priced:
        return priced(self.game.base, self.reward, self.game.horizon)

    def _counts(self, states: np.ndarray) -> np.ndarray:
        """Return which of these states of the priced game meet the condition."""
        goals = self.game.goals
        return np.ones(len(states), bool) if goals is None else goals[self._timeless.seen[states]]

    def _power_sums(self, order: int) -> list[Scalar]:
        """Return the moments from 0 to at least this order, over one denominator, which is the first entry."""
        if len(sums := self._sums) > order:
            return sums
        game, table = self._timeless, self._timeless.model.table
        scale = math.lcm(*(int(amount.denominator) for amount in game.cost.amounts if type(amount) is not Ratio))
        scaled = [amount * scale for amount in game.cost.amounts]
        amounts = objects([a if type(a) is Ratio else int(a.numerator) for a in scaled])[game.cost.codes]
        # Copy k of a state holds the k-th moment of what was charged on the way there, times its probability.
        copies = order + 1 if amounts.any() else 1
        links = [(j, k, math.comb(k, j) * amounts ** (k - j)) for k in range(copies) for j in range(k + 1)]
        places, tops, _ = conditioned_mass(table, Propagator.of(table).copied(copies, links).after(self.game.horizon))
        counts = self._counts(places % len(table))
        (powers, states), tops = np.divmod(places[counts], len(table)), tops[counts]
        rest = (game.closing[states] + game.cost.opening) * scale

        def power_sum(k: int) -> Scalar:
            terms = [math.comb(k, j) * rest[powers == j] ** (k - j) * tops[powers == j] for j in range(k + 1)]
            return balanced_sum(np.concatenate(terms).tolist())

        self._sums = sums = [power_sum(k) * fmpq(1, scale**k) for k in range(order + 1)]
        return sums

    def infinite(self) -> None:
        return None

    def moment(self, order: int) -> sympy.Expr:
        sums = self._power_sums(order)
        return answer(divide(sums[order], sums[0]))

    def exact_variance(self) -> Scalar:
        whole, first, second, *_ = self._power_sums(2)
        return divide(second * whole - first**2, whole**2)

    def rate(self) -> sympy.Expr:
        return sympy.S.Zero

    @cached_property
    def distribution(self) -> FiniteDistribution | CappedSteps:
        game = self.game
        far = game.horizon > max(LISTED_STEPS, 2 * len(game.base.table))
        if not far or game.goals is not None or self.reward.plain != Charged(None):
            return self._every_value()
        steps = Law(game.base, None)
        can_end = bool(steps.charges.edges)
        return CappedSteps(steps, game.horizon) if can_end else FiniteDistribution([(game.horizon, 1)], 1, self.name)

    def _every_value(self) -> FiniteDistribution:
        horizon = self.game.horizon
        game, table = self._timeless, self._timeless.model.table
        flow, scale = Propagator.of(table), 1
        if any(game.cost.amounts):
            amounts, scale = whole_amounts(game.cost.amounts, self.name)
            flow = flow.charging(amounts, game.cost.codes, horizon)
        places, tops, _ = conditioned_mass(table, flow.after(horizon))
        counts = self._counts(states := (places % len(table)).astype(np.int64))
        charged = objects([fmpq(amount, scale) for amount in (places[counts] // len(table)).tolist()])
        values = charged + game.closing[states[counts]] + game.cost.opening
        masses = tops[counts].tolist()
        return FiniteDistribution(zip(values, masses, strict=True), balanced_sum(masses), self.name)

    def up_to(self, value: Number) -> AnyDistribution:
        return self.distribution

    def quantile(self, level: Number) -> sympy.Expr:
        return self.distribution.quantile(level)

    @cached_property
    def charges(self) -> Charges:
        """Return the graph of charges: for capped steps the uncapped one, which tells a plot of any symbols."""
        held = self.distribution
        return held.uncapped.charges if isinstance(held, CappedSteps) else held.charges()

    def support(self) -> Support:
        held = self.distribution
        return held.support() if isinstance(held, CappedSteps) else super().support()

    def pgf(self, z: sympy.Expr) -> sympy.Expr:
        if isinstance(held := self.distribution, CappedSteps):
            if held.support().maximum < self.game.horizon:
                return held.uncapped.pgf(z)
            raise TooLarge(f"The generating function would have {self.game.horizon:,} terms. Stop the game sooner.")
        return super().pgf(z)

    def sample(self, size: int, seed: Any, max_steps: int = simulate.MAX_STEPS) -> np.ndarray:
        if self.game.goals is not None:
            return super().sample(size, seed, max_steps)
        game = self._timeless
        playout = simulate.Playout(
            game.model.table, game.cost, ~game.model.table.ended, game.closing, self.game.horizon
        )
        return simulate.sample_of(playout, size, seed, max_steps)


class CappedSteps:
    """The steps of a game or a distant horizon, whichever is less. It answers as a Distribution does."""

    finite = 1

    def __init__(self, uncapped: Law, horizon: int) -> None:
        self.uncapped, self._horizon = uncapped, horizon

    @property
    def _steps(self) -> AnyDistribution:
        return self.uncapped.distribution

    def at_infinity(self, infinity: sympy.Expr) -> Scalar:
        return 0

    def pmf(self, value: Number) -> Scalar:
        if value == self._horizon:
            return 1 - self._steps.cdf(value - 1)
        return self._steps.pmf(value) if value < self._horizon else 0

    def cdf(self, value: Number) -> Scalar:
        return self._steps.cdf(value) if value < self._horizon else 1

    def quantile(self, level: Number) -> sympy.Expr:
        return min(self._steps.quantile(level), sympy.Integer(self._horizon))

    def support(self) -> Support:
        """Return the support. Games of under twice as many moves as there are states already show the period."""
        values = self.uncapped.support()
        if values.maximum <= self._horizon and not values.may_be_infinite:
            return values
        period = sympy.gcd(values.period, self._horizon - values.minimum)
        return Support(values.minimum, sympy.Integer(self._horizon), period, values.minimum % period, False)

    def outline(self, coverage: float, most: int) -> Iterator[tuple[float, float]]:
        covered = 0.0
        for value, mass in self._steps.outline(coverage, most):
            if value >= self._horizon:
                break
            covered += mass
            yield value, mass
        beyond = fmpq(*min(covered + UNSEEN, 1.0).as_integer_ratio())
        if covered < coverage and self.quantile(beyond) == self._horizon:
            yield self._horizon, 1 - covered

    def binned(self, level: Number, most: int) -> tuple[list[float], list[float]] | None:
        return self._steps.binned(level, most) if self.quantile(level) < self._horizon else None

    @property
    def may_leap(self) -> bool:
        return self._steps.may_leap

    @property
    def moves(self) -> int:
        return self._steps.moves
