"""A simulation as rounds, each from the head of one loop to the head of the next."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from types import ModuleType
from typing import Any

from analytic._python_to_rules.algebra import Expr, constant, is_whole, tidy
from analytic._python_to_rules.containers import Successor, Tail
from analytic._python_to_rules.expressions import Failure
from analytic._python_to_rules.findings import Again, Position, position
from analytic._python_to_rules.heads import Heads, Loop, hidden, turns_meaning
from analytic._python_to_rules.legend import Counted, Legend, called, counted_entry, legend
from analytic._python_to_rules.library import CollectionReader
from analytic._python_to_rules.loops import Loops
from analytic._python_to_rules.memory import Memory, Population, is_summarised, settled, thawed
from analytic._python_to_rules.number_types import NumberType, Typed, common_type, type_of, typed
from analytic._python_to_rules.paths import Path
from analytic._python_to_rules.statements import Broke, Continued, Returned
from analytic._python_to_rules.values import (
    Closure,
    DictValue,
    Guarded,
    Inlined,
    Missing,
    Scope,
    Sequential,
    Span,
    Unit,
    Unreadable,
    is_tuple,
    rebuilt,
)
from chains._expressions import tree
from chains._python import names as python_names
from chains._python.functions import outer_value
from chains._python.origins import GENERATORS

MAX_PHASES = 30


@dataclass(frozen=True)
class Round:
    """A round leads to the phase `target`, or for None to the `result`. `values` has the variables after it."""

    phase: int
    path: Path
    target: int | None
    values: dict[str, Expr]
    result: Expr | None = None


class _Arrived(Exception):
    def __init__(self, loop: Loop) -> None:
        self.loop = loop


class _Needed(Exception):
    """The state needs another variable, so the reading begins again."""


class Rounds:
    """The reader of a simulation's rounds. A phase is a loop's head, with the values of the variables that are no
    numbers. Phase 0 is the call.
    """

    def __init__(
        self, reader: CollectionReader, closure: Closure, scope: Scope, outcome: Callable[[Any], Expr]
    ) -> None:
        self._reader, self._scope, self._outcome = reader, scope, outcome
        self._written, self._arguments = python_names.body_of(closure.node), dict(scope.variables)
        self._live: set[tuple[Position, str]] = set()
        self.names: dict[str, str] = {}
        self._counts: dict[str, str] = {}
        self.phases: list[tuple[Loop | None, dict[str, Any]]] = []
        self._numbers: dict[Hashable, int] = {}

    def legend(self, state: Collection[str], more: dict[str, str]) -> Legend:
        """Say what each number of the state is that is no variable of the code."""
        own = {name: self._counts[key] for key, name in self.names.items() if key in self._counts and name in state}
        return legend(self._reader.reasons, own | more)

    def read(self) -> list[Round]:
        reader = self._reader
        reader.at_loop, reader.may_draw = self._at_loop, True
        self._begin()
        try:
            while True:
                try:
                    return self._all()
                except _Needed:
                    continue
                except Again:
                    self._begin()
        finally:
            reader.at_loop, reader.may_draw = None, False

    def _begin(self) -> None:
        reader = self._reader
        reader.setting.taken -= {*self.names.values()}
        self.names, self._types, reader.variables, reader.reasons = {}, dict[str, NumberType](), {}, {}
        writer = Loops(reader.findings, self._meaning)
        self._body = writer.written(self._written)
        self._counts |= writer.meanings
        self._heads = Heads(reader, self._scope, self._body)
        loops = [node for node in python_names.own_nodes(self._body) if isinstance(node, Loop)]
        self._changing = set(python_names.assigned(loops))
        self._assigned = set(python_names.assigned(self._body))
        self._growing = {target.id for target in python_names.added_to(loops) if isinstance(target, ast.Name)}

    def _meaning(self, node: ast.expr) -> Any:
        """Return the function or module that a name from outside the game stands for, or None."""
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Attribute):
            owner = self._meaning(node.value)
            return getattr(owner, node.attr, None) if isinstance(owner, (ModuleType, *GENERATORS)) else None
        if isinstance(node, ast.Name) and not self._scope.holder(node.id):
            return outer_value(self._scope.function, node.id, missing=None)
        return None

    def _all(self) -> list[Round]:
        self.phases, self._numbers, rounds = [(None, self._arguments)], {}, []
        self._populations = [Population()]
        for phase, _ in enumerate(self.phases):
            found = self._reader.each_path(partial(self._round, phase), nested=True)
            rounds += [one for _, one in found if not isinstance(one, Failure)]
        # A phase from which there is no way on is as good as an error.
        while stuck := {one.target for one in rounds} - {None, *(one.phase for one in rounds)}:
            rounds = [one for one in rounds if one.target not in stuck]
        self._check_whole(rounds)
        self._find_idle_start(rounds)
        self._find_twins(rounds)
        return rounds

    def _find_idle_start(self, rounds: list[Round]) -> None:
        """Note a first turn that draws nothing and has a phase of its own, since it can be part of the start."""
        calls = [one for one in rounds if one.phase == 0]
        if len(calls) == 1 and (first := calls[0].target) and not calls[0].path.has_drawn:
            is_met_again = any(one.target == first for one in rounds if one.phase)
            if not is_met_again and not any(one.path.has_drawn for one in rounds if one.phase == first):
                self._reader.findings.note("begun", True)

    def _find_twins(self, rounds: list[Round]) -> None:
        """Note each count of the reader's own that only repeats another, such as a list's length and a loop's turns."""
        own = [name for variable, name in self.names.items() if ":" in variable]
        variables = self._reader.variables
        for first, second in combinations(own, 2):
            arrivals = [one.values for one in rounds if second in one.values]
            if not arrivals or not all(first in values for values in arrivals):
                continue
            leads = [values[second] - values[first] for values in arrivals]
            if (lead := constant(leads[0])) is not None and all(
                constant(later.substituted({second: tree.Name(first) + lead})) == lead for later in leads
            ):
                self._reader.findings.note(("twins", variables[second]), (variables[first], lead))

    def _check_whole(self, rounds: list[Round]) -> None:
        """Refuse a counter that may hold fractions, if it was rounded or tested as if it held none."""
        setting = self._reader.setting
        updates = [update for one in rounds for update in one.values.items()]
        fractional = set(setting.reals)
        while more := {name for name, value in updates if not is_whole(value, fractional)} - fractional:
            if mistaken := more & setting.assumed_whole:
                raise Unreadable(f"`{min(mistaken)}` is tested or rounded, and is not plainly a whole number")
            fractional |= more

    def _round(self, phase: int) -> Round:
        reader, (loop, variables) = self._reader, self.phases[phase]
        self._scope.variables = thawed(reader, variables)
        self._populations[phase].begin(reader.path)
        try:
            if loop is None:
                self._call()
            else:
                self._resume(self._body, loop)
            raise Returned(None)
        except Returned as returned:
            reader.check_unchanged()
            return Round(phase, reader.path, None, {}, self._outcome(returned.value))
        except _Arrived as arrived:
            reader.check_unchanged()
            return Round(phase, reader.path, *self._phase_at(arrived.loop))

    def _call(self) -> None:
        """Run from the call to the first loop, and through its first turn if that belongs to the start."""
        try:
            self._reader.run(self._body, self._scope)
        except _Arrived as arrived:
            if not self._reader.findings["begun"]:
                raise
            self._resume(self._body, arrived.loop)

    def _phase_at(self, loop: Loop) -> tuple[int, dict[str, Expr]]:
        reader, variables, values, key = self._reader, {}, {}, []
        reader.place = self._scope.name, loop.lineno
        held: dict[str, Any] = {}
        numbers: dict[str, tuple[Expr, Expr]] = {}

        def variable(name: str, value: Expr | Typed) -> Expr | Typed:
            number = reader.number(value)
            for twin, lead in reader.findings["twins", name]:
                if twin in numbers and constant(number - numbers[twin][0]) == lead:
                    return typed(tidy(numbers[twin][1] + lead), self._type(name, value))
            values[self._name(name)], numbers[name] = number, (number, tree.Name(self._name(name)))
            return typed(tree.Name(self._name(name)), self._type(name, value))

        def count(counted: Counted, value: Expr | Typed) -> Expr | Typed:
            self._counts[name := ":".join(counted)] = counted.meaning
            return variable(name, value)

        for name, value in self._scope.variables.items():
            if name in self._assigned and (position(loop), name) not in self._live:
                variables[name] = Missing(partial(self._need, loop, name))
                continue
            if isinstance(value, Tail) and sum(other is value for other in self._scope.variables.values()) > 1:
                raise Unreadable(f"`{name}` is the end of a list, and has a second name")
            value = settled(reader, name, value, name in self._growing)
            if is_summarised(value):
                held[name] = value
                continue
            is_mark = name in reader.findings["holders"]  # It stands for no value of the pool, as -1 may.
            if isinstance(value, Expr | Typed) and not is_mark and (name in self._changing or self._varies(value)):
                value = variable(name, value)
            if is_tuple(value) and name in self._changing and all(isinstance(part, Expr | Typed) for part in value):
                value = rebuilt(value, [count(counted_entry(name, k), part) for k, part in enumerate(value)])
                key.append((name, (type(value), *value)))
            else:
                key.append((name, self._key(name, value)))
            variables[name] = value
        memory = Memory(reader, dict(sorted(held.items())), count, numbers)
        if (place := (loop, frozenset(key), memory.shape)) not in self._numbers:
            if len(self.phases) > MAX_PHASES:
                raise Unreadable("a variable that is no integer keeps changing. Rules hold only integers")
            self._numbers[place] = len(self.phases)
            self.phases.append((loop, variables | memory.general | memory.derived))
            self._populations.append(memory.population)
        return self._numbers[place], values

    def _type(self, variable: str, value: Expr | Typed) -> NumberType:
        """Return the type to assume of a variable in every round. The reading begins again if that widens."""
        known = self._types.setdefault(variable, type_of(value))
        if (wider := common_type([known, type_of(value)])) != known:
            self._types[variable] = wider
            raise _Needed
        return known

    def _varies(self, value: Expr | Typed) -> bool:
        setting = self._reader.setting
        return not (value.value if isinstance(value, Typed) else value).names <= {*setting.integers, *setting.reals}

    def _name(self, variable: str) -> str:
        if variable not in self.names:
            self.names[variable] = self._reader.setting.fresh(called(variable))
            self._reader.variables[self.names[variable]] = variable
            self._reader.setting.taken.add(self.names[variable])
            raise _Needed  # since a draw may have been given that name
        return self.names[variable]

    def _need(self, loop: Loop, name: str) -> None:
        self._live.add((position(loop), name))
        raise _Needed

    def _key(self, name: str, value: Any, inside: bool = False) -> Any:
        if isinstance(value, Missing):
            return "unset"
        is_stale = inside and isinstance(value, Expr | Typed) and self._varies(value)
        if is_stale or isinstance(value, Unit | Successor) or is_summarised(value):
            raise Unreadable(f"`{name}` carries more than an integer from round to round. Use integer variables")
        if isinstance(value, Guarded):
            bound = {index: tree.ZERO for index, _, _ in value.ranges}
            parts = [value.item, value.times, *value.conditions, *(end for _, *ends in value.ranges for end in ends)]
            self._key(name, [part.substituted(bound) if isinstance(part, Expr) else part for part in parts], True)
        if isinstance(value, Span):
            value = value.first, value.last
        if isinstance(value, DictValue):
            return DictValue, self._key(name, value.items(), True)
        if isinstance(value, Closure):
            if value.scope is not self._scope and name in self._assigned:
                raise Unreadable(f"the function `{name}` is made during the game")
            return value.node, self._key(name, tuple(value.defaults.values()), True)
        if isinstance(value, list | tuple):
            return type(value), *(self._key(name, item, True) for item in value)
        if isinstance(value, Expr | Typed | str):
            return value
        return type(value) if type(value) in GENERATORS else id(value)

    def _at_loop(self, node: Loop, scope: Scope) -> bool:
        """End the round at a loop, unless the loop is short enough to be read through."""
        if scope is not self._scope:
            return False
        if isinstance(node, ast.For):
            try:
                source = self._reader.source(node.iter, scope)
                if self._heads.is_read_through(node, source):
                    self._reader.for_each(node, source, scope)
                    return True
            except Unreadable as error:
                if self._reader.findings["key", position(node)]:
                    self._reader.findings.note("visited", position(node))
                elif isinstance(error, Sequential):
                    self._reader.findings.note("indexed", position(node))
                raise
            self._heads.enter(node, source)
            turn, *others = hidden(node)
            self._counts[turn] = turns_meaning(source)
            self._changing.add(turn)
            self._assigned |= {turn, *others}
        raise _Arrived(node)

    def _resume(self, statements: Sequence[ast.stmt], loop: Loop) -> None:
        """Run the statements from the head of a loop that is somewhere among them."""
        position, holder = next((k, node) for k, node in enumerate(statements) if loop in ast.walk(node))
        assert isinstance(holder, Loop | ast.If | Inlined)
        if isinstance(holder, Inlined):
            self._reader.returning(holder, self._scope, lambda: self._resume(holder.body, loop))
        elif holder is loop:
            if self._heads.goes_on(loop):
                self._turn(loop, lambda: self._reader.run(loop.body, self._scope))
            else:
                self._reader.run(loop.orelse, self._scope)
        elif not any(loop in ast.walk(node) for node in holder.body):
            self._resume(holder.orelse, loop)
        elif isinstance(holder, ast.If):
            self._resume(holder.body, loop)
        else:
            self._turn(holder, lambda: self._resume(holder.body, loop))
        self._reader.run(statements[position + 1 :], self._scope)

    def _turn(self, loop: Loop, body: Callable[[], None]) -> None:
        try:
            body()
        except Broke:
            return
        except Continued:
            pass
        raise _Arrived(loop)
