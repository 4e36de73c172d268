"""The draws of numpy, which may fill an array."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from chains._numbers.ratio import Ratio
from chains._simulation.running import draws, prelude
from chains._simulation.running.draws import UNNOTED, WEIGHTED, Deferred, Draw, Machine
from chains._simulation.values.aggregates import Uniforms
from chains._simulation.values.cards import DealtArray
from chains._simulation.values.context import refuse


def _shape(size: Any) -> tuple[int, ...]:
    return tuple(map(operator.index, size)) if type(size) in (tuple, list) else (operator.index(size),)


def _sized(m: Machine, function: Callable[..., Any], args: tuple, size: Any, dtype: str | None = None) -> Any:
    if size is None:
        return function(m, *args)
    if not math.prod(shape := _shape(size)):
        return np.zeros(shape, int)
    m.has_lost_numpy_types = True
    dealing = m.plan.dealing(m.place())
    if function is draws.unit and len(shape) == 1 and not dealing.needs_array:
        m.note(None, "between 0 and 1")
        m.put_off([uniforms := Uniforms(shape[0], dealing.need_array)] * shape[0])
        return uniforms
    return Deferred(prelude.drawn_array, (Draw(function), args, shape, math.prod(shape), dtype))


def _single(*values: Any) -> tuple:
    if any(isinstance(value, list | tuple | np.ndarray) for value in values):
        refuse("the draw has an array of bounds or of probabilities. Draw them one at a time, in a loop")
    return values


def _int64(m: Machine, numbers: range) -> Any:
    if type(number := draws.from_range(m, numbers)) is int:
        return np.int64(number)
    m.has_lost_numpy_types = True
    return number


def _np_range(low: int, high: int | None, dtype: Any, endpoint: bool = False) -> range:
    if dtype not in (int, np.int64):
        refuse("the draw has a dtype of its own. Leave that out")
    _single(low, high)
    return range(low + endpoint) if high is None else range(low, high + endpoint)


def _np_randint(m: Machine, low: int, high: int | None = None, size: Any = None, dtype: Any = int) -> Any:
    return _sized(m, draws.from_range, (_np_range(low, high, dtype),), size)


def _integers(
    m: Machine, low: int, high: int | None = None, size: Any = None, dtype: Any = int, endpoint: bool = False
) -> Any:
    return _sized(m, _int64, (_np_range(low, high, dtype, endpoint),), size)


def _population(m: Machine, a: Any) -> np.ndarray:
    items = np.arange(a) if isinstance(a, int | np.integer) else np.array(a if type(a) is np.ndarray else m.items(a))
    if items.ndim != 1 or isinstance(a, str | set | dict):
        refuse("numpy can only draw here from a flat list or array. Draw an index, and look it up")
    return items


def _text_type(items: np.ndarray) -> str | None:
    """Return the dtype of an array of strings, which is as wide as the longest that might have been drawn."""
    return items.dtype.str if items.dtype.kind == "U" else None


def _np_choice(m: Machine, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
    items = _population(m, a)
    if p is not None:
        total = sum(draws.exact_weights(m, p))
        if total != 1 and (type(total) is Ratio or abs(total - 1) * 10**8 > 1):
            raise ValueError("the probabilities do not sum to 1")
    if replace or size is None:
        options = range(a) if isinstance(a, int | np.integer) else tuple(items)
        numbers = range(items[0], items[0] + len(items)) if items.dtype == np.int64 and len(items) else None
        if p is None and type(options) is tuple and numbers and items.tolist() == list(numbers):
            return _sized(m, _int64, (numbers,), size)
        if p is None:
            return _sized(m, draws.choice, (options,), size, _text_type(items))
        return _sized(m, draws.weighted_choice, (options, tuple(m.items(p))), size, _text_type(items))
    count = math.prod(shape := _shape(size))
    if p is not None:
        return Deferred(prelude.drawn_without_return, (WEIGHTED, items, m.items(p), shape, count))
    return _dealt(m, items, shape)


def _dealt(m: Machine, items: np.ndarray, shape: tuple[int, ...]) -> Any:
    dealing = m.plan.dealing(m.place())
    may_be_tokens = not m.deals_at_once and items.dtype == np.int64 and len(items) >= m.plan.symmetry.least_cards
    if may_be_tokens := may_be_tokens and m.census(items.tolist(), (m.place(), 0)):
        m.has_lost_numpy_types = True
    cards = draws.face_down(m, items.tolist() if may_be_tokens else list(items), math.prod(shape))
    if dealing.needs_array or len(shape) > 1:
        return Deferred(prelude.dealt_array, (cards, shape, _text_type(items)))
    return DealtArray(dealing, cards)


def _permutation(m: Machine, x: Any) -> Any:
    items = _population(m, x)
    return _dealt(m, items, items.shape)


def mixes(draw: Any) -> bool:
    """Tell whether this is a draw of either library to which the order of a list makes no difference."""
    return type(draw) is Draw and draw.function in (*draws.MIXING, _np_choice, _permutation)


def _geometric(m: Machine, p: Any, size: Any = None) -> Any:
    if size is not None:
        return _sized(m, _geometric, _single(p), size)
    m.note(None, "1, 2, 3, ..., geometric")
    return Deferred(prelude.first_success, (UNNOTED, *_single(p)))


def _multinomial(m: Machine, n: int, pvals: Any) -> Deferred:
    *firsts, _ = m.items(pvals)  # numpy gives the last whatever is left
    return Deferred(prelude.counts_of, (WEIGHTED, n, (*firsts, 1 - sum(firsts))))


_BOTH: dict[str, Callable[..., Any]] = {
    "choice": _np_choice,
    "shuffle": draws.shuffle,
    "permutation": _permutation,
    "geometric": _geometric,
    "multinomial": _multinomial,
    "random": lambda m, size=None: _sized(m, draws.unit, (), size),
    "uniform": lambda m, low=0, high=1, size=None: _sized(m, draws.uniform, _single(low, high), size),
    "binomial": lambda m, n, p, size=None: _sized(m, draws.binomial, _single(n, p), size),
    "hypergeometric": lambda m, ngood, nbad, nsample, size=None: _sized(
        m, draws.hypergeometric, (ngood, nbad, nsample), size
    ),
}
RANDOM_STATE = _BOTH | {
    "randint": _np_randint,
    "random_sample": _BOTH["random"],
    "seed": draws.seed,
    "rand": lambda m, *shape: _sized(m, draws.unit, (), shape or None),
}
GENERATOR = _BOTH | {"integers": _integers}
