"""The questions of where a game goes, which do not depend on a cost."""

from functools import cached_property

import numpy as np

from chains._model.equations import Equations
from chains._model.table import Table
from chains._model.tiny import expected_gain, is_tiny
from chains._numbers.ratio import Scalar


class Analysis:
    """A table with its linear systems, which are built once and shared by every question about it."""

    def __init__(self, table: Table, alike: "Analysis | None" = None) -> None:
        """Borrow the systems of `alike`, if it is given, whose table differs only in its costs."""
        self.table, self._alike = table, alike

    @cached_property
    def played(self) -> Equations:
        """Return the equations on the transient states that the start can reach."""
        if self._alike:
            return self._alike.played
        return Equations(self.table, self.table.transient & self.table.reachable)

    @cached_property
    def everywhere(self) -> Equations:
        if self._alike:
            return self._alike.everywhere
        return self.played if self.table.reachable.all() else Equations(self.table, self.table.transient)

    def chance(self, goals: np.ndarray) -> Scalar:
        """Return the probability of coming to rest among the goals, which are endings or traps."""
        table = self.table
        at_once = sum(share for i, share in table.start.items() if goals[i])
        if is_tiny(table) and (later := expected_gain(table, goals[table.targets].tolist())) is not None:
            return at_once + later
        if (goals | table.transient)[table.reachable].all():
            return 1
        return at_once + self.played.from_start(self.played.side(goals[self.played.targets].astype(np.int64)))

    def chances(self, goals: np.ndarray) -> np.ndarray:
        """Return for every state the probability of coming to rest among the goals."""
        equations = self.everywhere
        values = equations.from_each(equations.side(goals[equations.targets].astype(np.int64)))
        values[goals] = 1
        return values

    def traps(self) -> list[list[int]]:
        """Return the closed sets of states, within reach of the start, that do not end the game."""
        found: dict[int, list[int]] = {}
        for i in np.flatnonzero(self.table.trapped & self.table.reachable).tolist():
            found.setdefault(int(self.table.component[i]), []).append(i)
        return list(found.values())

    def resting_places(self) -> dict[int, Scalar]:
        """Return the probability of each ending, and of each state by which a trap is entered."""
        places = np.flatnonzero(self.table.reachable & ~self.table.transient)
        return {int(places[0]): 1} if len(places) == 1 else self.played.arrivals()
