"""Collections whose size is a symbol. None of them holds its items one by one."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any, Literal, NamedTuple, Self

from analytic._python_to_rules.algebra import Expr
from analytic._python_to_rules.values import DictValue, Unreadable
from chains._expressions import tree

Kind = tuple[tuple[str, Any], ...]
"""What each of the game's collections holds for a value of the pool, as a round begins."""

Form = Literal["list", "tuple", "set", "frozenset", "bag", "dict", "Counter", "defaultdict", "permutation"]
SEQUENCES, SETS, MAPPINGS = ("list", "tuple"), ("set", "frozenset"), ("dict", "Counter", "defaultdict")


@dataclass(frozen=True)
class Member:
    """One value of the pool. Which one is not known, unless the code wrote it out: then that is its `identity`."""

    kind: Kind
    identity: Hashable


@dataclass(frozen=True)
class Ranked:
    """An item of a shuffled range. The path knows how many of the items that were dealt are above it."""

    identity: Hashable


@dataclass(frozen=True)
class AtLeast:
    """A count in the collection `source`, of which only a lower bound is kept."""

    least: int
    source: str


class Container:
    """A collection that is held in summary."""

    def copy(self) -> Self:
        parts = {name: part.copy() for name, part in vars(self).items() if isinstance(part, list | dict)}
        return replace(self, **parts)  # type: ignore[type-var]


@dataclass(eq=False, kw_only=True)
class Row(Container):
    """A collection that may be a list in random order, which is dealt as it is looked at.

    `dealt` items have left it, and `window` has the last of those. `source` is the variable that held it as the round
    began, with how far it was then dealt beyond its cursor.
    """

    is_shuffled: bool = False
    dealt: Expr = tree.ZERO
    window: tuple = ()
    source: tuple[str, Any] | None = None

    def whole(self) -> Self:
        if self.dealt != tree.ZERO:
            raise Unreadable("a shuffled list is used as a whole after some of it was read")
        return self

    def rest(self) -> Self:
        """Return a copy without the items that were dealt."""
        return replace(self.copy(), dealt=tree.ZERO, window=())


@dataclass(eq=False)
class Cells(Row):
    """A collection with an entry for each value of the pool: the one in `changed`, or its kind's, or the `default`.

    A list or tuple is indexed by the values, and has `size` entries, of which those outside the pool are the default.
    A set or a bag, which is a list of the values in an unknown order, has how often it holds each. A mapping has None
    for a missing key. A bag that `is_sorted` was listed from the range, and one that `is_ranked` deals only ranks.
    A permutation is a shuffled range that is looked up by value. It has whether each was "asked", and "found".
    """

    form: Form
    default: Any
    size: Expr | None = None
    by_kind: dict[Kind, Any] = field(default_factory=dict)
    changed: dict[Member, Any] = field(default_factory=dict)
    is_sorted: bool = False
    is_ranked: bool = False

    def __getitem__(self, member: Member) -> Any:
        return self.changed[member] if member in self.whole().changed else self.of_kind(member.kind)

    def of_kind(self, kind: Kind) -> Any:
        return self.whole().by_kind.get(kind, self.default)

    @property
    def is_uniform(self) -> bool:
        return not self.by_kind and not self.changed


@dataclass(eq=False)
class Urn(Row):
    """A list of a few fixed items, with how often it holds each. Its order is unknown, or else evenly shuffled.

    `opened` has the random places at which it was looked into on this path, which are known to differ.
    """

    counts: dict[Any, Expr]
    is_changed: bool = False
    opened: list[Place] = field(default_factory=list)


@dataclass(eq=False)
class Place(Container):
    """A whole number drawn evenly below `size`, which is used only as a place in one urn.

    Once it is used, it is the `same` place as one of those opened, perhaps itself, which has the `item` there.
    """

    size: Expr
    same: Place | None = None
    item: Any = None


@dataclass(eq=False)
class Draws(Row):
    """A list or string of independent draws. Each is the `element`, read in the function `home` with `known` names."""

    element: ast.expr
    home: tuple[str, FunctionType]
    known: dict[str, Any]
    size: Expr
    is_text: bool = False


class Slots(list, Container):
    """A short list whose entries change, each of which is a variable of the state."""

    def copy(self) -> Slots:
        return Slots(self)


class Table(DictValue, Container):
    """A dict of a few fixed keys whose values change, each of which is a variable of the state."""


class Query(NamedTuple):
    """Something that the code asks of a history. With `of_text`, it is asked of the characters of its items."""

    name: Literal["length", "start", "sum", "max", "min", "count", "finds", "ends", "run", "longest", "tail", "members"]
    argument: Any = None
    of_text: bool = False


@dataclass(eq=False)
class History(Container):
    """A list or string that only grows. Of what the variable `source` held as the round began, it has the `answers`."""

    recent: list
    is_text: bool = False
    source: str | None = None
    answers: dict[Query, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Tail(Container):
    """The last items of a history, or all if it has no more."""

    history: History
    length: Expr


@dataclass(eq=False)
class Repeated(Container):
    """A string of which only the count of each character is known. As a pattern, it may stand for a list."""

    counts: dict[Any, Expr]


@dataclass(frozen=True)
class Successor:
    """A value of the pool plus one, which may only begin a slice."""

    member: Member


@dataclass(eq=False)
class Piece(Container):
    """The entries of a list before a value's, or after it. Those before may have been followed by a `middle` item."""

    cells: Cells
    member: Member
    is_before: bool
    middle: tuple = ()


@dataclass(eq=False)
class Numbered(Container):
    """What `enumerate` gives for a list that is indexed by the pool."""

    cells: Cells


@dataclass(eq=False)
class Values(Container):
    """The values of a mapping over the pool."""

    cells: Cells
