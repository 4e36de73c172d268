"""An unknown's exact value in every state of some small games, and quotients of polynomials fitted to such values."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from random import Random

import sympy
from flint import fmpq

from analytic._certificates.views import SympySpace
from analytic._checker.problem import Problem, Unknown
from analytic._guess.fit import ONE, Data, fit_columns, monomials, null_vector
from analytic._quantity.domain import Domain, Point
from chains import Chain, ChainError
from chains._expressions.evaluate import compiled
from chains._numbers.arithmetic import whole
from chains._numbers.convert import to_scalar, to_sympy
from chains._rules.play import Play

SIZES = 11
MAX_STATES = 600
FITTED_POINTS = 110
DEGREES = ((0, 0), (1, 0), (2, 0), (1, 1), (2, 1), (3, 0), (2, 2))
"""Of the numerator and the denominator."""


def solved_states(space: SympySpace, domain: Domain, problem: Problem, unknown: Unknown) -> dict[Point, fmpq]:
    """Return the values by parameters and state, or none if one solve does not give a number for every state."""
    if domain.reals or not domain.integers or unknown.order > 1 or (unknown.order and problem.given is not None):
        return {}
    values = {}
    with suppress(ChainError):
        for shell in islice(domain.shells(), SIZES):
            for point in shell[:: len(shell) // 8 + 1]:
                play = Play(space.game.inert, domain.values(point))
                chain = Chain(play.model(MAX_STATES))
                if unknown.order:
                    solved = (chain.steps() if problem.cost is None else chain.total(problem.cost)).means()
                else:
                    solved = chain.probabilities(play.event("", unknown.event))
                for state in chain.transient:
                    at = play.at(state)
                    values[*point, *(whole(at[x.name]) for x in space.game.variables)] = fmpq(to_scalar(solved[state]))
    return values


def fits_visits(space: SympySpace, domain: Domain, formula: sympy.Expr) -> bool:
    """Tell whether a formula may give the visits, as far as a small game shows. That is far quicker than a check."""
    shell = [*islice(domain.shells(), SIZES // 2)][-1]
    reals = {name: to_scalar(value) for name, value in domain.typical_reals.items()}
    with suppress(ChainError):
        play, at = Play(space.game.inert, domain.values(shell[len(shell) // 2]) | reals), compiled(formula)
        return all(at(play.at(s)) == to_scalar(v) for s, v in Chain(play.model(MAX_STATES)).visits().items())
    return True


def _independent(points: list[Point], count: int) -> list[int]:
    """Return the coordinates that are not linear in the later ones, so that the state is preferred to the sizes."""
    free: list[int] = []
    sample = points[:: len(points) // MAX_STATES + 1]
    for place in reversed(range(count)):
        if null_vector([[1, *(point[i] for i in (*free, place))] for point in sample]) is None:
            free.append(place)
    return sorted(free)


def fitted(symbols: tuple[sympy.Symbol, ...], values: Mapping[Point, fmpq]) -> sympy.Expr | None:
    if not any(values.values()):
        return sympy.S.Zero
    free = _independent(list(values), len(symbols))
    symbols, values = tuple(symbols[i] for i in free), {tuple(p[i] for i in free): v for p, v in values.items()}
    if not symbols:
        return to_sympy(values[()])
    data = Data(symbols, dict(Random(0).sample(list(values.items()), min(len(values), FITTED_POINTS))))
    for degrees in DEGREES:
        above, below = ([(ONE, powers) for powers in monomials(len(symbols), degree)] for degree in degrees)
        if len(above) + len(below) < len(data) and (found := fit_columns(data, above, below)):
            return sympy.factor(found.raw())
    return None
