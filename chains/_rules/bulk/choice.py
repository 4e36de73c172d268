"""The choice between plain play and play in bulk.

Both give the same chain. Plain play takes small games, and takes over for symbols, numbers beyond 62 bits, a horizon,
a fault in the rules, or a thin game whose states follow no pattern.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from chains._base.errors import ChainError, TooLarge
from chains._base.limits import Limits, limits, limits_in_force
from chains._expressions.meaning import Values
from chains._model.explore import Explored
from chains._model.model import Model
from chains._model.naming import Naming
from chains._model.rows import UnbalancedRow
from chains._numbers.ratio import Scalar
from chains._rules.bulk.arrays import Unsure
from chains._rules.bulk.moves import BulkRules
from chains._rules.bulk.search import Search
from chains._rules.bulk.states import PackedLabels, PackedStates
from chains._rules.written import Written

FEW_STATES, FEW_MOVES = 1000, 5000
"""Up to here plain play is the faster, so a game is first tried within these limits."""
MOST_CASES = 2**22
"""Of `for_each` in one block."""


class PlainPlay(Protocol):
    """The part of `Play` that play in bulk needs. `Play` itself imports this file."""

    written: Written
    wrap: Callable[[Any], Hashable]

    @property
    def parameters(self) -> Values: ...

    def first(self) -> Hashable: ...

    def opening(self) -> dict[str, Scalar]: ...

    def named(self, state: Any) -> Hashable: ...

    def imbalance(self, state: Any) -> str: ...

    def plain_model(self, max_states: int | None = ...) -> Model: ...


def quickest_model(play: PlainPlay, max_states: int | None) -> Model:
    most = limits_in_force(max_states)
    if most.states > FEW_STATES and most.moves > FEW_MOVES:
        with suppress(TooLarge), limits(states=FEW_STATES, moves=FEW_MOVES):
            return play.plain_model()
        with suppress(Unsure):
            return bulk_model(play, most)
    return play.plain_model(max_states)


def bulk_model(play: PlainPlay, most: Limits) -> Model:
    """Give the same model or refusal as plain play would, or else raise Unsure."""
    written, first, opening = play.written, play.first(), play.opening()
    # Plain play counts the idle cases of a state's ranges against the limit on moves, at every depth.
    rules = BulkRules(written.game, play.parameters, int(min(MOST_CASES, most.moves / 8)))
    search = Search(rules, first, play.wrap)
    search.run(most)
    try:
        table = search.table(written.weights)
    except UnbalancedRow as error:
        raise ChainError(play.imbalance(error.state)) from None
    wrap = (lambda values: play.named(play.wrap(values))) if written.words.values else play.wrap
    states = PackedStates(search.numbering.states.copy(), wrap)
    masks = {name: rules.holds(event, states.columns) for name, event in written.game.events.items()}
    model = Model.of(Explored(states, table), opening_costs=opening)
    return replace(model, naming=Naming(states, PackedLabels(states, masks)))
