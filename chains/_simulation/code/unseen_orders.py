"""Find where a collection is listed in an order that nothing can notice, as in `random.choice(list(left))`."""

import ast
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from chains._python import names
from chains._python.names import Definition
from chains._simulation.code.builder import UNKNOWN, Surroundings

_BLIND = (len, set, frozenset, sum, any, all, bool)
_HARMLESS = (len, abs, min, max, int, sum, range, ord)
_UNKEYED = ast.ListComp | ast.SetComp | ast.GeneratorExp


Known = Callable[[ast.expr], Any]
"""It gives the value of a global name."""


def counts_in(call: ast.AST, source: ast.expr) -> bool:
    """Tell whether this is a call of `count` on the variable that a loop goes through."""
    match call, source:
        case ast.Call(ast.Attribute(ast.Name(owner), "count"), [_], []), ast.Name(name):
            return owner == name
    return False


def _is_harmless(node: ast.AST, known: Known, outside: Surroundings, source: ast.expr) -> bool:
    """Tell whether this part of a loop over the `source` changes nothing. It may draw."""

    def is_harmless(part: ast.AST) -> bool:
        if not isinstance(part, ast.Call):
            return not isinstance(part, ast.NamedExpr | ast.Yield | ast.YieldFrom)
        if counts_in(part, source):
            return True
        callee = known(part.func)
        if outside.is_draw(callee):
            return not _shuffles(part.func, known, outside)
        # No game may change a global, so a global function that is given only constants has nothing to change.
        is_closed = not part.keywords and all(isinstance(value, ast.Constant) for value in part.args)
        return any(callee is other for other in _HARMLESS) or (callee is not UNKNOWN and is_closed)

    return all(map(is_harmless, ast.walk(node)))


def _shuffles(callee: ast.expr, known: Known, outside: Surroundings) -> bool:
    return outside.is_draw(draw := known(callee)) and "shuffle" in draw.function.__name__


def commuting(function: Definition, known: Known, outside: Surroundings) -> set[ast.expr]:
    """Return the collections of `for` loops in which no turn reads what another one changes."""
    loops = [node for node in names.own_nodes(names.body_of(function)) if isinstance(node, ast.For)]
    found = set()
    for loop in loops:
        if _commutes(loop, function, partial(_is_harmless, known=known, outside=outside, source=loop.iter)):
            match loop.iter:
                case ast.Call(callee, [source], []) if known(callee) is list or known(callee) is tuple:
                    found.add(source)
                case source:
                    found.add(source)
    return found


def _commutes(loop: ast.For, function: Definition, is_harmless: Callable[[ast.AST], bool]) -> bool:
    private = names.mentioned([loop.target])  # Each turn sets these before it reads them.
    changes: dict[str, set[str]] = {}
    read: set[str] = set()
    returned: set[str] = set()

    def reads(*nodes: ast.expr) -> bool:
        read.update(names.mentioned(nodes))
        return all(map(is_harmless, nodes))

    def change(name: str, manner: str) -> bool:
        changes.setdefault(name, set()).add(manner)
        return True

    def fits(statement: ast.stmt) -> bool:
        match statement:
            case ast.If(test, body, otherwise):
                return reads(test) and all(map(fits, body + otherwise))
            case ast.For(ast.Name(name), source, body, []) if reads(source) and name not in read:
                private.add(name)
                return all(map(fits, body))
            case ast.Assign([ast.Name(name)], value) if statement in loop.body and reads(value) and name not in read:
                private.add(name)
                return True
            case ast.Assign([ast.Name(name)], ast.Constant(value)):
                return change(name, f"= {value!r}")
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub(), value):
                return _starts_as_number(name, function) and reads(value) and change(name, "+")
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "add" | "remove" | "discard" as method), [item], [])):
                return reads(item) and change(name, method)
            case ast.Return(ast.Constant(value)):
                returned.add(repr(value))
                return True
        return isinstance(statement, ast.Pass | ast.Continue)

    match loop.body:
        case [ast.If(test, [*found, ast.Break() | ast.Return()] as body, [])] if is_harmless(test):
            # The loop only searches, and does the same whichever item it finds.
            goes_on = any(isinstance(part, ast.Continue) for statement in found for part in ast.walk(statement))
            is_plain = all(isinstance(part, ast.Name | ast.Tuple | ast.Store) for part in ast.walk(loop.target))
            if is_plain and not goes_on and private.isdisjoint(names.mentioned(body) | _read_outside_loops(function)):
                return True
    if not all(map(fits, loop.body)) or len(returned) + bool(changes) > 1:
        return False
    is_shared = any(len(manners) > 1 or name in read | private for name, manners in changes.items())
    return not is_shared and private.isdisjoint(_read_outside_loops(function))


def _starts_as_number(name: str, function: Definition) -> bool:
    """Tell whether the variable is first set to a number, so that `+=` joins no lists or strings."""
    for node in names.own_nodes(names.body_of(function)):
        if isinstance(node, ast.Assign) and name in names.assigned([node]):
            values = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
            return all(isinstance(value, ast.Constant) and isinstance(value.value, int | float) for value in values)
    return False


def _read_outside_loops(node: ast.AST) -> set[str]:
    """Return the names that are read anywhere but inside a loop that sets them."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    found = set().union(*map(_read_outside_loops, ast.iter_child_nodes(node)))
    if isinstance(node, ast.For):
        return found.difference(names.assigned([node])) | _read_outside_loops(node.iter)
    return found - names.mentioned(loop.target for loop in getattr(node, "generators", ()))


def orderless(function: Definition, known: Known, outside: Surroundings) -> set[ast.expr]:
    """Return the collections that `list`, `tuple` or a comprehension may go through in any order."""
    nodes = list(ast.walk(function))
    if not any(isinstance(node, ast.comprehension) or getattr(node, "id", "") in ("list", "tuple") for node in nodes):
        return set()
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    blocks = [block for node in nodes for _, block in ast.iter_fields(node) if isinstance(block, list)]
    following = {first: second for block in blocks for first, second in pairwise(block) if isinstance(first, ast.stmt)}

    def is_among(callee: ast.expr, functions: tuple) -> bool:
        return any(known(callee) is other for other in functions)

    def is_blind(node: ast.expr, held: frozenset[str]) -> bool:
        """Tell whether the order of this value never shows. `held` has the variables that it has passed through."""
        match parent := parents[node]:
            case ast.Call(callee, [first], []) if first is node and is_among(callee, (list, tuple)):
                return is_blind(parent, held)
            case ast.Call(callee, [ast.GeneratorExp(item, [loop]) | ast.ListComp(item, [loop])], []) if is_among(
                callee, (max, min, sorted)
            ) and counts_in(item, loop.iter):
                return True
            case ast.Call(callee, [first, *rest], []) if first is node:
                return (is_among(callee, _BLIND) and not rest) or (outside.mixes(known(callee)) and len(rest) < 2)
            case ast.comprehension(iter=source) if source is node:
                whole = parents[parent]
                if not isinstance(whole, _UNKEYED) or not _is_harmless(whole, known, outside, source):
                    return False
                if isinstance(whole, ast.GeneratorExp) and not isinstance(parents[whole], ast.Call):
                    return False  # It may be read a part at a time.
                return isinstance(whole, ast.SetComp) or is_blind(whole, held)
            case ast.Assign([ast.Name(name)]) if name in names.local_names(function):
                match following.get(parent):
                    case ast.Expr(ast.Call(callee, [ast.Name(mixed)], [])) if mixed == name:
                        if _shuffles(callee, known, outside):
                            return True
                uses = [n for n in nodes if isinstance(n, ast.Name) and n.id == name and not is_set(n)]
                return name in held or all(is_blind(use, held | {name}) for use in uses)
            case ast.Subscript(ast.Name(name), index, ast.Load()):
                return is_any_place(index, name)
            case ast.Attribute(ast.Name(name), "pop"):
                call = parents[parent]
                return isinstance(call, ast.Call) and len(call.args) == 1 and is_any_place(call.args[0], name)
            case ast.Compare(_, [ast.In() | ast.NotIn()], [group]):
                return group is node
            case ast.If(test) | ast.While(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
                return test is node
            case ast.Attribute(attr="append" | "remove" | "count"):
                return True
        return False

    def is_any_place(index: ast.expr, name: str) -> bool:
        """Tell whether this draws evenly from all the places of the list."""
        if not isinstance(index, ast.Call) or index.keywords or not outside.is_draw(known(index.func)):
            return False
        draw, bounds = known(index.func).function.__name__, ", ".join(map(ast.unparse, index.args))
        return (draw, bounds) in {("randrange", f"len({name})"), ("_randint", f"0, len({name}) - 1")}

    def is_set(name: ast.Name) -> bool:
        return isinstance(name.ctx, ast.Store) and not isinstance(parents[name], ast.AugAssign)

    own = list(names.own_nodes(names.body_of(function)))
    listed = [n.args[0] for n in own if isinstance(n, ast.Call) and n.args and is_among(n.func, (list, tuple))]
    looped = [node.iter for node in own if isinstance(node, ast.comprehension)]
    return {
        node
        for node in (*listed, *looped)
        if not isinstance(node, ast.Starred | ast.GeneratorExp) and is_blind(node, frozenset())
    }
