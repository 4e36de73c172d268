"""A short document, described once and set as plain text, Markdown or LaTeX."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Math:
    latex: str
    text: str


@dataclass(frozen=True)
class Strong:
    text: str


Line: TypeAlias = str | Math | Strong | tuple["Line", ...]
"""A run of text and maths. A str is always escaped. As a block, a Line is a paragraph."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Equation:
    latex: str
    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[Line]
    rows: Sequence[Sequence[Line]]


@dataclass(frozen=True)
class Items:
    lines: Sequence[Line]


Block: TypeAlias = Line | Heading | Equation | Table | Items


@dataclass(frozen=True, repr=False)
class Document:
    """A page that displays in Jupyter, prints as text, and can be written to a file.

    >>> from chains import Chain
    >>> page = Chain.from_matrix([[0.5, 0.5], [0, 1]], start=0).steps().solution()
    >>> page.latex().startswith(r"\\documentclass"), "$$" in page.markdown(), page.text()[:15]
    (True, True, 'Worked solution')
    """

    blocks: Sequence[Block]
    title: str = ""

    def text(self) -> str:
        """Plain text, for a terminal."""
        from chains._text.plain import to_text

        return to_text(self)

    def markdown(self) -> str:
        """Markdown with MathJax, for a blog."""
        from chains._text.markdown import to_markdown

        return to_markdown(self)

    def latex(self, standalone: bool = True) -> str:
        """A whole LaTeX file, or a fragment to `\\input`, which needs amsmath, amssymb and graphicx."""
        from chains._text.latex import to_latex

        return to_latex(self, standalone)

    def write(self, path: str | PathLike[str], standalone: bool = True) -> None:
        """Save as .tex, .md or .txt, or as .pdf where TeX is installed."""
        from chains._text.output import write_document

        write_document(self, path, standalone)

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()


class Displayed:
    """Shows itself through one Document, in a terminal and in Jupyter alike."""

    def _document(self) -> Document:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._document().text()

    def _repr_markdown_(self) -> str:
        return self._document().markdown()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


class Publishable(Displayed):
    """Also offers its Document's formats."""

    def markdown(self) -> str:
        """Markdown with MathJax, for a blog."""
        return self._document().markdown()

    def latex(self, standalone: bool = True) -> str:
        """A whole LaTeX file, or a fragment to `\\input`, which needs amsmath, amssymb and graphicx."""
        return self._document().latex(standalone)

    def write(self, path: str | PathLike[str], standalone: bool = True) -> None:
        """Save as .tex, .md or .txt, or as .pdf where TeX is installed."""
        self._document().write(path, standalone)


def joined(lines: Sequence[Line], separator: str = ", ", last: str | None = None) -> Line:
    """The lines as a list in prose."""
    pieces: list[Line] = []
    for number, line in enumerate(lines):
        pieces += [(last or separator) if number == len(lines) - 1 else separator] * (number > 0) + [line]
    return tuple(pieces)
