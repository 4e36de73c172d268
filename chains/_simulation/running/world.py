"""All that a function reaches outside itself, copied so that the user's own objects are never run or changed."""

from __future__ import annotations

import dataclasses
import enum
import functools
import gc
import importlib
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from fractions import Fraction
from types import FunctionType, MethodType, ModuleType
from typing import Any, ClassVar

import numpy as np
import sympy

from chains._base.errors import ChainError
from chains._python.functions import outer_value
from chains._python.origins import is_library
from chains._python.source import as_written
from chains._simulation.code.builder import UNKNOWN, Surroundings
from chains._simulation.code.routine import Variable
from chains._simulation.code.scores import with_small_scores
from chains._simulation.code.statements import compile_routine
from chains._simulation.running import arrays, library, prelude
from chains._simulation.running.classes import ClassCopies
from chains._simulation.running.draws import Draw
from chains._simulation.running.generators import GeneratorStandIn, as_draw
from chains._simulation.values import operators, printed
from chains._simulation.values.booleans import invert
from chains._simulation.values.cards import face
from chains._simulation.values.column_readers import item_of
from chains._simulation.values.context import MACHINE, UNSET, Unusable, refuse, restart
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.exact_floats import ExactFloat, real
from chains._simulation.values.functions import DONE, PAUSED, ClosureCell, Function, Generator, advance
from chains._simulation.values.history import length
from chains._simulation.values.joint_draws import tuple_of
from chains._simulation.values.merged_cards import within

_HELPERS = {
    **{f.__name__: f for f in (face, refuse, advance, length, real, within, invert, item_of, tuple_of)},
    **{
        name: value
        for module in (operators, printed)
        for name, value in vars(module).items()
        if isinstance(value, FunctionType) and value.__module__ == module.__name__
    },
    "UNREAD": printed.UNREAD,
    "Cell": ClosureCell,
    "Function": Function,
    "Generator": Generator,
    "DONE": DONE,
    "PAUSED": PAUSED,
    "NUMBERS": frozenset({int, HiddenCount}),
    "UNSET": UNSET,
}
_IMMUTABLE = (int, bool, str, bytes, range, type(None), Fraction, ExactFloat, complex, type(...))
_CACHED = type(functools.cache(len))


class Module:
    def __init__(self, world: World, module: ModuleType) -> None:
        self.__world, self.__module = world, module

    def __getattr__(self, name: str) -> Any:
        return self.__world.adopt(getattr(self.__module, name), f"{self.__module.__name__}.{name}")


@dataclasses.dataclass(frozen=True)
class Cached:
    """A function under `lru_cache`. That makes no difference, as long as it draws nothing."""

    function: Any

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return MACHINE.get().call_cached(self.function, args, kwargs)


class World(ClassCopies):
    """The copies of all that a game reaches outside itself. `constants` names them by their ids."""

    VIEWS: ClassVar = {
        type(getattr(kind(), name)()): name for name in ("keys", "values", "items") for kind in (dict, OrderedDict)
    }

    def __init__(self) -> None:
        super().__init__()
        self.constants: dict[int, str] = {}
        self.attributes: dict[str, Variable] = {}
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._contents: dict[int, tuple[Any, list[Any]]] = {}
        self._arguments: set[int] = set()
        self.reductions: list[str] = []
        self._is_argument = self._shares_arguments = self.changes_arguments = False

    @staticmethod
    def viewed(view: Any) -> dict:
        return gc.get_referents(view)[0]

    def is_fixed(self, value: Any) -> bool:
        return (
            value is None
            or value is DONE
            or isinstance(value, type | Module | ModuleType | GeneratorStandIn | enum.Enum)
        )

    def argument(self, value: Any, name: str) -> Any:
        """Copy an argument. Unlike a global, it may be changed: each game starts from it as it is now."""
        self._is_argument = True
        try:
            return self.adopt(value, name)
        finally:
            self._is_argument = False

    def change(self, value: Any) -> None:
        """Refuse a change to a constant or, if that is an argument, restart with the arguments in the state."""
        if id(value) not in self._arguments or self._shares_arguments:
            self._refuse_change(self.constants.get(id(value), getattr(value, "__name__", "a module")))
        self.changes_arguments = True
        for argument in self._arguments:
            del self.constants[argument]
        restart()

    def check_unchanged(self) -> None:
        """Refuse if a constant has changed unseen, in a library function or by a read of a defaultdict."""
        for key, (copy, before) in self._contents.items():
            after = _contents(copy)
            is_same = after == before if type(copy) is np.ndarray else list(map(id, after)) == list(map(id, before))
            if not is_same:
                self._refuse_change(self.constants.get(key, "an argument"))

    def _refuse_change(self, name: str) -> None:
        refuse(f"it changes `{name}`, which outlives the game, so one game would affect the next. Work on a local copy")

    def module(self, name: str, top: bool = False) -> Any:
        if name not in sys.modules and not library.is_known(name):  # Importing it would run its code.
            if is_library(name):
                return _unseen(name)
            refuse(f"it imports {name}. Move the import out of the function")
        module = importlib.import_module(name)
        return self.adopt(sys.modules[name.partition(".")[0]] if top else module, name)

    def adopt(self, value: Any, name: str) -> Any:
        if type(value) in _IMMUTABLE or isinstance(value, np.generic | sympy.Basic):
            return value
        if type(value) is float:
            return real(value)
        if id(value) not in self._copies:
            made = self._keep(value, self._copy(value, name), name)
            if isinstance(made, _CHANGEABLE):
                self._contents[id(made)] = made, _contents(made)
        copy = self._copies[id(value)][1]
        if id(copy) in self._arguments and not self._is_argument:
            self._shares_arguments = True
            if self.changes_arguments:
                self._refuse_change(name)
        return copy

    def _keep(self, value: Any, copy: Any, name: str) -> Any:
        self._copies[id(value)] = value, copy
        self.constants.setdefault(id(copy), name)
        if self._is_argument and self._can_change(copy):
            self._arguments.add(id(copy))
        return copy

    def _can_change(self, copy: Any) -> bool:
        if isinstance(copy, tuple | frozenset | MethodType | functools.partial):
            return any(map(self._can_change, gc.get_referents(copy)))
        return type(copy) in self.classes or isinstance(copy, _CHANGEABLE)

    def _copy(self, value: Any, name: str) -> Any:
        kind = type(value)
        if (draw := as_draw(value)) is not None:
            return draw
        if kind is Unusable or library.is_pure(value):
            return value
        if kind in (tuple, frozenset):
            return kind(self.adopt(item, name) for item in value)
        if kind in (list, set, deque):
            copy = self._keep(value, deque(maxlen=value.maxlen) if kind is deque else kind(), name)
            (copy.update if kind is set else copy.extend)([self.adopt(item, name) for item in value])
            return copy
        if kind in (dict, defaultdict, Counter, OrderedDict):
            copy = self._keep(value, kind(), name)
            if kind is defaultdict:
                copy.default_factory = self.adopt(value.default_factory, name)
            for key, item in value.items():
                copy[self.adopt(key, name)] = self.adopt(item, name)
            return copy
        if kind is np.ndarray and value.dtype != object:
            copy = value.copy()
            copy.flags.writeable = False
            return copy
        if kind is MethodType and not is_library(value.__func__.__module__):
            return MethodType(self.adopt(value.__func__, name), self.adopt(value.__self__, name))
        if kind is functools.partial:
            keywords = {key: self.adopt(item, key) for key, item in value.keywords.items()}
            return functools.partial(self.adopt(value.func, name), *self.adopt(value.args, name), **keywords)
        was_argument, self._is_argument = self._is_argument, False
        try:
            copy = self._definition(value, name)
        finally:
            self._is_argument = was_argument
        return self._instance(value, name) if copy is None else copy

    def _definition(self, value: Any, name: str) -> Any:
        if isinstance(value, ModuleType):
            return Module(self, value)
        if type(value) is _CACHED:
            return Cached(self.adopt(value.__wrapped__, name))
        if type(value) is FunctionType and not is_library(value.__globals__.get("__name__")):
            return self._function(value, name)
        if isinstance(value, type) and not is_library(value.__module__):
            return self._class(value, name)
        if is_library(type(value).__module__):
            return _unseen(name)
        return None

    def _instance(self, value: Any, name: str) -> Any:
        was_argument, self._is_argument = self._is_argument, False
        kind = self.adopt(type(value), type(value).__name__)
        self._is_argument = was_argument
        if type(kind) is Unusable:
            return kind
        if isinstance(value, enum.Enum):
            return value
        if isinstance(value, tuple):
            return tuple.__new__(kind, [self.adopt(item, name) for item in value])
        copy = self._keep(value, object.__new__(kind), name)
        slots = {slot: getattr(value, slot) for slot in self.classes[kind] if hasattr(value, slot)}
        for key, item in (getattr(value, "__dict__", {}) | slots).items():
            object.__setattr__(copy, key, self.adopt(item, f"{name}.{key}"))
        return copy

    def _function(self, value: FunctionType, name: str) -> Function | Unusable:
        try:
            node, reductions = with_small_scores(as_written(value), value)
        except ChainError as error:
            return Unusable(str(error).rstrip("."))
        self.reductions += reductions

        def lookup(key: str) -> Any:
            found = outer_value(value, key, UNKNOWN)
            return found if found is UNKNOWN else self.adopt(found, key)

        function = self._keep(value, Function.__new__(Function), name)  # before its body, which may name it
        outside = Surroundings(
            lookup,
            _member,
            lambda f: type(f) is Draw,
            arrays.mixes,
            _HELPERS,
            self.attributes,
            value.__globals__ is vars(prelude),
        )
        defaults = tuple(self.adopt(item, f"a default argument of {name}") for item in value.__defaults__ or ())
        keywords = {key: self.adopt(item, key) for key, item in (value.__kwdefaults__ or {}).items()}
        function.__init__(compile_routine(node, outside), (), defaults, keywords)
        return function

    def library_function(self, function: Callable[..., Any]) -> Function:
        return self.adopt(function, function.__name__)


_CHANGEABLE = list | set | dict | deque | np.ndarray


def _contents(value: Any) -> list[Any]:
    if type(value) is np.ndarray:
        return [value.shape, value.tobytes()]
    return [*value, *value.values()] if isinstance(value, dict) else list(value)


def _member(owner: Any, name: str) -> Any:
    try:
        return getattr(owner, name) if type(owner) in (Module, GeneratorStandIn) else UNKNOWN
    except AttributeError:
        return UNKNOWN


def _unseen(name: str) -> Unusable:
    return Unusable(
        f"`{name}` is not known, and may draw or change something unseen. "
        "Draw with `random` or `numpy.random`, and compute with plain Python"
    )
