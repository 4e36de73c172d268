"""The usual ways to go wrong, pointed out where they fit."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import sympy

from analytic._claims.reading import Claim
from analytic._quantity.evidence import scalar_at
from analytic._quantity.family import Family
from analytic._verdicts.numbers import TOLERANCE, as_rationals, equal, printed_as
from chains import ChainError
from chains._base.deadline import OutOfTime, time_limit
from chains._documents.formulas import formula_text
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Ratio, divide

LARGEST_FACTOR = sympy.Integer(10**12)
SIZES = 10
NEIGHBOUR_SECONDS = 5.0


def _off_by_one(name: str, step: int) -> str:
    return f"It is off by one in {name}: it gives the answer for {name} {'+' if step > 0 else '-'} 1."


def _offset(amount: sympy.Expr) -> str:
    return f"It is off by a constant: {formula_text(abs(amount))} too {'high' if amount > 0 else 'low'}."


def _factor(ratio: sympy.Expr, statistic: str | None, roughly: bool = False) -> str:
    c = ratio if abs(ratio) > 1 else 1 / ratio
    amount = f"about {formula_text(c)}" if roughly else formula_text(c)
    text = f"It is off by a factor: {amount} times too {'large' if c == ratio else 'small'}."
    if (
        statistic in ("variance", None)
        and c != ratio
        and c.is_Integer
        and c < LARGEST_FACTOR
        and (statistic or c >= 10)
    ):
        opening = "A variance" if statistic else "If this is a variance: it"
        text += f" {opening} scales by {c}², not by {c}, when each amount is multiplied by {c}."
    return text


def number_slips(
    claim: Claim,
    claimed: sympy.Expr,
    exact: sympy.Expr,
    statistic: str | None,
    at: Mapping[str, Any],
    answer: Callable[[Mapping[str, Any]], sympy.Expr],
    may_count_steps: bool,
) -> Iterator[str]:
    """Yield each usual slip that would give this number. `answer` gives the exact value at other parameters."""
    if not all(value.is_number and value.is_finite for value in (claimed, exact)):
        return

    def fits(value: sympy.Expr) -> bool:
        precise = claim.numeral is not None and claim.numeral.digits >= 3
        return bool(value.is_finite and (equal(claimed, value) or (precise and printed_as(claim, value))))

    for name, step in ((name, step) for name, value in at.items() if isinstance(value, int) for step in (1, -1)):
        with suppress(ChainError, OutOfTime), time_limit(NEIGHBOUR_SECONDS):
            if fits(answer({**at, name: at[name] + step})):
                yield _off_by_one(name, step)
    said, true = as_rationals(claimed, exact)
    whole = (said - true).round()
    if may_count_steps and abs(whole) == 1 and fits(exact + whole):
        yield "A constant offset of 1 often comes from miscounting the first or the last step."
    if statistic == "variance" and (equal(claimed**2, exact) or fits(sympy.Rational(sympy.sqrt(exact.evalf(50))))):
        yield "It is the standard deviation, not the variance."
    if claimed and exact and 1 / LARGEST_FACTOR < abs(said / true) < LARGEST_FACTOR:
        ratio = said / true
        near = (max(abs(ratio), abs(1 / ratio)).round()) ** (1 if abs(ratio) > 1 else -1) * sympy.sign(ratio)
        power = sympy.Integer(10) ** sympy.log(abs(ratio).evalf(), 10).round()
        if near != 1 and fits(exact * near):
            yield _factor(near, statistic)
        elif power != 1 and abs(ratio / power - 1) <= TOLERANCE:
            yield _factor(power, statistic, roughly=True)


def formula_slips(expr: sympy.Expr, family: Family, statistic: str | None) -> Iterator[str]:
    domain = family.domain
    points = family.fetch(family.first_points(SIZES * len(domain.integers)), 0.5)
    exact = {point: family.known[point] for point in points if not isinstance(family.known[point], sympy.Basic)}
    if len(exact) < 4 or expr.is_infinite:
        return
    pairs = [(claimed, exact[p]) for p in exact if (claimed := scalar_at(expr, domain.values(p))) is not None]
    if len(pairs) == len(exact) and all(not claimed - true for claimed, true in pairs):
        return  # it fails only further out, so these sizes show no slip
    for name, step in ((name, step) for name in domain.names for step in (1, -1)):
        values = (
            (scalar_at(expr, (at := domain.values(point)) | {name: at[name] - step}), exact[point]) for point in exact
        )
        known = [(claimed, true) for claimed, true in values if claimed is not None]
        if len(known) >= 4 and all(not claimed - true for claimed, true in known):
            yield _off_by_one(name, step)
    offsets = {claimed - true for claimed, true in pairs}
    ratios = {divide(claimed, true) if true else None for claimed, true in pairs if claimed or true}
    if len(pairs) >= 4 and len(offsets) == 1 and (offset := offsets.pop()) and type(offset) is not Ratio:
        yield _offset(to_sympy(offset))
    if len(pairs) >= 4 and len(ratios) == 1 and (ratio := ratios.pop()) and type(ratio) is not Ratio and ratio != 1:
        yield _factor(to_sympy(ratio), statistic)
