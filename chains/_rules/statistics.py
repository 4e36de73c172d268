"""What can be asked of a puzzle. Questions, claims, proofs and the command all read this one table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from chains._base.errors import ChainError
from chains._expressions.tree import ONE, ZERO, Expr, If, fresh_name
from chains._rules import rewriting
from chains._rules.measure import Measure
from chains._rules.rewriting import Rewritten
from chains._rules.view import condition_of


class Asked(NamedTuple):
    """A question about rules. `answer` is what it is thought to be, for a statistic that is proved by testing that."""

    rules: Rewritten
    statistic: str
    measure: Measure
    argument: Expr
    conditioned: bool
    answer: Expr | None


class Plain(NamedTuple):
    """The same answer, as a statistic of one cost or as the probability of an event."""

    rules: Rewritten
    statistic: str
    cost: str | None = None
    event: Expr | None = None


def _as_cost(asked: Asked) -> Plain:
    measure, rules = asked.measure, asked.rules
    if measure.lone and measure.lone.is_charged:
        return Plain(rules, asked.statistic, measure.lone.of)
    name = fresh_name("value", rules.game.costs)
    terms = [(term.factor, term.kind, term.of if term.is_charged else condition_of(term.of)) for term in measure.terms]
    return Plain(rewriting.with_total(rules, name, terms, measure.constant), asked.statistic, name)


def _final_value(asked: Asked) -> tuple[Rewritten, Expr] | None:
    term = asked.measure.lone
    if term is None or term.is_charged:
        return None
    return rewriting.final_value(asked.rules, term.kind, condition_of(term.of))


def _mean_of_final(rules: Rewritten, value: Expr) -> Plain:
    name = fresh_name("value", rules.game.costs)
    return Plain(rewriting.with_total(rules, name, [(ONE, "final", value)], ZERO), "mean", name)


def _as_event(asked: Asked) -> Plain:
    if final := _final_value(asked):
        rules, exactly, at_most = final[0], final[1].equals(asked.argument), final[1] <= asked.argument
    else:
        rules, _, cost, _ = _as_cost(asked)
        rules, exactly, at_most = rewriting.with_budget(rules, cost, asked.argument, not asked.conditioned)
    return Plain(rules, "probability", event=exactly if asked.statistic == "pmf" else at_most)


def _as_survival(asked: Asked) -> Plain:
    if final := _final_value(asked):
        return _mean_of_final(final[0], asked.argument ** final[1])
    rules, _, cost, _ = _as_cost(asked)
    # Stopping at a mark would hide what the later moves charge, and a negative amount there would matter.
    may_stop = not asked.conditioned and rewriting.never_falls(rules, cost)
    rules, mark = rewriting.with_marks(rules, cost, asked.argument, may_stop)
    if rules.opening(cost) == ZERO:
        return Plain(rules, "probability", event=mark.equals(0))
    return _mean_of_final(rules, If(mark.equals(0), asked.argument ** rules.opening(cost), ZERO))


def _as_round(asked: Asked) -> Plain:
    """A game with an end stays there, and a proof shows that it gets there. Any other is played for one round."""
    rules, term = asked.rules, asked.measure.lone
    if term is None or (asked.statistic == "rate" and term.kind != "total"):
        raise ChainError("Only the rate of one named cost can be proved. `derive` can verify a formula for this.")
    quantity = None if term.is_charged else rewriting.as_number(condition_of(term.of))
    if rules.game.until is not None:
        return _mean_of_final(rules, ZERO if quantity is None else quantity)
    if asked.answer is None or asked.conditioned:
        raise ChainError("A long-run average is proved by testing a formula, for rules without `given`. State one.")
    name = fresh_name("excess", rules.game.costs)
    rules = rewriting.with_return(
        rules, name, lambda move: rewriting.charge(move, term.of) if quantity is None else quantity, asked.answer
    )
    return Plain(rules, "mean", name)


@dataclass(frozen=True)
class Statistic:
    """`label` heads a row of an audit, and `phrase` words a theorem. Each fills in {total} and {argument}.

    If `is_average`, a simulation estimates it by the average over its games. `plain` rewrites it for a proof.
    Its key is the method that answers it: a Total's, or for "probability" and "long_run" a Chain's.
    """

    label: str
    phrase: str
    takes_argument: bool = False
    is_average: bool = False
    plain: Callable[[Asked], Plain] = _as_cost

    @property
    def rewrites(self) -> bool:
        """Whether even a question about one cost needs other rules."""
        return self.plain is not _as_cost

    @property
    def tests_answer(self) -> bool:
        return self.plain is _as_round


_CHANCE = "the probability that the {total} is "

STATISTICS = {
    "mean": Statistic("mean {total}", "the expected {total}", is_average=True),
    "variance": Statistic("variance of {total}", "the variance of the {total}"),
    "std": Statistic("std of {total}", "the standard deviation of the {total}"),
    "median": Statistic("median {total}", "the median {total}"),
    "quantile": Statistic("{argument} quantile of {total}", "the {argument} quantile of the {total}", True),
    "moment": Statistic("moment {argument} of {total}", "the moment of order {argument} of the {total}", True),
    "pmf": Statistic("P({total} = {argument})", _CHANCE + "{argument}", True, True, _as_event),
    "cdf": Statistic("P({total} <= {argument})", _CHANCE + "at most {argument}", True, True, _as_event),
    "pgf": Statistic(
        "pgf of {total} at {argument}",
        "the generating function in {argument} of the {total}",
        True,
        plain=_as_survival,
    ),
    "rate": Statistic("rate of {total}", "the long-run {total} per move", plain=_as_round),
    "long_run": Statistic("long-run average of {total}", "the long-run average of {total}", plain=_as_round),
    "probability": Statistic("P({argument})", "the probability that the game ends with {argument}", is_average=True),
    "support": Statistic("support of {total}", "the support of the {total}"),
}
