"""Values along a row whose differences change in a simple ratio, as when a move may jump to any later place."""

from collections.abc import Iterator

import sympy

from analytic._formula.hypergeometric import product_of_terms
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.gosper import partial_sums
from analytic._proof_search.solved_games import fitted
from analytic._quantity.domain import Point
from chains._expressions.evaluate import compiled


def values_by_differences(goal: Goal) -> Iterator[Proposal]:
    """Propose the sum of the differences, counted from each end of the row in turn."""
    if (row := goal.row) is None:
        return
    sizes, symbols, values, d = goal.samples.domain.integers, goal.symbols, goal.exact, sympy.Symbol("_distance")
    for distance in (row.high - row.index, row.index - row.low) if values else ():
        at = compiled(distance)
        heights = {(*p[: len(sizes)], at(dict(zip(map(str, symbols), p, strict=True)))): h for p, h in values.items()}
        rises = {p: heights[_next(p)] - h for p, h in heights.items() if _next(p) in heights}
        ratios = {p: rises[_next(p)] / rise for p, rise in rises.items() if rise and _next(p) in rises}
        first, rise = (fitted(sizes, {p[:-1]: v for p, v in part.items() if not p[-1]}) for part in (heights, rises))
        if first is None or rise is None or (ratio := fitted((*sizes, d), ratios)) in (None, 0, 1):
            continue
        term = product_of_terms(ratio, d)
        if term is not None and (found := partial_sums(term, sympy.S.One, d, sympy.S.Zero)):
            constant, varying = found[0].xreplace({d: d - 1}).as_independent(d, as_Add=True)
            value = sympy.factor(first + rise * constant) + sympy.powsimp(rise * varying)
            yield Proposal(value.xreplace({d: distance}))


def _next(point: Point) -> Point:
    return *point[:-1], point[-1] + 1
