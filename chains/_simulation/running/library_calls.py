"""Calls of library functions and of the methods of built-in types, which run as they are."""

from __future__ import annotations

import ast
import itertools
import operator
from collections import deque
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from types import BuiltinMethodType, MethodDescriptorType, MethodType
from typing import Any

import numpy as np

from chains._simulation.running import library, prelude
from chains._simulation.running.containers import CONTAINERS
from chains._simulation.running.snapshot import ATOMS
from chains._simulation.running.token_calls import TokenCalls
from chains._simulation.running.world import Cached
from chains._simulation.values.aggregates import Extreme
from chains._simulation.values.booleans import are_doubtful, check_sum
from chains._simulation.values.capped import Capped, extreme
from chains._simulation.values.cards import Card, DealtArray, face, turned
from chains._simulation.values.context import StandIn, refuse
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.dealt_tokens import TokenPack, has_undealt_tokens, put_in_place
from chains._simulation.values.exact_floats import ExactFloat, real
from chains._simulation.values.functions import Generator
from chains._simulation.values.merged_cards import likeness
from chains._simulation.values.operators import add, bounded, check_size, multiply, power
from chains._simulation.values.tokens import Token


class LibraryCalls(TokenCalls):
    def _native(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if id(function) in library.SUMMARIES and not kwargs and not self.has_cards and _are_plain(args):
            return function(*args)
        owner = function.__self__ if type(function) in (BuiltinMethodType, MethodType) else None
        name = function.__name__ if isinstance(owner, CONTAINERS) else ""
        if function is print:
            return None
        if id(function) in _OPERATORS and len(args) == 2:
            return _OPERATORS[id(function)](*args)
        if (function is min or function is max) and len(args) > 1 and kwargs.keys() == {"key"}:
            args = (list(args),)  # so that only the key looks at them
        if function is sum and len(args) == 2:
            check_sum(args[1], args[1])
        if name in library.WRITING_METHODS:
            refuse(f"`{name}` changes something outside the game. Leave it out")
        if owner is itertools.chain:
            return self._in_prelude(prelude.flattened, args)
        if (function is type or function is isinstance) and args and not isinstance(args[0], StandIn):
            return self._typed(function, *args)
        if function is not len and range in map(type, args) and id(function) not in prelude.IN_PLACE_OF:
            check_size(length=max(len(value) for value in args if type(value) is range))
        if name in library.CHANGING_METHODS:
            self.own(owner)
        elif id(function) in library.CHANGE_FIRST or (type(owner) is np.ufunc and function.__name__ == "at"):
            self.own(args[0])
        elif type(function) is MethodDescriptorType and args:  # such as str.upper, or list.append
            return self.call(getattr(args[0], function.__name__), args[1:], kwargs)
        if name == "elements":
            return self._in_prelude(prelude.elements, (owner,))
        if name == "sort" and not args and kwargs.keys() <= {"reverse"} and has_undealt_tokens(owner):
            return self._in_prelude(prelude.sorted_in_place, (owner, kwargs.get("reverse", False), put_in_place))
        if name in library.ORDERED_METHODS:
            self.ordered(owner)
        if name == "pop" and type(owner) is set and owner:
            return self.popped(owner)
        if id(function) in prelude.IN_PLACE_OF:
            return self._iterator(function, args, kwargs)
        if name in library.STORING_METHODS and type(owner) is not np.ndarray:
            check_size(length=len(owner))  # type: ignore[arg-type]
            return function(*map(self.ordered, args)) if "extend" in name else function(*args)
        if (kwargs or not ATOMS.issuperset(map(type, args))) and not self._only_stores(function):
            if len(args) == 1 and self._draws_as_read(function, args[0]) and not (function is sum and kwargs):
                return self._in_prelude(prelude.exhausted, (function, args[0], kwargs))
            if (stand_in := self._stand_in(function, args, kwargs)) is not None:
                return stand_in
            if function is float and type(args[0]) is ExactFloat:
                return args[0]
            for value in (*args, *kwargs.values()):
                if isinstance(value, StandIn):
                    return value._passed_to(function, args, kwargs)
            args, kwargs = self._prepared(function, owner, args, kwargs)
            if self.censuses and (collection := self.collected(function, args, kwargs)) is not None:
                return None if name else collection
        return self._received(bounded(function(*args, **kwargs)))

    def check_ranked(self, function: Any, items: Any, loops: tuple) -> None:
        """Give some loops their order back, if it could show in what the function makes of their items."""
        is_reordered = self.has_reordered if isinstance(loops[0], ast.expr) else loops[0] in self.plan.reordering
        if not is_reordered or type(items) not in (list, tuple) or self.plan.ordered_loops.issuperset(loops):
            return
        if function is set or function is frozenset:
            plain = list(filter(likeness, items))
            shows = len(set(plain)) < len(set(map(likeness, plain)))
        else:
            shows = not _are_interchangeable(max, items) and set(map(type, items)) != {Token}
        if shows:
            self.plan.need_order(*loops)

    def count_matches(self, name: str, pairs: tuple, sought: bool, kind: type) -> Any:
        self.has_lost_numpy_types |= name == "sum"
        return self._in_prelude(prelude.matches, (name, pairs, sought, kind))

    def _typed(self, function: Any, value: Any, *kinds: Any) -> Any:
        """Answer `type` or `isinstance` for the value that this one stands for."""
        twin: Any
        if type(value) is ExactFloat:
            value, twin = float(value), np.float64(value)
        else:
            twin = np.bool_(value) if are_doubtful(value, value) else value
        if self.has_lost_numpy_types and function(value, *kinds) != function(twin, *kinds):
            refuse("it asks the type of a value that may be numpy's or Python's. Convert it first")
        if function is type and type(value).__module__.startswith("chains."):
            refuse("it asks the type of a function, an iterator or a module")
        return function(value, *kinds)

    def _stand_in(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if kwargs or not args or type(items := args[0]) is not list or not items:
            return None
        kinds = set(map(type, items))
        if (
            (function is min or function is max)
            and len(args) == 1
            and HiddenCount in kinds
            and kinds <= {int, HiddenCount}
        ):
            return Extreme.of_counters(tuple(items), function is min)
        if (function is min or function is max) and len(args) == 1 and Capped in kinds:
            return extreme(function, items)
        if function is np.array and kinds == {Card} and self.stack[-1][0].name == prelude.drawn_array.__name__:
            pack = items[0].pack
            if self.stack[-1][0].is_library and type(pack) is TokenPack and type(pack.sides[0][1]) is not range:
                pack.sides[0][0].domain.give_up()
            if self.stack[-1][0].is_library and not pack.dealing.needs_array and pack.dealing.replaces:
                pack.values = list(np.array(pack.values))
                return DealtArray(pack.dealing, items)
        return None

    def _only_stores(self, function: Any) -> bool:
        return (
            function is partial
            or type(function) is Cached
            or (type(function) is type and function in self.world.classes)
        )

    def _received(self, result: Any) -> Any:
        if (
            type(result) in ATOMS
            or type(result) is bool
            or isinstance(result, Generator | StandIn)
            or type(result) in self.world.classes
        ):
            return face(result)
        if isinstance(result, Iterator):  # whose progress could not be saved
            return self._in_prelude(prelude.each, (self._listed(result),))
        return real(face(result))

    def _listed(self, items: Iterator) -> tuple:
        found = []
        for item in items:
            found.append(item)
            self.check_outcomes(len(found))
        return tuple(found)

    def _iterator(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if function is iter and len(args) == 1 and type(args[0]) is Generator:
            return args[0]
        if function is iter and len(args) != 1:
            refuse("iter() with a sentinel cannot be read. Write a while loop")
        if function is reversed:
            (items,) = args
            if isinstance(items, set | frozenset | Generator):
                raise TypeError("only a sequence or a dict can be reversed")
            if type(items) in self.world.classes and hasattr(items, "__reversed__"):
                return self.call(items.__reversed__, (), {})
            args = (items := self.ordered(items)), len(items)
        if function in (iter, enumerate, zip, map, filter):  # They notice a change from now on, before they are read.
            args = tuple(self.sequence(value) if self._is_unordered(value) else value for value in args)
        if function is itertools.islice:
            function((), *args[1:])  # It raises if the bounds are wrong.
        return self.call(self.world.library_function(prelude.IN_PLACE_OF[id(function)]), args, kwargs)

    def _draws_as_read(self, function: Any, items: Any) -> bool:
        if id(function) not in library.EXHAUSTING:
            return False
        if type(items) is Generator:
            return True
        if id(function) in library.LEAVE_CARDS or not self.has_cards:
            return False
        return type(items) is DealtArray or (
            type(items) is list and sum(type(item) is Card and item.is_down for item in items) > 2
        )

    def _prepared(self, function: Any, owner: Any, args: tuple, kwargs: dict[str, Any]) -> tuple[tuple, dict]:
        """Return the arguments, with cards turned and with sets in order, where the function may look at those."""
        if "out" in kwargs:
            self.own(kwargs["out"])
        if kwargs.get("key") is not None:
            kwargs = kwargs | {"key": partial(self._keyed, kwargs["key"])}
        if self.has_cards and id(function) not in library.LEAVE_CARDS:
            args, kwargs = turned(args), turned(kwargs)
        if id(function) in library.SHOWING or (type(owner) is str and function.__name__.startswith("format")):
            self.check_shown((args, tuple(kwargs.values())))
        elif owner is dict:  # This is `fromkeys`, whose second argument is only stored.
            args = self.ordered(args[0]), *args[1:]
        elif self._sees_order(function, owner, args, kwargs):
            args = tuple(self._in_order(function, value) for value in args)
            kwargs = {
                key: self._in_order(function, value) if key == "iterable" else value for key, value in kwargs.items()
            }
        return args, kwargs

    def _sees_order(self, function: Any, owner: Any, args: tuple, kwargs: dict[str, Any]) -> bool:
        if isinstance(owner, set | frozenset | dict):
            return isinstance(owner, dict) and function.__name__ in ("update", "subtract")
        if isinstance(owner, list | tuple | deque):
            return function.__name__ not in library.SEARCHING_METHODS
        if id(function) not in library.SYMMETRIC or not args:
            return id(function) not in library.ORDER_FREE
        if function in (min, max) and len(args) > 1:
            return False
        if function in (set, frozenset) and isinstance(args[0], set | frozenset | dict):
            return False
        return self._is_unordered(args[0]) and (
            kwargs.get("key") is not None or not _are_interchangeable(function, args[0])
        )

    def _is_unordered(self, value: Any) -> bool:
        return isinstance(value, set | frozenset | dict) or type(value) in self.world.VIEWS

    def _in_order(self, function: Any, value: Any) -> Any:
        if function is np.array and isinstance(value, set | frozenset):
            refuse("a set is turned into an array. Use sorted() on it first")
        ordered = self.ordered(value)
        return value if isinstance(value, dict) else ordered

    def _keyed(self, key: Any, item: Any) -> Any:
        item, was_due, self.is_due = face(item), self.is_due, False
        value = self.call_unpaused(key, (item,), {})
        self.is_in_step &= not self.is_due  # CPython may draw for the items and for their keys by turns.
        self.is_due |= was_due
        return value


def _are_interchangeable(function: Any, items: Any) -> bool:
    """Tell whether the items are in one total order, with nothing to tell equal ones apart."""
    kinds = {int if type(item) in (HiddenCount, Capped) else type(item) for item in items}
    if function in (sum, any, all) and kinds <= _NUMBERS:
        return True
    if kinds == {tuple}:
        return all(_are_interchangeable(max, column) for column in itertools.zip_longest(*items))
    return len(kinds) <= 1 and kinds <= _NUMBERS | {str, np.str_}


def _are_plain(args: tuple) -> bool:
    """Tell whether the arguments are ints, or one list of ints."""
    return _WHOLE.issuperset(map(type, args[0] if len(args) == 1 and type(args[0]) is list else args))


_OPERATORS: dict[int, Callable[..., Any]] = {id(pow): power, id(operator.add): add, id(operator.mul): multiply}
_NUMBERS = frozenset({int, bool, ExactFloat, Fraction, np.int64, np.bool_})
_WHOLE = frozenset({int, bool})
