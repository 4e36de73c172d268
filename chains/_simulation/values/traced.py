"""An int that writes down what is done with it, as lines of Python."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn

from chains._simulation.values.context import COMPARISONS, StandIn, restart

MAX_LINES = 600


class Tape:
    """The lines that work out each traced int, and the guards that return None if a test comes out otherwise."""

    def __init__(self) -> None:
        self.lines: dict[str, str] = {}
        self.constants: dict[str, Any] = {}

    def name(self, value: Any) -> str:
        """Return the name that the lines know a value by."""
        if type(value) is Traced:
            return value._name
        if type(value) is int and value.bit_length() < 64:
            return f"({value})"
        self.constants[name := f"k{id(value)}"] = value
        return name

    def is_full(self) -> bool:
        return len(self.lines) > MAX_LINES

    def computed(self, code: str, value: int) -> Traced:
        name = self.lines.setdefault(code, f"t{len(self.lines)} = {code}").partition(" ")[0]
        return Traced(self, name, value)

    def guarded(self, test: str, holds: bool) -> bool:
        self.lines.setdefault(test, f"if {'not ' if holds else ''}{test}: return None")
        return holds


class Traced(StandIn):
    """Nothing can be learnt of the value without a guard, so the moves are the same for all that pass the guards."""

    __slots__ = ("_name", "_tape", "_value")

    def __init__(self, tape: Tape, name: str, value: int) -> None:
        self._tape, self._name, self._value = tape, name, value

    def _unsupported(self) -> NoReturn:
        restart()

    def __bool__(self) -> bool:
        return self != 0

    def __neg__(self: Any) -> Traced:
        return self * -1

    def __abs__(self: Any) -> Traced:
        return -self if self < 0 else self

    def __index__(self) -> int:
        self._tape.guarded(f"{self._name} == {self._tape.name(self._value)}", True)
        return self._value

    def __hash__(self) -> int:
        return hash(self.__index__())


def untraced(value: Any) -> Any:
    """Return the int that a value stands for, with no guard, or else the value itself."""
    return value._value if type(value) is Traced else value


def _operator(sign: str, operation: Callable[[Any, Any], Any], is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: Traced, other: Any) -> Any:
        if type(other) not in (int, bool, Traced) or self._tape.is_full():
            self._unsupported()
        left, right = (other, self) if is_reflected else (self, other)
        # A divisor could be 0 in another state, and a product of two variables could outgrow the memory.
        if sign in ("//", "%") or (sign == "*" and type(left) is type(right)):
            right = operator.index(right)
        tape, value = self._tape, operation(untraced(left), untraced(right))
        code = f"{tape.name(left)} {sign} {tape.name(right)}"
        return tape.guarded(code, value) if type(value) is bool else tape.computed(code, value)

    return method


for _name, _sign in {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "mod": "%"}.items():
    setattr(Traced, f"__{_name}__", _operator(_sign, getattr(operator, _name)))
    setattr(Traced, f"__r{_name}__", _operator(_sign, getattr(operator, _name), is_reflected=True))
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    setattr(Traced, f"__{_name}__", _operator(_sign, COMPARISONS[_name]))
