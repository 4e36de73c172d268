"""A puzzle's moves and events, at a real state or at one that holds the stand-in for a high level."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from analytic._unbounded import far_rules
from analytic._unbounded.far import Far, Watch
from analytic._unbounded.far_python import Watched
from analytic._unbounded.game import START
from analytic._unbounded.levels import watch_of
from chains import Rules, Unbounded
from chains._api.question import Event
from chains._api.unbounded import lazily
from chains._numbers.ratio import Scalar, divide
from chains._rules.view import condition_of


class Played:
    def __init__(self, puzzle: Rules | Unbounded) -> None:
        self.lazy, self._as_test, self._play = lazily(puzzle)
        self._far: dict[int, tuple[Any, Callable[[Hashable, Watch], Any]]] = {}

    def _watched(self, function: Any) -> Callable[[Hashable, Watch], Any]:
        if id(function) not in self._far:
            self._far[id(function)] = function, Watched(function)
        return self._far[id(function)][1]

    def number(self, value: Any) -> Scalar:
        return self.lazy.number(value.value if type(value) is Far else value)

    def moves(self, state: Hashable) -> list[Any]:
        """Each is a target, a chance and the costs."""
        if (watch := watch_of(state)) is None:
            return self.lazy.opening() if state is START else self.lazy.moves(state)
        step = partial(far_rules.moves, self._play) if self._play else self._watched(self.lazy.step)
        listed, moves = step(state, watch), []
        for target, share, *costs in listed.items() if isinstance(listed, Mapping) else listed:
            if chance := self.number(share):
                amounts = {name: self.number(amount) for name, amount in dict((costs and costs[0]) or {}).items()}
                moves.append((target, chance, amounts))
        total = sum(move[1] for move in moves) if self.lazy.weights else 1
        for value in () if watch.loops else (total, *(move[1] for move in moves)):
            watch.settle(value)
        return [(target, divide(chance, total), costs) for target, chance, costs in moves]

    def is_over(self, state: Hashable) -> bool:
        if (watch := watch_of(state)) is None:
            return self.lazy.is_over(state)
        if self.lazy.until is None:
            loops, moves = len(watch.loops), self.moves(state)
            return len(watch.loops) == loops and all(move[0] == state for move in moves)
        if self._play and self._play.game.until is not None:
            return bool(far_rules.expression(self._play, self._play.game.until)(state, watch))
        return bool(self._watched(self.lazy.until)(state, watch))

    def test(self, event: Event) -> Callable[[Hashable], Any]:
        """An event, or any other quantity, as a function of the state."""
        near = self._as_test(event)

        def test(state: Hashable) -> Any:
            if (watch := watch_of(state)) is None:
                return near(state)
            far = far_rules.expression(self._play, condition_of(event)) if self._play else self._watched(near)
            return far(state, watch)

        return test
