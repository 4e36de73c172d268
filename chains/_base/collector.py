"""Python's search for cycles of garbage, which can take longer than the work that sets it off."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

YOUNG_OBJECTS, NEVER = 10_000, 2**30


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
def collecting_seldom() -> Iterator[None]:
    """Seek cycles of garbage less often, since the many short-lived tuples of moves set off each search in vain."""
    with _threshold_raised(0, YOUNG_OBJECTS):
        yield


@contextmanager
def full_collections_put_off() -> Iterator[None]:
    """Seek cycles only among young objects, during short work that is timed. A full search takes as long as all that
    the user holds in memory, so in a long-lived notebook it would make quick work look too costly to go on with.
    """
    with _threshold_raised(2, NEVER):
        yield


@contextmanager
def _threshold_raised(generation: int, least: int) -> Iterator[None]:
    def set_to(value: int) -> None:
        gc.set_threshold(*(value if number == generation else old for number, old in enumerate(gc.get_threshold())))

    before = gc.get_threshold()[generation]
    if is_raised := 0 < before < least:
        set_to(least)
    try:
        yield
    finally:
        if is_raised:
            set_to(before)
