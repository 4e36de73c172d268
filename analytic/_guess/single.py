"""Candidates for a sequence in one parameter, simplest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

import sympy
from flint import fmpq_poly
from sympy.logic.boolalg import Boolean
from sympy.utilities.iterables import partitions

from analytic._formula.hypergeometric import exponential
from analytic._guess import bases
from analytic._guess.atoms import LONGEST_PERIOD, atom_sets, fresh_index, root_atoms
from analytic._guess.fit import ONE, Atoms, Data, Fit, fit
from analytic._guess.own_powers import own_powers
from analytic._guess.recurrence import Recurrence, guess_recurrence
from analytic._guess.symbols import RADIX
from analytic._guess.tails import rational_sums
from analytic._quantity.domain import Point
from chains._numbers.ratio import Scalar
from chains._numbers.sympy_functions import Remainder

SHAPES = (
    "polynomials and rational functions",
    "harmonic numbers",
    "exponentials, with rational or algebraic bases, or bases in a parameter",
    "factorials, binomials and their sums, through a recurrence",
    "quotients of exponential sums",
    "periodic cases",
    "sums by inclusion and exclusion",
    "sums whose terms hold another parameter",
)
LAST_RESORT_TERMS = 56
"""Until there are this many terms, an unwieldy form waits for a neater one that needs more."""


@dataclass(frozen=True)
class FittedCase:
    """A fit, the data that it was made to, and where it applies."""

    fit: Fit
    data: Data
    condition: Boolean = sympy.true


Guess = list[FittedCase]


def guesses(data: Data, final: bool) -> Iterator[Guess]:
    """Yield candidate formulas, simplest first. `final` says that no more terms will come."""
    last_resort = final or len(data) >= LAST_RESORT_TERMS
    # The first terms may be exceptions.
    tails = [data.without_first(count) for count in sorted({0, min(len(data) // 6, 2), len(data) // 3})]
    for tail in tails:
        yield from ([FittedCase(found, tail)] for found in fits(tail, last_resort))
        yield from _by_residue(tail, last_resort)


def fits(data: Data, last_resort: bool) -> Iterator[Fit]:
    for tops, bottoms in _common_shapes(data.variables[0]):
        if found := fit(data, tops, bottoms):
            yield found
    for atoms in own_powers(data):
        if found := fit(data, [ONE, *atoms]):
            yield found
    if _step(data) != 1:
        return
    yield from filter(None, (fit(data, [ONE, total]) for total in rational_sums(data)))
    yield from _from_recurrence(data, last_resort)
    yield from _quotients(data)
    if len(data) >= 16 and all(data.values.values()):
        reciprocals = Data(data.variables, {point: value**-1 for point, value in data.values.items()})
        yield from (found.inverted() for found in _from_recurrence(reciprocals, False))
    for weight in (3, 4) if last_resort else ():
        if found := fit(data, _harmonic_products(data.variables[0], weight)):
            yield found
    for total in _alternating_sums(data, last_resort) if last_resort or len(data) >= 16 else ():
        if found := fit(data, [ONE, total]):
            yield found


def _alternating_sums(data: Data, last_resort: bool) -> Iterator[sympy.Expr]:
    """Yield inclusion-exclusion sums, over j from 1, of (-1)^(j + 1) C(n, j) w(j), with w read back from the terms.

    With a rational w there may well be a closed form, so that sum waits.
    """
    (n,), row = data.variables, [0, *data.values.values()]
    weights: dict[Point, Scalar] = {}
    while (1,) in data.values and row[1:]:
        row = [a - b for a, b in pairwise(row)]
        weights[len(weights) + 1,] = -row[0]
    j = fresh_index(n, sympy.Symbol("k"))
    transformed = Data((n,), weights)
    rational = fit(transformed, [ONE]) if weights else None
    if weights and (last_resort or not rational) and (found := rational or next(_quotients(transformed), None)):
        yield sympy.Sum((-1) ** (j + 1) * sympy.binomial(n, j) * _plainest(found.raw()).xreplace({n: j}), (j, 1, n))


def _plainest(quotient: sympy.Expr) -> sympy.Expr:
    """Write a quotient in factors, and with 1/(1 - (1/2)^n) for 2^n/(2^n - 1)."""
    marks = {power: sympy.Dummy() for power in quotient.atoms(sympy.Pow) if power.exp.free_symbols}
    inverted = sympy.factor(quotient.xreplace({power: 1 / mark for power, mark in marks.items()}))
    inverted = inverted.xreplace({mark: exponential(1 / power.base, power.exp) for power, mark in marks.items()})
    upright = sympy.factor(quotient.xreplace(marks)).xreplace({mark: power for power, mark in marks.items()})
    return min(upright, inverted, key=sympy.count_ops)


def _harmonic_products(n: sympy.Symbol, weight: int) -> list[sympy.Expr]:
    """Return products of harmonic numbers whose total order is at most the weight. Their recurrences are too long."""
    orders = (parts for total in range(weight + 1) for parts in partitions(total))
    return [sympy.Mul(*(sympy.harmonic(n, m) ** k for m, k in parts.items())) for parts in orders]


def _common_shapes(n: sympy.Symbol) -> Iterator[tuple[Atoms, Atoms]]:
    """Yield shapes that need fewer terms than their recurrences."""
    h, h2 = sympy.harmonic(n), sympy.harmonic(n, 2)
    alone = ([atom] for atom in (h, sympy.harmonic(n - 1), (-1) ** n, 2**n))
    for atoms in ([], *alone, [h, h2], [h, sympy.harmonic(2 * n)], [h, h2, h**2]):
        yield [ONE, *atoms], [ONE]
    yield [ONE, h], [ONE, h]


def _step(data: Data) -> int | None:
    sizes = [size for (size,) in data.values]
    steps = {b - a for a, b in pairwise(sizes)}
    return steps.pop() if len(steps) == 1 else None


def _from_recurrence(data: Data, last_resort: bool) -> Iterator[Fit]:
    recurrence = guess_recurrence(data) or _barely_determined(data)
    for atoms in atom_sets(recurrence, data.variables[0], last_resort) if recurrence else ():
        if found := fit(data, atoms):
            yield found


def _barely_determined(data: Data) -> Recurrence | None:
    """Return a recurrence with no equation to spare, on the evidence that every base comes out a small fraction."""
    recurrence = guess_recurrence(data, spare=0, max_degree=0) if len(data) <= 16 else None
    factors = recurrence.characteristic().factor()[1] if recurrence else []
    return recurrence if all(f.degree() == 1 and (f[0] / f[1]).height_bits() < 10 for f, _ in factors) else None


def _quotients(data: Data) -> Iterator[Fit]:
    (n,), terms = data.variables, list(data.values.values())
    for shape in bases.SHAPES:
        for polynomial in bases.base_polynomials(terms, shape) if len(terms) > bases.terms_needed(shape) else ():
            atoms = _powers(polynomial, n, shape[1])
            if found := fit(data, atoms, atoms):
                yield found
    # Several unrelated bases defeat the determinant. In practice they are small, or a symbol and its complement.
    for group in (range(1, 4), range(1, 7), range(1, 13), (1, RADIX, 1 - RADIX, RADIX * (1 - RADIX))):
        atoms = [sympy.Pow(base, n) for base in group]
        if found := fit(data, atoms, atoms):
            yield found


def _powers(polynomial: fmpq_poly, n: sympy.Symbol, highest: int) -> list[sympy.Expr]:
    """Return atoms that span, up to a common factor, the powers of r**n."""
    if polynomial.degree() == 1:
        base = -polynomial[0]
        return [atom for j in range(highest + 1) for atom in root_atoms(fmpq_poly([-(base**j), 1]), n)]
    # r is the quotient of the roots of x**2 - t x + t, where t = r + 2 + 1/r; or for Fibonacci, of x**2 - x - 1.
    t = 2 - polynomial[1]
    pair = root_atoms(fmpq_poly([t, -t, 1]), n)
    if sympy.Tuple(*pair).has(sympy.lucas):  # their common power cancels
        pair = [atom.as_independent(sympy.fibonacci, sympy.lucas, as_Add=False)[1] for atom in pair]
    return [pair[0] ** (highest - j) * pair[1] ** j for j in range(highest + 1)] if pair else []


def _by_residue(data: Data, last_resort: bool) -> Iterator[Guess]:
    """Yield guesses that have a formula of their own for each remainder of n."""
    step = _step(data) or 1
    for period in range(max(step, 2), LONGEST_PERIOD + 1, step):
        remainders = sorted({size % period for (size,) in data.values})
        if len(data) < 4 * len(remainders):
            return
        cases = (_residue_case(data, period, remainder, last_resort) for remainder in remainders)
        if len(found := list(filter(None, takewhile(bool, cases)))) == len(remainders):
            yield found


def _residue_case(data: Data, period: int, remainder: int, last_resort: bool) -> FittedCase | None:
    """Guess in the quotient of n by the period, and then fit the same atoms in n."""
    (n,), part = data.variables, data.only([point for point in data.values if point[0] % period == remainder])
    thinned = Data((n,), {(size // period,): value for (size,), value in part.values.items()})
    if (rough := next(fits(thinned, last_resort), None)) is None:
        return None
    back = {n: sympy.floor(n / period)}
    tops, bottoms = (list(dict.fromkeys(atom.xreplace(back) for atom, _ in side)) for side in (rough.top, rough.bottom))
    found = fit(part, tops or [ONE], bottoms, spare=1)
    return FittedCase(found, part, sympy.Eq(Remainder(n, period), remainder)) if found else None
