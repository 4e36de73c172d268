"""Candidates for a function of several parameters. Its atoms are read from lines through the domain."""

from collections.abc import Iterator
from itertools import chain, combinations, permutations, product

import sympy

from analytic._formula.hypergeometric import exponential
from analytic._guess.fit import ONE, Atoms, Data, Fit, fit
from analytic._guess.lines import Lines, bases_of
from analytic._guess.own_powers import without_powers
from analytic._guess.single import FittedCase, Guess
from analytic._guess.spectral import spectral_sums
from analytic._guess.tails import SPARE, orient, rational_sums, single_term, tail_sums
from analytic._quantity.domain import Point, size_of
from chains._expressions.evaluate import compiled
from chains._numbers.sympy_functions import Remainder

MANY = 70
"""The costlier shapes wait for more points than this."""


def guesses(data: Data, lines: Lines, is_full: bool) -> Iterator[Guess]:
    """Yield candidates. Only a search that `is_full` has sums, and formulas that fail on an edge of the range."""
    smallest = min(map(size_of, data.values))
    tail = data.only([point for point in data.values if size_of(point) > smallest + 1])
    for part in (data, tail):
        yield from ([FittedCase(found, part)] for found in _fits(part, lines, is_full))
    yield from _in_two_cases(data)
    if is_full and len(data) > MANY:
        inner = data.only(off_the_edges(list(data.values)))
        yield from ([FittedCase(found, inner)] for found in _fits(inner, lines, is_full))


def off_the_edges(points: list[Point]) -> list[Point]:
    """Return the points at which no coordinate has its least value."""
    least = [min(values) for values in zip(*points, strict=True)]
    return [point for point in points if all(c > low for c, low in zip(point, least, strict=True))]


def _fits(data: Data, lines: Lines, with_sums: bool) -> Iterator[Fit]:
    if len(data) > SPARE:
        for tops, bottoms in _shapes(data, lines, with_sums):
            if found := fit(data, tops, bottoms, SPARE):
                yield found


def _shapes(data: Data, lines: Lines, with_sums: bool) -> Iterator[tuple[Atoms, Atoms]]:
    variables = data.variables
    yield [ONE], [ONE]
    forms = [form for form in (orient(data, raw) for raw in _linear_forms(variables)) if form is not None]
    harmonics = [sympy.harmonic(form) for form in forms]
    yield from (([ONE, h], [ONE]) for h in harmonics)
    yield from (([ONE, sympy.harmonic(f), sympy.harmonic(f, 2)], [ONE]) for f in forms)
    yield [ONE, *harmonics], [ONE]
    yield [ONE, *harmonics], [ONE, *harmonics]
    for values in (data.values, {point: 1 - value for point, value in data.values.items()}):
        if (term := single_term(Data(variables, values))) is not None:
            yield [ONE, term], [ONE]
        power, quotients = without_powers(Data(variables, values))
        if power != 1 and (term := single_term(quotients)) is not None:
            yield [ONE, power * term], [ONE]
    yield from ((atoms, [ONE]) for atoms in tail_sums(data) if with_sums or not sympy.Tuple(*atoms).has(sympy.Sum))
    if varying := lines.varying_powers(data):
        yield [ONE, *varying], [ONE]
        yield [ONE, *varying], [ONE, *varying]
    if with_sums:
        yield from (([ONE, total], [ONE]) for total in chain(rational_sums(data), spectral_sums(data, lines.line)))
    # In a quotient, one line may show r and another 1/r.
    for base in dict.fromkeys(power.base for power in varying if variables[2:] and power.base.free_symbols):
        for either in (base, 1 / base):
            powers = [ONE, *(exponential(either, x) for x in variables if not base.has(x))]
            yield powers, powers
    seen = lines.atoms(data, is_thorough=len(data) > MANY)
    t = variables[0]
    seen_bases = bases_of(seen, t)
    inverses = [exponential(1 / base, t) for base in seen_bases]
    for chosen in (variables, forms):
        for group in [*([atom] for atom in (*seen, *inverses)), *([seen] if seen[1:] else [])]:
            atoms = [ONE, *dict.fromkeys(atom.xreplace({t: form}) for form in chosen for atom in group)]
            yield atoms, [ONE]
            yield atoms, atoms
    bases = list(dict.fromkeys([ONE, *seen_bases]))
    for choices in [*([ONE, b, b**2] for b in bases[1:]), list(dict.fromkeys(a / b for a in bases for b in bases))]:
        if 1 < len(choices) ** len(variables) <= 64:
            picks = product(choices, repeat=len(variables))
            atoms = sorted((sympy.Mul(*map(exponential, pick, variables)) for pick in picks), key=sympy.count_ops)
            yield atoms, [ONE]
            yield atoms, atoms


def _linear_forms(variables: tuple[sympy.Symbol, ...]) -> list[sympy.Expr]:
    pairs = list(combinations(variables, 2))
    forms = [*variables, *(a - b for a, b in pairs), *(a + b for a, b in pairs)]
    return [*forms, sum(variables)] if len(variables) > 2 else forms


def _in_two_cases(data: Data) -> Iterator[Guess]:
    """Yield a rational function for each side of a simple divide: even and odd, or below and above a diagonal."""
    forms = _linear_forms(data.variables)
    divides = [sympy.Eq(Remainder(form, 2), 0) for form in forms if not form.has(-1)]
    divides += [a <= b for a, b in permutations(data.variables, 2)]
    for x in data.variables:
        values = [point[data.variables.index(x)] for point in data.values]
        divides += [x <= min(values), x <= min(values) + 1]
    divides += [2 * a <= b for a, b in permutations(data.variables, 2)]
    for divide_at in divides if len(data) > MANY else ():
        cases = []
        for condition in (divide_at, ~divide_at):
            test = compiled(condition)
            part = data.only([point for point in data.values if test(dict(zip(data.names, point, strict=True)))])
            if found := (fit(part, [ONE], spare=4) if len(part) > 4 else None):
                cases.append(FittedCase(found, part, condition))
        if len(cases) == 2:
            yield cases
