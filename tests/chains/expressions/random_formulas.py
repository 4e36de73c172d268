"""Random formulas as text, each with a Python function that owes nothing to the notation."""

import math
import operator
from fractions import Fraction

BINARY = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "({} / {})": operator.truediv,
    "({} % {})": operator.mod,
    "({} // {})": operator.floordiv,
    "min({}, {})": min,
    "max({}, {})": max,
    "C(floor({}), floor({}))": lambda a, b: math.comb(math.floor(a), math.floor(b)) if min(a, b) >= 0 else 0,
    "({})^(floor({}) % 4 - 1)": lambda a, b: a ** (math.floor(b) % 4 - 1),
}
UNARY = {"(-{})": operator.neg, "abs({})": abs, "ceil({})": math.ceil, "0^(floor({})^2)": lambda a: 0 <= a < 1}
RELATIONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">": operator.gt}


def number(rng, depth, names):
    """A random text, and the Python function that it means."""
    kind = rng.random()
    if depth == 0 or kind < 0.1:
        leaf = rng.choice([*names, *names, 0, 1, 2, 3])
        return str(leaf), lambda at: Fraction(at.get(leaf, leaf))
    (a, f), (b, g) = (number(rng, depth - 1, names) for _ in range(2))
    if kind < 0.6:
        form, function = rng.choice([*BINARY.items()])
        return form.format(a, b), lambda at: Fraction(function(f(at), g(at)))
    if kind < 0.7:
        form, function = rng.choice([*UNARY.items()])
        return form.format(a), lambda at: Fraction(function(f(at)))
    if kind < 0.87:
        test, holds = condition(rng, depth - 1, names)
        return f"({a} if {test} else {b})", lambda at: f(at) if holds(at) else g(at)
    index, high = rng.choice("jk"), rng.choice("nm")
    term, h = number(rng, depth - 1, [*names, index])
    return f"sum({term}, {index}, 0, {high})", lambda at: sum(
        (h(at | {index: i}) for i in range(at[high] + 1)), Fraction(0)
    )


def condition(rng, depth, names):
    if depth and rng.random() < 0.3:
        (a, f), (b, g) = (condition(rng, depth - 1, names) for _ in range(2))
        if rng.random() < 0.5:
            return f"({a} and not {b})", lambda at: f(at) and not g(at)
        return f"({a} or {b})", lambda at: f(at) or g(at)
    (a, f), (b, g) = (number(rng, depth, names) for _ in range(2))
    sign, relation = rng.choice([*RELATIONS.items()])
    return f"{a} {sign} {b}", lambda at: relation(f(at), g(at))
