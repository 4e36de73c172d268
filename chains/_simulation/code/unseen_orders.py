"""Find where a collection is gone through in an order that nothing can notice, as in `random.choice(list(left))`.

The code shows only how a loop uses its own variables. That nothing else is changed meanwhile is checked as it runs.
"""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from chains._python import names
from chains._python.names import Definition
from chains._simulation.code.builder import UNKNOWN, Surroundings
from chains._simulation.code.routine import FreeLoop

_BLIND = (len, sum, any, all, bool)
_HARMLESS = (len, abs, min, max, int, sum, range, ord)
_SEARCHING = (any, all, min, max, set, frozenset)
_RANKING = (min, max, sorted, set, frozenset)
_UNKEYED = ast.ListComp | ast.SetComp | ast.GeneratorExp

Known = Callable[[ast.expr], Any]
"""It gives the value of a global name."""


class Orders:
    """The collections of one function whose order cannot show.

    Those in `listed` are given to `list` or `tuple`, and those in `free` are looped over. The loops over those in
    `commuting` may also add to or take from other collections, so a set is still tried in several orders there.
    The `bags` are comprehensions that pick from a range, only to draw one of them. The calls in `ranked` sort a
    list or make a set of it, which hides its order if the items are plain. The statements in `gathering` add to a
    collection of the function's own, whose order never shows. `whole` is the function if its lists are read again in
    a way that must be watched, and otherwise None.
    """

    def __init__(self, function: Definition, known: Known, outside: Surroundings) -> None:
        self._function, self._known, self._outside = function, known, outside
        self.listed: set[ast.expr] = set()
        self.free: dict[ast.expr, FreeLoop] = {}
        self.commuting: set[ast.expr] = set()
        self.bags: set[ast.expr] = set()
        self.ranked: dict[ast.AST, tuple[ast.AST, ...]] = {}
        self.gathering: set[ast.stmt] = set()
        self._rereading: set[ast.AST] = set()
        nodes = [] if outside.is_library else list(ast.walk(function))
        self._names = [node for node in nodes if isinstance(node, ast.Name)]
        self._parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        blocks = [block for node in nodes for _, block in ast.iter_fields(node) if isinstance(block, list)]
        self._next = {one: two for block in blocks for one, two in pairwise(block) if isinstance(one, ast.stmt)}
        self._own = dict.fromkeys(names.own_nodes(names.body_of(function)) if nodes else ())
        for node in self._own:
            match node:
                case ast.Call(callee, [source]) if self._is(callee, (list, tuple)) and self._is_blind(node):
                    if not isinstance(source, ast.Starred | ast.GeneratorExp):
                        self.listed.add(source)
                case ast.ListComp(item, [ast.comprehension(ast.Name(turn), ast.Call(callee), [])]) if self._is(
                    callee, (range,)
                ) and turn not in names.mentioned([item]):
                    pass  # Its turns are all alike.
                case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() if self._is_free(node):
                    self._add_comprehension(node)
                case ast.For():
                    self._add_loop(node)
        self.whole = function if self._rereading else None
        for call, sources in self.ranked.items():
            self.ranked[call] = sources if sources and self._rereading.isdisjoint(sources) else (function,)
        for source, loop in self.free.items():
            self.free[source] = replace(
                loop, node=function if source in self._rereading else source, function=self.whole
            )

    def _is(self, callee: ast.expr, functions: tuple) -> bool:
        return any(self._known(callee) is other for other in functions)

    def _shuffles(self, callee: ast.expr) -> bool:
        return self._outside.is_draw(draw := self._known(callee)) and "shuffle" in draw.function.__name__

    def _free(self, source: ast.expr, target: ast.expr, body: Sequence[ast.AST], searches: bool, chooses: bool) -> None:
        used, calls = names.mentioned(body), [c for top in body for c in ast.walk(top) if isinstance(c, ast.Call)]
        self.free[source] = FreeLoop(
            node=source,
            function=None,
            reads_item=bool(names.mentioned([target]) & used),
            reads_source=isinstance(source, ast.Name) and source.id in used,
            chooses=chooses,
            searches=searches and all(_is_count(call) or self._is(call.func, _HARMLESS) for call in calls),
        )

    def _add_comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> None:
        parent, (first, *rest) = self._parents[node], node.generators
        searches = isinstance(node, ast.SetComp) or (isinstance(parent, ast.Call) and self._is(parent.func, _SEARCHING))
        chooses = bool(first.ifs) and ast.unparse(node.elt) == ast.unparse(first.target)
        is_range = isinstance(first.iter, ast.Call) and self._is(first.iter.func, (range,))
        if chooses and is_range and not rest and isinstance(node, ast.ListComp) and self._is_only_drawn_from(node):
            self.bags.add(node)
        for place, loop in enumerate(node.generators):
            body = [*loop.ifs, *rest[place:], node.elt]
            self._free(loop.iter, loop.target, body, searches, chooses and loop is first)

    def _add_loop(self, loop: ast.For) -> None:
        source = loop.iter
        if isinstance(source, ast.Call) and len(source.args) == 1 and self._is(source.func, (list, tuple)):
            source = source.args[0]
        if (changes := changes_of(loop, self._function)) is None:
            return
        turn = [loop.body[0].test] if _only_searches(loop) else loop.body  # type: ignore[attr-defined]
        collections = {name for name, manner in changes.items() if manner in _METHODS}
        if source is loop.iter and all(self._only_gathers(name, changes[name]) for name in collections):
            self._free(source, loop.target, turn, not collections and "+" not in changes.values(), False)
            self.gathering.update(part for part in ast.walk(loop) if isinstance(part, ast.Expr) and collections)
        elif "append" not in changes.values() and all(
            self._is_harmless(part) for top in turn for part in ast.walk(top) if isinstance(part, ast.Call)
        ):
            self.commuting.add(source)

    def _only_gathers(self, name: str, method: str) -> bool:
        """Tell whether a variable always starts as a new empty collection, which has no other name and no order."""
        if name in (*names.parameters(self._function), *names.captured(self._function)):
            return False
        starts = [self._parents[use] for use in self._names if use.id == name and isinstance(use.ctx, ast.Store)]
        empty = {"append": "[]", "add": "set()"}.get(method)
        if {ast.unparse(start) for start in starts} != {f"{name} = {empty}"} or self._known(ast.Name("set")) is not set:
            return False
        return name in names.local_names(self._function) and all(
            (
                getattr(parent := self._parents[use], "attr", "") == method
                and isinstance(self._parents[parent], ast.Call)
            )
            or (not isinstance(parent, ast.Assign | ast.Attribute) and self._is_blind(use))
            for use in self._uses(name)
        )

    def _is_harmless(self, call: ast.Call) -> bool:
        """Tell whether the code shows that this call changes nothing, unless it is a statement. It may draw."""
        callee = self._known(call.func)
        if self._outside.is_draw(callee):
            return not self._shuffles(call.func)
        # No game may change a global, so a global function that is given only constants has nothing to change.
        is_closed = not call.keywords and all(isinstance(value, ast.Constant) for value in call.args)
        is_statement = isinstance(self._parents[call], ast.Expr)
        return (
            is_statement or _is_count(call) or self._is(call.func, _HARMLESS) or (callee is not UNKNOWN and is_closed)
        )

    def _is_free(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp, held: frozenset[str] = frozenset()) -> bool:
        # A generator or a lambda that is kept may be run later, and then sees the last item.
        users = {ast.GeneratorExp: ast.Call, ast.Lambda: ast.keyword}
        if not all(
            isinstance(self._parents[part], users[type(part)]) for part in ast.walk(node) if type(part) in users
        ):
            return False
        return _binds_nothing(node) and (isinstance(node, ast.SetComp) or self._is_blind(node, held))

    def _is_blind(self, node: ast.expr, held: frozenset[str] = frozenset()) -> bool:
        """Tell whether the order of this value never shows. `held` has the variables that it has passed through."""
        match parent := self._parents[node]:
            case ast.Call(callee, [first], []) if first is node and self._is(callee, (list, tuple)):
                return self._is_blind(parent, held)
            case ast.Call(callee, [first], []) if first is node and self._is(callee, _RANKING):
                self.ranked[parent] = tuple(loop.iter for loop in getattr(node, "generators", ()))
                self._rereading.update(() if self.ranked[parent] else [node])
                return parent in self._own
            case ast.Call(callee, [first, *rest], []) if first is node:
                mixes = self._outside.mixes(self._known(callee))
                return (self._is(callee, _BLIND) and not rest) or (mixes and len(rest) < 2)
            case ast.comprehension(iter=source) if source is node:
                self._rereading.add(node)
                outer = self._parents[parent]
                return outer in self._own and isinstance(outer, _UNKEYED) and self._is_free(outer, held)
            case ast.Assign([ast.Name(name)]) if name in names.local_names(self._function):
                match self._next.get(parent):
                    case ast.Expr(ast.Call(callee, [ast.Name(mixed)], [])) if mixed == name and self._shuffles(callee):
                        return True
                return name in held or all(self._is_blind(use, held | {name}) for use in self._uses(name))
            case ast.Subscript(ast.Name(name), index, ast.Load()):
                return self._is_any_place(index, name)
            case ast.Attribute(ast.Name(name), "pop"):
                call = self._parents[parent]
                return isinstance(call, ast.Call) and len(call.args) == 1 and self._is_any_place(call.args[0], name)
            case ast.Compare(_, [ast.In() | ast.NotIn()], [group]):
                return group is node
            case ast.If(test) | ast.While(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
                return test is node
            case ast.Attribute(attr="append" | "remove" | "count"):
                return True
        return False

    def _is_only_drawn_from(self, node: ast.expr) -> bool:
        match self._parents[node]:
            case ast.Assign([ast.Name(name)]) if not isinstance(node, ast.Name):
                return all(self._is_only_drawn_from(use) for use in self._uses(name))
            case ast.Call(callee, [_], []):
                draw = self._known(callee)
                return draw is len or (self._outside.is_draw(draw) and draw.function.__name__ == "choice")
            case parent:
                return isinstance(parent, ast.If | ast.While | ast.UnaryOp)

    def _is_any_place(self, index: ast.expr, name: str) -> bool:
        """Tell whether this draws evenly from all the places of the list."""
        if not isinstance(index, ast.Call) or index.keywords or not self._outside.is_draw(self._known(index.func)):
            return False
        draw, bounds = self._known(index.func).function.__name__, ", ".join(map(ast.unparse, index.args))
        return (draw, bounds) in {("randrange", f"len({name})"), ("_randint", f"0, len({name}) - 1")}

    def _uses(self, name: str) -> list[ast.Name]:
        return [
            use
            for use in self._names
            if use.id == name and (not isinstance(use.ctx, ast.Store) or isinstance(self._parents[use], ast.AugAssign))
        ]


_METHODS = ("add", "append", "remove", "discard")


def _is_count(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "count"


def _binds_nothing(node: ast.AST) -> bool:
    return not any(isinstance(part, ast.NamedExpr | ast.Yield | ast.YieldFrom) for part in ast.walk(node))


def _only_searches(loop: ast.For) -> bool:
    """Tell whether the loop leaves at the first item that passes a test, and does the same whichever that is."""
    match loop.body:
        case [ast.If(test, [*found, ast.Break() | ast.Return()] as body, [])] if _binds_nothing(test):
            goes_on = any(isinstance(part, ast.Continue) for statement in found for part in ast.walk(statement))
            return not goes_on and names.mentioned([loop.target]).isdisjoint(names.mentioned(body))
    return False


def split_at_stop(loop: ast.For) -> tuple[Sequence[ast.stmt], Sequence[ast.stmt]]:
    """Return a turn of a free loop, which stops it with a `return`, and what is done once it has stopped."""
    match loop.body:
        case [ast.If(test, found) as search] if _only_searches(loop):
            return [ast.copy_location(ast.If(test, [ast.copy_location(ast.Return(), search)], []), search)], found
    return loop.body, [part for top in loop.body for part in ast.walk(top) if isinstance(part, ast.Return)][:1]


def changes_of(loop: ast.For, function: Definition) -> dict[str, str] | None:
    """Return how a loop changes each variable, or None if one turn may read what another one changes."""
    private: set[str] = set()  # Each turn sets these before it reads them.
    changes: dict[str, str] = {}
    read: set[str] = set()
    returned: set[str] = set()

    def reads(node: ast.expr) -> bool:
        read.update(names.mentioned([node]))
        return _binds_nothing(node)

    def change(name: str, manner: str) -> bool:
        return changes.setdefault(name, manner) == manner

    def keeps_its_target(inner: ast.For) -> bool:
        private.update(targets := names.mentioned([inner.target]))
        is_plain = all(isinstance(part, ast.Name | ast.Tuple | ast.Store) for part in ast.walk(inner.target))
        return is_plain and targets.isdisjoint(names.read_after(function, inner) | shared)

    def fits(statement: ast.stmt) -> bool:
        match statement:
            case ast.If(test, body, otherwise):
                return reads(test) and all(map(fits, body + otherwise))
            case ast.For(_, source, body, []):
                return reads(source) and keeps_its_target(statement) and all(map(fits, body))
            case ast.Assign([ast.Name(name)], ast.Constant(value)) if statement not in loop.body:
                return change(name, f"= {value!r}")
            case ast.Assign([ast.Name(name)], value) if statement in loop.body and reads(value) and name not in read:
                private.add(name)
                return name not in names.read_after(function, loop) | shared
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub(), value):
                return _is_number(name, function) and reads(value) and change(name, "+")
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method), [item], [])) if method in _METHODS:
                return reads(item) and change(name, method)
            case ast.Return(ast.Constant(value)):
                returned.add(repr(value))
                return True
        return isinstance(statement, ast.Pass | ast.Continue)

    shared = names.declared(function, ast.Nonlocal)
    if _only_searches(loop):
        return {} if keeps_its_target(loop) else None
    if not all(map(fits, loop.body)) or len(returned) + bool(changes) > 1 or not keeps_its_target(loop):
        return None
    if any(isinstance(part, ast.Call) for statement in loop.body for part in ast.walk(statement)):
        read |= (names.captured(function) | shared) - {name for name in changes if changes[name] in _METHODS}
    return changes if (read | private).isdisjoint(changes) else None


def _is_number(name: str, function: Definition) -> bool:
    """Tell whether the variable is only ever set to numbers, so that `+=` does not join lists or strings."""
    values = [
        value
        for node in names.own_nodes(names.body_of(function))
        if isinstance(node, ast.Assign) and name in names.assigned([node])
        for value in (node.value.elts if isinstance(node.value, ast.Tuple) else [node.value])
    ]
    return bool(values) and all(type(getattr(value, "value", None)) in (int, bool, float) for value in values)
