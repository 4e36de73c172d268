"""The random total of a cost over one game."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np
import sympy

from chains._api.statistics import Statistics
from chains._base.errors import ChainError
from chains._display.pictures.distribution import plot_distribution
from chains._display.solution import worked_solution
from chains._display.summaries import total_summary
from chains._documents.document import Displayed, Document
from chains._documents.names import quoted
from chains._model.answers import answer
from chains._model.arguments import exact
from chains._model.by_state import ByState
from chains._model.model import Model
from chains._model.stopped import Stopped
from chains._model.symbols import symbol_names
from chains._numbers.ratio import Scalar, divide
from chains._totals import simulate
from chains._totals.horizon import HorizonLaw
from chains._totals.law import Law
from chains._totals.reward import Charged, Reward
from chains._totals.reward_law import RewardLaw
from chains._totals.simulate import MAX_STEPS, Simulation
from chains._totals.support import Support

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Owner(Protocol):
    """The part of a chain that a total needs. `Chain` makes totals, so it cannot be named here."""

    _game: Model | Stopped

    def total(self, cost: str) -> Any: ...


Owner = TypeVar("Owner", bound=_Owner)


class Total(Displayed, Statistics[sympy.Expr], Generic[Owner]):
    """The number of steps in a game, the sum of one of its costs, or a value of its states. Every answer is exact.

    Totals of one chain can be added, subtracted and scaled by numbers.
    The examples below count fair flips until two heads in a row.

    >>> from chains import Chain
    >>> flips = Chain.explore(0, lambda run: [(run + 1, 0.5), (0, 0.5)], until=2).steps()
    >>> flips.mean(), flips.variance(), flips.std(), flips.moment(3)
    (6, 22, sqrt(22), 822)
    >>> flips.pmf(3), flips.cdf(3), flips.median(), flips.quantile(0.99)
    (1/8, 3/8, 4, 23)
    >>> flips.pgf()
    z**2/(-z**2 - 2*z + 4)
    >>> dict(flips.means()), flips.support()
    ({0: 6, 1: 4, 2: 0}, Support(from 2 to oo))
    >>> (100 * flips - 50).mean()
    550
    >>> flips.sample(1000, seed=1).min().item(), flips.plot().get_xlabel()
    (2, 'steps')
    """

    __array_ufunc__ = None  # so that a numpy number times a total is a total

    def __init__(self, chain: Owner, reward: Reward | str | None) -> None:
        self._chain, game = chain, chain._game
        self._reward = reward if isinstance(reward, Reward) else Reward.of(Charged(reward))
        if isinstance(game, Stopped):
            self._law: Law = HorizonLaw(game, self._reward)
        elif plain := self._reward.plain:
            self._law = Law(game, plain.cost)
        else:
            self._law = RewardLaw(game, self._reward)

    def __reduce__(self) -> tuple[type, tuple[Owner, Reward]]:
        return Total, (self._chain, self._reward)

    def _answer(self, compute: Callable[..., sympy.Expr], *argument: Any) -> sympy.Expr:
        value = compute(self, *argument)
        if value is sympy.nan or value is sympy.zoo:
            raise ChainError(f"The {compute.__name__} of {self.name!r} has no value in this game.")
        return value

    def _symbol_names(self) -> Collection[str]:
        return symbol_names(self._chain._game.base.table)

    def _named(self, name: str) -> Total[Owner]:
        return Total(self._chain, replace(self._reward, title=name))

    def __add__(self, other: Any) -> Total[Owner]:
        if not isinstance(other, Total):
            return Total(self._chain, self._reward.plus(Reward({}, _operand(other))))
        if other._chain is not self._chain:
            raise ChainError(
                "Only totals of one chain can be added or subtracted. Keep the chain in a variable and ask it for "
                "both, or build one game that plays both parts and charges each as a cost."
            )
        return Total(self._chain, self._reward.plus(other._reward))

    def __mul__(self, factor: Any) -> Total[Owner]:
        return Total(self._chain, self._reward.times(_operand(factor)))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Total[Owner]:
        return self * -1

    def __sub__(self, other: Any) -> Total[Owner]:
        return self + (-other if isinstance(other, Total) else -_operand(other))

    def __rsub__(self, other: Any) -> Total[Owner]:
        return -self + other

    def __truediv__(self, divisor: Any) -> Total[Owner]:
        if not (number := _operand(divisor)):
            raise ChainError("A total cannot be divided by zero.")
        return self * divide(1, number)

    @property
    def chain(self) -> Owner:
        """Return the game that is played."""
        return self._chain

    @property
    def name(self) -> str:
        """Return the name of the cost, or "steps", or a few words for what else is counted."""
        return self._law.name

    def covariance(self, other: Total | str) -> sympy.Expr:
        """Return the covariance with another total of the same chain, or with the cost of that name."""
        other = self._chain.total(other) if isinstance(other, str) else other
        if not isinstance(other, Total) or other._chain is not self._chain:
            raise ChainError("A covariance needs two totals of the same chain, such as chain.total('hops').")
        if self._law.infinite() or other._law.infinite():
            raise ChainError("The covariance is undefined: the game may never end. Condition on an ending first.")
        both, mine, theirs = (total._law.exact_variance() for total in (self + other, self, other))
        return answer(divide(both - mine - theirs, 2))

    def means(self) -> ByState:
        """Return the expected total that remains, from every state."""
        return ByState._of(f"mean {self.name}", self._law.by_state(variance=False))

    def variances(self) -> ByState:
        """Return the variance of the total that remains, from every state."""
        return ByState._of(f"variance of {self.name}", self._law.by_state(variance=True))

    def support(self) -> Support:
        """Return the least and greatest total, and the spacing of those in between."""
        return self._law.support()

    def sample(self, size: int, seed: int | None = None, *, max_steps: int = MAX_STEPS) -> np.ndarray:
        """Return the totals of simulated games. One that falls into a trap stops there, at `inf` if it charges."""
        return self._law.sample(size, seed, max_steps)

    def simulate(self, size: int, seed: int | None = None, *, max_steps: int = MAX_STEPS) -> Simulation:
        """Return a summary of simulated games, beside the exact values."""
        totals, values, mean = self.sample(size, seed, max_steps=max_steps), self.support(), self.mean()
        extremes = [values.minimum, values.maximum]
        if values.may_be_infinite:
            extremes.append(mean)
        return simulate.summarise(totals, mean, self.std(), min(extremes), max(extremes))

    def plot(
        self,
        ax: Axes | None = None,
        *,
        quantiles: tuple[Any, ...] = (0.5, 0.9, 0.99),
        simulate: int | None = None,
        seed: int | None = None,
        published: Any = None,
    ) -> Axes:
        """Draw the distribution and its mean, and return the axes.

        The bars cover at least 99.6% of the games with a finite total. Beyond 6,000 values they are bins.

        Args:
            ax: The matplotlib axes to draw on. By default, a new figure.
            quantiles: The levels at whose exact quantiles lines are drawn.
            simulate, seed: Add a histogram of so many simulated games.
            published: Add a line at this claimed value.
        """
        return plot_distribution(self._law, ax, quantiles, simulate, seed, published)

    def solution(self) -> Document:
        """Return the worked solution for the mean: Q, R, the fundamental matrix, the equations and the answer.

        It is complete for up to 10 transient states, as given or after lumping. Of more, it shows 6.
        """
        return worked_solution(self._law)

    def _document(self) -> Document:
        return total_summary(self._law, self._chain._game)


def _operand(value: Any) -> Scalar:
    if isinstance(value, Total):
        raise ChainError(
            "Totals can be added, subtracted and scaled by numbers, but not multiplied or divided by each other. "
            "The mean of a product is a.covariance(b) + a.mean()*b.mean()."
        )
    if isinstance(value, str):
        raise ChainError(f"{quoted(value)} is text, not a number. For a cost, use chain.total({quoted(value)}).")
    return exact(value, "In arithmetic on a total, the number")
