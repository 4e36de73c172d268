"""Compile statements, and so whole functions."""

import ast
from collections.abc import Callable, Sequence

from chains._python import names
from chains._python.names import Definition
from chains._python.source import excerpt
from chains._simulation.code.builder import Surroundings
from chains._simulation.code.expressions import CHECKED, OPERATORS, has_subscript
from chains._simulation.code.loops import Loops
from chains._simulation.code.routine import FIRST_SLOT, BasicBlock, Routine, Variable
from chains._simulation.code.unseen_orders import Orders


def compile_routine(node: Definition, outside: Surroundings, shared: Sequence[str] = ()) -> Routine:
    """Compile a function. The cells of the `shared` variables of enclosing ones follow its arguments in a frame."""
    return _Statements(node, outside, shared).routine()


class _Statements(Loops):
    def __init__(self, node: Definition, outside: Surroundings, shared: Sequence[str]) -> None:
        super().__init__(node, outside)
        self.body, self.parameters = names.body_of(node), names.parameters(node)
        local = names.local_names(node)
        for variable in self.variables_of(list(dict.fromkeys([*self.parameters, *shared, *local])), self.body):
            self.slots[variable.name] = self.slot(variable)
        self.given = FIRST_SLOT + len({*self.parameters, *shared})
        self.cells.update(self.slots[name] for name in shared)
        self.captured = self._captured()
        self.nonlocals, self.orders = names.declared(node, ast.Nonlocal), Orders(node, self.known, outside)
        for name in local:
            if name in self.captured:
                self.make_cell(name, self.read(name) if name in self.parameters else "UNSET")

    def _captured(self) -> set[str]:
        nodes = list(names.own_nodes(self.body))
        loops = [node.args[0] for node in nodes if isinstance(node, ast.Call) and self.consumes_at_once(node)]
        generators = [node for node in nodes if isinstance(node, ast.GeneratorExp) and node not in loops]
        return names.mentioned(generators) | names.captured(self.node)

    def routine(self) -> Routine:
        self.run(self.body)
        self._return(None)
        routine = Routine(getattr(self.node, "name", "lambda"), self.blocks, self.variables, self.namespace, self.given)
        routine.is_generator, routine.is_library = names.is_generator(self.node), self.outside.is_library
        routine.bind, routine.clocks = _binder(self.node, routine.name), self.clocks
        return routine

    def function(self, node: Definition) -> str:
        shared = sorted(name for name in names.free_names(node) if self.slots.get(name) in self.cells)
        routine = self.constant(compile_routine(node, self.outside, shared))
        defaults = "".join(f"{self.settled(self.value(default))}, " for default in node.args.defaults)
        keywords = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        named = ", ".join(f"{self.constant(key.arg)}: {self.settled(self.value(d))}" for key, d in keywords if d)
        cells = "".join(f"v[{self.slots[name]}], " for name in shared)
        return f"Function({routine}, ({cells}), ({defaults}), {{{named}}})"

    def run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.line = statement.lineno
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign(value=None) | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(ast.Yield(value)):
                self._yield(self.value(value) if value else "None")
            case ast.Expr(ast.YieldFrom(source)):
                self._loop(self.value(source), self._yield)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method), [item])) if node in self.orders.gathering:
                code, owner = self.settled(self.value(item)), self.read(name)
                self.emit(
                    f"{owner}.append({code})" if method == "append" else f"m.keyed_by({owner}, {code}).add({code})"
                )
            case ast.Expr(value):
                self.stored(self.value(value))
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                if isinstance(target, ast.Tuple):
                    self.unpacked.add(value)
                self.assign(target, self.value(value))
            case ast.Assign(targets, value):
                code = self.stored(self.value(value))
                for target in targets:
                    self.assign(target, code)
            case ast.AugAssign():
                self._augment(node)
            case ast.Delete(targets):
                for target in targets:
                    if isinstance(target, ast.Name):
                        self.write(target.id, "UNSET")
                    else:
                        self.emit(f"del {self._place(target)}")
            case ast.Return() if self.stops:
                self.go_to(self.stops[-1])
                self.begin(BasicBlock())
            case ast.Return(value):
                self._return(value)
            case ast.If(test, body, orelse):
                self._choose([(test, lambda: self.run(body))], lambda: self.run(orelse))
            case ast.While():
                self._while(node)
            case ast.For():
                self._for(node)
            case ast.Break() | ast.Continue():
                self.go_to(self.loops[-1][isinstance(node, ast.Break)])
                self.begin(BasicBlock())
            case ast.Assert(test):
                failure = f"raise AssertionError({self.constant(excerpt(test))})"
                self._choose([(test, lambda: None)], lambda: self.leave(failure))
            case ast.Raise(ast.expr() as error):
                self.leave(f"raise {self.value(error)}")
            case ast.Try(finalbody=[]):
                self._try(node)
            case ast.Match():
                self._match(node)
            case ast.FunctionDef(name, decorator_list=[]):
                self.write(name, self.function(node))
            case ast.Import(aliases):
                for alias in aliases:
                    name = alias.asname or alias.name.partition(".")[0]
                    self.write(name, f"m.world.module({self.constant(alias.name)}, {not alias.asname})")
            case ast.ImportFrom(str(module), aliases, 0):
                for alias in aliases:
                    self.write(alias.asname or alias.name, f"m.world.module({self.constant(module)}).{alias.name}")
            case ast.ClassDef(name):
                self.refuse(f"the class {name} is defined inside a function. Move it outside")
            case _:
                self.unknown(node)

    def assign(self, target: ast.expr, code: str) -> None:
        if isinstance(target, ast.Name):
            self.write(target.id, code)
        elif isinstance(target, ast.Tuple | ast.List):
            parts = [(part, self.slot()) for part in target.elts]
            places = "".join(f"*v[{slot}], " if isinstance(p, ast.Starred) else f"v[{slot}], " for p, slot in parts)
            source = self.stored(f"m.items({code})")
            for _, slot in parts:  # which tells the liveness analysis that they are set here
                self.emit("None", slot)
            self.emit(f"{places} = {source}")
            for part, slot in parts:
                self.assign(part.value if isinstance(part, ast.Starred) else part, f"v[{slot}]")
        else:
            code = self.stored(code)
            if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
                code = f"m.ordered({code})"
            self.emit(f"{self._place(target)} = {code}")

    def _place(self, target: ast.expr) -> str:
        """Return the code for an item or attribute that is about to be changed."""
        if isinstance(target, ast.Subscript):
            owner, index = map(self.settled, self.values([target.value, target.slice]))
            return f"m.own_at({owner}, {index})[{index}]"
        if isinstance(target, ast.Attribute) and not target.attr.startswith("__"):
            return f"m.own({self.settled(self.value(target.value))}).{target.attr}"
        return self.unknown(target) + ".nowhere"

    def _augment(self, node: ast.AugAssign) -> None:
        target = node.target
        if isinstance(target, ast.Name):
            old, amount = self.values([ast.Name(target.id, ast.Load()), node.value])
        else:
            place = self._place(target)
            old = self.stored(f"face({place})", Variable(excerpt(target), grows=True))
            amount = self.value(node.value)
            amount = self.settled(amount) if has_subscript(node.value) else amount
        result = self.stored(old)
        sign = OPERATORS[type(node.op)]
        if sign in ("|", "&", "^", "-"):
            amount = self.settled(amount)
            self.emit(f"if type({result}) is set: m.make_alike({result}, {amount})")
        operand = f"m.operand({result}, {amount}, {sign!r})"
        if sign in ("/", "**"):
            result = f"{CHECKED[type(node.op)]}({result}, {operand}, in_place=True)"
        elif sign in ("*", "<<"):
            self.emit(f"{result} {sign}= {operand}; bounded({result})")
        else:
            self.emit(f"{result} {sign}= ({amount} if type({result}) in NUMBERS else {operand})")
        if isinstance(target, ast.Name):
            self.write(target.id, result)
        else:
            self.emit(f"{place} = {result}")

    def _return(self, value: ast.expr | None) -> None:
        if names.is_generator(self.node):
            if value:
                self.settled(self.value(value))
            self.leave("return DONE")
            return
        match value:
            case ast.IfExp(test, first, second):
                self._choose([(test, lambda: self._return(first))], lambda: self._return(second))
            case ast.BinOp(addend, ast.Add(), ast.Call() as call) | ast.BinOp(
                ast.Call() as call, ast.Add(), ast.Constant(int()) as addend
            ):
                self.emit(self.value(addend), slot := self.slot(Variable(f"the sum in line {self.line}", grows=True)))
                self.leave(f"return add(v[{slot}], {self._tail_call(call, slot)})")
            case ast.Call():
                self.leave(f"return {self._tail_call(value, None)}")
            case _:
                self.leave(f"return {self.value(value) if value else None}")

    def _tail_call(self, node: ast.Call, addend: int | None) -> str:
        code = self.value(node)
        call = self.blocks[self.block.number - 1]
        if call.call_text and code == f"v[{call.steps[-1].target}]" and not self.block.steps and not self.handler:
            call.is_tail_call, call.addend = True, addend
        return code

    def _yield(self, code: str) -> None:
        self.emit(f"v[1] = {len(self.blocks)}; return {code}")
        self.continue_in(BasicBlock())

    def _choose(self, cases: Sequence[tuple[ast.expr, Callable[[], None]]], otherwise: Callable[[], None]) -> None:
        end = BasicBlock()
        for test, body in cases:
            self.test(test, then := BasicBlock(), rest := BasicBlock())
            self.begin(then)
            body()
            self.go_to(end)
            self.begin(rest)
        otherwise()
        self.continue_in(end)

    def _try(self, node: ast.Try) -> None:
        outer, handler, end = self.handler, BasicBlock(), BasicBlock()
        self.handler = handler
        self.continue_in(BasicBlock())
        self.run(node.body)
        self.handler = outer
        self.continue_in(BasicBlock())
        self.run(node.orelse)
        self.go_to(end)
        self.begin(handler)
        error = self.stored("m.error")
        for clause in node.handlers:
            kinds = self.value(clause.type) if clause.type else "Exception"
            self.only_if(f"isinstance({error}, {kinds})", rest := BasicBlock())
            if clause.name:
                self.write(clause.name, error)
            self.run(clause.body)
            if clause.name:
                self.write(clause.name, "UNSET")
            self.go_to(end)
            self.begin(rest)
        self.emit(f"raise {error}")
        self.begin(end)

    def _match(self, node: ast.Match) -> None:
        subject, end = self.stored(self.value(node.subject)), BasicBlock()
        for case in node.cases:
            self._pattern(case.pattern, subject, rest := BasicBlock())
            if case.guard:
                self.test(case.guard, then := BasicBlock(), rest)
                self.begin(then)
            self.run(case.body)
            self.go_to(end)
            self.begin(rest)
        self.continue_in(end)

    def _pattern(self, pattern: ast.pattern, subject: str, failed: BasicBlock) -> None:
        match pattern:
            case ast.MatchValue(value):
                self.only_if(f"{subject} == {self.value(value)}", failed)
            case ast.MatchSingleton(value):
                self.only_if(f"same({subject}, {value})", failed)
            case ast.MatchAs(inner, name):
                if inner:
                    self._pattern(inner, subject, failed)
                if name:
                    self.write(name, subject)
            case ast.MatchOr(options):
                matched = BasicBlock()
                for option in options:
                    self._pattern(option, subject, rest := BasicBlock())
                    self.go_to(matched)
                    self.begin(rest)
                self.go_to(failed)
                self.begin(matched)
            case ast.MatchSequence(parts) if not any(isinstance(part, ast.MatchStar) for part in parts):
                self.only_if(f"m.is_sequence({subject}) and len({subject}) == {len(parts)}", failed)
                for position, part in enumerate(parts):
                    self._pattern(part, self.stored(f"face({subject}[{position}])"), failed)
            case _:
                self.unknown(pattern)


def _binder(node: Definition, name: str) -> Callable[..., list]:
    """Return a function with the same parameters that lists them, so that Python itself matches the arguments."""
    given = node.args
    only, plain, keywords = ([a.arg for a in part] for part in (given.posonlyargs, given.args, given.kwonlyargs))
    parts = [*only, "/"] if only else []
    parts += plain
    if given.vararg or keywords:
        parts += [f"*{given.vararg.arg if given.vararg else ''}", *keywords]
    if given.kwarg:
        parts.append(f"**{given.kwarg.arg}")
    binder = eval(f"lambda {', '.join(parts)}: [{', '.join(names.parameters(node))}]", {})
    binder.__code__ = binder.__code__.replace(co_name=name, co_qualname=name)
    return binder
