"""The list of the results of many trials, with their summaries and their tally by key."""

from __future__ import annotations

import copy
import importlib
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partialmethod
from itertools import accumulate, pairwise
from numbers import Rational
from statistics import NormalDist
from typing import Any

import sympy

from chains._python.functions import outer_value
from chains._scripts.counts import Count, Drifted, Entry, counts_in, mapped, plain, taken_apart, terms_of, unrounded
from chains._scripts.experiment import ONE, Experiment, Mean, Outcome, times
from chains._scripts.itemwise import OPERATORS, converted, truth
from chains._scripts.limits import (
    LEAST_TRIALS,
    MANY_TRIALS,
    RUN,
    SINGLE_TRIALS,
    Lack,
    Limit,
    Results,
    Unknown,
    Unread,
    exact,
    is_number,
    no_limit,
    unread,
)
from chains._scripts.tallies import Beyond, OpenTally, Tail
from chains._simulation.values.exact_floats import ExactFloat, roundings

LISTED_SHARE = sympy.Rational(999, 1000)
"""A tally with no last key lists its keys until they hold this share."""
LEAST_SPARSE_KEYS, MOST_SPARSE_COUNT = 10, 6
SURE_HITS = 7
"""If a run reaches an extreme this often on average, fewer than one run in a thousand misses it."""


class Sample(Results):
    """The items that so many turns of an experiment give, in no known order. An array computes item by item."""

    def __init__(self, experiment: Experiment, turns: Any, entries: list[Entry], is_array: bool = False) -> None:
        self.experiment, self.turns, self.entries, self.is_array = experiment, turns, entries, is_array
        self.is_sorted = self.is_reversed = self.shares_items = False
        self.is_moved = False  # Its items, or those that it was made from, are out of the order of the trials.
        self.is_spent: bool | None = None  # Only a generator can be spent.
        self.reads: dict[Any, tuple[Any, Any]] = {}
        self.source: Any = self  # Two samples of one source have their items in the same places.
        self.view: Callable[[Any], Any] = lambda item: item

    def spend(self) -> None:
        if self.is_spent:
            raise Unread("it reads a generator a second time, when that has nothing left. Make it a list")
        if self.is_spent is False and any(outer_value(f, root) is not old for root, (f, old) in self.reads.items()):
            raise Unread("a variable that a generator's trials use is changed before they are played. Make it a list")
        self.is_spent = None if self.is_spent is None else True

    def as_iterator(self, reads: Iterable[Any] = (), function: Any = None) -> Sample:
        """Let this be read just once. Python plays the function's trials only then, on the roots and ids in `reads`."""
        self.is_spent = False
        self.reads = self.reads | {root: (function, outer_value(function, root)) for root in reads}
        return self

    def numbered(self) -> Sample:
        return self.map(lambda item: (unread("it reads the place of a result in its list"), item), False)

    def each(self, function: Callable[[Any], Iterable[Any]]) -> Sample:
        result = Sample(self.experiment, self.turns, mapped(self.entries, function), self.is_array)
        result.is_moved, result.reads = self.is_moved, self.reads
        return result

    def map(self, function: Callable[[Any], Any], is_array: bool = True) -> Sample:
        result = self.each(lambda item: [function(item)])
        result.source, result.is_array, view = self.source, is_array, self.view
        result.view = lambda item: function(view(item))
        return result

    def paired(self, other: Any) -> Sample:
        """Return the pairs of these items with a number, or with those in the same places of another sample."""
        if type(other) is not Sample:
            return self.map(lambda item: (item, other))
        if not (self.is_sorted or other.is_sorted):
            if other.source is self.source:
                return self.source.map(lambda item: (self.view(item), other.view(item)))
            mine, theirs = self.source.by_outcome(), other.source.by_outcome()
            if mine and mine.keys() == theirs.keys() and other.experiment is self.experiment:
                entries = [Entry(outcome, {ONE: 1}, (mine[outcome], theirs[outcome])) for outcome in mine]
                both = Sample(self.experiment, self.turns, entries)
                return both.map(lambda pair: (self.view(pair[0]), other.view(pair[1])))
        raise Unread("two lists of results are read side by side. Compare the two within the trial")

    def by_outcome(self) -> dict[Outcome, Any]:
        """Return the item of each outcome that gives one, or nothing if some may give several."""
        items = {entry.outcome: entry.item for entry in self.entries if entry.weight == {ONE: 1}}
        return items if len(items) == len(self.entries) and not self.is_moved else {}

    def _part(self, places: slice) -> Any:
        """Return the results of the turns in these places, which are an experiment with fewer trials."""
        is_regular = type(self.turns) is int and len(self.source.by_outcome()) == len(self.experiment.outcomes)
        if not is_regular or places.step not in (None, 1):
            return unread("a part of the results is picked out by its places. Use them all")
        size = len(range(self.turns)[places])
        if size == self.turns:
            return self.copy()
        if size < (MANY_TRIALS if self.experiment.is_carried else 1):
            return no_limit(SINGLE_TRIALS)
        (fewer := copy.copy(self.experiment)).trials = size
        # Parts of one size may be the games of an outer loop.
        fewer.siblings = RUN.get().siblings[next(iter(self.experiment.siblings), self.experiment)]
        fewer.siblings.append(fewer)
        return Sample(fewer, size, self.entries, self.is_array)

    def sum(self) -> Any:
        """Return the total, which is a plain number if it does not depend on the draws."""
        mean = self.experiment.mean((e.outcome, times(e.weight, terms_of(e.item))) for e in self.entries)
        is_rounded = any(roundings(entry.item) for entry in self.entries)
        self.experiment.is_rounded |= is_rounded
        if self.experiment.is_constant(mean):
            total = self.turns * plain(mean.value)
            return Drifted.of(total) if is_rounded and isinstance(total, Rational) else total
        return mean * self.turns

    @property
    def length(self) -> Any:
        return self.map(lambda item: 1).sum()

    @property
    def size(self) -> Any:
        return self.flat().length

    @property
    def shape(self) -> Any:
        return unread("the shape of a table of results") if self.has_rows() else (self.length,)

    def has_rows(self) -> bool:
        return any(isinstance(entry.item, tuple | list) for entry in self.entries)

    def flat(self) -> Sample:
        """Return the items of all the rows, which are what numpy summarises if it is given no axis."""
        return self.each(lambda row: row).flat() if self.has_rows() else self

    def mean(self) -> Any:
        return Limit.of(self.sum()) / self.length

    def var(self, ddof: int = 0) -> Any:
        mean = self.mean()
        return self.map(lambda item: item * item).mean() - mean * mean

    def std(self, ddof: int = 0) -> Any:
        return self.var().sqrt()

    def count(self, *value: Any) -> Any:
        """Return how many items equal the value. With none, as in pandas, count those that are not missing."""
        return self.map(lambda item: item == value[0] if value else item is not None).sum()

    def _share(self, entry: Entry) -> sympy.Expr:
        return self.experiment.expected({entry.outcome: entry.weight})

    def _rough(self, value: Any) -> Any:
        """Return a value that the draws decide, though its error is no multiple of that of a mean."""
        if self.experiment.trials < LEAST_TRIALS:
            return unread(f"an extreme or a quantile of fewer than {LEAST_TRIALS} trials is far from its limit")
        if (fixed := self.experiment.mean([])).may_be_a_game():
            return unread("it is an extreme or a quantile within one game")
        return Limit(exact(value), fixed.slopes, is_smooth=False) if is_number(value) else value

    def listed(self, share: Any) -> list[Entry]:
        """Return the entries, with their least values taken apart until those hold more than this share."""
        entries, width = self.entries, 16
        whole = sum(map(self._share, entries))
        while sum(self._share(e) for e in entries if type(e.item) is not Count) <= share * whole:
            if not any(type(entry.item) is Count for entry in entries):
                break
            entries, width = [part for entry in entries for part in _first_values(entry, width)], 2 * width
        return entries

    def quantile(self, level: Any) -> Any:
        self = self.map(_as_fraction)
        if (level := exact(level)) in (0, 1):
            return self.max() if level else self.min()
        entries = self.listed(level)
        goal = level * sum(map(self._share, entries))
        for _ in range(2):  # What is still open must lie above the first guess, which then can only fall.
            reached = self._cumulative(entries)
            value = next(item for item, share in reached if share >= goal)
            entries = mapped(entries, lambda item, value=value: [_above(item, value)])  # type: ignore[misc]
        if max(share for item, share in reached if item == value) == goal:
            return no_limit(f"just that share of the results is at most {value}, so it hops between two values")
        if type(found := self._rough(value)) is not Limit:
            return found
        # It moves with the share that lies below it, which is scaled to have its spread.
        below = self.map(lambda item: item <= value).mean()
        if variance := below.variance():
            scale = -self._spread(level, value, variance) / sympy.sqrt(variance).evalf()
            return Limit(found.value, {mean: scale * slope for mean, slope in below.slopes.items()})
        return found

    def _cumulative(self, entries: list[Entry]) -> list[tuple[Any, Any]]:
        """Return the items that are not open, in order, each with the share of those up to it."""
        known = sorted((e for e in entries if type(e.item) is not Count), key=lambda entry: entry.item)
        return list(zip([entry.item for entry in known], accumulate(map(self._share, known)), strict=True))

    def _spread(self, level: Any, value: Any, variance: Any) -> float:
        """Return the standard deviation of a quantile, if the share below each value is normal with this variance."""
        error = math.sqrt(variance)
        entries = self.listed(min(level + exact(round(4 * error, 4)), (4 + level) / 5))
        whole, normal = sum(map(self._share, entries)), NormalDist(float(level), error)
        below = [(float(item - value), normal.cdf(float(share / whole))) for item, share in self._cumulative(entries)]
        law = [(x, after - before) for (_, before), (x, after) in pairwise([(0, 0), *below]) if after > before + 1e-6]
        deviation = math.sqrt(max(sum(x * x * p for x, p in law) - sum(x * p for x, p in law) ** 2, 0))
        # A quantile hops by whole steps, and a hop that is not rare must count as noise.
        return max([deviation, *(abs(x) / 2.9 for x, p in law if p > 0.003)])

    def median(self) -> Any:
        return self.quantile(sympy.S.Half)

    def min(self) -> Any:
        return self._noted_if_rare(self.map(_as_fraction)._extreme(-1))

    def max(self) -> Any:
        return self._noted_if_rare(self.map(_as_fraction)._extreme(1))

    def _noted_if_rare(self, end: Any) -> Any:
        """Return an extreme, which is marked unless the script's own trials are all but sure to reach it."""
        if type(end) is not Limit:
            return end
        with suppress(Unread):
            hits = self.map(lambda item: (exact(item) if is_number(item) else item) == end.value).sum()
            if Limit.of(hits).value >= SURE_HITS:
                return end
        return Limit(end.value, {Mean(self.experiment, {}, is_seldom_reached=True): 1}, is_smooth=False)

    def _extreme(self, sign: int) -> Any:
        ends = []
        for entry in self.entries:
            if type(count := entry.item) is not Count:
                ends += [count] if self._share(entry) else []
                continue
            if len(count.counters()) > 1 or any(one.power > 1 for product in count.terms for one in product):
                raise Unread("the extreme of this function of the results is not known")
            slope = next(factor for product, factor in count.terms.items() if product)
            span = count.span(count.counters()[0])
            if not (end := span.most if sign * slope > 0 else span.least).is_finite:
                return no_limit("it grows without bound as the trials go on")
            if not entry.weight.keys() <= {frozenset()}:
                return Sample(self.experiment, self.turns, self.listed(1 if sign * slope > 0 else 0))._least(sign)
            ends.append(plain(slope * end + count.terms.get(frozenset(), 0)))
        return self._rough((max if sign > 0 else min)(ends)) if ends else no_limit("no trial gives a result")

    def _least(self, sign: int) -> Any:
        known = [e.item for e in self.entries if type(e.item) is not Count and self._share(e)]
        end = (max if sign > 0 else min)(known)
        entries = mapped(self.entries, lambda item: [_above(sign * -item, sign * -end)])
        return self._rough(-sign * min(e.item for e in entries if type(e.item) is not Count and self._share(e)))

    def mode(self) -> Any:
        counts = {key: Limit.of(n.total() if type(n) is Tail else n).value for key, n in self.tally().items()}
        key, *others = sorted(counts, key=counts.__getitem__, reverse=True)
        if type(key) is Beyond or (others and counts[others[0]] == counts[key]):
            return no_limit("no one result is the commonest")
        return self._rough(key)

    def tally(self) -> Counter:
        """Return the count of each item. If they have no end, the last key stands for all that are left."""
        self.experiment.has_drawn_keys = True
        if not any(type(entry.item) is Count and entry.item.is_endless() for entry in self.entries):
            return Counter(self._counts())
        last = max(e.item for e in self.listed(LISTED_SHARE) if type(e.item) is not Count)
        if not isinstance(end := self.quantile(LISTED_SHARE + sympy.Rational(1, 10**9 + 7)), Unknown):
            last = plain(end.value)
        tally: Any = OpenTally(self.each(lambda item: [item] if item <= last else [])._counts())
        rest = self.each(lambda item: [item] if item > last else [])
        tally[Beyond(last, rest)] = Tail(rest.map(lambda item: (item, 1)), rest)
        tally.sample = self
        return tally

    def _counts(self) -> dict[Any, Any]:
        return {key: ones.sum() for key, ones in self.map(lambda item: (item, 1)).by_key().items()}

    def by_key(self) -> dict[Any, Sample]:
        groups: dict[Any, list[Entry]] = {}
        for entry in mapped(self.entries, lambda pair: [(hash(pair[0]), pair)[1]]):
            if self._share(entry):
                groups.setdefault(entry.item[0], []).append(Entry(entry.outcome, entry.weight, entry.item[1]))
        if len(groups) >= LEAST_SPARSE_KEYS:
            most = max(sum(map(self._share, entries)) for entries in groups.values()) * self.experiment.trials
            self.experiment.is_sparse |= bool(most < MOST_SPARSE_COUNT)
        try:
            keys = sorted(groups)
        except TypeError:
            keys = list(groups)
        parts = {key: Sample(self.experiment, self.turns, groups[key]) for key in keys}
        for part in parts.values():
            part.is_moved = self.is_moved
        return parts

    def copy(self, kind: Any = None) -> Sample:
        result = self.map(lambda item: item, self.is_array)
        result.is_sorted, result.is_reversed = self.is_sorted, self.is_reversed
        return result

    def value_counts(self, normalize: bool = False) -> Any:
        tally: dict[Any, Any] = {
            key: count / self.length if normalize else count for key, count in self.tally().items()
        }
        # Tied keys are put in falling order, which tells this from a Series that was sorted by its keys.
        order = sorted(tally, key=lambda key: tally[key].value if type(tally[key]) is Limit else 0)[::-1]
        return pandas().Series([tally[key] for key in order], order, dtype=object)

    def describe(self) -> Any:
        rows = {"count": self.length, "mean": self.mean(), "std": self.std(), "min": self.min()}
        rows |= {f"{level}%": self.quantile(exact(level) / 100) for level in (25, 50, 75)}
        return pandas().Series(rows | {"max": self.max()}, dtype=object)

    def tolist(self) -> Sample:
        (result := self.map(lambda item: item, False)).reads = {}
        return result

    def sort(self, reverse: bool = False) -> None:
        self.is_sorted = self.is_moved = True
        self.is_reversed, self.view = reverse, lambda item: item
        self.source = copy.copy(self)  # Its items are no longer in the places of those made from it.

    def __getitem__(self, index: Any) -> Any:
        match index:
            case Sample() if self.is_array:
                return self.paired(index).each(lambda pair: [pair[0]] if truth(pair[1]) else [])
            case (slice(start=None, stop=None, step=None), int()) | slice():
                view = self._part(index) if type(index) is slice else self.map(operator.itemgetter(index[1]))
                self.shares_items = view.shares_items = True
                return view
            case int() if self.is_sorted and type(size := self.length) is int:
                index = (~index if self.is_reversed else index) % size
                if 0 < min(index, size - 1 - index) < 5:
                    return unread("it is one of the few most extreme results")
                level = sympy.Rational(index, size) if index < size - 1 else 1
                return self.median() if abs(2 * index - size) <= 2 else self.quantile(level)
        if not isinstance(index, int) or self.is_moved:
            return unread("a part of the results is picked out by its places. Use them all")
        return no_limit("it is the result of a single trial")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in dir(list):
            raise Unread(f"`{name}` changes or searches a list of results. Use a new list for each experiment")
        return unread(f"`{name}` of the results is not known")

    def __bool__(self) -> bool:
        return bool(iter(self) if self.is_array else self.length)

    def __contains__(self, value: Any) -> bool:
        return bool(self.count(value))

    def __setitem__(self, index: Any, value: Any) -> None:
        raise Unread("it changes some of the results afterwards. Do that within the trial")

    astype = converted
    __invert__ = partialmethod(map, lambda item: not truth(item))
    __abs__ = partialmethod(map, abs)


for _name, _method in OPERATORS.items():
    setattr(Sample, f"__{_name}__", _method)


class ByTrial(Unknown):
    """A dict that has a trial's number for the key of its result."""

    def __init__(self, results: Sample) -> None:
        super().__init__(Lack.UNREAD, "it reads the keys of a dict of results. Summarise its `values()`")
        self.values, self.items = results.tolist, results.numbered


def pandas() -> Any:
    """Return pandas, which a script that asks for its tables has, though we do not need it."""
    return importlib.import_module("pandas")


def _as_fraction(item: Any) -> Any:
    """Return an item without its rounding, which cannot move an extreme or a quantile by more than a last digit."""
    return item.exact if isinstance(item, ExactFloat) else unrounded(item) if type(item) is Count else item


def _first_values(entry: Entry, width: int) -> Iterable[Entry]:
    if (count := next(counts_in(entry.item), None)) is None:
        return [entry]
    span = count.span(counter := count.counters()[0])
    return taken_apart(entry, counter, span.least + width * span.step)


def _above(item: Any, bound: Any) -> Any:
    if type(item) is Count and not item > bound:
        item.whole()
    return item
