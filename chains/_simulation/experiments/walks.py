"""Runs of a loop whose turns depend on each other."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import Any, Protocol, cast

from flint import fmpq

from chains._simulation.experiments.expressions import Scope, Variables
from chains._simulation.experiments.laws import ONE, Bag, Items, apply, convolved, is_whole
from chains._simulation.experiments.ledger import COUNTED, LEDGER, Endless, OverBudget
from chains._simulation.experiments.operators import arithmetic, size
from chains._simulation.experiments.pools import Pool
from chains._simulation.experiments.rows import UNSET, Exits, Flow, drawn
from chains._simulation.experiments.tables import tallied
from chains._simulation.experiments.waits import Steps, Wait, gains_for_ever, model_of

ITEM = "<item>"
COST_WORK = 5
"""The values of a counter that is returned are charged this many times over, since the machine need not list them."""
FEW_STATES, MANY_STATES, FAR = 100, 2000, 200
"""After so many states, a walk looks whether a list has grown, or a number has grown by more than `FAR`."""

Move = tuple[Flow, Any, tuple[int, ...], fmpq]
"""How a turn ends, the new state or the value returned, what the counters gain, and the chance."""
Totals = dict[tuple[int, ...], fmpq]


class Turns(Protocol):
    """What a walk asks of its loop."""

    scope: Scope
    line: int
    carried: list[str]
    added: set[str]
    tallies: set[str]
    marked: dict[str, str]

    def turn(self, variables: Variables, zeros: Variables, finish: Callable[[Exits], Any], manner: Hashable) -> Any: ...
    def zeros(self, variables: Variables) -> Variables: ...
    def counters(self, variables: Variables) -> list[str]: ...
    def kept(self, flow: Flow) -> frozenset[str]: ...


class Walk:
    """A run of a loop from state to state. A state has the carried variables, but for counters that no turn reads."""

    def __init__(self, loop: Turns, variables: Variables) -> None:
        self._loop, self._variables, self._zeros = loop, variables, loop.zeros(variables)
        self._counters = loop.counters(variables)
        self._may_be_costs = not loop.scope.returned.isdisjoint(self._counters)
        self._names = [name for name in loop.carried if name not in self._counters]
        self._added = [
            (place, cache(partial(apply, tallied)) if name in loop.tallies else partial(arithmetic, operator.add))
            for place, name in enumerate(self._names)
            if name in loop.added
        ]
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
            kept = frozenset() if flow is Flow.RETURN else self._loop.kept(flow)
            for row, q in drawn([(value, p)], map(self._loop.marked.__getitem__, sorted(kept))):
                gains = tuple(row[name] if name in kept else 0 for name in self._counters)
                key = flow, value if flow is Flow.RETURN else self._state(row, flow), gains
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
                for place, plus in self._added:
                    if (gain := values[place]) is not UNSET:
                        old = state[place]
                        values[place] = old + gain if type(old) is int is type(gain) else plus(old, gain)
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
                if len(last) > MANY_STATES and LEDGER.get().is_thrifty:
                    _check_growth(next(iter(self._starts)), next(iter(last)))
                for state, totals in last.items():
                    self._spread(totals, self._moves(state), playing)
                if not playing:
                    return self._exits()
        self._ends |= {(Flow.NEXT, state): totals for state, totals in playing.items()}
        return self._exits()

    def until_it_ends(self) -> Exits:
        states = list(self._starts)
        entries, moves, ledger = dict.fromkeys(states, 0), {}, LEDGER.get()
        for count, state in enumerate(states, 1):
            ledger.hold(len(states))
            if not count % (FEW_STATES if ledger.is_thrifty else MANY_STATES):
                _check_growth(states[0], states[-1])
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
        if (ledger := LEDGER.get()).has_sampled:
            ledger.ask_rival()  # The samples may lack the hand that ends the loop.
        if self._may_be_costs:
            ledger.need_savings()
        share = sum(p for totals in playing.values() for p in totals.values())
        first = [
            (Flow.NEXT, state, counts, p / share) for state, totals in playing.items() for counts, p in totals.items()
        ]
        places, steps = self._chain(first, moves, keeps_counts=False)
        model = model_of(steps)
        is_endless = bool(self._counters) and gains_for_ever(steps, model)
        if is_endless and (len(self._counters) > 1 or not self._may_be_costs):
            raise Endless
        ledger.has_waits |= is_endless
        if self._counters and not is_endless:
            places, steps = self._chain(first, moves, keeps_counts=True)
            model = model_of(steps)
        for end, p in cast(dict[int, Any], model.endings()).items():
            flow, target, counts = places[end]
            if is_endless:
                shown = tuple(
                    name for name in self._names if name.isidentifier() and name in self._loop.kept(Flow.NEXT)
                )
                counts = (Wait(steps, self._loop.line, shown, self._counters[0], end, fmpq(p)),)
            totals = self._ends.setdefault((flow, target), {})
            totals[counts] = totals.get(counts, 0) + share * p

    def _chain(self, first: list[Move], moves: dict[tuple, list[Move]], keeps_counts: bool) -> tuple[list, Steps]:
        """Return the places of the walk and the steps between them."""
        places: list[tuple] = [(Flow.NEXT, None, (0,) * len(self._counters))]
        numbers: dict[tuple, int] = {}
        steps: list[list[tuple[int, fmpq, tuple]]] = []
        ledger = LEDGER.get()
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
                exits.append((flow, row | {name: total(row[name], [(count, 1)]) for name, count in gained}, p))
        return exits


def _check_growth(first: tuple, last: tuple) -> None:
    """Stop before a history or a count that may have no end, since the machine keeps only what is read of those."""
    LEDGER.get().need_savings()
    for old, new in zip(first, last, strict=True):
        if type(old) in (Items, tuple, str) and type(new) in (Items, tuple, str, Bag) and size(new) > len(old) + 1:
            raise OverBudget
        if type(old) is type(new) is int and abs(new) > abs(old) + FAR:
            LEDGER.get().ask_rival()


def total(start: Any, terms: list[tuple[Any, int]]) -> Any:
    """Return a value with each of these added to it, drawn afresh so many times."""
    if is_whole(start) and all(is_whole(term) for term, _ in terms):
        return convolved([(start, 1), *terms])
    for term, count in terms:
        LEDGER.get().spend(count)
        for _ in range(count):
            start = arithmetic(operator.add, start, term)
    return start
