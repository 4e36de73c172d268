"""The reading of a number or a condition that a user gives as text, as a Python number or in sympy."""

import re
from collections.abc import Collection
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from chains._base.errors import ChainError, refuse_unknown
from chains._documents.names import quoted
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import evaluator
from chains._expressions.parser import condition_tree, number_tree
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.sympy_functions import Remainder


def read_quantity_tree(value: Any, names: Collection[str]) -> Expr:
    """Read a value that may be a number or a condition."""
    if isinstance(value, Boolean) and not isinstance(value, sympy.Expr):
        return read_condition_tree(value, names)
    if isinstance(value, str):
        try:
            return read_condition_tree(value, names)
        except ChainError:
            if re.search("[<>=]", value) and not re.search(r"\bif\b", value):
                raise
    return read_number_tree(value, names)


def read_number_tree(value: Any, names: Collection[str]) -> Expr:
    """Read text, a number or sympy as a tree that can be evaluated in rational arithmetic."""
    if isinstance(value, bool) or (isinstance(value, sympy.Basic) and not isinstance(value, sympy.Expr)):
        raise ChainError("a number is expected, not a condition")
    if isinstance(value, str):
        return require_rational(number_tree(value, names))
    return require_rational(_tree(value if isinstance(value, sympy.Basic) else to_sympy(to_scalar(value)), names))


def read_condition_tree(value: Any, names: Collection[str]) -> Expr:
    if isinstance(value, bool):
        # With sympy symbols, k == n is Python's False long before it gets here.
        raise ChainError(f'{value} is not a condition. Write it as text, such as "k == n", or use sympy.Eq')
    if not isinstance(value, str | Boolean) or isinstance(value, sympy.Expr):
        raise ChainError(f'a condition is expected, such as "k == n", not {quoted(value)}')
    return require_rational(condition_tree(value, names) if isinstance(value, str) else _tree(value, names))


def read_number(value: Any, names: Collection[str]) -> sympy.Expr:
    return as_sympy(read_number_tree(value, names))


def read_condition(value: Any, names: Collection[str]) -> Boolean:
    return as_sympy(read_condition_tree(value, names))


def _tree(expr: sympy.Basic, names: Collection[str]) -> Expr:
    """Return the tree of a user's expression. Only a float is reason to rebuild it, which lets sympy rewrite it."""
    refuse_unknown("name", sorted(symbol.name for symbol in expr.free_symbols), names)
    if expr.has(sympy.zoo, sympy.nan):
        raise ChainError("a part of this has no value")
    return as_tree(plain(expr, names) if expr.has(sympy.Float) else expr)


def plain(expr: sympy.Basic, names: Collection[str]) -> Any:
    """Return a user's sympy expression, with symbols matched by name and floats made exact."""
    refuse_unknown("name", sorted(symbol.name for symbol in expr.free_symbols), names)
    swaps = {symbol: sympy.Symbol(symbol.name) for symbol in expr.atoms(sympy.Symbol) if not symbol.is_Dummy}
    swaps |= {number: to_sympy(to_scalar(number)) for number in expr.atoms(sympy.Float)}
    return expr.xreplace({old: new for old, new in swaps.items() if old != new}).replace(sympy.Mod, Remainder)


def require_rational(expr: Expr) -> Expr:
    """Return the expression, which is refused unless rational arithmetic can evaluate it."""
    evaluator(expr)
    return expr
