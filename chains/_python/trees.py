"""Read, copy and write the syntax trees of a user's code."""

import ast
import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType
from typing import Any

from chains._base.quiet import warnings_ignored
from chains._python.names import Definition


def nodes_in(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (part for top in nodes for part in ast.walk(top))


def called_name(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def leaves(node: ast.AST, in_loop: bool = False, ways: Any = ast.Break) -> bool:
    """Tell whether the statement may leave the loop that it stands in."""
    if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) or (isinstance(node, ways) and not in_loop):
        return True
    if isinstance(node, Definition):
        return False
    body = node.body if isinstance(node, ast.For | ast.While) else []
    return any(leaves(part, in_loop or part in body, ways) for part in ast.iter_child_nodes(node))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, change: Callable[[Any], Any]) -> None:
        self._change = change

    def visit(self, node: ast.AST) -> Any:
        new = self._change(node)
        return self.generic_visit(node) if new is None else new


def rewritten(node: Any, change: Callable[[Any], Any]) -> Any:
    """Return a copy of the tree, with each outermost node for which `change` gives another replaced by that."""

    def placed(old: ast.AST) -> Any:
        new = change(old)
        return new if new is None or new is old else at(old, new)

    return _Rewriter(placed).visit(copy.deepcopy(node))


def at(old: Any, new: Any) -> Any:
    """Give the parts of a new tree that have no place in the source that of the old one."""
    for node in ast.walk(new):
        if "lineno" in node._attributes and not hasattr(node, "lineno"):
            ast.copy_location(node, old)
    return new


def code(template: str, old: Any, **given: Any) -> Any:
    """Return the statement that our own template describes, with the given trees in place of its names."""
    tree = ast.parse(template).body[0]
    for node in ast.walk(tree):
        if "lineno" in node._attributes:
            ast.copy_location(node, old)
    return at(old, _Rewriter(lambda node: given.get(node.id) if isinstance(node, ast.Name) else None).visit(tree))


def compiled(node: Definition, free: Sequence[str], filename: str) -> CodeType:
    """Return the code of a function that takes these variables from an enclosing one."""
    outer: Any = ast.parse(f"def __outer__({', '.join(free)}): pass")
    inner = copy.copy(node)
    if isinstance(inner, ast.FunctionDef):
        inner.decorator_list = []
        outer.body[0].body = [*([] if inner.name in free else [ast.Global([inner.name])]), inner]
    else:
        outer.body[0].body = [ast.Expr(inner)]
    with warnings_ignored():
        module = compile(ast.fix_missing_locations(outer), filename, "exec", dont_inherit=True)
    wrapper = next(code for code in module.co_consts if isinstance(code, CodeType))
    return [code for code in wrapper.co_consts if isinstance(code, CodeType)][-1]
