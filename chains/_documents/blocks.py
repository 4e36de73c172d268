"""The parts of a document, which each format sets in its own way."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Math:
    """A formula in both forms. If it is a sum, a display may break it between its `terms`."""

    latex: str
    text: str
    terms: tuple["Math", ...] = field(default=(), compare=False)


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
    """A displayed equation. If it has a number, the text refers to it by `reference`."""

    latex: str
    text: str
    number: int | None = None

    @property
    def reference(self) -> str:
        return f"({self.number})"


@dataclass(frozen=True)
class TextTable:
    header: Sequence[Line]
    rows: Sequence[Sequence[Line]]


@dataclass(frozen=True)
class Items:
    lines: Sequence[Line]


@dataclass(frozen=True)
class Statement:
    """A statement is the page's theorem. It opens with a paragraph."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Demonstration:
    """The proof of a statement, which opens with a paragraph."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class SmallPrint:
    line: Line


@dataclass(frozen=True)
class Listing:
    """A listing is program text, whose lines and spaces are kept."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Picture:
    """A picture has `states` in a row, with None for a gap. The `arrows` and `ends` name them by their places.

    If there are `columns`, the states stand in these instead, each from the top down. The `start` is drawn in bold.
    """

    states: Sequence[Math | None]
    arrows: Sequence[tuple[int, int, Math | None]]
    ends: Sequence[int]
    caption: Line
    columns: Sequence[Sequence[int]] = ()
    start: int | None = None


PlainBlock: TypeAlias = Line | Heading | Equation | TextTable | Items | Listing | SmallPrint | Picture
Block: TypeAlias = PlainBlock | Statement | Demonstration


def flattened(blocks: Sequence[Block]) -> Iterator[PlainBlock]:
    """Yield plain blocks, in which a statement or a proof opens with its name, and a proof ends with a box."""
    for block in blocks:
        if not isinstance(block, Statement | Demonstration):
            yield block
            continue
        inner = [*flattened(block.blocks)]
        if isinstance(block, Demonstration):
            box = Math(r"\square", "∎")
            inner[-1:] = [(inner[-1], " ", box)] if isinstance(inner[-1], str | tuple) else [inner[-1], box]
        name = Strong("Theorem." if isinstance(block, Statement) else "Proof.")
        yield from [(name, " ", inner[0]), *inner[1:]] if isinstance(inner[0], str | tuple) else [name, *inner]


def reworded(block: Any, old: str, new: str) -> Any:
    """Return a block, or a list of blocks, with a pattern replaced wherever it stands in running text."""
    match block:
        case str():
            return re.sub(old, new, block)
        case tuple() | list():
            return type(block)(reworded(part, old, new) for part in block)
        case Items(parts) | Statement(parts) | Demonstration(parts):
            return type(block)(reworded([*parts], old, new))
    return block


def joined(lines: Sequence[Line], separator: str = ", ", last: str | None = None) -> Line:
    """Join the lines as a list in prose."""
    pieces: list[Line] = []
    for number, line in enumerate(lines):
        if number:
            pieces.append(last if last and number == len(lines) - 1 else separator)
        pieces.append(line)
    return tuple(pieces)
