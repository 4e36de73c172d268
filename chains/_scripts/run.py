"""One run of a script, as its hooks see it."""

from __future__ import annotations

import ast
import builtins
import copy
import operator
import random
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import CodeType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any

import numpy as np

from chains._base.deadline import check_time
from chains._base.quiet import warnings_ignored
from chains._python import names
from chains._python.names import Definition
from chains._python.origins import is_users
from chains._python.source import as_written
from chains._scripts import modules, one_game, summaries
from chains._scripts.collecting import MANY_TRIALS, Collector
from chains._scripts.copies import Copier, compiled, is_graph, is_own_class, is_own_object
from chains._scripts.experiment import Experiment
from chains._scripts.instrument import COLLECTED, HOOKS, Instrumenter, Loop
from chains._scripts.limits import LEAST_TRIALS, Lack, Unknown, Unread, no_limit, unread
from chains._scripts.modules import Drawn, is_draw
from chains._scripts.output import Output, percent_formatted
from chains._scripts.reach import (
    Reach,
    Scope,
    at,
    changed_roots,
    code,
    heap,
    is_aside,
    is_loud,
    resolved,
    set_attributes,
)
from chains._scripts.roles import NotTrials, has_effects
from chains._scripts.samples import Sample
from chains._scripts.turn import Shuffled

MAX_SWEEP = 2000
"""A loop that draws, and is not one over trials, is run for at most this many turns."""
_IN_PLACE = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv", "MatMult": "matmul"}
_IN_PLACE |= {"BitAnd": "and", "BitOr": "or", "BitXor": "xor"}


class Run:
    """The state of a run, and its hooks. A loop is taken for trials only if it has at least `least` turns."""

    index = np.s_

    def __init__(self, argv: Sequence[str], inputs: Sequence[str], least: int, folder: Path | None = None) -> None:
        self.argv, self.inputs, self.least, self._folder = list(argv), list(inputs), least, folder
        self.output = Output()
        self.experiments: list[Experiment] = []
        self.loud_names: set[str] = set()
        self.updates: dict[str, Any] = {}
        self.items: Any = None
        self.module: dict[str, Any] = {}
        self.allows_ties = self.is_repeating = self.has_few_trials = self.has_long_loop = self.is_one_game = False
        self.first_shuffle = self.last_line = 0
        self.declined: list[tuple[int, str]] = []
        self._next: tuple[int, str, bool, int] | None = None
        self._noted: list[Any] = []
        self._definitions: dict[int, tuple[CodeType, Definition]] = {}
        self._replaced: dict[int, tuple[Any, Any]] = {}
        self._modules: dict[str, Any] = {}

    def namespace(self) -> dict[str, Any]:
        return {
            "__name__": "__main__",
            "__file__": self.argv[0],
            "__builtins__": vars(builtins) | {"__import__": self._imported},
            HOOKS: self,
        }

    def code(self, statements: Sequence[ast.stmt], filename: str) -> CodeType:
        for statement in statements:
            self._note_loud(statement)
        tree = Instrumenter(self._noted, filename).visit(ast.Module(copy.deepcopy(list(statements)), []))
        with warnings_ignored():
            return compile(ast.fix_missing_locations(tree), filename, "exec", dont_inherit=True)

    def function_code(self, function: FunctionType) -> CodeType:
        """Return the code of a user's function, with hooks."""
        node, old = as_written(function), function.__code__
        self._note_loud(node)
        hooked = Instrumenter(self._noted, old.co_filename, frozenset(old.co_freevars)).function(copy.deepcopy(node))
        new = compiled(hooked, old.co_freevars, old.co_filename)
        self._definitions[id(new)] = new, node
        return new

    def _note_loud(self, tree: ast.AST) -> None:
        """Note the names of the functions that may draw or change something, so that printing them is no mere talk."""
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                calls = (
                    part for part in ast.walk(node) if isinstance(part, ast.Call) and isinstance(part.func, ast.Name)
                )
                is_plain = all(hasattr(builtins, call.func.id) for call in calls)  # type: ignore[attr-defined]
                is_plain &= not any(isinstance(part, ast.Global | ast.Nonlocal) for part in ast.walk(node))
                has_methods = any(
                    isinstance(part, ast.Call) and ast.unparse(part.func).startswith("self.") for part in ast.walk(node)
                )
                if (
                    not is_plain
                    or has_methods
                    or is_loud(node, set())
                    or changed_roots([node])
                    or set_attributes([node])
                ):
                    self.loud_names.add(node.name)
            elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
                self.loud_names.update(names.assigned(node.targets))

    def _imported(self, name: str, scope: Any = None, local: Any = None, members: Any = (), level: int = 0) -> Any:
        if name not in self._modules:
            beside = self._folder / f"{name}.py" if self._folder else None
            if beside and beside.is_file() and name not in modules.COMPUTING:
                module = self._modules[name] = ModuleType(name)
                vars(module).update(self.namespace() | {"__name__": f"{name} beside the script", "__script__": True})
                exec(self.code(ast.parse(beside.read_bytes()).body, str(beside)), vars(module))
            else:
                self._modules[name] = modules.library(name, self.argv)
        if isinstance(module := self._modules[name], Unknown) and "*" in (members or ()):
            raise Unread(f"it imports everything from {name}, which is not known. Import the names that it uses")
        if type(module) is ModuleType and not hasattr(module, "__script__"):
            return __import__(name, fromlist=members)
        return module if members or "." not in name else self._imported(name.partition(".")[0])

    def line(self) -> int:
        return next(iter(self._lines()), 0)

    def _lines(self) -> list[int]:
        """Return the script's lines that are running, from the innermost."""
        return [line for frame, line in traceback.walk_stack(sys._getframe()) if frame.f_globals.get(HOOKS) is self]

    def skipped(self, node: ast.stmt) -> ast.stmt | None:
        """Return what stands for a statement of the top level that plays a single game, if it changes nothing else."""
        units = Reach([node], Scope(frozenset(), {}, self.module), self).units.values()
        if changed_roots([node]) or set_attributes([node]) or any(map(has_effects, units)):
            return None
        if isinstance(node, ast.Assign) and all(isinstance(target, ast.Name) for target in node.targets):
            return at(node, ast.Assign(node.targets, code("__run__.single_game()", node).value))
        if names.assigned([node]) and not isinstance(node, ast.For):
            return None
        lost = "".join(f"{name} = " for name in names.assigned([node]))
        return code(f"if True: {lost}__run__.single_game(); print('[Single games are left out here.]')", node)

    @staticmethod
    def single_game() -> Unknown:
        return no_limit("it is drawn just once, outside the trials")

    def shown(self, sample: Any) -> list[Any]:
        return one_game.shown(sample, self.output.write)

    def definition(self, function: FunctionType) -> Definition | None:
        return self._definitions.get(id(function.__code__), (None, None))[1]

    def defining(self, number: int) -> Callable[[FunctionType], FunctionType]:
        def note(function: FunctionType) -> FunctionType:
            self._definitions[id(function.__code__)] = function.__code__, self._noted[number]
            return function

        return note

    def see(self, value: Any) -> Any:
        """Return what has taken the place of a collection, or else the value itself."""
        while id(value) in self._replaced:
            value = self._replaced[id(value)][1]
        return value

    def replace(self, old: Any, new: Any) -> None:
        old = self.see(old)
        self._replaced[id(old)] = old, new
        if type(old) is list:  # A library that finds it inside another collection must not take it for empty.
            old[:] = [unread("a library reads a list of results within another collection")]

    def widened(self, value: Any) -> Any:
        """Return an array that can hold estimates in place of one of numbers."""
        if type(value) is not np.ndarray or value.dtype == object:
            return value
        base = value.base
        if base is not None and (base.size != value.size or not value.flags.c_contiguous):
            raise Unread("an estimate is stored in a part of an array. Index the whole array, as in table[row, column]")
        self.replace(value, wide := value.astype(object))
        return wide

    def holds_objects(self, value: Any) -> bool:
        return any(map(is_own_object, heap([value], self.see).values()))

    def store(self, value: Any, owner: Any, key: Any) -> None:
        (self.widened(owner) if type(owner) is np.ndarray and summaries.held(value) else owner)[key] = value

    def augmented(self, operation: str, old: Any, amount: Any) -> Any:
        old = (
            self.widened(old) if type(old := self.see(old)) is np.ndarray and summaries.held(amount) else self.see(old)
        )
        return getattr(operator, f"i{_IN_PLACE.get(operation, operation.lower())}")(old, amount)

    def augment(self, operation: str, owner: Any, key: Any, amount: Any) -> None:
        self.store(self.augmented(operation, owner[key], amount), owner, key)

    def modulo(self, left: Any, right: Any) -> Any:
        if isinstance(left, str) and summaries.held(right):
            return percent_formatted(left, right, summaries.SPECIAL)
        return left % right

    def unpacked(self, value: Any, shape: tuple | None) -> Any:
        return tuple(self.unpacked(value, part) for part in shape) if shape and isinstance(value, Unknown) else value

    def callable(self, function: Any) -> Any:
        if isinstance(function, Unknown) or getattr(function, "__self__", None) is self:
            return function
        if (
            is_own_class(function)
            or id(getattr(getattr(function, "__func__", function), "__code__", None)) in self._definitions
        ):
            return function
        if type(function) is MethodType and type(sample := function.__self__) is Sample:
            if function.__name__ not in ("sum", "mean", "var", "std", "max", "min"):
                return function
            return lambda *args, **kwargs: summaries.called(getattr(np, function.__name__), (sample, *args), kwargs)
        function = modules.harmless(function) or function
        return lambda *args, **kwargs: self._called(function, args, kwargs)

    def _called(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if function is modules.aside:
            return function()
        if is_draw(function) and getattr(function, "__name__", "") == "shuffle" and type(args[0]) in (list, Shuffled):
            self.first_shuffle = self.first_shuffle or self._lines()[-1]
            return self.replace(args[0], Shuffled.of(args[0]))
        if is_draw(function) and _size(function, args, kwargs) >= MANY_TRIALS:
            raise Unread("it draws all its trials at once. Play one game in each turn of a loop, and append its result")
        is_given_draws = any(builtins.callable(value) and is_draw(value) for value in (*args, *kwargs.values()))
        is_chancy = getattr(function, "__name__", "") == "rvs" or str(getattr(function, "__module__", "")) == "secrets"
        if is_draw(function) or is_chancy or (is_given_draws and getattr(function, "__name__", "") != "partial"):
            raise Drawn(self.line(), *self.declined[-1:])
        if not str(getattr(function, "__module__", "")).startswith(("networkx", "scipy", "sympy")):
            return summaries.called(function, args, kwargs)
        if "random" in f"{function.__module__}.{getattr(function, '__name__', '')}" or "seed" in kwargs:
            raise Drawn(self.line())
        with no_draws(self):
            return summaries.called(function, args, kwargs)

    def _scope(self, loop: Loop, local: dict[str, Any]) -> Scope:
        return Scope(loop.own_names, dict(local), sys._getframe(2).f_globals)

    def takes_loop(self, number: int, local: dict[str, Any], items: Any = None) -> bool:
        """Tell whether the loop's results are in `updates`. If not, it is to be run over `items`."""
        loop = self._noted[number]
        return self._takes(loop, self._scope(loop, local), items)

    def _takes(self, loop: Loop, scope: Scope, items: Any) -> bool:
        collector, self._next = Collector(self, loop, scope), None
        check_time()
        try:
            if type(items) is Sample:
                collector.over_results(items)
            elif (isinstance(items, Unknown) and items._lack is Lack.ASIDE) or (
                isinstance(items, Unknown) and all(map(self._is_idle(scope), loop.body))
            ):
                pass
            elif not Reach(loop.body, scope, self).draws:
                self.items = items
                return False
            elif loop.test is None:
                collector.over_items(items, self.least)
            else:
                collector.until(self.least)
        except NotTrials as reason:
            if type(items) is Sample:
                raise Unread(f"this loop over the results cannot be read, since {reason.args[0]}") from None
            turns = len(items) if isinstance(items, Sized) else 0
            self.items, self._next = items, (loop.node.lineno, reason.args[0], len(reason.args) > 1, turns)
            self.has_long_loop |= turns >= MANY_TRIALS
            if turns > MAX_SWEEP:
                raise Drawn(loop.node.lineno, self._next[:2]) from None
            return False
        self.updates = collector.updates
        scope.module.update(
            {name: value for name, value in self.updates.items() if name not in loop.own_names and name != COLLECTED}
        )
        return True

    def _is_idle(self, scope: Scope) -> Callable[[ast.stmt], bool]:
        """Return the test that a statement only plots."""
        return lambda node: isinstance(node, ast.Expr) and is_aside(resolved(node.value, scope.value))

    @contextmanager
    def turn_by_turn(self) -> Iterator[None]:
        """Run a loop as it is. If it draws, a loop within it is one over trials only if it has more turns."""
        before, self._next = (found := self._next, self.least, self.is_repeating, self.declined), None
        if found is not None:
            line, reason, repeats, turns = found
            self.least, self.is_repeating = max(self.least, min(turns + 1, LEAST_TRIALS)), self.is_repeating or repeats
            self.declined = self.declined or [(line, reason)]
        try:
            yield
        finally:
            _, self.least, self.is_repeating, self.declined = before

    def comprehension(self, number: int | None, local: dict[str, Any], items: Any, plain: Callable[[Any], Any]) -> Any:
        self._next = None
        if isinstance(items, Unknown):
            return items
        if number is not None:
            loop = self._noted[number]
            scope = self._scope(loop, local)
            own = loop.own_names | {COLLECTED, *names.assigned([one.target for one in loop.node.generators])}
            if self._takes(
                replace(loop, own_names=own), Scope(own, scope.local | {COLLECTED: []}, scope.module), items
            ):
                if (self.updates.keys() & loop.own_names) - set(
                    names.assigned(one.target for one in loop.node.generators)
                ):
                    raise Unread("the comprehension changes a variable as it goes. Write it as a loop")
                result = self.updates[COLLECTED]
                return summaries.called(set, (result,), {}) if isinstance(loop.node, ast.SetComp) else result
        is_sweep = self._next is not None
        with self.turn_by_turn():
            result = plain(items)
            return iter(list(result)) if is_sweep and type(result) is GeneratorType else result

    def _in(self, node: ast.stmt, scope: Scope, given: dict[str, Any]) -> dict[str, Any]:
        namespace = (
            scope.module | {name: value for name, value in scope.local.items() if name in scope.own_names} | given
        )
        exec(self.code([node], "<watcher>"), namespace)
        return namespace

    def evaluate(self, node: ast.expr, scope: Scope, given: dict[str, Any]) -> Any:
        return self._in(ast.fix_missing_locations(ast.Assign([ast.Name(COLLECTED, ast.Store())], node)), scope, given)[
            COLLECTED
        ]

    def execute(self, node: ast.stmt, scope: Scope, given: dict[str, Any]) -> dict[str, Any]:
        """Run a statement of a loop's body, and return the variables that it sets."""
        scope.module.update({name: value for name, value in given.items() if name not in scope.own_names})
        namespace = self._in(node, scope, given)
        return {name: namespace[name] for name in names.assigned([node]) if name in namespace}


def _size(draw: Any, args: tuple, kwargs: dict[str, Any]) -> int:
    """Return how many values a draw is asked for, as far as that is plain."""
    place = {"rand": 0, "random": 0, "choice": 1, "randint": 2, "integers": 2, "binomial": 2, "uniform": 2}
    given = args[place.get(getattr(draw, "__name__", ""), len(args)) :]
    size = kwargs.get("size", kwargs.get("k", given[0] if given else 1))
    return int(np.prod(size)) if isinstance(size, int | tuple | list) else 1


@contextmanager
def no_draws(run: Run) -> Iterator[None]:
    """Refuse a library's function that turns out to draw, and put back the random state that it took from."""
    before, numpy_before = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        after: Any = np.random.get_state()
        if random.getstate() != before or not all(map(np.array_equal, after, numpy_before)):
            random.setstate(before)
            np.random.set_state(numpy_before)
            raise Drawn(run.line())


class HookedCopier(Copier):
    """The maker of the world in which a user's function is run, so that their own objects are left alone."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run

    def code(self, function: FunctionType) -> CodeType | None:
        is_own = is_users(function.__globals__.get("__name__")) or function.__code__.co_filename.startswith("<doctest")
        is_generated = function.__code__.co_filename == "<string>" and function.__name__.startswith("__")
        return self._run.function_code(function) if is_own and not is_generated else None

    def namespace(self, original: dict[str, Any]) -> dict[str, Any]:
        if HOOKS not in (namespace := super().namespace(original)):
            namespace |= self._run.namespace()
        return namespace

    def other(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and is_users(value.__name__):
            module = self.keep(value, ModuleType(value.__name__))
            vars(module).update(
                {k: self.copy(v) for k, v in vars(value).items() if not k.startswith("__")}, __script__=True
            )
            return module
        if type(value) is FunctionType and value.__code__.co_filename == "<string>":
            return value
        return copy.deepcopy(value) if is_graph(value) else modules.foreign(value)
