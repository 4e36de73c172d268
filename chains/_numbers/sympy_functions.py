"""The class in sympy of each function in the table, and the way back."""

from functools import cache
from typing import Any

import sympy

from chains._base.errors import Undefined
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.functions import FUNCTIONS, Function


class Remainder(sympy.Function):
    """Python's a % b. Unlike sympy's Mod, it is left as written until both are numbers."""

    nargs = 2

    @classmethod
    def eval(cls, a: sympy.Expr, b: sympy.Expr) -> sympy.Expr | None:
        return (a - b * sympy.floor(a / b) if b != 0 else sympy.nan) if a.is_number and b.is_number else None


class _Opaque(sympy.Function):
    """A function that sympy lacks. It is left as written until its arguments are rational numbers."""

    @classmethod
    def eval(cls, *arguments: sympy.Expr) -> sympy.Expr | None:
        row = FUNCTIONS[cls.__name__]
        if row.exact is None or not all(argument.is_Rational for argument in arguments):
            return None
        try:
            return to_sympy(row.value(*map(to_scalar, arguments)))
        except Undefined:
            return sympy.nan


def _class_of(row: Function) -> Any:
    if row.name == "mod":
        return Remainder
    return getattr(sympy, row.sympy_name) if row.sympy_name else type(row.name, (_Opaque,), {"__module__": __name__})


SYMPY_CLASSES = {name: _class_of(row) for name, row in FUNCTIONS.items()}
COUNTING_CLASSES = tuple(SYMPY_CLASSES[name] for name, row in FUNCTIONS.items() if row.is_counting)
"""The functions of whole numbers, whose values grow long."""


def __getattr__(name: str) -> Any:
    """Let pickle find the classes that are made here."""
    if name not in SYMPY_CLASSES:
        raise AttributeError(name)
    return SYMPY_CLASSES[name]


def function_of(expr: Any) -> Function | None:
    """Return the row of the function that is outermost in a sympy expression, if there is one."""
    kind: type = type(expr)
    return _row_of(kind)


@cache
def _row_of(kind: type) -> Function | None:
    return next((FUNCTIONS[name] for name, known in SYMPY_CLASSES.items() if issubclass(kind, known)), None)
