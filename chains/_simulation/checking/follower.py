"""Follow through the graph the draws of a game that CPython has played."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from chains._numbers.ratio import Scalar
from chains._simulation.checking.cpython import SymbolValues
from chains._simulation.running.costs import Charging
from chains._simulation.running.graph import Ending, Graph
from chains._simulation.running.machine import Machine
from chains._simulation.running.rebuild import stack_of
from chains._simulation.values.cards import Card, portrait
from chains._simulation.values.context import MACHINE, Refusal, Restart, Steering
from chains._simulation.values.functions import Function


class DrawsDiffer(BaseException):
    """The interpreted game asks for other draws than CPython's did."""


class Follower(Machine):
    """A machine whose draws fall as they did for CPython. A draw that is put off has that outcome as its fate."""

    knows_members = True

    def __init__(self, graph: Graph, chargings: Mapping[Hashable, Charging], samples: SymbolValues) -> None:
        super().__init__(graph.machine.world, graph.machine.plan)
        self._graph, self._chargings, self._samples = graph, chargings, samples
        self._outcomes: Iterator[Any] = iter(())
        self._fates: dict[int, tuple[Any, list[Any]]] = {}
        self._is_aside = self.is_exploring_anew = False
        self.work = 0

    def follow(self, outcomes: list[Any]) -> tuple[Hashable, dict[Hashable, Any]] | None:
        """Return the ending and the costs, or None if these draws cannot be matched with the graph's."""
        self._outcomes, self._fates, self.is_in_step = iter(outcomes), {}, True
        token = MACHINE.set(self)
        try:
            found = self._walk()
            if found and self.is_in_step and list(self._outcomes):
                raise DrawsDiffer
        except DrawsDiffer:
            if self.is_in_step:
                raise
        except (Refusal, Restart):
            return None
        finally:
            MACHINE.reset(token)
        return found if self.is_in_step else None

    def _walk(self) -> tuple[Hashable, dict[Hashable, Any]] | None:
        graph, number, costs = self._graph, 0, dict.fromkeys(self._chargings, 0)
        fates: dict[int, list[Any]] = {}
        members: dict[Hashable, set[int]] = {}
        while not isinstance(state := graph.states[number], Ending):
            made: list[Any] = []
            stack = stack_of(state, made)
            self._fates = {id(made[place]): (made[place], fate) for place, fate in fates.items()}
            for domain, census in getattr(stack, "censuses", {}).items():
                for place, (orbit, (row, _)) in enumerate(zip(census.orbits, census.frozen.rows, strict=True)):
                    orbit.members = members[domain, place if place < census.frozen.named else row]
            target, transfer = graph.after(self, self.play(stack, not number))
            if target not in graph.numbers or not self.is_in_step:
                return None
            number, places = graph.numbers[target], graph.freezer.numbers
            if not isinstance(target, Ending):
                fates = {places[key]: fate for key, (_, fate) in self._fates.items() if key in places}
                members = defaultdict(set)
                for census, meeting in graph.freezer.meetings.items():
                    for orbit, row in meeting.places.items():
                        members[census.domain, row] |= orbit.members or set()
            for key, charging in self._chargings.items():
                costs[key] += charging.charge(number, transfer)
            self.work += 1
        return state.label, costs

    def fates(self, stand_in: Any) -> list[Any]:
        return self._fates[id(stand_in)][1]

    def lose_step(self) -> NoReturn:
        """Stop following, at a draw that matches none of CPython's."""
        self.is_in_step = False
        raise DrawsDiffer

    def number(self, value: Scalar) -> float:
        return float(self._samples.number(value))

    def _next(self) -> Any:
        for outcome in self._outcomes:
            return outcome
        raise DrawsDiffer

    def _option(self, count: int, steering: Steering | None) -> int:
        if steering is not None:
            return steering(self)
        match self._next():
            case (int(options), int(option)) if options == count:
                return option
        raise DrawsDiffer

    def put_off(self, stand_ins: Sequence[Any]) -> None:
        for stand_in in () if self._is_aside else stand_ins:
            if (type(outcome := self._next()) is float) == (type(stand_in) is Card):
                raise DrawsDiffer
            self._fates.setdefault(id(stand_in), (stand_in, []))[1].append(outcome)

    def put_off_calls(self, cards: list[Card], draw: Function, args: tuple) -> None:
        drew_tokens, self.draws_tokens = self.draws_tokens, False
        try:
            for card in () if self._is_aside else cards:
                self._fates[id(card)] = card, [portrait(self.call_unpaused(draw, args, {}))]
        finally:
            self.draws_tokens = drew_tokens

    def pass_on(self, token: Any, fate: Steering) -> None:
        self._fates[id(token)] = token, [fate(self)]

    def pick(self, count: int, steering: Steering | None = None) -> int:
        return super().pick(count) if self._is_aside else self._option(count, steering)

    def weighted(
        self, weights: Sequence[Scalar] | Callable[[], Sequence[Scalar]], steering: Steering | None = None
    ) -> int:
        if self._is_aside:
            return super().weighted(weights)
        return self._option(0 if steering else len(weights() if callable(weights) else weights), steering)

    def either(self, first: Scalar, second: Scalar, steering: Steering) -> bool:
        return super().either(first, second, steering) if self._is_aside else bool(steering(self))

    def advance(self) -> bool:
        self.work += 1
        return super().advance()

    @contextmanager
    def aside(self) -> Iterator[None]:
        was_aside, self._is_aside = self._is_aside, True
        try:
            with super().aside():
                yield
        finally:
            self._is_aside = was_aside
