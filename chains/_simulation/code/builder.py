"""The blocks and slots of a routine while it is being compiled."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from chains._python import names
from chains._python.source import excerpt
from chains._simulation.code.routine import FIRST_SLOT, BasicBlock, Instruction, Variable

UNKNOWN: Any = object()


@dataclass(frozen=True)
class Surroundings:
    """What the compiler is told of the world outside a function.

    `lookup` gives the value of a name that is not local, and `member` that of a module's attribute; either may give
    UNKNOWN. `mixes` tells the draws that treat all their items alike. `helpers` are the functions that generated code
    calls. The attributes that the code adds to are noted in `attributes`.
    """

    lookup: Callable[[str], Any]
    member: Callable[[Any, str], Any]
    is_draw: Callable[[Any], bool]
    mixes: Callable[[Any], bool]
    helpers: Mapping[str, Any]
    attributes: dict[str, Variable]
    is_library: bool


class Builder:
    """A routine that is being written. Its code is text in terms of the frame `v` and the machine `m`, and users'
    values enter it only as named constants.
    """

    def __init__(self, outside: Surroundings, line: int) -> None:
        self.outside, self.line = outside, line
        self.namespace = dict(outside.helpers)
        self.variables = [Variable("")] * FIRST_SLOT
        self.slots: dict[str, int] = {}
        self.cells: set[int] = set()
        self.nonlocals: set[str] = set()
        self.unpacked: set[ast.expr] = set()
        self.handler: BasicBlock | None = None
        self.blocks: list[BasicBlock] = []
        self.block = BasicBlock()
        self.begin(self.block)

    def begin(self, block: BasicBlock) -> None:
        block.number, block.line, block.handler = len(self.blocks), self.line, self.handler
        self.blocks.append(block)
        self.block = block

    def go_to(self, block: BasicBlock) -> None:
        self.block.then = block

    def continue_in(self, block: BasicBlock) -> BasicBlock:
        self.go_to(block)
        self.begin(block)
        return block

    def branch(self, test: str, then: BasicBlock, otherwise: BasicBlock) -> None:
        self.block.test = Instruction(test, None, self.line)
        self.block.then, self.block.otherwise = then, otherwise

    def only_if(self, test: str, otherwise: BasicBlock) -> None:
        self.branch(test, then := BasicBlock(), otherwise)
        self.begin(then)

    def emit(self, code: str, target: int | None = None) -> None:
        self.block.steps.append(Instruction(code, target, self.line))

    def leave(self, code: str) -> None:
        """End the block with code that returns or raises."""
        self.continue_in(BasicBlock())
        self.emit(f"v[1] = {self.block.number}; {code}")  # so that a result that is refused has its line
        self.begin(BasicBlock())

    def refuse(self, reason: str) -> str:
        """Emit a refusal, so that a construct is refused only if some game reaches it."""
        self.leave(f"refuse({self.constant(reason)})")
        return "None"

    def unknown(self, node: ast.AST) -> str:
        return self.refuse(f"`{excerpt(node)}` is not among the constructs that can be read. Write it more plainly")

    def slot(self, variable: Variable | None = None) -> int:
        self.variables.append(variable or Variable(""))
        return len(self.variables) - 1

    def stored(self, code: str, variable: Variable | None = None) -> str:
        self.emit(code, slot := self.slot(variable))
        return f"v[{slot}]"

    def settled(self, code: str) -> str:
        """Return code for the same value that can be evaluated later, or twice, to the same effect."""
        return code if re.fullmatch(r"v\[\d+\]|\w+", code) else self.stored(code)

    def constant(self, value: Any) -> str:
        if value is None or type(value) is bool or (type(value) is int and 0 <= value < 2**63):
            return repr(value)
        self.namespace[name := f"k{len(self.namespace)}"] = value
        return name

    def literal(self, value: Any) -> str:
        if type(value) is str and re.fullmatch(r"\w*", value, re.ASCII):  # Python keeps one object for each of these.
            value = sys.intern(value)
        return self.constant(self.outside.helpers["real"](value))

    def known(self, node: ast.expr) -> Any:
        """Return the value of a global name, or of a path through modules."""
        if isinstance(node, ast.Name) and node.id not in self.slots:
            return self.outside.lookup(node.id)
        if isinstance(node, ast.Attribute):
            return self.outside.member(self.known(node.value), node.attr)
        return UNKNOWN

    def read(self, name: str) -> str:
        slot = self.slots[name]
        return f"bound(v[{slot}].value)" if slot in self.cells else f"v[{slot}]"

    def write(self, name: str, code: str) -> None:
        if name not in self.slots:
            self.refuse(f"it changes the global `{name}`, so one game would affect the next. Make `{name}` local")
        elif self.slots[name] in self.cells:
            self.emit(f"v[{self.slots[name]}].value = {code}")
            if name in self.nonlocals:
                self.emit("m.note_effect()")
        else:
            self.emit(code, self.slots[name])

    def make_cell(self, name: str, value: str = "UNSET") -> None:
        """Turn a variable into a cell, so that a nested function can share it."""
        slot = self.slots[name]
        self.cells.add(slot)
        self.emit(f"Cell({self.constant(self.variables[slot])}, {value})", slot)

    def variables_of(self, local: list[str], body: list[ast.stmt]) -> list[Variable]:
        """Return the local variables, marked with what the body adds to. That is also noted of attributes."""
        found = {name: Variable(name) for name in local}
        for target in names.added_to(body):
            holder = target.value if isinstance(target, ast.Subscript) else target
            if isinstance(holder, ast.Attribute):
                table, name = self.outside.attributes, holder.attr
            elif isinstance(holder, ast.Name) and holder.id in found:
                table, name = found, holder.id
            else:
                continue
            old = table.get(name, Variable(name))
            table[name] = old._replace(grows=True) if holder is target else old._replace(items_grow=True)
        return list(found.values())
