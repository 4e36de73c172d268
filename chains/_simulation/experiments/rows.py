"""The joint law of a function's variables, as rows, and which of the variables are still read."""

from __future__ import annotations

import ast
import enum
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from flint import fmpq

from chains._python import names
from chains._simulation.experiments.expressions import Variables
from chains._simulation.experiments.laws import Law, Undrawn, branches
from chains._simulation.experiments.ledger import LEDGER, Unsolved
from chains._simulation.experiments.pools import Hand, Pool
from chains._simulation.experiments.reads import read_in
from chains._simulation.values.exact_floats import ExactFloat

UNSET = object()
Rows = list[tuple[Variables, fmpq]]


class Flow(enum.Enum):
    """The ways to leave a loop's body."""

    NEXT, BREAK, RETURN = range(3)


Exits = list[tuple[Flow, Any, fmpq]]
"""Each has the variables, or the value that is returned."""
Step = Callable[[Rows, Exits], Rows]


class Measured(str):
    """The name of a variable that is shared only for its length, which a pool may have without being drawn."""


class Carried(str):
    """The name of a variable that passes from turn to turn. A pool may do so undrawn, for the next turn to draw."""


class Live(NamedTuple):
    """The variables that may yet be read after a statement, after a `continue`, and after a `break`."""

    after: frozenset[str]
    at_next: frozenset[str] = frozenset()
    at_break: frozenset[str] = frozenset()


def live_before(body: Sequence[ast.stmt], live: Live) -> frozenset[str]:
    found = live.after
    for statement in reversed(body):
        match statement:
            case ast.Assign(targets, value):
                found = found - names.mentioned(targets) | read_in(value)
            case ast.Return():
                found = frozenset(read_in(statement))
            case ast.Break():
                found = live.at_break
            case ast.Continue():
                found = live.at_next
            case ast.If(test, first, second):
                inner = live._replace(after=found)
                found = live_before(first, inner) | live_before(second, inner) | read_in(test)
            case ast.While(_, inner_body):
                found = live_before(inner_body, Live(frozenset(), frozenset(), found))
            case ast.For(target, source, inner_body):
                found |= live_before(inner_body, Live(frozenset())) - names.mentioned([target]) | read_in(source)
            case ast.FunctionDef(name):
                found = (found | names.free_names(statement)) - {name}
            case _:
                found |= read_in(statement)
    return found


def drawn(rows: Rows, shared: Iterable[str]) -> Rows:
    """Fork the rows on the outcomes of these variables."""
    ledger = LEDGER.get()
    for name in shared:
        last, rows = rows, []
        for variables, p in last:
            value = variables.get(name)
            if isinstance(value, Undrawn) and not value.is_partly_drawn and not _is_spared(name, value):
                ledger.spend(len(law := value.partly_drawn(name)))
                ledger.hold(len(rows) + len(law))
                rows += [({**variables, name: outcome}, p * q) for outcome, q in law]
            else:
                rows.append((variables, p))
    return rows


def _is_spared(name: str, value: Any) -> bool:
    if type(value) not in (Pool, Hand):
        return False
    return type(name) is Carried or (type(name) is Measured and not value.has_gaps)


def merged(rows: Rows, live: Collection[str]) -> Rows:
    """Merge the rows that agree on the live variables."""
    if len(rows) < 2:
        return rows
    LEDGER.get().spend(len(rows))
    found: dict[tuple, tuple[Variables, fmpq]] = {}
    for variables, p in rows:
        key = tuple([variables.get(name, UNSET) for name in live])
        found[key] = (variables, found[key][1] + p) if key in found else (variables, p)
    return list(found.values())


def exact(value: Any) -> Any:
    """Return a term of a running total, which must be no float, since the terms are added in another order."""
    if not (type(value) is Law and value.is_whole) and any(type(part) is ExactFloat for part, _ in branches(value)):
        raise Unsolved
    return value
