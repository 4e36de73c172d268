"""A function's statements, rewritten so that nothing is changed in place and less is kept."""

from __future__ import annotations

import ast
import builtins
import collections
import heapq
import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, cast

import numpy as np

from chains._python import names
from chains._python.names import Definition
from chains._python.source import excerpt
from chains._simulation.experiments.laws import require
from chains._simulation.experiments.ledger import Unsolved
from chains._simulation.experiments.library import VIEWS
from chains._simulation.experiments.reads import read_lazily

CHANGES = ("sort", "reverse", "remove", "pop")
_MODULES: dict[str, Any] = {module.__name__: module for module in (collections, heapq, itertools, math, np, random)}
_LENGTH = ast.Attribute(ast.Constant(cast(Any, builtins)), "len", ast.Load())
_FAILURE = ast.Expr(ast.Name("<nothing>", ast.Load()))
"""No variable has this name, so a game that gets here is left to the machine."""
_NARROWING = ("min", "max")


def plain_body(node: Definition) -> list[ast.stmt]:
    """Return the statements with each change of a list as an assignment. A method that ends in `!` makes the copy."""
    return _plain_block(names.body_of(node))


def _plain_block(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    return [new for statement in body for new in _plain(statement)]


def _plain(statement: ast.stmt) -> Iterator[ast.stmt]:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            pass
        case ast.Raise():
            yield _FAILURE
        case ast.Assert(test):
            yield ast.If(test, [], [_FAILURE])
        case ast.If(test, body, otherwise):
            yield ast.If(test, _plain_block(body), _plain_block(otherwise))
        case ast.For(target, source, body, []):
            yield ast.For(target, source, _plain_block(body), [])
        case ast.While(test, body, []):
            yield from _returning_afterwards([ast.If(test, [], [ast.Break()]), *_plain_block(body)], statement)
        case ast.Import(aliases) if all(alias.name in _MODULES for alias in aliases):
            for alias in aliases:
                yield ast.Assign(
                    [ast.Name(alias.asname or alias.name, ast.Store())], ast.Constant(_MODULES[alias.name])
                )
        case ast.ImportFrom(str(module), aliases, 0) if module in _MODULES:
            for alias in aliases:
                member = ast.Attribute(ast.Constant(_MODULES[module]), alias.name, ast.Load())
                yield ast.Assign([ast.Name(alias.asname or alias.name, ast.Store())], member)
        case ast.AnnAssign(target, _, ast.expr() as value):
            yield from _plain(ast.Assign([target], value))
        case ast.Assign([ast.Name(name)], ast.Lambda(arguments, value)):
            yield ast.FunctionDef(name, arguments, [ast.Return(value)], [])
        case ast.Assign([_, _, *_] as targets, ast.Constant() as value):
            yield from _plain_block([ast.Assign([target], value) for target in targets])
        case ast.Assign([ast.Name() as target], ast.ListComp(item, [ast.comprehension(ast.Name(turn), turns, [])])) if (
            deck := _popped(item)
        ) and deck not in {turn, target.id, *names.mentioned([turns])}:
            yield from _dealing(target, deck, turns)
        case ast.Assign([ast.Name(name) as first, *others], value) if others and name not in names.mentioned(others):
            copies = [ast.Assign([target], ast.Name(name, ast.Load())) for target in others]
            yield from _plain_block([ast.Assign([first], value), *copies])
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if _are_apart(targets, values):
            yield from (ast.Assign([target], value) for target, value in zip(targets, values, strict=True))
        case ast.Assign([ast.Name(name) as target], ast.BinOp(ast.Name(same), ast.Add() | ast.Sub() as op, value)) if (
            name == same
        ):
            yield ast.AugAssign(target, op, value)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [item], [])):
            yield ast.AugAssign(ast.Name(name, ast.Store()), ast.Add(), ast.List([item], ast.Load()))
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "extend"), [items], [])):
            require(None, name not in read_lazily(items))
            items = ast.ListComp(items.elt, items.generators) if isinstance(items, ast.GeneratorExp) else items
            yield ast.AugAssign(ast.Name(name, ast.Store()), ast.Add(), items)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "add" | "discard" as method), [item], [])):
            yield ast.AugAssign(
                ast.Name(name, ast.Store()), ast.BitOr() if method == "add" else ast.Sub(), ast.Set([item])
            )
        case ast.Expr(
            ast.Call(ast.Attribute(attr="shuffle") | ast.Name("shuffle") as draw, [ast.Name(name)], []) as call
        ):
            written = getattr(call, "written", call)
            yield _change(name, "shuffle", [draw, ast.Constant(cast(Any, (written.lineno, excerpt(written))))], [])
        case ast.Expr(
            ast.Call(
                ast.Attribute(ast.Name(name), "remove"),
                [ast.Call(ast.Name("min" | "max") as extreme, [ast.Name(same)], [])],
                [],
            )
        ) if name == same:
            yield _change(name, "drop", [extreme, ast.Constant(name)], [])
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method), args, keywords)) if method in CHANGES:
            require(None, name not in names.mentioned(keywords))  # To its own key, a list that is sorted looks empty.
            yield _change(name, method, args, keywords)
        case ast.Delete([ast.Subscript(ast.Name(name), index)]):
            yield _change(name, "pop", [index], [])
        case ast.Assign([ast.Subscript(ast.Name(name), index)], value):
            yield _change(name, "set", [index, value], [])
        case ast.AugAssign(ast.Subscript(ast.Name(name), index), ast.Add() | ast.Sub() as op, value):
            yield _change(
                name, "add", [index, value if isinstance(op, ast.Add) else ast.UnaryOp(ast.USub(), value)], []
            )
        case ast.Assign() | ast.AugAssign(ast.Name()) | ast.Return() | ast.Break() | ast.Continue() | ast.Expr():
            yield statement
        case ast.FunctionDef(decorator_list=[]):
            yield statement
        case _:
            raise Unsolved


def _returning_afterwards(body: list[ast.stmt], loop: ast.While) -> Iterator[ast.stmt]:
    """Yield a loop that runs for ever. If it returns a counter, it breaks to do so, so that no turn reads that."""
    left, added = f"<left {id(loop)}>", names.mentioned(names.added_to(body))
    tested = names.mentioned(statement.test for statement in statements_in(body) if isinstance(statement, ast.If))
    results: list[ast.stmt] = []

    def leaving(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
        for statement in statements:
            if isinstance(statement, ast.If):
                yield ast.If(statement.test, [*leaving(statement.body)], [*leaving(statement.orelse)])
            elif isinstance(statement, ast.Return) and names.mentioned([statement]) & added - tested:
                way = ast.Constant(len(results) + 1)
                results.append(ast.If(ast.Compare(ast.Name(left, ast.Load()), [ast.Eq()], [way]), [statement], []))
                yield from (_set(left, way), ast.Break())
            else:
                yield statement

    endless = ast.copy_location(ast.While(ast.Constant(True), [*leaving(body)], []), loop)
    yield from [_set(left, ast.Constant(0)), endless, *results] if results else [endless]


def _set(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _popped(node: ast.expr) -> str | None:
    match node:
        case ast.Call(ast.Attribute(ast.Name(name), "pop"), [], []):
            return name
    return None


def _dealing(target: ast.expr, deck: str, turns: ast.expr) -> Iterator[ast.stmt]:
    """Yield the statements that pop a card in each of some turns, as slices."""
    cards, count, left = (ast.Name(name, ast.Load()) for name in (deck, "<count>", "<left>"))
    yield _set(count.id, ast.Call(_LENGTH, [turns], []))
    yield _set(left.id, ast.BinOp(ast.Call(_LENGTH, [cards], []), ast.Sub(), count))
    yield ast.If(ast.Compare(left, [ast.Lt()], [ast.Constant(0)]), [_FAILURE], [])
    top = ast.Slice(None, ast.BinOp(ast.Constant(-1), ast.Sub(), count), ast.Constant(-1))
    yield ast.Assign([target], ast.Subscript(cards, top, ast.Load()))
    yield _change(deck, "cut", [left], [])


def _are_apart(targets: Sequence[ast.expr], values: Sequence[ast.expr]) -> bool:
    is_flat = len(targets) == len(values) and all(isinstance(target, ast.Name) for target in targets)
    return is_flat and not names.mentioned(targets) & names.mentioned(values)


def _change(name: str, method: str, args: list[ast.expr], keywords: list[ast.keyword]) -> ast.stmt:
    call = ast.Call(ast.Attribute(ast.Name(name, ast.Load()), f"{method}!", ast.Load()), args, keywords)
    return ast.Assign([ast.Name(name, ast.Store())], call)


def is_change(value: ast.AST) -> bool:
    return isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute) and value.func.attr.endswith("!")


def is_owned(
    name: str, body: Sequence[ast.stmt], is_fresh: Callable[[ast.expr], bool], only_reads: Callable[[ast.Call], bool]
) -> bool:
    """Tell whether a variable's list is never known by another name, so that a change of it may as well make a copy.

    `is_fresh` tells whether an expression gives a new list, and `only_reads` whether a call keeps no argument.
    """
    for statement in statements_in(body):
        match statement:
            case ast.Assign([ast.Name(target)], value) if target == name:
                if not (is_change(value) or is_fresh(value)):
                    return False
            case ast.Assign(targets) if name in names.mentioned(targets):
                return False
            case ast.For(target, source, inner):
                if name in names.mentioned([target]) | (names.mentioned([source]) & {*names.assigned(inner)}):
                    return False
            case ast.FunctionDef() if name in names.mentioned([statement]):
                return False
        kept = statement.iter if isinstance(statement, ast.For) else getattr(statement, "value", None)
        is_looped_over = isinstance(statement, ast.For) and _held(statement.iter)
        if kept and not isinstance(statement, ast.Return) and not is_looped_over and _leaks(name, kept, only_reads):
            return False
    return True


def _leaks(name: str, node: ast.AST, only_reads: Callable[[ast.Call], bool]) -> bool:
    if _held(node) is not None:
        return _held(node) == name
    reads_only = isinstance(node, ast.Subscript | ast.Attribute | ast.Compare | ast.BinOp | ast.comprehension) or (
        isinstance(node, ast.Call) and only_reads(node)
    )
    parts = [part for part in ast.iter_child_nodes(node) if not (reads_only and _held(part))]
    return any(_leaks(name, part, only_reads) for part in parts)


def _held(node: ast.AST) -> str | None:
    """Return the variable that an expression is, or is a view of."""
    match node:
        case ast.Name(name):
            return name
        case ast.Call(ast.Attribute(ast.Name(name), view), [], []) if view in VIEWS:
            return name
    return None


def statements_in(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        yield statement
        if isinstance(statement, ast.If | ast.For | ast.While):
            yield from statements_in([*statement.body, *statement.orelse])


def with_ends_only(body: Sequence[ast.stmt], later: frozenset[str]) -> Iterator[ast.stmt]:
    """Yield a block in which a list is cut short if only its ends are read, once sorted. `later` is read afterwards."""
    for place, statement in enumerate(body):
        yield statement
        match statement:
            case ast.Assign([ast.Name(name)], ast.Call() | ast.ListComp() as value) if name not in later:
                nodes = [node for rest in body[place + 1 :] for node in ast.walk(rest)]
                uses = sum(isinstance(node, ast.Name) and node.id == name for node in nodes)
                if uses < 2:
                    continue
                items, function = ast.Name(name, ast.Load()), getattr(value, "func", None)
                depths = [depth for node in nodes if (depth := _depth_read(node, name))]
                readers = [reader for node in nodes if (reader := _extreme_read(node, name))]
                is_sorted = getattr(function, "id", None) == "sorted" or getattr(function, "attr", None) == "sort!"
                if is_sorted and len(depths) == uses and min(depths) * max(depths) > 0:
                    end = ast.Constant(max(depths, key=abs))
                    yield _set(name, ast.Subscript(items, ast.Slice(None, end) if depths[0] > 0 else ast.Slice(end)))
                elif len(readers) == uses:
                    yield _set(name, ast.Call(ast.Attribute(items, "<extremes>"), readers, []))


def _extreme_read(node: ast.AST, name: str) -> ast.expr | None:
    match node:
        case ast.Call(ast.Name("min" | "max") as reader, [ast.Name(read)], []) if read == name:
            return reader
    return None


def _depth_read(node: ast.AST, name: str) -> int | None:
    """Return how many of a list's first items a subscript needs, or minus how many of its last."""
    if not (isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name) and node.value.id == name):
        return None
    match node.slice:
        case ast.Constant(int(index)):
            return index + 1 if index >= 0 else None
        case ast.Slice(None, ast.Constant(int(count)), None):
            return count if count > 0 else None
        case ast.UnaryOp(ast.USub(), ast.Constant(int(k))) | ast.Slice(
            ast.UnaryOp(ast.USub(), ast.Constant(int(k))), None, None
        ):
            return -k
    return None


def returned_sums(body: Sequence[ast.stmt]) -> frozenset[str]:
    """Return the variables that are returned as they are, or as terms of a sum."""
    pending = [statement.value for statement in statements_in(body) if isinstance(statement, ast.Return)]
    for node in pending:
        if isinstance(node, ast.Tuple | ast.BinOp):
            pending += ast.iter_child_nodes(node)  # type: ignore[arg-type]
    return frozenset(node.id for node in pending if isinstance(node, ast.Name))


def replaced(node: Any, replacement: Callable[[Any], Any]) -> Any:
    """Return a copy of a tree, in which each outermost node that has a replacement is replaced."""
    if isinstance(node, list):
        return [replaced(part, replacement) for part in node]
    if not isinstance(node, ast.AST) or isinstance(node, ast.FunctionDef):
        return node
    if (new := replacement(node)) is not None:
        return new
    copy = type(node)(**{field: replaced(value, replacement) for field, value in ast.iter_fields(node)})
    copy.written = getattr(node, "written", node)  # type: ignore[attr-defined]
    return copy


def with_inputs(body: Sequence[ast.stmt], varying: set[str]) -> tuple[list[ast.stmt], dict[str, ast.expr]]:
    """Take out of a loop's body the tests and bounds through which it reads the variables that vary between turns.

    They are returned by the names that stand for them. Many states then give the body the same inputs.
    """
    inputs: dict[str, ast.expr] = {}

    def taken_out(node: Any, changed: set[str]) -> Any:
        def replacement(part: ast.AST) -> ast.AST | None:
            if not (isinstance(part, ast.Compare | ast.Call | ast.BoolOp) and _is_simple(part)):
                return None
            read = names.mentioned([part])
            if read & changed or not read & varying:
                return None
            inputs[name := f"<{ast.unparse(part)}>"] = part
            return ast.Name(name, ast.Load())

        return replaced(node, replacement)

    def block(statements: Sequence[ast.stmt], changed: set[str]) -> list[ast.stmt]:
        result: list[ast.stmt] = []
        for statement in statements:
            after = changed | {*names.assigned([statement])}
            if isinstance(statement, ast.If):
                test = statement.test
                if _is_simple(test):
                    test = ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), test))
                    if not (read := names.mentioned([test])) & changed and read & varying:
                        inputs[name := f"<{ast.unparse(test)}>"] = test
                        test = ast.Name(name, ast.Load())
                result.append(
                    ast.If(taken_out(test, changed), block(statement.body, changed), block(statement.orelse, changed))
                )
            else:
                result.append(taken_out(statement, after if isinstance(statement, ast.For | ast.While) else changed))
            changed = after
        return result

    nodes = [part for statement in body for part in ast.walk(statement)]
    inner = names.mentioned(node.target for node in nodes if isinstance(node, ast.comprehension))
    return block(body, inner | {node.arg for node in nodes if isinstance(node, ast.arg)}), inputs


def _is_simple(node: ast.AST) -> bool:
    """Tell whether an expression is quick, and unlikely to fail where the game would not have reached it."""
    match node:
        case ast.Name() | ast.Constant():
            return True
        case ast.Call(ast.Name(name), [_, _, *_] as parts, []) if name in _NARROWING:
            return all(map(_is_simple, parts))
        case ast.Call(ast.Name("abs" | "len"), [part], []) | ast.UnaryOp(_, part):
            return _is_simple(part)
        case ast.BoolOp(_, parts):
            return all(map(_is_simple, parts))
        case ast.Compare(left, _, parts):
            return all(map(_is_simple, [left, *parts]))
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult(), right) | ast.BinOp(left, _, ast.Constant() as right):
            return _is_simple(left) and _is_simple(right)
    return False
