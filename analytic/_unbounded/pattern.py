"""The pattern that a game's moves follow at all levels beyond some level."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from analytic._unbounded.asymptotic import LEVEL, Asymptotic, Trace, Untraceable, coefficients, varying
from analytic._unbounded.levels import MAX_LEVEL, MAX_PHASES, Counter, trace_of, up_to
from analytic._unbounded.moment_problem import START, MomentProblem, RewardedMove, Unsolved
from chains._base.deadline import OutOfTime
from chains._numbers.ratio import Scalar, divide

DEPTH, DEPTH_IN_FAMILY = 1000, 120
"""The levels that are always played one by one, for one game and for each of a family."""
MAX_PERIOD, REPEATS = 12, 8
AROUND, MARGIN = 16, 250


T = TypeVar("T")


class Phase(NamedTuple):
    """A state with its counter at 0, the counter's sign, and the level's remainder by the period."""

    rest: Hashable
    side: int
    remainder: int


@dataclass(frozen=True)
class LevelFunction:
    """A rational function of the level: two lists of coefficients, lowest power first. `bottom` is monic."""

    value: Scalar
    top: tuple[Scalar, ...]
    bottom: tuple[Scalar, ...] = (1,)

    @classmethod
    def of(cls, value: Any) -> LevelFunction:
        if not varying(value):
            return cls(value, (value,))
        if varying(value) != {LEVEL}:
            raise Unsolved("Its odds or costs are not rational functions of the level.")
        top, bottom = coefficients(value.top), coefficients(value.bottom)
        return cls(value, *(tuple(divide(c, bottom[-1]) for c in part) for part in (top, bottom)))

    @property
    def is_constant(self) -> bool:
        return len(self.top) == len(self.bottom) == 1

    def gives(self, level: int, value: Scalar) -> bool:
        if self.is_constant:
            return value == self.top[0]
        top, bottom = (sum(c * level**i for i, c in enumerate(part)) for part in (self.top, self.bottom))
        return bool(bottom) and divide(top, bottom) == value


class Rule(NamedTuple):
    """One move of a phase. `target` is a Phase, reached by a `jump` in level, or else END or one fixed state."""

    target: Any
    jump: int | None
    chance: LevelFunction
    charge: LevelFunction
    prize: Scalar


@dataclass(frozen=True)
class Pattern:
    """The moves of a game from level `base` on, where the states are those of the phases and go by their `rules`.

    `boundary` holds the states below. The states up to level `compared` were also played one by one.
    """

    counter: Counter
    period: int
    rules: Mapping[Phase, tuple[Rule, ...]]
    base: int = 0
    boundary: tuple[Hashable, ...] = ()
    compared: int = 0

    @property
    def is_homogeneous(self) -> bool:
        """Tell whether the odds are the same at every level, and the charges are polynomials."""
        return all(r.chance.is_constant and len(r.charge.bottom) == 1 for rules in self.rules.values() for r in rules)

    def phase(self, state: Hashable) -> Phase:
        value = self.counter.of(state)
        return Phase(
            self.counter.set(state, 0), 1 if value > 0 else -1, abs(value) % self.period if self.period > 1 else 0
        )

    def state(self, phase: Phase, level: int | Asymptotic) -> Hashable:
        return self.counter.set(phase.rest, phase.side * level)

    def at(self, level: int) -> Iterator[Phase]:
        return (phase for phase in self.rules if phase.remainder == level % self.period)

    def follows(self, game: MomentProblem, phase: Phase, level: int) -> bool:
        moves, rules = game.row(self.state(phase, level)), self.rules[phase]
        return len(moves) == len(rules) and all(self._agrees(*pair, level) for pair in zip(moves, rules, strict=True))

    def _agrees(self, move: RewardedMove, rule: Rule, level: int) -> bool:
        target = self.state(rule.target, level + rule.jump) if rule.jump is not None else rule.target
        fits = rule.chance.gives(level, move.chance) and rule.charge.gives(level, move.charge)
        return fits and move.target == target and move.prize == rule.prize


def traced(run: Callable[[Asymptotic], T], period: int = 1, remainder: int = 0) -> tuple[T, Trace]:
    """Return what a function of the level gives at all high levels with this remainder, and the trace that shows it."""
    trace = Trace(period, remainder)
    try:
        result = run(trace.level())
    except OutOfTime:
        raise
    except Exception as error:  # The user's code may raise anything at a number that it does not know.
        failure = Untraceable(f"It could not be followed at all high levels at once ({type(error).__name__}).")
        raise trace.failure or failure from error
    if trace.failure:
        raise trace.failure
    return result, trace


class TracedRow(NamedTuple):
    """The moves of a phase at all high levels. Each comes with its target, as a Phase if that varies, and its jump.

    After a jump that is not bounded, the remainder is left at 0, and may be any.
    """

    moves: list[tuple[RewardedMove, Any, Any]]
    trace: Trace


def traced_row(game: MomentProblem, frame: Pattern, phase: Phase) -> TracedRow:
    def run(level: Asymptotic) -> list[tuple[RewardedMove, Any, Any]]:
        moves = []
        for move in game.row(frame.state(phase, level)):
            if trace_of(move.target) is None:
                moves.append((move, move.target, None))
                continue
            if type(frame.counter.of(move.target)) is not Asymptotic or trace_of(frame.counter.set(move.target, 0)):
                level.trace.fail("keeps more than one number that has no bound")
            jump = frame.counter.level(move.target) - level
            if type(jump) not in (int, Asymptotic):
                level.trace.fail("leaves the steps in which it began")
            moves.append(
                (move, (replace(frame, period=1) if type(jump) is Asymptotic else frame).phase(move.target), jump)
            )
        return moves

    return TracedRow(*traced(run, frame.period, phase.remainder))


def traced_rows(game: MomentProblem, counter: Counter, states: Iterable[Hashable]) -> list[TracedRow]:
    """Trace the phases of these states, and all the phases that they lead to."""
    starts, failures = list(states), []
    for period in range(1, MAX_PERIOD + 1):
        frame, rows = Pattern(counter, period, {}), []
        phases = list(dict.fromkeys(map(frame.phase, starts)))
        try:
            for phase in phases:
                rows.append(traced_row(game, frame, phase))
                for _, target, jump in rows[-1].moves:
                    remainders = (
                        range(period) if type(jump) is Asymptotic else [] if jump is None else [target.remainder]
                    )
                    phases += [new for r in remainders if (new := target._replace(remainder=r)) not in phases]
                if len(phases) > 2 * MAX_PHASES * period:
                    raise Unsolved("It keeps more than one number that has no bound.")
            return rows
        except Untraceable as error:
            failures.append(error)
    raise failures[0]


def find_pattern(game: MomentProblem, counter: Counter, depth: int) -> Pattern:
    """Find the pattern, playing the levels up to the `depth` and up to twice the last at which anything changes."""
    change = max(map(counter.level, game.following(START)), default=0)
    if 2 * (change + AROUND) > MAX_LEVEL:
        raise Unsolved(f"It starts at level {change:,}, which is too far out. Leave the start as a parameter.")
    while True:
        depth = max(depth, 2 * (change + AROUND))
        pattern, change = _nearby(game, counter, depth)
        if 2 * change <= depth:
            return replace(pattern, compared=depth)
        if 2 * (change + AROUND) > MAX_LEVEL:
            raise Unsolved(f"Its moves are still changing near level {change:,}, which is too far out to solve.")


def _nearby(game: MomentProblem, counter: Counter, depth: int) -> tuple[Pattern, int]:
    """Return a pattern, and the level from which it holds. It has no rules if the game stays below the depth."""
    states = up_to(game, counter, depth + min(depth // 4, MARGIN))  # some states are reached only from above
    beyond = (t for state in (START, *states) for t in game.following(state) if counter.level(t) > depth)
    if next(beyond, None) is None:
        return Pattern(counter, 1, {}, 0, tuple(states)), 0
    low = (state for state in states if counter.level(state) <= depth // REPEATS)
    if (leap := max((counter.level(t) for state in low for t in game.following(state)), default=0)) > depth:
        return Pattern(counter, 1, {}), leap
    by_level: list[list[Hashable]] = [[] for _ in range(2 * depth)]
    for state in states:
        by_level[counter.level(state)].append(state)
    failures: list[Unsolved] = []
    late: list[tuple[Pattern, int]] = []
    for period in range(1, min(MAX_PERIOD, depth // (REPEATS + 2)) + 1):
        frame = Pattern(counter, period, {})
        phases = [frame.phase(state) for level in range(depth - period + 1, depth + 1) for state in by_level[level]]
        try:
            rows = {phase: traced_row(game, frame, phase) for phase in phases}
            if 2 * (settled := max((row.trace.settled for row in rows.values()), default=0)) > depth:
                return frame, settled
            pattern = replace(frame, rules={phase: tuple(_rules(row)) for phase, row in rows.items()})
        except Unsolved as error:
            failures.append(error)
            continue
        targets = {rule.target for row in pattern.rules.values() for rule in row if rule.jump is not None}
        if rows and targets <= rows.keys():
            base = _base(game, pattern, by_level, depth)
            found = replace(pattern, base=base, boundary=tuple(s for s in states if counter.level(s) < base)), base
            if 2 * base <= depth:
                return found
            late += [found] * (abs(base - depth) > REPEATS * period)
    if late:
        return min(late, key=lambda found: found[1])
    raise next(iter(failures), Unsolved("Its states follow no one pattern at high levels."))


def _rules(row: TracedRow) -> Iterator[Rule]:
    for move, target, jump in row.moves:
        if row.trace.loops or type(jump) is Asymptotic:
            raise Unsolved("Its jumps are not bounded.")
        yield Rule(target, jump, LevelFunction.of(move.chance), LevelFunction.of(move.charge), move.prize)


def _base(game: MomentProblem, pattern: Pattern, by_level: Sequence[list[Hashable]], depth: int) -> int:
    """Return the least level that is beyond every state off the pattern, all that those lead to, and every fixed
    target.
    """
    rules = [rule for row in pattern.rules.values() for rule in row]
    base = max(1 - (rule.jump or 0) for rule in rules) if rules else 1
    level = depth
    while level >= base and _is_regular(game, pattern, level, by_level[level]):
        level -= 1
    irregular = [START, *(state for below in by_level[: level + 1] for state in below)]
    targets = [target for state in irregular for target in game.following(state)]
    targets += [rule.target for rule in rules if rule.jump is None]
    return 1 + max(level, *map(pattern.counter.level, targets))


def _is_regular(game: MomentProblem, pattern: Pattern, level: int, states: list[Hashable]) -> bool:
    phases = list(pattern.at(level))
    present = set(states) == {pattern.state(phase, level) for phase in phases}
    return present and all(pattern.follows(game, phase, level) for phase in phases)
