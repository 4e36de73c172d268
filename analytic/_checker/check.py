"""The whole check: from a problem and a certificate to a formula that holds for every admitted parameter."""

from dataclasses import dataclass

from analytic._checker import ending
from analytic._checker.boundary import Boundary, check_boundary
from analytic._checker.certificate import FiniteCertificate
from analytic._checker.facts import Arguer, Facts, Listed
from analytic._checker.flow import CheckedVisits, check_flow
from analytic._checker.identities import require_equal
from analytic._checker.problem import Problem
from analytic._checker.source import check_source
from analytic._checker.states import StateSpace, check_invariant
from analytic._checker.steps import Obligation, Step, Unchecked, collected_obligations, obligation
from analytic._checker.sums import Evaluated, check_lemma, with_lemmas
from analytic._checker.values import CheckedValue, check_value
from chains._expressions.tree import Expr


@dataclass(frozen=True)
class Solution:
    """A solution holds the checked unknowns and the problem's `answer`, perhaps as an unevaluated sum."""

    problem: Problem
    space: StateSpace
    values: tuple[CheckedValue, ...]
    flow: CheckedVisits | None
    answer: Expr
    boundary: Boundary | None = None


@dataclass(frozen=True)
class Derivation:
    """A derivation is all that was accepted. `identity` equates the formula with the answer, given the lemmas."""

    certificate: FiniteCertificate
    solution: Solution
    lemmas: tuple[Evaluated, ...]
    formula: Expr
    identity: Step
    obligations: tuple[Obligation, ...]


def check(problem: Problem, certificate: FiniteCertificate, formula: Expr) -> Derivation:
    """Return the derivation, or raise Unchecked unless the formula is the answer for all admitted parameters."""
    parameters = parameter_facts(problem, Listed(certificate.arguments))
    with collected_obligations() as obligations:
        solution = check_solution(problem, certificate, parameters)
        lemmas = tuple(check_lemma(parameters, lemma) for lemma in certificate.lemmas)
        identity = check_formula(solution, lemmas, formula)
    return Derivation(certificate, solution, lemmas, formula, identity, tuple(obligations))


def parameter_facts(problem: Problem, argue: Arguer) -> Facts:
    rules = problem.rules
    return Facts(frozenset(rules.parameters) - rules.reals, rules.reals, (), argue).also(rules.assume, problem.assume)


def check_solution(problem: Problem, certificate: FiniteCertificate, parameters: Facts) -> Solution:
    with obligation("the question"):
        if len(certificate.values) + (certificate.visits is not None) != len(problem.unknowns):
            raise Unchecked(f"it takes {len(problem.unknowns)} values, of which the last may be given as visits")
    space = check_invariant(problem.rules, parameters, certificate.invariant)
    ending.check_finite(space, certificate.bounds)
    ending.check_total_probability(space, certificate.partial_sums)
    check_source(space, problem.source, certificate.partial_sums)
    ending.check_charges(space, problem.cost)
    ending.check_rank(space, certificate.rank)
    values: list[CheckedValue] = []
    for formula in certificate.values:
        values.append(check_value(space, problem, [v.function for v in values], formula, certificate.partial_sums))
    functions, flow = [value.function for value in values], None
    starts = [function.substituted(problem.rules.start) for function in functions]
    boundary = None
    if certificate.visits is not None and certificate.exits:
        boundary = check_boundary(
            space,
            problem,
            functions,
            certificate.visits,
            certificate.exits,
            certificate.potential,
            certificate.is_averaged,
        )
        starts.append(boundary.total)
    elif certificate.visits is not None:
        flow = check_flow(space, problem, functions, certificate.visits, certificate.row, certificate.preimages)
        starts.append(flow.total)
    if problem.given is not None:
        with obligation("the condition is possible"):
            parameters.require(starts[0].differs(0), "its probability may be 0")
    return Solution(problem, space, tuple(values), flow, problem.answer(starts), boundary)


def check_formula(solution: Solution, lemmas: tuple[Evaluated, ...], formula: Expr) -> Step:
    facts = solution.space.parameters
    with obligation("the answer equals the formula"):
        facts.require_number(formula)
        return require_equal(facts, with_lemmas(formula, lemmas), with_lemmas(solution.answer, lemmas))
