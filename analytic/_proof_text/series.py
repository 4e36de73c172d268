"""Sums that standard identities evaluate, one part of the term at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy

from analytic._certificates.views import SympyFacts
from analytic._proof_text.samples import Written
from analytic._proof_text.simplify import evident, has_value, with_positive_factors
from analytic._proof_text.unevaluated import over_range, plus, times
from chains._documents.blocks import Line, joined
from chains._documents.values import maths, prose

HIGHEST_POWER = 4


@dataclass(frozen=True)
class UnevaluatedSum:
    """A sum, left as it is written: sympy's own would merge the cases of its term."""

    term: sympy.Expr
    index: sympy.Symbol
    low: sympy.Expr
    high: sympy.Expr

    def at(self, place: sympy.Expr) -> sympy.Expr:
        return self.term.xreplace({self.index: place})

    def of(self, term: sympy.Expr) -> "UnevaluatedSum":
        return UnevaluatedSum(term, self.index, self.low, self.high)

    def inside(self, facts: SympyFacts) -> SympyFacts:
        return facts.between(self.index, self.low, self.high)

    @property
    def shown(self) -> Written:
        return over_range(self.term, self.index, self.low, self.high)

    @property
    def count(self) -> sympy.Expr:
        return self.high - self.low + 1


@dataclass(frozen=True)
class Summed:
    """A part of a series, whose `term` sums to `value` over the range. `reason` is a clause that says why."""

    term: sympy.Expr
    value: sympy.Expr
    reason: Line


def summed(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> list[Summed] | None:
    """Return the sum of each part of the term, if all are of standard kinds. A reason may use the spare `letter`."""
    if series.term.has(sympy.Sum) or not facts.implies(series.count >= 0):
        return None
    if whole := _standard(facts, series, letter):
        return [whole]
    parts = [_standard(facts, series.of(term), letter) for term in _parts(series)]
    return [part for part in parts if part] if all(parts) else None


def _parts(series: UnevaluatedSum) -> list[sympy.Expr]:
    """Return the term in partial fractions, or else multiplied out, with the polynomial part in one piece."""
    term, index = series.term, series.index
    if term.is_rational_function(*term.free_symbols):
        terms = sympy.Add.make_args(sympy.apart(term, index))
    else:
        terms = sympy.Add.make_args(sympy.expand_mul(term))
    polynomial = sympy.Add(*(term for term in terms if term.is_polynomial(index)))
    others = sorted((term for term in terms if not term.is_polynomial(index)), key=sympy.default_sort_key)
    return [part for part in (polynomial, *others) if part != 0]


def _standard(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> Summed | None:
    if not has_value(facts.between(series.index, series.low, series.high), series.term):
        return None
    found = (kind(facts, series, letter) for kind in _KINDS)
    return next((part for part in found if part and has_value(facts, part.value)), None)


def _polynomial(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> Summed | None:
    term, index = series.term, series.index
    if not term.has(index):
        return Summed(term, series.count * term, prose("there are {} equal terms", series.count))
    if not term.is_polynomial(index) or sympy.degree(term, index) > HIGHEST_POWER:
        return None
    if sympy.degree(term, index) == 1:
        first, last = (
            min(sympy.expand(series.at(end)), sympy.factor(series.at(end)), key=sympy.count_ops)
            for end in (series.low, series.high)
        )
        reason = prose("the {} terms form an arithmetic progression from {} to {}", series.count, first, last)
        return Summed(term, sympy.factor(series.count * (first + last) / 2), reason)
    value, laws = sympy.S.Zero, []
    for (power,), coefficient in sympy.Poly(term, index).terms()[::-1]:
        total = sympy.Sum(index**power, (index, 1, letter))
        closed = sympy.factor(total.doit())
        value += coefficient * (closed.subs(letter, series.high) - closed.subs(letter, series.low - 1))
        if power:
            laws.append(maths(sympy.Eq(total, closed, evaluate=False)))
    return Summed(term, sympy.factor(value), joined(laws, last=" and "))


def _harmonic(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> Summed | None:
    scale, rest = sympy.factor(series.term).as_independent(series.index, as_Add=False)
    base, power = rest.as_base_exp()
    if not (power.is_Integer and power < 0 and base.is_polynomial() and base.diff(series.index) in (1, -1)):
        return None
    if not facts.between(series.index, series.low, series.high).implies(base > 0):
        scale, base = scale * (-1) ** power, -base
    first, last = (base.xreplace({series.index: end}) for end in (series.low, series.high)[:: base.diff(series.index)])
    order = () if power == -1 else (-power,)
    return Summed(
        series.term,
        scale * (sympy.harmonic(last, *order) - sympy.harmonic(first - 1, *order)),
        prose("{} runs from {} to {}", base, first, last),
    )


def _ratio(series: UnevaluatedSum) -> sympy.Expr | None:
    """Return the ratio of each term to the one before, if the term is a product of powers and it is constant."""
    varying = series.term.as_independent(series.index, as_Add=False)[1]
    powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(varying) if factor != 1]
    if any(base.has(series.index) or not power.is_polynomial(series.index) for base, power in powers):
        return None
    ratio = sympy.Mul(*(base ** power.diff(series.index) for base, power in powers))
    return None if ratio.has(series.index) else ratio


def _geometric(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> Summed | None:
    ratio = _ratio(series)
    if ratio is None or ratio == 1 or not has_value(facts, ratio):
        return None
    first = series.at(series.low)
    return Summed(
        series.term,
        first
        * (
            (1 - ratio**series.count) / (1 - ratio)
            if facts.implies(ratio < 1)
            else (ratio**series.count - 1) / (ratio - 1)
        ),
        prose("this is a geometric series of {} terms, with first term {} and ratio {}", series.count, first, ratio),
    )


def _binomial(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> Summed | None:
    """Sum a whole row of Pascal's triangle, or all but its ends."""
    row = next((part for part in series.term.atoms(sympy.binomial) if part.args[1] == series.index), None)
    if row is None or (top := row.args[0]).has(series.index) or series.low not in (0, 1):
        return None
    rest = series.of(series.term / row)
    ratio = _ratio(rest)
    if ratio is None or top - series.high not in (0, 1) or not facts.implies(top >= 0):
        return None
    missing = [end for end, limit in ((sympy.S.Zero, series.low), (top, series.high)) if end != limit]
    whole = rest.at(sympy.S.Zero) * (1 + ratio) ** top
    power = sympy.Pow(sympy.Add(1, ratio, evaluate=False), top, evaluate=False)
    reason = prose(
        "the terms from {} to {} are those of the binomial theorem for {}",
        sympy.Eq(series.index, 0),
        top,
        times(rest.at(sympy.S.Zero), power),
    )
    if ends := [evident(facts, series.at(end)) for end in missing]:
        reason = reason, prose(", from which we take away {}", joined([*map(maths, ends)], last=" and "))
    return Summed(series.term, whole - sum(ends), reason)


def _telescoping(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> Summed | None:
    """Sum a quotient whose two partial fractions are the same function at neighbouring places."""
    index = series.index
    if not series.term.is_rational_function() or len(fractions := _parts(series)) != 2:
        return None
    for first, second in (fractions, fractions[::-1]):
        if sympy.cancel(first.xreplace({index: index + 1}) + second) == 0:
            first, second = (
                with_positive_factors(series.inside(facts), sympy.factor(part)) for part in (first, second)
            )
            ends = first.xreplace({index: series.low}), second.xreplace({index: series.high})
            reason = prose("the term is {}, so that the sum telescopes to {}", plus([first, second]), plus(ends))
            return Summed(series.term, sympy.factor(sum(ends)), reason)
    return None


def _absorbed(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> Summed | None:
    """Sum the index times a whole row of Pascal's triangle."""
    index, top = series.index, series.high
    rest, row = series.of(series.term / (index * sympy.binomial(top, index))), sympy.binomial(top - 1, index - 1)
    if series.low != 0 or (ratio := _ratio(rest)) is None or not facts.implies(top >= 1):
        return None
    reason = prose("{}, and the binomial theorem then applies", sympy.Eq(index * sympy.binomial(top, index), top * row))
    return Summed(series.term, top * rest.at(sympy.S.One) * (1 + ratio) ** (top - 1), reason)


def _vandermonde(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> Summed | None:
    """Sum the squares of a whole row of Pascal's triangle."""
    index, top = series.index, series.high
    if series.low != 0 or series.term != sympy.binomial(top, index) ** 2 or not facts.implies(top >= 0):
        return None
    pairs = times(sympy.binomial(top, index), sympy.binomial(top, top - index))
    reason = prose("each term is {}, and Vandermonde's identity adds these up", pairs)
    return Summed(series.term, sympy.binomial(2 * top, top), reason)


def _single(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> Summed | None:
    """Sum a term that is 0 but at one place in the range."""
    scale, cases = series.term.as_independent(series.index, as_Add=False)
    if not isinstance(cases, sympy.Piecewise) or cases.args[1].args != (0, sympy.true):
        return None
    value, test = cases.args[0].args
    slope = (test.lhs - test.rhs).diff(series.index) if isinstance(test, sympy.Eq) else None
    if slope not in (1, -1):
        return None
    place = sympy.expand(series.index - (test.lhs - test.rhs) / slope)
    if not facts.implies((series.low <= place) & (place <= series.high) & sympy.Eq(sympy.floor(place), place)):
        return None
    reason = prose("only the term at {} counts", sympy.Eq(series.index, place))
    return Summed(series.term, scale * value.xreplace({series.index: place}), reason)


def _odd_reciprocals(facts: SympyFacts, series: UnevaluatedSum, letter: sympy.Symbol) -> Summed | None:
    scale, rest = sympy.factor(series.term).as_independent(series.index, as_Add=False)
    count = sympy.expand((1 / rest + 1) / 2)
    if not (count - series.index).is_Integer or count.xreplace({series.index: series.low}) != 1:
        return None
    last = count.xreplace({series.index: series.high})
    reason = prose(
        "{} is the sum of the reciprocals of all numbers up to {}, and the even numbers contribute {} of it",
        *(sympy.harmonic(2 * last), 2 * last, sympy.harmonic(last) / 2),
    )
    return Summed(series.term, scale * (sympy.harmonic(2 * last) - sympy.harmonic(last) / 2), reason)


_KINDS: tuple[Callable[[SympyFacts, UnevaluatedSum, sympy.Symbol], Summed | None], ...] = (
    _polynomial,
    _harmonic,
    _telescoping,
    _odd_reciprocals,
    _geometric,
    _binomial,
    _absorbed,
    _vandermonde,
    _single,
)
