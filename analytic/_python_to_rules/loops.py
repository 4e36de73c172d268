"""Comprehensions and samples that draw, written as the loops of the game that they stand for."""

from __future__ import annotations

import ast
import copy
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from analytic._python_to_rules.calls import CONSUMERS, is_readable
from analytic._python_to_rules.findings import Findings, Position, position
from analytic._python_to_rules.legend import UNNAMED
from analytic._python_to_rules.templates import code, named, placed, term
from analytic._python_to_rules.values import Inlined, unreadable
from chains._python import names as python_names
from chains._python.functions import defaults_of, outer_value
from chains._python.origins import generator_of
from chains._python.source import as_written, excerpt

Written = tuple[list[ast.stmt], ast.expr]
"""The statements that compute an expression, and what then stands in its place."""
_BINDERS = python_names.Definition | ast.alias | ast.Nonlocal | ast.Global


class Loops:
    """The writer of loops. `meaning` gives what an expression of names stands for, or None.

    What a statement evaluates before a comprehension is put in variables first, so the order stays as it was.
    `meanings` says what each variable is that was made here.
    """

    def __init__(self, findings: Findings, meaning: Callable[[ast.expr], Any]) -> None:
        self._findings, self._meaning = findings, meaning
        self.meanings: dict[str, str] = {}
        self._inlining: list[str] = []
        self._notes, self._repeats = Counter[Position](), 0

    def _note(self, node: ast.AST) -> str:
        """Return an ending for new names that no others have. Code in two cells of a notebook may share a position."""
        self._notes[place := position(node)] += 1
        return f":{place[1:]}.{place[0].__name__}.{self._notes[place]}"

    def written(self, body: list[ast.stmt]) -> list[ast.stmt]:
        assigned = Counter(name for statement in body for name in python_names.assigned([statement]))
        self._own = {node.name: node for node in body if isinstance(node, ast.FunctionDef) and assigned[node.name] == 1}
        body = copy.deepcopy(body)
        self._parts = [part for statement in body for part in ast.walk(statement)]
        for call in (part for part in self._parts if isinstance(part, ast.Call)):
            if self._consumer(call) in CONSUMERS and self._is_running(source := call.args[0]):
                call.args = [placed(term("(item for item in source)", item=named("item"), source=source), source)]
        return self._block(body)

    def _consumer(self, node: ast.AST | None) -> Any:
        """Return the function of a call that has one argument."""
        match node:
            case ast.Call(function, [_], []):
                return self._meaning(function)
        return None

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        result: list[ast.stmt] = []
        for statement in body:
            if isinstance(statement, ast.While) and not statement.orelse and self._has_loop(statement.test):
                (stop,) = code("if not test: break", test=statement.test)
                statement.test, statement.body = ast.Constant(True), [placed(stop, statement), *statement.body]
            if isinstance(statement, ast.For) and self._is_running(statement.iter):
                result.append(self._running(statement))
            while first := self._taken_out(statement):
                result += self._block(first)
            if isinstance(statement, ast.For) and position(statement) in self._findings["indexed"]:
                self._index(statement)
            if isinstance(statement, ast.For | ast.While | ast.If):
                self._repeats += (is_loop := not isinstance(statement, ast.If))
                statement.body, statement.orelse = self._block(statement.body), self._block(statement.orelse)
                self._repeats -= is_loop
            if result and (draws := self._undrawn(result[-1], statement)):
                result[-1:] = draws
            else:
                result.append(statement)
        return result

    def _is_running(self, node: ast.AST) -> bool:
        return any(self._consumer(node) is one for one in (itertools.accumulate, itertools.groupby))

    def _running(self, loop: Any) -> ast.stmt:
        """Make a loop over `accumulate` or `groupby` one over the list itself. Return what must come before it."""
        (source,), is_sum = loop.iter.args, self._consumer(loop.iter) is itertools.accumulate
        item, kept = (named(word + self._note(loop)) for word in ("item", "total" if is_sum else "last"))
        self.meanings[kept.id] = f"the {'sum so far' if is_sum else 'last item'} of {excerpt(source)}"
        grouping = "if item == kept: continue\nkept = item; each = item, run"
        gaps = {"item": item, "kept": kept, "each": loop.target, "run": object()}
        first = code("kept = kept + item; each = kept" if is_sum else grouping, **gaps)
        loop.body[:0] = [placed(part, loop) for part in first]
        loop.target, loop.iter = ast.Name(item.id, ast.Store()), source
        return placed(_set(kept, ast.Constant(0 if is_sum else f"nothing before {item.id}")), loop)

    def _has_loop(self, node: ast.expr) -> bool:
        return any(position(part) in self._findings["loops"] for part in ast.walk(node))

    def _inlined(self, call: ast.Call, name: str) -> Written | None:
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
        is_complete = sorted(key for key, _ in given) == sorted(wanted)
        if not is_plain or not is_complete or any(isinstance(part, _BINDERS) for part in parts):
            return None
        targets = python_names.mentioned(part.target for part in parts if isinstance(part, ast.comprehension))
        for part in (part for part in parts if isinstance(part, ast.Name)):
            if part.id in {*targets, *python_names.local_names(node)}:
                part.id += note
            elif is_outer and (
                (meant := self._meaning(part)) is None or meant is not outer_value(function, part.id, missing=None)
            ):
                return None  # The name means something else in the game.
        self._parts += parts
        self._inlining.append(name)
        block = Inlined(ast.Name(name + note, ast.Store()), self._block(body))
        self._inlining.pop()
        self.meanings[name + note] = f"what {name} has returned"
        return [*(_set(named(key + note), value) for key, value in given), block], named(name + note)

    def _undrawn(self, first: ast.stmt, second: ast.stmt) -> list[ast.stmt]:
        """Return what stands for a loop that fills an empty list with draws, if the list is read from the left."""
        match first, second:
            case (
                ast.Assign([ast.Name(name) as target], ast.List([]) as empty),
                ast.For(ast.Name(turn), turns, [ast.Expr(ast.Call(ast.Attribute(ast.Name(row), verb), [item]))], []),
            ) if (row, verb) == (name, "append") and "draws" in self._findings["form", position(empty)]:
                if self._is_span(turns) and {name, turn}.isdisjoint(python_names.mentioned([item, turns])):
                    gaps = {"row": target, "item": item, "turns": turns, "turn": named(turn)}
                    lost = unreadable(f"`{turn}` is read after its loop")
                    made = code("row = UNDRAWN(lambda: item, turns); turn = lost", **gaps, lost=lost)
                    return [placed(statement, first) for statement in made]
        return []

    def _is_span(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Call) and self._meaning(node.func) is range and len(node.args) <= 2

    def _taken_out(self, statement: ast.stmt) -> list[ast.stmt]:
        """Take the next loop out of a statement, and return the statements that must then come before it."""
        for node, earlier in _leading(statement):
            if position(node) in self._findings["loops"] and (loop := self._loop(node, statement)):
                first = []
                for part in earlier:
                    name = named("earlier" + self._note(part))
                    self.meanings[name.id] = f"the value of {excerpt(part)}"
                    first.append(placed(_set(name, part), part))
                    _Replacing(part, placed(name, part)).visit(statement)
                _Replacing(node, placed(loop[1], node)).visit(statement)
                return [*first, *(placed(part, node) for part in loop[0])]
        return []

    def _loop(self, node: ast.expr, statement: ast.stmt) -> Written | None:
        note = self._note(node)
        match statement:
            case ast.Assign([ast.Name(name)], value) if node is value or getattr(value, "args", None) == [node]:
                items = named(name + note)
            case _:
                items = named(UNNAMED + note)
        gaps = {"items": items, "place": named("place" + note)}
        match node:
            case ast.Call(ast.Attribute(ast.Name() as row, "index"), [ast.Name() | ast.Constant() as wanted], []):
                search = "for place in range(len(row)):\n if row[place] == wanted: break\nelse: raise"
                return code(search, **gaps, row=row, wanted=wanted), gaps["place"]
            case ast.Call(ast.Name(name)) if inlined := self._inlined(node, name):
                return inlined
            case ast.Call() if loop := self._sample(node, statement, gaps, note):
                return loop, items
            case ast.Subscript(ast.Name() as row, ast.Slice(None, ast.expr() as end, None)) if self._is_inert(end):
                top = "assert end >= 0; items = []\nfor place in range(min(end, len(row))): items.append(row[place])"
                return code(top, **gaps, row=row, end=end), items
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp():
                return self._comprehension(node, statement, items, note)
        return None

    def _comprehension(self, node: Any, statement: ast.stmt, items: ast.Name, note: str) -> Written | None:
        call = next((part for part in ast.walk(statement) if getattr(part, "args", None) == [node]), None)
        consumer = self._consumer(call)
        is_read = consumer in CONSUMERS or getattr(getattr(call, "func", None), "attr", None) == "join"
        binds = any(isinstance(part, ast.NamedExpr | ast.Lambda) for part in ast.walk(node))
        if binds or (isinstance(node, ast.GeneratorExp) and not is_read):
            return None
        if consumer is sum and self._repeats and (successes := self._successes(node)):
            return [_set(items, successes)], term("[items]", items=items)
        own = copy.deepcopy(node)
        targets = python_names.mentioned(loop.target for loop in own.generators)
        for part in (part for part in ast.walk(own) if isinstance(part, ast.Name) and part.id in targets):
            if part not in ast.walk(own.generators[0].iter):
                part.id += note
        if consumer in (any, all):
            found = named(("found" if consumer is any else "unbroken") + note)
            text = "if item: found = True" if consumer is any else "if not item: found = False"
            text += "; break" if isinstance(node, ast.GeneratorExp) else ""
            loop = python_names.as_loops(own.generators, *code(text, item=own.elt, found=found))
            loops = [_set(found, ast.Constant(consumer is all)), loop]
            return (loops, term("[found]", found=found)) if len(own.generators) == 1 else None
        loop = python_names.as_loops(own.generators, *code("items.append(item)", items=items, item=own.elt))
        result = term("set(items)", items=items) if isinstance(node, ast.SetComp) else items
        return [*code("items = []", items=items), loop], result

    def _successes(self, node: Any) -> ast.expr | None:
        """Return the call that counts in one draw the successes of alike trials, if the sum may be such a count."""
        (loop, *inner), item = node.generators, node.elt
        for test in reversed(loop.ifs):
            item = term("item if test else 0", item=item, test=test)
        is_alike = python_names.mentioned([loop.target]).isdisjoint(python_names.mentioned([item]))
        if inner or isinstance(node, ast.SetComp) or not is_alike or position(node)[1:] in self._findings["no trials"]:
            return None
        call = term("SUCCESSES(lambda: item, turns)", item=item, turns=loop.iter)
        return call if self._is_span(loop.iter) else None

    def _sample(self, node: ast.Call, statement: ast.stmt, gaps: dict[str, Any], note: str) -> list[ast.stmt]:
        """Return the loop that fills a list as `sample` or `choices` does, or nothing."""
        function, keys = self._meaning(node.func), {key.arg: key.value for key in node.keywords}
        fill = "items = []\nfor turn in range(k): items.append(draw)"
        match generator_of(function) and function.__name__, [*node.args, *keys.values()]:
            case "choices", given if "k" in keys and all(self._is_inert(one) for one in given if one is not keys["k"]):
                once = ast.Call(node.func, node.args, [key for key in node.keywords if key.arg != "k"])
                return code(fill, **gaps, turn=named("_" + note), k=keys["k"], draw=term("once[0]", once=once))
            case "sample", [values, k] if keys.keys() <= {"k"} and self._is_inert(k):
                gaps = gaps | {"k": k, "rest": named(f"{excerpt(values)}{note} left")}
                if loop := self._in_order(values, self._asked(node, statement), gaps):
                    return loop
                gaps |= {"values": values, "turn": named("_" + note), "draw": term("rest.pop()", **gaps)}
                return code(f"rest = SHUFFLED(values); assert k >= 0; {fill}", **gaps)
        return []

    def _asked(self, node: ast.expr, statement: ast.stmt) -> set[Any]:
        """Return the functions to which a value is given, with None among them if it is used in any other way."""
        uses: list[ast.AST] = [node]
        parts = list(ast.walk(statement))
        match statement:
            case ast.Assign([ast.Name(name)], value) if value is node:
                uses = [p for p in self._parts if isinstance(p, ast.Name) and p.id == name and type(p.ctx) is ast.Load]
                parts = self._parts
        return {next((self._consumer(p) for p in parts if getattr(p, "args", None) == [use]), None) for use in uses}

    def _in_order(self, values: ast.expr, asked: set[Any], gaps: dict[str, Any]) -> list[ast.stmt]:
        """Return the loop that lists a sample of a range by size. If only its extreme is asked, it stops at that."""
        is_unordered = asked and asked <= {sum, max, min, len} and self._is_span(values) and self._is_inert(values)
        if not is_unordered or not (found := self._indexed(values, gaps["place"])):
            return []
        size, item = found
        if asked == {max}:
            item = term("item + size - 1 - 2 * place", **gaps, item=item, size=size)
        gaps = gaps | {"size": size, "item": item, "yes": [True], "no": [False]}
        take = "items = [item]; break" if asked in ({max}, {min}) else "items.append(item)"
        marks = "assert 0 <= k <= size; rest = SHUFFLED(yes * k + no * (size - k)); items = []"
        return code(f"{marks}\nfor place in range(size):\n if rest[place]: {take}", **gaps)

    def _is_inert(self, node: ast.expr) -> bool:
        """Tell whether an expression may be evaluated more than once."""
        calls = [part for part in ast.walk(node) if isinstance(part, ast.Call | ast.NamedExpr)]
        return all(isinstance(part, ast.Call) and self._meaning(part.func) in (range, len) for part in calls)

    def _index(self, loop: ast.For) -> None:
        """Make a loop over a shuffled list count its places."""
        place = "place" + self._note(loop)
        is_stable = python_names.mentioned([loop.iter]).isdisjoint(python_names.assigned([loop]))
        if is_stable and (found := self._indexed(loop.iter, named(place))):
            loop.body.insert(0, placed(ast.Assign([loop.target], found[1]), loop))
            loop.target, loop.iter = ast.Name(place, ast.Store()), placed(term("range(size)", size=found[0]), loop)

    def _indexed(self, source: ast.expr, place: ast.expr) -> tuple[ast.expr, ast.expr] | None:
        """Return the code for the length of what is looped over, and for its item at a place."""

        def both(size: str, item: str, **gaps: Any) -> tuple[ast.expr, ast.expr]:
            return term(size, **gaps), term(item, **gaps, place=place)

        match source:
            case ast.Name():
                return both("PLACES(row)", "row[place]", row=source)
            case ast.Subscript(ast.Name() as row, ast.Slice(ast.Constant(int(skip)), None, None)) if skip >= 0:
                return both("PLACES(row, True) - skip", "row[place + skip]", row=row, skip=skip)
            case ast.Call(function, args, [] | [ast.keyword("start")] as keywords):
                meaning, args = self._meaning(function), [*args, *(keyword.value for keyword in keywords)]
                if meaning is itertools.pairwise and len(args) == 1:
                    meaning, args = zip, [args[0], term("row[1:]", row=args[0])]
                if meaning is range and 1 <= len(args) <= 3:
                    first, end, step = [*[ast.Constant(0)] * (len(args) == 1), *args, ast.Constant(1)][:3]
                    # These two are evaluated at every turn, so they must not look into what a turn may change.
                    if any(isinstance(p, ast.Call | ast.Subscript) for top in (first, step) for p in ast.walk(top)):
                        return None
                    return both("-((first - end) // step)", "first + place * step", first=first, end=end, step=step)
                parts = [part for arg in args if (part := self._indexed(arg, place))]
                if meaning is zip and len(parts) == len(args) == 2:
                    (a, x), (b, y) = parts
                    return both("min(a, b)", "x, y", a=a, b=b, x=x, y=y)
                start = [*args[1:], ast.Constant(0)][0]
                if meaning is enumerate and parts and isinstance(start, ast.Constant):
                    return parts[0][0], term("place + start, item", place=place, start=start, item=parts[0][1])
        return None


def _set(target: ast.Name, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(target.id, ast.Store())], value)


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
