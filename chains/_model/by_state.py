"""Answers that come one to a state."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import sympy

from chains._documents.blocks import Math, TextTable
from chains._documents.document import Displayed, Document
from chains._documents.names import quoted, state_name
from chains._documents.values import maths, shown
from chains._model.answers import answer
from chains._numbers.ratio import Ratio, Scalar

SHOWN_ROWS, SHOWN_MEMBERS, SHOWN_TERMS = 20, 8, 60


class Frozen(Mapping[Any, Any]):
    """A read-only mapping to collections of states, which pickles and stays short when printed."""

    def __init__(self, values: Mapping[Any, Any]) -> None:
        self._values = values

    def __getitem__(self, key: Hashable) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        entries = [f"{quoted(key)}: {self._text(key)}" for key in islice(self, SHOWN_ROWS)]
        return "{" + ", ".join(entries + _more(self, SHOWN_ROWS)) + "}"

    def _text(self, key: Hashable) -> str:
        value = self[key]
        names = ", ".join([*map(quoted, islice(value, SHOWN_MEMBERS)), *_more(value, SHOWN_MEMBERS)])
        if not isinstance(value, tuple):
            return f"{{{names}}}"
        return f"({names},)" if len(value) == 1 else f"({names})"


class ByState(Displayed, Frozen):
    """A read-only mapping from states to exact values, which stays short when displayed.

    >>> from chains import Chain
    >>> visits = Chain.explore(1, lambda k: [(k - 1, 0.5), (k + 1, 0.5)], until={0, 3}).visits()
    >>> visits, visits[2], sum(visits.values())
    ({1: 4/3, 2: 2/3}, 2/3, 2)
    """

    def __init__(self, title: str, states: Iterable[Hashable], values: Iterable[Scalar]) -> None:
        super().__init__(dict(zip(states, values, strict=True)))
        self._title = title

    @classmethod
    def _of(cls, title: str, values: Mapping[Hashable, Scalar]) -> "ByState":
        return cls(title, values, values.values())

    def __getitem__(self, state: Hashable) -> sympy.Expr:
        return answer(self._values[state])

    __repr__ = Frozen.__repr__

    def _text(self, key: Hashable) -> str:
        return (self._too_long(key) or maths(self[key])).text.replace("^", "**")

    def _too_long(self, state: Hashable) -> Math | None:
        """Return a note to show in place of a state's formula, if that would be slow even to factor."""
        value = self._values[state]
        if type(value) is not Ratio or (terms := len(value.top) + len(value.bottom)) <= SHOWN_TERMS:
            return None
        return Math(rf"\text{{a formula of {terms:,} terms}}", f"<a formula of {terms:,} terms>")

    def _shown(self, state: Hashable) -> Math:
        return self._too_long(state) or shown(self[state])

    def _document(self) -> Document:
        rows = [(state_name(s), self._shown(s)) for s in islice(self, SHOWN_ROWS)]
        return Document([TextTable(("state", self._title), rows), *_more(self, SHOWN_ROWS)])


def _more(items: Collection, listed: int) -> list[str]:
    return [f"... and {len(items) - listed:,} more"] if len(items) > listed else []
