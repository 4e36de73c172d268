"""What is learnt about a game's collections while it is read. Each finding starts the reading again.

A finding only chooses how a value is held. Every way of holding it is exact, or refuses what it cannot answer.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any, NoReturn

from analytic._python_to_rules.algebra import Expr, tidy
from analytic._python_to_rules.values import Unreadable

MAX_CAP = 6
MAX_FINDINGS = 120
Position = tuple[Any, ...]
Topic = str | tuple[Any, ...]


class Again(Exception):
    """Something was found that changes how the code is read, so the reading begins again."""


def position(node: ast.AST) -> Position:
    """Return what tells a piece of code from the others, also in a copy of its tree."""
    return type(node), *(getattr(node, name, 0) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset"))


@dataclass(frozen=True)
class Pool:
    """The range of the values that the game treats alike. If those are `labels`, it numbers them."""

    first: Expr
    last: Expr
    labels: tuple[str, ...] = ()

    @property
    def size(self) -> Expr:
        return tidy(self.last - self.first + 1)


@dataclass
class Findings:
    """The findings so far. `notes` has, under each topic, the things that were found, in order.

    Until a draw settles the `pool`, it is a guess. `caps` has, for a collection, the greatest count that it tells
    apart, and whether that stands for all greater ones too. `short_lists` has where each list is made that is held as
    counts, and could be held entry by entry.
    """

    pool: Pool | None = None
    is_settled: bool = False
    caps: dict[str, tuple[int, bool]] = field(default_factory=dict)
    notes: dict[Topic, list[Any]] = field(default_factory=dict)
    short_lists: set[Position | None] = field(default_factory=set)
    _count: int = 0

    def __getitem__(self, topic: Topic) -> list[Any]:
        return self.notes.get(topic, [])

    def note(self, topic: Topic, *things: Any) -> None:
        """Begin again, unless these things were known."""
        if new := [thing for thing in dict.fromkeys(things) if thing not in self[topic]]:
            self.notes[topic] = [*self[topic], *new]
            if topic == "visited":  # The count of the loop was taken for a value, and may have been compared by size.
                self.notes.pop("ordered", None)
            if topic in ("holders", "visited", "ordered", "permutations") or topic[:1] == ("form",):
                self.notes.pop("landmarks", None)
                self.notes.pop("tracked", None)
                self._recount()
            self._again()

    @property
    def has_labels(self) -> bool:
        return self.pool is not None and bool(self.pool.labels)

    def by_entries(self) -> Findings:
        """Return what to begin anew with, if the short lists do not come down to counts."""
        return Findings(notes={("form", origin): ["entries"] for origin in self.short_lists})

    def settle(self, pool: Pool, is_settled: bool = True) -> NoReturn:
        self.pool, self.is_settled = pool, is_settled
        self.notes.pop("landmarks", None)
        self._recount()

    def cap(self, name: str) -> tuple[int, bool]:
        return self.caps.get(name, (1, False))

    def saturate(self, name: str) -> NoReturn:
        self.caps[name] = self.cap(name)[0], True
        self._recount()

    def refine(self, name: str) -> NoReturn:
        """Tell one more count apart in a collection."""
        if (cap := self.cap(name)[0]) == MAX_CAP:
            raise Unreadable(f"the counts in `{name}` matter beyond {MAX_CAP}, so its entries are of too many kinds")
        self.caps[name] = cap + 1, False
        self._recount()

    def _recount(self) -> NoReturn:
        self.notes = {key: found for key, found in self.notes.items() if key[:1] != ("kinds",)}
        self._again()

    def _again(self) -> NoReturn:
        self._count += 1
        if self._count > MAX_FINDINGS:
            raise Unreadable("the collections do not come down to a few counts")
        raise Again
