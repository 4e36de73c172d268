"""Propose solutions of the first-step equations: values and visits, guessed from exact solves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import sympy

from analytic._checker.certificate import Row
from analytic._checker.ending import Arena
from analytic._checker.equations import Unknown
from analytic._checker.facts import Facts
from analytic._family.domain import Domain
from analytic._search.guessing import domain_of, guess
from analytic._search.invariant import Samples
from chains import ChainError, Question
from chains._exact.convert import to_scalar, to_sympy
from chains._exact.ratio import Scalar
from chains._notation.evaluate import Values, compiled
from chains._rules.play import Play
from chains._rules.schema import Move

GUESSING_STATES = 20_000
TABLE_STATES = 24
MAX_PREIMAGES = 12


def value_guesses(
    arena: Arena, samples: Samples, question: Question, unknown: Unknown, earlier: Sequence[sympy.Expr], effort: int
) -> Iterator[sympy.Expr]:
    """`earlier` holds the formulas of the unknowns before this one."""
    game = arena.game
    used = [arena.until, unknown.event]
    for move in arena.moves:
        used += [move.when, move.probability, *move.to.values(), *(part for r in move.ranges for part in r)]
        used += [move.costs[question.cost]] if question.cost in move.costs else []
    parameters = [p for p in game.parameters if any(part.has(p) for part in used)]
    others = samples.dependent(parameters)
    domain = domain_of(arena.playing.at(others), [*parameters, *(v for v in game.variables if v not in others)])
    # The same game from any state, without the costs that are not asked about.
    moves = tuple(replace(m, costs={k: c for k, c in m.costs.items() if k == question.cost}) for m in game.moves)
    opening = {} if question.cost is None else {question.cost: sympy.S.Zero}
    anywhere = replace(game, moves=moves, opening_costs=opening, events={})

    def exact(values: Values) -> Scalar:
        start = {v: to_sympy(compiled(others.get(v, v))(values)) for v in game.variables}
        play = Play(replace(anywhere, start=start), {p.name: values[p.name] for p in parameters})
        chain, event = play.chain(GUESSING_STATES), play.event("", unknown.event)
        chance = to_scalar(chain.probability(event))
        if not unknown.order or not chance:
            return chance
        chain = chain if unknown.event == sympy.true else chain.given(event)
        total = chain.steps() if question.cost is None else chain.total(question.cost)
        return chance * to_scalar(total.moment(unknown.order))

    if set(parameters) <= game.reals and (table := _table(exact, domain)) is not None:
        yield table
    # Conditional means and variances are simpler than the raw moments that the equations are about.
    chance, *moments = earlier if question.rules._given and unknown.order else (sympy.S.One, *earlier)
    offset = moments[0] ** 2 / chance if unknown.order == 2 else sympy.S.Zero
    for scale, shift in dict.fromkeys([(chance, offset), (sympy.S.One, sympy.S.Zero)]):
        less, over = compiled(shift), compiled(1 / scale) if scale != 0 else compiled(sympy.S.One)
        found = guess(lambda values: (exact(values) - less(values)) * over(values), domain, effort)  # noqa: B023
        if found is not None:
            yield found * scale + shift


def _table(exact: Callable[[Values], Scalar], domain: Domain) -> sympy.Expr | None:
    """A small game of fixed size needs no pattern: its values can simply be listed."""
    points = list(islice(domain.points(), TABLE_STATES + 1))
    if not 0 < len(points) <= TABLE_STATES:
        return None
    try:
        cases = [(to_sympy(exact(domain.values(p))), sympy.And(*map(sympy.Eq, domain.integers, p))) for p in points]
    except ChainError:
        return None
    return sympy.Piecewise(*cases[:-1], (cases[-1][0], True))


def row_facts(arena: Arena, row: Row) -> Facts:
    return arena.parameters.between(row.index, row.low, row.high)


def guess_visits(arena: Arena, row: Row, effort: int) -> sympy.Expr | None:
    game = arena.game
    names = [p.name for p in game.parameters]

    @lru_cache(maxsize=64)
    def all_visits(parameters: tuple[Scalar, ...]) -> dict[int, sympy.Expr]:
        play = Play(game, dict(zip(names, parameters, strict=True)))
        return {play.at(state)[row.index.name]: count for state, count in play.chain(GUESSING_STATES).visits().items()}

    def visits(values: Values) -> sympy.Expr | int:
        return all_visits(tuple(values[name] for name in names)).get(values[row.index.name], 0)

    return guess(visits, domain_of(row_facts(arena, row), [*game.parameters, row.index]), effort)


def find_preimages(arena: Arena, row: Row, move: Move) -> tuple[sympy.Expr, ...]:
    """Where a move can come from, if it is linear but for floors: near the solution of the equation without them."""
    x, facts = row.index, row_facts(arena, row)
    target = move.to[x].xreplace(row.others)
    line = sympy.expand(target.replace(sympy.floor, lambda a: a).replace(sympy.ceiling, lambda a: a))
    slope, source = line.coeff(x), sympy.Dummy()
    lands = [
        sympy.Eq(v.xreplace(row.others), to.xreplace(row.others).xreplace({x: source})) for v, to in move.to.items()
    ]
    arriving = facts.between(source, row.low, row.high).also(
        *lands, move.when.xreplace(row.others).xreplace({x: source})
    )
    if arriving.implies(sympy.false):
        return ()
    if slope.is_Rational and slope and not (line - slope * x).has(x):
        centre = sympy.expand(x + (x - line) / slope)
        centre = centre if all(c.is_Integer for c in centre.as_coefficients_dict().values()) else sympy.floor(centre)
        near = [centre + offset for offset in range(-MAX_PREIMAGES, MAX_PREIMAGES + 1)]
    else:
        near = [x - 2, x - 1, x, x + 1, x + 2]
    return tuple(s for s in near if not arriving.implies(sympy.Ne(source, s)))
