"""Play the moves of a state once, and compile them for all states that differ from it only in their ints.

Once states of one shape have been played several times, the machine plays one more with `Traced` ints. That gives a
trace: a function from the ints to the next states, or to None if a test of the game comes out otherwise. It needs no
thawing, replaying or freezing. Whatever cannot be traced is played as before.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from chains._base.deadline import OutOfTime
from chains._numbers.ratio import Ratio, Scalar
from chains._simulation.code.routine import Frame
from chains._simulation.running.draws import Draw
from chains._simulation.running.machine import Machine
from chains._simulation.running.plan import Plan
from chains._simulation.running.rebuild import FIRST_VALUE, stack_of
from chains._simulation.running.snapshot import ATOMS, Freezer, Transfer
from chains._simulation.values.context import MACHINE, Refusal, Restart, restart
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.domains import Symmetry
from chains._simulation.values.exact_floats import ExactFloat
from chains._simulation.values.functions import PAUSED
from chains._simulation.values.traced import Tape, Traced, untraced
from chains._simulation.values.uniform import Uniform

FIRST_TRACE, PATIENCE = 16, 1.25
"""A shape is traced after so many plays, and again whenever their number has grown by that many and this factor."""
MAX_PLAYS = 200
_PLAIN = ATOMS | {bool, ExactFloat}

Move = tuple[Any, Scalar, Transfer]
After = Callable[[Machine, Any], tuple[Any, Transfer]]


class Trace(NamedTuple):
    targets: Callable[..., tuple | None]
    chances: Sequence[Scalar]
    transfers: Sequence[Transfer]


@dataclass(slots=True)
class Shape:
    """What is known of the states that differ only in their ints."""

    traces: list[Trace] = field(default_factory=list)
    plays: int = 0
    next_trace: float = FIRST_TRACE

    def is_due(self) -> bool:
        """Count a state that no trace fits, and tell whether it is worth a new one."""
        self.plays += 1
        if is_due := self.plays >= self.next_trace:
            self.next_trace = self.plays * PATIENCE + FIRST_TRACE
        return is_due


def shape_of(state: tuple) -> tuple | None:
    """Return a state without its ints, or None if it holds a value that has parts."""
    shape: list[Any] = []
    for frame in state:
        shape += frame[:2]
        for value in frame[FIRST_VALUE:]:
            if (kind := type(value)) is tuple:
                return None
            shape.append(int if kind is int else value)
    return tuple(shape)


class _Tracer(Machine):
    """A machine with a plan of its own, so that a restart only gives up the trace. It draws no tokens or cards, and
    lets no library function see a traced int.
    """

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine.world, Plan(Symmetry(least=math.inf)))
        self.has_lost_numpy_types = machine.has_lost_numpy_types

    def call(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if type(function) is not Draw:
            return super().call(function, args, kwargs)
        result = super().call(function, *self._pinned(args, kwargs))
        return result if type(result) is Uniform else self.plain(result)

    def _native(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        is_whole = Traced in (kinds := set(map(type, args))) and kinds <= {int, Traced}
        if is_whole and not kwargs and (function is abs or function is min or function is max):
            return function(*args)
        return super()._native(function, *self._pinned(args, kwargs))

    def caught(self, frame: Frame, error: Exception, handler: int) -> NoReturn:
        restart()

    def _pinned(self, args: tuple, kwargs: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
        return tuple(map(self.pinned, args)), {name: self.pinned(value) for name, value in kwargs.items()}

    def pinned(self, value: Any) -> Any:
        """Return a traced int as an int, which holds the trace to that value."""
        return operator.index(value) if type(value) is Traced else self.plain(value)

    def plain(self, value: Any) -> Any:
        """Return a value that has no traced int in it, or give up."""
        if type(value) not in _PLAIN and type(value) is not HiddenCount and id(value) not in self.world.constants:
            if type(value) not in (tuple, list):
                restart()
            for item in value:
                self.plain(item)
        return value


def traced(state: tuple, machine: Machine, freezer: Freezer, after: After) -> Trace | None:
    """Return the trace of a state that has a shape, or None if its moves cannot be traced."""
    tracer, tape = _Tracer(machine), Tape()
    start = _with_traced_ints(state, tape)
    if (plays := _plays(tracer, start)) is None:
        return None
    moves: dict[tuple, Move] = {}
    for number, (tracer.stack, result, chance) in enumerate(plays):
        stack, tracer.stack = tracer.stack, [list(map(untraced, frame)) for frame in tracer.stack]
        target, transfer = after(tracer, result)
        if (code := _written(target, stack, tape, freezer) if result is PAUSED else tape.name(target)) is None:
            return None
        key = (number,) if type(chance) is Ratio else (code if result is PAUSED else target, transfer)
        moves[key] = code, chance + moves[key][1] if key in moves else chance, transfer
    codes, chances, transfers = zip(*moves.values(), strict=True)
    frames = "".join(
        f"(_, _, _, {''.join(f'{tape.name(frame[s])}, ' if type(frame[s]) is Traced else '_, ' for s in frozen[2])}), "
        for frame, frozen in zip(start, state, strict=True)
    )
    lines = ["def targets(state):", f"{frames} = state", *tape.lines.values(), f"return {', '.join(codes)},"]
    exec("\n ".join(lines), tape.constants)
    return Trace(tape.constants["targets"], chances, transfers)


def _with_traced_ints(state: tuple, tape: Tape) -> list[Frame]:
    stack = stack_of(state)
    for depth, (frame, frozen) in enumerate(zip(stack, state, strict=True)):
        for slot, value in zip(frozen[2], frozen[FIRST_VALUE:], strict=True):
            if type(value) is int:
                frame[slot] = Traced(tape, f"v{depth}_{slot}", value)
    return stack


def _plays(tracer: _Tracer, start: list[Frame]) -> list[tuple[list[Frame], Any, Scalar]] | None:
    """Return the stack, result and chance of each play, or None if the tracer gives up."""
    counts = [value for frame in start for value in frame if type(value) is HiddenCount]
    countings = {counting: vars(counting).copy() for count in counts for _, counting, _ in count._terms}
    plays: list[tuple[list[Frame], Any, Scalar]] = []
    token = MACHINE.set(tracer)
    try:
        while len(plays) < MAX_PLAYS:
            result = tracer.play([frame.copy() for frame in start], False)
            plays.append((tracer.stack, result if result is PAUSED else tracer.pinned(result), tracer.chance()))
            for depth, frame in enumerate(tracer.stack if result is PAUSED else (), 1):
                for slot in (frame[0].live if depth == len(tracer.stack) else frame[0].waiting)[frame[1]]:
                    if type(frame[slot]) is not Traced:
                        tracer.plain(frame[slot])
            if not tracer.advance():
                return None if tracer.plan.is_stale or tracer.unordered_at else plays
    except OutOfTime:
        raise
    except (Restart, Refusal, Exception):
        pass
    finally:
        MACHINE.reset(token)
        for counting, before in countings.items():  # A counter that meets a traced int reveals itself for nothing.
            vars(counting).update(before)
    return None


def _written(target: tuple, stack: list[Frame], tape: Tape, freezer: Freezer) -> str | None:
    """Return the code of a state that was frozen from this stack, or None if its ints are not simply the stack's."""
    if len(target) != len(stack):
        return None
    frames = []
    for frozen, frame in zip(target, stack, strict=True):
        parts = list(frozen)
        for place, slot in enumerate(frozen[2], FIRST_VALUE):
            if type(value := frame[slot]) is Traced:
                if type(parts[place]) is not int or tape.is_full() or not freezer.keeps_int(frame[0], slot, value):
                    return None
                parts[place] = value
        frames.append(f"({', '.join(map(tape.name, parts))}), ")
    return f"({''.join(frames)})"
