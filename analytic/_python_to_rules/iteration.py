"""Loops that are read within one move: turn by turn, or once for many turns that do not depend on each other."""

from __future__ import annotations

import ast
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from analytic._python_to_rules.algebra import constant
from analytic._python_to_rules.number_types import Typed
from analytic._python_to_rules.statements import Broke, Continued, Returned, Statements
from analytic._python_to_rules.values import Scope, Sequential, Span, Unreadable, unreadable
from chains._expressions import tree
from chains._python import names as python_names


@dataclass(frozen=True, eq=False)
class _Addends:
    """What a counter holds during a loop of varying length that only adds to it: the `terms` that are added."""

    terms: list


class Iteration(Statements):
    """The reader of loops and comprehensions."""

    @abstractmethod
    def total(self, items: Any) -> Any: ...

    def augmented(self, operator: ast.operator, old: Any, amount: Any) -> Any:
        if not isinstance(old, _Addends):
            return super().augmented(operator, old, amount)
        self.append(old.terms, self.operate(operator, tree.ZERO, amount))
        return old

    def loop(self, node: ast.For | ast.While, scope: Scope) -> None:
        if self.at_loop and self.at_loop(node, scope):
            return
        if isinstance(node, ast.While):
            raise Sequential(
                "a `while` loop is understood only in a simulation, and in the functions that it calls plainly"
            )
        self.for_each(node, self.source(node.iter, scope), scope)

    def source(self, node: ast.expr, scope: Scope) -> Any:
        """Evaluate what a loop goes through. Only there may it be an iterator, which can be read but once."""
        self._looping = node
        return self.value(node, scope)

    def for_each(self, node: ast.For, source: Any, scope: Scope) -> None:
        if isinstance(source, Span) and source.last is not None and constant(source.last - source.first) is None:
            self._for_any_length(node, source.first, source.last, scope)
            return
        items = self.items(source)
        for turn, item in enumerate(items, 1):
            self.assign(node.target, item, scope)
            try:
                self.run(node.body, scope)
            except Continued:
                pass
            except Broke:
                return
            if isinstance(source, list) and (len(source), source[turn:]) != (len(items), items[turn:]):
                raise Unreadable("a list is changed while it is looped over")
        self.run(node.orelse, scope)

    def _for_any_length(self, node: ast.For, first: tree.Expr, last: tree.Expr, scope: Scope) -> None:
        wanted = node.target.id if isinstance(node.target, ast.Name) else "j"
        index = self.setting.fresh(wanted, self.path.drawn_names())
        self.ranges[index] = first, last
        self.setting.taken.add(index)
        with self.independent_turns(node, scope):
            try:
                self.apart(lambda: self.independent_turn(node, tree.Name(index), scope), ((index, first, last),))
            finally:
                self.setting.taken.remove(index)

    @contextmanager
    def independent_turns(self, node: ast.For, scope: Scope) -> Iterator[None]:
        """Surround the turns of a loop of varying length. What they add to each counter is summed afterwards."""
        held = {name: self.value(ast.Name(name), scope) for name in _counters(node)}
        starts = {name: value for name, value in held.items() if isinstance(value, tree.Expr | Typed)}
        scope.variables |= {name: _Addends(self.made([start])) for name, start in starts.items()}
        yield
        scope.variables |= _lost(node, scope) | {name: self.total(scope.variables[name].terms) for name in starts}
        self.run(node.orelse, scope)

    def independent_turn(self, node: ast.For, item: Any, scope: Scope) -> None:
        """Read a turn of a loop of varying length, which must not depend on the others."""
        scope.variables |= _lost(node, scope)
        self.assign(node.target, item, scope)
        try:
            self.run(node.body, scope)
        except Continued:
            pass
        except (Broke, Returned):
            raise Sequential("a loop of varying length is left early") from None

    def listed_from(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp, source: Any, scope: Scope) -> list:
        """Read a comprehension as the loop that it stands for. The `source` is what its first clause goes through."""
        result = self.made(list[Any]())
        loop = python_names.as_loops(node.generators, ast.Expr(ast.Yield(node.elt)))
        assert isinstance(loop, ast.For)
        self._yielded.append(result)
        try:
            self.for_each(ast.fix_missing_locations(ast.copy_location(loop, node)), source, scope)
        finally:
            self._yielded.pop()
        return result


def _counters(loop: ast.For) -> list[str]:
    """Return the variables that a loop adds to or takes from, and does not otherwise mention."""
    parts = [part for top in (loop.target, *loop.body) for part in ast.walk(top)]
    adding = [p.target for p in parts if isinstance(p, ast.AugAssign) and isinstance(p.op, ast.Add | ast.Sub)]
    others = {part.id for part in parts if isinstance(part, ast.Name) and part not in adding}
    return sorted({target.id for target in adding if isinstance(target, ast.Name)} - others)


def _lost(loop: ast.For, scope: Scope) -> dict[str, Any]:
    counted = {name for name in _counters(loop) if isinstance(scope.variables.get(name), _Addends)}
    return {
        name: unreadable(f"`{name}` passes from one turn of a loop of varying length to another", Sequential)
        for name in python_names.assigned([loop.target, *loop.body])
        if name not in counted
    }
