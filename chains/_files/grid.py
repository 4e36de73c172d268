"""Cut text, as a spreadsheet saves it, into cells, and read the states that cells name."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from flint import fmpz

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._expressions.numerals import read_numeral

_BLANKS = " \t\n\u00a0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
_INTEGER = "(?:0|-?[1-9][0-9]*)"
_TUPLE = re.compile(rf"\({_INTEGER}(?:,|(?:, {_INTEGER})+)\)")
_WHOLE = re.compile(_INTEGER)
_NARROWED = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys((0xA0, 0x202F, 0x3000), 0x20)
"""Full-width ASCII and unbreakable spaces. NFKC would do this too, but would also turn p² into p2."""
_MEASURE = re.compile(
    r"[%$£€]|\b(?:id|year|age|costs?|price|revenue|utility|qalys?|population|mean|average|share|rate|per ?cent\w*)\b"
)
_TOTAL = re.compile(r"all|(?:(?:.*[\W_]|grand|row|sub)?totals?|(?:row.?|col\w*.?)?sum|[σ∑]) ?(?:\(.*\))?:?")
NOTES = ("note", "notes", "comment", "comments", "description", "remark", "remarks", "unnamed")


class Line(NamedTuple):
    """A line is one row of a sheet. Its `cells` have no empty ones at their end, but its `width` counts them."""

    number: int
    cells: list[str]
    width: int

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def place(self, column: int) -> str:
        return f"line {self.number}, column {column + 1}"

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_comment(self) -> bool:
        first = self.at(0)
        return first.startswith("# ") or (first.startswith("#") and len(self.cells) == 1)


def line_of(number: int, row: list[str]) -> Line:
    cells = [cell.strip(_BLANKS) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return Line(number, cells, len(row))


def lines_of(text: str, delimiter: str, strict: bool = True) -> Iterator[Line]:
    source = (line.strip() for line in text.split("\n")) if delimiter == " " else io.StringIO(text)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for row in reader:
            yield line_of(number, row)
            number = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            problem = f"a cell is longer than {csv.field_size_limit():,} characters, or its quotes are not closed"
        else:
            problem = 'the quotes do not pair up. Inside a quoted cell, write " as ""'
        raise ChainError(f"line {number}: {problem}.") from None


def all_lines(text: str, delimiter: str) -> list[Line]:
    with suppress(ChainError):
        return list(lines_of(text, delimiter))
    # Columns that were lined up by hand have spaces after their closing quotes.
    return list(lines_of(re.sub(rf'" +(?={re.escape(delimiter)}|\n|$)', '"', text), delimiter))


def is_total_word(label: Hashable) -> bool:
    return bool(_TOTAL.fullmatch(spelling(label).casefold()))


def is_measure(label: Hashable) -> bool:
    """Tell whether a label names a quantity. A number in it, as in "age 65", makes it a class, and so a state."""
    name = str(label).casefold().replace("_", " ")
    return bool(_MEASURE.search(name)) and not any(map(str.isdigit, name))


def literal(cell: str) -> str:
    """Return a cell's text without the apostrophe that tells a spreadsheet to leave it alone, or a pair of them."""
    return cell[1:].removesuffix("'") if cell.startswith("'") else cell


def number_text(cell: str) -> str:
    """Return a cell's number or formula, or "" if it shows none. Spreadsheets may show 0 as a dash."""
    text = _tidy(literal(cell)).removeprefix("=").strip()
    return "" if text in ("-", "–", "—") else text


def _tidy(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_NARROWED))


def state_in(cell: str) -> Hashable:
    if cell.startswith("'"):
        return literal(cell)
    cell = _tidy(cell)
    if _WHOLE.fullmatch(cell):
        return int(fmpz(cell))
    if _TUPLE.fullmatch(cell):
        return tuple(int(fmpz(part)) for part in _WHOLE.findall(cell))
    return cell


def repeated(names: Iterable[Hashable]) -> list[Hashable]:
    """Return the names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


def spelling(state: Hashable) -> str:
    return state if isinstance(state, str) else quoted(state)


def loosely(name: Hashable) -> str:
    """Return what is left of a name when case, spacing, a full stop and the format of a number do not count."""
    text = re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", literal(spelling(name))).casefold().replace("−", "-"))
    text = re.sub(r"(?<=[^\W\d])\.$", "", text)
    with suppress(ChainError):
        if not text.isdigit() and (numeral := read_numeral(text)):  # but 01 is a pattern, and not 1
            return str(numeral.value)
    return text
