"""Get the text of a file, whatever saved it, and hold the options for reading it."""

import gzip
import os
import stat
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chains._base import limits
from chains._base.errors import ChainError, TooLarge, refuse_unknown
from chains._documents.names import quoted

MAX_BYTES, MAX_CELLS = 250_000_000, 8_000_000
TABLES = (".csv", ".tsv", ".xlsx")
START, WEIGHTS, REPAIR = "start=... (--start)", "weights=True (--weights)", "repair=True (--repair)"
DECIMAL_MARK = 'decimal_mark="." or "," (--decimal-mark)'
SHEET = "sheet=... (--sheet)"

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252"]
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")


@dataclass(frozen=True)
class Options:
    start: Any = None
    weights: bool = False
    repair: bool = False
    decimal_mark: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    columns: Mapping[str, Any] | None = None
    in_memory: bool = False
    """There is no file, so nothing was printed and nothing can be repaired."""

    def __post_init__(self) -> None:
        if not isinstance(self.columns, Mapping | None):
            raise ChainError('`columns` is a dict from roles to headings, such as {"probability": "odds"}.')
        refuse_unknown("role", self.columns or (), ("from", "to", "probability", "action"))
        names = [str(name) for role, name in (self.columns or {}).items() if name is not None]
        if len(set(names)) < len(names) or None in ((self.columns or {}).get(role, "") for role in ("from", "to")):
            raise ChainError("`columns` must give each role a heading of its own.")

    def check(self, suffix: str) -> None:
        """Refuse an option that would have no effect on this kind of file, since its user expects one."""
        if self.decimal_mark not in (None, ".", ","):
            raise ChainError(f"{quoted(self.decimal_mark)} is not a decimal mark. Pass {DECIMAL_MARK}.")
        for option, given, suits in [
            ("decimal_mark (--decimal-mark) is only for .csv, .tsv and .xlsx", self.decimal_mark, suffix in TABLES),
            ("sheet (--sheet) is only for .xlsx", self.sheet, suffix == ".xlsx"),
            ("encoding (--encoding) is only for text", self.encoding, suffix != ".xlsx"),
            ("columns (--columns) is only for table and graph", self.columns, suffix not in (".drn", ".toml")),
        ]:
            if given is not None and not suits:
                raise ChainError(f"{option} files. Leave it out.")
        stated = {START: self.start is not None, WEIGHTS: self.weights, REPAIR: self.repair}
        if suffix == ".toml" and (option := next(filter(stated.get, stated), "")):
            raise ChainError(f"{option} is for the file of a chain. A puzzle states this in its rules.")


def refuse_over(most: int, count: int, parts: str) -> None:
    """Refuse more parts than can be read within 4 GB, or in proportion if the limit on memory was raised."""
    most = int(most * max(limits.limits_in_force().bytes / limits.MAX_BYTES, 1))
    if count > most:
        raise TooLarge(
            f"the file has more than the limit of {most:,} {parts}. If you have the memory, raise it in proportion "
            "with chains.limits(bytes=...) (--max-bytes)."
        )


def refuse_bytes(size: int, packed: bool = True) -> None:
    if size > MAX_BYTES:
        raise TooLarge(f"{'unpacked, ' * packed}the file is larger than the limit of {MAX_BYTES // 10**6} MB.")


def read_bytes(path: str, packed: bool) -> bytes:
    try:
        facts = os.stat(path)
        if not stat.S_ISREG(facts.st_mode):
            raise ChainError("this is not an ordinary file.")
        refuse_bytes(facts.st_size, packed=False)
        with gzip.open(path) if packed else open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1 if packed else -1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise ChainError("this is not a whole gzip file. If it is not packed, take .gz off its name.") from None
    except OSError as error:
        raise ChainError(f"cannot read it: {error.strerror}.") from None
    refuse_bytes(len(content), packed)
    return content


def text_of(content: bytes, encoding: str | None) -> str:
    text = _decoded(content, encoding).lstrip("\ufeff").rstrip("\x1a\0")  # DOS ended its files with \x1a
    if "\0" in text:
        raise ChainError("this is not a text file. Save it as UTF-8 text.")
    if not text.strip():
        raise ChainError("the file is empty.")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _decoded(content: bytes, encoding: str | None) -> str:
    if content.startswith(_PACKED):
        raise ChainError("this is a workbook or an archive, not text. End its name in .xlsx or .gz, if it is that.")
    import chardet

    name: Any = encoding or chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)["encoding"]
    try:
        return content.decode(name)
    except (LookupError, TypeError, UnicodeError):
        known = f"the encoding {quoted(name)}" if encoding else "UTF-8, UTF-16, UTF-32 or Windows-1252"
        raise ChainError(f"this is not text in {known}. Save it as UTF-8, or pass encoding=... (--encoding).") from None
