"""A question as the inert problem that the checker takes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import tree_of
from analytic._checker.facts import Facts
from analytic._checker.problem import Problem
from analytic._checker.steps import Unchecked, obligation
from analytic._python_to_rules.reading import read_where
from analytic._quantity.domain import Domain
from analytic._quantity.kinds import is_function
from analytic._quantity.where import range_as_text
from chains import Question
from chains._api.access import as_plain_question, assuming, conditions_of, plain_rules_of, presuming, written_rules_of
from chains._base.errors import place
from chains._expressions.reading import read_condition_tree
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr, all_of, conjuncts
from chains._numbers.convert import to_scalar

SAMPLED_SIZES = 7


def read_range(where: Any, kinds: Mapping[str, str]) -> Expr:
    """Return `where` as a condition on parameters of these kinds. A function is read, since a proof cannot call it."""
    integers, reals = ([name for name in kinds if kinds[name] == kind] for kind in ("integer", "real"))
    if is_function(where):
        return read_where(where, integers, reals)
    text = range_as_text(where, integers or reals)
    with place("where"):
        return read_condition_tree(text, kinds)


def narrowed(question: Question, stated: Expr) -> Question:
    """Return the question within a further range, without the assumptions that this range makes needless."""
    rules = written_rules_of(question.rules).game
    facts, kept = Facts(frozenset(rules.parameters) - rules.reals, rules.reals), list(conjuncts(rules.assume))
    with suppress(Unchecked):  # A range that has no value somewhere implies nothing.
        facts.require_condition(stated)
        for part in list(kept):
            facts.require_condition(part)
            kept = [other for other in kept if other != part] if facts.also(stated).implies(part) else kept
    return replace(question, rules=assuming(question.rules, all_of([*kept, stated])))


def reduced_question(question: Question, domain: Domain, answer: Expr | None) -> Question:
    """Return the question about the simplest plain rules that agree in small games. The checker compares all games."""
    shells = islice(domain.shells(), SAMPLED_SIZES)
    points = (point for shell in shells for point in dict.fromkeys([shell[0], shell[len(shell) // 2], shell[-1]]))
    reals = {name: to_scalar(value) for name, value in domain.typical_reals.items()} if domain.reals else {}
    if question.statistic == "moment" and isinstance(question.argument, sympy.Integer):
        question = replace(question, argument=int(question.argument))
    rules = presuming(question.rules, (domain.values(point) | reals for point in points))
    return as_plain_question(replace(question, rules=rules), answer)


def problem_of(question: Question, condition: Boolean = sympy.true) -> Problem:
    """Return the problem of a reduced question. `condition` is the range, which may be narrower than the rules' own."""
    rules, endings = plain_rules_of(question.rules), conditions_of(question.rules)
    assumed = sympy.And.make_args(as_sympy(rules.assume))
    assume = all_of(tree_of(part) for part in sympy.And.make_args(condition) if part not in assumed)
    source = written_rules_of(question.rules).plain.source
    given = all_of(ending.condition for ending in endings) if endings else None
    with obligation("the question"):
        if question.measure is None:
            if question.statistic == "probability" and question.event:
                return Problem(rules, assume, event=question.event.condition, given=given, source=source)
            order = {"mean": 1, "variance": 2, "moment": question.argument}.get(question.statistic)
            if type(order) is int and order >= 1 and not question.event:
                is_variance = question.statistic == "variance"
                return Problem(rules, assume, None, question.cost, order, is_variance, given, source)
        raise Unchecked("only means, variances, moments and probabilities of endings can be proved")
