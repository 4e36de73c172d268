"""Lumping, which merges states from which the rest of the game looks the same."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._model.colouring import Moves, is_stable, proposed_groups
from chains._model.table import Table
from chains._model.transform import charging_states
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Ratio, Scalar
from chains._solvers.matrix import row_offsets

MANY_MOVES = 5000
"""Fewer are lumped one by one in less time than SciPy takes to import."""

Profile = dict[tuple[int, int], Scalar]
"""The probability of moving to each group at each price, where a price numbers a tuple of costs."""


class Lumping:
    """Two states may share a group if, for every group and price, they move there with equal probability."""

    def __init__(self, table: Table, costs: Sequence[str]) -> None:
        self.table = replace(table, costs={name: table.costs[name] for name in costs})
        self._played = table.moves_from(~table.ended | charging_states(self.table))  # `until` may play an ending's
        amounts = [np.array(numbered(cost.amounts))[cost.codes[self._played]] for cost in self.table.costs.values()]
        self._prices = _combined(amounts) if amounts else np.zeros(len(self._played), np.int64)

    @cached_property
    def _moves(self) -> list[list[tuple[int, int, Scalar]]]:
        """Return the target, the price and the probability of each state's moves."""
        table, played = self.table, self._played
        moves = [*zip(table.targets[played].tolist(), self._prices.tolist(), table.probabilities(played), strict=True)]
        return [moves[first:last] for first, last in pairwise(row_offsets(table.sources[played], len(table)).tolist())]

    def _profile(self, state: int, group: Sequence[int]) -> Profile:
        profile: Profile = {}
        for target, price, chance in self._moves[state]:
            key = (group[target], price)
            profile[key] = profile[key] + chance if key in profile else chance
        return profile

    def coarsest(self, *marks: np.ndarray) -> np.ndarray:
        """Return each state's group, among the fewest groups that keep apart the states that differ in some mark."""
        group, table, played = _combined(marks), self.table, self._played
        if len(played) > MANY_MOVES and object not in (table.weights.dtype, table.totals.dtype):
            moves = Moves(
                table.sources[played], table.targets[played], self._prices, table.weights[played], table.totals
            )
            group = proposed_groups(moves, group)
            if is_stable(moves, group):
                return np.argsort(np.argsort(np.unique(group, return_index=True)[1]))[group]
        return np.array(self._refined(group.tolist()))

    def _refined(self, group: list[int]) -> list[int]:
        """Split the groups until they are stable, looking again only at the states that lead to one that has moved."""
        members: dict[int, set[int]] = defaultdict(set)
        sources: list[set[int]] = [set() for _ in group]
        for state, number in enumerate(group):
            members[number].add(state)
            for target, _, _ in self._moves[state]:
                sources[target].add(state)
        stale = set(range(len(group)))
        while stale:
            parts: dict[int, dict[frozenset, set[int]]] = defaultdict(lambda: defaultdict(set))
            for state in stale:
                profile = self._profile(state, group).items()
                key = frozenset((k, p if type(p) is Ratio else (p.numerator, p.denominator)) for k, p in profile)
                parts[group[state]][key].add(state)
            stale = set()
            for number, pieces in parts.items():
                for piece in _all_but_the_largest(members[number], list(pieces.values())):
                    members[number] -= piece
                    new = len(members)
                    members[new] = piece
                    for state in piece:
                        group[state] = new
                        stale |= sources[state]
        return numbered(group)

    def check(
        self, group: Sequence[int], states: Sequence[Hashable], names: Sequence[Hashable], going_on: np.ndarray
    ) -> None:
        """Refuse a grouping that changes the game, with two states that show it."""
        leaders: dict[int, tuple[int, Profile]] = {}
        for state, number in enumerate(group):
            profile = self._profile(state, group)
            leader, expected = leaders.setdefault(number, (state, profile))
            if self.table.ended[state] != self.table.ended[leader]:
                reason = "only one of them ends the game"
            elif going_on[state] != going_on[leader]:
                reason = "only one of them loops at a cost, and so goes on under a horizon"
            elif profile != expected:
                key = next(k for k in [*expected, *profile] if expected.get(k) != profile.get(k))
                first, second = to_sympy(expected.get(key, 0)), to_sympy(profile.get(key, 0))
                reason = f"they move to the group {quoted(names[key[0]])}{self._price(key[1])} "
                reason += f"with probabilities {first} and {second}"
            else:
                continue
            raise ChainError(
                f"The states {quoted(states[leader])} and {quoted(states[state])} cannot be merged: "
                f"{reason}. Put them in different groups, or call lump() to find a valid grouping."
            )

    def _price(self, price: int) -> str:
        move = self._played[np.argmax(self._prices == price)]
        amounts = [(name, cost.amounts[cost.codes[move]]) for name, cost in self.table.costs.items()]
        return "".join(f", charging {to_sympy(amount)} {name}," for name, amount in amounts)

    def merged(self, group: np.ndarray) -> Table:
        """Return the table in which each group has the row of its first member."""
        leaders = np.unique(group, return_index=True)[1]
        table = self.table.select(leaders, np.ones(len(self.table.targets), bool), group)
        doob = self.table.doob  # worth keeping, for its short weights, if each group has one height
        return table if doob is None or (doob.heights == doob.heights[leaders[group]]).all() else table.standalone()


def numbered(marks: Sequence[Hashable]) -> list[int]:
    """Return a number for each mark, in order of appearance, with equal numbers for equal marks."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(mark, len(numbers)) for mark in marks]


def _combined(marks: Sequence[np.ndarray]) -> np.ndarray:
    """Return a number for each place, which is the same where all the marks are. No mark may be negative."""
    numbers = np.zeros(len(marks[0]), np.int64)
    for mark in filter(np.any, marks):
        numbers = np.unique(numbers * (int(mark.max()) + 1) + mark, return_inverse=True)[1]
    return numbers


def _all_but_the_largest(whole: set[int], pieces: list[set[int]]) -> list[set[int]]:
    """Return the pieces but for the largest, which keeps the work to n log n. States not re-examined are one piece."""
    largest, rest = max(pieces, key=len), len(whole) - sum(map(len, pieces))
    if rest >= len(largest):
        return pieces
    others = [piece for piece in pieces if piece is not largest]
    return [*others, whole.difference(*pieces)] if rest else others
