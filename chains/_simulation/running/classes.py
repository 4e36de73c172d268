"""Copies of the user's classes, whose methods are interpreted even when Python itself calls them."""

from __future__ import annotations

import enum
from abc import ABC, abstractmethod
from types import FunctionType, MemberDescriptorType
from typing import Any, Generic

from chains._python.origins import is_library
from chains._simulation.values.context import Unusable

_UNCOPIED = {"__dict__", "__weakref__", "_abc_impl", "__abstractmethods__", "__orig_bases__", "__parameters__"}


class ClassCopies(ABC):
    """The part of a world that copies classes. `classes` has the slots of each copy."""

    def __init__(self) -> None:
        self.classes: dict[type, list[str]] = {}

    @abstractmethod
    def adopt(self, value: Any, name: str) -> Any: ...

    @abstractmethod
    def _keep(self, value: Any, copy: Any, name: str) -> Any: ...

    def _class(self, value: type, name: str) -> Any:
        if issubclass(value, enum.Enum):
            members = [
                member for base in value.__mro__ if not is_library(base.__module__) for member in vars(base).values()
            ]
            own = [m for m in members if isinstance(m, FunctionType | property) and not _is_generated(m)]
            plain = all(type(member.value) in (int, str, tuple) for member in value)
            return (
                value if plain and not own else Unusable(f"the enum {name} has methods, or values that are not plain")
            )
        kept = [base for base in value.__bases__ if base not in (ABC, Generic)]
        bases = tuple(base if base in (object, tuple) else self.adopt(base, base.__name__) for base in kept)
        plain = all(
            type(base) is type and (base in (object, tuple, *self.classes) or issubclass(base, Exception))
            for base in bases
        )
        special = [
            vars(value).get(key) for key in ("__new__", "__getattr__", "__getattribute__", "__setattr__", "__del__")
        ]
        if not plain or not all(member is None or _is_generated(member) for member in special):
            return Unusable(
                f"the class {name} is not a plain one: it has a library's base class, or intercepts attributes"
            )
        shell = {key: vars(value)[key] for key in ("__slots__", "__module__") if key in vars(value)}
        copy = self._keep(value, type(value.__name__, bases, shell), name)
        slots = [key for key, member in vars(value).items() if type(member) is MemberDescriptorType]
        self.classes[copy] = slots + [slot for base in bases for slot in self.classes.get(base, ())]
        for key, member in vars(value).items():
            if key not in (*_UNCOPIED, *slots, *shell):
                setattr(copy, key, self._class_member(member, f"{name}.{key}"))
        return copy

    def _class_member(self, member: Any, name: str) -> Any:
        if _is_generated(member):
            return self._regenerated(member, name) if name.endswith(".__init__") else member
        if type(member) is property:
            return property(*(self.adopt(part, name) for part in (member.fget, member.fset, member.fdel)))
        if type(member) in (staticmethod, classmethod):
            return type(member)(self.adopt(member.__func__, name))
        if type(member).__name__ == "_tuplegetter" or (name.endswith("__") and not callable(member)):
            return member
        return self.adopt(member, name)

    def _regenerated(self, init: FunctionType, name: str) -> FunctionType:
        """Return a dataclass's __init__, with its defaults and factories adopted."""

        def adopted(item: Any) -> Any:
            return item if type(item).__module__ == "dataclasses" or item is object else self.adopt(item, name)

        cells = tuple(type(cell)(adopted(cell.cell_contents)) for cell in init.__closure__ or ())
        copy = FunctionType(init.__code__, init.__globals__, None, tuple(map(adopted, init.__defaults__ or ())), cells)
        copy.__kwdefaults__ = {key: adopted(item) for key, item in (init.__kwdefaults__ or {}).items()}
        return copy


def _is_generated(member: Any) -> bool:
    """Tell whether dataclass, namedtuple, total_ordering or Enum wrote this method."""
    function = getattr(member, "__func__", member)
    if type(function) is not FunctionType:
        return False
    module = str(function.__globals__.get("__name__"))
    by_dataclass = function.__code__.co_qualname.startswith("__create_fn__")
    return by_dataclass or is_library(module)
