"""Product chains, whose states pair a state of a game with a memory of the past, such as the time or a record."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chains._base.errors import TooLarge
from chains._base.limits import limits_in_force
from chains._base.progress import Progress
from chains._model.guard import CHECK_EVERY
from chains._model.table import Cost, DoobTransform, Table
from chains._solvers.matrix import entries_of, row_offsets


class ProductChain(NamedTuple):
    """A chain whose state i is the original's state seen[i], paired with memory[i]. The seeds come first."""

    table: Table
    seen: np.ndarray
    memory: np.ndarray


def product_chain(
    table: Table, update: Callable[[int, int], int], seeds: Iterable[int], horizon: int | None, refusal: str
) -> ProductChain:
    """Return the product chain whose memory is -1 before the game, and update(memory, state) on arriving in a state.

    States that are first met after `horizon` moves have no moves. The seeds include the starts.
    """
    size, bounds, heads, ended = len(table), table.offsets.tolist(), table.targets.tolist(), table.ended.tolist()
    keys = [update(-1, state) * size + state for state in seeds]
    numbers, offsets, targets = {key: number for number, key in enumerate(keys)}, [0], []
    depth, layer_end, most = 0, len(keys), limits_in_force()
    with Progress("Exploring") as progress:
        for number, key in enumerate(keys):
            if number == layer_end:
                depth, layer_end = depth + 1, len(keys)
            memory, state = divmod(key, size)
            if depth != horizon and not ended[state]:
                for head in heads[bounds[state] : bounds[state + 1]]:
                    targets.append(numbers.setdefault(reached := update(memory, head) * size + head, len(keys)))
                    if targets[-1] == len(keys):
                        keys.append(reached)
            offsets.append(len(targets))
            if number % CHECK_EVERY == 0:
                progress.update(f"{len(keys):,} states")
            if len(keys) > most.states or len(targets) > most.moves:
                passed = f"{most.states:,.0f} states" if len(keys) > most.states else f"{most.moves:,.0f} moves"
                raise TooLarge(refusal.format(limit=f"more than the limit of {passed} (see chains.limits)"))
    memories, seen = np.divmod(np.array(keys), size)
    moves = entries_of(table.offsets, seen[np.diff(offsets) > 0])[0]
    start = {numbers[update(-1, state) * size + state]: share for state, share in table.start.items()}
    product = Table(
        np.array(offsets),
        np.array(targets, np.int64),
        table.weights[moves],
        table.totals[seen],
        table.ended[seen],
        start,
        {name: replace(cost, codes=cost.codes[moves]) for name, cost in table.costs.items()},
        table.doob and DoobTransform(table.doob.weights[moves], table.doob.totals[seen], table.doob.heights[seen]),
        table.conditioned,
    )
    return ProductChain(product, seen, memories)


def with_free_moves(table: Table, sources: np.ndarray, targets: np.ndarray) -> Table:
    """Give each source, which has no move yet and may be a new state, a sure move that charges nothing."""
    if not len(sources):
        return table
    table = table.standalone()
    added = max(0, int(sources.max()) + 1 - len(table))
    totals = np.append(table.totals, np.ones(added, table.totals.dtype))
    rows = np.append(table.sources, sources)
    order = np.argsort(rows, kind="stable")

    def extended(cost: Cost) -> Cost:
        return Cost(np.append(cost.codes, [len(cost.amounts)] * len(sources))[order], (*cost.amounts, 0), cost.opening)

    return replace(
        table,
        offsets=row_offsets(rows, len(totals)),
        targets=np.append(table.targets, targets)[order],
        weights=np.append(table.weights, totals[sources])[order],
        totals=totals,
        ended=np.append(table.ended, np.zeros(added, bool)),
        costs={name: extended(cost) for name, cost in table.costs.items()},
    )


def with_trap_loops(table: Table) -> Table:
    """Give each trap without moves a move to itself, so that time passes there."""
    stuck = np.flatnonzero(~table.ended & (table.offsets[:-1] == table.offsets[1:]))
    return with_free_moves(table, stuck, stuck)
