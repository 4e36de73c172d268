"""From a question about rules to a checked proof."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import sympy

from analytic._checker.certificate import Certificate
from analytic._checker.check import Checked, check, check_solution
from analytic._checker.facts import Unchecked, Witness
from analytic._checker.sums import rewritten
from analytic._claims.compare import Miss, compare, miss_at
from analytic._claims.reading import read_claim
from analytic._derive import find_formula
from analytic._errors import NoClosedForm, NoProof, Refuted
from analytic._family.evidence import agrees
from analytic._family.family import Family
from analytic._formula import Formula
from analytic._proof import Proof
from analytic._search.lemmas import find_lemmas
from analytic._search.search import find_certificate
from chains import ChainError, Question
from chains._exact.convert import to_scalar, to_sympy
from chains._progress import OutOfTime, Progress, time_limit
from chains._rules.play import described
from chains._rules.schema import place, read_condition, read_number
from chains._text.formulas import formula_text

SECONDS = 90.0
WITNESS_SECONDS = 5.0
TABLE_ROWS = 7


def prove(
    question: Question, claim: Any = None, *, certificate: Certificate | None = None, seconds: float = SECONDS
) -> Proof:
    """Prove a formula for every value of the parameters: the `claim`, or else the one that `derive` finds.

    Raises Refuted, with a counterexample, or NoProof, naming the step that could not be checked.

    >>> from analytic import catalogue
    >>> proof = prove(catalogue.load("coupon").steps().mean(), claim="n*H(n)")
    >>> proof.formula.status, proof.certificate.value
    ('proved', (n*harmonic(-k + n),))
    """
    if not isinstance(question, Question):
        raise ChainError(
            "A proof starts from a question about Rules, such as rules.steps().mean(). "
            "A Python function can be run but not reasoned about: `derive` can verify a formula for it."
        )
    family = Family.of(question, seconds=seconds / 6)
    given = _read(certificate or Certificate(), question)
    stated = None if claim is None else _stated(claim, family)
    derived = None
    with suppress(NoClosedForm):
        derived = find_formula(Family.of(question, seconds=seconds / 6))
    try:
        with time_limit(seconds), Progress("Proving"):
            found = find_certificate(question, family.domain, given)
            checked = _conclude(question, family, found, stated, derived, search=not given.lemmas)
    except OutOfTime:
        raise _no_proof("the search", f"it did not finish in {seconds:g} s; raise `seconds`", derived) from None
    except Unchecked as failure:
        if stated is not None:
            _try_witness(question, family, stated, failure.witness)
        raise _no_proof(failure.step, failure.problem + _place(failure.witness), derived) from None
    return _proof(checked, family, derived if stated is None else None)


def _read(certificate: Certificate, question: Question) -> Certificate:
    """With its text read by the grammar."""
    if not isinstance(certificate, Certificate):
        raise ChainError('A certificate is written as Certificate(value="n*H(n - k)", rank="n - k").')
    game = question.rules._game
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


def _stated(claim: Any, family: Family) -> sympy.Expr:
    """The claim as an expression, unless small cases already refute it."""
    domain = family.domain
    read = read_claim(claim, [symbol.name for symbol in (*domain.integers, *domain.reals)])
    if read.approximate:
        raise ChainError("Only an exact claim can be proved. `check` judges an approximation.")
    _refute(compare(read.expr, family).miss)
    return read.expr


def _refute(miss: Miss | None) -> None:
    if miss is not None:
        gives = "has no value" if miss.claimed is None else f"gives {formula_text(miss.claimed)}"
        message = f"The claim is false: at {described(miss.at) or 'the only case'} it {gives}, but the answer is {formula_text(miss.exact)}."
        raise Refuted(message, miss.at, miss.claimed, miss.exact)


def _try_witness(question: Question, family: Family, stated: sympy.Expr, witness: Witness | None) -> None:
    """Where a step failed, the claim itself may be false. Only an exact solve can tell."""
    domain = family.domain
    if not witness or not all(symbol in witness for symbol in domain.integers):
        return
    reals = {p.name: witness[p] for p in domain.reals if p in witness}
    near = [tuple(int(witness[symbol]) + step for symbol in domain.integers) for step in range(3)]
    for point in near:
        at, exact = {**dict(zip(domain.names, point, strict=True)), **reals}, None
        with suppress(ChainError, OutOfTime), time_limit(WITNESS_SECONDS):  # the rules may make no chain there
            exact = question(**at) if domain.admits(point, {k: to_scalar(v) for k, v in reals.items()}) else None
        if exact is not None:
            _refute(miss_at(stated, at, exact))


def _conclude(
    question: Question,
    family: Family,
    found: Certificate,
    stated: sympy.Expr | None,
    derived: Formula | None,
    search: bool,
) -> Checked:
    """Close the sums, and show the answer equal to the best formula that it can be."""
    assume = family.domain.condition
    solution = check_solution(question, assume, found)
    facts = solution.arena.parameters
    short = None if derived is None else derived._everywhere()
    settled = set() if short is None else short.atoms(sympy.Sum)
    lemmas = find_lemmas(facts, solution.answer, settled) if search else []
    closed = rewritten(solution.answer, lemmas)
    if stated is not None:
        lemmas += find_lemmas(facts, stated, closed.atoms(sympy.Sum)) if search else []
    found = replace(found, lemmas=tuple(done.lemma for done in lemmas)) if search else found
    if stated is None and short is not None:
        with suppress(Unchecked):
            return check(question, assume, found, short)
    return check(question, assume, found, closed if stated is None else stated)


def _proof(checked: Checked, family: Family, derived: Formula | None) -> Proof:
    """With a table of exact solves, which would expose a fault in the checker itself."""
    domain = family.domain
    fresh = Family.of(checked.solution.question, seconds=5)
    points = fresh.fetch([shell[len(shell) // 2] for shell in islice(domain.shells(), TABLE_ROWS)])
    for point in points:
        if not agrees(checked.formula, fresh, point):
            raise _no_proof("the table", f"the formula differs from the exact solve at {domain.label(point)}", derived)
    solved = {point: to_sympy(fresh.known[point]) for point in points}
    if derived is not None and checked.formula == derived._everywhere():
        return Proof(replace(derived, status="proved"), None, checked, solved)
    return Proof(Formula(checked.formula, "proved", domain, (), tuple(points), solved), derived, checked, solved)


def _place(witness: Witness | None) -> str:
    named = {symbol.name: value for symbol, value in sorted((witness or {}).items(), key=str) if not symbol.is_Dummy}
    return f" (look at {described(named)})" if named else ""


def _no_proof(step: str, problem: str, derived: Formula | None) -> NoProof:
    offer = "" if derived is None else f" The formula {derived} is verified on exact solves, but is not proved."
    return NoProof(f'No proof: the step "{step}" could not be checked: {problem}.{offer}', step, derived)
