"""What a function computes with when it is read on symbols. Numbers and conditions are trees."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple

from chains._expressions import tree
from chains._python.functions import outer_value

Range = tuple[str, tree.Expr, tree.Expr]
"""An index, with its first and last value."""


class Unreadable(Exception):
    """Something is not understood. The reader adds the line."""


class Sequential(Unreadable):
    """Something is understood only as a loop of the game, with a move for each turn."""


class Missing(NamedTuple):
    """The stand-in for a variable whose value is not known here. Reading it calls `complain`, which raises."""

    complain: Callable[[], Any]


def unreadable(reason: str, kind: type[Unreadable] = Unreadable) -> Missing:
    def complain() -> None:
        raise kind(reason)

    return Missing(complain)


@dataclass(eq=False)
class Scope:
    """The variables of one call. Other names are sought in `outer`, and at last around the real `function`."""

    name: str
    function: FunctionType
    variables: dict[str, Any] = field(default_factory=dict)
    outer: Scope | None = None

    def holder(self, name: str) -> Scope | None:
        return self if name in self.variables else self.outer and self.outer.holder(name)

    def outside(self, name: str) -> Any:
        if (value := outer_value(self.function, name, missing=self)) is self:
            raise Unreadable(f"the name `{name}` is not defined")
        return value


@dataclass(frozen=True, eq=False)
class Closure:
    node: ast.FunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Any]


class Inlined(ast.stmt):
    """The `body` of a function, written out where it is called. What it returns is assigned to the `target`."""

    _fields = ("target", "body")

    def __init__(self, target: ast.Name | None = None, body: Iterable[ast.stmt] = ()) -> None:
        self.target, self.body = target or ast.Name(""), list(body)


@dataclass(frozen=True)
class Span:
    """A range with step 1, both ends included. One from itertools.count has no `last`."""

    first: tree.Expr
    last: tree.Expr | None


@dataclass(frozen=True)
class Unit:
    """A continuous draw, which is `scale` times a path's draw from 0 to 1, plus `shift`."""

    identity: object
    scale: tree.Expr = tree.ONE
    shift: tree.Expr = tree.ZERO


@dataclass(frozen=True)
class Guarded:
    """An item of a list that is there once for each value of the `ranges`, where the conditions hold.

    With `times`, it is there so many times as often, at places that are not known.
    """

    item: Any
    conditions: tuple[tree.Expr, ...] = ()
    ranges: tuple[Range, ...] = ()
    times: tree.Expr | None = None


class SetValue(tuple):
    """A set. Its items may be equal, and have no order, so it is only asked what it holds."""

    __slots__ = ()


@dataclass(eq=False)
class DictValue:
    """A dict, whose keys are known to differ."""

    keys: tuple
    values: list

    def items(self) -> tuple:
        return tuple(zip(self.keys, self.values, strict=True))


def is_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and not isinstance(value, SetValue | Missing)


def rebuilt(model: tuple, items: list[Any]) -> tuple:
    """Return a tuple of the same kind, which may be a named one."""
    return tuple.__new__(type(model), items)
