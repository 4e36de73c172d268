"""The whole numbers that a Python function works out from its constants, and those at which it may turn."""

import dis
import inspect
import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

MOST_BITS = 1000

_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "**": lambda a, b: a**b if 0 <= b * a.bit_length() <= MOST_BITS else 0,
    "<<": lambda a, b: a << b if 0 <= b <= MOST_BITS else 0,
}
_VARIABLES = ("FAST", "DEREF", "GLOBAL", "NAME")
_CUTTING = {"//", "//=", "%", "%=", "min", "max", "range", "divmod"}
_DRAWS = {"random", "rand", "uniform", "randint", "randrange", "integers"}
_FLOATING = {"/", "/=", "float", "sqrt", "log", "log2", "log10", "exp", "np", "numpy"}


@dataclass
class Constants:
    """`computed` holds 10000 for side*side, if side is 100. `compared` holds the values that meet a comparison, a
    remainder or the like, unless a draw does too. `uses_floats` says that large values may be rounded."""

    computed: list[int] = field(default_factory=list)
    compared: list[Any] = field(default_factory=list)
    uses_floats: bool = False

    @classmethod
    def of(cls, function: FunctionType) -> "Constants":
        code, found = function.__code__, cls()
        known = dict(function.__globals__)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is empty
                known[name] = cell.cell_contents
        defaults = zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False)
        found._read(code, known, dict(defaults) | (function.__kwdefaults__ or {}))
        return found

    def _read(self, code: CodeType, outer: dict[str, Any], defaults: dict[str, Any]) -> None:
        known = outer | dict.fromkeys((*code.co_varnames, *code.co_cellvars)) | defaults
        steps = [step for step in dis.get_instructions(code) if step.positions and None not in step.positions]
        cuts = [*_cuts(steps)]
        stack: list[Any] = []
        for step in steps:
            self.uses_floats |= _word(step) in _FLOATING or type(step.argval) is float
            if step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
                stack.append(step.argval)
            elif step.opname.startswith("LOAD_") and any(kind in step.opname for kind in _VARIABLES):
                stack += map(known.get, step.argval if isinstance(step.argval, tuple) else [step.argval])
            elif step.argrepr in _ARITHMETIC and [*map(type, stack[-2:])] == [int, int] and stack[-1]:
                stack[-2:] = [_ARITHMETIC[step.argrepr](*stack[-2:])]
                self.computed.append(stack[-1])
            else:
                if step.opname in ("STORE_FAST", "STORE_DEREF") and stack:
                    known[step.argval] = stack[-1]
                stack.clear()
            if stack and any(_within(step, cut) for cut in cuts):
                self.compared.append(stack[-1])
        for inner in filter(inspect.iscode, code.co_consts):
            self._read(inner, known, {})


def _cuts(steps: list[dis.Instruction]) -> Iterator[dis.Instruction]:
    """Yield the operations whose result may change its form as an operand grows."""
    called = {_span(step)[0] for step in steps if step.opname == "LOAD_GLOBAL" and step.argval in _CUTTING}
    draws = [step for step in steps if _word(step) in _DRAWS]
    for step in steps:
        is_test = step.opname in ("COMPARE_OP", "CONTAINS_OP") or (
            step.opname == "BINARY_OP" and _word(step) in _CUTTING
        )
        is_cut = is_test or (step.opname == "CALL" and _span(step)[0] in called)
        if is_cut and not any(_within(draw, step) for draw in draws):
            yield step


def _word(step: dis.Instruction) -> str:
    return step.argval if isinstance(step.argval, str) else step.argrepr


def _span(step: dis.Instruction) -> tuple[Any, Any]:
    line, last_line, column, last_column = step.positions or ()  # type: ignore[misc]
    return (line, column), (last_line, last_column)


def _within(inner: dis.Instruction, outer: dis.Instruction) -> bool:
    return bool(_span(outer)[0] <= _span(inner)[0] and _span(inner)[1] <= _span(outer)[1])
