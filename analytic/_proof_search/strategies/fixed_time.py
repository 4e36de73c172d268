"""A game of m steps: its moments are polynomials in the state, if the moves turn polynomials into polynomials.

Each coefficient then obeys a recurrence of the first order in the time, which is solved by powers and quotients.
Several such loops in turn are solved from the last, whose value is what the one before it ends with.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import sympy

from analytic._certificates.views import trees_of
from analytic._formula.hypergeometric import telescoped_product
from analytic._proof_search.clock import Clock, Loop, by_loop, find_loops
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.gosper import antidifference
from analytic._proof_search.named_sums import polynomial_mean
from chains._expressions.to_sympy import as_sympy
from chains._rules.view import SympyMove

MAX_MONOMIALS = 15

Polynomial = Mapping[sympy.Expr, sympy.Expr]
"""The coefficient of each monomial."""


def polynomial_moments(goal: Goal) -> Iterator[Proposal]:
    space, problem, unknown = goal.space, goal.problem, goal.unknown
    if not unknown.order or problem.given is not None:
        return
    loops = [Loop({}, goal.clock, tuple(range(len(space.moves))), ())] if goal.clock else find_loops(space)
    gains = [as_sympy(problem.gain(unknown, trees_of(goal.formulas), move)) for move in space.inert.moves]
    plain: list[sympy.Expr] = []
    guarded: list[sympy.Expr] = []
    for loop in reversed(loops):
        cases = zip(plain, (later.condition for later in loops[len(loops) - len(plain) :]), strict=True)
        if (forms := _loop_value(goal, loop, gains, sympy.Piecewise(*cases, (0, True)))) is None:
            return
        plain, guarded = [forms[0], *plain], [forms[1], *guarded]
    yield from (Proposal(by_loop(loops, values), fits=False) for values in (plain, guarded) if loops)


def _loop_value(
    goal: Goal, loop: Loop, gains: Sequence[sympy.Expr], later: sympy.Expr
) -> tuple[sympy.Expr, sympy.Expr] | None:
    """Return the value in a loop, given that in the later ones, and the same with a case for the last round.

    Drawing from an urn, the formula may divide by 0 at the last ball.
    """
    moves, samples = goal.space.moves, goal.samples

    def mean(numbers: Sequence[int], after: sympy.Expr) -> sympy.Expr | None:
        amounts = [(gains[i] + after.xreplace(moves[i].to)).xreplace(loop.stage) for i in numbers]
        return polynomial_mean([moves[i] for i in numbers], amounts)

    if (final := mean(loop.exits, later)) is None:
        return None
    if loop.clock is None:
        return final, final
    t, way, end = loop.clock
    final = final.xreplace({t: end})
    if (reward := mean(loop.rounds, final)) is None:
        return None
    states = [state for state in samples.playing if all(state[x.name] == int(v) for x, v in loop.stage.items())]
    # Odds that divide by what is left in an urn are polynomial in the state once that is written in the time.
    for known in ({}, samples.dependent([*goal.space.game.parameters, t], states)):
        if (rest := _total([moves[i] for i in loop.rounds], loop.clock, reward - final, known)) is not None:
            value, last = (final + rest).xreplace(known), sympy.factor(reward.xreplace(known).xreplace({t: end - way}))
            return value, sympy.Piecewise((last, sympy.Eq(t, end - way)), (value, True))
    return None


def _total(
    moves: Sequence[SympyMove], clock: Clock, reward: sympy.Expr, known: Mapping[sympy.Symbol, sympy.Expr]
) -> sympy.Expr | None:
    """Return the mean sum of the rewards in the time that is left. The `known` variables follow from the others."""
    t, way, end = clock
    left, others = sympy.Dummy("left"), [x for x in moves[0].to if x != t]

    def by_time_left(expr: sympy.Expr) -> sympy.Expr:
        return expr.xreplace(known).xreplace({t: end - way * left})

    forcing = {base: _polynomial(part, others, left) for base, part in _by_base(by_time_left(reward), left).items()}
    images: dict[sympy.Expr, Polynomial] = {}
    waiting = [monomial for part in forcing.values() for monomial in part or ()]
    while waiting:
        if (monomial := waiting.pop()) not in images:
            mean = polynomial_mean(moves, [monomial.xreplace(move.to) for move in moves])
            image = None if mean is None else _polynomial(by_time_left(mean), others, left)
            if image is None or len(images) == MAX_MONOMIALS:
                return None
            images[monomial] = image
            waiting += image
    parts = {base: part for base, part in forcing.items() if part is not None}
    value = _solved(images, parts, left) if len(parts) == len(forcing) else None
    return None if value is None else value.xreplace({left: clock.left})


def _by_base(expr: sympy.Expr, left: sympy.Symbol) -> dict[sympy.Expr, sympy.Expr]:
    """Return the coefficient of each base**left."""
    powers = [power for power in expr.atoms(sympy.Pow) if power.exp.has(left)]
    slopes = {power: sympy.expand(power.exp).coeff(left) for power in powers}
    marks = {sympy.factor(power.base ** slopes[power]): sympy.Dummy() for power in powers}
    marked = expr.xreplace(
        {p: marks[sympy.factor(p.base ** slopes[p])] * p.base ** p.exp.xreplace({left: 0}) for p in powers}
    )
    parts = {base: marked.diff(mark) for base, mark in marks.items()}
    return parts | {sympy.S.One: marked.xreplace(dict.fromkeys(marks.values(), sympy.S.Zero))}


def _polynomial(expr: sympy.Expr, variables: list[sympy.Symbol], left: sympy.Symbol) -> Polynomial | None:
    """Return the expression as a polynomial in the variables, if its coefficients are rational in the time."""
    if expr.has(sympy.Piecewise) or not sympy.sympify(expr).is_rational_function(left, *variables):
        return None
    top, bottom = sympy.fraction(sympy.cancel(expr))
    if bottom.has(*variables):
        return None
    terms = sympy.Poly(top, *variables).terms() if variables else [((), top)]
    return {sympy.Mul(*map(sympy.Pow, variables, powers)): sympy.factor(c / bottom) for powers, c in terms if c != 0}


def _solved(
    images: Mapping[sympy.Expr, Polynomial], forcing: Mapping[sympy.Expr, Polynomial], left: sympy.Symbol
) -> sympy.Expr | None:
    """Return the polynomial that is 0 with no time left, and otherwise the forcing plus the image of the next."""
    feeding = {m: [other for other in images if other != m and m in images[other]] for m in images}
    try:
        order = list(TopologicalSorter(feeding).static_order())
    except CycleError:
        return None
    coefficients: dict[sympy.Expr, dict[sympy.Expr, sympy.Expr]] = {}
    for monomial in order:
        driven = defaultdict(
            lambda: sympy.S.Zero, {b: part[monomial] for b, part in forcing.items() if monomial in part}
        )
        for other in feeding[monomial]:
            for base, factor in coefficients[other].items():
                driven[base] += images[other][monomial] * factor.xreplace({left: left - 1}) / base
        if (solution := _recurrence(images[monomial].get(monomial, sympy.S.Zero), driven, left)) is None:
            return None
        coefficients[monomial] = solution
    bases = dict.fromkeys(base for solution in coefficients.values() for base in solution)
    return sympy.Add(
        *(sympy.factor(sympy.Add(*(m * c.get(b, 0) for m, c in coefficients.items()))) * b**left for b in bases)
    )


def _recurrence(
    rate: sympy.Expr, driven: Mapping[sympy.Expr, sympy.Expr], r: sympy.Symbol
) -> dict[sympy.Expr, sympy.Expr] | None:
    """Solve c(r) = rate c(r - 1) + driven, with c(0) = 0. Both are given by the coefficient of each base**r."""
    if rate == 0:
        return None
    solution = {}
    for base, amount in driven.items():
        if (amount := sympy.factor(amount)) != 0:
            if (found := antidifference(base / rate.xreplace({r: r + 1}), amount, r)) is None:
                return None
            solution[base] = found[0]
    if (first := sympy.factor(sympy.Add(*solution.values()).xreplace({r: 0}))) == 0:
        return solution
    if first.has(sympy.zoo, sympy.nan) or (free := telescoped_product(rate, r)) is None:
        return None
    return solution | {free[0]: solution.get(free[0], 0) - first * free[1]}
