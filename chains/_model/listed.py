"""The building of a table from every state's list of moves."""

from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from chains._base.errors import ChainError
from chains._documents.names import listed, quoted
from chains._model.arguments import hashable
from chains._model.explore import Explored, explore, start_shares


def from_moves(
    moves: Mapping[Hashable, Sequence[tuple]], start: Any, weights: bool = False, ends: Any = None
) -> Explored:
    """Build a table from every state's list of moves. All the states are kept, in order, even those out of reach."""
    for state, _ in start_shares(start, weights):
        if not hashable(state) or state not in moves:
            raise ChainError(f"The start {quoted(state)} is not a state. The states are {listed(moves)}.")
    until = None if ends is None else ends.__contains__
    return explore(start, moves.__getitem__, until, weights, max(len(moves), 1), known=moves)


def with_endings(moves: Mapping[Hashable, Sequence[tuple]], start: Any, weights: bool, ends: Set[Hashable]) -> Explored:
    """Build a table in which an ending keeps its moves if they all lead to itself, for `until` to play."""
    cut = {state for state in ends if any(move[0] != state for move in moves[state])}
    found = from_moves(moves, start, weights, cut)
    ended = np.array([state in ends for state in found.states])
    return replace(found, table=replace(found.table, ended=ended))
