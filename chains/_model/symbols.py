"""Chains whose probabilities or costs hold symbols."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import sympy

from chains._base.errors import ChainError, refuse_unknown
from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._model.arguments import exact
from chains._model.listed import with_endings
from chains._model.table import Cost, Table
from chains._numbers.convert import is_negative, to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar, symbols_of

SOLVED_CONDITIONS, SOLVED_DEGREE = 12, 2


def _symbolic_chances(table: Table) -> set[Ratio]:
    if not table.symbolic:
        return set()
    chances = [*table.probabilities(table.moves_from(~table.ended)), *table.start.values()]
    return {chance for chance in chances if type(chance) is Ratio}


def ratios(table: Table) -> set[Ratio]:
    """Return every weight, share and amount that holds a symbol."""
    values = [*table.start.values(), *(table.weights.tolist() if table.symbolic else ())]
    values += [amount for cost in table.costs.values() for amount in (*cost.amounts, cost.opening)]
    return {value for value in values if type(value) is Ratio}


def symbol_names(table: Table) -> set[str]:
    atoms = {atom for ratio in ratios(table) for atom in symbols_of(ratio.top)}
    return {symbol.name for atom in atoms for symbol in atom.free_symbols}


def assumptions(table: Table) -> sympy.Basic:
    """Return the condition that every symbolic probability is positive, solved for the symbol where that is simple."""
    chances = [chance for chance in map(to_sympy, _symbolic_chances(table)) if chance.free_symbols]
    symbols = {symbol for chance in chances for symbol in chance.free_symbols}
    if len(symbols) == 1 and len(chances) <= SOLVED_CONDITIONS and all(map(_simple, chances)):
        (symbol,) = symbols
        real = sympy.Dummy(real=True)
        ranges = [sympy.solveset(chance.xreplace({symbol: real}) > 0, real, sympy.Reals) for chance in chances]
        allowed = sympy.Intersection(*ranges)
        if isinstance(allowed, sympy.Interval) and allowed.is_open:
            return sympy.And(
                symbol > allowed.start if allowed.start.is_finite else True,
                symbol < allowed.end if allowed.end.is_finite else True,
            )
    return sympy.And(*(chance > 0 for chance in chances))


def _simple(chance: sympy.Expr) -> bool:
    """Tell whether the factors of a chance have roots that sympy finds quickly and surely."""
    (symbol,) = chance.free_symbols
    powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(chance)]
    return all(
        power.is_Integer
        and abs(power) <= 10 * SOLVED_DEGREE
        and base.is_polynomial(symbol)
        and sympy.degree(base, symbol) <= SOLVED_DEGREE
        for base, power in powers
    )


class SymbolSubstitution:
    """Values for symbols, which are matched by name."""

    def __init__(self, values: Mapping[Any, Any], origin: Table) -> None:
        self._values = {str(s): to_sympy(exact(value, f"For {s}, the value")) for s, value in values.items()}
        self._origin, self._at = origin, cache(self._evaluated)
        refuse_unknown("symbol", self._values, symbol_names(origin))

    def _evaluated(self, value: Ratio) -> sympy.Expr:
        expr = to_sympy(value)
        return expr.xreplace({s: self._values[s.name] for s in expr.free_symbols if s.name in self._values})

    def _value(self, value: Scalar) -> Any:
        return self._at(value) if type(value) is Ratio else value

    def tables(self, table: Table, states: Sequence[Hashable]) -> tuple[Table, Table]:
        """Return the table and its origin, with the values in place."""
        if table is self._origin:
            return (new := self._rebuilt(table, states)), new
        for chance in _symbolic_chances(self._origin):
            name = shortened(formula_text(to_sympy(chance)))
            value = exact(self._at(chance), f"The probability {name} at")
            if is_negative(value):
                raise ChainError(f"Those values make the probability {name} negative.")
            if table.conditioned and not value:
                raise ChainError(
                    f"Those values make the probability {name} zero, which may change what the condition "
                    "means. Substitute before conditioning: chain.subs(...).given(...)."
                )
        return self._rebuilt(table, states), self._rebuilt(self._origin, range(len(self._origin)))

    def _rebuilt(self, table: Table, states: Sequence[Hashable]) -> Table:
        """Build the table again from its moves, since one whose probability becomes 0 may change what can happen."""
        every = np.arange(len(table.targets))
        amounts = {name: list(map(self._value, cost.amounts)) for name, cost in table.costs.items()}
        moves: dict[Hashable, list[tuple]] = {state: [] for state in states}
        for m, chance in enumerate(table.probabilities(every)):
            costs = {name: amounts[name][cost.codes[m]] for name, cost in table.costs.items()}
            moves[states[table.sources[m]]].append((states[table.targets[m]], self._value(chance), costs))
        start = {states[i]: self._value(share) for i, share in table.start.items()}
        new = with_endings(moves, start, False, {states[i] for i in np.flatnonzero(table.ended).tolist()}).table
        free = Cost(np.zeros(len(new.targets), np.int8), (0,))
        charged = {
            name: replace(new.costs.get(name, free), opening=to_scalar(self._value(cost.opening)))
            for name, cost in table.costs.items()
        }
        return replace(new, costs=charged, conditioned=table.conditioned)
