"""Expressions, compiled to functions of the variables."""

from __future__ import annotations

import ast
import builtins
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from types import ModuleType
from typing import Any

from chains._python import names
from chains._python.source import excerpt
from chains._simulation.experiments import operators
from chains._simulation.experiments.dice import Die
from chains._simulation.experiments.laws import (
    SKIPPED,
    Items,
    Lump,
    Undrawn,
    apply,
    bind,
    is_drawn,
    mixture,
    ordered,
    outcomes,
    partly_drawn,
    require,
)
from chains._simulation.experiments.ledger import LEDGER, Unsolved
from chains._simulation.experiments.library import (
    FUNCTIONS,
    ITERATORS,
    KEYED,
    METHODS,
    VIEWS,
    Builtin,
    as_array,
    dict_of,
    members,
)
from chains._simulation.experiments.operators import (
    arithmetic,
    as_list,
    as_pool,
    compared,
    each,
    is_matrix,
    plain,
    size,
    truth,
)
from chains._simulation.experiments.pools import pool_of, weighed
from chains._simulation.experiments.reads import FACE, item_in, reads, row_by_row
from chains._simulation.experiments.uniforms import Uniform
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
        if isinstance(node, ast.Constant):
            return node.value
        return self.outer(node.id) if isinstance(node, ast.Name) and node.id not in self.local else None

    def check_turns(self, items: Any) -> None:
        if type(items) is range and len(items) >= self.least_trials:
            raise Unsolved


def expression(node: ast.expr, scope: Scope) -> Code:
    match node:
        case ast.Constant(int() | str() | float() | ModuleType() | tuple() | None as value):
            constant = real(value)
            return (lambda v: require(None, False)) if type(constant) is float else lambda v: constant
        case ast.Name(name):
            if scope.is_local(name):
                return operator.itemgetter(name)
            return lambda v: scope.outer(name)
        case ast.Attribute(owner, name):
            code = expression(owner, scope)
            return lambda v: _member(code(v), name, scope)
        case ast.BinOp() if (rows := row_by_row(node)) is not None:
            return _then(as_array, expression(rows, scope))
        case ast.BinOp(left, op, right) if type(op) in operators.ARITHMETIC:
            return _binary(partial(arithmetic, operators.ARITHMETIC[type(op)]), left, right, scope)
        case ast.UnaryOp(ast.USub(), operand):
            return _binary(partial(arithmetic, operator.sub), ast.Constant(0), operand, scope)
        case ast.UnaryOp(ast.Not(), operand):
            code = expression(operand, scope)
            return lambda v: bind(truth(code(v)), operator.not_)
        case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
            code = expression(left, scope)
            return lambda v: bind(code(v), lambda value: (value is None) == isinstance(op, ast.Is))
        case ast.Compare(left, [op], [right]):
            return _binary(_comparison(op), left, right, scope)
        case ast.Compare(left, ops, rest):
            tests, parts = [_comparison(op) for op in ops], [expression(part, scope) for part in (left, *rest)]
            return lambda v: _chained(tests, [part(v) for part in parts])
        case ast.BoolOp(op, parts):
            codes = [expression(part, scope) for part in parts]
            return reduce(lambda rest, first: _short_circuit(isinstance(op, ast.Or), first, rest), reversed(codes))
        case ast.IfExp(test, body, otherwise):
            code, first, second = (expression(part, scope) for part in (test, body, otherwise))
            return lambda v: bind(truth(code(v)), lambda holds: first(v) if holds else second(v))
        case ast.Tuple(parts):
            codes = [expression(part, scope) for part in parts]
            return lambda v: apply(lambda *items: weighed(items), *[code(v) for code in codes])
        case ast.List(parts):
            codes = [expression(part, scope) for part in parts]
            return lambda v: pool_of([(code(v), 1) for code in codes])
        case ast.Set(parts):
            return _then(members, expression(ast.List(parts, ast.Load()), scope))
        case ast.Dict(keys, values) if keys and all(keys):
            pairs: list[ast.expr] = [ast.Tuple([*pair], ast.Load()) for pair in zip(keys, values, strict=True)]  # type: ignore[list-item]
            return _then(dict_of, expression(ast.List(pairs, ast.Load()), scope))
        case ast.JoinedStr():
            return _then(_text, expression(ast.Tuple(words_in(node), ast.Load()), scope))
        case ast.Subscript(owner, ast.Tuple([ast.Slice(None, None, None), column])):
            matrix, cut = expression(owner, scope), expression(ast.Subscript(ast.Name(FACE), column), scope)
            return lambda v: each(require(rows := matrix(v), is_matrix(rows)), lambda row: cut({**v, FACE: row}))
        case ast.Subscript(owner, ast.Slice() as part):
            bounds = slice_bounds(part)
            return _binary(
                lambda items, cut: bind(cut, lambda c: operators.slice_of(items, slice(*c))), owner, bounds, scope
            )
        case ast.Subscript(owner, index):
            return _binary(operators.item_of, owner, index, scope)
        case ast.ListComp(item, loops):
            return _comprehension(item, loops, scope)
        case ast.SetComp() | ast.DictComp():
            items = _comprehension(item_in(node), node.generators, scope)
            return _then(members if isinstance(node, ast.SetComp) else dict_of, items)
        case ast.Call():
            return _call(node, scope)
    raise Unsolved


def iterable(node: ast.expr, scope: Scope) -> Code:
    """Compile an expression whose value is used up at once, and so may be an iterator."""
    match node:
        case ast.GeneratorExp(item, loops):
            return _comprehension(item, loops, scope)
        case ast.Call(ast.Name("map" | "filter" as name) as head, [function, items], []) if scope.known(
            head
        ) is getattr(builtins, name):
            target, result = _as_lambda(function)
            loop = ast.comprehension(target, items, [result] if name == "filter" else [], 0)
            return _comprehension(target if name == "filter" else result, [loop], scope)
        case ast.Call(ast.Attribute(owner, name), [], []) if name in VIEWS:
            return _call(ast.Call(ast.Attribute(owner, f"<{name}>"), [], []), scope)
        case ast.Call(head, args, keywords) if (iterator := scope.known(head)) in [*ITERATORS]:
            codes = [(expression if iterator is reversed else iterable)(arg, scope) for arg in args]
            options = {str(keyword.arg): expression(keyword.value, scope) for keyword in keywords}
            return lambda v: _called(
                ITERATORS[iterator], [code(v) for code in codes], {k: c(v) for k, c in options.items()}
            )
    return expression(node, scope)


def slice_bounds(part: ast.Slice) -> ast.expr:
    return ast.Tuple([bound or ast.Constant(None) for bound in (part.lower, part.upper, part.step)], ast.Load())


def _text(words: Sequence[str]) -> str:
    LEDGER.get().spend(sum(map(len, words)) // operators.ITEMS_A_UNIT)
    return "".join(words)


def words_in(node: ast.expr) -> list[ast.expr]:
    """Return the parts of an f-string, with each field that has no format as its expression."""
    return [
        part.value if isinstance(part, ast.FormattedValue) and part.conversion == -1 and not part.format_spec else part
        for part in (node.values if isinstance(node, ast.JoinedStr) else [node])
    ]


def _then(function: Callable[[Any], Any], code: Code) -> Code:
    return lambda v: bind(code(v), function)


def _as_lambda(function: ast.expr) -> tuple[ast.Name, ast.expr]:
    """Return the parameter and the result of a function of one argument."""
    if not isinstance(function, ast.Lambda):
        require(None, isinstance(function, ast.Name) or isinstance(getattr(function, "value", None), ast.Name))
        return ast.Name(FACE), ast.copy_location(
            ast.Call(function, [ast.Name(FACE)], []), getattr(function, "written", function)
        )
    (parameter,) = require(function.args.args, len(names.parameters(function)) == 1 and not function.args.defaults)
    return ast.Name(parameter.arg), function.body


def _key(function: ast.expr, scope: Scope) -> Code:
    """Compile the `key=` of a sort, which must draw nothing."""
    target, result = _as_lambda(function)
    code = expression(result, replace(scope, local=scope.local | {target.id}))
    return lambda v: cache(lambda face: plain(code({**v, target.id: face})))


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


def _chained(tests: Sequence[Callable[[Any, Any], Any]], values: list[Any]) -> Any:
    def holds(*drawn: Any) -> bool:
        return all(map(lambda test, left, right: test(left, right), tests, drawn, drawn[1:]))

    return holds(*values) if Uniform in map(type, values) and all(map(is_drawn, values)) else apply(holds, *values)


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
        if type(value) is Lump:
            value = tuple(value.mapped(operator.itemgetter(place)) for place in range(_length(value)))
        for part, item in zip(parts, require(value, type(ordered(value)) in operators.SEQUENCES), strict=True):
            part(v, item)

    return unpack


def _length(lump: Lump) -> int:
    return lump.mapped(lambda value: len(require(value, type(value) in operators.SEQUENCES)))


def _comprehension(item: ast.expr, loops: Sequence[ast.comprehension], scope: Scope) -> Code:
    loop, *others = loops
    if others:
        return _then(_concatenated, _comprehension(ast.ListComp(item, others), [loop], scope))
    targets = names.mentioned([loop.target])
    source, unpack = iterable(loop.iter, scope), unpacker(loop.target)
    inner = replace(scope, local=scope.local | targets)
    value = expression(item, inner)
    test = expression(ast.BoolOp(ast.And(), loop.ifs), inner) if loop.ifs else None
    name = loop.target.id if isinstance(loop.target, ast.Name) else None
    uses = [*reads(ast.Tuple([item, *loop.ifs], ast.Load()))].count(name or "")

    def kept(v: Variables) -> Any:
        return value(v) if test is None else bind(truth(test(v)), lambda holds: value(v) if holds else SKIPPED)

    def repeated(v: Variables, items: Any) -> Any:
        scope.check_turns(items)
        return bind(size(items), lambda count: pool_of([(kept(v), count)]) if count else Items())

    def mapped(v: Variables, items: Any) -> Any:
        def of_drawn(face: Any) -> Any:
            unpack(v, face)
            return kept(v)

        def of_face(face: Any) -> Any:
            if not isinstance(face, Undrawn) or (name and uses < 2):
                return of_drawn(face)
            return mixture((of_drawn(part), p) for part, p in (partly_drawn(face, name) if name else outcomes(face)))

        scope.check_turns(items)
        return each(as_list(items) if operators.is_array(items) else items, of_face)

    if name and not uses:
        return lambda v: bind(source(v), partial(repeated, v))
    return lambda v: bind(source(v), partial(mapped, dict(v)))


def _concatenated(lists: Any) -> Any:
    def of_pool(items: Any) -> Any:
        pool, result = as_pool(items), Items()
        if pool.origin is not None:
            LEDGER.get().need_order(pool.origin)
        for part in pool.listed():
            result = arithmetic(operator.add, result, bind(part, lambda p: Items() if p is SKIPPED else p))
        return result

    return operators.with_items(lists, of_pool)


def _call(node: ast.Call, scope: Scope) -> Code:
    is_consumer = len(node.args) == 1 and scope.known(node.func) in CONSUMERS
    args = [(iterable if is_consumer else expression)(arg, scope) for arg in node.args]
    if not all(keyword.arg for keyword in node.keywords):
        raise Unsolved
    is_keyed = scope.known(node.func) in KEYED or getattr(node.func, "attr", "") == "sort!"
    keywords = {
        str(word.arg): (_key if is_keyed and word.arg == "key" else expression)(word.value, scope)
        for word in node.keywords
    }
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

    if type(known := scope.known(node.func)) is Builtin and known.takes_laws and not keywords:
        return lambda v: known.function(*[arg(v) for arg in args])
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
    if len(values) == 1 and not given:
        return bind(values[0], function.function)
    first, *rest = values

    def of_drawn(*others: Any) -> Any:
        options = dict(zip(given, others[len(rest) :], strict=True))
        return bind(first, lambda part: function.function(part, *others[: len(rest)], **options))

    return apply(of_drawn, *rest, *given.values())
