"""Loops, whose body is an experiment that is solved once for the inputs that it reads."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from chains._python import names
from chains._simulation.experiments.expressions import Scope, Variables, expression, iterable
from chains._simulation.experiments.laws import (
    ONE,
    SKIPPED,
    Items,
    apply,
    branches,
    is_drawn,
    is_whole,
    mixture,
    require,
)
from chains._simulation.experiments.ledger import LEDGER, UNNAMED, Experiments
from chains._simulation.experiments.operators import LISTS, as_pool, size, total_of
from chains._simulation.experiments.pools import Hand, Pool
from chains._simulation.experiments.reads import read_in, read_lazily, read_twice
from chains._simulation.experiments.rewriting import statements_in, with_inputs
from chains._simulation.experiments.rows import UNSET, Carried, Exits, Flow, Live, Rows, Step, drawn, exact, live_before
from chains._simulation.experiments.tables import Members, blank
from chains._simulation.experiments.walks import ITEM, Walk, total


class Loop:
    """A compiled loop. `carried` names the variables that it changes and that are read later, and `added` those of them
    that its body only adds to. These start each turn at zero, so that the turn's gain is found. Among them, `tallies`
    are lists and dicts, whose items are added to.
    """

    def __init__(
        self, node: ast.For | ast.While, after: frozenset[str], scope: Scope, block: Callable[[Any, Live], Step]
    ) -> None:
        body, self.scope, self.line = node.body, scope, getattr(node, "lineno", 0)
        at_head = live_before(body, Live(frozenset(), frozenset(), after))
        self._source, self._is_item_read, shared = None, False, set()
        self._opening: Variables = {}
        if isinstance(node, ast.For):
            require(None, read_lazily(node.iter).isdisjoint(names.assigned([node.target, *body])))
            targets = names.mentioned([node.target])
            self._is_item_read = not isinstance(node.target, ast.Name) or bool(targets & (at_head | after))
            body = [ast.Assign([node.target], ast.Name(ITEM, ast.Load())), *body] if self._is_item_read else body
            at_head, self._source = at_head - targets | after, iterable(node.iter, scope)
            shared = read_twice(node.iter) | read_in(node.iter) & at_head
        else:
            body = _in_stages(body, stage := f"<stage {id(node)}>", Live(at_head, at_head, after))
            self._opening, at_head = ({}, at_head) if body is node.body else ({stage: 0}, at_head | {stage})
        self.carried = sorted({*names.assigned(body)} & (at_head | after))
        body, inputs = with_inputs(body, {*self.carried})
        sums, self.tallies = (found & {*self.carried} for found in _only_added(body))
        self.added = sums | self.tallies
        self._inputs = {name: expression(part, scope) for name, part in inputs.items()}
        self._at_next, self._at_break = (frozenset(self.carried) & live for live in (at_head, after))
        live = Live(self._at_next, self._at_next, self._at_break)
        self._reads = sorted(filter(scope.is_local, live_before(body, live) - self.added - {*inputs}))
        self._tested = {*self._reads, *names.mentioned(inputs.values())}
        # A loop with no end in sight must know its states again, so it carries only drawn ones.
        lazy = {*self.carried} - self.added - shared - names.mentioned(inputs.values()) if self._source else set()
        self.marked: dict[str, str] = {name: Carried(name) if name in lazy else name for name in self.carried}
        self._shared = sorted(shared | self.tallies | self._tested - {*self.carried, ITEM})
        self._body, self._solved = block(body, live), Experiments()
        self._is_independent = sums == {*self.carried} and not self._tested & self.added

    def run(self, rows: Rows, exits: Exits) -> Rows:
        after: Rows = []
        for variables, p in drawn(rows, self._shared):
            if self._source is None:
                ends = Walk(self, variables | self._opening).until_it_ends()
            else:
                sources = branches(self._source(variables))
                ends = [(flow, value, q * r) for items, q in sources for flow, value, r in self._over(variables, items)]
            for flow, value, q in ends:
                if flow is Flow.RETURN:
                    exits.append((flow, value, p * q))
                else:
                    after.append((value, p * q))
        return after

    def _over(self, variables: Variables, items: Any) -> Exits:
        self.scope.check_turns(items)
        if not self._is_item_read:
            pools = [(Pool(((None, count),) if count else ()), p) for count, p in branches(size(items))]
        elif type(items) is Hand and (ends := self._face_by_face(variables, items)):
            return ends
        elif type(items) is Hand or (type(items) is Pool and items.has_gaps):
            pools = [(as_pool(hand), p) for hand, p in items.partly_drawn(UNNAMED)]
        else:
            pools = [(as_pool(items), ONE)]
        return [
            (flow, value, p * q)
            for pool, p in pools
            for flow, value, q in self._at_once(variables, pool) or Walk(self, variables).through(pool)
        ]

    def turn(self, variables: Variables, zeros: Variables, finish: Callable[[Exits], Any], manner: Hashable) -> Any:
        """Return what `finish` makes of the ways that a turn can end."""
        inputs = [code(variables) for code in self._inputs.values()]
        read = [variables.get(name, UNSET) for name in self._reads]

        def solve() -> Any:
            require(None, all(map(is_drawn, inputs)))
            given = zip([*self._inputs, *self._reads], inputs + read, strict=True)
            exits: Exits = []
            rows = self._body([({name: value for name, value in given if value is not UNSET} | zeros, ONE)], exits)
            return finish([*exits, *((Flow.NEXT, row, p) for row, p in rows)])

        return self._solved.result((manner, *inputs, *read), solve)

    def zeros(self, variables: Variables) -> Variables:
        zeros = {name: _zero(exact(variables[name])) for name in sorted(self.added - self.tallies)}
        return zeros | {name: apply(blank, variables[name]) for name in sorted(self.tallies)}

    def _gains_at(self, variables: Variables, zeros: Variables, item: Any) -> Variables | None:
        LEDGER.get().spend(1)
        return self.turn({**variables, ITEM: item}, zeros, self._gains, (*zeros.values(),))

    def _at_once(self, variables: Variables, pool: Pool) -> Exits | None:
        """Add up the turns if they are independent, and so are the gains of the variables."""
        if not self._is_independent:
            return None
        zeros, terms = self.zeros(variables), []
        if pool.origin is not None and any(zero != 0 for zero in zeros.values()):
            return None  # Only numbers can be added in any order.
        for item, count in pool.runs:
            if (gains := self._gains_at(variables, zeros, item)) is None:
                return None
            terms.append((gains, count))
        totals = {name: total(variables[name], [(gains[name], count) for gains, count in terms]) for name in zeros}
        return [(Flow.BREAK, variables | totals, ONE)]

    def _face_by_face(self, variables: Variables, hand: Hand) -> Exits | None:
        """Add up the turns over a hand without drawing it, if each face adds a whole number to one total."""
        if not self._is_independent or [*(zeros := self.zeros(variables)).values()] != [0]:
            return None
        (name,) = zeros
        gains = [zeros if face is SKIPPED else self._gains_at(variables, zeros, face) for face, _ in hand.faces]
        if not all(gain and type(gain[name]) is int for gain in gains):
            return None
        gained = total_of(hand.with_faces(gain[name] for gain in gains if gain))
        return [(Flow.BREAK, variables | {name: total(variables[name], [(gained, 1)])}, ONE)]

    def _gains(self, exits: Exits) -> Variables | None:
        if any(flow is not Flow.NEXT for flow, _, _ in exits):
            return None
        varying = [name for name in self.carried if len({row[name] for _, row, _ in exits}) > 1]
        if len(varying) > 1:
            return None
        return exits[0][1] | {name: mixture((row[name], p) for _, row, p in exits) for name in varying}

    def counters(self, variables: Variables) -> list[str]:
        return [name for name in self.carried if name in self.added - self._tested and is_whole(variables[name])]

    def kept(self, flow: Flow) -> frozenset[str]:
        return self._at_next if flow is Flow.NEXT else self._at_break


def _in_stages(body: list[ast.stmt], stage: str, live: Live) -> list[ast.stmt]:
    """Return a body that takes one of its stages in each turn, if it has several.

    A stage ends before a test of something that it has added to. Each is then solved once for many states, and the
    blows of two fighters are not multiplied together.
    """
    stages: list[list[ast.stmt]] = [[]]
    for place, statement in enumerate(body):
        is_test = isinstance(statement, ast.If) and read_in(statement.test) & names.mentioned(
            names.added_to(stages[-1])
        )
        if is_test and live_before(body[place:], live) <= live.after:
            stages.append([])
        stages[-1].append(statement)
    if len(stages) == 1:
        return body
    rest: list[ast.stmt] = []
    for number, statements in reversed([*enumerate(stages)]):
        first, last = (
            ast.Assign([ast.Name(stage, ast.Store())], ast.Constant(n)) for n in (0, (number + 1) % len(stages))
        )
        test = ast.Compare(ast.Name(stage, ast.Load()), [ast.Eq()], [ast.Constant(number)])
        rest = [ast.If(test, [first, *statements, last], rest)] if rest else [first, *statements]
    return rest


def _only_added(body: Sequence[ast.stmt]) -> list[set[str]]:
    """Return the variables that are only added to, and those whose items are."""
    uses = Counter(node.id for statement in body for node in ast.walk(statement) if isinstance(node, ast.Name))
    sums, tallies = Counter[str](), Counter[str]()
    for statement in statements_in(body):
        match statement:
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub()):
                sums[name] += 1
            case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(attr="add!"))):
                tallies[name] += 2
    return [{name for name, count in found.items() if uses[name] == count} for found in (sums, tallies)]


def _zero(value: Any) -> Any:
    kind = type(next(iter(branches(value)))[0])
    LEDGER.get().doubts_numpy |= any(type(part) is bool for part, _ in branches(value))
    require(None, kind is not Members)
    return Items() if kind in LISTS else kind() if kind in (str, tuple) else 0
