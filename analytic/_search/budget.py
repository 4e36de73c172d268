"""When to stop trying."""

import time
from collections.abc import Iterator
from typing import TypeVar

Item = TypeVar("Item")


class Budget:
    """Counted in processor time, so that a busy machine finds the same proofs as an idle one."""

    def __init__(self, seconds: float) -> None:
        self._end = time.process_time() + seconds

    @property
    def spent(self) -> bool:
        return time.process_time() >= self._end

    def limiting(self, items: Iterator[Item]) -> Iterator[Item]:
        """No item is computed once the budget is spent."""
        for item in () if self.spent else items:
            yield item
            if self.spent:
                return
