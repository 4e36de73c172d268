"""Reading and writing files. Each format's module is imported when it is first needed."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from chains._errors import ChainError
from chains._files.source import Options, read_text, within
from chains._text.names import printable, quoted
from chains._text.output import suffix_among, write_atomically

if TYPE_CHECKING:
    from chains._chain import Chain
    from chains._rules.rules import Rules

_READERS = {".csv": "sheet", ".tsv": "sheet", ".json": "nodelink", ".drn": "drn", ".toml": "puzzle"}
_CHAIN_WRITERS = {
    ".csv": "sheet_writer",
    ".tsv": "sheet_writer",
    ".json": "nodelink_writer",
    ".drn": "drn_writer",
}
_RULES_WRITERS = {".toml": "puzzle_writer"}


def read(
    path: str | PathLike[str],
    *,
    start: Any = None,
    weights: bool = False,
    repair: bool = False,
    decimal_mark: str | None = None,
) -> Any:
    """The Chain in a .csv, .tsv, .json or .drn file, or the Rules in a .toml file.

    `start` is a state, its printed name, or a dict of probabilities. `weights=True` scales each state's moves
    to sum to 1, and `repair=True` mends only those that miss 1 through rounding. `decimal_mark` is "." or ",",
    for a spreadsheet whose cells do not show which.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "door.csv")
    ...     _ = path.write_text("from,to,probability\\nin,in,0.666\\nin,out,0.333\\n")
    ...     read(path, repair=True).steps().mean()
    3
    """
    name = _name(path)
    if os.path.isdir(name):
        raise ChainError(f"{printable(name)}: this is a folder. Name a file in it.")
    suffix = suffix_among(name, _READERS)
    with within(printable(name)), _collector_paused():
        options = Options(start, weights, repair, decimal_mark)
        options.check(suffix)
        return import_module(f"{__name__}.{_READERS[suffix]}").read(read_text(name), options)


def write(subject: Chain | Rules, path: str | PathLike[str]) -> None:
    """Save what `read` will give back, or refuse and leave the file as it was."""
    from chains._chain import Chain

    name = _name(path)
    writers = _CHAIN_WRITERS if isinstance(subject, Chain) else _RULES_WRITERS
    suffix = suffix_among(name, writers)
    with within(f"Cannot write {printable(name)}"):
        text = import_module(f"{__name__}.{writers[suffix]}").written(subject, suffix)
        try:
            content = text.encode()
        except UnicodeEncodeError as error:
            raise ChainError(f"{quoted(text[error.start])} is half a character. Rename what holds it.") from None
    write_atomically(name, content)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large file makes millions of small objects and no cycles. Searching them would double the time."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def _name(path: Any) -> str:
    if not isinstance(path, str | PathLike) or "\0" in os.fsdecode(path) or not os.fspath(path):
        raise ChainError(f"The name of a file is expected, not {quoted(path)}.")
    return os.fsdecode(path)
