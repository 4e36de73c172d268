"""A record of the games that a function builds, for a caller who judges their costs but is given only a number."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from chains._base.errors import ChainError

_BUILT: ContextVar[list[Any] | None] = ContextVar("built", default=None)
_USUAL: ContextVar[frozenset[str]] = ContextVar("usual", default=frozenset())


class Unplayed(ChainError):
    """Only the loops of last states charge the `cost`, so it has no total."""

    def __init__(self, message: str, cost: str = "") -> None:
        super().__init__(message)
        self.cost = cost


@contextmanager
def watching_models() -> Iterator[list[Any]]:
    """Yield a list that receives each model that this thread builds inside the block."""
    built: list[Any] = []
    token = _BUILT.set(built)
    try:
        yield built
    finally:
        _BUILT.reset(token)


def note_model(model: Any) -> None:
    if (built := _BUILT.get()) is not None:
        built.append(model)


def is_usual(cost: str) -> bool:
    """Tell whether larger games of the function now running charge the cost before they end."""
    return cost in _USUAL.get()


def answered_like(larger: Sequence[Callable[[], Any]], ask: Callable[[], Any]) -> Any:
    """Return the answer, taking a cost to stop at the end if it has a total in one of the larger games.

    With one coupon, only the full set is ever charged for a duplicate.
    """
    try:
        return ask()
    except Unplayed as error:
        if not any(map(_has_answer, larger)):
            raise
        token = _USUAL.set(_USUAL.get() | {error.cost})
    try:
        return answered_like(larger, ask)
    finally:
        _USUAL.reset(token)


def _has_answer(ask: Callable[[], Any]) -> bool:
    with suppress(
        ValueError, ArithmeticError, LookupError, AssertionError
    ):  # The function need not make sense at that size.
        ask()
        return True
    return False
