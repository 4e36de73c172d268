"""A game with choices, as every layer below the public classes sees it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from chains._choices.graph import ChoiceGraph
from chains._documents.names import quoted
from chains._model.model import Model
from chains._model.naming import Naming
from chains._model.table import Cost, Table
from chains._solvers.matrix import row_offsets


@dataclass(frozen=True)
class Choice:
    """An action in a state. It prints so as to follow the word "state" in a message."""

    state: Hashable
    action: Hashable

    def __repr__(self) -> str:
        return f"{quoted(self.state)} by the action {quoted(self.action)}"


@dataclass(frozen=True, eq=False)
class DecisionProcess:
    """A Markov decision process. Its table has a row for each choice, while its targets and its start are states.

    State i has the rows groups[i]:groups[i+1], which `actions` names. A state without actions has one empty row,
    so that any policy picks out the table of a chain. `opponent` marks the states in which the adversary chooses.

    A list of moves that several choices offer is `stored` once, and `shared` then gives each choice's row there.
    """

    naming: Naming
    stored: Table
    groups: np.ndarray
    actions: tuple[Hashable, ...]
    opponent: np.ndarray
    shared: np.ndarray | None = None

    @classmethod
    def of_chain(cls, chain: Model) -> DecisionProcess:
        """Return a chain as a process with one action, 0, in each state."""
        size = len(chain.states)
        return cls(chain.naming, chain.table, np.arange(size + 1), (0,) * size, np.zeros(size, bool))

    def __reduce__(self) -> tuple[type, tuple]:
        return DecisionProcess, (self.naming, self.stored, self.groups, self.actions, self.opponent, self.shared)

    @property
    def states(self) -> Sequence[Hashable]:
        return tuple(self.naming.states)

    @cached_property
    def table(self) -> Table:
        """Return the table with every choice written out, which may be far larger than the stored one."""
        return self.stored if self.shared is None else self.stored.rows(self.shared)

    def row(self, choices: Any) -> Any:
        """Return the stored row of a choice, or of each in an array."""
        return choices if self.shared is None else self.shared[choices]

    def with_table(self, table: Table) -> DecisionProcess:
        return replace(self, stored=table, shared=None)

    @cached_property
    def graph(self) -> ChoiceGraph:
        return ChoiceGraph(self.groups, self.table.offsets, self.table.targets)

    @cached_property
    def ended(self) -> np.ndarray:
        return self.stored.ended[self.row(self.groups[:-1])]

    @cached_property
    def acting(self) -> np.ndarray:
        """Return the mask of the states that have an action. Any other is an ending or a trap."""
        return np.diff(self.stored.offsets)[self.row(self.groups[:-1])] > 0

    @cached_property
    def deciding(self) -> np.ndarray:
        """Return the mask of the states that have several actions."""
        return np.diff(self.groups) > 1

    def choices(self, state: int) -> range:
        return range(self.groups[state], self.groups[state + 1]) if self.acting[state] else range(0)

    def under(self, policy: np.ndarray) -> Model:
        """Return the chain in which each state makes the policy's choice."""
        table = self.stored.rows(self.row(policy))
        return Model(self.naming, table, table)

    def until(self, ends: np.ndarray) -> DecisionProcess:
        owners = self.graph.owners
        kept = ~ends[owners]
        kept[self.groups[:-1]] = True
        ended = self.with_table(replace(self.table, ended=ends[owners]))
        return replace(ended, opponent=self.opponent & ~ends).keeping(kept)

    def with_afterstates(self, name: str | None) -> DecisionProcess:
        """Return the game in which each shared list of moves is the only choice of a new state, which the choices that
        offer it reach for nothing. The old states and choices keep their numbers. The one cost is called "".
        """
        table, cost, rows = self.stored, self.stored.cost(name), self.row(np.arange(self.groups[-1]))
        repeated = np.bincount(rows, minlength=len(table)) > 1
        count = int(repeated.sum())
        ones, nobody, new = np.ones(count, np.int64), np.zeros(count, bool), np.arange(count)
        linked = Table(
            np.append(table.offsets, table.offsets[-1] + 1 + new),
            np.append(table.targets, len(self.opponent) + new),
            np.append(table.weights, ones),
            np.append(table.totals, ones),
            np.append(table.ended, nobody),
            table.start,
            {"": Cost(np.append(cost.codes, ones * len(cost.amounts)), (*cost.amounts, 0))},
        )
        links = np.where(repeated, len(table) - 1 + np.cumsum(repeated), np.arange(len(table)))
        return replace(
            self.with_table(linked.rows(np.append(links[rows], np.flatnonzero(repeated)))),
            groups=np.append(self.groups, len(rows) + 1 + new),
            opponent=np.append(self.opponent, nobody),
        )

    def with_exits(self, choices: np.ndarray) -> tuple[DecisionProcess, np.ndarray]:
        """Return the game with a last state that ends it, and with a free move there beside each of these choices.

        Also return, for each choice of that game but its last, the choice of this game that it stands for.
        """
        table, size = self.table, len(self.graph)
        rows = np.sort(np.concatenate([np.arange(len(table)), choices]))
        is_exit = np.append(False, rows[1:] == rows[:-1])
        wider = table.rows(rows)
        exits = is_exit[wider.sources]
        free = {
            name: Cost(np.where(exits, len(cost.amounts), cost.codes), (*cost.amounts, 0))
            for name, cost in wider.costs.items()
        }
        wider = replace(
            wider,
            offsets=np.append(wider.offsets, wider.offsets[-1]),
            targets=np.where(exits, size, wider.targets),
            totals=np.append(wider.totals, 1),
            ended=np.append(wider.ended, True),
            costs=free,
        )
        groups = row_offsets(np.append(self.graph.owners[rows], size), size + 1)
        return replace(self.with_table(wider), groups=groups, opponent=np.append(self.opponent, False)), rows

    def keeping(self, choices: np.ndarray) -> DecisionProcess:
        """Return the game with only these choices and the states that have one. None may lead to any other state."""
        rows = np.flatnonzero(choices)
        states, owners = np.unique(self.graph.owners[rows], return_inverse=True)
        renumber = np.zeros(len(self.states), np.int64)
        renumber[states] = np.arange(len(states))
        return DecisionProcess(
            self.naming if len(states) == len(self.states) else self.naming.keeping(states.tolist()),
            self.table.select(rows, ~self.table.ended[self.graph.choices], renumber),
            row_offsets(owners, len(states)),
            tuple(self.actions[row] for row in rows.tolist()),
            self.opponent[states],
        )
