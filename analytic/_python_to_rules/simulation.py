"""The rounds of a simulation, as Rules. Only what steers the game is state; a counter in the result is a cost."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from analytic._python_to_rules.algebra import Expr, any_path, both, either, linear, negated, tidy
from analytic._python_to_rules.legend import Legend, situation
from analytic._python_to_rules.paths import PathMove, Setting
from analytic._python_to_rules.rounds import Round, Rounds
from analytic._python_to_rules.values import Closure, Unreadable
from analytic._python_to_rules.writing import cost_key, gathered, written_rules
from chains import Rules
from chains._expressions import tree

_AT_FIRST = "before the opening step"


def _is_total(condition: Expr) -> bool:
    """Tell whether a condition has a value in every state."""
    return not any(isinstance(part, tree.Div | tree.Pow | tree.Call) for part in condition.walk())


class SimulationRules:
    """The rules of a simulation. A state from which the function returns with no further draw is an ending.

    A round that draws and then returns leads to a phase of its own: one for a true result, and one for any other.
    If the result is a condition, `event` holds at the endings where it is true. If the last state tells it, it is
    `final`. Otherwise it is the total of `cost`.
    """

    def __init__(self, setting: Setting, reading: Rounds, function: Closure, as_event: bool) -> None:
        self._setting, self._reading, self._function = setting, reading, function
        rounds = reading.read()
        if all(one.target is not None for one in rounds):
            raise Unreadable("the function never returns, or every way on from one of its loops raises an error")
        self._first_phase, self._start = 0, dict.fromkeys(reading.names.values(), tree.lifted(0))
        first, *others = [one for one in rounds if one.phase == 0]
        if not others and first.target and not first.path.has_drawn and not first.path.conditions:
            self._first_phase, self._start = first.target, self._start | first.values
            rounds.remove(first)
        self._exits = [one for one in rounds if one.target is None and not one.path.has_drawn]
        self._moving = [one for one in rounds if one.target is not None or one.path.has_drawn]
        self._results = [one.result for one in rounds if one.result is not None]
        self.is_event = as_event and all(isinstance(result, tree.Truth) for result in self._results)
        self._weights: dict[int, dict[str, Expr]] = {}
        self._state = self._steering(rounds)
        factors = {pair for weights in self._weights.values() for pair in weights.items()}
        self.cost = min(factors)[0] if [factor for _, factor in factors] == [tree.ONE] else "result"
        self._phases = sorted({one.phase for one in rounds})
        self._finishes = list(dict.fromkeys(self._finish(one) for one in self._moving if one.target is None))
        self._phase = tree.Name(setting.fresh(self._phase_name(), self._indices()))
        self._has_phase = len(self._phases) > 1 or bool(self._finishes) or not self._state
        self.is_final = not (self.is_event or factors or self._finishes)

    def final(self) -> Expr:
        """Return the result as a function of the last state."""
        results = {self._uncounted(one.result): None for one in self._exits if one.result is not None}
        *others, value = results
        ended = self._ends(self._exits, [])
        for other in reversed(others):
            exits = [one for one in self._exits if one.result is not None and self._uncounted(one.result) == other]
            value = tree.If(self._unless_implied(self._ends(exits, []), [ended]), other, value)
        return value

    def _phase_name(self) -> str:
        """Name the phase after the one variable of the code that tells the phases apart, if there is one."""
        if len(self._phases) == 1:
            return "over"
        if len({self._reading.phases[phase][0] for phase in self._phases}) > 1:
            return "stage"
        names = {name for facts in self._differences() for name in facts}
        return names.pop() if len(names) == 1 else "stage"

    def _differences(self) -> list[dict[str, str]]:
        """Return for each phase what tells it from the others at its loop, under the name of what it is about."""
        phases = [(loop, situation(held)) for loop, held in (self._reading.phases[phase] for phase in self._phases)]
        return [
            {
                name: fact
                for name, fact in own.items()
                if any(at is loop and other.get(name) != fact for at, other in phases)
            }
            for loop, own in phases
        ]

    def _indices(self) -> set[str]:
        return {name for one in self._moving for name in one.path.indices}

    def _steering(self, rounds: list[Round]) -> list[str]:
        """Return the variables of the state. The others are counters, which get their `_weights`."""
        names, updates = list(self._start), [one.values for one in self._moving if one.target is not None]
        state = {name for one in rounds for name in one.path.inputs() if name in names}
        while True:
            sources = {source for values in updates for name in state for source in values.get(name, tree.ZERO).names}
            if not (more := sources.intersection(names) - state):
                if not (more := self._unweighted(rounds, set(names) - state)):
                    return [name for name in names if name in state]
                # A total of what has no bound is best kept beside it, as a walk is kept beside its speed.
                counters = {name for weights in self._weights.values() for name in weights}
                more |= {name for values in updates for name in counters & values.keys() if more & values[name].names}
            state |= more

    def _unweighted(self, rounds: list[Round], counters: set[str]) -> set[str]:
        """Find the one factor with which each counter reaches the result from each phase. Return those with none."""
        fixed, waiting, failed = {*self._setting.integers, *self._setting.reals}, list(rounds), set()
        self._weights = {}
        while waiting:
            one = next((one for one in waiting if one.target is None or one.target in self._weights), waiting[0])
            if one.target is not None:  # Nothing counts in a phase from which the game cannot end.
                self._weights.setdefault(one.target, {})
            waiting = [other for other in waiting if other is not one]
            worth = self._worth(one.target, one.values) if one.result is None else one.result
            slopes = {name: (linear(worth, name) or [None])[0] for name in counters & worth.names}
            failed |= {name for name, slope in slopes.items() if slope is None or not slope.names <= fixed}
            found = {name: slope for name, slope in slopes.items() if slope not in (None, tree.ZERO)}
            known = self._weights.setdefault(one.phase, found)
            failed |= {name for name in counters if known.get(name) != found.get(name)}
        return failed

    def _worth(self, phase: Any, values: dict[str, Expr]) -> Expr:
        """Return what the counters add to the result, if they have these values as a phase begins."""
        weights = self._weights.get(phase, {}).items()
        return tidy(tree.sum_of(tidy(weight * values.get(name, tree.ZERO)) for name, weight in weights))

    def _finish(self, one: Round) -> bool:
        return self.is_event and one.result == tree.TRUE

    def _code(self, one: Round) -> Expr:
        if one.target is None:
            return tree.Number(len(self._phases) + self._finishes.index(self._finish(one)))
        return tree.Number(self._phases.index(one.target))

    def _at(self, one: Round) -> Expr:
        return both([self._in_phase(one), *one.path.conditions])

    def _in_phase(self, one: Round) -> Expr:
        """Return the test for a round's phase. A game of one loop needs none, as long as it is not over."""
        return self._phase.equals(self._phases.index(one.phase)) if len(self._phases) > 1 else tree.TRUE

    def _ends(self, exits: list[Round], finishes: list[bool]) -> Expr:
        playing = [self._phase.equals(0)] if self._finishes and len(self._phases) == 1 else []
        over = [self._phase.equals(len(self._phases) + self._finishes.index(finish)) for finish in finishes]
        tests = [any_path(one.path.conditions for one in exits if one.phase == phase) for phase in self._phases]
        if len(set(tests)) == 1 and not (self._finishes and len(tests) > 1):
            return either([both([*playing, tests[0]]), *over])
        return either([*(both([self._phase.equals(k), test]) for k, test in enumerate(tests)), *over])

    def event(self) -> Expr:
        event = self._ends([one for one in self._exits if self._finish(one)], [True] if True in self._finishes else [])
        return self._unless_implied(event, [self._ends(self._exits, self._finishes)])

    def _uncounted(self, value: Expr) -> Expr:
        """Return the value with every counter at 0."""
        number = tree.Number(int(value.value)) if isinstance(value, tree.Truth) else value
        return tidy(number.substituted(dict.fromkeys(self._start.keys() - {*self._state}, tree.ZERO)))

    def rules(self) -> Rules:
        setting, until = self._setting, self._ends(self._exits, self._finishes)
        playing = [negated(until), self._phase >= 0, self._phase < len(self._phases)]
        finals = [self._uncounted(one.result) for one in self._exits if one.result is not None]
        # What every ending adds to the result is charged at the start.
        shared = finals[0] if len(set(finals)) == 1 and finals[0].names.isdisjoint(self._start) else tree.ZERO

        def charge(values: dict[str, Expr], target: Any) -> Expr:
            """Return the charge for these values of the counters, and for the result if the game ends here."""
            terms, phase = [self._uncounted(self._worth(target, values))], tree.Number(self._phases.index(target))
            for one, final in zip(self._exits, finals, strict=True):
                if final != shared:
                    term = tree.If(self._at(one), final, tree.ZERO)
                    terms.append(
                        term.substituted(dict.fromkeys(self._start, tree.ZERO) | values | {self._phase.name: phase})
                    )
            return tidy(tree.sum_of(map(tidy, terms)))

        def moves() -> Iterator[PathMove]:
            for one in self._moving:
                effects: dict = {name: one.values.get(name, tree.ZERO) for name in self._state}
                if one.result is not None:
                    effects = {name: tree.Name(name) for name in self._state}
                if self._has_phase:
                    effects[self._phase.name] = self._phase if one.target == one.phase else self._code(one)
                if not self.is_event and not self.is_final:
                    cost = (
                        charge(one.values, one.target) if one.result is None else self._uncounted(one.result) - shared
                    )
                    effects[cost_key(self.cost)] = tidy(cost)
                move = one.path.move(effects)
                yield replace(move, when=self._unless_implied(both([self._in_phase(one), move.when]), playing))

        first = tree.Number(self._phases.index(self._first_phase))
        start = {name: self._start[name] for name in self._state} | (
            {self._phase.name: first} if self._has_phase else {}
        )
        opening = tidy(charge(self._start, self._first_phase) + shared)
        costs = {} if self.is_event or self.is_final or opening == tree.ZERO else {self.cost: opening}
        return written_rules(
            setting, start, self._joined(moves(), playing), until, costs, self._function, self._legend()
        )

    def _joined(self, moves: Iterable[PathMove], playing: list[Expr]) -> Iterator[PathMove]:
        """Yield as one the moves that differ only in their conditions, of which exactly one always holds."""
        alike: dict[Any, list[PathMove]] = {}
        for move in gathered(moves):
            alike.setdefault((move.probability, move.ranges, tuple(move.effects.items())), []).append(move)
        for group in alike.values():
            tests = [move.when for move in group]
            is_whole = len(group) > 1 and not self._setting.is_possible([*playing, *map(negated, tests)])
            if is_whole and not any(map(self._setting.is_possible, combinations(tests, 2))):
                yield replace(group[0], when=tree.TRUE, is_sure=all(move.is_sure for move in group))
            else:
                yield from group

    def _unless_implied(self, condition: Expr, known: list[Expr]) -> Expr:
        """Return the condition without the parts that follow from what is known."""
        if isinstance(condition, tree.Or):
            return either([self._unless_implied(part, known) for part in condition.parts])
        parts = list(condition.parts) if isinstance(condition, tree.And) else [condition]
        for part in list(parts):
            others = [other for other in parts if other != part and _is_total(other)]
            if not self._setting.is_possible([*known, *others, negated(part)]):
                parts.remove(part)
        return both(parts)

    def _legend(self) -> Legend:
        if not self._has_phase or (not self.is_event and len(self._phases) == 1):  # It is 0 in play, and 1 at the end.
            return self._reading.legend(self._state, {})
        ends = [f" with the result {finish}" if self.is_event else "" for finish in self._finishes]
        cases = [*self._situations(), *(f"once the game is over{end}" for end in ends)]
        *others, last = (f"{k} {case}" for k, case in enumerate(cases))
        meaning = f"{', '.join(others)}, and {last}" if others else last
        if len({*cases}) < len(cases):
            meaning = "a number for the stage that the game has reached"
        said = self._reading.legend(self._state, {self._phase.name: meaning})
        if cases[0] == _AT_FIRST and len({self._reading.phases[phase][0] for phase in self._phases}) == 2:
            return said._replace(meanings=said.meanings.replace("rounds so far", "rounds since the opening step"))
        return said

    def _situations(self) -> Iterator[str]:
        """Say of each phase what tells it from the others."""
        heads = [self._reading.phases[phase][0] for phase in self._phases]
        loops = list(dict.fromkeys(filter(None, heads)))
        for loop, facts in zip(heads, self._differences(), strict=True):
            stage = f"in loop {loops.index(loop) + 1} of the game" if loop and len(loops) > 1 else ""
            said = " ".join(filter(None, [stage, f"while {' and '.join(facts.values())}" if facts else ""]))
            yield said or ("during the game" if loop else _AT_FIRST)
