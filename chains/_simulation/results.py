"""What a simulation returns, as the names of its endings."""

import enum
from collections import deque
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._simulation.values.cards import face
from chains._simulation.values.context import Refusal, StandIn, refuse
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.exact_floats import fraction


class Counted(enum.Enum):
    """The mark that stands in a result for a number that is charged as a cost along the way."""

    COST = "counted"

    def __repr__(self) -> str:
        return "counted"


WHOLE = Counted.COST
"""The key of the result itself, beside those of its parts."""
WATCHER: ContextVar[Callable[[Any], None]] = ContextVar("watcher", default=lambda result: None)
"""This is shown each result as it was returned, since a label leaves out how floats were rounded."""


class Fields(tuple):
    """A returned dict, as its (key, value) pairs."""

    __slots__ = ()

    def __repr__(self) -> str:
        return repr(dict(self))


def label_of(value: Any, tallies: list[HiddenCount] | None, depth: int = 0) -> Hashable:
    """Return a result as the name of an ending. Counters at its top two levels go to `tallies`.

    With no `tallies`, it is a result that CPython gave, and its floats are left as they are.
    """
    value = face(value)
    if type(value) is HiddenCount and depth < 2 and tallies is not None:
        tallies.append(value)
        return Counted.COST
    if isinstance(value, StandIn):
        value._unsupported()
    if isinstance(value, np.generic) and not isinstance(value, float):
        value = value.item()
    if isinstance(value, sympy.Rational):
        value = Fraction(value.p, value.q)
    if value is None or isinstance(value, int | str | sympy.Expr | enum.Enum):
        return value
    if isinstance(value, float) and tallies is None:
        return float(value)
    if isinstance(value, float | Fraction):
        exact = fraction(value)
        if exact is None:
            refuse(f"the result {float(value)!r} stands for no simple fraction. Return exact numbers")
        return int(exact) if exact.denominator == 1 else exact
    if isinstance(value, tuple | list | deque | np.ndarray):
        return tuple(label_of(item, tallies, depth + 1) for item in value)
    if isinstance(value, set | frozenset):
        return frozenset(label_of(item, tallies, 2) for item in value)
    if isinstance(value, dict):
        pairs = sorted(((label_of(key, tallies, 2), item) for key, item in value.items()), key=lambda p: repr(p[0]))
        return Fields((key, label_of(item, tallies, depth + 1)) for key, item in pairs)
    raise Refusal(f"the result is a {type(value).__name__}. Return a number, a string, or a tuple of them")


def ending_of(result: Any, tallies: list[HiddenCount]) -> Hashable:
    """Return the label of what a game has returned."""
    label = label_of(result, tallies)
    WATCHER.get()(result)
    return label


def parts_of(label: Hashable) -> dict[Hashable, Hashable]:
    """Return a result and its top-level items, by key."""
    if isinstance(label, Fields):
        return {WHOLE: label, **dict(label)}
    return {WHOLE: label, **(dict(enumerate(label)) if isinstance(label, tuple) else {})}


def is_number(label: Hashable) -> bool:
    return label is Counted.COST or isinstance(label, int | Fraction | sympy.Expr)


def part_of(label: Hashable, key: Hashable) -> Hashable:
    parts = parts_of(label)
    if key not in parts:
        raise ChainError(f"The result {quoted(label)} has no part {quoted(key)}.")
    return parts[key]


def asked_label(value: Any) -> Hashable:
    try:
        return label_of(value, [])
    except Refusal as refusal:
        raise ChainError(f"{quoted(value)} cannot be asked about: {refusal}.") from None


def counted_values(label: Hashable, sought: Hashable) -> dict[Hashable, Hashable] | None:
    """Return what each counter in the label must be for it to equal the one sought, or None if it cannot."""
    mine, theirs = parts_of(label), parts_of(sought)
    values = {key: theirs.get(key) for key, part in mine.items() if part is Counted.COST}
    if not values:
        return {} if label == sought else None
    others = [key for key in mine if key is not WHOLE and key not in values]
    fits = mine.keys() == theirs.keys() and all(mine[key] == theirs[key] for key in others)
    return values if fits and all(map(is_number, values.values())) else None


def cost_name(key: Hashable) -> str:
    return "result" if key is WHOLE else f"result[{key!r}]"
