"""Long work: a status line in terminals and in Jupyter, and a deadline that stops it."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

QUIET_SECONDS = 2.0
REFRESH_SECONDS = 0.25

_DEADLINE = ContextVar("deadline", default=math.inf)


class OutOfTime(Exception):
    """The enclosing `time_limit` has passed."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Inside, work raises OutOfTime when it next reports progress after this long."""
    token = _DEADLINE.set(min(_DEADLINE.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def check_time() -> None:
    if time.monotonic() > _DEADLINE.get():
        raise OutOfTime


class Progress:
    """Shows nothing during the first seconds or where nobody watches, and leaves nothing behind."""

    def __init__(self, task: str) -> None:
        self._task = task
        self._began = time.monotonic()
        self._due = self._began + QUIET_SECONDS
        self._shown = False
        self._cell: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._shown:
            self._show("")

    def update(self, status: str) -> None:
        check_time()
        now = time.monotonic()
        if now >= self._due:
            self._due = now + REFRESH_SECONDS
            self._shown = True
            self._show(f"{self._task}: {status} ({now - self._began:.0f} s)")

    def _show(self, line: str) -> None:
        if _in_notebook():
            from IPython.display import display

            bundle = {"text/plain": line} if line else {}
            if self._cell is None:
                self._cell = display({"text/plain": line}, raw=True, display_id=True)
            else:
                self._cell.update(bundle, raw=True)
        elif sys.stderr is not None and sys.stderr.isatty():
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
