"""Functions that can cross to another process, lambdas and closures included, with their source."""

import functools
import hashlib
import io
import linecache
import marshal
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any

_CACHED = type(functools.cache(len))


@dataclass(frozen=True)
class Portable:
    function: Callable[..., Any]

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)

    def __dask_tokenize__(self) -> bytes:
        """Return the pickle. Dask would otherwise copy the function there and back, which loses classes' source."""
        return self.__reduce__()[1][0]

    def __reduce__(self) -> tuple[Callable[[bytes], "Portable"], tuple[bytes]]:
        import cloudpickle

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, value: Any) -> Any:
                if type(value) is CodeType:  # `exactly` reads the source, which a worker may have no way to find.
                    return _with_source, (marshal.dumps(value), linecache.getlines(value.co_filename))
                if type(value) is _CACHED and value.__module__ == "__main__":  # It would be sent by its name alone.
                    return _cached, (value.__wrapped__, value.cache_parameters())
                return super().reducer_override(value)

        Pickler(data := io.BytesIO()).dump(self.function)
        return _restore, (data.getvalue(),)


def _restore(data: bytes) -> Portable:
    return Portable(pickle.loads(data))


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**parameters)(function)


def _with_source(data: bytes, lines: list[str]) -> CodeType:
    """Restore code with its text, under a name of its own, since a worker may get several versions of a file."""
    code, text = marshal.loads(data), "".join(lines)
    name = f"<{code.co_filename} {hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]}>"
    linecache.cache[name] = len(text), None, lines, name

    def refiled(code: CodeType) -> CodeType:
        constants = tuple(refiled(item) if type(item) is CodeType else item for item in code.co_consts)
        return code.replace(co_filename=name, co_consts=constants)

    return refiled(code)
