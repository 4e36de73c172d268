"""Find where a collection is listed in an order that nothing can notice, as in `random.choice(list(left))`."""

import ast
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from chains._python.code import names
from chains._python.code.names import Definition

_BLIND = (len, set, frozenset, sum, any, all, bool)
_HARMLESS = (len, abs, min, max, int, sum, range, ord)


def orderless(function: Definition, known: Callable[[ast.expr], Any], mixes: Callable[[Any], bool]) -> set[ast.expr]:
    """Return the collections that `list`, `tuple` or a comprehension may go through in any order.

    `known` gives the value of a global name, and `mixes` tells whether a draw treats all its items alike.
    """
    nodes = list(ast.walk(function))
    if not any(isinstance(node, ast.comprehension) or getattr(node, "id", "") in ("list", "tuple") for node in nodes):
        return set()
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    blocks = [block for node in nodes for _, block in ast.iter_fields(node) if isinstance(block, list)]
    following = {first: second for block in blocks for first, second in pairwise(block) if isinstance(first, ast.stmt)}

    def is_among(callee: ast.expr, functions: tuple) -> bool:
        return any(known(callee) is other for other in functions)

    def is_harmless(node: ast.AST) -> bool:
        calls = [part for part in ast.walk(node) if isinstance(part, ast.Call | ast.NamedExpr)]
        return all(isinstance(call, ast.Call) and is_among(call.func, _HARMLESS) for call in calls)

    def is_blind(node: ast.expr, held: frozenset[str]) -> bool:
        """Tell whether the order of this value never shows. `held` has the variables that it has passed through."""
        match parent := parents[node]:
            case ast.Call(callee, [first], []) if first is node and is_among(callee, (list, tuple)):
                return is_blind(parent, held)
            case ast.Call(callee, [first, *rest], []) if first is node:
                return (is_among(callee, _BLIND) and not rest) or (mixes(known(callee)) and len(rest) < 2)
            case ast.comprehension(iter=source) if source is node:
                whole = parents[parent]
                if not isinstance(whole, ast.ListComp | ast.SetComp | ast.GeneratorExp) or not is_harmless(whole):
                    return False
                if isinstance(whole, ast.GeneratorExp) and not isinstance(parents[whole], ast.Call):
                    return False  # It may be read a part at a time.
                return isinstance(whole, ast.SetComp) or is_blind(whole, held)
            case ast.Assign([ast.Name(name)]) if name in names.local_names(function):
                match following.get(parent):
                    case ast.Expr(ast.Call(callee, [ast.Name(mixed)], [])) if mixed == name and shuffles(callee):
                        return True
                uses = [n for n in nodes if isinstance(n, ast.Name) and n.id == name and not is_set(n)]
                return name in held or all(is_blind(use, held | {name}) for use in uses)
            case ast.Compare(_, [ast.In() | ast.NotIn()], [group]):
                return group is node
            case ast.If(test) | ast.While(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
                return test is node
            case ast.Attribute(attr="append" | "remove" | "count"):
                return True
        return False

    def is_set(name: ast.Name) -> bool:
        return isinstance(name.ctx, ast.Store) and not isinstance(parents[name], ast.AugAssign)

    def shuffles(callee: ast.expr) -> bool:
        return mixes(known(callee)) and ast.unparse(callee).endswith("shuffle")

    own = list(names.own_nodes(names.body_of(function)))
    listed = [n.args[0] for n in own if isinstance(n, ast.Call) and n.args and is_among(n.func, (list, tuple))]
    looped = [node.iter for node in own if isinstance(node, ast.comprehension)]
    return {
        node
        for node in (*listed, *looped)
        if not isinstance(node, ast.Starred | ast.GeneratorExp) and is_blind(node, frozenset())
    }
