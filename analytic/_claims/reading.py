"""These values hold what a printed line claims, once it has been read."""

from dataclasses import dataclass
from enum import IntEnum

import sympy

from chains import decimal
from chains._documents.blocks import Line, Math
from chains._documents.formulas import formula_text
from chains._documents.values import maths
from chains._expressions import tree
from chains._expressions.from_sympy import as_tree
from chains._expressions.numerals import Numeral

LONGEST_NUMBER = 50
"""A longer one is shown as a decimal."""


SIGNS = {"=": "=", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}


class Rarity(IntEnum):
    """A rarity says how seldom a text is meant in some way."""

    USUAL = 0
    UNUSUAL = 1
    """The reading is mentioned only if it is the one that is right."""
    DOUBTFUL = 2
    """If only this reading is right, the claim is refused."""


@dataclass(frozen=True)
class Order:
    """An order is a term such as O(1/n). Its `symbol` is "O", "o", "Θ" or "Ω"."""

    symbol: str
    bound: sympy.Expr

    def shown(self) -> Math:
        bound, latex = maths(self.bound), {"Θ": r"\Theta", "Ω": r"\Omega"}.get(self.symbol, self.symbol)
        return Math(rf"{latex}\left({bound.latex}\right)", f"{self.symbol}({bound.text})")


@dataclass(frozen=True)
class Claim:
    """A claim is one side of a line: a number or a formula that is said to be the answer."""

    text: str
    expr: sympy.Expr
    numeral: Numeral | None = None
    """Set if the side is one printed number, which may then be rounded."""
    approximate: bool = False
    margin: sympy.Expr | None = None
    """The 0.1 of "24.7 ± 0.1"."""
    one_in: Numeral | None = None
    """The 6.5 of "1 in 6.5", which is the number that was rounded."""
    order: Order | None = None
    """What is left out of `expr`, if the side says."""
    gloss: Line = ""
    """How it was understood, where `expr` does not show that."""
    doubt: str = ""
    """Why it may mean something else, so that it is refused rather than called wrong."""
    nudged: tuple[sympy.Expr, ...] = ()
    """For each decimal inside a formula, what the formula would be had that been rounded down by the most."""
    parsed: tree.Expr | None = None
    notes: tuple[str, ...] = ()
    rarity: Rarity = Rarity.USUAL
    is_standard_error: bool = False
    """Whether the margin is known to be one."""
    relation: str = "="
    """One of SIGNS. It is claimed of the side before and this one, in that order."""
    restarts: bool = False
    """Whether the answer takes the place of the side before, as it does for the 15 of 14 < E < 15."""
    also: "Claim | None" = None
    """A second thing that the same words claim, such as the upper end of a range."""

    @property
    def formula(self) -> tree.Expr:
        """Return the claim as it was parsed. A proof starts from this, since sympy may have rewritten `expr`."""
        return as_tree(self.expr) if self.parsed is None else self.parsed

    @property
    def sign(self) -> str:
        """Return the sign that links this side to the one before."""
        return "≈" if self.approximate and self.order is None and self.relation == "=" else SIGNS[self.relation]

    def shown(self) -> Line:
        main = self.gloss or maths(self.expr)
        if not self.gloss and self.expr.is_number and len(formula_text(self.expr)) > LONGEST_NUMBER:
            main = f"{decimal(self.expr, 13)}..."
        if self.order is None:
            return main
        return self.order.shown() if self.expr == 0 else (main, " + ", self.order.shown())


@dataclass(frozen=True)
class Reading:
    """A reading is one way to take a line. Each side is linked to the one before, and the first to the answer."""

    text: str
    sides: tuple[Claim, ...]
    notes: tuple[str, ...] = ()
    """What was set aside, or taken on trust."""
    subject: str = ""
    """The name that the line gives the answer, if any."""
    conditions: tuple[tree.Expr, ...] = ()
    """On the parameters, as from "for n ≥ 2"."""
    rarity: Rarity = Rarity.USUAL

    def shown(self) -> Line:
        first, *rest = self.sides
        links = ((f"{' and' * side.restarts} {side.sign} ", side.shown()) for side in rest)
        return ("" if first.sign == "=" else f"{first.sign} ", first.shown(), *links)
