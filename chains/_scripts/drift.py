"""Results that a trial works out in floats. The script's own may lie a rounding error to either side of ours."""

from __future__ import annotations

import ast
from typing import Any

from chains._python.trees import nodes_in
from chains._scripts.counts import Drifted, is_inexact
from chains._scripts.roles import Roles
from chains._simulation.values.exact_floats import ExactFloat


def may_drift(roles: Roles) -> bool:
    """Tell whether a turn may compute with a rounded float. One division of whole numbers is rounded rightly."""
    nodes = [node for _, body in roles.code() for node in nodes_in(body)]
    sums = [node for node in nodes if isinstance(node, ast.BinOp | ast.AugAssign)]
    parts = (part for node in sums for part in ast.iter_child_nodes(node))
    if any(isinstance(part, ast.BinOp) and isinstance(part.op, ast.Div) for part in parts):
        return True
    values = [*(node.value for node in nodes if isinstance(node, ast.Constant)), *roles.values.values()]
    return bool(sums) and any(map(_holds_inexact, values))


def _holds_inexact(value: Any) -> bool:
    items = value.values() if type(value) is dict else value if type(value) in (list, tuple) else [value]
    return any(isinstance(item, float) and is_inexact(item) for item in items)


def drifted(item: Any) -> Any:
    """Return a result with each of its fractions marked."""
    if type(item) is dict:
        return {key: drifted(part) for key, part in item.items()}
    if isinstance(item, tuple):
        return type(item)(map(drifted, item))
    return Drifted(item, item.exact) if type(item) is ExactFloat and is_inexact(item) else item
