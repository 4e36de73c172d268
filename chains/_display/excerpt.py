"""The choice of the states that a worked solution shows."""

from __future__ import annotations

from typing import Any

import numpy as np

from chains._display.typesetting import Symbols
from chains._model.model import Model
from chains._numbers.ratio import Scalar

WHOLE, CORNER = 10, 6
"""Up to so many transient states everything is shown; beyond, so many rows and columns."""
LAST_ROWS, KEPT_TRAPS = 2, 3


class Excerpt:
    """The reachable states that are shown: `rows` are transient ones, and `exits` are endings and traps."""

    def __init__(self, chain: Model) -> None:
        self._states, self._table = chain.states, chain.table
        table = self._table
        self.inner, self.endings, self.traps = (
            np.flatnonzero(kind & table.reachable).tolist() for kind in (table.transient, table.ended, table.trapped)
        )
        self.abridged = len(self.inner) > WHOLE
        self.starts = list(table.start)[:WHOLE]
        self.rows = self._sorted(self._corner() if self.abridged else self.inner)
        self.moves = {i: self._chances(i) for i in self.rows}
        traps = self.traps[: max(KEPT_TRAPS, WHOLE - len(self.endings))]
        self.exits = [*self._sorted(self.endings[: WHOLE - len(traps)]), *self._sorted(traps)]
        onward = [j for i in self.rows for j in self.onward(i)]
        self.names = Symbols(chain.states, [*self.rows, *self.exits, *self.starts, *onward])

    def _corner(self) -> list[int]:
        """Return the first states, and a few from which the game can end, so that R is not all zeros."""
        table = self._table
        leaving = (table.transient & table.reachable)[table.sources] & ~table.transient[table.targets]
        last = np.unique(table.sources[leaving])[:LAST_ROWS].tolist()
        first = dict.fromkeys([*(i for i in self.starts if table.transient[i]), *self.inner[:WHOLE]])
        return [i for i in first if i not in last][: CORNER - len(last)] + last

    def _sorted(self, numbers: list[int]) -> list[int]:
        """Return numbered states in their own order, and others in the order met."""
        states: list[Any] = [self._states[i] for i in numbers]
        parts = [part for state in states for part in (state if type(state) is tuple else [state])]
        if len(set(map(type, states))) > 1 or any(type(part) is not int for part in parts):
            return numbers
        return [i for _, i in sorted(zip(states, numbers, strict=True))]

    def _chances(self, state: int) -> dict[int, Scalar]:
        chances: dict[int, Scalar] = {}
        for target, chance, _ in self._table.merged_moves(state):
            chances[target] = chances.get(target, 0) + chance
        return chances

    def onward(self, state: int) -> list[int]:
        """Return the transient states that appear in this one's equation, as far as they fit."""
        targets = sorted(j for j in self.moves[state] if self._table.transient[j])
        return self._sorted(targets[: CORNER - 1 if self.abridged else WHOLE])

    def block(self, columns: list[int]) -> list[list[Scalar]]:
        return [[self.moves[i].get(j, 0) for j in columns] for i in self.rows]
