"""The head of each loop of a game: whether it is one, the variables that follow its turns, and its test."""

from __future__ import annotations

import ast
from typing import Any

from analytic._python_to_rules.algebra import Expr, both, compared, constant, tidy
from analytic._python_to_rules.census import is_positive
from analytic._python_to_rules.containers import Cells
from analytic._python_to_rules.findings import position
from analytic._python_to_rules.legend import called
from analytic._python_to_rules.library import UNROLLED, CollectionReader
from analytic._python_to_rules.values import Scope, Sequential, Span, Unreadable
from chains._expressions import tree
from chains._expressions.spelling import text_of
from chains._python import names as python_names

Loop = ast.For | ast.While


class Heads:
    """The reader of the heads of the loops in the `body` of a game."""

    def __init__(self, reader: CollectionReader, scope: Scope, body: list[ast.stmt]) -> None:
        self._reader, self._scope, self._body = reader, scope, body

    def is_read_through(self, loop: ast.For, source: Any) -> bool:
        """Tell whether all the turns of a loop are part of one move."""
        findings, here = self._reader.findings, position(loop)
        inner = any(isinstance(part, Loop) for part in python_names.own_nodes(loop.body))
        if not isinstance(source, Span):
            if inner:
                raise Sequential("a loop inside a loop over a list is not understood. Loop over a range")
            return True
        if findings["key", here] and here not in findings["visited"]:
            if inner or not self._reader.is_pool(source):
                raise Sequential("this loop does not go through the values that are drawn")
            return True
        length = None if source.last is None else constant(source.last - source.first)
        return length is not None and length < UNROLLED and not inner

    def enter(self, loop: ast.For, span: Span) -> None:
        """Give a loop of the game the variables that follow its turns."""
        reader, (turn, last, order) = self._reader, hidden(loop)
        if span.last is not None and reader.path.is_possible(compared(">", span.first, span.last)):
            reader.findings.note("may be empty", position(loop))
        self._scope.variables |= {turn: span.first, last: span.last}
        is_regular = reader.is_fixed(span.first) and reader.is_fixed(span.last)
        if not is_regular or reader.turn_counts.setdefault(turn, (position(loop), span))[1] != span:
            reader.findings.note("irregular", position(loop))
        if position(loop) in reader.findings["irregular"]:
            reader.turn_counts.pop(turn, None)
        if position(loop) in reader.findings["visited"]:
            self._scope.variables[order] = self._order(loop)

    def _order(self, loop: ast.For) -> Any:
        """Return, shuffled, the values that the code does not name, for a loop that goes through some.

        Since they are treated alike, a random order is as good as its own. That is so only once, since a second pass
        would have to repeat the order.
        """
        reader, pool = self._reader, self._reader.findings.pool
        if pool is None or pool.labels or hidden(loop)[0] not in reader.turn_counts:
            raise Unreadable("this loop does not go through the values that are drawn")
        if len(reader.findings["visited"]) > 1 or loop not in self._body:
            raise Unreadable("the values are gone through in order more than once, or under a condition")
        reader.reasons["order"] = f"As the values are alike, {_index(loop)} may go through them in a random order."
        named = {reader.written_member(value): tree.ZERO for value in reader.findings["landmarks"]}
        return reader.made(Cells("bag", tree.ONE, changed=named, is_shuffled=True))

    def goes_on(self, loop: Loop) -> bool:
        reader, scope = self._reader, self._scope
        if isinstance(loop, ast.While):
            return reader.holds(reader.value(loop.test, scope))
        turn, last = (reader.value(ast.Name(name), scope) for name in hidden(loop)[:2])
        turn = reader.number(turn)
        if counted := reader.turn_counts.get(hidden(loop)[0]):
            reader.path.known.append(turn >= counted[1].first)
        if last is not None and not reader.holds(_is_within(turn, last)):
            is_reassigned = python_names.mentioned([loop.target]).intersection(python_names.assigned(loop.body))
            if position(loop) not in reader.findings["may be empty"] and not is_reassigned:
                reader.assign(loop.target, tidy(turn - 1), scope)
            return False
        if position(loop) in reader.findings["visited"] and (pool := reader.findings.pool):
            key = tidy(turn + reader.findings["key", position(loop)][0])
            if not reader.is_certain(
                both([key >= pool.first, key <= pool.last, *map(key.differs, reader.findings["landmarks"])])
            ):
                raise Unreadable("this loop may come to a value that is singled out, or to one that is never drawn")
            reader.path.visited = key, reader.method(reader.value(ast.Name(hidden(loop)[2]), scope), "pop", [], {})
        reader.assign(loop.target, turn, scope)
        scope.variables[hidden(loop)[0]] = tidy(turn + 1)
        return True


def _is_within(turn: Expr, last: Expr) -> Expr:
    return compared("<", turn, tidy(last + 1)) if isinstance(turn, tree.Name) else is_positive(last + 1 - turn)


def hidden(loop: ast.For) -> tuple[str, str, str]:
    """Return the variables for the next and the last turn of a loop, and for the values that it is to visit."""
    note = f":{position(loop)[1:]}.{len(list(ast.walk(loop)))}"
    return f"{_index(loop) or 'rounds'}{note} next", f"last{note}", f"{_index(loop)}{note} order"


def _index(loop: ast.For) -> str:
    """Return the name of a loop's variable, if the loop uses it."""
    is_used = isinstance(loop.target, ast.Name) and loop.target.id in python_names.mentioned(loop.body)
    return called(loop.target.id) if isinstance(loop.target, ast.Name) and is_used else ""


def turns_meaning(span: Span) -> str:
    """Say what the count of a loop's turns is."""
    if span.first == tree.ZERO:
        return "the number of rounds so far"
    return f"the number of the next round, counted from {text_of(span.first)}"
