"""What is known of all the high levels of a game whose odds or jumps vary with the level.

The games that are cut at lower levels speak for the whole only if nothing new lies beyond the cuts: no comparison that
comes out otherwise, no drift that turns, and no chance that is still far from its final form.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import sympy

from analytic._unbounded.asymptotic import Asymptotic, scale, varying
from analytic._unbounded.homogeneous import circuits
from analytic._unbounded.levels import (
    MAX_BITS,
    MAX_PHASES,
    Axis,
    Counter,
    height,
    layers,
    parts_of,
    trace_of,
    up_to,
    with_part,
)
from analytic._unbounded.moment_problem import START, MomentProblem, RewardedMove, Unsolved
from analytic._unbounded.pattern import LevelFunction, Pattern, Phase, Rule, TracedRow, traced, traced_row, traced_rows
from analytic._unbounded.truncation import CUT, MAX_STATES, WON, Cuts
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Ratio, divide

MOST_LAYERS, SMALL = 100, 10


@dataclass(frozen=True)
class HighLevels:
    """The high levels of a game. Beyond the cut `settled`, its code does the same at every level, and beyond `turned`,
    so do its numbers.

    The `states` go that far, so they show every sign that a charge takes. It is tame if the digits of its cuts can be
    trusted beyond `turned`.
    """

    states: list[Hashable]
    settled: int
    turned: int
    is_tame: bool = True
    pattern: Pattern | None = None

    @classmethod
    def following(cls, game: MomentProblem, pattern: Pattern) -> HighLevels:
        rules = [rule for one in (pattern, _jumps(pattern)) for row in one.rules.values() for rule in row]
        drifts = [circuit.drift for circuit in circuits(pattern)]
        values = [*drifts, *(fit.value for rule in rules for fit in (rule.chance, rule.charge))]
        values += [_drift(traced_row(game, pattern, phase)) for phase in pattern.rules]
        turned = max(pattern.base, *map(scale, values))
        if turned > pattern.compared:
            raise Unsolved(f"Its odds are still changing near level {turned:,}, which is too far out to solve.")
        states = [START, *up_to(game, pattern.counter, 2 * turned + pattern.period)]
        return cls(states, pattern.base, turned, True, pattern)

    @classmethod
    def of(cls, game: MomentProblem, counter: Counter) -> HighLevels:
        """Trace a game with no pattern, which is cut by the least number of moves that reach a state."""
        met = list(islice(_first_layers(game), MOST_LAYERS))
        late = [state for layer in met[len(met) // 2 :] for state in layer]
        with suppress(Unsolved):
            return cls._beyond(met, traced_rows(game, counter, filter(counter.of, late)), counter.level)
        # The drift of several counters is not known, so digits cannot be trusted.
        return replace(cls._beyond(met, _rows_of_several(game, late), _least_counter), is_tame=False)

    @classmethod
    def _beyond(
        cls, met: list[list[Hashable]], rows: list[TracedRow], level_of: Callable[[Hashable], int]
    ) -> HighLevels:
        moves = [(move, jump, row.trace) for row in rows for move, _, jump in row.moves]
        for move, _, trace in moves:
            trace.settle(move.chance)
            trace.settle(move.charge)
        for row in rows:
            if varying(_drift(row)) & row.trace.powers.keys() and row.trace.is_tame(_drift(row)):
                row.trace.settle(_drift(row))
        fixed = [level_of(move.target) for move, jump, _ in moves if jump is None]
        settled = max([0, *fixed, *(row.trace.settled for row in rows)])
        values = [value for move, *_ in moves for value in (move.chance, move.charge)]
        turned = max([settled, *map(scale, [*values, *map(_drift, rows), *(n for r in rows for n in r.trace.loops)])])

        def passing(level: int) -> int:
            """Return the number of moves after which all new states are beyond it."""
            low = [i for i, layer in enumerate(met, 1) if any(level_of(state) <= level for state in layer)]
            if not rows or (low and 2 * low[-1] > len(met)):
                raise Unsolved(f"Its moves are still changing near level {level:,}, which is too far out to solve.")
            return low[-1] + 1 if low else 1

        # A prize that is a power may outgrow its chance, however small the first terms are.
        is_tame = not any(symbol.name == "opaque" for move, *_ in moves for symbol in varying(move.charge))
        is_tame &= all(trace.is_tame(move.chance) for move, _, trace in moves)
        is_tame &= all(row.trace.is_tame(_drift(row)) for row in rows if row.trace.powers)
        return cls([START, *(state for layer in met for state in layer)], passing(settled), passing(turned), is_tame)

    def is_geometric(self, is_ending_counted: bool) -> bool:
        """Tell whether the cuts close in geometrically, by the odds that the pattern tends to.

        Far out, each circuit must be left at a steady rate, or drift down, or drift off where that counts for nothing.
        Without a pattern, the chance of passing the cut has to be seen to vanish.
        """
        if self.pattern is None:
            return True
        jumps = _jumps(self.pattern)
        limit = replace(jumps, rules={phase: tuple(_limits(row)) for phase, row in jumps.rules.items()})
        for circuit in circuits(limit):
            is_left = any(not circuit.stays(rule) for phase in circuit.phases for rule in jumps.rules[phase])
            drift = circuit.drift
            if type(drift) is Ratio or drift == 0 or (drift > 0 and (is_left or not is_ending_counted)):
                return False
        return True

    def rarity(self, cuts: Cuts, top: int) -> sympy.Expr:
        """Return the chance of passing this cut, in the circuit where that is least. Digits must reach far below it."""
        if (pattern := self.pattern) is None:
            least = min(move.chance for state in self.states for move in cuts.game.row(state))  # type: ignore[type-var]
            return to_sympy(least) * (cuts.chance(top, CUT) or 1)

        def has_passed(state: Hashable) -> bool:
            return pattern.counter.level(state) > top and not cuts.game.is_over(state)

        def chance(phases: tuple[Phase, ...]) -> sympy.Expr:
            is_over, event = cuts.game.is_over, lambda state: has_passed(state) and pattern.phase(state) in phases
            game = replace(cuts.game, is_over=lambda state: is_over(state) or has_passed(state), event=event)
            return Cuts(game, pattern).chance(top, WON)

        return min(filter(None, (chance(circuit.phases) for circuit in circuits(pattern))), default=sympy.S.One)


def _first_layers(game: MomentProblem) -> Iterator[list[Hashable]]:
    count = 0
    for layer in layers(game):
        yield layer
        if (count := count + len(layer)) > MAX_STATES or max(map(height, layer)).bit_length() > MAX_BITS:
            return


def _counters(state: Hashable) -> dict[Axis, Any]:
    return {axis: part for axis, part in parts_of(state).items() if type(part) is Asymptotic or abs(part) > SMALL}


def _least_counter(state: Hashable) -> int:
    return min(map(abs, _counters(state).values()), default=0)


def _rows_of_several(game: MomentProblem, states: list[Hashable]) -> list[TracedRow]:
    """Trace these states and all that they lead to, with a stand-in of its own for each large number."""

    def shape(state: Hashable) -> Hashable:
        for axis, part in _counters(state).items():
            state = with_part(state, axis, (SMALL + 1) * (1 if part > 0 else -1))
        return state

    def run(state: Hashable, level: Asymptotic) -> list[tuple[RewardedMove, Any, Any]]:
        for number, (axis, part) in enumerate(_counters(state).items()):
            state = with_part(state, axis, level.trace.level(number) * (1 if part > 0 else -1))
        return [(move, shape(move.target), 0 if trace_of(move.target) else None) for move in game.row(state)]

    shapes, rows = list(dict.fromkeys(map(shape, filter(_counters, states)))), []
    for state in shapes:
        rows.append(TracedRow(*traced(partial(run, state))))
        shapes += {target: 0 for _, target, jump in rows[-1].moves if jump is not None and target not in shapes}
        if len(shapes) > 2 * MAX_PHASES:
            raise Unsolved("Its states follow no one pattern at high levels.")
    return rows


def _drift(row: TracedRow) -> Any:
    return sum(move.chance * (jump.value if type(jump) is Asymptotic else jump or 0) for move, _, jump in row.moves)


def _jumps(pattern: Pattern) -> Pattern:
    """Return the pattern without the moves that stay put, which only slow the game down."""

    def moving(phase: Phase, row: tuple[Rule, ...]) -> tuple[Rule, ...]:
        kept = [rule for rule in row if (rule.target, rule.jump) != (phase, 0)] or row
        total = sum(rule.chance.value for rule in kept)
        return tuple(rule._replace(chance=LevelFunction.of(divide(rule.chance.value, total))) for rule in kept)

    return replace(pattern, rules={phase: moving(phase, row) for phase, row in pattern.rules.items()})


def _limits(row: tuple[Rule, ...]) -> Iterator[Rule]:
    for rule in row:
        if len(rule.chance.top) == len(rule.chance.bottom):
            yield rule._replace(chance=LevelFunction.of(rule.chance.top[-1]))
