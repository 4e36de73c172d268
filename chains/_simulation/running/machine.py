"""Run a game from one draw to the next."""

from __future__ import annotations

from functools import partial
from types import MethodType
from typing import Any

import numpy as np

from chains._base.deadline import check_time
from chains._simulation.code.routine import Frame, Routine, Variable
from chains._simulation.running import library, prelude
from chains._simulation.running.draw_notes import Notes
from chains._simulation.running.draws import Deferred, Draw
from chains._simulation.running.library_calls import LibraryCalls
from chains._simulation.running.orders import Ordering
from chains._simulation.running.plan import Plan
from chains._simulation.running.rebuild import TokenStack
from chains._simulation.running.snapshot import Freezer
from chains._simulation.running.token_calls import UNORDERED
from chains._simulation.running.world import World
from chains._simulation.values.aggregates import Mask
from chains._simulation.values.buckets import Bucket
from chains._simulation.values.cards import CallPack, Card, Dealing, Matches, Pack
from chains._simulation.values.column_readers import TalliedArray
from chains._simulation.values.context import Oversize, refuse, restart
from chains._simulation.values.dealt_tokens import token_pack
from chains._simulation.values.functions import PAUSED, Function, Generator
from chains._simulation.values.history import History
from chains._simulation.values.merged_cards import MergedCard, likeness
from chains._simulation.values.uniform import Signs

MAX_DEPTH = 150
MAX_TURNS = 2_000_000
"""Of loops, between two draws."""
TURNS_BETWEEN_CHECKS = 4096
MAX_ITEM_PLAYS = 2000
LEAST_CALLS, MAX_CALLS = 8, 400
"""Objects are made as they are read only if there are so many, each with so many outcomes."""
_WITH_METHODS = frozenset({History, MergedCard, Mask, TalliedArray, Bucket, Matches, *UNORDERED})


class _Pause(BaseException):
    """The move is over."""


class Machine(LibraryCalls):
    """The interpreter, which plays one move at a time. A move ends just before the next draw or, after a draw that
    could not pause, at the next loop. `begun` gathers the clocks that are set going.
    """

    def __init__(self, world: World, plan: Plan, ordering: Ordering | None = None) -> None:
        super().__init__(world, plan, ordering)
        self.signs, self.notes = Signs(), Notes()
        self.resumed: Frame | None = None
        self.error: Exception | None = None
        self.has_drawn, self.censuses = False, {}
        self.turns = self._turns_at_draw = 0
        self._unpaused = self._cached = 0
        self.begun: set[tuple[Routine, int]] = set()

    def play(self, stack: list[Frame], has_drawn: bool) -> Any:
        """Play one move, and return the result of the game, or PAUSED."""
        self.stack, self.has_drawn, self.is_due, self._turns_at_draw = stack, has_drawn, False, self.turns
        self.censuses = stack.censuses if type(stack) is TokenStack else {}
        if self.orders:
            self.orders = {}
        frame = stack[-1]
        block = frame[1]
        while True:
            depth, self.resumed = len(stack), frame
            try:
                result = frame[0].run(self, frame, block)
            except _Pause:
                return PAUSED
            except Exception as error:
                waiting = [f for f in stack[: depth - 1] if f[0].blocks[f[1]].handler]
                if not waiting:
                    raise
                frame = waiting[-1]
                block = self.caught(frame, error, frame[0].blocks[frame[1]].handler.number)
                continue
            if depth == 1 or result is PAUSED:
                return result
            stack.pop()
            frame = stack[-1]
            call = frame[0].blocks[frame[1]]
            frame[call.steps[-1].target], block = result, call.then.number

    def caught(self, frame: Frame, error: Exception, handler: int) -> int:
        if isinstance(error, TypeError | AttributeError | RecursionError) or not self._is_users(error):
            raise error  # it may come from how values are held here, and not from the game
        if isinstance(error, FloatingPointError) or (isinstance(error, ArithmeticError) and self.has_lost_numpy_types):
            refuse(f"`except` catches an error ({error}) for which numpy gives a warning only. Test for it with `if`")
        self.note_effect()
        while self.stack[-1] is not frame:
            self.stack.pop()
        self.error = error
        return handler

    def is_called_in_try(self) -> bool:
        return any(frame[0].blocks[frame[1]].handler for frame in self.stack[:-1])

    def _is_users(self, error: Exception) -> bool:
        return type(error) in self.world.classes or library.is_pure(type(error))

    def loop(self) -> None:
        self.turns += 1
        if self.is_due and not self._unpaused:
            raise _Pause
        if not self.turns % TURNS_BETWEEN_CHECKS:
            check_time()
            if self.turns - self._turns_at_draw > MAX_TURNS:
                raise Oversize(f"this loop turns {MAX_TURNS:,} times with no draw, and may never end")

    def note(self, options: Any, manner: str = "") -> None:
        if self.is_exploring_anew:
            self.notes.add(self.place(), options, manner)

    def call(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        kind = type(function)
        if kind is Draw:
            if self._unpaused:
                self.is_due = True
                if self._cached:
                    refuse("a cached function draws, so all its calls give its first result. Remove the cache")
            elif self.has_drawn:
                raise _Pause
            self.has_drawn = True
            result = function.function(self, *args, **kwargs)
            return self._in_prelude(*result) if type(result) is Deferred else result
        if kind is Function:
            return self._enter(function.frame(args, kwargs))
        if kind is MethodType and type(function.__func__) in (Function, Draw):
            return self.call(function.__func__, (function.__self__, *args), kwargs)
        if kind is MethodType and type(function.__self__) in _WITH_METHODS:
            if function.__name__ in library.CHANGING_METHODS:
                self.note_effect()
            return function(*args, **kwargs)
        if kind is partial:
            return self.call(function.func, (*function.args, *args), function.keywords | kwargs)
        if kind is type and function in self.world.classes and type(function.__init__) is Function:
            return self._in_prelude(prelude.constructed, (function.__new__(function), args, kwargs))
        if kind in self.world.classes and callable(function):
            return self.call(function.__call__, args, kwargs)
        return self._native(function, args, kwargs)

    def _enter(self, frame: Frame) -> Any:
        if frame[0].is_generator:
            return Generator(frame)
        if len(self.stack) > MAX_DEPTH:
            raise Oversize(f"the recursion goes more than {MAX_DEPTH} calls deep. Bound it, or write it as a loop")
        self.stack.append(frame)
        result = frame[0].run(self, frame, 0)
        self.stack.pop()
        return result

    def call_unpaused(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        """Call a function with no pause, for compiled code whose own progress could not be saved."""
        self._unpaused += 1
        depth = len(self.stack)
        try:
            return self.call(function, args, kwargs)
        finally:
            self._unpaused -= 1
            del self.stack[depth:]

    def call_cached(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        self._cached += 1
        try:
            result = self.call_unpaused(function, args, kwargs)
        finally:
            self._cached -= 1
        if isinstance(result, list | dict | set | np.ndarray | Generator) or type(result) in self.world.classes:
            refuse("a cached function gives a value that can be changed, and so outlives the game. Remove the cache")
        return result

    def resume_unpaused(self, frame: Frame) -> Any:
        self._unpaused += 1
        depth = len(self.stack)
        self.stack.append(frame)
        try:
            return frame[0].run(self, frame, frame[1])
        finally:
            self._unpaused -= 1
            del self.stack[depth:]

    def unless_trials(self, items: Any, least: int) -> Any:
        if type(items) is range and len(items) >= least and len(self.stack) == 1:
            refuse(
                f"this looks like a loop over {len(items):,} trials. Give the function to `chains.estimates`, which "
                "finds what its trials converge to. `exactly` takes a function that plays one game"
            )
        return items

    def undrawn(self, variable: Variable, bounds: tuple, draw: Function, args: tuple, reads_turn: bool) -> list | None:
        """Return independent draws as face-down cards if their list is known to be read item by item, or else None."""
        growth = self.plan.growth(id(variable), variable.name)
        if not (growth.keeping.is_visible and growth.may_be_undrawn and {int}.issuperset(map(type, bounds))):
            return None
        if (count := len(turns := range(*bounds))) < (LEAST_CALLS if reads_turn else 3):
            return None
        dealing, law = self.plan.dealing(id(variable)), self._law_of(draw, (*args, turns[0]) if reads_turn else args)
        if law is None or reads_turn or not all(likeness(value) for value, _ in law):
            calls = [(*args, turn) for turn in turns] if reads_turn else [args] * count
            if law is None or not self._can_wait(dealing, draw, calls, law):
                growth.may_be_undrawn = False
                restart()
            dealing.replaces, self.has_cards, self.is_in_step = True, True, False
            packs = {id(call): CallPack(dealing, [draw, *call], []) for call in calls}
            return [Card(packs[id(call)]) for call in calls]
        self.check_outcomes(count * count // 10)
        dealing.replaces = self.has_cards = True
        values, chances = [value for value, _ in law], [chance for _, chance in law]
        is_even = type(values[0]) in (int, str) and len(set(chances)) == 1
        pack = (is_even and token_pack(dealing, values, id(variable))) or Pack(dealing, values, chances)
        self.put_off_calls(cards := [Card(pack) for _ in range(count)], draw, args)
        return cards

    def _can_wait(self, dealing: Dealing, draw: Function, calls: list[tuple], law: list[tuple[Any, Any]]) -> bool:
        """Tell whether it is safe, and worth while, to make these calls only when their results are read."""
        if min(len(law), len(calls)) < LEAST_CALLS or len(calls) > MAX_CALLS or isinstance(law[0][0], int | str):
            return False
        if not all(likeness(value) or id(value) in self.world.constants for value in calls[0]):
            return False
        for call in calls[1:]:  # One that may fail must do so, even if it is never read.
            if (
                call is not calls[0]
                and (key := tuple(likeness(value) or id(value) for value in call)) not in dealing.tried
            ):
                if self._law_of(draw, call) is None:
                    return False
                dealing.tried.add(key)
        return True

    def put_off_calls(self, cards: list[Card], draw: Function, args: tuple) -> None:
        """Note that each card stands for one call of the function. Only the follower needs to know."""

    def _law_of(self, draw: Function, args: tuple) -> list[tuple[Any, Any]] | None:
        """Return the law of a call if it has few outcomes and changes nothing, or else None."""
        census = Freezer(self.world, self.plan)
        law: dict[Any, tuple[Any, Any]] = {}
        orders = len(self.orders)
        census.hides = False
        before = census.state([draw.frame(args, {})])
        with self.aside():
            for _ in range(MAX_ITEM_PLAYS):
                try:
                    value = self.call_unpaused(draw, args, {})
                except (Oversize, Exception):
                    return None
                if len(self.orders) > orders:
                    return None
                if census.state([draw.frame(args, {})]) != before:
                    return None
                key = likeness(value) or len(law)
                law[key] = value, self.chance() + (law[key][1] if key in law else 0)
                if not self.advance():
                    return list(law.values())
        return None

    def are_unaliased(self, cards: list[Any]) -> bool:
        """Tell whether each card is in just one place in the whole game."""
        if self._unpaused:
            return False
        census = Freezer(self.world, self.plan)
        census.hides = False
        census.state(self.stack)
        return census.aliased.isdisjoint(map(id, cards))
