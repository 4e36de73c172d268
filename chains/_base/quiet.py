"""Keep a library's warnings from the user for a moment."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def warnings_ignored(message: str = "", module: str = "") -> Iterator[None]:
    """Add one filter and take it out again. `catch_warnings` swaps the whole list, which threads leave swapped."""
    filters: Any = warnings.filters
    entry = ("ignore", re.compile(message), Warning, re.compile(module), 0)
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):  # the user may have reset the filters meanwhile
            filters.remove(entry)
