"""Results that a trial works out in floats. A law names them by their fractions, so their rounding is noted apart."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from chains._scripts.counts import Count, Drifted, Entry, rebuilt
from chains._simulation.values.cards import face
from chains._simulation.values.counters import HiddenCount
from chains._simulation.values.exact_floats import ExactFloat, fraction, roundings


class Drift:
    """The numbers that Python has for each fraction in each channel of a turn, and the roundings of each counter."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[Hashable, Any], set[float]] = defaultdict(set)
        self._roundings: dict[Hashable, int] = defaultdict(int)

    def note(self, report: Any) -> None:
        for key, part in report.items() if isinstance(report, dict) else enumerate(report):
            channel = key[0] if type(key) is tuple else key
            for number in _numbers_in(part):
                if type(number) is HiddenCount:
                    self._roundings[key] = max(self._roundings[key], roundings(number))
                else:
                    self._numbers[channel, fraction(number)].add(float(number) if isinstance(number, float) else number)

    def restored(self, channel: int, entries: list[Entry]) -> list[Entry]:
        """Return the entries with the script's own floats in them. One that may be any of several is `Drifted`."""
        return [replace(entry, item=rebuilt(entry.item, partial(self._restored, channel))) for entry in entries]

    def _restored(self, channel: int, item: Any) -> Any:
        if type(item) is Count:
            return Count(item.terms, item.span, self._roundings[item.counters()[0]])
        if type(item) not in (int, ExactFloat):
            return item
        first, *others = self._numbers.get((channel, exact := fraction(item)), [exact])
        if others:
            return Drifted.of(exact)
        if type(first) is Fraction:
            return first
        return item if first == exact else ExactFloat(first, Fraction(exact))  # type: ignore[arg-type]


def _numbers_in(value: Any) -> Iterator[Any]:
    if type(value := face(value)) is HiddenCount or isinstance(value, int | float | Fraction | np.integer):
        yield value
    elif isinstance(value, tuple | list | deque | np.ndarray | dict):
        for part in value.items() if isinstance(value, dict) else value:
            yield from _numbers_in(part)
