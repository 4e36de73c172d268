"""Policy iteration on a set of states with loops, when the values of all that follows them are known.

The *leader* is the player who needs play to leave the set. A policy is *proper* if play then leaves it whatever the
other player does. The other player replies as well as possible, the leader switches wherever that is strictly better,
and so on (Hoffman and Karp). A strict switch closes a loop only if the leader gains on it, so a loop that costs nothing
is never entered. Floats run the iteration first, to propose a policy. It ends only in exact arithmetic.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from chains._base.deadline import check_time
from chains._choices.graph import ChoiceGraph
from chains._solvers.block import LARGEST_DENSE
from chains._solvers.matrix import SCIPY_SIZE, Matrix, by_row, entries_of, entry_rows, objects, over_one_denominator
from chains._solvers.substitute import Components
from chains._solvers.system import System

PATIENCE = 12
"""Most iterations are over within so many rounds."""
BOUND_BITS = 100
"""Choices are first compared to so many binary places."""
TOLERANCE = 1e-12
"""Floats switch only for a gain of this share of the value. Anything closer is left to exact arithmetic."""


@dataclass(frozen=True, eq=False)
class Subgame:
    """A part of a game, in which choice c is worth (gains[c] + the sum of its weight * value[target]) / totals[c].

    The graph's last state stands for all that is outside. It has no choices, and its value is already in `gains`.
    """

    graph: ChoiceGraph
    weights: np.ndarray
    totals: np.ndarray
    gains: np.ndarray
    leader: np.ndarray
    maximises: np.ndarray

    def solve(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the best policy and its values, for which every Bellman inequality holds, or raise `GainingLoop`."""
        policy = self._attracted(np.ones(len(self.totals), bool))[1]
        if len(self.totals) > len(policy):
            proposed = self._proposed(policy)
            if not self._trapped(proposed).any():
                policy = proposed
        while True:
            values = self._values(policy)
            switched = self._switched(policy, self._advantages(policy, values), 0)
            if switched is None:
                return policy, values[:-1]
            if (trapped := self._trapped(switched)).any():
                raise GainingLoop(trapped, switched)
            policy = switched

    def _attracted(self, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outside = np.arange(len(self.graph)) == len(self.leader)
        found, policy = self.graph.attractor(outside, np.append(self.leader, False), allowed)
        return found[:-1], policy[:-1]

    def _trapped(self, policy: np.ndarray) -> np.ndarray:
        """Return the states in which play can be kept for ever, if the leader follows the policy."""
        allowed = ~self.leader[self.graph.owners]
        allowed[policy] = True
        return ~self._attracted(allowed)[0]

    def _switched(self, policy: np.ndarray, advantages: np.ndarray, margin: np.ndarray | int) -> np.ndarray | None:
        """Return the next policy, or None if no choice has an advantage beyond the margin."""
        better = advantages > margin
        replies = better & ~self.leader[self.graph.owners]
        return self._taking(policy, replies if replies.any() else better, advantages)

    def _taking(self, policy: np.ndarray, offered: np.ndarray, merits: np.ndarray) -> np.ndarray | None:
        """Return the policy in which each state takes its best offered choice, if any, or None if none is offered."""
        choices = np.flatnonzero(offered)
        if not len(choices):
            return None
        choices = choices[np.argsort(-merits[choices], kind="stable")]
        states, best = np.unique(self.graph.owners[choices], return_index=True)
        policy = policy.copy()
        policy[states] = choices[best]
        return policy

    def _inner_moves(self, policy: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the policy's moves that stay inside, with the state that each leaves and enters."""
        moves, offsets = entries_of(self.graph.offsets, policy)
        inside = self.graph.targets[moves] < len(policy)
        return moves[inside], entry_rows(offsets)[inside], self.graph.targets[moves[inside]]

    def _values(self, policy: np.ndarray) -> np.ndarray:
        moves, rows, columns = self._inner_moves(policy)
        side = self.gains[policy]
        if not side.any():
            return objects([fmpq(0)] * len(self.graph))
        matrix = Matrix.assemble(self.totals[policy], rows, columns, self.weights[moves])
        if len(policy) > LARGEST_DENSE:
            return objects([*System(matrix).values(side), fmpq(0)])
        # The gains may have long denominators that share little, so as few as possible are solved together.
        solution = Components(matrix).solve(side)
        assert solution
        return objects([*solution.values, fmpq(0)])

    def _advantages(self, policy: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return what its player gains by making each choice once in place of the policy's, scaled and rounded up.

        It is 0 or less where there is no gain. Short bounds show that of most choices. The rest are put over one
        denominator, which spares a gcd for every move, but would be far too long if it served all.
        """
        graph = self.graph
        doubtful = self._excess(_rounded_down(values), _rounded_down(self.gains)) + self.totals >= 0
        doubtful[policy] = False
        if not doubtful.any():
            return np.zeros(len(doubtful), np.int64)
        needed = np.zeros(len(graph), bool)
        needed[graph.owners[doubtful]] = needed[graph.targets[doubtful[graph.choices]]] = True
        terms = np.where(np.concatenate((needed, doubtful)), np.concatenate((values, self.gains)), 0)
        tops = over_one_denominator(terms)[0].astype(object)
        return np.where(doubtful, -(-self._excess(tops[: len(graph)], tops[len(graph) :]) // self.totals), 0)

    def _excess(self, values: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Return each choice's advantage times its total. Rounding the arguments down moves it by under total + 1."""
        graph = self.graph
        worths = gains + by_row(np.add, self.weights * values[graph.targets], graph.offsets)
        return self._signed(worths - self.totals * values[graph.owners])

    def _signed(self, excess: np.ndarray) -> np.ndarray:
        return np.negative(excess, out=excess, where=~self.maximises[self.graph.owners])

    @cached_property
    def _chances(self) -> np.ndarray:
        return (self.weights / self.totals[self.graph.choices]).astype(float)

    def _proposed(self, first: np.ndarray) -> np.ndarray:
        """Return the policy at which the iteration in floats comes to rest, or breaks down."""
        graph, seen = self.graph, set[int]()
        try:
            chances, gains = self._chances, (self.gains / self.totals).astype(float)
        except OverflowError:
            return first

        def estimate(policy: np.ndarray) -> np.ndarray:
            moves, rows, columns = self._inner_moves(policy)
            return np.append(_estimate(rows, columns, chances[moves], gains[policy]), 0)

        policy, trial, stride = first, first, 1
        with np.errstate(all="ignore"):
            values = estimate(trial)
            while np.isfinite(values).all() and (key := hash(trial.tobytes())) not in seen:
                check_time()
                seen.add(key)
                policy, terms = trial, chances * values[graph.targets]
                worths = gains + np.bincount(graph.choices, terms)
                margin = TOLERANCE * (np.abs(gains) + np.bincount(graph.choices, np.abs(terms)))
                switched = self._switched(policy, self._signed(worths - worths[policy[graph.owners]]), margin)
                if switched is None:
                    break
                trial, values = switched, estimate(switched)
                bold = self._spread(trial, trial != policy, trial == first, stride) if len(seen) > PATIENCE else None
                if bold is not None:
                    hoped = estimate(bold)
                    if self._is_no_worse(bold != trial, hoped, values) and not self._trapped(bold).any():
                        trial, values, stride = bold, hoped, 2 * stride
                    else:
                        stride = max(stride // 4, 1)
        return policy

    def _spread(self, policy: np.ndarray, front: np.ndarray, unmoved: np.ndarray, stride: int) -> np.ndarray | None:
        """Let some of the states that have not switched yet head for the `front` of those that just have.

        Along a corridor, news of a better way travels one state in a round. A stride that doubles takes it further.
        """
        graph, front = self.graph, np.append(front, False)
        ranks = graph.nearness(front, np.append(unmoved, False), front.sum() * stride)
        own = np.where(front, 0, ranks)[graph.owners][graph.choices]
        nearing = np.bincount(graph.choices, self._chances * ((own > 0) & (ranks[graph.targets] > own)))
        bold = self._taking(policy, nearing > 0, nearing)
        return None if bold is None or (bold == policy).all() else bold

    def _is_no_worse(self, states: np.ndarray, new: np.ndarray, old: np.ndarray) -> bool:
        """Tell whether the new values are no worse than the old for whoever chooses in these states."""
        change = np.where(self.maximises, (new - old)[:-1], (old - new)[:-1])
        return bool((change >= -TOLERANCE * np.abs(old[:-1]))[states].all())


class GainingLoop(Exception):
    """Under the policy, play stays in these states for ever, and the leader gains without bound."""

    def __init__(self, states: np.ndarray, policy: np.ndarray) -> None:
        self.states, self.policy = states, policy


def _rounded_down(values: np.ndarray) -> np.ndarray:
    """Return the values rounded down, in units of 2**-BOUND_BITS."""
    return objects([int((value.numerator << BOUND_BITS) // value.denominator) for value in values.tolist()])


def _estimate(rows: np.ndarray, columns: np.ndarray, chances: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Return the solution of x = gains + P x in floats, which are NaN if the system is singular."""
    size = len(gains)
    try:
        if size <= SCIPY_SIZE:
            moves = np.bincount(rows * size + columns, chances, size * size).reshape(size, size)
            return np.linalg.solve(np.eye(size) - moves, gains)
        from scipy.sparse import csc_array
        from scipy.sparse.linalg import splu

        own = np.arange(size)
        places = np.concatenate((own, rows)), np.concatenate((own, columns))
        return splu(csc_array((np.concatenate((np.ones(size), -chances)), places), (size, size))).solve(gains)
    except (np.linalg.LinAlgError, RuntimeError):
        return np.full(size, np.nan)
