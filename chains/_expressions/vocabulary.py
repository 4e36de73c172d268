"""The names of the functions and constants that a text may use, and the tree that each stands for."""

from collections.abc import Callable
from functools import partial

from flint import fmpq

from chains._base.errors import ChainError
from chains._expressions.tree import ONE, Expr, Number, call
from chains._numbers.functions import FUNCTIONS


def _harmonic(n: Expr, order: Expr = ONE) -> Expr:
    if not isinstance(order, Number) or order.value not in range(1, 21):
        raise ChainError("the order of a harmonic number is a whole number from 1 to 20")
    return call("harmonic", n) if order == ONE else call("harmonic", n, order)


def _logarithm(value: Expr, base: Expr | None = None) -> Expr:
    return call("ln", value) if base is None else call("ln", value) / call("ln", base)


Reading = tuple[Callable[..., Expr], int, int]
"""What builds the tree, and the least and the greatest number of arguments."""

_BUILT_SPECIALLY: dict[str, Reading] = {"harmonic": (_harmonic, 1, 2), "ln": (_logarithm, 1, 2)}
FUNCTION_WORDS: dict[str, Reading] = {
    **{
        word: _BUILT_SPECIALLY.get(name, (partial(call, name), *row.arity))
        for name, row in FUNCTIONS.items()
        for word in row.spellings
    },
    "sqrt": (lambda value: value ** Number(fmpq(1, 2)), 1, 1),
    "exp": (lambda value: call("e") ** value, 1, 1),
}
CONSTANTS = {"pi": call("pi"), "e": call("e"), "gamma": call("gamma"), "EulerGamma": call("gamma")}
