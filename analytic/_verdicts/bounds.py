"""Judge a claim where the answer is only known to lie between two bounds."""

from collections.abc import Sequence
from dataclasses import replace

import sympy

from analytic._claims.reading import Reading
from analytic._verdicts.links import judge_line
from analytic._verdicts.numbers import agreeing_digits
from analytic._verdicts.values import AtOneSize, Subject
from analytic._verdicts.verdict import Verdict
from chains import decimal

_RIGHT = {
    "rounded": "It is the answer, rounded to the digits printed.",
    "truncated": "It is the answer, truncated to the digits printed.",
    "consistent": "Its error bar accounts for the answer.",
    "approximate": "It is near the answer.",
}


def judge_between(readings: Sequence[Reading], low: sympy.Expr, high: sympy.Expr) -> Verdict | None:
    """Judge a claim by two bounds on the answer, or return None if they leave it open. The values that bear a claim out
    form an interval, so the two ends decide.
    """
    subject = Subject(lambda at: sympy.nan, may_count_steps=False)
    below, above = (judge_line(readings, AtOneSize(subject, {}, end)) for end in (low, high))
    if low == high:
        return below
    if below.kind == above.kind and below.kind in _RIGHT and below.understood == above.understood:
        is_bound = below._claim.relation != "="
        reason = "It holds at both of the bounds on the answer." if is_bound else _RIGHT[below.kind]
    elif not below and not above and all(_lies_outside(reading, low, high) for reading in readings):
        reason = "It lies outside the bounds on the answer."
    else:
        return None
    digits = 12 if high.is_infinite else min(agreeing_digits(low, high) + 3, 30)
    note = f"No closed form was found, but the answer lies between {decimal(low, digits)} and {decimal(high, digits)}."
    if high.is_infinite:
        note = f"No closed form was found, but if no charge is negative the answer is at least {decimal(low, digits)}."
    links = tuple(replace(link, reason=reason) if link._direct else link for link in below.links)
    return replace(below, reason=reason, exact=None, digits=None, hints=(), links=links, notes=(*below.notes, note))


def _lies_outside(reading: Reading, low: sympy.Expr, high: sympy.Expr) -> bool:
    """Tell whether every side lies outside the bounds, so that no answer between them could bear the line out."""
    values = [AtOneSize(Subject(lambda at: low), {}, low).value(side) for side in reading.sides]
    return all(value.is_number for value in values) and (all(v < low for v in values) or all(v > high for v in values))
