"""The gamma function, at the whole and half numbers where it is a factorial or a multiple of the root of pi."""

import sympy
from flint import fmpq

from chains._base.errors import ChainError
from chains._expressions.to_sympy import as_sympy, folded
from chains._expressions.tree import Expr, If, Number, call

_HALF = Number(fmpq(1, 2))


def gamma_function(x: Expr) -> Expr:
    value = as_sympy(x)
    if _is_whole(value):
        return call("factorial", folded(x - 1))
    if not _is_whole(2 * value):
        raise ChainError("Gamma is read only at whole and half numbers, as in Gamma(n + 1/2)")
    m = folded(x - _HALF)
    at_half = call("factorial", folded(2 * m)) * call("pi") ** _HALF / (Number(4) ** m * call("factorial", m))
    if _is_whole(value - sympy.S.Half):
        return at_half
    return If(call("mod", x, 1).equals(0), call("factorial", x - 1), at_half)


def _is_whole(value: sympy.Expr) -> bool:
    """Tell whether the expression is an integer for all whole values of its symbols."""
    return bool(value.xreplace({symbol: sympy.Dummy(integer=True) for symbol in value.free_symbols}).is_integer)
