"""Rewrite a game so that a reward becomes one of its costs, to which everything else applies."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from chains._base.errors import ChainError
from chains._model.model import Model
from chains._model.naming import Leaving, Record
from chains._model.product import product_chain, with_free_moves, with_trap_loops
from chains._model.table import Cost, Table
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Ratio, Scalar
from chains._solvers.matrix import objects, packed
from chains._totals.reward import Charged, Observed, Reward

_TOO_MANY = (
    "The record so far must be kept in the state, which makes {limit}. Ask for the chance of passing one level, "
    "with chain.until(passed).probability(passed)."
)


@dataclass(frozen=True, eq=False)
class Priced:
    """A game in which the reward is the model's only cost, plus closing[i] for coming to rest in state i.

    State i stands for the original's seen[i].
    """

    model: Model
    name: str
    closing: np.ndarray
    seen: np.ndarray

    @property
    def cost(self) -> Cost:
        return self.model.table.costs[self.name]

    def settled(self) -> Model:
        """Return the model with the closing amounts charged by the moves that bring the game to rest."""
        if not self.closing.any():
            return self.model
        naming, table, closing = self.model.naming, self.model.table, self.closing
        if idle := [i for i in table.start if closing[i] and not table.transient[i]]:
            # A game that starts at rest needs a move that can charge.
            before = {i: len(table) + k for k, i in enumerate(idle)}
            table = with_free_moves(table, np.array(list(before.values())), np.array(idle))
            table = replace(table, start={before.get(i, i): share for i, share in table.start.items()})
            naming = replace(naming, states=(*naming.states, *(Leaving(naming.states[i]) for i in idle)))
        last = table.transient[table.sources] & ~table.transient[table.targets]
        codes = np.where(last, table.targets, len(closing))
        cost = _added(table.costs[self.name], Cost(codes, (*packed(closing.tolist()).tolist(), 0)), 1)
        return _recharged(self.model, Model(naming, replace(table, costs={self.name: cost}), self.model.origin))


def priced(model: Model, reward: Reward, horizon: int | None = None, everywhere: bool = False) -> Priced:
    """Return the game with the reward as its cost. If played from `everywhere`, the original's states come first."""
    naming, table = model.naming, with_trap_loops(model.table)
    table = replace(table, costs={reward.name: _cost(table, reward)})
    seen, closing = np.arange(len(table)), np.zeros(len(table), object)
    for term, factor in reward.factors.items():
        if not isinstance(term, Observed):
            continue
        values = term.values[seen]
        if term.kind != "final":
            levels = _ordered(values.tolist(), term)
            seeds = range(len(model.table)) if everywhere else table.start
            table, inner, records = _with_record(table, values, levels, seeds, horizon)
            shown = [to_sympy(level) for level in levels]
            naming = naming.product(inner.tolist(), [(term.kind, shown[k]) for k in records], Record.of)
            seen, closing, values = seen[inner], closing[inner], objects(levels)[records]
        closing = closing + values * factor
    return Priced(_recharged(model, Model(naming, table, model.origin)), reward.name, closing, seen)


def _recharged(old: Model, new: Model) -> Model:
    """Return the new model, which shares the old one's linear systems if only costs have changed."""
    return old.charging(new.table.costs) if new.table.targets is old.table.targets else new


def _with_record(
    table: Table, values: np.ndarray, levels: list[Scalar], seeds: Iterable[int], horizon: int | None
) -> tuple[Table, np.ndarray, np.ndarray]:
    rank = {level: k for k, level in enumerate(levels)}
    ranks = [rank[value] for value in values.tolist()]
    return product_chain(table, lambda record, state: max(record, ranks[state]), seeds, horizon, _TOO_MANY)


def _ordered(values: list[Scalar], term: Observed) -> list[Scalar]:
    """Return the distinct values, each a new record after those before it."""
    distinct = list(set(values))
    if Ratio not in map(type, distinct):
        return sorted(distinct, reverse=term.kind == "lowest")  # type: ignore[type-var]
    try:
        return sorted(distinct, key=to_sympy, reverse=term.kind == "lowest")
    except TypeError:
        raise ChainError(f"The {term.name} depends on the symbols in those values. Give numbers instead.") from None


def _cost(table: Table, reward: Reward) -> Cost:
    total = Cost(np.zeros(len(table.targets), np.int8), (0,), reward.constant)
    for term, factor in reward.factors.items():
        if isinstance(term, Charged):
            steps = Cost(table.ended[table.sources].astype(np.int8), (1, 0))
            total = _added(total, steps if term.cost is None else table.costs[term.cost], factor)
    return total


def _added(cost: Cost, other: Cost, factor: Scalar) -> Cost:
    width = len(other.amounts)
    pairs, codes = np.unique(cost.codes.astype(np.int64) * width + other.codes, return_inverse=True)
    amounts = [cost.amounts[pair // width] + factor * other.amounts[pair % width] for pair in pairs.tolist()]
    return Cost(codes, (*amounts, 0), cost.opening + factor * other.opening)
