"""Choose the module that reads or writes a file by the ending of its name."""

import os
from collections.abc import Callable
from functools import partial
from os import PathLike
from typing import Any, TypeVar

from chains._base.collector import collector_paused
from chains._base.errors import ChainError, place
from chains._choices.process import DecisionProcess
from chains._documents.names import printable, quoted
from chains._documents.output import suffix_among, write_atomically
from chains._files import drn, drn_writer, graph_formats, nodelink, puzzle, sheet, sheet_writer, workbook
from chains._files.source import Options, read_bytes, refuse_over, text_of
from chains._model.model import Model

Path = str | PathLike[str]
Built = TypeVar("Built")

_READERS: dict[str, Callable[[str, Options], Model | DecisionProcess]] = {
    ".csv": sheet.read,
    ".tsv": sheet.read,
    ".json": nodelink.read,
    ".drn": drn.read,
    ".net": graph_formats.read_pajek,
    **{suffix: partial(graph_formats.read, suffix) for suffix in graph_formats.FORMATS},
}
_LIMITS = {
    **dict.fromkeys((".graphml", ".gexf"), ("tags", "<", 3_000_000)),
    ".gml": ("words", " \t\n", 15_000_000),
    ".net": ("words", " \t\n", 3_000_000),
    ".json": ("values", ",[{", 12_000_000),
    ".drn": ("lines", "\n", 6_000_000),
    ".toml": ("values", ",[{=", 1_000_000),
}
"""What is counted in each format, the characters that show it, and how many fit in 4 GB."""
_WRITERS: dict[str, Callable[[Model], str]] = {
    ".csv": partial(sheet_writer.written, delimiter=","),
    ".tsv": partial(sheet_writer.written, delimiter="\t"),
    ".json": nodelink.written,
    ".drn": drn_writer.written,
}


def read_file(path: Path, options: Options, make_rules: Callable[..., Built]) -> Model | DecisionProcess | Built:
    """Return the chain or game in a file, or what `make_rules` makes of the keys of a puzzle file."""
    name = _name(path)
    if os.path.isdir(name):
        raise ChainError(f"{printable(name)}: this is a folder. Name a file in it.")
    packed = name.lower().endswith(".gz")
    suffix = suffix_among(name[: -len(".gz")] if packed else name, [*_READERS, ".xlsx", ".toml"])
    with place(printable(name)), collector_paused():
        options.check(suffix)
        content = read_bytes(name, packed)
        if suffix == ".xlsx":
            return sheet.draft(workbook.lines_in(content, options), options).built(options)
        text = text_of(content, options.encoding)
        del content
        if suffix in _LIMITS:
            parts, marks, most = _LIMITS[suffix]
            refuse_over(most, sum(map(text.count, marks)), parts)
        return puzzle.read(text, make_rules) if suffix == ".toml" else _READERS[suffix](text, options)


def write_chain(model: Model, path: Path) -> None:
    suffix = suffix_among(_name(path), _WRITERS)
    _write(path, lambda: _WRITERS[suffix](model))


def write_game(process: DecisionProcess, path: Path) -> None:
    suffix_among(_name(path), [".drn"])
    _write(path, lambda: drn_writer.written_game(process))


def write_puzzle(written: Callable[[], str], path: Path) -> None:
    suffix_among(_name(path), [".toml"])
    _write(path, written)


def _write(path: Path, written: Callable[[], str]) -> None:
    """Save what can be read back, or refuse and leave the file as it was."""
    with place(f"Cannot write {printable(_name(path))}"):
        text = written()
        try:
            content = text.encode()
        except UnicodeEncodeError as error:
            raise ChainError(f"{quoted(text[error.start])} is half a character. Rename what holds it.") from None
    write_atomically(_name(path), content)


def _name(path: Any) -> str:
    if not isinstance(path, str | PathLike) or "\0" in os.fsdecode(path) or not os.fspath(path):
        raise ChainError(f"The name of a file is expected, not {quoted(path)}.")
    return os.fsdecode(path)
