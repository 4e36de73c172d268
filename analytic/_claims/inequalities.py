"""Judge a bound, such as "at most 20" or "E < n^2", at one size or at every size."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import sympy

from analytic._claims.asymptotics import eventual_sign
from analytic._claims.formulas import AtEverySize
from analytic._claims.numbers import ANSWER, BEFORE, TOLERANCE, as_rationals, equal
from analytic._claims.values import AtOneSize
from analytic._claims.verdict import Verdict
from analytic._deriving.compare import compare
from analytic._deriving.derive import find_formula
from analytic._family.domain import Point
from analytic._family.evidence import summary
from analytic._family.family import Family
from analytic._family.landmarks import Landmarks
from analytic._formula.errors import NoClosedForm
from analytic._formula.series import NoExpansion
from analytic._printed.reading import Claim
from chains import ChainError, decimal
from chains.kernel import TooLarge, Undefined, described, shortened, to_sympy, value_at

FORMULA_SECONDS = 8.0
"""How long a formula is sought, by which to judge the sizes that cannot be solved."""
FAR_SIZES = tuple(2**power + odd for power in range(6, 14) for odd in (0, 1))

_SIGNS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
"""For each relation, the signs that the value less the bound may have."""
_PLACES = {-1: "below", 0: "equal to", 1: "above"}


def judge_bound(side: Claim, before: Claim | None, judge: object) -> Verdict:
    """Whether the side before, or else the answer, stands in the side's relation to it."""
    if side.order or side.margin is not None or (before and before.order):
        raise ChainError("An inequality is judged between values, with no O-term and no error bar.")
    if isinstance(judge, AtEverySize):
        return _at_every_size(side, before, judge)
    assert isinstance(judge, AtOneSize)
    bound, value = judge.value(side), judge.value(before) if before else judge.exact
    sign, subject = _sign(value, bound), (BEFORE if before else ANSWER).capitalize()
    reason = f"{subject} is {_PLACES[sign]} {_brief(bound)}."
    if sign in _SIGNS[side.relation]:
        return Verdict("consistent", reason, side, bound, value, _brief="bound holds")
    is_near = side.approximate and value.is_finite and abs(value - bound).evalf(30) <= TOLERANCE * abs(value).evalf(30)
    return Verdict("approximate" if is_near else "wrong", reason, side, bound, value)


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
    """A hedged bound is about large sizes alone."""
    family, left = judge.family, before.expr if before else None
    if side.approximate:
        return _for_large_sizes(side, left if left is not None else _formula(judge), family)

    def value(point: Point) -> sympy.Expr:
        exact = family.solve_aside(point, {}, family.seconds).value if left is None else _at(left, family, point)
        return exact if isinstance(exact, sympy.Basic) else to_sympy(exact)

    def holds(*point: int) -> int:
        with suppress(Undefined):  # A bound that has no value does not hold.
            return int(_sign(value(point), _at(side.expr, family, point)) in _SIGNS[side.relation])
        return 0

    # The truth of the bound is a family of its own, so it is tried wherever a formula would be.
    truths = family.restricted(holds, family.domain)
    truths.takes_reals = False
    comparison = compare(sympy.S.One, truths, Landmarks.of(side.expr))
    if comparison.miss:
        point = tuple(comparison.miss.at[name] for name in family.domain.names)
        verdict = _failure(side, value(point), family, point, BEFORE if before else ANSWER)
        return replace(verdict, hints=tuple(_later_start(truths, point)))
    reason = f"It holds at {'' if before else 'exact solves at '}{summary(family.domain, comparison.agreed)}."
    verdict = Verdict("consistent", reason, side, _brief="bound holds", notes=tuple(filter(None, [comparison.caveat])))
    if len(family.domain.integers) == 1 and family.given is None:
        with suppress(NoClosedForm, NoExpansion):
            return _further(verdict, side, left if left is not None else _formula(judge), family)
    return replace(verdict, notes=(*verdict.notes, "Nothing is known of the sizes that were not tried."))


def _at(expr: sympy.Expr, family: Family, point: Point) -> sympy.Expr:
    return expr if expr.is_infinite else value_at(expr, family.domain.values(point))


def _formula(judge: AtEverySize) -> sympy.Expr:
    judge.family.seconds = min(judge.family.seconds, judge.family.elapsed() + FORMULA_SECONDS)
    judge.right = judge.right or find_formula(judge.family)
    return judge.right.expr


def _failure(side: Claim, value: sympy.Expr, family: Family, point: Point, noun: str) -> Verdict:
    at = dict(zip(family.domain.names, point, strict=True))
    try:
        bound = _at(side.expr, family, point)
    except Undefined:
        return Verdict("wrong", f"At {described(at)} the bound has no value.", side, None, value, counterexample=at)
    reason = (
        f"At {described(at)} {noun}, {_brief(value)}, is {_PLACES[_sign(value, bound)]} the bound, {_brief(bound)}."
    )
    return Verdict("wrong", reason, side, bound, value, counterexample=at)


def _later_start(truths: Family, failed: Point) -> Iterator[str]:
    """Many a bound is printed without the few small sizes at which it fails."""
    points = truths.fetch(truths.given or list(islice(truths.domain.points(), 12)), 0.5) if not failed[1:] else []
    last = max((point for point in points if not truths.known[point]), default=None)
    if last and failed in points and last in points[:-6]:
        name = truths.domain.names[0]
        yield f'It holds for {name} = {last[0] + 1}..{points[-1][0]}. To start there, add "for {name} > {last[0]}".'


def _further(verdict: Verdict, side: Claim, formula: sympy.Expr, family: Family) -> Verdict:
    """Past the solves the formula stands in for them: at sizes that double, and then by its leading term."""
    if not family.domain.admits((10**30,)) and not family.domain.admits((10**30 + 1,)):
        raise NoExpansion("The range does not go on for ever.")
    basis = "This rests on a formula that is verified but not proved."
    with suppress(TooLarge, Undefined):
        for point in filter(family.domain.admits, ((size,) for size in FAR_SIZES)):
            value = _at(formula, family, point)
            if _sign(value, _at(side.expr, family, point)) not in _SIGNS[side.relation]:
                return replace(_failure(side, value, family, point, "the formula's value"), notes=(basis,))
    far = _for_large_sizes(side, formula, family)
    note = "By the formula it also holds for all large sizes. That is no proof for the sizes between."
    return replace(verdict, notes=(*verdict.notes, note)) if far else replace(far, notes=(basis,))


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
