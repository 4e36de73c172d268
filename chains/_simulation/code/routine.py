"""A function as numbered blocks, so that the place in the code is data.

A frame is a list: the routine, the number of the block that it is in, and then a slot for each variable.
The blocks are written out as one Python function, `run(m, v, block)`, of the machine and the frame.
"""

from __future__ import annotations

import re
import traceback
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, NamedTuple

Frame = list[Any]
FIRST_SLOT = 2


class Instruction(NamedTuple):
    """A line of generated code, whose value goes to the slot `target` if there is one."""

    code: str
    target: int | None
    line: int


@dataclass(eq=False)
class BasicBlock:
    """A run of instructions that goes on to `then`, or to `otherwise` if there is a `test` and it fails.

    A block that makes a call holds nothing else, so that it can be begun again, or skipped once the call returns.
    """

    number: int = -1
    line: int = 0
    steps: list[Instruction] = field(default_factory=list)
    test: Instruction | None = None
    then: BasicBlock | None = None
    otherwise: BasicBlock | None = None
    handler: BasicBlock | None = None
    call_text: str = ""
    is_tail_call: bool = False
    addend: int | None = None
    """The slot that a tail call adds to its result."""


class Variable(NamedTuple):
    """A slot of a frame. A temporary has no name. `grows` and `items_grow` tell what the code adds to."""

    name: str
    grows: bool = False
    items_grow: bool = False
    may_be_reordered: bool = False


@dataclass(frozen=True, eq=False)
class FreeLoop:
    """A loop whose turns may be taken in any order, as long as they change nothing but its own variables.

    One that `chooses` only picks out some of its items, and one that `searches` does nothing new for a repeated item.
    The plan gives it its order back by naming its `node`, or its whole `function`. That is None unless the function
    goes through a list that it has made in any order, and it is also the `node` of the loops that do so.
    """

    node: Hashable
    function: Hashable
    reads_item: bool
    reads_source: bool
    chooses: bool
    searches: bool


class Routine:
    """A compiled function. `live[b]` lists the slots that may still be read from the start of block b, and `waiting[b]`
    after its call.

    The slots below `given` are filled by the caller. `clocks` has the slots of the items and the position of each loop
    that does not read its items.
    """

    def __init__(
        self, name: str, blocks: list[BasicBlock], variables: list[Variable], namespace: dict[str, Any], given: int
    ) -> None:
        self.name, self.blocks, self.variables = name, blocks, variables
        self.is_generator = self.is_library = False
        self.bind: Any = None
        self.clocks: list[tuple[int, int]] = []
        live = _live_slots(blocks)
        self.live = [tuple(sorted(slots)) for slots in live]
        self.waiting = [tuple(sorted(_after_call(block, live))) for block in blocks]
        _mark_exits(blocks, live, {slot for slot, variable in enumerate(variables) if variable.may_be_reordered})
        deleted = {step.target for block in blocks for step in block.steps if step.code == "UNSET"}
        _check_reads(blocks, {slot for slot in live[0] | deleted if slot and slot >= given and variables[slot].name})
        code, self._lines = zip(*_written(blocks), strict=True)
        scope = {**namespace, "__routine__": self}
        exec(compile("\n".join(code), "<interpreted>", "exec"), scope)
        self.run: Callable[[Any, Frame, int], Any] = scope["run"]


def failing_place(trace: TracebackType | None) -> tuple[Routine, int] | None:
    """Return the innermost line of the user's code in a traceback."""
    place = None
    while trace is not None:
        routine = trace.tb_frame.f_globals.get("__routine__")
        if routine is not None and not routine.is_library:
            place = routine, routine._lines[trace.tb_lineno - 1]
        trace = trace.tb_next
    return place


def running_line() -> int | None:
    """Return the innermost line of the user's code that is now running."""
    for frame, line in traceback.walk_stack(None):
        if (routine := frame.f_globals.get("__routine__")) is not None and not routine.is_library:
            return routine._lines[line - 1]
    return None


def slots_in(code: str) -> set[int]:
    return {int(number) for number in re.findall(r"\bv\[(\d+)\]", code)} - set(range(FIRST_SLOT))


def _check_reads(blocks: list[BasicBlock], slots: set[int]) -> None:
    """Make the code check each read of these variables, which may have no value."""

    def checked(step: Instruction) -> Instruction:
        return step._replace(code=re.sub(pattern, r"bound(\g<0>)", step.code))

    pattern = rf"\bv\[({'|'.join(map(str, slots))})\]"
    for block in blocks if slots else ():
        block.steps, block.test = list(map(checked, block.steps)), block.test and checked(block.test)


def _mark_exits(blocks: list[BasicBlock], live: list[set[int]], slots: set[int]) -> None:
    """Make a frame record that it has left a free loop, which it has once one of these slots is dead."""
    ways = [(block, after) for block in blocks for after in (block.then, block.otherwise) if after] if slots else []
    for after in {after for block, after in ways if slots & live[block.number] - live[after.number]}:
        after.steps.insert(0, Instruction(f"v[1] = {after.number}", None, after.line))


def _after_call(block: BasicBlock, live: list[set[int]]) -> set[int]:
    if not block.call_text or block.then is None:
        return set()
    on_error = live[block.handler.number] if block.handler else set()
    return live[block.then.number] - {block.steps[-1].target} | on_error


def _live_slots(blocks: list[BasicBlock]) -> list[set[int]]:
    steps = [[(s.target, slots_in(s.code)) for s in (*block.steps, block.test) if s] for block in blocks]
    live: list[set[int]] = [set() for _ in blocks]
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            slots = {slot for after in (block.then, block.otherwise) if after for slot in live[after.number]}
            for target, read in reversed(steps[block.number]):
                slots = slots - {target} | read
            if block.handler:
                slots |= live[block.handler.number]
            if slots != live[block.number]:
                live[block.number], changed = slots, True
    return live


def _written(blocks: list[BasicBlock]) -> list[tuple[str, int]]:
    """Return the blocks as lines of Python, each with the user's line that it comes from."""
    lines = [("def run(m, v, block):", 0), (" while True:", 0)]
    for block in blocks:
        body = [(s.code if s.target is None else f"v[{s.target}] = {s.code}", s.line) for s in block.steps]
        if block.test and block.then and block.otherwise:
            choice = f"block = {block.then.number} if {block.test.code} else {block.otherwise.number}"
            body.append((choice, block.test.line))
        elif block.then:
            body.append((f"block = {block.then.number}", block.line))
        if block.handler:
            catch = f"except Exception as error: block = m.caught(v, error, {block.handler.number})"
            body = [("try:", block.line), *((f" {code}", line) for code, line in body), (catch, block.line)]
        lines.append((f"  if block == {block.number}:", block.line))
        lines += [(f"   {code}", line) for code, line in body or [("pass", 0)]]
    return lines
