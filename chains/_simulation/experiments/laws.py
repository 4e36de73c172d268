"""Values that are not drawn yet, and the sums of independent ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NoReturn

from flint import fmpq, fmpz_poly

from chains._simulation.experiments.ledger import CONVOLVED, LEDGER, NO_ORDER, OverBudget, Refined, Unsolved

ONE = fmpq(1)
WHOLE_NUMBERS = frozenset({int, bool})
MAX_GAP = 30
"""A law whose values are further apart than this, on average, is not worth a polynomial."""
BITS_A_UNIT = 500
SKIPPED = type("Skipped", (), {})()
"""The outcome of an item that the test of a comprehension leaves out."""

Outcomes = Collection[tuple[Any, fmpq]]


class Items(list):
    """A list that is never changed, and so can be a key."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))


@dataclass(frozen=True)
class Bag:
    """A list or an array whose order is not known. `origin` is the variable that could keep it."""

    items: tuple
    is_array: bool = False
    origin: str = field(default=NO_ORDER, compare=False)


class Undrawn:
    """A value that stands for a fresh draw, independent of all else, and so may be read only once.

    One that `is_partly_drawn` has been drawn as far as the game reads it, and may be read again.
    """

    __slots__ = ()

    @property
    def is_partly_drawn(self) -> bool:
        return False

    def outcomes(self, origin: str | None) -> Outcomes:
        """Return the values with their chances. With an `origin`, lists may be given as bags."""
        raise Unsolved

    def partly_drawn(self, name: str) -> Outcomes:
        """Return the outcomes for a variable, with no more detail than the game is known to read."""
        return self.outcomes(name)

    def __bool__(self) -> bool:
        raise Unsolved


class Law(Undrawn):
    """The chances of two or more outcomes, of which some may be pools."""

    __slots__ = ("_hash", "chances", "is_whole")

    def __init__(self, chances: dict[Any, fmpq]) -> None:
        self.chances, self.is_whole, self._hash = chances, WHOLE_NUMBERS.issuperset(map(type, chances)), 0
        for value in () if self.is_whole else chances:
            branches(value)

    def outcomes(self, origin: str | None) -> Outcomes:
        if self.is_whole:
            return self.chances.items()
        return [(value, p * q) for part, p in self.chances.items() for value, q in outcomes(part, origin)]

    def partly_drawn(self, name: str) -> Outcomes:
        if self.is_whole:
            return self.chances.items()
        return [(value, p * q) for part, p in self.chances.items() for value, q in partly_drawn(part, name)]

    def __eq__(self, other: object) -> bool:
        # True is equal to 1, but numpy adds its own booleans in another way.
        return type(other) is Law and self.chances == other.chances and self._kinds() == other._kinds()

    def _kinds(self) -> set[type]:
        return {*map(type, self.chances)}

    def __hash__(self) -> int:
        self._hash = self._hash or hash((frozenset(self.chances), int(max(self.chances.values()).p)))
        return self._hash


@dataclass(frozen=True, eq=False)
class Lump(Undrawn):
    """A drawn face of which only the class is known. It is the one of `values` that goes with the one of `faces`.

    What is done to it is done to every value. If the game could depend on which it is, the class is split.
    """

    faces: tuple
    values: tuple
    is_partly_drawn = True

    @staticmethod
    def of(faces: tuple, values: tuple) -> Any:
        if len(set(values)) == 1:
            return values[0]
        return LEDGER.get().interned.setdefault((Lump, faces, values), Lump(faces, values))

    def outcomes(self, origin: str | None) -> NoReturn:
        self._split(self.values)

    def mapped(self, function: Callable[[Any], Any]) -> Any:
        LEDGER.get().spend(len(self.values) // 4)
        results = {value: function(value) for value in dict.fromkeys(self.values)}
        values = tuple(map(results.__getitem__, self.values))
        kinds = [value if isinstance(value, Undrawn | Bag) or value is SKIPPED else None for value in values]
        if len(set(kinds)) > 1:
            self._split(kinds)
        return Lump.of(self.faces, values)

    def _split(self, marks: Iterable[Any]) -> NoReturn:
        classes = LEDGER.get().classes
        for face, mark in zip(self.faces, marks, strict=True):
            classes[face] = (*classes.get(face, ()), mark)
        raise Refined


FORKED = frozenset({Law, Lump})


def ordered(value: Any) -> Any:
    if type(value) is Bag:
        LEDGER.get().need_order(value.origin)
    return value


def is_drawn(value: Any) -> bool:
    return not isinstance(value, Undrawn) or value.is_partly_drawn


def outcomes(value: Any, origin: str | None = None) -> Outcomes:
    """Draw a value in full. Only with an `origin` may the outcomes be bags."""
    if isinstance(value, Undrawn):
        return value.outcomes(origin)
    return ((ordered(value) if origin is None else value, ONE),)


def partly_drawn(value: Any, name: str) -> Outcomes:
    return ((value, ONE),) if is_drawn(value) else value.partly_drawn(name)


def branches(value: Any) -> Outcomes:
    """Draw which of its outcomes a law or a lump takes, and leave pools undrawn."""
    if type(value) is Law:
        return value.chances.items()
    return value.outcomes(None) if type(value) is Lump else ((value, ONE),)


def mixture(parts: Iterable[tuple[Any, fmpq]]) -> Any:
    """Return the value that is each of these with its chance."""
    chances: dict[Any, fmpq] = {}
    ledger = LEDGER.get()
    for part, p in parts:
        if type(part) is Law:
            ledger.spend(len(part.chances))
            for value, q in part.chances.items():
                chances[value] = chances[value] + p * q if value in chances else p * q
        else:
            chances[part] = chances[part] + p if part in chances else p
    ledger.hold(len(chances))
    return Law(chances) if len(chances) > 1 else next(iter(chances))


def bind(value: Any, function: Callable[[Any], Any]) -> Any:
    """Apply a function, which may draw, to each branch of a value."""
    if type(value) is not Law:
        return value.mapped(function) if type(value) is Lump else function(value)
    LEDGER.get().spend(len(value.chances))
    return mixture((function(part), p) for part, p in value.chances.items())


def apply(function: Callable[..., Any], *values: Any) -> Any:
    """Apply a function, which may draw, to every outcome of independent values."""
    for place, value in enumerate(values):
        if type(value) is Lump:
            return value.mapped(lambda face: apply(function, *values[:place], face, *values[place + 1 :]))  # noqa: B023
        if isinstance(value, (Undrawn, Bag)):
            break
    else:
        return function(*values)
    laws = [outcomes(value) for value in values]
    LEDGER.get().spend(math.prod(map(len, laws)))
    return mixture(
        (function(*[value for value, _ in row]), math.prod([p for _, p in row], start=ONE)) for row in product(*laws)
    )


def require(value: Any, condition: bool) -> Any:
    if not condition:
        raise Unsolved
    return value


def is_whole(value: Any) -> bool:
    return value.is_whole if type(value) is Law else type(value) in WHOLE_NUMBERS


def whole_weights(law: Outcomes) -> tuple[dict[Any, int], int]:
    """Return the chances as whole numbers, and their sum."""
    total = math.lcm(*{int(p.q) for _, p in law})
    weights: dict[Any, int] = {}
    for value, p in law:
        weights[value] = weights.get(value, 0) + int(p.p) * (total // int(p.q))
    return weights, total


def from_polynomial(weights: fmpz_poly, least: int, step: int = 1) -> Any:
    """Return the law in which `least + k * step` has the weight of the kth power."""
    total = weights(1)
    chances = {least + k * step: fmpq(weight, total) for k, weight in enumerate(weights.coeffs()) if weight}
    return Law(chances) if len(chances) > 1 else next(iter(chances))


def convolved(terms: Iterable[tuple[Any, int]]) -> Any:
    """Return the sum of independent whole numbers, each of which is drawn so many times."""
    ledger, least, dice = LEDGER.get(), 0, []
    for value, count in terms:
        least += count * (low := min(value.chances) if type(value) is Law else value)
        if type(value) is Law and count:
            dice.append((*whole_weights([(face - low, p) for face, p in value.chances.items()]), count))
    if not dice:
        return least
    step = math.gcd(*(face for weights, _, _ in dice for face in weights))
    if sum(max(weights) for weights, _, _ in dice) > step * MAX_GAP * sum(len(weights) for weights, _, _ in dice):
        return _added_in_turn(dice, least)
    length = 1 + sum(count * max(weights) // step for weights, _, count in dice)
    bits = sum(count * (total - 1).bit_length() for _, total, count in dice)
    sizes = [len(weights) * count for weights, _, count in dice]
    if sum(count for _, _, count in dice) > 1:
        ledger.save(
            max(min(length, max(sizes)), length // 2) * (sum(sizes) - max(len(weights) for weights, _, _ in dice)),
            CONVOLVED,
        )
    ledger.hold(length)
    if ledger.is_thrifty and length * bits > BITS_A_UNIT * ledger.most_work / 10:
        raise OverBudget  # The machine finds the mean of a long sum sooner than its law can be written out.
    ledger.spend(length * (1 + bits // BITS_A_UNIT))
    polynomial = fmpz_poly([1])
    for weights, _, count in dice:
        polynomial *= fmpz_poly([weights.get(face, 0) for face in range(0, max(weights) + 1, step)]) ** count
    return from_polynomial(polynomial, least, step)


def _added_in_turn(dice: list[tuple[dict[int, int], int, int]], total: Any) -> Any:
    for weights, ways, count in dice:
        die = Law({face: fmpq(weight, ways) for face, weight in weights.items()})
        for _ in range(count):
            total = apply(int.__add__, total, die)
    return total
