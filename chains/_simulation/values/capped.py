"""Counts that matter only up to a bound, such as the copies of a sticker when the game asks only whether it has one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from chains._simulation.values.context import COMPARISONS, StandIn
from chains._simulation.values.domains import Domain


class Capped(StandIn):
    """A whole number that is at least `_least`. A question that this does not settle raises the domain's cap."""

    __slots__ = ("_domain", "_least")

    def __init__(self, domain: Domain, least: int) -> None:
        self._domain, self._least = domain, least

    def _unsupported(self) -> NoReturn:
        self._domain.raise_cap(None)

    def __add__(self, other: Any) -> Capped:
        if type(other) is not int or other < 0:
            self._unsupported()
        return Capped(self._domain, self._least + other)

    __radd__ = __add__

    def __bool__(self) -> bool:
        return self != 0

    def _compare(self, operation: Callable[[Any, Any], bool], other: Any) -> bool:
        if type(other) is not int:
            self._unsupported()
        is_threshold = operation in (COMPARISONS["ge"], COMPARISONS["lt"])
        if (short := other + (not is_threshold) - self._least) > 0:
            self._domain.raise_cap((self._domain.cap or 0) + short)
        return operation(self._least, other)


for _name, _operation in COMPARISONS.items():
    setattr(Capped, f"__{_name}__", lambda self, other, operation=_operation: self._compare(operation, other))


def fresh(cell: Any) -> Any:
    """Return a cell for the game to hold. A list would take two capped counts that are one object for equal."""
    return Capped(cell._domain, cell._least) if type(cell) is Capped else cell


def least(cell: Any) -> Any:
    return cell._least if type(cell) is Capped else cell


def extreme(function: Callable[..., Any], cells: Iterable[Any]) -> Any:
    """Return the `min` or `max` of some cells, which may be capped."""
    cells = list(cells)
    capped = next((cell for cell in cells if type(cell) is Capped), None)
    if capped is None:
        return function(cells)
    if not {int, Capped}.issuperset(map(type, cells)):
        capped._unsupported()
    bound = function(map(least, cells))
    is_exact = function is min and any(type(cell) is int and cell == bound for cell in cells)
    return bound if is_exact else Capped(capped._domain, bound)
