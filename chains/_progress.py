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
    """Shows nothing during the first seconds or where nobody watches, and leaves nothing behind.

    Work inside other work shares its line and its clock, so many short steps still add up to a display.
    """

    def __init__(self, task: str) -> None:
        self._task = task
        self._line = _LINE.get() or _Line(task)

    def __enter__(self) -> Self:
        self._token = _LINE.set(self._line)
        return self

    def __exit__(self, *error: object) -> None:
        _LINE.reset(self._token)
        if _LINE.get() is None and self._line.shown:
            self._line.show("")

    def update(self, status: str) -> None:
        check_time()
        line, now = self._line, time.monotonic()
        if now >= line.due:
            line.due = now + REFRESH_SECONDS
            step = f"{self._task.lower()}, " * (self._task != line.task)
            line.show(f"{line.task}: {step}{status} ({now - line.began:.0f} s)")


class _Line:
    def __init__(self, task: str) -> None:
        self.task, self.began = task, time.monotonic()
        self.due, self.shown = self.began + QUIET_SECONDS, False
        self._cell: Any = None

    def show(self, text: str) -> None:
        self.shown = True
        if _in_notebook() and self._cell is not None:
            self._cell.update({"text/plain": text}, raw=True)
        elif _in_notebook():
            from IPython.display import display

            self._cell = display({"text/plain": text}, raw=True, display_id=True)
        elif sys.stderr is not None and sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


_LINE: ContextVar[_Line | None] = ContextVar("line", default=None)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
