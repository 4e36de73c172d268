"""From a question about rules to a checked proof."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations, islice
from typing import Any

import sympy

from analytic._certificates.certificate import Certificate
from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker.check import Solution, check, check_formula, check_solution, parameter_facts
from analytic._checker.steps import Unchecked
from analytic._checker.sums import Evaluated, with_lemmas
from analytic._claims.claim import exact_formula
from analytic._derive.derive import find_formula
from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._proof_search.arguments import Arguments
from analytic._proof_search.budget import Budget, Patience, is_far, searching
from analytic._proof_search.lemmas import bridging_lemma, find_lemmas
from analytic._proof_search.neatening import neater_forms
from analytic._proof_search.search import find_certificates
from analytic._prove.failure import explained, no_proof
from analytic._prove.from_python import prove_python
from analytic._prove.proof import Proof
from analytic._prove.refute import concrete, look_further, refute
from analytic._prove.statement import narrowed, problem_of, read_range, reduced_question
from analytic._prove.unbounded import prove_unbounded
from analytic._quantity.domain import Domain, Point
from analytic._quantity.family import Family
from analytic._quantity.kinds import read_quantity
from analytic._unbounded.recognise import cut_at_its_time
from analytic._verify.compare import Miss, compare
from analytic._verify.special import with_its_game
from chains import ChainError, Question, Rules
from chains._api.access import needs_answer, sympy_rules_of, written_rules_of
from chains._base.deadline import OutOfTime, now, time_limit
from chains._base.errors import place
from chains._base.progress import Progress
from chains._expressions.parameters import described
from chains._expressions.reading import read_condition, read_number
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr
from chains._numbers.convert import to_sympy

SECONDS = 40.0
CROSS_CHECK_SECONDS = 5.0
TABLE_ROWS = 7


def prove(
    question: Any,
    claim: Any = None,
    *,
    where: Any = None,
    certificate: Certificate | None = None,
    seconds: float = SECONDS,
) -> Proof:
    """Prove a formula for every value of the parameters: the `claim`, or else the one that `derive` finds.

    Args:
        question: A mean, variance, moment or probability, in any form that `derive` takes and that holds the game,
            which a Formula or a list of terms does not; or a function of nothing that asks about one chain.
        claim: The formula to prove, as text, sympy or a Formula.
        where: The range, as for `derive`.
        certificate: Ideas for the proof, where the search does not find them.
        seconds: How much processor time the search may take in all.

    Raises Refuted, with a counterexample, or NoProof, naming the step that could not be checked.

    >>> from analytic import catalogue
    >>> proof = prove(catalogue.load("coupon").steps().mean(), claim="n*H(n)")
    >>> proof.formula.status, proof.certificate.value
    ('proved', (n*harmonic(-k + n),))
    """
    question = read_quantity(question)
    asked = partial(prove_question, claim=claim, certificate=certificate, seconds=seconds)
    if isinstance(question, Question):
        return asked(question, where=where)
    return prove_python(question, claim, where, partial(asked, is_translated=True))


def prove_question(
    question: Question,
    *,
    seconds: float,
    claim: Any = None,
    where: Any = None,
    certificate: Certificate | None = None,
    is_translated: bool = False,
    may_guess: bool = True,
) -> Proof:
    """Prove a question about rules. If they were translated from Python, the user does not know their variables.

    Unless it `may_guess`, no time goes into guessing the answer from exact solves, as where that has just failed.
    """
    if not isinstance(question.rules, Rules):
        raise ChainError("A proof needs Rules, as in a .toml file. For this puzzle, `derive` can verify a formula.")
    if where is not None:
        question = narrowed(question, read_range(where, question.rules.parameters))
    question = cut_at_its_time(question)
    if (proof := prove_unbounded(question, claim, certificate, seconds)) is not None:
        return proof
    began, family = now(), Family.of(question, seconds=seconds)
    family.seconds = seconds / 5
    stated, untried = (None, "") if claim is None else _stated(claim, question, family)
    derived, domain = None, family.domain
    with suppress(NoClosedForm):
        derived = find_formula(Family.of(question, seconds=seconds / 5)) if may_guess else None
    target = _target(question, stated, derived)
    reduced = reduced_question(question, domain, target)
    given = _read(Certificate() if certificate is None else certificate, reduced)
    patience, solution = Patience(seconds / 7), None
    unfinished: list[Unchecked] = []
    try:
        with time_limit(began + seconds - now()), searching(patience), Progress("Proving"):
            problem, arguments = problem_of(reduced, domain.condition), Arguments()
            parameters = parameter_facts(problem, arguments)
            expect_sums = derived is not None and derived.expr.has(sympy.Sum)
            for findings in find_certificates(problem, parameters, domain, given, seconds / 3, expect_sums):
                solution = check_solution(problem, findings.certificate, parameters)
                try:
                    lemmas, formula, expr = _conclude(solution, target, derived, Budget(seconds / 3))
                    break
                except Unchecked as failure:
                    if failure.witness is not None:
                        raise
                    # Another argument may reach the formula, unless that is false.
                    if not unfinished:
                        _refute_far_out(question, domain, stated, failure, solution)
                    unfinished.append(failure)
            else:
                raise unfinished[0]
        # The search is over. What counts is this one run of the checker, on a certificate that is only data.
        inert = replace(findings.certificate, lemmas=tuple(done.lemma for done in lemmas), arguments=arguments.found)
        derivation = check(problem, inert, formula)
    except (OutOfTime, Unchecked) as failure:
        step, witness = "the search", failure.witness if isinstance(failure, Unchecked) else None
        if unfinished and witness is None:
            step, reason = unfinished[0].step, "the answer was found, but not in a form that leads to the formula"
        elif isinstance(failure, Unchecked):
            _refute_far_out(question, domain, stated, failure, solution)
            game = written_rules_of(question.rules).game
            own_names = [*game.parameters, *(() if is_translated else game.variables)]
            step, reason = failure.step or step, explained(failure, domain, own_names)
            if patience.ran_out and not is_far(failure):
                reason += ". Guessing ran out of time, so raising `seconds` may help"
        else:
            sought = "closed form for the answer's sums" if solution else "formula for the answer from each state"
            reason = f"no {sought} was found in {seconds:g} s; raise `seconds`"
        raise no_proof(step, reason, derived, reduced.rules) from None
    if stated is None and target is not None and derived is not None:
        expr = derived._everywhere()
    if stated is None:  # a claim has been through this already
        untried = _cross_check(question, expr, derived)
    proved, table = _proved(question, expr, derived if stated is None else None)
    in_range = None if derived is None or stated is not None else derived._everywhere()
    is_derived = in_range is None or expr in (in_range, SympyFacts(parameters).decided(in_range))
    return Proof(
        replace(proved, _caveat=untried),
        None if is_derived else derived,
        reduced,
        findings.ideas,
        derivation,
        table,
        _strategies=findings.strategies,
    )


def _refute_far_out(
    question: Question, domain: Domain, stated: Expr | None, failure: Unchecked, solution: Solution | None
) -> None:
    """Raise Refuted if there is a claim, and it is false where small cases did not look."""
    if stated is not None:
        look_further(question, domain, as_sympy(stated), failure.witness, None if needs_answer(question) else solution)


def _read(certificate: Certificate, question: Question) -> Certificate:
    """Return the user's certificate, with its text read by the grammar."""
    if not isinstance(certificate, Certificate):
        raise ChainError('A certificate is written as Certificate(value="n*H(n - k)", rank="n - k").')
    game = sympy_rules_of(question.rules)
    names = [symbol.name for symbol in (*game.parameters, *game.variables)]
    values = certificate.value if isinstance(certificate.value, list | tuple) else [certificate.value]
    with place("certificate"):
        numbers = {
            key: read_number(part, names)
            for key in ("visits", "rank")
            if (part := getattr(certificate, key)) is not None
        }
        invariant = None if certificate.invariant is None else read_condition(certificate.invariant, names)
        return replace(certificate, value=tuple(read_number(v, names) for v in values), invariant=invariant, **numbers)


def _stated(claim: Any, question: Question, family: Family) -> tuple[Expr, str]:
    """Return the claim as it is written, and what exact solves did not try, unless they already refute it."""
    stated = exact_formula(claim, list(question.rules.parameters))
    miss, untried = _first_miss(question, as_sympy(stated), family)
    refute(miss)
    return stated, untried


def _target(question: Question, stated: Expr | None, derived: Formula | None) -> Expr | None:
    """Return the formula that the proof must reach, if it has no choice. A long-run average needs one to test."""
    if stated is not None or not needs_answer(question):
        return stated
    with suppress(Unchecked):
        if derived is not None:
            return tree_of(derived._everywhere())
    raise no_proof("the question", "a long-run average needs a formula to test; give one as `claim`", derived)


def _first_miss(question: Question, expr: sympy.Expr, family: Family) -> tuple[Miss | None, str]:
    comparison = compare(expr, family)
    misses = (concrete(question, family.domain, expr, miss) for miss in (comparison.miss, *comparison.gaps))
    return next((miss for miss in misses if miss is not None), None), comparison.caveat


def _conclude(
    solution: Solution, stated: Expr | None, derived: Formula | None, budget: Budget
) -> tuple[tuple[Evaluated, ...], Expr, sympy.Expr]:
    """Return lemmas that close the sums, and the best formula shown to equal the answer, as a tree and in sympy."""
    facts = SympyFacts(solution.space.parameters)
    short = None if derived is None else facts.decided(derived._everywhere())
    goal = short if stated is None else as_sympy(stated)
    if goal is not None and goal.has(sympy.Sum):
        with suppress(Unchecked):  # it may be the very sum that was found
            check_formula(solution, (), formula := tree_of(goal) if stated is None else stated)
            return (), formula, goal
    settled = set() if short is None else short.atoms(sympy.Sum)
    lemmas = find_lemmas(facts, solution.answer, settled, budget, short)
    closed = as_sympy(with_lemmas(solution.answer, lemmas))
    if stated is not None:
        lemmas += find_lemmas(facts, with_lemmas(stated, lemmas), closed.atoms(sympy.Sum), budget)
    if stated is None and short is not None:
        with suppress(Unchecked):
            return _reaching(solution, tuple(lemmas), tree_of(short), budget), tree_of(short), short
    expr = facts.decided(closed) if stated is None else as_sympy(stated)
    for neater in neater_forms(facts, expr) if stated is None else ():
        with suppress(Unchecked):
            check_formula(solution, tuple(lemmas), tree_of(neater))
            return tuple(lemmas), tree_of(neater), neater
    formula = tree_of(expr) if stated is None else stated
    return _reaching(solution, tuple(lemmas), formula, budget), formula, expr


def _reaching(
    solution: Solution, lemmas: tuple[Evaluated, ...], formula: Expr, budget: Budget
) -> tuple[Evaluated, ...]:
    """Return the lemmas by which the answer is the formula: these, and perhaps one between two different sums."""
    try:
        check_formula(solution, lemmas, formula)
    except Unchecked:
        wanted, known = with_lemmas(formula, lemmas), with_lemmas(solution.answer, lemmas)
        if (bridge := bridging_lemma(SympyFacts(solution.space.parameters), wanted, known, budget)) is None:
            raise
        lemmas = (*lemmas, bridge)
        check_formula(solution, lemmas, formula)
    return lemmas


def _cross_check(question: Question, expr: sympy.Expr, derived: Formula | None) -> str:
    """Compare with exact solves, which would expose a fault in the checker, and return what they did not try."""
    miss, untried = _first_miss(question, expr, Family.of(question, seconds=CROSS_CHECK_SECONDS))
    if miss:
        raise no_proof("the table", f"the formula differs from the exact solve at {described(miss.at)}", derived)
    return untried


def _proved(question: Question, expr: sympy.Expr, derived: Formula | None) -> tuple[Formula, dict[Point, sympy.Expr]]:
    """Return the proved formula, and a few exact solves for the page."""
    family = Family.of(question, seconds=CROSS_CHECK_SECONDS)
    chosen: list[Point] = []
    for shell in islice(family.domain.shells(), TABLE_ROWS):
        seen = [mark for point in chosen for mark in _marks(point)]
        chosen.append(min(shell, key=lambda point: sum(map(seen.count, _marks(point)))))
    points = family.fetch(chosen)
    solved = {point: to_sympy(family.known[point]) for point in points}
    domain = with_its_game(family.domain, family)
    if derived is not None and expr == derived._everywhere():
        # What is called proved holds everywhere, so any exceptions become cases of the formula.
        return replace(derived, expr=expr, status="proved", _exceptions={}, _domain=domain), solved
    return Formula(expr, "proved", domain, (), tuple(points), solved), solved


def _marks(point: Point) -> set[tuple[Any, ...]]:
    """Return a point's coordinates, differences and ratios, none of which should stay fixed down the table."""
    pairs = list(combinations(enumerate(point), 2))
    ratios = ((i, j, "/", x / y if y else None) for (i, x), (j, y) in pairs)
    return {*enumerate(point), *((i, j, "-", x - y) for (i, x), (j, y) in pairs), *ratios}
