"""Copy a user's function so that the libraries it calls know of the stand-in for a high level.

Python's operators reach the stand-in by themselves. `Fraction`, `range`, `math` and the like do not, so in the copy
those names stand for functions that do.
"""

from __future__ import annotations

import builtins
import dis
import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache, partial
from itertools import pairwise
from types import BuiltinMethodType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import sympy

from analytic._unbounded.asymptotic import Asymptotic, Rising, first_asymptotic
from chains._python.functions import empty_copy, fill_copy, nested_code
from chains._python.origins import Origin, origin


def _range(*bounds: Any) -> list[Any]:
    return first_asymptotic(bounds).trace.indices(*(0, *bounds)[len(bounds) > 1 :])  # type: ignore[union-attr]


def _type(value: Asymptotic) -> type:
    return _aware(int)


def _unknown(function: Any, *arguments: Any) -> Asymptotic:
    return first_asymptotic(arguments).trace.unknown(function, *arguments)  # type: ignore[union-attr]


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
    sympy.Min: min,
    sympy.Max: max,
}


class _Aware(type):
    """A metaclass whose classes stand for a type or a function, and differ from it only on a stand-in."""

    real: Any

    def __call__(cls, *arguments: Any, **named: Any) -> Any:
        if first_asymptotic(arguments) is not None:
            return _FOR_STAND_INS[cls.real](*arguments, **named)
        result = cls.real(*arguments, **named)
        return _aware(result) if cls.real is type and result in _FOR_STAND_INS else result

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(1 if type(value) is Asymptotic else value, cls.real)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.real, name)


@cache
def _aware(real: Any) -> _Aware:
    return _Aware("Aware", (), {"real": staticmethod(real)})


@lru_cache(maxsize=256)
def instructions(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _without_set_displays(code: CodeType) -> CodeType:
    """Rewrite `k in {a, b}` as `k in (a, b)`, which compares in the open."""
    raw, listed = bytearray(code.co_code), instructions(code)
    for this, following in pairwise(listed):
        if (this.opname, following.opname) == ("BUILD_SET", "CONTAINS_OP"):
            raw[this.offset] = dis.opmap["BUILD_TUPLE"]
    constants = (_without_set_displays(part) if isinstance(part, CodeType) else part for part in code.co_consts)
    return code.replace(co_code=bytes(raw), co_consts=tuple(constants))


def _search(table: Any, method: str, *key: Any) -> Any:
    """Call a bound method of a table, in a frame where that table has a name."""
    return getattr(table, method)(*key)


class _View:
    """A module or an object, whose attributes are copied as they are read."""

    def __init__(self, real: Any, copy: Callable[[Any], Any]) -> None:
        self.__real, self.__copy = real, copy

    def __getattr__(self, name: str) -> Any:
        return self.__copy(getattr(self.__real, name))


class Copier:
    """A copier copies functions, and the functions and modules that they name, once each.

    `sorted_items` gathers what the copies give to `sorted`, which compares plain numbers unseen.
    """

    def __init__(self) -> None:
        self.sorted_items: list[Any] = []
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._builtins = {name: self.copy(value) for name, value in vars(builtins).items() if name.isalpha()}
        self._builtins = vars(builtins) | self._builtins
        self._builtins["__import__"] = lambda *arguments: self.copy(__import__(*arguments))

    def copy(self, value: Any) -> Any:
        if id(value) in self._copies:
            return self._copies[id(value)][1]
        if any(value is real for real in _FOR_STAND_INS):
            return _aware(value)
        if isinstance(value, ModuleType):
            return self._copies.setdefault(id(value), (value, _View(value, self.copy)))[1]
        if isinstance(value, MethodType):
            return MethodType(self.copy(value.__func__), value.__self__)
        if isinstance(value, BuiltinMethodType) and value.__name__ in ("__contains__", "get"):
            return partial(self.copy(_search), value.__self__, value.__name__)
        if isinstance(value, partial):
            return partial(self.copy(value.func), *map(self.copy, value.args), **value.keywords)
        if hasattr(type(value), "cache_info"):
            return self.copy(value.__wrapped__)
        if isinstance(value, FunctionType):
            is_installed = origin(value.__globals__.get("__name__")) in (Origin.STANDARD, Origin.INSTALLED)
            return value if is_installed else self._copied(value)
        return value

    def _sorted(self, items: Iterable[Any], **named: Any) -> list[Any]:
        self.sorted_items += (result := sorted(items, **named))
        return result

    def _copied(self, function: FunctionType) -> FunctionType:
        code, scope = _without_set_displays(function.__code__), {"__builtins__": self._builtins, "sorted": self._sorted}
        self._copies[id(function)] = function, (copy := empty_copy(code, scope))
        names = {name for part in nested_code(code) for name in part.co_names}
        scope.update({name: self.copy(function.__globals__[name]) for name in names & function.__globals__.keys()})
        return fill_copy(copy, function, self.copy)


def is_copy(frame: FrameType) -> bool:
    return isinstance(frame.f_builtins.get("range"), _Aware)


def original(value: Any) -> Any:
    """Return the library's type or function that a value stands for, or else the value itself."""
    return value.real if type(value) is _Aware else value
