"""Keep less of two scores, by rewriting a function to one that gives the same result for the same draws.

The scores are two variables, or the items of one list. If they are only compared with each other, their difference is
kept. If they only rise, and are also compared with fixed bounds, they are lowered together whenever both are past all
of those, which makes a game of deuce finite.
"""

from __future__ import annotations

import ast
import builtins
import copy
import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from types import FunctionType
from typing import Any, NamedTuple

from chains._python import names
from chains._python.functions import outer_value
from chains._python.names import Definition

MAX_SCORES = 6


class _Outside(NamedTuple):
    """Which of `min` and `max` are Python's own, and the names that some function here binds."""

    extremes: set[str]
    bound: set[str]


def with_small_scores(node: Definition, source: FunctionType) -> tuple[Definition, list[str]]:
    """Return the tree of a function, rewritten if that helps, and phrases that say what was done."""
    parts = list(ast.walk(node))
    if not isinstance(node, ast.FunctionDef) or not any(isinstance(part, ast.AugAssign) for part in parts):
        return node, []
    if any(isinstance(part, ast.Yield | ast.YieldFrom | ast.Global | ast.ClassDef) for part in parts):
        return node, []
    functions = [part for part in parts if isinstance(part, ast.FunctionDef)]
    bound = {name for function in functions for name in names.local_names(function)}
    extremes = {
        name for name in ("min", "max") if name not in bound and outer_value(source, name) is getattr(builtins, name)
    }
    outside = _Outside(extremes, bound)
    if not any(scores.is_reducible for function in functions for scores in _candidates(function, outside)):
        return node, []
    node, done = copy.deepcopy(node), []
    for function in [part for part in ast.walk(node) if isinstance(part, ast.FunctionDef)]:
        done += [scores.reduce() for scores in _candidates(function, outside) if scores.is_reducible]
    return ast.fix_missing_locations(node), done


def _starts(function: ast.FunctionDef) -> Iterator[tuple[ast.Name, ast.expr]]:
    """Yield the assignments to variables that come before anything else can happen."""
    for statement in function.body:
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                yield from ((t, v) for t, v in zip(targets, values, strict=True) if isinstance(t, ast.Name))
            case ast.Assign(targets, value) if len(targets) == 1 or _is_whole(value):
                yield from ((target, value) for target in targets if isinstance(target, ast.Name))
            case ast.If() | ast.For() | ast.While() | ast.Try() | ast.Match():
                return


def _candidates(function: ast.FunctionDef, outside: _Outside) -> Iterator[_Scores]:
    starts, added = list(_starts(function)), names.mentioned(names.added_to(function.body))
    numbers = [(target, value) for target, value in starts if _is_whole(value) and target.id in added]
    for pair in combinations(numbers[:MAX_SCORES], 2):
        yield _Scores(function, dict(pair), outside)
    for target, value in starts:
        if isinstance(value, ast.List) and len(value.elts) == 2 and all(map(_is_whole, value.elts)):
            yield _Scores(function, {target: value}, outside)


def _is_whole(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is int


def _is_count(node: ast.expr) -> bool:
    """Tell whether a gain is surely a whole number that is not negative."""
    match node:
        case ast.IfExp(_, first, second):
            return _is_count(first) and _is_count(second)
        case ast.UnaryOp(ast.Not()) | ast.Compare():
            return True
    return _is_whole(node)


class _Scores(ast.NodeTransformer):
    """Two scores of a function, with how they are read. As a transformer, it puts their difference in their place."""

    def __init__(self, function: ast.FunctionDef, starts: dict[ast.Name, ast.expr], outside: _Outside) -> None:
        self._function, self._starts, self._outside = function, starts, outside
        self._names = [target.id for target in starts]
        self._is_list = len(starts) == 1
        self._bounds: list[ast.expr] = []
        self._period, self._differences, self._is_plain = 1, 0, True
        self._inner = {
            id(part)
            for f in ast.walk(function)
            if isinstance(f, Definition) and f is not function
            for part in ast.walk(f)
        }
        self._is_shared = self._calls = False  # A helper that shares the scores might change them while one is read.
        for statement in function.body:
            self._read(statement)
        self._loops = [
            loop
            for loop in names.own_nodes(function.body)
            if isinstance(loop, ast.While) and names.mentioned(names.added_to(loop.body)) & {*self._names}
        ]
        self._has_level = bool(self._bounds) or self._period > 1
        own = {*names.local_names(function)} - {*names.parameters(function)}
        is_sound = self._is_plain and len({*self._names} & own) == len(starts) and not (self._is_shared and self._calls)
        self.is_reducible = is_sound and self._differences > 0 and (not self._has_level or self._can_be_lowered())

    def _is_score(self, node: ast.AST) -> bool:
        match node:
            case ast.Name(name) if not self._is_list:
                return name in self._names
            case ast.Subscript(ast.Name(name), index) if self._is_list and name in self._names:
                return not isinstance(index, ast.Slice) and name not in names.mentioned([index])
        return False

    def _is_level(self, node: ast.AST) -> bool:
        """Tell whether an expression is one of the scores, or the higher or lower."""
        match node:
            case ast.Call(ast.Name(name), [ast.Name(scores)], []) if name in self._outside.extremes:
                return self._is_list and scores in self._names
            case ast.Call(ast.Name(name), [first, second], []) if name in self._outside.extremes:
                return self._is_score(first) and self._is_score(second)
        return self._is_score(node)

    def _is_shifted(self, node: ast.AST) -> bool:
        match node:
            case ast.BinOp(level, ast.Add() | ast.Sub(), ast.Constant(int())):
                return self._is_level(level)
        return self._is_level(node)

    def _is_sum(self, node: ast.AST) -> bool:
        return (
            isinstance(node, ast.BinOp)
            and isinstance(node.op, ast.Add)
            and self._is_score(node.left)
            and self._is_score(node.right)
        )

    def _read(self, node: ast.AST) -> None:
        """Sort the uses of the scores. They are not plain if any is of an unknown kind."""
        self._is_shared |= id(node) in self._inner and bool(names.mentioned([node]) & {*self._names})
        if isinstance(node, ast.AugAssign | ast.Compare | ast.BinOp) and not self._calls:
            parts = [part for part in ast.walk(node) if self._is_score(part)]
            parts += [node] if isinstance(node, ast.AugAssign) and self._is_score(node.target) else []
            self._calls = any(isinstance(inner, ast.Call) for part in parts for inner in ast.walk(part))
        match node:
            case ast.AugAssign(target, ast.Add(), gain) if self._is_score(target) and _is_count(gain):
                self._read(gain)
            case ast.BinOp(left, ast.Sub(), right) if self._is_level(left) and self._is_level(right):
                self._differences += 1
            case ast.Compare(left, [op], [right]) if not isinstance(op, ast.Is | ast.IsNot | ast.In | ast.NotIn) and (
                self._is_shifted(left) or self._is_shifted(right)
            ):
                level, other = (left, right) if self._is_shifted(left) else (right, left)
                if self._is_shifted(other):
                    self._differences += 1
                else:
                    self._is_plain &= self._is_level(level) and not names.mentioned([other]) & {*self._names}
                    self._bounds.append(other)
            case ast.BinOp(
                ast.BinOp(total, ast.FloorDiv(), ast.Constant(int(turns))), ast.Mod(), ast.Constant(int(k))
            ) if self._is_sum(total):
                self._period = math.lcm(self._period, turns * k)
            case ast.BinOp(total, ast.Mod(), ast.Constant(int(k))) if self._is_sum(total):
                self._period = math.lcm(self._period, k)
            case ast.Name(name):
                self._is_plain &= name not in self._names or node in self._starts
            case ast.arg(name) | ast.FunctionDef(name) | ast.ExceptHandler(name=name) | ast.MatchAs(name=name) if (
                name in self._names
            ):
                self._is_plain = False
            case ast.alias() | ast.MatchStar() | ast.MatchMapping() if {*names.assigned([node])} & {*self._names}:
                self._is_plain = False
            case _:
                if isinstance(node, ast.FunctionDef):
                    self._is_plain &= not {*names.local_names(node)} & {*self._names}
                for part in ast.iter_child_nodes(node):
                    self._read(part)

    def _can_be_lowered(self) -> bool:
        return bool(self._loops) and self._period > 0 and not self._is_shared and all(map(self._is_fixed, self._bounds))

    def _is_fixed(self, node: ast.expr) -> bool:
        """Tell whether a bound is a number that stays the same throughout a call."""
        if isinstance(node, ast.BinOp):
            return isinstance(node.op, ast.Add | ast.Sub) and self._is_fixed(node.left) and self._is_fixed(node.right)
        if not isinstance(node, ast.Name):
            return _is_whole(node)
        parts = list(ast.walk(self._function))
        stores = Counter(part.id for part in parts if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load))
        is_set = any(target.id == node.id and _is_whole(value) for target, value in _starts(self._function))
        is_given = node.id in names.parameters(self._function) or node.id not in self._outside.bound
        # A bound that is used in any other way may be None, in games that never compare with it.
        others = [
            child
            for part in parts
            if not isinstance(part, ast.BinOp | ast.Compare)
            or any(isinstance(op, ast.Is | ast.IsNot) for op in getattr(part, "ops", ()))
            for child in ast.iter_child_nodes(part)
            if isinstance(child, ast.Name) and child.id == node.id
        ]
        return stores[node.id] == 1 if is_set else is_given and not others and not stores[node.id]

    def reduce(self) -> str:
        shown = " and ".join(self._names)
        if not self._has_level:
            self._keep_difference()
            return f"of {shown}, only the difference was kept"
        scores = [f"{self._names[0]}[{i}]" for i in (0, 1)] if self._is_list else self._names
        bounds = dict.fromkeys(map(ast.unparse, self._bounds or [ast.Constant(0)]))
        test = " and ".join(f"{score} - {self._period} > {bound}" for bound in bounds for score in scores)
        for loop in self._loops:
            lowering = ast.parse(f"while {test}: " + "; ".join(f"{score} -= {self._period}" for score in scores)).body[
                0
            ]
            for part in ast.walk(lowering):
                ast.copy_location(part, loop)
            loop.body.insert(0, lowering)
        return f"past the bounds on {shown}, only the difference was kept"

    def _keep_difference(self) -> None:
        values: list[Any] = [*self._starts.values()]
        first, second = (value.value for value in (values[0].elts if self._is_list else values))
        self._name = "{0}[0] - {0}[1]".format(*self._names) if self._is_list else " - ".join(self._names)
        self.generic_visit(self._function)
        for helper in [part for part in ast.walk(self._function) if isinstance(part, ast.FunctionDef)]:
            if helper is not self._function and self._name in names.assigned(helper.body):
                helper.body.insert(0, ast.Nonlocal([self._name]))
        self._function.body.insert(0, ast.Assign([ast.Name(self._name, ast.Store())], ast.Constant(first - second)))

    def _either(self, score: Any, first: ast.expr, second: ast.expr) -> ast.expr:
        if self._is_list:
            return ast.Subscript(ast.Tuple([first, second], ast.Load()), self.visit(score.slice), ast.Load())
        return first if score.id == self._names[0] else second

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.AugAssign(target, _, gain) if self._is_score(target):
                change = ast.BinOp(
                    self._either(target, ast.Constant(1), ast.Constant(-1)), ast.Mult(), self.visit(gain)
                )
                return ast.copy_location(ast.AugAssign(ast.Name(self._name, ast.Store()), ast.Add(), change), node)
            case ast.Name() if node in self._starts:
                return node
            case ast.Name(name) if self._is_list and name in self._names:
                return ast.Tuple([ast.Name(self._name, ast.Load()), ast.Constant(0)], ast.Load())
            case ast.Name() | ast.Subscript() if self._is_score(node):
                return self._either(node, ast.Name(self._name, ast.Load()), ast.Constant(0))
        return self.generic_visit(node)
