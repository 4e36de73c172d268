"""A display that would be wider than the page, with names for as many of its parts as it takes."""

from collections.abc import Callable, Iterator, Sequence

import sympy

from analytic._proof_text.samples import Piece, Written
from chains._documents.blocks import Equation
from chains._documents.values import equation, maths
from chains._documents.width import set_width

WIDEST = 70
"""In letters."""


def with_named_parts(sides: Sequence[Piece], end: str, letter: Callable[[], str]) -> Equation:
    """Return the display of a chain of equalities, followed by a line for each part that needed a name."""
    names: dict[sympy.Expr, sympy.Symbol] = {}

    def fitted(expr: sympy.Expr) -> sympy.Expr:
        expr = expr.xreplace({part: name for part, name in names.items() if part != expr})
        while (wide := _too_wide(expr)) is not None and (parts := [*_nameable(wide)]):
            part = max(parts, key=width)
            names[part] = sympy.Symbol(letter())
            expr = expr.xreplace({part: names[part]})
        return expr

    lines = [[side if isinstance(side, Written) else fitted(side) for side in sides]]
    while len(lines) <= len(names):
        part, name = [*names.items()][len(lines) - 1]
        lines.append([name, fitted(part)])
    first, *rest = (equation(*line, end=end if line is lines[-1] else ",") for line in lines)
    if not rest:
        return first
    rows = r" \\[1ex] ".join([first.latex, r"\text{where}", *(line.latex for line in rest)])
    text = " ".join([first.text, "where", *(line.text for line in rest)])
    return Equation(rf"\begin{{gathered}} {rows} \end{{gathered}}", text)


def width(expr: sympy.Basic) -> float:
    return set_width(maths(expr).latex)


def _too_wide(expr: sympy.Expr) -> sympy.Expr | None:
    """Return a piece that cannot be broken and is wider than a line. A sum breaks between its terms."""
    if isinstance(expr, sympy.Piecewise):
        return next((case for case in expr.args if width(case[0]) + width(case[1]) > WIDEST), None)
    return next((term for term in sympy.Add.make_args(expr) if width(term) > WIDEST), None)


def _nameable(expr: sympy.Basic) -> Iterator[sympy.Expr]:
    """Yield the outermost parts that are worth a name. None is inside a sum, whose index it might use."""
    for part in () if isinstance(expr, sympy.Sum) else expr.args:
        if isinstance(part, sympy.Add | sympy.Sum | sympy.Piecewise) and width(part) > WIDEST / 6:
            yield part
        else:
            yield from _nameable(part)
