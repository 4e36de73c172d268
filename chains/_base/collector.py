"""Python's search for cycles of garbage, which can take longer than the work that sets it off."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from chains._base.deadline import now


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


@contextmanager
def collections_timed() -> Iterator[list[float]]:
    """Give a list that gains the processor time of each collection which this thread sets off inside."""
    thread, began = threading.get_ident(), 0.0
    pauses: list[float] = []

    def note(phase: str, _: object) -> None:
        nonlocal began
        if threading.get_ident() != thread:
            return
        if phase == "stop" and began:
            pauses.append(now() - began)
        began = now() if phase == "start" else 0.0

    gc.callbacks.append(note)
    try:
        yield pauses
    finally:
        gc.callbacks.remove(note)
