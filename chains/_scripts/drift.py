"""Results that a trial works out in floats. The script's own may lie a rounding error to either side of ours."""

from __future__ import annotations

import ast
from dataclasses import replace
from fractions import Fraction
from typing import Any

from chains._python.trees import called_name, nodes_in
from chains._scripts.counts import Count, Drifted, Entry, is_inexact
from chains._scripts.limits import RUN
from chains._scripts.roles import Roles
from chains._scripts.sites import Kind, place, root_of, site_of
from chains._simulation.values.exact_floats import ExactFloat

_PASSING = ("sum", "max", "min", "abs", "float", "mean", "sorted", "list", "tuple", "array", "choice", "choices")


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


def with_drift(entries: list[Entry], roles: Roles, root: str) -> list[Entry]:
    """Return the entries of a collection, with each number marked that the script may have a little off."""
    sites, rounded = roles.collected.get(root, []), _rounded_names(roles)
    has_keys = any(_is_rounded(key, rounded) for site in sites for key in site.keys)
    has_values = any(site.kind is not Kind.ADD and _is_rounded(site.value, rounded) for site in sites)
    return [
        replace(e, item=(_drifted(e.item[0], True) if has_keys else e.item[0], _drifted(e.item[1], has_values)))
        for e in entries
    ]


def _rounded_names(roles: Roles) -> set[str]:
    """Return the variables that may hold a rounded float, and the functions that may return one."""
    flows: list[tuple[str, ast.AST]] = []
    for unit, body in roles.code():
        for node in nodes_in(body):
            if isinstance(node, ast.Assign | ast.AugAssign | ast.For | ast.comprehension):
                value = node.value if isinstance(node, ast.Assign | ast.AugAssign) else node.iter
                value = ast.BinOp(node.target, node.op, value) if isinstance(node, ast.AugAssign) else value
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                places = (place(part) for target in targets for part in getattr(target, "elts", [target]))
                flows += [(root_of(found[0]), value) for found in places if found]
            elif isinstance(node, ast.Return) and node.value and unit:
                flows.append((f"{unit.function.__name__}()", node.value))
            elif isinstance(node, ast.Call):
                flows += [pair for _, given in roles.reach.callees(node) for pair in given.items()]
            elif (site := site_of(node)) is not None:
                flows.append((site.root, site.value))
    rounded = {name for name, value in roles.values.items() if _holds_inexact(value)}
    while more := {name for name, value in flows if name not in rounded and _is_rounded(value, rounded)}:
        rounded |= more
    return rounded


def _is_rounded(node: ast.AST, rounded: set[str]) -> bool:
    match node:
        case ast.Constant(value):
            return _holds_inexact(value)
        case ast.Name() | ast.Attribute():
            return root_of(node) in rounded
        case ast.BinOp(ast.BinOp(op=ast.Div())) | ast.BinOp(right=ast.BinOp(op=ast.Div())):
            return True
        case ast.Compare():
            return False
        case ast.Call() if (name := called_name(node)) not in _PASSING:
            return f"{name}()" in rounded
        case ast.Call(_, [first, *_]) if called_name(node) in ("choice", "choices"):
            return _is_rounded(first, rounded)  # The rest are the weights.
    return any(_is_rounded(part, rounded) for part in ast.iter_child_nodes(node))


def _drifted(item: Any, is_rounded: bool) -> Any:
    """Return a result with each of its fractions marked, and its whole numbers too if it `is_rounded`."""
    if type(item) is dict:
        return {key: _drifted(part, is_rounded) for key, part in item.items()}
    if isinstance(item, tuple):
        return type(item)(_drifted(part, is_rounded) for part in item)
    if is_rounded and type(item) is Count:
        RUN.get().drifting.update(item.counters())
    if is_rounded and type(item) is int:
        return Drifted(item, Fraction(item))
    return Drifted(item, item.exact) if type(item) is ExactFloat and (is_rounded or is_inexact(item)) else item
