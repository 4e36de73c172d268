"""Give a case of its own to each special value, and each stretch of sizes, at which a formula fails."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from analytic._derive.attempt import by_cases
from analytic._derive.failure import fails_later, no_closed_form
from analytic._formula.formula import Formula
from analytic._quantity.domain import Point
from analytic._quantity.evidence import agrees, scalar_at
from analytic._quantity.family import Family
from analytic._quantity.landmarks import Landmarks, switches_in
from analytic._verify.compare import LANDMARK_WORK, CrossCheck, Miss, compare, compare_beyond, miss_there
from analytic._verify.special import Special, holds_at
from chains import ChainError
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Ratio

MOST_CASES = 5
"""More would be a pattern, as with k*p == 1 or n % 97 == 0, of which only the first few were seen."""
FEW_POINTS = 12
"""A stretch with no more points than this has them listed as exceptions."""

Find = Callable[[Family, int], Formula]
"""Derives a formula with so many cases to spare, or raises ChainError."""


def with_cases(formula: Formula, family: Family, find: Find, spare: int) -> tuple[Formula, Boolean]:
    """Mend the formula until the cross-check finds no fault in it, or raise NoClosedForm.

    The condition that comes with it leaves out whatever is named but could not be tried.
    """
    edges = {*sympy.And.make_args(formula._domain.condition)} - {*sympy.And.make_args(family.domain.condition)}
    for inside in edges:
        if not spare:
            raise no_closed_form(family, None)
        formula, spare = _with_part(formula, family, ~inside, find, spare - 1), spare - 1
    found = _compared(formula, family, again=bool(edges) or (family.domain.signed and not family.effort))
    hopeless: set[Special] = set()
    while miss := found.miss or next((gap for gap in found.gaps if gap.special not in hopeless), None):
        if miss.special in hopeless or not spare:
            raise fails_later(family, formula, miss)
        spare -= 1
        try:
            if miss.special:
                formula = _with_special(formula, family, miss.special, find, spare)
            else:
                formula = _with_stretch(formula, family, miss, found.agreed, find, spare)
        except ChainError:
            if not miss.special:
                raise fails_later(family, formula, miss) from None
            hopeless.add(miss.special)
            if miss.claimed is None:  # the formula refuses that value, which misleads nobody
                continue
            family.domain = family.domain.under(~holds_at(miss.special))
            values = " and ".join(f"{p} = {value}" for p, value in miss.special)
            formula = replace(formula, _caveat=f"It fails at {values}, where no formula was found.")
        found = _compared(formula, family, again=True)
    further = sorted(
        {*formula._verified, *found.agreed} - set(formula._fitted), key=lambda p: (family.domain.size(p), p)
    )
    solved = {point: to_sympy(family.known[point]) for point in further if point not in formula._solved}
    caveat = " ".join(dict.fromkeys(filter(None, [formula._caveat, found.caveat])))
    solved = {**formula._solved, **solved}
    return replace(
        formula, _domain=family.domain, _verified=tuple(further), _solved=solved, _caveat=caveat
    ), found.covered


def _compared(formula: Formula, family: Family, again: bool) -> CrossCheck:
    expr = formula._everywhere()
    # A guess has its coefficients from the data, so only its conditions point anywhere.
    mentioned = Landmarks(switches=frozenset(switches_in(expr)))
    if again:
        return compare(expr, family, mentioned)
    return compare_beyond(expr, family, [*formula._fitted, *formula._verified], mentioned)


def _with_special(formula: Formula, family: Family, special: Special, find: Find, spare: int) -> Formula:
    there = find(_at_special(family, special), spare)
    expr = by_cases([(there._everywhere(), holds_at(special)), (formula._everywhere(), True)])
    if there._domain.condition != _at_special(family, special).domain.condition:  # it had to leave a value out
        raise ChainError("The case is incomplete.")
    return replace(formula, expr=expr, _exceptions={})


def _at_special(family: Family, special: Special) -> Family:
    # The function may go to another process, so it must not hold the family.
    whole, takes_reals, domain, swaps = family.function, family.takes_reals, family.domain, dict(special)

    def function(*point: int, **reals: Any) -> Any:
        known = domain.values(point) | {name: to_scalar(value) for name, value in reals.items()}
        values = {p: scalar_at(value, known) for p, value in special}
        if takes_reals:
            return whole(*point, **reals, **{p.name: to_sympy(value) for p, value in values.items()})
        term = to_scalar(whole(*point))
        return term.at(values) if type(term) is Ratio else term

    reals = tuple(p for p in domain.reals if p not in swaps)
    there = family.restricted(function, replace(domain, reals=reals, condition=domain.condition.xreplace(swaps)))
    there.landmarks = family.landmarks.substituted(swaps)
    return there


def _with_stretch(formula: Formula, family: Family, miss: Miss, agreed: list[Point], find: Find, spare: int) -> Formula:
    """Find where the formula begins to fail, and derive another from there on."""
    domain = family.domain
    bad = tuple(miss.at[name] for name in domain.names)
    reals = {name: value for name, value in miss.at.items() if name not in domain.names}
    good = min([*agreed, *formula._fitted], key=lambda point: sum(abs(a - b) for a, b in zip(point, bad, strict=True)))
    good, bad = _boundary(formula._everywhere(), family, good, bad, reals)
    axis = max(range(len(bad)), key=lambda i: (bad[i] != good[i], abs(bad[i])))
    symbol, edge = domain.integers[axis], bad[axis]
    beyond = symbol >= edge if edge > good[axis] else symbol <= edge
    # What went wrong once may go wrong at regular steps; and if nothing names the place, at growing ones.
    origin, again = domain.origin[axis], {2 * edge, 2 * edge - domain.origin[axis]}
    is_named = any(abs(abs(edge) - size) <= 2 for size in family.landmarks.sizes())
    again |= set() if is_named or abs(origin) < 2 else {edge * edge // origin}
    numbers = frozenset(map(sympy.Integer, again))
    if is_named:
        family.landmarks |= Landmarks(numbers)
    else:  # a further miss is then more likely another case than a float's rounding
        family.landmarks = replace(family.landmarks | Landmarks(levels=numbers), uses_floats=False)
    return _with_part(formula, family, beyond, find, spare)


def _with_part(formula: Formula, family: Family, beyond: Boolean, find: Find, spare: int) -> Formula:
    """Return the formula with another one for the part of the range in which a condition holds."""
    rest = family.restricted(family.function, family.domain.under(beyond))
    few = list(islice(rest.domain.points(), FEW_POINTS + 1))
    if len(few) <= FEW_POINTS and family.fetch(few) == few:
        wrong = {point: to_sympy(family.known[point]) for point in few if not agrees(formula.expr, family, point)}
        return replace(formula, _exceptions={**formula._exceptions, **wrong})
    there = find(rest, spare)
    family.known.update(rest.known)
    family.work.update(rest.work)
    family.distant |= rest.distant
    near = {point: value for point, value in formula._exceptions.items() if not rest.domain.admits(point)}
    same = there.expr == formula.expr
    return replace(
        formula,
        expr=formula.expr if same else by_cases([(formula.expr, ~beyond), (there.expr, True)]),
        _fitted=tuple(dict.fromkeys([*formula._fitted, *there._fitted])),
        _verified=tuple(dict.fromkeys([*formula._verified, *there._verified])),
        _solved={**formula._solved, **there._solved},
        _exceptions={**near, **there._exceptions},
    )


def _boundary(
    expr: sympy.Expr, family: Family, good: Point, bad: Point, reals: dict[str, sympy.Expr]
) -> tuple[Point, Point]:
    """Return two neighbours, found by bisection, such that the formula holds at the first and fails at the second."""
    while True:
        middle = tuple((a + b) // 2 for a, b in zip(good, bad, strict=True))
        nearby = (tuple(c + step * (a != b) for c, a, b in zip(middle, good, bad, strict=True)) for step in range(12))
        between = (p for p in nearby if all(min(a, b) <= c <= max(a, b) for c, a, b in zip(p, good, bad, strict=True)))
        point = next((p for p in between if p not in (good, bad) and family.domain.admits(p)), None)
        if point is None:
            return good, bad
        if miss_there(expr, family, point, reals, LANDMARK_WORK):
            bad = point
        else:
            good = point
