"""Functions that can cross to another process, lambdas and closures included."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Portable:
    function: Callable[..., Any]

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)

    def __reduce__(self) -> tuple[Callable[[bytes], "Portable"], tuple[bytes]]:
        import cloudpickle

        return _restore, (cloudpickle.dumps(self.function),)


def _restore(data: bytes) -> Portable:
    return Portable(pickle.loads(data))
