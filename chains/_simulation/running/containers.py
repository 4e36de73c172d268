"""How interpreted code loops over values and changes them."""

from __future__ import annotations

import dataclasses
import enum
import itertools
import operator
from abc import ABC, abstractmethod
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from numbers import Number
from typing import Any

import numpy as np
from sympy import Expr

from chains._simulation.code.routine import Frame, Routine
from chains._simulation.running.orders import Ordering, are_ascending, slot_orders
from chains._simulation.running.outcomes import Outcomes
from chains._simulation.running.plan import Plan
from chains._simulation.running.snapshot import ATOMS
from chains._simulation.running.world import Module, World
from chains._simulation.values.booleans import are_doubtful, check_sum
from chains._simulation.values.capped import Capped
from chains._simulation.values.cards import Card, DealtArray, face
from chains._simulation.values.context import Refusal, StandIn, refuse
from chains._simulation.values.functions import Function, Generator, Members, Reordered
from chains._simulation.values.merged_cards import MergedCard
from chains._simulation.values.operators import bounded, check_repeats, check_size


class Containers(Outcomes, ABC):
    """The part of the machine that handles containers. Python promises no order for a set, so its members are sorted
    whenever their order shows.

    An `ordering` rearranges them. `orders` has those that it has given in this move. `needs_all_orders` is set
    once the sorted order may not be CPython's, in a place where the code does not show that any order will do.
    """

    def __init__(self, world: World, plan: Plan, ordering: Ordering | None) -> None:
        super().__init__()
        self.world, self.plan = world, plan
        self.ordering, self.largest_ordered, self.state_number = ordering, 0, 0
        self.orders: dict[int, tuple[Any, list[Any], Sequence[int]]] = {}
        self.stack: list[Frame] = []
        self.is_due = self.has_cards = self.has_lost_numpy_types = False
        self.needs_all_orders = self.orders_only_doubts = self.has_reordered = False
        self._commuting: Any = None
        self.unordered_at: tuple[Routine, int] | None = None

    @abstractmethod
    def call(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any: ...

    @abstractmethod
    def call_unpaused(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any: ...

    def _in_prelude(self, function: Callable[..., Any], args: tuple) -> Any:
        return self.call(self.world.library_function(function), args, {})

    def place(self) -> tuple[Routine, int]:
        """Return the routine and block of the user's innermost call."""
        for frame in reversed(self.stack):
            if not frame[0].is_library:
                break
        return frame[0], frame[1]

    def ordered(self, items: Any) -> Any:
        """Return a list in place of a set or a dict whose order will be seen, and anything else as it is."""
        if isinstance(items, set | frozenset):
            return self._arranged(items)
        table = self.world.viewed(items) if type(items) in self.world.VIEWS else items
        if not isinstance(table, dict):
            return items
        if id(table) not in self.world.constants and len(table) > 1:
            self.plan.need_dict_order()
        return list(items)

    def commuting(self, items: Any) -> Any:
        """Mark what a loop is about to go through, if its turns commute."""
        self._commuting = items
        return items

    def note_effect(self) -> None:
        """Note a step that a later one could notice. A loop that is under way in our own order then loses that."""
        for frame in self.stack if self.has_reordered else ():
            for slot in frame[0].live[frame[1]]:
                if type(frame[slot]) is Reordered:
                    self.plan.need_order(frame[slot].loop.node)

    def is_reordered(self, items: Any) -> bool:
        return type(items) is Reordered

    def popped(self, items: set) -> Any:
        """Pop a member of a set. CPython goes on from the place of the last pop, so even ints may come in any order."""
        items.remove(item := self._arranged(items, is_popped=True)[0])
        return item

    def _arranged(self, items: set | frozenset, is_popped: bool = False) -> list[Any]:
        members, commutes, self._commuting = self.in_any_order(items), items is self._commuting, None
        if len(members) < 2:
            return members
        is_in_doubt = is_popped or not (commutes or are_ascending(members))
        self.needs_all_orders |= is_in_doubt
        if len(members) > self.largest_ordered:
            self.largest_ordered, self.unordered_at = len(members), self.unordered_at or self.place()
        if self.ordering is None or (self.orders_only_doubts and not is_in_doubt):
            return members
        if id(items) not in self.orders or self.orders[id(items)][1] != members:
            possible = slot_orders(members) if self.orders_only_doubts and not is_popped else []
            self.orders[id(items)] = items, members, self.ordering(self, len(members), possible)
        return [members[place] for place in self.orders[id(items)][2]]

    def in_any_order(self, items: Any) -> Any:
        """Return a set as a sorted list, and anything else as it is."""
        if not isinstance(items, set | frozenset):
            return items
        keys = [_sort_key(item, self.world.classes) for item in items]
        rows = sorted(zip(keys, items, strict=True), key=operator.itemgetter(0))
        if any(first[0] == second[0] for first, second in itertools.pairwise(rows)):
            refuse("the order of a set of objects that look alike is used. Keep them in a list")
        members = [item for _, item in rows]
        if len(members) > 1:
            self.is_in_step = False
        return members

    def items(self, items: Any) -> list[Any]:
        if type(items) is tuple and ATOMS.issuperset(map(type, items)):
            return list(items)
        if type(items) is DealtArray:
            items = items._cards
        if type(items) is MergedCard:
            return items._parts()
        if type(items) is range:
            check_size(length=len(items))
        return [face(item) for item in self.ordered(items)]

    def sequence(self, items: Any) -> Any:
        """Return what a `for` loop steps through."""
        if type(items) in _SEQUENCES or isinstance(items, tuple):
            return items
        if type(items) in self.world.VIEWS:
            table = self.world.viewed(items)
            return Members(table, tuple(self.ordered(table)), self.world.VIEWS[type(items)])
        if type(items) is deque:
            return Members(items, tuple(range(len(items))), "values")
        if isinstance(items, set | dict):
            return Members(items, tuple(self.ordered(items)), "keys")
        if type(items) in self.world.classes:
            source = iter(items)
            if type(source) is not Generator:
                refuse(f"a {type(items).__name__} is looped over. Give it an __iter__ that yields, or loop over a list")
            return source
        return tuple(self.items(items))

    def is_sequence(self, value: Any) -> bool:
        if isinstance(value, StandIn):
            value._unsupported()
        return isinstance(value, Sequence) and not isinstance(value, str | bytes)

    def own(self, value: Any) -> Any:
        """Return a value that is about to be changed, which must belong to this game alone."""
        if type(value) is MergedCard:
            value._unsupported()
        if self.has_reordered:
            self.note_effect()
        base = value.base if type(value) is np.ndarray and value.base is not None else value
        if id(base) not in self.world.constants or isinstance(base, tuple):
            return value
        if isinstance(base, _CHANGEABLE) or type(base) in self.world.classes:
            self.world.change(base)
        return value

    def operand(self, target: Any, value: Any, sign: str) -> Any:
        """Check `target += value` or the like, and return its right side."""
        if sign == "+" or (sign == "*" and are_doubtful(target, value)):
            check_sum(target, value)
        elif sign == "*":
            check_repeats(target, value)
        elif sign == "<<" and type(target) is int is type(value) and target:
            check_size(value)
        elif sign == "%" and type(target) is str:
            self.check_shown(value)
        if type(bounded(target)) in self.world.classes:  # Its own methods are checked as they run.
            self.note_effect()
        elif not isinstance(target, Number | Expr | Capped):
            self.own(target)
        if type(target) is OrderedDict:
            self.ordered(value)
        return self.ordered(value) if type(target) in (list, deque) else value

    def formatted(self, value: Any, conversion: int, style: str) -> str:
        self.check_shown(value)
        return bounded(format(_CONVERSIONS[conversion](value) if conversion in _CONVERSIONS else value, style))

    def check_shown(self, value: Any) -> None:
        """Note that a value is turned into text, which shows the order of every dict and set within it."""
        pending, met = [value], set()
        while pending:
            if type(part := pending.pop()) in ATOMS or id(part) in met:
                continue
            met.add(id(part))
            if isinstance(part, set | frozenset) and len(part) > 1:
                refuse("a set is turned into text, and Python does not fix its order. Use sorted() on it first")
            if type(part) is Card:
                pending.append(face(part))
            elif isinstance(part, dict):
                pending += [*self.ordered(part), *part.values()]
            elif isinstance(part, list | tuple | deque):
                pending += part
            elif type(part) in self.world.VIEWS:
                pending.append(self.world.viewed(part))
            elif (
                type(part) in self.world.classes
                and dataclasses.is_dataclass(part)
                and type(type(part).__repr__) is not Function
            ):
                pending += [getattr(part, field.name, None) for field in dataclasses.fields(part) if field.repr]


CONTAINERS = list | set | dict | deque | np.ndarray
_CHANGEABLE = CONTAINERS | type | Module | Function | enum.Enum
_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}
_SEQUENCES = frozenset({list, tuple, range, str, np.ndarray, Generator, DealtArray, Members, Reordered})


def _sort_key(item: Any, classes: Collection[type] = ()) -> tuple:
    """Return a key to sort a set by. An instance of one of the `classes` goes by its fields, which must be plain."""
    if isinstance(item, int | float | Fraction | np.number | np.bool_):
        return 0, item if type(item) in (int, Fraction) else float(item)
    if isinstance(item, tuple | list | frozenset):
        keys = [_sort_key(part, classes) for part in item]
        return (1, keys) if not isinstance(item, frozenset) else (2, sorted(keys))
    if isinstance(item, str | enum.Enum) or item is None:
        return 3, str(item), type(item).__name__
    if type(item) in classes and hasattr(item, "__dict__"):
        return 4, type(item).__name__, _sort_key(sorted(vars(item).items()))
    if isinstance(item, StandIn):
        item._unsupported()
    raise Refusal("the order of a set of objects is used. Keep them in a list")
