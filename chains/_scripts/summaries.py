"""What the library's functions make of estimates, of lists of results, and of values that are not known."""

from __future__ import annotations

import collections
import decimal
import fractions
import heapq
import math
import statistics
from collections.abc import Callable, Mapping
from itertools import chain
from types import GeneratorType
from typing import Any

import numpy as np
import sympy

from chains._scripts import orders
from chains._scripts.frames import Frame
from chains._scripts.limits import (
    INT64_BOUND,
    LEAST_TRIALS,
    OVERFLOW,
    RUN,
    Limit,
    Running,
    Unknown,
    Unread,
    exact,
    is_number,
    no_limit,
    unread,
)
from chains._scripts.samples import ByTrial, Sample
from chains._scripts.tallies import Beyond, OpenTally, Tail
from chains._scripts.turn import Shuffled

TRIALS_A_KEY = 10
_FEW = "the trials are too few to show every result. Count the different ones within a trial"
SPECIAL = Limit | Unknown | Sample | Tail | Beyond
Table = dict[int, Callable[..., Any]]


def _table(*rows: tuple) -> Table:
    return {id(function): row[-1] for row in rows for function in row[:-1]}


def _by_column(summary: Callable[[Sample], Any]) -> Callable[..., Any]:
    def summarised(sample: Sample, axis: Any = None, ddof: int = 0, dtype: Any = None) -> Any:
        widths = {len(entry.item) if isinstance(entry.item, tuple | list) else 0 for entry in sample.entries}
        if axis is None or widths == {0}:
            return summary(sample.flat())
        if len(widths) != 1 or axis != 0:
            return unread("a table of results is summarised, but not by its columns")
        return np.array([summary(sample[:, k]) for k in range(widths.pop())], dtype=object)

    return summarised


def _quantiles(sample: Sample, levels: Any, scale: int) -> Any:
    if np.ndim(levels):
        return np.array([sample.quantile(exact(level) / scale) for level in levels], dtype=object)
    return sample.quantile(exact(levels) / scale)


def _sorted(sample: Sample, reverse: bool = False) -> Sample:
    (result := sample.copy()).sort(reverse)
    return result


def _unique(sample: Sample, return_counts: bool = False) -> Any:
    if not return_counts:
        return np.array(sorted(_distinct(sample)))
    tally = sample.tally()
    return np.array([*tally], object if type(tally) is OpenTally else None), np.array([*tally.values()], object)


def _keys(sample: Sample) -> set:
    if isinstance(tally := sample.tally(), OpenTally):
        raise Unread("the different results have no end. Count them with Counter")
    return set(tally)


def _distinct(sample: Sample) -> set:
    if len(keys := _keys(sample)) * TRIALS_A_KEY > sample.experiment.trials:
        raise Unread(_FEW)
    return keys


def _bincount(sample: Sample, minlength: int = 0) -> Any:
    tally = sample.tally()
    return np.array([tally[k] for k in range(max(max(_keys(sample)) + 1, minlength))], dtype=object)


def _histogram(sample: Sample, bins: Any, density: bool = False) -> Any:
    edges = np.array(list(bins))
    up_to = [sample.map(lambda item, edge=edge: item < edge).sum() for edge in edges[:-1].tolist()]  # type: ignore[misc]
    up_to.append(sample.map(lambda item: item <= edges[-1].item()).sum())
    counts = np.diff(np.array(up_to, dtype=object))
    return counts / counts.sum() / np.diff(edges) if density else counts, edges


def _zipped(first: Sample, *others: Sample) -> Sample:
    rows = first.map(lambda item: (item,), False)
    for other in others:
        if type(other) is not Sample:
            raise Unread("results are paired with the items of another list")
        rows = rows.paired(other).map(lambda pair: (*pair[0], pair[1]), False)
    return rows


def _rounding(function: Callable[[sympy.Expr], sympy.Expr]) -> Callable[[Any], Any]:
    return lambda number: number.rounded(function) if type(number) is Limit else number


def _extreme(best: Any, rivals: list[Any]) -> Any:
    """Return the greatest or least of some numbers. If another is near, noise picks the winner, and so moves it.

    None stands for a clear winner.
    """
    others = [Limit.of(rival) for rival in rivals if rival is not best and is_number(rival)]
    best = Limit.of(best)
    near = [side for side in others if type(gap := best - side) is Limit and gap.variance() and gap.is_near_zero()]
    sides = [best, *near]
    is_small = abs(best.value) < LEAST_TRIALS or not all(side.slopes for side in sides)
    if near and is_small and any(side.is_whole and side.slopes for side in sides):
        return unread("it is the extreme of totals that are close, which their noise decides")
    return Limit(best.value, best.slopes or near[0].slopes, best.is_whole, False) if near else None


_SMOOTH = {"sqrt": sympy.sqrt, "exp": sympy.exp, "log": sympy.log, "log10": lambda x: sympy.log(x, 10)}
_SMOOTH |= {"log2": lambda x: sympy.log(x, 2)}
OF_SAMPLE = _table(
    (len, lambda sample: sample.length),
    (np.size, lambda sample: sample.size),
    (sum, math.fsum, lambda sample, start=0: start + sample.sum()),
    (np.sum, _by_column(Sample.sum)),
    (np.mean, np.average, statistics.mean, statistics.fmean, _by_column(Sample.mean)),
    (np.var, _by_column(Sample.var)),
    (np.std, _by_column(Sample.std)),
    (statistics.variance, statistics.pvariance, lambda sample, mean=None: sample.var()),
    (statistics.stdev, statistics.pstdev, lambda sample, mean=None: sample.std()),
    (np.median, statistics.median, statistics.median_low, statistics.median_high, _by_column(Sample.median)),
    (max, np.max, np.amax, _by_column(Sample.max)),
    (min, np.min, np.amin, _by_column(Sample.min)),
    (statistics.mode, Sample.mode),
    (np.percentile, lambda sample, q: _quantiles(sample, q, 100)),
    (np.quantile, lambda sample, q: _quantiles(sample, q, 1)),
    (np.cumsum, lambda sample: Running().append(sample.sum())),
    (np.count_nonzero, lambda sample: sample.map(bool).sum()),
    (np.array, np.fromiter, lambda sample, dtype=float, count=-1: sample.astype(dtype)),
    (np.asarray, lambda sample, dtype=float: sample if sample.is_array and dtype is float else sample.astype(dtype)),
    (list, tuple, Sample.tolist),
    (sorted, np.sort, _sorted),
    (collections.Counter, Sample.tally),
    (set, _distinct),
    (np.unique, _unique),
    (np.bincount, _bincount),
    (np.abs, abs, abs),
    (np.square, lambda sample: sample.map(lambda item: item * item)),
    (zip, _zipped),
    (enumerate, lambda sample, start=0: sample.numbered()),
    (np.histogram, _histogram),
    (str, repr, format, format),
)
OF_NUMBER = _table(
    (float, np.float64, decimal.Decimal, lambda x: x * 1 if type(x) is Tail else x / 1),
    (round, np.round, np.around, np.rint, lambda x, digits=None, **named: round(x, *named.values() or [digits])),
    (int, math.trunc, _rounding(lambda x: sympy.sign(x) * sympy.floor(abs(x)))),
    (math.floor, np.floor, _rounding(sympy.floor)),
    (math.ceil, np.ceil, _rounding(sympy.ceiling)),
    (fractions.Fraction, lambda x, y=1: x / y),
    (math.pow, np.power, pow),
    (math.fabs, abs),
    *((getattr(math, name), getattr(np, name), lambda x, f=f: x.through(f)) for name, f in _SMOOTH.items()),
)
_SPREADS = {"std", "var", "stdev", "pstdev", "variance", "pvariance"}
_OF_ALL_ITEMS = (np.percentile, np.quantile, np.count_nonzero, np.unique, np.histogram)
_OF_NO_ROWS = (max, min, np.sort, statistics.median, statistics.median_low, statistics.median_high)
_RANKING = {"sorted", "sort", "max", "min", "most_common"}
_STORING = {"append", "insert", "setdefault", "get", "format", "write", "isinstance", "_printed", "str", "repr"}


def is_storing(function: Any) -> bool:
    """Tell whether the function only keeps or prints what it is given."""
    return getattr(function, "__name__", "") in {*_STORING, "<lambda>"} and function not in (np.append, np.insert)


def held(value: Any, depth: int = 3) -> list[Any]:
    """Return the estimates, samples and unknowns in a value."""
    if (seen := RUN.get().see(value)) is not value and type(value) is np.ndarray:
        raise Unread("a library reads an array of results within another collection. Give it the array itself")
    if isinstance(value := seen, SPECIAL):
        return [value]
    if isinstance(value, np.ndarray):
        value = list(value.flat) if value.dtype == object else None
    if not depth or not isinstance(value, list | tuple | dict | type({}.values()) | type({}.items())):
        return []
    items: Any = value.values() if isinstance(value, dict) else value
    return list(chain.from_iterable(held(item, depth - 1) for item in items if not isinstance(item, int | float | str)))


def _length(items: Any) -> Any:
    if type(items) is Frame:
        return next(iter(items._columns.values())).size
    if type(items) is ByTrial:
        return items.values().length
    if type(items) is Shuffled:
        return len(items._items)
    tally = getattr(items, "mapping", items)  # which is that of a dict's keys, values or items
    is_tally = isinstance(tally, Mapping)
    counts = held(list(tally.values()) if is_tally else items, 2) if RUN.get().experiments else []
    if any(isinstance(count, Tail | Beyond) for count in counts):
        return no_limit("more keys turn up as the trials go on")
    is_sparse = any(one.is_sparse for count in counts if type(count) is Limit for one in count.experiments())
    return unread(_FEW) if is_tally and is_sparse else len(items)


def called(function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
    """Call a library's function, or do for estimates what it does for numbers."""
    name, owner = getattr(function, "__name__", "a function"), getattr(function, "__self__", None)
    if name in ("append", "insert", "extend", "setdefault") and isinstance(owner, list | dict):
        RUN.get().grows(owner)
    if is_storing(function):
        return function(*args, **kwargs)
    if function in (heapq.nlargest, heapq.nsmallest) and orders.ranks_in(args[-1]):
        return called(sorted, args[1:], kwargs | {"reverse": function is heapq.nlargest})[: args[0]]
    if args and type(args[0]) is GeneratorType and name in ("max", "min", "sorted", "mean", "fmean", "fsum"):
        args = (orders.in_ranks(list(args[0]), orders.ranks_in(args[0])), *args[1:])
    if function is len and (type(args[0]) in (Shuffled, ByTrial) or not isinstance(args[0], SPECIAL)):
        return _length(args[0])
    return orders.in_order(function, args, kwargs, lambda: _computed(function, args, kwargs))


def _computed(function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
    name, owner = getattr(function, "__name__", "a function"), getattr(function, "__self__", None)
    is_ranking = name in _RANKING and "key" in kwargs and any(map(orders.ranks_in, args))
    special = held([*args, *kwargs.values(), *([owner] if name in _RANKING or type(owner) is np.ndarray else [])], 4)
    if not (special or is_ranking):
        return function(*args, **kwargs)
    for sample in (value for value in args if type(value) is Sample):
        sample.spend()
    is_method = isinstance(owner, list | dict | set)
    if not is_method and (unknown := [value for value in args if isinstance(value, Unknown)]):
        return unknown[0]._same(*unknown)
    token, RUN.get().allows_ties = RUN.get().allows_ties, name in _RANKING
    try:
        return _special(function, name, args, kwargs, special)
    except (Unread, TypeError) as error:
        if is_method:
            raise
        reason = str(error) if isinstance(error, Unread) else f"this use of `{name}` on results is not known"
        return next((value for value in special if isinstance(value, Unknown)), unread(reason))
    finally:
        RUN.get().allows_ties = token


def _special(function: Any, name: str, args: tuple, kwargs: dict[str, Any], special: list[Any]) -> Any:
    first = args[0] if args else None
    if type(first) is Sample and id(function) in OF_SAMPLE and not (function in _OF_NO_ROWS and first.has_rows()):
        found = OF_SAMPLE[id(function)](first.flat() if function in _OF_ALL_ITEMS else first, *args[1:], **kwargs)
        if function in (sum, np.sum) and first.is_array and is_number(found):
            bound = RUN.get().int_bound if function is sum else INT64_BOUND  # numpy's own sum widens the type.
            return found if abs(Limit.of(found).value) < bound else unread(OVERFLOW)
        return found.as_iterator() if function in (zip, enumerate) else found
    if type(first) is Sample and name == "sem" and function.__module__.startswith("scipy") and not args[1:]:
        return first.std() / Limit.of(first.length).sqrt()
    if function in (map, filter) and len(args) == 2 and type(args[1]) is Sample:
        step = first or bool
        made = args[1].map(step, False) if function is map else args[1].each(lambda item: [item] if step(item) else [])
        return made.as_iterator()
    if isinstance(first, Limit | Tail) and id(function) in OF_NUMBER:
        return OF_NUMBER[id(function)](*args, **kwargs)
    has_results = any(type(value) is Sample for value in (*args, *kwargs.values()))
    if has_results and not isinstance(getattr(function, "__self__", None), list | dict):
        return unread(f"`{name}` of the results is not known")
    if function in (np.round, np.around) or name == "round" or (name == "astype" and first is float):
        return first if function in (np.round, np.around) else function.__self__
    if function in (statistics.mean, statistics.fmean, math.fsum):
        items: list[Any] = list(args[0])
        return sum(items) / (1 if function is math.fsum else len(items))
    if name in _SPREADS:
        return unread("it is the spread of several estimates, which is their noise")
    if kwargs.get("dtype") is float:
        kwargs = kwargs | {"dtype": object}
    result = function(*args, **kwargs)
    if type(result) is Beyond:
        return no_limit("it grows without bound as the trials go on")
    if type(result) is Tail and function in (min, np.min):
        return no_limit("rarer results turn up as the trials go on")
    if name in ("max", "min", "amax", "amin") and is_number(result) and "key" not in kwargs:
        rivals = [*special, *(value for value in args if isinstance(value, int | float))]
        return result if (moved := _extreme(result, rivals)) is None else moved
    return _ranked(function, args, kwargs.get("key"), result) if name in _RANKING else result


def _ranked(function: Any, args: tuple, key: Any, result: Any) -> Any:
    """Return what a ranking gave, with the places marked that chance decides among ties."""
    owner, is_stable = getattr(function, "__self__", None), not (key and args and orders.ranks_in(args[0]))
    if function.__name__ == "most_common":
        rows = function()
        return orders.Unordered(rows, orders.ranks_of(count for _, count in rows))[: len(result)]
    if function is sorted and (key or not all(map(is_number, result))):
        return orders.in_ranks(result, orders.ranks_of(map(key, result) if key else result, is_stable))
    if key and type(owner) is list:
        if (ranked := orders.in_ranks(owner, orders.ranks_of(map(key, owner)))) is not owner:
            RUN.get().replace(owner, ranked)
    elif key and function in (max, min):
        best, *ranks = orders.ranks_of(map(key, [result, *(args if args[1:] else args[0])]), is_stable)
        return no_limit(orders.TIED) if ranks.count(best) > 1 else result
    return result
