"""What numpy does to an array of results item by item: arithmetic, comparisons and changes of type."""

from __future__ import annotations

import operator
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import sympy

from chains._scripts.counts import Count, Entry
from chains._scripts.limits import OVERFLOW, RUN, Limit, Results, Unknown, Unread, exact, is_number, unread
from chains._simulation.values.context import ARITHMETIC, COMPARISONS, Refusal
from chains._simulation.values.exact_floats import real, roundings
from chains._simulation.values.operators import divide

LONG_GAME = 10**4
"""A counter that has no bound is taken to reach this, to tell whether arithmetic on it may overflow."""


class Itemwise(Results):
    """The part of a sample that computes with each of its items."""

    entries: list[Entry]
    is_array: bool

    @abstractmethod
    def map(self, function: Callable[[Any], Any], is_array: bool = True) -> Self: ...

    @abstractmethod
    def paired(self, other: Any) -> Self: ...

    @abstractmethod
    def flat(self) -> Self: ...

    def has_rows(self) -> bool:
        return any(isinstance(entry.item, tuple | list) for entry in self.entries)

    def astype(self, kind: Any) -> Self:
        """Return an array of the results. If it holds floats, they stay exact."""
        kind, texts = item_type(kind), {isinstance(entry.item, str) for entry in self.flat().entries}
        if len(texts) > 1 or (kind is not float and self.has_rows()):
            raise Unread("numpy converts these results as it makes an array of them. Do that within the trial")
        if kind is float:
            return self.map(lambda item: item)
        return self.map(lambda item: item if type(item) is Count and _is_whole(item) and kind is int else kind(item))

    def __invert__(self) -> Self:
        return self.map(lambda item: not truth(item))

    def __abs__(self) -> Self:
        return self.map(abs)


def item_type(kind: Any) -> type:
    """Return the type of an array's items in Python, unless arithmetic on small numbers would wrap around in it."""
    kind = np.dtype(kind)
    if kind.kind not in "bifOU" or (kind.kind in "if" and kind.itemsize < 4):
        raise Unread(f"an array of {kind} may not hold what is worked out from the results. Use int or float")
    if kind.kind == "i":
        RUN.get().int_bound = min(RUN.get().int_bound, np.iinfo(kind).max + 1)
    return {"b": bool, "i": int, "U": str}.get(kind.kind, float)


def _is_whole(count: Count) -> bool:
    spans = [count.span(counter) for counter in count.counters()]
    return not roundings(count) and all(
        exact(n).is_integer for n in (*count.terms.values(), *(n for span in spans for n in (span.least, span.step)))
    )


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


def _itemwise(operation: Callable[[Any, Any], Any], name: str) -> Callable[[Itemwise, Any], Any]:
    def method(self: Itemwise, other: Any) -> Any:
        if isinstance(other, Unknown):
            return other
        if not self.is_array or self.has_rows() or not (is_number(other) or isinstance(other, Itemwise | str)):
            return unread("this arithmetic on a list of results is not known")
        try:
            result = self.paired(other).map(lambda pair: operation(*map(_operand, pair)))
            return unread(OVERFLOW) if any(_may_overflow(entry.item) for entry in result.entries) else result
        except (Unread, Refusal) as error:
            return unread(str(error))

    return method


def _operand(item: Any) -> Any:
    """Return a float as one that remembers its fraction, or else as the constant that it stands for."""
    item = real(item.item() if isinstance(item, np.generic) else item)
    return exact(item) if type(item) is float else item


def _arithmetic(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(left: Any, right: Any) -> Any:
        if type(left) is type(right) is bool:
            raise Unread("numpy adds two truth values as `or`. Convert them first")
        return (divide if operation is operator.truediv and type(left) is type(right) is int else operation)(
            left, right
        )

    return apply


for _name, _operation in (ARITHMETIC | {"and": operator.and_, "or": operator.or_}).items():
    _apply = _arithmetic(_operation) if _name in ARITHMETIC else _operation
    setattr(Itemwise, f"__{_name}__", _itemwise(_apply, _name))
    setattr(Itemwise, f"__r{_name}__", _itemwise(lambda a, b, apply=_apply: apply(b, a), _name))  # type: ignore[misc]
for _name, _operation in COMPARISONS.items():
    setattr(Itemwise, f"__{_name}__", _itemwise(_operation, _name))
