"""Higher moments of a large game without cycles, for which no state's value is ever made into a fraction."""

import math

import numpy as np

from chains._model.equations import Equations
from chains._model.table import Cost
from chains._numbers.ratio import Scalar, divide
from chains._solvers.matrix import SMALL_INTEGER, has_symbols, largest, over_one_denominator, packed


def layered_moment(equations: Equations, cost: Cost, order: int) -> Scalar | None:
    """Return a moment without the opening cost, or None unless the game comes in layers with short amounts."""
    if not equations.is_layered or has_symbols(amounts := packed(cost.amounts)):
        return None
    amounts, unit = over_one_denominator(amounts)
    if (largest(amounts) + 1) ** order * largest(equations.totals) >= SMALL_INTEGER:
        return None
    charges = amounts[cost.codes[equations.moves]]
    moment = _short_moment(equations, charges, order)
    moment = equations.moment_from_start(charges, order) if moment is None else moment
    return None if moment is None else divide(moment, unit**order)


def _short_moment(equations: Equations, charges: np.ndarray, order: int) -> Scalar | None:
    """Return a moment found in machine integers, where lower[k] / bottom is the k-th moment from each state."""
    lower, bottom = [np.ones(len(equations.table), np.int64)], 1
    for power in range(1, order + 1):
        if (largest(charges) + 1) ** power * max(map(largest, lower)) * largest(equations.totals) >= SMALL_INTEGER:
            return None
        terms = (math.comb(power, k) * charges ** (power - k) * v[equations.targets] for k, v in enumerate(lower) if k)
        solution = equations.short_from_each(equations.side(sum(terms, charges**power * bottom)))
        if solution is None or (factor := int(solution.bottom)) * max(map(largest, lower)) >= SMALL_INTEGER:
            return None
        lower, bottom = [*(tops * factor for tops in lower), solution.tops], bottom * factor
    return divide(sum(share * lower[-1].item(i) for i, share in equations.table.start.items()), bottom)
