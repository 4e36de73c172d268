"""Letters that one page prints in place of longer things."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_SHORTEN: ContextVar[Callable[[Any], Any]] = ContextVar("shorten", default=lambda part: part)


@contextmanager
def shorthand(shorten: Callable[[Any], Any]) -> Iterator[None]:
    """Make the printers pass each part of a formula through the function. Nothing is evaluated afresh."""
    token = _SHORTEN.set(shorten)
    try:
        yield
    finally:
        _SHORTEN.reset(token)


def as_printed(part: Any) -> Any:
    return _SHORTEN.get()(part)
