"""The transformations of a table, which give it another ending, another start or a condition."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._model.analysis import Analysis
from chains._model.arguments import exact
from chains._model.table import Cost, DoobTransform, Table
from chains._numbers.ratio import Scalar, divide

IMPOSSIBLE = "The game cannot end in that event, so nothing can be conditioned on it."


def with_opening_costs(table: Table, amounts: Any) -> Table:
    if not isinstance(amounts, Mapping) or not all(isinstance(name, str) for name in amounts):
        raise ChainError(f'Opening costs are written {{"cost name": amount}}, not {quoted(amounts)}.')
    costs = dict(table.costs)
    for name, amount in amounts.items():
        cost = costs.get(name) or Cost(np.zeros(len(table.targets), np.int8), (0,))
        costs[name] = replace(cost, opening=exact(amount, f"The opening cost {name!r} of"))
    return replace(table, costs=costs) if amounts else table


def ending_at(table: Table, ends: np.ndarray) -> Table:
    everything = np.arange(len(table))
    return replace(table.select(everything, ~ends[table.sources], everything), ended=ends)


def charging_moves(table: Table, cost: str) -> np.ndarray:
    """Return the mask of the moves that charge an amount other than 0."""
    amounts, codes = table.costs[cost].amounts, table.costs[cost].codes
    return np.array([bool(amount) for amount in amounts])[codes]


def charging_states(table: Table) -> np.ndarray:
    """Return the mask of the states with a move that charges something."""
    found = np.zeros(len(table), bool)
    for cost in table.costs:
        found[table.sources[charging_moves(table, cost)]] = True
    return found


def starting_at(table: Table, start: Mapping[int, Scalar]) -> Table:
    """Return the table with another start. Opening costs belong to the original start, so they are dropped."""
    return replace(table, start=start, costs={name: replace(c, opening=0) for name, c in table.costs.items()})


def returning_to(table: Table, home: int) -> Table:
    """Return the table that starts in a new copy of `home`, and has `home` itself as its only ending."""
    everything = np.arange(len(table))
    longer = table.select(np.append(everything, home), np.ones(len(table.targets), bool), everything)
    return starting_at(ending_at(longer, np.arange(len(longer)) == home), {len(table): 1})


def conditioned(analysis: Analysis, goals: np.ndarray) -> tuple[Table, np.ndarray]:
    """Return Doob's transform, which weights each move by the chance of the goals after it, and the states kept."""
    table, heights = analysis.table, analysis.chances(goals)
    alive = heights != 0
    start = {i: share * heights[i] for i, share in table.start.items() if alive[i]}
    if not start:
        raise ChainError(IMPOSSIBLE)
    plain, whole = table.doob or table, sum(start.values())
    weighted = replace(
        table,
        weights=table.weights.astype(object) * heights[table.targets],
        totals=table.totals.astype(object) * heights,
        start={i: divide(share, whole) for i, share in start.items()},
        doob=DoobTransform(plain.weights, plain.totals, heights * table.doob.heights if table.doob else heights),
        conditioned=True,
    )
    kept = np.flatnonzero(alive)
    return weighted.select(kept, alive[table.targets], np.cumsum(alive) - 1), kept
