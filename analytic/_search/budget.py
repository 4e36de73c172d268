"""When to stop trying."""

import time


class Budget:
    """Counted in processor time, so that a busy machine finds the same proofs as an idle one."""

    def __init__(self, seconds: float) -> None:
        self._end = time.process_time() + seconds

    @property
    def spent(self) -> bool:
        return time.process_time() >= self._end
