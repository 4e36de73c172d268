"""The limits on how long the search goes on guessing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from analytic._checker.facts import SMALL
from analytic._checker.steps import Unchecked
from chains._base.deadline import now

EFFORTS = (40, 75, 230)
"""The numbers of exact values to guess from, in turn."""
Item = TypeVar("Item")


def is_far(failure: Unchecked) -> bool:
    """Tell whether a failure happens only in large games, so that small ones can suggest nothing better."""
    return any(isinstance(value, int) and abs(value) > SMALL for value in (failure.witness or {}).values())


@dataclass
class Patience:
    """The processor time that one guess may take, and whether anything was given up for lack of time."""

    seconds: float = 6.0
    ran_out: bool = False


_PATIENCE: ContextVar[Patience] = ContextVar("patience")


@contextmanager
def searching(patience: Patience) -> Iterator[None]:
    token = _PATIENCE.set(patience)
    try:
        yield
    finally:
        _PATIENCE.reset(token)


def current_patience() -> Patience:
    return _PATIENCE.get(Patience())


class Budget:
    """A budget counts this thread's processor time, so that a busy machine finds the same proofs as an idle one."""

    def __init__(self, seconds: float) -> None:
        self._end = now() + seconds

    @property
    def spent(self) -> bool:
        if now() < self._end:
            return False
        current_patience().ran_out = True
        return True

    def limiting(self, items: Iterator[Item]) -> Iterator[Item]:
        """Yield the items, but compute none once the budget is spent."""
        for item in () if self.spent else items:
            yield item
            if self.spent:
                return
