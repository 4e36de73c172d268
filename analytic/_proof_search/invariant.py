"""Propose an invariant, bounds, a rank and a row, from the states that small games reach."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, permutations
from typing import Any

import sympy
from flint import fmpq
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts, SympyRow, SympySpace, tree_of
from analytic._checker.ending import progress
from analytic._checker.states import end_condition, unrolled
from analytic._guess.fit import null_vector
from analytic._proof_search.clock import by_loop, find_loops, stage_values
from analytic._quantity.domain import Domain
from chains._base.errors import TooLarge
from chains._expressions.evaluate import compiled
from chains._expressions.meaning import Values, evaluator
from chains._expressions.to_sympy import as_sympy
from chains._numbers.convert import to_sympy
from chains._numbers.sympy_functions import Remainder
from chains._rules.play import Play
from chains._rules.view import SympyMove, SympyRules

SAMPLE_SIZES = 7
SAMPLE_STATES = 3000
TIGHTEST = 3


class Samples:
    """The samples are the parameters and the state, for every state of the smallest games."""

    def __init__(self, game: SympyRules, domain: Domain) -> None:
        self.game, self.domain, self.integers = game, domain, domain.integers
        self.states: list[Values] = []
        with suppress(TooLarge):
            for shell in islice(domain.shells(), SAMPLE_SIZES):
                for point in dict.fromkeys(shell[:: len(shell) // 4 + 1] + shell[-1:]):
                    play = Play(game.inert, domain.values(point))
                    self.states += [dict(play.at(state)) for state in play.model(SAMPLE_STATES).states]
        ended = evaluator(end_condition(game.inert))
        self.playing = [values for values in self.states if not ended(values)]
        self.ended = [*filter(ended, self.states)]
        sizes = [c * p for p in self.integers for c in (1, -1, 2, 3, 4)]
        sizes += [a + c * b for a, b in permutations(self.integers, 2) for c in (1, -1)]
        sizes += [c * sympy.Add(*self.integers) for c in (1, -1)]
        self._sizes = {size: compiled(size) for size in [sympy.S.Zero, *sizes]}

    def upper_bounds(self, form: sympy.Expr, states: Sequence[Values]) -> Iterator[sympy.Expr]:
        """Yield simple bounds that hold in the samples, and that the later samples did not have to raise."""
        heights, half = [*map(compiled(form), states)], (len(states) + 1) // 2
        # A size is the same throughout a game, so only the highest state of each game counts.
        tops: list[dict[tuple[Any, ...], Any]] = [{}, {}]
        names = [p.name for p in self.integers]
        for place, (values, height) in enumerate(zip(states, heights, strict=True)):
            top, game = tops[place >= half], tuple(values[name] for name in names)
            top[game] = max(height, top.get(game, height))
        for size, at in self._sizes.items() if states else ():
            early, late = ([h - at(dict(zip(names, game, strict=True))) for game, h in top.items()] for top in tops)
            if not self.integers or max(early + late) == max(early):
                yield size + max(early + late)

    def bound(self, facts: SympyFacts, form: sympy.Expr) -> sympy.Expr | None:
        """Return the lowest upper bound, at the last sample, that follows from the facts."""
        bounds = sorted(self.upper_bounds(form, self.playing), key=lambda bound: compiled(bound)(self.playing[-1]))
        return next((bound for bound in bounds if facts.implies(form <= bound)), None)

    def rise(self, form: sympy.Expr) -> Any:
        """Return how much higher the form is where the game has ended than in play, on average."""
        means = [sum(map(compiled(form), part)) / fmpq(len(part) or 1) for part in (self.ended, self.playing)]
        return means[0] - means[1]

    def dependent(
        self, preferred: Sequence[sympy.Symbol], states: Sequence[Values] | None = None
    ) -> dict[sympy.Symbol, sympy.Expr]:
        """Return the variables that are linear in the preferred symbols and the others, in these states or in play."""
        free, found, states = [sympy.S.One], {}, self.playing if states is None else states
        whole = (x for x in preferred if x in self.integers or x in self.game.variables)
        for symbol in dict.fromkeys([*whole, *self.game.variables]) if states else ():
            columns = [*map(compiled, (*free, symbol))]
            vector = null_vector([[column(values) for column in columns] for values in states])
            if vector is None:
                free.append(symbol)
            elif symbol in self.game.variables:
                found[symbol] = -sympy.Add(*(to_sympy(c) * s for c, s in zip(vector, free, strict=False)))
        return found


def _forms(variables: Sequence[sympy.Symbol]) -> list[sympy.Expr]:
    pairs = [a + c * b for a, b in combinations(variables, 2) for c in (1, -1)]
    return list(dict.fromkeys([*variables, *pairs, sympy.Add(*variables)]))


def infer_invariant(samples: Samples, parameters: SympyFacts) -> Boolean:
    """Return the largest set of simple candidates that every move preserves (the Houdini algorithm)."""
    game = samples.game
    until, states = as_sympy(end_condition(game.inert)), parameters.for_all(*game.variables)
    candidates = [c for c in dict.fromkeys(_candidates(samples, until)) if _holds_at(parameters, c, game.start)]
    moves = [SympyMove.of(single) for move in game.inert.moves for single in unrolled(move)]
    while True:
        before = len(candidates)
        for move in moves:
            facts = states.also(*candidates, ~until)
            for limits in move.ranges:
                facts = facts.between(*limits)
            facts = facts.also(move.when, move.probability > 0)
            candidates = _preserved(facts, candidates, move.to)
        if len(candidates) == before:
            break
    return sympy.And(*_irredundant(states, candidates))


def _preserved(facts: SympyFacts, candidates: list[Boolean], to: Mapping[sympy.Symbol, sympy.Expr]) -> list[Boolean]:
    """Return the candidates that hold after a move. Most do, so they are tested by halves."""
    if _holds_at(facts, sympy.And(*candidates), to):
        return candidates
    half = len(candidates) // 2
    return _preserved(facts, candidates[:half], to) + _preserved(facts, candidates[half:], to) if half else []


def _irredundant(states: SympyFacts, candidates: list[Boolean]) -> list[Boolean]:
    """Return the simplest candidates that imply the rest. The first pass keeps the questions to z3 short."""
    kept: list[Boolean] = []
    facts = states
    by_length = sorted(candidates, key=sympy.count_ops, reverse=True)
    for candidate in reversed(by_length):
        if not facts.implies(candidate):
            kept, facts = [candidate, *kept], facts.also(candidate)
    for candidate in list(kept):
        others = [c for c in kept if c != candidate]
        kept = others if states.also(*others).implies(candidate) else kept
    return kept


def _holds_at(facts: SympyFacts, condition: Boolean, state: Mapping[sympy.Symbol, sympy.Expr]) -> bool:
    try:
        there = condition.xreplace(state)
    except TypeError:  # sympy has divided by 0, in a case that does not apply.
        return facts.inert.implies(tree_of(condition).substituted({x.name: tree_of(v) for x, v in state.items()}))
    return facts.implies(there)


def _candidates(samples: Samples, until: Boolean) -> Iterator[Boolean]:
    start = samples.game.start
    for flag, other in permutations(start, 2):  # a flag that the first move sets
        if all(map(compiled(at_once := sympy.Ne(flag, start[flag]) | sympy.Eq(other, start[other])), samples.states)):
            yield at_once
    for x in start if samples.domain.signed else ():  # a walk toward 0, from either side
        if start[x].free_symbols and all(map(compiled(nearer := abs(x) <= abs(start[x])), samples.states)):
            yield nearer
    yield from _relations(samples, until)
    if any(stage_values(samples.game)):  # No one variable counts the moves of several loops, so all need bounds.
        yield from (bound for bound in dict.fromkeys(_paces(samples.game)) if all(map(compiled(bound), samples.states)))
    for form in _forms(samples.game.variables):
        always = _bounds(samples, form, samples.states)
        yield from always
        yield from (until | bound for bound in _bounds(samples, form, samples.playing) if bound not in always)
        for shifted in (form, *(form + p for p in samples.integers)):
            values = set(map(compiled(shifted), samples.states))
            if len(values) > 1 and len({value % 2 for value in values}) == 1:
                yield sympy.Eq(Remainder(shifted, 2), values.pop() % 2)


def _relations(samples: Samples, until: Boolean) -> Iterator[Boolean]:
    """Yield linear relations such as singles + 2*pairs == draws that hold always, in play, or after the start."""
    regions = [(sympy.false, samples.states), (until, samples.playing)]
    for x, first in samples.game.start.items():
        if first.is_Integer:
            regions.append((sympy.Eq(x, first), [values for values in samples.states if values[x.name] != int(first)]))
    for x, values in stage_values(samples.game):
        for value in values[1:] if len(values) > 2 else ():
            regions.append((sympy.Ne(x, value), [state for state in samples.states if state[x.name] == int(value)]))
    seen = set()
    for unless, states in regions:
        for x, value in samples.dependent(samples.integers, states).items():
            form = sympy.expand(sympy.numer(sympy.together(x - value)))
            # The bounds on a variable alone already say what it equals.
            if form not in seen and form.free_symbols - {x, *samples.integers}:
                seen.add(form)
                yield unless | sympy.Eq(*_sides(form))


def _paces(game: SympyRules) -> Iterator[Boolean]:
    """Yield bounds such as total <= 6*rounds, for each move that counts one round and adds more to a variable."""
    for move in (SympyMove.of(single) for ranged in game.inert.moves for single in unrolled(ranged)):
        for t, x in permutations(game.variables, 2):
            if move.to[t] - t == 1 and (pace := move.to[x] - x).is_Integer and abs(pace) > 1:
                limit = game.start[x] + pace * (t - game.start[t])
                yield x <= limit if pace > 0 else x >= limit


def _sides(form: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Return the positive terms of a form, and the negative ones without their sign."""
    positive = sympy.Add(*(term for term in sympy.Add.make_args(form) if not term.could_extract_minus_sign()))
    return positive, positive - form


def _bounds(samples: Samples, form: sympy.Expr, states: Sequence[Values]) -> list[Boolean]:
    highs, lows = [*samples.upper_bounds(form, states)], [-bound for bound in samples.upper_bounds(-form, states)]
    if exact := [bound for bound in highs if bound in lows]:
        return [sympy.Eq(form, exact[0])]
    return [
        *(_at_most(form, b) for b in _tightest(highs, states, 1)),
        *(_at_most(b, form) for b in _tightest(lows, states, -1)),
    ]


def _tightest(bounds: list[sympy.Expr], states: Sequence[Values], sign: int) -> list[sympy.Expr]:
    sample = states[:: len(states) // 60 + 1]
    heights = {bound: sign * sum(map(compiled(bound), sample)) for bound in bounds}
    return sorted(bounds, key=heights.__getitem__)[:TIGHTEST]


def _at_most(low: sympy.Expr, high: sympy.Expr) -> Boolean:
    """Return low <= high with negative variables moved across: a <= b rather than 0 <= b - a."""
    moved = sympy.Add(
        *(
            term
            for side in (low, high)
            for term in sympy.Add.make_args(side)
            if term.is_Mul and term.could_extract_minus_sign()
        )
    )
    return low - moved <= high - moved


def find_bounds(space: SympySpace, samples: Samples) -> dict[sympy.Symbol, tuple[sympy.Expr, sympy.Expr]]:
    numbers = [abs(number) for fact in space.playing.hypotheses for number in fact.atoms(sympy.Rational)]
    huge = 4 * sympy.ceiling(max([1, *numbers])) * (1 + sympy.Add(*map(sympy.Abs, samples.integers)))
    bounds = {}
    for variable in space.game.variables:
        low, high = (samples.bound(space.playing, form) for form in (-variable, variable))
        for fallback in (huge, huge**2):
            pair = (-fallback if low is None else -low, fallback if high is None else high)
            if space.playing.implies((pair[0] <= variable) & (variable <= pair[1])):
                bounds[variable] = pair
                break
    for fact in space.playing.hypotheses:  # such as h <= 2^i, once i has bounds
        if getattr(fact, "lts", None) in space.game.variables and fact.lts not in bounds:
            variable, limit = fact.lts, fact.gts
            low = samples.bound(space.playing, -variable)
            high = limit.xreplace({other: pair[1] for other, pair in bounds.items()})
            if low is not None and not high.has(*space.game.variables) and space.playing.implies(variable <= high):
                bounds[variable] = (-low, high)
    return bounds


def find_rank(space: SympySpace, samples: Samples) -> sympy.Expr:
    """Return a rank that works, or else the one that works for longest, whose failure will be reported."""
    playing, ranks, hopeful = space.inert.playing, [], []
    for rank in (rank for rank in _ranks(space, samples) if rank not in ranks):
        ranks.append(rank)
        goes_on = progress(space.inert, tree_of(rank))
        if any(playing.fails_at(goes_on, values) for values in samples.playing[:: len(samples.playing) // 200 + 1]):
            continue
        if playing.implies(goes_on):
            lift = samples.bound(space.playing, -rank) if rank.could_extract_minus_sign() else None
            return rank if lift is None else rank + lift + 1  # n - k reads better than -k
        hopeful.append(rank)

    def reach(rank: sympy.Expr) -> Any:
        stuck = playing.counterexample(progress(space.inert, tree_of(rank))) or {}
        return max((abs(to_sympy(value)) for value in stuck.values()), default=0)

    return max(hopeful or ranks[:2], key=reach)


def _ranks(space: SympySpace, samples: Samples) -> Iterator[sympy.Expr]:
    variables, sizes = space.game.variables, sorted(space.parameters.integers, key=str)
    yield from (rank for form in _forms(variables) for rank in sorted((form, -form), key=samples.rise))
    scale = 10 * (1 + sympy.Add(*sizes))
    if loops := find_loops(space):
        rounds = (0 if loop.clock is None else loop.clock.left for loop in loops)
        yield by_loop(loops, [left + scale * (len(loops) - 1 - i) for i, left in enumerate(rounds)])
    yield from (s * scale * a + t * b for a, b in permutations(variables, 2) for s in (1, -1) for t in (1, -1))
    chances = [move.probability for move in space.moves if move.probability.free_symbols <= space.game.reals]
    yield from (sympy.Piecewise((s * v, p > 0), (-s * v, True)) for v in variables for p in chances for s in (1, -1))
    yield from (s * abs(c * v - size) for v in variables for size in (0, *sizes) for c in (1, 2) for s in (1, -1))
    # A round leaves its start, and must then find the way back.
    yield from (abs(v - space.game.start[v]) - scale * flag for v, flag in permutations(variables, 2))


def find_row(space: SympySpace, samples: Samples) -> SympyRow | None:
    others = samples.dependent(space.game.parameters)
    free = [variable for variable in space.game.variables if variable not in others]
    for x, flag in permutations(free) if len(free) == 2 else ():  # a flag that is down at the start alone
        start, later = space.game.start, {values[flag.name] for values in samples.playing}
        for value in later - {start[flag]} if len(later) == 2 else ():
            setting = sympy.Piecewise((start[flag], sympy.Eq(x, start[x])), (value, True))
            if space.inert.playing.implies(tree_of(flag).equals(tree_of(setting))):
                free, others = [x], {flag: setting, **{y: rest.xreplace({flag: setting}) for y, rest in others.items()}}
    if len(free) != 1:
        return None
    low, high = (samples.bound(space.playing, form) for form in (-free[0], free[0]))
    return None if low is None or high is None else SympyRow(free[0], -low, high, others)
