"""Where a game spends its time in the long run. Shares are averages over time, so a period does no harm."""

from dataclasses import replace

import numpy as np

from chains._model.analysis import Analysis
from chains._model.equations import Equations
from chains._model.table import Table
from chains._numbers.ratio import Scalar, balanced_sum, divide


def time_shares(analysis: Analysis) -> np.ndarray:
    """Return for each state the chance of reaching its closed class, times its stationary share there."""
    table, shares = analysis.table, np.zeros(len(analysis.table), object)
    chances: dict[int, Scalar] = {}
    for state, chance in analysis.resting_places().items():
        part = int(table.component[state])
        chances[part] = chances.get(part, 0) + chance
        shares[state] = chance if table.ended[state] else 0
    traps = analysis.traps()
    visits = _visits_between_returns(table, [trap[0] for trap in traps])
    for trap in traps:
        shares[trap] = visits[trap] * divide(chances[table.component[trap[0]]], balanced_sum(visits[trap].tolist()))
    return shares


def _visits_between_returns(table: Table, homes: list[int]) -> np.ndarray:
    """Return the visits between returns to a home in each trap. Stationary shares are in proportion to these."""
    away = table.trapped & table.reachable
    away[homes] = False
    first: dict[int, Scalar] = {}
    for home in homes:
        for target, chance, _ in table.merged_moves(home):
            first[target] = first.get(target, 0) + chance
    visits = Equations(replace(table, start=first), away).visits() if away.any() else np.zeros(len(table), object)
    visits[homes] = 1
    return visits
