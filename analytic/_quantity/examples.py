"""Ask z3 for values of the parameters that meet a condition."""

from collections.abc import Mapping
from functools import lru_cache

import sympy
from sympy.logic.boolalg import Boolean

from analytic._checker.smt import Translation
from analytic._checker.solver import Undecided, solve
from chains import ChainError
from chains._expressions import tree
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import evaluator
from chains._numbers.convert import to_sympy

Example = Mapping[sympy.Symbol, sympy.Rational]


@lru_cache(maxsize=1024)  # an exception is not kept, so neither is an undecided query
def example(condition: Boolean, integers: tuple[sympy.Symbol, ...], reals: tuple[sympy.Symbol, ...]) -> Example | None:
    """Return values at which the condition evaluates to true, or None if there are none, or raise Undecided."""
    translation = Translation([symbol.name for symbol in integers], lambda total: False)
    try:
        translation.add(inert := as_tree(condition))
        unknowns = {symbol: translation.unknowns.get(tree.Name(symbol.name), "") for symbol in (*integers, *reals)}
        if (values := solve(translation.script(), list(unknowns.values()))) is None:
            return None
        found = {symbol: value for symbol, value in zip(unknowns, values, strict=True) if value is not None}
        # z3 knows little of powers and factorials, and may have made them up.
        if len(found) == len(unknowns) and evaluator(inert)({symbol.name: value for symbol, value in found.items()}):
            return {symbol: to_sympy(value) for symbol, value in found.items()}
    except ChainError:
        raise Undecided from None
    raise Undecided
