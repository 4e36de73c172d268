"""Values of the real parameters at which a game may differ from the one that was solved with symbols."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

import sympy
from sympy.logic.boolalg import Boolean

from analytic._quantity.domain import Domain, Point
from analytic._quantity.evidence import scalar_at
from analytic._quantity.family import Family, playable
from analytic._quantity.landmarks import switches_in
from chains import ChainError
from chains._model.model import Model
from chains._numbers.convert import to_scalar, to_sympy

STATES = range(9)
"""A condition such as k*p == 1 is tried with these for the variables of the state."""
MOST_PAIRS = 24

Special = tuple[tuple[sympy.Symbol, sympy.Expr], ...]
"""Some real parameters, each with a value. That may be in terms of other parameters, as p = 1/n is."""


def specials(expr: sympy.Expr, family: Family) -> list[Special]:
    """Return the values that a condition names, that remove a move, or at which the formula may have no meaning."""
    domain, landmarks = family.domain, family.landmarks
    if not domain.reals:
        return []
    parameters = {*domain.integers, *domain.reals}
    switches = sorted({s for s in (*landmarks.switches, *switches_in(expr)) if s.has(*domain.reals)}, key=str)
    suspects = [factor for factor in landmarks.odds if factor.free_symbols <= parameters]
    for switch in switches:
        state = switch.free_symbols - parameters
        suspects += {switch.xreplace(dict.fromkeys(state, sympy.Integer(k))) for k in STATES}
    named = [(p, c) for s in switches for p in domain.reals if s.has(p) for c in _constants_of(s)]
    values = dict.fromkeys([*special_values(expr, domain.reals), *roots(suspects, domain.reals), *named])
    likely = [(p, value) for p, value in values if family.takes_reals or _is_plausible(expr, p, value)]
    numeric = [(p, value) for p, value in likely if value.is_number and _within(domain, p, value)]
    pairs = (pair for pair in combinations(numeric, 2) if pair[0][0] != pair[1][0])
    return [*((one,) for one in likely), *islice(pairs, MOST_PAIRS)]


def _constants_of(switch: sympy.Expr) -> list[sympy.Expr]:
    """Return the numbers in a switch that is too involved to solve."""
    if switch.is_rational_function():
        return []
    return sorted({abs(number) for number in switch.atoms(sympy.Rational)})


def _within(domain: Domain, p: sympy.Symbol, value: sympy.Expr) -> bool:
    return any(domain.admits(point, {p.name: to_scalar(value)}) for point in islice(domain.points(), 6))


def _is_plausible(expr: sympy.Expr, p: sympy.Symbol, value: sympy.Expr) -> bool:
    """Tell whether the value suits a probability or a ratio of odds, with no move vanishing, where no rules say."""
    if not value.is_number or 0 < value < 1:
        return True
    bases = [base for base in _varying_bases(expr) if base.free_symbols == {p}]
    return bool(value > 0) and all(scalar_at(base, {p.name: to_scalar(value)}) for base in bases)


def _varying_bases(expr: sympy.Expr) -> list[sympy.Expr]:
    return sorted({power.base for power in expr.atoms(sympy.Pow) if not power.exp.is_number}, key=str)


def special_values(expr: sympy.Expr, reals: Sequence[sympy.Symbol]) -> list[tuple[sympy.Symbol, sympy.Expr]]:
    """Return the values at which the formula may lose its meaning: a divisor or a base is 0, or a base is 1."""
    outer = expr.free_symbols
    divisors = [power.base for power in expr.atoms(sympy.Pow) if power.exp.is_negative]
    suspects = [base for base in divisors if base.free_symbols <= outer and base.is_rational_function()]
    bases = [base for base in _varying_bases(expr) if base.free_symbols and base.free_symbols <= set(reals)]
    suspects += [base + shift for base in bases for shift in (0, -1, 1)]
    return roots([*suspects, *(a - b for a, b in combinations(bases, 2))], reals)


def roots(suspects: Iterable[sympy.Expr], reals: Sequence[sympy.Symbol]) -> list[tuple[sympy.Symbol, sympy.Expr]]:
    """Return the roots that the linear factors of the suspects give, each with its symbol."""
    found = set()
    for line in (line for suspect in set(suspects) if suspect.has(*reals) for line in _factors(suspect)):
        p = next((p for p in reversed(reals) if line.has(p) and sympy.degree(line, p) == 1), None)
        if p is not None:
            found.add((p, sympy.cancel(p - line / sympy.diff(line, p))))
    return sorted(found, key=str)


def _factors(suspect: sympy.Expr) -> Iterator[sympy.Expr]:
    try:
        factors = sympy.Mul.make_args(to_sympy(to_scalar(suspect)))
    except ChainError:  # it divides by zero in the state that was tried
        return
    yield from (base for base in (factor.as_base_exp()[0] for factor in factors) if base.is_polynomial())


def with_its_game(domain: Domain, family: Family) -> Domain:
    """Return the range, with what the family's small games show about its real parameters."""
    games = family.small_games() if domain.reals and not family.effort else []
    conditions = tuple(map(playable, games))
    edges = {part.lhs - part.rhs for condition in conditions for part in condition.atoms(sympy.Rel)}
    # Unless a trap opens, an answer is continuous where a move vanishes.
    ends = [] if family.takes_reals else [(p, end) for p, end in roots(edges, domain.reals) if end.is_number]
    traps = [sympy.Eq(p, end) for p, end in ends if any(_opens_a_trap(model, p, end) for model in games[-1])]
    return replace(domain, playable=conditions, unsolved=sympy.Or(*traps))


def _opens_a_trap(model: Model, p: sympy.Symbol, value: sympy.Expr) -> bool:
    try:
        before, after = model.table, model.subs({p.name: value}).table
    except ChainError:
        return False
    return bool((after.trapped & after.reachable).sum() > (before.trapped & before.reachable).sum())


def holds_at(special: Special) -> Boolean:
    return sympy.And(*(sympy.Eq(p, value) for p, value in special))


def values_at(special: Special, domain: Domain, point: Point) -> dict[str, sympy.Expr] | None:
    """Return the special values by name, or None if they are not admitted at this point."""
    values = {p.name: scalar_at(value, domain.values(point)) for p, value in special}
    if any(value is None for value in values.values()) or not domain.admits(point, values):
        return None
    return {name: to_sympy(value) for name, value in values.items()}
