"""What the players can force, whatever the probabilities are: attractors and end components."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from chains._base.deadline import check_time
from chains._solvers.components import components
from chains._solvers.matrix import entry_rows, row_offsets


@dataclass(frozen=True, eq=False)
class ChoiceGraph:
    """A graph in which state i has the choices groups[i]:groups[i+1], and choice c may lead to
    targets[offsets[c]:offsets[c+1]].

    Sets of states and of choices are masks. A policy is an array that holds a choice for each state.
    """

    groups: np.ndarray
    offsets: np.ndarray
    targets: np.ndarray

    def __len__(self) -> int:
        return len(self.groups) - 1

    @cached_property
    def owners(self) -> np.ndarray:
        """Return the state of each choice."""
        return entry_rows(self.groups)

    @cached_property
    def choices(self) -> np.ndarray:
        """Return the choice of each move."""
        return entry_rows(self.offsets)

    @cached_property
    def component(self) -> np.ndarray:
        return components(self.offsets[self.groups], self.targets)

    @cached_property
    def cyclic(self) -> bool:
        """Tell whether some state can be met twice."""
        return bool((self.component[self.owners[self.choices]] == self.component[self.targets]).any())

    def entering(self, states: np.ndarray) -> np.ndarray:
        """Return the choices that may lead to one of the states."""
        return _marked(self.choices[states[self.targets]], len(self.owners))

    def first_among(self, choices: np.ndarray) -> np.ndarray:
        """Return the policy that takes each state's first choice among these, or else its very first."""
        policy, found = self.groups[:-1].copy(), np.flatnonzero(choices)
        states, firsts = np.unique(self.owners[found], return_index=True)
        policy[states] = found[firsts]
        return policy

    @cached_property
    def _backwards(self) -> tuple[list[int], list[int], list[int]]:
        into = self.choices[np.argsort(self.targets, kind="stable")]
        return row_offsets(self.targets, len(self)).tolist(), into.tolist(), self.owners.tolist()

    def attractor(self, goals: np.ndarray, player: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where the player, who chooses in these states, can force some chance of the goals, and how."""
        check_time()
        bounds, into, owners = self._backwards
        wanted = np.where(player, 1, np.bincount(self.owners[allowed], minlength=len(self)))
        missing, unused = np.where(goals, 0, wanted).tolist(), allowed.tolist()
        policy, found = self.groups[:-1].tolist(), np.flatnonzero(goals).tolist()
        for state in found:
            for choice in into[bounds[state] : bounds[state + 1]]:
                if unused[choice]:
                    unused[choice] = False
                    owner = owners[choice]
                    missing[owner] -= 1
                    if not missing[owner]:
                        policy[owner] = choice
                        found.append(owner)
        return _marked(found, len(self)), np.array(policy)

    def nearness(self, goals: np.ndarray, among: np.ndarray, most: int) -> np.ndarray:
        """Return ranks for the goals and about `most` of these states that lead to them, rising towards the goals.

        Any other state has 0.
        """
        bounds, into, owners = self._backwards
        found, free = np.flatnonzero(goals).tolist(), (among & ~goals).tolist()
        for state in islice(found, most):
            for choice in into[bounds[state] : bounds[state + 1]]:
                if free[owner := owners[choice]]:
                    free[owner] = False
                    found.append(owner)
        ranks = np.zeros(len(self), np.int64)
        ranks[found] = np.arange(len(found), 0, -1)
        return ranks

    def endless(self, ends: np.ndarray, player: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where the player cannot make sure of reaching the ends, and the other's policy that prevents it."""
        lost, policy = np.zeros(len(self), bool), self.groups[:-1].copy()
        # Merely staying saves nobody. Without this, a row of states that may stay would be lost one in each round.
        moving = _marked(self.choices[self.targets != self.owners[self.choices]], len(self.owners))
        while True:
            hopeful = self.attractor(ends, player, ~self.entering(lost) & ~lost[self.owners])[0]
            stuck = ~hopeful & ~lost
            if not stuck.any():
                return lost, policy
            policy[stuck] = self.first_among(~self.entering(hopeful))[stuck]
            lost, towards = self.attractor(~hopeful, ~player, moving)
            policy[lost & hopeful] = towards[lost & hopeful]

    def repeatable(self, allowed: np.ndarray) -> np.ndarray:
        """Return the allowed choices that lie in an end component, where the players can repeat them for ever."""
        nobody, sources = np.zeros(len(self), bool), self.owners[self.choices]
        while True:
            kept = allowed[self.choices]
            label = components(row_offsets(sources[kept], len(self)), self.targets[kept])
            leaving = _marked(self.choices[kept & (label[sources] != label[self.targets])], len(allowed))
            if not leaving.any():
                return allowed & (np.diff(self.offsets) > 0)
            allowed = allowed & ~leaving
            bare = ~_marked(self.owners[allowed], len(self))
            allowed &= ~self.entering(self.attractor(bare, nobody, allowed)[0])


def _marked(members: np.ndarray | list[int], size: int) -> np.ndarray:
    mask = np.zeros(size, bool)
    mask[members] = True
    return mask
