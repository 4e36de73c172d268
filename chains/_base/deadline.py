"""Deadlines that stop long work at its next check.

They are kept in processor time, so that a busy machine gets as far as an idle one.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

from chains._base.collector import full_collections_put_off

SHORT_SECONDS = 10
"""One full collection of garbage could use up much of a limit that is no longer than this."""


class OutOfTime(Exception):
    """The enclosing `time_limit` has passed."""


class _Delegated(threading.local):
    seconds = 0.0


_DEADLINE = ContextVar("deadline", default=math.inf)
_DELEGATED = _Delegated()


def now() -> float:
    """Return the processor time that this thread has used, with what it was charged for the work of others."""
    return time.thread_time() + _DELEGATED.seconds


def charge(seconds: float) -> None:
    """Count the processor time of a worker, for which this thread waited, as its own."""
    _DELEGATED.seconds += seconds


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Make the work inside raise OutOfTime when it next reports progress after so much processor time."""
    token = _DEADLINE.set(min(_DEADLINE.get(), now() + seconds))
    try:
        with full_collections_put_off() if seconds <= SHORT_SECONDS else nullcontext():
            yield
    finally:
        _DEADLINE.reset(token)


def check_time() -> None:
    """Raise OutOfTime if the enclosing limit has passed."""
    if (deadline := _DEADLINE.get()) < math.inf and now() > deadline:
        raise OutOfTime
