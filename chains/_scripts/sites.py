"""The statements that only collect a result: those that add to a place, append to it, or keep its extreme."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto


class Kind(Enum):
    ADD = auto()
    APPEND = auto()
    STORE = auto()  # in the place of the turn's own number
    MAX = auto()
    MIN = auto()
    PREPARE = auto()  # It gives a missing key an empty value.


@dataclass(frozen=True)
class Site:
    """`holder[keys]` collects `value`, or each of its items if it `is_spread`. `companions` are set with an extreme."""

    kind: Kind
    holder: ast.Name | ast.Attribute
    keys: tuple[ast.expr, ...]
    value: ast.expr
    is_spread: bool = False
    companions: tuple[str, ...] = ()

    @property
    def root(self) -> str:
        return root_of(self.holder)

    def as_power(self) -> tuple[ast.expr, int]:
        """Return the value as a variable and its power, if a power is added up, as for a variance."""
        match self.value:
            case ast.BinOp(ast.Name(a) as base, ast.Mult(), ast.Name(b)) if a == b and self.kind is Kind.ADD:
                return base, 2
            case ast.BinOp(ast.Name() as base, ast.Pow(), ast.Constant(int(power))) if (
                self.kind is Kind.ADD and 2 <= power <= 4
            ):
                return base, power
        return self.value, 1

    def reads(self) -> list[ast.expr]:
        return [*([self.holder.value] if isinstance(self.holder, ast.Attribute) else []), *self.keys, self.value]


def root_of(node: ast.Name | ast.Attribute) -> str:
    """Return a variable's name, or an attribute's after a dot. All attributes of one name are treated alike."""
    return node.id if isinstance(node, ast.Name) else f".{node.attr}"


def place(node: ast.expr) -> tuple[ast.Name | ast.Attribute, tuple[ast.expr, ...]] | None:
    """Return the variable or attribute that an expression indexes, and the keys."""
    match node:
        case ast.Name() | ast.Attribute():
            return node, ()
        case ast.Subscript(owner, key) | ast.Call(ast.Attribute(owner, "setdefault"), [key, ast.List([])]):
            if (found := place(owner)) is not None:
                return found[0], (*found[1], key)
    return None


def _same(first: ast.expr, second: ast.expr) -> bool:
    return ast.unparse(first) == ast.unparse(second)


def _is_old(node: ast.expr, target: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Attribute(owner, "get" | "setdefault"), [key, ast.Constant(0) | ast.List([])]):
            return _same(ast.Subscript(owner, key), target)
    return _same(node, target)


def _site(kind: Kind, target: ast.expr, value: ast.expr, is_spread: bool = False) -> Site | None:
    if (found := place(target)) is None or any(isinstance(p, ast.Slice) for key in found[1] for p in ast.walk(key)):
        return None
    return Site(kind, *found, value, is_spread)


def _adding(target: ast.expr, value: ast.expr, operator: ast.operator) -> Site | None:
    match value, operator:
        case ast.List([item]), ast.Add():
            return _site(Kind.APPEND, target, item)
        case _, ast.Add():
            return _site(Kind.ADD, target, value)
    return _site(Kind.ADD, target, ast.copy_location(ast.UnaryOp(ast.USub(), value), value))


def increment(value: ast.expr, target: ast.expr) -> ast.expr | None:
    """Return what is left of a sum when the target's old value is taken out of it."""
    match value:
        case ast.BinOp(left, ast.Add(), right) if _is_old(left, target) or _is_old(right, target):
            return right if _is_old(left, target) else left
        case ast.BinOp(left, ast.Sub(), right) if _is_old(left, target):
            return ast.UnaryOp(ast.USub(), right)
        case ast.BinOp(left, ast.Add() | ast.Sub() as operator, right) if rest := increment(left, target):
            return ast.BinOp(rest, operator, right)
    return None


def site_of(node: ast.AST, index: str | None = None) -> Site | None:
    """Return what the statement collects, if that is all it does. `index` is the variable that numbers the turns."""
    match node:
        case ast.AugAssign(target, ast.Add() | ast.Sub() as operator, value):
            return _adding(target, value, operator)
        case ast.Expr(ast.Call(ast.Attribute(target, "append" | "extend" as method), [value], [])):
            return _site(Kind.APPEND, target, value, method == "extend")
        case ast.Assign([target], value) if rest := increment(value, target):
            return _adding(target, rest, ast.Add())
        case ast.Assign([target], ast.Call(ast.Attribute(_, "append"), [old, value], [])) if _same(old, target):
            return _site(Kind.APPEND, target, value)
        case ast.Assign([target], ast.Call(ast.Name("max" | "min" as name), [a, b], [])) if any(
            _same(side, target) for side in (a, b)
        ):
            return _site(Kind[name.upper()], target, b if _same(a, target) else a)
        case ast.Assign(
            [ast.Subscript(target, ast.Name(name) | ast.BinOp(ast.Name(name), ast.Sub(), ast.Constant(1)))]
        ):
            return _site(Kind.STORE, target, node.value) if name == index else None
        case ast.If(ast.UnaryOp(ast.Not(), ast.Compare(key, [ast.In()], [owner])), absent, present):
            return _by_key(key, owner, present, absent)
        case ast.If(ast.Compare(key, [ast.In() | ast.NotIn() as test], [owner]), first, second):
            return _by_key(key, owner, *((first, second) if isinstance(test, ast.In) else (second, first)))
        case ast.Try([one], [ast.ExceptHandler(None | ast.Name("KeyError"), _, absent)], [], []):
            return _or_first(site_of(one), absent)
        case ast.If(ast.Compare(left, [ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE() as test], [right]), body, []):
            return _extreme(*((left, right) if isinstance(test, ast.Gt | ast.GtE) else (right, left)), body)
    return None


def _by_key(key: ast.expr, owner: ast.expr, present: list[ast.stmt], absent: list[ast.stmt]) -> Site | None:
    match owner:
        case ast.Call(ast.Attribute(inner, "keys"), []):
            owner = inner
    match present, absent:
        case _, [ast.Assign([target], _)] if not _same(target, ast.Subscript(owner, key)):
            return None
        case [], [ast.Assign([target], ast.Constant(0) | ast.List([]))]:
            return _site(Kind.PREPARE, target, ast.Constant(0))
        case [one], _:
            return _or_first(site_of(one), absent)
    return None


def _or_first(site: Site | None, absent: list[ast.stmt]) -> Site | None:
    """Return the site if the other branch starts a missing key with the same value."""
    match site, absent:
        case Site(Kind.ADD | Kind.APPEND, is_spread=False), [ast.Assign([target], value)] if site.keys:
            first = _adding(target, value, ast.Add())
            texts = [(s.kind, *map(ast.unparse, (s.holder, *s.keys, s.value))) for s in (site, first) if s]
            return site if first and texts[0] == texts[1] else None
    return None


def _extreme(greater: ast.expr, less: ast.expr, body: list[ast.stmt]) -> Site | None:
    site, companions = None, []
    for statement in body:
        match statement:
            case ast.Assign([target], value) if _same(target, less) and _same(value, greater):
                site = _site(Kind.MAX, target, value)
            case ast.Assign([target], value) if _same(target, greater) and _same(value, less):
                site = _site(Kind.MIN, target, value)
            case ast.Assign([ast.Name(name)], ast.Name() | ast.Subscript(ast.Name(), ast.Slice())):
                companions.append(name)
            case _:
                return None
    if site is None or any(isinstance(p, ast.Call) and ast.unparse(p.func) != "len" for p in ast.walk(site.value)):
        return None  # The value is worked out twice, and may draw.
    return replace(site, companions=tuple(companions))


def sites_in(node: ast.AST, index: str | None = None) -> Iterator[Site]:
    """Yield the sites in the code, with those that lie inside other ones."""
    return (site for part in ast.walk(node) if (site := site_of(part, index)))
