"""The moves from a block of states, in the order in which plain play lists them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chains._expressions.meaning import Values
from chains._expressions.tree import FALSE, ZERO, Expr
from chains._rules.bulk.arrays import (
    Columns,
    FractionArray,
    Integers,
    Unsure,
    array_evaluator,
    less_by_row,
    lowest_terms,
    measured,
    taken,
    whole,
)
from chains._rules.symbolic import OTHERWISE, Move, SymbolicRules
from chains._solvers.matrix import entry_rows


class Moves(NamedTuple):
    """The moves from a block, where move m leaves its state rows[m] for the state targets[:, m].

    labels[:, m] holds its rule's number, and then the top and bottom of its probability and of each cost.
    """

    ended: np.ndarray
    rows: np.ndarray
    targets: np.ndarray
    labels: np.ndarray


class _Applied(NamedTuple):
    """A rule on some rows, of which the live ones make a move."""

    rows: np.ndarray
    live: np.ndarray
    chance: FractionArray
    fields: list[Integers]


class _Rule:
    def __init__(self, number: int, move: Move, costs: Sequence[str], parameters: Values) -> None:
        self._number = Integers(number, number)
        self._ranges = [
            (index, array_evaluator(low, parameters), array_evaluator(high, parameters))
            for index, low, high in move.ranges
        ]
        self._when = array_evaluator(move.when, parameters)
        self.takes_rest = move.probability == OTHERWISE
        self._chance = array_evaluator(ZERO if self.takes_rest else move.probability, parameters)
        self._to = [array_evaluator(value, parameters) for value in move.to.values()]
        self._costs = [array_evaluator(move.costs.get(name, ZERO), parameters) for name in costs]

    def applied(self, columns: Columns, live: np.ndarray, rest: FractionArray, room: int) -> _Applied:
        """Apply the rule to a block. The other moves leave it `rest`, and its ranges may make `room` rows."""
        rows = np.arange(len(live))
        for index, low, high in self._ranges:
            first, last = (whole(end(columns, live), live).values for end in (low, high))
            counts = np.where(live, np.clip(last - first + 1, 0, max(room, 0) + 1), 0)
            offsets = np.concatenate(([0], np.cumsum(counts)))
            if offsets[-1] > room:
                raise Unsure
            owners = entry_rows(offsets)
            columns = {name: taken(column, owners) for name, column in columns.items()}
            columns[index] = FractionArray(measured((first - offsets[:-1])[owners] + np.arange(len(owners))))
            rows, live = rows[owners], np.ones(len(owners), bool)
        live = live & self._when(columns, live)
        chance = taken(rest, rows) if self.takes_rest else self._chance(columns, live)
        if type(chance.top.values) is not int or chance.top.values <= 0:
            if (live & (chance.top.values < 0)).any():
                raise Unsure
            live = live & (chance.top.values != 0)
        fields = [*(whole(part(columns, live), live) for part in self._to), self._number]
        for number in (chance, *(cost(columns, live) for cost in self._costs)):
            fields += lowest_terms(number)
        return _Applied(rows, live, chance, fields)


class BulkRules:
    """Rules compiled for blocks. A block of states has a row for each variable and a column for each state."""

    def __init__(self, game: SymbolicRules, parameters: Values, room: int) -> None:
        """Compile the rules, for blocks that may have up to `room` cases of `for_each`."""
        self.game, self._parameters, self._names, self._room = game, parameters, game.variables, room
        self._until = array_evaluator(FALSE if game.until is None else game.until, parameters)
        self._rules = [_Rule(number, move, game.costs, parameters) for number, move in enumerate(game.moves)]
        self._rules.sort(key=lambda rule: rule.takes_rest)

    def _columns(self, states: np.ndarray) -> Columns:
        bounds = np.abs(states).max(axis=1).tolist()
        return {name: FractionArray(Integers(*pair)) for name, *pair in zip(self._names, states, bounds, strict=True)}

    def holds(self, condition: Expr, states: np.ndarray) -> np.ndarray:
        live = np.ones(states.shape[1], bool)
        return live & array_evaluator(condition, self._parameters)(self._columns(states), live)

    def moves(self, states: np.ndarray) -> Moves:
        columns, everywhere = self._columns(states), np.ones(states.shape[1], bool)
        playing = everywhere & ~self._until(columns, everywhere)
        parts: list[_Applied] = []
        size, rest = 0, FractionArray(Integers(1, 1))
        for rule in self._rules:
            parts.append(part := rule.applied(columns, playing, rest, self._room - size))
            size += len(part.rows)
            if self._rules[-1].takes_rest and not rule.takes_rest:
                rest = less_by_row(rest, part.chance, part.live, part.rows, len(playing))
        rows = np.concatenate([part.rows for part in parts])
        order = np.flatnonzero(np.concatenate([part.live for part in parts]))
        order = order[np.argsort(rows[order], kind="stable")]
        rows, variables = rows[order], len(states)
        if self.game.until is not None and np.count_nonzero(np.bincount(rows)) < np.count_nonzero(playing):
            raise Unsure
        # Labels are kept to the end, so they are stored in as few bytes as will do.
        narrow = np.min_scalar_type(-1 - max(field.bound for part in parts for field in part.fields[variables:]))
        targets = _stacked(parts, slice(variables), np.dtype(np.int64), size)
        labels = _stacked(parts, slice(variables, None), narrow, size)
        return Moves(~playing, rows, targets.take(order, axis=1), labels.take(order, axis=1))


def _stacked(parts: list[_Applied], fields: slice, kind: np.dtype, size: int) -> np.ndarray:
    stack, first = np.empty((len(parts[0].fields[fields]), size), kind), 0
    for part in parts:
        last = first + len(part.rows)
        for row, field in enumerate(part.fields[fields]):
            stack[row, first:last] = field.values
        first = last
    return stack
