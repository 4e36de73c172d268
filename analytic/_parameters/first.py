"""The least whole argument at which a quantity reaches a bound, with or without a closed form."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

import sympy

from analytic._derive.derive import find_formula
from analytic._formula.errors import NoClosedForm
from analytic._parameters.dependence import exact, read_dependence
from analytic._parameters.functions import OfInteger
from analytic._quantity.evidence import same
from analytic._quantity.family import SECONDS, Family
from analytic._quantity.landmarks import Landmarks
from analytic._quantity.scan import next_size, sizes_in
from chains import ChainError, Document
from chains._base.deadline import OutOfTime, now, time_limit
from chains._base.errors import TooLarge, place
from chains._base.progress import Progress
from chains._documents.formulas import formula_text
from chains._documents.values import maths

IN_ORDER = 1000
"""So many sizes are tried one by one before any is skipped, if their share of the time allows."""
FEWEST_IN_ORDER = 8
CHEAP_SCAN = 1.0
"""No size is skipped if trying them all takes fewer seconds than this."""
LARGEST = 2**256


class First(int):
    """The first size is a plain int. `assumes` says why sizes were skipped, or is empty if nothing is assumed."""

    assumes: str
    _variable: sympy.Symbol

    def __new__(cls, size: int, variable: sympy.Symbol | None = None, assumes: str = "") -> First:
        found = super().__new__(cls, size)
        found._variable, found.assumes = variable, assumes
        return found

    def __str__(self) -> str:
        return int.__repr__(self)

    def __repr__(self) -> str:
        return f"{self}. {self.assumes}" if self.assumes else str(self)

    def _document(self) -> Document:
        note = self.assumes or "Every smaller size falls short."
        return Document([(maths(self._variable), f" = {self}. {note}")])

    def _repr_markdown_(self) -> str:
        return self._document().markdown()


def first(
    quantity: Any,
    parameter: str | sympy.Symbol | None = None,
    /,
    *,
    at_least: Any = None,
    at_most: Any = None,
    where: Any = None,
    seconds: float = SECONDS,
    **fixed: Any,
) -> First:
    """Return the least whole argument at which a quantity reaches a bound. `.assumes` says why any were skipped.

    Args:
        quantity: Anything that `derive` takes, or an expression that holds a symbol.
        parameter: The argument's name, which is needed only for clarity.
        at_least, at_most: The bound. Give one.
        where: The range, as for `derive`. An argument that nothing bounds from below runs from 1.
        seconds: The processor time allowed.
        fixed: Values for the other parameters.

    >>> from analytic import catalogue
    >>> first(catalogue.load("coupon").steps().cdf(20), at_most=0.5)
    9
    """
    if (at_least is None) == (at_most is None):
        raise ChainError("Give one bound, as in first(quantity, at_least=1800) or first(quantity, at_most=0.01).")
    read = read_dependence(quantity, parameter, where, True, fixed)
    if not isinstance(read, OfInteger):
        raise ChainError(f"{read.variable} is real, so it has no first value. Use `solve_for`.")
    bounds = {"at_least": at_least} if at_most is None else {"at_most": at_most}
    if read.formula:
        return First(read.formula.first(**bounds), read.variable)
    return _Search(read, bounds, seconds, Landmarks.of(quantity)).run()


class _Search:
    """The search tries sizes in order. If the values head steadily for the bound, it then doubles and halves the size,
    or derives a closed form, and at last goes on in order.
    """

    def __init__(self, quantity: OfInteger, bounds: dict[str, Any], seconds: float, landmarks: Landmarks) -> None:
        self.landmarks = landmarks
        self.named = sorted({size + step for size in landmarks.sizes() for step in (-1, 0, 1)})
        self.quantity, self.n, self.bounds, self.seconds = quantity, quantity.variable, bounds, seconds
        self.sign, self.bound = 1 if "at_least" in bounds else -1, exact(*bounds.values())
        if not self.bound.is_number:
            raise ChainError(f"The bound must be a number, not {self.bound}.")
        self.began, self.cost = now(), 0.0
        self.values: dict[int, sympy.Expr] = {}
        self.scanned: list[int] = []
        self.exhausted = False

    def run(self) -> First:
        stages = [
            (lambda: self.scan(FEWEST_IN_ORDER), 1.0),
            (lambda: self.scan(IN_ORDER), 0.2),
            (self.bisect, 0.4),
            (self.by_formula, 0.7),
            (self.bisect, 1.0),
            (lambda: self.scan(None), 1.0),
        ]
        for stage, share in stages:
            self.deadline = self.began + share * self.seconds
            with suppress(OutOfTime, TooLarge), time_limit(self.left()), Progress("Searching") as self.progress:
                if (found := stage()) is not None:
                    return found
            if self.exhausted:
                raise ChainError(f"The quantity does not reach {formula_text(self.bound)} anywhere in its range.")
        tried = f"for any {self.n} up to {self.scanned[-1]}" if self.scanned else "at any size that could be solved"
        raise ChainError(
            f"The quantity does not reach {formula_text(self.bound)} {tried}, and the search beyond that found "
            f"nothing in {self.seconds:g} seconds. It may never do so; if it should, raise `seconds`."
        )

    def left(self) -> float:
        return self.deadline - now()

    def admitted_from(self, size: int) -> int | None:
        return next_size(self.quantity.domain, size)

    def reaches(self, size: int) -> bool:
        if size not in self.values:
            self.progress.update(f"{self.n} = {size}")
            began = now()
            self.values[size] = self.quantity(size)
            self.cost = now() - began
        return bool(self.sign * self.values[size] >= self.sign * self.bound)

    def scan(self, most: int | None) -> First | None:
        while most is None or len(self.scanned) < most:
            size = (
                self.admitted_from(self.scanned[-1] + 1) if self.scanned else next(sizes_in(self.quantity.domain), None)
            )
            if size is None:
                self.exhausted = True
                break
            if self.reaches(size):
                return First(size, self.n)
            self.scanned.append(size)
        return None

    def is_steady(self) -> bool:
        """Tell whether, after the small sizes, no value so far is further from the bound than the one before."""
        later = [self.sign * self.values[size] for size in sorted(self.values)[len(self.scanned) // 2 :]]
        return len(self.scanned) >= FEWEST_IN_ORDER and all(a <= b for a, b in pairwise(later))

    def bisect(self) -> First | None:
        if not self.is_steady():
            return None
        low = high = last = self.scanned[-1]
        while not self.reaches(high):
            low, high = high, self.last_admitted(high, max(2 * high, high + IN_ORDER // 100))
            # A plain function cannot be interrupted, so a size that may take too long is not begun.
            if high == low or high > LARGEST or (high not in self.values and 4 * self.cost > self.left()):
                return None
        while (middle := self.inside(low, high)) is not None:
            low, high = (low, middle) if self.reaches(middle) else (middle, high)
        for size in self.named:
            if last < size < low and self.quantity.domain.admits((size,)):
                self.reaches(size)
        if not self.is_steady():
            return None
        if (high - last) * self.cost < CHEAP_SCAN:
            return self.scan(None)
        way = "fall" if self.sign > 0 else "rise"
        assumes = (
            f"Sizes between {last} and {low} were skipped. That assumes that the quantity does not {way} "
            f"as {self.n} grows there, as is true of the {len(self.values) - len(self.scanned)} that were tried."
        )
        skipped = any(size not in self.values for size in islice(range(last, high), len(self.values) + 1))
        return First(high, self.n, assumes if skipped else "")

    def last_admitted(self, low: int, high: int) -> int:
        """Return an admitted size near `high`, or near the end of the range if that comes sooner."""
        while high > low and self.admitted_from(high) is None:
            high = (low + high) // 2
        return self.admitted_from(high) or high

    def inside(self, low: int, high: int) -> int | None:
        starts = (max((low + high) // 2, low + 1), low + 1)
        return next((size for size in map(self.admitted_from, starts) if size is not None and size < high), None)

    def by_formula(self) -> First | None:
        if self.left() <= 0:
            return None
        try:
            formula = find_formula(Family(self.value, self.quantity.domain, self.left(), landmarks=self.landmarks))
        except NoClosedForm:
            return None
        if formula._domain.condition != self.quantity.domain.condition:  # it is verified for only a part
            return None
        if any(not same(formula(size), self.values[size]) for size in sorted(self.values)[-FEWEST_IN_ORDER:]):
            return None
        assumed = f"the formula {formula}, which is verified but not proved"
        with place(f"By {assumed}"):
            return First(formula.first(**self.bounds), self.n, f"That assumes {assumed}.")

    def value(self, size: int) -> sympy.Expr:
        return self.values[size] if size in self.values else self.quantity(size)
