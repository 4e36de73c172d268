"""Tables from matrices and graphs."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import sympy

from chains._errors import ChainError
from chains._exact.convert import to_scalar
from chains._model.explore import Explored, explore, start_shares
from chains._model.rows import UnbalancedRow
from chains._text.names import listed, quoted


def from_moves(
    moves: Mapping[Hashable, Sequence[tuple]], start: Any, weights: bool = False, ends: Any = None
) -> Explored:
    """From every state's list of moves. All the states are kept, in order, even those out of reach."""
    for state, _ in start_shares(start, weights):
        if not isinstance(state, Hashable) or state not in moves:
            raise ChainError(f"The start {quoted(state)} is not a state. The states are {listed(moves)}.")
    until = None if ends is None else ends.__contains__
    return explore(start, moves.__getitem__, until, weights, max(len(moves), 1), known=moves)


def from_matrix(rows: Any, start: Any, states: Sequence[Hashable] | None, weights: bool) -> Explored:
    cells = _cells(rows)
    names = _names(states, len(cells))
    moves = {name: [(names[j], cell) for j, cell in row] for name, row in zip(names, cells, strict=True)}
    try:
        return from_moves(moves, start, weights)
    except UnbalancedRow as error:
        if _columns_sum_to_one(cells):
            error.args = (
                f"The row of state {quoted(error.state)} does not sum to 1, but the columns sum to 1. "
                "Transpose the matrix: row i holds the probabilities of the moves from state i.",
            )
        raise


def _cells(rows: Any) -> list[list[tuple[int, Any]]]:
    """Each row as (column, cell) pairs."""
    if hasattr(rows, "tolil") and rows.shape[0] == rows.shape[1]:
        lists = rows.tolil()
        return [list(zip(*row, strict=True)) for row in zip(lists.rows, lists.data, strict=True)]
    if hasattr(rows, "to_numpy"):
        rows = rows.to_numpy()
    try:
        grid = [list(row) for row in (rows.tolist() if isinstance(rows, sympy.MatrixBase) else rows)]
    except TypeError:
        raise ChainError("A matrix is a list of rows, each a list of probabilities.") from None
    if not grid:
        raise ChainError("The matrix has no rows.")
    for number, row in enumerate(grid):
        if len(row) != len(grid):
            raise ChainError(
                f"The matrix has {len(grid)} rows, but row {number} has {len(row)} entries. It must be square."
            )
    return [list(enumerate(row)) for row in grid]


def _names(states: Sequence[Hashable] | None, size: int) -> list[Hashable]:
    names = list(range(size) if states is None else states)
    if len(names) != size:
        raise ChainError(f"The matrix has {size} rows, but {len(names)} states are named.")
    seen = set()
    for name in names:
        if not isinstance(name, Hashable) or name in seen:
            raise ChainError(f"The state {quoted(name)} is named twice or is not hashable.")
        seen.add(name)
    return names


def _columns_sum_to_one(cells: list[list[tuple[int, Any]]]) -> bool:
    sums = [0] * len(cells)
    for row in cells:
        for j, cell in row:
            sums[j] += to_scalar(cell)
    return any(sums) and all(total in (0, 1) for total in sums)


def from_graph(graph: Any, start: Any, weights: bool) -> Explored:
    if start is None:
        if "start" not in graph.graph:
            raise ChainError("Say where the game starts: from_networkx(graph, start=...).")
        start = graph.graph["start"]
    bare = not any("probability" in data or "weight" in data for _, _, data in graph.edges(data=True))
    moves = {node: list(_edge_moves(graph, node, bare)) for node in graph}
    marks = dict(graph.nodes(data="ending"))
    ends = None if set(marks.values()) <= {None} else {node for node, mark in marks.items() if mark}
    return from_moves(moves, start, weights or bare, ends)


def _edge_moves(graph: Any, node: Hashable, bare: bool) -> Iterator[tuple]:
    for _, target, data in graph.edges(node, data=True):
        chance = 1 if bare else data.get("probability", data.get("weight"))
        if chance is None:
            raise ChainError(
                f"The edge from {quoted(node)} to {quoted(target)} needs a 'probability' attribute."
            )
        yield target, chance, data.get("costs")
