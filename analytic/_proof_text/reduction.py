"""An identity brought down to school algebra, by the recurrences of binomials, factorials and harmonic numbers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy

from analytic._certificates.recurrences import gap, through, through_lowest
from analytic._certificates.views import SympyFacts
from analytic._formula.hypergeometric import choose
from analytic._proof_text.coefficients import Coefficients, coefficients
from analytic._proof_text.simplify import has_value, quotient, with_positive_factors
from chains._expressions.forms import parts_of
from chains._numbers.sympy_functions import Remainder

FARTHEST_SHIFT = 4
LARGEST = 400
"""In operations."""

Values = dict[sympy.Expr, sympy.Expr]


@dataclass(frozen=True)
class Reduction:
    """A reduction lists `values` to put in, in their order, after which each of the `rows` balances."""

    values: Mapping[sympy.Expr, sympy.Expr]
    rows: Coefficients


def reduction(facts: SympyFacts, sides: Sequence[sympy.Expr]) -> Reduction | None:
    """Reduce the equation between the first side and the sum of the others. Each step holds wherever the facts do."""
    beyond = (sympy.Piecewise, sympy.Min, sympy.Max, sympy.Abs, sympy.ceiling, Remainder, sympy.nan, sympy.zoo)
    if any(side.has(*beyond) for side in sides) or sum(map(sympy.count_ops, sides)) > LARGEST:
        return None
    for values in _binomials(facts, _parts(sides, sympy.binomial)):
        shorter = [_with(side, values) for side in sides]
        shifts = {**_factorials(shorter), **_harmonics(_parts(shorter, sympy.harmonic))}
        shifts |= _sums(_parts(shorter, sympy.Sum))
        if (rows := coefficients(facts, [_with(side, shifts) for side in shorter])) is not None:
            return Reduction({**values, **shifts}, rows)
    return None


def without_factorials(facts: SympyFacts, term: sympy.Expr) -> sympy.Expr:
    """Return a product whose factorials cancel against its binomials as the quotient of polynomials that is left."""
    if not term.has(sympy.factorial) or term.has(sympy.Sum, sympy.Piecewise):
        return term
    written = in_factorials(facts, term)
    short = sympy.factor(_with(written, _factorials([written])))
    return with_positive_factors(facts, short) if short.is_rational_function() and has_value(facts, short) else term


def in_factorials(facts: SympyFacts, term: sympy.Expr) -> sympy.Expr:
    return _with(term, _as_factorials(facts, _parts([term], sympy.binomial)))


def as_polynomials(facts: SympyFacts, expr: sympy.Expr) -> sympy.Expr:
    """Write C(n, 2) as n (n - 1)/2, and so on, where the facts allow it."""
    return _with(expr, _known(facts, _parts([expr], sympy.binomial)))


def _parts(sides: Sequence[sympy.Expr], kind: type) -> list[sympy.Expr]:
    """Return the parts of this kind that are outside any sum, the left side's first."""

    def within(expr: sympy.Expr) -> Iterator[sympy.Expr]:
        if isinstance(expr, kind):
            yield expr
        elif expr.is_Add or expr.is_Mul or expr.is_Pow:
            yield from (part for argument in expr.args for part in within(argument))

    return list(dict.fromkeys(part for side in sides for part in within(side)))


def _with(expr: sympy.Expr, values: Mapping[sympy.Expr, sympy.Expr]) -> sympy.Expr:
    """Put the values in, except inside a sum."""
    return expr.xreplace({**{total: total for total in expr.atoms(sympy.Sum)}, **values})


def _binomials(facts: SympyFacts, binomials: Sequence[sympy.Expr]) -> Iterator[Values]:
    """Yield the binomials as numbers, polynomials or multiples of one another, and then in factorials."""
    known = _known(facts, binomials)
    rest = [binomial for binomial in binomials if binomial not in known]
    written = _as_factorials(facts, rest)
    multiples: Values = {}
    for number, binomial in enumerate(written):
        for base in (base for base in list(written)[:number] if base not in multiples):
            ratio = quotient(binomial, base)
            if ratio.is_rational_function() and has_value(facts, ratio):
                multiples[binomial] = with_positive_factors(facts, ratio) * base
                break
    yield known | multiples
    if written:
        yield known | written


def _known(facts: SympyFacts, binomials: Sequence[sympy.Expr]) -> Values:
    known: Values = {}
    for binomial in binomials:
        top, bottom = binomial.args
        if facts.implies((bottom < 0) | (bottom > top)):
            known[binomial] = sympy.S.Zero
        elif bottom.is_Integer and bottom <= FARTHEST_SHIFT and facts.implies(top >= 0):
            known[binomial] = sympy.factor(choose(top, bottom))
    return known


def _as_factorials(facts: SympyFacts, binomials: Sequence[sympy.Expr]) -> Values:
    """Write in factorials the binomials that are sure to lie in Pascal's triangle."""
    values = {}
    for binomial in binomials:
        top, bottom = binomial.args
        if facts.implies((bottom >= 0) & (bottom <= top)):
            whole, *pieces = (sympy.factorial(sympy.expand(x)) for x in (top, bottom, top - bottom))
            values[binomial] = whole / sympy.Mul(*pieces)
    return values


def _factorials(sides: Sequence[sympy.Expr]) -> Values:
    return through_lowest(_parts(sides, sympy.factorial), FARTHEST_SHIFT)


def _harmonics(harmonics: Sequence[sympy.Expr]) -> Values:
    """Write each harmonic number through the first that is near it, which is the left side's if it has one."""
    values: Values = {}
    for number, other in enumerate(harmonics):
        for base in (base for base in harmonics[:number] if base not in values):
            if rise := gap(other, base, FARTHEST_SHIFT):
                values[other] = through(other, base) if rise > 0 else base - (through(base, other) - other)
                break
    return values


def _sums(totals: Sequence[sympy.Expr]) -> Values:
    """Write each sum that has one term more than another through that one."""
    values = {}
    for total in totals:
        term, index, low, high = parts_of(total)
        if (shorter := sympy.Sum(term, (index, low, high - 1))) in totals:
            values[total] = shorter + term.xreplace({index: high})
    return values
