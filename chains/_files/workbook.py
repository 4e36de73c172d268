"""Read the cells of an .xlsx workbook as the lines that its CSV would have."""

import datetime
import io
import re
import zipfile
from decimal import Decimal
from typing import Any

from chains._base.errors import ChainError, refuse_unknown
from chains._base.quiet import warnings_ignored
from chains._documents.names import listed, printable, quoted
from chains._files.cells import is_text
from chains._files.grid import Line, line_of
from chains._files.source import MAX_CELLS, SHEET, Options, refuse_bytes, refuse_over


def lines_in(content: bytes, options: Options) -> list[Line]:
    try:
        sheets = _sheets(content, options)
    except ChainError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        problem = printable(str(error))
        raise ChainError(f"this is not an .xlsx workbook ({problem}). Save it as one, or as CSV.") from None
    tables = [name for name, lines in sheets.items() if any(len(line.filled) > 1 for line in lines)]
    if len(tables) > 1:
        raise ChainError(f"the sheets {listed(tables)} each hold a table. Choose one with {SHEET}.")
    return sheets[tables[0]] if tables else max(sheets.values(), key=len, default=[])


def _sheets(content: bytes, options: Options) -> dict[str, list[Line]]:
    import openpyxl

    archive = zipfile.ZipFile(io.BytesIO(content))
    refuse_bytes(sum(part.file_size for part in archive.infolist()))
    # A program that cannot work formulas out saves 0 for each, and asks the spreadsheet to do so on opening.
    books = (archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))
    stale = any(re.search(rb'fullCalcOnLoad="(?:1|true)"', book) for book in books)
    with warnings_ignored(module="openpyxl"):  # of styles and extensions that it skips
        results, formulas = (
            openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=only) for only in (True, False)
        )
        names = [sheet.title for sheet in results.worksheets]
        if options.sheet is not None:
            refuse_unknown("sheet", [options.sheet], names)
            names = [options.sheet]
        mark = options.decimal_mark or "."
        return {
            name: _lines(results[name], formulas[name], archive.read(results[name]._worksheet_path), mark, stale)
            for name in names
        }


def _lines(results: Any, formulas: Any, xml: bytes, mark: str, stale: bool) -> list[Line]:
    from openpyxl.utils import range_boundaries

    refuse_over(MAX_CELLS, xml.count(b"</c>"), "cells")
    rows, count = [], 0
    results.reset_dimensions()  # some programs record a wrong size
    formulas.reset_dimensions()
    for cells, sources in zip(results.rows, formulas.rows, strict=True):
        count += len(cells) + 1
        refuse_over(MAX_CELLS, count, "cells")
        rows.append([_text(*pair, mark, stale) for pair in zip(cells, sources, strict=True)])
    for merged in map(bytes.decode, re.findall(rb'mergeCell ref="(\w+:\w+)"', xml)):
        left, top, right, bottom = range_boundaries(merged)
        text = "".join(rows[top - 1][left - 1 : left]) if top <= len(rows) else ""
        if left < right and text and not is_text(text) and len(line_of(top, rows[top - 1]).filled) > 1:
            raise ChainError(f"cells {merged}: one number is merged across several columns. Give each its own.")
        for row in rows[top:bottom] if left == right else ():  # it holds for each line that it spans
            if any(row):
                row += [""] * (left - len(row))
                row[left - 1] = text
    lines = [line_of(number, row) for number, row in enumerate(rows, 1)]
    width = max((len(line.cells) for line in lines), default=0)
    return [line._replace(width=width) for line in lines]


def _text(cell: Any, source: Any, mark: str, stale: bool) -> str:
    """Return a cell as text. A number has all its digits, however few the sheet shows."""
    value = cell.value
    if source.data_type == "f" and cell.data_type != "str" and (value is None or (stale and not value)):
        if not re.fullmatch(r"=[-+*/()0-9. ]+", str(source.value)):
            raise ChainError(
                f"cell {source.coordinate}: the formula {quoted(source.value)} has not been worked out. "
                "Open the workbook in a spreadsheet, recalculate it, and save it."
            )
        return source.value.replace(".", mark) + "+0" * ("-" in source.value)  # so that =5-2 is no range
    if isinstance(value, datetime.date):
        return value.strftime("%Y-%m-%d")
    if type(value) not in (int, float):
        return "" if value is None else str(value)
    if cell.number_format.endswith("%"):
        return f"{Decimal(repr(value)).scaleb(2):f}%".replace(".", mark)
    return repr(value).removesuffix(".0").replace(".", mark)
