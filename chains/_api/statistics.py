"""The statistics of a total, each defined once.

To add one, write a method of `Statistics` under `@statistic(...)`. Its body computes the answer for the total of one
chain, from other statistics or from `self._law`, and it may take one argument. It is then a method of `Total`,
`Result` and `RulesTotal`, and a name for `ask` and `--ask`. `prove` says that it cannot prove it, unless its `reduce`
turns it into a moment or a probability.
"""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import sympy

from chains._base.errors import ChainError
from chains._model.answers import answer
from chains._model.arguments import exact, quantile_level, rational, whole
from chains._rules import reductions
from chains._rules.reductions import Asked, Plain

MAX_MOMENT = 100

Answer = TypeVar("Answer")
"""An exact value for the total of one chain, and a Question for the total of a puzzle."""
Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Statistic:
    """A statistic is something that can be asked of a puzzle.

    Args:
        label: The heading of a row of an audit, which fills in {total} and {argument}.
        phrase: The noun phrase for a theorem, which does the same.
        takes_argument: Whether it needs a number, as a quantile does. `statistic` reads this off the signature.
        has_real_argument: Whether a new name given as that number is a real parameter, and not an integer.
        is_average: Whether a simulation estimates it by the average over its games.
        is_summary: Whether it is one number that depends on nothing but the total's distribution.
        reduce: How the question is rewritten for a proof.
    """

    label: str
    phrase: str
    takes_argument: bool = False
    has_real_argument: bool = False
    is_average: bool = False
    is_summary: bool = True
    reduce: Callable[[Asked], Plain] = reductions.as_cost

    @property
    def rewrites(self) -> bool:
        """Tell whether a proof needs other rules even for a question about one cost."""
        return self.reduce is not reductions.as_cost

    @property
    def tests_answer(self) -> bool:
        """Tell whether a proof tests a given answer, where others compute it."""
        return self.reduce is reductions.as_round


STATISTICS: dict[str, Statistic] = {}
"""Every statistic, under the name of the method that answers it."""


_Body = Callable[Concatenate[Any, Arguments], sympy.Expr]


def statistic(
    label: str, phrase: str, **traits: Any
) -> Callable[[_Body[Arguments]], Callable[Concatenate[BasicStatistics[Answer], Arguments], Answer]]:
    """Return a decorator that enters a method in `STATISTICS`. The arguments are those of `Statistic`."""

    def enter(compute: Callable[..., sympy.Expr]) -> Any:
        signature = inspect.signature(compute)
        if len(signature.parameters) > 2:
            raise TypeError(f"A statistic takes at most one argument, but {compute.__name__} takes more.")
        STATISTICS[compute.__name__] = Statistic(label, phrase, len(signature.parameters) == 2, **traits)

        @wraps(compute)
        def method(*args: Any, **named: Any) -> Any:
            given = signature.bind(*args, **named)
            given.apply_defaults()
            return given.args[0]._answer(compute, *given.args[1:])

        # `help` must not say that a puzzle's total answers with a number.
        method.__signature__ = signature.replace(return_annotation=signature.empty)  # type: ignore[attr-defined]
        return method

    return enter


class BasicStatistics(ABC, Generic[Answer]):
    """The statistics that every total has, even that of an unbounded game."""

    @abstractmethod
    def _answer(self, compute: Callable[..., sympy.Expr], *argument: Any) -> Answer:
        """Return the statistic whose body is `compute`: its value, or the question of it."""

    @statistic("mean {total}", "the expected {total}", is_average=True)
    def mean(self: Any) -> sympy.Expr:
        """Return the expected total, which is `oo` if the game may go on charging for ever."""
        return self._law.mean()

    @statistic("variance of {total}", "the variance of the {total}")
    def variance(self: Any) -> sympy.Expr:
        """Return the variance, which is `oo` if the mean is infinite."""
        return self._law.variance()

    @statistic("std of {total}", "the standard deviation of the {total}")
    def std(self: Any) -> sympy.Expr:
        """Return the standard deviation, as an exact square root."""
        return self._law.std()

    @statistic("moment {argument} of {total}", "the moment of order {argument} of the {total}")
    def moment(self: Any, k: int) -> sympy.Expr:
        """Return the expected value of the total to the power `k`."""
        return self._law.moment(whole(k, "The order of a moment", 0, MAX_MOMENT))

    @statistic("rate of {total}", "the long-run {total} per move", is_summary=False, reduce=reductions.as_round)
    def rate(self: Any) -> sympy.Expr:
        """Return what is charged per move in the long run. A game that has ended charges nothing more.

        >>> from chains import Chain
        >>> flips = Chain.explore("tails", lambda _: [("heads", 1 / 3, {"won": 6}), ("tails", 2 / 3)])
        >>> flips.total("won").rate()
        2
        """
        return self._law.rate()


class Statistics(BasicStatistics[Answer]):
    """The statistics of a total in a finite game. Of a puzzle, an argument may be an expression in the parameters."""

    @statistic("median {total}", "the median {total}")
    def median(self: Any) -> sympy.Expr:
        """Return the least t with cdf(t) >= 1/2."""
        return self.quantile(sympy.S.Half)

    @statistic("{argument} quantile of {total}", "the {argument} quantile of the {total}", has_real_argument=True)
    def quantile(self: Any, q: Any) -> sympy.Expr:
        """Return the least t with cdf(t) >= `q`."""
        return self._law.quantile(quantile_level(q))

    @statistic(
        "P({total} = {argument})",
        "the probability that the {total} is {argument}",
        is_average=True,
        reduce=reductions.as_event,
    )
    def pmf(self: Any, t: Any) -> sympy.Expr:
        """Return the probability that the total is exactly `t`."""
        if _is_infinite(t):
            return answer(self._law.distribution.at_infinity(t))
        value = rational(t, "The total")
        return answer(self._law.up_to(value).pmf(value))

    @statistic(
        "P({total} <= {argument})",
        "the probability that the {total} is at most {argument}",
        is_average=True,
        reduce=reductions.as_event,
    )
    def cdf(self: Any, t: Any) -> sympy.Expr:
        """Return the probability that the total is at most `t`."""
        if _is_infinite(t):
            return sympy.S.One if t > 0 else self.pmf(t)
        value = rational(t, "The total")
        return answer(self._law.up_to(value).cdf(value))

    @statistic(
        "pgf of {total} at {argument}",
        "the generating function in {argument} of the {total}",
        has_real_argument=True,
        is_summary=False,
        reduce=reductions.as_survival,
    )
    def pgf(self: Any, z: Any = "z") -> sympy.Expr:
        """Return E[z**total] as a rational function, over the games with a finite total.

        At a number z it is the expectation itself, which is `oo` where the series diverges.
        """
        if isinstance(z, str) and z in self._symbol_names():
            raise ChainError(f"The chain has a symbol {z} of its own. Choose another, as in pgf('{z}1').")
        value = self._law.pgf(answer(exact(z, "The argument")))
        return value if value is sympy.oo else answer(value)


TOTAL_STATISTICS = (*STATISTICS, "support")
"""The names of the statistics that are asked of a total. The other two are asked of the game itself."""

STATISTICS["support"] = Statistic("support of {total}", "the support of the {total}", is_summary=False)
STATISTICS["long_run"] = Statistic(
    "long-run average of {total}", "the long-run average of {total}", is_summary=False, reduce=reductions.as_round
)
STATISTICS["probability"] = Statistic(
    "P({argument})", "the probability that the game ends with {argument}", is_average=True, is_summary=False
)


class StepDistribution(ABC, Generic[Answer]):
    """A game or puzzle that can be asked directly for the distribution of its number of steps."""

    @abstractmethod
    def steps(self) -> Statistics[Answer]: ...

    def pmf(self, t: Any) -> Answer:
        """Return the probability that the game takes exactly `t` moves. This is short for `steps().pmf(t)`."""
        return self.steps().pmf(t)

    def cdf(self, t: Any) -> Answer:
        """Return the probability that the game takes at most `t` moves. This is short for `steps().cdf(t)`."""
        return self.steps().cdf(t)

    def pgf(self, z: Any = "z") -> Answer:
        """Return the generating function of the number of moves. This is short for `steps().pgf(z)`."""
        return self.steps().pgf(z)


def _is_infinite(value: Any) -> bool:
    return isinstance(value, float | sympy.Expr) and value in (sympy.oo, -sympy.oo)
