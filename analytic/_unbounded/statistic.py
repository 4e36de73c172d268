"""Put one question, with a value for every integer, to the solver."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy

from analytic._unbounded.high_levels import HighLevels
from analytic._unbounded.levels import SAMPLED_STATES, climb, find_counter, up_to
from analytic._unbounded.long_run import long_run
from analytic._unbounded.moment_problem import START, MomentProblem, RewardedMove, Unsolved
from analytic._unbounded.moments import Solver
from analytic._unbounded.pattern import DEPTH, find_pattern
from analytic._unbounded.surds import tidied
from analytic._unbounded.traced_game import TracedGame
from analytic._unbounded.truncation import Cuts, bounds_by_cuts
from chains import ChainError, Question, Rules
from chains._api.access import Event, conditions_of
from chains._base.deadline import OutOfTime
from chains._base.errors import TooLarge, refuse_unknown
from chains._expressions.meaning import evaluator
from chains._numbers.ratio import Ratio, Scalar

ORDERS = {"probability": 0, "mean": 1, "variance": 2, "std": 2}
MAX_ORDER = 6


@dataclass(frozen=True)
class UnboundedQuestion:
    question: Question

    @cached_property
    def _played(self) -> TracedGame:
        return TracedGame(self.question.rules)

    @cached_property
    def plain(self) -> MomentProblem:
        """The game with no total and no event."""
        played = self._played
        return MomentProblem(
            lambda state: [RewardedMove(target, chance) for target, chance, _ in played.moves(state)], played.is_over
        )

    @cached_property
    def game(self) -> MomentProblem:
        question = self.question
        if question.statistic == "probability":
            return self._ending_in(self.plain, question.event)

        def moves(state: Hashable) -> list[RewardedMove]:
            listed = self._played.moves(state)
            return [
                RewardedMove(target, chance, self._charge(state, target, costs)) for target, chance, costs in listed
            ]

        return self._ending_in(replace(self.plain, moves=moves))

    @cached_property
    def _terms(self) -> list[tuple[str, Any, Scalar]]:
        """The terms of the total, each as its kind, its cost or quantity, and its factor."""
        measure = self.question.measure
        if measure is None:
            return [("steps" if self.question.cost is None else "total", self.question.cost, 1)]
        if any(term.kind in ("highest", "lowest") for term in measure.terms):
            raise ChainError("A record of an unbounded game is a second counter. Ask for the chance of each level.")
        values = self._played.number
        factors = [*(term.factor for term in measure.terms), measure.constant]
        *numbers, constant = (evaluator(f)({name: values(sympy.Symbol(name)) for name in f.names}) for f in factors)
        read = [term.of if term.is_charged else self._quantity(term.of) for term in measure.terms]
        terms = [(term.kind, of, number) for term, of, number in zip(measure.terms, read, numbers, strict=True)]
        return [*terms, ("constant", None, constant)]

    def _charge(self, state: Hashable, target: Hashable, costs: Mapping[str, Scalar]) -> Scalar:
        total: Scalar = 0
        for kind, of, factor in self._terms:
            if kind == "total":
                total += factor * costs.get(of, 0)
            elif kind == "final":
                total += factor * of(target) if self.plain.is_over(target) else 0
            elif kind == ("constant" if state is START else "steps"):
                total += factor
        return total

    def _quantity(self, quantity: Event) -> Callable[[Hashable], Scalar]:
        test = self._played.test(quantity)
        return lambda state: self._played.number(test(state))

    def _ending_in(self, game: MomentProblem, *events: Any) -> MomentProblem:
        tests = [self._played.test(event) for event in (*conditions_of(self.question.rules), *events)]
        return replace(game, event=lambda state: all(test(state) for test in tests)) if tests else game

    @property
    def order(self) -> int:
        statistic, argument = self.question.statistic, self.question.argument
        if statistic == "moment" and argument in range(MAX_ORDER + 1):
            return int(argument)
        if statistic not in ORDERS:
            raise ChainError(
                f"Of an unbounded game, ask for a probability, a mean, a variance, a moment up to {MAX_ORDER} or the "
                "long run. For its first t moves, use Chain.explore(..., horizon=t) or rules.stopped_after(t)."
            )
        return ORDERS[statistic]

    def answer(self, solver: Solver) -> sympy.Expr:
        question, given = self.question, conditions_of(self.question.rules)
        self._refuse_unknown_names()
        if question.statistic == "long_run" and question.measure and not given:
            return tidied(long_run(self.plain, self._quantity(question.measure.terms[0].of), solver))
        if question.statistic == "rate" and not given:
            return tidied(long_run(self.plain, self._next_charge, solver))
        whole, *raw = solver.moments(self.game, self.order)
        if question.statistic == "probability":
            whole, raw = solver.moments(self._ending_in(self.plain), 0)[0] if given else sympy.S.One, [whole]
        if tidied(whole) == 0:
            raise ChainError("The event that the game is conditioned on cannot happen.")
        if not given and any(kind == "final" for kind, *_ in self._terms) and not self._always_ends(solver):
            raise ChainError("The game may go on for ever, and then has no final state. Condition it with `given`.")
        moments = [sympy.S.One, *(moment if moment.is_infinite else moment / whole for moment in raw)]
        if question.statistic not in ("variance", "std"):
            return tidied(moments[-1])
        variance = sympy.oo if moments[2].is_infinite else tidied(moments[2] - moments[1] ** 2)
        return variance if question.statistic == "variance" else sympy.sqrt(variance)

    def _next_charge(self, state: Hashable) -> Scalar:
        """Return the next move's mean charge. With no `until`, the loops of an ending are still played."""
        has_stopped = self._played.lazy.until is not None and self.game.is_over(state)
        return 0 if has_stopped else sum(move.chance * move.charge for move in self.game.moves(state))

    def _always_ends(self, solver: Solver) -> bool:
        return tidied(solver.moments(replace(self.plain, event=lambda _: True), 0)[0]) == 1

    def _refuse_unknown_names(self) -> None:
        """Refuse a misspelt cost or state, or a cost that only an ending's loops charge: each would count for 0."""
        played, is_written = self._played, isinstance(self.question.rules, Rules)
        if is_written and played.lazy.until is not None:  # Rules have refused their unknown names already.
            return
        costs = {of for kind, of, _ in self._terms if kind == "total"}
        named = {meaning for _, meaning in _events(self.question) if isinstance(meaning, str) and not is_written}
        met_costs: set[str] = set()
        listed: set[str] = set()
        in_loops: set[str] = set()
        met_states: set[str] = set()
        for state in self._met():
            if met_costs >= costs and met_states >= named:
                return
            for target, _, amounts in played.moves(state):
                met_costs.update(name for name, amount in amounts.items() if amount)
                listed.update(amounts)
                met_states.update([target] if isinstance(target, str) else ())
                if played.lazy.until is None and played.is_over(target):
                    in_loops.update(name for move in played.moves(target) for name, x in move[2].items() if x)
        if self.question.statistic != "rate" and (endless := sorted(costs & in_loops - met_costs)):
            raise ChainError(
                f"The cost {endless[0]} is charged only in a state that the game never leaves. "
                "Ask for its rate(), or say with `until` where the game ends."
            )
        if not is_written:
            refuse_unknown("cost", sorted(costs), listed | in_loops)
            refuse_unknown("state", sorted(named), met_states)

    def _met(self) -> Iterator[Hashable]:
        """Yield the first states, and then all those up to the level at which nothing new can happen."""
        yield from climb(self.plain, SAMPLED_STATES)
        with suppress(Unsolved):
            pattern = find_pattern(self.plain, find_counter(self.plain), DEPTH)
            yield from up_to(self.plain, pattern.counter, pattern.compared)

    def bounds(self) -> tuple[sympy.Expr, sympy.Expr] | None:
        """Return bounds for a probability, or for a moment of charges that are known never to be negative."""
        if self.question.statistic not in ("probability", "mean", "moment") or conditions_of(self.question.rules):
            return None
        with suppress(OutOfTime, TooLarge, Unsolved):
            if not self.order or self._never_loses():
                return bounds_by_cuts(Cuts(self.game), self.order)
        return None

    def _never_loses(self) -> bool:
        charges = [factor for *_, factor in self._terms]
        if any(kind not in ("steps", "constant") for kind, *_ in self._terms):
            tail = HighLevels.of(self.game, find_counter(self.game))
            charges = [move.charge for state in (START, *tail.states) for move in self.game.row(state)]
        return all(type(charge) is not Ratio and charge >= 0 for charge in charges)


def _events(question: Question) -> list[Event]:
    """Return all that the question reads off a state."""
    terms = question.measure.terms if question.measure else ()
    return list(
        filter(None, [question.event, *conditions_of(question.rules), *(t.of for t in terms if not t.is_charged)])
    )
