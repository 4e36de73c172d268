"""A game that ends after so many moves at the latest. Time is put into its states only when a question needs it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from chains._base.errors import ChainError, TooLarge, refuse_unknown
from chains._base.limits import limits_in_force
from chains._model import transform
from chains._model.analysis import Analysis
from chains._model.arguments import ending_test, is_written_condition
from chains._model.model import Model
from chains._model.naming import Timed, untimed
from chains._model.product import product_chain, with_trap_loops
from chains._model.propagation import Mass, Propagator, conditioned_mass
from chains._numbers.ratio import Scalar, balanced_sum, divide
from chains._solvers.matrix import entry_rows, row_offsets

SEARCHED_STATES = 5000
"""A game of up to so many states is searched to its end for a name that was not met before the horizon."""
_TOO_LONG = (
    "That question needs a state for each time, which makes {limit}. Ask for endings, probabilities, "
    "visits or the statistics of a total, which need none, or stop the game sooner."
)


@dataclass(frozen=True, eq=False)
class Stopped:
    """The `original` game, cut off after `horizon` moves, and perhaps conditioned on then being among the `goals`.

    If `partial`, the original holds only what so many moves reach, and `whole` may list all the states of the game,
    given a limit on their number. The methods are those of a Model.
    """

    original: Model
    horizon: int
    goals: np.ndarray | None = None
    partial: bool = False
    whole: Callable[[int], Sequence[Hashable]] | None = None

    @classmethod
    def explored(cls, original: Model, horizon: int, whole: Callable[[int], Sequence[Hashable]]) -> Stopped:
        """Return the stopped game of a walk that went no further than the horizon."""
        table = original.table
        if horizon > len(table):  # the walk ran out of states first
            return cls(original, horizon)
        return cls(original, horizon, partial=bool((table.offsets[:-1] == table.offsets[1:]).any()), whole=whole)

    def __reduce__(self) -> tuple[type, tuple[Model, int, np.ndarray | None, bool]]:
        return Stopped, (self.original, self.horizon, self.goals, self.partial)

    @cached_property
    def base(self) -> Model:
        """Return the game that is played until the horizon."""
        return self.original.playing_on

    @property
    def costs(self) -> tuple[str, ...]:
        return self.base.costs

    @property
    def assumptions(self) -> sympy.Basic:
        return self.base.assumptions

    @cached_property
    def _unconditioned(self) -> Mass:
        return conditioned_mass(self.base.table, Propagator.of(self.base.table).after(self.horizon))

    @cached_property
    def last(self) -> np.ndarray:
        """Return the mask of the states of the base in which the game can end."""
        mask = np.zeros(len(self.base.table), bool)
        mask[self._unconditioned.places] = True
        return mask if self.goals is None else mask & self.goals

    def _mass(self, mask: np.ndarray) -> Scalar:
        places, tops, _ = self._unconditioned
        return balanced_sum(tops[mask[places]].tolist())

    @cached_property
    def _whole(self) -> Scalar:
        """Return the denominator of the probabilities."""
        return self._unconditioned.bottom if self.goals is None else self._mass(self.goals)

    def _event(self, event: Any) -> Any:
        """Return the event in a form that may name a state beyond the horizon, which has not been met."""
        if not self.partial or is_written_condition(event) or (isinstance(event, str) and self.base.labels):
            return event
        self._refuse_misspelt(event)
        return ending_test(event) or event

    def _refuse_misspelt(self, event: Any) -> None:
        """Refuse a name that is no state. Only one that has not been met is reason to look beyond the horizon."""
        states = event if isinstance(event, set | list) else [event]
        unmet = [state for state in states if isinstance(state, str) and not self.original.naming.knows(state)]
        if unmet and self._every_state is not None:
            refuse_unknown("state", unmet, [state for state in self._every_state if isinstance(state, str)])

    @cached_property
    def _every_state(self) -> Sequence[Hashable] | None:
        try:
            return None if self.whole is None else self.whole(SEARCHED_STATES)
        except Exception:  # There are too many, or the user's function was not written to go so far.
            return None

    def _quantity(self, quantity: Any) -> Any:
        return quantity if isinstance(quantity, Mapping) else self._event(quantity)

    def start(self) -> dict[Hashable, Scalar]:
        certain = self.goals is None or len(self.base.table.start) == 1
        return self.base.start() if certain else self.unrolled.start()

    def probability(self, event: Any) -> Scalar:
        if _names_a_time(event):
            return self.unrolled.probability(event)
        return divide(self._mass(self.base.naming.mask(self._event(event), self.last)), self._whole)

    def endings(self) -> dict[Hashable, Scalar]:
        pairs = zip(self._unconditioned.places.tolist(), self._unconditioned.tops, strict=True)
        return self.base.by_state((i, divide(top, self._whole)) for i, top in pairs if self.last[i])

    def long_run(self) -> dict[Hashable, Scalar]:
        return dict.fromkeys(map(untimed, self.base.states), 0) | self.endings()

    def average(self, quantity: Any) -> Scalar:
        places, tops, _ = self._unconditioned
        return divide(balanced_sum((self.final_values(quantity)[places] * tops).tolist()), self._whole)

    def final_values(self, quantity: Any) -> np.ndarray:
        return self.base.naming.values(self._quantity(quantity), self.last)

    def values(self, quantity: Any) -> np.ndarray:
        return self.base.values(self._quantity(quantity))

    def visits(self) -> dict[Hashable, Scalar]:
        """Return the expected visits to the original states. A move from each is counted in a second copy of them."""
        table = self.base.table
        if self.goals is not None or table.doob:
            return self.unrolled.visits()
        propagator, size = Propagator.of(with_trap_loops(table)), len(table)
        rows = np.append(entry_rows(propagator.offsets), np.arange(size))
        order = np.argsort(rows, kind="stable")
        counting = Propagator(
            row_offsets(rows, 2 * size),
            np.append(propagator.targets, size + np.arange(size))[order],
            np.append(propagator.weights, propagator.totals)[order],
            np.tile(propagator.totals, 2),
            np.append(propagator.resting, np.ones(size, bool)),
            propagator.start,
        )
        places, tops, bottom = counting.after(self.horizon)
        pairs = zip(places.tolist(), tops, strict=True)
        return self.base.by_state((i - size, divide(top, bottom)) for i, top in pairs if i >= size)

    def given(self, event: Any) -> Model | Stopped:
        if _names_a_time(event):
            return self.unrolled.given(event)
        goals = self.base.naming.mask(self._event(event), self.last)
        if not goals.any():
            raise ChainError(transform.IMPOSSIBLE)
        return replace(self, goals=goals)

    def until(self, event: Any) -> Model | Stopped:
        return self._changed(Model.until, self._event(event))

    def starting_at(self, state: Any) -> Model | Stopped:
        self._refuse_another_start(state)
        return self._changed(Model.starting_at, state)

    def until_return(self, state: Any) -> Model | Stopped:
        self._refuse_another_start(state)
        return self._changed(Model.until_return, state)

    def only_start(self) -> Hashable:
        return self.base.only_start()

    def subs(self, values: Mapping[Any, Any]) -> Model | Stopped:
        return self._changed(Model.subs, values)

    def _changed(self, change: Callable[[Model, Any], Model], argument: Any) -> Model | Stopped:
        """Return the changed game, to which the same horizon applies."""
        if self.goals is not None or _names_a_time(argument):
            return change(self.unrolled, argument)
        return replace(self, original=change(self.original, argument))

    def _refuse_another_start(self, state: Any) -> None:
        starts = list(self.base.start())
        wanted = state if isinstance(state, dict) else [state]
        if self.partial and not all(part in starts or _names_a_time(part) for part in wanted):
            raise ChainError(
                f"This game is known only as far as {self.horizon:,} moves from its start. "
                "Call Chain.explore with the other start."
            )

    @property
    def unrolled(self) -> Model:
        """Return the same game as a plain chain, with the time in its states."""
        return self.unrolling[0]

    @cached_property
    def unrolling(self) -> tuple[Model, np.ndarray]:
        """Return the unrolled chain, and the state of the base behind each of its states."""
        base = with_trap_loops(self.base.table)
        if self.horizon >= (most := limits_in_force().states) and (base.trapped & base.reachable).any():
            raise TooLarge(_TOO_LONG.format(limit=f"more than the limit of {most:,.0f} states"))
        table, seen, times = product_chain(base, lambda time, _: time + 1, base.start, self.horizon, _TOO_LONG)
        table = replace(table, ended=table.ended | (times == self.horizon))
        naming = self.base.naming.product(seen.tolist(), times.tolist(), Timed.of)
        if self.goals is not None:
            table, kept = transform.conditioned(Analysis(table), self.goals[seen] & table.ended)
            naming, seen = naming.keeping(kept.tolist()), seen[kept]
        return Model(naming, table, self.base.origin), seen


def stopped_after(game: Model | Stopped, horizon: int) -> Stopped:
    if isinstance(game, Model):
        return Stopped(game, horizon)
    if horizon >= game.horizon:
        return game
    return replace(game, horizon=horizon) if game.goals is None else Stopped(game.unrolled, horizon)


def _names_a_time(states: Any) -> bool:
    several = isinstance(states, set | frozenset | list | dict)
    return any(isinstance(state, Timed) for state in (states if several else [states]))
