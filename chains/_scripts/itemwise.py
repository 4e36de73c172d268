"""What numpy does to an array of results item by item: arithmetic, comparisons and changes of type."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from chains._scripts.counts import Count
from chains._scripts.limits import OVERFLOW, RUN, Limit, Unknown, Unread, exact, is_number, unread
from chains._simulation.values.context import ARITHMETIC, COMPARISONS, Refusal
from chains._simulation.values.exact_floats import real, roundings
from chains._simulation.values.operators import divide

LONG_GAME = 10**4
"""A counter that has no bound is taken to reach this, to tell whether arithmetic on it may overflow."""


def converted(sample: Any, kind: Any) -> Any:
    """Return an array of the results. If it holds floats, they stay exact."""
    kind, texts = item_type(kind), {isinstance(entry.item, str) for entry in sample.flat().entries}
    if len(texts) > 1 or (kind is not float and sample.has_rows()):
        raise Unread("numpy converts these results as it makes an array of them. Do that within the trial")
    return sample.map(lambda item: item if kind is float or (kind is int and _is_whole(item)) else kind(item))


def item_type(kind: Any) -> type:
    """Return the type of an array's items in Python, unless arithmetic on small numbers would wrap around in it."""
    kind = np.dtype(kind)
    if kind.kind not in "bifOU" or (kind.kind in "if" and kind.itemsize < 4):
        raise Unread(f"an array of {kind} may not hold what is worked out from the results. Use int or float")
    if kind.kind == "i":
        RUN.get().int_bound = min(RUN.get().int_bound, np.iinfo(kind).max + 1)
    return {"b": bool, "i": int, "U": str}.get(kind.kind, float)


def _is_whole(count: Any) -> bool:
    if type(count) is not Count or roundings(count):
        return False
    steps = [n for span in map(count.span, count.counters()) for n in (span.least, span.step)]
    return all(exact(n).is_integer for n in (*count.terms.values(), *steps))


def truth(item: Any) -> bool:
    if type(item) is not bool:
        raise Unread("an array of results is used as a mask, but holds numbers. Compare it with something")
    return item


def _may_overflow(item: Any) -> bool:
    if type(item) is Count and not any(type(factor) is Limit for factor in item.terms.values()):
        spans = [item.span(counter) for counter in item.counters()]
        most = max(abs(end) if end.is_finite else LONG_GAME for span in spans for end in span[:2])
        item = int(sum(abs(c) * most ** sum(one.power for one in product) for product, c in item.terms.items()))
    return isinstance(item, int | sympy.Integer) and bool(abs(item) >= RUN.get().int_bound)


def _itemwise(operation: Callable[[Any, Any], Any], order: int = 1) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if isinstance(other, Unknown):
            return other
        if not self.is_array or self.has_rows() or not (is_number(other) or isinstance(other, type(self) | str)):
            return unread("this arithmetic on a list of results is not known")
        try:
            result = self.paired(other).map(lambda pair: _applied(operation, *map(_operand, pair[::order])))
            return unread(OVERFLOW) if any(_may_overflow(entry.item) for entry in result.entries) else result
        except (Unread, Refusal) as error:
            return unread(str(error))

    return method


def _operand(item: Any) -> Any:
    """Return a float as one that remembers its fraction, or else as the constant that it stands for."""
    item = real(item.item() if isinstance(item, np.generic) else item)
    return exact(item) if type(item) is float else item


def _applied(operation: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    if type(left) is type(right) is bool and operation in ARITHMETIC.values():
        raise Unread("numpy adds two truth values as `or`. Convert them first")
    is_ratio = operation is operator.truediv and type(left) is type(right) is int
    return divide(left, right) if is_ratio else operation(left, right)


_BINARY = ARITHMETIC | {"and": operator.and_, "or": operator.or_}
OPERATORS = {name: _itemwise(operation) for name, operation in (_BINARY | COMPARISONS).items()}
OPERATORS |= {f"r{name}": _itemwise(operation, -1) for name, operation in _BINARY.items()}
