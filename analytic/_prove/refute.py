"""Show a claim about rules false, at parameters that the rules admit."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.check import Solution
from analytic._checker.facts import Facts
from analytic._checker.steps import Witness
from analytic._formula.errors import Refuted
from analytic._quantity.domain import Domain
from analytic._verify.compare import Miss, miss_at
from chains import ChainError, Question
from chains._base.deadline import OutOfTime, check_time, time_limit
from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._expressions.evaluate import value_at
from chains._expressions.parameters import described
from chains._expressions.to_sympy import as_sympy
from chains._numbers.arithmetic import whole
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Scalar, variable

WITNESS_SECONDS = 5.0
PLAIN_ODDS = (sympy.Rational(1, 3), sympy.Rational(3, 4))


def concrete(question: Question, domain: Domain, stated: sympy.Expr, miss: Miss | None) -> Miss | None:
    """Return the miss with a number for every real parameter, or None if it lies only where none is admitted."""
    reals = [p for p in domain.reals if miss is not None and p.name not in miss.at]
    if miss is None or not reals:
        return miss
    admitted = SympyFacts(Facts(frozenset(domain.names), frozenset(p.name for p in domain.reals))).also(
        domain.condition
    )
    facts = admitted.at({sympy.Symbol(k): to_sympy(v) for k, v in miss.at.items()})
    agreement = (
        sympy.false
        if miss.claimed is None or miss.exact.is_infinite
        else sympy.Eq(miss.claimed, miss.exact, evaluate=False)
    )
    for values in (*(dict.fromkeys(reals, value) for value in PLAIN_ODDS), facts.counterexample(agreement)):
        at = {**miss.at, **{p.name: values[p] for p in reals if p in values}}
        with suppress(ChainError):  # not admitted
            if len(at) == len(question.rules.parameters) and (found := miss_at(stated, at, question(**at))):
                return found
    return None


def refute(miss: Miss | None) -> None:
    if miss is not None:
        place, answer = described(miss.at) or "the only case", shortened(formula_text(miss.exact), 80)
        message = f"The claim is false: at {place} it {miss.gives(80)}, but the answer is {answer}."
        raise Refuted(message, miss.at, miss.claimed, miss.exact)


def look_further(
    question: Question, domain: Domain, stated: sympy.Expr, witness: Witness | None, solution: Solution | None
) -> None:
    """Raise Refuted if the claim, a step of whose proof failed, is false where small cases did not look."""
    with suppress(OutOfTime), time_limit(WITNESS_SECONDS):
        for at in _suspects(domain, stated, witness or {}):
            check_time()
            with suppress(ChainError):  # the rules may make no chain there, or the numbers may be too long
                # A checked solution is as good as a solve, and reaches sizes that no solve could.
                exact = question(**at) if solution is None else value_at(as_sympy(solution.answer), _values(domain, at))
                miss = concrete(question, domain, stated, miss_at(stated, at, exact))
                if miss is not None:
                    break
        else:
            return
        refute(miss)


def _values(domain: Domain, at: Mapping[str, Any]) -> dict[str, Scalar]:
    return {real.name: variable(real) for real in domain.reals} | {name: to_scalar(v) for name, v in at.items()}


def _suspects(domain: Domain, stated: sympy.Expr, witness: Witness) -> Iterator[dict[str, Any]]:
    """Yield admitted parameters: near the failure, near the numbers in the claim, and then ever larger."""
    reals = {p.name: to_sympy(witness[p.name]) for p in domain.reals if p.name in witness}
    base = tuple(whole(witness.get(name, 1)) for name in domain.names)
    numbers = {abs(part) for number in stated.atoms(sympy.Rational) for part in (number.p, number.q)}
    sizes = sorted({size + step for size in numbers if size > 20 for step in (-1, 0, 1)}) + [2**e for e in range(7, 13)]
    points = [tuple(c + step for c in base) for step in range(3)]
    points += [tuple(size if c == max(base) else c for c in base) for size in sizes]
    for point in dict.fromkeys(points):
        if domain.admits(point, {name: to_scalar(value) for name, value in reals.items()}):
            yield {**domain.named(point), **reals}
