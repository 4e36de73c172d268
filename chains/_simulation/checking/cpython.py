"""Games that CPython plays from the function's own bytecode, on copies of all that it can reach.

Nothing is hidden or put off here: a shuffle gives a shuffled list, and `random()` a float.
"""

from __future__ import annotations

import builtins
import functools
import random
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from types import FunctionType
from typing import Any, NoReturn

import numpy as np
import sympy

from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Ratio, Scalar
from chains._python.functions import empty_copy, fill_copy
from chains._simulation.results import label_of
from chains._simulation.running.draws import Deferred, Draw
from chains._simulation.running.world import Cached, World
from chains._simulation.values.cards import Dealing, portrait
from chains._simulation.values.context import MACHINE, Oversize, Refusal

CARDS_A_DRAW = 8
"""Dealing this many cards takes as long as one other draw."""
_STAND_IN_ERRORS = (Refusal, TypeError, AttributeError, RecursionError, OverflowError, MemoryError)
"""These may come from the copies, or from a depth or a size that the law has no trouble with."""


class SymbolValues(dict[str, Fraction]):
    """The values that the symbols have in these games."""

    def __missing__(self, name: str) -> Fraction:
        return self.setdefault(name, Fraction(1, 3 + 2 * len(self)))

    def number(self, value: Any) -> Any:
        if type(value) is Ratio:
            value = to_sympy(value)
        if not isinstance(value, sympy.Expr) or not value.free_symbols:
            return value
        symbols = sorted(value.free_symbols, key=str)
        value = value.xreplace({symbol: sympy.Rational(self[str(symbol)]) for symbol in symbols})
        return Fraction(value.p, value.q) if value.is_Rational else value


class Copies(World):
    """A world whose functions are real ones. They reach only copies, our draws, and the library's pure functions."""

    def __init__(self, samples: SymbolValues) -> None:
        super().__init__()
        self._samples = samples

    def adopt(self, value: Any, name: str) -> Any:
        if value is print:
            return _silent
        if isinstance(value, float | sympy.Basic):
            return self._samples.number(value)
        return super().adopt(value, name)

    def _copy(self, value: Any, name: str) -> Any:
        copy = super()._copy(value, name)
        if type(copy) is np.ndarray:
            copy.flags.writeable = True
        return functools.cache(copy.function) if type(copy) is Cached else copy

    def _function(self, value: FunctionType, name: str) -> Any:
        copy = self._keep(value, empty_copy(value.__code__, _Globals(self, value)), name)
        return fill_copy(copy, value, lambda item: self.adopt(item, name))


class _Globals(dict[str, Any]):
    def __init__(self, world: Copies, function: FunctionType) -> None:
        def load(name: str, _globals: Any = None, _locals: Any = None, members: Any = (), _level: int = 0) -> Any:
            return world.module(name, top=not members)

        super().__init__(__builtins__={"__import__": load})
        self._world, self._originals = world, function.__globals__

    def __missing__(self, name: str) -> Any:
        value = self._originals[name] if name in self._originals else vars(builtins)[name]
        return self.setdefault(name, self._world.adopt(value, name))


def _silent(*args: Any, **kwargs: Any) -> None:
    pass


@dataclass(frozen=True)
class PlayedGame:
    """A game that CPython has played. `outcomes` has, in order, each option taken beside the number of options, each
    card dealt, and each float.

    `chance` is that of these very outcomes, so it is 0 if one is a float.
    """

    outcomes: list[Any]
    chance: float
    result: Hashable
    error: Exception | None = None


class Dealer:
    """A dealer takes the machine's place for the draws, and never plays one game twice.

    The games so far form a tree. A node is numbered in `_nodes`, by its parent and the option that leads to it,
    and `_closed` has the options of each node that lead to no new game.
    """

    deals_at_once, is_exploring_anew = True, False

    def __init__(self, world: World, call: tuple[Callable[..., Any], tuple, dict[str, Any]]) -> None:
        self.samples, self._call, self._is_reused = SymbolValues(), call, not world.changes_arguments
        self.world, self.plan = Copies(self.samples), self
        self.work, self.is_exhausted = 0.0, False
        self._random = random.Random(0)
        self._nodes: dict[tuple[int, Any], int] = {}
        self._closed: dict[int, set[Any]] = {}

    def play(self, most_work: float) -> PlayedGame | None:
        """Play a new game. Return None if it takes too long, or meets something that only the interpreter can do."""
        self._outcomes: list[Any] = []
        self._path: list[tuple[int, Any, float]] = []
        self._node, self._chance, self._most_work, self._is_cut = 0, 1.0, self.work + most_work, False
        self.world = self.world if self._is_reused else Copies(self.samples)
        play, args, kwargs = self._call
        token = MACHINE.set(self)
        try:
            with np.errstate(all="ignore"):
                play, *given = (self.world.adopt(value, "an argument") for value in (play, *args))
                result = play(*given, **{name: self.world.adopt(value, name) for name, value in kwargs.items()})
            game = PlayedGame(self._outcomes, self._chance, label_of(result, None))
        except _STAND_IN_ERRORS:
            game = None
        except Exception as error:
            game = PlayedGame(self._outcomes, self._chance, None, error)
        finally:
            MACHINE.reset(token)
        self.work += 1
        self._close()
        return None if self._is_cut else game

    def _close(self) -> None:
        for node, option, count in reversed(self._path):
            closed = self._closed.setdefault(node, set())
            closed.add(option)
            if len(closed) < count:
                return
        self.is_exhausted = True

    def _take(self, options: Sequence[int], weights: Sequence[float] | None = None) -> int:
        closed, free = self._closed.get(self._node), options
        if closed and len(closed) < len(options):
            free = [option for option in options if option not in closed]
        option = self._random.choices(free, weights and [weights[option] for option in free])[0]
        self._chance *= weights[option] / sum(weights) if weights else 1 / len(options)
        self._go(option, len(options))
        return option

    def _go(self, option: Any, count: float) -> None:
        self._path.append((self._node, option, count))
        self._node = self._nodes.setdefault((self._node, option), len(self._nodes) + 1)

    def _give_up(self) -> NoReturn:
        self._is_cut, self._most_work = True, self.work + CARDS_A_DRAW  # A bare `except` may catch this.
        raise Oversize

    def call_unpaused(self, draw: Draw, args: tuple, kwargs: dict[str, Any]) -> Any:
        self.work += 1
        if self.work > self._most_work:
            self._give_up()
        result = draw.function(self, *args, **kwargs)
        return result.function(*result.args) if type(result) is Deferred else result

    def pick(self, count: int) -> int:
        self._outcomes.append((count, option := self._take(range(count))))
        return option

    def among(self, values: Sequence[Any]) -> Any:
        return values[self.pick(len(values))]

    def weighted(self, weights: Sequence[Scalar] | Callable[[], Sequence[Scalar]]) -> int:
        exact: Sequence[Any] = weights() if callable(weights) else weights
        most = max(exact)
        chances = [float(weight / most) for weight in exact]
        option = self._take([option for option, chance in enumerate(chances) if chance > 0], chances)
        self._outcomes.append((len(chances), option))
        return option

    def unit(self) -> float:
        self._outcomes.append(value := self._random.random())
        self._go(value, float("inf"))
        self._chance = 0
        return value

    def sample(self, items: Sequence[Any], count: int) -> list[Any]:
        left = list(items)
        cards = [left.pop(self._take(range(len(left)))) for _ in range(count)]
        self._outcomes += map(portrait, cards)
        self.work += count / CARDS_A_DRAW
        return cards

    # The rest is what the draws ask of a machine, which is little when nothing is hidden.

    def items(self, items: Any) -> list[Any]:
        return list(items)

    def crowd(self, items: Any, count: int) -> Any:
        return items

    def own(self, value: Any) -> Any:
        return value

    def dealing(self, place: None) -> Dealing:
        return Dealing(needs_array=True)

    note = place = check_outcomes = are_unaliased = _silent
