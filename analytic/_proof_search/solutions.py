"""Propose solutions of the first-step equations: values and visits, guessed from exact solves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import sympy

from analytic._certificates.views import SympyFacts, SympyRow, SympySpace
from analytic._checker.problem import Problem, Unknown
from analytic._proof_search.guessing import Function, domain_of, guess
from analytic._proof_search.invariant import Samples
from analytic._quantity.domain import Domain
from chains import Chain, ChainError
from chains._expressions import tree
from chains._expressions.evaluate import compiled
from chains._expressions.meaning import Values
from chains._expressions.to_sympy import as_sympy
from chains._numbers.arithmetic import whole
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Scalar
from chains._numbers.sympy_functions import Remainder
from chains._rules.play import Play
from chains._rules.symbolic import SymbolicRules
from chains._rules.view import SympyMove, SympyRules

GUESSING_STATES = 20_000
TABLE_STATES = 24
MAX_PREIMAGES = 12
FLAG_REACH = 3


def value_guesses(
    space: SympySpace, samples: Samples, problem: Problem, unknown: Unknown, earlier: Sequence[sympy.Expr], effort: int
) -> Iterator[sympy.Expr | None]:
    """Yield guesses at an unknown, and None for each try that finds nothing. `earlier` solves those before it."""
    shape = [space.until, as_sympy(unknown.event)]
    for move in (*space.moves, *space.game.moves):
        shape += [*move.to.values(), *(part for limits in move.ranges for part in limits)]
    shape += [move.when for move in space.game.moves]
    # The rules are played as they were written, with any parameter that sympy has cancelled.
    played = _played_names(space.game.inert, problem.cost) | unknown.event.names
    parameters = [p for p in space.game.parameters if p.name in played]
    others = samples.dependent(parameters)
    facts, symbols = space.playing.at(others), [*parameters, *(v for v in space.game.variables if v not in others)]
    exact = _exact_values(space.game, problem, unknown, parameters, others)
    if set(parameters) <= space.game.reals and (table := _table(exact, domain_of(facts, symbols))) is not None:
        yield table
    # Conditional means and variances are simpler than the raw moments that the equations are about.
    chance, *moments = earlier if problem.given is not None and unknown.order else (sympy.S.One, *earlier)
    offset = moments[0] ** 2 / chance if unknown.order == 2 and chance != 0 else sympy.S.Zero
    # A whole number that only sets odds, such as the faces of a die, may be easier to recognise as a symbol.
    odds = {p for p in parameters if not any(part.has(p) for part in (*shape, space.invariant, *others.values()))}
    symbolic = facts.with_reals(odds)
    for scale, shift in dict.fromkeys([(chance or sympy.S.One, offset), (sympy.S.One, sympy.S.Zero)]):
        function = _rescaled(exact, scale, shift)
        for known in dict.fromkeys([facts, symbolic]):
            for found in _plain_then_by_cases(function, known, symbols, effort):
                yield None if found is None else found * scale + shift


def _played_names(rules: SymbolicRules, cost: str | None) -> frozenset[str]:
    parts = [] if rules.until is None else [rules.until]
    for move in rules.moves:
        parts += [move.when, move.probability, move.costs.get(cost or "", tree.ZERO), *move.to.values()]
        parts += [end for _, *ends in move.ranges for end in ends]
    return frozenset().union(*(part.names for part in parts))


def _rescaled(exact: Function, scale: sympy.Expr, shift: sympy.Expr) -> Function:
    return lambda values: (exact(values) - compiled(shift)(values)) * compiled(1 / scale)(values)


def _exact_values(
    game: SympyRules,
    problem: Problem,
    unknown: Unknown,
    parameters: Sequence[sympy.Symbol],
    others: Mapping[sympy.Symbol, sympy.Expr],
) -> Function:
    """Return the unknown as a function, which solves the same game without the costs that are not asked about."""
    moves = tuple(replace(m, costs={k: c for k, c in m.costs.items() if k == problem.cost}) for m in game.inert.moves)
    opening = {} if problem.cost is None else {problem.cost: tree.ZERO}
    anywhere = replace(game.inert, moves=moves, opening_costs=opening, events={})

    def exact(values: Values) -> Scalar:
        start = {v.name: tree.Number(compiled(others.get(v, v))(values)) for v in game.variables}
        play = Play(replace(anywhere, start=start), {p.name: values[p.name] for p in parameters})
        chain, event = Chain(play.model(GUESSING_STATES)), play.event("", unknown.event)
        chance = 1 if unknown.event == tree.TRUE else to_scalar(chain.probability(event))
        if not unknown.order or not chance:
            return chance
        chain = chain if unknown.event == tree.TRUE else chain.given(event)
        total = chain.steps() if problem.cost is None else chain.total(problem.cost)
        return chance * to_scalar(total.moment(unknown.order))

    return exact


def _plain_then_by_cases(
    function: Function, facts: SympyFacts, symbols: list[sympy.Symbol], effort: int
) -> Iterator[sympy.Expr | None]:
    """Yield one formula, and then one with a case for each value of a variable that takes few, such as a flag."""
    plain = guess(function, domain_of(facts, symbols), effort)
    flags = {x: span for x in symbols if x in facts.integers and (span := facts.values_within(x, FLAG_REACH))}
    for flag, settings in flags.items():
        if plain is not None and plain.is_polynomial(flag) and sympy.degree(plain, flag) == len(settings) - 1 > 1:
            # Such a polynomial only joins the cases, which read better apart.
            yield _by_cases(flag, {value: sympy.factor(plain.xreplace({flag: value})) for value in settings})
    yield plain
    for flag, settings in flags.items():
        cases = {}
        for value in settings:
            domain = domain_of(facts.at({flag: sympy.Integer(value)}), [s for s in symbols if s != flag])
            if (found := guess(_fixing(function, flag.name, value), domain, effort)) is None:
                break
            cases[value] = found
        yield _by_cases(flag, cases) if len(cases) == len(settings) else None


def _by_cases(x: sympy.Symbol, cases: Mapping[int, sympy.Expr]) -> sympy.Expr:
    *first, (_, last) = cases.items()
    return sympy.Piecewise(*((formula, sympy.Eq(x, value)) for value, formula in first), (last, True))


def _fixing(function: Function, name: str, value: int) -> Function:
    return lambda values: function({**values, name: value})


def _table(exact: Function, domain: Domain) -> sympy.Expr | None:
    """Return the values as a list of cases, if the game is small and of fixed size."""
    points = list(islice(domain.points(), TABLE_STATES + 1))
    if not 0 < len(points) <= TABLE_STATES:
        return None
    try:
        cases = [(to_sympy(exact(domain.values(p))), sympy.And(*map(sympy.Eq, domain.integers, p))) for p in points]
    except ChainError:
        return None
    return sympy.Piecewise(*cases[:-1], (cases[-1][0], True))


def guess_visits(space: SympySpace, row: SympyRow, effort: int) -> sympy.Expr | None:
    """Guess the visits, as a function of the distance from the start if that is at one end of the row."""
    game, x = space.game, row.index
    place = row.high - x if game.start[x] == row.high else x + row.low if row.low.free_symbols else x
    names = [p.name for p in game.parameters]

    @lru_cache(maxsize=64)
    def all_visits(parameters: tuple[Scalar, ...]) -> dict[int, sympy.Expr]:
        play = Play(game.inert, dict(zip(names, parameters, strict=True)))
        return {
            whole(play.at(state)[row.index.name]): count
            for state, count in Chain(play.model(GUESSING_STATES)).visits().items()
        }

    def visits(values: Values) -> sympy.Expr | int:
        return all_visits(tuple(values[name] for name in names)).get(compiled(place)(values), 0)

    facts = row.facts(space) if place == x else space.parameters.between(x, sympy.S.Zero, row.high - row.low)
    found = guess(visits, domain_of(facts, [*game.parameters, x]), effort)
    return None if found is None else found.xreplace({x: place if game.start[x] == row.high else 2 * x - place})


def find_preimages(space: SympySpace, row: SympyRow, move: SympyMove) -> tuple[sympy.Expr, ...]:
    """Return where a move can come from. If it is linear but for floors, that is near the solution without them."""
    x, facts, source = row.index, row.facts(space), sympy.Dummy()
    lands = [sympy.Eq(v.xreplace(row.others), row.at(to, source)) for v, to in move.to.items()]
    arriving = facts.between(source, row.low, row.high).also(*lands, row.at(move.when, source))
    if arriving.implies(sympy.false):
        return ()
    if isinstance(ring := move.to[x], Remainder):
        back = Remainder(sympy.expand(2 * x - ring.args[0]), ring.args[1])
        if back.free_symbols <= facts.integers and arriving.implies(sympy.Eq(source, back)):
            return (back,)
    target = move.to[x].xreplace(row.others).replace(Remainder, lambda a, b: sympy.S.Zero if b.is_number else a)
    line = sympy.expand(target.replace(sympy.floor, lambda a: a).replace(sympy.ceiling, lambda a: a))
    slope = line.coeff(x)
    if slope.is_Rational and slope and not (line - slope * x).has(x):
        centre = sympy.expand(x + (x - line) / slope)
        centre = centre if all(c.is_Integer for c in centre.as_coefficients_dict().values()) else sympy.floor(centre)
        near = [centre + offset for offset in range(-MAX_PREIMAGES, MAX_PREIMAGES + 1)]
    else:
        near = [x - 2, x - 1, x, x + 1, x + 2]
    return tuple(s for s in near if not arriving.implies(sympy.Ne(source, s)))
