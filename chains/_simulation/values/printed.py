"""What a game prints. It is worked out only as far as it may raise or change something, so that the states stay few.

The value of a number matters there only if it is a divisor or an index. For any other, a 1 of its type will do.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Rational, Real
from typing import Any

import numpy as np

from chains._simulation.values.buckets import Buckets
from chains._simulation.values.cards import Card, face
from chains._simulation.values.column_readers import adds_keys, item_of
from chains._simulation.values.context import MACHINE, StandIn, Unusable
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.dict_columns import DictColumn
from chains._simulation.values.functions import Generator
from chains._simulation.values.history import History, length
from chains._simulation.values.tokens import Token
from chains._simulation.values.traced import Traced

UNREAD = Unusable("what is printed cannot be worked out without changing the game. Store it in a variable first")
"""This stands for a part of what is printed that was not worked out."""
_ONE = type("int", (int,), {"__format__": lambda self, style: format(1.0 if "." in style else 1, style)})(1)
"""The specimen of a whole number. It stands for a counter too, which may be a float. Errors call it an int."""


def _specimen(value: Any) -> Any:
    """Return a plain value that raises the same errors of type, or UNREAD if there is none."""
    if type(value) is tuple:
        parts = tuple(map(_specimen, value))
        return UNREAD if any(part is UNREAD for part in parts) else parts
    if type(value) in (int, bool, HiddenCount, Traced):
        return 1.0 if type(value) is HiddenCount and value._roundings else _ONE
    return 1.0 if isinstance(value, float) else value if type(value) is str or value is None else UNREAD


def glance(operation: Callable[..., Any], *operands: Any) -> Any:
    """Call a function on specimens of its operands."""
    specimens, has_base = _specimen(operands), operation is int and len(operands) > 1
    return UNREAD if specimens is UNREAD or has_base else operation(*specimens)


def glance_by(operation: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """Carry out an operator, which a class of the user's may define."""
    is_own = type(left) in MACHINE.get().world.classes and right is not UNREAD
    return operation(left, face(right)) if is_own else glance(operation, left, right)


def glance_at(owner: Any, key: Any) -> Any:
    """Work out an item that is only printed or, if it is hidden, make sure that there is one."""
    key = face(key)
    if owner is UNREAD:
        return UNREAD
    if adds_keys(owner) or type(owner) in (Buckets, *MACHINE.get().world.classes) or type(key) is HiddenCount:
        return item_of(owner, key)
    if type(owner) is History and type(key) in (int, Traced) and length(owner) <= max(key, -key - 1):
        raise IndexError("index out of range")
    if type(owner) is DictColumn and owner._kind is dict and key not in owner:
        raise KeyError("a key that is printed")
    if type(key) is Token and type(owner) in (list, tuple, str, dict):
        key._looked_up(owner, lambda table, value: table[value] is UNREAD)
    parts = (key.start, key.stop, key.step) if type(key) is slice else key if type(key) is tuple else (key,)
    is_hidden = any(isinstance(part, StandIn | Card) and type(part) is not Traced for part in (owner, *parts))
    return UNREAD if is_hidden else owner[key]


def glance_in(owner: Any, name: str) -> Any:
    """Work out an attribute that is only printed."""
    return UNREAD if isinstance(owner, StandIn | Card | str) else getattr(owner, name)


def check_divisor(top: Any, bottom: Any) -> None:
    """Raise an error if Python cannot divide by this. Of a counter, only whether it is 0 goes into the state."""
    value = face(bottom)
    if isinstance(top, str | np.generic | np.ndarray) or isinstance(value, np.generic):
        return
    if type(value) is HiddenCount:
        numbers = [value._constant, *(coefficient for _, _, coefficient in value._terms)]
        if all(isinstance(number, Rational) for number in numbers):
            scale = math.lcm(*(number.denominator for number in numbers))
            terms = tuple((number, counting, int(c * scale)) for number, counting, c in value._terms)
            value = HiddenCount(terms, int(value._constant * scale), 0)
    if isinstance(value, Real | HiddenCount | Traced | Token) and value == 0:
        raise ZeroDivisionError("division by zero")


def spread(items: Any) -> None:
    """Use up a generator that is printed with a star."""
    if type(items) is Generator:
        list(items)
