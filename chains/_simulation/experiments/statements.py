"""Functions and their statements, compiled to steps from rows to rows."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from chains._python import names
from chains._python.names import Definition
from chains._simulation.code.trials import least_trials
from chains._simulation.experiments.decks import as_deck
from chains._simulation.experiments.dice import DICE, Die
from chains._simulation.experiments.expressions import (
    CONSUMERS,
    Code,
    Scope,
    Variables,
    expression,
    slice_bounds,
    unpacker,
    words_in,
)
from chains._simulation.experiments.gains import with_gains_returned
from chains._simulation.experiments.laws import ONE, Lump, Undrawn, branches, mixture, outcomes, require
from chains._simulation.experiments.ledger import LEDGER, Experiments, Unsolved
from chains._simulation.experiments.library import FUNCTIONS
from chains._simulation.experiments.loops import Loop
from chains._simulation.experiments.operators import ARITHMETIC, NUMBERS, arithmetic, truth
from chains._simulation.experiments.reads import read_in, read_twice
from chains._simulation.experiments.rewriting import (
    is_change,
    is_owned,
    plain_body,
    replaced,
    returned_sums,
    statements_in,
    with_ends_only,
)
from chains._simulation.experiments.rows import (
    Exits,
    Flow,
    Live,
    Measured,
    Rows,
    Step,
    drawn,
    exact,
    live_before,
    merged,
)
from chains._simulation.running import draws

_COPYING = [*CONSUMERS, *(FUNCTIONS[id(function)] for function in (len, np.sort, np.array))]
_CHOICE = DICE[draws.PYTHON["choice"]]
_LEN = FUNCTIONS[id(len)]
_PICKING = [FUNCTIONS[id(min)], FUNCTIONS[id(max)]]


class Procedure:
    """The code of a function, which is compiled when it is first called."""

    def __init__(self, node: Definition, outside: Scope) -> None:
        if node.args.vararg or node.args.kwarg or names.is_generator(node):
            raise Unsolved
        self.node, self.parameters = node, names.parameters(node)
        self.own = frozenset(names.local_names(node))
        trials = least_trials(node, ast.Call(node, [], []), [])  # type: ignore[arg-type]
        self._body = body = with_gains_returned(plain_body(node))
        local = outside.local | self.own | {*names.assigned(body)}
        self.scope = replace(outside, local=local, least_trials=trials or 0, returned=returned_sums(body))
        self._helpers = {s.name: s for s in self._body if isinstance(s, ast.FunctionDef)}
        self._assignments = Counter([*self.parameters, *(n for s in self._body for n in names.assigned([s]))])
        self._owned: dict[str, bool] = {}

    @cached_property
    def run(self) -> Step:
        for place, statement in enumerate(self._body):
            if isinstance(statement, ast.FunctionDef):
                later = {*names.assigned(self._body[place + 1 :])}
                if later & (names.free_names(statement) | {statement.name}):
                    raise Unsolved  # A helper takes the values of its variables when it is defined.
        return self._block([*self._body, ast.Return(None)], Live(frozenset()))

    def owns(self, name: str) -> bool:
        if name not in self._owned:
            self._owned[name] = name in self.own - {*self.parameters} and is_owned(
                name, self._body, self._is_fresh, self._only_reads
            )
        return self._owned[name]

    def _only_reads(self, call: ast.Call) -> bool:
        return len(call.args) == 1 and self.scope.known(call.func) in _COPYING

    def _is_fresh(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(ast.Attribute(_, "copy" | "tolist" | "integers")) if self.scope.known(node.func) is None:
                return True
            case ast.Call(ast.Name(name)) if name in self._helpers and self._assignments[name] == 1:
                return Procedure(self._helpers[name], self.scope).gives_fresh
            case ast.Call(function):
                known = self.scope.known(function)
                if type(known) is Die:
                    return known is not _CHOICE
                if type(known) is Helper:
                    return known.procedure.gives_fresh
                return known in _COPYING and known not in _PICKING
        return isinstance(node, ast.List | ast.Set | ast.Dict | names.Comprehension | ast.BinOp) or (
            isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)
        )

    @cached_property
    def gives_fresh(self) -> bool:
        """Tell whether the function returns a new list that has no other name."""
        results = [s.value for s in statements_in(self._body) if isinstance(s, ast.Return)]
        return all(
            self.owns(value.id) if isinstance(value, ast.Name) else value and self._is_fresh(value) for value in results
        )

    def _block(self, body: Sequence[ast.stmt], live: Live) -> Step:
        steps: list[tuple[Step, list[str]]] = []
        for statement in reversed([*with_ends_only(body, frozenset().union(*live))]):
            if (cut := _cut(statement)) and cut not in live.after and self.owns(cut):
                continue  # Nothing reads the rest of the deck, so the hand need not be drawn.
            steps.insert(0, (self._statement(statement, live), sorted(filter(self.scope.is_local, live.after))))
            live = live._replace(after=live_before([statement], live))

        def block(rows: Rows, exits: Exits) -> Rows:
            ledger = LEDGER.get()
            for step, kept in steps:
                if not rows:
                    break
                ledger.spend(len(rows))
                rows = merged(step(rows, exits), kept)
            return rows

        return block

    def _branch(self, body: Sequence[ast.stmt], live: Live) -> Step:
        """Compile a block that may never be reached, and then need not be understood."""
        try:
            return self._block(body, live)
        except Unsolved:
            return lambda rows, exits: require(rows, not rows)

    def _statement(self, node: ast.stmt, live: Live) -> Step:
        match node:
            case ast.Assign([ast.Name(name) as target], ast.Subscript(ast.Name(deck), ast.Slice() as cut) as value) if (
                deck in live.after - {name} - read_in(cut)
            ):
                later, bounds = live.after - {name}, slice_bounds(cut)
                plainly = _assignment(target, expression(value, self.scope), _shared(value, later, self.scope))
                return _dealing(name, deck, expression(bounds, self.scope), sorted(read_in(cut)), plainly)
            case ast.Assign([target], value):
                if is_change(value) and not self.owns(target.id):  # type: ignore[attr-defined]
                    raise Unsolved
                later = live.after - names.mentioned([target])
                return _assignment(target, expression(value, self.scope), _shared(value, later, self.scope))
            case ast.AugAssign(ast.Name(name) as target, op, value) if type(op) in ARITHMETIC:
                shared = _shared(ast.Tuple([target, value], ast.Load()), live.after - {name}, self.scope)
                return _assignment(target, self._update(name, ARITHMETIC[type(op)], value), shared)
            case ast.Expr(ast.Call(ast.Name("print") as function, args, [])) if self.scope.known(function) is print:
                return self._block([ast.Expr(part) for arg in args for part in words_in(arg)], live)
            case ast.Expr(value):  # A bare variable is thrown away, and so need not be drawn.
                shared = [] if isinstance(value, ast.Name) else _shared(value, live.after, self.scope)
                return _assignment(ast.Name("<unused>"), expression(value, self.scope), shared)
            case ast.If(test, first, second):
                later = live_before(first, live) | live_before(second, live)
                blocks = self._branch(first, live), self._branch(second, live)
                return _choice(expression(test, self.scope), _shared(test, later, self.scope), *blocks)
            case ast.Return(value):
                value = value or ast.Constant(None)
                return _leaving(Flow.RETURN, expression(value, self.scope), _shared(value, frozenset(), self.scope))
            case ast.Break() | ast.Continue():
                return _leaving(Flow.BREAK if isinstance(node, ast.Break) else Flow.NEXT, lambda v: v, [])
            case ast.For() | ast.While():
                return Loop(node, live.after, self.scope, self._block).run
            case ast.FunctionDef(name) if self._helpers.get(name) is node:
                return self._definition(node)
        raise Unsolved

    def _update(self, name: str, operation: Callable[[Any, Any], Any], value: ast.expr) -> Code:
        code = expression(value, self.scope)

        def update(v: Variables) -> Any:
            old = exact(v[name])
            if type(old) is not int:
                kinds = {type(part) for part, _ in branches(old)}
                LEDGER.get().doubts_numpy |= bool in kinds
                if not (kinds <= {*NUMBERS, str, tuple} or self.owns(name)):
                    raise Unsolved
            return arithmetic(operation, old, exact(code(v)))

        return update

    def _definition(self, node: ast.FunctionDef) -> Step:
        procedure = Procedure(node, self.scope)
        captured = sorted(names.free_names(node) & self.scope.local - {node.name})
        optional = names.parameters(node)[: len(node.args.posonlyargs + node.args.args)][::-1]
        if node.args.kwonlyargs or not all(isinstance(value, ast.Constant) for value in node.args.defaults):
            raise Unsolved
        given = zip(optional, node.args.defaults[::-1], strict=False)
        defaults = {name: expression(value, self.scope)({}) for name, value in given}

        def define(v: Variables) -> Helper:
            closure = {name: v[name] for name in captured}
            closure[node.name] = helper = Helper(procedure, defaults, closure)
            return helper

        return _assignment(ast.Name(node.name), define, captured)


class Helper:
    """A function with its defaults and the variables that it has captured. Each call is an experiment."""

    def __init__(self, procedure: Procedure, defaults: Variables, closure: Variables) -> None:
        self.procedure, self._defaults, self._closure, self._solved = procedure, defaults, closure, Experiments()

    def solve(self, args: Sequence[Any], keywords: Variables) -> Any:
        """Return the result of a call, undrawn."""
        parameters, signature = self.procedure.parameters, self.procedure.node.args
        by_name = parameters[max(len(args), len(signature.posonlyargs)) :]
        if len(args) > len(parameters) - len(signature.kwonlyargs) or not keywords.keys() <= {*by_name}:
            raise Unsolved
        given = self._defaults | dict(zip(parameters, args, strict=False)) | keywords
        values = [given[name] for name in parameters]
        return self._solved.result((*values, *map(type, values)), lambda: self._result(given))

    def _result(self, given: Variables) -> Any:
        exits: Exits = []
        closure = {name: value for name, value in self._closure.items() if name not in self.procedure.own}
        self.procedure.run([(closure | given, ONE)], exits)
        return exits[0][1] if len(exits) == 1 else mixture((value, p) for _, value, p in exits)


def _cut(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(attr="cut!"))):
            return name
    return None


def _shared(node: ast.expr, later: frozenset[str], scope: Scope) -> list[str]:
    """Return the variables that must be drawn before the expression, since it is not their only use."""

    def without_length(part: ast.AST) -> ast.AST | None:
        match part:
            case ast.Call(function, [ast.Name()], []) if scope.known(function) is _LEN:
                return ast.Constant(0)
        return None

    shared = read_twice(node) | read_in(node) & later
    rest = replaced(node, without_length) if shared else node
    surely = read_twice(rest) | read_in(rest) & later
    return [name if name in surely else Measured(name) for name in sorted(shared)]


def _assignment(target: ast.expr, code: Code, shared: list[str]) -> Step:
    unpack, is_name = unpacker(target), isinstance(target, ast.Name)

    def step(rows: Rows, exits: Exits) -> Rows:
        after = []
        for variables, p in drawn(rows, shared):
            value = code(variables)
            is_drawn_now = not is_name and isinstance(value, Undrawn) and type(value) is not Lump
            for outcome, q in outcomes(value) if is_drawn_now else ((value, ONE),):
                unpack(row := dict(variables), outcome)
                after.append((row, p * q if is_drawn_now else p))
            if is_drawn_now:
                LEDGER.get().hold(len(after))
        return after

    return step


def _dealing(name: str, deck: str, bounds: Code, shared: list[str], plainly: Step) -> Step:
    """Return the step that gives a variable a slice of a list, which is read again. Of a deck, only that is drawn."""

    def step(rows: Rows, exits: Exits) -> Rows:
        after, others = [], []
        for variables, p in drawn(rows, shared):
            if (cards := as_deck(variables.get(deck), deck)) is None:
                others.append((variables, p))
                continue
            for cut, q in outcomes(bounds(variables)):
                deals = cards.dealt(slice(*cut), name)
                after += [(variables | {name: hand, deck: rest}, p * q * r) for hand, rest, r in deals]
            LEDGER.get().hold(len(after))
        return after + plainly(others, exits)

    return step


def _choice(test: Code, shared: list[str], first: Step, second: Step) -> Step:
    def step(rows: Rows, exits: Exits) -> Rows:
        sides: tuple[Rows, Rows] = [], []
        for variables, p in drawn(rows, shared):
            for holds, q in branches(truth(test(variables))):
                sides[holds].append((variables, p * q))
        return first(sides[True], exits) + second(sides[False], exits)

    return step


def _leaving(flow: Flow, code: Code, shared: list[str]) -> Step:
    def step(rows: Rows, exits: Exits) -> Rows:
        exits += [(flow, code(variables), p) for variables, p in drawn(rows, shared)]
        return []

    return step
