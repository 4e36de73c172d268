"""Documents as LaTeX that needs only the base packages."""

import re
from collections.abc import Sequence

from chains._documents.blocks import (
    Block,
    Demonstration,
    Equation,
    Heading,
    Items,
    Line,
    Listing,
    Math,
    Picture,
    SmallPrint,
    Statement,
    Strong,
    TextTable,
)
from chains._documents.escape import latex_text
from chains._documents.picture import picture_latex
from chains._documents.plain import line_text
from chains._documents.width import set_width

PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,amssymb,amsthm,graphicx}
\usepackage[a4paper,hmargin=2.4cm,top=1.7cm,bottom=1.9cm,footskip=0.9cm]{geometry}
\IfFileExists{pict2e.sty}{\usepackage{pict2e}}{}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.8ex}
"""
# The last resort for what cannot be broken: shrink it to the line, or to the share of it that is given.
FIT = r"""\providecommand{\fitline}[2][1]{{\sbox0{#2}%
\ifdim\wd0>#1\linewidth\resizebox{#1\linewidth}{!}{\usebox0}\else\usebox0\fi}}"""
# A fragment uses the environments of the document around it, and needs amsthm only for their looks.
ENVIRONMENTS = r"""\ifcsname theorem\endcsname\else\newtheorem{theorem}{Theorem}\fi
\ifcsname proof\endcsname\else\newenvironment{proof}{\par\textit{Proof.} }{\hfill$\square$\par}\fi
\providecommand{\qedhere}{}
"""
ROWS_PER_TABLE = 20
LONG_CELL, COLUMN_GAP, WIDEST_TABLE = 36, 2, 84
"""In letters."""
_NESTED = re.compile(r"\\frac(\{[^{}]*\})?\{[^{}]*\\(frac|binom)")
"""A fraction within a fraction, which is too small to read at the size of the text."""


def to_latex(blocks: Sequence[Block], title: str, standalone: bool) -> str:
    environments = ENVIRONMENTS if any(isinstance(block, Statement | Demonstration) for block in blocks) else ""
    body = f"{FIT}\n\\begingroup\\sloppy\\lineskiplimit=2pt \\lineskip=3pt\n{environments}"
    if title:
        body += f"{{\\raggedright\\section*{{{_text(title)}}}}}\n"
    body += f"\n{_blocks(blocks)}\n\\par\\endgroup\n"
    unnumbered = "\\newtheorem*{theorem}{Theorem}\n" if environments else ""  # a page has one at most
    return f"{PREAMBLE}{unnumbered}\\begin{{document}}\n{body}\\end{{document}}\n" if standalone else body


def _blocks(blocks: Sequence[Block]) -> str:
    body = ""
    for previous, block in zip([None, *blocks], blocks, strict=False):
        opens_paragraph = isinstance(block, tuple) and any(isinstance(part, Strong) for part in block[:1])
        in_sentence = isinstance(block, Equation) or (isinstance(previous, Equation) and not opens_paragraph)
        body += ("\n" if in_sentence else "\n\n") + r"\medskip" * opens_paragraph + _block(block)
    return body.lstrip("\n")


def _block(block: Block) -> str:
    match block:
        case Statement(blocks):
            return f"\\begin{{theorem}}\n{_blocks(blocks)}\n\\end{{theorem}}"
        case Demonstration(blocks):
            body = re.sub(r"(?<!aligned}\$} )\\]$", r"\\qedhere \\]", _blocks(blocks))
            return f"\\begin{{proof}}\n{body}\n\\end{{proof}}"
        case Listing(lines):
            rows = (r"\mbox{}" + r"\ ".join(map(_text, row.split(" "))) for row in lines)
            return "\\begin{quote}\\small\\ttfamily\\raggedright\n" + "\\\\\n".join(rows) + "\n\\end{quote}"
        case SmallPrint(line):
            return rf"\smallskip{{\footnotesize {_line(line)}\par}}"
        case Heading(text):
            return rf"\subsection*{{{_text(text)}}}"
        case Equation(latex, _, None):
            return rf"\[ \fitline{{$\displaystyle {latex}$}} \]"
        case Equation(latex, _, number):
            return rf"\begin{{equation}} \fitline[0.94]{{$\displaystyle {latex}$}} \tag{{{number}}} \end{{equation}}"
        case Picture(caption=caption):
            drawn = f"{picture_latex(block)}\\\\\n{{\\small {_line(caption)}}}"
            return f"\\medskip\\noindent\\parbox{{\\linewidth}}{{\\centering{drawn}}}\\medskip"
        case Items(lines):
            items = "".join(f"\\item {_line(line)}\n" for line in lines)
            return f"\\begin{{itemize}}\\setlength{{\\itemsep}}{{0pt}}\n{items}\\end{{itemize}}"
        case TextTable(header, rows):
            pages = range(0, len(rows), ROWS_PER_TABLE)
            return "\n".join(_table(TextTable(header, rows[i : i + ROWS_PER_TABLE])) for i in pages)
    return _line(block)


def _table(table: TextTable) -> str:
    """Set a table, and wrap the cells of its widest columns if it would not fit otherwise."""
    cells = [*zip(table.header, *table.rows, strict=True)]
    widths = [max(map(_width, column)) + COLUMN_GAP for column in cells]
    widest = next(
        most
        for most in range(WIDEST_TABLE, 0, -1)
        if sum(min(width, most) for width in widths) <= WIDEST_TABLE or most == 1
    )
    wrapped = [
        width > max(widest, LONG_CELL) or any(isinstance(c, str) and len(c) > LONG_CELL for c in column)
        for width, column in zip(widths, cells, strict=True)
    ]
    shares = [min(width, max(widest, LONG_CELL)) - COLUMN_GAP for width in widths]
    columns = "".join(
        rf"p{{{share / WIDEST_TABLE:.2f}\linewidth}}" if wraps else "l"
        for share, wraps in zip(shares, wrapped, strict=True)
    )
    header, *rows = (" & ".join(map(_cell, row, wrapped)) + r" \\" for row in [table.header, *table.rows])
    lines = [
        rf"\nopagebreak\medskip{{\centering\fitline{{\begin{{tabular}}{{{columns}}}",
        r"\hline",
        header,
        r"\hline",
        *rows,
    ]
    return "\n".join([*lines, r"\hline", r"\end{tabular}}\par}\medskip"])


def _width(cell: Line) -> float:
    if isinstance(cell, tuple):
        return sum(map(_width, cell))
    return set_width(cell.latex) if isinstance(cell, Math) else 0.85 * len(line_text(cell))


def _cell(cell: Line, wraps: bool) -> str:
    if isinstance(cell, Math) and wraps:
        padded = rf"\rule{{0pt}}{{4ex}}$\displaystyle {cell.latex}$\rule[-3ex]{{0pt}}{{0pt}}"
        return rf"\parbox[t]{{\hsize}}{{\raggedright{padded}}}"
    if isinstance(cell, Math):  # padded, so that tall rows keep apart
        return rf"\raisebox{{0pt}}[\dimexpr\height+1ex][\dimexpr\depth+1ex]{{$\displaystyle {cell.latex}$}}"
    return r"\rule{0pt}{2.6ex}" + _line(cell)


def _line(line: Line) -> str:
    match line:
        case Math(latex, text):
            latex = rf"\displaystyle {latex}" if _NESTED.search(latex) else latex
            return f"${latex}$" if len(text) < 50 else rf"\fitline[0.8]{{${latex}$}}"
        case Strong(text):
            return rf"\textbf{{{_text(text)}}}"
        case tuple():
            return "".join(map(_line, line))
    return re.sub(r"\b(Step|Appendix) (?=\d)", r"\1~", _text(line))


def _text(text: str) -> str:
    """Escape the text, and let a very long word break anywhere."""
    return r"\allowbreak{}".join(
        map(latex_text, re.sub(r"\S{14}(?=\S{7})", "\\g<0>\0", text.replace("\0", "")).split("\0"))
    )
