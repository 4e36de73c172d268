"""Lets a caller see the games that a function builds, when the function returns only a number."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_BUILT: ContextVar[list[Any] | None] = ContextVar("built", default=None)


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
