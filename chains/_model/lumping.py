"""Lumping, which merges states from which the rest of the game looks the same."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._model.table import Table
from chains._model.transform import charging_states
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Ratio, Scalar

Profile = dict[tuple[int, int], Scalar]
"""The probability of moving to each group at each price, where a price numbers a tuple of costs."""


class Lumping:
    """Two states may share a group if, for every group and price, they move there with equal probability."""

    def __init__(self, table: Table, costs: Sequence[str]) -> None:
        self.table = replace(table, costs={name: table.costs[name] for name in costs})
        moves = table.moves_from(~table.ended | charging_states(self.table))  # `until` may play an ending's moves
        amounts = [table.costs[name].of(moves).tolist() for name in costs]
        self._prices: dict[tuple, int] = {}
        prices = [self._prices.setdefault(tuple(a[m] for a in amounts), len(self._prices)) for m in range(len(moves))]
        self._moves: list[list[tuple[int, int, Scalar]]] = [[] for _ in range(len(table))]
        self._sources: list[set[int]] = [set() for _ in range(len(table))]
        ends = zip(table.sources[moves].tolist(), table.targets[moves].tolist(), strict=True)
        for (source, target), price, chance in zip(ends, prices, table.probabilities(moves), strict=True):
            self._moves[source].append((target, price, chance))
            self._sources[target].add(source)

    def _profile(self, state: int, group: Sequence[int]) -> Profile:
        profile: Profile = {}
        for target, price, chance in self._moves[state]:
            key = (group[target], price)
            profile[key] = profile[key] + chance if key in profile else chance
        return profile

    def coarsest(self, marks: Sequence[Hashable]) -> list[int]:
        """Return each state's group, among the fewest groups that keep differently marked states apart."""
        group = numbered(marks)
        members: dict[int, set[int]] = defaultdict(set)
        for state, number in enumerate(group):
            members[number].add(state)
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
                        stale |= self._sources[state]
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
        amounts = zip(self.table.costs, list(self._prices)[price], strict=True)
        return "".join(f", charging {to_sympy(amount)} {name}," for name, amount in amounts)

    def merged(self, group: Sequence[int]) -> Table:
        """Return the table in which each group has the row of its first member."""
        leaders = np.unique(group, return_index=True)[1]
        table = self.table.select(leaders, np.ones(len(self.table.targets), bool), np.array(group))
        doob = self.table.doob  # worth keeping, for its short weights, if each group has one height
        return table if doob is None or (doob.heights == doob.heights[leaders[group]]).all() else table.standalone()


def numbered(marks: Sequence[Hashable]) -> list[int]:
    """Return a number for each mark, in order of appearance, with equal numbers for equal marks."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(mark, len(numbers)) for mark in marks]


def _all_but_the_largest(whole: set[int], pieces: list[set[int]]) -> list[set[int]]:
    """Return the pieces but for the largest, which keeps the work to n log n. States not re-examined are one piece."""
    largest, rest = max(pieces, key=len), len(whole) - sum(map(len, pieces))
    if rest >= len(largest):
        return pieces
    others = [piece for piece in pieces if piece is not largest]
    return [*others, whole.difference(*pieces)] if rest else others
