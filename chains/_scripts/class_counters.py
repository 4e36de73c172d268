"""Counters that are kept on a class, written again as global variables."""

from __future__ import annotations

import ast
from typing import Any

from chains._python import names
from chains._python.trees import code, nodes_in, rewritten
from chains._scripts.reach import changed_roots, set_attributes


def as_globals(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Return the script with a variable for each attribute that is changed, and only reached by its class's name."""
    changed = changed_roots(statements) | set_attributes(statements)
    for kind in [node for node in statements if isinstance(node, ast.ClassDef) and not node.decorator_list]:
        for first in kind.body:
            match first:
                case ast.Assign([ast.Name(name)], value) if f".{name}" in changed and not names.mentioned([value]):
                    if _is_plain(statements, kind, name):
                        statements = _moved(statements, kind.name, name, value)
    return statements


def _is_plain(statements: list[ast.stmt], kind: ast.ClassDef, name: str) -> bool:
    parts = list(nodes_in(statements))
    owners = {ast.unparse(part.value) for part in parts if isinstance(part, ast.Attribute) and part.attr == name}
    in_class = [part for node in kind.body if not isinstance(node, ast.FunctionDef) for part in ast.walk(node)]
    is_once = sum(isinstance(part, ast.Name) and part.id == name for part in in_class) == 1
    bindings = [p for p in parts if kind.name in (getattr(p, "name", ""), getattr(p, "arg", ""), *_stored(p))]
    may_be_looked_up = any(getattr(p, "id", getattr(p, "attr", "")) in ("getattr", "vars", "__dict__") for p in parts)
    return not may_be_looked_up and owners == {kind.name} and is_once and len(bindings) == 1


def _stored(node: ast.AST) -> list[str]:
    return [node.id] if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load) else []


def _moved(statements: list[ast.stmt], kind: str, name: str, value: ast.expr) -> list[ast.stmt]:
    variable, moved = f"{kind}_{name}_", []

    def change(part: Any) -> Any:
        return ast.Name(variable, part.ctx) if isinstance(part, ast.Attribute) and part.attr == name else None

    for node in (rewritten(node, change) for node in statements):
        for function in ast.walk(node):
            if isinstance(function, ast.FunctionDef) and variable in names.assigned(function.body):
                function.body.insert(0, code(f"global {variable}", function.body[0]))
        if isinstance(node, ast.ClassDef) and node.name == kind:
            moved.append(code(f"{variable} = VALUE", node, VALUE=value))
        moved.append(node)
    return moved
