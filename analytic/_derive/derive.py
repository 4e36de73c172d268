"""From exact solves to a verified formula."""

from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sympy.logic.boolalg import Boolean

from analytic._derive.attempt import Attempts
from analytic._derive.cases import MOST_CASES, with_cases
from analytic._derive.failure import no_closed_form
from analytic._derive.sides import on_one_side
from analytic._derive.terms import Irrational, rounds
from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._formula.tidy import rationalised
from analytic._quantity.family import SECONDS, Family, GivesQuestion
from analytic._quantity.kinds import read_quantity
from analytic._unbounded.answer import derive_unbounded
from analytic._unbounded.recognise import cut_at_its_time, is_unbounded
from analytic._verify.special import with_its_game
from chains._base.deadline import OutOfTime, time_limit
from chains._base.progress import Progress
from chains._numbers.convert import to_sympy


def from_solves(
    quantity: Any, *, where: Any = None, executor: Executor | None = None, seconds: float = SECONDS
) -> Formula:
    """Return a formula that was guessed from exact solves and verified on others. The arguments are as in `derive`."""
    quantity = read_quantity(quantity)
    if isinstance(quantity, Formula):
        domain = quantity._domain.within(where)
        exceptions = {point: value for point, value in quantity._exceptions.items() if domain.admits(point)}
        return replace(quantity, _domain=domain, _exceptions=exceptions)
    quantity = cut_at_its_time(quantity, where)
    if not is_unbounded(quantity, where):
        with suppress(GivesQuestion):
            return find_formula(Family.of(quantity, where, seconds, executor))
    return derive_unbounded(quantity, where, seconds, find_formula)


def find_formula(family: Family) -> Formula:
    """Return a formula whose range stops short of any size that is named, but could not be tried."""
    formula, covered = _mended(family, MOST_CASES)
    return replace(formula, _domain=with_its_game(formula._domain.under(covered), family))


def _mended(family: Family, spare_cases: int) -> tuple[Formula, Boolean]:
    try:
        with time_limit(family.seconds - family.elapsed() + 1):
            return with_cases(_first_formula(family), family, lambda *part: _mended(*part)[0], spare_cases)
    except OutOfTime:
        family.limit = "the time ran out"
        raise no_closed_form(family, None) from None


def _first_formula(family: Family) -> Formula:
    """Return a formula that holds at small sizes."""
    domain = family.domain
    if not domain.integers and family.fetch([()]):
        answer = to_sympy(family.known[()])
        answer = rationalised(answer) if answer.is_number else answer
        return Formula(answer, "verified", family.domain, (), ((),), {(): answer})
    if not domain.signed or family.effort:
        return _guessed(family)
    if len(domain.integers) == 1:
        with suppress(NoClosedForm):
            return on_one_side(family, _guessed)
        return _guessed(family)
    with suppress(NoClosedForm):
        return _guessed(family)
    return on_one_side(family, _guessed)


def _guessed(family: Family) -> Formula:
    attempts = Attempts(family)
    try:
        with Progress("Looking for a formula") as progress:
            for points, final in rounds(family):
                progress.update(f"{len(points)} terms")
                if formula := attempts.on(points, final):
                    return formula
    except Irrational:
        raise no_closed_form(family, None, rational=False) from None
    except OutOfTime:
        family.limit = "the time ran out"
    raise no_closed_form(family, attempts.unconfirmed)
