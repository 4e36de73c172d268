"""The items that trials give. A counter with many values stays open in them until something asks for its value."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial, partialmethod
from operator import itemgetter
from typing import Any, NamedTuple, NoReturn

import sympy

from chains._base.deadline import check_time
from chains._scripts.experiment import ONE, Experiment, Factor, Outcome, Terms, added, times
from chains._scripts.limits import Limit, Unread, exact, is_number
from chains._simulation.values.context import ARITHMETIC, COMPARISONS
from chains._simulation.values.exact_floats import DRIFTED, ExactFloat, fraction, roundings_after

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

    def __init__(self, terms: Terms, span: Callable[[Hashable], Span], roundings: int = 0) -> None:
        self.terms, self.span, self._roundings = terms, span, roundings

    def _sympy_(self) -> NoReturn:
        raise sympy.SympifyError("an open value")  # so that sympy leaves its operators to us

    def counters(self) -> list[Hashable]:
        return sorted({one.counter for product in self.terms for one in product}, key=repr)

    def is_endless(self) -> bool:
        return not self.span(self.counters()[0]).most.is_finite

    def _with(self, terms: Terms, roundings: int) -> Any:
        """Return a count with these terms or, if no counter is left in them, the number that the script has."""
        if terms.keys() - {ONE}:
            return Count(terms, self.span, roundings)
        if type(number := plain(terms.get(ONE, 0))) in (int, Fraction) and roundings == DRIFTED:
            return Drifted.of(number)
        # A fraction that no float equals, and that was never rounded, is one of the script's own Fractions.
        is_float = type(number) is Fraction and (roundings or number.denominator.bit_count() == 1)
        return ExactFloat(float(number), number) if is_float else number

    def _combined(self, other: Any, operation: Callable[[Terms, Terms], Terms]) -> Any:
        if not _is_amount(other):
            return NotImplemented
        return self._with(operation(self.terms, terms_of(other)), roundings_after(self, other))

    def __neg__(self) -> Any:
        return self._with(times(self.terms, terms_of(-1)), self._roundings)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        if not is_number(other):
            self.whole()
        return self._with(times(self.terms, terms_of(inverse(other))), roundings_after(self, other, is_division=True))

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

    __add__ = __radd__ = partialmethod(_combined, operation=added)
    __mul__ = __rmul__ = partialmethod(_combined, operation=times)
    __hash__ = __index__ = __float__ = __round__ = __format__ = __str__ = whole
    __mod__ = __rmod__ = __floordiv__ = __rfloordiv__ = __rtruediv__ = __rpow__ = whole


for _name, _test in COMPARISONS.items():
    setattr(Count, f"__{_name}__", lambda self, other, test=_test: self._compare(other, test))


class Drifted(ExactFloat):
    """A float that is known only to within a rounding error. Whatever that error could tip is refused."""

    __slots__ = ()
    _roundings = DRIFTED

    @staticmethod
    def of(exact: Any) -> Drifted:
        return Drifted(float(exact), Fraction(exact))

    def _refuse(self) -> NoReturn:
        raise Unread(ROUNDING)

    def _unless(self, is_tie: bool) -> ExactFloat:
        return self._refuse() if is_tie else unrounded(self)

    def _compare(self, other: Any, name: str) -> Any:
        other = plain(unrounded(other))
        return getattr(self._unless(fraction(other) == self.exact), f"__{name}__")(other)

    def _computed(self, name: str, *others: Any) -> Any:
        result = getattr(unrounded(self), f"__{name}__")(*map(unrounded, others))
        if type(result) is not ExactFloat:
            return result
        if name.endswith(("floordiv", "mod")):
            self._unless((others[0] / self if name.startswith("r") else self / others[0]).exact.denominator == 1)
        return result if name.endswith("floordiv") else Drifted.of(result.exact)

    def __round__(self, digits: Any = None) -> Any:
        return round(self._unless((self.exact * Fraction(10) ** (digits or 0)).denominator == 2), digits)

    __hash__ = __float__ = is_integer = _refuse


for _cut in (int, math.trunc, math.floor, math.ceil):
    setattr(Drifted, f"__{_cut.__name__}__", lambda self, cut=_cut: cut(self._unless(self.exact.denominator == 1)))
for _name in ("neg", "abs", *ARITHMETIC, *(f"r{name}" for name in ARITHMETIC)):
    setattr(Drifted, f"__{_name}__", lambda self, *others, name=_name: self._computed(name, *others))
for _name in COMPARISONS:
    setattr(Drifted, f"__{_name}__", lambda self, other, name=_name: self._compare(other, name))


def unrounded(item: Any) -> Any:
    """Return a number as if it had no rounding error, for a use in which that cannot matter."""
    if type(item) is Count:
        return Count(item.terms, item.span)
    number = item.exact if isinstance(item, ExactFloat) else item
    return ExactFloat(float(number), number) if type(number) is Fraction else item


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
        yield Entry(entry.outcome, weight, rebuilt(entry.item, partial(_fixed, counter, value), Count))
    if values[-1] < most:
        left = Span(values[-1] + step, most, step)
        weight = times(entry.weight, {ONE: 1} | {frozenset([Factor(counter, 0, value)]): -1 for value in values})
        span_left = lambda name: left if name == counter else span(name)  # noqa: E731
        item = rebuilt(entry.item, lambda count: Count(count.terms, span_left, count._roundings), Count)
        yield Entry(entry.outcome, weight, item)


def _fixed(counter: Hashable, value: Any, count: Count) -> Any:
    terms = (
        {frozenset(f for f in p if f.counter != counter): c * value ** sum(f.power for f in p if f.counter == counter)}
        for p, c in count.terms.items()
    )
    return count._with(added(*terms), count._roundings)


def counts_in(item: Any) -> Iterator[Count]:
    if type(item) is Count:
        yield item
    elif isinstance(item, tuple | list | dict):
        for part in item.values() if isinstance(item, dict) else item:
            yield from counts_in(part)


def rebuilt(item: Any, change: Callable[..., Any], kind: type = object) -> Any:
    if type(item) is dict:
        return {key: rebuilt(part, change, kind) for key, part in item.items()}
    if isinstance(item, tuple | list):
        return type(item)(rebuilt(part, change, kind) for part in item)
    return change(item) if isinstance(item, kind) else item
