"""What is asked of rules: an exact answer as a function of the parameters."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import sympy
from sympy.logic.boolalg import Boolean

from chains._rules.play import Play, bind
from chains._text.document import Displayed, Document, Line, joined
from chains._text.values import maths

if TYPE_CHECKING:
    from chains._chain import Chain
    from chains._rules.rules import Rules

_PHRASES = {
    "mean": "the expected {}",
    "variance": "the variance of the {}",
    "std": "the standard deviation of the {}",
    "moment": "moment {1} of the {0}",
    "median": "the median {}",
    "quantile": "the {1} quantile of the {0}",
    "pmf": "the probability that the {} is {}",
    "cdf": "the probability that the {} is at most {}",
}


@dataclass(frozen=True, repr=False)
class Question(Displayed):
    """Call it with the parameters for the exact answer, or hand it to `derive`, `check` or `prove`.

    >>> from chains import Rules
    >>> coin = Rules(
    ...     parameters={"p": "real"}, assume="0 < p < 1", start={"heads": 0}, until="heads == 1",
    ...     moves=[{"to": {"heads": 1}, "probability": "p"}, {"probability": "1 - p"}],
    ... )
    >>> question = coin.steps().mean()
    >>> question(), question(p=0.25)
    (1/p, 4)
    """

    rules: Rules
    statistic: str
    cost: str | None = None
    argument: Any = None
    event: tuple[str, Boolean] | None = None

    def __call__(self, /, *values: Any, **parameters: Any) -> sympy.Expr:
        play = Play(self.rules._game, bind(self.rules._game, values, parameters))
        return self._answer(self.rules._conditioned(play), play)

    def subs(self, **values: Any) -> Question:
        """The question with some parameters replaced, by numbers or by expressions in the others."""
        swaps = self.rules._swaps(values)
        event = self.event and (self.event[0], self.event[1].xreplace(swaps))
        return replace(self, rules=self.rules.subs(**values), event=event)

    def _answer(self, chain: Chain, play: Play) -> sympy.Expr:
        if self.event:
            return chain.probability(play.event(*self.event))
        total = chain.steps() if self.cost is None else chain.total(self.cost)
        return getattr(total, self.statistic)(*([] if self.argument is None else [self.argument]))

    def _phrase(self) -> Line:
        """What is asked, as a noun phrase."""
        if self.event:
            asked: Line = ("the probability that the game ends with ", _event_phrase(*self.event))
        else:
            asked = _PHRASES[self.statistic].format(
                f"number of {'steps' if self.cost is None else self.cost}", self.argument
            )
        given = joined([_event_phrase(*event) for event in self.rules._given], " and ")
        return (asked, ", given that the game ends with ", given) if given else asked

    def _document(self) -> Document:
        names = ", ".join(self.rules.parameters)
        return Document([("Question: ", self._phrase(), f", as a function of {names}" * bool(names), ".")])


def _event_phrase(name: str, condition: Boolean) -> Line:
    return (maths(condition), f" ({name})" * bool(name))


@dataclass(frozen=True, repr=False)
class RulesTotal(Displayed):
    """A total of some rules. Each method is that of a chain's Total, and gives a Question."""

    rules: Rules
    cost: str | None

    def __call__(self, /, *values: Any, **parameters: Any) -> Any:
        """The Total of the chain at these values."""
        chain = self.rules(*values, **parameters)
        return chain.steps() if self.cost is None else chain.total(self.cost)

    def mean(self) -> Question:
        return Question(self.rules, "mean", self.cost)

    def variance(self) -> Question:
        return Question(self.rules, "variance", self.cost)

    def std(self) -> Question:
        return Question(self.rules, "std", self.cost)

    def moment(self, k: int) -> Question:
        return Question(self.rules, "moment", self.cost, k)

    def median(self) -> Question:
        return Question(self.rules, "median", self.cost)

    def quantile(self, q: Any) -> Question:
        return Question(self.rules, "quantile", self.cost, q)

    def pmf(self, t: Any) -> Question:
        return Question(self.rules, "pmf", self.cost, t)

    def cdf(self, t: Any) -> Question:
        return Question(self.rules, "cdf", self.cost, t)

    def _document(self) -> Document:
        name = "steps" if self.cost is None else self.cost
        return Document([f"The total {name} under these rules. Ask for its mean(), variance() or median()."])
