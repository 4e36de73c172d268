"""The formula of a theorem: in named parts if it is long, at the puzzle's own size, and for large sizes."""

from collections.abc import Iterator
from contextlib import suppress

import sympy

from analytic._formula.formula import Formula
from analytic._proof_text.notation import Notation
from chains import ChainError, Question
from chains._base.deadline import OutOfTime, time_limit
from chains._documents.blocks import Block, Line, Math, joined
from chains._documents.values import equation, maths, prose, shown
from chains._documents.width import set_width

WIDEST, LONGEST_NUMBER = 70, 24
"""In letters."""
SECONDS = 2.0
"""The processor time that a remark may take. A page is complete without it."""


def in_parts(formula: sympy.Expr, notation: Notation) -> list[Block]:
    """Return the display of a formula, with names for as many of its parts as it takes to fit the page."""
    names: dict[sympy.Expr, sympy.Symbol] = {}

    def fitted(expr: sympy.Expr) -> sympy.Expr:
        while (wide := _too_wide(expr)) is not None and (parts := [*_nameable(wide)]):
            part = max(parts, key=_width)
            names[part] = sympy.Symbol(notation.letter("ABCDEFKLRSUVXYZ"))
            expr = expr.xreplace({part: names[part]})
        return expr

    lines: list[tuple[sympy.Expr, ...]] = [(fitted(formula),)]
    while len(lines) <= len(names):
        part, name = [*names.items()][len(lines) - 1]
        lines.append((name, fitted(part)))
    first, *rest = (equation(*line, end="." if line is lines[-1] else ",") for line in lines)
    return [first, "where", *rest] if rest else [first]


def _width(expr: sympy.Basic) -> float:
    return set_width(maths(expr).latex)


def _too_wide(expr: sympy.Expr) -> sympy.Expr | None:
    """Return a piece that cannot be broken and is wider than a line. A sum breaks between its terms."""
    if isinstance(expr, sympy.Piecewise):
        return next((case for case in expr.args if _width(case[0]) + _width(case[1]) > WIDEST), None)
    return next((term for term in sympy.Add.make_args(expr) if _width(term) > WIDEST), None)


def _nameable(expr: sympy.Basic) -> Iterator[sympy.Expr]:
    """Yield the outermost parts that are worth a name. None is inside a sum, whose index it might use."""
    for part in () if isinstance(expr, sympy.Sum) else expr.args:
        if isinstance(part, sympy.Add | sympy.Sum | sympy.Piecewise) and _width(part) > WIDEST / 6:
            yield part
        else:
            yield from _nameable(part)


def in_figures(question: Question, formula: Formula) -> list[Block]:
    """Return a paragraph with the value at the puzzle's own size and the asymptotic form, where there are such."""
    sentences = []
    for sentence in (lambda: _own_size(question, formula), lambda: _asymptotic(formula)):
        with suppress(ChainError, OutOfTime), time_limit(SECONDS):
            sentences.append(sentence())
    return [joined([*filter(None, sentences)], " ")] if any(sentences) else []


def _own_size(question: Question, formula: Formula) -> Line:
    if not formula.parameters:
        value = formula()
        return () if value.is_Integer else prose("As a decimal, the answer is {}.", _decimal(value))
    names = {x.name for x in formula.parameters}
    at = next((claim["at"] for claim in question.rules.claims if {*claim.get("at", ())} == names), None)
    if at is None:
        return ()
    sizes: list[Line] = [(maths(x), f" = {at[x.name]}") for x in formula.parameters]
    value = formula(**at)
    figure = shown(value, 6) if len(maths(value).text) <= LONGEST_NUMBER else _decimal(value)
    return prose("For {}, the answer is {}.", joined(sizes, last=" and "), figure)


def _decimal(value: sympy.Expr) -> Line:
    both = shown(value, 6)
    if " ≈ " in both.text:
        return "about ", Math(both.latex.rpartition(r"\approx")[2], both.text.rpartition(" ≈ ")[2])
    return Math(both.latex.rpartition("= ")[2], both.text.rpartition("= ")[2])


def _asymptotic(formula: Formula) -> Line:
    is_plain = not formula.expr.has(sympy.Sum, sympy.harmonic, sympy.binomial, sympy.factorial, sympy.fibonacci)
    if len(formula.parameters) != 1 or formula._domain.reals or is_plain:
        return ()
    leading, longer = formula.asymptotic(1), formula.asymptotic(3)
    if sympy.expand(longer - formula.expr) == 0 or _width(leading) > WIDEST / 2:
        return ()
    if leading == longer or _width(longer) > WIDEST / 2:
        return prose("For large {}, it is asymptotic to {}.", formula.parameters[0], leading)
    return prose("For large {}, it is {}{}.", formula.parameters[0], longer, Math(r"{} + \cdots", " + ..."))
