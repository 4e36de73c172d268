"""Exact square roots of numbers of any length."""

import math
from typing import Any

import sympy
from flint import fmpq

from chains._exact.convert import to_sympy

FACTORED_BITS = 200


def square_root(value: sympy.Expr) -> sympy.Expr:
    """sympy tries to factor the numbers under a root, which for long ones takes minutes."""
    if all(max(abs(n.p), n.q).bit_length() <= FACTORED_BITS for n in value.atoms(sympy.Rational)):
        return sympy.sqrt(value)
    if value.is_Rational:
        top, bottom = math.isqrt(value.p), math.isqrt(value.q)
        if (top**2, bottom**2) == (value.p, value.q):
            return to_sympy(fmpq(top, bottom))
    return _Root(value, sympy.S.Half)


class _Root(sympy.Pow):
    """A power that stays as it is written when it is unpickled or copied."""

    __slots__ = ()

    def __new__(cls, base: Any, exponent: Any, evaluate: Any = None) -> Any:
        if exponent is sympy.S.Half and base.is_Rational:
            return super().__new__(cls, base, exponent, evaluate=False)
        return sympy.Pow(base, exponent, evaluate=exponent is not sympy.S.Half)
