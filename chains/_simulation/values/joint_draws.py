"""Draws that the game uses only together, as in `(month, day)`. They are made as one draw of a tuple."""

from __future__ import annotations

import math
from collections.abc import Hashable
from functools import lru_cache
from itertools import product
from typing import Any, NoReturn

from chains._simulation.values.context import MACHINE, StandIn
from chains._simulation.values.domains import JOINT, DistinctValues, Domain, Values
from chains._simulation.values.tokens import Token

MAX_TUPLES = 100_000


class Coordinate(StandIn):
    """A draw that is not made until it is put in a tuple. It then has a `_place` in that, and `_joint` holds it."""

    __slots__ = ("_domain", "_joint", "_place", "_values")

    def __init__(self, domain: Domain, values: Values) -> None:
        self._domain, self._values = domain, values
        self._joint: list[Any] | None = None
        self._place: Hashable = None

    def _unsupported(self) -> NoReturn:
        self._domain.join(False)


def tuple_of(*parts: Any) -> Any:
    """Answer `(a, b)`."""
    if type(parts[0]) is not Coordinate and type(parts[0]) is not Token:
        return parts
    if not {Coordinate, Token}.issuperset(map(type, parts)):
        return parts
    if tokens := [part for part in parts if type(part) is Token]:
        if all(not token._census.columns and token._census.domain.is_joint is None for token in tokens):
            tokens[0]._census.domain.join(True)
        return parts
    first, places = parts[0], [(k, len(parts)) for k in range(len(parts))]
    if all(part._joint is None for part in parts) and math.prod(len(part._values) for part in parts) <= MAX_TUPLES:
        machine = MACHINE.get()
        census, values = machine.census(_product(*(p._values for p in parts)), JOINT, JOINT) or first._unsupported()
        joint, machine.is_due = [census.value(census.draw(None), values)], True
        for part, place in zip(parts, places, strict=True):
            part._joint, part._place = joint, place
    is_whole = all(part._joint is first._joint for part in parts) and [part._place for part in parts] == places
    return first._joint[0] if is_whole and first._joint else first._unsupported()


@lru_cache(8)
def _product(*sides: Values) -> DistinctValues:
    return DistinctValues(product(*sides))
