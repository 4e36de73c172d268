"""Loops that toss the same coin, and compare their counts at the end, have one binomial law between them.

The difference of two counts is a known number plus the tosses that go one way, in whichever loop they are made.
"""

from collections.abc import Iterator

import sympy

from analytic._proof_search.clock import by_loop, find_loops
from analytic._proof_search.goal import Goal, Proposal
from chains._expressions.to_sympy import as_sympy


def binomial_tails(goal: Goal) -> Iterator[Proposal]:
    space, event = goal.space, as_sympy(goal.unknown.event)
    if goal.unknown.order or not isinstance(event, sympy.Rel) or isinstance(event, sympy.Ne):
        return
    is_tie = isinstance(event, sympy.Eq)
    # The event is that the tosses that raise the gap number at most -least, or for a tie exactly that.
    least = event.lhs - event.rhs if is_tie else event.lts - event.gts + int(event.rel_op in ("<", ">"))
    loops, tosses, chances, laws = find_loops(space), sympy.S.Zero, set(), []
    for loop in reversed(loops):
        if len(loop.exits) > 1 or loop.clock is None or len(loop.rounds) != 2:
            return
        for i in loop.exits:
            least, tosses = (part.xreplace(space.moves[i].to) for part in (least, tosses))
        least, tosses = (part.xreplace({loop.clock.variable: loop.clock.end}) for part in (least, tosses))
        rises = {sympy.expand(least.xreplace(space.moves[i].to) - least): space.moves[i] for i in loop.rounds}
        if not all(rise.is_Integer for rise in rises) or max(rises) - min(rises) != 1:
            return
        chances.add(rises[max(rises)].probability)
        least, tosses = sympy.expand(least + min(rises) * loop.clock.left), sympy.expand(tosses + loop.clock.left)
        laws.append((-least, tosses))
    if len(loops) < 2 or len(chances) != 1 or (p := chances.pop()).has(*space.game.variables):
        return

    def chance(most: sympy.Expr, count: sympy.Expr) -> sympy.Expr:
        j = most if is_tie else goal.fresh_index()
        ways = sympy.binomial(count, j, evaluate=False)
        scale, term = (2**-count, ways) if 2 * p == 1 else (1, ways * p**j * (1 - p) ** (count - j))
        return sympy.Piecewise((scale * (term if is_tie else sympy.Sum(term, (j, 0, most))), most >= 0), (0, True))

    pairs = zip(loops, reversed(laws), strict=True)
    values = [space.playing.also(loop.condition).decided(chance(*law)) for loop, law in pairs]
    yield Proposal(by_loop(loops, values), fits=False)
