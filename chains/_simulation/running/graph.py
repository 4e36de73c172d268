"""Follow every outcome of every draw."""

from __future__ import annotations

import gc
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from chains._base.errors import TooLarge
from chains._base.limits import Limits, limits_given
from chains._base.progress import Progress
from chains._documents.names import shortened
from chains._numbers.convert import is_zero
from chains._numbers.ratio import Ratio, Scalar
from chains._simulation.code.routine import Frame
from chains._simulation.results import ending_of
from chains._simulation.running.advice import advice, named
from chains._simulation.running.clocks import Clock, clock_of
from chains._simulation.running.machine import Machine
from chains._simulation.running.outcomes import Choice
from chains._simulation.running.positions import value_of, variables_of
from chains._simulation.running.rebuild import FIRST_VALUE, Interned, stack_of
from chains._simulation.running.scouts import SCOUTS, Scouts
from chains._simulation.running.snapshot import Freezer, Transfer
from chains._simulation.running.traces import Shape, Trace, shape_of, traced
from chains._simulation.values.context import Restart
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.functions import PAUSED
from chains._simulation.values.operators import bits_of

SIMULATION_LIMITS = Limits(states=100_000, moves=1_000_000, bytes=100_000_000)
"""Lower than those of other games, since a move takes longer here. `chains.limits` overrides them."""
ITEM_BYTES = 10
TURNS_A_MOVE, ITEMS_A_MOVE = 20, 10
"""How many turns of a loop, or items of a state, take as long as a move."""
CHECK_EVERY, COUNTED_TOGETHER = 512, 8
CHECKED_WORK = 5000
"""The size is checked after CHECK_EVERY moves, or sooner if they take as long as this many."""
MAX_GROWN_BITS, MAX_GROWN_ITEMS = 8192, 200_000
"""A number or a state that is longer than this, and still grows, is taken to have no bound."""
FORECAST_AFTER, SCOUTING_AFTER, FRONTIER = 10_000, 6000, 1000
SCOUTING_SHARES = 0.05, 5
"""The scouts get this share of the work while their estimate is steady, and while it grows."""
CAUTION = 1.25
"""Their estimate must pass a limit by this factor."""
SAMPLED_STATES, WEIGHED_STATES, WEIGHED_PARTS = 200, 3, 5000
LONG_ATOM = 100
"""A number or string of more bytes than this counts as more than one item."""

Edge = tuple[int, Scalar, Transfer]


@dataclass(frozen=True)
class Ending:
    label: Hashable


class Graph:
    """The states and moves of a game. `states[0]` is the call itself, and an ending has no `edges`."""

    def __init__(self, machine: Machine, call: Frame) -> None:
        self.machine, self.freezer = machine, Freezer(machine.world, machine.plan)
        self._limits = limits_given() or SIMULATION_LIMITS
        self.freezer.hides = False
        self.states: list[tuple | Ending] = [self.freezer.state([call])[0]]
        self.freezer.hides = True
        self.edges: list[list[Edge]] = []
        self.numbers: dict[tuple | Ending, int] = {}
        self._twins: dict[tuple, tuple[int, int, int]] = {}
        self._shapes: dict[Hashable, Shape] = defaultdict(Shape)
        self.moves = self._done = self._endings = self._latest_moves = 0
        self._checked_size = self._most_added = self._weighed = self._bits = 0
        self._work_before, self._next_check = 0.0, float(CHECKED_WORK)
        self._next_moves, self._scouts = CHECK_EVERY, Scouts(self._onward)
        self._scouted = Counter(plays=0, breadth=0, size=0)
        self._next_scouting: float = SCOUTING_AFTER if machine.ordering is None else math.inf

    def explore(self) -> None:
        with Progress("Exploring") as self._progress:
            may_copy = self.machine.ordering is None and not self.machine.plan.identified
            for state in self.states:
                if type(state) is Ending:
                    self.edges.append([])
                    continue
                self.edges.append(self._moves(state) if may_copy and self.edges else self._played(state)[0])  # type: ignore[arg-type]
                self._done += 1
                while not self._done % COUNTED_TOGETHER and self.work() > self._next_scouting:
                    self._scout()

    def _moves(self, state: tuple) -> list[Edge]:
        """Return the moves of a state, without playing them if those of other states tell what they are."""
        if clock := clock_of(state):
            return self._timed(state, clock)
        if (key := shape_of(state)) is None:
            return self._played(state)[0]
        shape = self._shapes[key, self.machine.has_lost_numpy_types]
        for trace in shape.traces:
            if targets := trace.targets(state):
                self._next_scouting += len(targets)  # These cost too little to earn the scouts any work.
                return self._copied(targets, trace.chances, trace.transfers)
        edges = self._played(state)[0]
        if shape.is_due() and (found := self._trace(state, edges)):
            shape.traces.append(found)
        return edges

    def _trace(self, state: tuple, edges: list[Edge]) -> Trace | None:
        """Return the trace of a state, if it gives the moves that have just been played."""
        if not all(type(target := self.states[edge[0]]) is Ending or shape_of(target) for edge in edges):  # type: ignore[arg-type]
            return None
        if (trace := traced(state, self.machine, self.freezer, self.after)) is None:
            return None
        numbers = map(self.numbers.get, trace.targets(state) or ())
        return trace if _law(zip(numbers, trace.chances, trace.transfers, strict=False)) == _law(edges) else None

    def _copied(self, targets: Sequence[Any], chances: Sequence[Scalar], transfers: Sequence[Transfer]) -> list[Edge]:
        known = self.numbers.get
        edges = list(zip([known(t) or self._number(t) for t in targets], chances, transfers, strict=True))
        self._count(len(edges))
        return edges

    def _timed(self, state: tuple, clock: Clock) -> list[Edge]:
        """Return the moves of a state from those of its twin at another time, if it has one."""
        timeless, left = clock.shifted(state, -clock.time), clock.length - clock.time
        twin, time, turns = self._twins.get(timeless, (0, 0, left))
        if turns < left:
            targets, chances, transfers = zip(*self.edges[twin], strict=True)
            self._next_scouting += len(targets) * 3 // 4  # A copy costs a fraction of a play.
            return self._copied([clock.shifted(self.states[t], clock.time - time) for t in targets], chances, transfers)
        self.machine.begun.clear()
        edges, latest = self._played(state, clock)
        if latest < clock.length and (clock.routine, clock.slot) not in self.machine.begun:
            self._twins[timeless] = len(self.edges), clock.time, latest - clock.time
        return edges

    def _played(self, state: tuple, clock: Clock | None = None) -> tuple[list[Edge], int]:
        """Return the moves of a state, and the latest time that one of them reaches on the clock."""
        # This loop runs once for each move, so it is written on local names.
        machine, freezer, plan = self.machine, self.freezer, self.machine.plan
        merged: dict[tuple[int, Transfer], Edge] = {}
        symbolic: list[Edge] = []  # kept apart, since the answers hold only where each of them is positive
        is_call, machine.state_number, latest, plays = not self.edges, len(self.edges), 0, 0
        flat = stack_of(state)[0] if len(state) == 1 and tuple not in map(type, state[0][FIRST_VALUE:]) else None
        self._work_before = self.work()
        while True:
            stack = [flat.copy()] if flat else stack_of(state)
            timed = stack[clock.depth] if clock else None
            result = machine.play(stack, is_call)
            target, transfer = (
                freezer.state(stack) if result is PAUSED and len(stack) == 1 else self.after(machine, result)
            )
            if plan.is_stale:
                raise Restart
            if timed and clock and timed[clock.slot] > latest:
                latest = timed[clock.slot]
            if type(chance := machine.chance()) is not Ratio:
                edge = (number := self.numbers.get(target) or self._number(target)), chance, transfer
                if (old := merged.setdefault((number, transfer), edge)) is not edge:
                    merged[number, transfer] = number, old[1] + chance, transfer
            elif not is_zero(chance):
                symbolic.append((self._number(target), chance, transfer))
            plays += 1
            if not plays % COUNTED_TOGETHER:
                self._count(COUNTED_TOGETHER)
            if not machine.advance():
                self._count(plays % COUNTED_TOGETHER)
                self._latest_moves = plays
                return [*merged.values(), *symbolic], latest

    def _number(self, state: tuple | Ending) -> int:
        number = self.numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
            self._endings += type(state) is Ending
        return number

    def _count(self, moves: int) -> None:
        self.moves += moves
        if self.moves > self._next_moves or self.work() > self._next_check or len(self.states) > self._limits.states:
            self._next_moves = self.moves + CHECK_EVERY
            self._weigh()
            ahead, spent = self._moves_ahead(), self.moves + self.machine.turns / TURNS_A_MOVE
            self._check_size(len(self.states), spent * ahead, self.freezer.size * ahead)
            self._progress.update(f"{len(self.states):,} states")
            gc.collect(0)  # The collector is paused, but the game's own objects may form cycles.

    def _scout(self) -> None:
        machine, freezer, before = self.machine, self.freezer, self.work()
        frontier = [
            state for state in self.states[max(len(self.edges), len(self.states) - FRONTIER) :] if type(state) is tuple
        ]
        if not frontier or len(self.states) < 4 * SCOUTS:
            self._next_scouting = before + SCOUTS
            return
        sample = [*frontier[-1:], *self._scouts.sample(WEIGHED_STATES)]
        if any(_bytes_of(atom) > LONG_ATOM**2 for state in sample for atom in _atoms_in(state)):
            self._next_scouting = math.inf  # So many copies of what keeps growing could fill the memory.
            return
        spent = machine.turns, freezer.size
        self._scouts.advance(frontier)
        work, (machine.turns, freezer.size) = self.work() - before + SCOUTS, spent
        self._next_scouting += work / SCOUTING_SHARES[self._scouts.are_gaining()]
        # The estimate is of states that have since been met, too. Those ahead may have fewer and shorter moves.
        states, (plays, breadth, size) = self._scouts.estimates[-1] / CAUTION, self._scouted.values()
        moves = states * min(breadth / plays, self.moves / self._done)
        self._check_size(states, moves, moves * min(size / plays, freezer.size / self.moves))

    def _onward(self, state: Any, choice: Choice) -> tuple | Ending | None:
        size = self.freezer.size
        with self.machine.at_random(choice):
            target, _ = self.after(self.machine, self.machine.play(stack_of(state), False))
            self._scouted.update(plays=1, breadth=self.machine.breadth(), size=self.freezer.size - size)
        if self.machine.plan.is_stale:
            raise Restart
        return None if type(target) is Ending or target in self.numbers else target

    def after(self, machine: Machine, result: Any) -> tuple[tuple | Ending, Transfer]:
        """Return the state that a move has led to."""
        if result is not PAUSED:
            return _ending(result)
        stack = machine.stack
        return self.freezer.state(stack if len(stack) == 1 else _without_tail_calls(stack))

    def work(self) -> float:
        return self.moves + self.machine.turns / TURNS_A_MOVE + self.freezer.size / ITEMS_A_MOVE

    def _moves_ahead(self) -> float:
        """Forecast by what factor the moves will grow, from the states met so far, so that a refusal comes early."""
        if self.machine.breadth() > 1 and self.work() - self._work_before > FORECAST_AFTER:
            return 1 + self.machine.breadth() / self.moves
        if self.moves + self.freezer.size / ITEMS_A_MOVE < FORECAST_AFTER or self._done < 2:
            return 1
        waiting = len(self.states) - self._endings - self._done
        return 1 + waiting * min(self._latest_moves, self.moves / self._done) / self.moves

    def _weigh(self) -> None:
        """Count the long numbers and strings of the states met since the last time, going by the latest ones."""
        added, bits = self.freezer.size - self._checked_size, self._bits
        if added > 1.5 * self._most_added > MAX_GROWN_ITEMS:
            raise TooLarge(f"The game has collections that keep growing{self._growing()}. End it at a bound.")
        atoms = [
            atom
            for state in self.states[max(self._weighed, len(self.states) - WEIGHED_STATES) :]
            for atom in _atoms_in(state)
        ]
        self._bits = max([bits, *map(bits_of, atoms)])
        if self._bits > bits > MAX_GROWN_BITS:
            raise TooLarge(f"The game has numbers that keep growing{self._growing()}. End it at a bound.")
        usual = sum(length for length in map(_bytes_of, atoms) if length > LONG_ATOM) // WEIGHED_STATES
        self.freezer.size += usual * (len(self.states) - self._weighed) // ITEM_BYTES
        self._checked_size, self._weighed = self.freezer.size, len(self.states)
        self._most_added, self._next_check = max(added, self._most_added), self.work() + CHECKED_WORK

    def _check_size(self, states: float, moves: float, items: float) -> None:
        limits = self._limits
        if states > limits.states:
            name, problem = "states", f"more than {limits.states:,.0f} states"
        elif moves > limits.moves:
            name, problem = "moves", f"too many moves for the limit of {limits.moves:,.0f}"
        elif items * ITEM_BYTES > limits.bytes:
            name, problem = "bytes", "states that are too long"
        else:
            return
        raise TooLarge(
            f"The game has {problem}{self._growing()}. {self._advice()}If it has a size, `derive` can find a formula "
            "from small ones, as in derive(lambda n: exactly(play, n).mean()). "
            f"If it is finite, raise the limit, in a block `with chains.limits({name}=...)`."
        )

    def sample(self) -> dict[str, list[str]]:
        """Return the values that each variable takes in some of the states, from the first to the last."""
        playing = [state for state in self.states[1:] if not isinstance(state, Ending)]
        values: dict[str, dict[str, None]] = {}
        for state in playing[:: 1 + len(playing) // SAMPLED_STATES]:
            for name, text in variables_of(state).items():
                values.setdefault(name, {})[text] = None
        return {name: list(texts) for name, texts in values.items()}

    def _most_varied(self) -> dict[str, list[str]]:
        values = self.sample()
        most = max(map(len, values.values()), default=0)
        return {name: texts for name, texts in values.items() if 2 * len(texts) > most > 1}

    def _advice(self) -> str:
        latest = [state for state in self.states[-SAMPLED_STATES:] if not isinstance(state, Ending)][-WEIGHED_STATES:]
        grown = {name: value_of(state, name) for name in self._most_varied() for state in latest}
        return advice(grown, self.machine.plan.symmetry)

    def _growing(self) -> str:
        if not (values := self._most_varied()):
            return ": one statement draws too much at once. Draw in a loop, and keep only what is needed"
        examples = " and ".join(
            f"{named(name)} (as far as {shortened(values[name][-1], 40)})" for name in list(values)[:3]
        )
        return f". What grows is {examples}"


def _law(edges: Iterable[tuple[Any, Scalar, Transfer]]) -> dict[Hashable, Scalar]:
    law: dict[Hashable, Scalar] = {}
    for target, chance, transfer in edges:
        law[target, transfer] = law.get((target, transfer), 0) + chance
    return law


def _atoms_in(state: Any) -> Iterator[Any]:
    pending = [state.label if isinstance(state, Ending) else state]
    for _ in range(WEIGHED_PARTS):
        if not pending:
            return
        if isinstance(part := pending.pop(), tuple | frozenset):
            pending += part
        else:
            yield part.value if type(part) is Interned else part


def _bytes_of(atom: Any) -> int:
    return len(atom) if isinstance(atom, str | bytes) else bits_of(atom) // 8


def _ending(result: object) -> tuple[Ending, Transfer]:
    tallies: list[HiddenCount] = []
    return Ending(ending_of(result, tallies)), tuple((tally._terms, tally._constant) for tally in tallies)


def _without_tail_calls(stack: list[Frame]) -> list[Frame]:
    """Drop the frames of tail calls, so that `return 1 + play()` is a loop whose states do not pile up."""
    kept: list[Frame] = []
    for frame, callee in pairwise(stack):
        block = frame[0].blocks[frame[1]]
        if block.is_tail_call and not callee[0].is_library:
            if block.addend is None:
                continue
            outer = kept[-1][0].blocks[kept[-1][1]].addend if kept else None
            if outer is not None and {type(kept[-1][outer]), type(frame[block.addend])} <= {int, HiddenCount}:
                kept[-1][outer] += frame[block.addend]
                continue
        kept.append(frame)
    return [*kept, stack[-1]]
