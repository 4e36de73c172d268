"""A collection of evenly drawn numbers, of which only the count and membership are asked, is replaced by its count.

Nothing tells such numbers apart, so those collected may be taken to be the lowest of the range. A draw is then new
just if it lies above them. This is how the coupon collector and the birthday problem are written.
"""

import ast
import copy
from collections import Counter
from collections.abc import Callable
from types import ModuleType
from typing import Any

from chains._python import names
from chains._python.origins import GENERATORS, generator_of


def with_counts(node: ast.FunctionDef, outside: Callable[[str], Any]) -> ast.FunctionDef:
    """Return the function, or a copy of it with such collections replaced. `outside` gives the value of a global, or
    None.
    """
    local = names.local_names(node)
    nested = [part for part in names.own_nodes(node.body) if isinstance(part, names.Definition | ast.Nonlocal)]
    if nested or any(name in local or outside(name) is not plain for name, plain in (("len", len), ("set", set))):
        return node
    for name in names.assigned(node.body):
        if name in local and name not in names.parameters(node) and (draw := _added(node, name)) is not None:
            node = _replaced(node, name, draw, outside) or node
    return node


def _added(node: ast.FunctionDef, name: str) -> ast.expr | None:
    """Return what is first seen to be put into the collection."""
    for part in ast.walk(node):
        match part:
            case ast.Call(ast.Attribute(ast.Name(id=owner), "add" | "append"), [item]) if owner == name:
                return item
            case ast.Assign([ast.Name(id=owner)], ast.ListComp(item) | ast.SetComp(item)) if owner == name:
                return item
    return None


def _replaced(
    node: ast.FunctionDef, name: str, item: ast.expr, outside: Callable[[str], Any]
) -> ast.FunctionDef | None:
    drawn = item.id if isinstance(item, ast.Name) else None
    sites = [part.value for part in ast.walk(node) if isinstance(part, ast.Assign) and _is(part.targets[0], drawn)]
    draw = sites[0] if sites else item
    low = _lowest(draw, node, outside)
    if low is None or drawn in names.parameters(node):
        return None
    rewriting = _Rewriting(name, drawn, ast.unparse(draw), low, node)
    rewritten = rewriting.visit(copy.deepcopy(node))
    uses = Counter(part.id for part in ast.walk(node) if isinstance(part, ast.Name) and part.id in (name, drawn))
    is_whole = uses == rewriting.understood and len(rewriting.kinds) == 1
    return ast.fix_missing_locations(rewritten) if is_whole else None


def _is(node: ast.AST, name: str | None) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _lowest(draw: ast.expr, node: ast.FunctionDef, outside: Callable[[str], Any]) -> str | None:
    """Return the code for the lowest outcome of an even draw from a range that never changes."""

    def resolved(part: ast.expr) -> Any:
        if isinstance(part, ast.Name) and part.id not in names.local_names(node):
            return outside(part.id)
        if isinstance(part, ast.Attribute) and isinstance(owner := resolved(part.value), (ModuleType, *GENERATORS)):
            return getattr(owner, part.attr, None)
        return None

    if not isinstance(draw, ast.Call) or draw.keywords or len(draw.args) not in (1, 2):
        return None
    function = resolved(draw.func)
    if not generator_of(function):
        return None
    bounds = [part for bound in draw.args for part in ast.walk(bound)]
    is_plain = all(isinstance(p, ast.Name | ast.Constant | ast.BinOp | ast.operator | ast.Load) for p in bounds)
    stores = Counter(p.id for p in ast.walk(node) if isinstance(p, ast.Name) and not isinstance(p.ctx, ast.Load))
    stores.subtract(
        name
        for top in node.body
        if isinstance(top, ast.Assign) and top.lineno < _first_loop(node, draw)
        for name in names.assigned(top.targets)
    )
    if not is_plain or any(stores[name] for name in names.mentioned(draw.args)):
        return None
    if function.__name__ not in ("randint", "randrange", "integers"):
        return None
    return ast.unparse(draw.args[0]) if len(draw.args) == 2 else "0"


def _first_loop(node: ast.FunctionDef, draw: ast.expr) -> int:
    """Return the line of the first top-level statement with such a draw. What is assigned before it is settled."""
    text = ast.unparse(draw)
    return next(top.lineno for top in node.body if text in ast.unparse(top))


class _Rewriting(ast.NodeTransformer):
    """A rewriting replaces one collection by its count. It counts the uses of the two names that it has `understood`. A
    list also keeps its `length`.
    """

    def __init__(self, name: str, drawn: str | None, draw: str, low: str, function: ast.FunctionDef) -> None:
        self.name, self.drawn, self.draw = name, drawn, draw
        self.length, self.turn = (names.unused(f"{name}_{role}", function) for role in ("length", "turn"))
        self.first_new = name if low == "0" else f"({low}) + {name}"
        self.understood: Counter[str | None] = Counter()
        self.kinds: set[type] = set()

    def _written(self, code: str, model: ast.AST) -> list[Any]:
        statements = ast.parse(code).body
        for part in (part for statement in statements for part in ast.walk(statement)):
            ast.copy_location(part, model)
        return statements

    def _adding(self, item: ast.expr, kind: type, indent: str = "") -> str | None:
        if _is(item, self.drawn):
            self.understood[self.drawn] += 1
            lines = [f"if {self.drawn} >= {self.first_new}: {self.drawn} = {self.first_new}; {self.name} += 1"]
        elif self.drawn is None and ast.unparse(item) == self.draw:
            lines = [f"if {self.draw} >= {self.first_new}: {self.name} += 1"]
        else:
            return None
        self.kinds.add(kind)
        self.understood[self.name] += 1
        return "".join(f"{indent}{line}\n" for line in [*lines, f"{self.length} += 1"])

    def visit_Assign(self, node: ast.Assign) -> Any:
        emptied = f"{self.name} = {self.length} = 0\n"
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if any(_is(t, self.name) for t in targets):
                if len(targets) == len(values) and not names.mentioned(values) & names.mentioned(targets):
                    parts = [ast.copy_location(ast.Assign([t], v), node) for t, v in zip(targets, values, strict=True)]
                    return self.generic_visit(ast.Module(list(parts), [])).body  # type: ignore[attr-defined]
            case ast.Assign([target], value) if _is(target, self.drawn) and ast.unparse(value) == self.draw:
                self.understood[self.drawn] += 1
            case ast.Assign([target], ast.List([]) | ast.Call(ast.Name("set"), [], []) as empty) if _is(
                target, self.name
            ):
                self.understood[self.name] += 1
                self.kinds.add(list if isinstance(empty, ast.List) else set)
                return self._written(emptied, node)
            case ast.Assign([target], ast.ListComp(item, [loop]) | ast.SetComp(item, [loop]) as made) if _is(
                target, self.name
            ):
                is_plain = not loop.ifs and not names.mentioned([loop.target]) & names.mentioned([item])
                kind = list if isinstance(made, ast.ListComp) else set
                if is_plain and self.drawn is None and (adding := self._adding(item, kind, " ")):
                    return self._written(f"{emptied}for {self.turn} in {ast.unparse(loop.iter)}:\n{adding}", node)
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Call(ast.Attribute(owner, "add" | "append" as method), [item], []) if _is(owner, self.name):
                if adding := self._adding(item, set if method == "add" else list):
                    return self._written(adding, node)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        match node:
            case ast.Call(ast.Name("len"), [ast.Call(ast.Name("set"), [inner], [])], []) if _is(inner, self.name):
                code = self.name
            case ast.Call(ast.Name("len"), [inner], []) if _is(inner, self.name) and self.kinds:
                code = self.name if set in self.kinds else self.length
            case _:
                return self.generic_visit(node)
        self.understood[self.name] += 1
        return self._written(code, node)[0].value

    def visit_Compare(self, node: ast.Compare) -> Any:
        match node:
            case ast.Compare(item, [ast.In() | ast.NotIn() as test], [group]) if _is(item, self.drawn) and _is(
                group, self.name
            ):
                self.understood.update([self.name, self.drawn])
                opposite = ">=" if isinstance(test, ast.In) else "<"  # `not` gives Python's boolean, as `in` does.
                return self._written(f"not {self.drawn} {opposite} {self.first_new}", node)[0].value
        return self.generic_visit(node)
