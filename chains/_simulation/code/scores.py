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
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations, takewhile
from types import FunctionType
from typing import Any, NamedTuple

from chains._python import names
from chains._python.functions import outer_value
from chains._python.names import Definition

MAX_SCORES = 6


class _Outside(NamedTuple):
    """Which of `min` and `max` are Python's own, the names that some function here binds, and the caller's promise."""

    extremes: set[str]
    bound: set[str]
    adds_exactly: bool


def with_small_scores(
    node: Definition, source: FunctionType, adds_exactly: bool = False
) -> tuple[Definition, list[str]]:
    """Return the tree of a function, rewritten if that helps, and phrases that say what was done.

    Scores are made of plain counts, unless the caller `adds_exactly`: it gives up at a sum that could be rounded.
    """
    parts = list(ast.walk(node))
    if not isinstance(node, ast.FunctionDef) or not any(map(_meeting, parts)):
        return node, []
    if any(isinstance(part, ast.Yield | ast.YieldFrom | ast.Global | ast.ClassDef) for part in parts):
        return node, []
    functions = [part for part in parts if isinstance(part, ast.FunctionDef)]
    bound = {name for function in functions for name in names.local_names(function)}
    extremes = {
        name for name in ("min", "max") if name not in bound and outer_value(source, name) is getattr(builtins, name)
    }
    outside = _Outside(extremes, bound, adds_exactly)
    if not any(scores.is_reducible for function in functions for scores in _candidates(function, outside)):
        return node, []
    node, done = copy.deepcopy(node), []
    for function in [part for part in ast.walk(node) if isinstance(part, ast.FunctionDef)]:
        done += [scores.reduce() for scores in _candidates(function, outside) if scores.is_reducible]
    return ast.fix_missing_locations(node), done


def _meeting(node: ast.AST) -> set[str]:
    """Return the variables in a comparison or a difference, if it has some on both sides."""
    match node:
        case ast.Compare(left, _, [right]) | ast.BinOp(left, ast.Sub(), right):
            if (first := names.mentioned([right])) and (second := names.mentioned([left])):
                return first | second
    return set()


def _starts(body: Iterable[ast.stmt]) -> Iterator[tuple[ast.Name, ast.expr]]:
    """Yield the assignments that give variables their first values, outside any branch or loop."""
    met: set[str] = set()
    for statement in body:
        pairs: Iterable[tuple[ast.expr, ast.expr]] = ()
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                pairs = zip(targets, values, strict=True)
            case ast.Assign(targets, value) if len(targets) == 1 or _is_whole(value):
                pairs = [(target, value) for target in targets]
        yield from ((target, value) for target, value in pairs if isinstance(target, ast.Name) and target.id not in met)
        met |= set() if isinstance(statement, ast.FunctionDef) else names.mentioned([statement])


def _candidates(function: ast.FunctionDef, outside: _Outside) -> Iterator[_Scores]:
    starts, added = list(_starts(function.body)), names.mentioned(names.added_to(function.body))
    meetings = [met for part in ast.walk(function) if (met := _meeting(part))]
    numbers = [
        (target, value)
        for target, value in starts
        if any(target.id in met for met in meetings)
        and (_is_whole(value) if target.id in added else outside.adds_exactly and _may_be_number(value))
    ]
    for pair in combinations(numbers[:MAX_SCORES], 2):
        yield _Scores(function, dict(pair), outside)
    for target, value in starts:
        if isinstance(value, ast.List) and len(value.elts) == 2 and all(map(_is_whole, value.elts)):
            yield _Scores(function, {target: value}, outside)


def _may_be_number(value: ast.expr) -> bool:
    match value:
        case ast.List() | ast.ListComp() | ast.Tuple() | ast.Call(ast.Name("sorted")) | ast.Subscript(_, ast.Slice()):
            return False
    return True


def _is_whole(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is int


def _is_count(node: ast.expr) -> bool:
    """Tell whether a gain is surely a whole number that is not negative."""
    match node:
        case ast.IfExp(_, first, second):
            return _is_count(first) and _is_count(second)
        case ast.UnaryOp(ast.Not()) | ast.Compare():
            return True
    return _is_whole(node)


def _holds_loop(statement: ast.stmt) -> bool:
    return any(isinstance(part, ast.While) for part in names.own_nodes([statement]))


def _as_update(node: ast.AST) -> ast.AST:
    """Return `x = x + y` as `x += y`, which is the same for a number."""
    match node:
        case ast.Assign(
            [ast.Name() | ast.Subscript(ast.Name(), ast.Constant()) as target], ast.BinOp(same, op, gain)
        ) if ast.unparse(target) == ast.unparse(same):
            return ast.copy_location(ast.AugAssign(target, op, gain), node)
    return node


class _Scores(ast.NodeTransformer):
    """Two scores of a function, with how they are read. As a transformer, it puts their difference in their place."""

    def __init__(self, function: ast.FunctionDef, starts: dict[ast.Name, ast.expr], outside: _Outside) -> None:
        self._function, self._starts, self._outside = function, starts, outside
        self._names = [target.id for target in starts]
        self._is_list = len(starts) == 1
        self._bounds: list[ast.expr] = []
        self._period, self._differences, self._gains, self._is_plain, self._rises = 1, 0, 0, True, True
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
        is_worthwhile = self._differences > (not self._gains)  # Two values that are just compared once are not kept.
        self.is_reducible = is_sound and is_worthwhile and (not self._has_level or self._can_be_lowered())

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
        node = _as_update(node)
        if isinstance(node, ast.AugAssign | ast.Compare | ast.BinOp) and not self._calls:
            parts = [part for part in ast.walk(node) if self._is_score(part)]
            parts += [node] if isinstance(node, ast.AugAssign) and self._is_score(node.target) else []
            self._calls = any(isinstance(inner, ast.Call) for part in parts for inner in ast.walk(part))
        match node:
            case ast.AugAssign(target, ast.Add() | ast.Sub() as op, gain) if self._is_score(target):
                self._is_plain &= _is_count(gain) or self._outside.adds_exactly
                self._rises &= _is_count(gain) and isinstance(op, ast.Add)
                self._gains += 1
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
        is_counted = self._rises and all(
            _is_whole(self._opening.get(target)) or self._is_list for target in self._starts
        )
        is_looped = bool(self._loops) and self._period > 0 and self._starts.keys() <= self._opening.keys()
        return is_counted and is_looped and not self._is_shared and all(map(self._is_fixed, self._bounds))

    @cached_property
    def _opening(self) -> dict[ast.Name, Any]:
        """Return the starts that come before any loop."""
        return dict(_starts(takewhile(lambda part: not _holds_loop(part), self._function.body)))

    def _is_fixed(self, node: ast.expr) -> bool:
        """Tell whether a bound is a number that stays the same throughout a call."""
        if isinstance(node, ast.BinOp):
            return isinstance(node.op, ast.Add | ast.Sub) and self._is_fixed(node.left) and self._is_fixed(node.right)
        if not isinstance(node, ast.Name):
            return _is_whole(node)
        parts = list(ast.walk(self._function))
        stores = Counter(part.id for part in parts if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load))
        is_set = any(target.id == node.id and _is_whole(value) for target, value in self._opening.items())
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
        self._name = "{0}[0] - {0}[1]".format(*self._names) if self._is_list else " - ".join(self._names)
        self.generic_visit(self._function)
        for helper in [part for part in ast.walk(self._function) if isinstance(part, ast.FunctionDef)]:
            if helper is not self._function and self._name in names.assigned(helper.body):
                helper.body.insert(0, ast.Nonlocal([self._name]))
        body: list[ast.stmt] = [ast.Assign([ast.Name(self._name, ast.Store())], ast.Constant(0))]
        for statement in self._function.body:
            body.append(statement)
            for target in [part for part in ast.walk(statement) if part in self._starts]:
                first: Any = self._starts[target]
                start = (
                    ast.Constant(first.elts[0].value - first.elts[1].value)
                    if self._is_list
                    else ast.Name(target.id, ast.Load())
                )
                body.append(ast.copy_location(self._gained(start, target.id == self._names[0]), statement))
        self._function.body = body

    def _gained(self, gain: ast.expr, is_added: bool) -> ast.stmt:
        return ast.AugAssign(ast.Name(self._name, ast.Store()), ast.Add() if is_added else ast.Sub(), gain)

    def _either(self, score: Any, first: ast.expr, second: ast.expr) -> ast.expr:
        if self._is_list:
            return ast.Subscript(ast.Tuple([first, second], ast.Load()), self.visit(score.slice), ast.Load())
        return first if score.id == self._names[0] else second

    def visit(self, node: ast.AST) -> Any:
        match _as_update(node):
            case ast.AugAssign(target, op, gain) if self._is_score(target):
                gain, is_added = self.visit(gain), isinstance(op, ast.Add)
                if isinstance(target, ast.Name):
                    return ast.copy_location(self._gained(gain, is_added == (target.id == self._names[0])), node)
                gain = ast.BinOp(self._either(target, ast.Constant(1), ast.Constant(-1)), ast.Mult(), gain)
                return ast.copy_location(self._gained(gain, is_added), node)
            case ast.Name() if node in self._starts:
                return node
            case ast.Name(name) if self._is_list and name in self._names:
                return ast.Tuple([ast.Name(self._name, ast.Load()), ast.Constant(0)], ast.Load())
            case ast.Name() | ast.Subscript() if self._is_score(node):
                return self._either(node, ast.Name(self._name, ast.Load()), ast.Constant(0))
        return self.generic_visit(node)
