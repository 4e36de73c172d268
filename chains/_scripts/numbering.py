"""Loops that read the number of their turn, written again as loops that do not."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import Any

import sympy

from chains._python import names
from chains._python.trees import at, code, nodes_in, rewritten
from chains._scripts.instrument import Loop
from chains._scripts.limits import exact
from chains._scripts.reach import Scope
from chains._scripts.sites import site_of
from chains._simulation.values.context import ARITHMETIC

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv"}


def by_items(loop: Loop, lists: set[str]) -> tuple[Loop, list[str]] | None:
    """Return a loop over the items of those `lists` that this one indexes by its variable, and their names."""
    index, used = getattr(loop.target, "id", None), dict[str, ast.Name]()

    def change(part: ast.AST) -> Any:
        match part:
            case ast.Subscript(ast.Name(name), ast.Name(key), ast.Load()) if key == index and name in lists:
                used[name] = ast.Name(f"{name}_item_", ast.Store())
                return ast.Name(f"{name}_item_", ast.Load())
        return None

    body = [rewritten(node, change) for node in loop.body]
    if not used or {index, *used} & names.mentioned(body):
        return None
    return replace(loop, body=body, target=at(loop.target, ast.Tuple([*used.values()], ast.Store()))), list(used)


def without_warm_up(loop: Loop, turns: range, scope: Scope) -> tuple[Loop, range, int] | None:
    """Return a loop without the test that lets its first turns pass, the turns that are left, and the test's place."""
    index = getattr(loop.target, "id", None)
    for k, node in enumerate(loop.body):
        match node:
            case ast.If(ast.Compare(ast.Name(name), [ast.Gt() | ast.GtE() as test], [bound]), tail, []) if (
                node is loop.body[-1]
            ):
                is_strict = isinstance(test, ast.Gt)
            case ast.If(ast.Compare(ast.Name(name), [ast.Lt() | ast.LtE() as test], [bound]), [ast.Continue()], []):
                tail, is_strict = loop.body[k + 1 :], isinstance(test, ast.LtE)
            case _:
                continue
        first: Any = scope.value(bound.id) if isinstance(bound, ast.Name) else getattr(bound, "value", None)
        is_fixed = type(first) is int and not names.mentioned([bound]) & {*names.assigned(loop.body)}
        if name == index and is_fixed and turns.step == 1 and tail and all(map(_only_collects, tail)):
            return (
                replace(loop, body=[*loop.body[:k], *tail]),
                range(max(first + is_strict, turns.start), turns.stop),
                k,
            )
    return None


def _only_collects(node: ast.stmt) -> bool:
    is_branch = isinstance(node, ast.If) and all(map(_only_collects, (*node.body, *node.orelse)))
    calls = [ast.unparse(part.func) for part in ast.walk(node) if isinstance(part, ast.Call)]
    return bool(site_of(node) or is_branch) and all(name.endswith((".append", ".get")) for name in calls)


def as_sums(loop: Loop, turns: range, scope: Scope) -> tuple[Loop, set[str]]:
    """Return the loop with each running mean written as a sum of its parts, and the variables that this relies on."""
    body, index, relied_on = list(loop.body), getattr(loop.target, "id", ""), set[str]()
    may_skip = any(isinstance(part, ast.Continue) for part in nodes_in(body))
    if turns.step != 1 or may_skip or index in names.assigned(body):
        return loop, relied_on
    updates: dict[str, tuple[int, ast.expr]] = {}
    for k, node in enumerate(body):
        match node:
            case ast.AugAssign(ast.Name(name), operator, value):
                new: ast.expr = ast.BinOp(ast.Name(name, ast.Load()), operator, value)
            case ast.Assign([ast.Name(name)], new):
                pass
            case _:
                continue
        if type(scope.value(name)) in (int, float) and name not in names.assigned([*body[:k], *body[k + 1 :]]):
            updates[name] = k, new
    counters = {name: k for name, (k, new) in updates.items() if ast.unparse(new) == f"{name} + 1"}
    for name, (k, new) in updates.items():
        counts = {index: turns.start} | {one: exact(scope.value(one)) + int(j < k) for one, j in counters.items()}
        if name not in counters and (item := _averaged(new, name, counts)) is not None:
            body[k] = code(f"{name} += (ITEM - {scope.value(name)!r}) / {len(turns)}", body[k], ITEM=item)
            relied_on |= {name, *(counters.keys() & names.mentioned([new]))}
    return replace(loop, body=body), relied_on


def _averaged(new: ast.expr, mean: str, counts: dict[str, Any]) -> ast.expr | None:
    """Return the item of which this is the running mean. `counts` has the first values of what rises by 1 a turn."""
    turn, old, item = sympy.symbols("turn old item")
    items: list[ast.expr] = []

    def read(node: ast.expr) -> Any:
        match node:
            case ast.Name(name) if name == mean or name in counts:
                return old if name == mean else counts[name] + turn - 1
            case ast.Constant(int() | float() as number):
                return sympy.Rational(number)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS and _reads(node, [mean, *counts]):
                return ARITHMETIC[_OPERATORS[type(operator)]](read(left), read(right))
        items.append(node)
        return item

    is_mean = _reads(new, [mean]) and _reads(new, counts) and sympy.cancel(read(new) - old - (item - old) / turn) == 0
    return items[0] if is_mean and len(items) == 1 and not _reads(items[0], [mean, *counts]) else None


def _reads(node: ast.expr, variables: Any) -> bool:
    return bool(names.mentioned([node]) & {*variables})
