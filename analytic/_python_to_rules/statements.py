"""Run Python's statements and functions on symbols."""

from __future__ import annotations

import ast
import sys
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType
from typing import Any, TypeVar

from analytic._python_to_rules.algebra import tidy
from analytic._python_to_rules.expressions import Expressions, Failure, Made, described
from analytic._python_to_rules.findings import Position, position
from analytic._python_to_rules.paths import Path, Setting, every_path
from analytic._python_to_rules.values import (
    Closure,
    Guarded,
    Inlined,
    Range,
    Scope,
    Sequential,
    Unreadable,
    unreadable,
)
from chains._expressions import tree
from chains._python import names as python_names
from chains._python.functions import defaults_of
from chains._python.source import as_written, excerpt

MAX_CALLS = 30
Outcome = TypeVar("Outcome")


class Returned(Exception):
    def __init__(self, value: Any) -> None:
        self.value = value


class Broke(Exception):
    pass


class Continued(Exception):
    pass


class Statements(Expressions):
    """The reader of statements. A path may change only the objects that it `made`, and add to other lists.

    `ranges` has the bounds of each draw and each loop's index, and `drawn_at` the line of each draw. `variables` has
    the variable of the code for each one of the state, and `turn_counts` the loop and the range of each that counts
    turns. `reasons` has the sentences that say why a collection comes down to counts, by topic.
    """

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.wanted_name, self.may_draw = "draw", False
        self.at_loop: Callable[[ast.For | ast.While, Scope], bool] | None = None
        self.step_depth = -1
        self._exhausting: ast.expr | None = None
        self.ranges: dict[str, tuple[tree.Expr, tree.Expr]] = {}
        self.drawn_at: dict[str, tuple[str, int]] = {}
        self.variables: dict[str, str] = {}
        self.turn_counts: dict[str, tuple[Position, Any]] = {}
        self.reasons: dict[str, str] = {}
        self.changes = 0
        self._looping: ast.expr | None = None
        self._origins: dict[int, tuple[Any, Position | None]] = {}
        self._made: dict[int, Any] = {}
        self._added: list[tuple[list, Any]] = []
        self._yielded: list[list | None] = []

    def each_path(
        self, run: Callable[[], Outcome], nested: bool = False
    ) -> Generator[tuple[Path, Outcome | Failure], None, None]:
        saved = self.path, self._made, self._added

        def follow(path: Path) -> Outcome | Failure:
            self.path, self._made, self._added = path, {}, []
            try:
                return run()
            except Failure as failure:
                return failure

        try:
            yield from every_path(self.setting, follow, saved[0] if nested else None)
        finally:
            self.path, self._made, self._added = saved

    def made(self, value: Made) -> Made:
        self._made[id(value)] = value
        return value

    def own(self, value: Made) -> Made:
        """Return a collection that is about to be changed."""
        if id(value) not in self._made:
            raise Sequential(f"{described(value)} is changed that was made outside this move, or outside this loop")
        self.changes += 1
        return value

    @contextmanager
    def without_effects(self) -> Iterator[None]:
        """Refuse a draw, or a change to anything older, in code that is read once for many turns."""
        path, made, added, has_drawn = self.path, self._made, len(self._added), self.path.has_drawn
        self._made, path.has_drawn = {}, False
        try:
            yield
            if path.has_drawn or len(self._added) > added:
                raise Sequential("this draws, or changes a list, in a loop of varying length")
        finally:
            self._made, path.has_drawn = made | self._made, has_drawn or path.has_drawn

    def value(self, node: ast.expr, scope: Scope) -> Any:
        """Evaluate an expression. A collection that it makes is held in the form that was found for it."""
        result = super().value(node, scope)
        if id(result) not in self._made or id(result) in self._origins or isinstance(node, ast.Name):
            return result
        for form in ["", *self.findings["form", position(node)][-1:]]:
            result = self.held_as(result, form) if form else result
            self._origins[id(result)] = result, position(node)
        return result

    def made_at(self, value: Any) -> Position | None:
        return self._origins.get(id(value), (None, None))[1]

    def carried(self, old: Any, new: Made) -> Made:
        """Return what stands for a collection in the next move, and note that the same code made it."""
        self._origins[id(new)] = new, self.made_at(old)
        return new

    def hold_as(self, value: Any, form: str) -> None:
        """Begin again, with the code that made this collection making one of another form, if that is known."""
        if origin := self.made_at(value):
            self.findings.note(("form", origin), form)

    @abstractmethod
    def held_as(self, value: Any, form: str) -> Any: ...

    @abstractmethod
    def loop(self, node: ast.For | ast.While, scope: Scope) -> None: ...

    def append(self, target: list, item: Any) -> None:
        if id(target) in self._made:
            target.append(item)
            self.changes += target is not self._yielded[-1] if self._yielded else 1
        else:
            self._added.append((target, item))

    def check_unchanged(self) -> None:
        for target, _ in self._added:
            if self.may_draw:
                self.hold_as(target, "history")
            raise Unreadable("a list grows from move to move. Rules hold only numbers, so count in integer variables")

    def closure(self, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Closure:
        given = node.args
        names = [argument.arg for argument in (*given.posonlyargs, *given.args)]
        nodes = [*zip(reversed(names), reversed(given.defaults), strict=False)]
        nodes += [
            (key.arg, default) for key, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if default
        ]
        return Closure(node, scope, {name: self.value(default, scope) for name, default in nodes})

    def as_closure(self, function: Closure | FunctionType) -> Closure:
        if isinstance(function, Closure):
            return function
        defaults = {name: self.adopt(value) for name, value in defaults_of(function).items()}
        return Closure(as_written(function), Scope("", function), defaults)

    def entered(
        self, function: Closure | FunctionType, args: Sequence[Any], named: dict[str, Any]
    ) -> tuple[Closure, Scope]:
        """Return the function, and the variables with which a call of it begins."""
        function = self.as_closure(function)
        node = function.node
        positional = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
        bound = dict(zip(positional, args, strict=False))
        variables, name = function.defaults | bound | named, getattr(node, "name", "the lambda")
        if len(args) > len(positional) or bound.keys() & named or variables.keys() != {*python_names.parameters(node)}:
            raise Unreadable(f"the arguments of {name} do not match its parameters, or it takes * or **")
        unset = {key: unreadable(f"`{key}` may have no value here") for key in python_names.local_names(node)}
        return function, Scope(name, function.scope.function, unset | variables, function.scope)

    def apply(
        self, function: Closure | FunctionType, args: Sequence[Any], named: dict[str, Any], may_yield: bool = False
    ) -> Any:
        """Call a function on symbols. A generator gives the list of what it yields."""
        closure, scope = self.entered(function, args, named)
        if len(self._yielded) > MAX_CALLS:
            raise Unreadable("the recursion has no fixed depth. Write it as a loop")
        yielded = self.made(list[Any]()) if python_names.is_generator(closure.node) else None
        if yielded is not None and not may_yield:
            raise Unreadable("a generator is understood only as a step, or after `yield from`")
        self._yielded.append(yielded)
        caller, result = self.place, None
        try:
            self.run(python_names.body_of(closure.node), scope)
        except Returned as returned:
            result = returned.value
        finally:
            self._yielded.pop()
        self.place = caller
        return result if yielded is None else yielded

    def run(self, statements: Sequence[ast.stmt], scope: Scope) -> None:
        for statement in statements:
            self.place = scope.name, statement.lineno
            self.statement(statement, scope)

    def statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(ast.Yield(ast.expr() as item)):
                self._yield([self.value(item, scope)])
            case ast.Expr(ast.YieldFrom(source)):
                self._yield(self.guarded_items(self.exhausted(source, scope)))
            case ast.Expr(value):
                self.value(value, scope)
            case ast.Assign(targets, value):
                self.wanted_name = targets[0].id if isinstance(targets[0], ast.Name) else "draw"
                result, self.wanted_name = self.value(value, scope), "draw"
                for target in targets:
                    self.assign(target, result, scope)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.value(value, scope), scope)
            case ast.AugAssign(ast.Name() as target, operator, value):
                old, amount = self.value(target, scope), self.value(value, scope)
                self.assign(target, self.augmented(operator, old, amount), scope)
            case ast.AugAssign(ast.Subscript(whole, place), operator, value):
                owner, index = self.value(whole, scope), self.value(place, scope)
                self.store(owner, index, self.augmented(operator, self.item(owner, index), self.value(value, scope)))
            case ast.Delete([ast.Subscript(whole, place)]) if not isinstance(place, ast.Slice):
                self.value(ast.copy_location(ast.Call(ast.Attribute(whole, "pop"), [place], []), node), scope)
            case ast.FunctionDef(name, decorator_list=[]):
                scope.variables[name] = self.closure(node, scope)
            case ast.Return(ast.expr() as value) if len(self._yielded) == self.step_depth:
                raise Returned(self.exhausted(value, scope))
            case ast.Return(value):
                raise Returned(None if value is None else self.value(value, scope))
            case Inlined():
                self.returning(node, scope, lambda: self.run(node.body, scope))
            case ast.If():
                self._if(node, scope)
            case ast.For() | ast.While():
                self.loop(node, scope)
            case ast.Import([ast.alias(module, alias)]) if module in sys.modules:
                top = module.partition(".")[0]
                scope.variables[alias or top] = sys.modules[module if alias else top]
            case ast.ImportFrom(str(module), aliases, 0) if module in sys.modules:
                scope.variables |= {a.asname or a.name: self.attribute(sys.modules[module], a.name) for a in aliases}
            case ast.Break():
                raise Broke
            case ast.Continue():
                raise Continued
            case ast.Raise():
                raise Failure
            case ast.Assert(test):
                if not self.holds(self.value(test, scope)):
                    raise Failure
            case _:
                raise Unreadable(f"`{excerpt(node)}` is not understood")

    def returning(self, node: Inlined, scope: Scope, body: Callable[[], None]) -> None:
        """Run the body of a function that is written out in its caller, and keep what it returns."""
        try:
            body()
            raise Returned(None)
        except Returned as returned:
            self.assign(node.target, returned.value, scope)

    def augmented(self, operator: ast.operator, old: Any, amount: Any) -> Any:
        """Return the new value of a variable after `+=` or the like."""
        if not isinstance(old, list):
            return self.operate(operator, old, amount)
        if not isinstance(operator, ast.Add):
            raise Unreadable("this change of a list is not understood")
        for item in self.guarded_items(amount):
            self.append(old, item)
        return old

    def store(self, owner: Any, index: Any, value: Any) -> None:
        raise Unreadable(f"an entry of {described(owner)} is changed, which is not understood")

    def exhausted(self, node: ast.expr, scope: Scope) -> Any:
        """Evaluate what is read to its end at once. Only then is a generator the same as a list."""
        if isinstance(node, ast.GeneratorExp):
            return self.comprehension(node, scope)
        self._exhausting = node
        return self.value(node, scope)

    def moves_of(self, step: Closure | FunctionType, state: Any) -> Any:
        self.step_depth = len(self._yielded) + 1
        try:
            return self.apply(step, [state], {}, may_yield=True)
        finally:
            self.step_depth = -1

    def guarded_items(self, value: Any) -> list[Any]:
        self.lists_read.add(id(value))
        return list(value) if isinstance(value, list) else self.items(value)

    def _yield(self, items: list[Any]) -> None:
        target = self._yielded[-1]
        assert target is not None
        for item in items:
            self.append(target, item)

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            scope.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List) and not any(isinstance(p, ast.Starred) for p in target.elts):
            if len(items := self.items(value)) != len(target.elts):
                raise Failure
            for part, item in zip(target.elts, items, strict=True):
                self.assign(part, item, scope)
        elif isinstance(target, ast.Subscript):
            self.store(self.value(target.value, scope), self.value(target.slice, scope), value)
        else:
            raise Unreadable(f"`{excerpt(target)}` is changed. Rules hold only numbers, so use integer variables")

    def _if(self, node: ast.If, scope: Scope) -> None:
        def branch() -> None:
            self.run(node.body if self.holds(self.value(node.test, scope)) else node.orelse, scope)

        parts = [part for part in ast.walk(node) if isinstance(part, ast.stmt | ast.NamedExpr)]
        if all(isinstance(part, ast.If | ast.Expr) for part in parts) and not self.may_draw:
            self.apart(branch)  # it only adds moves, so what follows need not be read once for each branch
        else:
            branch()

    def apart(self, run: Callable[[], tree.Expr | None], ranges: tuple[Range, ...] = ()) -> None:
        """Follow every path of code whose one effect is to add to lists. What it adds is guarded by its path.

        The code may return how many times it is run.
        """
        outer_reads, self.lists_read = self.lists_read, set()
        added: list[tuple[list, Guarded]] = []
        for path, times in self.each_path(run, nested=True):
            if isinstance(times, Failure) or path.has_drawn:
                raise Sequential("this may raise an error or draw, for some sizes and not for others")
            for target, item in self._added:
                inner = item if isinstance(item, Guarded) else Guarded(item)
                if {index for index, _, _ in ranges} & {index for index, _, _ in inner.ranges}:
                    raise Unreadable("a list is used in a loop whose variable also built it. Rename that variable")
                factors = [factor for factor in (times, inner.times) if factor is not None]
                conditions, count = (*path.conditions, *inner.conditions), tidy(tree.product_of(factors))
                added.append(
                    (target, Guarded(inner.item, conditions, ranges + inner.ranges, count if factors else None))
                )
        if any(id(target) in self.lists_read for target, _ in added):
            raise Unreadable("a list is read while it is being built")
        self.lists_read |= outer_reads
        for target, guarded in added:
            self.append(target, guarded.item if guarded == Guarded(guarded.item) else guarded)
