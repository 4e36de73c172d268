"""A game with two ways forward, such as the count of a ballot, passes through a point of a lattice in many orders.

If all those orders are equally likely, the visits are the chance of one times their number, which reflection gives.
"""

from collections import defaultdict
from collections.abc import Iterator

import sympy

from analytic._certificates.views import SympySpace
from analytic._formula.hypergeometric import product_of_terms
from analytic._proof_search.boundary import Others, comparison_forms, expanded_inside
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.solved_games import fits_visits, fitted
from chains._rules.view import SympyMove


def lattice_paths(goal: Goal) -> Iterator[Proposal]:
    for visits in _visits(goal.space, goal.dependent) if goal.takes_visits and goal.row is None else ():
        if not fits_visits(goal.space, goal.samples.domain, visits):
            continue
        if goal.exact and (value := fitted(goal.symbols, goal.exact)) is not None:
            yield Proposal(value)  # A plain value makes the shorter proof.
        yield Proposal(visits, is_visits=True, fits=False)


def _visits(space: SympySpace, others: Others) -> Iterator[sympy.Expr]:
    game = space.game
    free = [x for x in game.variables if x not in others]
    if len(free) != 2 or any(move.ranges for move in space.moves):
        return
    alike: dict[tuple[sympy.Expr, ...], list[SympyMove]] = defaultdict(list)
    for move in space.moves:
        if not space.playing.also(move.when).implies(space.until.xreplace(move.to)):
            alike[tuple(sympy.expand(move.to[x].xreplace(others) - x) for x in free)].append(move)
    chances = {shift: space.playing.decided(_chance(space, moves)).xreplace(others) for shift, moves in alike.items()}
    leaving = 1 - chances.pop((sympy.S.Zero, sympy.S.Zero), 0)
    steps = sympy.Matrix(list(chances)).T
    if len(chances) != 2 or steps.free_symbols or steps.det() == 0 or leaving == 0:
        return
    i, j = counts = sympy.Dummy("i"), sympy.Dummy("j")
    start = sympy.Matrix([game.start[x] for x in free])
    place = dict(zip(free, start + steps * sympy.Matrix(counts), strict=True))
    back = dict(zip(counts, steps.inv() * (sympy.Matrix(free) - start), strict=True))
    first, second = ((chance / leaving).xreplace(place) for chance in chances.values())
    across, up = product_of_terms(first.xreplace({j: 0}), i), product_of_terms(second, j)
    walls = sympy.Tuple(space.until, space.invariant)
    if across is not None and up is not None:
        for count in _path_counts(walls.xreplace(others).xreplace(place), i, j):
            yield expanded_inside((count * sympy.powsimp(across * up) / leaving).xreplace(back))


def _chance(space: SympySpace, moves: list[SympyMove]) -> sympy.Expr:
    """Return the chance of the moves that share a shift. Those whose conditions exclude each other count once."""
    counted: list[SympyMove] = []
    for move in moves:
        if not any(space.playing.also(move.when).implies(~other.when) for other in counted):
            counted.append(move)
    return sympy.Add(*(move.probability for move in counted))


def _path_counts(walls: sympy.Basic, i: sympy.Symbol, j: sympy.Symbol) -> Iterator[sympy.Expr]:
    """Yield counts of the orders of i steps one way and j the other: those off a slanting line, and then all."""
    every = sympy.binomial(i + j, i, evaluate=False)
    for form in comparison_forms(walls):
        for a, b in ((i, j), (j, i)):
            if not form.coeff(a).is_Rational or not form.coeff(b).is_Rational or form.coeff(a) * form.coeff(b) >= 0:
                continue
            lead = sympy.expand(form / form.coeff(a))
            gap = lead.xreplace({i: 0, j: 0})
            if gap == 0:
                yield sympy.Piecewise((1, sympy.Eq(i + j, 0)), (lead / (i + j) * every, True))
            if lead.coeff(b) == -1 and not gap.could_extract_minus_sign():
                yield from (every - sympy.binomial(i + j, a + c, evaluate=False) for c in (gap, gap + 1) if c != 0)
            if gap == 0 and lead.coeff(b) == -1 and a == j:
                yield sympy.Piecewise((1, sympy.Eq(i + j, 0)), (sympy.Abs(lead) / (i + j) * every, True))
    yield every
