"""Where in a spreadsheet a matrix lies, and which cells name its states.

A name, a symbol and a title can look alike, as can an empty row and a row of zeros.
The shape settles most doubts, and what it leaves open is refused.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from chains._errors import ChainError
from chains._exact.ratio import Ratio, Scalar
from chains._files.cells import Cells
from chains._files.grid import TOTALS, Line, loosely, number_text, state_in
from chains._text.names import counted, quoted

MAX_TITLE_LINES = 20


@dataclass(frozen=True)
class Layout:
    """State i is called names[i], and its move to state j is in lines[i], column columns[j]."""

    names: Sequence[str]
    lines: Sequence[Line]
    columns: Sequence[int]


def layout(sheet: list[Line], weights: bool) -> Layout:
    lines = [line for line in sheet if line.cells]
    for top, header in enumerate(lines[:MAX_TITLE_LINES]):
        if found := _named_twice(header, _without_comments(lines[top + 1 :]), weights):
            return found
        if not _may_be_title(header):
            break
    lines = _without_comments(lines)
    top, bottom = 0, len(lines)
    while top < bottom and _is_note(lines[top], lines):
        top += 1
    while top < bottom and _is_note(lines[bottom - 1], lines):
        bottom -= 1
    if top == bottom:
        raise ChainError("there is no table of probabilities. Separate the cells with commas, semicolons or tabs.")
    body = lines[top:bottom]
    # What looks like a note may be the name of an ending, beside a row of empty cells.
    found = next(filter(None, (_named_rows(part, weights) for part in (body, lines[top:], lines))), None)
    if found := found or _named_columns(body, weights) or _nameless(body, sheet, lines[:top]):
        return found
    raise _not_square(body)


@lru_cache(maxsize=4096)
def _number(cell: str) -> Scalar | None:
    """The cell's value under either decimal mark, or None if it is not mathematics."""
    for mark in ".,":
        try:
            return Cells(mark).amount(number_text(cell) or "0")
        except ChainError:
            continue
    return None


def _is_text(cell: str) -> bool:
    return _number(cell) is None or type(_number(cell)) is Ratio


def _sum(cells: Sequence[str]) -> Scalar | None:
    values: list[Scalar] = [_number(cell) for cell in cells]
    return None if any(value is None for value in values) else sum(values)


def _without_comments(lines: list[Line]) -> list[Line]:
    return [line for line in lines if not line.is_comment]


def _may_be_title(line: Line) -> bool:
    return _is_text(line.filled[0]) and _sum(line.cells) != 1


def _is_note(line: Line, lines: list[Line]) -> bool:
    """Text alone on its line, or text that an unquoted comma cut into fewer cells than the table has."""
    short = line.width < lines[len(lines) // 2].width and " " in line.filled[0]
    return (len(line.filled) == 1 or short) and _may_be_title(line)


def _margin(lines: Sequence[Line]) -> int:
    return min(line.cells.index(line.filled[0]) for line in lines if line.cells)


def _width(lines: Sequence[Line]) -> int:
    return max(len(line.cells) for line in lines)


def _are_names(cells: Sequence[str], weights: bool) -> bool:
    """Whether these could name states. Among weights, whole numbers do so only by counting up."""
    if not all(cells) or len(set(cells)) < len(cells):
        return False
    numbers = [state_in(cell) for cell in cells if not _is_text(cell) and not cell.isdigit()]
    if not all(type(number) is int for number in numbers):
        return False
    counting = [[str(first + i) for i in range(len(cells))] for first in (0, 1)]
    return list(cells) in counting or (_sum(cells) != 1 and (not weights or any(map(_is_text, cells))))


def _named_twice(header: Line, below: list[Line], weights: bool) -> Layout | None:
    """Names along the top and down the side, perhaps in different orders."""
    if not below:
        return None
    side = _margin(below)
    cornerless = bool(header.at(side)) and header.width == below[0].width - 1  # as R writes it
    corner, first = ("", side) if cornerless else (header.at(side), side + 1)
    across = header.cells[first:]
    keys = {loosely(name) for name in across}
    while below and loosely(below[-1].at(side)) not in keys and _is_footer(below[-1]):
        below = below[:-1]
    down = [line.at(side) for line in below]
    if not across or not down or not all(across) or not all(down) or any(header.cells[:side]):
        return None
    if not _has_names(corner, across, down, [line.cells[side + 1 :] for line in below], weights):
        return None
    if _has_totals(across, below, side):
        below = [line._replace(cells=line.cells[: side + len(across)]) for line in below]
        across = across[:-1]
        below = below[:-1] if loosely(down[-1]) in TOTALS else below
    for line in below:
        if len(line.cells) > side + 1 + len(across) or (line.width < side + 1 + len(across) and weights):
            raise ChainError(
                f"line {line.number}: the header names {counted(len(across), 'state')}, "
                f"but this row has {counted(line.width - side - 1, 'cell')} after its name."
            )
    order = _matched(header, across, below, side)
    return Layout([line.at(side) for line in below], below, [side + 1 + j for j in order])


def _is_footer(line: Line) -> bool:
    return loosely(line.filled[0]) in TOTALS or (len(line.filled) == 1 and _is_text(line.filled[0]))


def _has_names(corner: str, across: list[str], down: list[str], body: list[list[str]], weights: bool) -> bool:
    """Whether the first row and column hold names, even misspelt ones, rather than probabilities."""
    if corner and (not _is_text(corner) or _sum([corner, *across]) == 1 or any(corner in row for row in body)):
        return corner not in across and _is_text(corner) and sorted(across) == sorted(down) == ["0", "1"]
    top, side = {loosely(name) for name in across}, {loosely(name) for name in down}
    if any(map(_is_text, across)):
        plain = not any(_is_text(cell) for row in body for cell in row)
        unrelated = all(map(_is_text, [*across, *down])) and plain and len(across) == len(down) > bool(corner)
        return _sum(across) != 1 and (2 * len(top & side) >= len(top) or unrelated)
    if len(top) < len(across) or len(top) < 2 or (_sum(across) == 1 and not all(map(str.isdigit, top))):
        return False
    if corner or not weights:
        return 2 * len(top & side) >= len(top) and (top == side or all(name.isdigit() for name in top))
    if top == side and not any(row[i : i + 1] not in ([], [""]) for i, row in enumerate(body)):
        raise ChainError(
            "the first row and column may hold weights or the names of states. "
            "Write 0 in the top left cell if they are weights, or the word state if they are names."
        )
    return top == side or (_are_names(across, weights) and any("0" in row for row in body))


def _has_totals(across: list[str], below: list[Line], side: int) -> bool:
    """Whether the last column adds up the others. A state may be called Total too."""
    if loosely(across[-1]) not in TOTALS:
        return False
    last = side + len(across)
    named = loosely(below[-1].at(side)) == loosely(across[-1])
    return not named or all(_sum(line.cells[side + 1 : last]) == _number(line.at(last)) for line in below[:-1])


def _matched(header: Line, across: list[str], below: list[Line], side: int) -> list[int]:
    """For each row, which of the header's names is its own. Case and spacing count only if they must."""
    exact = len({loosely(name) for name in across}) < len(across)
    key = state_in if exact else loosely
    columns = {key(name): j for j, name in enumerate(across)}
    if len(columns) < len(across):
        twice = next(name for j, name in enumerate(across) if columns[key(name)] != j)
        raise ChainError(f"line {header.number}: two columns are named {quoted(twice)}.")
    order = []
    for line in below:
        if key(name := line.at(side)) not in columns:
            problem = "an earlier row is also" if key(name) in map(key, across) else "no column is"
            raise ChainError(
                f"{line.place(side)}: {problem} named {quoted(name)}. A matrix has one row and one column for "
                "each state; a list of moves has the header from,to,probability."
            )
        order.append(columns.pop(key(name)))
    for j in columns.values():
        raise ChainError(
            f"line {header.number}: the state {quoted(across[j])} has a column but no row. "
            "Add its row, with zeros if the game ends there."
        )
    return order


def _named_rows(lines: list[Line], weights: bool) -> Layout | None:
    side, size = _margin(lines), len(lines)
    names = [line.at(side) for line in lines]
    exact = _width(lines) == side + 1 + size
    padded = _width(lines) < side + 1 + size and all(line.width == side + 1 + size for line in lines)
    fits = exact or (padded and not weights and all(map(_is_text, names)) and len(lines[0].filled) > 1)
    if not fits or size < 2 or not _are_names(names, weights) or all(_sum(line.cells) == 1 for line in lines):
        return None
    return Layout(names, lines, range(side + 1, side + 1 + size))


def _named_columns(lines: list[Line], weights: bool) -> Layout | None:
    header, *below = lines
    side = _margin(lines)
    names = header.cells[side:]
    if len(names) != len(below) or _width(lines) > len(header.cells) or not _are_names(names, weights):
        return None
    return Layout(names, below, range(side, side + len(names)))


def _nameless(lines: list[Line], sheet: list[Line], titles: list[Line]) -> Layout | None:
    size, width = len(lines), _width(lines)
    shift = max(width - size, 0)
    full = all(len(line.filled) == len(line.cells) - shift == size for line in lines)
    fits = full or (not shift and all(line.width >= size for line in lines))
    with_blanks = _with_blank_rows(lines, sheet, titles)
    if fits and with_blanks and (shift or with_blanks[:size] != lines):
        if not (full and any(_number(cell) == 0 for line in lines for cell in line.filled)):
            raise _doubtful(with_blanks)
    elif with_blanks and not fits:
        if not with_blanks[0].cells and _margin(lines):
            raise _doubtful(with_blanks)
        lines, size, shift, fits = with_blanks, len(with_blanks), 0, True
    return Layout([str(i) for i in range(size)], lines, range(shift, shift + size)) if fits else None


def _with_blank_rows(lines: list[Line], sheet: list[Line], titles: list[Line]) -> list[Line] | None:
    """The square that results if rows of empty cells are endings, not spacing."""
    size, begin = lines[0].width, titles[-1].number if titles else 0
    kept = {line.number for line in lines}
    rows = [r for r in sheet if r.number in kept or (not r.cells and r.width == size and r.number > begin)]
    square = len(rows) == size > len(lines) and all(row.width == size for row in rows)
    return rows if square else None


def _doubtful(lines: list[Line]) -> ChainError:
    blank = next(line for line in lines if not line.cells)
    return ChainError(
        f"line {blank.number}: this empty row may be spacing, or a state that ends the game. "
        "Delete it, or write 0 in its cells."
    )


def _not_square(lines: list[Line]) -> ChainError:
    odd = next((line for line in lines if line.width != len(lines)), lines[0])
    return ChainError(
        f"line {odd.number}: the table has {counted(len(lines), 'row')}, but this one has "
        f"{counted(max(odd.width, len(odd.cells)), 'cell')}. A matrix must be square, apart from the names of "
        "its states; a list of moves needs the header from,to,probability."
    )
