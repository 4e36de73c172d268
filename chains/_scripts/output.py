"""What a script prints. A value that depends on the draws is written as a mark, from which it can be found again."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from chains._scripts.limits import RUN, Unknown, Unread

_OPEN, _CLOSE, _ZERO = "\ue000", "\ue001", 0xE010
_MARK = re.compile(f"{_OPEN}([\ue010-\ue019]+){_CLOSE}")
_FIELD = re.compile(r"%(\([^)]*\))?([-+ #0]*\d*(?:\.\d+)?)[hlL]?([a-zA-Z%])")
MAX_OUTPUT = 5_000_000


@dataclass(frozen=True)
class Printed:
    value: Any
    spec: str
    line: int


class Output:
    def __init__(self) -> None:
        self._marked: list[tuple[Any, str]] = []
        self.pieces: list[str | Printed] = []
        self._size = 0
        self.listed: set[str] = set()  # These marks may stand in a text in an order that chance decides.

    def mark(self, value: Any, spec: str) -> str:
        self._marked.append((value, spec))
        return _OPEN + "".join(chr(_ZERO + int(digit)) for digit in str(len(self._marked) - 1)) + _CLOSE

    def write(self, text: str) -> None:
        self._size += len(text)
        if self._size > MAX_OUTPUT:
            raise Unread("it prints without end")
        self.pieces += self.parts(text)

    def parts(self, text: str) -> list[str | Printed]:
        """Return the words of a text, and the values that its marks stand for."""
        parts: list[str | Printed] = []
        for k, part in enumerate(_MARK.split(_unescaped(text))):
            if k % 2:
                value, spec = self._marked[int("".join(str(ord(digit) - _ZERO) for digit in part))]
                parts.append(Printed(value, spec, RUN.get().line()))
            elif re.search("[\ue000-\ue019]", part):
                raise Unread("it cuts up the text of an estimate. Format it with round() or an f-string")
            else:
                parts.append(part)
        return parts

    def printed(self, start: int = 0) -> list[Printed]:
        return [piece for piece in self.pieces[start:] if isinstance(piece, Printed)]

    @contextmanager
    def unless_failed(self) -> Iterator[None]:
        """Take back what the block printed, if it fails or prints a value that is not known."""
        size, is_kept = len(self.pieces), False
        try:
            yield
            is_kept = not any(isinstance(piece.value, Unknown) for piece in self.printed(size))
        finally:
            del self.pieces[len(self.pieces) if is_kept else size :]


def _unescaped(text: str) -> str:
    """Return a text with the marks restored that `repr` has escaped, as it does for the strings in a list."""
    return re.sub(r"\\u(e0[01]\d)", lambda match: chr(int(match[1], 16)), text) if "\\" in text else text


def marks_in(text: str) -> set[str]:
    return {match[0] for match in _MARK.finditer(text)} if _OPEN in (text := _unescaped(text)) else set()


def percent_formatted(template: str, values: Any, special: Any) -> str:
    """Return `template % values`, where the values of the `special` types are marked."""
    items = iter(values if isinstance(values, tuple) else [values])

    def field(match: re.Match) -> str:
        key, style, kind = match.groups()
        if kind == "%":
            return "%"
        value = values[key[1:-1]] if key else next(items)
        return format(value) if isinstance(value, special) else f"%{style}{kind}" % (value,)

    return _FIELD.sub(field, template)
