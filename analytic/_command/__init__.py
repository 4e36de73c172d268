"""The `chains` command. Nothing heavy is imported until the arguments have been read."""

import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from analytic._command.arguments import BAD_INPUT, INTERRUPTED, parse


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a file gets UTF-8, and a terminal without γ is no reason to fail
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    options = parse(sys.argv[1:] if arguments is None else arguments)
    try:
        with _lasting_imports() if arguments is None else nullcontext():
            from analytic._command.run import run

        return run(options)
    except KeyboardInterrupt:
        return _stop("interrupted", INTERRUPTED)
    except BrokenPipeError:
        _drop_output()
        return 0
    except OSError as error:
        _drop_output()
        return _stop(f"cannot write the output: {error.strerror or ascii(error)}.", BAD_INPUT)
    except MemoryError:
        return _stop("the memory ran out. Try a smaller size.", BAD_INPUT)
    except Exception as error:  # left alone, it would exit with the code of a wrong claim
        if sys.flags.dev_mode:
            raise
        return _stop(f"a fault of our own stopped this: {error!a:.200}. PYTHONDEVMODE=1 shows where.", BAD_INPUT)


@contextmanager
def _lasting_imports() -> Iterator[None]:
    """Spare the imports from garbage collection, which now and at exit would take a fifth of a short command."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _stop(reason: str, code: int) -> int:
    print(f"chains: {reason}", file=sys.stderr)
    return code


def _drop_output() -> None:
    """Discard the unwritten output, which Python would try again as it exits."""
    with suppress(io.UnsupportedOperation):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
