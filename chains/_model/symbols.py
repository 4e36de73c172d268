"""Chains whose probabilities or costs hold symbols."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy

from chains._errors import ChainError, unknown_name
from chains._exact.convert import to_scalar, to_sympy
from chains._exact.ratio import Ratio, Scalar
from chains._model.sources import from_moves
from chains._model.table import Cost, Table


def _chances(table: Table) -> list[Scalar]:
    return [*table.probabilities(table.moves_from(~table.ended)), *table.start.values()]


def assumptions(table: Table) -> sympy.Basic:
    """Every symbolic probability is positive; solved for the symbol where there is only one."""
    chances = {to_sympy(p) for p in _chances(table) if type(p) is Ratio} if table.symbolic else set()
    conditions = [chance > 0 for chance in sorted(chances, key=str) if chance.free_symbols]
    symbols = {symbol for chance in chances for symbol in chance.free_symbols}
    if len(symbols) == 1 and len(conditions) <= 12 and all(c.is_rational_function() for c in chances):
        (symbol,) = symbols
        real = sympy.Dummy(real=True)
        ranges = [sympy.solveset(c.subs(symbol, real), real, sympy.Reals) for c in conditions]
        allowed = sympy.Intersection(*ranges)
        if isinstance(allowed, sympy.Interval) and allowed.is_open:
            return sympy.And(
                symbol > allowed.start if allowed.start.is_finite else True,
                symbol < allowed.end if allowed.end.is_finite else True,
            )
    return sympy.And(*conditions)


def substituted(table: Table, states: Sequence[Hashable], values: Mapping[str, Any]) -> Table:
    """Rebuilt from its moves, since one whose probability becomes 0 may change what can happen."""
    if table.tilt:
        raise ChainError("Substitute before conditioning: chain.subs(...).given(...).")
    exact = {name: to_sympy(to_scalar(value)) for name, value in values.items()}
    met: set[str] = set()

    def at(value: Scalar) -> Scalar:
        if type(value) is not Ratio:
            return value
        expr = to_sympy(value)
        met.update(symbol.name for symbol in expr.free_symbols)
        return expr.xreplace({s: exact[s.name] for s in expr.free_symbols if s.name in exact})

    def moves(i: int) -> list[tuple]:
        return [
            (states[j], at(p), {k: at(a) for k, a in costs.items()}) for j, p, costs in table.merged_moves(i)
        ]

    start = {states[i]: at(share) for i, share in table.start.items()}
    ends = {state for state, over in zip(states, table.ended, strict=True) if over}
    new = from_moves({state: moves(i) for i, state in enumerate(states)}, start, ends=ends).table
    free = Cost(new.targets * 0, (0,))
    costs = {
        k: replace(new.costs.get(k, free), opening=to_scalar(at(c.opening))) for k, c in table.costs.items()
    }
    for name in exact.keys() - met:
        raise unknown_name("symbol", name, met)
    return replace(new, costs=costs)
