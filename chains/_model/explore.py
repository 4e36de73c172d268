"""The building of a game's table by following its moves."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice
from types import GeneratorType
from typing import Any

import numpy as np
from flint import fmpq

from chains._base.collector import collecting_seldom
from chains._base.errors import ChainError
from chains._base.limits import limits_in_force
from chains._base.progress import Progress
from chains._documents.names import quoted
from chains._expressions.parser import read_scalar
from chains._model.guard import CHECK_EVERY, CROWDED, QUICK_SECONDS, UNWATCHED_STATES, Guard
from chains._model.rows import Runs, weigh_rows
from chains._model.table import Cost, Table, stuck
from chains._numbers.convert import is_negative, is_zero, to_sympy
from chains._numbers.ratio import Ratio, Scalar, divide
from chains._solvers.matrix import entry_rows

Step = Callable[[Any], Iterable[Any]]
Until = Callable[[Any], Any]


@dataclass(frozen=True)
class Explored:
    states: Sequence[Hashable]
    table: Table


def explore(
    start: Any,
    step: Step,
    until: Until | None = None,
    weights: bool = False,
    max_states: int | None = None,
    known: Iterable[Hashable] = (),
    horizon: int | None = None,
) -> Explored:
    """Follow every move from the start and from the `known` states, which are numbered first.

    States first met after `horizon` moves are numbered, but nothing is asked of them, and they have no moves.
    """
    walk = Explorer()
    for state in known:
        walk.number(state)
    shares = {walk.number(state): share for state, share in start_shares(start, weights)}
    with Progress("Exploring") as progress:
        walk.run(step, until, horizon, Guard(limits_in_force(max_states), progress))
    offsets = np.fromiter(walk.offsets, np.int64, len(walk.offsets))
    targets = np.fromiter(walk.targets, np.int64, len(walk.targets))
    row_weights, totals = weigh_rows(walk.runs, offsets, walk.states, weights)
    if until is None:
        ended = stuck(entry_rows(offsets), targets, len(totals))
    else:
        ended = np.zeros(len(totals), bool)
        ended[walk.endings] = True
    costs = {name: ledger.close(len(targets)) for name, ledger in walk.ledgers.items()}
    return Explored(tuple(walk.states), Table(offsets, targets, row_weights, totals, ended, shares, costs))


def start_shares(start: Any, weights: bool = False) -> list[tuple[Hashable, Scalar]]:
    """Return one state, or a dict from states to their probabilities, as pairs of a state and its share."""
    if not isinstance(start, dict):
        return [(start, 1)]
    shares = []
    for state, chance in start.items():
        try:
            shares.append((state, _probability(chance)))
        except ChainError as error:
            message = f"The start gives {quoted(state)} the probability {quoted(chance)}: {error}."
            raise ChainError(f"{message} A dict as the start maps states to their probabilities.") from None
    total = sum(share for _, share in shares)
    if is_zero(total) or not (weights or is_zero(total - 1)):
        raise ChainError(
            f"The starting probabilities sum to {to_sympy(total)}, not 1. "
            "A dict as the start maps states to their probabilities; a state itself must be hashable."
        )
    return [(state, divide(share, total)) for state, share in shares if share]


def _probability(chance: Any) -> Scalar:
    value = read_scalar(chance)
    if type(value) is Ratio and is_zero(value):
        return 0
    if is_negative(value):
        raise ChainError("a probability cannot be negative")
    return value


class _Ledger:
    """The moves that charge one cost."""

    def __init__(self) -> None:
        self.moves: list[int] = []
        self.codes: list[int] = []
        self.amounts: list[Scalar] = [0]
        self.known: dict[Any, int] = {0: 0}

    def charge(self, move: int, amount: Any) -> None:
        code = self.known.get(key := (amount.p, amount.q) if type(amount) is fmpq else amount)  # a faster hash
        if code is None:
            self.amounts.append(read_scalar(amount))
            code = self.known[key] = len(self.amounts) - 1
        self.moves.append(move)
        self.codes.append(code)

    def close(self, size: int) -> Cost:
        codes = np.zeros(size, np.int32)
        codes[self.moves] = self.codes
        return Cost(codes, tuple(self.amounts))


class Explorer:
    """The states met so far, and the moves of those already visited."""

    def __init__(self) -> None:
        self.states: list[Hashable] = []
        self.index: dict[Hashable, int] = {}
        self.offsets, self.runs = [0], Runs([], [], [])
        self.targets: list[int] = []
        self.endings: list[int] = []
        self.ledgers: dict[str, _Ledger] = {}

    def number(self, state: Hashable) -> int:
        try:
            if state not in self.index:
                self.index[state] = len(self.states)
                self.states.append(state)
        except TypeError:
            raise ChainError(f"The state {quoted(state)} {_UNHASHABLE}") from None
        return self.index[state]

    @collecting_seldom()
    def run(self, step: Step, until: Until | None, horizon: int | None, guard: Guard) -> None:
        # This loop is most of the time of a typical solve, so it is written out flat, on local names.
        states, index, targets, offsets = self.states, self.index, self.targets, self.offsets
        firsts, tops, bottoms = self.runs
        last: Any = self
        top: Scalar = 0
        count, made, idle, checkpoint = len(states), 0, 0, min(CHECK_EVERY, guard.limits.moves)
        most_states, crowded, clock = guard.limits.states, CROWDED * guard.limits.moves, time.monotonic
        watched, now = 0, clock()
        for state in states if horizon is None else self._within(horizon):
            if until is not None and until(state):
                self.endings.append(len(offsets) - 1)
                offsets.append(made)
                continue
            moves = step(state)
            for move in moves if type(moves) is GeneratorType else _as_moves(state, moves):
                try:
                    if len(move) == 2:
                        target, chance = move
                        costs = None
                    else:
                        target, chance, costs = move
                except (TypeError, ValueError):
                    raise _bad_move(state, move, _SHAPE) from None
                if chance is not last:
                    last = chance
                    if type(chance) is Fraction:
                        top, bottom = chance.as_integer_ratio()
                    elif type(chance) is int:
                        top, bottom = chance, 1
                    elif type(chance) is fmpq:
                        top, bottom = int(chance.p), int(chance.q)
                    else:
                        top, bottom = _split(state, move, chance)
                    if type(top) is int and top <= 0:
                        if top:
                            raise _bad_move(state, move, "a probability cannot be negative")
                        if costs is not None:
                            self._charge(state, move, None, costs)
                        last, idle = self, idle + 1
                        if not idle % CHECK_EVERY:
                            guard.check(states, made + idle)
                        continue
                    firsts.append(made)
                    tops.append(top)
                    bottoms.append(bottom)
                if costs is not None:
                    self._charge(state, move, made, costs)
                try:
                    number = index.setdefault(target, count)
                except TypeError:
                    raise _bad_move(state, move, f"the next state {_UNHASHABLE}".rstrip(".")) from None
                if number == count:
                    states.append(target)
                    count += 1
                    if count > watched:
                        # States made so quickly are small, and a few more cannot fill the memory.
                        before, now = now, clock()
                        watched = count + UNWATCHED_STATES if now - before < QUICK_SECONDS else count
                        if watched > most_states or now > guard.due:
                            guard.check(states, made, (bottom, costs))
                            watched = count
                targets.append(number)
                made += 1
                if made > checkpoint:
                    guard.check(states, made)
                    guard.check_one_state(state, made - offsets[-1], bottom)
                    checkpoint = min(made + CHECK_EVERY, guard.limits.moves)
            offsets.append(made)
            if made > crowded:
                crowded = made * 1.25
                guard.look_ahead(states, len(offsets) - 1, made, partial(_count_moves, step, until))
        offsets += [made] * (count + 1 - len(offsets))

    def _within(self, horizon: int) -> Iterator[Hashable]:
        """Yield the states first met in fewer moves than the horizon. The walk is breadth first, so they come in
        layers.
        """
        begin = 0
        for _ in range(horizon):
            if not (layer := self.states[begin:]):
                return
            begin += len(layer)
            yield from layer

    def _charge(self, state: Hashable, move: Any, number: int | None, costs: Any) -> None:
        """Record a move's costs. One that cannot happen has no number, but still makes their names known."""
        if type(costs) is not dict and not isinstance(costs, Mapping):
            raise _bad_move(state, move, _SHAPE)
        for name, amount in costs.items():
            if name not in self.ledgers:
                if not isinstance(name, str):
                    raise _bad_move(state, move, "the name of a cost must be a string")
                self.ledgers[name] = _Ledger()
            try:
                if number is not None:
                    self.ledgers[name].charge(number, amount)
            except (ChainError, TypeError) as error:
                raise _bad_move(state, move, f"the cost {name!r} cannot be read: {error}") from None


_SHAPE = 'a move is (next_state, probability) or (next_state, probability, {"cost name": amount})'
_UNHASHABLE = "is not hashable; use a tuple for a list or a dict, and a frozenset for a set."


def _as_moves(state: Hashable, moves: Any) -> Iterable[Any]:
    if type(moves) is list:
        return moves
    if isinstance(moves, Mapping):
        return moves.items()
    if isinstance(moves, Iterable) and not isinstance(moves, str):
        return moves
    raise ChainError(f"step({quoted(state)}) gave {quoted(moves)}. It must yield moves, where {_SHAPE}.")


def _count_moves(step: Step, until: Until | None, state: Hashable, most: int) -> int:
    return 0 if until is not None and until(state) else sum(1 for _ in islice(_as_moves(state, step(state)), most))


def _split(state: Hashable, move: Any, chance: Any) -> tuple[Scalar, int]:
    try:
        value = _probability(chance)
    except ChainError as error:
        raise _bad_move(state, move, str(error).rstrip(".")) from None
    return (value, 1) if type(value) is Ratio else (int(value.numerator), int(value.denominator))


def _bad_move(state: Hashable, move: Any, problem: str) -> ChainError:
    return ChainError(f"From state {quoted(state)}, the move {quoted(move)} is refused: {problem}.")
