"""Find which cells of a sheet are a matrix, and which label it.

The states may be named on either edge, both or neither. Each way that accounts for every cell is a reading. The
numbers rule some out, and just one must be left.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from chains._base.errors import ChainError
from chains._documents.names import counted, listed
from chains._files.cells import is_text, is_word, sum_of, sums_to_one
from chains._files.grid import Line, loosely, number_text, state_in
from chains._files.labelled import Matrix, is_numbering

MAX_TITLE_LINES = 20


def locate(sheet: list[Line], weights: bool) -> Matrix:
    lines = [line for line in sheet if line.cells and not line.is_comment]
    inside = [i for i, line in enumerate(lines) if not _is_note(line, lines[len(lines) // 2])]
    if not inside:
        raise ChainError("there is no table of probabilities. Separate the cells with commas, semicolons or tabs.")
    top, bottom = inside[0], inside[-1] + 1
    body, readings = lines[top:bottom], []
    for header in [line for line in sheet if line.cells][:MAX_TITLE_LINES]:
        readings = list(_labelled_twice(header, [line for line in lines if line.number > header.number], weights))
        if readings and (any(isinstance(label, str) for label in readings[0].across or ()) or _is_titled(readings[0])):
            return readings[0]  # words leave no doubt
        if readings or not _may_be_title(header) or _is_record(header, lines):
            break
    # Empty rows of the table's width may be states that end the game, and what looks like a note may label one.
    title = lines[top - 1].number if top else 0
    spaced = sorted([*body, *(e for e in sheet if not e.cells and e.width == body[0].width and e.number > title)])
    last = min(len(lines), top + max(line.width for line in lines))
    parts = [lines[a:b] for a in sorted({0, max(top - 1, 0), top}) for b in range(bottom, last + 1)]
    readings += [*_labelled_down(parts), *_labelled_across(body, spaced), *_unlabelled(body, spaced)]
    found = _only_sensible(readings, spaced, weights)
    if found is None:
        odd = next((line for line in body if line.width != len(body)), body[0])
        raise ChainError(
            f"line {odd.number}: the table has {counted(len(body), 'row')}, but this one has "
            f"{counted(odd.width, 'cell')}. A matrix must be square, unless both its rows and its columns are "
            "labelled. A list of moves needs the header from,to,probability, or columns=... (--columns)."
        )
    first = body[0].filled[bool(found.down) :]  # formulas would have summed to 1, though weights need not
    wordy = any(map(is_word, first)) or (not weights and all(map(str.isalpha, first)))
    is_header = (wordy and all(map(is_text, first))) or first == list(map(str, found.down or ()))[1:]
    if not found.across and len(first) > 1 and is_header and not _is_row(first):
        raise ChainError(
            f"line {body[0].number}: this looks like a header, but the rows below do not fit it. Give each state one "
            "row, with its name in the first column, or list the moves under the header from,to,probability."
        )
    return found


def _block(lines: Sequence[Line], first: int, side: bool = False, across: Sequence[str] = ()) -> Matrix:
    """Return the matrix of the cells from column `first` on, labelled by the column before if `side`."""
    down = [state_in(line.at(first - 1)) for line in lines] if side else None
    rows = [{j: text for j, text in enumerate(map(number_text, line.cells[first:])) if text} for line in lines]
    return Matrix(down, list(map(state_in, across)) or None, rows, "", [line.number for line in lines], first)


def _labelled_twice(header: Line, below: list[Line], weights: bool) -> Iterator[Matrix]:
    side = _margin(below or [header])
    cornerless = bool(below and header.at(side)) and header.width == below[0].width - 1  # as R writes it
    corner, across = ("", header.cells[side:]) if cornerless else (header.at(side), header.cells[side + 1 :])
    if not across or not all(across) or any(header.cells[:side]) or (corner and not is_text(corner)):
        return
    if len(below) > 1000 + 10 * len(across):  # so few columns cannot serve so many rows
        return
    top, end = set(map(loosely, across)), side + 1 + len(across)
    remarks = {line.number for line in below if _is_note(line, header) and all(map(is_text, line.filled))}
    below = [line for line in below if line.number not in remarks or loosely(line.at(side)) in top]
    below = [line for line in below if line.at(side) or any(map(number_text, line.cells))]  # not a rule of dashes
    down = [line.at(side) for line in below]
    if not down or not all(down) or (corner and any(corner in line.cells[side + 1 :] for line in below)):
        return
    if _is_row([corner, *across]) and not all(map(str.isdigit, across)):
        return
    labels, left = [*across, *down], set(map(loosely, down))
    if top == left:
        fits = len(top) > 1 or is_text(across[0])
    elif top & left:  # whole numbers in no order are likelier weights than labels
        distinct = len(top) == len(across) and all(map(_is_name, labels))
        ordered = distinct and (any(map(is_text, labels)) or _ascend(across, down) or down[:2] == across[:2])
        fits = ordered or (distinct and is_word(corner))
    elif len(across) == len(down) > 1 and is_numbering(across) and (not corner or any(map(is_text, labels))):
        fits = _widest(below) <= end and all(map(_is_name, down))
    elif len(across) == len(down) > 1 and not corner and all(map(_is_name, labels)):
        fits = _widest(below) <= end and (is_numbering(down) or (not cornerless and all(map(is_text, across))))
    else:  # it may be a title that holds commas
        named = all(map(is_word if corner and len(down) != max(len(across), 2) else is_text, labels))
        fits = named and _widest(below) <= end and not cornerless
    if not fits or (header.is_comment and not top & left):
        return
    found = replace(_block(below, side + 1, True, across), corner=corner)
    if not (top & left or _has_no_words(found) or _is_balanced(found)):
        return
    for line in below if any(map(is_text, [corner or "0", *labels])) or top == left else ():
        if len(line.cells) > end or (line.width < end and weights):
            raise ChainError(
                f"line {line.number}: the header names {counted(len(across), 'state')}, "
                f"but this row has {counted(line.width - side - 1, 'cell')} after its name."
            )
    if _widest(below) <= end:
        yield found


def _labelled_down(parts: list[list[Line]]) -> Iterator[Matrix]:
    for lines in parts:
        side, widest = _margin(lines), _widest(lines)
        end = side + 1 + len(lines)
        fits = widest == end or (widest < end and all(line.width >= end for line in lines))
        lacks_a_row = widest == end and all(_is_row(line.cells) for line in lines)
        if fits and not lacks_a_row and _are_names([line.at(side) for line in lines]):
            yield _block(lines, side + 1, side=True)


def _labelled_across(body: list[Line], spaced: list[Line]) -> Iterator[Matrix]:
    header, side = body[0], _margin(body)
    names = header.cells[side:]
    below = body[1:] if len(body) > len(names) else spaced[spaced.index(header) + 1 :]
    if len(below) == len(names) and _widest(body) == len(header.cells) and _are_names(names):
        yield _block(below, side, across=names)


def _unlabelled(body: list[Line], spaced: list[Line]) -> Iterator[Matrix]:
    size, shift = len(body), max(_widest(body) - len(body), 0)
    full = shift <= _margin(body) and all(len(line.filled) == len(line.cells) - shift == size for line in body)
    if full or (not shift and all(line.width >= size for line in body)):
        yield _block(body, shift)
    square = len(spaced) > size and all(line.width == len(spaced) for line in spaced)
    if square and (spaced[0].cells or not _margin(body)):  # an empty first row and column are a margin
        yield _block(spaced, 0)


def _only_sensible(readings: list[Matrix], spaced: list[Line], weights: bool) -> Matrix | None:
    """Return the one reading that makes sense. If none does, one that is alone is returned, to show its fault."""
    balanced = [reading for reading in readings if not weights and _is_balanced(reading)]
    possible = balanced or list(filter(_has_no_words, readings)) or readings
    sensible = [reading for reading in possible if _explains_gaps(reading, spaced)] or possible
    if not sensible:
        return None
    found, *others = sorted(sensible, key=lambda reading: len(reading.rows))
    # A reading that only adds states which nothing leads to is the same game.
    rival = next((r for r in others if (r.margin, r.lines[: len(found.lines)]) != (found.margin, found.lines)), None)
    labels = [] if found.down and found.across else found.down or found.across or []
    is_numeric = all(type(label) is int for label in labels)
    # Bare counts have no sum, name or written zero to show how many rows are theirs.
    is_bare = is_numeric and not (balanced or _writes_zero(found.rows[1:]) or (found.down and found.across))
    in_doubt = set(found.lines) ^ set(rival.lines) if rival else range(found.lines[0], spaced[-1].number + 1)
    empty = next((line for line in spaced if not line.cells and line.number in in_doubt), None)
    if empty and (rival or is_bare or len(found.rows) == 1):
        raise ChainError(
            f"line {empty.number}: this empty row may be spacing, or a state that ends the game. "
            "Delete it, or write 0 in its cells."
        )
    if rival:
        ways = [
            f"with the states {listed(n)}" if (n := r.down or r.across) else "without names" for r in (found, rival)
        ]
        raise ChainError(
            f"line {spaced[0].number}: this table can be read {' or '.join(ways)}. Write 0 in every empty cell that is "
            "a probability, or name the states in words both along the top and down the side."
        )
    return found if balanced or is_numbering(labels) or not is_numeric else None  # other numbers are likelier weights


def _explains_gaps(reading: Matrix, spaced: list[Line]) -> bool:
    """Tell whether the empty cells can be zeros: none is written 0, and they are neither padding nor the corner."""
    rows = reading.rows
    if all(len(row) == len(reading.across or rows) for row in rows):
        return True
    width = len(rows) + bool(reading.down)
    is_tight = all(line.width == width and (line.cells or line.number in reading.lines) for line in spaced)
    has_corner = 0 not in rows[0] and all(map(str.isdigit, rows[0].values()))
    has_corner = has_corner and (not rows[0] or any(i in row for i, row in enumerate(rows)))
    if reading.down:
        return bool(reading.across or is_tight) and not _writes_zero(rows)
    return is_tight and bool(rows[0] if reading.across else not has_corner) and not _writes_zero(rows)


def _writes_zero(rows: Sequence[Mapping[int, str]]) -> bool:
    return any("0" in row.values() for row in rows)


def _is_row(cells: Sequence[str]) -> bool:
    """Tell whether cells sum to just 1. Names alone cannot, and adding hundreds of them as symbols is slow."""
    return not all(cell.isidentifier() or is_word(cell) or not cell for cell in cells) and sum_of(cells) == 1


def _is_balanced(reading: Matrix) -> bool:
    return all(sums_to_one(row.values()) for row in reading.rows)


def _has_no_words(reading: Matrix) -> bool:
    return not any(is_text(cell) for row in reading.rows for cell in row.values())


def _is_titled(reading: Matrix) -> bool:
    """Tell whether a matrix has a word in the corner, and the numbers beside that are no state's probabilities."""
    return bool(reading.corner) and not _is_row(list(map(str, reading.across or ())))


def _ascend(*edges: list[str]) -> bool:
    return all(edge == sorted(edge, key=float) for edge in edges)


def _is_name(cell: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]+(\.0)?", cell)) or is_text(cell)


def _are_names(cells: Sequence[str]) -> bool:
    distinct = all(cells) and len(set(cells)) == len(cells) > 1
    whole = distinct and all(cell.removeprefix("-").isdigit() or is_text(cell) for cell in cells)
    return whole and (is_numbering(cells) or not _is_row(cells))


def _may_be_title(line: Line) -> bool:
    return is_text(line.filled[0]) and not _is_row(line.cells)


def _is_record(line: Line, lines: list[Line]) -> bool:
    """Tell whether a line holds a number and is as wide as the line just below, as no title is."""
    twin = any(other.number == line.number + 1 and len(other.filled) == len(line.filled) > 2 for other in lines)
    return twin and not line.is_comment and not all(map(is_text, line.filled))


def _is_note(line: Line, usual: Line) -> bool:
    """Tell whether a line is text alone, or text that an unquoted comma cut into fewer cells than the table has."""
    return (len(line.filled) == 1 or (line.width < usual.width and " " in line.filled[0])) and _may_be_title(line)


def _margin(lines: Sequence[Line]) -> int:
    return min(line.cells.index(line.filled[0]) for line in lines if line.cells)


def _widest(lines: Sequence[Line]) -> int:
    return max(len(line.cells) for line in lines)
