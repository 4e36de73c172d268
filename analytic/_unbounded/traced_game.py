"""A puzzle's moves and events, at a real state or at one that holds the stand-in for a high level."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from analytic._unbounded import trace_rules
from analytic._unbounded.asymptotic import Asymptotic, Trace
from analytic._unbounded.levels import trace_of
from analytic._unbounded.moment_problem import START
from analytic._unbounded.trace_python import TracedFunction
from chains import Rules, Unbounded
from chains._api.access import Event, lazily
from chains._numbers.ratio import Scalar, divide


class TracedGame:
    def __init__(self, puzzle: Rules | Unbounded) -> None:
        self.lazy, self._as_test, self._play = lazily(puzzle)
        self._far: dict[int, tuple[Any, Callable[[Hashable, Trace], Any]]] = {}

    def _traced(self, function: Any) -> Callable[[Hashable, Trace], Any]:
        if id(function) not in self._far:
            self._far[id(function)] = function, TracedFunction(function)
        return self._far[id(function)][1]

    def number(self, value: Any) -> Scalar:
        return self.lazy.number(value.value if type(value) is Asymptotic else value)

    def moves(self, state: Hashable) -> list[Any]:
        """Return the moves of a state, each as a target, a chance and the costs."""
        if (trace := trace_of(state)) is None:
            return self.lazy.opening() if state is START else self.lazy.moves(state)
        step = partial(trace_rules.moves, self._play) if self._play else self._traced(self.lazy.step)
        listed, moves = step(state, trace), []
        for target, share, *costs in listed.items() if isinstance(listed, Mapping) else listed:
            if chance := self.number(share):
                amounts = {name: self.number(amount) for name, amount in dict((costs and costs[0]) or {}).items()}
                moves.append((target, chance, amounts))
        total = sum(move[1] for move in moves) if self.lazy.weights else 1
        for value in () if trace.loops else (total, *(move[1] for move in moves)):
            trace.settle(value)
        return [(target, divide(chance, total), costs) for target, chance, costs in moves]

    def is_over(self, state: Hashable) -> bool:
        if (trace := trace_of(state)) is None:
            return self.lazy.is_over(state)
        if self.lazy.until is None:
            loops, moves = len(trace.loops), self.moves(state)
            return len(trace.loops) == loops and all(move[0] == state for move in moves)
        if self._play and self._play.game.until is not None:
            return bool(trace_rules.expression(self._play, self._play.game.until)(state, trace))
        return bool(self._traced(self.lazy.until)(state, trace))

    def test(self, event: Event) -> Callable[[Hashable], Any]:
        """Return an event, or any other quantity, as a function of the state."""
        near = self._as_test(event)

        def test(state: Hashable) -> Any:
            if (trace := trace_of(state)) is None:
                return near(state)
            far = trace_rules.expression(self._play, event.condition) if self._play else self._traced(near)
            return far(state, trace)

        return test
