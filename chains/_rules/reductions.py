"""The rewriting of a question as one that can be proved: a moment of one cost, or the probability of an ending."""

from __future__ import annotations

from typing import NamedTuple

from chains._base.errors import ChainError
from chains._expressions.tree import ONE, ZERO, Expr, If, fresh_name
from chains._rules import rewriting
from chains._rules.measure import Measure
from chains._rules.rewriting import Rewritten


class Asked(NamedTuple):
    """A question about rules. `answer` is what it is thought to be, for a statistic that is proved by testing that."""

    rules: Rewritten
    statistic: str
    measure: Measure
    argument: Expr
    conditioned: bool
    answer: Expr | None


class Plain(NamedTuple):
    """A question with the same answer, which asks for a statistic of one cost or the probability of an event."""

    rules: Rewritten
    statistic: str
    cost: str | None = None
    event: Expr | None = None


def as_cost(asked: Asked) -> Plain:
    """Return the same statistic, of one cost that adds up to what is counted."""
    measure, rules = asked.measure, asked.rules
    if measure.lone and measure.lone.is_charged:
        return Plain(rules, asked.statistic, measure.lone.of)
    name = fresh_name("value", rules.game.costs)
    terms = [(term.factor, term.kind, term.of if term.is_charged else term.of.condition) for term in measure.terms]
    return Plain(rewriting.with_total(rules, name, terms, measure.constant), asked.statistic, name)


def _final_value(asked: Asked) -> tuple[Rewritten, Expr] | None:
    term = asked.measure.lone
    if term is None or term.is_charged:
        return None
    return rewriting.final_value(asked.rules, term.kind, term.of.condition)


def _mean_of_final(rules: Rewritten, value: Expr) -> Plain:
    name = fresh_name("value", rules.game.costs)
    return Plain(rewriting.with_total(rules, name, [(ONE, "final", value)], ZERO), "mean", name)


def as_event(asked: Asked) -> Plain:
    """Return a pmf or cdf as the probability of an ending."""
    if final := _final_value(asked):
        rules, exactly, at_most = final[0], final[1].equals(asked.argument), final[1] <= asked.argument
    else:
        rules, _, cost, _ = as_cost(asked)
        rules, exactly, at_most = rewriting.with_budget(rules, cost, asked.argument, not asked.conditioned)
    return Plain(rules, "probability", event=exactly if asked.statistic == "pmf" else at_most)


def as_survival(asked: Asked) -> Plain:
    """Return a pgf as the chance that no unit of the cost is marked, when each escapes with probability z."""
    if final := _final_value(asked):
        return _mean_of_final(final[0], asked.argument ** final[1])
    rules, _, cost, _ = as_cost(asked)
    # Stopping at a mark would hide what the later moves charge, and a negative amount there would matter.
    may_stop = not asked.conditioned and rewriting.never_falls(rules, cost)
    rules, mark = rewriting.with_marks(rules, cost, asked.argument, may_stop)
    if rules.opening(cost) == ZERO:
        return Plain(rules, "probability", event=mark.equals(0))
    return _mean_of_final(rules, If(mark.equals(0), asked.argument ** rules.opening(cost), ZERO))


def as_round(asked: Asked) -> Plain:
    """Return a long-run average as a mean.

    A game with an end stays there, and a proof shows that it gets there. Any other is played for one round.
    """
    rules, term = asked.rules, asked.measure.lone
    if term is None or (asked.statistic == "rate" and term.kind != "total"):
        raise ChainError("Only the rate of one named cost can be proved. `derive` can verify a formula for this.")
    quantity = None if term.is_charged else rewriting.as_number(term.of.condition)
    if rules.game.until is not None:
        return _mean_of_final(rules, ZERO if quantity is None else quantity)
    if asked.answer is None or asked.conditioned:
        raise ChainError("A long-run average is proved by testing a formula, for rules without `given`. State one.")
    name = fresh_name("excess", rules.game.costs)
    rules = rewriting.with_return(
        rules, name, lambda move: rewriting.charge(move, term.of) if quantity is None else quantity, asked.answer
    )
    return Plain(rules, "mean", name)
