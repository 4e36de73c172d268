"""Answers that come one to a state."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import islice

import sympy

from chains._exact.convert import to_sympy
from chains._exact.ratio import Scalar
from chains._text.document import Displayed, Document, Table
from chains._text.names import quoted, state_name
from chains._text.values import shown

SHOWN_ROWS = 20


class ByState(Displayed, Mapping[Hashable, sympy.Expr]):
    """A read-only mapping from states to exact values, which stays short when displayed."""

    def __init__(self, title: str, states: Iterable[Hashable], values: Iterable[Scalar]) -> None:
        self._title, self._values = title, dict(zip(states, values, strict=True))

    def __getitem__(self, state: Hashable) -> sympy.Expr:
        return to_sympy(self._values[state])

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        entries = [f"{quoted(state)}: {self[state]}" for state in islice(self, SHOWN_ROWS)]
        return "{" + ", ".join(entries + self._more()) + "}"

    def _more(self) -> list[str]:
        return [f"... and {len(self) - SHOWN_ROWS:,} more"] * (len(self) > SHOWN_ROWS)

    def _document(self) -> Document:
        rows = [(state_name(state), shown(self[state])) for state in islice(self, SHOWN_ROWS)]
        return Document([Table(("state", self._title), rows), *self._more()])
