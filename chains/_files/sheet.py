"""Read a sheet of cells as a list of moves or a matrix. In CSV and TSV, the delimiter is found first."""

import re
from contextlib import suppress
from itertools import islice

from chains._base.errors import ChainError
from chains._choices.process import DecisionProcess
from chains._documents.names import listed, quoted
from chains._files import edges, labelled, roles
from chains._files.cells import CellReader, is_text
from chains._files.draft import Draft
from chains._files.grid import Line, all_lines, lines_of
from chains._files.locate import locate
from chains._files.source import MAX_CELLS, WEIGHTS, Options, refuse_over
from chains._model.model import Model

DELIMITERS = "\t;|, "
"""The likelier a character is to occur inside a cell, the later it comes."""
SAMPLE = 40


def read(text: str, options: Options) -> Model | DecisionProcess:
    return draft_of_text(text, options).built(options)


def draft_of_text(text: str, options: Options) -> Draft:
    if hint := re.match(r'"?sep=([\t;|,])"?[\t;|,]*(?=\n)', text, re.IGNORECASE):  # Excel's own hint
        text = text[hint.end() :]
    text = _without_markdown(text)
    delimiter = hint[1] if hint else _delimiter(text, options)
    refuse_over(MAX_CELLS, text.count(delimiter) + 2 * text.count("\n"), "cells")
    # Semicolons come from where 1.000 is a thousand.
    return draft(all_lines(text, delimiter), options, points_may_group=delimiter == ";")


def draft(lines: list[Line], options: Options, points_may_group: bool = False) -> Draft:
    # A header that names the probability comes first, since a title may say "from" and "to".
    for number, line in sorted(enumerate(lines[:SAMPLE]), key=lambda pair: not _is_header(pair[1], options)):
        if edges.heads_moves(line, lines[number + 1 :], options):
            return edges.draft(lines[:number], line, lines[number + 1 :], options, points_may_group)
    if options.columns:
        widest = max(lines[:SAMPLE], key=lambda line: len(line.filled), default=Line(1, [], 0))
        raise ChainError(
            f"no line has the headings for from and to, with all that `columns` names. Line {widest.number} has "
            f"{listed(widest.filled, 12)}. A matrix takes no `columns`."
        )
    try:
        matrix = locate(lines, options.weights)
        texts = (text for row in matrix.rows for text in row.values())
        return labelled.draft(matrix, CellReader.suiting(texts, options.decimal_mark, points_may_group), options)
    except ChainError:
        _refuse_unknown_headings(lines, options)
        raise


def _is_header(line: Line, options: Options) -> bool:
    return edges.named_roles(line, options) >= {"from", "to", "probability"}


def _refuse_unknown_headings(lines: list[Line], options: Options) -> None:
    """Refuse with advice a table that is no matrix, if it may list moves under unknown headings."""
    header, *rows = [line for line in lines if len(line.filled) > 2 and not line.is_comment] or [Line(1, [], 0)]
    if all(map(is_text, header.filled)) and not any(row.filled[0] in header.cells for row in rows):
        found = roles.suggested({name: [row.at(j) for row in rows] for j, name in enumerate(header.cells[:12]) if name})
        if found:
            raise ChainError(
                f"line {header.number}: this looks like a list of moves, but its headings do not say which column is "
                f"which. If {quoted(found['from'])} is the state moved from, pass {roles.advice(found, options)}, "
                f"with {WEIGHTS} for counts or weights."
            ) from None


def _without_markdown(text: str) -> str:
    """Return the text without the border of a Markdown table. The rule under the header becomes a comment."""
    if "|" not in text:
        return text
    lines = [line.strip() for line in text.split("\n")]
    below = next(i for i, line in enumerate(lines) if "|" in line) + 1
    rule = "".join(lines[below : below + 1])
    if "|" not in rule or not all(re.fullmatch(":?--+:?", cell.strip()) for cell in rule.strip("|").split("|")):
        return text
    lines[below] = "#"
    return "\n".join(line.removeprefix("|").removesuffix("|") if rule.startswith("|") else line for line in lines)


def _delimiter(text: str, options: Options) -> str:
    samples = {delimiter: _sample(text, delimiter) for delimiter in DELIMITERS}
    for delimiter, lines in samples.items():
        if delimiter != " " and any(_is_header(line, options) for line in lines):
            return delimiter
    counts = {delimiter: _lines_cut(lines, delimiter) for delimiter, lines in samples.items()}
    spaces = counts.pop(" ")
    most = max(counts.values())
    # Titles may hold any of them, and decimal commas may cut as many lines as the delimiter does.
    return next(d for d in counts if counts[d] >= most * 2 / 3) if most else " " if spaces > 1 else ","


def _lines_cut(lines: list[Line], delimiter: str) -> int:
    cut = [line for line in lines if line.width > 1 and not line.is_comment]
    padding = delimiter == "\t" and all(line.at(0).endswith((",", ";")) for line in cut)
    return 0 if padding else len(cut)


def _sample(text: str, delimiter: str) -> list[Line]:
    lines: list[Line] = []
    with suppress(ChainError):
        lines.extend(islice(lines_of(text[:1_000_000], delimiter, strict=False), SAMPLE))
    return lines
