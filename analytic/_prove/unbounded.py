"""From a question about unbounded rules to a checked proof."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

import sympy

from analytic._certificates.certificate import Certificate
from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker.check import Derivation, parameter_facts
from analytic._checker.facts import Facts
from analytic._checker.problem import Problem
from analytic._checker.states import end_condition
from analytic._checker.steps import Unchecked, obligation
from analytic._checker.unbounded import RIGHT_SOLUTION, ParameterCase, UnboundedCertificate, check_case, check_unbounded
from analytic._claims.claim import exact_formula
from analytic._derive.derive import find_formula
from analytic._formula.errors import NoClosedForm, NoProof
from analytic._formula.formula import Formula
from analytic._proof_search.arguments import Arguments
from analytic._proof_search.unbounded import Frame, proposals
from analytic._proof_text.unbounded import write_up_unbounded
from analytic._prove.proof import Proof
from analytic._prove.refute import refute
from analytic._prove.statement import problem_of, reduced_question
from analytic._quantity.domain import Domain
from analytic._quantity.family import Family
from analytic._unbounded.answer import solve_unbounded
from analytic._unbounded.disagreement import disagreement
from analytic._unbounded.recognise import is_unbounded
from analytic._unbounded.statistic import UnboundedQuestion
from chains import ChainError, Document, Question
from chains._api.access import needs_answer
from chains._base.deadline import OutOfTime, now, time_limit
from chains._base.progress import Progress
from chains._documents.formulas import formula_text
from chains._expressions.parameters import described
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import FALSE, ONE, TRUE, ZERO, Expr, If, all_of
from chains._numbers.convert import to_scalar


@dataclass(frozen=True, repr=False, eq=False)
class UnboundedProof(Proof):
    """The proof of an unbounded game has a derivation for each case. `certificate` shows the last, with the level as
    its rank.
    """

    _cases: tuple[ParameterCase, ...] = ()
    _derivations: tuple[Derivation, ...] = ()

    def _document(self) -> Document:
        return write_up_unbounded(self._question, self._cases, self._derivations, self.formula)

    def _short_document(self) -> Document:
        return write_up_unbounded(self._question, self._cases, self._derivations, self.formula, short=True)

    def lean(self) -> NoReturn:
        """Refuse, since the Lean file is about finite games."""
        raise ChainError("The proof of an unbounded game has no Lean form. Write it as .tex, .md or .pdf.")


def prove_unbounded(question: Question, claim: Any, certificate: Certificate | None, seconds: float) -> Proof | None:
    """Return the proof for unbounded rules, or None if they are finite."""
    if not is_unbounded(question):
        return None
    derived, is_finite, began = None, False, now()
    if [*question.rules.parameters.values()].count("real") <= 1:  # The exact solves hold one symbol at most.
        with suppress(NoClosedForm):
            derived, is_finite = solve_unbounded(question, None, seconds / 2, find_formula)
    if is_finite:
        return None
    if certificate is not None:
        raise ChainError("The proof of an unbounded game takes no certificate.")
    stated = None if claim is None else exact_formula(claim, list(question.rules.parameters))
    miss = None if stated is None or derived is None else disagreement(as_sympy(stated), derived)
    try:
        with time_limit(began + seconds - now()), Progress("Proving"):
            proof = _proof(question, None if miss else stated, derived)
    except (Unchecked, OutOfTime) as failure:
        step = getattr(failure, "step", "") or "the search"
        problem = failure.problem if isinstance(failure, Unchecked) else "it did not finish; raise `seconds`"
        offer = ""
        if derived is not None:
            offer = f" The formula {formula_text(derived._everywhere())} is verified, but is not proved."
        differs = f" The claim differs from it at {described(miss.at) or 'the only case'}." if miss else ""
        message = f'No proof: the game is unbounded, and the step "{step}" could not be checked: {problem}.'
        raise NoProof(message + offer + differs, step, derived) from None
    refute(miss)  # only now is the answer sure
    return proof


def _proof(question: Question, stated: Expr | None, derived: Formula | None) -> Proof:
    domain, arguments = Family.of(question).domain, Arguments()
    with obligation("the question"):
        if stated is not None:
            expr = as_sympy(stated)
        else:
            expr = _fitted_formula(question, domain) if derived is None else derived._everywhere()
        formula = tree_of(expr) if stated is None else stated
    reduced = reduced_question(question, domain, formula)
    problem = problem_of(reduced, domain.condition)
    parameters = parameter_facts(problem, arguments)
    with obligation("the question"):
        frame = _frame(reduced, problem, domain)
        conditions = _conditions(expr if derived is None else derived.expr, parameters)
    cases = tuple(_case(problem, parameters, condition, frame, formula) for condition in conditions)
    # The search is over. What counts is this one run of the checker, on a certificate that is only data.
    derivations = check_unbounded(problem, UnboundedCertificate(cases, arguments.found), formula)
    last = cases[-1]
    values, level, invariant = tuple(map(as_sympy, last.values)), as_sympy(last.drift.level), as_sympy(last.invariant)
    proved = Formula(expr, "proved", domain, (), (), {} if derived is None else derived._solved)
    return UnboundedProof(
        formula=proved,
        short_form=None,
        _question=reduced,
        _certificate=Certificate(value=values, rank=level, invariant=invariant),
        _derivation=derivations[-1],
        _table={},
        _cases=cases,
        _derivations=derivations,
    )


def _fitted_formula(question: Question, domain: Domain) -> sympy.Expr:
    """Return the answer that the search's own values give. A long-run average is a round's gain over its length."""

    def answer(tested: Expr) -> sympy.Expr:
        reduced = reduced_question(question, domain, tested)
        problem = problem_of(reduced, domain.condition)
        parameters = parameter_facts(problem, Arguments())
        for case in proposals(problem, parameters, TRUE, _frame(reduced, problem, domain)):
            pairs = zip(problem.unknowns, case.values, strict=True)
            ended = end_condition(problem.rules)
            starts = [If(ended, unknown.at_the_end, value).substituted(problem.rules.start) for unknown, value in pairs]
            return SympyFacts(parameters).decided(as_sympy(problem.answer(starts)))
        raise Unchecked("no formula was found that holds in the whole range; give one as `claim`, or narrow the range")

    gain = answer(ZERO)
    formula = sympy.factor(gain / (1 + gain - answer(ONE)) if needs_answer(question) else gain)
    return min(formula, sympy.expand(formula), key=sympy.count_ops)


def _frame(question: Question, problem: Problem, domain: Domain) -> Frame:
    points = [point for _, point in zip(range(3), domain.points(), strict=False)]
    values = dict(zip(domain.names, points[-1], strict=True)) | (domain.typical_reals if domain.reals else {})
    return Frame.of(
        problem, UnboundedQuestion(question.subs(**values)).plain, {name: to_scalar(v) for name, v in values.items()}
    )


def _conditions(expr: sympy.Expr, parameters: Facts) -> list[Expr]:
    """Return where each of the formula's cases in a real parameter applies."""
    conditions: list[Expr] = []
    before: list[Expr] = []
    for _, when in expr.args if isinstance(expr, sympy.Piecewise) else ():
        if (test := tree_of(when)).names <= parameters.reals:
            conditions.append(all_of([*before, test]))
            before.append(~test)
    return [condition for condition in conditions if not parameters.also(condition).implies(FALSE)] or [TRUE]


def _case(problem: Problem, parameters: Facts, condition: Expr, frame: Frame, formula: Expr) -> ParameterCase:
    failures = []
    for case in proposals(problem, parameters, condition, frame):
        try:
            check_case(problem, case, parameters, formula)
        except Unchecked as failure:
            failures.append(failure)
        else:
            return case
    with obligation(RIGHT_SOLUTION):
        raise failures[0] if failures else Unchecked("no level was found that drifts one way, with values that suit it")
