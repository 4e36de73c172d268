"""Comprehensions and samples that draw, written as the loops of the game that they stand for."""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from analytic._python_to_rules.calls import CONSUMERS
from analytic._python_to_rules.findings import Findings, position
from analytic._python_to_rules.legend import UNNAMED
from chains._python import names as python_names
from chains._python.origins import generator_of

Comprehension = ast.ListComp | ast.GeneratorExp | ast.SetComp


shuffled_copy = object()
"""What the code that is written here calls, for a new list of the same items in an order of its own."""


class Loops:
    """The writer of loops. `meaning` gives what an expression of names stands for, or None.

    What a statement evaluates before a comprehension must be unable to notice that the comprehension now comes first.
    """

    def __init__(self, findings: Findings, meaning: Callable[[ast.expr], Any]) -> None:
        self._findings, self._meaning = findings, meaning

    def written(self, body: list[ast.stmt]) -> list[ast.stmt]:
        if not self._findings["loops"] and not self._findings["indexed"]:
            return body
        return self._block(copy.deepcopy(body))

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        result: list[ast.stmt] = []
        for statement in body:
            for node in _leading(statement):
                if position(node) in self._findings["loops"] and (loop := self._loop(node, statement)):
                    result += self._block([_placed(part, node) for part in loop[0]])
                    _Replacing(node, _placed(loop[1], node)).visit(statement)
                else:
                    break
            if isinstance(statement, ast.For) and position(statement) in self._findings["indexed"]:
                self._index(statement)
            if isinstance(statement, ast.For | ast.While | ast.If):
                statement.body, statement.orelse = self._block(statement.body), self._block(statement.orelse)
            result.append(statement)
        return result

    def _loop(self, node: ast.expr, statement: ast.stmt) -> tuple[list[ast.stmt], ast.expr] | None:
        """Return the statements that compute an expression, and what then stands in its place."""
        note = f":{node.lineno}.{node.col_offset}"
        match statement:
            case ast.Assign([ast.Name(name)], value) if node is value or getattr(value, "args", None) == [node]:
                items = _name(name + note)
            case _:
                items = _name(UNNAMED + note)
        if isinstance(node, ast.Call):
            return self._sample(node, items, note)
        if not isinstance(node, Comprehension) or any(
            isinstance(p, ast.NamedExpr | ast.Lambda) for p in ast.walk(node)
        ):
            return None
        call = next((part for part in ast.walk(statement) if getattr(part, "args", None) == [node]), None)
        consumer = self._meaning(call.func) if isinstance(call, ast.Call) and not call.keywords else None
        is_joined = isinstance(call, ast.Call) and getattr(call.func, "attr", None) == "join"
        if isinstance(node, ast.GeneratorExp) and not is_joined and consumer not in CONSUMERS:
            return None
        own = copy.deepcopy(node)
        targets = python_names.mentioned(loop.target for loop in own.generators)
        for part in (part for part in ast.walk(own) if isinstance(part, ast.Name) and part.id in targets):
            if part not in ast.walk(own.generators[0].iter):
                part.id += note
        if consumer in (any, all):
            if len(own.generators) > 1:
                return None
            found = _name(("found" if consumer is any else "unbroken") + note)
            stop: list[ast.stmt] = [ast.Break()] if isinstance(node, ast.GeneratorExp) else []
            test = own.elt if consumer is any else ast.UnaryOp(ast.Not(), own.elt)
            body = ast.If(test, [_set(found, ast.Constant(consumer is any)), *stop], [])
            return [_set(found, ast.Constant(consumer is all)), python_names.as_loops(own.generators, body)], ast.List(
                [found]
            )
        loop = python_names.as_loops(own.generators, _append(items, own.elt))
        return [_set(items, ast.List([])), loop], _call(set, items) if isinstance(node, ast.SetComp) else items

    def _sample(self, node: ast.Call, items: ast.Name, note: str) -> tuple[list[ast.stmt], ast.expr] | None:
        count = next((key.value for key in node.keywords if key.arg == "k"), node.args[-1])
        others = [part for part in (*node.args, *(key.value for key in node.keywords)) if part is not count]
        first: list[ast.stmt] = []
        draw: ast.expr
        if not generator_of(function := self._meaning(node.func)):
            return None
        keys = {key.arg for key in node.keywords}
        if (function.__name__ == "choices" and "k" not in keys) or (function.__name__ == "sample" and keys - {"k"}):
            return None
        if function.__name__ == "sample":
            rest = _name(f"{node.args[0].id if isinstance(node.args[0], ast.Name) else UNNAMED}{note} left")
            first = [ast.Assert(ast.Compare(count, [ast.GtE()], [ast.Constant(0)]))]
            first.append(_set(rest, _call(shuffled_copy, node.args[0])))
            draw, others = ast.Call(ast.Attribute(rest, "pop"), [], []), [count]
        else:
            keywords = [key for key in node.keywords if key.arg != "k"]
            draw = ast.Subscript(ast.Call(node.func, node.args, keywords), ast.Constant(0))
        calls = [part for other in others for part in ast.walk(other) if isinstance(part, ast.Call | ast.NamedExpr)]
        if not all(isinstance(part, ast.Call) and self._meaning(part.func) in (range, len) for part in calls):
            return None  # These parts are evaluated more than once.
        loop = ast.For(ast.Name("_" + note, ast.Store()), _call(range, count), [_append(items, draw)], [])
        return [*first, _set(items, ast.List([])), loop], items

    def _index(self, loop: ast.For) -> None:
        """Make a loop over a shuffled list count its places."""
        place = f"place:{loop.lineno}.{loop.col_offset}"
        is_stable = python_names.mentioned([loop.iter]).isdisjoint(python_names.assigned([loop]))
        if is_stable and (found := self._indexed(loop.iter, _name(place))):
            loop.body.insert(0, _placed(ast.Assign([loop.target], found[1]), loop))
            loop.target, loop.iter = ast.Name(place, ast.Store()), _placed(_call(range, found[0]), loop)

    def _indexed(self, source: ast.expr, place: ast.expr) -> tuple[ast.expr, ast.expr] | None:
        """Return the code for the length of what is looped over, and for its item at a place."""
        match source:
            case ast.Name():
                return _call(len, source), ast.Subscript(source, place)
            case ast.Subscript(ast.Name() as row, ast.Slice(ast.Constant(int(skipped)), None, None)) if skipped >= 0:
                return _plus(_call(len, row), -skipped), ast.Subscript(row, _plus(place, skipped))
            case ast.Call(function, args, []):
                meaning = self._meaning(function)
                if meaning is itertools.pairwise and len(args) == 1:
                    meaning, args = zip, [args[0], ast.Subscript(args[0], ast.Slice(ast.Constant(1)))]
                parts = [part for arg in args if (part := self._indexed(arg, place))]
                if meaning is zip and len(parts) == len(args) == 2:
                    return _call(min, parts[0][0], parts[1][0]), ast.Tuple([item for _, item in parts])
                start = [*args[1:], ast.Constant(0)][0]
                if meaning is enumerate and parts and isinstance(start, ast.Constant):
                    return parts[0][0], ast.Tuple([ast.BinOp(place, ast.Add(), start), parts[0][1]])
        return None


class _Replacing(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self._old, self._new = old, new

    def visit(self, node: ast.AST) -> Any:
        return self._new if node is self._old else self.generic_visit(node)


def _leading(statement: ast.stmt) -> list[ast.expr]:
    """Return, in the order of evaluation, a statement's parts that may look at a collection or change one.

    The list ends at the first part that is not sure to be evaluated once.
    """

    def parts(node: ast.AST) -> Iterator[Any]:
        if isinstance(node, ast.BoolOp | ast.IfExp | ast.Compare):
            sure = (
                node.values[:1]
                if isinstance(node, ast.BoolOp)
                else [node.test]
                if isinstance(node, ast.IfExp)
                else [node.left, node.comparators[0]]
            )
            yield from (part for child in sure for part in parts(child))
        elif not isinstance(node, Comprehension | ast.Lambda | ast.DictComp):
            yield from (part for child in ast.iter_child_nodes(node) for part in parts(child))
        if isinstance(node, ast.expr) and not _is_plain(node):
            yield node

    match statement:
        case ast.Assign(_, root) | ast.AugAssign(ast.Name(), _, root) | ast.Return(ast.expr() as root):
            return list(parts(root))
        case ast.If(root) | ast.For(_, root):
            return list(parts(root))
    return []


def _is_plain(node: ast.expr) -> bool:
    """Tell whether an expression only computes with names and numbers."""
    is_range = isinstance(node, ast.Call) and getattr(node.func, "id", None) == "range"
    return is_range or isinstance(node, ast.Name | ast.Constant | ast.Attribute | ast.BinOp | ast.UnaryOp | ast.List)


def _placed(node: Any, model: ast.AST) -> Any:
    return ast.fix_missing_locations(ast.copy_location(node, model))


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _set(target: ast.Name, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(target.id, ast.Store())], value)


def _append(items: ast.Name, item: ast.expr) -> ast.stmt:
    return ast.Expr(ast.Call(ast.Attribute(items, "append"), [item], []))


def _call(function: Any, *args: ast.expr) -> ast.expr:
    return ast.Call(ast.Constant(function), list(args), [])


def _plus(number: ast.expr, more: int) -> ast.expr:
    return ast.BinOp(number, ast.Add(), ast.Constant(more))
