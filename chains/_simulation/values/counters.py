"""Counters whose past is left out of the state.

At each pause, a variable that is added to is split into a hidden part and a visible one. The game goes on with a
HiddenCount, a linear form in the hidden parts. Whatever would look at a hidden part makes more of it visible and
restarts, so no branch ever depends on one. `running.costs` later finds how each hidden part reaches the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NoReturn

import sympy

from chains._simulation.values.booleans import note_numpy
from chains._simulation.values.context import COMPARISONS, StandIn, restart
from chains._simulation.values.exact_floats import DRIFTED, fraction, roundings, roundings_after

MAX_REFINEMENTS = 4


@dataclass(eq=False)
class Counting:
    """How one variable is split.

    If `is_whole`, its hidden part is a multiple of `modulus`. With a `floor` that part is also never negative,
    and nothing is hidden of values up to the floor. `roundings` is the most that a float in it has had.
    """

    name: str
    is_visible: bool = False
    is_whole: bool = False
    modulus: int = 1
    floor: int | None = None
    refinements: int = 0
    roundings: int = 0

    def shows(self, value: int) -> bool:
        return self.floor is not None and value <= self.floor

    def reveal(self) -> NoReturn:
        self.is_visible = True
        restart()

    def refine(self, modulus: int = 1, floor: int | None = None) -> NoReturn:
        self.refinements += 1
        if self.refinements > MAX_REFINEMENTS:
            self.reveal()
        self.is_whole, self.modulus = True, math.lcm(self.modulus, modulus)
        if floor is not None:
            self.floor = floor
        restart()

    def holding(self, value: Any) -> int:
        """Return the roundings that the variable is taken to have. They are alike in all states, to keep those few."""
        if type(value) is not int and roundings(value) > self.roundings:
            self.roundings = roundings(value)
            restart()
        return self.roundings

    def visible_part(self, terms: Terms, constant: Any) -> int | None:
        """Return the part of a whole counter that stays in the state, or None if the value is to stay as it is."""
        if type(constant) is not int or len(terms) > 1 or (terms and terms[0][1:] != (self, 1)):
            self.reveal()
        if self.floor is None:
            return constant % self.modulus
        if constant > self.floor:
            return self.floor + 1 + (constant - self.floor - 1) % self.modulus
        if terms:
            self.reveal()
        return None


Terms = tuple[tuple[int, Counting, Fraction | int], ...]
"""For each hidden part: its number in the state, its variable, and its coefficient."""


def amount(value: Any) -> Any:
    """Return the value as a number that can be charged as a cost, or None if it is none."""
    note_numpy(value)
    return value if isinstance(value, sympy.Expr) else fraction(value)


class HiddenCount(StandIn):
    __slots__ = ("_constant", "_roundings", "_terms")

    def __init__(self, terms: Terms, constant: Any, roundings: int) -> None:
        self._terms, self._constant, self._roundings = terms, constant, roundings

    def _unsupported(self) -> NoReturn:
        for _, counting, _ in self._terms:
            counting.is_visible = True
        restart()

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if function is isinstance and args[1] in ((tuple, list), tuple, list, dict, str):
            return False
        if function is min and len(args) == 2 and int in map(type, args) and not kwargs:
            return min(args)
        if len(args) == 1 and function is float:
            return self._times(Fraction(1), self._roundings)  # so that it is no longer taken for an int
        if len(args) == 1 and function is int:
            return self._multiple_of(1)
        return self._unsupported()

    def __add__(self, other: Any) -> Any:
        if type(other) is int:
            return HiddenCount(self._terms, self._constant + other, self._roundings and DRIFTED)
        if type(other) is not HiddenCount:
            if isinstance(other, StandIn):
                other._unsupported()
            if (number := amount(other)) is None:
                self._unsupported()
            return HiddenCount(self._terms, self._constant + number, roundings_after(self, other))
        sums: dict[tuple[int, Counting], Any] = {}
        for number, counting, coefficient in (*self._terms, *other._terms):
            sums[number, counting] = sums.get((number, counting), 0) + coefficient
        if not all(sums.values()):  # what is left would be a number of unknown type
            self._unsupported()
        terms = sorted(((*part, coefficient) for part, coefficient in sums.items()), key=lambda term: term[0])
        return HiddenCount(tuple(terms), self._constant + other._constant, roundings_after(self, other))

    def _times(self, factor: Fraction | int, roundings: int) -> HiddenCount:
        terms = tuple((number, counting, c * factor) for number, counting, c in self._terms)
        return HiddenCount(terms, self._constant * factor, roundings)

    def __mul__(self, other: Any) -> Any:
        return self._times(self._number(other), roundings_after(self, other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self._times(-1, self._roundings)

    def __sub__(self, other: Any) -> Any:
        if type(other) is HiddenCount:
            return self + -other
        return HiddenCount(self._terms, self._constant - self._number(other), roundings_after(self, other))

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self._times(1 / Fraction(self._number(other)), roundings_after(self, other, is_division=True))

    def __mod__(self, other: Any) -> Any:
        if type(other) is not int or other < 1:
            self._unsupported()
        return self._multiple_of(other)._constant % other

    def __bool__(self) -> bool:
        return self._compare(COMPARISONS["ne"], 0)

    def _number(self, other: Any) -> Fraction | int:
        number = None if isinstance(other, StandIn) else fraction(other)
        if number is None:
            self._unsupported()
        return number

    def _multiple_of(self, modulus: int) -> HiddenCount:
        """Return this count, once it is sure to be whole and its hidden part a multiple of the modulus."""
        if type(self._constant) is not int or any(type(term[2]) is not int for term in self._terms):
            self._unsupported()
        for _, counting, _ in self._terms:
            if not counting.is_whole or counting.modulus % modulus:
                counting.refine(modulus=modulus)
        return self

    def _compare(self, operation: Callable[[Any, Any], Any], other: Any) -> bool:
        if type(other) is not int or type(self._constant) is not int:
            self._unsupported()
        for _, counting, coefficient in self._terms:
            if type(coefficient) is not int or coefficient < 1:
                self._unsupported()
            if counting.floor is None or self._constant <= other:
                counting.refine(floor=(counting.floor or 0) + max(other - self._constant + 1, 0))
        return operation(self._constant, other)


for _name, _operation in COMPARISONS.items():
    setattr(HiddenCount, f"__{_name}__", lambda self, other, operation=_operation: self._compare(operation, other))
