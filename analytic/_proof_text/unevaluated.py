"""Sums and products kept as they are written, where sympy would reorder or simplify them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import sympy

from analytic._proof_text.samples import Piece, Sample, Written
from chains._documents.ordering import ordered_terms
from chains._documents.values import maths
from chains._numbers.sympy_functions import Remainder


def written(piece: Piece) -> Written:
    if isinstance(piece, Written):
        return piece
    form = maths(piece)
    terms = tuple(map(maths, ordered_terms(piece))) if piece.is_Add else ()
    return Written(form.latex, form.text, terms, value=lambda sample: sample.of(piece))


def plus(terms: Iterable[Piece]) -> Written:
    parts = [written(term) for term in terms if term != 0] or [written(sympy.S.Zero)]
    latex, text = (" + ".join(getattr(part, form) for part in parts).replace("+ -", "- ") for form in ("latex", "text"))
    # A sum within a sum gives up its terms, so that the whole is seen to need brackets in a product.
    pieces = tuple(term for part in parts for term in part.terms or [part])
    return Written(latex, text, pieces, value=lambda sample: sympy.Add(*map(sample.of, parts)))


def minus(piece: Piece) -> Written:
    inner = times(piece)
    return Written(f"-{inner.latex}", f"-{inner.text}", value=lambda sample: -sample.of(piece))


def _is_loose(factor: Piece) -> bool:
    if isinstance(factor, Written):
        return bool(factor.terms[1:]) or factor.text.startswith("-")
    return factor.is_Add or isinstance(factor, Remainder) or factor.could_extract_minus_sign()


def times(*factors: Piece) -> Written:
    """Return a product. It is 0 if an early factor is, such as a probability, even if the later ones have no value."""

    def value(sample: Sample) -> Any:
        product = sympy.S.One
        for factor in factors:
            product = product and product * sample.of(factor)
        return product

    first = factors[0] if factors[1:] else None
    if isinstance(first, sympy.Expr) and not first.is_Add and first.could_extract_minus_sign():
        return minus(times(-first, *factors[1:]))
    parts = [bracketed(f) if _is_loose(f) else written(f) for f in factors if f != 1] or [written(sympy.S.One)]
    gaps = [
        r" \cdot " if part.latex[0].isdigit() or part.latex.startswith((r"\frac", before.latex)) else r"\,"
        for before, part in pairwise(parts)
    ]
    latex = parts[0].latex + "".join(gap + part.latex for gap, part in zip(gaps, parts[1:], strict=True))
    return Written(latex, " * ".join(part.text for part in parts), value=value)


def squared(piece: Piece) -> Written:
    base = written(piece)
    base = base if re.fullmatch(r"\w+(\([^()]*\))?", base.text) else bracketed(piece)
    return Written(f"{base.latex}^2", f"{base.text}^2", value=lambda sample: sample.of(piece) ** 2)


def over(top: Piece, bottom: Piece) -> Written:
    above, below = written(top), written(bottom)
    latex = rf"\frac{{{above.latex}}}{{{below.latex}}}"
    text = "/".join(side.text if side.text.isalnum() else f"({side.text})" for side in (above, below))
    return Written(latex, text, value=lambda sample: sample.of(top) / sample.of(bottom))


def gathered(terms: Sequence[sympy.Expr], factored: Callable[[sympy.Expr], sympy.Expr]) -> Written:
    """Return the sum of the terms over one denominator, with their common factor in front."""
    if not terms[1:]:
        return plus(terms)
    tops, bottoms = zip(*map(sympy.fraction, terms), strict=True)
    common = factored(sympy.factor(sympy.gcd_list(tops) / sympy.lcm_list(bottoms)))
    common = -common if common.could_extract_minus_sign() else common
    shares = [factored(sympy.factor(term / common)) for term in terms]
    total = plus(shares)
    return plus(terms) if common == 1 or all(share.is_number for share in shares) else times(common, total)


def by_cases(cases: Sequence[tuple[Piece, sympy.Basic]]) -> Written:
    """Return the value whose condition holds."""
    rows = [(written(value), maths(test)) for value, test in cases]
    latex = r" \\[2ex] ".join(rf"\displaystyle {value.latex} & \text{{if }} {test.latex}" for value, test in rows)
    text = ", or ".join(f"{value.text} if {test.text}" for value, test in rows)
    return Written(
        rf"\begin{{cases}} {latex} \end{{cases}}",
        text,
        value=lambda sample: next(sample.of(value) for value, test in cases if sample.of(test)),
    )


def probability_of(event: sympy.Basic, value: Piece) -> Written:
    """Return the sign for the probability of an event, which has this value."""
    shown = maths(event)
    return Written(rf"\mathrm{{P}}({shown.latex})", f"P({shown.text})", value=lambda sample: sample.of(value))


def mean_of(quantity: sympy.Expr, value: Piece) -> Written:
    """Return the sign for the mean of a random quantity, which has this value."""
    shown = maths(quantity)
    return Written(rf"\mathrm{{E}}({shown.latex})", f"E({shown.text})", value=lambda sample: sample.of(value))


def indicator(condition: sympy.Basic) -> sympy.Expr:
    """Return 1 if the condition holds and otherwise 0, with its sides kept in their order."""
    if condition == sympy.true:
        return sympy.S.One
    return sympy.Piecewise((1, condition), (0, True), evaluate=False)


def bracketed(piece: Piece) -> Written:
    inner = written(piece)
    text = inner.text if isinstance(piece, Remainder) else f"({inner.text})"  # that has brackets of its own
    return replace(inner, latex=rf"\left({inner.latex}\right)", text=text, terms=())


def over_range(term: Piece, index: sympy.Symbol, low: sympy.Expr, high: sympy.Expr) -> Written:
    if isinstance(term, sympy.Mul) and term.as_coeff_Mul()[0] < 0:
        return minus(over_range(-term, index, low, high))

    def value(sample: Sample) -> Any:
        return sympy.Add(*(sample.at({index: i}).of(term) for i in range(sample.of(low), sample.of(high) + 1)))

    shown, (i, first, last) = times(term), map(maths, (index, low, high))
    latex = rf"\sum_{{{i.latex}={first.latex}}}^{{{last.latex}}} {shown.latex}"
    return Written(latex, f"sum({shown.text}, {i.text}, {first.text}, {last.text})", value=value)


def running_product(factor: sympy.Expr, index: sympy.Symbol, first: sympy.Expr, last: sympy.Expr, way: int) -> Written:
    """Return the product of the factors from the first index to the last, with dots after the second."""

    def value(sample: Sample) -> Any:
        places = range(sample.of(first), sample.of(last) + way, way)
        return sympy.Mul(*(sample.at({index: i}).of(factor) for i in places))

    # The two sides of a fraction are kept apart, so that n/n shows how the factors go on.
    top, bottom = sympy.fraction(factor)
    sides = [[side.xreplace({index: place}) for side in (top, bottom)] for place in (first, first + way, last)]
    a, b, z = (times(above) if bottom == 1 else over(above, below) for above, below in sides)
    return Written(rf"{a.latex} \cdot {b.latex} \cdots {z.latex}", f"{a.text} * {b.text} * ... * {z.text}", value=value)
