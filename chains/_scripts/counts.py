"""The items that trials give. A counter with many values stays open in them until something asks for its value."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple, NoReturn

import sympy

from chains._base.deadline import check_time
from chains._scripts.experiment import ONE, Experiment, Factor, Outcome, Terms, added, times
from chains._scripts.limits import RUN, Limit, Unread, exact, is_number
from chains._simulation.values.context import COMPARISONS
from chains._simulation.values.exact_floats import ExactFloat, fraction

MAX_SPLIT = 5000
"""A counter is taken apart into at most this many values."""


ROUNDING = "the rounding of floats decides this for some results. Work with whole numbers"


class Span(NamedTuple):
    least: Any
    most: Any
    step: Any


class Split(BaseException):
    """The values of a counter up to a bound must be taken one by one."""

    def __init__(self, counter: Hashable, bound: Any) -> None:
        self.counter, self.bound = counter, bound


class Count:
    """A polynomial in open counters. `span` gives the values that each of them may still have."""

    __array_ufunc__ = None

    def __init__(self, terms: Terms, span: Callable[[Hashable], Span]) -> None:
        self.terms, self.span = terms, span

    def _sympy_(self) -> NoReturn:
        raise sympy.SympifyError("an open value")  # so that sympy leaves its operators to us

    def counters(self) -> list[Hashable]:
        return sorted({one.counter for product in self.terms for one in product}, key=repr)

    def is_endless(self) -> bool:
        return not self.span(self.counters()[0]).most.is_finite

    def _with(self, terms: Terms) -> Any:
        return Count(terms, self.span) if terms.keys() - {ONE} else plain(terms.get(ONE, 0))

    def __add__(self, other: Any) -> Any:
        return self._with(added(self.terms, terms_of(other))) if _is_amount(other) else NotImplemented

    def __mul__(self, other: Any) -> Any:
        return self._with(times(self.terms, terms_of(other))) if _is_amount(other) else NotImplemented

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * inverse(other) if is_number(other) else self.whole()

    def __pow__(self, power: Any) -> Any:
        if power not in range(9):
            self.whole()
        return self * self ** (power - 1) if power else 1

    def __abs__(self) -> Any:
        return self if self._compare(0, COMPARISONS["ge"]) else -self

    def __bool__(self) -> bool:
        return self != 0

    def whole(self, *others: Any) -> NoReturn:
        raise Split(self.counters()[0], sympy.oo)

    def sign(self) -> int:
        """Return the sign that this has at all the values that are left."""
        counter, *others = self.counters()
        if others or any(type(factor) is Limit for factor in self.terms.values()):
            self.whole()
        x = sympy.Dummy()
        polynomial = sympy.Poly(sum(c * x ** sum(one.power for one in p) for p, c in self.terms.items()), x)
        if (roots := polynomial.real_roots()) and roots[-1] >= self.span(counter).least:
            raise Split(counter, roots[-1])
        return int(sympy.sign(polynomial.LC()))

    def _compare(self, other: Any, test: Callable[[Any, Any], bool]) -> Any:
        if not _is_amount(other):
            return NotImplemented
        if isinstance(other, float) and math.isinf(other):
            return test(0, other)
        gap = self - other
        return bool(test(gap.sign() if type(gap) is Count else gap, 0))

    __radd__, __rmul__ = __add__, __mul__
    __hash__ = __index__ = __float__ = __round__ = __format__ = __str__ = whole
    __mod__ = __rmod__ = __floordiv__ = __rfloordiv__ = __rtruediv__ = __rpow__ = whole


for _name, _test in COMPARISONS.items():
    setattr(Count, f"__{_name}__", lambda self, other, test=_test: self._compare(other, test))


class Drifted(ExactFloat):
    """A result that cannot be compared with the very number that it stands for."""

    __slots__ = ()
    __hash__ = float.__hash__

    def _compare(self, other: Any, test: Callable[[Any, Any], Any]) -> Any:
        if type(other) is Drifted:
            return test(self.exact, other.exact)
        if fraction(other) == self.exact:
            raise Unread(ROUNDING)
        return test(ExactFloat(self, self.exact), other)

    def _rounded(self, name: str) -> Any:
        if self.exact.denominator == 1:
            raise Unread(ROUNDING)
        return getattr(ExactFloat, name)(self)


for _name in ("__int__", "__trunc__", "__floor__", "__ceil__"):
    setattr(Drifted, _name, lambda self, name=_name: self._rounded(name))

for _name, _test in COMPARISONS.items():
    setattr(Drifted, f"__{_name}__", lambda self, other, test=_test: self._compare(other, test))


def is_inexact(item: Any) -> bool:
    """Tell whether no float is equal to this number, or to one of the coefficients of this count."""
    numbers = item.terms.values() if type(item) is Count else [item]
    values = (exact(number) for number in numbers if isinstance(number, float | Fraction | sympy.Expr))
    return any(not value.is_Rational or value.q.bit_count() > 1 for value in values)


def inverse(number: Any) -> Any:
    return Limit.of(1) / number if type(number) is Limit else 1 / exact(number)


def _is_amount(value: Any) -> bool:
    return type(value) is Count or is_number(value)


def terms_of(value: Any) -> Terms:
    if not _is_amount(value):
        raise Unread(f"a {type(value).__name__} is added up, and only numbers can be")
    return value.terms if type(value) is Count else {ONE: value if type(value) is Limit else exact(value)}


def plain(number: Any) -> Any:
    """Return a sympy rational as Python's own."""
    if isinstance(number, sympy.Rational):
        return int(number) if number.q == 1 else Fraction(number.p, number.q)
    return number


class Row(tuple):
    """A result that was a tuple, a list or an array. What would tell those apart is refused."""

    def _refuse(self, other: Any) -> NoReturn:
        raise Unread("a result that is a sequence is computed with as a whole. Do that within the trial")

    def _compare(self, other: Any, name: str) -> Any:
        if not isinstance(other, tuple | list | str | None):
            self._refuse(other)
        return getattr(tuple, name)(self, tuple(other) if isinstance(other, list) else other)

    __hash__ = tuple.__hash__
    __add__ = __radd__ = __mul__ = __rmul__ = _refuse

    def __getitem__(self, index: Any) -> Any:
        return Row(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)


for _name in COMPARISONS:
    setattr(Row, f"__{_name}__", lambda self, other, name=f"__{_name}__": self._compare(other, name))


@cache
def named_row(fields: tuple[str, ...]) -> type[Row]:
    """Return the kind of row that stands for a named tuple or a dataclass with these fields."""
    return type("Row", (Row,), {name: property(itemgetter(k)) for k, name in enumerate(fields)} | {"_fields": fields})


@dataclass(frozen=True, eq=False)
class Entry:
    """An item, and how many times an outcome gives it."""

    outcome: Outcome
    weight: Terms
    item: Any


def opened(experiment: Experiment, outcome: Outcome, counter: Hashable) -> Count:
    def span(name: Hashable) -> Span:
        support = experiment.total(frozenset([outcome]), name).support()
        return Span(support.minimum, support.maximum, support.period or 1)

    return Count({frozenset([Factor(counter, 1)]): sympy.S.One}, span)


def mapped(entries: Iterable[Entry], function: Callable[[Any], Iterable[Any]]) -> list[Entry]:
    """Return the entries for all that the function makes of each item."""
    done, pending = [], list(entries)[::-1]
    while pending:
        check_time()
        entry = pending.pop()
        try:
            done += [replace(entry, item=item) for item in list(function(entry.item))]
        except Split as split:
            pending += list(taken_apart(entry, split.counter, split.bound))[::-1]
    return done


def taken_apart(entry: Entry, counter: Hashable, bound: Any) -> Iterator[Entry]:
    """Yield an entry for each value of the counter up to the bound, and one for the rest."""
    span = next(count for count in counts_in(entry.item) if counter in count.counters()).span
    least, most, step = span(counter)
    if not (size := (min(most, bound) - least) / step).is_finite or size > MAX_SPLIT:
        raise Unread("it needs each value of a result that has too many. Work it out within the trial")
    values = [least + k * step for k in range(int(size) + 1)]
    for value in values:
        weight = times(entry.weight, {frozenset([Factor(counter, 0, value)]): 1})
        yield Entry(entry.outcome, weight, _rebuilt(entry.item, lambda count, at=value: _fixed(count, counter, at)))
    if values[-1] < most:
        left = Span(values[-1] + step, most, step)
        weight = times(entry.weight, {ONE: 1} | {frozenset([Factor(counter, 0, value)]): -1 for value in values})
        item = _rebuilt(entry.item, lambda count: Count(count.terms, lambda c: left if c == counter else span(c)))
        yield Entry(entry.outcome, weight, item)


def _fixed(count: Count, counter: Hashable, value: Any) -> Any:
    terms = (
        {frozenset(f for f in p if f.counter != counter): c * value ** sum(f.power for f in p if f.counter == counter)}
        for p, c in count.terms.items()
    )
    if type(fixed := count._with(added(*terms))) in (int, Fraction) and counter in RUN.get().drifting:
        return Drifted(float(fixed), Fraction(fixed))
    if type(fixed) is not Fraction:
        return fixed
    # The script has a float here, and compares it with others.
    return (Drifted if RUN.get().has_drift and is_inexact(fixed) else ExactFloat)(float(fixed), fixed)


def counts_in(item: Any) -> Iterator[Count]:
    if type(item) is Count:
        yield item
    elif isinstance(item, tuple | list | dict):
        for part in item.values() if isinstance(item, dict) else item:
            yield from counts_in(part)


def _rebuilt(item: Any, change: Callable[..., Any]) -> Any:
    if type(item) is dict:
        return {key: _rebuilt(part, change) for key, part in item.items()}
    if isinstance(item, tuple | list):
        return type(item)(_rebuilt(part, change) for part in item)
    return change(item) if type(item) is Count else item
