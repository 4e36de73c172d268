"""Evaluate Python's expressions on symbols."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np
import sympy

from analytic._python_to_rules.algebra import Expr, both, compared, constant, either, negated, tidy
from analytic._python_to_rules.containers import AtLeast, Cells, Container, Member, Place, Ranked, Repeated
from analytic._python_to_rules.findings import Findings
from analytic._python_to_rules.number_types import (
    NumberType,
    Typed,
    float_type,
    power_type,
    require_comparable,
    result_type,
    type_of,
    typed,
)
from analytic._python_to_rules.paths import Path, Setting
from analytic._python_to_rules.values import (
    Closure,
    DictValue,
    Guarded,
    Missing,
    Scope,
    SetValue,
    Span,
    Unit,
    Unreadable,
    is_tuple,
    rebuilt,
)
from chains._expressions import tree
from chains._expressions.from_sympy import as_tree
from chains._numbers.convert import to_scalar
from chains._python.origins import GENERATORS
from chains._python.source import excerpt

MAX_ITEMS, MAX_BLOCK = 200, 4
Made = TypeVar("Made")
_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_ARITHMETIC: dict[type, Callable[[Expr, Expr], Expr]] = {
    ast.Add: Expr.__add__,
    ast.Sub: Expr.__sub__,
    ast.Mult: Expr.__mul__,
    ast.Div: Expr.__truediv__,
    ast.Pow: Expr.__pow__,
    ast.FloorDiv: lambda a, b: tree.call("floor", a / b),
    ast.Mod: lambda a, b: tree.call("mod", a, b),
}


class Expressions(ABC):
    """The reader of expressions. `place` is the line being read; `lists_read` has the id of each list looked into."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.path = setting, Path(setting, [], None)
        self.place = ("the function", 0)
        self.lists_read: set[int] = set()
        self.findings = Findings()
        self._has_numpy_numbers = False
        self._booleans_added_at: tuple[str, int] | None = None

    @abstractmethod
    def call(self, node: ast.Call, scope: Scope) -> Any: ...

    @abstractmethod
    def closure(self, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Closure: ...

    @abstractmethod
    def comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp, scope: Scope) -> Any: ...

    @abstractmethod
    def made(self, value: Made) -> Made: ...

    def adopt(self, value: Any) -> Any:
        """Return a real object, such as a constant, as a value on symbols. Functions and modules stay as they are."""
        if isinstance(value, np.generic):
            self.meet_numpy_number()
            value = value.item()
        if isinstance(value, bool):
            return tree.Truth(value)
        if isinstance(value, sympy.Expr):
            names = sorted(symbol.name for symbol in value.free_symbols)
            if clash := {*self.setting.integers, *self.setting.taken}.intersection(names):
                raise Unreadable(f"the symbol {min(clash)} has the name of a variable. Rename one")
            self.setting.reals += [name for name in names if name not in self.setting.reals]
            floats = {f: sympy.Rational(str(to_scalar(f))) for f in value.atoms(sympy.Float)}
            return Typed(as_tree(value.xreplace(floats)), NumberType.INEXACT_FLOAT if floats else NumberType.FRACTION)
        if isinstance(value, Real):
            number = tree.Number(to_scalar(value))
            if isinstance(value, float):  # 1 - 0.95 stands for 1/20, but is not the float that is nearest to it
                is_nearest = int(number.value.numerator) / int(number.value.denominator) == value
                return Typed(number, float_type(number) if is_nearest else NumberType.SIGNED_FLOAT)
            return number if isinstance(value, int) else Typed(number, NumberType.FRACTION)
        if isinstance(value, range) and value.step == 1:
            return Span(tree.Number(value.start), tree.Number(value.stop - 1))
        if is_tuple(value):
            return rebuilt(value, [self.adopt(item) for item in value])
        if type(value) is dict:
            return DictValue(self.adopt(tuple(value)), self.adopt(list(value.values())))
        if type(value) in (list, set, frozenset):
            return (list if type(value) is list else SetValue)(map(self.adopt, value))
        return value

    def meet_numpy_number(self) -> None:
        """Note that a comparison may give one of numpy's booleans, for which True + True is True."""
        self._has_numpy_numbers = True
        self._check_booleans()

    def _check_booleans(self) -> None:
        if self._has_numpy_numbers and self._booleans_added_at:
            self.place = self._booleans_added_at
            raise Unreadable("two booleans are added, and with numpy's True + True is True. Put int(...) around each")

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.place = scope.name, getattr(node, "lineno", self.place[1])
        match node:
            case ast.Constant(value):
                return self.adopt(value)
            case ast.Name(name):
                found = holder.variables[name] if (holder := scope.holder(name)) else self.adopt(scope.outside(name))
                return found.complain() if isinstance(found, Missing) else found
            case ast.Attribute(owner, name):
                return self.attribute(self.value(owner, scope), name)
            case ast.Tuple(items):
                return tuple(self.values(items, scope))
            case ast.Set(items):
                return self.made(SetValue(self.values(items, scope)))
            case ast.List(items):
                return self.made(self.values(items, scope))
            case ast.Dict(keys, items) if None not in keys:
                table = self.made(DictValue((), []))
                for pair in zip(filter(None, keys), items, strict=True):
                    self.enter(table, *self.values(pair, scope))
                return table
            case ast.Subscript(owner, index) if not isinstance(index, ast.Slice):
                return self.item(self.value(owner, scope), self.value(index, scope))
            case ast.Subscript(owner, ast.Slice(start, stop, None)):
                whole = self.value(owner, scope)
                return self.sliced(whole, *(end and self.value(end, scope) for end in (start, stop)))
            case ast.UnaryOp(ast.Not(), operand):
                return negated(self.condition(self.value(operand, scope)))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                factor, number = tree.Number(-1 if isinstance(sign, ast.USub) else 1), self.value(operand, scope)
                result = self.operate(ast.Mult(), factor, number)
                return replace(result, type=number.type) if isinstance(result, Typed) else result
            case ast.BinOp(left, operator, right):
                return self.operate(operator, self.value(left, scope), self.value(right, scope))
            case ast.Compare():
                return self._comparisons(node, scope)
            case ast.BoolOp():
                return self._connective(node, scope)
            case ast.IfExp(test, then, otherwise):
                return self.value(then if self.holds(self.value(test, scope)) else otherwise, scope)
            case ast.NamedExpr(ast.Name(name), value) if name in scope.variables:
                scope.variables[name] = self.value(value, scope)
                return scope.variables[name]
            case ast.Lambda():
                return self.closure(node, scope)
            case ast.ListComp() | ast.SetComp():
                return self.comprehension(node, scope)
            case ast.Call():
                return self.call(node, scope)
        raise Unreadable(f"`{excerpt(node)}` is not understood")

    def values(self, nodes: Sequence[ast.expr], scope: Scope) -> list[Any]:
        found: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                found += self.items(self.value(node.value, scope))
            else:
                found.append(self.value(node, scope))
        return found

    def attribute(self, owner: Any, name: str) -> Any:
        if is_tuple(owner) and name in getattr(owner, "_fields", ()):
            return getattr(owner, name)
        if isinstance(owner, (ModuleType, *GENERATORS)) and hasattr(owner, name):
            return self.adopt(getattr(owner, name))
        if isinstance(owner, type) and callable(member := getattr(owner, name, None)):
            return member
        raise Unreadable(
            f"`.{name}` is not understood. Rules hold only numbers, so keep the state in integer variables"
        )

    def number(self, value: Any) -> Expr:
        if isinstance(value, Typed):
            return value.value
        if not isinstance(value, Expr):
            raise Unreadable(f"a number is expected here, not {described(value)}")
        return tree.Number(int(self.holds(value))) if tree.is_condition(value) else value

    def condition(self, value: Any) -> Expr:
        if isinstance(value, Expr) and tree.is_condition(value):
            return value
        if isinstance(value, Expr | Typed):
            return self.related("!=", value, tree.ZERO)
        if value is None or isinstance(value, str):
            return tree.Truth(bool(value))
        return tree.Truth(bool(self.items(value)))

    def holds(self, value: Any) -> bool:
        return self.path.decide(self.condition(value))

    def is_certain(self, condition: Expr) -> bool:
        return not self.path.is_possible(~condition)

    def is_fixed(self, value: Any) -> bool:
        """Tell whether this is a number that depends on the parameters alone."""
        return isinstance(value, Expr) and value.names <= set(self.setting.integers)

    def items(self, value: Any) -> list[Any]:
        """Return the items of something whose length is known."""
        self.lists_read.add(id(value))
        if isinstance(value, Span) and value.last is not None:
            count = constant(value.last - value.first + 1)
            if count is not None and count <= MAX_ITEMS:
                return [tidy(value.first + k) for k in range(count)]
        elif isinstance(value, DictValue):
            return list(value.keys)
        elif (isinstance(value, list | str) or is_tuple(value)) and not any(isinstance(x, Guarded) for x in value):
            return list(value)
        raise Unreadable(f"the items of {described(value)} cannot be listed for every size")

    def length(self, value: Any) -> Expr:
        if isinstance(value, Span) and value.last is not None:
            count = tidy(value.last - value.first + 1)
            return tidy(tree.call("max", count, 0)) if self.path.is_possible(count < 0) else count
        return tree.Number(len(self.items(value)))

    def sliced(self, owner: Any, start: Any, stop: Any) -> Any:
        for end in (start, stop):
            if end is not None and (type_of(end) > NumberType.BOOLEAN or constant(self.number(end)) is None):
                raise Unreadable("the ends of this slice are not fixed")
        if not isinstance(owner, list | str) and not is_tuple(owner):
            raise Unreadable(f"a slice of {described(owner)} is not understood")
        part = self.items(owner)[slice(*(end if end is None else constant(self.number(end)) for end in (start, stop)))]
        return "".join(part) if isinstance(owner, str) else self.made(part) if isinstance(owner, list) else tuple(part)

    def item(self, owner: Any, index: Any) -> Any:
        place = self.place_of(owner, index)
        return (owner.values if isinstance(owner, DictValue) else self.items(owner))[place]

    def place_of(self, owner: Any, index: Any) -> int:
        """Return which of the entries of a dict or a short list an index selects."""
        size = len(items := self.items(owner))
        places = range(size) if isinstance(owner, DictValue) else (*range(size), *range(-size, 0))
        for place in places:
            if self.holds(self.equal(index, items[place] if isinstance(owner, DictValue) else tree.Number(place))):
                return place
        raise Failure

    def enter(self, table: DictValue, key: Any, value: Any, kept: Callable[[Any], Any] = lambda key: key) -> None:
        """Put a value in a dict. A new key is `kept` as this function gives it."""
        try:
            table.values[self.place_of(table, key)] = value
        except Failure:
            table.keys, table.values = (*table.keys, kept(key)), [*table.values, value]

    def operate(self, operator: ast.operator, left: Any, right: Any) -> Any:
        kind = type(operator)
        if kind is ast.Add and type(left) is type(right) and type(left) in (list, tuple):
            self.lists_read |= {id(left), id(right)}
            return self.made(left + right) if type(left) is list else left + right
        if isinstance(right, Unit) and kind in (ast.Add, ast.Mult):
            left, right = right, left
        if isinstance(left, Unit) and kind in (ast.Add, ast.Sub, ast.Mult, ast.Div):
            shift, scale = (tidy(_ARITHMETIC[kind](part, self.number(right))) for part in (left.shift, left.scale))
            return replace(left, shift=shift, scale=scale if kind in (ast.Mult, ast.Div) else left.scale)
        if kind not in _ARITHMETIC:
            raise Unreadable("this operator is not understood")
        first, second = self.number(left), self.number(right)
        types, by = [type_of(left), type_of(right)], constant(second)
        if kind in (ast.FloorDiv, ast.Mod) and not any(types) and by and abs(by) <= MAX_BLOCK:
            sign = 1 if by > 0 else -1
            if parts := self.path.divided(tidy(sign * first), abs(by)):
                return parts[0] if kind is ast.FloorDiv else tree.Number(sign * parts[1])
        result = tidy(-second if kind is ast.Mult and first == tree.Number(-1) else _ARITHMETIC[kind](first, second))
        if kind in (ast.Add, ast.Sub) and set(types) == {NumberType.BOOLEAN}:
            self._booleans_added_at = self.place
            self._check_booleans()
        if kind is ast.Pow:
            return typed(
                result, power_type(types, first, second, self.path.is_possible(compared("<", second, tree.ZERO)))
            )
        return typed(result, result_type(kind, types, result))

    def related(self, relation: str, left: Any, right: Any) -> Expr:
        require_comparable(left, right)
        return self.path.compare(relation, self.number(left), self.number(right))

    def equal(self, left: Any, right: Any) -> Expr:
        if isinstance(left, Expr | Typed) and isinstance(right, Expr | Typed):
            return self.related("==", left, right)
        if not all(isinstance(side, Expr | Typed | str | list | None) or is_tuple(side) for side in (left, right)):
            raise Unreadable(f"{described(left)} and {described(right)} cannot be compared")
        if (is_tuple(left) and is_tuple(right)) or (isinstance(left, list) and isinstance(right, list)):
            mine, theirs = self.items(left), self.items(right)
            return both(map(self.equal, mine, theirs)) if len(mine) == len(theirs) else tree.FALSE
        return tree.Truth(isinstance(left, str | None) and left == right)

    def contains(self, group: Any, item: Any) -> Expr:
        if isinstance(group, str):
            if not isinstance(item, str):
                raise Unreadable(f"{described(item)} is sought in a string. Seek it in a list")
            return tree.Truth(item in group)
        if isinstance(group, Span) and group.last is not None:
            number = self.number(item)
            whole = [] if self.setting.is_whole(number) else [compared("==", tree.call("floor", number), number)]
            return both([self.related("<=", group.first, item), self.related("<=", item, group.last), *whole])
        return either(
            [self.equal(item, member) for member in (group if isinstance(group, SetValue) else self.items(group))]
        )

    def tested(self, operator: ast.cmpop, left: Any, right: Any) -> Expr:
        match operator:
            case ast.NotEq() | ast.NotIn() | ast.IsNot():
                opposite = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}[type(operator)]
                return negated(self.tested(opposite(), left, right))
            case ast.Eq():
                return self.equal(left, right)
            case ast.In():
                return self.contains(right, left)
            case ast.Is() if left is None or right is None:
                return tree.Truth(left is right)
            case ast.Is():
                raise Unreadable("`is` is understood only with None. Use ==")
        relation = _RELATIONS[type(operator)]
        if isinstance(left, Unit):
            return tree.Truth(self.path.is_below(left, self.number(right)) == ("<" in relation))
        if isinstance(right, Unit):
            return tree.Truth(self.path.is_below(right, self.number(left)) == (">" in relation))
        return self.related(relation, left, right)

    def _comparisons(self, node: ast.Compare, scope: Scope) -> Expr:
        left, result = self.value(node.left, scope), tree.all_of(())
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            if result == tree.FALSE or (not _is_inert(operand) and not self.holds(result)):
                return tree.FALSE
            right = self.value(operand, scope)
            left, result = right, both([result, self.tested(operator, left, right)])
        return result

    def _connective(self, node: ast.BoolOp, scope: Scope) -> Any:
        is_and, result = isinstance(node.op, ast.And), self.value(node.values[0], scope)
        for operand in node.values[1:]:
            is_open = isinstance(result, Expr) and tree.is_condition(result) and not isinstance(result, tree.Truth)
            if is_open and isinstance(operand, ast.Compare) and _is_inert(operand):
                result = (both if is_and else either)([result, self.value(operand, scope)])
            elif self.holds(result) == is_and:
                result = self.value(operand, scope)
            else:
                break
        return result


class Failure(Exception):
    """Python would raise an error on this path."""


def _is_inert(node: ast.expr) -> bool:
    """Tell whether evaluating an expression where Python would not can do no harm."""
    return not any(
        isinstance(part, ast.Call | ast.NamedExpr | ast.Subscript | ast.Div | ast.FloorDiv | ast.Mod)
        for part in ast.walk(node)
    )


def described(value: Any) -> str:
    kinds = {Unit: "a continuous draw", SetValue: "a set", Span: "a range", type(None): "None", Repeated: "a string"}
    if isinstance(value, DictValue):
        return "a dict"
    if isinstance(value, Member | AtLeast | Ranked | Place):
        return "a number"
    if isinstance(value, Cells) and value.form != "bag":
        return f"a {value.form}"
    if isinstance(value, Container) and type(value) not in kinds:
        return "a string" if getattr(getattr(value, "history", value), "is_text", False) else "a list"
    if isinstance(value, Closure | FunctionType):
        return "a function"
    return "a number" if isinstance(value, Expr | Typed) else kinds.get(type(value), f"a {type(value).__name__}")
