"""From a function to the law of its result, if it is made of experiments."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from flint import fmpq

from chains._base.limits import limits_given
from chains._python.functions import defaults_of, outer_value
from chains._python.origins import is_library
from chains._python.source import as_written
from chains._simulation.code.scores import with_small_scores
from chains._simulation.experiments.dice import DICE
from chains._simulation.experiments.expressions import Scope
from chains._simulation.experiments.laws import Items, outcomes, require
from chains._simulation.experiments.ledger import LEDGER, Ledger, Refined, Rival, Unsolved, attempt
from chains._simulation.experiments.library import FUNCTIONS, ITERATORS, as_array
from chains._simulation.experiments.statements import Helper, Procedure
from chains._simulation.experiments.tables import Members, Table
from chains._simulation.experiments.waits import result_of
from chains._simulation.running.draw_notes import LISTED_RANGES, DrawNote
from chains._simulation.running.draws import Draw
from chains._simulation.running.generators import GeneratorStandIn, as_draw
from chains._simulation.values.exact_floats import ExactFloat, real

MOST_WORK, MOST_OUTCOMES = 1_000_000, 100_000
RESTART_WORK, LATE_WORK = 250, 50_000
"""Starting again with more detail costs so much, and is not done after so much, since it can only take longer."""
LEAST_MOVES = 1000
"""A game of fewer moves than this is left to the machine, whose chain shows its states."""
_MISSING = object()


@dataclass(frozen=True)
class Solution:
    """The chance of each result, the draws that were met, the reductions that were made, and the work that it took."""

    chances: dict[Hashable, fmpq]
    draws: tuple[DrawNote, ...]
    reductions: tuple[str, ...]
    work: int


def solve(play: Any, args: tuple, kwargs: dict[str, Any], is_thrifty: bool, rival: Rival = None) -> Solution:
    """Return the law of a game, or raise `Unsolved`. A thrifty attempt gives up unless it clearly gains."""
    limits = limits_given()
    work, size = (limits.moves, limits.states) if limits else (MOST_WORK, MOST_OUTCOMES)
    with attempt(ledger := Ledger(work, size, is_thrifty, rival)):
        while True:
            with suppress(Refined):
                return _solution(ledger, play, args, kwargs)
            ledger.spend(RESTART_WORK)
            require(None, ledger.work < LATE_WORK)


def _solution(ledger: Ledger, play: Any, args: tuple, kwargs: dict[str, Any]) -> Solution:
    adopt = Constants().adopt
    result = adopt(play).solve([adopt(arg) for arg in args], {name: adopt(arg) for name, arg in kwargs.items()})
    chances: dict[Hashable, fmpq] = {}
    for value, p in outcomes(result):
        label = value if type(value) is int else result_of(value.entries if type(value) is Table else value)
        chances[label] = chances[label] + p if label in chances else p
    if ledger.has_sampled:
        ledger.ask_rival()
    is_small = ledger.is_thrifty and (not ledger.reductions or ledger.saved + ledger.work < LEAST_MOVES)
    if is_small or (ledger.has_numpy and ledger.doubts_numpy) or [*chances] == [None] or sum(chances.values()) != 1:
        raise Unsolved
    draws = [
        DrawNote(line, code, "; ".join([*seen][:LISTED_RANGES] + ["and others"] * (len(seen) > LISTED_RANGES)))
        for (line, code), seen in ledger.notes.items()
    ]
    return Solution(
        chances, tuple(sorted(draws)), tuple(dict.fromkeys([*ledger.remarks, *ledger.reductions])), ledger.work
    )


class Constants:
    """All that a game reaches outside itself, as values that are never changed."""

    def __init__(self) -> None:
        self._adopted: dict[int, tuple[Any, Any]] = {}

    def adopt(self, value: Any) -> Any:
        if type(value) in (int, bool, str, range, Fraction, type(None), ModuleType, GeneratorStandIn):
            return value
        if id(value) not in self._adopted:
            self._adopted[id(value)] = value, self._copy(value)
        return self._adopted[id(value)][1]

    def _copy(self, value: Any) -> Any:
        kind = type(value)
        if id(value) in FUNCTIONS:
            return FUNCTIONS[id(value)]
        if any(value is function for function in (print, map, filter, *ITERATORS)):
            return value
        if kind is float and type(number := real(value)) is ExactFloat:
            return number
        if kind in (list, tuple):
            return (Items if kind is list else tuple)(map(self.adopt, value))
        if kind is np.ndarray and value.ndim == 1 and value.dtype in (np.int64, np.float64):
            return as_array(self.adopt(value.tolist()))
        if kind in (set, frozenset):
            return Members(map(self.adopt, value))
        if kind in (dict, Counter):
            return Table(kind({self.adopt(key): self.adopt(item) for key, item in value.items()}))
        if (draw := value if kind is Draw else as_draw(value)) is not None:
            return draw if type(draw) is GeneratorStandIn else DICE[draw.function]
        if kind is FunctionType and not is_library(value.__globals__.get("__name__")):
            return self._helper(value)
        raise Unsolved

    def scope(self, function: FunctionType, local: frozenset[str] = frozenset()) -> Scope:
        outer: Callable[[str], Any] = cache(lambda name: self.adopt(outer_value(function, name, _MISSING)))
        return Scope(local, outer, self.adopt, math.inf)

    def _helper(self, function: FunctionType) -> Helper:
        node, reductions = with_small_scores(as_written(function), function, adds_exactly=True)
        LEDGER.get().remarks += reductions
        procedure = Procedure(node, self.scope(function))
        return Helper(procedure, {name: self.adopt(value) for name, value in defaults_of(function).items()}, {})
