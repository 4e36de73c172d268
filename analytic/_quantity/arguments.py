"""Tell a function's sizes from its probabilities, by watching the games that it builds."""

import inspect
import math
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations, count, product
from types import FrameType, FunctionType, MethodType
from typing import Any

import sympy

from analytic._checker.solver import Undecided
from analytic._quantity.examples import example
from analytic._quantity.kinds import is_function, value_of
from analytic._quantity.landmarks import Landmarks
from analytic._quantity.where import argument_names
from chains import ChainError, limits
from chains._api.access import among_sizes
from chains._base.deadline import OutOfTime, check_time, time_limit
from chains._base.errors import TooLarge
from chains._base.limits import limits_in_force
from chains._expressions.reading import read_condition
from chains._model.model import Model
from chains._model.watch import answered_like, watching_models
from chains._python.origins import is_users

TRIAL_WORK = 2.0
"""Seconds of processor time for one call."""
FEW_STATES = 300
"""A size that makes no sense often gives a game without end, so the first trials stop at this."""
MOST_TOGETHER = 4
"""How many probabilities may depend on each other, as p and q do in 1 - p - q."""

_SERIAL = count()


def real_arguments(function: Callable[..., Any], where: Any = None) -> tuple[str, ...]:
    """Return the arguments that the function uses as probabilities, or to which `where` leaves no whole value.

    A probability changes the chances of the moves as it goes from 0 to 1, and beyond 1 it changes nothing or breaks
    the game. So n is a size in 1/n, k and n are in k/n, and so is a weight that may be any whole number.
    """
    names = argument_names(function)
    found = _never_whole(names, where)
    for states in (FEW_STATES, math.inf):
        trials = _Trials(function, states)
        while group := trials.more_probabilities(found):
            found |= group
        if not trials.was_cut_short:
            break
    return tuple(name for name in names if name in found)


def is_amount(function: Any, name: str, fixed: Mapping[str, Any]) -> bool:
    """Return whether a function's argument may be a fraction, and changes the answer but not the moves, like a fee."""
    if not isinstance(function, FunctionType | MethodType | partial) or name not in argument_names(function):
        return False
    trials = _Trials(function, math.inf)
    at = next(trials.settings(real_arguments(function)))
    at |= {other: value for other, value in fixed.items() if other in at and type(value) is int}
    first, second = trials.run(at | {name: 2}), trials.run(at | {name: 3})
    if not (first and second and first.moves and first.moves == second.moves and first.answer != second.answer):
        return False
    between = trials.run(at | {name: Fraction(5, 2)})
    return between is not None and between.moves == first.moves and between.answer not in (first.answer, second.answer)


def called(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    """Return the exact value of the function at these values, which are in the order of its arguments."""
    sizes = [name for name, value in values.items() if type(value) is int]
    larger = [
        partial(_call, function, {**values, **{name: values[name] + gain for name in names}})
        for names, gain in product([sizes, *([name] for name in sizes)], (1, 2))
    ]
    return answered_like(larger, partial(among_sizes, partial(_call, function), values))


def _call(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    with suppress(TypeError, ValueError):
        parameters = inspect.signature(function).parameters.values()
        named = {p.name: values[p.name] for p in parameters if p.kind == p.KEYWORD_ONLY and p.name in values}
        values, function = {k: v for k, v in values.items() if k not in named}, partial(function, **named)
    return value_of(function(*values.values()))


def _never_whole(names: list[str], where: Any) -> set[str]:
    if where is None or is_function(where):
        return set()
    symbols, found = tuple(map(sympy.Symbol, names)), set()
    with suppress(ChainError):  # whoever reads the range says what is wrong with it
        condition = read_condition(where, names)
        for x in filter(condition.has, symbols):
            with suppress(Undecided):
                if example(condition, (x,), tuple(s for s in symbols if s != x)) is None:
                    found |= {x.name} if example(condition, (), symbols) else set()
    return found


@dataclass(frozen=True)
class _Outcome:
    """An outcome is what one trial call gave. `moves` has each game's start, number of states and probabilities."""

    answer: Any
    moves: list[tuple[Any, ...]]

    def differs_from(self, other: "_Outcome") -> bool:
        return self.moves != other.moves if self.moves and other.moves else bool(self.answer != other.answer)


class _Trials:
    def __init__(self, function: Callable[..., Any], states: float) -> None:
        self.function, self.names = function, argument_names(function)
        self.states, self.was_cut_short = min(states, limits_in_force().states), False
        self._too_large: set[tuple[Any, ...]] = set()
        self._outcomes: dict[tuple[Any, ...], _Outcome | None] = {}
        # A function that caches its answers builds no game for values that it has seen.
        serial = next(_SERIAL) % 50
        self._low, self._high = Fraction(serial + 1, 7 * serial + 8), Fraction(serial + 2, 5 * serial + 9)

    def more_probabilities(self, known: set[str]) -> set[str]:
        """Return the fewest further arguments that can be seen to be probabilities together."""
        unsettled = [name for name in self.names if name not in known]
        suspects = [name for name in unsettled if not next(self._changes(name, known), False)]
        self.was_cut_short = False
        for size in range(1, MOST_TOGETHER + 1):
            for group in combinations(suspects, size):
                if all(self._is_probability(name, {*known, *group}) for name in group):
                    return set(group)
        return set()

    def settings(self, reals: Collection[str]) -> Iterator[dict[str, Any]]:
        """Yield values for all the arguments. Sizes may have to be in some order, or even, or not too small."""
        sizes = [name for name in self.names if name not in reals]
        rising = range(2, 2 * len(sizes) + 2, 2)
        for values in ([3] * len(sizes), rising[::-1], rising, [6] * len(sizes), [12] * len(sizes)):
            yield dict.fromkeys(self.names, self._low) | dict(zip(sizes, values, strict=True))

    def _is_probability(self, name: str, reals: set[str]) -> bool:
        for at in self.settings(reals):
            low = self.run(at)
            high = low and low.moves and self.run(at | {name: self._high})
            if low and high and high.moves and low.moves != high.moves:
                return not any(self._changes(name, reals))
            if tuple(at.values()) in self._too_large:
                self.was_cut_short = True
                break
        return False

    def _changes(self, name: str, reals: set[str]) -> Iterator[bool]:
        """Yield, wherever the function works, whether two whole numbers beyond 1 give different games."""
        for at in self.settings(reals):
            for low, high in self._pairs(name, at):
                first = self.run(at | {name: low})
                second = first and self.run(at | {name: high})
                if first and second:
                    yield first.differs_from(second)

    def _pairs(self, name: str, at: dict[str, Any]) -> Iterator[tuple[int, int]]:
        """Yield small whole numbers, and if their game has no end, those just past what the function mentions.

        A game that climbs from 50 until it reaches n ends only if n is larger than that.
        """
        yield from ((2, 3), (4, 6))
        if tuple((at | {name: 2}).values()) in self._too_large and self.states <= FEW_STATES:
            yield from ((size + 1, size + 2) for size in Landmarks.of(self.function).sizes()[-3:] if size > 1)

    def run(self, at: dict[str, Any]) -> _Outcome | None:
        """Return None if the function fails there, in whatever way."""
        if (key := tuple(at.values())) not in self._outcomes:
            self._outcomes[key] = None
            try:
                with limits(states=self.states), time_limit(TRIAL_WORK), watching_models() as models, _interruptible():
                    answer = called(self.function, at)
                self._outcomes[key] = _Outcome(answer, [*map(_moves, models)])
            except (TooLarge, OutOfTime):
                self._too_large.add(key)
            except Exception:  # these values are ours, so the fault is not the user's
                pass
            check_time()
        return self._outcomes[key]


def _moves(model: Model) -> tuple[Any, ...]:
    table = model.table
    return model.start(), len(table), Counter(table.probabilities(table.moves_from(~table.ended)))


@contextmanager
def _interruptible() -> Iterator[None]:
    """Make the user's own loops keep to the time limit, since `while k != n` never ends for a fraction."""

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        if not is_users(frame.f_globals.get("__name__")):
            return None
        check_time()
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)
