"""Sums and products kept as they are written, where sympy would reorder or simplify them."""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

import sympy

from chains._documents.blocks import Equation, Math
from chains._documents.values import equation, maths
from chains._documents.width import set_width
from chains._numbers.sympy_functions import Remainder

LINE_WIDTH = 62
SHORT_LEFT_SIDE = 28

Piece: TypeAlias = sympy.Expr | Math


def _set(piece: Piece) -> Math:
    return piece if isinstance(piece, Math) else maths(piece)


def plus(terms: Iterable[Piece]) -> Math:
    parts = [_set(term) for term in terms if term != 0] or [maths(sympy.S.Zero)]
    latex, text = (" + ".join(getattr(part, form) for part in parts).replace("+ -", "- ") for form in ("latex", "text"))
    return Math(latex, text)


def minus(piece: Math) -> Math:
    return Math(f"-{piece.latex}", f"-{piece.text}")


def _is_loose(factor: sympy.Expr) -> bool:
    return factor.is_Add or isinstance(factor, Remainder) or factor.could_extract_minus_sign()


def times(*factors: Piece) -> Math:
    parts = [
        bracketed(factor) if isinstance(factor, sympy.Expr) and _is_loose(factor) else _set(factor)
        for factor in factors
        if factor != 1
    ] or [maths(sympy.S.One)]
    gaps = [r" \cdot " if part.latex[0].isdigit() or part.latex.startswith(r"\frac") else r"\," for part in parts[1:]]
    latex = parts[0].latex + "".join(gap + part.latex for gap, part in zip(gaps, parts[1:], strict=True))
    return Math(latex, " * ".join(part.text for part in parts))


def indicator(condition: sympy.Basic) -> sympy.Expr:
    """Return 1 if the condition holds and otherwise 0, with its sides kept in their order."""
    if condition == sympy.true:
        return sympy.S.One
    return sympy.Piecewise((1, condition), (0, True), evaluate=False)


def bracketed(piece: Piece) -> Math:
    if isinstance(piece, Remainder):  # its text has brackets of its own
        return Math(rf"\left({maths(piece).latex}\right)", maths(piece).text)
    return Math(rf"\left({_set(piece).latex}\right)", f"({_set(piece).text})")


def displayed(sides: Collection[Math]) -> Math:
    """Return a chain of equalities at full size, for use within a line of text."""
    latex, text = (" = ".join(getattr(side, form) for side in sides) for form in ("latex", "text"))
    return Math(rf"\displaystyle {latex}", text)


def over_range(term: Math, *limits: sympy.Expr) -> Math:
    index, low, high = map(maths, limits)
    latex = rf"\sum_{{{index.latex}={low.latex}}}^{{{high.latex}}} {term.latex}"
    return Math(latex, f"sum({term.text}, {index.text}, {low.text}, {high.text})")


def long_equation(left: sympy.Expr, terms: Sequence[Math], end: str) -> Equation:
    """Return the equation of `left` with the sum of the terms, a few to a line."""
    head = maths(left)
    lines: list[list[Math]] = [[]]
    width, widest = set_width(head.latex), max((set_width(term.latex) for term in terms), default=0)
    is_short = width < SHORT_LEFT_SIDE and width + widest <= LINE_WIDTH
    room = LINE_WIDTH - (width if is_short else 0)
    for term in terms:
        if lines[-1] and set_width(plus([*lines[-1], term]).latex) > room:
            lines.append([])
        lines[-1].append(term)
    if len(lines) == 1:
        return equation(head, plus(terms), end=end)
    first, *rest = (plus(line).latex for line in lines)
    tail = "".join(rf" \\ &\quad {'{}' if line.startswith('-') else '+'} {line}" for line in rest)
    body = rf"{head.latex} &= {first}" if is_short else rf"&{head.latex} \\ &= {first}"
    return Equation(rf"\begin{{aligned}} {body}{tail}{end} \end{{aligned}}", f"{head.text} = {plus(terms).text}{end}")
