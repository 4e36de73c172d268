"""Collections whose size is a symbol. None of them holds its items one by one."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

from analytic._python_to_rules.algebra import Expr
from chains._expressions import tree

Kind = tuple[tuple[str, Any], ...]
"""What each of the game's collections holds for a value of the pool, as a round begins."""

Form = Literal["list", "tuple", "set", "frozenset", "bag", "dict", "Counter", "defaultdict"]
SEQUENCES, SETS, MAPPINGS = ("list", "tuple"), ("set", "frozenset"), ("dict", "Counter", "defaultdict")


@dataclass(frozen=True)
class Member:
    """One value of the pool. Which one is not known, unless the code wrote it out: then that is its `identity`."""

    kind: Kind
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


@dataclass(eq=False)
class Cells(Container):
    """A collection with an entry for each value of the pool: the one in `changed`, or its kind's, or the `default`.

    A list or tuple is indexed by the values, and has `size` entries, of which those outside the pool are the default.
    A set or a bag, which is a list of the values in an unknown order, has how often it holds each. A mapping has None
    for a missing key.
    """

    form: Form
    default: Any
    size: Expr | None = None
    by_kind: dict[Kind, Any] = field(default_factory=dict)
    changed: dict[Member, Any] = field(default_factory=dict)
    is_shuffled: bool = False

    def __getitem__(self, member: Member) -> Any:
        return self.changed[member] if member in self.changed else self.of_kind(member.kind)

    def of_kind(self, kind: Kind) -> Any:
        return self.by_kind.get(kind, self.default)

    @property
    def is_uniform(self) -> bool:
        return not self.by_kind and not self.changed


@dataclass(eq=False)
class Urn(Container):
    """A list of a few fixed items, with how often it holds each. Its order is unknown, or else evenly shuffled.

    A shuffled one is dealt as it is looked at. `dealt` items have left the counts, and `window` has the last of those.
    `source` is the variable that held it as the round began.
    """

    counts: dict[Any, Expr]
    is_shuffled: bool = False
    dealt: Expr = tree.ZERO
    window: tuple = ()
    source: str | None = None
    is_changed: bool = False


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
    """A character, repeated."""

    item: str
    size: Expr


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
