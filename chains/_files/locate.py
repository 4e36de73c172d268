"""Which cells of a sheet are a matrix, and which label it.

Labels on both edges leave no doubt. Otherwise every square block is a reading, and just one may make sense.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from chains._base.errors import ChainError
from chains._files.cells import is_close, is_text, is_word, sum_of
from chains._files.grid import Line, loosely, number_text, state_in
from chains._files.labelled import Labelled, Labels, is_numbering
from chains._text.names import counted, listed, quoted

MAX_TITLE_LINES = 20


def locate(sheet: list[Line], weights: bool) -> Labelled:
    lines = [line for line in sheet if line.cells]
    for top, header in enumerate(lines[:MAX_TITLE_LINES]):
        if found := _labelled_twice(header, [line for line in lines[top + 1 :] if not line.is_comment], weights):
            return found
        if not _may_be_title(header):
            break
    lines = [line for line in lines if not line.is_comment]
    inside = [i for i, line in enumerate(lines) if not _is_note(line, lines)]
    if not inside:
        raise ChainError("there is no table of probabilities. Separate the cells with commas, semicolons or tabs.")
    top, bottom = inside[0], inside[-1] + 1
    body = lines[top:bottom]
    # Empty rows of the table's width, after the title, may be states that end the game.
    title, kept = lines[top - 1].number if top else 0, {line.number for line in body}
    empty = [line for line in sheet if not line.cells and line.width == body[0].width and line.number > title]
    spaced = sorted([*empty, *(line for line in lines if line.number in kept)])
    last = min(len(lines), top + max(line.width for line in lines))
    # What looks like a note may be the label of such a state.
    parts = [lines[a:b] for a in sorted({0, max(top - 1, 0), top}) for b in range(bottom, last + 1)]
    readings = [*_labelled_down(parts), *_labelled_across(body, spaced), *_unlabelled(body, spaced)]
    found = _only_sound(readings, spaced, weights)
    if found is None:
        raise _not_square(body)
    if not found.across and _is_header(body[0].filled[bool(found.down) :], weights):
        raise ChainError(
            f"line {body[0].number}: this looks like a header, but the rows below do not fit it. Give each state one "
            "row, with its name in the first column, or list the moves under the header from,to,probability."
        )
    return found


def _block(lines: Sequence[Line], first: int, side: bool = False, across: Sequence[str] = ()) -> Labelled:
    """The cells from column `first` on, labelled by the column before if `side`."""
    texts = [map(number_text, line.cells[first:]) for line in lines]
    return Labelled(
        down=[state_in(line.at(first - 1)) for line in lines] if side else None,
        across=[state_in(cell) for cell in across] or None,
        rows=[{j: text for j, text in enumerate(row) if text} for row in texts],
        lines=[line.number for line in lines],
        margin=first,
    )


def _labelled_twice(header: Line, below: list[Line], weights: bool) -> Labelled | None:
    if not below:
        return None
    side = _margin(below)
    cornerless = bool(header.at(side)) and header.width == below[0].width - 1  # as R writes it
    corner, across = ("", header.cells[side:]) if cornerless else (header.at(side), header.cells[side + 1 :])
    columns = set(map(loosely, across))
    below = [line for line in below if loosely(line.at(side)) in columns or not _is_remark(line, header)]
    down = [line.at(side) for line in below]
    if not across or not down or not all(across) or not all(down) or any(header.cells[:side]):
        return None
    found, end = _block(below, side + 1, True, across), side + 1 + len(across)
    if columns.isdisjoint(map(loosely, down)):  # then it may be a title that holds commas
        numbered = _widest(below) == end and (is_numbering(across) or is_numbering(down))
        if header.is_comment or _widest(below) > end or (cornerless and not numbered):
            return None
    if not _are_labels(corner, across, down, found, weights):
        return None
    for line in below:
        if len(line.cells) > end or (line.width < end and weights):
            raise ChainError(
                f"line {line.number}: the header names {counted(len(across), 'state')}, "
                f"but this row has {counted(line.width - side - 1, 'cell')} after its name."
            )
    return replace(found, corner=corner)


def _are_labels(corner: str, across: list[str], down: list[str], inner: Labelled, weights: bool) -> bool:
    """Whether the first row and column of a table are labels, rather than more of its probabilities."""
    top, side, labels = set(map(loosely, across)), set(map(loosely, down)), [*across, *down]
    if corner and (not is_text(corner) or any(corner in row.values() for row in inner.rows)):
        return False
    if sum_of([corner or "0", *across]) == 1 and not all(map(str.isdigit, across)):
        return False
    if top != side and not all(map(_is_name, labels)):
        return False
    balanced, square = not weights and _is_balanced(inner), len(across) == len(down)
    if not any(map(is_text, labels)):
        return _are_numbers_labels(corner, inner, balanced)
    if top & side:
        return top == side or balanced or all(map(is_text, labels)) or any(map(is_word, [corner, *labels]))
    if not balanced and not _has_no_words(inner):
        return False
    if not square:
        return all(map(is_word if corner else is_text, labels))
    if corner:
        return len(down) > 1 and (is_numbering(across) or all(map(is_text, labels)))
    return all(map(is_text, across)) or is_numbering(across)


def _are_numbers_labels(corner: str, inner: Labelled, balanced: bool) -> bool:
    across, down = inner.across or [], inner.down or []
    top, side = set(map(loosely, across)), set(map(loosely, down))
    same = top == side
    if len(top) < max(len(across), 2):
        return False
    if not same and not (_ascend(across) and _ascend(down) and (top & side or not corner)):
        return False
    if corner and top == {"0", "1"} and len(down) == 1:
        raise ChainError(
            f"{quoted(corner)} may be a state, or the corner of a header. Put a header with an empty corner above it "
            "if it is a state; empty that cell if it is not."
        )
    if corner or balanced or len(across) != len(down):
        return True
    if any(i in row for i, row in enumerate(inner.rows)):  # so the empty corner is no part of an empty diagonal
        return same or is_numbering(across) or is_numbering(down)
    if same:
        raise ChainError(
            "the first row and column may hold weights or the names of states. "
            "Write 0 in the top left cell if they are weights, or the word state if they are names."
        )
    return False


def _ascend(labels: Labels) -> bool:
    numbers = [label for label in labels if isinstance(label, int)]
    return numbers == sorted(set(numbers))


def _labelled_down(parts: list[list[Line]]) -> Iterator[Labelled]:
    for lines in parts:
        side = _margin(lines)
        end = side + 1 + len(lines)
        fits = _widest(lines) == end or (_widest(lines) < end and all(line.width >= end for line in lines))
        lacks_a_row = fits and _widest(lines) == end and all(sum_of(line.cells) == 1 for line in lines)
        if fits and not lacks_a_row and _are_names([line.at(side) for line in lines]):
            yield _block(lines, side + 1, side=True)


def _labelled_across(body: list[Line], spaced: list[Line]) -> Iterator[Labelled]:
    header, side = body[0], _margin(body)
    names = header.cells[side:]
    below = body[1:] if len(body) > len(names) else spaced[spaced.index(header) + 1 :]
    if len(below) == len(names) and _widest(body) == len(header.cells) and _are_names(names):
        yield _block(below, side, across=names)


def _unlabelled(body: list[Line], spaced: list[Line]) -> Iterator[Labelled]:
    size = len(body)
    shift = max(_widest(body) - size, 0)
    full = all(len(line.filled) == len(line.cells) - shift == size for line in body)
    if full or (not shift and all(line.width >= size for line in body)):
        yield _block(body, shift)
    square = len(spaced) > size and all(line.width == len(spaced) for line in spaced)
    # An empty first row and column are a margin, not a start at which the game is over.
    if square and (spaced[0].cells or not _margin(body)):
        yield _block(spaced, 0)


def _only_sound(readings: list[Labelled], spaced: list[Line], weights: bool) -> Labelled | None:
    """The reading that is left when each test has removed those that fail it, unless all do."""

    def balanced(reading: Labelled) -> bool:
        return not weights and _is_balanced(reading)

    def credible(reading: Labelled) -> bool:  # whole numbers in no order are likelier weights than labels
        labels = reading.down or reading.across or []
        return is_numbering(labels) or not all(isinstance(label, int) for label in labels) or balanced(reading)

    def unpadded(reading: Labelled) -> bool:
        used = all(line.cells or line.number in reading.lines for line in spaced)
        tight = used and all(line.width == len(reading.rows) + bool(reading.down) for line in spaced)
        return _is_full(reading) or (tight and bool(reading.down or reading.rows[0]))

    left = readings
    if any(credible(reading) and _is_full(reading) for reading in readings):
        left = [reading for reading in readings if credible(reading) or not all(reading.rows)]
    tests: list[Callable[[Labelled], bool]] = [balanced, _has_no_words, _writes_zero_one_way]
    if all(map(credible, left)):
        tests.append(unpadded)
    for test in tests:
        if len(left) > 1:
            left = list(filter(test, left)) or left
    left.sort(key=lambda reading: len(reading.rows))
    # A reading that only adds states which nothing leads to is the same game.
    others = [r for r in left[1:] if r.margin != left[0].margin or r.lines[: len(left[0].lines)] != left[0].lines]
    if others:
        raise _two_readings(left[0], others[0], spaced)
    return left[0] if left and credible(left[0]) else None


def _two_readings(one: Labelled, other: Labelled, spaced: list[Line]) -> ChainError:
    in_doubt = set(one.lines) ^ set(other.lines)
    if empty := next((line for line in spaced if not line.cells and line.number in in_doubt), None):
        return ChainError(
            f"line {empty.number}: this empty row may be spacing, or a state that ends the game. "
            "Delete it, or write 0 in its cells."
        )
    first, second = (listed(r.down or r.across or ()) for r in (one, other))
    return ChainError(
        f"line {spaced[0].number}: this table can be read with {first or second} as the names of its states, or "
        f"{'with ' + second if first and second else 'without names'}. Write 0 in its empty cells, or name the "
        "states both along the top and down the side."
    )


def _not_square(lines: list[Line]) -> ChainError:
    odd = next((line for line in lines if line.width != len(lines)), lines[0])
    return ChainError(
        f"line {odd.number}: the table has {counted(len(lines), 'row')}, but this one has "
        f"{counted(max(odd.width, len(odd.cells)), 'cell')}. A matrix must be square, unless both its rows and its "
        "columns are labelled; a list of moves needs the header from,to,probability, or columns=... (--columns)."
    )


def _is_balanced(reading: Labelled) -> bool:
    totals = (sum_of(row.values()) for row in reading.rows)
    return all(total is not None and (not total or is_close(total, 1)) for total in totals)


def _has_no_words(reading: Labelled) -> bool:
    return not any(is_text(cell) for row in reading.rows for cell in row.values())


def _is_full(reading: Labelled) -> bool:
    return all(len(row) == len(reading.rows) for row in reading.rows)


def _writes_zero_one_way(reading: Labelled) -> bool:
    """Whoever writes 0 in one cell does not leave others empty to mean it."""
    return _is_full(reading) or not any("0" in row.values() for row in reading.rows)


def _is_name(cell: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]+(\.0)?", cell)) or is_text(cell)


def _are_names(cells: Sequence[str]) -> bool:
    distinct = all(cells) and len(set(cells)) == len(cells) > 1
    whole = distinct and all(cell.removeprefix("-").isdigit() or is_text(cell) for cell in cells)
    return whole and (is_numbering(cells) or sum_of(cells) != 1)


def _is_header(cells: list[str], weights: bool) -> bool:
    """Whether a row holds words, where formulas would have summed to 1. Weights need not."""
    if len(cells) < 2 or not all(map(is_text, cells)) or sum_of(cells) == 1:
        return False
    return any(map(is_word, cells)) or (not weights and all(map(str.isalpha, cells)))


def _may_be_title(line: Line) -> bool:
    return is_text(line.filled[0]) and sum_of(line.cells) != 1


def _is_note(line: Line, table: list[Line]) -> bool:
    """Text alone on its line, or text that an unquoted comma cut into fewer cells than the table has."""
    short = line.width < table[len(table) // 2].width and " " in line.filled[0]
    return (len(line.filled) == 1 or short) and _may_be_title(line)


def _is_remark(line: Line, header: Line) -> bool:
    return _is_note(line, [header]) and all(map(is_text, line.filled))


def _margin(lines: Sequence[Line]) -> int:
    return min(line.cells.index(line.filled[0]) for line in lines if line.cells)


def _widest(lines: Sequence[Line]) -> int:
    return max(len(line.cells) for line in lines)
