"""A status line for long work, in terminals and in Jupyter."""

import sys
import time
from typing import Any, Self

QUIET_SECONDS = 2.0
REFRESH_SECONDS = 0.25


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
