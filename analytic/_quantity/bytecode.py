"""The whole numbers that a Python function works out from its constants, and those at which it may turn."""

import dis
import inspect
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import takewhile
from types import CodeType, FunctionType
from typing import Any

from chains._python.functions import closure_of, defaults_of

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
_LITERALS = ("LOAD_CONST", "LOAD_SMALL_INT")
_CUTTING = {"//", "//=", "%", "%=", "min", "max", "range", "divmod"}
_DRAWS = {"random", "rand", "uniform", "randint", "randrange", "integers"}
_FLOATING = {"/", "/=", "float", "sqrt", "log", "log2", "log10", "exp", "np", "numpy"}
_ENDINGS = {"until", "cdf"}
_DRAWN = "<draw>"
"""The target for randrange(n) < 1000. Its variables are not followed, since they may hold probabilities."""

Target = str | tuple[str, int]
"""A name, or a function's name with the position of an argument."""


@dataclass
class Constants:
    """The constants of a function are the numbers that its code holds or works out, and where they go. `computed` holds
    10000 for side*side, if side is 100. `uses_floats` says that large values may be rounded.

    `flows` has the names and values that go into each variable or argument; under "", those that meet a comparison, a
    remainder or the like. `parameters` has the names of each function's arguments.
    """

    computed: list[int] = field(default_factory=list)
    flows: list[tuple[Target, str, Any]] = field(default_factory=list)
    parameters: dict[str, Sequence[str]] = field(default_factory=dict)
    uses_floats: bool = False

    @classmethod
    def of(cls, function: FunctionType) -> "Constants":
        found = cls()
        found._read(function.__code__, function.__globals__ | closure_of(function), defaults_of(function))
        return found

    def _read(self, code: CodeType, outer: dict[str, Any], defaults: dict[str, Any]) -> None:
        if code.co_name == "__annotate__":  # Python writes this itself, since 3.14
            return
        known = outer | dict.fromkeys((*code.co_varnames, *code.co_cellvars)) | defaults
        steps = [*_instructions(code)]
        arguments = code.co_varnames[: code.co_argcount]
        self.parameters[code.co_name] = [name for name in arguments if name not in ("self", "cls")]
        self.flows += [(name, "", value) for name, value in defaults.items()]
        sinks = [*_sinks(code, steps, known, defaults)]
        stack: list[Any] = []
        fractions = {*_in_fractions(steps, known)}
        for at, step in enumerate(steps):
            held: list[tuple[str, Any]] = []
            self.uses_floats |= _word(step) in _FLOATING or type(step.argval) is float
            if step.opname in _LITERALS:
                stack.append(step.argval)
            elif step.opname.startswith("LOAD_") and any(kind in step.opname for kind in _VARIABLES):
                held = [(step.argval, known.get(step.argval))]
                stack += [value for _, value in held]
                self.parameters |= {name: _parameters(value) for name, value in held if callable(value)}
            elif step.argrepr in _ARITHMETIC and [*map(type, stack[-2:])] == [int, int] and stack[-1]:
                stack[-2:] = [_ARITHMETIC[step.argrepr](*stack[-2:])]
                self.computed.append(stack[-1])
            elif step.opname == "UNPACK_SEQUENCE" and stack and type(stack[-1]) is tuple:
                stack[-1:] = stack[-1][::-1]
            elif step.opname in ("STORE_FAST", "STORE_DEREF") and stack:
                known[step.argval] = stack.pop()
                self.flows.append((step.argval, "", known[step.argval]))
                continue
            else:
                stack.clear()
                held = [(step.argval, None)] if step.opname == "LOAD_ATTR" else []
            held = held or [("", value) for value in stack[-1:]]
            for target in (target for target, sink in sinks if _within(step, sink) and at not in fractions):
                self.flows += [(target, "" if target == _DRAWN else name, value) for name, value in held]
        for inner in filter(inspect.iscode, code.co_consts):
            self._read(inner, known, {})


def compared(code: Sequence[Constants], held: Iterable[Any], watched: Iterable[str]) -> list[Any]:
    """Return the values that reach a comparison, an ending or a `watched` name, by way of any arguments and variables.

    What is `held` may have them as attributes. Names are not told apart by scope, which errs on the side of caution.
    """
    parameters = {name: names for each in code for name, names in each.parameters.items()}
    flows = [flow for each in code for flow in each.flows]
    for part in held:
        if isinstance(part, partial):
            flows += [(name, "", value) for name, value in zip(_parameters(part.func), part.args, strict=False)]
            flows += [(name, "", value) for name, value in part.keywords.items()]
        elif not callable(part):
            flows += [(name, "", value) for name, value in getattr(part, "__dict__", {}).items()]
    into: dict[str, list[tuple[str, Any]]] = {}
    for target, name, value in flows:
        if isinstance(target, tuple):
            callee, position = target
            target = next(iter(parameters.get(callee, ())[position:]), callee)
        into.setdefault(target, []).append((name, value))
    pending, values = ["", _DRAWN, *_ENDINGS, *watched], []
    while pending:
        for name, value in into.pop(pending.pop(), ()):
            pending.append(name)
            values.append(value)
    return [value for value in values if not callable(value)]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the instructions that have a place in the source, with each pair that Python 3.13 fuses taken apart."""
    steps = [*dis.get_instructions(code)]
    for at, step in enumerate(steps):
        if not _is_placed(step) or step.opname == "PUSH_NULL":  # which would pass for the function that is called
            continue
        if len(halves := re.findall("(?:LOAD|STORE)_FAST", step.opname)) < 2:
            yield step
        else:
            first, second = step.argval
            yield step._replace(opname=halves[0], argval=first)
            place = _place_of_second(step, steps[at + 1 :]) if halves[1] == "LOAD_FAST" else step.positions
            yield step._replace(opname=halves[1], argval=second, positions=place)


def _place_of_second(pair: dis.Instruction, after: list[dis.Instruction]) -> dis.Positions:
    """Return a place for the second variable of a pair, which has only the first's, inside the step that uses it."""
    (line, column), above = _span(pair)[1], 0
    column += 1
    for step in after:
        effect = dis.stack_effect(step.opcode, step.arg, jump=False)
        is_used = above + effect <= 0 or (above == 0 and step.opname == "LOAD_ATTR")
        if is_used and step.opname not in ("EXTENDED_ARG", "NOP"):
            if _is_placed(step) and not _within(pair, step):
                line, column = _span(step)[0]
            break
        above += effect
    return dis.Positions(line, line, column, column)


def _is_placed(step: dis.Instruction) -> bool:
    return step.positions is not None and None not in step.positions


def _parameters(function: Any) -> Sequence[str]:
    with suppress(TypeError, ValueError):
        return [*inspect.signature(function).parameters]
    return ()


def _sinks(
    code: CodeType, steps: list[dis.Instruction], known: dict[str, Any], defaults: dict[str, Any]
) -> Iterator[tuple[Target, dis.Instruction]]:
    """Yield the last step of each expression that is cut, assigned or passed, with its target."""
    variables = [step for step in steps if step.opname.startswith("LOAD_FAST") and step.argval not in defaults]
    draws = [step for step in steps if _word(step) in _DRAWS]
    for at, step in enumerate(steps):
        found: list[tuple[Target, dis.Instruction]] = []
        if step.opname in ("COMPARE_OP", "CONTAINS_OP") or (step.opname == "BINARY_OP" and _word(step) in _CUTTING):
            found = [("", step)]
        elif step.opname.startswith("STORE_") and at:
            found = [(step.argval, steps[at - 1])] if step.argval else []
        elif step.opname in ("CALL", "CALL_KW"):
            found = [*_arguments(code, steps[:at], step, known)]
        for target, last in found:
            if not any(_within(draw, last) for draw in draws):
                yield target, last
            elif target == "" and any(_within(variable, last) for variable in variables):
                yield _DRAWN, last


def _in_fractions(steps: list[dis.Instruction], known: dict[str, Any]) -> Iterator[int]:
    """Yield the places of the numbers in each constant such as Fraction(1, 1000), which are no sizes."""
    for at, step in enumerate(steps):
        is_fraction = _word(step) in ("Fraction", "Rational") or known.get(_word(step)) is Fraction
        if is_fraction and [part.opname in _LITERALS for part in steps[at + 1 : at + 3]] == [True, True]:
            yield from (at + 1, at + 2)


def _arguments(
    code: CodeType, before: list[dis.Instruction], call: dis.Instruction, known: dict[str, Any]
) -> Iterator[tuple[Target, dis.Instruction]]:
    parts: list[dis.Instruction] = []
    keywords: tuple[str, ...] = ()
    if call.opname == "CALL_KW":
        before, keywords = before[:-1], before[-1].argval
    for step in takewhile(lambda step: _within(step, call), reversed(before)):
        if _span(step) != _span(call):
            parts += [] if any(_within(step, part) for part in parts) else [step]
        elif step.opname == "KW_NAMES":
            keywords = code.co_consts[step.arg or 0]
    if not parts:
        return
    head, *given = sorted(parts, key=_span)
    callee, position, count = _word(head), 0, len(given) - len(keywords)
    if callee in _CUTTING:
        yield "", call
    yield from zip(keywords, given[count:], strict=False)
    for step in given[:count]:
        yield (callee, position), step
        position += 1
        if isinstance(known.get(_word(step)), FunctionType) and _word(head) in ("exactly", "partial"):
            callee, position = _word(step), 0


def _word(step: dis.Instruction) -> str:
    return step.argval if isinstance(step.argval, str) else step.argrepr


def _span(step: dis.Instruction) -> tuple[Any, Any]:
    line, last_line, column, last_column = step.positions or ()  # type: ignore[misc]
    return (line, column), (last_line, last_column)


def _within(inner: dis.Instruction, outer: dis.Instruction) -> bool:
    return bool(_span(outer)[0] <= _span(inner)[0] and _span(inner)[1] <= _span(outer)[1])
