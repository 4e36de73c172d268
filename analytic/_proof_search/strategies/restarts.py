"""A game that goes one place forward, stays, or starts over, as a run of successes does.

If R(j) is the chance that one attempt gets j places, and S(j) what it gains on the way, then getting there gains
S(j)/R(j) in all.
"""

from collections.abc import Iterator

import sympy

from analytic._formula.hypergeometric import product_of_terms
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.gosper import partial_sums


def restarting_value(goal: Goal) -> Iterator[Proposal]:
    if (walk := goal.walk) is None or not goal.unknown.order:
        return
    row, x, i = walk.row, walk.row.index, goal.fresh_index()
    start = goal.space.game.start[x]
    way, back = -1 if start == row.high else 1, sympy.expand(start - x)
    if back not in walk.shifts or not walk.shifts_only_by(back, 0, way):
        return
    means = walk.chance(way), walk.chance(0), goal.reward
    onward, stay, gain = (row.at(goal.space.playing.decided(mean), start + way * i) for mean in means)
    if onward == 0 or (reached := product_of_terms(onward / (1 - stay), i)) is None:
        return
    term = reached * sympy.factor(gain / (1 - stay))
    closed = partial_sums(term, sympy.S.One, i, sympy.S.Zero)

    def getting(places: sympy.Expr) -> sympy.Expr:
        gained = closed[0].xreplace({i: places - 1}) if closed else sympy.Sum(term, (i, 0, places - 1))
        return gained / reached.xreplace({i: places})

    yield Proposal(getting(row.high - row.low + 1) - getting(way * (x - start)), fits=False)
