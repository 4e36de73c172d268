"""Cards that the game has not yet told apart.

The distinct cards of a large pack begin as one class. A card dealt from a class is a MergedCard of all its members, and
what is done to it is done to each. As soon as the game could depend on which it is, the class is split by the
values at hand, and exploring begins again.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
from sympy import Expr

from chains._simulation.values.context import ARITHMETIC, COMPARISONS, MACHINE, StandIn, note_comparison, restart
from chains._simulation.values.exact_floats import ExactFloat

MAX_SPLITS = 12


@dataclass(eq=False)
class Classes:
    """The class of each card of one shuffle, by its likeness. `numbers` gives merged cards short keys."""

    of: dict[Hashable, Hashable] = field(default_factory=dict)
    splits: int = 0
    first_split: dict[Hashable, Hashable] = field(default_factory=dict)
    numbers: dict[Hashable, int] = field(default_factory=dict)
    grids: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def are_merged(self) -> bool:
        return self.splits <= MAX_SPLITS


@dataclass(frozen=True, eq=False)
class Template:
    """A card that is an object to which nothing else refers. It is made anew when dealt, unless it is `shared`."""

    kind: type
    fields: dict[str, Any]
    shared: Any

    def made(self) -> Any:
        if self.shared is not None:
            return self.shared
        card: Any = object.__new__(self.kind)
        vars(card).update(self.fields)
        return card

    def __eq__(self, other: object) -> bool:
        raise TypeError("only its fields are known")


def templates(cards: list[Any], constants: Collection[int]) -> list[Any]:
    """Return templates in place of cards that are objects with immutable fields, and other cards as they are."""
    if any(isinstance(card, tuple) or hasattr(type(card), "__slots__") for card in cards):
        return cards
    found = [Template(type(card), dict(vars(card)), card if id(card) in constants else None) for card in cards]
    return found if all(map(likeness, found)) else cards


def likeness(item: Any) -> Hashable | None:
    """Return a key that is equal for immutable values that nothing can tell apart, and None for any other value."""
    if type(item) in MACHINE.get().plan.identified:
        return None
    if type(item) in (int, str, bool, type(None)) or isinstance(item, np.generic):
        return type(item).__name__, item
    if type(item) is Template:
        fields = likeness(tuple(item.fields.items()))
        return fields and (item.kind, fields, id(item.shared))
    if type(item) is ExactFloat:
        return "float", float(item), item.exact
    if isinstance(item, tuple) and None not in (parts := tuple(map(likeness, item))):
        return type(item), *parts
    return None


class MergedCard(StandIn):
    """A value that depends on an unknown card. `_values`, never all alike, has it for each of the `_cards`."""

    __slots__ = ("_cards", "_classes", "_number", "_values")

    def __init__(self, classes: Classes, cards: tuple[Hashable, ...], values: Sequence[Any], number: int = 0) -> None:
        self._classes, self._cards, self._values, self._number = classes, cards, values, number

    def _unsupported(self) -> NoReturn:
        classes = self._classes
        classes.splits += 1
        for card, value in zip(self._cards, self._values, strict=True):
            classes.of[card] = classes.splits, likeness(value)
        classes.first_split = classes.first_split or dict(classes.of)
        restart()

    def _key(self) -> Hashable:
        if not self._number:
            numbers = self._classes.numbers
            self._number = numbers.setdefault((self._cards, *map(likeness, self._values)), len(numbers) + 1)
        return self._classes, self._number

    def _copy(self) -> MergedCard:
        """Return a copy, since a list would take two cards that are one object for equal."""
        return MergedCard(self._classes, self._cards, self._values, self._number)

    def _mapped(self, function: Callable[..., Any], *operands: Any) -> Any:
        if not all(type(operand) is slice or likeness(operand) for operand in operands):
            self._unsupported()
        try:
            values = [function(value, *operands) for value in self._values]
        except Exception:  # perhaps only for a card that this is not
            self._unsupported()
        kinds = set(map(likeness, values))
        if None in kinds:
            self._unsupported()
        if len(kinds) == 1:
            return values[0]
        blend = MergedCard(self._classes, self._cards, values)
        if any(value is None or isinstance(value, bool | np.bool_) for value in values):
            blend._unsupported()
        return blend

    def _parts(self) -> list[Any]:
        count = self._mapped(len)
        return [self[position] for position in range(count)]

    def __getitem__(self, index: Any) -> Any:
        return self._mapped(lambda value, index: value[index], index)

    def __contains__(self, part: Any) -> bool:
        return self._mapped(lambda value, part: part in value, part)

    def __getattr__(self, name: str) -> Any:
        if all(type(value) is Template for value in self._values):
            return self._member(name)
        if all(name in getattr(value, "_fields", ()) for value in self._values):
            return self._mapped(getattr, name)
        if name in ("startswith", "endswith", "split") and all(type(value) is str for value in self._values):
            return getattr(self, f"_{name}")
        return self._unsupported()

    def _member(self, name: str) -> Any:
        """Return a field of an object, or a method or property, which is then run on the merged card."""
        kinds = {value.kind for value in self._values}
        member = next((vars(base)[name] for base in kinds.copy().pop().__mro__ if name in vars(base)), None)
        if len(kinds) > 1:
            self._unsupported()
        if type(member) is not property and any(name in value.fields for value in self._values):
            return self._mapped(lambda value: value.fields[name])
        if type(member) is property or hasattr(type(member), "routine"):
            return member.__get__(self)  # type: ignore[union-attr]
        return self._unsupported()

    def _startswith(self, *args: Any) -> bool:
        return self._mapped(str.startswith, *args)

    def _endswith(self, *args: Any) -> bool:
        return self._mapped(str.endswith, *args)

    def _split(self, *args: Any) -> list[Any]:
        parts = self._mapped(lambda value, *args: tuple(value.split(*args)), *args)
        return parts._parts() if type(parts) is MergedCard else list(parts)


for _name, _operation in (COMPARISONS | ARITHMETIC).items():
    if _name not in ("truediv", "pow"):
        setattr(MergedCard, f"__{_name}__", lambda self, other, op=_operation: self._mapped(op, other))
for _name in ("add", "sub", "mul"):
    setattr(
        MergedCard,
        f"__r{_name}__",
        lambda self, other, op=ARITHMETIC[_name]: self._mapped(lambda a, b: op(b, a), other),
    )


def within(item: Any, group: Any) -> bool:
    """Answer `item in group`, for merged cards and symbols too."""
    if isinstance(item, Expr) and type(group) in (list, tuple, set, frozenset, dict):
        for member in group:
            note_comparison(item, member)
    if type(item) is not MergedCard:
        return item._is_in(group) if isinstance(item, StandIn) else item in group
    if any(type(value) is Template for value in item._values):
        item._unsupported()
    members = tuple(group) if type(group) in (list, set, frozenset, dict, range) and len(group) < 1000 else group
    return item._mapped(lambda value, members: value in members, members)
