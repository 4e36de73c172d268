"""The collections of a script that have been replaced by ones that can hold estimates."""

from __future__ import annotations

import operator
import sys
import traceback
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from chains._scripts import calls, orders, summaries
from chains._scripts.batches import Batch
from chains._scripts.copies import is_own_object
from chains._scripts.frames import Frame
from chains._scripts.instrument import HOOKS
from chains._scripts.itemwise import item_type
from chains._scripts.limits import Unknown, Unread, unread
from chains._scripts.output import percent_formatted
from chains._scripts.reach import heap
from chains._scripts.samples import Sample
from chains._scripts.walks import Walk

_IN_PLACE = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv", "MatMult": "matmul"}
_IN_PLACE |= {"BitAnd": "and", "BitOr": "or", "BitXor": "xor"}
_VIEWS = {type({}.keys()), type({}.values())}


class Replacements:
    """The hooks by which a script reads and stores values, so that every name of a collection finds its successor."""

    index = np.s_

    def __init__(self) -> None:
        self._replaced: dict[int, tuple[Any, Any]] = {}
        self.dict_ranks: dict[int, tuple[dict, orders.Ranks]] = {}
        self.generator_ranks: WeakKeyDictionary[Any, orders.Ranks] = WeakKeyDictionary()
        self.walks: list[Walk] = []

    def grows(self, collection: Any) -> None:
        for walk in self.walks:
            walk.grows(collection)

    def see(self, value: Any) -> Any:
        """Return what has taken the place of a collection, or else the value itself."""
        while id(value) in self._replaced:
            value = self._replaced[id(value)][1]
        if type(value) is np.ndarray and id(value.base) in self._replaced:
            return unread("it reads a part of an array that was taken before the results came. Index the whole array")
        return orders.Unordered(value, ranks) if type(value) in _VIEWS and (ranks := orders.ranks_in(value)) else value

    def item(self, owner: Any, key: Any) -> Any:
        return orders.cut(owner, owner[key]) if type(owner) is str else self.see(owner[key])

    def replace(self, old: Any, new: Any) -> None:
        old = self.see(old)
        self._replaced[id(old)] = old, new
        if type(old) is list:  # A library that finds it inside another collection must not take it for empty.
            old[:] = [unread("a library reads a list of results within another collection")]
        if type(old) is np.ndarray:  # It cannot be marked so, and the lists and dicts that hold it get the new one.
            frames = [frame for frame, _ in traceback.walk_stack(sys._getframe()) if HOOKS in frame.f_globals]
            values = [value for frame in frames for value in (*frame.f_globals.values(), *frame.f_locals.values())]
            for holder in (one for one in heap(values, self.see).values() if isinstance(one, list | dict)):
                for key, item in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
                    if item is old:
                        holder[key] = new

    def widened(self, value: Any) -> Any:
        """Return an array that can hold estimates in place of one of numbers."""
        if type(value) is not np.ndarray or value.dtype == object:
            return value
        base = value.base
        if base is not None and (base.size != value.size or not value.flags.c_contiguous):
            raise Unread("an estimate is stored in a part of an array. Index the whole array, as in table[row, column]")
        self.replace(value, wide := value.astype(object))
        return wide

    def holds_objects(self, value: Any) -> bool:
        return any(map(is_own_object, heap([value], self.see).values()))

    def store(self, value: Any, owner: Any, key: Any) -> None:
        is_array, is_masked = type(owner) is np.ndarray, type(key) is Batch and key.is_truth
        if is_array and is_masked and isinstance(value, int) and owner.base is None and owner.dtype.kind in "bif":
            self.replace(owner, calls.guarded(np.where)(key, item_type(owner.dtype)(value), owner))
        elif isinstance(owner, dict) and (self.walks or orders.is_count(value)):
            if key not in owner:
                self.grows(owner)
            ranks, owner[key] = orders.ranks_in(owner), value
            orders.in_ranks(owner, ranks)
        else:
            (self.widened(owner) if is_array and summaries.held(value) else owner)[key] = value

    def augmented(self, operation: str, old: Any, amount: Any) -> Any:
        old, name = self.see(old), _IN_PLACE.get(operation, operation.lower())
        if type(old) is Sample or (type(old) is np.ndarray and type(amount) is Batch):
            if old.shares_items and old.is_array if type(old) is Sample else old.base is not None:
                raise Unread("it changes an array that shares its items with another. Make a new array")
            if type(old) is np.ndarray and (item_type(old.dtype) is bool) != operation.startswith("Bit"):
                raise Unread("the array's type may not hold what is added to it. Make it an array of floats")
            self.replace(old, new := getattr(operator, f"__{name}__")(old, amount))  # Its other names see this too.
            return new
        if type(old) is list and name == "add" and (self.walks or orders.ranks_in(amount)):
            summaries.called(old.extend, (amount,), {})
            return self.see(old)
        old = self.widened(old) if type(old) is np.ndarray and summaries.held(amount) else old
        return getattr(operator, f"i{name}")(old, amount)

    def augment(self, operation: str, owner: Any, key: Any, amount: Any) -> None:
        old = owner[key].copy() if type(owner) is Frame else owner[key]
        self.store(self.augmented(operation, old, amount), owner, key)

    def modulo(self, left: Any, right: Any) -> Any:
        if isinstance(left, str) and summaries.held(right):
            return percent_formatted(left, right, summaries.SPECIAL)
        return left % right

    def columns(self, rows: Any) -> Any:
        """Return `zip(*rows)`."""
        if ranks := orders.ranks_in(rows):
            return iter([orders.Unordered(column, ranks) for column in zip(*rows, strict=False)])
        if type(rows) is not Sample:
            return rows if isinstance(rows, Unknown) else calls.guarded(zip)(*map(self.see, rows))
        rows.spend()
        width = min(len(entry.item) for entry in rows.entries)
        return iter([rows.map(operator.itemgetter(k), False) for k in range(width)])

    def unpacked(self, value: Any, shape: tuple | None) -> Any:
        if shape and isinstance(value, Unknown):
            return tuple(self.unpacked(value, part) for part in shape)
        return orders.spread(value) if shape else value
