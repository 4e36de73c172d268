"""What to say, and to hand back, when no formula is found."""

from itertools import islice, takewhile
from typing import Any

import sympy

from analytic._derive.terms import TERM_COUNTS, data_at
from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._guess.recurrence import guess_recurrence
from analytic._guess.single import SHAPES
from analytic._quantity.domain import Point
from analytic._quantity.evidence import FEWEST, summary
from analytic._quantity.family import Family
from analytic._verify.compare import Miss
from chains._base.deadline import now
from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._expressions.parameters import described
from chains._numbers.convert import to_sympy

SHORT_LIST = 12
FACTORING_SECONDS = 1.0
"""Long terms in symbols are slow to put into sympy, so the latest may be left out."""


def no_closed_form(family: Family, unconfirmed: sympy.Expr | None, rational: bool = True) -> NoClosedForm:
    domain, points, terms = family.domain, _in_order(family), _terms(family)
    if family.refusal and not points:
        return NoClosedForm(f"No closed form was found, since {family.limit}. {family.refusal}", terms, SHAPES)
    recurrence = _recurrence(family, points) if rational else None
    first = ", ".join(shortened(formula_text(term), 30) for term in islice(terms.values(), 6))
    sentences = ["No closed form was found" + (f" for {first}, ... ({summary(domain, points)})." if terms else ".")]
    sentences.append(_cause(family, unconfirmed, rational))
    if recurrence is not None:
        sentences.append(f"The terms satisfy {shortened(formula_text(recurrence), 300)}.")
    if family.given is None and family.limit:
        sentences.append(f"It stopped because {family.limit}; `seconds` is {family.seconds:g}.")
    elif family.given is not None and len(family.given) < TERM_COUNTS[-1]:
        sentences.append("Give more terms.")
    return NoClosedForm(" ".join(sentences), terms, SHAPES, recurrence)


def fails_later(family: Family, formula: Formula, miss: Miss) -> NoClosedForm:
    """Return the error for a formula that fits the small sizes, but that no few cases could mend."""
    message = (
        f"No closed form was found. {shortened(str(formula), 200)} fits many terms, but at {described(miss.at)} it "
        f"{miss.gives(60)}, where the answer is {shortened(formula_text(miss.exact), 60)}. "
        "Derive each part of the range by itself, with `where` or `subs`."
    )
    return NoClosedForm(message, _terms(family), SHAPES)


def _in_order(family: Family) -> list[Point]:
    return sorted(family.known, key=lambda point: (family.domain.size(point), point))


def _terms(family: Family) -> dict[Any, sympy.Expr]:
    domain, deadline = family.domain, now() + FACTORING_SECONDS
    in_time = takewhile(lambda point: not domain.reals or now() < deadline, _in_order(family))
    return {domain.key(point): to_sympy(family.known[point]) for point in in_time}


def _cause(family: Family, unconfirmed: sympy.Expr | None, rational: bool) -> str:
    if not rational:
        return (
            "They are not rational, nor rational functions of symbols. For a standard deviation, derive the variance."
        )
    if unconfirmed is not None:
        return f"{formula_text(unconfirmed)} fits, but the list is too short to verify it."
    if family.given is not None and len(family.given) < SHORT_LIST:
        return "The list is too short for most shapes."
    return f"Tried: {'; '.join(SHAPES)}."


def _recurrence(family: Family, points: list[Point]) -> sympy.Eq | None:
    if len(family.domain.integers) != 1 or family.domain.reals or not points:
        return None
    data = data_at(family, [point for i, point in enumerate(points) if point[0] - points[0][0] == i])
    consecutive = data.values and max(data.values)[0] - min(data.values)[0] == len(data) - 1
    found = guess_recurrence(data, spare=max(FEWEST + 1, len(data) // 8)) if consecutive else None
    # A factor common to all the coefficients only excuses the sizes at which the recurrence fails.
    honest = found and not any(all(c(size) == 0 for c in found.coefficients) for (size,) in list(data.values)[2:])
    return found.equation(data.variables[0]) if found and honest else None
