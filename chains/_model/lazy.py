"""A game that is asked about one state at a time, since it may have no end of them."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import sympy
from flint import fmpq

from chains._base.deadline import check_time
from chains._base.errors import ChainError, TooLarge
from chains._documents.names import quoted
from chains._expressions.parser import read_scalar
from chains._model.explore import Step, Until, explore
from chains._numbers.convert import is_zero
from chains._numbers.ratio import Ratio, Scalar, balanced_sum, divide

MAX_MOVES = 100_000
"""From one state."""
MAX_BITS, MAX_BYTES = 10**8, 10**5
"""Of all the chances from one state, and of one state or part of it."""
SAMPLING_SECONDS = 0.5
"""States that are squared at each move would never all be met."""


class LazyMove(NamedTuple):
    target: Hashable
    chance: Scalar
    costs: Mapping[str, Scalar]


def _looks_negative(chance: Scalar) -> bool:
    """Tell whether a chance is a negative number. The sign of one with symbols is for whoever knows their range."""
    return type(chance) is not Ratio and chance < 0


def _bits(number: Scalar) -> int:
    if type(number) is Ratio:
        return 64 * len(number.top) * max(int(number.top.total_degree()) // 64, 1)
    return number.numerator.bit_length() + number.denominator.bit_length()


def _bytes(state: Any) -> int:
    if type(state) is int:
        return state.bit_length() // 8
    parts = state if isinstance(state, tuple) else getattr(state, "__dict__", {}).values()
    return max(map(sys.getsizeof, (state, getattr(state, "denominator", 0), getattr(state, "numerator", 0), *parts)))


@dataclass(frozen=True)
class LazyGame:
    """A game whose moves are found on demand. `values` are numbers for the symbols in its chances and costs."""

    start: tuple[tuple[Hashable, Scalar], ...]
    step: Step
    until: Until | None
    weights: bool = False
    opening_costs: Mapping[str, Scalar] = field(default_factory=dict)
    values: Mapping[Any, Scalar] = field(default_factory=dict)

    @cached_property
    def _known(self) -> dict[Hashable, list[LazyMove]]:
        return {}

    def opening(self) -> list[LazyMove]:
        """Return the choice of the first state as moves."""
        return self._read((state, share, self.opening_costs) for state, share in self.start)

    def is_over(self, state: Hashable) -> bool:
        if self.until is not None:
            return bool(self.until(state))
        with suppress(ChainError, TypeError, ValueError):  # `moves` says what is wrong
            return not any(move[0] != state and self.number(move[1]) for move in self._listed(state))
        return not self.moves(state)

    def moves(self, state: Hashable) -> list[LazyMove]:
        """Return the moves that can happen from a state, in the order given."""
        check_time()
        if state not in self._known:
            self._known[state] = self._checked_moves(state)
        return self._known[state]

    def _checked_moves(self, state: Hashable) -> list[LazyMove]:
        try:
            moves = self._read(self._listed(state))
            total = balanced_sum([move.chance for move in moves])
            if not any(_looks_negative(move.chance) for move in moves):
                if self.weights and total:
                    return [move._replace(chance=divide(move.chance, total)) for move in moves]
                if not moves or is_zero(total - 1):
                    return moves
        except TooLarge as error:
            raise TooLarge(f"From the state {quoted(state)}, {error}") from None
        except (ChainError, TypeError, ValueError):
            pass
        explore({state: 1}, self.step, weights=self.weights, horizon=1)  # it words every fault of a move
        raise ChainError(f"With those values, a probability from the state {quoted(state)} is negative or undefined.")

    def number(self, value: Any) -> Scalar:
        """Return a value as an exact scalar. Floats and sympy's numbers are slow to read, so they are remembered."""
        return self._remembered(value) if isinstance(value, float | sympy.Basic) else self._exact(value)

    @cached_property
    def _remembered(self) -> Callable[[Any], Scalar]:
        return lru_cache(maxsize=4096, typed=True)(self._exact)

    def _exact(self, value: Any) -> Scalar:
        scalar = value if type(value) in (int, fmpq, Ratio) else read_scalar(value)
        try:
            return scalar.at(self.values) if self.values and type(scalar) is Ratio else scalar
        except ZeroDivisionError:
            raise ChainError("With those values, the game divides by zero.") from None

    def _listed(self, state: Hashable) -> Iterator[Any]:
        moves = self.step(state)
        if not isinstance(moves, Iterable) or isinstance(moves, str):
            explore({state: 1}, self.step, horizon=1)
        return iter(moves.items() if isinstance(moves, Mapping) else moves)

    def _read(self, listed: Iterable[Any]) -> list[LazyMove]:
        moves, bits = [], 0
        for count, move in enumerate(listed):
            target, chance, costs = (*move, None) if len(move) == 2 else move
            hash(target)
            amounts = {name: self.number(amount) for name, amount in dict(costs or {}).items()}
            if not is_zero(chance := self.number(chance)):
                moves.append(LazyMove(target, chance, amounts))
            bits += sum(map(_bits, (chance, *amounts.values())))
            if count >= MAX_MOVES or bits > MAX_BITS:
                raise TooLarge(
                    f"there are over {MAX_MOVES:,} moves, or their numbers are too long to hold. "
                    "Write an endless series of outcomes as a state that can repeat."
                )
            if _bytes(target) > MAX_BYTES:
                raise TooLarge("the next state is too long to hold. Keep a count, such as an exponent, in its place.")
        return moves

    def first_met(self, most_moves: int) -> list[Hashable]:
        """Return the first states, breadth first, that have about so many moves between them."""
        states = list(dict.fromkeys(move.target for move in self.opening()))
        seen, made, began = set(states), 0, time.thread_time()
        for done, state in enumerate(states):
            if made >= most_moves or time.thread_time() - began > SAMPLING_SECONDS:
                return states[:done]
            for move in () if self.is_over(state) else self.moves(state):
                made += 1
                if move.target not in seen:
                    seen.add(move.target)
                    states.append(move.target)
        return states
