"""Judge a bound, such as "at most 20" or "E < n^2", at one size or at every size."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

import sympy

from analytic._claims.reading import Claim
from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._formula.series import NoExpansion
from analytic._quantity.domain import Domain, Point
from analytic._quantity.evidence import FEWEST, summary
from analytic._quantity.family import Family
from analytic._quantity.landmarks import Landmarks
from analytic._verdicts.asymptotics import eventual_sign
from analytic._verdicts.far import SURE_DIGITS, ByFormula, is_long
from analytic._verdicts.formulas import AtEverySize
from analytic._verdicts.numbers import ANSWER, BEFORE, TOLERANCE, as_rationals, equal
from analytic._verdicts.values import AtOneSize
from analytic._verdicts.verdict import Verdict
from chains import ChainError, decimal
from chains._base.errors import TooLarge, Undefined
from chains._documents.names import shortened
from chains._expressions.evaluate import value_at
from chains._expressions.parameters import described
from chains._numbers.convert import to_sympy

FORMULA_SECONDS = 8.0
"""How long a formula is sought, by which to judge the sizes that cannot be solved."""
SMALL_POINTS, FAR_POINTS = 30, 400
FAR_SIZES = tuple(2**power + odd for power in range(5, 13) for odd in (0, 1))

_SIGNS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
"""For each relation, the signs that the value less the bound may have."""
_PLACES = {-1: "below", 0: "equal to", 1: "above"}


def judge_bound(side: Claim, before: Claim | None, judge: object) -> Verdict:
    """Judge whether the side before, or else the answer, stands in the claimed relation to this side."""
    if side.order or side.margin is not None or (before and before.order):
        raise ChainError("An inequality is judged between values, with no O-term and no error bar.")
    if isinstance(judge, AtEverySize):
        return _at_every_size(side, before, judge)
    assert isinstance(judge, AtOneSize)
    bound, value = judge.value(side), judge.value(before) if before else judge.exact
    sign, subject = _sign(value, bound), (BEFORE if before else ANSWER).capitalize()
    reason = f"{subject} is {_PLACES[sign]} {_brief(bound)}."
    verdict = Verdict("wrong", reason, side, bound, value)
    if isinstance(judge, ByFormula):
        is_held = is_long(judge.formula._everywhere(), judge.at)
        if sign == 0 and is_held:
            raise TooLarge("At this size the bound agrees with the value in all the digits that can be worked out.")
        verdict = replace(verdict, exact=sympy.Float(value, SURE_DIGITS) if is_held else value, notes=judge._basis())
    if sign in _SIGNS[side.relation]:
        return replace(verdict, kind="consistent", _brief="bound holds")
    is_near = side.approximate and value.is_finite and abs(value - bound).evalf(30) <= TOLERANCE * abs(value).evalf(30)
    return replace(verdict, kind="approximate") if is_near else verdict


def _sign(value: sympy.Expr, bound: sympy.Expr) -> int:
    if symbols := sorted(map(str, value.free_symbols | bound.free_symbols)):
        raise ChainError(f"An inequality is judged between numbers. Give a value to {', '.join(symbols)}.")
    if equal(value, bound):
        return 0
    if value.is_finite and bound.is_finite:
        value, bound = as_rationals(value, bound)
    return 1 if value > bound else -1


def _brief(value: sympy.Expr) -> str:
    return "∞" if value is sympy.oo else decimal(value, 12)


def _at_every_size(side: Claim, before: Claim | None, judge: AtEverySize) -> Verdict:
    """Judge a bound by exact solves, and past them by the true formula. A hedged one is about large sizes alone."""
    family, domain = judge.family, judge.family.domain
    if side.approximate:
        true = before.expr if before else judge.true_formula(FORMULA_SECONDS)._everywhere()
        return _for_large_sizes(side, true, family)
    small = family.first_points(SMALL_POINTS * max(len(domain.integers), 1) ** 2)
    if before:
        values = dict(_values(before.expr, domain, small))
    else:
        values = {point: to_sympy(family.known[point]) for point in family.fetch(small, 0.25)}
    if len(values) < min(FEWEST, len(small)) or not values:
        raise ChainError(f"Too few sizes could be solved to judge the bound: {family.limit or 'none is in range'}.")
    if not any(_values(side.expr, domain, values)):
        raise ChainError(f"{shortened(side.text)} has no value at the sizes that were tried.")
    if failed := list(_failures(side, values.items(), domain, BEFORE if before else ANSWER)):
        return replace(failed[0], hints=tuple(_later_start(failed, list(values))))
    formula = before.expr if before else None
    if formula is None and family.given is None:
        with suppress(NoClosedForm):
            formula = judge.true_formula(FORMULA_SECONDS)._everywhere()
        values |= {point: to_sympy(family.known[point]) for point in sorted(family.known) if domain.admits(point)}
    for verdict in _failures(side, values.items(), domain, ANSWER):
        return verdict
    reason = f"It holds at {'' if before else 'exact solves at '}{summary(domain, list(values))}."
    verdict = Verdict("consistent", reason, side, _brief="bound holds")
    if formula is None or family.given:
        return replace(verdict, notes=("Nothing is known of the sizes that were not tried.",))
    return _further(verdict, side, formula, family, () if before or not judge.right else _basis(judge.right))


def _basis(formula: Formula) -> tuple[str, ...]:
    return (f"Past the solves, this rests on the formula {shortened(str(formula))}, which is {formula.status}.",)


def _values(expr: sympy.Expr, domain: Domain, points: Iterable[Point]) -> Iterator[tuple[Point, sympy.Expr]]:
    for point in points:
        with suppress(Undefined, TooLarge):
            yield point, expr if expr.is_infinite else value_at(expr, domain.values(point))


def _failures(side: Claim, values: Iterable[tuple[Point, sympy.Expr]], domain: Domain, noun: str) -> Iterator[Verdict]:
    """Yield a verdict for each size at which the bound fails. One at which it has no value in reach shows nothing."""
    for point, value in values:
        for _, bound in _values(side.expr, domain, [point]):
            if (sign := _sign(value, bound)) not in _SIGNS[side.relation]:
                at = domain.named(point)
                reason = f"At {described(at)} {noun}, {_brief(value)}, is {_PLACES[sign]} the bound, {_brief(bound)}."
                yield Verdict("wrong", reason, side, bound, value, counterexample=at)


def _later_start(failed: list[Verdict], tried: list[Point]) -> Iterator[str]:
    """Yield a hint if the bound fails only at a few small sizes, which are often left unsaid in print."""
    (name, last), *others = (failed[-1].counterexample or {"": 0}).items()
    if not others and (last,) in tried[: len(tried) // 2]:
        yield f'It holds for {name} = {last + 1}..{tried[-1][0]}. To start there, add "for {name} > {last}".'


def _further(verdict: Verdict, side: Claim, formula: sympy.Expr, family: Family, basis: tuple[str, ...]) -> Verdict:
    """Judge a bound by the formula: at sizes that double, at those that it mentions, and then by the leading term."""
    domain = family.domain
    named = [size + step for size in Landmarks.of(side.expr).sizes() if size <= FAR_SIZES[-1] for step in (-1, 0, 1)]
    sizes = sorted({1, 2, 3, *FAR_SIZES, *named})
    points = filter(domain.admits, islice(product(sizes, repeat=len(domain.integers)), FAR_POINTS))
    for failure in _failures(side, _values(formula, domain, points), domain, "the formula's value"):
        return replace(failure, notes=basis)
    reach = "Nothing is known of still larger sizes."
    if len(domain.integers) == 1 and any(domain.admits((10**30 + odd,)) for odd in (0, 1)):
        with suppress(NoExpansion):
            if not (far := _for_large_sizes(side, formula, family)):
                return replace(far, notes=basis)
            reach = "Its leading term shows that it holds for all large sizes, which is no proof for those between."
    return replace(verdict, notes=(*basis, reach))


def _for_large_sizes(side: Claim, formula: sympy.Expr, family: Family) -> Verdict:
    if len(family.domain.integers) != 1:
        raise ChainError("A bound for large sizes is judged as one parameter grows. Give values to the others.")
    (n,) = family.domain.integers
    signs = eventual_sign(formula - side.expr, n)
    if signs <= _SIGNS[side.relation]:
        return Verdict("consistent", f"By the formula, it holds for all large {n}.", side, _brief="bound holds")
    if signs & _SIGNS[side.relation] and (family.domain.test or family.domain.condition.has(sympy.Function)):
        raise NoExpansion("The bound holds for some remainders only, and the range may leave out the others.")
    place = _PLACES[min(signs - _SIGNS[side.relation])]
    return Verdict("wrong", f"It fails for large {n}, where the answer is {place} {shortened(side.text)}.", side)
