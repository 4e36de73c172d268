"""A status line for long work, in terminals and in Jupyter."""

import sys
import time
from contextvars import ContextVar
from typing import Any, Self

from chains._base.deadline import check_time

QUIET_SECONDS = 2.0
REFRESH_SECONDS = 0.25

_OUTERMOST: ContextVar["Progress | None"] = ContextVar("outermost", default=None)


class Progress:
    """A progress line shows nothing during the first seconds or where nobody watches, and leaves nothing behind.

    Work inside other work shares its line and its clock, so many short steps still add up to a display.
    """

    def __init__(self, task: str) -> None:
        self._task, self._began = task, time.monotonic()
        self._owner = _OUTERMOST.get()
        self._bar: Any = None

    def __enter__(self) -> Self:
        self._token = _OUTERMOST.set(self._owner or self)
        return self

    def __exit__(self, *error: object) -> None:
        _OUTERMOST.reset(self._token)
        if self._bar is not None:
            self._bar.close()

    def update(self, status: str) -> None:
        check_time()
        owner = self._owner or self
        elapsed = time.monotonic() - owner._began
        if elapsed >= QUIET_SECONDS:
            step = "" if self._task == owner._task else f"{self._task.lower()}, "
            owner._show(f"{owner._task}: {step}{status} ({elapsed:.0f} s)")

    def _show(self, text: str) -> None:
        if self._bar is None:  # made late, since most work is over sooner than a bar is set up
            from tqdm import tqdm

            # Jupyter would leave a red box for stderr. Elsewhere, None hides the line from all but a terminal.
            stream, hidden = (sys.stdout, False) if "ipykernel" in sys.modules else (sys.stderr, None)
            self._bar = tqdm(
                desc=text, bar_format="{desc}", file=stream, disable=hidden, leave=False, mininterval=REFRESH_SECONDS
            )
        self._bar.set_description_str(text, refresh=False)
        self._bar.update()
