"""The text of a file, whatever saved it, and the options for reading it."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from chains._errors import ChainError, TooLarge
from chains._text.names import quoted

MAX_BYTES = 250_000_000
START, WEIGHTS, REPAIR = "start=... (--start)", "weights=True (--weights)", "repair=True (--repair)"
DECIMAL_MARK = 'decimal_mark="." or "," (--decimal-mark)'

_BYTE_ORDER_MARKS = {  # UTF-32's begins with UTF-16's, so it comes first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")


@dataclass(frozen=True)
class Options:
    start: Any = None
    weights: bool = False
    repair: bool = False
    decimal_mark: str | None = None

    def check(self, suffix: str) -> None:
        """An option that would have no effect is refused, since its user expects one."""
        if self.decimal_mark not in (None, ".", ","):
            raise ChainError(f"{quoted(self.decimal_mark)} is not a decimal mark. Pass {DECIMAL_MARK}.")
        if self.decimal_mark and suffix not in (".csv", ".tsv"):
            raise ChainError("decimal_mark (--decimal-mark) is only for .csv and .tsv files. Leave it out.")
        for option, given in ((START, self.start is not None), (WEIGHTS, self.weights), (REPAIR, self.repair)):
            if given and suffix == ".toml":
                raise ChainError(f"{option} is for the file of a chain. A puzzle states this in its rules.")


def placed(error: ChainError, where: str) -> ChainError:
    """The same error, with where it arose in front."""
    message = str(error)
    error.args = (f"{where}: {message}{'' if message.endswith(('.', '?')) else '.'}",)
    return error


@contextmanager
def within(where: str) -> Iterator[None]:
    """Prefix any refusal with a place, and make one of nesting too deep for Python."""
    try:
        yield
    except ChainError as error:
        raise placed(error, where) from None
    except RecursionError:
        raise TooLarge(f"{where}: this is nested too deeply. Flatten it.") from None


def read_text(path: str) -> str:
    try:
        facts = os.stat(path)
        if not stat.S_ISREG(facts.st_mode):
            raise ChainError("this is not an ordinary file.")
        if facts.st_size > MAX_BYTES:
            raise TooLarge(f"the file is larger than the limit of {MAX_BYTES // 10**6} MB.")
        with open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        raise ChainError(f"cannot read it: {error.strerror}.") from None
    text = _decoded(content).lstrip("\ufeff").rstrip("\x1a\0")  # DOS ended its files with \x1a
    if "\0" in text:
        raise ChainError("this is not a text file. Save it as UTF-8 text.")
    if not text.strip():
        raise ChainError("the file is empty.")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _decoded(content: bytes) -> str:
    if content.startswith(_PACKED):
        raise ChainError("this is a workbook or an archive, not text. Save it as CSV, or unpack it.")
    for encoding in _encodings(content):
        try:
            return content.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise ChainError("the text is not in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")


def _encodings(content: bytes) -> list[str]:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return [encoding]
    head = content[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4:  # digits and commas in UTF-16 have one zero byte each
        return ["utf-16-be" if even > odd else "utf-16-le"]
    return ["utf-8", "cp1252"]
