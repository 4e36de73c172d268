"""`Chain.explore` with a step function, as Rules."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from analytic._python_to_rules.algebra import Expr, both, either, tidy
from analytic._python_to_rules.calls import is_readable, summed
from analytic._python_to_rules.containers import Cells, Member
from analytic._python_to_rules.expressions import Failure, described
from analytic._python_to_rules.legend import Counted, legend, shown
from analytic._python_to_rules.library import CollectionReader
from analytic._python_to_rules.memory import Memory, Population, is_summarised, settled
from analytic._python_to_rules.number_types import Typed, require_comparable
from analytic._python_to_rules.paths import PathMove
from analytic._python_to_rules.values import DictValue, Guarded, SetValue, Span, Unreadable, is_tuple, rebuilt
from analytic._python_to_rules.writing import cost_key, written_rules
from chains import Rules
from chains._expressions import tree
from chains._python import names as python_names

MAX_FORMS = 30


@dataclass(frozen=True)
class _Held:
    """The place of a collection, or of a value of the pool, in a state."""

    key: str


class Form(NamedTuple):
    """A state with variables for its numbers, and the pool as it finds it."""

    state: Any
    population: Population

    def entered(self, reader: CollectionReader) -> Any:
        self.population.begin(reader.path)
        return self.state


class StepReading:
    """The reader of a step. A state is a number, a label, a collection, or a tuple of those. Its numbers and counts
    become variables.

    What is left of it is its form. If the states have several forms, the variable `phase` tells which.
    """

    def __init__(self, reader: CollectionReader, step: Any) -> None:
        if not is_readable(step):
            raise Unreadable(f"the step must be a function of your own, not {described(step)}")
        self._reader, self._step = reader, reader.as_closure(step)
        self._wanted = _names_in(self._step.node)
        self._variables: list[str] = []
        self._counts: dict[Counted, str] = {}
        self._forms: dict[Hashable, Form] = {}
        self._phase = reader.setting.fresh("phase")

    def rules(self, start: Any, until: Any, weights: bool, opening_costs: Any) -> Rules:
        if isinstance(start, DictValue):
            raise Unreadable("a game with several starts is not understood. Make the choice its first move")
        self._start, self._until, self._weights = start, until, weights
        first, moves = self._explored(start)
        ending = None if until is None else self.event(until)
        self.whole = self._written(first, moves, ending, self._costs(opening_costs), {})
        return self.whole

    def returning(self, *given: Any) -> Rules:
        """Return the rules of the game from a state, by default the start, until it first comes back there."""
        if self._until is not None:
            raise Unreadable("`return_time` is understood only of a game without `until`")
        state, moved = [*given, self._start][0], self._reader.setting.fresh("moved", [self._phase])
        if isinstance(state, SetValue):
            state = self._reader.holding(state, "frozenset")
        first, moves = self._explored(state)
        moves = [replace(move, effects=move.effects | {moved: tree.ONE}) for move in moves]
        ending = both([tree.Name(moved).equals(1), self.event(state)])
        return self._written(first | {moved: tree.ZERO}, moves, ending, {}, {moved: "1 once a move has been made"})

    def _explored(self, start: Any) -> tuple[dict[Any, Expr], list[PathMove]]:
        first, until = self._encoded(start), self._until
        moves: list[PathMove] = []
        done = 0
        while done < len(self._forms):
            form = list(self._forms.values())[done]
            if until is None or self._holds_in(form, until) != tree.TRUE:
                moves += self._moves(done, form, self._weights, until is not None)
            done += 1
        return self._filled(first), [
            replace(move, when=both([*self._at(move.effects[None]), move.when]), effects=self._filled(move.effects))
            for move in moves
        ]

    def _written(
        self,
        first: dict[Any, Expr],
        moves: list[PathMove],
        until: Expr | None,
        costs: dict[str, Expr],
        more: dict[str, str],
    ) -> Rules:
        meanings = {name: counted.meaning for counted, name in self._counts.items()} | more
        if len(self._forms) > 1:
            meanings[self._phase] = ", ".join(
                f"{k} for {shown(form.state)}" for k, form in enumerate(self._forms.values())
            )
        said = legend(self._reader.reasons, meanings)
        return written_rules(self._reader.setting, first, moves, until, costs, self._step, said)

    def event(self, event: Any) -> Expr:
        forms = enumerate(list(self._forms.values()))
        return either(both([*self._at(tree.Number(k)), self._holds_in(state, event)]) for k, state in forms)

    def measure(self, function: Any = None) -> Expr:
        """Return a number that a function gives for the state, or the state itself."""
        reader = self._reader
        if function is not None and not is_readable(function) and not callable(function):
            return tree.If(self.event(function), tree.ONE, tree.ZERO)

        def number(state: Any) -> Expr:
            return reader.number(state if function is None else reader.invoke(function, [state], {}, "the function"))

        *cases, (_, result) = [
            (both([*self._at(tree.Number(k)), condition]), value)
            for k, form in enumerate(list(self._forms.values()))
            for condition, value in self._cases(form, number)
        ]
        for condition, value in reversed(cases):
            result = tree.If(condition, value, result)
        return result

    def _holds_in(self, form: Form, event: Any) -> Expr:
        reader = self._reader

        def test(state: Any) -> Expr:
            if is_readable(event) or callable(event):
                return reader.condition(reader.invoke(event, [state], {}, getattr(event, "__name__", "the test")))
            if isinstance(event, SetValue | Span | list):
                return reader.contains(event, state)
            return reader.equal(state, event)

        return either(map(both, self._cases(form, test)))

    def _cases(self, form: Form, function: Callable[[Any], Expr]) -> list[tuple[Expr, Expr]]:
        """Return each value that a function has for the states of one form, after the condition for it."""
        reader, cases = self._reader, []
        for path, value in reader.each_path(lambda: function(form.entered(reader)), nested=True):
            reader.check_unchanged()
            if isinstance(value, Failure):
                raise Unreadable("a function or test of the state may raise an error")
            cases.append((both(path.conditions), value))
        return cases

    def _at(self, phase: Expr) -> list[Expr]:
        return [tree.Name(self._phase).equals(phase)] if len(self._forms) > 1 else []

    def _filled(self, effects: dict[Any, Expr]) -> dict[Any, Expr]:
        """Return the effects with every variable, and with `phase` only if it is needed."""
        variables = [*self._variables, *self._counts.values()]
        unwanted = (None, self._phase) if len(self._forms) == 1 and variables else (None,)
        return {k: v for k, v in (dict.fromkeys(variables, tree.ZERO) | effects).items() if k not in unwanted}

    def _encoded(self, state: Any) -> dict[Any, Expr]:
        reader, setting = self._reader, self._reader.setting
        values: dict[Any, Expr] = {}
        held: dict[str, Any] = {}
        numbers: list[str] = []
        labels: list[str] = []
        places = itertools.count()

        def general(part: Any) -> Any:
            if is_tuple(part):
                if not self._variables and hasattr(part, "_fields"):
                    self._wanted = list(part._fields)
                return rebuilt(part, [general(item) for item in part])
            place = next(places)
            wanted = self._wanted[place if place < len(self._wanted) else 0]
            if isinstance(part, str | None):
                labels.append(wanted)
                return part
            part = settled(reader, key := f"{wanted}:{place}", part, grows=False)
            if isinstance(part, SetValue):
                part = reader.holding(part, "frozenset")
            if isinstance(part, Member) or (isinstance(part, Cells) and part.form in ("tuple", "frozenset")):
                held[key] = part.copy() if isinstance(part, Cells) else part
                return _Held(key)
            if not isinstance(part, Expr | Typed) or is_summarised(part):
                raise Unreadable(f"a state holds {described(part)}, which does not come down to whole numbers")
            require_comparable(part)
            if len(numbers) == len(self._variables):
                self._variables.append(setting.fresh(wanted, [self._phase]))
                setting.taken.add(self._variables[-1])
            numbers.append(name := self._variables[len(numbers)])
            values[name], reader.variables[name] = reader.number(part), key
            return tree.Name(name)

        def count(counted: Counted, value: Expr) -> Expr:
            if counted not in self._counts:
                self._counts[counted] = setting.fresh(counted.wanted, [self._phase])
                setting.taken.add(self._counts[counted])
            values[self._counts[counted]] = value
            return tree.Name(self._counts[counted])

        def filled(part: Any) -> Any:
            if isinstance(part, _Held):
                return memory.general[part.key]
            return rebuilt(part, [filled(item) for item in part]) if is_tuple(part) else part

        outline = general(state)
        if len(labels) == 1 and not self._forms:  # The form of a state is then the label, as the code calls it.
            self._phase = setting.fresh(labels[0])
            setting.taken.add(self._phase)
        memory = Memory(reader, held, count, {})
        self._forms.setdefault(form := (outline, memory.shape), Form(filled(outline), memory.population))
        if len(self._forms) > MAX_FORMS:
            raise Unreadable(f"the states have more than {MAX_FORMS} forms. Count in integers, not in tuples or text")
        return values | {self._phase: tree.Number(list(self._forms).index(form))}

    def _costs(self, costs: Any) -> dict[str, Expr]:
        if costs is None:
            return {}
        if not isinstance(costs, DictValue) or not all(isinstance(name, str) for name in costs.keys):
            raise Unreadable("costs are written as a dict from names to amounts")
        return {name: self._reader.number(amount) for name, amount in costs.items()}

    def _moves(self, phase: int, form: Form, weights: bool, has_until: bool) -> list[PathMove]:
        reader = self._reader

        def listed() -> list[PathMove]:
            result = reader.moves_of(self._step, form.entered(reader))
            reader.check_unchanged()
            items = result.items() if isinstance(result, DictValue) else reader.guarded_items(result)
            found = [self._move(item if isinstance(item, Guarded) else Guarded(item), phase) for item in items]
            if not weights:
                return found
            total = tidy(tree.sum_of(summed(m.probability, Guarded(None, _parts(m.when), m.ranges)) for m in found))
            return [replace(move, probability=tidy(move.probability / total)) for move in found]

        moves = []
        for path, found in reader.each_path(listed, nested=True):
            if not isinstance(found, Failure):
                moves += [replace(move, when=both([*path.conditions, move.when])) for move in found]
            elif not has_until:  # with `until`, a state with no move is a mistake that no proof passes over
                raise Unreadable("the step may raise an error")
        return moves

    def _move(self, guarded: Guarded, phase: int) -> PathMove:
        parts = self._reader.items(guarded.item)
        if len(parts) not in (2, 3):
            raise Unreadable("a move is (next state, probability), and perhaps its costs")
        known = len(self._reader.path.conditions)
        costs = {cost_key(name): amount for name, amount in self._costs(parts[2] if parts[2:] else None).items()}
        with ExitStack() as stack:
            for member in _members_in(parts[0]) if guarded.times is not None else ():
                stack.enter_context(self._reader.meeting(member))
            effects = self._encoded(parts[0]) | costs | {None: tree.Number(phase)}
        chance = self._reader.number(parts[1])
        is_sure = guarded.times is not None and not guarded.ranges and self._reader.is_certain(chance >= 0)
        if guarded.times is not None:
            top, bottom = (chance.top, chance.bottom) if isinstance(chance, tree.Div) else (chance, tree.ONE)
            chance = tidy(guarded.times * top / bottom)
        move = PathMove(chance, both(guarded.conditions), guarded.ranges, effects, is_sure)
        if guarded.ranges and len(self._reader.path.conditions) > known:
            raise Unreadable("a condition is used as a number in a loop of varying length. Write it with `if`")
        return move


def _parts(condition: Expr) -> tuple[Expr, ...]:
    return () if condition == tree.TRUE else (condition,)


def _names_in(step: ast.FunctionDef | ast.Lambda) -> list[str]:
    """Return what the step calls its state, or the parts into which it unpacks it."""
    state = [*python_names.parameters(step), "state"][0]
    for node in ast.walk(step):
        match node:
            case ast.Assign([ast.Tuple() as target], ast.Name(name)) if name == state:
                return python_names.assigned([target]) or [state]
    return [state]


def _members_in(state: Any) -> list[Member]:
    if is_tuple(state):
        return [member for part in state for member in _members_in(part)]
    return list(state.changed) if isinstance(state, Cells) else [state] if isinstance(state, Member) else []
