"""Helpers that run inside a turn. The interpreter reads them as it reads the script, so they are plain Python."""

import random
from collections import Counter, defaultdict, deque
from typing import Any

import numpy as np


class Recorder:
    """What takes the place of a list, a tally or an extreme during a turn.

    It keeps one result as it is, so that a counter in it stays open. If a turn gives several, there are `cells` that
    add them up, and the first that has no cell is `missed`. The `records` are the classes whose fields are kept.
    """

    def __init__(self, is_sum: bool, cells: Any, records: tuple) -> None:
        self.is_sum, self.records = is_sum, records
        self.places = None if cells is None else {cell: place for place, cell in enumerate(cells)}
        self.cells = [0] * len(cells or ())
        self.keys: Any = None
        self.value: Any = None
        self.missed: Any = None

    def note(self, keys: tuple, value: Any) -> None:
        if self.places is not None:
            cell = keys if self.is_sum else (keys, tuple(value) if isinstance(value, list) else value)
            if cell in self.places:
                self.cells[self.places[cell]] += value if self.is_sum else 1
            elif self.missed is None:
                self.missed = (cell,)
        elif self.keys is None:
            self.keys, self.value = keys, value
        else:
            self.missed, self.keys, self.value = (), (), None

    def report(self, out: dict, number: int) -> None:
        if self.missed is not None:
            out[number, "missed", 0] = self.missed
        elif self.places is not None:
            for place in range(len(self.cells)):
                out[number, "cell", place] = self.cells[place]
        elif self.keys is not None:
            for place in range(len(self.keys)):
                out[number, "key", place] = self.keys[place]
            if self.records and isinstance(self.value, self.records):
                for name, part in self.value.parts_():
                    out[number, "attribute", name] = part
            elif isinstance(self.value, (tuple, list)) and len(self.value) > 0:
                for place in range(len(self.value)):
                    out[number, "item", place] = self.value[place]
            elif isinstance(self.value, dict):
                for place, key in enumerate(self.value):
                    out[number, "field", (place, key)] = self.value[key]
            else:
                out[number, "value", 0] = self.value


class Log(list):
    """What takes a recorder's place when a loop reads results, and so is run by CPython itself."""

    def note(self, keys: tuple, value: Any) -> None:
        self.append((keys, value))

    def report(self, out: dict, number: int) -> None:
        out[number, "log", 0] = self


def from_any(turn: Any, starts: list) -> dict:
    """Play a turn from one of several carried states, so that one reading serves them all."""
    start = random.randrange(len(starts))
    out = turn(*starts[start])
    out["start", 0, 0] = str(start)  # A number would be charged as a cost.
    return out


def frozen(value: Any, owners: Any, seen: list) -> tuple:
    """Return carried state as nested tuples, which keep its types and which of its parts are one object."""
    if isinstance(value, (int, str)) or value is None:
        return "truth" if isinstance(value, bool) else "plain", value
    if isinstance(value, float):
        return "float", (value, value.hex())  # The result names the first by its fraction, and loses its rounding.
    if isinstance(value, tuple):
        return "tuple", tuple([frozen(item, owners, seen) for item in value])
    if not isinstance(value, (list, dict, set, deque, np.ndarray)):
        for place in range(len(owners)):
            if owners[place] is value:
                return "owner", place
        return "plain", value
    for place in range(len(seen)):
        if seen[place] is value:
            return "seen", place
    seen.append(value)
    if isinstance(value, np.ndarray):
        return "array", frozen(value.tolist(), owners, [])
    if isinstance(value, dict):
        kind = "other" if isinstance(value, (Counter, defaultdict)) else "dict"
        return kind, tuple([frozen((key, value[key]), owners, seen) for key in value])
    if isinstance(value, set):
        return "set", tuple([frozen(item, owners, seen) for item in sorted(value)])
    items = tuple([frozen(item, owners, seen) for item in value])
    return ("list", items) if isinstance(value, list) else ("deque", (items, value.maxlen))


class DictBase:
    """What takes the place of `dict` as the base of a script's class."""

    def __init__(self, items: Any = ()) -> None:
        self.held = dict(items)

    def __getitem__(self, key: Any) -> Any:
        return self.held[key] if key in self.held else self.missing(key)

    def missing(self, key: Any) -> Any:
        raise KeyError(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.held[key] = value

    def __contains__(self, key: Any) -> bool:
        return key in self.held

    def __len__(self) -> int:
        return len(self.held)

    def __iter__(self) -> Any:
        return iter(self.held)

    def __eq__(self, other: Any) -> Any:
        return self.held == (other.held if isinstance(other, DictBase) else other)

    def get(self, key: Any, default: Any = None) -> Any:
        return self.held.get(key, default)

    def keys(self) -> Any:
        return self.held.keys()

    def values(self) -> Any:
        return self.held.values()

    def items(self) -> Any:
        return self.held.items()


class View(DictBase):
    """The nodes or the degrees of a graph, which networkx lets one call or index."""

    def __call__(self, *node: Any) -> Any:
        return self.held[node[0]] if node else self


class Graph(DictBase):
    """What takes the place of a networkx graph that is only read."""

    def __init__(self, adjacent: dict, nodes: dict) -> None:
        self.held = self.adj = adjacent
        self.nodes = View(nodes)
        self.degree: Any = None

    def neighbors(self, node: Any) -> Any:
        return iter(self.held[node])

    def successors(self, node: Any) -> Any:
        return iter(self.held[node])

    def has_edge(self, source: Any, target: Any) -> bool:
        return source in self.held and target in self.held[source]

    def number_of_nodes(self) -> int:
        return len(self.held)


class Fields:
    """What takes the place of parsed arguments, or of a module beside the script."""
