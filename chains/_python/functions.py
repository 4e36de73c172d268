"""The values and the code that a function object holds."""

import builtins
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CellType, CodeType, FunctionType
from typing import Any


def closure_of(function: FunctionType) -> dict[str, Any]:
    """Return the variables that a function takes from enclosing ones, but for those that have no value yet."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def defaults_of(function: FunctionType) -> dict[str, Any]:
    """Return the default values of a function's parameters, by name."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    return dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False)) | (function.__kwdefaults__ or {})


def outer_value(function: FunctionType, name: str, missing: Any = None) -> Any:
    """Return the value of a name that is not local to the function, or `missing` if it has none."""
    if name in function.__code__.co_freevars:
        return closure_of(function).get(name, missing)
    return function.__globals__.get(name, vars(builtins).get(name, missing))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield the code, and that of every function that is defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def empty_copy(code: CodeType, namespace: dict[str, Any]) -> FunctionType:
    """Return a function with no values in its closure, so that it can be remembered before `fill_copy` meets it."""
    return FunctionType(code, namespace, None, None, tuple(CellType() for _ in code.co_freevars))


def fill_copy(copy: FunctionType, function: FunctionType, copied: Callable[[Any], Any]) -> FunctionType:
    """Give a copy what `copied` makes of the function's closure and defaults, and return it."""
    cells = dict(zip(copy.__code__.co_freevars, copy.__closure__ or (), strict=True))
    for name, value in closure_of(function).items():
        if name in cells:  # A copy of changed code may have no use for it.
            cells[name].cell_contents = copied(value)
    copy.__defaults__ = tuple(map(copied, function.__defaults__ or ()))
    copy.__kwdefaults__ = {name: copied(value) for name, value in (function.__kwdefaults__ or {}).items()}
    return copy
