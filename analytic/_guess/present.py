"""Of the equal ways to write a fit, find the one that a mathematician would choose."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import sympy

from analytic._formula.tidy import Style, absorbed, length, tidy
from analytic._guess.fit import ONE, Data, Fit, fit_columns, monomials
from analytic._guess.single import FittedCase
from chains._expressions.meaning import Values
from chains._numbers.convert import to_scalar
from chains._numbers.ratio import Scalar, divide, variable
from chains._numbers.sympy_functions import COUNTING_CLASSES

SHIFTS = (-1, 1, -2, 2, -3, 3, 4, 5)
SHIFTABLE = (*COUNTING_CLASSES, sympy.Sum)


def simplest(case: FittedCase) -> FittedCase:
    """Drop atoms that are not needed, and shift arguments while that shortens the fit: H(n) - 1/n is H(n - 1)."""
    best = case.fit
    for _ in range(6):
        rivals = [found for swap in _swaps(best) if (found := _refit(best, swap, case.data))]
        rival = min(rivals, key=lambda found: found.size, default=best)
        if rival.size >= best.size:
            break
        best = rival
    return replace(case, fit=best)


def _swaps(found: Fit) -> Iterator[dict[sympy.Expr, sympy.Expr]]:
    parts = sorted({part for atom in found.atoms for part in _outermost(atom)}, key=str)
    for part in parts:
        yield {part: ONE}
        yield from ({part: other} for other in _shifted(part))
    harmonics = [part for part in parts if isinstance(part, sympy.harmonic)]
    for shift in SHIFTS[:4] if len(harmonics) > 1 else ():
        yield {h: sympy.harmonic(h.args[0] + shift, *h.args[1:]) for h in harmonics}


def _outermost(expr: sympy.Expr) -> list[sympy.Expr]:
    return [expr] if isinstance(expr, SHIFTABLE) else [part for argument in expr.args for part in _outermost(argument)]


def _shifted(part: sympy.Expr) -> list[sympy.Expr]:
    if isinstance(part, sympy.Sum):
        *inner, (k, low, high) = part.limits
        limits = [(low - 1, high), (low, high - 1), (low, high + 1), (low - 1, high - 1), (low + 1, high)]
        return [] if inner else [sympy.Sum(part.function, (k, *pair)) for pair in limits]
    first, *rest = part.args
    if isinstance(part, sympy.binomial):
        steps = [(a, b) for a in (-2, -1, 0, 1, 2) for b in (-1, 0, 1) if a or b]
        return [sympy.binomial(first + a, rest[0] + b) for a, b in steps]
    others = [sympy.fibonacci(first + 1), sympy.fibonacci(first - 1)] if isinstance(part, sympy.lucas) else []
    return [part.func(first + shift, *rest) for shift in SHIFTS] + others


def _refit(found: Fit, swap: Mapping[sympy.Expr, sympy.Expr], data: Data) -> Fit | None:
    sides = []
    for side, extra in ((found.top, [ONE]), (found.bottom, [])):
        atoms = list(dict.fromkeys([*(atom.xreplace(swap) for atom, _ in side), *extra]))
        degree = max((sum(powers) for _, powers in side), default=0)
        sides.append([(atom, powers) for atom in atoms for powers in monomials(len(data.variables), degree)])
    above, below = sides[0], sorted(sides[1], key=lambda column: sum(column[1]))
    rival = fit_columns(data, above, below)
    return rival if rival and len(rival.top) + len(rival.bottom) < len(data) else None


def written(found: Fit, sample: Values) -> sympy.Expr:
    """Write a fit the shortest way: by terms, as one fraction or in factors. Factors are positive at `sample`."""
    top, bottom = found.polynomials(found.top), found.polynomials(found.bottom)
    style = Style(sample)
    forms = []
    if len(bottom) == 1:
        ((under, divisor),) = bottom.items()
        forms.append(sympy.Add(*(style.term(divide(c, divisor), atom / under) for atom, c in top.items())))
    for encode in (_opaque, _in_primes):
        above, below = (sum(c * encode(atom) for atom, c in side.items()) for side in (top, bottom))
        forms.append(style.in_factors(divide(above, below)))
    forms = [absorbed(form) for form in forms]
    best = min(forms, key=lambda form: length(form) * (1 if form is forms[0] else 1.1))
    renumbered = {total: other for total in best.atoms(sympy.Sum) if (other := _renumbered(total)) != total}
    return style.polished(_with_neat_sums(best.xreplace(renumbered) if renumbered else best, style))


def _renumbered(total: sympy.Sum) -> sympy.Expr:
    """Shift the index where that shortens the terms: 1/(a + k) from 1, and not 1/(a + k + 1) from 0."""
    if total.limits[1:] or total.function.atoms(sympy.Function, sympy.Sum):
        return total
    ((k, low, high),), forms = total.limits, [total]
    for shift in SHIFTS[:4]:
        factors = (factor.xreplace({k: k - shift}).as_base_exp() for factor in sympy.Mul.make_args(total.function))
        term = sympy.Mul(*(min(base, sympy.expand(base), key=length) ** power for base, power in factors))
        forms.append(sympy.Sum(term, (k, low + shift, high + shift)))
    return min(forms, key=lambda form: (sympy.count_ops(form.function), length(form)))


def _with_neat_sums(expr: sympy.Expr, style: Style) -> sympy.Expr:
    """Move its coefficient into a sum, so that the terms read as chances: a/(a + j), or C(n, j) p^j (1 - p)^(n - j)."""
    terms = []
    for term in sympy.Add.make_args(expr):
        outside, total = term.as_independent(sympy.Sum, as_Add=False)
        if (
            isinstance(total, sympy.Sum)
            and (total.function.has(sympy.binomial) or total.function.is_rational_function())
            and total.function.free_symbols - {*total.variables}
        ):
            sign = -1 if outside.could_extract_minus_sign() else 1
            splits = [(outside, total.function), (sign, sign * outside * total.function)]
            sample = {**style.sample, **{index.name: 1 for index in total.variables}}
            ways = [factor * sympy.Sum(_tidy_term(inside, sample), *total.limits) for factor, inside in splits]
            is_law = total.function.has(sympy.binomial) or not outside.has(sympy.Add, *total.limits[0][2].free_symbols)
            terms.append(min(ways, key=length) if is_law else term)
        else:
            terms.append(term)
    return sympy.Add(*terms) if expr.has(sympy.Sum) else expr


def _tidy_term(term: sympy.Expr, sample: Values) -> sympy.Expr:
    """Tidy a term, keeping an alternating sign apart from the other powers."""
    sign = sympy.Mul(*(factor for factor in sympy.Mul.make_args(term) if factor.is_Pow and factor.base == -1))
    return sign * tidy(term.xreplace({sign: ONE}), sample)


def _opaque(atom: sympy.Expr) -> Scalar:
    return _product(atom, variable)


def _product(atom: sympy.Expr, encode: Callable[[sympy.Expr], Scalar]) -> Scalar:
    value: Scalar = 1
    for factor in sympy.Mul.make_args(atom):
        base, power = factor.as_base_exp()
        if factor.is_Rational:
            value *= to_scalar(factor)
        else:
            value *= encode(base) ** int(power) if power.is_Integer else encode(factor)
    return value


def _in_primes(atom: sympy.Expr) -> Scalar:
    """Write 15**n as 3**n times 5**n, so that sums of powers can be factored."""

    def encode(factor: sympy.Expr) -> Scalar:
        base, exponent = factor.as_base_exp()
        if not (base.is_Rational and base > 0 and base.p * base.q < 10**6):
            return variable(factor)
        steps = [term.as_coeff_Mul() for term in sympy.Add.make_args(exponent)]
        if not all(count.is_Integer and x != 1 for count, x in steps):
            return variable(factor)
        primes = sympy.factorrat(base).items()
        return math.prod(variable(sympy.Pow(q, x)) ** int(e * count) for q, e in primes for count, x in steps)

    return _product(atom, encode)
