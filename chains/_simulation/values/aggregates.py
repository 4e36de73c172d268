"""Stand-ins for what is computed from many values at once, and is then asked only a little."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from chains._numbers.ratio import Ratio
from chains._simulation.values.context import COMPARISONS, MACHINE, StandIn
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.exact_floats import scalar
from chains._simulation.values.operators import divide


class Mask(StandIn):
    """An array of booleans, of which only the number that are true is known. `reveal` restarts with the array."""

    __slots__ = ("_reveal", "_size", "_true")

    def __init__(self, true: Any, size: Any, reveal: Callable[[], NoReturn]) -> None:
        self._true, self._size, self._reveal = true, size, reveal

    def _unsupported(self) -> NoReturn:
        self._reveal()

    def _passed_to(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        name = _REDUCTIONS.get(id(function))
        if not name or len(args) != 1 or kwargs:
            self._unsupported()
        result = getattr(self, name)()
        return bool(result) if function in (any, all) else result

    def sum(self) -> Any:
        return np.int64(self._true) if type(self._true) is int else self._true

    def mean(self) -> Any:
        return divide(self._true, self._size)

    def any(self) -> np.bool_:
        return np.bool_(self._true > 0)

    def all(self) -> np.bool_:
        return np.bool_(self._true == self._size)


_REDUCTIONS = {
    id(function): name
    for name, functions in {
        "sum": (sum, np.sum, np.count_nonzero),
        "mean": (np.mean,),
        "any": (any, np.any),
        "all": (all, np.all),
    }.items()
    for function in functions
}


def binomial_law(count: int, chance: Any) -> list[Any]:
    return [math.comb(count, k) * chance**k * (1 - chance) ** (count - k) for k in range(count + 1)]


class Uniforms(StandIn):
    """An array of draws from 0 to 1, for as long as it is only compared, once, with one threshold."""

    __slots__ = ("_is_spent", "_reveal", "_size")

    def __init__(self, size: int, reveal: Callable[[], NoReturn]) -> None:
        self._size, self._reveal, self._is_spent = size, reveal, False

    def _unsupported(self) -> NoReturn:
        self._reveal()

    def _mask(self, threshold: Any, below: bool) -> Mask:
        if self._is_spent or isinstance(threshold, np.ndarray | list | tuple | StandIn):
            self._unsupported()
        machine, size, cut = MACHINE.get(), self._size, scalar(threshold, "the threshold")
        machine.check_outcomes(size * size)
        self._is_spent, cut = True, cut if type(cut) is Ratio else min(max(cut, 0), 1)
        count = machine.weighted(
            lambda: binomial_law(size, cut),
            lambda m: sum(fate < m.number(cut) for fate in m.fates(self)),
        )
        return Mask(np.int64(count if below else size - count), size, self._reveal)

    def __lt__(self, threshold: Any) -> Mask:
        return self._mask(threshold, True)

    def __gt__(self, threshold: Any) -> Mask:
        return self._mask(threshold, False)

    __le__, __ge__ = __lt__, __gt__


class Extreme(StandIn):
    """The least or greatest of some ints, for as long as it is only compared with ints.

    `_reaches` tells whether it is at least so large, `_reveal` restarts with its value, and `_truth` is a type of bool.
    """

    __slots__ = ("_reaches", "_reveal", "_truth")

    def __init__(self, reaches: Callable[[int], bool], reveal: Callable[[], NoReturn], truth: type = bool) -> None:
        self._reaches, self._reveal, self._truth = reaches, reveal, truth

    @classmethod
    def of_counters(cls, values: tuple, is_least: bool) -> Extreme:
        counter = next(value for value in values if type(value) is HiddenCount)
        return cls(lambda bound: (all if is_least else any)(value >= bound for value in values), counter._unsupported)

    def _unsupported(self) -> NoReturn:
        self._reveal()

    def _compare(self, operation: Callable[[Any, Any], bool], other: Any) -> Any:
        if type(other) is not int:
            self._unsupported()
        below, at, above = (operation(side, 0) for side in (-1, 0, 1))
        if below != at and not self._reaches(other):
            return self._truth(below)
        return self._truth(above if above != at and self._reaches(other + 1) else at)


for _name, _operation in COMPARISONS.items():
    setattr(Extreme, f"__{_name}__", lambda self, other, operation=_operation: self._compare(operation, other))
