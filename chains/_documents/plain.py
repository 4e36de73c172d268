"""Documents as text for a terminal."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from chains._documents.blocks import (
    Block,
    Equation,
    Heading,
    Items,
    Line,
    Listing,
    Picture,
    PlainBlock,
    SmallPrint,
    Statement,
    TextTable,
    flattened,
)
from chains._documents.names import printable

PAGE_WIDTH = 112
NARROWEST_COLUMN = 24


def to_text(blocks: Sequence[Block], title: str) -> str:
    text, blocks = printable(title), [block for block in blocks if not isinstance(block, Picture)]
    for previous, block in zip([None, *blocks], blocks, strict=False):
        spaced = isinstance(block, Heading | TextTable) or isinstance(previous, TextTable)
        if text:
            text += "\n\n" if spaced or (isinstance(block, Statement) and not isinstance(previous, Heading)) else "\n"
        text += "\n".join(map(_block, flattened([block])))
    return text


def line_text(line: Line) -> str:
    if isinstance(line, tuple):
        return "".join(map(line_text, line))
    return printable(line if isinstance(line, str) else line.text)


def _block(block: PlainBlock) -> str:
    match block:
        case Heading(text):
            return f"{printable(text)}\n{'-' * len(text)}"
        case Equation(_, text, None):
            return f"    {printable(text)}"
        case Equation(_, text):
            return f"    {printable(text)}    {block.reference}"
        case Picture():
            return ""
        case Listing(lines):
            return "\n".join(f"    {printable(line)}" for line in lines)
        case SmallPrint(line):
            return _wrapped(line_text(line))
        case Items(lines):
            return "\n".join(_wrapped(line_text(line), "  - ") for line in lines)
        case TextTable(header, rows):
            return _table([[line_text(cell) for cell in row] for row in [header, *rows]])
    return _wrapped(line_text(block))


def _wrapped(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        text,
        PAGE_WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
        break_long_words=False,
    )


def _table(rows: list[list[str]]) -> str:
    widths = [max(1, *map(len, column)) for column in zip(*rows, strict=True)]
    while sum(widths) + 2 * len(widths) > PAGE_WIDTH and max(widths) > NARROWEST_COLUMN:
        widths[widths.index(max(widths))] -= 1
    lines = []
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]] if any(rows[0]) else rows[1:]:
        wrapped = [textwrap.wrap(c, w, break_on_hyphens=False) for c, w in zip(row, widths, strict=True)]
        for parts in zip_longest(*wrapped, fillvalue=""):
            lines.append("  ".join(map(str.ljust, parts, widths)).rstrip())
    return "\n".join(lines)
