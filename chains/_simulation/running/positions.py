"""The states of a simulation as a user sees them."""

from __future__ import annotations

import enum
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
import sympy

from chains._documents.names import quoted
from chains._simulation.code.routine import Frame
from chains._simulation.running.rebuild import stack_of
from chains._simulation.values.capped import Capped
from chains._simulation.values.cards import Card, DealtArray, Forgotten, Pack
from chains._simulation.values.columns import Column, SetColumn
from chains._simulation.values.context import StandIn
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.crowds import BagColumn, Crowd
from chains._simulation.values.functions import ClosureCell, Function, Generator, Members
from chains._simulation.values.history import History
from chains._simulation.values.merged_cards import Template
from chains._simulation.values.tokens import Token
from chains._simulation.values.uniform import Uniform

MAX_NESTING, SHOWN_ITEMS = 4, 400


@dataclass(frozen=True, repr=False)
class Position:
    """A moment of the game just before a draw. Equal descriptions may hide a difference, so each has a number."""

    number: int
    line: int
    variables: str

    def __repr__(self) -> str:
        return f"line {self.line}: {self.variables}" if self.variables else f"line {self.line}"


def line_of(state: tuple) -> int:
    for frame in reversed(state):
        if not frame[0].is_library:
            break
    return frame[0].blocks[frame[1]].line


def variables_of(state: tuple) -> dict[str, str]:
    """Return each named variable of a state, with its value as text."""
    found: dict[str, str] = {}
    shown: set[int] = set()
    for frame, frozen in zip(stack_of(state), state, strict=True):
        for name, value in _named(frame, frozen[2]):
            if id(value) in shown:  # under another name, such as self
                continue
            if not isinstance(value, int | float | str | tuple | StandIn | None):
                shown.add(id(value))
            found[name] = f"{found[name]}/{_text(value)}" if name in found else _text(value)
    return found


def value_of(state: tuple, name: str) -> Any:
    """Return the value of a named variable in a state, or None."""
    frames = zip(stack_of(state), state, strict=True)
    value = next((value for frame, frozen in frames for key, value in _named(frame, frozen[2]) if key == name), None)
    return value.value if type(value) is ClosureCell else value


def _named(frame: Frame, slots: Sequence[int]) -> Iterator[tuple[str, Any]]:
    routine = frame[0]
    for slot in slots:
        variable = routine.variables[slot]
        if routine.is_library and variable.grows:
            yield "the draws so far", frame[slot]
        elif variable.name and not routine.is_library:
            yield variable.name, frame[slot]


def _text(value: Any, depth: int = 0) -> str:
    """Describe a value without running any of the game's code."""

    def listed(items: Any) -> str:
        return ", ".join(_text(item, depth + 1) for item in islice(items, SHOWN_ITEMS))

    kind = type(value)
    if depth > MAX_NESTING:
        return "..."
    if kind is HiddenCount:
        return f"{value._constant}+" if value._terms[0][1].is_whole else "counted"
    if kind is History:
        kept = [f"{name} {_text(old)}" for (name, _), old in value._earlier.items() if type(old) is not HiddenCount]
        return f"[{', '.join([' '.join(['...', *kept]), *map(_text, value._tail)])}]"
    if kind is Token:
        return "?" if value._excluded is not None else f"value {value._census.orbits.index(value._orbit) + 1}"
    if kind is Crowd:
        return f"{{{listed(value._members)}}}"
    if kind is Capped:
        return f"{value._least}+"
    if kind in (SetColumn, BagColumn):
        return f"{len(value)} in all"
    if isinstance(value, Column):
        counts: Counter[str] = Counter()
        for item, count in value._counted():
            counts[_text(item, depth + 1)] += count
        return f"[{', '.join(f'{count} × {text}' for text, count in sorted(counts.items()))}]"
    if kind is Card:
        return "?" if value.is_down else _text(value.value, depth + 1)
    if kind in (ClosureCell, DealtArray):
        return _text(value.value if kind is ClosureCell else value._cards, depth + 1)
    if kind is Members:
        return _text(value.owner, depth + 1)
    if kind is Uniform:
        return f"{value._interval.low}..{value._interval.high}"
    if kind is Template:
        return f"{value.kind.__name__}({listed(value.fields.values())})"
    if kind is Forgotten:
        return "_"
    if kind is Generator and value.frame:
        return listed(value.frame[slot] for slot in value.frame[0].live[value.frame[1]][:1])
    if isinstance(value, StandIn | Function | Generator) or callable(value):
        return "..."
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{_text(key, depth + 1)}: {_text(item, depth + 1)}" for key, item in value.items()) + "}"
        )
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(_text(item, depth + 1) for item in value)) + "}"
    if isinstance(value, list | deque | tuple) or (kind is np.ndarray and value.ndim):
        down = [item for item in value if type(item) is Card and item.is_down]
        left = (
            f" from {_pack_text(down[0].pack)}"
            if down and down[0].pack.values and not down[0].pack.dealing.replaces
            else ""
        )
        return f"({listed(value)}){left}" if isinstance(value, tuple) else f"[{listed(value)}]{left}"
    if isinstance(value, int | float | complex | str | Fraction | range | np.generic | sympy.Basic | enum.Enum | None):
        return quoted(value.item() if isinstance(value, np.generic) else value)
    fields = getattr(value, "__dict__", {})
    return f"{kind.__name__}({', '.join(f'{key}={_text(item, depth + 1)}' for key, item in fields.items())})"


def _pack_text(pack: Pack) -> str:
    return ", ".join(
        f"{count} × {_text(value, MAX_NESTING - 1)}" for value, count in zip(pack.values, pack.counts, strict=True)
    )
