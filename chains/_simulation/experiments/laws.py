"""Values that are not drawn yet, and the sums of independent ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from flint import fmpq, fmpz_poly

from chains._simulation.experiments.ledger import CONVOLVED, LEDGER, NeedsOrder, OverBudget, Unsolved

ONE = fmpq(1)
WHOLE_NUMBERS = frozenset({int, bool})
MAX_GAP = 30
"""A law whose values are further apart than this, on average, is not worth a polynomial."""
BITS_A_UNIT = 500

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
    origin: str | None = field(default=None, compare=False)


class Undrawn:
    """A value that stands for a fresh draw, independent of all else."""

    __slots__ = ()

    def outcomes(self, origin: str | None) -> Outcomes:
        """Return the values with their chances. With an `origin`, lists may be given as bags."""
        raise Unsolved


class Law(Undrawn):
    """The chances of two or more outcomes, of which some may be pools."""

    __slots__ = ("chances", "is_whole")

    def __init__(self, chances: dict[Any, fmpq]) -> None:
        self.chances, self.is_whole = chances, WHOLE_NUMBERS.issuperset(map(type, chances))

    def outcomes(self, origin: str | None) -> Outcomes:
        if self.is_whole:
            return self.chances.items()
        return [(value, p * q) for part, p in self.chances.items() for value, q in outcomes(part, origin)]


def ordered(value: Any) -> Any:
    if type(value) is Bag:
        raise NeedsOrder(value.origin)
    return value


def outcomes(value: Any, origin: str | None = None) -> Outcomes:
    """Draw a value in full. Only with an `origin` may the outcomes be bags."""
    if isinstance(value, Undrawn):
        return value.outcomes(origin)
    return ((ordered(value) if origin is None else value, ONE),)


def branches(value: Any) -> Outcomes:
    """Draw which of its outcomes a law takes, and leave pools undrawn."""
    return value.chances.items() if type(value) is Law else ((value, ONE),)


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
        return function(value)
    LEDGER.get().spend(len(value.chances))
    return mixture((function(part), p) for part, p in value.chances.items())


def apply(function: Callable[..., Any], *values: Any) -> Any:
    """Apply a function, which may draw, to every outcome of independent values."""
    for value in values:
        if isinstance(value, Undrawn | Bag):
            break
    else:
        return function(*values)
    laws = [outcomes(value) for value in values]
    LEDGER.get().spend(math.prod(map(len, laws)))
    return mixture(
        (function(*[value for value, _ in row]), math.prod([p for _, p in row], start=ONE)) for row in product(*laws)
    )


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
        ledger.save(min(length, max(sizes)) * (sum(sizes) - max(len(weights) for weights, _, _ in dice)), CONVOLVED)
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
