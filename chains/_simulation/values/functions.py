"""Interpreted functions and generators. Compiled code can call them too, as a sort calls its key."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

from chains._simulation.code.routine import Frame, FreeLoop, Routine, Variable
from chains._simulation.values.cards import face
from chains._simulation.values.context import MACHINE, UNSET, refuse

DONE: Any = object()
"""What a finished loop or generator gives."""
PAUSED: Any = object()
"""What a game gives that has come to its next draw."""


class ClosureCell:
    """A variable that nested functions share."""

    __slots__ = ("value", "variable")

    def __init__(self, variable: Variable, value: Any) -> None:
        self.variable, self.value = variable, value


class Function:
    __slots__ = ("_bind", "cells", "defaults", "keywords", "routine")

    def __init__(
        self, routine: Routine, cells: tuple[ClosureCell, ...], defaults: tuple, keywords: dict[str, Any]
    ) -> None:
        self.routine, self.cells, self.defaults, self.keywords = routine, cells, defaults, keywords
        self._bind: Callable[..., list] | None = None

    def frame(self, args: tuple, kwargs: dict[str, Any]) -> Frame:
        if self._bind is None:
            self._bind = FunctionType(self.routine.bind.__code__, {}, None, self.defaults)
            self._bind.__kwdefaults__ = self.keywords
        frame = [self.routine, 0, *self._bind(*args, **kwargs), *self.cells]
        return frame + [UNSET] * (len(self.routine.variables) - len(frame))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return MACHINE.get().call_unpaused(self, tuple(map(face, args)), kwargs)

    @property
    def __name__(self) -> str:
        return "<lambda>" if self.routine.name == "lambda" else self.routine.name

    def __deepcopy__(self, memo: dict) -> Function:
        return self

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)


class Generator:
    """An interpreted generator. Its frame is None once it is done, and empty if it cannot go on as CPython's would."""

    __slots__ = ("frame",)

    def __init__(self, frame: Frame | None) -> None:
        self.frame = frame

    def __deepcopy__(self, memo: dict) -> Generator:
        raise TypeError("a generator cannot be copied")

    def __iter__(self) -> Generator:
        return self

    def __next__(self) -> Any:
        item = advance(self, 0)
        if item is DONE:
            raise StopIteration
        return item


class Members:
    """A loop over a set, a dict or a deque, which must not change meanwhile.

    `view` is "keys", "values" or "items". The keys of a deque are its positions.
    """

    __slots__ = ("keys", "owner", "view")

    def __init__(self, owner: Any, keys: tuple, view: str) -> None:
        self.owner, self.keys, self.view = owner, keys, view

    def at(self, position: int) -> Any:
        owner, keys = self.owner, self.keys
        if len(owner) != len(keys):
            raise RuntimeError(f"the {type(owner).__name__} changed size while it was looped over")
        if isinstance(owner, set):
            is_intact = keys[position] in owner if position < len(keys) else owner.issuperset(keys)
        elif type(owner) is deque:
            is_intact = True
        elif position == len(keys):
            is_intact = tuple(owner) == keys
        else:
            is_intact = keys[position] in owner
        if not is_intact:
            refuse(f"the {type(owner).__name__} is changed while it is looped over. Loop over a list of it")
        if position == len(keys):
            return DONE
        key = face(keys[position])
        return key if self.view == "keys" else face(owner[key]) if self.view == "values" else (key, owner[key])


class Reordered:
    """The items of a free loop, in an order of our own."""

    __slots__ = ("items", "loop")

    def __init__(self, items: tuple, loop: FreeLoop) -> None:
        self.items, self.loop = items, loop


def advance(items: Any, position: int) -> Any:
    """Return the next item of a loop, or DONE."""
    if type(items) is not Generator:
        if type(items) is Members:
            return items.at(position)
        if type(items) is Reordered:
            items = items.items
        return face(items[position]) if position < len(items) else DONE
    if items.frame is None:
        return DONE
    if not items.frame:
        refuse("an iterator is used again after an error. Catch the error inside the function that it calls")
    (machine := MACHINE.get()).note_effect()
    frame, items.frame = items.frame, None
    try:
        item = machine.resume_unpaused(frame)
    except Exception:
        if frame[0].is_library:  # An error ends a generator, but not the iterator that this one stands for.
            items.frame = []
        raise
    if item is not DONE:
        items.frame = frame
    return item
