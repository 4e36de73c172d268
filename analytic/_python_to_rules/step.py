"""`Chain.explore` with a step function, as Rules."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

from analytic._python_to_rules.algebra import Expr, both, either, tidy
from analytic._python_to_rules.calls import Calls, is_readable, summed
from analytic._python_to_rules.expressions import Failure, described
from analytic._python_to_rules.number_types import Typed, require_comparable
from analytic._python_to_rules.paths import PathMove
from analytic._python_to_rules.values import Closure, DictValue, Guarded, SetValue, Span, Unreadable, is_tuple, rebuilt
from analytic._python_to_rules.writing import cost_key, written_rules
from chains import Rules
from chains._expressions import tree
from chains._python import names as python_names
from chains._python.source import definition

MAX_FORMS = 30


class StepReading:
    """The reader of a step. A state is a number, a label, or a tuple of those, and its numbers become variables.

    What is left of it is its form. If the states have several forms, the variable `phase` tells which.
    """

    def __init__(self, reader: Calls, step: Any) -> None:
        if not is_readable(step):
            raise Unreadable(f"the step must be a function of your own, not {described(step)}")
        self._reader, self._step = reader, step
        node = step.node if isinstance(step, Closure) else definition(step)
        self._name, self._wanted = getattr(node, "name", "lambda"), _names_in(node)
        self._variables: list[str] = []
        self._forms: dict[Hashable, Any] = {}
        self._phase = reader.setting.fresh("phase")

    def rules(self, start: Any, until: Any, weights: bool, opening_costs: Any) -> Rules:
        reader = self._reader
        if isinstance(start, DictValue):
            raise Unreadable("a game with several starts is not understood. Make the choice its first move")
        first = self._encoded(start)
        moves: list[PathMove] = []
        done = 0
        while done < len(self._forms):
            state = list(self._forms.values())[done]
            if until is None or self._holds_in(state, until) != tree.TRUE:
                moves += self._moves(done, state, weights, until is not None)
            done += 1
        ending = None if until is None else self.event(until)
        moves = [
            replace(move, when=both([*self._at(move.effects[None]), move.when]), effects=self._filled(move.effects))
            for move in moves
        ]
        return written_rules(
            reader.setting,
            self._filled(first),
            moves,
            ending,
            self._costs(opening_costs),
            f"These rules were read from the Python function {self._name}.{self._legend()}",
        )

    def event(self, event: Any) -> Expr:
        forms = enumerate(list(self._forms.values()))
        return either(both([*self._at(tree.Number(k)), self._holds_in(state, event)]) for k, state in forms)

    def measure(self, function: Any = None) -> Expr:
        """Return a number that a function gives for the state, or the state itself."""
        reader, cases = self._reader, []
        if function is not None and not is_readable(function):
            return tree.If(self.event(function), tree.ONE, tree.ZERO)

        def number(state: Any) -> Expr:
            return reader.number(state if function is None else reader.apply(function, [state], {}))

        for k, state in enumerate(list(self._forms.values())):
            for path, value in reader.each_path(partial(number, state), nested=True):
                reader.check_unchanged()
                if isinstance(value, Failure):
                    raise Unreadable("the function of the state may raise an error")
                cases.append((both([*self._at(tree.Number(k)), *path.conditions]), value))
        result = cases.pop()[1]
        for condition, value in reversed(cases):
            result = tree.If(condition, value, result)
        return result

    def _holds_in(self, state: Any, event: Any) -> Expr:
        reader = self._reader

        def test() -> Expr:
            if is_readable(event):
                return reader.condition(reader.apply(event, [state], {}))
            if isinstance(event, SetValue | Span | list):
                return reader.contains(event, state)
            return reader.equal(state, event)

        cases = []
        for path, result in reader.each_path(test, nested=True):
            reader.check_unchanged()
            if isinstance(result, Failure):
                raise Unreadable("the test of a state may raise an error")
            cases.append(both([*path.conditions, result]))
        return either(cases)

    def _at(self, phase: Expr) -> list[Expr]:
        return [tree.Name(self._phase).equals(phase)] if len(self._forms) > 1 else []

    def _filled(self, effects: dict[Any, Expr]) -> dict[Any, Expr]:
        """Return the effects with every variable, and with `phase` only if it is needed."""
        unwanted = (None, self._phase) if len(self._forms) == 1 and self._variables else (None,)
        return {k: v for k, v in (dict.fromkeys(self._variables, tree.ZERO) | effects).items() if k not in unwanted}

    def _legend(self) -> str:
        if len(self._forms) == 1:
            return ""
        cases = ", ".join(f"{k} for {_shown(state)}" for k, state in enumerate(self._forms.values()))
        return f" Here {self._phase} is {cases}."

    def _encoded(self, state: Any) -> dict[Any, Expr]:
        values: dict[Any, Expr] = {}

        def general(part: Any) -> Any:
            if is_tuple(part):
                if not self._variables and hasattr(part, "_fields"):
                    self._wanted = list(part._fields)
                return rebuilt(part, [general(item) for item in part])
            if isinstance(part, str | None):
                return part
            if not isinstance(part, Expr | Typed):
                raise Unreadable(f"a state holds {described(part)}. Rules hold only whole numbers, and labels")
            require_comparable(part)
            if len(values) == len(self._variables):
                wanted = self._wanted[len(values)] if len(values) < len(self._wanted) else self._wanted[0]
                self._variables.append(self._reader.setting.fresh(wanted, [self._phase]))
                self._reader.setting.taken.add(self._variables[-1])
            name = self._variables[len(values)]
            values[name] = self._reader.number(part)
            return tree.Name(name)

        form = general(state)
        self._forms.setdefault(form, form)
        if len(self._forms) > MAX_FORMS:
            raise Unreadable(f"the states have more than {MAX_FORMS} forms. Count in integers, not in tuples or text")
        return values | {self._phase: tree.Number(list(self._forms).index(form))}

    def _costs(self, costs: Any) -> dict[str, Expr]:
        if costs is None:
            return {}
        if not isinstance(costs, DictValue) or not all(isinstance(name, str) for name in costs.keys):
            raise Unreadable("costs are written as a dict from names to amounts")
        return {name: self._reader.number(amount) for name, amount in zip(*costs, strict=True)}

    def _moves(self, phase: int, state: Any, weights: bool, has_until: bool) -> list[PathMove]:
        reader = self._reader

        def listed() -> list[PathMove]:
            result = reader.moves_of(self._step, state)
            reader.check_unchanged()
            items = list(zip(*result, strict=True)) if isinstance(result, DictValue) else reader.guarded_items(result)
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
        effects = self._encoded(parts[0]) | costs | {None: tree.Number(phase)}
        move = PathMove(self._reader.number(parts[1]), both(guarded.conditions), guarded.ranges, effects)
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


def _shown(state: Any) -> str:
    if is_tuple(state):
        return f"({', '.join(map(_shown, state))})"
    return state.name if isinstance(state, tree.Name) else repr(state)
