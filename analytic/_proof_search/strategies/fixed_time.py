"""A game of m steps: its moments are polynomials in the state, if the moves turn polynomials into polynomials.

Each coefficient then obeys a recurrence of the first order in the time, which is solved by powers and quotients.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

import sympy

from analytic._certificates.views import trees_of
from analytic._formula.hypergeometric import telescoped_product
from analytic._proof_search.goal import Goal, Proposal
from analytic._proof_search.gosper import antidifference
from analytic._proof_search.named_sums import polynomial_mean
from chains._expressions.to_sympy import as_sympy

MAX_MONOMIALS = 15

Polynomial = Mapping[sympy.Expr, sympy.Expr]
"""The coefficient of each monomial."""


def polynomial_moments(goal: Goal) -> Iterator[Proposal]:
    space, problem, unknown = goal.space, goal.problem, goal.unknown
    if not unknown.order or problem.given is not None or (clock := goal.clock) is None:
        return
    t, way, end = clock
    left, others = sympy.Dummy("left"), [x for x in space.game.variables if x != t]
    by_time_left = {t: end - way * left}
    gains = [as_sympy(problem.gain(unknown, trees_of(goal.formulas), move)) for move in space.inert.moves]
    if (reward := polynomial_mean(space, gains)) is None:
        return
    forcing = {
        base: _polynomial(part, others, left) for base, part in _by_base(reward.xreplace(by_time_left), left).items()
    }
    images: dict[sympy.Expr, Polynomial] = {}
    waiting = [monomial for part in forcing.values() for monomial in part or ()]
    while waiting:
        if (monomial := waiting.pop()) not in images:
            mean = polynomial_mean(space, [monomial.xreplace(move.to) for move in space.moves])
            image = None if mean is None else _polynomial(mean.xreplace(by_time_left), others, left)
            if image is None or len(images) == MAX_MONOMIALS:
                return
            images[monomial] = image
            waiting += image
    known = {base: part for base, part in forcing.items() if part is not None}
    if len(known) == len(forcing) and (value := _solved(images, known, left)) is not None:
        value = value.xreplace({left: way * (end - t)})
        yield Proposal(value, fits=False)
        # Drawing from an urn, the formula may divide by 0 at the last ball.
        last = sympy.factor(reward.xreplace({t: end - way}))
        yield Proposal(sympy.Piecewise((last, sympy.Eq(t, end - way)), (value, True)), fits=False)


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
