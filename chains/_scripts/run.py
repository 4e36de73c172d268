"""One run of a script, as its hooks see it."""

from __future__ import annotations

import ast
import builtins
import copy
import inspect
import itertools
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import CodeType, FunctionType, GeneratorType, ModuleType
from typing import Any

from chains._base.deadline import check_time
from chains._base.quiet import warnings_ignored
from chains._python import names
from chains._python.functions import empty_copy, fill_copy
from chains._python.names import Definition
from chains._python.source import as_written
from chains._python.trees import compiled
from chains._scripts import calls, frames, modules, numbering, one_game, orders, summaries
from chains._scripts.batches import Batch
from chains._scripts.collecting import Collector
from chains._scripts.copies import is_own_class
from chains._scripts.experiment import Experiment
from chains._scripts.instrument import COLLECTED, HOOKS, Instrumenter, Loop
from chains._scripts.limits import INT64_BOUND, LEAST_TRIALS, MANY_TRIALS, RUN, Unknown, Unread, no_limit
from chains._scripts.modules import Drawn
from chains._scripts.output import Output
from chains._scripts.reach import Reach, Scope, carries, heap, is_aside, loud_definitions, resolved
from chains._scripts.replacements import Replacements
from chains._scripts.restating import as_list_function
from chains._scripts.roles import NotTrials
from chains._scripts.samples import Sample
from chains._scripts.walks import Walk

MAX_SWEEP = 2000
"""A loop that draws, and is not one over trials, is run for at most this many turns."""


class Run(Replacements):
    """The state of a run, and its hooks. A loop is taken for trials only if it has at least `least` turns.

    A loop that holds a longer one is run turn by turn, unless the run `has_games`: then the inner loop is the game.
    """

    Series, DataFrame = staticmethod(frames.series), staticmethod(frames.frame)
    labelled, spread = staticmethod(orders.labelled), staticmethod(orders.spread)
    in_ranks = staticmethod(orders.in_ranks)

    def __init__(self, argv: Sequence[str], inputs: Sequence[str], least: int, folder: Path | None = None) -> None:
        super().__init__()
        self.argv, self.inputs, self.least, self._folder = list(argv), list(inputs), least, folder
        self.output = Output()
        self.experiments: list[Experiment] = []
        self.loud_names: set[str] = set()
        self.seeds: list[int] = []
        self.updates: dict[str, Any] = {}
        self.items: Any = None
        self.module: dict[str, Any] = {}
        self.siblings: dict[Any, list[Experiment]] = defaultdict(list)
        self.allows_ties = self.is_gathering = self.has_few_trials = self.has_long_loop = self.is_one_game = False
        self.has_games = self.may_hold_games = False
        self.first_shuffle = self.last_line = 0
        self.int_bound = INT64_BOUND  # It is lowered once the script asks for a narrower type.
        self.declined: list[tuple[int, str]] = []
        self._next: tuple[int, str, bool, int] | None = None
        self._inner_ranks: orders.Ranks = []
        self._noted: list[Any] = []
        self._definitions: dict[int, tuple[CodeType, Definition]] = {}
        self._modules: dict[str, Any] = {}

    def namespace(self) -> dict[str, Any]:
        return {
            "__name__": "__main__",
            "__file__": self.argv[0],
            "__builtins__": vars(builtins) | {"__import__": self._imported},
            HOOKS: self,
        }

    def code(self, statements: Sequence[ast.stmt], filename: str) -> CodeType:
        self.loud_names.update(*map(loud_definitions, statements))
        tree = Instrumenter(self._noted, filename).visit(ast.Module(copy.deepcopy(list(statements)), []))
        with warnings_ignored():
            return compile(ast.fix_missing_locations(tree), filename, "exec", dont_inherit=True)

    def function_code(self, function: FunctionType, node: Definition | None = None) -> CodeType:
        """Return the code of a user's function, or of this definition in its place, with hooks."""
        node, old = node or as_written(function), function.__code__
        self.loud_names.update(loud_definitions(node))
        hooked = Instrumenter(self._noted, old.co_filename, frozenset(old.co_freevars)).function(copy.deepcopy(node))
        new = compiled(hooked, old.co_freevars, old.co_filename)
        self._definitions[id(new)] = new, node
        return new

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
        return next(iter(self.lines()), 0)

    def lines(self) -> list[int]:
        """Return the script's lines that are running, from the innermost."""
        return [line for frame, line in traceback.walk_stack(sys._getframe()) if frame.f_globals.get(HOOKS) is self]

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

    def callable(self, function: Any) -> Any:
        if inspect.isgeneratorfunction(function) and type(function) is FunctionType and self.definition(function):
            return self._generator(function)
        is_own = id(getattr(getattr(function, "__func__", function), "__code__", None)) in self._definitions
        is_own |= is_own_class(function) or isinstance(function, Unknown) or getattr(function, "__self__", None) is self
        return function if is_own or function is frames.series or function is frames.frame else calls.guarded(function)

    def _generator(self, function: FunctionType) -> Any:
        """Return what is called in place of a generator function. If it may yield trials, it gives them all at once."""
        reach = Reach([ast.Name("called")], Scope(frozenset(), {}, {"called": function}), self)
        if not reach.draws or function.__closure__ or (node := as_list_function(self.definition(function))) is None:
            return function
        listing = fill_copy(empty_copy(self.function_code(function, node), function.__globals__), function, self.see)
        turns = node.body[-2].iter

        def results(*args: Any, **kwargs: Any) -> Any:
            given = function.__globals__ | inspect.getcallargs(function, *args, **kwargs)
            ends = [given.get(p.id) if isinstance(p, ast.Name) else getattr(p, "value", 0) for p in ast.walk(turns)]
            if not any(type(end) is int and end >= LEAST_TRIALS for end in ends):
                return function(*args, **kwargs)
            if type(found := listing(*args, **kwargs)) is not Sample:
                raise Unread("the generator yields something other than each trial's result. Use a plain loop")
            return found.as_iterator({*reach.roots(), *heap((*args, *kwargs.values()), self.see)}, function)

        return results

    def _scope(self, loop: Loop, local: dict[str, Any]) -> Scope:
        return Scope(loop.own_names, dict(local), sys._getframe(2).f_globals)

    def takes_loop(self, number: int, local: dict[str, Any], items: Any = None) -> bool:
        """Tell whether the loop's results are in `updates`. If not, it is to be run over `items`."""
        loop = self._noted[number]
        if self._takes(loop, self._scope(loop, local), items):
            return True
        if loop.target is not None and (ranks := orders.ranks_in(self.items)):
            self.items = Walk(self.items, ranks, loop.body, loop.target, loop.own_names)
        return False

    @contextmanager
    def plain_loop(self) -> Iterator[None]:
        """Run a loop that was not taken, and leave in `updates` the variables that the order of its items decides."""
        items, module = self.items, sys._getframe(2).f_globals
        with self.turn_by_turn():
            self.walks = [*(outer := self.walks), *([items] if type(items) is Walk else [])]
            try:
                yield
            finally:
                self.walks = outer
        self.updates = items.ended() if type(items) is Walk else {}
        if self.updates:
            module.update({name: value for name, value in self.updates.items() if name not in items.own_names})

    def _takes(self, loop: Loop, scope: Scope, items: Any) -> bool:
        check_time()
        if loop.test is None:
            loop, items = _over_results(loop, scope, items)
        collector, self._next = Collector(self, loop, scope), None
        try:
            if type(items) is Sample and loop.test is None:
                collector.over_results(items)
            elif isinstance(items, Unknown) and (is_aside(items) or all(_only_plots(n, scope) for n in loop.body)):
                pass
            elif not Reach(loop.body, scope, self).draws:
                self.items = items
                return False
            elif loop.test is None:
                collector.over_items(items, self.least)
            elif loop.target is not None:
                numbers: Any = items if type(items) is range else None
                if type(items) is itertools.count:
                    items, numbers = itertools.tee(items)
                collector.over_items_until(numbers, self.least)
            else:
                collector.until(self.least)
        except NotTrials as reason:
            if type(items) is Sample:
                raise Unread(f"this loop over the results cannot be read, since {reason.args[0]}") from None
            turns = len(items) if isinstance(items, Sized) else 0
            self.items, self._next = items, (loop.node.lineno, reason.args[0], carries(loop.body), turns)
            self.has_long_loop |= turns >= MANY_TRIALS
            if turns > MAX_SWEEP:
                raise Drawn(loop.node.lineno, self._next[:2]) from None
            return False
        self.updates = collector.updates
        scope.module.update(
            {name: value for name, value in self.updates.items() if name not in loop.own_names and name != COLLECTED}
        )
        return True

    @contextmanager
    def turn_by_turn(self) -> Iterator[None]:
        """Run a loop as it is. If it draws, a loop within it is one over trials only if it has more turns."""
        before, self._next = (found := self._next, self.least, self.is_gathering, self.declined), None
        if found is not None:
            line, reason, gathers, turns = found
            self.least, self.is_gathering = max(self.least, min(turns + 1, LEAST_TRIALS)), self.is_gathering or gathers
            self.declined = self.declined or [(line, reason)]
        try:
            yield
        finally:
            _, self.least, self.is_gathering, self.declined = before

    def comprehension(self, number: int | None, local: dict[str, Any], items: Any, plain: Callable[[Any], Any]) -> Any:
        self._next = None
        if isinstance(items, Unknown):
            return items
        if number is not None:
            loop = self._noted[number]
            scope, targets = self._scope(loop, local), names.assigned(one.target for one in loop.node.generators)
            inner = Scope(loop.own_names | {COLLECTED, *targets}, scope.local | {COLLECTED: []}, scope.module)
            if self._takes(replace(loop, own_names=inner.own_names), inner, items):
                if self.updates.keys() & loop.own_names.difference(targets):
                    raise Unread("the comprehension changes a variable as it goes. Write it as a loop")
                result = self.updates[COLLECTED]
                if type(result) is Sample and isinstance(loop.node, ast.GeneratorExp):
                    return result.as_iterator(Reach(loop.body, scope, self).roots(), plain)
                return summaries.called(set, (result,), {}) if isinstance(loop.node, ast.SetComp) else result
        # A generator is run at once if it draws, or if an inner loop of it may go through a tally.
        is_nested = number is not None and len(loop.node.generators) > 1 and isinstance(items, Sized)
        is_eager = self._next is not None or (is_nested and any(one.has_drawn_keys for one in self.experiments))
        outer, self._inner_ranks = self._inner_ranks, []
        with self.turn_by_turn():
            result = plain(items)
            result = iter(list(result)) if is_eager and type(result) is GeneratorType else result
        ranks, self._inner_ranks = self._inner_ranks or orders.ranks_in(items), outer
        return orders.in_ranks(result, ranks)

    def inner_items(self, items: Any) -> Any:
        """Note the order of what an inner loop of a comprehension goes through."""
        self._inner_ranks = self._inner_ranks or orders.ranks_in(items)
        return items

    def _in(self, node: ast.stmt, scope: Scope, given: dict[str, Any]) -> dict[str, Any]:
        own = {name: value for name, value in scope.local.items() if name in scope.own_names}
        exec(self.code([node], "<watcher>"), namespace := scope.module | own | given)
        return namespace

    def evaluate(self, node: ast.expr, scope: Scope, given: dict[str, Any]) -> Any:
        setting = ast.fix_missing_locations(ast.Assign([ast.Name(COLLECTED, ast.Store())], node))
        return self._in(setting, scope, given)[COLLECTED]

    def execute(self, node: ast.stmt, scope: Scope, given: dict[str, Any]) -> dict[str, Any]:
        """Run a statement of a loop's body, and return the variables that it sets."""
        scope.module.update({name: value for name, value in given.items() if name not in scope.own_names})
        namespace = self._in(node, scope, given)
        return {name: namespace[name] for name in names.assigned([node]) if name in namespace}


def _only_plots(node: ast.stmt, scope: Scope) -> bool:
    return isinstance(node, ast.Expr) and is_aside(resolved(node.value, scope.value))


def _over_results(loop: Loop, scope: Scope, items: Any) -> tuple[Loop, Any]:
    """Return a loop over the items of some results, in place of one over their places."""
    if type(items) is range and (items.start, items.step) == (0, 1):
        values = {name: RUN.get().see(scope.value(name)) for name in names.mentioned(loop.body)}
        lists = {name: value for name, value in values.items() if type(value) in (Sample, Batch)}
        if found := numbering.by_items(loop, set(lists)):
            rows = calls.guarded(zip)(*(lists[name] for name in found[1]))
            if type(rows) is not Sample or type(rows.length) is not int or rows.length != len(items):
                raise Unread("this loop reads lists of results by their places. Loop over the results themselves")
            return found[0], rows
    return loop, items.as_list() if type(items) is Batch else items
