"""Copies of a script's functions, classes and objects, in which each function is compiled anew from a changed tree."""

from __future__ import annotations

import enum
import functools
import sys
from abc import ABC, abstractmethod
from collections import Counter, OrderedDict, defaultdict, deque
from types import CodeType, FunctionType, MemberDescriptorType, MethodType
from typing import Any

import numpy as np

from chains._python.functions import empty_copy, fill_copy, nested_code
from chains._python.origins import is_users

_CACHED = type(functools.cache(len))
_CONTAINERS = (list, set, deque, dict, defaultdict, Counter, OrderedDict)


def is_own_class(value: Any) -> bool:
    # The type of a compiled function has no string for its module.
    is_class = isinstance(value, type) and isinstance(value.__module__, str)
    return is_class and is_users(value.__module__) and not issubclass(value, enum.Enum)


def is_own_object(value: Any) -> bool:
    return is_own_class(type(value))


def is_graph(value: Any) -> bool:
    return "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph)


class Copier(ABC):
    """A maker of copies. Each object is copied once, so that the copies share what the originals share."""

    def __init__(self) -> None:
        self.copies: dict[int, tuple[Any, Any]] = {}
        self._namespaces: dict[int, dict[str, Any]] = {}

    @abstractmethod
    def code(self, function: FunctionType) -> CodeType | None:
        """Return the code of a function's copy, or None if the function is a library's."""

    @abstractmethod
    def other(self, value: Any) -> Any:
        """Return what stands for a value of no kind that can be copied."""

    def namespace(self, original: dict[str, Any]) -> dict[str, Any]:
        return self._namespaces.setdefault(id(original), {"__name__": "__main__"})

    def global_value(self, name: str, original: dict[str, Any]) -> Any:
        return self.copy(original[name])

    def keep(self, value: Any, made: Any) -> Any:
        self.copies[id(value)] = value, made
        return made

    def copy(self, value: Any) -> Any:
        if value is None or isinstance(value, int | float | str | range | np.generic | enum.Enum | enum.EnumType):
            return value
        return self.copies[id(value)][1] if id(value) in self.copies else self.keep(value, self._made(value))

    def _made(self, value: Any) -> Any:
        kind = type(value)
        if kind in _CONTAINERS:
            return self.fill(self.keep(value, deque(maxlen=value.maxlen) if kind is deque else kind()), value)
        if isinstance(value, tuple | frozenset):
            return (tuple if isinstance(value, tuple) else frozenset).__new__(self.copy(kind), map(self.copy, value))
        if kind is np.ndarray:
            return value.copy()
        if kind is FunctionType and (code := self.code(value)) is not None:
            return self.function(value, code)
        if kind is MethodType and is_users(value.__func__.__module__):
            return MethodType(self.copy(value.__func__), self.copy(value.__self__))
        if kind is functools.partial:
            return kind(self.copy(value.func), *self.copy(value.args), **self.copy(value.keywords))
        if kind is _CACHED:
            return functools.cache(self.copy(value.__wrapped__))
        if kind is property:
            return property(*map(self.copy, (value.fget, value.fset, value.fdel)))
        if kind in (staticmethod, classmethod):
            return kind(self.copy(value.__func__))
        if is_own_class(value):
            return self._class(value)
        return self.instance(value) if is_own_class(kind) else self.other(value)

    def fill(self, made: Any, value: Any) -> Any:
        if isinstance(value, defaultdict):
            made.default_factory = self.copy(value.default_factory)
        if isinstance(value, dict):
            store = OrderedDict.__setitem__ if isinstance(made, OrderedDict) else dict.__setitem__
            for key, item in list(value.items()):
                store(made, self.copy(key), self.copy(item))
        elif isinstance(value, list | deque | set):
            (made.update if isinstance(value, set) else made.extend)([self.copy(item) for item in value])
        return made

    def function(self, value: FunctionType, code: CodeType) -> FunctionType:
        made = self.keep(value, empty_copy(code, self.namespace(value.__globals__)))
        self.fill_namespace(code, value.__globals__)
        return fill_copy(made, value, self.copy)

    def fill_namespace(self, code: CodeType, original: dict[str, Any]) -> None:
        namespace = self.namespace(original)
        for name in sorted({name for part in nested_code(code) for name in part.co_names}):
            if name in original and name not in namespace and not name.startswith("__"):
                namespace[name] = None  # A function may name itself.
                namespace[name] = self.global_value(name, original)

    def base(self, kind: type) -> type:
        return self.copy(kind) if is_own_class(kind) else kind

    def _class(self, value: type) -> type:
        members = {k: v for k, v in vars(value).items() if type(v) is not MemberDescriptorType}
        shell: dict[str, Any] = {key: members.pop(key) for key in ("__slots__", "__module__") if key in members}
        made = self.keep(value, type(value.__name__, tuple(map(self.base, value.__bases__)), shell))
        for key, member in members.items():
            if key not in ("__dict__", "__weakref__", "_abc_impl", "__abstractmethods__"):
                is_generated = type(member).__name__ == "_tuplegetter" or (
                    key.startswith("__") and not callable(member)
                )
                setattr(made, key, member if is_generated else self.copy(member))
        return made

    def instance(self, value: Any) -> Any:
        kind = self.copy(type(value))
        made = self.keep(value, kind.__new__(kind))
        slots = {
            s: getattr(value, s) for base in kind.__mro__ for s in vars(base).get("__slots__", ()) if hasattr(value, s)
        }
        for key, item in (getattr(value, "__dict__", {}) | slots).items():
            object.__setattr__(made, key, self.copy(item))
        return self.fill(made, value) if isinstance(made, _CONTAINERS) else made
