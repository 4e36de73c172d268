"""The functions, methods and draws that an experiment may call, on values that may be undrawn."""

from __future__ import annotations

import heapq
import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from flint import fmpq

from chains._simulation.experiments.laws import ONE, Bag, Items, Law, apply, bind, convolved, mixture, ordered
from chains._simulation.experiments.ledger import LEDGER, Unsolved
from chains._simulation.experiments.operators import (
    LISTS,
    NUMBERS,
    SEQUENCES,
    UNIT,
    ScaledUnit,
    Table,
    arithmetic,
    as_pool,
    count_in,
    each,
    is_array,
    key_of,
    plain,
    size,
    slice_of,
    total_of,
    truth,
    with_items,
)
from chains._simulation.experiments.pools import MAX_ITEMS, Pool, SortedPool, pool_of, sorted_pool
from chains._simulation.running import arrays, draws
from chains._simulation.running.draw_notes import LISTED_RANGES, described
from chains._simulation.running.generators import SOURCES
from chains._simulation.values.exact_floats import scalar

Place = tuple[int, str]


@dataclass(frozen=True)
class Builtin:
    """A function of the library. Its first argument may be undrawn, or all of them if it `takes_laws`."""

    function: Callable[..., Any]
    takes_laws: bool = False


@dataclass(frozen=True)
class Die:
    """A draw, whose function takes the place of the call before the library's arguments."""

    function: Callable[..., Any]
    is_numpy: bool = False


def _drawn_items(collection: Any, function: Callable[[Sequence], Any]) -> Any:
    """Apply a function to which the order makes no difference."""

    def of_part(part: Any) -> Any:
        if type(part) is Pool:
            return mixture((function(bag.items), p) for bag, p in part.outcomes(""))
        return function(part if type(part) in SEQUENCES else [item for item, _ in as_pool(part).runs])

    return with_items(collection, of_part)


def _sorted(items: Any, /, *, reverse: bool = False) -> Any:
    if type(items) is SortedPool:
        result = replace(items, ranks=items.ranks[:: 1 if items.ranks.step > 0 else -1], is_array=False)
    else:
        result = sorted_pool(items) if type(items) is Pool else _drawn_items(items, _in_order)
    return slice_of(result, slice(None, None, -1)) if operator.index(reverse) else result


def _in_order(items: Sequence) -> Items:
    return Items(sorted(items))


def _extreme(function: Callable[..., Any], *values: Any) -> Any:
    if len(values) > 1:
        if NUMBERS.issuperset(map(type, values)):
            return function(values)
        best = values[0]
        for value in values[1:]:
            best = apply(lambda first, second: function(plain(first), plain(second)), best, value)
        return best

    def of_part(part: Any) -> Any:
        if type(part) is Pool and len(part.runs) > 1 and not part.has_gaps:
            return _extreme(function, *(of_part(Pool((run,))) for run in part.runs))
        if type(part) in (Pool, SortedPool) and type(part := _sorted(part)) is SortedPool:
            return part.item(0 if function is min else -1)
        return _drawn_items(part, function)

    return bind(values[0], of_part)


def _list(items: Any = ()) -> Any:
    if type(items) is SortedPool:
        return replace(items, is_array=False)
    pool = as_pool(items)
    return pool_of(pool.runs, unordered=pool.unordered)


def _table(kind: type, items: Sequence) -> Table:
    counts = Counter(map(key_of, items))
    return Table(counts if kind is Counter else dict.fromkeys(counts), kind)


def _counter(items: Any) -> Any:
    if type(items) is Table:
        raise Unsolved
    return _drawn_items(items, partial(_table, Counter))


def _as_array(items: Any) -> Any:
    if type(items) is SortedPool and all(type(face) is int for face, _ in items.die):
        return replace(_numpy(items), is_array=True)
    if type(items) in (Table, str):
        raise Unsolved
    return each(_numpy(items), _integer) if is_array(items) else with_items(_numpy(items), _array_of)


def _array_of(items: Any) -> Any:
    pool = as_pool(items)
    return pool_of([(bind(item, _integer), count) for item, count in pool.runs], True, pool.unordered)


def _integer(value: Any) -> int:
    if type(value) is not int:
        raise Unsolved
    return value


def _numpy(value: Any) -> Any:
    LEDGER.get().has_numpy = True
    return value


def _of_array(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda items: function(_require(_numpy(items), type(items) in LISTS or type(items) is tuple))


def _require(value: Any, condition: bool) -> Any:
    if not condition:
        raise Unsolved
    return value


def _numeric(function: Callable[..., Any]) -> Builtin:
    def checked(*values: Any) -> Any:
        return function(*_require(values, NUMBERS.issuperset(map(type, values))))

    return Builtin(lambda *values: apply(checked, *values), True)


def _rounded_down(function: Callable[[Any], int], value: Any) -> Any:
    if type(value) is not ScaledUnit:
        return _numeric(function).function(value)
    LEDGER.get().spend(value.scale)
    return mixture((face, fmpq(1, value.scale)) for face in range(value.scale))


def _any(items: Any) -> Any:
    return apply(bool, total_of(each(items, truth)))


def _all(items: Any) -> Any:
    return apply(operator.not_, total_of(each(items, lambda item: apply(operator.not_, truth(item)))))


def _best(reverse: bool, count: Any, items: Any) -> Any:
    ranked = bind(items, partial(_sorted, reverse=reverse))
    return apply(lambda kept: slice_of(ranked, slice(max(kept, 0))), count)


def _sequences(function: Callable[..., Any]) -> Builtin:
    def listed(*values: Any) -> Items:
        _require(None, all(type(value) in SEQUENCES and len(value) <= MAX_ITEMS for value in values[:1]))
        return Items(function(*values))

    return Builtin(lambda *values: apply(listed, *values), True)


_max, _min = partial(_extreme, max), partial(_extreme, min)
_FUNCTIONS: dict[Any, Builtin] = {
    sum: Builtin(total_of),
    len: Builtin(size),
    sorted: Builtin(_sorted),
    max: Builtin(_max, True),
    min: Builtin(_min, True),
    any: Builtin(_any),
    all: Builtin(_all),
    bool: Builtin(truth),
    list: Builtin(_list),
    tuple: Builtin(lambda items: apply(tuple, _list(items))),
    set: Builtin(lambda items: _drawn_items(items, partial(_table, set))),
    Counter: Builtin(_counter),
    heapq.nlargest: Builtin(partial(_best, True), True),
    heapq.nsmallest: Builtin(partial(_best, False), True),
    np.array: Builtin(_as_array),
    np.sort: Builtin(_of_array(lambda items: bind(_sorted(items), _as_array))),
    np.sum: Builtin(_of_array(total_of)),
    np.count_nonzero: Builtin(_of_array(lambda items: total_of(each(items, lambda item: truth(item + 0))))),
    np.max: Builtin(_of_array(lambda items: bind(_max(items), _integer))),
    np.min: Builtin(_of_array(lambda items: bind(_min(items), _integer))),
    np.random.default_rng: Builtin(lambda: SOURCES[np.random.Generator]),
    **{function: _numeric(function) for function in (abs, range, divmod, Fraction, math.ceil)},
    **{function: Builtin(partial(_rounded_down, function)) for function in (int, math.floor)},
}
FUNCTIONS = {id(function): builtin for function, builtin in _FUNCTIONS.items()}
ITERATORS: dict[Any, Builtin] = {
    zip: _sequences(zip),
    enumerate: _sequences(enumerate),
    reversed: Builtin(lambda items: slice_of(items, slice(None, None, -1))),
}
"""These give lists here, so they are read only where their result is used up at once."""


def _sort(items: Any, **order: Any) -> Any:
    return bind(_sorted(items), _as_array) if is_array(items) and not order else _sorted(_own(items), **order)


def _own(items: Any) -> Any:
    return _require(items, type(items) in LISTS and not is_array(items))


def _changed(change: Callable[..., Any]) -> Callable[..., Any]:
    def method(items: Any, *args: Any) -> Any:
        def copied(drawn: Items) -> Items:
            change(copy := Items(drawn), *map(plain, args))
            return copy

        return apply(copied, _own(items))

    return method


def _remove(items: Any, item: Any) -> Any:
    if type(_own(items)) is not Bag:
        return _changed(list.remove)(items, item)
    place = items.items.index(plain(item))
    return replace(items, items=items.items[:place] + items.items[place + 1 :])


def _pop(items: Any, index: int = -1) -> Any:
    if type(_own(items)) is SortedPool and items.ranks and type(index) is int and index in (0, -1):
        return slice_of(items, slice(-1) if index else slice(1, None))
    return _changed(list.pop)(items, index)


def _add_at(items: Items, index: int, amount: Any) -> None:
    items[index] = arithmetic(operator.add, _require(items[index], type(items[index]) in NUMBERS), amount)


def _count(items: Any, item: Any) -> Any:
    return count_in(items if type(items) is tuple else _own(items), item)


def _array_method(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda items: function(_require(items, is_array(items)))


def _entries(table: Any) -> Any:
    return _require(table, type(table) is Table and table.kind is not set).entries


METHODS: dict[str, Callable[..., Any]] = {
    "count": _count,
    "copy": _own,
    "get": lambda table, key, default=None: _entries(table).get(key_of(key), default),
    "values": lambda table: Bag(tuple(_entries(table).values())),
    "tolist": _array_method(_list),
    "sum": _array_method(total_of),
    "max": _array_method(_max),
    "min": _array_method(_min),
    "any": _array_method(_any),
    "all": _array_method(_all),
    # These stand for statements, and return the list as it is afterwards.
    "sort!": _sort,
    "reverse!": lambda items: slice_of(_own(items), slice(None, None, -1)),
    "remove!": _remove,
    "pop!": _pop,
    "set!": _changed(list.__setitem__),
    "add!": _changed(_add_at),
}


def _note(place: Place, options: Sequence | None, manner: str = "") -> None:
    seen = LEDGER.get().notes.setdefault(place, {})
    if len(seen) <= LISTED_RANGES:
        seen[described(options, manner)] = None


def _choice(place: Place, items: Any, weights: Any = None) -> Any:
    _require(None, type(ordered(items)) in SEQUENCES and (weights is None or type(ordered(weights)) in SEQUENCES))
    LEDGER.get().hold(len(items))
    LEDGER.get().spend(len(items))
    _note(place, items, "" if weights is None else "by weight")
    if weights is None:
        chance = fmpq(1, len(items))
        return mixture((item, chance) for item in items)
    exact = [fmpq(scalar(weight + 0, "a weight")) for weight in weights]
    total = _require(sum(exact), min(exact) >= 0 and any(exact))
    return mixture((item, weight / total) for item, weight in zip(items, exact, strict=True) if weight)


def _unit(place: Place) -> Any:
    _note(place, None, "between 0 and 1")
    return UNIT


def _binomial(place: Place, n: int = 1, p: Any = 0.5) -> Any:
    chance = fmpq(scalar(p + 0, "the probability"))
    _note(place, range(_require(n, n >= 0 and 0 <= chance <= 1) + 1), "binomial")
    return convolved([(Law({0: ONE - chance, 1: chance}) if 0 < chance < 1 else int(chance), operator.index(n))])


def _sized(die: Any, size: Any) -> Any:
    return die if size is None else pool_of([(die, _require(size, type(size) is int and size > 0))], True)


def _integers(place: Place, low: int, high: int | None = None, size: Any = None, *, endpoint: bool = False) -> Any:
    return _sized(_choice(place, range(low + endpoint) if high is None else range(low, high + endpoint)), size)


def _numpy_choice(place: Place, a: Any, size: Any = None, *, p: Any = None) -> Any:
    _require(None, p is None or sum(scalar(chance, "a chance") for chance in p) == 1)
    return _sized(bind(_choice(place, range(a) if type(a) is int else a, p), _integer), size)


_PYTHON: dict[str, Callable[..., Any]] = {
    "random": _unit,
    "randint": lambda place, a, b: _choice(place, range(a, b + 1)),
    "randrange": lambda place, *bounds: _choice(place, range(*bounds)),
    "getrandbits": lambda place, k, /: _choice(place, range(1 << min(k, 60))),
    "choice": lambda place, seq: _choice(place, seq),
    "choices": lambda place, population, weights=None, *, k=1: pool_of(
        [(_choice(place, population, weights), operator.index(k))]
    ),
    "binomialvariate": _binomial,
}
_NUMPY: dict[str, Callable[..., Any]] = {
    "randint": lambda place, low, high=None, size=None: _integers(place, low, high, size),
    "integers": _integers,
    "choice": _numpy_choice,
    "random": lambda place, size=None: _sized(_unit(place), size),
    "rand": lambda place, size=None, /: _sized(_unit(place), size),
    "binomial": lambda place, n, p, size=None: _sized(_binomial(place, n, p), size),
}
DICE = {
    **{draws.PYTHON[name]: Die(function) for name, function in _PYTHON.items()},
    **{(arrays.RANDOM_STATE | arrays.GENERATOR)[name]: Die(function, True) for name, function in _NUMPY.items()},
}
"""The draws, by the functions that stand for them in the machine."""
