"""Counters of loops that can go on for ever. Their laws have no end, so they stay costs of a chain."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from operator import add
from typing import Any, NamedTuple, cast

import numpy as np
from flint import fmpq

from chains._model.explore import Explored, explore
from chains._model.model import Model
from chains._simulation.experiments.laws import require
from chains._simulation.results import WHOLE, Counted, cost_name, ending_of, parts_of
from chains._simulation.running.positions import Position

Steps = Sequence[Sequence[tuple[int, fmpq, tuple]]]
"""For each state of a walk, its moves: the next state, the chance and the gains. It starts at 0. An ending has none."""


@dataclass(frozen=True, eq=False)
class Wait:
    """The number `opening` plus all that a walk gains, given that it stops at `end`, which it does with that `chance`.

    It can only be added to and returned. The line of the loop, its variables and its counter are for the display.
    """

    steps: Steps
    line: int
    variables: tuple[str, ...]
    counter: str
    end: int
    chance: fmpq
    opening: int | Fraction = 0

    def plus(self, number: Any) -> Wait:
        return replace(self, opening=self.opening + require(number, type(number) in (int, bool, Fraction)))

    def __eq__(self, other: object) -> bool:
        return require(False, type(other) is object)  # It is found by its identity, and the game must not compare it.

    __hash__ = object.__hash__


class Counting(NamedTuple):
    """A result of which the part at `key` is a wait."""

    label: Hashable
    key: Hashable
    wait: Wait


def model_of(steps: Steps) -> Model:
    """Return the chain of a walk that surely ends."""
    moves = [[move[:2] for move in step] for step in steps]
    model = Model.of(explore(0, moves.__getitem__, lambda state: not moves[state], known=range(len(steps))))
    return require(model, not model.analysis.traps())


def gains_for_ever(steps: Steps, model: Model) -> bool:
    """Tell whether some cycle gains anything in all. If none does, each state has one level within its component."""
    component, levels = model.table.component.tolist(), dict[int, tuple]()
    for root, step in enumerate(steps):
        if root in levels or not step:
            continue
        levels[root], reached = (0,) * len(step[0][2]), [root]
        for state in reached:
            for target, _, gains in steps[state]:
                if component[target] == component[root]:
                    reached += [target] * (target not in levels)
                    if levels.setdefault(target, level := tuple(map(add, levels[state], gains))) != level:
                        return True
    return False


def result_of(value: Any) -> Hashable:
    """Return the label of a result, which is a `Counting` if it holds a wait."""
    if type(value) is Wait:
        return Counting(WHOLE, WHOLE, value)
    if isinstance(value, tuple | list) and Wait in (kinds := list(map(type, value))):
        key = kinds.index(Wait)
        return Counting(ending_of([*value[:key], Counted.COST, *value[key + 1 :]], []), key, value[key])
    return ending_of(value, [])


class Outline:
    """The chain of a law: one move to each result, or to a walk that leads to results."""

    def __init__(self, chances: Mapping[Hashable, fmpq], line: int) -> None:
        self._names: list[Hashable] = [Position(0, line, "")]
        self._moves: list[list[tuple[int, fmpq, dict[str, Any]]]] = [[]]
        self._endings: dict[Hashable, int] = {}
        self._keys: dict[int, Hashable] = {}
        walks = defaultdict[tuple, list](list)
        for result, chance in chances.items():
            if type(result) is Counting:
                walks[id(result.wait.steps), result.key].append((result, chance))
            else:
                self._moves[0].append(self._to_ending(result, chance))
        for results in walks.values():
            self._add_walk(results)

    def _to_ending(self, label: Hashable, chance: fmpq) -> tuple[int, fmpq, dict[str, Any]]:
        if (ending := self._endings.setdefault(label, len(self._names))) == len(self._names):
            self._names.append(label)
            self._moves.append([])
        parts = parts_of(label).items()
        return ending, chance, {cost_name(key): part for key, part in parts if isinstance(part, int | Fraction)}

    def _add_walk(self, results: list[tuple[Counting, fmpq]]) -> None:
        """Add a walk, given that it leads to one of these results. That is Doob's transform, by their `odds`."""
        (_, key, walk), first = results[0][0], len(self._names)
        cost, steps = cost_name(key), walk.steps
        at_ends = {state: fmpq(0) for state, step in enumerate(steps) if not step}
        for (_, _, wait), chance in results:
            at_ends[wait.end] += chance / wait.chance
        odds = _expected(steps, at_ends)
        self._moves[0].append((first, odds[0], {}))
        self._names += [Position(first + state, walk.line, "") for state in range(len(steps))]
        self._moves += [
            [(first + to, p * odds[to] / odds[state], {cost: gain}) for to, p, (gain,) in step if odds[to]]
            for state, step in enumerate(steps)
        ]
        self._keys |= dict.fromkeys(range(first, len(self._names)), key)
        for (label, _, wait), chance in results:
            ending, p, costs = self._to_ending(label, chance / wait.chance / odds[wait.end])
            self._moves[first + wait.end].append((ending, p, costs | {cost: wait.opening}))

    def model(self) -> Model:
        explored: Any = explore(0, self._moves.__getitem__, lambda state: not self._moves[state])
        return Model.of(Explored(tuple(self._names[state] for state in explored.states), explored.table))

    def rough_law(self, work: int) -> dict[Hashable, float]:
        """Return the chances as floats. Walks are followed only for so much work, so some chance may be missing."""
        law, playing = defaultdict[Hashable, float](float), {(0, 0): 1.0}
        while playing and work > 0:
            last, playing = playing, defaultdict(float)
            for (state, total), p in last.items():
                work -= len(self._moves[state]) if state else 0
                key = self._keys.get(state)
                for target, q, costs in self._moves[state]:
                    count, label = total + costs.get(cost_name(key), 0), cast(tuple, self._names[target])
                    if self._moves[target]:
                        playing[target, count] += p * float(q)
                    elif type(key) is int:
                        law[(*label[:key], count, *label[key + 1 :])] += p * float(q)
                    else:
                        law[count if key is WHOLE else label] += p * float(q)
        return law


def _expected(steps: Steps, at_ends: dict[int, fmpq]) -> list[fmpq]:
    """Return for each state the mean value of the ending that it leads to."""
    least = min(at_ends.values())
    means, higher = [least] * len(steps), {*at_ends.values()} - {least}
    analysis = model_of(steps).analysis if higher else None
    for value in higher:
        odds = cast(Any, analysis).chances(np.array([at_ends.get(state) == value for state in range(len(steps))]))
        means = [mean + (value - least) * fmpq(p) for mean, p in zip(means, odds, strict=True)]
    return means
