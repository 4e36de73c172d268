"""Run a user's function on the stand-in for a high level.

Python's operators reach the stand-in by themselves. `Fraction`, `range`, `math` and the like do not, so a copy of the
function is run in which those names know of it. A set or a dict looks a key up without showing what else it holds, so
each time the stand-in is hashed, it is compared with the keys of all the tables that the function can name.
"""

from __future__ import annotations

import builtins
import dis
import math
import numbers
import sys
import sysconfig
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache, partial
from itertools import pairwise
from types import BuiltinMethodType, CellType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import sympy

from analytic._deriving.unbounded.far import Far, Rising, Watch, first_far
from analytic._deriving.unbounded.levels import fields_of

_LIBRARIES = (*(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")), "<frozen")
_NAMING = ("LOAD", "BUILD_CONST_KEY_MAP", "BINARY_SUBSCR")
_STORING = {"BUILD_MAP", "MAP_ADD", "STORE_SUBSCR"}
_DECIDING = {"COMPARE_OP", "CONTAINS_OP", "BUILD_SLICE", "BINARY_SLICE"}
_ROUNDING = {"%", "//", "&", ">>", "%=", "//=", "min", "max", "minimum", "clip", "round", "divmod", "islice"}
_MISSES = (LookupError, StopIteration, GeneratorExit)
"""Real numbers raise these too. Any other error, even if it is caught, may come of the stand-in alone."""
MAX_SEARCHED = 100_000


def _range(*bounds: Any) -> list[Any]:
    return first_far(bounds).watch.indices(*(0, *bounds)[len(bounds) > 1 :])  # type: ignore[union-attr]


def _type(value: Far) -> type:
    return _aware(int)


def _unknown(function: Any, *arguments: Any) -> Far:
    return first_far(arguments).watch.unknown(function, *arguments)  # type: ignore[union-attr]


_FOR_STAND_INS: dict[Any, Callable[..., Any]] = {
    **dict.fromkeys((Fraction, sympy.Rational), lambda top, bottom=1: top / bottom),
    **dict.fromkeys((float, Decimal, sympy.Integer, sympy.S, sympy.sympify), lambda value: value),
    **{f: partial(Rising, f) for f in (math.sqrt, math.isqrt, math.log, math.log2, math.log10)},
    **{f: partial(_unknown, f) for f in (math.comb, math.perm, math.factorial, sympy.binomial, sympy.factorial)},
    int: math.trunc,
    range: _range,
    math.fabs: abs,
    math.pow: pow,
    type: _type,
    numbers.Integral: int,
    sympy.Min: min,
    sympy.Max: max,
}


class _Aware(type):
    """Its classes each stand for a type or a function, and differ from that only when they meet a stand-in."""

    real: Any

    def __call__(cls, *arguments: Any, **named: Any) -> Any:
        if first_far(arguments) is not None:
            return _FOR_STAND_INS[cls.real](*arguments, **named)
        result = cls.real(*arguments, **named)
        return _aware(result) if cls.real is type and result in _FOR_STAND_INS else result

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(1 if type(value) is Far else value, cls.real)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.real, name)


@cache
def _aware(real: Any) -> _Aware:
    return _Aware("Aware", (), {"real": staticmethod(real)})


@lru_cache(maxsize=256)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _nested(code: CodeType) -> list[CodeType]:
    return [code, *(inner for part in code.co_consts if isinstance(part, CodeType) for inner in _nested(part))]


def _without_set_displays(code: CodeType) -> CodeType:
    """`k in {a, b}` becomes `k in (a, b)`, which compares in the open."""
    raw, listed = bytearray(code.co_code), _instructions(code)
    for this, following in pairwise(listed):
        if (this.opname, following.opname) == ("BUILD_SET", "CONTAINS_OP"):
            raw[this.offset] = dis.opmap["BUILD_TUPLE"]
    constants = (_without_set_displays(part) if isinstance(part, CodeType) else part for part in code.co_consts)
    return code.replace(co_code=bytes(raw), co_consts=tuple(constants))


def _search(table: Any, method: str, *key: Any) -> Any:
    """Here the table of a bound method has a name."""
    return getattr(table, method)(*key)


class _View:
    """A module or an object, whose attributes are copied as they are read."""

    def __init__(self, real: Any, copy: Callable[[Any], Any]) -> None:
        self.__real, self.__copy = real, copy

    def __getattr__(self, name: str) -> Any:
        return self.__copy(getattr(self.__real, name))


class Watched:
    """A function of the state, for states that hold a stand-in. What it yields comes as a list."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._builtins = {name: self._copy(value) for name, value in vars(builtins).items() if name.isalpha()}
        self._builtins = vars(builtins) | self._builtins
        self._builtins["__import__"] = lambda *arguments: self._copy(__import__(*arguments))
        is_object = callable(function) and isinstance(getattr(function.__call__, "__func__", None), FunctionType)  # type: ignore[operator]
        self._function = self._copy(function.__call__ if is_object else function)  # type: ignore[operator]

    def _copy(self, value: Any) -> Any:
        if id(value) in self._copies:
            return self._copies[id(value)][1]
        if any(value is real for real in _FOR_STAND_INS):
            return _aware(value)
        if isinstance(value, ModuleType):
            return self._copies.setdefault(id(value), (value, _View(value, self._copy)))[1]
        if isinstance(value, MethodType):
            return MethodType(self._copy(value.__func__), value.__self__)
        if isinstance(value, BuiltinMethodType) and value.__name__ in ("__contains__", "get"):
            return partial(self._copy(_search), value.__self__, value.__name__)
        if isinstance(value, partial):
            return partial(self._copy(value.func), *map(self._copy, value.args), **value.keywords)
        if hasattr(type(value), "cache_info"):
            return self._copy(value.__wrapped__)
        if isinstance(value, FunctionType):
            return (
                value
                if value.__code__.co_filename.startswith(_LIBRARIES) and not _is_ours(value)
                else self._copied(value)
            )
        return value

    def _copied(self, function: FunctionType) -> FunctionType:
        code, scope = _without_set_displays(function.__code__), {"__builtins__": self._builtins}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = FunctionType(code, scope, None, None, cells)
        self._copies[id(function)] = function, copy
        copy.__defaults__ = tuple(map(self._copy, function.__defaults__ or ()))
        copy.__kwdefaults__ = function.__kwdefaults__
        names = {name for part in _nested(code) for name in part.co_names}
        scope.update({name: self._copy(function.__globals__[name]) for name in names & function.__globals__.keys()})
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                cell.cell_contents = self._copy(original.cell_contents)
        return copy

    def __call__(self, state: Hashable, watch: Watch) -> Any:
        ran: set[CodeType] = set()
        decided: set[tuple[CodeType, int]] = set()
        entry, loops, tracer = sys._getframe(), len(watch.loops), sys.gettrace()

        def trace(frame: FrameType, event: str, argument: Any) -> Any:
            if not _is_users(frame):
                return None
            ran.add(frame.f_code)
            if event == "exception" and not issubclass(argument[0], _MISSES):
                errors.append(argument[0])
            return trace

        errors: list[type] = []
        watch.on_hash = lambda key: _compare_with_keys(key, list(_frames(entry)))
        watch.on_comparison = lambda: decided.update((f.f_code, _current(f).offset) for f in _frames(entry))
        watch.is_users = _is_users
        sys.settrace(trace)
        try:
            result = self._function(state)
            result = list(result) if isinstance(result, Iterable) and not isinstance(result, Mapping | str) else result
        finally:
            sys.settrace(tracer)
            watch.on_hash = watch.on_comparison = watch.is_users = None
        if errors:
            watch.fail(f"catches a {errors[0].__name__} that the level causes")
        # A long loop was run once, so what it builds up stayed small, and any test of that went unseen.
        if len(watch.loops) > loops and any(
            _decides(code, i) and (code, i.offset) not in decided for code in ran for i in _instructions(code)
        ):
            watch.fail("tests or rounds something beside a loop that grows with the level")
        return result


def _is_ours(function: FunctionType) -> bool:
    return (function.__module__ or "").startswith(("chains.", "analytic."))


def _is_users(frame: FrameType) -> bool:
    """The methods that `dataclass` writes only pass their work on."""
    is_copy = isinstance(frame.f_builtins.get("range"), _Aware)
    is_library = frame.f_code.co_filename.startswith(_LIBRARIES) or frame.f_globals.get("__name__", "").startswith(
        ("chains.", "analytic.")
    )
    return is_copy or not (is_library or frame.f_code.co_name in ("__hash__", "__eq__"))


def _frames(entry: FrameType) -> Iterator[FrameType]:
    """The user's functions that are running, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame is not entry:
        if _is_users(frame):
            yield frame
        frame = frame.f_back


def _current(frame: FrameType) -> dis.Instruction:
    return next(i for i in reversed(_instructions(frame.f_code)) if i.offset <= frame.f_lasti)


def _decides(code: CodeType, instruction: dis.Instruction) -> bool:
    is_named = instruction.opname.startswith("LOAD") and instruction.opname != "LOAD_CONST"
    return instruction.opname in _DECIDING or (instruction.argval if is_named else instruction.argrepr) in _ROUNDING


def _compare_with_keys(key: Far, frames: list[FrameType]) -> None:
    if frames and _current(frames[0]).opname in _STORING:
        return
    if not frames or not _looks_in_a_named_table(frames[0]):
        key.watch.fail("looks the level up in a table that has no name")
    keys: list[Any] = []
    for frame in frames:
        code = frame.f_code
        scope = [*frame.f_locals.values(), *(frame.f_globals.get(name) for name in code.co_names)]
        keys += _keys(scope, code.co_names, key.watch)
        keys += _numbers([part for part in code.co_consts if isinstance(part, tuple | frozenset)])
    if keys and min(keys) <= key <= max(keys):
        key.watch.fail("looks up something that does not grow with the level")


def _looks_in_a_named_table(frame: FrameType) -> bool:
    """Whether no table is made, or handed over by a call, just where it is searched."""
    listed, current = _instructions(frame.f_code), _current(frame)
    if current.opname == "CONTAINS_OP":
        tables = [] if current.is_jump_target else [listed[listed.index(current) - 1]]
    elif current.opname == "BINARY_SUBSCR" or current.argrepr == "[]":
        # The table is the longest expression that starts where the lookup does.
        line, _, column, _ = whole = current.positions or (None,) * 4
        earlier = listed[: listed.index(current)]
        tables = [i for i in earlier if i.positions and i.positions != whole and i.positions[::2] == (line, column)][
            -1:
        ]
    else:
        makers = [i for i in listed if i.opname == "BUILD_SET" or i.argval in ("set", "frozenset")]
        searched = [before for before, this in pairwise(listed) if this.argval in ("get", "__contains__")]
        return not makers and all(i.opname.startswith(_NAMING) for i in searched)
    return any(i.opname.startswith(_NAMING) for i in tables)


def _keys(scope: list[Any], names: tuple[str, ...], watch: Watch) -> Iterator[Any]:
    """The numbers among the keys of the tables that can be reached by indexing, and by attributes of these names."""
    seen: set[int] = set()
    for value in scope:
        if id(value) in seen or isinstance(value, Far | numbers.Number | str | sympy.Basic | None):
            continue
        seen.add(id(value))
        if len(seen) > MAX_SEARCHED:
            watch.fail("can name too many tables")
        if isinstance(value, Set | Mapping):
            yield from _numbers(value)
        scope += value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
        for name in names:
            with suppress(Exception):  # A property is the user's code, and need not work here.
                scope.append(getattr(value, name))


def _numbers(keys: Any) -> Iterator[Any]:
    for key in keys:
        if isinstance(key, numbers.Real):
            yield from [key] if abs(key) != math.inf else ()
        elif isinstance(key, frozenset):
            yield from _numbers(key)
        elif None not in (fields := fields_of(key)):
            yield from _numbers(fields.values())
