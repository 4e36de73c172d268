"""Python's search for cycles of garbage, which can take longer than the work that sets it off."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, for work that makes millions of small objects and no cycles. That work must not run
    users' code, which may make some.
    """
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()
