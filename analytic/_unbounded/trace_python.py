"""Run a user's function on the stand-in for a high level, and look for decisions that the stand-in does not see.

A set or a dict looks a key up without showing what else it holds, so each time the stand-in is hashed, it is compared
with the keys of all the tables that the function can name. A loop that grows with the level is run only once, so its
code must hold no test of what it builds up.
"""

from __future__ import annotations

import dis
import math
import numbers
import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from types import CodeType, FrameType, FunctionType
from typing import Any

import sympy

from analytic._quantity.landmarks import Landmarks
from analytic._unbounded.asymptotic import Asymptotic, Trace
from analytic._unbounded.aware_copy import Copier, instructions, is_copy, original
from analytic._unbounded.levels import fields_of, parts_of, with_part
from chains._python.origins import Origin, is_users, origin

_STORING = {"BUILD_MAP", "MAP_ADD", "STORE_SUBSCR"}
_DECIDING = {"COMPARE_OP", "CONTAINS_OP", "BUILD_SLICE", "BINARY_SLICE"}
_ROUNDING = {"%", "//", "&", ">>", "%=", "//=", "min", "max", "minimum", "clip", "round", "divmod", "islice"}
_SMOOTH = {
    *("range", "enumerate", "len", "sum", "list", "tuple", "dict", "defaultdict", "Counter", "items", "keys", "values"),
    *("get", "setdefault", "append", "extend", "Fraction", "Rational", "comb", "binomial", "factorial"),
    *("array", "zeros", "convolve", "expand", "Poly", "all_coeffs", "prod", "_sorted"),
}
"""These names do the same with large numbers as with small ones. Any other function may hide a comparison."""
_UNSMOOTH_OPERATORS = {"|", "|=", "^", "^=", "&=", ">>="}
_MISSES = (LookupError, StopIteration, GeneratorExit)
"""Real numbers raise these too. Any other error, even if it is caught, may come of the stand-in alone."""
MAX_SEARCHED = 100_000


class TracedFunction:
    """A function of the state, for states that hold a stand-in. What it yields comes as a list."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._original, self._copier = function, Copier()
        is_object = callable(function) and isinstance(getattr(function.__call__, "__func__", None), FunctionType)  # type: ignore[operator]
        self._function = self._copier.copy(function.__call__ if is_object else function)  # type: ignore[operator]

    @cached_property
    def _mentioned(self) -> set[int]:
        return {int(number) for number in Landmarks.of(self._original).numbers if number.is_Integer}

    def __call__(self, state: Hashable, trace: Trace) -> Any:
        for axis, part in parts_of(state).items():  # A tuple that remembers its hash would be looked up unseen.
            state = with_part(state, axis, part) if type(part) is Asymptotic else state
        ran: dict[CodeType, dict[str, Any]] = {}
        held: list[Any] = []
        hashed: list[Asymptotic] = []
        decided: set[tuple[CodeType, int]] = set()
        entry, loops, tracer = sys._getframe(), len(trace.loops), sys.gettrace()

        def on_event(frame: FrameType, event: str, argument: Any) -> Any:
            if not _is_users(frame):
                return None
            ran[frame.f_code] = frame.f_globals
            if event == "exception" and not issubclass(argument[0], _MISSES):
                deeds.append(f"catches a {argument[0].__name__} that the level causes")
            elif event == "call" and not is_copy(frame) and {"type", "int"} <= set(frame.f_code.co_names):
                deeds.append("asks for the type of a number in a method")
            elif event == "return":
                held.extend([argument, *_scope(frame)])
            return on_event

        def on_hash(key: Asymptotic) -> None:
            hashed.append(key)
            _look_up(key, list(_frames(entry, _may_hold_tables)))

        deeds: list[str] = []
        self._copier.sorted_items.clear()
        trace.on_hash = on_hash
        trace.on_comparison = lambda: decided.update((f.f_code, _current(f).offset) for f in _frames(entry, _is_users))
        trace.is_users = _is_users
        sys.settrace(on_event)
        try:
            result = self._function(state)
            result = list(result) if isinstance(result, Iterable) and not isinstance(result, Mapping | str) else result
        finally:
            sys.settrace(tracer)
            trace.on_hash = trace.on_comparison = trace.is_users = None
        if deeds:
            trace.fail(deeds[0])
        if not hashed and len(trace.loops) == loops:
            return result
        # A table may have been made by one function and searched by another.
        held += [part for code in ran for part in code.co_consts if isinstance(part, frozenset)]
        tables = list(_tables(held, {name for code in ran for name in code.co_names if name[:2] != "__"}, trace))
        keys = _keys(tables)
        for key in hashed:
            _compare(key, keys)
        if len(trace.loops) > loops:
            # A long loop was run once, so what it builds up stayed small, and any test or lookup of that went unseen.
            if any(_decides(i) and (code, i.offset) not in decided for code in ran for i in instructions(code)):
                trace.fail("tests or rounds something beside a loop that grows with the level")
            keys += _numbers(self._copier.sorted_items)
            trace.settled = max([trace.settled, *map(math.ceil, keys), *map(len, tables)])
            if _may_decide_unseen(ran, held, decided):  # Then any number within its reach may be a cap.
                sizes = [*self._mentioned - _only_in_fractions(ran), *(value for value in held if type(value) is int)]
                trace.settled = max([trace.settled, *map(abs, sizes)])
        return result


def _is_users(frame: FrameType) -> bool:
    """Tell whether a frame runs the game's code. The methods that `dataclass` writes only pass their work on."""
    is_written = is_users(frame.f_globals.get("__name__")) and frame.f_code.co_name not in ("__hash__", "__eq__")
    return is_written or is_copy(frame)


def _may_hold_tables(frame: FrameType) -> bool:
    """Tell whether a frame is the game's or a package's, whose containers are searched in its own code."""
    return _is_users(frame) or origin(frame.f_globals.get("__name__")) is Origin.INSTALLED


def _frames(entry: FrameType, is_wanted: Callable[[FrameType], bool]) -> Iterator[FrameType]:
    """Yield the wanted frames of the functions that are running, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame is not entry:
        if is_wanted(frame):
            yield frame
        frame = frame.f_back


def _current(frame: FrameType) -> dis.Instruction:
    return next(i for i in reversed(instructions(frame.f_code)) if i.offset <= frame.f_lasti)


def _is_subscript(instruction: dis.Instruction) -> bool:
    """Tell whether an instruction is a subscript, which Python 3.14 spells as an operator."""
    return instruction.opname == "BINARY_SUBSCR" or (instruction.opname, instruction.argrepr) == ("BINARY_OP", "[]")


def _names_a_table(instruction: dis.Instruction) -> bool:
    return instruction.opname.startswith(("LOAD", "BUILD_CONST_KEY_MAP")) or _is_subscript(instruction)


def _decides(instruction: dis.Instruction) -> bool:
    if isinstance(instruction.argval, slice):  # Python 3.14 keeps a slice as a constant.
        return True
    is_named = instruction.opname.startswith("LOAD") and instruction.opname != "LOAD_CONST"
    return instruction.opname in _DECIDING or (instruction.argval if is_named else instruction.argrepr) in _ROUNDING


def _may_decide_unseen(
    ran: Mapping[CodeType, Mapping[str, Any]], held: list[Any], decided: set[tuple[CodeType, int]]
) -> bool:
    """Tell whether the code may test a number without an operator that compares, as `sorted` and `if left:` do."""
    followed = _SMOOTH | {code.co_name for code in ran}
    for code, namespace in ran.items():
        if any(name not in namespace for name in set(code.co_names) - followed):  # The others are among the `held`.
            return True
        for before, step in pairwise(instructions(code)):
            is_test = step.opname.endswith(("_TRUE", "_FALSE", "_OR_POP", "UNARY_NOT"))
            if is_test and decided.isdisjoint({(code, before.offset), (code, step.offset)}):
                return True
            if step.argrepr in _UNSMOOTH_OPERATORS:
                return True
    functions = (original(value) for value in held if callable(value))
    return any(getattr(function, "__name__", None) not in followed for function in functions)


def _only_in_fractions(ran: Mapping[CodeType, Mapping[str, Any]]) -> set[int]:
    """Return the whole numbers that the code writes only in constants such as Fraction(333, 1000)."""
    inside, outside = set[int](), set[int]()
    for code, namespace in ran.items():
        steps = [step for step in instructions(code) if step.opname != "PUSH_NULL"]
        written = {at for at, step in enumerate(steps) if step.opname.startswith(("LOAD_CONST", "LOAD_SMALL_INT"))}
        for at, step in enumerate(steps):
            is_fraction = step.opname == "LOAD_GLOBAL" and original(namespace.get(step.argval)) is Fraction
            if is_fraction and {at + 1, at + 2} <= written:
                inside.update(part.argval for part in steps[at + 1 : at + 3])
                written -= {at + 1, at + 2}
        outside.update(_numbers([steps[at].argval for at in written]))
    return inside - outside


def _scope(frame: FrameType) -> list[Any]:
    return [*frame.f_locals.values(), *(frame.f_globals.get(name) for name in frame.f_code.co_names)]


def _look_up(key: Asymptotic, frames: list[FrameType]) -> None:
    if frames and _current(frames[0]).opname in _STORING:
        return
    if not frames or not _looks_in_a_named_table(frames[0]):
        key.trace.fail("looks the level up in a table that has no name")
    for frame in frames:
        written = [part for part in frame.f_code.co_consts if isinstance(part, tuple | frozenset)]
        _compare(key, [*_keys(_tables(_scope(frame), frame.f_code.co_names, key.trace)), *_numbers(written)])


def _compare(key: Asymptotic, keys: list[Any]) -> None:
    if keys and min(keys) <= key <= max(keys):
        key.trace.fail("looks up something that does not grow with the level")


def _looks_in_a_named_table(frame: FrameType) -> bool:
    """Tell whether no table is made, or handed over by a call, just where it is searched."""
    listed, current = instructions(frame.f_code), _current(frame)
    if current.opname == "CONTAINS_OP":
        tables = [] if current.is_jump_target else [listed[listed.index(current) - 1]]
    elif _is_subscript(current):
        # The table is the longest expression that starts where the lookup does.
        line, _, column, _ = whole = current.positions or (None,) * 4
        earlier = listed[: listed.index(current)]
        tables = [i for i in earlier if i.positions and i.positions != whole and i.positions[::2] == (line, column)][
            -1:
        ]
    else:
        makers = [i for i in listed if i.opname == "BUILD_SET" or i.argval in ("set", "frozenset", "hash")]
        searched = [before for before, this in pairwise(listed) if this.argval in ("get", "__contains__")]
        return not makers and all(map(_names_a_table, searched))
    return any(map(_names_a_table, tables))


def _keys(tables: Iterable[Any]) -> list[Any]:
    return [key for table in tables if isinstance(table, Set | Mapping) for key in _numbers(table)]


def _tables(scope: list[Any], names: Collection[str], trace: Trace) -> Iterator[Any]:
    """Yield the tables that can be reached from a scope by indexing, and by attributes of these names."""
    seen: set[int] = set()
    for value in scope:
        if id(value) in seen or isinstance(value, Asymptotic | numbers.Number | str | sympy.Basic | None):
            continue
        seen.add(id(value))
        if len(seen) > MAX_SEARCHED:
            trace.fail("can name too many tables")
        if isinstance(value, Set | Mapping | list | tuple):
            yield value
        scope += value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
        for name in names:
            with suppress(Exception):  # A property is the user's code, and need not work here.
                part = getattr(value, name)
                if isinstance(part, Set | Mapping) or part is getattr(value, name):  # Fresh objects have no end.
                    scope.append(part)


def _numbers(keys: Any) -> Iterator[Any]:
    for key in keys:
        if isinstance(key, numbers.Real):
            yield from [key] if abs(key) != math.inf else ()
        elif isinstance(key, frozenset):
            yield from _numbers(key)
        elif None not in (fields := fields_of(key)):
            yield from _numbers(fields.values())
