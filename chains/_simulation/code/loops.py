"""Compile loops and comprehensions."""

import ast
import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from chains._python import names
from chains._python.names import Definition
from chains._python.source import excerpt
from chains._simulation.code.builder import Surroundings
from chains._simulation.code.expressions import ExpressionCompiler
from chains._simulation.code.pairs import Clause, paired_list
from chains._simulation.code.routine import BasicBlock, Variable, slots_in
from chains._simulation.code.trials import least_trials
from chains._simulation.code.unseen_orders import split_at_stop


class Loops(ExpressionCompiler):
    """The compiler of loops. For each loop around this place, `loops` has where `continue` and `break` go, and for each
    free one that may end early, `stops` has where it goes to do so.
    """

    def __init__(self, node: Definition, outside: Surroundings) -> None:
        super().__init__(outside, node.lineno)
        self.node = node
        self.loops: list[tuple[BasicBlock, BasicBlock]] = []
        self.stops: list[BasicBlock] = []
        self.captured: set[str] = set()
        self.clocks: list[tuple[int, int]] = []

    @abstractmethod
    def run(self, statements: Sequence[ast.stmt]) -> None: ...

    @abstractmethod
    def assign(self, target: ast.expr, code: str) -> None: ...

    def _head(self) -> BasicBlock:
        head = self.continue_in(BasicBlock())
        self.emit(f"v[1] = {head.number}; m.loop()")
        return head

    def _repeat(
        self, head: BasicBlock, body: Callable[[], None], exhausted: BasicBlock, orelse: Callable[[], None]
    ) -> None:
        self.loops.append((head, end := BasicBlock()))
        body()
        self.loops.pop()
        self.go_to(head)
        self.begin(exhausted)
        orelse()
        self.continue_in(end)

    def _while(self, node: ast.While) -> None:
        head = self._head()
        self.test(node.test, body := BasicBlock(), exhausted := BasicBlock())
        self.begin(body)
        self._repeat(head, lambda: self.run(node.body), exhausted, lambda: self.run(node.orelse))

    def _loop(
        self,
        source: str,
        body: Callable[[str], None],
        orelse: Sequence[ast.stmt] = (),
        name: str = "",
        is_clock: bool = False,
        found: BasicBlock | None = None,
    ) -> None:
        """Compile a loop, which goes on to `found` if it is stopped. In an order of our own it first takes all its
        turns, since one that CPython would have come to sooner may fail or change something.
        """
        items = self.stored(f"m.sequence({source})", Variable(name, may_be_reordered=bool(self.orders.free)))
        self.emit("0", position := self.slot(Variable(f"the loop in line {self.line}")))
        if is_clock:
            self.clocks.append((*slots_in(items), position))  # type: ignore[arg-type]
            self.emit(f"m.begun.add((v[0], {position}))")
        is_found = self.stored("False") if found else ""
        head = self._head()
        item = self.stored(f"advance({items}, v[{position}])")
        self.only_if(f"{item} is not DONE", exhausted := BasicBlock())
        self.emit(f"v[{position}] + (type({items}) is not Generator)", position)

        def turn() -> None:
            if found is None:
                return body(item)
            self.stops.append(BasicBlock())
            body(item)
            self.go_to(head)
            self.begin(self.stops.pop())
            self.emit("True", *slots_in(is_found))
            return self.only_if(f"m.is_reordered({items})", found)

        def finish() -> None:
            if found is not None:
                self.only_if(f"not {is_found}", found)
            self.run(orelse)

        self._repeat(head, turn, exhausted, finish)

    def _for(self, node: ast.For) -> None:
        match node:
            case ast.For(ast.Name(name), ast.Call(function, [] | [_] as start, [])) if (
                self.known(function) is itertools.count and name not in names.assigned(node.body) and name in self.slots
            ):
                # Counting in the variable itself lets it become a cost.
                self.variables[self.slots[name]] = Variable(name, grows=True)
                self.write(name, f"{self.value(start[0]) if start else 0} - 1")
                head = self._head()
                self.write(name, f"{self.read(name)} + 1")
                self._repeat(head, lambda: self.run(node.body), BasicBlock(), lambda: None)
                return

        turn, last = split_at_stop(node) if node.iter in self.orders.free else (node.body, [])

        def body(item: str) -> None:
            self.assign(node.target, item)
            self.run(turn)

        end, found = BasicBlock(), BasicBlock() if last else None
        self._append_undrawn(node, end)
        is_clock = self._is_unread(node.target, node.body) and names.mentioned([node.target]) <= self._private(node)
        nest = [node, *node.body] if len(node.body) == 1 and isinstance(node.body[0], ast.For) else [node]
        commutes = node.iter in self.orders.free and not node.orelse
        with self._in_pairs(nest if commutes else [], nest[-1].body):  # type: ignore[arg-type, attr-defined]
            source = self._source(node.iter, node.target, node.body)
            self._loop(source, body, node.orelse, excerpt(node.iter), is_clock, found)
        if found:
            self.go_to(end)
            self.begin(found)
            self._repeat(end, lambda: self.run(last), BasicBlock(), lambda: None)
        self.continue_in(end)

    @contextmanager
    def _in_pairs(self, loops: Sequence[Clause], body: Sequence[ast.AST]) -> Iterator[None]:
        """Compile loops whose turns commute. If they compare all pairs of a list, they may read it in any order."""
        name, size = paired_list(loops, body, self.known) or ("", None)
        if name not in self.slots or name in self.captured or self.slots[name] in self.cells or self.handler:
            yield
            return
        length = self.value(size) if isinstance(size, ast.Name | ast.Constant) else None
        self.emit(f"m.in_pairs({self.read(name)}, {length})", slot := self.slot(Variable(name)))
        outer, self.slots[name] = self.slots[name], slot
        yield
        self.slots[name] = outer

    def _private(self, loop: ast.For) -> set[str]:
        """Return the variables in which this loop leaves nothing that is read."""
        return set(names.local_names(self.node)) - names.read_after(self.node, loop)

    def _append_undrawn(self, node: ast.For, end: BasicBlock) -> None:
        """Emit code that skips a loop which only appends draws to a list, if they can be made as they are read."""
        match node.body:
            case [ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [item], []))]:
                pass
            case [
                ast.Assign([ast.Name(drawn)], item),
                ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [ast.Name(added)], [])),
            ] if drawn == added:
                pass
            case _:
                return
        private = set(names.assigned([node]))
        read = names.mentioned([item]) - names.mentioned([node.target])
        if node.orelse or name not in self.slots or {name, *private} & read or name in private:
            return
        if not private <= self._private(node):
            return
        items = ast.copy_location(ast.ListComp(item, [ast.comprehension(node.target, node.iter, [], 0)]), node)
        if attempt := self._undrawn(items, self.variables[self.slots[name]]):
            cards = self.stored(f"{attempt} if type({self.read(name)}) is list and not {self.read(name)} else None")
            self.only_if(f"{cards} is not None", plain := BasicBlock())
            self.emit(f"m.own({self.read(name)}).extend({cards})")
            self.go_to(end)
            self.begin(plain)

    def _source(self, source: ast.expr, target: ast.expr, body: Sequence[ast.AST]) -> str:
        code = self.value(source)
        if source in self.orders.free:
            code = f"m.in_own_order({code}, {self.constant(self.orders.free[source])})"
        if any(self._makes_object_of(part, target) for top in body for part in ast.walk(top)):
            code = f"m.as_labels({code})"
        least = None if self.outside.is_library else least_trials(self.node, source, body)
        return code if least is None else f"m.unless_trials({code}, {least})"

    def _makes_object_of(self, node: ast.AST, target: ast.expr) -> bool:
        is_class = isinstance(node, ast.Call) and type(self.known(node.func)) is type
        return is_class and ast.unparse(target) in map(ast.unparse, node.args)  # type: ignore[attr-defined]

    def _undrawn(self, node: ast.ListComp, variable: Variable) -> str | None:
        """Return code for `[draw() for _ in range(n)]` that may give a list whose items are drawn as they are read."""
        match node.generators:
            case [ast.comprehension(ast.Name(turn), ast.Call(function, [_, *_] as bounds, []), [])] if (
                self.known(function) is range
            ):
                parts, used = list(ast.walk(node.elt)), names.mentioned([node.elt])
            case _:
                return None
        given = [part for bound in bounds for part in ast.walk(bound)]
        if any(isinstance(part, ast.Call | ast.Starred) for part in given) or ast.Call not in map(type, parts):
            return None
        if ast.NamedExpr in map(type, parts + given):
            return None
        inputs = sorted(used & self.slots.keys() - {turn})
        item = ast.parse(f"lambda {', '.join([*inputs, *used & {turn}])}: 0", mode="eval").body
        assert isinstance(item, ast.Lambda)
        item.body = node.elt
        draw, args = self.function(ast.copy_location(item, node)), "".join(f"{self.read(name)}, " for name in inputs)
        turns = ", ".join(self.values(bounds))
        return f"m.undrawn({self.constant(variable)}, ({turns},), {draw}, ({args}), {turn in used})"

    def _comprehend(self, node: names.Comprehension, turn: Callable[[], None], found: BasicBlock | None = None) -> None:
        elements = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        first, outer = node.generators[0], dict(self.slots)
        source = self.settled(self._source(first.iter, first.target, [*first.ifs, *elements]))
        for name in names.assigned(loop.target for loop in node.generators):
            self.slots[name] = self.slot(Variable(name))
            if name in self.captured:
                self.make_cell(name)

        def nest(depth: int, item: str) -> None:
            loop = node.generators[depth]
            self.assign(loop.target, item)
            for condition in loop.ifs:
                self.test(condition, kept := BasicBlock(), self.loops[-1][0])
                self.begin(kept)
            if loop is node.generators[-1]:
                turn()
            else:
                inner = node.generators[depth + 1]
                items, stop = self._source(inner.iter, inner.target, []), found and self.stops[-1]
                self._loop(items, lambda item: nest(depth + 1, item), found=stop)

        is_clock = self._is_unread(first.target, [*first.ifs, *node.generators[1:], *elements])
        self._loop(source, lambda item: nest(0, item), is_clock=is_clock, found=found)
        self.slots = outer

    def collected(self, node: names.Comprehension) -> str:
        empty = {ast.SetComp: "set()", ast.DictComp: "{}"}.get(type(node), "[]")
        variable = Variable(f"the comprehension in line {node.lineno}", grows=True)
        result, end = f"v[{(slot := self.slot(variable))}]", BasicBlock()
        if isinstance(node, ast.ListComp) and (attempt := self._undrawn(node, variable)):
            self.emit(attempt, slot)
            self.only_if(f"{result} is None", end)
        self.emit(empty, slot)

        def add() -> None:
            if isinstance(node, ast.DictComp):
                key, item = map(self.settled, self.values([node.key, node.value]))
                self.emit(f"m.keyed_by({result}, {key})[{key}] = {item}")
            elif isinstance(node, ast.SetComp):
                item = self.settled(self.value(node.elt))
                self.emit(f"m.keyed_by({result}, {item}).add({item})")
            else:
                self.emit(f"{result}.append({self.value(node.elt)})")

        self._comprehend(node, add)
        self.continue_in(end)
        return result

    def summed(self, node: ast.GeneratorExp | ast.ListComp) -> str:
        total = self.slot(Variable(f"the sum in line {node.lineno}", grows=True))
        self.emit("0", total)
        with self._in_pairs(node.generators, [*(test for loop in node.generators for test in loop.ifs), node.elt]):
            self._comprehend(node, lambda: self.emit(f"v[{total}] + {self.value(node.elt)}", total))
        return f"v[{total}]"

    def quantified(self, node: ast.GeneratorExp, sought: bool) -> str:
        result, found, end = self.slot(), BasicBlock(), BasicBlock()

        def look() -> None:
            onward = BasicBlock()
            self.test(node.elt, *((self.stops[-1], onward) if sought else (onward, self.stops[-1])))
            self.begin(onward)

        self._comprehend(node, look, found)
        self.emit(repr(not sought), result)
        self.go_to(end)
        self.begin(found)
        self.emit(repr(sought), result)
        self.continue_in(end)
        return f"v[{result}]"

    def _is_unread(self, target: ast.expr, body: Sequence[ast.AST]) -> bool:
        parts = [part for top in body for part in ast.walk(top)]
        reads = [part for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)]
        reads += [part.target for part in parts if isinstance(part, ast.AugAssign)]  # type: ignore[misc]
        return isinstance(target, ast.Name) and target.id not in names.mentioned(reads) | self.captured
