"""The random total of a cost over one game."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy

from chains._errors import ChainError
from chains._model.answers import LongRoot, answer
from chains._model.arguments import exact, rational, whole
from chains._model.by_state import ByState
from chains._model.symbols import symbol_names
from chains._text.document import Displayed, Document
from chains._text.names import quoted
from chains._totals import simulate
from chains._totals.charges import Charges
from chains._totals.distribution import Distribution, generating_function
from chains._totals.moments import Moments
from chains._totals.simulate import MAX_STEPS, Simulation
from chains._totals.support import Support, support

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from chains._chain import Chain

MAX_MOMENT = 100


class Total(Displayed):
    """The number of steps in a game, or the sum of one of its costs. Every answer is exact.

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
    >>> flips.sample(1000, seed=1).min().item(), flips.plot().get_xlabel()
    (2, 'steps')
    """

    def __init__(self, chain: Chain, name: str | None) -> None:
        self._chain, self._name = chain, name
        self._moments = Moments(chain._analysis, name)

    def __reduce__(self) -> tuple[type, tuple[Chain, str | None]]:
        return Total, (self._chain, self._name)

    @property
    def chain(self) -> Chain:
        """The game that is played."""
        return self._chain

    @property
    def name(self) -> str:
        """The name of the cost, or "steps"."""
        return "steps" if self._name is None else self._name

    def mean(self) -> sympy.Expr:
        """The expected total; `oo` if the game may go on charging for ever."""
        return self.moment(1)

    def variance(self) -> sympy.Expr:
        """The variance; `oo` if the mean is infinite."""
        return sympy.oo if self._moments.infinite() else answer(self._moments.variance())

    def std(self) -> sympy.Expr:
        """The standard deviation, as an exact square root."""
        return LongRoot(self.variance())

    def moment(self, k: int) -> sympy.Expr:
        """The expected value of the total to the power k."""
        k = whole(k, "The order of a moment", 0, MAX_MOMENT)
        infinity = self._moments.infinite()
        return infinity**k if infinity else answer(self._moments.moment(k))

    def covariance(self, other: Total | str) -> sympy.Expr:
        """The covariance with another total of the same chain, or with the cost of that name."""
        other = self._chain.total(other) if isinstance(other, str) else other
        if not isinstance(other, Total) or other._chain is not self._chain:
            raise ChainError("A covariance needs two totals of the same chain, such as chain.total('hops').")
        if self._moments.infinite() or other._moments.infinite():
            raise ChainError("The covariance is undefined: the game may never end. Condition on an ending first.")
        return answer(self._moments.covariance(other._moments))

    def means(self) -> ByState:
        """The expected total that remains, from every state."""
        return ByState(f"mean {self.name}", self._chain.states, self._moments.by_state(variance=False))

    def variances(self) -> ByState:
        """The variance of the total that remains, from every state."""
        return ByState(f"variance of {self.name}", self._chain.states, self._moments.by_state(variance=True))

    @cached_property
    def _charges(self) -> Charges:
        return Charges.of(self._moments)

    @cached_property
    def _distribution(self) -> Distribution:
        return Distribution(self._moments, self._charges)

    def pmf(self, t: Any) -> sympy.Expr:
        """The probability that the total is exactly t."""
        if _infinite(t):
            return answer(self._distribution.at_infinity(t))
        return answer(self._distribution.pmf(rational(t, "The total")))

    def cdf(self, t: Any) -> sympy.Expr:
        """The probability that the total is at most t."""
        if _infinite(t):
            return sympy.S.One if t > 0 else self.pmf(t)
        return answer(self._distribution.cdf(rational(t, "The total")))

    def quantile(self, q: Any) -> sympy.Expr:
        """The least t with cdf(t) >= q."""
        level = rational(q, "The level")
        if not 0 <= level <= 1:
            raise ChainError(f"A quantile's level lies between 0 and 1, such as 0.99, not {quoted(q)}.")
        return self._distribution.quantile(level)

    def median(self) -> sympy.Expr:
        """The least t with cdf(t) >= 1/2."""
        return self.quantile(sympy.S.Half)

    def support(self) -> Support:
        """The least and greatest total, and the spacing of those in between."""
        return support(self._charges, self._moments.infinite())

    def pgf(self, z: Any = "z") -> sympy.Expr:
        """E[z**total] as a rational function, over the games with a finite total.

        At a number z this is the function's value, which is the expectation wherever the series converges.
        """
        point, inner = answer(exact(z, "The argument")), _PGF_VARIABLE
        if isinstance(z, str) and z in symbol_names(self._chain._table):
            raise ChainError(f"The chain has a symbol {z} of its own. Choose another, as in pgf('{z}1').")
        function = answer(generating_function(self._charges, inner))
        value = function.xreplace({inner: point ** sympy.Rational(1, self._charges.scale)})
        if value.has(sympy.zoo, sympy.nan):
            raise ChainError(f"The generating function has a pole at {quoted(z)}.")
        return answer(value)

    def sample(self, size: int, seed: int | None = None, *, max_steps: int = MAX_STEPS) -> np.ndarray:
        """The totals of simulated games. One that falls into a trap stops there, at `inf` if it charges."""
        return simulate.sample(self._moments, size, seed, max_steps)

    def simulate(self, size: int, seed: int | None = None, *, max_steps: int = MAX_STEPS) -> Simulation:
        """A summary of simulated games, beside the exact values."""
        totals, values, mean = self.sample(size, seed, max_steps=max_steps), self.support(), self.mean()
        extremes = [values.minimum, values.maximum, *[mean] * values.may_be_infinite]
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
        """Draw the distribution, mean and quantiles; also `simulate` games and a `published` value."""
        from chains._pictures.distribution import plot_distribution

        return plot_distribution(self, ax, quantiles, simulate, seed, published)

    def solution(self) -> Document:
        """The worked solution for the mean: Q, R, the fundamental matrix, the equations and the answer."""
        from chains._display.solution import worked_solution

        return worked_solution(self)

    def _document(self) -> Document:
        from chains._display.summaries import total_summary

        return total_summary(self)


_PGF_VARIABLE = sympy.Dummy("z")


def _infinite(value: Any) -> bool:
    return isinstance(value, float | sympy.Expr) and value in (sympy.oo, -sympy.oo)
