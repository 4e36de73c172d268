"""The judgement on one claim."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import sympy

from analytic._claims.reading import Claim, Reading
from analytic._formula.formula import Formula
from analytic._prove.proof import Proof
from analytic._prove.prove import prove
from chains import ChainError, Document, Question, decimal
from chains._documents.blocks import Block, Line, Strong, TextTable
from chains._documents.document import Displayed
from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._documents.plain import line_text
from chains._documents.values import maths, shown
from chains._expressions import tree
from chains._expressions.spelling import text_of
from chains._numbers.convert import to_scalar, to_sympy

LONGEST_FRACTION = 24
"""A longer one is shown as a decimal."""
MOST_DIGITS = 30
"""The longest decimal that is shown."""


@dataclass(frozen=True)
class Link:
    """A link is one step of a line: the side `right`, as printed, after the side `left`, which is None for the first.

    `kind` and `reason` are as in a Verdict. A link is true unless it is wrong.
    """

    left: str | None
    right: str
    kind: str
    reason: str
    _side: Claim = field(repr=False)
    _direct: bool = field(repr=False)
    """Whether it was held against the answer, and not against the side before."""

    def __bool__(self) -> bool:
        return self.kind != "wrong"

    def __str__(self) -> str:
        left = "the answer" if self.left is None else shortened(self.left)
        return f"{left} {self._side.sign} {shortened(self.right)}"

    def _row(self) -> list[Line]:
        against = "" if self._direct or self.kind == "not judged" else ", against the side before"
        return [
            f"{self._side.sign} {shortened(self.right, 40)}",
            self._side.shown(),
            (self.kind if self else Strong(self.kind), against),
        ]


@dataclass(frozen=True, repr=False, eq=False)
class Verdict(Displayed):
    """A verdict's `kind` is "exact", "rounded", "truncated", "consistent", "approximate", "verified" or "wrong".

    For a number: `claimed`, `exact`, the significant `digits` that agree, and `z` for a simulation.
    For a formula: the smallest `counterexample`, where it gives `claimed` in place of `exact`, and the right
    `formula` if one is found. `hints` names the usual slips that fit. A verdict is true unless it is wrong.
    `understood` is the claim as it was read, `links` has a verdict on each link of a chain of equalities, and
    `notes` says what the verdict sets aside or rests on.

    >>> from analytic import catalogue, check
    >>> verdict = check("2^n - 2", catalogue.load("heads").steps().mean())
    >>> verdict.kind, verdict.counterexample, verdict.error, str(verdict.formula), verdict.hints[0]
    ('wrong', {'n': 1}, -2, '2^(n + 1) - 2', 'It is off by one in n: it gives the answer for n - 1.')
    >>> check("2(2^n - 1)", catalogue.load("heads").steps().mean()).prove().formula.status
    'proved'
    """

    kind: str
    reason: str
    _claim: Claim
    claimed: sympy.Expr | None = None
    exact: Any = None
    digits: int | None = None
    z: float | None = None
    counterexample: Mapping[str, Any] | None = None
    formula: Formula | None = None
    hints: tuple[str, ...] = ()
    _brief: str = ""
    _question: Question | None = None
    links: tuple[Link, ...] = ()
    notes: tuple[str, ...] = ()
    _reading: Reading | None = None

    @property
    def claim(self) -> str:
        """Return the claim as it was printed."""
        return self._claim.text

    @property
    def understood(self) -> str:
        """Return the claim as it was read, in plain notation."""
        return line_text(self._reading.shown()) if self._reading else self.claim

    @property
    def error(self) -> sympy.Expr | None:
        """Return the claimed value less the exact one, where there are both."""
        finite = all(isinstance(value, sympy.Expr) and not value.is_infinite for value in (self.claimed, self.exact))
        if not finite:
            return None
        error = self.claimed - self.exact
        return to_sympy(to_scalar(error)) if error.is_Rational else error  # so that a long one still prints

    def __bool__(self) -> bool:
        return self.kind != "wrong"

    def prove(self) -> Proof:
        """Send a formula about Rules on to `prove`."""
        if self._question is None or self._claim.approximate or self._claim.relation != "=":
            raise ChainError("Only an exact formula for a question about Rules can be proved.")
        conditions = self._reading.conditions if self._reading else ()
        return prove(
            self._question, self._claim.formula, where=text_of(tree.all_of(conditions)) if conditions else None
        )

    def _truth(self) -> Line:
        """Return the right answer, in the same form as the claim."""
        if self.formula is not None:
            return maths(self.formula._everywhere())
        if not isinstance(self.exact, sympy.Expr) or self.counterexample:
            return "" if self.exact is None or self.counterexample else str(self.exact)
        digits = max(13, (self.digits or 0) + 3)
        if self.exact.is_Float:  # sure digits of a value that is too long to hold
            return "≈ " + decimal(self.exact, min(digits, MOST_DIGITS))
        if not self.exact.is_number or (len(formula_text(self.exact)) <= LONGEST_FRACTION and digits <= MOST_DIGITS):
            return shown(self.exact, digits)
        if digits <= MOST_DIGITS or self.error is None:
            return "≈ " + decimal(self.exact, digits)
        # No decimal of a readable length would tell it from the claim.
        gap = decimal(-self.error, 6)
        return "≈ ", maths(self.claimed), f" - {gap[1:]}" if gap.startswith("-") else f" + {gap}"

    def _interpretation(self) -> list[Block]:
        """Return how the claim was read, unless that would only repeat it."""
        if self._reading is None:
            return []
        if self.links[1:] and not all(link._side.restarts for link in self.links):
            return [TextTable(("printed", "read as", "link"), [link._row() for link in self.links])]
        is_plain_number = self._claim.numeral and re.fullmatch(r"[-+−≈~ 0-9.,e%]*", self.claim)
        if is_plain_number or re.sub("[ *]", "", self.claim) == re.sub("[ *]", "", self.understood):
            return []
        return [("Read as ", self._reading.shown(), ".")]

    def _document(self) -> Document:
        blocks: list[Block] = [
            (Strong(f"{self.kind.title()}:"), f" {_unstopped(shortened(self.claim, 200))}. {self.reason}")
        ]
        blocks += self._interpretation()
        if truth := self._truth():
            label = "The exact value is " if self.formula is None else f"The {self.formula.status} formula is "
            blocks.append((label, truth, "."))
        return Document([*blocks, *self.notes, *self.hints])


def _unstopped(text: str) -> str:
    """Return the text without its own full stop, since one follows."""
    return text if text.endswith("...") else text.removesuffix(".")
