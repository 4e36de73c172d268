"""Read a table in memory: nested lists, an array or a data frame."""

from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import sympy

from chains._base.errors import ChainError
from chains._documents.names import listed, quoted, state_name
from chains._files import edges, labelled, sheet
from chains._files.cells import CellReader
from chains._files.draft import Draft
from chains._files.grid import Line, repeated, spelling
from chains._files.labelled import Matrix
from chains._files.pasted import as_table
from chains._files.source import Options, text_of
from chains._model.arguments import hashable
from chains._model.model import Model


def from_matrix(rows: Any, start: Any, states: Sequence[Hashable] | None, weights: bool, columns: Any = None) -> Model:
    options = Options(weights=weights, columns=columns, in_memory=True)
    names = None if states is None else _names(states)
    starts = list(start) if isinstance(start, dict) else [start]
    if isinstance(rows, str) or (names is None and _lists_moves(rows, options)):
        text = as_table(text_of(rows.encode(), "utf-8")) if isinstance(rows, str) else rows.to_csv(index=False)
        draft = sheet.draft_of_text(text, options)
        draft = draft if names is None else _renamed(draft, names)
    elif columns:
        raise ChainError("`columns` goes with a data frame that has those headings and lists moves, without `states`.")
    elif not (hasattr(rows, "columns") and hasattr(rows, "to_numpy")):
        draft = labelled.draft(_plain(rows, names), CellReader(), options)
    else:
        matrix = _framed(rows)
        labels = {*(matrix.down or ()), *(matrix.across or ())}
        by_position = names is None and all(_is_position(state, matrix, labels) for state in starts)
        crossed = getattr(rows.columns, "name", None) is not None  # as by crosstab, which pairs nothing by position
        in_order = not labels.issuperset(names or ()) or (not crossed and (by_position or names is not None))
        draft = labelled.draft(matrix, CellReader(), options, in_order)
        if names is not None:
            draft = _renamed(draft, names)
        elif by_position and not draft.assumed_endings and not draft.rows.keys() >= set(starts):
            draft = _numbered(draft, starts)
    draft.start = draft.shares(start)
    return draft.chain(options)


def _plain(rows: Any, names: list[Hashable] | None) -> Matrix:
    if hasattr(rows, "tolil") and rows.shape[0] == rows.shape[1]:
        lists = rows.tolil()
        cells = [dict(zip(*row, strict=True)) for row in zip(lists.rows, lists.data, strict=True)]
    else:
        if hasattr(rows, "to_numpy") or isinstance(rows, np.matrix):
            rows = np.asarray(rows)
        grid = [_in_order(row) for row in _in_order(rows.tolist() if isinstance(rows, sympy.MatrixBase) else rows)]
        cells = [dict(enumerate(row)) for row in grid]
        _refuse_oblong(len(grid), [len(row) for row in grid])
    if names is not None and len(names) != len(cells):
        raise ChainError(f"The matrix has {len(cells)} rows, but {len(names)} states are named.")
    return Matrix(names, names, cells)


def _in_order(items: Any) -> list:
    if isinstance(items, str | bytes | Mapping | Set) or not np.iterable(items):
        raise ChainError(
            f"A matrix is a list of rows, each a list of probabilities; {quoted(items)} is not a list. "
            "For a dict of moves, use Chain.explore(start, moves.get)."
        )
    return list(items)


def _refuse_oblong(height: int, widths: list[int]) -> None:
    if not height:
        raise ChainError("The matrix has no rows.")
    for odd in (i for i, width in enumerate(widths) if width != height):
        raise ChainError(
            f"The matrix has {height} rows, but row {odd} has {widths[odd]} entries. "
            "It must be square, unless it is a data frame with labels for both its rows and its columns."
        )


def _names(states: Sequence[Hashable]) -> list[Hashable]:
    if isinstance(states, set | frozenset) or not np.iterable(states):
        raise ChainError(f"`states` must be a list, in the order of the rows, not {quoted(states)}.")
    names = list(states)
    for name in [name for name in names if not hashable(name)] or repeated(names):
        raise ChainError(f"The state {quoted(name)} is named twice or is not hashable.")
    return names


def _lists_moves(frame: Any, options: Options) -> bool:
    if not hasattr(frame, "to_csv") or not hasattr(frame, "columns"):
        return False
    header = [str(label) for label in frame.columns]
    square = len(frame) == len(header) and {"start", "end"} & set(header)  # as likely to be states as headings
    if not options.columns and (square or not set(frame.columns).isdisjoint(frame.index)):
        return False
    first = frame.head(len(header) + 1).to_numpy()  # enough to tell whether it is square
    below = [Line(i, list(map(str, row)), len(row)) for i, row in enumerate(first)]
    return edges.heads_moves(Line(0, header, len(header)), below, options)


def _framed(frame: Any) -> Matrix:
    """Return the matrix in a frame. A missing value is an empty cell, as it is once the frame is saved."""
    if not all(frame.shape):
        raise ChainError("The matrix has no rows.")
    if hasattr(frame, "set_index") and _is_default(frame.index) and _begins_with_labels(frame):
        first = frame.columns[0]
        frame = frame.set_index(first).rename_axis(None if str(first).startswith("Unnamed") else first)
    index = getattr(frame, "index", range(len(frame)))
    down, across = list(index), list(frame.columns)
    values = frame.to_numpy()
    filled = ~frame.isna().to_numpy() if hasattr(frame, "isna") else np.ones(frame.shape, bool)
    cells = [{j: row[j] for j in np.flatnonzero(there).tolist()} for row, there in zip(values, filled, strict=True)]
    bare_down, bare_across = _is_default(index), _is_default(frame.columns)
    if set(map(spelling, down)) == set(map(spelling, across)) or not (bare_down or bare_across):
        return Matrix(down, across, cells, corner=_corner(index, frame.columns))
    _refuse_oblong(len(down), [len(across)])
    return Matrix(None if bare_down else down, None if bare_across else across, cells)


def _corner(index: Any, columns: Any) -> str:
    """Return the names of the axes, as the corner of a table would show them."""
    down, across = getattr(index, "name", None), getattr(columns, "name", None)
    if down is None:
        return ""
    return str(down) if across is None else f"{down}\\{across}"


def _is_default(axis: Any) -> bool:
    """Tell whether an axis has the numbering that pandas gives in place of labels."""
    return getattr(axis, "name", None) is None and (getattr(axis, "start", 1), getattr(axis, "step", 0)) == (0, 1)


def _begins_with_labels(frame: Any) -> bool:
    """Tell whether a frame's first column holds the labels, as after `read_csv` with no `index_col`."""
    first, (corner, *others) = list(frame.iloc[:, 0]), frame.columns
    if not isinstance(corner, str) or len(set(map(spelling, first))) < len(first):
        return False
    shared = [label for label in first if spelling(label) in others]
    if len(first) == len(frame.columns):  # it is square as it stands
        return any(isinstance(label, str) for label in shared) and corner not in first
    return bool(shared) or corner.startswith("Unnamed")


def _is_position(start: Any, matrix: Matrix, labels: Set[Hashable]) -> bool:
    """Tell whether the start counts rows from 0. Where it is the label of another row, the label wins."""
    if not isinstance(start, Integral) or not 0 <= int(start) < len(matrix.rows):
        return False
    return start not in labels or (matrix.down is not None and matrix.down[int(start)] == start)


def _numbered(draft: Draft, starts: list[int]) -> Draft:
    """Return the draft with positions for states and an event for each label, to suit a start given by position."""
    names = [state_name(state) for state in draft.rows]
    for start in starts:
        if str(start) in names and names[start] != str(start):
            raise ChainError(
                f"The start {start} may be the row labelled '{start}', or the row at that position, which is "
                f"labelled {quoted(names[start])}. Give the label as text."
            )
    return replace(draft.renamed(range(len(names))), labels={name: [i] for i, name in enumerate(names)})


def _renamed(draft: Draft, names: list[Hashable]) -> Draft:
    """Return the draft with the names that `states` gives. The frame's own labels rename nothing."""
    labels = list(draft.rows)
    if names == labels[: len(names)] and len(names) >= len(labels) - len(draft.assumed_endings):
        return draft
    if len(names) != len(labels):
        raise ChainError(f"The frame has the states {listed(labels)}, but {len(names)} are named. Leave `states` out.")
    if set(names) != set(labels) or labels == list(range(len(labels))):
        return draft.renamed(names)
    if draft.assumed_endings:
        return replace(draft, rows={name: draft.rows[name] for name in names})
    raise ChainError(
        f"`states` lists the frame's labels in another order, so it may rename the rows {listed(labels)} or "
        "reorder them. Leave it out to go by the labels, or pass frame.to_numpy() to rename the rows."
    )
