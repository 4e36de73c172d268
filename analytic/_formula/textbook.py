"""Of a few equal ways to print a formula, the one that a textbook would choose."""

import random
from collections.abc import Iterator
from functools import lru_cache
from itertools import permutations, product

import sympy
from flint import fmpq, fmpq_mat

from analytic._formula.tidy import length, tidy
from chains._documents.ordering import InOrder, ordered_terms
from chains._numbers.convert import polynomial_expr, times, to_scalar, to_sympy
from chains._numbers.ratio import Ratio, symbols_of

MARGIN = 4
"""Another form must save this many characters, so that (1 - p)/p stays as it is."""
MOST_OPERATIONS = 4000
MOST_FRACTIONS = 40


@lru_cache(maxsize=256)
def textbook(expr: sympy.Expr) -> sympy.Expr:
    """Return an equal expression for printing. It has a value wherever this one has, and may be unevaluated.

    >>> from chains._documents.formulas import formula_text
    >>> a, b = sympy.symbols("a b")
    >>> formula_text(textbook((2*a*b + a + b)/(a + b)))
    '1 + 2*a*b/(a + b)'
    """
    if isinstance(expr, sympy.Piecewise):
        cases = [(textbook(value), when) for value, when in expr.args]
        return expr if cases == [tuple(case) for case in expr.args] else sympy.Piecewise(*cases, evaluate=False)
    if expr.is_Add and expr.has(sympy.harmonic):
        form = _with_harmonic_gap(expr)
        return form if form is expr or to_scalar(form) == to_scalar(expr) else expr
    if not _is_small_quotient(expr) or type(value := to_scalar(expr)) is not Ratio:
        return expr
    forms = (
        [*_apart_from_constant(expr)]
        if value.bottom.is_constant()
        else [*_mixed(value, expr), *_partial_fractions(value, expr)]
    )
    best = min((form for form in forms if to_scalar(form) == value), key=length, default=expr)
    return best if length(best) + MARGIN <= length(expr) else expr


def _apart_from_constant(polynomial: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield a polynomial in several letters as its constant term plus the rest in factors."""
    constant, rest = sympy.expand(polynomial).as_coeff_Add()
    if constant != 0 and len(rest.free_symbols) > 1:
        # A letter that is raised to a power is most likely a chance, and any other a size.
        sample = {x.name: fmpq(2, 7) if sympy.degree(rest, x) > 1 else 100 for x in rest.free_symbols}
        yield _positive_first([constant, tidy(rest, sample)])


def _is_small_quotient(expr: sympy.Expr) -> bool:
    parts = list(sympy.preorder_traversal(expr))
    return len(parts) <= MOST_OPERATIONS and all(
        part.is_Symbol or part.is_Rational or part.is_Add or part.is_Mul or _is_low_power(part) for part in parts
    )


def _is_low_power(part: sympy.Basic) -> bool:
    return bool(part.is_Pow and part.exp.is_Integer and abs(part.exp) <= 12)


def _with_harmonic_gap(expr: sympy.Expr) -> sympy.Expr:
    """Write H(n) - H(2n) + 1 as 1 - (H(2n) - H(n)), where the bracket is a stretch of the harmonic series."""
    terms = {term: term.as_independent(sympy.harmonic, as_Add=False) for term in expr.args}
    for (first, (weight, low)), (second, (opposite, high)) in permutations(terms.items(), 2):
        if not (isinstance(low, sympy.harmonic) and isinstance(high, sympy.harmonic)) or low.args[1:] != high.args[1:]:
            continue
        grows = all(c > 0 for c in sympy.expand(high.args[0] - low.args[0]).as_coefficients_dict().values())
        rest = [term for term in ordered_terms(expr) if term not in (first, second)]
        if rest and grows and weight + opposite == 0 and opposite.could_extract_minus_sign():
            gap = sympy.Mul(*sympy.Mul.make_args(opposite), InOrder(high, -low, evaluate=False), evaluate=False)
            return expr if rest[0].could_extract_minus_sign() else InOrder(*rest, gap, evaluate=False)
    return expr


def _divisors(expr: sympy.Expr) -> list[tuple[sympy.Expr, int]]:
    """Return the factors below the line as they are written, shortest first, with their powers."""
    below = [
        (factor.base, -int(factor.exp)) for factor in sympy.Mul.make_args(expr) if factor.is_Pow and factor.exp < 0
    ]
    return sorted(below, key=lambda pair: (length(pair[0]), str(pair[0])))


def _mixed(value: Ratio, expr: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield the value as one term plus a fraction whose numerator is a single term."""
    symbols = symbols_of(value.top)
    if len(value.top) > len(value.bottom) + 1 or len(value.top) > MOST_FRACTIONS:
        return
    below = sympy.Mul(*(base**order for base, order in _divisors(expr)))
    tops, bottoms = (sympy.Add.make_args(polynomial_expr(side, symbols)) for side in (value.top, value.bottom))
    for whole in dict.fromkeys(top / bottom for top, bottom in product(tops, bottoms[:2])):
        if whole.is_polynomial() and not (above := to_sympy((value - to_scalar(whole)) * to_scalar(below))).has(
            sympy.Add
        ):
            yield _positive_first([whole, above / below])


def _partial_fractions(value: Ratio, expr: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield the value as a number plus numbers over the factors of the denominator.

    Where the symbols are weights, each of those fractions has their sum on top.
    """
    symbols = sorted(expr.free_symbols, key=str)
    fractions = [base**-order for base, power in _divisors(expr) for order in range(1, power + 1)]
    for scale in dict.fromkeys([sympy.S.One, sympy.Add(*symbols)]) if 1 < len(fractions) <= MOST_FRACTIONS else ():
        if weights := _weights(value, [sympy.S.One, *(scale * fraction for fraction in fractions)], symbols):
            whole, *terms = (times(c, part) for c, part in zip(weights, [sympy.S.One, *fractions], strict=True))
            scaled = terms if scale == 1 else [sympy.Mul(scale, _positive_first(terms), evaluate=False)]
            yield _positive_first([whole, *scaled])


def _weights(value: Ratio, parts: list[sympy.Expr], symbols: list[sympy.Symbol]) -> list[sympy.Expr] | None:
    """Return the numbers by which the parts add up to the value at some fixed points, if there are such."""
    draw, columns = random.Random(0), [*map(to_scalar, parts), value]
    points = [{symbol: draw.randrange(10**6, 10**9) for symbol in symbols} for _ in columns]
    try:
        rows = [[fmpq(c.at(point) if type(c) is Ratio else c) for c in columns] for point in points]
    except ZeroDivisionError:
        return None
    reduced, rank = fmpq_mat(rows).rref()
    is_solved = rank == len(parts) and reduced[rank - 1, rank - 1] != 0
    return [to_sympy(reduced[i, rank]) for i in range(rank)] if is_solved else None


def _positive_first(terms: list[sympy.Expr]) -> sympy.Expr:
    kept = sorted((term for term in terms if term != 0), key=lambda term: term.could_extract_minus_sign())
    return InOrder(*kept, evaluate=False)
