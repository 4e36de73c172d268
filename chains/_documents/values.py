"""Exact values and formulas as pieces of a document."""

from collections.abc import Sequence

import sympy

from chains._documents.blocks import Equation, Line, Math
from chains._documents.formulas import formula_latex, formula_text
from chains._documents.ordering import ordered_terms
from chains._documents.width import set_width
from chains._numbers.printing import decimal

LONGEST_FORMULA = 1500
LINE_WIDTH = 62
"""About how many symbols fit across a page."""


def maths(expr: sympy.Basic) -> Math:
    text = formula_text(expr)
    if len(text) > LONGEST_FORMULA:
        note = f"a formula of {len(text):,} characters"
        return Math(rf"\text{{{note}}}", f"<{note}>")
    return Math(formula_latex(expr), text)


def prose(template: str, *parts: Line | sympy.Basic) -> Line:
    """Fill each {} of the template with a part. A sympy expression is set as maths."""
    first, *rest = template.split("{}")
    filled = [maths(part) if isinstance(part, sympy.Basic) else part for part in parts]
    return first, *zip(filled, rest, strict=True)


def shown(value: sympy.Expr, digits: int = 10) -> Math:
    """Return a value with its decimal, as in 416/5 = 83.2."""
    exact = maths(value)
    if not value.is_number or not value.is_finite or (value.is_Integer and abs(value.p) < 10**15):
        return exact
    text = decimal(value, digits)
    equal = value.is_Rational and sympy.Rational(text) == value if "e" not in text else False
    mantissa, _, power = text.partition("e")
    latex = mantissa + (rf" \times 10^{{{int(power)}}}" if power else "")
    sign, latex_sign = ("=", "=") if equal else ("≈", r"\approx")
    return Math(f"{exact.latex} {latex_sign} {latex}", f"{exact.text} {sign} {text}")


def equation(*sides: sympy.Basic | Math, end: str = "") -> Equation:
    """Return a displayed chain of equalities, broken at its signs and between terms where it is long."""
    pieces = [side if isinstance(side, Math) else maths(side) for side in sides]
    text = " = ".join(piece.text for piece in pieces) + end
    if sum(_width(side) for side in sides) < LINE_WIDTH or not (sides[1:] or _lines(sides[0])[1:]):
        return Equation(_ended(" = ".join(piece.latex for piece in pieces), end), text)
    unbroken = max(
        (_width(part) for side in sides[1:] for part in (_terms(side) if _lines(side)[1:] else [side])), default=0
    )
    short_left = _width(sides[0]) < min(LINE_WIDTH / 3, 1.1 * LINE_WIDTH - unbroken)
    lines = [] if short_left else [f"&{line}" for line in _lines(sides[0])]
    for side in sides[1:]:
        first, *rest = _lines(side)
        lines += [f"&= {first}", *(rf"&\quad {line}" for line in rest)]
    body = (pieces[0].latex if short_left else "") + r" \\ ".join(lines)
    return Equation(rf"\begin{{aligned}} {_ended(body, end)} \end{{aligned}}", text)


def _ended(latex: str, end: str) -> str:
    """Add the closing stop to a formula. After a list of cases, it belongs to the last of them."""
    closing = r" \end{cases}"
    return latex.removesuffix(closing) + end + closing if latex.endswith(closing) else latex + end


def _terms(side: sympy.Basic | Math) -> Sequence[sympy.Basic | Math]:
    if isinstance(side, sympy.Add) and len(formula_text(side)) <= LONGEST_FORMULA:
        return ordered_terms(side)
    return side.terms if isinstance(side, Math) and side.terms else [side]


def _lines(side: sympy.Basic | Math) -> list[str]:
    lines, used = [""], 0.0
    for term in _terms(side):
        latex = (term if isinstance(term, Math) else maths(term)).latex
        signed = latex if latex.startswith("-") or not used else f"+ {latex}"
        if used and used + _width(term) > LINE_WIDTH * 0.85:
            lines, used = [*lines, "{}"], 0
        lines[-1] += f" {signed}"
        used += _width(term) + 2
    return lines


def _width(side: sympy.Basic | Math) -> float:
    if isinstance(side, Math):
        return 0.9 * max(
            map(set_width, side.latex.replace(r"\begin{cases}", "").replace(r"\end{cases}", "").split(r"\\"))
        )
    if side.is_Add:
        return sum(_width(term) + 2 for term in side.args)
    if isinstance(side, sympy.Piecewise):
        return max(_width(value) + _width(condition) + 5 for value, condition in side.args)
    if side.has(sympy.Sum, sympy.binomial):  # their text is far longer than they are
        return _width(maths(side))
    parts = sympy.fraction(side) if side.is_Mul else (side,)
    return 0.75 * max(len(formula_text(part).replace("*", "")) for part in parts)
