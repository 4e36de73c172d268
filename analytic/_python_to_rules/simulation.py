"""The rounds of a simulation, as Rules. Only what steers the game is state; a counter in the result is a cost."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from analytic._python_to_rules.algebra import Expr, any_path, both, either, linear, negated, tidy
from analytic._python_to_rules.paths import PathMove, Setting
from analytic._python_to_rules.rounds import Round, Rounds
from analytic._python_to_rules.values import Unreadable
from analytic._python_to_rules.writing import cost_key, written_rules
from chains import Rules
from chains._expressions import tree


class SimulationRules:
    """The rules of a simulation. A state from which the function returns with no further draw is an ending.

    A round that draws and then returns leads to a phase of its own: one for a true result, and one for any other.
    If the result is a condition, `event` holds at the endings where it is true. Otherwise it is the total of `cost`.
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
        return either([any_path([*playing, self._in_phase(one), *one.path.conditions] for one in exits), *over])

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
                if not self.is_event:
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
        costs = {} if self.is_event or opening == tree.ZERO else {self.cost: opening}
        return written_rules(setting, start, moves(), until, costs, self._description())

    def _unless_implied(self, condition: Expr, known: list[Expr]) -> Expr:
        """Return the condition without the parts that follow from what is known."""
        parts = condition.parts if isinstance(condition, tree.And) else (condition,)
        return both(part for part in parts if self._setting.is_possible([*known, negated(part)]))

    def _description(self) -> str:
        text = f"These rules were read from the Python function {self._name}."
        if not self._has_phase:
            return text
        loops = [self._reading.phases[phase][0] for phase in self._phases]
        cases = [f"at the loop in line {loop.lineno}" if loop else "at the call" for loop in loops]
        cases += ["once it has returned" + (f" {finish}" if self.is_event else "") for finish in self._finishes]
        return f"{text} Here {self._phase.name} is {', '.join(f'{k} {case}' for k, case in enumerate(cases))}."
