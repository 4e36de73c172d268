"""Expressions, compiled to functions of the variables."""

from __future__ import annotations

import ast
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from types import ModuleType
from typing import Any

from chains._python import names
from chains._python.source import excerpt
from chains._simulation.experiments import operators
from chains._simulation.experiments.laws import Items, Undrawn, apply, bind, mixture, ordered, outcomes
from chains._simulation.experiments.ledger import LEDGER, Unsolved
from chains._simulation.experiments.library import FUNCTIONS, ITERATORS, METHODS, Builtin, Die
from chains._simulation.experiments.operators import arithmetic, as_pool, compared, size, truth, with_items
from chains._simulation.experiments.pools import SKIPPED, pool_of
from chains._simulation.running.generators import GeneratorStandIn
from chains._simulation.values.exact_floats import real

Variables = dict[str, Any]
Code = Callable[[Variables], Any]
CONSUMERS = [FUNCTIONS[id(function)] for function in (sum, min, max, sorted, list, tuple, any, all, set, Counter)]
"""These use up their only argument at once, so a generator may as well be a list."""


@dataclass(frozen=True)
class Scope:
    """The local names of a function, the values of its other names, and the length of its loops over trials.

    `returned` names the variables whose sums it returns, which the machine could keep as costs.
    """

    local: frozenset[str]
    outer: Callable[[str], Any]
    adopt: Callable[[Any], Any]
    least_trials: float
    returned: frozenset[str] = frozenset()

    def is_local(self, name: str) -> bool:
        """Tell whether a name is a variable of the function, or one of ours, which are in angle brackets."""
        return name in self.local or name.startswith("<")

    def known(self, node: ast.expr) -> Any:
        """Return the value of a global name or of a member of a module, and None for anything else."""
        if isinstance(node, ast.Attribute) and type(owner := self.known(node.value)) in (ModuleType, GeneratorStandIn):
            return _member(owner, node.attr, self)
        return self.outer(node.id) if isinstance(node, ast.Name) and node.id not in self.local else None

    def check_turns(self, items: Any) -> None:
        if type(items) is range and len(items) >= self.least_trials:
            raise Unsolved


def read_twice(node: ast.AST) -> set[str]:
    """Return the names that one evaluation may read more than once."""
    return {name for name, count in Counter(_reads(node)).items() if count > 1}


def read_in(node: ast.AST) -> set[str]:
    return set(_reads(node))


def _reads(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name):
        yield node.id
    elif isinstance(node, ast.ListComp | ast.GeneratorExp):
        first, *others = node.generators
        yield from _reads(first.iter)
        rest = type(node)(node.elt, others) if others else node.elt
        inner = {name for part in (rest, *first.ifs) for name in _reads(part)} - names.mentioned([first.target])
        yield from 2 * [*inner]
    else:
        for part in ast.iter_child_nodes(node):
            yield from _reads(part)


def expression(node: ast.expr, scope: Scope) -> Code:
    match node:
        case ast.Constant(int() | str() | float() | ModuleType() | None as value):
            constant = real(value)
            return _unsolved if type(constant) is float else lambda v: constant
        case ast.Name(name):
            if scope.is_local(name):
                return operator.itemgetter(name)
            return lambda v: scope.outer(name)
        case ast.Attribute(owner, name):
            code = expression(owner, scope)
            return lambda v: _member(code(v), name, scope)
        case ast.BinOp(left, op, right) if type(op) in operators.ARITHMETIC:
            return _binary(partial(arithmetic, operators.ARITHMETIC[type(op)]), left, right, scope)
        case ast.UnaryOp(ast.USub(), operand):
            return _binary(partial(arithmetic, operator.sub), ast.Constant(0), operand, scope)
        case ast.UnaryOp(ast.Not(), operand):
            code = expression(operand, scope)
            return lambda v: bind(truth(code(v)), operator.not_)
        case ast.Compare(left, [op], [right]):
            return _binary(_comparison(op), left, right, scope)
        case ast.Compare(left, ops, rest):
            tests, parts = [_comparison(op) for op in ops], [expression(part, scope) for part in (left, *rest)]
            return lambda v: apply(partial(_chained, tests), *[part(v) for part in parts])
        case ast.BoolOp(op, parts):
            codes = [expression(part, scope) for part in parts]
            return reduce(lambda rest, first: _short_circuit(isinstance(op, ast.Or), first, rest), reversed(codes))
        case ast.IfExp(test, body, otherwise):
            code, first, second = (expression(part, scope) for part in (test, body, otherwise))
            return lambda v: bind(truth(code(v)), lambda holds: first(v) if holds else second(v))
        case ast.Tuple(parts):
            codes = [expression(part, scope) for part in parts]
            return lambda v: apply(lambda *items: items, *[code(v) for code in codes])
        case ast.List(parts):
            codes = [expression(part, scope) for part in parts]
            return lambda v: pool_of([(code(v), 1) for code in codes])
        case ast.Subscript(owner, ast.Slice(low, high, step)):
            bounds = ast.Tuple([bound or ast.Constant(None) for bound in (low, high, step)], ast.Load())
            return _binary(
                lambda items, cut: bind(cut, lambda c: operators.slice_of(items, slice(*c))), owner, bounds, scope
            )
        case ast.Subscript(owner, index):
            return _binary(operators.item_of, owner, index, scope)
        case ast.ListComp(item, [loop]):
            return _comprehension(item, loop, scope)
        case ast.Call():
            return _call(node, scope)
    raise Unsolved


def iterable(node: ast.expr, scope: Scope) -> Code:
    """Compile an expression whose value is used up at once, and so may be an iterator."""
    match node:
        case ast.GeneratorExp(item, [loop]):
            return _comprehension(item, loop, scope)
        case ast.Call(ast.Name() as name, args, []) if (function := scope.known(name)) in [*ITERATORS]:
            codes = [(expression if function is reversed else iterable)(arg, scope) for arg in args]
            return lambda v: _called(ITERATORS[function], [code(v) for code in codes], {})
    return expression(node, scope)


def _unsolved(variables: Variables) -> Any:
    raise Unsolved


def _member(owner: Any, name: str, scope: Scope) -> Any:
    if type(owner) not in (ModuleType, GeneratorStandIn):
        raise Unsolved
    return scope.adopt(getattr(owner, name))


def _binary(function: Callable[[Any, Any], Any], left: ast.expr, right: ast.expr, scope: Scope) -> Code:
    first, second = expression(left, scope), expression(right, scope)
    return lambda v: function(first(v), second(v))


def _comparison(op: ast.cmpop) -> Callable[[Any, Any], Any]:
    if isinstance(op, ast.In):
        return operators.contains
    if isinstance(op, ast.NotIn):
        return lambda item, items: bind(operators.contains(item, items), operator.not_)
    if type(op) not in operators.COMPARISONS:
        raise Unsolved
    return partial(compared, operators.COMPARISONS[type(op)])


def _chained(tests: Sequence[Callable[[Any, Any], Any]], *values: Any) -> bool:
    return all(map(lambda test, left, right: test(left, right), tests, values, values[1:]))


def _short_circuit(stops_at: bool, first: Code, rest: Code) -> Code:
    def code(v: Variables) -> Any:
        if not isinstance(value := first(v), Undrawn):
            return value if truth(value) is stops_at else rest(v)
        drawn = outcomes(value)
        other = rest(v) if any(truth(part) is not stops_at for part, _ in drawn) else None
        stopped = [(part, p) for part, p in drawn if truth(part) is stops_at]
        left = 1 - sum(p for _, p in stopped)
        return mixture([*stopped, (other, left)] if left else stopped) if stopped else other

    return code


def unpacker(target: ast.expr) -> Callable[[Variables, Any], None]:
    """Return the function that assigns a drawn value to a target."""
    if isinstance(target, ast.Name):
        return lambda v, value: v.__setitem__(target.id, value)
    if not isinstance(target, ast.Tuple | ast.List):
        raise Unsolved
    parts = [unpacker(part) for part in target.elts]

    def unpack(v: Variables, value: Any) -> None:
        if type(ordered(value)) not in operators.SEQUENCES:
            raise Unsolved
        for part, item in zip(parts, value, strict=True):
            part(v, item)

    return unpack


def _comprehension(item: ast.expr, loop: ast.comprehension, scope: Scope) -> Code:
    targets = names.mentioned([loop.target])
    source, unpack = iterable(loop.iter, scope), unpacker(loop.target)
    inner = replace(scope, local=scope.local | targets)
    value = expression(item, inner)
    test = expression(ast.BoolOp(ast.And(), loop.ifs), inner) if loop.ifs else None
    is_alike = isinstance(loop.target, ast.Name) and not targets & names.mentioned([item, *loop.ifs])

    def kept(v: Variables) -> Any:
        return value(v) if test is None else bind(truth(test(v)), lambda holds: value(v) if holds else SKIPPED)

    def repeated(v: Variables, items: Any) -> Any:
        scope.check_turns(items)
        return bind(size(items), lambda count: pool_of([(kept(v), count)]) if count else Items())

    def mapped(v: Variables, items: Any) -> Any:
        def of_face(face: Any) -> Any:
            if face is SKIPPED:
                return face
            unpack(v, face)
            return kept(v)

        scope.check_turns(items)
        pool = as_pool(items)
        LEDGER.get().spend(len(pool.runs))
        return pool_of([(apply(of_face, part), count) for part, count in pool.runs], unordered=pool.unordered)

    if is_alike:
        return lambda v: bind(source(v), partial(repeated, v))
    return lambda v: with_items(source(v), partial(mapped, dict(v)))


def _call(node: ast.Call, scope: Scope) -> Code:
    is_consumer = len(node.args) == 1 and scope.known(node.func) in CONSUMERS
    args = [(iterable if is_consumer else expression)(arg, scope) for arg in node.args]
    if not all(keyword.arg for keyword in node.keywords):
        raise Unsolved
    keywords = {str(keyword.arg): expression(keyword.value, scope) for keyword in node.keywords}
    dice: dict[tuple, Any] = {}

    def rolled(die: Die, *values: Any) -> Any:
        ledger = LEDGER.get()
        ledger.draws += 1
        if (key := (die, values, *map(type, values))) not in dice:
            written = getattr(node, "written", node)
            ledger.has_numpy |= die.is_numpy
            given = dict(zip(keywords, values[len(args) :], strict=True))
            dice[key] = die.function((written.lineno, excerpt(written)), *values[: len(args)], **given)
        return dice[key]

    def call(function: Any, v: Variables) -> Any:
        values = [arg(v) for arg in args]
        given = {name: code(v) for name, code in keywords.items()} if keywords else {}
        if type(function) is Die:
            return apply(partial(rolled, function), *values, *given.values())
        return _called(function, values, given)

    if not isinstance(node.func, ast.Attribute):
        callee = expression(node.func, scope)
        return lambda v: call(callee(v), v)
    owner, name = expression(node.func.value, scope), node.func.attr

    def call_method(v: Variables) -> Any:
        if type(value := owner(v)) in (ModuleType, GeneratorStandIn):
            return call(_member(value, name, scope), v)
        return _called(
            Builtin(METHODS[name]), [value, *[arg(v) for arg in args]], {k: c(v) for k, c in keywords.items()}
        )

    return call_method


def _called(function: Any, values: list[Any], given: dict[str, Any]) -> Any:
    if type(function) is not Builtin:
        return function.solve(values, given)
    if function.takes_laws or not values:
        return function.function(*values, **given)
    first, *rest = values

    def of_drawn(*others: Any) -> Any:
        options = dict(zip(given, others[len(rest) :], strict=True))
        return bind(first, lambda part: function.function(part, *others[: len(rest)], **options))

    return apply(of_drawn, *rest, *given.values())
