"""A chain as every layer below the public classes sees it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._model import grouping, symbols, transform
from chains._model.analysis import Analysis
from chains._model.answers import answer
from chains._model.explore import Explored, start_shares
from chains._model.long_run import time_shares
from chains._model.naming import Naming, untimed
from chains._model.table import Cost, Table
from chains._model.watch import Unplayed, is_usual, note_model
from chains._numbers.ratio import Scalar
from chains._solvers.matrix import dot

QUICKLY_LUMPED_MOVES, QUICKLY_LUMPED_SYMBOLIC_MOVES = 60_000, 3000


@dataclass(frozen=True, eq=False)
class Model:
    """A table of moves with the names of its states.

    `origin` is the table that this one was made from. Its symbolic probabilities are taken to be positive.
    `usual_costs` are known to be charged before the end in other games of the same rules.
    """

    naming: Naming
    table: Table
    origin: Table
    _alike: Analysis | None = field(default=None, repr=False)
    usual_costs: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        note_model(self)

    @classmethod
    def of(
        cls,
        explored: Explored,
        labels: Mapping[str, Iterable[Hashable]] | None = None,
        opening_costs: Mapping[str, Any] | None = None,
    ) -> Model:
        table = transform.with_opening_costs(explored.table, opening_costs or {})
        sets = {name: frozenset(members) for name, members in (labels or {}).items()}
        return cls(Naming(explored.states, sets), table, table)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        # Factorisations do not pickle, and are made again.
        return Model, (self.naming, self.table, self.origin, None, self.usual_costs)

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.table, self._alike)

    @cached_property
    def time_shares(self) -> np.ndarray:
        return time_shares(self.analysis)

    @property
    def unrolled(self) -> Model:
        """Return the game with the time in its states if it has a horizon, which this one has not."""
        return self

    @property
    def base(self) -> Model:
        """Return the game without its horizon, which is this one itself."""
        return self

    @property
    def going_on(self) -> np.ndarray:
        """Return the mask of the endings whose loops charge something. One that `until` named has no loops."""
        table, named = self.table, self.naming.going_on
        looping = table.ended & (np.diff(table.offsets) > 0)
        if not looping.any():
            return looping
        return looping & (transform.charging_states(table) if named is None else [s in named for s in self.states])

    @property
    def playing_on(self) -> Model:
        """Return the game as a horizon and a rate see it, in which a state that only loops goes on charging."""
        if not (going_on := self.going_on).any():
            return self
        return Model(self.naming, replace(self.table, ended=self.table.ended & ~going_on), self.origin)

    def unplayed(self, cost: str) -> list[Hashable]:
        """Return the endings within reach whose loops charge the cost, if nothing but such loops does."""
        table = self.table
        if cost in self.usual_costs or not np.diff(table.offsets)[table.ended].any():
            return []
        payers = table.sources[transform.charging_moves(table, cost)]
        met = payers[table.reachable[payers] & self.going_on[payers]]
        return [self.states[i] for i in met.tolist()] if table.ended[payers].all() else []

    def refuse_unplayed(self, costs: Iterable[str | None]) -> None:
        """Refuse a cost that only the loops of endings charge, since it would come to 0 though it never stops."""
        for cost in costs:
            if cost is not None and not is_usual(cost) and (states := self.unplayed(cost)):
                raise Unplayed(
                    f"{quoted(cost)} is charged only by states that the game cannot leave, as by {quoted(states[0])}. "
                    "If the game ends there, say so with `until`. If it goes on, the total has no bound: ask for its "
                    "rate(), or for its total under `stopped_after`.",
                    cost,
                )

    @cached_property
    def assumptions(self) -> sympy.Basic:
        return symbols.assumptions(self.origin)

    @property
    def states(self) -> Sequence[Hashable]:
        return self.naming.states

    @property
    def labels(self) -> Mapping[str, frozenset]:
        return self.naming.labels

    @property
    def costs(self) -> tuple[str, ...]:
        return tuple(self.table.costs)

    def named(self, mask: np.ndarray) -> tuple[Hashable, ...]:
        return tuple(self.states[i] for i in np.flatnonzero(mask).tolist())

    def moves(self, state: Hashable) -> list[tuple[Hashable, sympy.Expr, dict[str, sympy.Expr]]]:
        return [
            (self.states[target], answer(chance), {name: answer(a) for name, a in costs.items()})
            for target, chance, costs in self.table.merged_moves(self.naming.number(state))
        ]

    def by_state(self, values: Iterable[tuple[int, Scalar]]) -> dict[Hashable, Scalar]:
        """Return the values by the names of their states, added up over the times at which a state is met."""
        sums: dict[Hashable, Scalar] = {}
        for i, value in values:
            state = untimed(self.states[i])
            sums[state] = sums[state] + value if state in sums else value
        return sums

    def start(self) -> dict[Hashable, Scalar]:
        return {self.states[i]: share for i, share in self.table.start.items()}

    def probability(self, event: Any) -> Scalar:
        return self.analysis.chance(self.naming.mask(event, self.table.ended))

    def endings(self) -> dict[Hashable, Scalar]:
        return self.by_state((i, p) for i, p in self.analysis.resting_places().items() if self.table.ended[i])

    def visits(self) -> dict[Hashable, Scalar]:
        values, endless = self.analysis.played.visits(), self.table.trapped & self.table.reachable
        sums = self.by_state((i, values[i]) for i in np.flatnonzero(self.table.transient | endless).tolist())
        return sums | dict.fromkeys(map(untimed, self.named(endless)), sympy.oo)

    def long_run(self) -> dict[Hashable, Scalar]:
        return self.by_state(enumerate(self.time_shares))

    def average(self, quantity: Any) -> Scalar:
        """Return the average of a quantity over time, in the long run."""
        values = self.naming.values(quantity, self.table.reachable & ~self.table.transient)
        return dot(values.tolist(), self.time_shares.tolist())

    def values(self, quantity: Any) -> np.ndarray:
        return self.naming.values(quantity)

    def final_values(self, quantity: Any) -> np.ndarray:
        if traps := self.analysis.traps():
            raise ChainError(
                f"The game may go on for ever, as from {quoted(self.states[traps[0][0]])}, and then has no final "
                "state. Condition on an ending with `given`, or end the game with `until` or `stopped_after`."
            )
        return self.naming.values(quantity, self.table.ended)

    def charging(self, costs: Mapping[str, Cost]) -> Model:
        """Return the same game with other costs."""
        return Model(self.naming, replace(self.table, costs=costs), self.origin, self._alike or self.analysis)

    def until(self, event: Any) -> Model:
        return Model(
            replace(self.naming, assumed_endings=()),
            transform.ending_at(self.table, self.naming.mask(event)),
            self.origin,
        )

    def starting_at(self, state: Any) -> Model:
        start: dict[int, Scalar] = {}
        for name, share in start_shares(state):
            number = self.naming.number(name)
            start[number] = start.get(number, 0) + share
        return Model(replace(self.naming, assumed_start=False), transform.starting_at(self.table, start), self.origin)

    def only_start(self) -> Hashable:
        if len(self.table.start) > 1:
            raise ChainError("The game has several starts. Name the state to return to.")
        return self.naming.members(self.states[next(iter(self.table.start))])[0]

    def until_return(self, state: Hashable) -> Model:
        home = self.naming.number(state)
        if self.table.ended[home]:
            raise ChainError("The game ends in that state, so it has no moves by which to return.")
        return Model(self.naming.leaving(home), transform.returning_to(self.table, home), self.origin)

    def subs(self, values: Mapping[Any, Any]) -> Model:
        return Model(self.naming, *symbols.SymbolSubstitution(values, self.origin).tables(self.table, self.states))

    def given(self, event: Any) -> Model:
        table, kept = transform.conditioned(self.analysis, self.naming.mask(event, self.table.ended))
        return replace(self, naming=self.naming.keeping(kept.tolist()), table=table, _alike=None)

    def lumped(self, by: Any, costs: Iterable[str], events: Iterable[Any] | None) -> Model:
        return Model(
            *grouping.lump(self.naming, self.table, by, list(costs), events, self.going_on),
            self.origin,
            None,
            self.usual_costs,
        )

    def quickly_lumped(self, costs: Iterable[str], events: Iterable[Any] | None = None) -> Model | None:
        """Return a smaller chain to show in place of this one, or None if nothing merges or finding out is slow."""
        limit = QUICKLY_LUMPED_SYMBOLIC_MOVES if self.table.weights.dtype == object else QUICKLY_LUMPED_MOVES
        if max(len(self.table), len(self.table.targets)) > limit:
            return None
        lumped = self.lumped(None, costs, events)
        return lumped if len(lumped.states) < len(self.states) else None
