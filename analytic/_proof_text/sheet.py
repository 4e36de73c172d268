"""The letters and displays of one page. Every equation is made here, and so is evaluated before it is printed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import sympy

from analytic._certificates.views import SympyFacts
from analytic._proof_text.long_formulas import with_named_parts
from analytic._proof_text.samples import Piece, confirm
from analytic._proof_text.unevaluated import written
from chains._documents.blocks import Equation, Math


class Sheet:
    """A sheet hands out letters that are not `taken`, and numbers in the order of asking.

    An equation must hold under the `usual` facts, unless it comes with others.
    """

    def __init__(self, usual: SympyFacts, taken: Iterable[str]) -> None:
        self.usual, self._taken, self._equations = usual, {*taken}, count(1)
        self._meanings: dict[str, tuple[Sequence[sympy.Symbol], Piece]] = {}

    def spare(self, choices: str, number: int = 1) -> list[sympy.Symbol]:
        """Return letters for use within one paragraph, which clash with none of the user's names."""
        names = [*choices, *(f"{choices[0]}{i}" for i in range(1, len(self._taken) + number + 1))]
        return [sympy.Symbol(name) for name in names if name not in self._taken][:number]

    def letter(self, choices: str) -> str:
        """Return a letter that keeps its meaning to the end of the page."""
        self._taken.add(name := self.spare(choices)[0].name)
        return name

    def function(self, choices: str, of_state: bool = False) -> type[sympy.Function]:
        """Return a new function. The arguments of one `of_state` are printed as a state is."""
        return sympy.Function(self.letter(choices), **({"of_state": True} if of_state else {}))

    def means(self, head: sympy.Expr, value: Piece) -> None:
        """Record what a letter, or a function of some symbols, stands for in the equations that follow."""
        self._meanings[head.name] = head.args, value

    def define(self, head: sympy.Expr, value: Piece, **manner: Any) -> Equation:
        """Return the display that gives a letter or a function its meaning."""
        self.means(head, value)
        return self._set([head, value], **manner)

    def display(self, *sides: Piece, where: SympyFacts | None = None, **manner: Any) -> Equation:
        """Return a chain of equalities as a display, once it has held at sample points."""
        self.confirm(*sides, where=where)
        return self._set(sides, **manner)

    def inline(self, *sides: Piece, where: SympyFacts | None = None) -> Math:
        """Return a chain of equalities for use within a sentence, once it has held at sample points."""
        self.confirm(*sides, where=where)
        forms = [*map(written, _distinct(sides))]
        return Math(" = ".join(form.latex for form in forms), " = ".join(form.text for form in forms))

    def confirm(self, *sides: Piece, where: SympyFacts | None = None) -> None:
        confirm(where or self.usual, sides, self._meanings)

    def _set(self, sides: Sequence[Piece], end: str = ".", numbered: bool = False) -> Equation:
        shown = with_named_parts(_distinct(sides), end, lambda: self.letter("ABCDEFKLRSUVXYZ"))
        return replace(shown, number=next(self._equations)) if numbered else shown

    def system(self, *rows: tuple[Piece, Piece], where: SympyFacts | None = None) -> Equation:
        """Return several short equations as one display, one to a line."""
        for row in rows:
            self.confirm(*row, where=where)
        lines = [(written(left), written(right)) for left, right in rows]
        latex = r", \\ ".join(f"{left.latex} &= {right.latex}" for left, right in lines)
        text = ", ".join(f"{left.text} = {right.text}" for left, right in lines)
        return Equation(rf"\begin{{aligned}} {latex}. \end{{aligned}}", f"{text}.")


def _distinct(sides: Sequence[Piece]) -> list[Piece]:
    """Return the sides that look different, but for their spacing and the size of their brackets."""
    return [*{re.sub(r"\\,|\\cdot|\\left|\\right|\s", "", written(side).latex): side for side in sides}.values()]
