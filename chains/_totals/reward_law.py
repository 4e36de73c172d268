"""The law of a total that is more than one cost: a sum, a final value, a highest or a lowest."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from chains._base.errors import ChainError
from chains._model.analysis import Analysis
from chains._model.model import Model
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Number, Scalar
from chains._solvers.matrix import has_symbols
from chains._totals.charges import Charges
from chains._totals.distribution import Distribution
from chains._totals.finite import MANY_MOVES, FiniteDistribution
from chains._totals.law import AnyDistribution, Law, Probabilities
from chains._totals.moments import Moments
from chains._totals.pricing import Priced, priced
from chains._totals.reward import Charged, Observed, Reward

SINGLY_ASKED = 2
"""So many probabilities are found by a solve of their own. A loop over values is better served by listing them all."""


@dataclass(frozen=True, eq=False)
class _AtRest:
    """The probabilities of a total that depends only on the resting state, each found as the chance of an event."""

    analysis: Analysis
    resting: np.ndarray
    totals: np.ndarray

    def pmf(self, value: Number) -> Scalar:
        return self._chance(self.totals == value)

    def cdf(self, value: Number) -> Scalar:
        return self._chance(self.totals <= value)

    def _chance(self, holds: np.ndarray) -> Scalar:
        goals = self.resting.copy()
        goals[self.resting] = holds
        return self.analysis.chance(goals)


class RewardLaw(Law):
    """The law of a reward. The game is rewritten when the first question is asked, and `model` is the result."""

    _asked = 0

    def __init__(self, model: Model, reward: Reward) -> None:
        self._model, self.reward = model, reward
        self.name = self.cost = reward.name

    @cached_property
    def source(self) -> tuple[Model, Reward]:
        """Return the game and the reward as the user sees them."""
        self._model.refuse_unplayed(term.cost for term in self.reward.factors if isinstance(term, Charged))
        return self._model, self.reward

    @cached_property
    def _priced(self) -> Priced:
        return priced(*self.source)

    @cached_property
    def model(self) -> Model:
        model, reward = self.source
        return model if reward.plain else self._priced.settled()

    @cached_property
    def listed(self) -> FiniteDistribution | None:
        """Return the distribution read off where the game comes to rest, or None if some move charges."""
        game = self._priced
        if any(game.cost.amounts):
            return None
        places = game.model.analysis.resting_places().items()
        return FiniteDistribution([(game.closing[i] + game.cost.opening, p) for i, p in places], 1, self.name)

    @cached_property
    def charges(self) -> Charges:
        return self.listed.charges() if self.listed else Charges.of(self.moments)

    @cached_property
    def distribution(self) -> AnyDistribution:
        return self.listed or Distribution(self.moments, self.charges)

    def up_to(self, value: Number) -> Probabilities:
        game, self._asked = self._priced, self._asked + 1
        if self._asked <= SINGLY_ASKED and len(game.model.table.targets) > MANY_MOVES and not any(game.cost.amounts):
            resting = ~game.model.table.transient
            totals = game.closing[resting] + game.cost.opening
            if not has_symbols(totals):
                return _AtRest(game.model.analysis, resting, totals)
        return self.listed or super().up_to(value)

    def quantile(self, level: Number) -> sympy.Expr:
        return self.listed.quantile(level) if self.listed else super().quantile(level)

    def rate(self) -> sympy.Expr:
        model = self._model.playing_on
        return Law(RewardLaw(model, self.reward).model, self.cost).rate()

    def by_state(self, variance: bool) -> dict[Hashable, sympy.Expr]:
        model, reward = self.source
        finals = [term for term in reward.factors if isinstance(term, Observed) and term.kind == "final"]
        if finals and model.table.trapped.any():
            raise ChainError(f"From some states the game never ends, and has no {finals[0].name}. Use `starting_at`.")
        game = priced(model, reward, everywhere=True)
        values = Moments(game.settled().analysis, game.name).by_state(variance)
        for i in range(len(model.states)):
            if not variance and not game.model.table.transient[i]:
                values[i] += to_sympy(game.closing[i])
        if not variance and reward.constant:
            values = [value + to_sympy(reward.constant) for value in values]
        return dict(zip(model.states, values, strict=False))
