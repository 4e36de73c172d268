"""Counters of loops that can go on for ever. Their laws have no end, so they stay costs of a chain."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from operator import add
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from chains._model.explore import Explored, explore
from chains._model.model import Model
from chains._simulation.experiments.laws import require
from chains._simulation.experiments.ledger import LEDGER
from chains._simulation.results import WHOLE, Counted, cost_name, label_of, parts_of
from chains._simulation.running.positions import Position

Steps = Sequence[Sequence[tuple[int, fmpq, tuple]]]
"""For each state of a walk, its moves: the next state, the chance and the gains. It starts at 0. An ending has none."""


@dataclass(frozen=True, eq=False)
class Wait:
    """The number `opening` plus all that a walk gains. It can only be added to and returned."""

    steps: Steps
    line: int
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


def gains_for_ever(steps: Steps) -> bool:
    """Tell whether some cycle gains anything in all. If none does, each state has one level within its component."""
    component, levels = model_of(steps).table.component.tolist(), dict[int, tuple]()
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


def waits(steps: Steps, line: int) -> Iterator[tuple[int, Wait, fmpq]]:
    """Yield each ending of a walk, what the walk gains given that ending, and its chance."""
    model, ends = model_of(steps), [state for state, step in enumerate(steps) if not step]
    LEDGER.get().spend(len(ends) * sum(map(len, steps)))
    if len(ends) == 1:
        yield ends[0], Wait(steps, line), fmpq(1)
        return
    for end in ends:
        odds = list(map(fmpq, model.analysis.chances(np.arange(len(steps)) == end)))
        given = [
            [(target, p * odds[target] / odds[state], gain) for target, p, gain in step if odds[target]]
            for state, step in enumerate(steps)
        ]
        yield end, Wait(given, line), odds[0]


def result_of(value: Any) -> Hashable:
    """Return the label of a result, which is a `Counting` if it holds a wait."""
    if type(value) is Wait:
        return Counting(WHOLE, WHOLE, value)
    if isinstance(value, tuple | list) and Wait in (kinds := list(map(type, value))):
        key = kinds.index(Wait)
        return Counting(label_of([*value[:key], Counted.COST, *value[key + 1 :]], []), key, value[key])
    return label_of(value, [])


def chain_of(chances: Mapping[Hashable, fmpq], line: int) -> Model:
    """Return a chain of one move to each result, or to the walk that leads to it."""
    names: list[Hashable] = [Position(0, line, "")]
    moves: list[list[tuple[int, fmpq, dict[str, Any]]]] = [[]]
    endings: dict[Hashable, int] = {}
    for result, chance in chances.items():
        label = result.label if type(result) is Counting else result
        costs = {cost_name(key): part for key, part in parts_of(label).items() if isinstance(part, int | Fraction)}
        if (ending := endings.setdefault(label, len(names))) == len(names):
            names.append(label)
            moves.append([])
        if type(result) is not Counting:
            moves[0].append((ending, chance, costs))
            continue
        first, cost, steps = len(names), cost_name(result.key), result.wait.steps
        moves[0].append((first, chance, costs | {cost: result.wait.opening}))
        names += [Position(first + state, result.wait.line, "") for state in range(len(steps))]
        moves += [[(first + to if steps[to] else ending, p, {cost: gain}) for to, p, (gain,) in step] for step in steps]
    explored = explore(0, moves.__getitem__, lambda state: not moves[state])
    return Model.of(Explored(tuple(names[state] for state in explored.states), explored.table))  # type: ignore[call-overload]


def rough_law(chances: Mapping[Hashable, fmpq], work: int) -> dict[Hashable, float]:
    """Return the chances as floats. A wait is followed for its share of the work, so some chance may be missing."""
    law = defaultdict[Hashable, float](float)
    for result, chance in chances.items():
        if type(result) is not Counting:
            law[result] += float(chance)
            continue
        label, key, wait = result
        steps = [[(target, float(p), gain) for target, p, (gain,) in step] for step in wait.steps]
        playing, left = {(0, wait.opening): float(chance)}, work * float(chance)
        while playing and left > 0:
            last, playing = playing, defaultdict(float)
            for (state, total), p in last.items():
                left -= len(steps[state])
                for target, q, gain in steps[state]:
                    playing[target, total + gain] += p * q
                if not steps[state]:
                    law[total if key is WHOLE else (*label[:key], total, *label[key + 1 :])] += p  # type: ignore[index, operator]
    return law
