"""Python's operators, on values that may be undrawn."""

from __future__ import annotations

import ast
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import Any

from flint import fmpq

from chains._simulation.experiments.laws import (
    ONE,
    WHOLE_NUMBERS,
    Bag,
    Items,
    Law,
    Undrawn,
    apply,
    bind,
    convolved,
    is_whole,
    mixture,
    ordered,
    whole_weights,
)
from chains._simulation.experiments.ledger import CONVOLVED, LEDGER, Unsolved
from chains._simulation.experiments.pools import MAX_ITEMS, SKIPPED, Pool, SortedPool, pool_of, sliced
from chains._simulation.values.exact_floats import ExactFloat, scalar

NUMBERS = frozenset({int, bool, Fraction, ExactFloat})
SEQUENCES = frozenset({Items, tuple, str, range})
LISTS = frozenset({Items, Bag, Pool, SortedPool})
ITEMS_A_UNIT = 10
MAX_NUMBER = 2**62
"""Below this, numpy's integers behave as Python's do."""

Operator = Callable[[Any, Any], Any]
ARITHMETIC: dict[type, Operator] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
COMPARISONS: dict[type, Operator] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Unit(Undrawn):
    """A draw of `random()`, which can only be compared with a threshold."""


UNIT = Unit()


@dataclass(frozen=True)
class ScaledUnit(Undrawn):
    """A draw of `random()` times a positive whole number, which can only be rounded down."""

    scale: int


@dataclass(frozen=True, eq=False)
class Table:
    """A dict or a set, which is looked up and has no order."""

    entries: Mapping[Any, Any]
    kind: type

    def __eq__(self, other: object) -> bool:
        raise Unsolved  # The game compares collections that hold tables. A key is found by its identity.

    __hash__ = object.__hash__


def is_array(value: Any) -> bool:
    return type(value) in (Bag, Pool, SortedPool) and value.is_array


def truth(value: Any) -> Any:
    if type(value) in NUMBERS or type(value) in SEQUENCES or value is None:
        return bool(value)
    if type(value) is Law:
        return bind(value, truth)
    if type(value) not in LISTS or is_array(value):
        raise Unsolved
    return apply(bool, size(value))


def size(value: Any) -> Any:
    if type(value) is Pool:
        return convolved((bind(item, lambda face: int(face is not SKIPPED)), count) for item, count in value.runs)
    if type(value) is SortedPool:
        return len(value.ranks)
    return len(value.items if type(value) is Bag else value.entries if type(value) is Table else value)


def as_pool(value: Any) -> Pool:
    """Return the items that a loop over a value meets. A sorted pool must have been drawn."""
    if type(value) is Pool:
        return value
    if type(value) is Table:
        value = Bag(tuple(value.entries))
    if type(value) is Bag:
        return Pool(tuple((item, 1) for item in value.items), value.is_array, value)
    if type(value) not in SEQUENCES or len(value) > MAX_ITEMS:
        raise Unsolved
    return Pool(tuple((item, 1) for item in value))


def with_items(value: Any, function: Callable[[Any], Any]) -> Any:
    """Apply a function to each branch of a collection. A sorted pool is drawn, since its items are not independent."""
    if type(value) is SortedPool:
        value = mixture(value.outcomes(""))
    return bind(value, lambda part: with_items(part, function) if type(part) is SortedPool else function(part))


def each(collection: Any, function: Callable[[Any], Any]) -> Any:
    """Return the collection of what a function, which may draw, makes of each item."""

    def mapped(item: Any) -> Any:
        return bind(item, lambda face: face if face is SKIPPED else function(face))

    return with_items(collection, lambda part: as_pool(part).mapped(mapped))


def arithmetic(operation: Operator, left: Any, right: Any) -> Any:
    if type(left) in NUMBERS and type(right) in NUMBERS:
        return _number(operation, left, right)
    if type(left) is type(right) is Law and left.is_whole and right.is_whole and operation in _SIGNS:
        LEDGER.get().doubts_numpy |= all(bool in map(type, side.chances) for side in (left, right))
        signed = right if _SIGNS[operation] > 0 else Law({-value: p for value, p in right.chances.items()})
        return convolved([(left, 1), (signed, 1)])
    if operation is operator.add and type(left) in LISTS and type(right) is Law and _holds_single_items(right):
        right = pool_of([(bind(right, lambda part: as_pool(part).runs[0][0] if part != [] else SKIPPED), 1)])
    if type(left) is Law:
        return bind(left, lambda part: arithmetic(operation, part, right))
    if type(right) is Law:
        return bind(right, lambda part: arithmetic(operation, left, part))
    scale = right if left is UNIT else left if right is UNIT else None
    if operation is operator.mul and type(scale) is int and scale > 0:
        return ScaledUnit(scale)
    if is_array(left) and type(right) in WHOLE_NUMBERS:
        return each(left, lambda item: _number(operation, item, right))
    if is_array(left) or is_array(right):
        raise Unsolved
    if operation is operator.add and type(left) in LISTS and type(right) in LISTS:
        return with_items(left, lambda first: with_items(right, lambda second: _joined(first, second)))
    return apply(lambda first, second: _sequence(operation, first, second), left, right)


_SIGNS = {operator.add: 1, operator.sub: -1}


def _holds_single_items(law: Law) -> bool:
    return all(
        (type(part) is Items and len(part) <= 1) or (type(part) is Pool and part == Pool(((part.runs[0][0], 1),)))
        for part in law.chances
    )


def _joined(first: Any, second: Any) -> Any:
    first, second = as_pool(first), as_pool(second)
    LEDGER.get().spend(len(first.runs) // 4)
    return pool_of(first.runs + second.runs, unordered=first.unordered or second.unordered)


def _number(operation: Operator, left: Any, right: Any) -> Any:
    if type(left) is type(right) is bool:
        LEDGER.get().doubts_numpy = True
    if operation is operator.pow and not (type(right) is int and 0 <= right < 64):
        raise Unsolved
    result = operation(left, right)
    if type(result) is float and type(left) in WHOLE_NUMBERS and type(right) in WHOLE_NUMBERS:
        return ExactFloat(result, Fraction(left, right))
    if (
        type(result) not in NUMBERS
        or not -MAX_NUMBER < (result if type(result) is int else _height(result)) < MAX_NUMBER
    ):
        raise Unsolved
    return result


def _height(number: Any) -> int:
    return max(map(abs, getattr(number, "exact", number).as_integer_ratio()))


def _sequence(operation: Operator, left: Any, right: Any) -> Any:
    if operation is operator.add and type(left) is type(right) and type(left) in (str, tuple):
        LEDGER.get().spend((len(left) + len(right)) // ITEMS_A_UNIT)
        return left + right
    if operation is operator.mul and type(left) in (Items, tuple, str) and len(left) * right <= MAX_ITEMS:
        LEDGER.get().spend(len(left) * max(right, 0) // ITEMS_A_UNIT)
        return type(left)(left * right)
    raise Unsolved


def compared(operation: Operator, left: Any, right: Any) -> Any:
    if type(left) in NUMBERS and type(right) in NUMBERS:
        return operation(left, right)
    if type(left) is type(right) is Law and is_whole(left) and is_whole(right):
        return _contest(operation, left, right)
    if type(left) is Law:
        return bind(left, lambda part: compared(operation, part, right))
    if type(right) is Law:
        return bind(right, lambda part: compared(operation, left, part))
    if left is UNIT or right is UNIT:
        threshold = right if left is UNIT else left
        if type(threshold) not in NUMBERS or operation in (operator.eq, operator.ne):
            raise Unsolved
        below = min(max(fmpq(scalar(threshold + 0, "a threshold")), fmpq(0)), ONE)
        answer = operation(0, 1) if left is UNIT else operation(1, 0)
        return mixture((value, p) for value, p in ((answer, below), (not answer, ONE - below)) if p)
    if is_array(left) and type(right) in NUMBERS:
        return each(left, lambda item: compared(operation, item, right))
    return apply(lambda first, second: operation(plain(first), plain(second)), left, right)


def _contest(operation: Operator, left: Law, right: Law) -> Any:
    """Compare two numbers by the running totals of one law, and not pair by pair."""
    ledger = LEDGER.get()
    ledger.save(len(left.chances) * len(right.chances) - len(left.chances) - len(right.chances), CONVOLVED)
    ledger.spend(len(left.chances) + len(right.chances))
    (mine, my_total), (theirs, total) = whole_weights(left.chances.items()), whole_weights(right.chances.items())
    values = sorted(theirs)
    below = [0, *accumulate(theirs[value] for value in values)]
    more = sum(weight * below[bisect_left(values, value)] for value, weight in mine.items())
    less = sum(weight * (total - below[bisect_right(values, value)]) for value, weight in mine.items())
    ways = {1: more, -1: less, 0: my_total * total - more - less}
    return mixture((operation(sign, 0), fmpq(count, my_total * total)) for sign, count in ways.items() if count)


def plain(value: Any) -> Any:
    """Return a value that may be compared, or put in a collection."""
    if type(ordered(value)) in NUMBERS or type(value) in SEQUENCES or value is None:
        if type(value) in (Items, tuple) and LEDGER.get().has_numpy:
            LEDGER.get().doubts_numpy = True  # One of numpy's numbers is compared with a list item by item.
        return value
    raise Unsolved


def contains(item: Any, collection: Any) -> Any:
    if type(collection) is Law:
        return bind(collection, lambda part: contains(item, part))
    if type(collection) is Table:
        return apply(lambda key: key_of(key) in collection.entries, item)
    if type(collection) in SEQUENCES:
        return apply(lambda sought: plain(sought) in collection, item)
    return apply(bool, count_in(collection, item))


def key_of(value: Any) -> Any:
    """Return a value that Python can hash."""
    if type(value) is tuple:
        return tuple(map(key_of, value))
    if type(value) is Items:
        raise Unsolved
    return plain(value)


def count_in(collection: Any, item: Any) -> Any:
    return apply(lambda sought: total_of(each(collection, lambda face: compared(operator.eq, face, sought))), item)


def total_of(collection: Any) -> Any:
    if type(collection) is Law:
        return bind(collection, total_of)
    if type(collection) is SortedPool:
        return with_items(collection, total_of) if (total := collection.total()) is None else total
    if type(collection) in (Items, tuple, Bag):
        items = collection.items if type(collection) is Bag else collection
        if WHOLE_NUMBERS.issuperset(map(type, items)):
            return sum(items)
    terms = [
        (item if is_whole(item) else bind(item, lambda face: 0 if face is SKIPPED else face), count)
        for item, count in as_pool(collection).runs
    ]
    if not all(is_whole(item) for item, _ in terms):
        raise Unsolved
    return convolved(terms)


def item_of(collection: Any, index: Any) -> Any:
    if type(collection) is Law:
        return bind(collection, lambda part: item_of(part, index))
    if isinstance(index, Undrawn):
        return apply(lambda key: item_of(collection, key), index)
    if type(collection) is Table and collection.kind is not set:
        return collection.entries[key_of(index)]
    if is_array(collection) and type(index) is not int:
        raise Unsolved
    if type(collection) is SortedPool:
        return collection.item(operator.index(index))
    if type(collection) is Pool and collection.unordered is None and not collection.has_gaps:
        return [item for item, count in collection.runs for _ in range(count)][operator.index(index)]
    return apply(lambda items: items[operator.index(index)], collection)


def slice_of(collection: Any, part: slice) -> Any:
    if type(collection) is Law:
        return bind(collection, lambda branch: slice_of(branch, part))
    if type(collection) is SortedPool:
        return sliced(collection, part)
    if type(collection) is Pool and collection.unordered is None and not collection.has_gaps:
        items = [(item, 1) for item, count in collection.runs for _ in range(count)]
        return pool_of(items[part], collection.is_array)
    return apply(lambda items: Items(items[part]) if type(items) is Items else items[part], collection)
