"""A tally whose keys have no end. Its last row stands for all the keys that are not listed."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable
from typing import Any

from chains._scripts.counts import inverse, plain
from chains._scripts.limits import RUN, Limit, Marked, Unread, exact, is_number
from chains._simulation.values.context import ARITHMETIC, COMPARISONS


class Beyond(Marked):
    """The last key of a tally that has no end. It stands for each of the keys above `last` in turn."""

    def __init__(self, last: int, rest: Any, view: Callable[[Any], Any] = lambda key: key) -> None:
        self.last, self.rest, self.view = last, rest, view

    def _then(self, operation: Callable[[Any, Any], Any], other: Any) -> Any:
        if type(other) is Beyond and other.rest is self.rest:
            return Beyond(self.last, self.rest, lambda key: operation(self.view(key), other.view(key)))
        if not is_number(other):
            return NotImplemented
        return Beyond(self.last, self.rest, lambda key: operation(self.view(key), other))

    def _compare(self, test: Callable[[Any, Any], Any], other: Any) -> Any:
        if not is_number(other):
            return NotImplemented
        answers = {entry.item for entry in self.rest.map(lambda key: test(self.view(key), other)).entries}
        if len(answers) > 1:
            raise Unread("the keys of a tally that has no end are compared with a large number. Count in the trial")
        return answers.pop()

    def __format__(self, spec: str) -> str:
        return f"over {self.view(self.last)}"

    def __index__(self) -> int:
        raise Unread("the greatest key of this tally grows without bound. Loop over its keys")


for _name, _operation in ARITHMETIC.items():
    setattr(Beyond, f"__{_name}__", lambda self, other, op=_operation: self._then(op, other))
    setattr(Beyond, f"__r{_name}__", lambda self, other, op=_operation: self._then(lambda a, b: op(b, a), other))
for _name, _operation in COMPARISONS.items():
    setattr(Beyond, f"__{_name}__", lambda self, other, test=_operation: self._compare(test, other))


class Tail(Marked):
    """The counts of the keys that a `Beyond` stands for. They may be weighted by their keys, and added up."""

    def __init__(self, pairs: Any, rest: Any) -> None:
        self.pairs, self.rest = pairs, rest

    def total(self) -> Any:
        return self.pairs.map(operator.itemgetter(1)).sum()

    def __mul__(self, other: Any) -> Any:
        if type(other) is Beyond and other.rest is self.rest:
            return Tail(self.pairs.map(lambda pair: (pair[0], pair[1] * other.view(pair[0]))), self.rest)
        if not is_number(other):
            return NotImplemented
        factor = other if type(other) is Limit else plain(exact(other))
        return Tail(self.pairs.map(lambda pair: (pair[0], factor * pair[1])), self.rest)

    def __truediv__(self, other: Any) -> Any:
        return self * inverse(other)

    def __add__(self, other: Any) -> Any:
        return self.total() + other

    def _is_less(self, other: Any) -> bool:
        """Tell that each of these counts is below another, which is sure if all together are."""
        if not ((is_number(other) and Limit.of(self.total()).value < Limit.of(other).value) or RUN.get().allows_ties):
            raise Unread("the rare counts of a tally that has no end are compared. Print them all")
        return True

    def __format__(self, spec: str) -> str:
        return format(self.total(), spec)

    __rmul__, __radd__, __lt__ = __mul__, __add__, _is_less
    __round__ = lambda self, digits=None: self  # noqa: E731
    __gt__ = lambda self, other: (is_number(other) and other == 0) or not self._is_less(other)  # noqa: E731


class OpenTally(Counter):
    """A tally whose keys have no end. It can be asked for any of them."""

    sample: Any

    def __missing__(self, key: Any) -> Any:
        return self.sample.count(key)

    def __contains__(self, key: Any) -> bool:
        return type(key) is Beyond or bool(self[key])

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] or default if type(key) is not Beyond else self[key]

    def __repr__(self) -> str:
        return dict.__repr__(self)
