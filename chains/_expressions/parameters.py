"""The values of a puzzle's parameters: how they are given, tested and worded."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy

from chains._base.errors import ChainError, refuse_unknown
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import Values, evaluator
from chains._expressions.tree import And, Expr, Or
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Ratio


def by_name(kinds: Mapping[str, str], arguments: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values given for parameters. By position the integers come first; only real ones may be left out."""
    names = sorted(kinds, key=lambda name: kinds[name] == "real")
    if len(arguments) > len(names) or named.keys() & names[: len(arguments)]:
        raise ChainError(f"Give one value for each parameter: {', '.join(names) or 'there are none'}.")
    given = {**dict(zip(names, arguments, strict=False)), **named}
    refuse_unknown("parameter", given, names)
    if missing := [name for name in names if kinds[name] == "integer" and name not in given]:
        raise ChainError(f"The parameter {missing[0]} needs a value, as in {missing[0]}=6.")
    return given


def admits(condition: Expr | sympy.Basic, values: Values) -> bool:
    """Tell whether the condition may hold. It may, unless it fails whatever the values of any symbols."""
    symbolic = {name for name, value in values.items() if type(value) is Ratio}
    tree = condition if isinstance(condition, Expr) else as_tree(condition)
    if tree.names.isdisjoint(symbolic):
        return evaluator(tree)(values)
    if isinstance(tree, And | Or):
        return (all if isinstance(tree, And) else any)(admits(part, values) for part in tree.parts)
    return True


def described(values: Values) -> str:
    return ", ".join(f"{name}={to_sympy(value)}" for name, value in values.items())
