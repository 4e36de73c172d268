"""An unbounded game, with one total and one event singled out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

from chains import ChainError
from chains._numbers.ratio import Scalar


class Unsolved(ChainError):
    """A method does not apply. The message is a sentence that says why."""


class Unplayable(Exception):
    """For these values of the symbol, a chance is negative."""


class Mark(Enum):
    START = "before the first state"
    END = "any ending"


START, END = Mark.START, Mark.END


class RewardedMove(NamedTuple):
    """A move with its charge. `prize` is 1 for a move to END in which the event holds, and otherwise 0."""

    target: Any
    chance: Scalar
    charge: Scalar = 0
    prize: Scalar = 0


@dataclass(frozen=True)
class MomentProblem:
    """A game of which the mean of total**j is asked, counted as 0 unless it ends in the `event`, if there is one.

    `moves` gives a state's moves, or those of START, with their true targets. Like the other two functions, it also
    takes a state that holds the stand-in for a high level.
    """

    moves: Callable[[Hashable], Iterable[RewardedMove]]
    is_over: Callable[[Hashable], bool]
    event: Callable[[Hashable], object] | None = None
    _rows: dict[Hashable, tuple[RewardedMove, ...]] = field(default_factory=dict, init=False)

    def row(self, state: Hashable) -> tuple[RewardedMove, ...]:
        """Return the moves of a state, with every ending as END."""
        if state not in self._rows:
            self._rows[state] = tuple(self._folded(move) for move in self.moves(state))
        return self._rows[state]

    def _folded(self, move: RewardedMove) -> RewardedMove:
        if not self.is_over(move.target):
            return move
        return RewardedMove(
            END, move.chance, move.charge, int(self.event is not None and bool(self.event(move.target)))
        )

    def following(self, state: Hashable) -> list[Hashable]:
        return [move.target for move in self.row(state) if move.target is not END]

    def charging(self, charge: Callable[[Hashable, RewardedMove], Scalar]) -> MomentProblem:
        """Return the same game with another total."""
        return replace(self, moves=lambda state: [m._replace(charge=charge(state, m)) for m in self.moves(state)])


def reaching(
    game: MomentProblem, states: Iterable[Hashable], is_goal: Callable[[RewardedMove], object]
) -> set[Hashable]:
    """Return those of the states from which such a move can be made, without leaving them first."""
    sources: dict[Hashable, list[Hashable]] = {state: [] for state in states}
    found = [state for state in sources if any(map(is_goal, game.row(state)))]
    for state in sources:
        for target in game.following(state):
            sources.get(target, []).append(state)
    seen = set(found)
    for state in found:
        fresh = [source for source in dict.fromkeys(sources[state]) if source not in seen]
        seen.update(fresh)
        found += fresh
    return seen


def closed_classes(
    game: MomentProblem, states: Collection[Hashable], level: Callable[[Hashable], int], low: int, middle: int
) -> list[set[Hashable]]:
    """Return the sets of states that lead to one another and to nothing else, of those that come down to the `low`
    level.

    The `states` must go well beyond the `middle` level. Near their top, one whose way back is cut off would look
    like a way out, so what lies wholly above the middle is ignored.
    """
    import networkx as nx

    known = {END, *states}
    graph = nx.DiGraph((state, move.target) for state in states for move in game.row(state) if move.target in known)
    parts = list(nx.strongly_connected_components(graph))
    graph.remove_nodes_from(state for part in parts if min(map(level, part)) > middle for state in part)
    return [part for part in nx.attracting_components(graph) if END not in part and min(map(level, part)) <= low]
