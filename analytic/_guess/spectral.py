"""Sums of mth powers whose number grows with another parameter n, such as the sum of (k/n)^m over k up to n.

For one n the terms along m are a sum of exponentials. Its bases are numbered by k, and then the bases, their
coefficients and their count are each fitted across the sizes.
"""

from collections.abc import Iterator
from itertools import permutations

import sympy
from flint import fmpq, fmpq_mat

from analytic._formula.tidy import length, tidy
from analytic._guess.atoms import fresh_index
from analytic._guess.fit import ONE, SPARE, Data, fit
from analytic._guess.lines import Line
from analytic._guess.recurrence import guess_recurrence
from analytic._guess.tails import single_term
from analytic._quantity.domain import Point
from chains._numbers.ratio import Scalar

MOST_SIZES = 9
ENOUGH_BASES = (14, 27)
"""A fit is tried once there are this many bases: few do for a rational coefficient, but not for a binomial."""

Spectrum = dict[fmpq, fmpq]
"""The coefficient of each base other than 1."""


def spectral_sums(data: Data, line: Line) -> Iterator[sympy.Expr]:
    """Yield sums that may be, but for a rational function, the values in two parameters."""
    for axis, along in permutations(range(2)) if len(data.variables) == 2 else ():
        spectra: dict[int, Spectrum] = {}
        goals = list(ENOUGH_BASES)
        for size, spectrum in _spectra(data, line, axis, along):
            spectra[size] = spectrum
            if len(spectra) > 3 and sum(map(len, spectra.values())) >= goals[0]:
                yield from _sums(spectra, data.variables[axis], data.variables[along])
                if not (goals := goals[1:]):
                    break


def _spectra(data: Data, line: Line, axis: int, along: int) -> Iterator[tuple[int, Spectrum]]:
    """Yield the spectrum at each size, for as long as the number of bases grows."""
    least, count = min(point[axis] for point in data.values), 0
    for size in range(least, least + MOST_SIZES):
        first = min((point[along] for point in data.values if point[axis] == size), default=size)
        start, direction = ((size, max(first, 1)), (0, 1)) if along else ((max(first, 1), size), (1, 0))
        values = line(start, direction, 2 * count + 8)
        if values is None or (spectrum := _spectrum(values)) is None or (size > least + 1 and len(spectrum) <= count):
            return
        if count := len(spectrum):
            yield size, spectrum


def _spectrum(values: Data) -> Spectrum | None:
    if len(set(values.values.values())) == 1:
        return {}
    recurrence = guess_recurrence(values, SPARE, max_degree=0)
    bases = [base for base, _ in recurrence.characteristic().roots()] if recurrence else []
    if recurrence is None or len(bases) < recurrence.order:
        return None
    rows = list(values.values.items())[: len(bases)]
    powers = fmpq_mat([[base**exponent for base in bases] for (exponent,), _ in rows])
    coefficients = powers.solve(fmpq_mat([[value] for _, value in rows])).entries()
    return {base: c for base, c in zip(bases, coefficients, strict=True) if base != 1}


def _sums(spectra: dict[int, Spectrum], n: sympy.Symbol, m: sympy.Symbol) -> list[sympy.Expr]:
    """Return the sums with the bases numbered upward and downward, the shorter first."""
    count = fit(Data((n,), {(size,): fmpq(len(spectrum)) for size, spectrum in spectra.items()}), [ONE])
    k, sums = fresh_index(n, m), []
    for downward in (False, True) if count else ():
        bases: dict[Point, Scalar] = {}
        for size, spectrum in spectra.items():
            bases |= {(size, place): base for place, base in enumerate(sorted(spectrum, reverse=downward), 1)}
        base = fit(Data((n, k), bases), [ONE], spare=4)
        coefficient = _coefficient(Data((n, k), {point: spectra[point[0]][b] for point, b in bases.items()}))
        if base and count and coefficient is not None:
            sample = {n.name: 9, k.name: 2, m.name: 3}
            factors = sympy.Mul.make_args(coefficient)
            sign = sympy.Mul(*(factor for factor in factors if factor.is_Pow and factor.base == -1))
            weight = tidy(sympy.Mul(*(f for f in factors if f.has(k))) / sign, sample)
            weight = min(weight, -weight, key=length).as_independent(k, as_Add=False)
            ratio = min(sympy.factor(base.raw()), sympy.expand(base.raw()), key=length)
            outside = sympy.Mul(*(f for f in factors if not f.has(k) and not f.is_rational_function()))
            sums.append(outside * sympy.Sum(sign * weight[1] * ratio**m, (k, 1, sympy.expand(count.raw()))))
    return sorted(sums, key=length)


def _coefficient(data: Data) -> sympy.Expr | None:
    found = fit(data, [ONE], spare=4)
    if found is None and (term := single_term(data)) is not None:
        found = fit(data, [term], spare=4)
    return found and sympy.factor(found.raw())
