"""The rounds of a simulation, as Rules. Only what steers the game is state; a counter in the result is a cost."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from analytic._python_to_rules.algebra import Expr, any_path, both, either, linear, negated, tidy
from analytic._python_to_rules.legend import legend, situation
from analytic._python_to_rules.paths import PathMove, Setting
from analytic._python_to_rules.rounds import Round, Rounds
from analytic._python_to_rules.values import Unreadable
from analytic._python_to_rules.writing import cost_key, gathered, written_rules
from chains import Rules
from chains._expressions import tree


def _is_total(condition: Expr) -> bool:
    """Tell whether a condition has a value in every state."""
    return not any(isinstance(part, tree.Div | tree.Pow | tree.Call) for part in condition.walk())


class SimulationRules:
    """The rules of a simulation. A state from which the function returns with no further draw is an ending.

    A round that draws and then returns leads to a phase of its own: one for a true result, and one for any other.
    If the result is a condition, `event` holds at the endings where it is true. If the last state tells it, it is
    `final`. Otherwise it is the total of `cost`.
    """

    def __init__(self, setting: Setting, reading: Rounds, name: str, as_event: bool) -> None:
        self._setting, self._reading, self._name = setting, reading, name
        rounds = reading.read()
        if all(one.target is not None for one in rounds):
            raise Unreadable("the function never returns")
        self._first_phase, self._start = 0, dict.fromkeys(reading.names.values(), tree.lifted(0))
        first, *others = [one for one in rounds if one.phase == 0]
        if not others and first.target and not first.path.has_drawn and not first.path.conditions:
            self._first_phase, self._start = first.target, self._start | first.values
            rounds.remove(first)
        self._exits = [one for one in rounds if one.target is None and not one.path.has_drawn]
        self._moving = [one for one in rounds if one.target is not None or one.path.has_drawn]
        self._results = [one.result for one in rounds if one.result is not None]
        self.is_event = as_event and all(isinstance(result, tree.Truth) for result in self._results)
        self._weights: dict[str, Expr] = {}
        self._state = self._steering(rounds)
        self.cost = next(iter(self._weights)) if list(self._weights.values()) == [tree.ONE] else "result"
        self._phases = sorted({one.phase for one in rounds})
        self._finishes = list(dict.fromkeys(self._finish(one) for one in self._moving if one.target is None))
        self._phase = tree.Name(setting.fresh("phase" if len(self._phases) > 1 else "over", self._indices()))
        self._has_phase = len(self._phases) > 1 or bool(self._finishes) or not self._state
        self.is_final = not (self.is_event or self._weights or self._finishes)

    def final(self) -> Expr:
        """Return the result as a function of the last state."""
        results = {self._uncounted(one.result): None for one in self._exits if one.result is not None}
        *others, value = results
        ended = self._ends(self._exits, [])
        for other in reversed(others):
            exits = [one for one in self._exits if one.result is not None and self._uncounted(one.result) == other]
            value = tree.If(self._unless_implied(self._ends(exits, []), [ended]), other, value)
        return value

    def _indices(self) -> set[str]:
        return {name for one in self._moving for name in one.path.indices}

    def _steering(self, rounds: list[Round]) -> list[str]:
        """Return the variables of the state. The others that reach the result get their `_weights`."""
        names = list(self._start)
        state = {name for one in rounds for name in one.path.inputs() if name in names}
        updates = [one.values for one in self._moving if one.target is not None]
        while True:
            sources = {source for values in updates for name in state for source in values.get(name, tree.ZERO).names}
            counted = {name for result in self._results for name in result.names if name in names} - state
            weights = {name: self._weight(name, rounds, state) for name in sorted(counted)}
            added = {source for values in updates for name in counted for source in values.get(name, tree.ZERO).names}
            more = {*sources, *(added - counted), *(name for name in counted if weights[name] is None)}
            if more.intersection(names) <= state:
                self._weights = {name: weight for name, weight in weights.items() if weight is not None}
                return [name for name in names if name in state]
            state |= more.intersection(names)

    def _weight(self, name: str, rounds: list[Round], state: set[str]) -> Expr | None:
        """Return a counter's one factor in every result, if rounds only add to it what depends on no other counter."""
        counters = self._start.keys() - state
        later = [one for one in rounds if one.phase]  # at the call, nothing has been counted
        for values in (one.values for one in later if one.target is not None):
            form = linear(values.get(name, tree.ZERO), name)
            if not form or form[0] != tree.ONE or not form[1].names.isdisjoint(counters):
                return None
        slopes = {
            form[0] if form else None for form in (linear(one.result, name) for one in later if one.result is not None)
        }
        slope = slopes.pop() if slopes else None
        is_fixed = slope is not None and slope.names <= {*self._setting.integers, *self._setting.reals}
        return slope if is_fixed and not slopes else None

    def _finish(self, one: Round) -> bool:
        return self.is_event and one.result == tree.TRUE

    def _code(self, one: Round) -> Expr:
        if one.target is None:
            return tree.Number(len(self._phases) + self._finishes.index(self._finish(one)))
        if one.target not in self._phases:
            raise Unreadable("every way on from one of its loops raises an error")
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
        return tidy(number.substituted(dict.fromkeys(self._weights, tree.ZERO)))

    def rules(self) -> Rules:
        setting, until = self._setting, self._ends(self._exits, self._finishes)
        playing = [negated(until), self._phase >= 0, self._phase < len(self._phases)]
        finals = [self._uncounted(one.result) for one in self._exits if one.result is not None]
        # What every ending adds to the result is charged at the start.
        shared = finals[0] if len(set(finals)) == 1 and finals[0].names.isdisjoint(self._start) else tree.ZERO

        def charge(values: dict[str, Expr], phase: Expr) -> Expr:
            """Return the charge for these values of the counters, and for the result if the game ends here."""
            terms = [weight * self._uncounted(values.get(name, tree.ZERO)) for name, weight in self._weights.items()]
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
                    effects[self._phase.name] = self._code(one)
                if not self.is_event and not self.is_final:
                    cost = (
                        charge(one.values, self._code(one))
                        if one.result is None
                        else self._uncounted(one.result) - shared
                    )
                    effects[cost_key(self.cost)] = tidy(cost)
                move = one.path.move(effects)
                yield replace(move, when=self._unless_implied(both([self._in_phase(one), move.when]), playing))

        first = tree.Number(self._phases.index(self._first_phase))
        start = {name: self._start[name] for name in self._state} | (
            {self._phase.name: first} if self._has_phase else {}
        )
        opening = tidy(charge(self._start, first) + shared)
        costs = {} if self.is_event or self.is_final or opening == tree.ZERO else {self.cost: opening}
        return written_rules(setting, start, self._joined(moves(), playing), until, costs, self._name, self._legend())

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

    def _legend(self) -> str:
        meanings = {name: meaning for name, meaning in self._reading.meanings.items() if name in self._state}
        if self._has_phase and (self.is_event or len(self._phases) + len(self._finishes) > 2):  # else it is plain
            cases = [*self._situations()]
            ends = [f" with the result {finish}" if self.is_event else "" for finish in self._finishes]
            cases += [f"once the game is over{end}" for end in ends]
            meanings[self._phase.name] = ", ".join(f"{k} {case}" for k, case in enumerate(cases))
        return legend(self._reading.reasons, meanings)

    def _situations(self) -> Iterator[str]:
        """Say of each phase what tells it from the others."""
        phases = [self._reading.phases[phase] for phase in self._phases]
        loops = list(dict.fromkeys(loop for loop, _ in phases if loop))
        for loop, variables in phases:
            others = [situation(other) for at, other in phases if at is loop]
            facts = " and ".join(fact for fact in situation(variables) if not all(fact in other for other in others))
            stage = f"in stage {loops.index(loop) + 1} of the game" if loop and len(loops) > 1 else ""
            yield " ".join(filter(None, [stage, facts and f"while {facts}"])) or (
                "during the game" if loop else "at the start"
            )
