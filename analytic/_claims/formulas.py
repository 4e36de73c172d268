"""Judge a claimed formula, exact or asymptotic."""

from contextlib import suppress
from dataclasses import replace

import sympy

from analytic._claims.compare import compare
from analytic._claims.reading import Claim
from analytic._claims.slips import formula_slips
from analytic._claims.verdict import Verdict
from analytic._derive import find_formula
from analytic._errors import NoClosedForm
from analytic._family.evidence import FEWEST, summary
from analytic._family.family import Family
from analytic._formula import Formula
from analytic._formulas.expansion import Expander, eventual_branches
from analytic._formulas.series import NoExpansion, Series, size
from chains import ChainError
from chains._rules.play import described
from chains._text.formulas import formula_text

DEPTHS = (3, 6)
HINT_SECONDS = 8.0


def judge_formula(claim: Claim, family: Family, statistic: str | None, right: Formula | None = None) -> Verdict:
    """`right` is the true formula, if it is already known."""
    comparison = compare(claim.expr, family)
    miss = comparison.miss
    if miss is None:
        if len(comparison.agreed) < FEWEST and family.limit:
            raise ChainError(f"Too few sizes could be solved to judge the formula: {family.limit}.")
        reason = f"It is equal to exact solves at {summary(family.domain, comparison.agreed)}."
        return Verdict("approximate" if claim.approximate else "verified", reason, claim, formula=right)
    if claim.approximate:
        return _judge_asymptotic(claim, right or _needed(family))
    gives = "has no value" if miss.claimed is None else f"gives {formula_text(miss.claimed)}"
    reason = f"At {described(miss.at)} it {gives}, but the exact value is {formula_text(miss.exact)}."
    hints = tuple(formula_slips(claim.expr, family, statistic))
    with suppress(NoClosedForm):
        family.seconds = min(family.seconds, family.elapsed() + HINT_SECONDS)
        right = right or find_formula(family)
    return Verdict("wrong", reason, claim, miss.claimed, miss.exact, counterexample=miss.at, formula=right, hints=hints)


def _needed(family: Family) -> Formula:
    if len(family.domain.integers) != 1:
        raise ChainError("An approximate formula is judged as one parameter grows. Give values to the others.")
    try:
        return find_formula(family)
    except NoClosedForm as failure:
        failure.args = (f"Whether the relative error tends to 0 cannot be decided without a formula. {failure}",)
        raise


def _judge_asymptotic(claim: Claim, right: Formula) -> Verdict:
    if len(right._domain.integers) != 1:
        raise ChainError("An approximate formula is judged as one parameter grows. Give values to the others.")
    (n,) = right._domain.integers
    verdict = Verdict("approximate", "", claim, formula=right, _brief="ratio tends to 1")
    for claimed, true in eventual_branches(sympy.Tuple(claim.expr, right.expr), n):
        error, whole = _expansions(claimed - true, true, n)
        if error.order is not None and size(error.order) >= size(whole.terms[0][0]):
            leading = formula_text(whole.terms[0][1] * whole.terms[0][0].at(n))
            return replace(
                verdict,
                kind="wrong",
                reason=f"Its relative error does not tend to 0: the answer behaves like {leading}.",
            )
        first = (
            f"; its error is about {formula_text(error.terms[0][1] * error.terms[0][0].at(n))}" if error.terms else ""
        )
        verdict = replace(verdict, reason=f"Its relative error tends to 0{first}.")
    return verdict


def _expansions(error: sympy.Expr, whole: sympy.Expr, n: sympy.Symbol) -> tuple[Series, Series]:
    """Deep enough to tell which of the two is larger."""
    for depth in DEPTHS:
        small, large = (Expander(n, depth).of(expr) for expr in (error, whole))
        if large.terms and (small.terms or small.error is None or size(small.error) < size(large.terms[0][0])):
            return small, large
    raise NoExpansion("Whether the relative error tends to 0 could not be decided.")
