"""Follow every outcome of every draw."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from chains._base.errors import TooLarge
from chains._base.limits import Limits, limits_given
from chains._base.progress import Progress
from chains._documents.names import shortened
from chains._numbers.ratio import Ratio, Scalar
from chains._simulation.code.routine import Frame
from chains._simulation.results import label_of
from chains._simulation.running.advice import advice
from chains._simulation.running.machine import Machine
from chains._simulation.running.positions import value_of, variables_of
from chains._simulation.running.rebuild import Interned, stack_of
from chains._simulation.running.snapshot import Freezer, Transfer
from chains._simulation.values.context import Restart
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.functions import PAUSED
from chains._simulation.values.operators import bits_of

SIMULATION_LIMITS = Limits(states=100_000, moves=1_000_000, bytes=100_000_000)
"""Lower than those of other games, since a move takes longer here. `chains.limits` overrides them."""
ITEM_BYTES = 10
TURNS_A_MOVE, ITEMS_A_MOVE = 20, 10
"""How many turns of a loop, or items of a state, take as long as a move."""
CHECK_EVERY = 512
CHECKED_WORK = 5000
"""The size is checked after CHECK_EVERY moves, or sooner if they take as long as this many."""
MAX_GROWN_BITS, MAX_GROWN_ITEMS = 8192, 200_000
"""A number or a state that is longer than this, and still grows, is taken to have no bound."""
FORECAST_AFTER = 20_000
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
        self.moves = self._done = self._moves_before = self._latest_moves = 0
        self._checked_size = self._most_added = self._weighed = self._bits = 0
        self._work_before, self._next_check = 0.0, float(CHECKED_WORK)
        self._waiting = 1

    def explore(self) -> None:
        with Progress("Exploring") as progress:
            for state in self.states:
                self.edges.append([] if isinstance(state, Ending) else self._moves_from(state, progress))

    def _moves_from(self, state: tuple, progress: Progress) -> list[Edge]:
        machine, numbers, states = self.machine, self.numbers, self.states
        merged: dict[tuple[int, Transfer], Scalar] = {}
        symbolic: list[Edge] = []  # kept apart, since the answers hold only where each of them is positive
        is_call, machine.state_number = not self.edges, len(self.edges)
        while True:
            result = machine.play(stack_of(state), is_call)
            target, transfer = self.after(machine, result)
            if machine.plan.is_stale:
                raise Restart
            number = numbers.setdefault(target, len(states))
            if number == len(states):
                states.append(target)
                self._waiting += result is PAUSED
            chance, key = machine.chance(), (number, transfer)
            if type(chance) is Ratio:
                symbolic.append((number, chance, transfer))
            else:
                merged[key] = chance if (old := merged.get(key)) is None else old + chance
            self.moves += 1
            if not self.moves % CHECK_EVERY or self.work() > self._next_check or len(states) > self._limits.states:
                self._weigh()
                self._check_size()
                progress.update(f"{len(states):,} states")
            if not machine.advance():
                self._latest_moves, self._moves_before = self.moves - self._moves_before, self.moves
                self._done, self._waiting, self._work_before = self._done + 1, self._waiting - 1, self.work()
                return [(number, chance, transfer) for (number, transfer), chance in merged.items()] + symbolic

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
        if self.work() - self._work_before > FORECAST_AFTER:
            return 1 + self.machine.breadth() / self.moves
        if self.moves + self.freezer.size / ITEMS_A_MOVE < FORECAST_AFTER or self._done < 2:
            return 1
        return 1 + self._waiting * min(self._latest_moves, self.moves / self._done) / self.moves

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
        lengths = [len(atom) if isinstance(atom, str | bytes) else bits_of(atom) // 8 for atom in atoms]
        usual = sum(length for length in lengths if length > LONG_ATOM) // WEIGHED_STATES
        self.freezer.size += usual * (len(self.states) - self._weighed) // ITEM_BYTES
        self._checked_size, self._weighed = self.freezer.size, len(self.states)
        self._most_added, self._next_check = max(added, self._most_added), self.work() + CHECKED_WORK

    def _check_size(self) -> None:
        limits, ahead = self._limits, self._moves_ahead()
        if len(self.states) > limits.states:
            name, problem = "states", f"more than {limits.states:,.0f} states"
        elif (self.moves + self.machine.turns / TURNS_A_MOVE) * ahead > limits.moves:
            name, problem = "moves", f"too many moves for the limit of {limits.moves:,.0f}"
        elif self.freezer.size * ITEM_BYTES * ahead > limits.bytes:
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
        examples = " and ".join(f"`{name}` (as far as {shortened(values[name][-1], 40)})" for name in list(values)[:3])
        return f". What grows is {examples}"


def _atoms_in(state: Any) -> Iterator[Any]:
    pending = [state.label if isinstance(state, Ending) else state]
    for _ in range(WEIGHED_PARTS):
        if not pending:
            return
        if isinstance(part := pending.pop(), tuple | frozenset):
            pending += part
        else:
            yield part.value if type(part) is Interned else part


def _ending(result: object) -> tuple[Ending, Transfer]:
    tallies: list[HiddenCount] = []
    return Ending(label_of(result, tallies)), tuple((tally._terms, tally._constant) for tally in tallies)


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
