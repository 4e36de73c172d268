"""Python's operators, on values that may be undrawn."""

from __future__ import annotations

import ast
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate
from typing import Any

from flint import fmpq

from chains._simulation.experiments.decks import Deck
from chains._simulation.experiments.laws import (
    FORKED,
    SKIPPED,
    WHOLE_NUMBERS,
    Bag,
    Items,
    Law,
    Lump,
    Undrawn,
    apply,
    bind,
    branches,
    convolved,
    is_drawn,
    is_whole,
    mixture,
    ordered,
    require,
    whole_weights,
)
from chains._simulation.experiments.ledger import CONVOLVED, LEDGER, NO_ORDER, UNNAMED, Unsolved
from chains._simulation.experiments.pools import MAX_ITEMS, Hand, Pool, pool_of
from chains._simulation.experiments.tables import Members, Table
from chains._simulation.experiments.uniforms import Uniform
from chains._simulation.experiments.waits import Wait
from chains._simulation.values.exact_floats import ExactFloat

NUMBERS = frozenset({int, bool, Fraction, ExactFloat})
SEQUENCES = frozenset({Items, tuple, str, range})
LISTS = frozenset({Items, Bag, Pool, Hand})
PLAIN = NUMBERS | SEQUENCES | {Members, type(None)}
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
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
}
COMPARISONS: dict[type, Operator] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def is_array(value: Any) -> bool:
    return type(value) in (Bag, Pool, Hand) and value.is_array


def is_matrix(value: Any) -> bool:
    return type(value) is Pool and value.is_array and is_array(value.runs[0][0])


def truth(value: Any) -> Any:
    if type(value) in PLAIN:
        return bool(value)
    if type(value) in FORKED:
        return bind(value, truth)
    return apply(bool, size(require(value, not is_array(value))))


def size(value: Any) -> Any:
    if type(value) in (Pool, Hand) and value.has_gaps:
        return total_of(each(value, lambda face: 1))
    if type(value) in (Pool, Hand):
        return len(value.ranks) if type(value) is Hand else sum(count for _, count in value.runs)
    return len(value.items if type(value) is Bag else value.entries if isinstance(value, Table) else value)


def as_pool(value: Any) -> Pool:
    """Return the items that a loop over a value meets. A hand must have been drawn."""
    if type(value) is Pool:
        return value
    if type(value) is Bag:
        return Pool(tuple([(item, 1) for item in value.items]), value.is_array, value.origin)
    if isinstance(value, Table):
        return Pool(tuple([(key, 1) for key in value.entries]), origin=value.origin)
    require(None, (type(value) in SEQUENCES or type(value) is Members) and len(value) <= MAX_ITEMS)
    return Pool(tuple([(item, 1) for item in value]), origin=NO_ORDER if type(value) is Members else None)


def as_list(items: Any) -> Any:
    if type(items) in (Pool, Hand, Bag):
        return replace(items, is_array=False) if items.is_array else items
    return Items(items) if type(items) in (Items, tuple) else as_pool(items).mapped(lambda item: item)


def with_items(value: Any, function: Callable[[Any], Any]) -> Any:
    """Apply a function to each branch of a collection. A hand is drawn, since its items are not independent."""
    if type(value) is Hand:
        return mixture((function(items), p) for items, p in value.partly_drawn(UNNAMED))
    return bind(value, lambda part: with_items(part, function) if type(part) is Hand else function(part))


def each(collection: Any, function: Callable[[Any], Any]) -> Any:
    """Return the collection of what a function, which may draw, makes of each item."""

    def of_face(face: Any) -> Any:
        return face if face is SKIPPED else function(face)

    def of_items(items: Any) -> Any:
        LEDGER.get().spend(len((pool := as_pool(items)).runs))
        return pool.mapped(lambda item: bind(item, of_face))

    def of_branch(items: Any) -> Any:
        if type(items) is not Hand:
            return of_items(items)
        LEDGER.get().spend(len(items.faces))
        faces = [bind(face, of_face) for face, _ in items.faces]
        if any(isinstance(face, Undrawn | Bag) and type(face) is not Lump for face in faces):
            return with_items(items, of_items)
        return items.with_faces(faces)

    return bind(collection, of_branch)


def paired(function: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    """Return the array of what a function makes of the items of two flat arrays, place by place."""
    for array in (first, second):
        require(None, type(array) is Pool and array.is_array and array.origin is None)
        require(None, not (is_matrix(array) or array.has_gaps))
    LEDGER.get().spend(size(first))
    pairs = zip(first.listed(), second.listed(), strict=True)
    return pool_of([(function(*pair), 1) for pair in pairs], is_array=True)


def arithmetic(operation: Operator, left: Any, right: Any) -> Any:
    if type(left) in NUMBERS and type(right) in NUMBERS:
        return _number(operation, left, right)
    if type(left) is type(right) is Law and left.is_whole and right.is_whole and operation in _SIGNS:
        LEDGER.get().doubts_numpy |= all(bool in map(type, side.chances) for side in (left, right))
        signed = right if _SIGNS[operation] > 0 else Law({-value: p for value, p in right.chances.items()})
        return convolved([(left, 1), (signed, 1)])
    if operation is operator.add and type(left) in LISTS and type(right) is Law and _holds_single_items(right):
        right = pool_of([(bind(right, lambda part: as_pool(part).runs[0][0] if part != [] else SKIPPED), 1)])
    if type(left) in FORKED:
        return bind(left, lambda part: arithmetic(operation, part, right))
    if type(right) in FORKED:
        return bind(right, partial(arithmetic, operation, left))
    if operation is operator.add and Wait in (type(left), type(right)):
        return left.plus(right) if type(left) is Wait else right.plus(left)
    if operation is operator.mul and Uniform in (type(left), type(right)):
        return left.scaled(right) if type(left) is Uniform else right.scaled(left)
    if is_array(left) and type(right) in WHOLE_NUMBERS:
        return each(left, lambda item: arithmetic(operation, item, right))
    if is_array(left) or is_array(right):
        return paired(partial(arithmetic, operation), left, right)
    if operation is operator.add and type(left) in LISTS and type(right) in LISTS:
        return with_items(left, lambda first: with_items(right, lambda second: _joined(first, second)))
    return apply(partial(_collection, operation), left, right)


_SIGNS = {operator.add: 1, operator.sub: -1}


def _holds_single_items(law: Law) -> bool:
    return all(
        (type(part) is Items and len(part) <= 1) or (type(part) is Pool and part == Pool(((part.runs[0][0], 1),)))
        for part in law.chances
    )


def _joined(first: Any, second: Any) -> Any:
    first, second = as_pool(first), as_pool(second)
    LEDGER.get().spend(len(first.runs) // 4)
    return pool_of(first.runs + second.runs, origin=second.origin if first.origin is None else first.origin)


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


def _collection(operation: Operator, left: Any, right: Any) -> Any:
    if type(left) is type(right) is Members:
        LEDGER.get().spend((len(left) + len(right)) // ITEMS_A_UNIT)
        return Members(operation(left, right))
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
    if type(left) in FORKED:
        return bind(left, lambda part: compared(operation, part, right))
    if type(right) in FORKED:
        return bind(right, partial(compared, operation, left))
    if type(left) is Uniform and type(right) in NUMBERS:
        return left.compared(operation, right)
    if type(right) is Uniform and type(left) in NUMBERS:
        return right.compared(lambda draw, threshold: operation(threshold, draw), left)
    if is_array(left) and type(right) in NUMBERS:
        return each(left, lambda item: compared(operation, item, right))
    if is_array(left):
        return paired(partial(compared, operation), left, right)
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
    if type(ordered(value)) in PLAIN:
        if type(value) in (Items, tuple):
            ledger = LEDGER.get()
            ledger.doubts_numpy |= ledger.has_numpy  # One of numpy's numbers is compared with a list item by item.
            return without_waits(value)
        return value
    raise Unsolved


def without_waits(items: Any) -> Any:
    """Return items that may be compared. Two runs of a loop can give the same wait, which would pass for a tie."""
    for item in items if LEDGER.get().has_waits else ():
        if type(require(item, not isinstance(item, Wait | Table))) in (Items, tuple):
            without_waits(item)
    return items


def contains(item: Any, collection: Any) -> Any:
    if type(collection) in FORKED:
        return bind(collection, partial(contains, item))
    if isinstance(collection, Table | Members):
        keys = collection.entries if isinstance(collection, Table) else collection
        return apply(lambda key: key_of(key) in keys, item)
    if type(collection) in SEQUENCES:
        return apply(lambda sought: plain(sought) in collection, item)
    return apply(bool, count_in(collection, item))


def key_of(value: Any) -> Any:
    """Return a value that Python can hash."""
    if type(value) in (int, str):
        return value
    if type(value) is tuple:
        return tuple(map(key_of, value))
    return plain(require(value, type(value) not in (Items, Members)))


def count_in(collection: Any, item: Any) -> Any:
    def count(sought: Any) -> Any:
        if type(sought) in (int, str) and type(collection) in (Items, tuple, Bag):
            return (collection.items if type(collection) is Bag else collection).count(sought)
        return total_of(each(collection, lambda face: compared(operator.eq, face, sought)))

    return apply(count, item)


def total_of(collection: Any) -> Any:
    if type(collection) in FORKED:
        return bind(collection, total_of)
    if type(collection) is Hand:
        total = collection.with_faces(0 if face is SKIPPED else face for face, _ in collection.faces).total()
        return with_items(collection, total_of) if total is None else total
    if type(collection) in (Items, tuple, Bag):
        items = collection.items if type(collection) is Bag else collection
        if WHOLE_NUMBERS.issuperset(map(type, items)):
            return sum(items)
    terms = [
        (item if is_whole(item) else mixture((0 if face is SKIPPED else face, p) for face, p in branches(item)), count)
        for item, count in as_pool(collection).runs
    ]
    return convolved(require(terms, all(is_whole(item) for item, _ in terms)))


def _masked(item: Any, mask: Any) -> Any:
    return bind(mask, lambda is_kept: item if require(is_kept, type(is_kept) is bool) else SKIPPED)


def item_of(collection: Any, index: Any) -> Any:
    if type(collection) in (Items, tuple) and type(index) is int:
        return collection[index]
    if type(collection) in FORKED:
        return bind(collection, lambda part: item_of(part, index))
    if is_array(index):
        return paired(_masked, collection, index)
    if isinstance(index, Undrawn):
        return apply(partial(item_of, collection), index)
    if isinstance(collection, Table):
        return collection.entries[key_of(index)]
    index = operator.index(require(index, type(index) is int or not is_array(collection)))
    if type(collection) is Hand and not collection.has_gaps:
        return collection.item(index)
    if type(collection) is Pool and collection.origin is None and not collection.has_gaps:
        return collection.listed()[index]
    return apply(lambda items: items[index], collection)


def slice_of(collection: Any, part: slice) -> Any:
    require(None, not (is_array(collection) and is_drawn(collection)))  # It may be read again, so a view would show.
    if type(collection) in FORKED:
        return bind(collection, lambda branch: slice_of(branch, part))
    if type(collection) is Deck or (type(collection) is Hand and not collection.has_gaps):
        return collection.sliced(part)
    if type(collection) is Pool and collection.origin is None and not collection.has_gaps:
        return pool_of([(item, 1) for item in collection.listed()[part]], collection.is_array)
    return apply(lambda items: Items(items[part]) if type(items) is Items else items[part], collection)
