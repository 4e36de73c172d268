"""The law of one total of a model, from which every question about that total is answered."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import sympy
from flint import fmpq

from chains._base.errors import ChainError
from chains._model.answers import LongRoot, answer
from chains._model.model import Model
from chains._numbers.ratio import Number, Ratio, Scalar, variable
from chains._solvers.matrix import dot
from chains._totals import simulate
from chains._totals.charges import Charges
from chains._totals.distribution import Distribution, generating_function
from chains._totals.finite import LowValues
from chains._totals.moments import Moments
from chains._totals.reward import Charged, Reward
from chains._totals.support import Support, support

_PGF_VARIABLE = sympy.Dummy("z")
_DIGITS, _HAIR = 110, sympy.Rational(1, 10**100)


class Probabilities(Protocol):
    """The probabilities of single values, which may be known without the whole distribution."""

    def pmf(self, value: Number) -> Scalar: ...
    def cdf(self, value: Number) -> Scalar: ...


class AnyDistribution(Probabilities, Protocol):
    """The interface that questions and plots need of a distribution, however it is held. See Distribution."""

    @property
    def finite(self) -> Scalar: ...
    @property
    def may_leap(self) -> bool: ...
    @property
    def moves(self) -> int: ...
    def at_infinity(self, infinity: sympy.Expr) -> Scalar: ...
    def quantile(self, level: Number) -> sympy.Expr: ...
    def outline(self, coverage: float, most: int) -> Iterator[tuple[float, float]]: ...
    def binned(self, level: Number, most: int) -> tuple[list[float], list[float]] | None: ...


class Law:
    """The law of the total of one cost. `cost` names what is added up, and None stands for the steps."""

    def __init__(self, model: Model, cost: str | None) -> None:
        self._model, self.cost = model, cost
        self.name = "steps" if cost is None else cost
        self.reward = Reward.of(Charged(cost))

    @cached_property
    def model(self) -> Model:
        self._model.refuse_unplayed([self.cost])
        return self._model

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.model.analysis, self.cost)

    @cached_property
    def charges(self) -> Charges:
        return Charges.of(self.moments)

    @cached_property
    def distribution(self) -> AnyDistribution:
        return Distribution(self.moments, self.charges)

    @cached_property
    def _low_values(self) -> LowValues:
        return LowValues(self.model.table, self.cost)

    def up_to(self, value: Number) -> Probabilities:
        """Return a distribution whose pmf and cdf are right as far as this value."""
        return self._low_values.up_to(value) or self.distribution

    def quantile(self, level: Number) -> sympy.Expr:
        near = self._low_values.quantile(level)
        return self.distribution.quantile(level) if near is None else near

    def infinite(self) -> sympy.Expr | None:
        """Return oo or -oo if the total has a chance of running away."""
        return self.moments.infinite()

    def moment(self, order: int) -> sympy.Expr:
        infinity = self.infinite()
        return infinity**order if infinity else answer(self.moments.moment(order))

    def mean(self) -> sympy.Expr:
        return self.moment(1)

    def exact_variance(self) -> Scalar:
        """Return the variance of a total that is finite."""
        return self.moments.variance()

    def variance(self) -> sympy.Expr:
        return sympy.oo if self.infinite() else answer(self.exact_variance())

    def std(self) -> sympy.Expr:
        return LongRoot(self.variance())

    def by_state(self, variance: bool) -> dict[Hashable, sympy.Expr]:
        return dict(zip(self.model.states, self.moments.by_state(variance), strict=True))

    def support(self) -> Support:
        return support(self.charges, self.infinite())

    def pgf(self, z: sympy.Expr) -> sympy.Expr:
        """Return E[z**total]: at a number its value, and otherwise the function to which its series converges."""
        root = z ** sympy.Rational(1, self.charges.scale)
        if type(root) is sympy.Symbol and not any(type(edge[3]) is Ratio for edge in self.charges.edges):
            function = answer(generating_function(self.charges, variable(root)))  # which spares a slow substitution
            return sympy.Mul(*function.args) if function.is_Mul else function
        refunds = any(amount < 0 for _, _, amount, _ in self.charges.edges)
        if root.is_Rational and 0 < root < 1 and self.infinite() != -sympy.oo and not refunds:
            return answer(generating_function(self.charges, fmpq(root.p, root.q)))  # a discount, which must converge
        function = answer(generating_function(self.charges, variable(_PGF_VARIABLE)))
        if z.is_number and not _converges(function, abs(root), self.support(), self.infinite()):
            if z.is_nonnegative:
                return sympy.oo
            raise ChainError(f"The series for E[z^{self.name}] diverges at z = {z}. Take z nearer to 1 in size.")
        return function.xreplace({_PGF_VARIABLE: root})

    def sample(self, size: int, seed: Any, max_steps: int = simulate.MAX_STEPS) -> np.ndarray:
        return simulate.sample(self.moments, size, seed, max_steps)

    def rate(self) -> sympy.Expr:
        """Return the limit of the mean total after t moves, over t. Only traps add to it."""
        model = self._model.playing_on
        table = model.table
        if self.cost is None:
            return answer(model.analysis.chance(table.trapped))
        moves = table.moves_from(table.trapped & table.reachable)
        if not len(moves):
            return sympy.S.Zero
        gains = table.cost(self.cost).of(moves).astype(object) * model.time_shares[table.sources[moves]]
        return answer(dot(gains.tolist(), table.probabilities(moves)))


def _converges(function: sympy.Expr, size: sympy.Expr, values: Support, infinity: sympy.Expr | None) -> bool:
    """Tell whether the series of a generating function converges absolutely where its variable has this size.

    Its coefficients are not negative, so by Pringsheim's theorem it converges from 1 as far as the first real pole.
    """
    if size == 1:
        return True
    side = sympy.oo if size > 1 else -sympy.oo
    if infinity == side or (size == 0 and values.minimum < 0):
        return False
    if size == 0 or side not in (values.minimum, values.maximum):
        return True
    poles = sympy.denom(sympy.together(function)).as_independent(_PGF_VARIABLE, as_Add=False)[1].as_poly(_PGF_VARIABLE)
    if poles.domain not in (sympy.ZZ, sympy.QQ):
        raise ChainError(
            "Whether the series converges there depends on probabilities that are no plain fractions. "
            "Give the symbols values with `subs`, or ask for the function itself with pgf()."
        )
    # An irrational size is moved a hair away from 1, so that a pole at that very place is seen.
    edge = size if size.is_Rational else 1 + sympy.Rational((size - 1).evalf(_DIGITS)) * (1 + _HAIR)
    return not poles.intervals(inf=min(edge, 1), sup=max(edge, 1))
