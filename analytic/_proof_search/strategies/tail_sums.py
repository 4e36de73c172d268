"""The highest of m independent draws is at most k just if each is, and its means are sums of those chances.

If G(k) is the chance that one draw is at most k, then with r draws left and a record of x, the mean of f at the end is
f(top) less the sum of (f(k + 1) - f(k)) G(k)^r from x up. The lowest draw is the mirror image.
"""

from collections.abc import Iterator

import sympy

from analytic._proof_search.clock import through_final_means
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.partial_sums import cuts_of


def tail_sums(goal: Goal) -> Iterator[Proposal]:
    space, clock = goal.space, goal.clock
    if clock is None or len(space.moves) != 1 or not space.moves[0].ranges or len(space.game.variables) != 2:
        return
    (move,), (x,) = space.moves, set(space.game.variables) - {clock.variable}
    j, low, high = move.ranges[0]
    k = goal.fresh_index(j)
    is_highest = move.to[x] == sympy.Max(x, j)
    if not (is_highest or move.to[x] == sympy.Min(x, j)) or not move.probability.is_polynomial(j):
        return
    if sympy.Tuple(move.probability, low, high).has(*space.game.variables):
        return
    # Between k and k + 1 lies a line, and this is the chance that no draw to come lies beyond it.
    top, bottom = sympy.fraction(
        sympy.factor(sympy.summation(move.probability, (j, low, k) if is_highest else (j, k + 1, high)))
    )
    sign, best, first, last = (-1, high, x, high - 1) if is_highest else (1, low, low, x - 1)

    def mean(final: sympy.Expr) -> sympy.Expr | None:
        rise = sympy.expand(final.xreplace({x: k + 1}) - final.xreplace({x: k}))
        if final.is_polynomial(x):
            term = rise * top**clock.left
            mirrored = sympy.Sum(term.xreplace({k: high - k}), (k, high - last, high - first))
            total = sympy.Sum(term, (k, first, last)) if is_highest else mirrored
        elif isinstance(final, sympy.Piecewise) and not any(case.expr.has(x) for case in final.args):
            lines = dict.fromkeys(cut for test in sorted(final.atoms(sympy.Rel), key=str) for cut in cuts_of(test, x))
            # The line just beyond the draws is counted too, so that the best draw needs no case of its own.
            crossed = (first <= k) & (k <= high) if is_highest else (low - 1 <= k) & (k <= last)
            term = sympy.Piecewise((sign * rise * (top / bottom) ** clock.left, crossed), (0, True))
            total = final.xreplace({x: best - sign}) + sympy.Add(*(term.xreplace({k: line}) for line in lines))
            return space.parameters.decided(total)
        else:
            return None
        return final.xreplace({x: best}) + sign * total / bottom**clock.left

    if (value := through_final_means(space, goal.problem, goal.unknown, mean)) is not None:
        yield Proposal(value, fits=False)
