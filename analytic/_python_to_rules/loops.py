"""Comprehensions and samples that draw, written as the loops of the game that they stand for."""

from __future__ import annotations

import ast
import copy
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum
from types import FunctionType
from typing import Any

from analytic._python_to_rules.calls import CONSUMERS, is_readable
from analytic._python_to_rules.findings import Findings, Position, position
from analytic._python_to_rules.legend import UNNAMED
from analytic._python_to_rules.values import Inlined, unreadable
from chains._python import names as python_names
from chains._python.functions import defaults_of, outer_value
from chains._python.origins import generator_of
from chains._python.source import as_written, excerpt

_BINDERS = python_names.Definition | ast.alias | ast.Nonlocal | ast.Global


class Own(Enum):
    """What the code that is written here calls. Each value is the name of a method of the reader."""

    SHUFFLED, UNDRAWN, PLACES = "shuffled", "undrawn", "places"


class Loops:
    """The writer of loops. `meaning` gives what an expression of names stands for, or None.

    What a statement evaluates before a comprehension is put in variables first, so the order stays as it was.
    `meanings` says what each variable is that was made here.
    """

    def __init__(self, findings: Findings, meaning: Callable[[ast.expr], Any]) -> None:
        self._findings, self._meaning = findings, meaning
        self.meanings: dict[str, str] = {}
        self._inlining: list[str] = []
        self._notes = Counter[Position]()

    def _note(self, node: ast.AST) -> str:
        """Return an ending for new names that no others have. Code in two cells of a notebook may share a position."""
        self._notes[place := position(node)] += 1
        return f":{place[1:]}.{place[0].__name__}.{self._notes[place]}"

    def written(self, body: list[ast.stmt]) -> list[ast.stmt]:
        assigned = Counter(name for statement in body for name in python_names.assigned([statement]))
        self._own = {node.name: node for node in body if isinstance(node, ast.FunctionDef) and assigned[node.name] == 1}
        body = copy.deepcopy(body)
        for call in [part for statement in body for part in ast.walk(statement) if isinstance(part, ast.Call)]:
            is_consumed = len(call.args) == 1 and self._meaning(call.func) in CONSUMERS
            if is_consumed and self._is_running(source := call.args[0]):
                each = ast.comprehension(ast.Name("item", ast.Store()), source, [], 0)
                call.args = [_placed(ast.GeneratorExp(_name("item"), [each]), source)]
        return self._block(body)

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        result: list[ast.stmt] = []
        for statement in body:
            if isinstance(statement, ast.While) and not statement.orelse and self._has_loop(statement.test):
                stop = ast.If(ast.UnaryOp(ast.Not(), statement.test), [ast.Break()], [])
                statement.test, statement.body = ast.Constant(True), [_placed(stop, statement), *statement.body]
            if isinstance(statement, ast.For) and self._is_running(statement.iter):
                result.append(self._running(statement))
            while first := self._taken_out(statement):
                result += self._block(first)
            if isinstance(statement, ast.For) and position(statement) in self._findings["indexed"]:
                self._index(statement)
            if isinstance(statement, ast.For | ast.While | ast.If):
                statement.body, statement.orelse = self._block(statement.body), self._block(statement.orelse)
            if result and (draws := self._undrawn(result[-1], statement)):
                result[-1:] = draws
            else:
                result.append(statement)
        return result

    def _is_running(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(function, [_], []):
                return any(self._meaning(function) is one for one in (itertools.accumulate, itertools.groupby))
        return False

    def _running(self, loop: Any) -> ast.stmt:
        """Make a loop over `accumulate` or `groupby` one over the list itself. Return what must come before it."""
        (source,), is_sum = loop.iter.args, self._meaning(loop.iter.func) is itertools.accumulate
        item, kept = (_name(word + self._note(loop)) for word in ("item", "total" if is_sum else "last"))
        self.meanings[kept.id] = f"the {'sum so far' if is_sum else 'last item'} of {excerpt(source)}"
        body: list[ast.stmt]
        if is_sum:
            body = [_set(kept, ast.BinOp(kept, ast.Add(), item)), ast.Assign([loop.target], kept)]
        else:
            skip = ast.If(ast.Compare(item, [ast.Eq()], [kept]), [ast.Continue()], [])
            body = [skip, _set(kept, item), ast.Assign([loop.target], ast.Tuple([item, _constant(object())]))]
        loop.body[:0] = [_placed(statement, loop) for statement in body]
        loop.target, loop.iter = ast.Name(item.id, ast.Store()), source
        return _placed(_set(kept, ast.Constant(0 if is_sum else f"nothing before {item.id}")), loop)

    def _has_loop(self, node: ast.expr) -> bool:
        return any(position(part) in self._findings["loops"] for part in ast.walk(node))

    def _inlined(self, call: ast.Call, name: str) -> tuple[list[ast.stmt], ast.expr] | None:
        """Return the statements of a call of one of the user's functions, with names of their own for its variables."""
        function, note = self._meaning(call.func), self._note(call)
        is_outer = isinstance(function, FunctionType) and is_readable(function)
        node = as_written(function) if is_outer else self._own.get(name)
        if node is None or name in self._inlining or python_names.is_generator(node):
            return None
        body, wanted = copy.deepcopy(python_names.body_of(node)), python_names.parameters(node)
        parts = [part for statement in body for part in ast.walk(statement)]
        given = [*zip(wanted, call.args, strict=False), *((str(key.arg), key.value) for key in call.keywords)]
        defaults = defaults_of(function) if is_outer else {}
        given += [(key, ast.Constant(value)) for key, value in defaults.items() if key not in dict(given)]
        is_plain = len(call.args) <= len(node.args.args) and not (node.args.vararg or node.args.kwarg)
        if (
            not is_plain
            or sorted(key for key, _ in given) != sorted(wanted)
            or any(isinstance(p, _BINDERS) for p in parts)
        ):
            return None
        targets = python_names.mentioned(part.target for part in parts if isinstance(part, ast.comprehension))
        for part in (part for part in parts if isinstance(part, ast.Name)):
            if part.id in {*targets, *python_names.local_names(node)}:
                part.id += note
            elif is_outer and (
                (meant := self._meaning(part)) is None or meant is not outer_value(function, part.id, missing=None)
            ):
                return None  # The name means something else in the game.
        self._inlining.append(name)
        block = Inlined(ast.Name(name + note, ast.Store()), self._block(body))
        self._inlining.pop()
        self.meanings[name + note] = f"what {name} has returned"
        return [*(_set(_name(key + note), value) for key, value in given), block], _name(name + note)

    def _undrawn(self, first: ast.stmt, second: ast.stmt) -> list[ast.stmt]:
        """Return what stands for a loop that fills an empty list with draws, if the list is read from the left."""
        match first, second:
            case (
                ast.Assign([ast.Name(name) as target], ast.List([]) as empty),
                ast.For(ast.Name(turn), turns, [ast.Expr(ast.Call(ast.Attribute(ast.Name(row), verb), [item]))], []),
            ) if (row, verb) == (name, "append") and "draws" in self._findings["form", position(empty)]:
                is_range = isinstance(turns, ast.Call) and self._meaning(turns.func) is range and len(turns.args) <= 2
                if is_range and {name, turn}.isdisjoint(python_names.mentioned([item, turns])):
                    draw = ast.Lambda(ast.arguments([], [], None, [], [], None, []), item)
                    lost = _constant(unreadable(f"`{turn}` is read after its loop"))
                    made = [ast.Assign([target], _call(Own.UNDRAWN, draw, turns)), _set(_name(turn), lost)]
                    return [_placed(statement, first) for statement in made]
        return []

    def _taken_out(self, statement: ast.stmt) -> list[ast.stmt]:
        """Take the next loop out of a statement, and return the statements that must then come before it."""
        for node, earlier in _leading(statement):
            if position(node) in self._findings["loops"] and (loop := self._loop(node, statement)):
                first = []
                for part in earlier:
                    name = _name("earlier" + self._note(part))
                    self.meanings[name.id] = f"the value of {excerpt(part)}"
                    first.append(_placed(_set(name, part), part))
                    _Replacing(part, _placed(name, part)).visit(statement)
                _Replacing(node, _placed(loop[1], node)).visit(statement)
                return [*first, *(_placed(part, node) for part in loop[0])]
        return []

    def _loop(self, node: ast.expr, statement: ast.stmt) -> tuple[list[ast.stmt], ast.expr] | None:
        """Return the statements that compute an expression, and what then stands in its place."""
        note = self._note(node)
        match statement:
            case ast.Assign([ast.Name(name)], value) if node is value or getattr(value, "args", None) == [node]:
                items = _name(name + note)
            case _:
                items = _name(UNNAMED + note)
        place = _name("place" + note)
        match node:
            case ast.Call(ast.Attribute(ast.Name() as row, "index"), [ast.Name() | ast.Constant() as wanted], []):
                search = ast.If(ast.Compare(ast.Subscript(row, place), [ast.Eq()], [wanted]), [ast.Break()], [])
                return [_for(place, _call(len, row), search, ast.Raise())], place
            case ast.Call(ast.Name(name)) if inlined := self._inlined(node, name):
                return inlined
            case ast.Call():
                return self._sample(node, items, note)
            case ast.Subscript(ast.Name() as row, ast.Slice(None, ast.expr() as end, None)) if self._is_inert(end):
                loop = _for(place, _call(min, end, _call(len, row)), _append(items, ast.Subscript(row, place)))
                return [_not_negative(end), _set(items, ast.List([])), loop], items
        binds = any(isinstance(part, ast.NamedExpr | ast.Lambda) for part in ast.walk(node))
        if binds or not isinstance(node, ast.ListComp | ast.GeneratorExp | ast.SetComp):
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
        if not generator_of(function := self._meaning(node.func)):
            return None
        count = [*node.args, *(key.value for key in node.keywords if key.arg == "k")][-1]
        others = [part for part in (*node.args, *(key.value for key in node.keywords)) if part is not count]
        first: list[ast.stmt] = []
        draw: ast.expr
        keys = {key.arg for key in node.keywords}
        if (function.__name__ == "choices" and "k" not in keys) or (function.__name__ == "sample" and keys - {"k"}):
            return None
        if function.__name__ == "sample":
            rest = _name(f"{excerpt(node.args[0])}{note} left")
            first = [_set(rest, _call(Own.SHUFFLED, node.args[0])), _not_negative(count)]
            draw, others = ast.Call(ast.Attribute(rest, "pop"), [], []), [count]
        else:
            keywords = [key for key in node.keywords if key.arg != "k"]
            draw = ast.Subscript(ast.Call(node.func, node.args, keywords), ast.Constant(0))
        if not all(map(self._is_inert, others)):
            return None
        return [*first, _set(items, ast.List([])), _for(_name("_" + note), count, _append(items, draw))], items

    def _is_inert(self, node: ast.expr) -> bool:
        """Tell whether an expression may be evaluated more than once."""
        calls = [part for part in ast.walk(node) if isinstance(part, ast.Call | ast.NamedExpr)]
        return all(isinstance(part, ast.Call) and self._meaning(part.func) in (range, len) for part in calls)

    def _index(self, loop: ast.For) -> None:
        """Make a loop over a shuffled list count its places."""
        place = "place" + self._note(loop)
        is_stable = python_names.mentioned([loop.iter]).isdisjoint(python_names.assigned([loop]))
        if is_stable and (found := self._indexed(loop.iter, _name(place))):
            loop.body.insert(0, _placed(ast.Assign([loop.target], found[1]), loop))
            loop.target, loop.iter = ast.Name(place, ast.Store()), _placed(_call(range, found[0]), loop)

    def _indexed(self, source: ast.expr, place: ast.expr) -> tuple[ast.expr, ast.expr] | None:
        """Return the code for the length of what is looped over, and for its item at a place."""
        match source:
            case ast.Name():
                return _call(Own.PLACES, source), ast.Subscript(source, place)
            case ast.Subscript(ast.Name() as row, ast.Slice(ast.Constant(int(skipped)), None, None)) if skipped >= 0:
                length = _call(Own.PLACES, row, ast.Constant(True))
                return _plus(length, -skipped), ast.Subscript(row, _plus(place, skipped))
            case ast.Call(function, args, []):
                meaning = self._meaning(function)
                if meaning is itertools.pairwise and len(args) == 1:
                    meaning, args = zip, [args[0], ast.Subscript(args[0], ast.Slice(ast.Constant(1)))]
                if meaning is range and 1 <= len(args) <= 3:
                    first, end, step = [*[ast.Constant(0)] * (len(args) == 1), *args, ast.Constant(1)][:3]
                    # These two are evaluated at every turn, so they must not look into what a turn may change.
                    if any(
                        isinstance(part, ast.Call | ast.Subscript) for top in (first, step) for part in ast.walk(top)
                    ):
                        return None
                    count = ast.UnaryOp(ast.USub(), ast.BinOp(ast.BinOp(first, ast.Sub(), end), ast.FloorDiv(), step))
                    return count, ast.BinOp(first, ast.Add(), ast.BinOp(place, ast.Mult(), step))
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


def _leading(statement: ast.stmt) -> Iterator[tuple[ast.expr, list[ast.expr]]]:
    """Yield each part of a statement that is sure to be evaluated once, with what is computed before it begins."""

    def parts(node: ast.expr, earlier: list[ast.expr]) -> Iterator[tuple[ast.expr, list[ast.expr]]]:
        yield node, earlier
        for child in _sure_parts(node):
            yield from parts(child, earlier)
            assigns = any(isinstance(part, ast.NamedExpr) for part in ast.walk(child))
            if assigns or isinstance(child, ast.Starred | ast.Slice | ast.GeneratorExp):
                return  # A variable cannot stand for these.
            computed = child.value if isinstance(child, ast.Attribute) else child
            if not _is_name(computed):
                earlier = [*earlier, computed]

    match statement:
        case (
            ast.Assign(_, root)
            | ast.AugAssign(ast.Name(), _, root)
            | ast.Return(ast.expr() as root)
            | ast.Expr(root)
            | ast.If(root)
            | ast.For(_, root)
        ):
            yield from parts(root, [])


def _is_name(node: ast.expr) -> bool:
    return _is_name(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name | ast.Constant)


def _sure_parts(node: ast.expr) -> list[ast.expr]:
    """Return, in order, the parts of an expression that are evaluated exactly once."""
    match node:
        case ast.BoolOp(_, [first, *_]) | ast.IfExp(first):
            return [first]
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            return [node.generators[0].iter]
        case ast.Compare(left, _, [right, *_]) | ast.BinOp(left, _, right) | ast.Subscript(left, right):
            return [left, right]
        case ast.Call(function, args, keywords):
            return [function, *args, *(keyword.value for keyword in keywords)]
        case ast.Tuple(items) | ast.List(items):
            return items
        case ast.UnaryOp(_, operand) | ast.Attribute(operand) | ast.NamedExpr(_, operand):
            return [operand]
    return []


def _placed(node: Any, model: ast.AST) -> Any:
    return ast.fix_missing_locations(ast.copy_location(node, model))


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _set(target: ast.Name, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(target.id, ast.Store())], value)


def _for(turn: ast.Name, count: ast.expr, body: ast.stmt, *otherwise: ast.stmt) -> ast.stmt:
    return ast.For(ast.Name(turn.id, ast.Store()), _call(range, count), [body], [*otherwise])


def _not_negative(number: ast.expr) -> ast.stmt:
    return ast.Assert(ast.Compare(number, [ast.GtE()], [ast.Constant(0)]))


def _append(items: ast.Name, item: ast.expr) -> ast.stmt:
    return ast.Expr(ast.Call(ast.Attribute(items, "append"), [item], []))


def _constant(value: Any) -> ast.expr:
    return ast.Constant(value)


def _call(function: Any, *args: ast.expr) -> ast.expr:
    return ast.Call(_constant(function), list(args), [])


def _plus(number: ast.expr, more: int) -> ast.expr:
    return ast.BinOp(number, ast.Add(), ast.Constant(more))
