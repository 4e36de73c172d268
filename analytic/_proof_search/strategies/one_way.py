"""A game that only goes forward along a row, or stays, or ends, visits each state as often as a product says."""

from collections.abc import Iterator

from analytic._certificates.walk import Walk
from analytic._formula.hypergeometric import product_of_terms
from analytic._proof_search.goal import Goal, Proposal


def one_way_visits(goal: Goal) -> Iterator[Proposal]:
    space, row = goal.space, goal.row
    if row is None or not goal.takes_visits or any(move.ranges for move in space.moves):
        return
    x, start, facts = row.index, space.game.start[row.index], row.facts(space)
    way = -1 if start == row.high else 1
    walk = Walk(row, [m for m in space.moves if not facts.implies(space.until.xreplace(m.to).xreplace(row.others))])
    stay, forward = (walk.plain_chance(shift).xreplace(row.others) for shift in (0, way))
    if not walk.shifts_only_by(0, way) or start not in (row.low, row.high) or 1 - stay == 0:
        return
    onward = facts.decided(forward / (1 - stay))
    if (reached := product_of_terms(onward.xreplace({x: start + way * x}), x)) is not None:
        yield Proposal(reached.xreplace({x: way * (x - start)}) / (1 - stay), is_visits=True)
