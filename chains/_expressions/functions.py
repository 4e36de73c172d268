"""The names of the functions and constants that a text may use, and the tree that each stands for."""

from collections.abc import Callable
from functools import partial

from flint import fmpq

from chains._base.errors import ChainError
from chains._expressions.tree import ONE, Expr, Number, call


def _harmonic(n: Expr, order: Expr = ONE) -> Expr:
    if not isinstance(order, Number) or order.value not in range(1, 21):
        raise ChainError("the order of a harmonic number is a whole number from 1 to 20")
    return call("harmonic", n) if order == ONE else call("harmonic", n, order)


def _logarithm(value: Expr, base: Expr | None = None) -> Expr:
    return call("ln", value) if base is None else call("ln", value) / call("ln", base)


FUNCTIONS: dict[str, tuple[Callable[..., Expr], int, int]] = {
    "floor": (partial(call, "floor"), 1, 1),
    **dict.fromkeys(("ceil", "ceiling"), (partial(call, "ceil"), 1, 1)),
    **dict.fromkeys(("abs", "Abs"), (partial(call, "abs"), 1, 1)),
    **dict.fromkeys(("min", "Min"), (partial(call, "min"), 2, 20)),
    **dict.fromkeys(("max", "Max"), (partial(call, "max"), 2, 20)),
    **dict.fromkeys(("binomial", "binom", "comb", "C"), (partial(call, "binomial"), 2, 2)),
    **dict.fromkeys(("harmonic", "H"), (_harmonic, 1, 2)),
    **dict.fromkeys(("fibonacci", "F"), (partial(call, "fibonacci"), 1, 1)),
    **dict.fromkeys(("lucas", "L"), (partial(call, "lucas"), 1, 1)),
    **dict.fromkeys(("ln", "log"), (_logarithm, 1, 2)),
    "factorial": (partial(call, "factorial"), 1, 1),
    "sqrt": (lambda value: value ** Number(fmpq(1, 2)), 1, 1),
    "exp": (lambda value: call("e") ** value, 1, 1),
}
"""Each with its least and greatest number of arguments."""
CONSTANTS = {"pi": call("pi"), "e": call("e"), "gamma": call("gamma"), "EulerGamma": call("gamma")}
