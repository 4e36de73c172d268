"""In one round from the start back to it, the visits to each state are in proportion to the stationary law.

For a walk by single steps that law balances each pair of neighbours: w(k) up(k) = w(k + 1) down(k + 1). The visits
add up to the length of a round, which is Kac's lemma.
"""

from collections.abc import Iterator

import sympy

from analytic._certificates.views import SympyFacts, SympyRow
from analytic._formula.hypergeometric import product_of_terms
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.named_sums import binomial_or_1
from analytic._proof_search.neatening import merged


def stationary_visits(goal: Goal) -> Iterator[Proposal]:
    space, row = goal.space, goal.row
    if row is None or not goal.takes_visits or any(move.ranges for move in space.moves):
        return
    k, start = row.index, space.game.start[row.index]
    if not SympyFacts(space.inert.ended).implies(sympy.Eq(k, start)):
        return
    inner = row.facts(space).also(row.low < k, k < row.high)
    up, down = (_chance(goal, row, inner, way) for way in (1, -1))
    if 0 in (up, down):
        return
    ratio = (up / down.xreplace({k: k + 1})).xreplace({k: row.low + k})
    if (product := product_of_terms(ratio, k)) is None:
        return
    weight = merged(product.xreplace({k: k - row.low}))
    # A wall may throw the walk back more often than its neighbours would.
    for end, usual, way in ((row.low, up, 1), (row.high, down, -1)):
        own = _chance(goal, row, row.facts(space).also(sympy.Eq(k, end), row.low < row.high), way)
        if own == 0:
            return
        weight *= sympy.Piecewise((sympy.factor((usual / own).xreplace({k: end})), sympy.Eq(k, end)), (1, True))
    first = space.parameters.decided(weight.xreplace({k: start})).replace(sympy.binomial, binomial_or_1)
    yield Proposal(weight / first, is_visits=True, fits=False)


def _chance(goal: Goal, row: SympyRow, facts: SympyFacts, way: int) -> sympy.Expr:
    """Return the chance of the moves that are sure, where the facts hold, to go one place this way."""
    k = row.index
    steps = (move for move in goal.space.game.moves if facts.implies(row.at(sympy.Eq(move.to[k], k + way), k)))
    return sympy.Add(*(facts.decided(row.at(sympy.Piecewise((m.probability, m.when), (0, True)), k)) for m in steps))
