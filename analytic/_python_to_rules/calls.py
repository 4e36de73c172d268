"""Calls, on symbols: of the user's functions, of a few from the library, and of draws."""

from __future__ import annotations

import ast
import functools
import itertools
import math
import random
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from types import FunctionType
from typing import Any

import numpy as np
import sympy

from analytic._python_to_rules.algebra import Expr, compared, constant, tidy
from analytic._python_to_rules.containers import Member, Ranked, Table
from analytic._python_to_rules.expressions import Failure
from analytic._python_to_rules.findings import position
from analytic._python_to_rules.iteration import Iteration
from analytic._python_to_rules.number_types import (
    NumberType,
    Typed,
    common_type,
    float_type,
    require_comparable,
    type_of,
    typed,
)
from analytic._python_to_rules.values import (
    Closure,
    DictValue,
    Guarded,
    Scope,
    Sequential,
    Span,
    Unit,
    Unreadable,
    rebuilt,
)
from chains._expressions import tree
from chains._python.origins import GENERATORS, Origin, generator_of, is_library, origin
from chains._python.source import excerpt

CONSUMERS = sum, list, tuple, min, max, set, frozenset, any, all, Counter
"""The functions that read what they are given at once."""


class Calls(Iteration):
    def drawn(self, source: Any) -> Any:
        """Draw evenly from the items of a sequence."""
        if isinstance(source, Span) and source.last is not None:
            index = self.path.index(self.wanted_name, source.first, source.last)
            self.ranges.pop(index.name, None)
            self.ranges[index.name], self.drawn_at[index.name] = (source.first, source.last), self.place
            return index
        if not (items := self.items(source)):
            raise Failure
        return items[self.path.pick([tree.ONE] * len(items))]

    def total(self, items: Any) -> Any:
        terms = []
        for item in self.guarded_items(items):
            guarded = item if isinstance(item, Guarded) else Guarded(item)
            kind = type_of(guarded.item)
            if guarded.ranges and kind == NumberType.BOOLEAN:
                raise Unreadable("this sum is not understood")
            terms.append(typed(summed(self.number(guarded.item), guarded), kind))
        return functools.reduce(functools.partial(self.operate, ast.Add()), terms, tree.ZERO)

    def is_plainly_ordered(self, first: Any, second: Any) -> bool:
        """Tell whether two whole numbers depend on the sizes alone, and the same one is the lesser for all of those."""
        is_fixed = all(self.is_fixed(value) and not tree.is_condition(value) for value in (first, second))
        return is_fixed and (self.is_certain(first <= second) or self.is_certain(first >= second))

    def method(self, owner: Any, name: str, args: list[Any], named: dict[str, Any]) -> Any:
        match owner, name, args:
            case list(), "append", [item] if not named:
                return self.append(owner, item)
            case DictValue(), "get", [key, *default] if not named and len(default) <= 1:
                found = (value for other, value in owner.items() if self.holds(self.equal(key, other)))
                return next(found, default[0] if default else None)
            case DictValue(), "items", []:
                return owner.items()
            case DictValue(), "values", []:
                return tuple(owner.values)
            case tuple(), "_replace", [] if named.keys() <= set(getattr(owner, "_fields", ())):
                return rebuilt(owner, list((owner._asdict() | named).values()))  # type: ignore[attr-defined]
        return self.invoke(self.attribute(owner, name), args, named, name)

    def call(self, node: ast.Call, scope: Scope) -> Any:
        may_yield, is_looped, callee = self._exhausting is node, self._looping is node, node.func
        owner = self.value(callee.value if isinstance(callee, ast.Attribute) else callee, scope)
        if owner is print:  # only the calls among its arguments matter
            self.values([part for argument in (*node.args, *node.keywords) for part in _effects(argument)], scope)
            return None
        if owner is enumerate and not is_looped:
            raise Unreadable("`enumerate` is understood only after `in`, in a loop")
        if isinstance(owner, Table) and getattr(callee, "attr", None) in ("items", "values") and not may_yield:
            raise Unreadable("the entries of a dict that changes are understood only in `sum`, `max` and the like")
        is_join = isinstance(callee, ast.Attribute) and callee.attr == "join"
        if len(node.args) == 1 and (is_join or any(owner is function for function in CONSUMERS)):
            changes, args = self.changes, [self.exhausted(node.args[0], scope)]
            if (owner is any or owner is all) and self.changes > changes and not isinstance(node.args[0], ast.ListComp):
                raise Unreadable("a collection is changed by items that may never be asked for")
        else:
            args = self.values(node.args, scope)
        if any(keyword.arg is None for keyword in node.keywords):
            raise Unreadable("`**` in a call is not understood")
        named = {str(keyword.arg): self.value(keyword.value, scope) for keyword in node.keywords}
        self.place = scope.name, node.lineno
        if isinstance(callee, ast.Attribute):
            return self.method(owner, callee.attr, args, named)
        if is_readable(owner):
            try:
                return self.apply(owner, args, named, may_yield)
            except Sequential:
                self.findings.note("loops", position(node))
                raise
        return self.invoke(owner, args, named, excerpt(callee))

    def invoke(self, function: Any, args: list[Any], named: dict[str, Any], name: str) -> Any:
        if is_readable(function):
            return self.apply(function, args, named)
        if isinstance(function, type) and issubclass(function, tuple) and hasattr(function, "_fields"):
            defaults = {key: self.adopt(value) for key, value in function._field_defaults.items()}  # type: ignore[attr-defined]
            fields = defaults | dict(zip(function._fields, args, strict=False)) | named
            if function.__new__.__module__.startswith("namedtuple_") and fields.keys() == set(function._fields):
                return tuple.__new__(function, [fields[key] for key in function._fields])
        family = (kind := generator_of(function)) and GENERATORS[kind]
        if family and not self.may_draw:
            raise Unreadable("a draw is understood only in the function that is given to `exactly`")
        if family == "numpy" and function.__name__ in ("integers", "choice"):
            self.meet_numpy_number()
        reader = _DRAWS[family].get(function.__name__) if family else _FUNCTIONS.get(id(function))
        try:
            if reader is not None:
                return reader(self, *args, **named)
        except TypeError:  # other arguments than those known
            pass
        raise Unreadable(f"this call of `{name}` is not understood. Rules hold only numbers, in integer variables")


def _effects(node: ast.AST) -> list[ast.expr]:
    """Return the outermost parts of an expression that may do something."""
    if not any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(node)):
        return []
    if isinstance(node, ast.JoinedStr | ast.FormattedValue | ast.keyword):
        return [part for child in ast.iter_child_nodes(node) for part in _effects(child)]
    return [node] if isinstance(node, ast.expr) else []


def is_readable(function: Any) -> bool:
    """Tell whether this is a function whose source is read, rather than one of a library's or of ours."""
    if isinstance(function, FunctionType):
        module = function.__globals__.get("__name__")
        return origin(module) is not Origin.OURS and not is_library(module)
    return isinstance(function, Closure)


def _range(reader: Calls, start: Any, stop: Any = None, step: Any = tree.ONE) -> Span | tuple:
    first, end = (tree.ZERO, reader.number(start)) if stop is None else (reader.number(start), reader.number(stop))
    if not reader.setting.is_whole(first + end) or max(map(type_of, (start, stop))) > NumberType.FRACTION:
        raise Unreadable("the bounds of this range are not plainly whole numbers")
    if step == tree.ONE:
        return Span(first, tidy(end - 1))
    if first.names or end.names:
        raise Sequential("a range of varying length with a step is understood only as a loop of a simulation")
    return reader.adopt(tuple(range(constant(first), constant(end), constant(reader.number(step)))))


def _extreme(name: str) -> Callable[..., Expr | Typed]:
    def extreme(reader: Calls, *args: Any) -> Any:
        if not (items := reader.items(args[0]) if len(args) == 1 else args):
            raise Failure
        if len(items) == 2 and reader.is_plainly_ordered(*items):
            return items[reader.is_certain(items[0] <= items[1]) == (name == "max")]
        if any(isinstance(item, Member | Ranked) for item in items):
            relation = ">=" if name == "max" else "<="
            return functools.reduce(lambda a, b: a if reader.holds(reader.related(relation, a, b)) else b, items)
        numbers = [reader.number(item) for item in items]
        return typed(
            numbers[0] if len(items) == 1 else tidy(tree.call(name, *numbers)), common_type(map(type_of, items))
        )

    return extreme


def _applied(name: str) -> Callable[..., Expr]:
    def applied(reader: Calls, *args: Any) -> Expr:
        require_comparable(*args)
        return tidy(tree.call(name, *map(reader.number, args)))

    return applied


def _abs(reader: Calls, value: Any) -> Expr | Typed:
    return typed(tidy(tree.call("abs", reader.number(value))), type_of(value))


def _ratio(reader: Calls, top: Any, bottom: Any = tree.ONE) -> Typed:
    top = reader.adopt(Fraction(top)) if isinstance(top, str) else top
    if max(type_of(top), type_of(bottom)) >= NumberType.ROUNDED_FLOAT:
        raise Unreadable("a float is made into a fraction, with its rounding error. Give two whole numbers")
    return Typed(tidy(reader.number(top) / reader.number(bottom)), NumberType.FRACTION)


def _float(reader: Calls, value: Any) -> Typed:
    number = reader.number(value)
    return Typed(number, max(type_of(value), float_type(number)))


def _int(reader: Calls, value: Any) -> Expr:
    if isinstance(value, Unit):
        return reader.drawn(reader.path.whole_parts(value))
    require_comparable(value)
    number = reader.number(value)
    if reader.setting.is_whole(number):
        return number
    return tidy(tree.call("floor" if reader.holds(compared(">=", number, tree.ZERO)) else "ceil", number))


def summed(term: Expr, guarded: Guarded) -> Expr:
    if guarded.times is not None:
        term = tidy(term * guarded.times)
    if guarded.conditions:
        term = tree.If(tree.all_of(guarded.conditions), term, tree.ZERO)
    for index, first, last in reversed(guarded.ranges):
        term = tree.Sum(term, index, first, last)
    return term


def _symbols(reader: Calls, names: Any, **signs: Any) -> Any:
    return reader.adopt(sympy.symbols(names))


_FUNCTIONS: dict[int, Any] = {
    id(function): reader
    for function, reader in [
        *[(range, _range), (min, _extreme("min")), (max, _extreme("max")), (abs, _abs), (int, _int)],
        *[(math.floor, _applied("floor")), (math.ceil, _applied("ceil")), (math.comb, _applied("binomial"))],
        *[(math.factorial, _applied("factorial")), (Fraction, _ratio), (sympy.Rational, _ratio), (sum, Calls.total)],
        (sympy.Integer, lambda reader, value: _ratio(reader, _int(reader, value))),
        *[(sympy.S, _ratio), (float, _float), (bool, Calls.condition)],
        *[(sympy.Symbol, _symbols), (sympy.symbols, _symbols)],
        (len, lambda reader, items: reader.length(items)),
        (list, lambda reader, items=(): reader.made(reader.guarded_items(items))),
        (tuple, lambda reader, items=(): tuple(reader.items(items))),
        (itertools.count, lambda reader, start=tree.ZERO: Span(reader.number(start), None)),
        (np.random.default_rng, lambda reader, seed=None: _unseeded(np.random.default_rng, seed)),
        (random.Random, lambda reader, x=None: _unseeded(random.Random, x)),
    ]
}


def _unseeded(make: Callable[[int], Any], seed: Any) -> Any:
    if seed is not None:
        raise Unreadable("the generator is seeded inside the game, so every game is the same")
    return make(0)


def _choice(reader: Calls, seq: Any, weights: Any = None) -> Any:
    if weights is None:
        return reader.drawn(seq)
    items, chances = reader.items(seq), [*map(reader.number, reader.items(weights))]
    if not items or len(chances) != len(items):
        raise Failure
    return items[reader.path.pick(chances)]


def _choices(reader: Calls, population: Any, weights: Any = None, *, k: Any = tree.ONE) -> list:
    if reader.number(k).names:
        raise Sequential("so many draws at once are understood only in the function that is given to `exactly`")
    return reader.made([_choice(reader, population, weights) for _ in reader.items(_range(reader, k))])


def _numpy_choice(reader: Calls, a: Any, *, p: Any = None) -> Any:
    if isinstance(a, Expr | Typed):
        return _choice(reader, _range(reader, a), p)
    if not isinstance(a, Span) and len({isinstance(item, Expr | Typed) for item in reader.items(a)}) > 1:
        raise Unreadable("numpy would turn these numbers into text")
    return _choice(reader, a, p)


def _integers(reader: Calls, low: Any, high: Any = None, *, endpoint: Any = tree.FALSE) -> Any:
    first, end = (tree.ZERO, low) if high is None else (low, high)
    return _choice(reader, _range(reader, first, tidy(reader.number(end) + int(reader.holds(endpoint)))))


def _uniform(reader: Calls, low: Any = tree.ZERO, high: Any = tree.ONE) -> Unit:
    return Unit(reader.path.unit().identity, tidy(reader.number(high) - reader.number(low)), reader.number(low))


def _binomial(reader: Calls, n: Any, p: Any) -> Any:
    chances = reader.number(p), tidy(1 - reader.number(p))
    if n == tree.ONE:
        return _choice(reader, (tree.ONE, tree.ZERO), chances)
    return reader.path.binomial(reader.wanted_name, reader.number(n), *chances)


def _unit(reader: Calls) -> Unit:
    return reader.path.unit()


_DRAWS: dict[str, dict[str, Callable[..., Any]]] = {
    "random": {
        "random": _unit,
        "uniform": _uniform,
        "choice": _choice,
        "choices": _choices,
        "binomialvariate": _binomial,
        "randint": lambda reader, a, b: _integers(reader, a, b, endpoint=tree.TRUE),
        "randrange": lambda reader, *bounds: _choice(reader, _range(reader, *bounds)),
        "getrandbits": lambda reader, k: _integers(reader, tidy(tree.Number(2) ** reader.number(k))),
    },
    "numpy": {
        **dict.fromkeys(("random", "rand", "random_sample"), _unit),
        "uniform": _uniform,
        "randint": _integers,
        "integers": _integers,
        "choice": _numpy_choice,
        "binomial": _binomial,
    },
}
