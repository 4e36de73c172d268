"""Loops, whose body is an experiment that is solved once for the inputs that it reads."""

from __future__ import annotations

import ast
import operator
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from flint import fmpq

from chains._python import names
from chains._simulation.experiments.expressions import Scope, Variables, expression, iterable, read_in, read_twice
from chains._simulation.experiments.laws import (
    ONE,
    SKIPPED,
    WHOLE_NUMBERS,
    Items,
    branches,
    convolved,
    is_drawn,
    is_whole,
    mixture,
    require,
)
from chains._simulation.experiments.ledger import COUNTED, LEDGER, UNNAMED, Endless, Experiments
from chains._simulation.experiments.operators import LISTS, arithmetic, as_pool, size, total_of
from chains._simulation.experiments.pools import Hand, Pool
from chains._simulation.experiments.rewriting import statements_in, with_inputs
from chains._simulation.experiments.rows import (
    UNSET,
    Carried,
    Exits,
    Flow,
    Live,
    Rows,
    Step,
    drawn,
    exact,
    live_before,
)
from chains._simulation.experiments.tables import Members
from chains._simulation.experiments.waits import Steps, gains_for_ever, model_of, waits

ITEM = "<item>"
COST_WORK = 5
"""The values of a counter that is returned are charged this many times over, since the machine need not list them."""

Move = tuple[Flow, Any, tuple[int, ...], fmpq]
"""How a turn ends, the new state or the value returned, what the counters gain, and the chance."""
Totals = dict[tuple[int, ...], fmpq]


class Loop:
    """A compiled loop. `carried` names the variables that it changes and that are read later, and `added` those of them
    that its body only adds to. These start each turn at zero, so that the turn's gain is found.
    """

    def __init__(
        self, node: ast.For | ast.While, after: frozenset[str], scope: Scope, block: Callable[[Any, Live], Step]
    ) -> None:
        body, self.scope, self.line = node.body, scope, getattr(node, "lineno", 0)
        at_head = live_before(body, Live(frozenset(), frozenset(), after))
        self._source, self._is_item_read, shared = None, False, set()
        self._opening: Variables = {}
        if isinstance(node, ast.For):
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
        self.added = _only_added(body) & {*self.carried}
        self._inputs = {name: expression(part, scope) for name, part in inputs.items()}
        self._at_next, self._at_break = (frozenset(self.carried) & live for live in (at_head, after))
        live = Live(self._at_next, self._at_next, self._at_break)
        self._reads = sorted(filter(scope.is_local, live_before(body, live) - self.added - {*inputs}))
        self._tested = {*self._reads, *names.mentioned(inputs.values())}
        # A loop with no end in sight must know its states again, so it carries only drawn ones.
        lazy = {*self.carried} - self.added - shared - names.mentioned(inputs.values()) if self._source else set()
        self.marked = {name: Carried(name) if name in lazy else name for name in self.carried}
        self._shared = sorted(shared | self._tested - {*self.carried, ITEM})
        self._body, self._solved = block(body, live), Experiments()
        self._is_independent = self.added == {*self.carried} and not self._tested & self.added

    def run(self, rows: Rows, exits: Exits) -> Rows:
        after: Rows = []
        for variables, p in drawn(rows, self._shared):
            if self._source is None:
                ends = _Walk(self, variables | self._opening).until_it_ends()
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
            for flow, value, q in self._at_once(variables, pool) or _Walk(self, variables).through(pool)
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
        return {name: _zero(exact(variables[name])) for name in self.carried if name in self.added}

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
        totals = {name: _total(variables[name], [(gains[name], count) for gains, count in terms]) for name in zeros}
        return [(Flow.BREAK, variables | totals, ONE)]

    def _face_by_face(self, variables: Variables, hand: Hand) -> Exits | None:
        """Add up the turns over a hand without drawing it, if each face adds a whole number to one total."""
        if not self._is_independent or [*(zeros := self.zeros(variables)).values()] != [0]:
            return None
        (name,) = zeros
        gains = [zeros if face is SKIPPED else self._gains_at(variables, zeros, face) for face, _ in hand.faces]
        if not all(gain and type(gain[name]) in WHOLE_NUMBERS for gain in gains):
            return None
        total = total_of(hand.with_faces(gain[name] for gain in gains if gain))
        return [(Flow.BREAK, variables | {name: _total(variables[name], [(total, 1)])}, ONE)]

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


class _Walk:
    """A run of a loop from state to state. A state has the carried variables, but for counters that no turn reads."""

    def __init__(self, loop: Loop, variables: Variables) -> None:
        self._loop, self._variables, self._zeros = loop, variables, loop.zeros(variables)
        self._counters = loop.counters(variables)
        self._may_be_costs = not loop.scope.returned.isdisjoint(self._counters)
        self._names = [name for name in loop.carried if name not in self._counters]
        self._added = [place for place, name in enumerate(self._names) if name in loop.added]
        self._manner, self._scratch = (tuple(self._counters), *self._zeros.values()), dict(variables)
        self._ends: dict[tuple[Flow, Any], Totals] = {}
        self._starts: dict[tuple, Totals] = {}
        for row, p in drawn(
            [(variables, ONE)], [loop.marked[name] for name in self._names if name in loop.kept(Flow.NEXT)]
        ):
            totals = self._starts.setdefault(self._state(row, Flow.NEXT), {})
            start = (0,) * len(self._counters)
            totals[start] = totals.get(start, 0) + p

    def _state(self, row: Variables, flow: Flow) -> tuple:
        kept = self._loop.kept(flow)
        return tuple([row.get(name, UNSET) if name in kept else UNSET for name in self._names])

    def _finish(self, exits: Exits) -> list[Move]:
        chances: dict[tuple, fmpq] = {}
        for flow, value, p in exits:
            if flow is Flow.RETURN:
                found: list[tuple[tuple, fmpq]] = [((flow, value, (0,) * len(self._counters)), p)]
            else:
                kept = self._loop.kept(flow)
                found = [
                    (
                        (
                            flow,
                            self._state(row, flow),
                            tuple(row[name] if name in kept else 0 for name in self._counters),
                        ),
                        q,
                    )
                    for row, q in drawn([(value, p)], map(self._loop.marked.__getitem__, sorted(kept)))
                ]
            for key, q in found:
                chances[key] = chances.get(key, 0) + q
        return [(*key, p) for key, p in chances.items()]

    def _moves(self, state: tuple) -> list[Move]:
        variables = self._scratch
        variables.update(zip(self._names, state, strict=True))
        if UNSET in state:
            variables = {name: value for name, value in variables.items() if value is not UNSET}
        moves = self._loop.turn(variables, self._zeros, self._finish, self._manner)
        LEDGER.get().spend(len(moves))
        if not self._added:
            return moves
        found = []
        for flow, target, gains, p in moves:
            if flow is not Flow.RETURN:
                values = list(target)
                for place in self._added:
                    if (gain := values[place]) is not UNSET:
                        old = state[place]
                        values[place] = (
                            old + gain if type(old) is int is type(gain) else arithmetic(operator.add, old, gain)
                        )
                target = tuple(values)
            found.append((flow, target, gains, p))
        return found

    def _spread(self, totals: Totals, moves: list[Move], playing: dict[tuple, Totals]) -> None:
        if self._counters:
            ledger, work = LEDGER.get(), len(totals) * len(moves)
            if not self._may_be_costs:
                ledger.save(work - len(moves), COUNTED)
            ledger.spend(work * COST_WORK if self._may_be_costs and ledger.is_thrifty else work)
        for flow, target, gains, p in moves:
            into = playing.setdefault(target, {}) if flow is Flow.NEXT else self._ends.setdefault((flow, target), {})
            for counts, q in totals.items():
                key = tuple(map(operator.add, counts, gains)) if gains else counts
                into[key] = into[key] + p * q if key in into else p * q

    def through(self, pool: Pool) -> Exits:
        if pool.origin is not None:
            LEDGER.get().need_order(pool.origin)
        playing = self._starts
        for item, count in pool.runs:
            self._scratch[ITEM] = item
            for _ in range(count):
                last, playing = playing, {}
                LEDGER.get().hold(len(last))
                for state, totals in last.items():
                    self._spread(totals, self._moves(state), playing)
                if not playing:
                    return self._exits()
        self._ends |= {(Flow.NEXT, state): totals for state, totals in playing.items()}
        return self._exits()

    def until_it_ends(self) -> Exits:
        states = list(self._starts)
        entries, moves, ledger = dict.fromkeys(states, 0), {}, LEDGER.get()
        for state in states:
            ledger.hold(len(states))
            moves[state] = self._moves(state)
            for flow, target, _, _ in moves[state]:
                if flow is Flow.NEXT:
                    if target not in entries:
                        states.append(target)
                    entries[target] = entries.get(target, 0) + 1
        playing, ready = dict(self._starts), [state for state in self._starts if not entries[state]]
        for state in ready:
            self._spread(playing.pop(state), moves[state], playing)
            for flow, target, _, _ in moves[state]:
                if flow is Flow.NEXT:
                    entries[target] -= 1
                    if not entries[target]:
                        ready.append(target)
        if playing:
            self._solve_cycles(playing, moves)
        return self._exits()

    def _solve_cycles(self, playing: dict[tuple, Totals], moves: dict[tuple, list[Move]]) -> None:
        """Finish a walk that can return to a state, by the equations of its chain."""
        share = sum(p for totals in playing.values() for p in totals.values())
        first = [
            (Flow.NEXT, state, counts, p / share) for state, totals in playing.items() for counts, p in totals.items()
        ]
        places, steps = self._chain(first, moves, keeps_counts=False)
        if self._counters and gains_for_ever(steps):
            if len(self._counters) > 1 or not self._may_be_costs:
                raise Endless
            ends = [(*places[end][:2], (wait,), p) for end, wait, p in waits(steps, self._loop.line)]
        else:
            places, steps = self._chain(first, moves, keeps_counts=True) if self._counters else (places, steps)
            ends = [(*places[end], p) for end, p in model_of(steps).endings().items()]  # type: ignore[call-overload]
        for flow, target, counts, p in ends:
            totals = self._ends.setdefault((flow, target), {})
            totals[counts] = totals.get(counts, 0) + share * p

    def _chain(self, first: list[Move], moves: dict[tuple, list[Move]], keeps_counts: bool) -> tuple[list, Steps]:
        """Return the places of the walk and the steps between them."""
        places: list[tuple] = [(Flow.NEXT, None, (0,) * len(self._counters))]
        numbers: dict[tuple, int] = {}
        steps, ledger = [], LEDGER.get()
        for flow, state, counts in places:
            following = first if state is None and flow is Flow.NEXT else moves[state] if flow is Flow.NEXT else ()
            ledger.spend(len(following))
            steps.append(step := [])
            for next_flow, target, gains, p in following:
                reached = tuple(map(operator.add, counts, gains)) if keeps_counts and gains else ()
                if numbers.setdefault(place := (next_flow, target, reached), len(places)) == len(places):
                    places.append(place)
                step.append((numbers[place], p, gains))
            ledger.hold(len(places))
        return places, steps

    def _exits(self) -> Exits:
        exits: Exits = []
        for (flow, value), totals in self._ends.items():
            if flow is Flow.RETURN:
                exits.append((flow, value, sum(totals.values())))
                continue
            row = {name: item for name, item in self._variables.items() if name not in self._names}
            row |= {name: item for name, item in zip(self._names, value, strict=True) if item is not UNSET}
            LEDGER.get().spend(len(totals))
            for counts, p in totals.items():
                gained = zip(self._counters, counts, strict=True)
                exits.append((flow, row | {name: _total(row[name], [(count, 1)]) for name, count in gained}, p))
        return exits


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


def _only_added(body: Sequence[ast.stmt]) -> set[str]:
    uses = Counter(node.id for statement in body for node in ast.walk(statement) if isinstance(node, ast.Name))
    additions = Counter(
        statement.target.id  # type: ignore[union-attr]
        for statement in statements_in(body)
        if isinstance(statement, ast.AugAssign) and isinstance(statement.op, ast.Add | ast.Sub)
    )
    return {name for name, count in additions.items() if uses[name] == count}


def _zero(value: Any) -> Any:
    kind = type(next(iter(branches(value)))[0])
    LEDGER.get().doubts_numpy |= any(type(part) is bool for part, _ in branches(value))
    require(None, kind is not Members)
    return Items() if kind in LISTS else kind() if kind in (str, tuple) else 0


def _total(start: Any, terms: list[tuple[Any, int]]) -> Any:
    if is_whole(start) and all(is_whole(term) for term, _ in terms):
        return convolved([(start, 1), *terms])
    for term, count in terms:
        LEDGER.get().spend(count)
        for _ in range(count):
            start = arithmetic(operator.add, start, term)
    return start
