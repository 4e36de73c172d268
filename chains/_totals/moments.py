"""Exact moments of a total, from the first-step equations."""

from functools import cached_property
from math import comb

import numpy as np
import sympy

from chains._base.errors import ChainError
from chains._model.analysis import Analysis
from chains._model.equations import Equations
from chains._model.table import Table
from chains._model.tiny import expected_gain, is_tiny
from chains._numbers.convert import is_negative, to_sympy
from chains._numbers.ratio import Ratio, Scalar
from chains._totals.layered import layered_moment


def runaway(table: Table, name: str | None) -> dict[int, np.ndarray]:
    """Return the trap states in which the total grows for ever: upward at key 1, downward at -1, unknown at 0."""
    trapped = table.trapped
    if name is None or not trapped.any():
        return {1: trapped, -1: trapped & False, 0: trapped & False}
    cost, moves = table.cost(name), table.moves_from(trapped)
    signs = np.array([_sign(amount) for amount in cost.amounts])[cost.codes[moves]]
    origins = table.component[table.sources[moves]]
    up, down = (np.isin(table.component, origins[(signs == s) | (signs == 2)]) for s in (1, -1))
    return {1: up & ~down, -1: down & ~up, 0: up & down}


def _sign(amount: Scalar) -> int:
    """Return the sign of the amount, or 2 where it is not known."""
    if not amount:
        return 0
    return 1 if is_negative(-amount) else -1 if is_negative(amount) else 2 if type(amount) is Ratio else 0


class Moments:
    """The moments of one cost. Each order is solved once, and builds on those below it.

    Results are kept by their order, so threads that work out the same one only store it twice.
    """

    def __init__(self, analysis: Analysis, name: str | None) -> None:
        self.analysis, self.name = analysis, name
        self.cost = analysis.table.cost(name)
        self._vectors: dict[int, np.ndarray] = {}
        self._raw: dict[int, Scalar] = {0: 1}

    @cached_property
    def runaway(self) -> dict[int, np.ndarray]:
        return runaway(self.analysis.table, self.name)

    @cached_property
    def _tiny_mean(self) -> Scalar | None:
        table, amounts = self.analysis.table, self.cost.amounts
        if not is_tiny(table) or Ratio in map(type, amounts):
            return None
        return expected_gain(table, [amounts[code] for code in self.cost.codes.tolist()])

    def infinite(self) -> sympy.Expr | None:
        """Return oo or -oo if the total has a chance of running away."""
        if self._tiny_mean is not None:
            return None
        reachable = self.analysis.table.reachable
        return self._infinity(*(self.runaway[key][reachable].any() for key in (1, -1, 0)))

    def _infinity(self, up: bool, down: bool, unknown: bool) -> sympy.Expr | None:
        if unknown or (up and down):
            raise ChainError(
                f"The total of {self.name!r} is undefined: the game may go on for ever, charging amounts "
                "that are not all of one known sign. Condition on an ending with `given`, or use `until`."
            )
        return sympy.oo if up else -sympy.oo if down else None

    def moment(self, order: int) -> Scalar:
        """Return E[total ** order], where the total is finite."""
        opening = self.cost.opening
        if not opening:
            return self.raw(order)
        return sum(comb(order, k) * opening ** (order - k) * self.raw(k) for k in range(order + 1))

    def raw(self, order: int) -> Scalar:
        """Return a moment of the total without the opening cost."""
        if order == 1 and self._tiny_mean is not None:
            return self._tiny_mean
        if order not in self._raw:
            equations = self.analysis.played
            if (vector := self._vectors.get(order)) is not None:
                self._raw[order] = sum(share * vector[i] for i, share in self.analysis.table.start.items())
            elif order > 1 and (moment := layered_moment(equations, self.cost, order)) is not None:
                self._raw[order] = moment
            else:
                self._raw[order] = equations.from_start(self._side(equations, order))
        return self._raw[order]

    def variance(self) -> Scalar:
        return self.raw(2) - self.raw(1) ** 2

    def vector(self, order: int) -> np.ndarray:
        """Return a moment of what remains to be charged, from each state that the start can reach."""
        equations = self.analysis.played
        if order not in self._vectors:
            self._vectors[order] = equations.from_each(self._side(equations, order))
        return self._vectors[order]

    def _side(self, equations: Equations, order: int) -> np.ndarray:
        return self._right_side(equations, [self.vector(k) for k in range(1, order)])

    def _right_side(self, equations: Equations, lower: list[np.ndarray]) -> np.ndarray:
        """Expand (cost + rest)**order by the binomial theorem, given the rest's lower moments."""
        order = len(lower) + 1
        if self.name is None and not lower:
            return equations.totals
        if self.name is None:  # the rest is the total less 1, which needs no sum over moves
            terms = (comb(order, k) * (-1) ** (order - k + 1) * v[equations.states] for k, v in enumerate(lower, 1))
            return equations.totals.astype(object) * sum(terms, (-1) ** (order + 1))
        amounts = self.cost.of(equations.moves)
        if not lower:
            return equations.side(amounts)
        amounts = amounts.astype(object)
        terms = (comb(order, k) * amounts ** (order - k) * v[equations.targets] for k, v in enumerate(lower, 1))
        return equations.side(sum(terms, amounts**order))

    def by_state(self, variance: bool) -> list[sympy.Expr]:
        """Return the mean or variance of what remains to be charged, from every state."""
        equations = self.analysis.everywhere
        values = equations.from_each(self._right_side(equations, []))
        if variance:
            values = equations.from_each(self._right_side(equations, [values])) - values**2
        reaching = (equations.table.reaching(self.runaway[key]).tolist() for key in (1, -1, 0))
        limits = [self._infinity(*flags) for flags in zip(*reaching, strict=True)]
        return [
            to_sympy(value) if limit is None else limit**2 if variance else limit
            for value, limit in zip(values, limits, strict=True)
        ]
