"""A checked proof."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Self

import sympy

from analytic._certificates.certificate import Certificate
from analytic._checker.check import Derivation
from analytic._formula.formula import Formula
from analytic._lean.export import lean_file
from analytic._lean.run import check_with_lean
from analytic._proof_text.page import write_up
from analytic._quantity.domain import Point
from chains import Document, Question, Rules
from chains._documents.document import Publishable
from chains._documents.output import suffix_among, write_atomically


@dataclass(frozen=True, repr=False, eq=False)
class Proof(Publishable):
    """A proof shows that `formula` holds for every admitted value. `short_form` is a neater formula that is only
    verified, if the two were not shown equal.

    >>> from analytic import catalogue, prove
    >>> proof = prove(catalogue.load("heads").steps().mean())
    >>> str(proof.formula), proof.short_form, proof.certificate.rank
    ('2^(n + 1) - 2', None, n - run)
    >>> "Theorem" in proof.markdown(), proof.latex().startswith(r"\\documentclass")
    (True, True)
    >>> len(proof.markdown(short=True)) < len(proof.markdown())
    True
    """

    formula: Formula
    short_form: Formula | None
    _question: Question
    _certificate: Certificate
    _derivation: Derivation
    _table: Mapping[Point, sympy.Expr]
    _strategies: tuple[str, ...] = field(default=(), kw_only=True)
    """The name of the strategy that solved each unknown."""
    _lean_accepted: bool = field(default=False, kw_only=True)

    @property
    def certificate(self) -> Certificate:
        """Return what the checker accepted."""
        return self._certificate

    @property
    def rules(self) -> Rules:
        """Return the rules that the proof is about. Of a Python function, they are those read, to save or to edit."""
        return self._question.rules

    def markdown(self, *, short: bool = False) -> str:
        """Return the page as Markdown with MathJax, for a blog.

        Args:
            short: Leave out the routine parts: why the game ends, the appendix and the table of checks.
        """
        return self._page(short).markdown()

    def latex(self, standalone: bool = True, *, short: bool = False) -> str:
        """Return the page as LaTeX, with theorem and proof environments and numbered equations.

        Args:
            standalone: A whole file, or else a fragment to `\\input`, which needs amsmath, amssymb and graphicx.
            short: Leave out the routine parts.
        """
        return self._page(short).latex(standalone)

    def lean(self) -> str:
        """Return the theorem and its proof as one Lean 4 file, or raise ChainError, naming a step that has no export.

        >>> from analytic import catalogue, prove
        >>> "theorem answer : Statement" in prove(catalogue.load("heads").steps().mean()).lean()
        True
        """
        return lean_file(self._question, self._derivation)

    def write(self, path: str | PathLike[str], standalone: bool = True, *, short: bool = False) -> None:
        """Save the page, or the Lean file.

        Args:
            path: Ends in .tex, .md, .txt or .lean, or in .pdf where TeX is installed.
            standalone: For .tex, a whole file rather than a fragment.
            short: Leave out the routine parts.
        """
        if suffix_among(path, (".tex", ".pdf", ".md", ".txt", ".lean")) == ".lean":
            write_atomically(path, self.lean())
        else:
            self._page(short).write(path, standalone)

    def _checked_by_lean(self) -> Self:
        """Return this proof with a page that says that Lean accepted it, or raise ChainError if Lean did not."""
        check_with_lean(self.lean())
        return replace(self, _lean_accepted=True)

    def _page(self, short: bool) -> Document:
        return self._short_document() if short else self._document()

    def _document(self) -> Document:
        return self._written(short=False)

    def _short_document(self) -> Document:
        return self._written(short=True)

    def _written(self, short: bool) -> Document:
        parts = self._question, self._derivation, self.formula, self.short_form, self._table
        return write_up(*parts, short=short, by_lean=self._lean_accepted)
