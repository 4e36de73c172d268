"""A paused game as a hashable value, from which any number of copies can be made.

Ints, strings and the like stand for themselves, and other immutable values are in a Box. Anything else is a tuple,
headed by the function that rebuilds it. Mutable objects are numbered as they are met, which keeps their aliasing.
"""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from functools import partial
from types import BuiltinMethodType, MethodType
from typing import Any

import numpy as np
import sympy

from chains._simulation.code.routine import Frame, Routine, Variable
from chains._simulation.running import rebuild
from chains._simulation.running.frozen_tokens import FREEZERS, Meeting
from chains._simulation.running.plan import Accumulation, Plan
from chains._simulation.running.rebuild import Interned
from chains._simulation.running.world import World
from chains._simulation.values.aggregates import Extreme, Mask, Uniforms
from chains._simulation.values.cards import CallPack, Card, Dealing, DealtArray, Forgotten, Matches, Pack
from chains._simulation.values.context import Refusal, Unusable, refuse
from chains._simulation.values.counters import Counting, HiddenCount, Terms, amount
from chains._simulation.values.exact_floats import ExactFloat
from chains._simulation.values.functions import ClosureCell, Function, Generator, Members, Reordered
from chains._simulation.values.history import COUNTED, History, history
from chains._simulation.values.merged_cards import MergedCard, Template, likeness
from chains._simulation.values.operators import is_unique
from chains._simulation.values.uniform import Interval, Uniform

ATOMS = frozenset({int, str, type(None), range, bytes})

Transfer = tuple[tuple[Terms, Any], ...]
"""Each hidden part of the new state, as a linear form in those of the old, and a constant."""


class Freezer:
    """A freezer turns a stack of frames into a state. `size` counts the items frozen so far, as a measure of the work,
    and `numbers` has the objects of the last state. `domains` tells of each one met whether it had capped counts.
    """

    def __init__(self, world: World, plan: Plan) -> None:
        self.world, self.plan, self.size = world, plan, 0
        self.hides = True
        self._atoms = ATOMS - plan.identified
        self._alive: list[Any] = []
        self._boxes: dict[object, Interned] = {}
        self._growths: dict[Routine, list[Accumulation | None]] = {}
        self.numbers: dict[int, int] = {}
        self._parts: list[tuple[Terms, Any]] = []
        self._forms: dict[Terms, tuple[int, Counting, Any]] = {}
        self.aliased: set[int] = set()
        self.meetings: dict[Any, Meeting] = {}
        self.domains: dict[Any, bool] = {}

    def state(self, stack: list[Frame]) -> tuple[tuple, Transfer]:
        self.numbers, self._parts, self._forms, self._alive = {}, [], {}, []
        if self.aliased:
            self.aliased = set()
        if self.meetings:
            self.meetings = {}
        if len(stack) == 1:
            frames: tuple = (self._frame(stack[0], stack[0][0].live),)
        else:
            callers = [self._frame(frame, frame[0].waiting) for frame in stack[:-1]]
            frames = (*callers, self._frame(stack[-1], stack[-1][0].live))
        if self.meetings:
            for meeting in self.meetings.values():
                meeting.finish(self)
        return frames, tuple(self._parts)

    def _frame(self, frame: Frame, live: list[tuple[int, ...]]) -> tuple:
        # This is the inner loop of exploring, so the commonest values are dealt with here.
        routine, block, atoms = frame[0], frame[1], self._atoms
        frozen = [routine, block, slots := live[block]]
        growths = self._growths.get(routine) or self._growths_in(routine)
        for slot in slots:
            value, growth = frame[slot], growths[slot]
            kind = type(value)
            if growth is None:
                frozen.append(value if kind in atoms else self.freeze(value))
            elif kind is int and int in atoms and (growth.counting.is_visible or growth.counting.shows(value)):
                frozen.append(value)
            elif kind is HiddenCount:
                frozen.append(self._tally(value, growth.counting))
            elif kind in FREEZERS:
                frozen.append(self.freeze(value))
            else:
                frozen.append(self._variable(value, routine.variables[slot]))
        return tuple(frozen)

    def keeps_int(self, routine: Routine, slot: int, value: Any) -> bool:
        """Tell whether a variable whose int was left as it is in one state is sure to be so with this value."""
        growth = (self._growths.get(routine) or self._growths_in(routine))[slot]
        if growth is None or growth.counting.is_visible or growth.counting.floor is None:
            return True
        return growth.counting.shows(value)

    def _growths_in(self, routine: Routine) -> list[Accumulation | None]:
        growths = [self.plan.growth(id(v), v.name) if v.grows or v.items_grow else None for v in routine.variables]
        return self._growths.setdefault(routine, growths)

    def _variable(self, value: Any, variable: Variable | None) -> Any:
        if variable is None or not self.hides:
            return self.freeze(value)
        if variable.items_grow and self._is_new(value):
            if type(value) is list:
                growth = self.plan.growth((id(variable), None), f"the items of {variable.name}")
                self._number(value)
                return rebuild.a_list, *[self._growing(item, growth) for item in value]
            if type(value) in _DICTS:
                return self._dict(value, variable)
        return (
            self._growing(value, self.plan.growth(id(variable), variable.name))
            if variable.grows
            else self.freeze(value)
        )

    def _growing(self, value: Any, growth: Accumulation) -> Any:
        kind = type(value)
        if kind is HiddenCount:
            return self._tally(value, growth.counting)
        if kind is MergedCard and not growth.counting.is_visible:
            value._unsupported()
        if kind in _NUMBERS or isinstance(value, sympy.Expr):
            if not growth.counting.is_visible and not self.plan.hides_nothing and (number := amount(value)) is not None:
                return self._hidden((), number, growth.counting, growth.counting.holding(value)) or self.freeze(value)
        elif kind in (list, str) and not growth.keeping.is_visible and len(value) > growth.keeping.tail:
            if kind is list and not self._is_new(value):
                return self.freeze(value)
            if kind is list:
                self._number(value)
            return self._history(history(growth.keeping, value))
        return self.freeze(value)

    def _tally(self, tally: HiddenCount, counting: Counting | None = None) -> Any:
        terms, constant = tally._terms, tally._constant
        if self._forms and terms in self._forms:  # it differs from another variable by a known amount
            number, counting, hidden = self._forms[terms]
            return self._tally_box(number, counting, constant - hidden, tally._roundings)
        if counting is None or counting.is_visible:
            return self._hidden(terms, constant, terms[0][1], tally._roundings)
        return self._hidden(terms, constant, counting, counting.holding(tally))

    def _hidden(self, terms: Terms, constant: Any, counting: Counting, roundings: int) -> Interned | None:
        visible = counting.visible_part(terms, constant) if counting.is_whole else 0
        if visible is None:
            return None
        number, hidden = len(self._parts), constant - visible
        self._parts.append((terms, hidden))
        self._forms[terms] = number, counting, hidden
        return self._tally_box(number, counting, visible, roundings)

    def _tally_box(self, number: int, counting: Counting, visible: Any, roundings: int) -> Interned:
        box = self._boxes.get(key := (counting, number, visible, roundings))
        return box or self._box(key, HiddenCount(((number, counting, 1),), visible, roundings))

    def _box(self, key: object, value: Any) -> Interned:
        return self._boxes.get(key) or self._boxes.setdefault(key, Interned(value))

    def _is_new(self, value: Any) -> bool:
        return id(value) not in self.numbers and id(value) not in self.world.constants

    def _number(self, value: Any) -> None:
        self.numbers[id(value)] = len(self.numbers)

    def _all(self, items: Iterable[Any]) -> list[Any]:
        frozen = [item if type(item) in self._atoms else self.freeze(item) for item in items]
        self.size += len(frozen)
        return frozen

    def freeze(self, value: Any) -> Any:
        kind = type(value)
        if kind in self._atoms:
            return value
        if kind is bool:
            return _TRUE if value else _FALSE
        if kind is HiddenCount:
            return self._tally(value)
        if id(value) in self.world.constants or kind is Unusable:
            return self._box(id(value), value)
        if id(value) in self.numbers:
            self.aliased.add(id(value))
            return rebuild.an_alias, self.numbers[id(value)]
        if kind in self.plan.identified or kind is partial:
            return self._identified(value)
        if kind in _CONTAINERS:
            return _CONTAINERS[kind](self, value)
        if kind is ExactFloat:
            return self._box((ExactFloat, float(value), value.exact), value)
        if isinstance(value, float | complex | Fraction | np.generic | sympy.Basic):
            return self._box((kind, value, repr(value) if kind is float else None), value)
        return self._other(value)

    def _identified(self, value: Any) -> Any:
        """Freeze a value that would otherwise be copied, so that what is one object stays one."""
        kind = type(value)
        if not isinstance(value, tuple | frozenset | np.ndarray | partial):
            return value if is_unique(value) and kind is int else self._box(id(value), value)
        frozen = _CONTAINERS.get(kind, Freezer._other)(self, value)
        number = self.numbers.get(id(value))
        if number is None:
            self._number(value)
            self._alive.append(value)  # Its id must not pass to another object.
        return rebuild.a_numbered, frozen, number

    def _other(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, tuple):
            return rebuild.a_named_tuple, kind, *self._all(value)
        if kind in self.world.classes or isinstance(value, BaseException):
            return self._instance(value)
        if kind is MethodType and type(value.__func__) is Function:
            return rebuild.a_call, MethodType, *self._all((value.__func__, value.__self__))
        if kind in (MethodType, BuiltinMethodType) and not self.world.is_fixed(value.__self__):
            return rebuild.a_call, getattr, self.freeze(value.__self__), value.__name__
        if kind in self.world.VIEWS:
            return rebuild.a_view, self.world.VIEWS[kind], self.freeze(self.world.viewed(value))
        if self.world.is_fixed(value) or callable(value):
            return self._box((kind, value), value)
        raise Refusal(f"a {kind.__name__} is kept from one draw to the next, and cannot be part of a state. Use a list")

    def _instance(self, value: Any) -> tuple:
        self._number(value)
        fields = dict(getattr(value, "__dict__", {}))
        fields |= {
            name: getattr(value, name) for name in self.world.classes.get(type(value), ()) if hasattr(value, name)
        }
        if isinstance(value, BaseException):
            fields["args"] = value.args
        names, noted = tuple(sorted(fields)), self.world.attributes
        return rebuild.an_instance, type(value), names, *[self._variable(fields[n], noted.get(n)) for n in names]

    def _list(self, value: list) -> tuple:
        self.numbers[id(value)] = len(self.numbers)
        if self._atoms.issuperset(map(type, value)):
            self.size += len(value)
            return rebuild.a_flat, list, tuple(value)
        if _BOOLS.issuperset(map(type, value)):
            self.size += len(value)
            return rebuild.a_flat, list, tuple(value), bool  # which tells it from a list of 0s and 1s
        return rebuild.a_list, *self._all(value)

    def _set(self, value: set | frozenset) -> tuple:
        if type(value) is set:
            self.numbers[id(value)] = len(self.numbers)
            if self._atoms.issuperset(map(type, value)):
                self.size += len(value) // 4
                return rebuild.a_flat, set, frozenset(value)
        met = len(self.numbers), len(self.aliased)
        items: Collection[Any] = self._all(value)
        is_plain = met == (len(self.numbers), len(self.aliased))
        return rebuild.a_set, type(value), frozenset(items) if is_plain else tuple(items)

    def _dict(self, value: dict, variable: Variable | None = None) -> tuple:
        self._number(value)
        keys, kind = list(value), type(value)
        is_sortable = kind is not OrderedDict and set(map(type, keys)) in _SORTABLE
        if is_sortable and keys != sorted(keys) and self.plan.may_reorder_dicts():
            keys.sort()
        head = rebuild.a_dict, kind, self.freeze(getattr(value, "default_factory", None)), tuple(self._all(keys))
        if variable is None:
            return *head, *self._all(value[key] for key in keys)
        places = [key if type(key) is str else None for key in keys]
        growths = [self.plan.growth((id(variable), place), f"{variable.name}[{place or '...'}]") for place in places]
        return *head, *[self._growing(value[key], growth) for key, growth in zip(keys, growths, strict=True)]

    def _deque(self, value: deque) -> tuple:
        self._number(value)
        return rebuild.a_deque, value.maxlen, *self._all(value)

    def _array(self, value: np.ndarray) -> tuple:
        base = value.base
        if value.dtype == object:
            if base is not None:
                refuse("a slice of an array of draws is kept from one draw to the next. Use a list")
            self._number(value)
            return rebuild.an_object_array, value.shape, *self._all(value.flat)
        if base is None:
            self._number(value)
            self.size += value.size // 8
            return rebuild.an_array, value.dtype, value.shape, value.tobytes()
        if type(base) is not np.ndarray or not base.flags.c_contiguous:
            refuse("a view of an array is kept from one draw to the next. Keep a .copy() of it")
        offset = value.ctypes.data - base.ctypes.data
        return rebuild.an_array_view, self.freeze(base), value.dtype, value.shape, offset, value.strides

    def _history(self, value: History) -> tuple:
        self._alive.append(value := value._cut())  # The ids of its columns must not pass to other objects.
        keeping = value._keeping
        earlier = [
            self._growing(
                old,
                self.plan.growth(
                    (keeping, keeping.tail, summary), f"the {summary[0].replace('len', 'length')} of {keeping.name}"
                ),
            )
            if summary[0] in COUNTED
            else self.freeze(old)
            for summary, old in value._earlier.items()
        ]
        shape = keeping, value._kind, value._item, tuple(value._earlier)
        return rebuild.a_history, *shape, tuple(earlier), *self._all(value._tail)

    def _kept_history(self, value: History) -> tuple:
        if value._kind is list:
            self._number(value)
        return self._history(value)

    def _card(self, card: Card) -> Any:
        dealing = card.pack.dealing
        if not card.is_down:
            if dealing.is_visible or not self.hides:
                return self.freeze(card.value)
            if not any(card is recent for recent in card.pack.recalled()):
                return _forgotten(dealing)
            return rebuild.a_turned_card, self.freeze(card.pack), [id(c) for c in card.pack.recalled()].index(id(card))
        self._number(card)
        return rebuild.a_card, self.freeze(card.pack)

    def _merged_card(self, card: MergedCard) -> tuple:
        # Its key takes long to make, but most are copies of one in a box, which keeps their values alive.
        if (box := self._boxes.get(known := (card._classes, id(card._cards), id(card._values)))) is None:
            box = self._box(card._key(), card)
            if box.value is card:
                self._boxes[known] = box
        return rebuild.a_call, MergedCard._copy, box

    def _pack(self, pack: Pack) -> tuple:
        self._number(pack)
        recent = tuple(self._all(card.value for card in pack.recalled()))
        return rebuild.a_pack, type(pack), pack.dealing, tuple(pack.counts), recent, *self._all(pack.values)

    def _cell(self, cell: ClosureCell) -> tuple:
        self._number(cell)
        return rebuild.a_cell, self._box(id(cell.variable), cell.variable), self._variable(cell.value, cell.variable)

    def _function(self, function: Function) -> tuple:
        self._number(function)
        parts = function.cells, function.defaults, tuple(function.keywords.items())
        return rebuild.a_function, function.routine, *self._all(parts)

    def _generator(self, generator: Generator) -> tuple:
        self._number(generator)
        frame = generator.frame
        return rebuild.a_generator, self._frame(frame, frame[0].live) if frame else None if frame is None else ()

    def _interval(self, interval: Interval) -> tuple:
        self._number(interval)
        return rebuild.an_interval, interval.low, interval.high


def _forgotten(dealing: Dealing) -> tuple:
    """Freeze a forgotten card. Each is made anew, since a list takes two items that are one object for equal."""
    return rebuild.a_forgotten, dealing


_TRUE, _FALSE = Interned(True), Interned(False)
_BOOLS = frozenset({bool})
_NUMBERS = frozenset({int, np.int64, ExactFloat, Fraction})
_DICTS = (dict, defaultdict, Counter, OrderedDict)
_SORTABLE = ({int}, {str}, {np.int64})
_CONTAINERS: dict[type, Callable[[Freezer, Any], Any]] = {
    **FREEZERS,
    **dict.fromkeys(_DICTS, Freezer._dict),
    list: Freezer._list,
    set: Freezer._set,
    frozenset: Freezer._set,
    deque: Freezer._deque,
    np.ndarray: Freezer._array,
    History: Freezer._kept_history,
    Card: Freezer._card,
    Pack: Freezer._pack,
    CallPack: Freezer._pack,
    ClosureCell: Freezer._cell,
    Generator: Freezer._generator,
    Interval: Freezer._interval,
    tuple: lambda f, value: (rebuild.a_tuple, *f._all(value)),
    slice: lambda f, value: (rebuild.a_call, slice, *f._all((value.start, value.stop, value.step))),
    super: lambda f, value: (rebuild.a_call, super, *f._all((value.__thisclass__, value.__self__))),
    partial: lambda f, value: (rebuild.a_partial, *f._all((value.func, value.args, tuple(value.keywords.items())))),
    MergedCard: Freezer._merged_card,
    Template: lambda f, value: f._box(likeness(value), value),
    Mask: lambda f, value: (
        rebuild.a_call,
        Mask,
        *f._all((value._true, value._size)),
        f._box(value._reveal, value._reveal),
    ),
    Matches: lambda f, value: (rebuild.a_call, Matches, value._dealing, *f._all((value._pairs, value._sought))),
    Uniforms: lambda f, value: value._unsupported(),
    Extreme: lambda f, value: value._unsupported(),
    Forgotten: lambda f, value: _forgotten(value._dealing),
    DealtArray: lambda f, value: (rebuild.a_call, DealtArray, value._dealing, f.freeze(value._cards)),
    Uniform: lambda f, value: (rebuild.a_call, Uniform, f.freeze(value._interval), value._scale, value._shift),
    Function: Freezer._function,
    Reordered: lambda f, value: (rebuild.a_call, Reordered, f.freeze(value.items), value.loop),
    Members: lambda f, value: (rebuild.a_call, Members, *f._all((value.owner, value.keys, value.view))),
}
