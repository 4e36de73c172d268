"""Recognise a loop that repeats a whole game to estimate something. It only ever leads to a refusal."""

import ast
from collections.abc import Sequence

from chains._python import names
from chains._python.names import Definition
from chains._python.trees import leaves

LEAST_TRIALS, LEAST_AVERAGED_TRIALS = 10_000, 1000


def least_trials(function: Definition, source: ast.expr, body: Sequence[ast.AST]) -> int | None:
    """Return how many turns make this loop one over trials, or None if its turns depend on each other."""
    if not isinstance(source, ast.Call) or not _independent(body):
        return None
    return LEAST_AVERAGED_TRIALS if any(map(_averages, ast.walk(function))) else LEAST_TRIALS


def _independent(body: Sequence[ast.AST]) -> bool:
    """Tell whether all that passes from one turn to the next is added to, and never read."""
    if any(map(leaves, body)):
        return False
    nodes = list(names.own_nodes(body))
    added = list(names.added_to(body))
    settings = [node for node in nodes if isinstance(node, ast.Assign) and node.targets[0] not in added]
    first = {name: node for node in reversed(settings) for name in names.assigned(node.targets)}
    totals = {node.id for node in added if isinstance(node, ast.Name)} - first.keys()
    tests = [node.test for node in nodes if isinstance(node, ast.If | ast.While | ast.IfExp)]
    is_carried = any(name in names.mentioned([node.value]) for name, node in first.items())
    return not is_carried and not totals & names.mentioned(tests)


def _averages(node: ast.AST) -> bool:
    match node:
        case ast.Return(ast.expr() as value):
            return any(isinstance(part, ast.Div) for part in ast.walk(value))
        case ast.Attribute(attr="mean" | "average") | ast.Name("mean"):
            return True
    return False
