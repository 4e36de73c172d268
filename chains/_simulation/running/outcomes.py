"""Every way that the draws of one move can fall, found by playing the move again for each."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from flint import fmpq

from chains._numbers.convert import is_negative
from chains._numbers.ratio import Scalar, divide
from chains._simulation.values.context import Oversize, Steering

MAX_OUTCOMES = 1_000_000
MAX_UNPAUSED_DRAWS = 200
Choice = Callable[[Sequence[Scalar]], int]
"""It picks one of the options of a fork, given their chances."""


class _Fork:
    __slots__ = ("chances", "is_even", "options", "taken")

    def __init__(self, options: Sequence[int], chances: Sequence[Scalar], is_even: bool = False) -> None:
        self.options, self.chances, self.is_even, self.taken = options, chances, is_even, 0


@lru_cache(16)
def _even_chances(count: int) -> tuple[Scalar, ...]:
    return (fmpq(1, count),) * count


class Outcomes:
    """An odometer of draws. A replay takes the same options as the last play, up to the last fork that has another.

    A stand-in that makes its draw later says so with `put_off`, and gives its forks a `steering`. Both matter only
    to `checking.follower`. Whatever else makes the draws differ from CPython's must clear `is_in_step`.
    """

    deals_at_once = False

    def __init__(self) -> None:
        self._forks: list[_Fork] = []
        self._passed = 0
        self._choice: Choice | None = None
        self.is_exploring_anew = self.is_in_step = True

    def put_off(self, stand_ins: Sequence[Any]) -> None:
        pass

    def pick(self, count: int, steering: Steering | None = None) -> int:
        """Draw one of so many equally likely options."""
        if self._passed == len(self._forks):
            self.check_outcomes(count)
            self._add(_Fork(range(count), _even_chances(count), True))
        return self._take()

    def weighted(
        self, weights: Sequence[Scalar] | Callable[[], Sequence[Scalar]], steering: Steering | None = None
    ) -> int:
        if self._passed == len(self._forks):
            weights = weights() if callable(weights) else weights
            total = sum(weights)
            if not total or (min(weights) < 0 if type(total) is int else any(map(is_negative, weights))):  # type: ignore[type-var, operator]
                raise ValueError("the weights are negative, or all zero")
            options = [option for option, weight in enumerate(weights) if weight]
            share = fmpq if type(total) is int else divide
            self._add(_Fork(options, [share(weights[option], total) for option in options]))
        return self._take()

    def either(self, first: Scalar, second: Scalar, steering: Steering) -> bool:
        """Draw one of two options by their positive weights, and tell whether it is the first."""
        if self._passed == len(self._forks):
            chance = divide(first, first + second)
            self._add(_Fork((True, False), [chance, 1 - chance]))
        return bool(self._take())

    def check_outcomes(self, count: int) -> None:
        if count > MAX_OUTCOMES:
            raise Oversize(f"one draw has more than {MAX_OUTCOMES:,} outcomes")

    def _add(self, fork: _Fork) -> None:
        if len(self._forks) == MAX_UNPAUSED_DRAWS:
            raise Oversize("it draws again and again inside a generator, a key or an operator. Use a plain loop")
        self._forks.append(fork)
        if self._choice is not None:
            fork.taken = self._choice(fork.chances)

    def _take(self) -> int:
        fork = self._forks[self._passed]
        self._passed += 1
        self.is_exploring_anew = self._passed == len(self._forks)
        return fork.options[fork.taken]

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Keep the draws that are made inside this block out of the move."""
        with self.at_random(None):
            yield

    @contextmanager
    def at_random(self, choice: Choice | None) -> Iterator[None]:
        """Play with a new odometer inside this block. If there is a `choice`, it picks the option of each fork."""
        saved = self._forks, self._passed, self.is_exploring_anew, self._choice
        self._forks, self._passed, self.is_exploring_anew, self._choice = [], 0, True, choice
        try:
            yield
        finally:
            self._forks, self._passed, self.is_exploring_anew, self._choice = saved

    def taken(self) -> list[int]:
        """Return the options taken so far in this play."""
        return [fork.taken for fork in self._forks[: self._passed]]

    def breadth(self) -> int:
        """Return how many plays the move would take, if all were like the one just made."""
        return math.prod(len(fork.options) for fork in self._forks)

    def chance(self) -> Scalar:
        """Return the probability of the play just made."""
        product: Scalar | None = None
        for fork in self._forks:
            product = fork.chances[fork.taken] if product is None else product * fork.chances[fork.taken]
        return 1 if product is None else product

    def advance(self) -> bool:
        """Prepare the next play, and tell whether there is one. If not, the odometer is ready for another move."""
        forks, self._passed = self._forks, 0
        while forks:
            forks[-1].taken += 1
            if forks[-1].taken < len(forks[-1].options):
                self.is_exploring_anew = False
                return True
            forks.pop()
        self.is_exploring_anew = True
        return False
