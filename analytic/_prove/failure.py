"""Say why there is no proof, in the user's terms."""

from collections.abc import Collection

from analytic._checker.steps import ENDING, FIRST_STEP, Unchecked
from analytic._formula.errors import NoProof
from analytic._formula.formula import Formula
from analytic._proof_search.search import brief_problem
from analytic._quantity.domain import Domain
from chains import Rules
from chains._documents.formulas import formula_text
from chains._expressions.parameters import described


def explained(failure: Unchecked, domain: Domain, own_names: Collection[str]) -> str:
    """Return what failed, where in the names that the user wrote, and what may help."""
    known = {name: value for name, value in (failure.witness or {}).items() if name in own_names}
    return brief_problem(failure) + (f" (look at {described(known)})" if known else "") + _hint(domain, failure)


def _hint(domain: Domain, failure: Unchecked) -> str:
    free = [p for p in domain.reals if not domain.condition.has(p) and p.name in (failure.witness or {})]
    if free:
        return f'. Give the range of {free[0]} in `assume`, as in "0 < {free[0]} < 1"'
    if failure.step == ENDING:
        return ". If the game does always end, give a quantity that some move lowers, as Certificate(rank=...)"
    if failure.step == FIRST_STEP and failure.witness is None:
        return ". If you know that formula, give it as Certificate(value=...), in the state of this error's `rules`"
    return ""


def no_proof(step: str, problem: str, derived: Formula | None, rules: Rules | None = None) -> NoProof:
    offer = ""
    if derived is not None:
        offer = f" The formula {formula_text(derived._everywhere())} is verified on exact solves, but is not proved."
    return NoProof(f'No proof: the step "{step}" could not be checked: {problem}.{offer}', step, derived, rules)
