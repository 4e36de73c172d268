"""Helpers that add to a counter of the enclosing function, rewritten to return what it gains."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from chains._python import names
from chains._simulation.experiments.ledger import Unsolved
from chains._simulation.experiments.rewriting import plain_body, replaced, statements_in

_RESULT, _GAIN = "<result>", "<gain>"


def with_gains_returned(body: list[ast.stmt]) -> list[ast.stmt]:
    """Return a plain body in which no helper changes a variable but its own. Only one counter may be shared."""
    helpers = [statement for statement in body if isinstance(statement, ast.FunctionDef)]
    shared = {name for helper in helpers for name in names.declared(helper, ast.Nonlocal)}
    if not shared:
        return body
    (counter,) = shared
    if sum(counter in names.assigned([part]) for part in statements_in(body) if isinstance(part, ast.Assign)) > 1:
        raise Unsolved  # It may be reset in a statement that also calls a helper.
    adding: set[str] = set()
    for helper in helpers:  # A helper may call only those before it, and itself.
        if names.mentioned([helper]) & {counter, *adding}:
            adding.add(helper.name)
    if counter not in names.assigned(body) or len({helper.name for helper in helpers}) < len(helpers):
        raise Unsolved
    return [
        new
        for statement in body
        for new in (
            [_returning(statement, counter, adding)]
            if isinstance(statement, ast.FunctionDef) and statement.name in adding
            else _taking(statement, counter, adding)
        )
    ]


def _returning(helper: ast.FunctionDef, counter: str, adding: set[str]) -> ast.FunctionDef:
    statements = [statement for statement in helper.body if not isinstance(statement, ast.Nonlocal)]
    nodes = [node for statement in statements for node in ast.walk(statement)]
    added = [node.target for node in nodes if isinstance(node, ast.AugAssign) and type(node.op) in (ast.Add, ast.Sub)]
    is_read = any(isinstance(node, ast.Name) and node.id == counter and node not in added for node in nodes)
    if (
        is_read
        or {*names.local_names(helper)} & {counter, *adding}
        or any(isinstance(n, names.Definition) for n in nodes)
    ):
        raise Unsolved

    def with_gain(node: ast.AST) -> ast.AST | None:
        if not isinstance(node, ast.Return):
            return None
        return ast.Return(ast.List([node.value or ast.Constant(None), ast.Name(counter, ast.Load())], ast.Load()))

    plain = plain_body(ast.FunctionDef(helper.name, helper.args, [*statements, ast.Return(None)], []))
    body = replaced(_block(plain, counter, adding), with_gain)
    start = ast.Assign([ast.Name(counter, ast.Store())], ast.Constant(0))
    return ast.FunctionDef(helper.name, helper.args, [start, *body], [])


def _block(body: Sequence[ast.stmt], counter: str, adding: set[str]) -> list[ast.stmt]:
    return [new for statement in body for new in _taking(statement, counter, adding)]


def _taking(statement: ast.stmt, counter: str, adding: set[str]) -> Iterator[ast.stmt]:
    """Yield a statement, after the call in it that adds to the counter, if it has one."""
    match statement:
        case ast.If(test, first, second):
            head: ast.AST = test
            statement = ast.If(test, _block(first, counter, adding), _block(second, counter, adding))
        case ast.For(target, head, body):
            statement = ast.For(target, head, _block(body, counter, adding), [])
        case ast.While(head, body):
            statement = ast.While(head, _block(body, counter, adding), [])
        case _:
            head = statement
    uses = [node for node in ast.walk(head) if isinstance(node, ast.Name) and node.id in adding]
    if not uses:
        yield statement
        return
    call = next((call for call in _sure_calls(head) if call.func in uses), None)
    if call is None or len(uses) > 1 or counter in names.mentioned([head]):
        raise Unsolved
    yield ast.Assign([ast.Tuple([ast.Name(name, ast.Store()) for name in (_RESULT, _GAIN)], ast.Store())], call)
    yield ast.AugAssign(ast.Name(counter, ast.Store()), ast.Add(), ast.Name(_GAIN, ast.Load()))
    yield replaced(statement, lambda node: ast.Name(_RESULT, ast.Load()) if node is call else None)


def _sure_calls(node: ast.AST) -> Iterator[ast.Call]:
    """Yield the calls that are made exactly once."""
    if isinstance(node, ast.Call):
        yield node
    is_chained = isinstance(node, ast.Compare) and len(node.ops) > 1
    if not is_chained and not isinstance(node, ast.BoolOp | ast.IfExp | names.Comprehension | names.Definition):
        for part in ast.iter_child_nodes(node):
            yield from _sure_calls(part)
