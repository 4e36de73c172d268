"""Put hooks into a script, so that the run sees each loop, call and use of a collection."""

from __future__ import annotations

import ast
import copy
from dataclasses import dataclass
from typing import Any

from chains._python import names
from chains._python.trees import at, called_name, code, nodes_in
from chains._scripts.orders import WATCHED_ATTRIBUTES
from chains._scripts.restating import as_generator

HOOKS = "__run__"
COLLECTED = "collected_"


@dataclass(frozen=True)
class Loop:
    """A loop as it was written, in the function of this `name`, which has its `own_names` for variables."""

    node: Any
    body: list[ast.stmt]
    target: ast.expr | None
    test: ast.expr | None
    own_names: frozenset[str]
    name: str
    filename: str


def _hook(name: str, old: Any, *arguments: Any) -> Any:
    method = ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load())
    old = ast.Pass(lineno=old.lineno, col_offset=0, end_lineno=old.lineno, end_col_offset=0)
    return at(old, ast.Call(method, [a if isinstance(a, ast.expr) else ast.Constant(a) for a in arguments], []))


class Instrumenter(ast.NodeTransformer):
    """The hooks name a loop or a definition by its place in `noted`, where it is kept as it was written."""

    def __init__(self, noted: list[Any], filename: str, outer: frozenset[str] = frozenset()) -> None:
        self._noted, self._filename = noted, filename
        self._own, self._settable, self._name = outer, list[str](), "the script"

    def _note(self, value: Any) -> int:
        self._noted.append(value)
        return len(self._noted) - 1

    def _loop(self, node: Any, body: list[ast.stmt], target: Any, test: Any = None) -> int:
        return self._note(Loop(node, *copy.deepcopy((body, target, test)), self._own, self._name, self._filename))

    def function(self, node: Any) -> Any:
        """Return the definition with hooks in its body."""
        before = self._own, self._settable, self._name
        self._settable = [*names.local_names(node), *sorted(names.declared(node, ast.Nonlocal))]
        self._own = self._own.union(self._settable) - names.declared(node, ast.Global)
        self._name = getattr(node, "name", self._name)
        self.generic_visit(node)
        self._own, self._settable, self._name = before
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        hook = _hook("defining", node, self._note(copy.deepcopy(node)))
        self.function(node).decorator_list.append(hook)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        hook = _hook("defining", node, self._note(copy.deepcopy(node)))
        return at(node, ast.Call(hook, [self.function(node)], []))

    def _visit_loop(self, node: Any) -> ast.stmt:
        """Return the statement that takes over the loop's results, or else runs it."""
        body, test, after = _without_break(node)
        number = self._loop(node, body, getattr(node, "target", None), test)
        after = [self.visit(line) for line in copy.deepcopy(after)]
        self.generic_visit(node)
        takes = _hook("takes_loop", node, number, code("locals()", node).value, getattr(node, "iter", None))
        if isinstance(node, ast.For):
            node.iter = code("__run__.items", node).value
        update = "if {0!r} in __run__.updates: {0} = __run__.updates[{0!r}]"
        updates = [code(update.format(name), node) for name in self._settable]
        plain = code("with __run__.plain_loop(): pass", node)
        plain.body = [node]
        return at(node, ast.If(takes, [*updates, *after, ast.Pass()], [plain, *copy.deepcopy(updates)]))

    visit_For = visit_While = _visit_loop

    def _comprehension(self, node: Any) -> Any:
        first, number = node.generators[0], None
        if not isinstance(node, ast.DictComp):
            last = code(f"{COLLECTED}.append(ITEM)", node, ITEM=node.elt)
            loop: Any = at(node, names.as_loops(node.generators, last))
            number = self._loop(node, loop.body, loop.target)
        source, first.iter = self.visit(first.iter), at(node, ast.Name("items_", ast.Load()))
        before = self._own
        self._own = before.union(names.assigned(loop.target for loop in node.generators))
        self.generic_visit(node)
        self._own = before
        for inner in node.generators[1:]:
            inner.iter = _hook("inner_items", node, inner.iter)
        plain = code("lambda items_: BODY", node, BODY=node).value
        return _hook("comprehension", node, number, code("locals()", node).value, source, plain)

    visit_ListComp = visit_GeneratorExp = visit_SetComp = visit_DictComp = _comprehension

    def visit_Name(self, node: Any) -> Any:
        self.generic_visit(node)
        return _hook("see", node, node) if isinstance(node.ctx, ast.Load) else node

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        return _hook("item", node, node.value, _index(node)) if isinstance(node.ctx, ast.Load) else node

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        seen = self.visit_Name(node)
        if node.attr in WATCHED_ATTRIBUTES and isinstance(node.ctx, ast.Load):
            node.value = _hook("labelled", node, node.value, node.attr)
        return seen

    def visit_Call(self, node: ast.Call) -> Any:
        if isinstance(node.func, ast.Name) and node.func.id in ("super", "locals", "globals"):
            return node
        if generator := as_generator(node):
            return self.visit(generator)
        match node:
            case ast.Call(ast.Name("zip"), [ast.Starred(rows)], []):
                return _hook("columns", node, self.visit(rows))
        name = called_name(node)
        self.generic_visit(node)
        if node.keywords or name not in ("max", "min"):
            _spread_in(node.args, name == "print")
        node.func = _hook("callable", node, node.func)
        return node

    def _visit_display(self, node: ast.List | ast.Tuple) -> Any:
        self.generic_visit(node)
        match node.ctx, node.elts:
            case ast.Load(), [ast.Starred(items)]:
                kind = code("[].__class__" if isinstance(node, ast.List) else "().__class__", node).value
                return at(node, ast.Call(_hook("callable", node, kind), [items], []))
            case ast.Load(), _:
                _spread_in(node.elts)
        return node

    visit_List = visit_Tuple = _visit_display

    def visit_Dict(self, node: ast.Dict) -> Any:
        self.generic_visit(node)
        return _hook("in_ranks", node, node, ()) if len(node.keys) > 1 and all(node.keys) else node

    def visit_YieldFrom(self, node: ast.YieldFrom) -> Any:
        node.value = _hook("spread", node, self.visit(node.value))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        self.generic_visit(node)
        return _hook("modulo", node, node.left, node.right) if isinstance(node.op, ast.Mod) else node

    def visit_Assign(self, node: ast.Assign) -> Any:
        self.generic_visit(node)
        match node.targets:
            case [ast.Tuple() | ast.List() as target]:
                node.value = _hook("unpacked", node, node.value, _shape(target))
            case [ast.Subscript(owner) as target]:
                return at(node, ast.Expr(_hook("store", node, node.value, owner, _index(target))))
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        self.generic_visit(node)
        operation = type(node.op).__name__
        match node.target:
            case ast.Subscript(owner) as target:
                return at(node, ast.Expr(_hook("augment", node, operation, owner, _index(target), node.value)))
            case ast.Name(name):
                old = ast.Name(name, ast.Load())
                return at(node, ast.Assign([node.target], _hook("augmented", node, operation, old, node.value)))
        return node

    def visit_match_case(self, node: ast.match_case) -> Any:
        pattern, node.pattern = node.pattern, ast.MatchAs()
        self.generic_visit(node)
        node.pattern = pattern
        return node

    def visit_arg(self, node: ast.arg) -> Any:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        node.value = node.value and self.visit(node.value)
        return node


def _index(node: ast.Subscript) -> ast.expr:
    """Return what is between the brackets, as an expression that can stand outside them."""
    is_plain = not isinstance(node.slice, ast.Slice | ast.Tuple)
    return node.slice if is_plain else ast.Subscript(code("__run__.index", node).value, node.slice, ast.Load())


def _spread_in(items: list[ast.expr], is_printed: bool = False) -> None:
    for item in items:
        if isinstance(item, ast.Starred):
            item.value = _hook("spread", item, item.value, is_printed)


def _without_break(node: Any) -> tuple[list[ast.stmt], ast.expr | None, list[ast.stmt]]:
    """Return a loop's body without a `break` that ends it, the test for going on, and what is run when it has ended."""
    match node:
        case (
            ast.While(ast.Constant(1), [*body, ast.If(done, [*after, ast.Break()], [])])
            | ast.While(ast.Constant(1), [ast.If(done, [*after, ast.Break()], []), *body])
            | ast.For(ast.Name(), ast.Call(), [*body, ast.If(done, [*after, ast.Break()], [])])
        ) if body and not any(isinstance(p, ast.Break | ast.Continue) for p in nodes_in(after)):
            if isinstance(node, ast.While) or called_name(node.iter) in ("range", "count"):  # type: ignore[arg-type]
                return body, at(done, ast.UnaryOp(ast.Not(), done)), after
    return node.body, getattr(node, "test", None), node.orelse


def _shape(target: Any) -> Any:
    return tuple(map(_shape, target.elts)) if isinstance(target, ast.Tuple | ast.List) else None
