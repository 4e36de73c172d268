"""Documents as Markdown with MathJax, for Jupyter and for blogs."""

from chains._text.document import Block, Document, Equation, Heading, Items, Line, Math, Strong, Table
from chains._text.escape import markdown_text


def to_markdown(document: Document) -> str:
    title = [f"### {markdown_text(document.title)}"] * bool(document.title)
    return "\n\n".join([*title, *map(_block, document.blocks)]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"#### {markdown_text(text)}"
        case Equation(latex, _):
            return f"$$\n{_maths(latex)}\n$$"
        case Items(lines):
            return "\n".join(f"- {_line(line)}" for line in lines)
        case Table(header, rows):
            cells = [[_line(cell) for cell in row] for row in [header, *rows]]
            return "\n".join(f"| {' | '.join(row)} |" for row in [cells[0], [":--"] * len(header), *cells[1:]])
    return _line(block)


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
    """Without the characters that would end a table cell or open a tag."""
    return latex.replace("|", r"\vert ").replace("<", r"\lt ").replace(">", r"\gt ").strip()
