"""How values reach the machine that runs them, and how they stop it."""

import operator
from collections.abc import Callable
from contextvars import ContextVar
from numbers import Number
from typing import Any, NoReturn

from sympy import Expr

MACHINE: ContextVar[Any] = ContextVar("machine")
Steering = Callable[[Any], int]
"""Given the machine that follows a game of CPython's, it finds the option of a fork from the `fates` of a stand-in."""


class Refusal(BaseException):
    """The function cannot be made exact. Its own `except Exception` must not catch this."""


class Oversize(Refusal):
    """A limit was passed."""


class Restart(BaseException):
    """Something that was left out of the state is needed. The plan has been changed, and exploring begins again."""


def refuse(reason: str) -> NoReturn:
    raise Refusal(reason)


def restart() -> NoReturn:
    MACHINE.get().plan.is_stale = True  # in case compiled code swallows the exception
    raise Restart


def note_comparison(left: Any, right: Any) -> None:
    """Note that the game takes two values to differ, as sympy does, though a symbol's value may make them equal."""
    sides = (left, right)
    is_symbolic = any(isinstance(side, Expr) and side.free_symbols for side in sides)
    if is_symbolic and all(isinstance(side, Expr | Number) for side in sides) and left != right:
        routine, block = (machine := MACHINE.get()).place()
        machine.signs.assume_unequal(left, right, routine.blocks[block].line)


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    n: getattr(operator, n) for n in ("eq", "ne", "lt", "le", "gt", "ge")
}
ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    name: getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
}
_BINARY = (*ARITHMETIC, "divmod", "matmul", "and", "or", "xor", "lshift", "rshift")
_OTHERS = (
    *("bool", "hash", "index", "int", "float", "round", "floor", "ceil", "trunc", "neg", "pos", "abs", "invert"),
    *("len", "iter", "reversed", "contains", "getitem", "setitem", "delitem", "call", "str", "repr", "format"),
    *("copy", "deepcopy"),
)


class StandIn:
    """A stand-in for a value. Every operation that a subclass does not define goes to `_unsupported`."""

    __slots__ = ()
    __array_ufunc__ = None  # numpy then leaves its operators to us

    def _unsupported(self) -> NoReturn:
        raise NotImplementedError

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        """Return the result of a library function that has this among its arguments."""
        self._unsupported()

    def _only(self, *kinds: type) -> None:
        """Go on only if this stands for a collection of one of these kinds."""
        if self._kind not in kinds:
            self._unsupported()

    def _is_in(self, group: Any) -> bool:
        return self in group

    def __getattr__(self, name: str) -> Any:
        self._unsupported()


for _name in (*COMPARISONS, *_BINARY, *(f"r{name}" for name in _BINARY), *_OTHERS):
    setattr(StandIn, f"__{_name}__", lambda self, *args, **kwargs: self._unsupported())


class Unusable(StandIn):
    """Something that may be named and passed on, but not used."""

    __slots__ = ("_reason",)

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def _unsupported(self) -> NoReturn:
        refuse(self._reason)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools such as doctest look for these on whatever a module holds
            raise AttributeError(name)
        return self._unsupported()


UNSET = Unusable("a variable is read before it has a value")
