"""Judge a claim about an unbounded game. It cannot be solved outright, so the claim is held against what is derived."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy

from analytic._claims.claim import read_line
from analytic._claims.reading import Claim
from analytic._derive.derive import find_formula
from analytic._formula.errors import NoClosedForm
from analytic._quantity.family import SECONDS, Family
from analytic._quantity.where import argument_names
from analytic._unbounded.answer import derive_unbounded
from analytic._unbounded.disagreement import disagreement
from analytic._unbounded.recognise import is_unbounded
from analytic._verdicts.bounds import judge_between
from analytic._verdicts.formulas import AtEverySize
from analytic._verdicts.links import judge_line
from analytic._verdicts.numbers import variance_of_mean
from analytic._verdicts.values import AtOneSize, Parameters, Subject, as_exact, unit_of
from analytic._verdicts.verdict import Verdict
from chains import ChainError, Question
from chains._api.access import STATISTICS
from chains._expressions import tree
from chains._expressions.spelling import text_of

BASIS = "The game is unbounded, so this rests on an answer that is verified but not proved."


class _AgainstDerived(AtEverySize):
    def against_answer(self, side: Claim) -> Verdict:
        assert self.right
        miss = None if side.order else disagreement(side.expr, self.right)
        if side.order or (miss and side.approximate):
            return self.by_growth(side)
        if miss:
            return self.missed(side, miss)
        kind = "approximate" if side.approximate else "verified"
        return Verdict(kind, "It is equal to the derived formula wherever that was tried.", side, formula=self.right)


def has_no_bound(question: Question, at: Parameters, where: Any = None) -> bool:
    with suppress(ChainError):  # the solve words what is wrong with the parameters
        return is_unbounded(question.subs(**at), where)
    return False


def check_unbounded(
    claim: Any,
    question: Any,
    at: Parameters,
    trials: int | None,
    letters: Mapping[str, Any] | None,
    where: Any = None,
    seconds: float = SECONDS,
) -> Verdict:
    """Judge a claim about a question, or about a function of the sizes that gives one."""
    is_question = isinstance(question, Question)
    narrowed, unit = (question.subs(**at), unit_of(question)) if is_question else (question, None)
    names = list(narrowed.rules.parameters) if is_question else argument_names(question)
    fixed = {name: as_exact(value) for name, value in at.items()}
    readings = read_line(claim, names, letters, unit, fixed)
    if where is None and readings[0].conditions:
        where = text_of(tree.all_of(readings[0].conditions))
    try:
        formula = derive_unbounded(narrowed, where, seconds, find_formula)
    except NoClosedForm as failure:
        if failure.bounds is None or trials is not None:
            raise
        verdict = judge_between(readings, *failure.bounds)
        if verdict is None:
            failure.args = (f"{failure} That does not settle the claim.",)
            raise
        return verdict
    if formula.parameters and trials is not None:
        raise ChainError(f"A simulation is of one game. Give a value to {formula.parameters[0]}.")
    if formula.parameters:
        verdict = judge_line(readings, _AgainstDerived(Family(formula, formula._domain, seconds), right=formula))
    else:
        spread = None if trials is None else variance_of_mean(_variance(narrowed, formula.expr, seconds), trials)
        subject = Subject(lambda at: formula.expr, question.statistic, may_count_steps=question.statistic == "mean")
        verdict = judge_line(readings, AtOneSize(subject, {}, formula.expr, spread))
    notes = (*verdict.notes, f"{BASIS} {formula._caveat}".strip())
    return replace(verdict, notes=notes, _question=narrowed if is_question and not where else None)


def _variance(question: Question, answer: sympy.Expr, seconds: float) -> sympy.Expr:
    """Return the variance of one trial."""
    if not STATISTICS[question.statistic].is_average:
        raise ChainError("A simulation is judged only where it estimates a mean or a probability.")
    if question.statistic != "mean":
        return answer * (1 - answer)
    variance = derive_unbounded(replace(question, statistic="variance"), None, seconds, find_formula).expr
    if variance.is_infinite:
        raise ChainError("The variance is infinite, so a simulation's average has no standard error.")
    return variance
