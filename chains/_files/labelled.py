"""Turn a matrix with labelled rows and columns, from a file or from memory, into the draft of a chain."""

import difflib
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chains._base.errors import ChainError, placed
from chains._documents.names import listed, printable, quoted
from chains._files.cells import CellReader, sum_of
from chains._files.draft import Draft, DraftRow
from chains._files.grid import loosely, repeated, spelling, state_in
from chains._files.margins import margins, refuse_stray_columns, refuse_stray_start
from chains._files.roles import proposed
from chains._files.source import Options

Labels = Sequence[Hashable]

ALIKE = 0.7
"""The share of letters that makes one name look like a misspelling of another."""
_NUMBERED = re.compile(r"(?:[vx]|var|col|column|row)?([0-9]{1,9})")
_PREFIX = re.compile(r"^(?:from|to|x(?=[0-9]))")  # R puts X before a name that is a number


@dataclass(frozen=True)
class Matrix:
    """A matrix has in `rows[i][j]` the cell of row i and column j, unless it is empty. Either edge may lack labels.

    `corner` is the word there, if any. In a file, the cell is on `lines[i]`, in column `margin + j`.
    """

    down: Labels | None
    across: Labels | None
    rows: Sequence[Mapping[int, Any]]
    corner: str = ""
    lines: Sequence[int] = ()
    margin: int = 0

    def place(self, i: int, j: int | None = None) -> str:
        if self.lines:
            return f"line {self.lines[i]}" if j is None else f"line {self.lines[i]}, column {self.margin + j + 1}"
        row = f"row {quoted(self.down[i] if self.down else i)}"
        return row if j is None else f"{row}, column {quoted(self.across[j] if self.across else j)}"


def draft(matrix: Matrix, cells: CellReader, options: Options, in_order: bool = False) -> Draft:
    """Return the draft of a matrix, in which a column with no row is an ending.

    With `in_order`, rows are paired with columns even if no label shows which belong together.
    """
    matrix, skipped = _without_margins(matrix)
    down = matrix.down or matrix.across or range(len(matrix.rows))
    for kind, labels in (("columns", matrix.across or ()), ("rows", down)):
        for twin in repeated(labels):
            raise ChainError(
                f"two {kind} are named {quoted(twin)}. Give each state one row and one column, "
                "or list the moves under the header from,to,probability, with a column action if it is a Game."
            )
    states, targets = _states(matrix, down, matrix.across or down, in_order)
    result = Draft(cells)
    if matrix.lines or skipped:
        edges = " and ".join(["along the top"] * bool(matrix.across) + ["down the side"] * bool(matrix.down))
        result.describe(f"a matrix with a row for each state, {f'named {edges}' if edges else 'from 0'}", {}, skipped)
    for i, state in enumerate(states):
        row = result.rows[state] = DraftRow(matrix.place(i), [], [])
        for j, cell in matrix.rows[i].items():
            try:
                chance = cells.chance(cell)
            except ChainError as error:
                raise placed(error, matrix.place(i, j)) from None
            if chance:
                row.add(targets[j], chance, None, cell)
    sides = [proposed(side) for side in re.split(r"[\\/]", matrix.corner)]
    if options.weights and set(states) != set(targets):
        refuse_stray_columns(states, targets, matrix.rows, crossed=options.in_memory and len(sides) > 1)
    if options.start is None and not options.in_memory:
        refuse_stray_start(states, targets)
    result.assume_endings(targets)
    if sides == ["to", "from"] and not result.balances_only_by_rows():
        raise ChainError(
            f"the heading {printable(matrix.corner)} says that each column holds the moves from a state, but rows are "
            "read so. Transpose the matrix or, if its rows do hold them, change the heading."
        )
    return result


def is_numbering(labels: Labels) -> bool:
    """Tell whether labels count up from 0 or 1, as those that programs make up do: 1, 2, 3 or V1, V2, V3."""
    numbers = [int(match[1]) for label in labels if (match := _NUMBERED.fullmatch(loosely(label)))]
    return numbers in (list(range(len(labels))), list(range(1, len(labels) + 1)))


def _without_margins(matrix: Matrix) -> tuple[Matrix, list[str]]:
    """Return the matrix without its totals and notes, and the names of those."""
    if not matrix.lines and not (matrix.down and matrix.across):
        return matrix, []
    down = list(matrix.down or matrix.across or range(len(matrix.rows)))
    across = list(matrix.across or down)
    totals, skipped = margins(down, across, dict(enumerate(matrix.rows)))
    if not totals and not skipped:
        return matrix, []
    rows = [i for i in range(len(down)) if i not in totals]
    columns = {j: k for k, j in enumerate(j for j in range(len(across)) if j not in skipped)}
    return Matrix(
        matrix.down and [down[i] for i in rows],
        matrix.across and [across[j] for j in columns],
        [{columns[j]: cell for j, cell in matrix.rows[i].items() if j in columns} for i in rows],
        matrix.corner,
        matrix.lines and [matrix.lines[i] for i in rows],
        matrix.margin + min(columns, default=0),
    ), [*(f"the column {quoted(across[j])}" for j in skipped), *(f"the row {quoted(down[i])}" for i in totals)]


def _states(matrix: Matrix, down: Labels, across: Labels, in_order: bool) -> tuple[Labels, Labels]:
    """Return the state of each row, and of each column."""
    if list(down) == list(across):
        return down, down
    # Case and spacing count only where two labels need them.
    plain = all(len(set(map(loosely, edge))) == len(edge) for edge in (down, across))
    own = _rows_of(across, down, loosely if plain else spelling)
    if not own and plain:
        own = _rows_of(across, down, lambda label: _PREFIX.sub("", loosely(label)))
        own = own if len(own) == len(down) else {}
    if len(down) == len(across) > len(own):
        if not own and (states := _paired_in_order(down, across, bool(matrix.corner), in_order)):
            return states, states
        if not own or (not matrix.corner and (is_numbering(down) or is_numbering(across))):
            raise _in_order_or_by_label(down, across, own)
    stems = [{re.sub(r"[\W\d]", "", loosely(label)) for label in edge} - {""} for edge in (down, across)]
    if not own and (len(down) > 1 or stems[0] & stems[1]):
        raise _in_order_or_by_label(down, across, own)
    _refuse_misspelling(matrix, down, across, own)
    targets = [own.get(j, label) for j, label in enumerate(across)]
    if any(isinstance(across[j], str) != isinstance(state, str) for j, state in own.items()):
        return list(map(_as_number, down)), list(map(_as_number, targets))
    return down, targets


def _as_number(label: Hashable) -> Hashable:
    """Return the number that a label spells, for a table with 1 on one edge and "1" or "1.0" on the other."""
    return state_in(re.sub(r"^(-?[0-9]+)\.0$", r"\1", label)) if isinstance(label, str) else label


def _rows_of(across: Labels, down: Labels, key: Callable[[Hashable], str]) -> dict[int, Hashable]:
    """Return the label of each column's own row, if it has one."""
    same, alike = {label: label for label in down}, {key(label): label for label in down}
    found = {j: alike[key(label)] for j, label in enumerate(across) if key(label) in alike}
    return found | {j: same[label] for j, label in enumerate(across) if label in same}


def _paired_in_order(down: Labels, across: Labels, titled: bool, in_order: bool) -> Labels | None:
    """Return the states of a square matrix whose edges share no label, if one edge is a mere numbering."""
    numeric = [all(isinstance(label, int) for label in edge) for edge in (down, across)]
    shuffled = numeric[0] and not is_numbering(down) and is_numbering(sorted(down, key=lambda label: int(str(label))))
    if is_numbering(across) and not shuffled and not (titled and all(numeric)):
        return down
    if is_numbering(down) and not titled:
        return across
    return down if in_order else None


def _in_order_or_by_label(down: Labels, across: Labels, own: Mapping[int, Hashable]) -> ChainError:
    endings = [label for j, label in enumerate(across) if j not in own]
    fix = "put a word in the corner (in a data frame, name the index)" if own else "add a row of zeros for each ending"
    return ChainError(
        f"the rows are labelled {listed(down)} and the columns {listed(across)}. These may be the same states in the "
        f"same order, or the game may end in {listed(endings)}. If they are the same, label them alike. If not, {fix}."
    )


def _refuse_misspelling(matrix: Matrix, down: Labels, across: Labels, own: Mapping[int, Hashable]) -> None:
    """Refuse a row with no column that faces a column with no row, if the two may be one state."""
    matched = set(own.values())
    facing = [j for j in range(min(len(down), len(across))) if j not in own and down[j] not in matched]
    if not facing:
        return
    # A table that spells out one ending, as a row that leads nowhere else, is unlikely to leave another out.
    aligned = all(down[j : j + 1] == [state] for j, state in own.items())
    ends = any(not sum_of(cell for j, cell in row.items() if j != i) for i, row in enumerate(matrix.rows))
    complete = aligned and ends and len(down) == len(across)
    j = next((j for j in facing if complete or _look_alike(loosely(across[j]), loosely(down[j]))), None)
    if j is not None:
        raise ChainError(
            f"{matrix.place(j)}: the row {quoted(down[j])} and the column {quoted(across[j])} may be one state or "
            f"two. Spell them alike, or add a row of zeros for {quoted(across[j])} if the game ends there."
        )


def _look_alike(one: str, other: str) -> bool:
    numbered_apart = re.sub("[-0-9]", "", one) == re.sub("[-0-9]", "", other)
    return not numbered_apart and difflib.SequenceMatcher(None, one[:80], other[:80]).ratio() >= ALIKE
