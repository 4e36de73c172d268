"""Hypergeometric terms in several parameters, and sums of them, such as the tail of a binomial law."""

from collections.abc import Iterator

import sympy

from analytic._formula.hypergeometric import hypergeometric_term
from analytic._formula.tidy import length, tidy
from analytic._guess.atoms import fresh_index
from analytic._guess.fit import ONE, Data, Fit, fit
from analytic._guess.symbols import holds_symbol
from analytic._quantity.domain import moved
from chains._expressions.evaluate import compiled
from chains._numbers.convert import to_scalar
from chains._numbers.ratio import divide

SPARE = 6
"""Equations beyond the unknowns."""


def orient(data: Data, form: sympy.Expr) -> sympy.Expr | None:
    """Return the form or its negative, raised by at most 1, so that it is never negative on the data."""
    values = [compiled(form)(dict(zip(data.names, point, strict=True))) for point in data.values]
    if min(values) == max(values):
        return None
    for sign, lowest in ((1, min(values)), (-1, -max(values))):
        if lowest >= -1:
            return sign * form + int(lowest < 0)
    return None


def single_term(data: Data) -> sympy.Expr | None:
    """Return a product of factorials and powers of which the values that are not 0 are a rational multiple."""
    data = data.only([point for point, value in data.values.items() if value])
    quotients = {}
    for axis, x in enumerate(data.variables):
        nexts = {point: data.values.get(moved(point, axis, point[axis] + 1)) for point in data.values}
        steps = {point: divide(later, data.values[point]) for point, later in nexts.items() if later}
        found = fit(Data(data.variables, steps), [ONE], spare=4) if len(steps) > SPARE else None
        if found is None:
            return None
        quotients[x] = to_scalar(found.raw())
    return hypergeometric_term(quotients, lambda form: orient(data, form))


def tail_sums(data: Data) -> Iterator[list[sympy.Expr]]:
    """Yield sets of atoms for values whose first or second differences along an axis are a term with factorials."""
    differences = [data] * len(data.variables)
    for order in (1, 2):
        differences = [_differences(values, axis) for axis, values in enumerate(differences)]
        terms = [(axis, single_term(values)) for axis, values in enumerate(differences)]
        terms = [(axis, term) for axis, term in terms if term is not None and term.has(sympy.binomial, sympy.factorial)]
        yield from ([ONE, term] for _, term in terms)  # the sum may telescope
        if order == 1:
            sums = [
                total for axis, term in terms for total in _sums_of_differences(data, differences[axis], axis, term)
            ]
            fits = [found for total in sums if (found := fit(data, [ONE, total], spare=SPARE))]
            yield from ([ONE, *found.atoms] for found in sorted(fits, key=_bulk))
        for axis, term in terms:
            yield from ([ONE, term, total] for total in _sums(data, axis, term))


def rational_sums(data: Data) -> Iterator[sympy.Expr]:
    """Yield sums of the differences along an axis, if those are rational and another parameter moves their poles."""
    for axis, x in enumerate(data.variables):
        found = fit(_differences(data, axis), [ONE], spare=SPARE if data.variables[1:] else 2)
        if found is None:
            continue
        top, bottom = sympy.fraction(sympy.cancel(found.raw()))
        parts = (sympy.factor(part / bottom) for part in (top, sympy.rem(top, bottom, x)))
        term = min((part.as_independent(x, as_Add=False)[1] for part in parts), key=sympy.count_ops)
        poles = (factor.as_base_exp()[0] for factor in sympy.Mul.make_args(sympy.denom(term)))
        if any(pole.free_symbols - {x} or holds_symbol(pole) for pole in poles):
            yield from _sums(data, axis, term)


def _bulk(found: Fit) -> tuple[float, int]:
    degrees = sum(sum(powers) for _, powers in (*found.top, *found.bottom))
    return len(found.top) + len(found.bottom) + degrees, sum(map(length, found.atoms))


def _differences(data: Data, axis: int) -> Data:
    nexts = {point: data.values.get(moved(point, axis, point[axis] + 1)) for point in data.values}
    return Data(data.variables, {p: later - data.values[p] for p, later in nexts.items() if later is not None})


def _sums_of_differences(data: Data, differences: Data, axis: int, term: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield sums of the term times its rational factor, with the index shifted so that it reads best."""
    if found := fit(differences, [term], spare=4):
        x = data.variables[axis]
        sample = dict(zip(data.names, max(data.values, key=lambda point: (len(set(point)), min(point))), strict=True))
        rational = sympy.factor(_factor_of(found))
        whole = rational.as_coeff_Mul()[1] * term
        forms = {shift: tidy(whole.xreplace({x: x - shift}), sample).as_coeff_Mul()[1] for shift in (0, 1)}
        shift = min(forms, key=lambda shift: length(forms[shift]))
        yield from _sums(data, axis, forms[shift], shift)


def _factor_of(found: Fit) -> sympy.Expr:
    """Return what multiplies the only atom of a fit."""
    return Fit(found.variables, {(ONE, powers): c for (_, powers), c in found.top.items()}, found.bottom).raw()


def _sums(data: Data, axis: int, term: sympy.Expr, shift: int = 0) -> Iterator[sympy.Expr]:
    """Yield sums of the term, up to the variable from a number, or from the variable up to another."""
    x, j = data.variables[axis], fresh_index(*data.variables, sympy.Symbol("k"))
    summand = term.xreplace({x: j})
    yield from (sympy.Sum(summand, (j, low, x + shift - 1)) for low in (0, 1))
    for y in data.variables:
        if y != x:
            yield from (sympy.Sum(summand, (j, x + shift, y + step)) for step in (0, -1, 1))
