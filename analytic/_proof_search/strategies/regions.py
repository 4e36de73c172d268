"""Values with cases: a simple quotient of polynomials in each region that the game's own comparisons mark out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import sympy

from analytic._certificates.views import SympySpace
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.solved_games import fitted
from analytic._quantity.domain import Point
from chains._expressions.evaluate import compiled
from chains._expressions.to_sympy import as_sympy

MAX_FORMS = 10


def values_by_region(goal: Goal) -> Iterator[Proposal]:
    symbols, values = goal.symbols, goal.exact
    places = {point: dict(zip(map(str, symbols), point, strict=True)) for point in values}
    signs = {}
    for form in _borders(goal.space, as_sympy(goal.unknown.event)):
        at = compiled(form)
        signs[form] = {point: (at(place) > 0) - (at(place) < 0) for point, place in places.items()}
    forms = [form for form in signs if len(set(signs[form].values())) > 1][:MAX_FORMS]
    for chosen in (group for count in (1, 2) for group in combinations(forms, count)) if values else ():
        regions: dict[tuple[int, ...], list[Point]] = defaultdict(list)
        for point in values:
            regions[tuple(signs[form][point] for form in chosen)].append(point)
        cases = []
        for key, points in sorted(regions.items(), key=lambda region: -len(region[1])):
            if (formula := fitted(symbols, {point: values[point] for point in points})) is None:
                break
            tests = (sympy.Rel(form, 0, ("==", ">", "<")[sign]) for form, sign in zip(chosen, key, strict=True))
            cases.append((formula, sympy.And(*(test.canonical for test in tests))))
        else:
            yield Proposal(_joined(cases))


def _borders(space: SympySpace, event: sympy.Basic) -> list[sympy.Expr]:
    """Return the comparisons of the question and the rules, and what one of each says of fewer variables."""

    def forms(parts: Sequence[sympy.Basic]) -> list[sympy.Expr]:
        tests = sorted(sympy.Tuple(*parts).atoms(sympy.Rel), key=str)
        return [form for test in tests if (form := sympy.expand(test.lhs - test.rhs)).is_polynomial()]

    variables = set(space.game.variables)
    asked, ends = forms([event]), forms([space.until])
    inner = forms(
        [part for m in space.game.moves for part in (m.when, m.probability, *m.to.values(), *m.costs.values())]
    )
    mixed = [a + c * b for a in asked for b in ends for c in (1, -1)]
    mixed = [form for form in mixed if len(form.free_symbols & variables) == 1]
    found = (-form if form.could_extract_minus_sign() else form for form in (*asked, *mixed, *inner, *ends))
    return [form for form in dict.fromkeys(found) if form.free_symbols <= variables | space.parameters.integers]


def _joined(cases: list[tuple[sympy.Expr, sympy.Basic]]) -> sympy.Expr:
    """Return the cases as one formula. That of the most regions comes last, and needs no condition."""
    by_formula = defaultdict(list)
    for formula, condition in cases:
        by_formula[formula].append(condition)
    *first, last = sorted(by_formula, key=lambda formula: len(by_formula[formula]))
    return sympy.Piecewise(*((formula, sympy.Or(*by_formula[formula])) for formula in first), (last, True))
