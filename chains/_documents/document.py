"""A short document, described once and set as plain text, Markdown or LaTeX."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from chains._documents.blocks import Block
from chains._documents.latex import to_latex
from chains._documents.markdown import to_markdown
from chains._documents.output import compile_pdf, suffix_among, write_atomically
from chains._documents.plain import to_text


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
        """Return the page as plain text, for a terminal."""
        return to_text(self.blocks, self.title)

    def markdown(self) -> str:
        """Return the page as Markdown with MathJax, for a blog."""
        return to_markdown(self.blocks, self.title)

    def latex(self, standalone: bool = True) -> str:
        """Return a whole LaTeX file, or a fragment to `\\input`, which needs amsmath, amssymb and graphicx."""
        return to_latex(self.blocks, self.title, standalone)

    def write(self, path: str | PathLike[str], standalone: bool = True) -> None:
        """Save the page as .tex, .md or .txt, or as .pdf where TeX is installed."""
        formats: dict[str, Callable[[], str | bytes]] = {
            ".tex": lambda: self.latex(standalone),
            ".pdf": lambda: compile_pdf(self.latex())[0],
            ".md": self.markdown,
            ".txt": lambda: self.text() + "\n",
        }
        write_atomically(path, formats[suffix_among(path, formats)]())

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()


class Displayed:
    """An object that shows itself through one Document, in a terminal and in Jupyter alike."""

    def _document(self) -> Document:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._document().text()

    def _repr_markdown_(self) -> str:
        return self._document().markdown()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


class Publishable(Displayed):
    """A displayed object that also offers its Document's formats."""

    def markdown(self) -> str:
        """Return its page as Markdown with MathJax, for a blog."""
        return self._document().markdown()

    def latex(self, standalone: bool = True) -> str:
        """Return a whole LaTeX file, or a fragment to `\\input`, which needs amsmath, amssymb and graphicx."""
        return self._document().latex(standalone)

    def write(self, path: str | PathLike[str], standalone: bool = True) -> None:
        """Save its page as .tex, .md or .txt, or as .pdf where TeX is installed."""
        self._document().write(path, standalone)
