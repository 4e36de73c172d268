"""Keep only the lead, where a function reads two scores only by comparing or subtracting them."""

from __future__ import annotations

import ast
from itertools import combinations
from typing import Any

from chains._python import names


def with_leads(node: Any) -> Any:
    """Return the function, changed in place so that the first score of each such pair holds their difference."""
    if not isinstance(node, ast.FunctionDef):
        return node
    starts: dict[str, ast.Constant] = {}
    for statement in node.body:
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                pairs = list(zip(targets, values, strict=True))
            case ast.Assign(targets, value):
                pairs = [(target, value) for target in targets]
            case ast.Expr(ast.Constant()) | ast.Pass():
                continue
            case _:
                break
        starts |= {
            t.id: v for t, v in pairs if isinstance(t, ast.Name) and isinstance(v, ast.Constant) and v.value == 0
        }
    scores = [name for name in starts if name in names.local_names(node) and name not in names.parameters(node)]
    for first, second in combinations(scores, 2):
        _merge(node, first, second)
    return node


def _merge(node: ast.FunctionDef, first: str, second: str) -> None:
    gains, meetings = [], []
    for part in names.own_nodes(node.body):
        match part:
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub(), ast.Constant(int())) if name in (first, second):
                gains.append(part)
            case ast.Compare(
                ast.Name(a), [ast.Eq() | ast.NotEq() | ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [ast.Name(b)]
            ) | ast.BinOp(ast.Name(a), ast.Sub(), ast.Name(b)) if {a, b} == {first, second}:
                meetings.append(part)
    uses = sum(isinstance(part, ast.Name) and part.id in (first, second) for part in ast.walk(node))
    if not meetings or uses != 2 + len(gains) + 2 * len(meetings):
        return
    for gain in gains:
        if gain.target.id == second:  # type: ignore[union-attr]
            gain.target.id, gain.op = first, ast.Sub() if isinstance(gain.op, ast.Add) else ast.Add()  # type: ignore[union-attr]
