"""A smaller chain to show in place of a large one, where it can be found in a moment."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chains._chain import Chain

QUICK_MOVES, QUICK_SYMBOLIC_MOVES = 60_000, 3000


def quickly_lumped(
    chain: Chain, costs: Iterable[str] | None = None, events: Iterable[Any] | None = None
) -> Chain | None:
    """The lumped chain; None if nothing merges, or if finding out would be slow."""
    table = chain._table
    limit = QUICK_SYMBOLIC_MOVES if table.weights.dtype == object else QUICK_MOVES
    if max(len(table), len(table.targets)) > limit:
        return None
    lumped = chain.lump(costs=costs, events=events)
    return lumped if len(lumped.states) < len(chain.states) else None
