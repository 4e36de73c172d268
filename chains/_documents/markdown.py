"""Documents as Markdown with MathJax, for Jupyter and for blogs."""

import re
from base64 import b64encode
from collections.abc import Sequence

from chains._documents.blocks import (
    Block,
    Equation,
    Heading,
    Items,
    Line,
    Listing,
    Math,
    Picture,
    PlainBlock,
    SmallPrint,
    Strong,
    TextTable,
    flattened,
)
from chains._documents.escape import markdown_text
from chains._documents.names import printable
from chains._documents.picture import picture_svg

_SPELLINGS = {
    r"\,": r"\thinspace",
    r"\:": r"\mkern4mu",
    r"\;": r"\mkern5mu",
    r"\!": r"\negthinspace",
    r"\\": r"\cr",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    r"\|": r"\Vert",
    r"\_": r"\underline{\enspace}",
    "|": r"\vert",
    "<": r"\lt",
    ">": r"\gt",
    "*": r"\ast",
    "~": r"\space",
    "](": r"]{}(",
}
_ACTIVE = re.compile(r"\\\\\[[\d.]+ex\]|" + "|".join(map(re.escape, _SPELLINGS)))


def to_markdown(blocks: Sequence[Block], title: str) -> str:
    heading = [_heading(3, title)] if title else []
    return "\n\n".join([*heading, *map(_block, flattened(blocks))]) + "\n"


def _block(block: PlainBlock) -> str:
    match block:
        case Heading(text):
            return _heading(4, text)
        case Equation(latex, _, None):
            return f"$${_maths(latex)}$$"
        case Equation(latex):  # GitHub garbles \tag
            return rf"$${_maths(latex)} \qquad {block.reference}$$"
        case Picture(caption=caption):
            image = b64encode(picture_svg(block).encode()).decode()
            return f"![A diagram of the chain](data:image/svg+xml;base64,{image})\n\n{_paragraph(caption)}"
        case Listing(lines):
            return "\n".join(f"    {printable(line)}" for line in lines)
        case SmallPrint(line):
            return f"---\n\n{_paragraph(line)}"
        case Items(lines):
            return "\n".join(f"- {_paragraph(line)}" for line in lines)
        case TextTable(header, rows):
            cells = [[_line(cell) for cell in row] for row in [header, *rows]]
            return "\n".join(f"| {' | '.join(row)} |" for row in [cells[0], [":--"] * len(header), *cells[1:]])
    return _paragraph(block)


def _heading(level: int, text: str) -> str:
    """Return a heading, with any closing # escaped, since Markdown would drop it."""
    return "#" * level + " " + re.sub(r"(?<![^ ])#+$", r"\\\g<0>", markdown_text(text.strip()))


def _paragraph(line: Line) -> str:
    """Return a paragraph, escaping any opening that would make it a list, a heading, a rule or code."""
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[#+-](?:[ #-]|$)))", r"\1\\", _line(line).lstrip(" "))


def _line(line: Line) -> str:
    match line:
        case Math(latex, _):
            return f"${_maths(latex)}$"
        case Strong(text):
            return f"**{markdown_text(text.strip())}**"
        case tuple():
            return "".join(map(_line, line))
    return markdown_text(line)


def _maths(latex: str) -> str:
    """Respell LaTeX so that it holds nothing that Markdown would act on.

    Jupyter lifts the maths out before it reads the Markdown, and GitHub after, so no escape would suit both.
    """
    latex = _ACTIVE.sub(lambda match: _SPELLINGS[match[0][:2]] + " ", " ".join(latex.split()))
    return re.sub(r"(?<![A-Za-z0-9])_", " _ ", latex).strip()  # after a bracket, _ opens emphasis
