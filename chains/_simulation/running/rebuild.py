"""Fresh objects from a snapshot. Each function takes the mutable objects made so far, and the frozen form."""

from collections import defaultdict, deque
from functools import partial
from typing import Any

import numpy as np

from chains._simulation.code.routine import Frame
from chains._simulation.values.cards import Card, Forgotten, Pack
from chains._simulation.values.context import UNSET
from chains._simulation.values.domains import Domain
from chains._simulation.values.functions import ClosureCell, Function, Generator
from chains._simulation.values.history import History
from chains._simulation.values.tokens import Census
from chains._simulation.values.uniform import Interval

Made = list[Any]
FIRST_VALUE = 3
"""A frozen frame has its routine, its block and its live slots, and then their values."""


class Interned:
    """An immutable value whose own equality is too loose for a state, as True == 1 is. There is one box a value."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


class TokenStack(list[Frame]):
    """The frames of a game that holds tokens, with the census of each domain."""

    censuses: dict[Domain, Census]


def stack_of(state: tuple, made: Made | None = None) -> list[Frame]:
    made = [] if made is None else made
    stack = [_frame(made, state[0])] if len(state) == 1 else [_frame(made, frozen) for frozen in state]
    if made and Census in map(type, made):
        stack = TokenStack(stack)
        stack.censuses = {part.domain: part for part in made if type(part) is Census}
    return stack


def _frame(made: Made, frozen: tuple) -> Frame:
    frame = [UNSET] * len(frozen[0].variables)
    frame[0], frame[1], position = frozen[0], frozen[1], FIRST_VALUE
    for slot in frozen[2]:
        item = frozen[position]
        frame[slot] = item[0](made, item) if type(item) is tuple else item.value if type(item) is Interned else item
        position += 1
    return frame


def _all(made: Made, items: Any) -> list[Any]:
    return [x[0](made, x) if type(x) is tuple else x.value if type(x) is Interned else x for x in items]


def _new(made: Made, value: Any) -> Any:
    made.append(value)
    return value


def an_alias(made: Made, frozen: tuple) -> Any:
    return made[frozen[1]]


def a_numbered(made: Made, frozen: tuple) -> Any:
    """Rebuild a value that is numbered after its parts. If one of those holds it, it has been made already."""
    value = frozen[1][0](made, frozen[1])
    return _new(made, value) if frozen[2] is None else made[frozen[2]]


def a_flat(made: Made, frozen: tuple) -> Any:
    made.append(value := frozen[1](frozen[2]))
    return value


def a_list(made: Made, frozen: tuple) -> list:
    value = _new(made, [])
    value += _all(made, frozen[1:])
    return value


def a_tuple(made: Made, frozen: tuple) -> tuple:
    return tuple(_all(made, frozen[1:]))


def a_named_tuple(made: Made, frozen: tuple) -> tuple:
    return tuple.__new__(frozen[1], _all(made, frozen[2:]))


def a_set(made: Made, frozen: tuple) -> set | frozenset:
    if frozen[1] is frozenset:
        return frozenset(_all(made, frozen[2]))
    value = _new(made, set())
    value.update(_all(made, frozen[2]))
    return value


def a_dict(made: Made, frozen: tuple) -> dict:
    _, kind, factory, keys, *items = frozen
    value = _new(made, kind())
    if kind is defaultdict:
        (value.default_factory,) = _all(made, [factory])
    for key, item in zip(_all(made, keys), _all(made, items), strict=True):
        value[key] = item
    return value


def a_view(made: Made, frozen: tuple) -> Any:
    return getattr(_all(made, frozen[2:])[0], frozen[1])()


def a_deque(made: Made, frozen: tuple) -> deque:
    value = _new(made, deque(maxlen=frozen[1]))
    value.extend(_all(made, frozen[2:]))
    return value


def an_array(made: Made, frozen: tuple) -> np.ndarray:
    _, dtype, shape, data = frozen
    return _new(made, np.ndarray(shape, dtype, data).copy())


def an_array_view(made: Made, frozen: tuple) -> np.ndarray:
    _, base, dtype, shape, offset, strides = frozen
    return np.ndarray(shape, dtype, _all(made, [base])[0], offset, strides)


def an_object_array(made: Made, frozen: tuple) -> np.ndarray:
    value = _new(made, np.empty(frozen[1], object))
    for place, item in zip(np.ndindex(frozen[1]), _all(made, frozen[2:]), strict=True):
        value[place] = item
    return value


def an_instance(made: Made, frozen: tuple) -> Any:
    kind = frozen[1]
    value = _new(made, (BaseException if issubclass(kind, BaseException) else object).__new__(kind))
    for name, item in zip(frozen[2], _all(made, frozen[3:]), strict=True):
        object.__setattr__(value, name, item)
    return value


def a_call(made: Made, frozen: tuple) -> Any:
    return frozen[1](*_all(made, frozen[2:]))


def a_partial(made: Made, frozen: tuple) -> partial:
    function, args, keywords = _all(made, frozen[1:])
    return partial(function, *args, **dict(keywords))


def a_function(made: Made, frozen: tuple) -> Function:
    function = _new(made, Function(frozen[1], (), (), {}))
    function.cells, function.defaults, keywords = _all(made, frozen[2:])
    function.keywords = dict(keywords)
    return function


def a_cell(made: Made, frozen: tuple) -> ClosureCell:
    cell = _new(made, ClosureCell(frozen[1].value, UNSET))
    (cell.value,) = _all(made, frozen[2:])
    return cell


def a_generator(made: Made, frozen: tuple) -> Generator:
    generator = _new(made, Generator(None))
    generator.frame = _frame(made, frozen[1]) if frozen[1] else None if frozen[1] is None else []
    return generator


def a_history(made: Made, frozen: tuple) -> History:
    _, keeping, kind, item, summaries, earlier, *tail = frozen
    value = History(keeping, kind, item, {}, [])
    if kind is list:
        made.append(value)
    value._earlier = dict(zip(summaries, _all(made, earlier), strict=True))
    value._tail = _all(made, tail)
    return value


def a_pack(made: Made, frozen: tuple) -> Pack:
    _, kind, dealing, counts, recent, *values = frozen
    pack = _new(made, kind(dealing, [], list(counts)))
    pack.recent = [Card(pack, value) for value in _all(made, recent)]
    pack.values = _all(made, values)
    return pack


def a_card(made: Made, frozen: tuple) -> Card:
    made.append(card := Card(None))  # type: ignore[arg-type]
    card.pack = frozen[1][0](made, frozen[1])
    return card


def a_turned_card(made: Made, frozen: tuple) -> Card:
    return frozen[1][0](made, frozen[1]).recent[frozen[2]]


def a_forgotten(made: Made, frozen: tuple) -> Forgotten:
    return Forgotten(frozen[1])


def an_interval(made: Made, frozen: tuple) -> Interval:
    return _new(made, Interval(*frozen[1:]))
