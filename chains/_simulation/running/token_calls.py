"""How the machine draws tokens, and turns the containers that they reach into columns."""

from __future__ import annotations

import gc
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from chains._simulation.code.routine import FreeLoop, Routine
from chains._simulation.running.containers import Containers
from chains._simulation.running.snapshot import ATOMS
from chains._simulation.values.buckets import Buckets
from chains._simulation.values.cards import DealtArray, turned
from chains._simulation.values.column_readers import TalliedArray
from chains._simulation.values.columns import Column, SetColumn
from chains._simulation.values.context import StandIn, Steering, restart
from chains._simulation.values.crowds import MAX_DRAWN, BagColumn, Crowd
from chains._simulation.values.dealt_tokens import SortedTokens, sorted_tokens
from chains._simulation.values.dict_columns import DictColumn, View, gathered
from chains._simulation.values.domains import CROWD, LABELS, Domain, Values
from chains._simulation.values.functions import Reordered
from chains._simulation.values.history import BAG, History
from chains._simulation.values.joint_draws import Coordinate
from chains._simulation.values.list_columns import ListColumn, Walk
from chains._simulation.values.merged_cards import likeness
from chains._simulation.values.tokens import Census, Orbit, Token

MAX_LABELS = 40
UNORDERED = frozenset({SetColumn, DictColumn, ListColumn, View, BagColumn, Crowd, Buckets, TalliedArray})
_COLUMNS: dict[type, type[Column]] = {
    set: SetColumn,
    **dict.fromkeys((dict, defaultdict, Counter), DictColumn),
    **dict.fromkeys((list, np.ndarray), ListColumn),
}
_WRITING = frozenset({"add", "discard", "remove", "pop", "setdefault"})
_SEARCHING = frozenset({"count", "index", "remove"})
_KEYED = (set, dict, defaultdict, Counter)


class TokenCalls(Containers):
    """The part of the machine that handles interchangeable values. `censuses` has those of the game being played."""

    draws_tokens, knows_members, leaves_unsettled = True, False, False
    censuses: dict[Domain, Census]
    _unpaused: int

    def census(self, values: Sequence[Any], place: Hashable, role: str = "") -> tuple[Census, Values] | None:
        """Return the census of the values that are drawn at a place in the code, or None if they are plain."""
        plan = self.plan
        if not self.draws_tokens or not plan.identified.isdisjoint((int, str)):
            return None
        if (found := plan.symmetry.domain(values, place, role)) is None:
            return None
        domain = found[0]
        if domain not in self.censuses:
            blocks = enumerate(domain.blocks)
            orbits = [Orbit(k, len(block), set(block) if self.knows_members else None) for k, block in blocks]
            self.censuses[domain] = Census(domain, orbits, [{}] if domain.recent else [])
        return self.censuses[domain], found[1]

    def among(self, values: Sequence[Any], steering: Steering | None = None) -> Any:
        """Draw one of the values evenly."""
        is_replayed = self._passed < len(self._forks) and self._forks[self._passed].is_even
        if is_replayed and not (self.leaves_unsettled or self.plan.symmetry.has_joints):  # Those make no fork.
            return values[self._take()]
        if (found := self.census(values, self.place())) is None:
            return values[self.pick(len(values), steering)]
        census, values = found
        if census.domain.is_joint:
            self.is_in_step = False
            return Coordinate(census.domain, values) if steering is None else census.domain.join(False)
        if self.leaves_unsettled and len(census.domain.blocks) == 1:
            return Token(census, None, values, census.column({}))
        return census.value(census.draw(steering or (lambda follower: follower.pick(len(values)))), values)

    @contextmanager
    def aside(self) -> Iterator[None]:
        drew_tokens, self.draws_tokens = self.draws_tokens, False
        try:
            with super().aside():
                yield
        finally:
            self.draws_tokens = drew_tokens

    def in_own_order(self, items: Any, loop: FreeLoop) -> Any:
        """Return what a free loop goes through. A range is given as tokens if the game has tokens of it, or if the
        loop only chooses from it.
        """
        if not self.plan.ordered_loops.isdisjoint((loop.node, loop.function)):
            return items
        if self._unpaused and any(block.handler for frame in self.stack for block in frame[0].blocks):
            return items  # An error would leave this loop unnoticed.
        if type(items) in UNORDERED or isinstance(items, set | frozenset):
            members = self.in_any_order(items)
        elif type(items) is History and self.censuses and (loop.reads_source or BAG in items._earlier):
            members = items._in_any_order(loop.searches and not self.world.classes)  # An object may draw unseen.
        elif type(items) in (list, tuple) and loop.node in self.plan.reordering:
            members = items
        elif type(items) is range and loop.reads_item and (found := self._census_for(items, loop)):
            members = [found[0].value(orbit, items) for orbit in found[0].each(found[0].orbits)]
        else:
            return items
        self.has_reordered = True
        self.plan.reorder_in(loop.function)
        return Reordered(tuple(members), loop)

    def listed(self, items: Any, function: Hashable) -> Any:
        """Return what a function makes a list of, whose order it does not read."""
        if function in self.plan.ordered_loops or (members := self.in_any_order(items)) is items:
            return items
        self.plan.reorder_in(function)
        return members

    def as_bag(self, items: Any) -> Any:
        """Return a new list that is only drawn from and searched. If it has tokens, a draw branches for each orbit."""
        if type(items) is not list or sum(type(item) is Token for item in items) <= MAX_DRAWN:
            return items
        self.has_drawn = True  # The draw then waits for a pause, which merges the orbits again.
        counts = gathered(Counter, None, items)
        return BagColumn(counts._census, counts._values, list, None, counts._cells, counts._others)

    def as_buckets(self, container: Any, key: Token) -> Any:
        """Return a container that is read by a token. If it holds empty lists, only their lengths are kept."""
        if id(container) in self.world.constants or (buckets := Buckets.of(container, key)) is None:
            return container
        return buckets if self.replace(container, buckets) else key._unsupported()

    def in_pairs(self, items: Any, length: Any = None) -> Any:
        """Return a list of which every pair is about to be compared, by loops that take it to have this length."""
        if type(items) is not History or not self.censuses:
            return items
        members = items._in_any_order(False)
        return members if length is None or length == len(members) else items._unsupported()

    def _census_for(self, items: range, loop: FreeLoop) -> tuple[Census, Values] | None:
        is_drawn = any(len(domain.values) == len(items) for domain in self.censuses)
        return self.census(items, self.place()) if is_drawn or loop.chooses else None

    def _labels(self, values: Sequence[Any]) -> list[Token] | None:
        """Return a token for each of some distinct values, which the game may then only test for equality."""
        known = set(self.censuses)
        if (found := self.census(values, (self.place(), LABELS), LABELS)) is None:
            return None
        census, values = found
        if census.domain in known:  # Nothing tells which of the earlier labels is which.
            census.domain.give_up()
        census.spend_order()
        return [Token(census, orbit, values) for orbit in census.each(census.orbits)]

    def as_labels(self, items: Any) -> Any:
        """Return what a loop goes through that makes an object of each item. Those of a crowd get tokens."""
        return (type(items) is range and self.plan.symmetry.has_crowds and self._labels(items)) or items

    def labelled(self, items: Any, key: Token) -> Column | None:
        """Turn a list that has a different value for each key into a column of labels, or return None."""
        is_free = type(items) is list and id(items) not in self.world.constants and not self._unpaused
        if not is_free or key._values != range(len(items)) or len(items) > MAX_LABELS:
            return None
        if (labels := self._labels(items)) is None:
            return None
        census = key._census
        cells = census.column(dict(zip(census.each(census.orbits), labels, strict=True)))
        column = ListColumn(census, key._values, list, None, cells, {})
        return column if self.replace(items, column) else labels[0]._unsupported()

    def crowd(self, items: Any, count: Any) -> Any:
        """Return a list from which so many items are drawn. If they are objects, it becomes a crowd."""
        symmetry, world = self.plan.symmetry, self.world
        if not world.classes or type(items) is not list or len(items) < symmetry.least + 2:
            return items
        if not self.draws_tokens or self._unpaused or type(count) is not int or count > MAX_DRAWN:
            return items
        are_objects = all(type(item) in world.classes and not isinstance(item, tuple) for item in items)
        if not are_objects or id(items) in world.constants or id(items[0]) in world.constants:
            return items
        if (found := symmetry.domain(range(len(items)), (self.place(), CROWD), CROWD)) is None:
            return items
        symmetry.is_speculative = True
        if not symmetry.has_crowds:
            symmetry.has_crowds = True
            restart()
        crowd = Crowd(found[0], list(items))
        return crowd if self.replace(items, crowd) else crowd._unsupported()

    def pass_on(self, token: Token, fate: Steering) -> None:
        """Note which value an unsettled token was for CPython. Only the follower needs to know."""

    def in_any_order(self, items: Any) -> Any:
        return items._in_any_order() if type(items) in UNORDERED else super().in_any_order(items)

    def sequence(self, items: Any) -> Any:
        if type(items) is ListColumn:
            return Walk.over(items)
        return items if type(items) in (SortedTokens, range) else super().sequence(items)

    def own_at(self, container: Any, key: Any) -> Any:
        """Return a container whose item is about to be changed."""
        return self.keyed_by(self.own(container), key)

    def keyed_by(self, container: Any, key: Any) -> Any:
        """Return a container that is about to be given this key. If that is a token, it becomes a column."""
        is_repeated = self.has_reordered and type(container) is set and likeness(key) and key in container
        if is_repeated and likeness(key) not in map(likeness, container):
            self.note_effect()  # Of two equal keys, such as 1 and True, the first stays.
        if type(key) is DealtArray and type(container) is np.ndarray and key._cards:
            key = turned(key._cards[0])
        if type(key) is not Token or isinstance(container, StandIn) or type(container) in self.world.classes:
            return container
        return self._turn_into_column(container, key)

    def make_alike(self, members: set, other: Any) -> None:
        """Turn a set into a column if one is about to change it in place, which its other names must see."""
        if isinstance(other, Column):
            self._turn_into_column(self.own(members), other)

    def _turn_into_column(self, container: Any, like: Token | Column, form: type[Column] | None = None) -> Any:
        column = (form or _COLUMNS.get(type(container)) or like._unsupported()).of(
            container, like._census, like._values
        )
        return column if self.replace(container, column) else like._unsupported()

    def replace(self, old: Any, new: Any) -> bool:
        """Put one object in the place of another throughout the game, and tell whether that could be done."""
        if self._unpaused:  # Compiled code may hold the object.
            return False
        pending: list[Any] = list(self.stack)
        met = {id(old), id(new)}
        while pending:
            holder = pending.pop()
            if type(holder) in ATOMS or id(holder) in met or id(holder) in self.world.constants:
                continue
            met.add(id(holder))
            if isinstance(holder, Routine | type | ModuleType | FunctionType | Domain):
                continue
            if type(holder) is np.ndarray and (holder.base is old or holder.dtype == object):
                return False
            parts = gc.get_referents(holder)
            if any(part is old for part in parts):
                _put(holder, old, new)
                if any(part is old for part in gc.get_referents(holder)):
                    return False
            pending += parts
        return True

    def call_with_token(self, token: Token, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        """Call a method of a built-in container whose first argument is a token."""
        owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
        if kwargs or args[0] is not token:
            token._unsupported()
        if type(owner) is list and name == "remove" and len(args) == 1 and Token not in map(type, owner):
            return self._turn_into_column(owner, token, BagColumn).remove(token)
        if type(owner) in (list, tuple, deque) and name in _SEARCHING:
            return function(*args)
        if type(owner) in _KEYED and name in _WRITING:
            return getattr(self.own_at(owner, token), name)(*args)
        if type(owner) in _KEYED and name == "get" and all(map(likeness, args[1:])):
            return token._mapped(lambda value: function(value, *args[1:]))
        return token._unsupported()

    def collected(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        """Return the collection that a call makes or updates, if there are tokens among its items, or else None."""
        if len(args) != 1 or type(items := args[0]) not in (list, tuple, deque) or Token not in map(type, items):
            return None
        owner = getattr(function, "__self__", None)
        if type(owner) in (set, Counter) and function.__name__ in ("update", "difference_update") and not kwargs:
            column = self.own_at(owner, next(item for item in items if type(item) is Token))
            getattr(column, function.__name__)(items)
            return column
        if function is sorted and kwargs.keys() <= {"reverse"}:
            return sorted_tokens(gathered(Counter, None, items), len(items))
        return gathered(function, None, items) if function in (set, Counter) and not kwargs else None

    def set_of(self, *items: Any) -> Any:
        return gathered(set, None, items) if Token in map(type, items) else set(items)


def _put(holder: Any, old: Any, new: Any) -> None:
    if type(holder) in (list, dict, defaultdict):
        for key in range(len(holder)) if type(holder) is list else holder:
            if holder[key] is old:
                holder[key] = new
    elif not isinstance(holder, StandIn | tuple):
        for name in (*getattr(holder, "__dict__", ()), *getattr(type(holder), "__slots__", ())):
            if name not in ("owner", "__dict__") and getattr(holder, name, None) is old:
                object.__setattr__(holder, name, new)
