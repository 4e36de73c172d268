"""The functions and methods that an experiment may call, on values that may be undrawn."""

from __future__ import annotations

import heapq
import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from chains._simulation.experiments.decks import Deck
from chains._simulation.experiments.dice import integer, shuffled
from chains._simulation.experiments.laws import Bag, Items, apply, bind, mixture, ordered, outcomes, require
from chains._simulation.experiments.ledger import LEDGER, NO_ORDER, UNNAMED
from chains._simulation.experiments.operators import (
    ITEMS_A_UNIT,
    LISTS,
    NUMBERS,
    SEQUENCES,
    arithmetic,
    as_list,
    as_pool,
    count_in,
    each,
    is_array,
    is_matrix,
    key_of,
    paired,
    plain,
    size,
    slice_of,
    total_of,
    truth,
    without_waits,
)
from chains._simulation.experiments.pools import MAX_ITEMS, Hand, Pool, pool_of
from chains._simulation.experiments.tables import Members, Table, Tally, most_common
from chains._simulation.experiments.uniforms import Uniform
from chains._simulation.running.generators import SOURCES
from chains._simulation.values.exact_floats import ExactFloat

Key = Callable[[Any], Any] | None


@dataclass(frozen=True)
class Builtin:
    """A function of the library. Its first argument may be undrawn, or all of them if it `takes_laws`."""

    function: Callable[..., Any]
    takes_laws: bool = False


def _drawn_items(items: Any, function: Callable[[Sequence, str | None], Any], origin: str = NO_ORDER) -> Any:
    """Apply a function to the items of a collection. It is also given their origin, if their order is not known."""
    if type(items) in SEQUENCES:
        return function(without_waits(items), None)
    if type(items) is Bag:
        return function(without_waits(items.items), items.origin)
    if type(items) in (Pool, Hand):
        return mixture((_drawn_items(part, function), p) for part, p in items.outcomes(origin))
    return _drawn_items(as_list(items), function)


def _as_hand(items: Any) -> Hand | None:
    if type(items) is Pool and len(items.runs) == 1:
        return replace(Hand.of_dice(*items.runs[0]), origin=items.origin)
    return items if type(items) is Hand else None


def _ranked(items: Any, key: Key = None) -> Hand | None:
    """Return a list as a sorted hand, or None if it must be drawn to be sorted."""
    if type(items) is Pool and len(items.runs) > 1 and not items.has_gaps:
        hand = Hand.of_unlike_dice(items.runs, key or plain)
    else:
        hand = _as_hand(items)
    return None if hand is None else hand.sorted(key or plain)


def _sorted(items: Any, /, *, key: Key = None, reverse: bool = False) -> Any:
    if (hand := _ranked(items, key)) is not None:
        return hand.sliced(slice(None, None, -1)) if operator.index(reverse) else hand

    def in_order(faces: Sequence, origin: str | None) -> Items:
        result = Items(sorted(faces, key=key, reverse=reverse))
        if key and origin is not None and any(a != b and key(a) == key(b) for a, b in itertools.pairwise(result)):
            LEDGER.get().need_order(origin)
        return result

    return _drawn_items(items, in_order, UNNAMED if key else NO_ORDER)


def _extreme(function: Callable[..., Any], *values: Any, key: Key = None, **default: Any) -> Any:
    if len(values) > 1:
        if NUMBERS.issuperset(map(type, values)):
            return function(values, key=key)
        best = values[0]
        for value in values[1:]:
            best = apply(lambda first, second: function(plain(first), plain(second), key=key), best, value)
        return best

    def picked(faces: Sequence, origin: str | None) -> Any:
        best = function(faces, key=key, **default)
        if key and origin is not None and any(face != best and key(face) == key(best) for face in faces):
            LEDGER.get().need_order(origin)
        return best

    def of_part(part: Any) -> Any:
        if (hand := _ranked(part, key)) is not None and hand.ranks:
            return hand.item(0 if function is min else -1)
        return _drawn_items(part, picked, UNNAMED if key else NO_ORDER)

    return bind(values[0], of_part)


def _best(reverse: bool, count: Any, items: Any, key: Key = None) -> Any:
    ranked = bind(items, partial(_sorted, key=key, reverse=reverse))
    return apply(lambda kept: slice_of(ranked, slice(max(kept, 0))), count)


def members(items: Any) -> Any:
    return _drawn_items(items, lambda faces, _: Members(map(key_of, faces)))


def dict_of(pairs: Any) -> Any:
    return apply(lambda drawn: Table.of({key_of(key): value for key, value in drawn}), pairs)


def _counter(items: Any) -> Any:
    hand = _as_hand(require(items, not isinstance(items, Table)))
    is_exchangeable = hand is not None and hand.is_shuffled and hand.origin is None

    def counted(faces: Sequence, origin: str | None) -> Table:
        return (Tally if is_exchangeable and origin is not None else Table).of(Counter(map(key_of, faces)), origin)

    return _drawn_items(items, counted, UNNAMED)


def _numpy(items: Any) -> Any:
    LEDGER.get().has_numpy = True
    return require(items, type(items) in LISTS or type(items) in (tuple, range))


def as_array(items: Any) -> Any:
    def of_part(part: Any) -> Any:
        if type(part) in (Pool, Hand, Bag):
            return replace(part, is_array=True)
        return pool_of(as_pool(part).runs, is_array=True)

    if type(_numpy(items)) is Items and items and {int, ExactFloat}.issuperset(map(type, items)):
        return replace(as_pool(items), is_array=True)
    return bind(each(items, integer), of_part)


def _along(function: Callable[[Any], Any]) -> Callable[..., Any]:
    """Return a function of an array that applies a summary to all of it, or along one axis."""

    def summary(items: Any, axis: int | None = None) -> Any:
        if not is_matrix(_numpy(items)):
            return function(require(items, axis in (None, 0, -1)))
        if axis == 0:
            ((row, rows),) = items.runs
            ((die, columns),) = row.runs
            items = pool_of([(pool_of([(die, rows)], is_array=True), columns)], is_array=True)
        summaries = require(items, axis in (None, 0, 1, -1)).mapped(function)
        return function(summaries) if axis is None else summaries

    return summary


def _numpy_sort(items: Any, axis: int = -1) -> Any:
    if is_matrix(items):
        return require(items, axis in (1, -1)).mapped(_numpy_sort)
    return bind(_sorted(require(_numpy(items), axis in (0, -1))), as_array)


def _nonzero(items: Any) -> Any:
    return each(items, _nonzero if is_matrix(items) else lambda item: truth(item + 0))


def _numeric(function: Callable[..., Any]) -> Builtin:
    def checked(*values: Any) -> Any:
        return function(*require(values, NUMBERS.issuperset(map(type, values))))

    return Builtin(lambda *values: apply(checked, *values), True)


def _rounded_down(function: Callable[[Any], int], value: Any) -> Any:
    return value.rounded_down() if type(value) is Uniform else _numeric(function).function(value)


def _quantified(function: Callable[[Any], bool], items: Any) -> Any:
    """Apply `any` or `all`, by counting the items that would decide it."""
    if type(items) is Items and NUMBERS.issuperset(map(type, items)):
        return function(items)
    sign = bool if function is any else operator.not_
    return apply(sign, total_of(each(items, lambda item: bind(truth(item), sign))))


def _iterator(function: Callable[..., Any]) -> Builtin:
    def listed(*values: Any, **options: Any) -> Items:
        require(
            None, all(type(value) is int or (type(value) in SEQUENCES and len(value) <= MAX_ITEMS) for value in values)
        )
        require(None, all(type(value) in (int, bool) for value in options.values()))
        items = Items(itertools.islice(function(*values, **options), MAX_ITEMS + 1))
        LEDGER.get().spend(len(items) // ITEMS_A_UNIT)
        return require(items, len(items) <= MAX_ITEMS)

    return Builtin(lambda *values, **options: apply(partial(listed, **options), *values), True)


_max, _min = partial(_extreme, max), partial(_extreme, min)
_any, _all = partial(_quantified, any), partial(_quantified, all)
_FUNCTIONS: dict[Any, Builtin] = {
    sum: Builtin(total_of),
    len: Builtin(size),
    sorted: Builtin(_sorted),
    max: Builtin(_max, True),
    min: Builtin(_min, True),
    any: Builtin(_any),
    all: Builtin(_all),
    bool: Builtin(truth),
    list: Builtin(lambda items=(): as_list(items)),
    tuple: Builtin(lambda items: apply(tuple, as_list(items))),
    set: Builtin(members),
    Counter: Builtin(_counter),
    heapq.nlargest: Builtin(partial(_best, True), True),
    heapq.nsmallest: Builtin(partial(_best, False), True),
    np.array: Builtin(as_array),
    np.dot: Builtin(lambda first, second: total_of(paired(partial(arithmetic, operator.mul), first, second)), True),
    np.sort: Builtin(_numpy_sort),
    np.sum: Builtin(_along(total_of)),
    np.any: Builtin(lambda items, axis=None: _along(_any)(_nonzero(_numpy(items)), axis)),
    np.all: Builtin(lambda items, axis=None: _along(_all)(_nonzero(_numpy(items)), axis)),
    np.count_nonzero: Builtin(lambda items, axis=None: _along(total_of)(_nonzero(_numpy(items)), axis)),
    np.max: Builtin(_along(lambda items: bind(_max(items), integer))),
    np.min: Builtin(_along(lambda items: bind(_min(items), integer))),
    np.random.default_rng: Builtin(lambda: SOURCES[np.random.Generator]),
    **{function: _numeric(function) for function in (abs, range, divmod, round, Fraction, math.ceil)},
    **{function: Builtin(partial(_rounded_down, function)) for function in (int, math.floor)},
}
FUNCTIONS = {id(function): builtin for function, builtin in _FUNCTIONS.items()}
KEYED = [_FUNCTIONS[function] for function in (sorted, max, min, heapq.nlargest, heapq.nsmallest)]
ITERATORS: dict[Any, Builtin] = {
    **{
        function: _iterator(function)
        for function in (zip, enumerate, itertools.product, itertools.combinations, itertools.pairwise)
    },
    reversed: Builtin(lambda items: slice_of(items, slice(None, None, -1))),
}
"""These give lists here, so they are read only where their result is used up at once."""


def _sort(items: Any, **order: Any) -> Any:
    return _numpy_sort(items, **order) if is_array(items) else _sorted(_own(items), **order)


def _own(items: Any) -> Any:
    return require(items, type(items) in LISTS and not is_array(items))


def _changed(change: Callable[..., Any]) -> Callable[..., Any]:
    def method(items: Any, *args: Any) -> Any:
        def copied(drawn: Any) -> Any:
            LEDGER.get().spend(len(drawn) // ITEMS_A_UNIT)
            change(copy := type(drawn)(drawn), *map(plain, args))
            return copy

        if isinstance(items, Table):
            key_of(args[0])
            return Table.of(copied(items.entries), items.origin)
        return apply(copied, _own(items))

    return method


def _remove(items: Any, item: Any) -> Any:
    if type(_own(items)) is not Bag:
        return _changed(list.remove)(items, item)
    place = items.items.index(plain(item))
    return replace(items, items=items.items[:place] + items.items[place + 1 :])


def _drop(items: Any, extreme: Builtin, name: str) -> Any:
    """Remove the least or the greatest item from the list in a variable."""
    require(None, extreme in (_FUNCTIONS[min], _FUNCTIONS[max]))
    if name not in LEDGER.get().ordered and (hand := _ranked(_own(items))) is not None and hand.ranks:
        return replace(hand.sliced(slice(1, None) if extreme is _FUNCTIONS[min] else slice(-1)), origin=name)
    return mixture((_remove(part, extreme.function(part)), p) for part, p in outcomes(items, name))


def _pop(items: Any, index: int = -1) -> Any:
    if type(_own(items)) is Hand and items.ranks and type(index) is int and index in (0, -1):
        return slice_of(items, slice(-1) if index else slice(1, None))
    return _changed(list.pop)(items, index)


def _extremes(items: Any, *readers: Builtin) -> Any:
    """Return a collection with the same least and greatest items, which is all that its readers ask."""
    hand = _ranked(items) if {*readers} <= {_FUNCTIONS[min], _FUNCTIONS[max]} and not is_matrix(items) else None
    if hand is None or len(hand.ranks) < 3:
        return items
    return hand.sliced(slice(None, None, len(hand.ranks) - 1))


def _add_at(items: Any, index: Any, amount: Any) -> None:
    items[index] = arithmetic(operator.add, require(items[index], type(items[index]) in NUMBERS), amount)


def _array_method(function: Any) -> Callable[..., Any]:
    return lambda items, *args, **options: _FUNCTIONS[function].function(
        require(items, is_array(items)), *args, **options
    )


def _to_list(items: Any) -> Any:
    return as_list(items.mapped(as_list) if is_matrix(items) else require(items, is_array(items)))


def _entries(table: Any) -> Any:
    return require(table, isinstance(table, Table)).entries


def _view(name: str, is_used_up: bool, table: Any) -> Any:
    """Return a view of a dict. Unless it is used up at once it is a bag, so that it cannot pass for a list."""
    items = tuple(getattr(_entries(table), name)())
    if is_used_up and table.origin is None:
        return Items(items)
    return Bag(tuple(sorted(items, key=hash)), origin=table.origin if is_used_up else NO_ORDER)


def _subset(first: Any, second: Any) -> Any:
    return apply(lambda mine, theirs: mine <= theirs, members(first), members(second))


VIEWS = ("keys", "values", "items")
METHODS: dict[str, Callable[..., Any]] = {
    "count": lambda items, item: count_in(items if type(items) is tuple else _own(items), item),
    "index": lambda items, item: apply(
        lambda drawn: require(drawn, type(drawn) in SEQUENCES).index(plain(item)), items
    ),
    "split": lambda text, *separator: Items(str.split(text, *separator)),
    "copy": lambda items: items if isinstance(items, Table | Members) else _own(items),
    "get": lambda table, key, default=None: _entries(table).get(key_of(key), ordered(default)),
    "most_common": most_common,
    "issubset": lambda first, second: _subset(require(first, type(first) is Members), second),
    "tolist": _to_list,
    **{name: partial(_view, name, False) for name in VIEWS},
    **{function.__name__: _array_method(function) for function in (np.sum, np.any, np.all)},
    "max": lambda items, axis=None: _along(_max)(require(items, is_array(items)), axis),
    "min": lambda items, axis=None: _along(_min)(require(items, is_array(items)), axis),
    # These are not Python's. They stand for a view that is used up, the ends of a list, and a matrix's rows.
    **{f"<{name}>": partial(_view, name, True) for name in VIEWS},
    "<extremes>": _extremes,
    "<rows>": lambda matrix: require(matrix, is_matrix(matrix)),
    # These stand for statements, and return the collection as it is afterwards.
    "sort!": _sort,
    "reverse!": lambda items: slice_of(_own(items), slice(None, None, -1)),
    "shuffle!": shuffled,
    "remove!": _remove,
    "drop!": _drop,
    "cut!": lambda items, count: slice_of(items if type(items) is Deck else _own(items), slice(count)),
    "pop!": _pop,
    "set!": _changed(operator.setitem),
    "add!": _changed(_add_at),
}
