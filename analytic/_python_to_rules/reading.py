"""A function of the sizes, as `derive` takes it, read into a question about Rules."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from types import FunctionType
from typing import Any

import sympy

import chains
from analytic._python_to_rules.algebra import Expr, both, constant, either
from analytic._python_to_rules.calls import is_readable
from analytic._python_to_rules.containers import AtLeast, Member, Ranked
from analytic._python_to_rules.expressions import Failure, described
from analytic._python_to_rules.findings import Again
from analytic._python_to_rules.library import CollectionReader
from analytic._python_to_rules.number_types import NumberType, Typed
from analytic._python_to_rules.paths import Setting
from analytic._python_to_rules.rounds import Rounds
from analytic._python_to_rules.simulation import SimulationRules
from analytic._python_to_rules.step import StepReading
from analytic._python_to_rules.values import Unreadable
from analytic._quantity.arguments import called, real_arguments
from analytic._quantity.domain import Domain, Point
from analytic._quantity.evidence import same
from analytic._quantity.family import Family
from analytic._quantity.landmarks import Landmarks
from analytic._quantity.where import argument_names
from analytic._verify.distant import rung, stages
from chains import Chain, ChainError, Question, Rules, RulesTotal
from chains._api.access import STATISTICS
from chains._base.deadline import OutOfTime, time_limit
from chains._base.errors import TooLarge
from chains._expressions import tree
from chains._expressions.from_sympy import as_tree
from chains._expressions.reading import read_condition_tree
from chains._expressions.spelling import text_of
from chains._expressions.to_sympy import as_sympy
from chains._numbers.convert import to_scalar, to_sympy
from chains._scripts.one_trial import one_trial

COMPARED_POINTS, COMPARING_SECONDS = 6, 10.0
DISTANT_SECONDS = 3.0
"""The processor time for comparing a function with its rules around the numbers that either mentions."""


class Uncompared(ChainError):
    """A function was read as the rules of this `question`, but could not be compared with them."""

    question: Question


@dataclass(frozen=True)
class _Game:
    rules: Rules
    reading: StepReading


@dataclass(frozen=True)
class _Simulation:
    """What `exactly` gives. It is read once it is known what is asked, and of which part."""

    play: Any
    args: list[Any]
    named: dict[str, Any]
    part: Any = None


@dataclass(frozen=True)
class _Study:
    """What `estimates` gives, or its one estimate, which is the mean of a `trial`."""

    trial: _Simulation


class _Reader(CollectionReader):
    def invoke(self, function: Any, args: list[Any], named: dict[str, Any], name: str) -> Any:
        if function is chains.exactly and args and is_readable(args[0]) and not self.may_draw:
            return _Simulation(args[0], args[1:], named)
        if function is chains.estimates and args and isinstance(args[0], FunctionType) and not self.may_draw:
            return _Study(_Simulation(one_trial(args[0]), args[1:], named))
        if isinstance(function, Rules):
            raise ChainError(f"`{name}` is Rules already. Ask them directly, as in prove({name}.steps().mean())")
        if getattr(function, "__func__", None) is vars(Chain)["explore"].__func__:
            given = dict(zip(("start", "step"), args, strict=False)) | named
            if unknown := given.keys() - {"start", "step", "until", "weights", "max_states", "opening_costs"}:
                raise Unreadable(f"`{min(unknown)}` is not understood here")
            reading, weights = StepReading(self, given.get("step")), self.holds(given.get("weights"))
            return _Game(
                reading.rules(given.get("start"), given.get("until"), weights, given.get("opening_costs")), reading
            )
        return super().invoke(function, args, named, name)

    def number(self, value: Any) -> Expr:
        if isinstance(value, Question | RulesTotal | _Simulation | _Study):
            raise Unreadable("an answer is computed with. Prove the answer itself, and compute with its formula")
        return super().number(value)

    def item(self, owner: Any, index: Any) -> Any:
        if isinstance(owner, _Study):
            return owner
        if isinstance(owner, _Simulation) and owner.part is None:
            return replace(owner, part=index)
        return super().item(owner, index)

    def attribute(self, owner: Any, name: str) -> Any:
        return owner if isinstance(owner, _Study) and name == "value" else super().attribute(owner, name)

    def method(self, owner: Any, name: str, args: list[Any], named: dict[str, Any]) -> Any:
        args = [*args, *named.values()] if isinstance(owner, _Game | _Simulation | RulesTotal) else args
        match owner, name, args:
            case _Game(rules), "steps", []:
                return rules.steps()
            case _Game(rules), "pmf" | "cdf", [value]:
                return getattr(rules, name)(self._fixed(value))
            case _Game(rules), "total", [str(cost)]:
                return rules.total(cost)
            case _Game(rules, reading), "probability", [event]:
                return rules.probability(text_of(reading.event(event)))
            case _Game(rules, reading), "final", [] | [_]:
                return rules.final(text_of(reading.measure(*args)))
            case _Game(rules, reading), "long_run", [function]:
                return rules.long_run(text_of(reading.measure(function)))
            case _Game(rules, reading), "return_time", [] | [_] if rules is reading.whole:
                return reading.returning(*args).steps()
            case _Game(rules, reading), "given", [event]:
                return _Game(rules.given(text_of(reading.event(event))), reading)
            case RulesTotal(), _, _ if name in STATISTICS and STATISTICS[name].is_summary:
                return getattr(owner, name)(*map(self._fixed, args))
            case _Simulation(), "pmf", [value]:
                return self._asked(owner, lambda result: self.equal(result, value), "mean", [])
            case _Simulation(), "cdf", [value]:
                return self._asked(owner, lambda result: self.related("<=", result, value), "mean", [])
            case _Simulation(), _, _ if name in STATISTICS and STATISTICS[name].is_summary:
                return self._asked(owner, lambda result: result, name, args)
            case _Game() | _Simulation() | RulesTotal(), _, _:
                raise Unreadable(f"`.{name}` is not among the questions that can be read")
        return super().method(owner, name, args, named)

    def _fixed(self, value: Any) -> sympy.Expr:
        number = constant(self.number(value))
        if number is None and not self.is_fixed(value):
            raise Unreadable("the argument of this question must be a number, or whole and computed from the sizes")
        return as_sympy(value) if number is None else to_sympy(number)

    def _asked(
        self, simulation: _Simulation, measure: Callable[[Any], Any], statistic: str, args: list[Any]
    ) -> Question:
        def outcome(result: Any) -> Expr:
            value = measure(result if simulation.part is None else self.item(result, simulation.part))
            if value is None:  # It has no mean, so a proof must show that the game never ends so.
                raise Failure
            if isinstance(value, Typed | AtLeast | Member | Ranked):
                return self.number(value)
            if not isinstance(value, Expr):
                raise Unreadable(f"the result is {described(value)}, and not a number")
            return tree.Truth(self.holds(value)) if tree.is_condition(value) else value

        asked_at = self.place
        closure, scope = self.entered(simulation.play, simulation.args, simulation.named)
        reading = SimulationRules(self.setting, Rounds(self, closure, scope, outcome), closure, statistic == "mean")
        self.place = scope.name, closure.node.lineno
        rules, self.place = reading.rules(), asked_at
        if reading.is_event:
            return rules.probability(text_of(reading.event()))
        total = rules.final(text_of(reading.final())) if reading.is_final else rules.total(reading.cost)
        return getattr(total, statistic)(*map(self._fixed, args))

    def _argument(self, name: str) -> Expr | Typed:
        return tree.Name(name) if name in self.setting.integers else Typed(tree.Name(name), NumberType.FRACTION)

    def question(self, function: FunctionType) -> Question:
        def answer() -> Any:
            result = self.apply(function, [], {name: self._argument(name) for name in argument_names(function)})
            self.check_unchanged()
            if self.path.conditions:
                raise Unreadable(
                    f"the game is built one way if {text_of(self.path.conditions[0])}, and another way if not. "
                    "Prove each case with its own `where`"
                )
            result = result.trial if isinstance(result, _Study) else result
            result = result.rules.steps() if isinstance(result, _Game) else result
            return self.method(result, "mean", [], {}) if isinstance(result, RulesTotal | _Simulation) else result

        is_last_try = False
        while True:
            self.setting.taken, self.variables, self.reasons = set(), {}, {}
            try:
                with suppress(Again), closing(self.each_path(answer)) as paths:
                    return self._only_question(result for _, result in paths)
            except Unreadable:
                if not self.findings.short_lists or is_last_try:
                    raise
                self.findings, is_last_try = self.findings.by_entries(), True

    def _only_question(self, results: Iterator[Any]) -> Question:
        for result in results:
            if isinstance(result, Failure):
                raise Unreadable("it raises an error for some sizes. Leave those out with `where`")
            if self.findings.pool and not self.findings.is_settled:
                raise Unreadable("a collection holds values that are not drawn evenly from one fixed range")
            if isinstance(result, Question):
                return result
        raise Unreadable("its value is not one question about one game, such as game(n).steps().mean()")

    def condition_of(self, test: FunctionType, names: list[str]) -> Expr:
        wanted = argument_names(test)
        args = [self._argument(name) for name in (wanted if set(wanted) <= set(names) else names)]
        found = self.each_path(lambda: self.condition(self.apply(test, args, {})))
        return either(both([*path.conditions, holds]) for path, holds in found if not isinstance(holds, Failure))


def read_question(function: Any, where: Any) -> Question:
    """Return the question that the function answers, checked against its own values."""
    return read_with_legend(function, where)[0]


def read_with_legend(function: Any, where: Any) -> tuple[Question, str]:
    """Return the question that the function answers, and what the variables of its rules are."""
    problem, names, reals = "", argument_names(function), real_arguments(function, where)
    # The range of a probability is the one that `derive` gives it.
    domain = Family.of(function, where).domain if reals else None
    odds = [part for part in sympy.And.make_args(domain.condition) if part.has(*domain.reals)] if domain else []
    for literal in (False, True):
        reader = _Reader(Setting(tuple(name for name in names if name not in reals), tree.TRUE, literal, [*reals]))
        try:
            reader.setting.assume = _range(reader, where, names, sympy.And(*odds))
            question = reader.question(function)
        except (Unreadable, ChainError) as error:
            name, line = reader.place
            raise ChainError(
                f"In {name}, line {line}: {str(error).rstrip('.')}. A proof needs the function as Rules, "
                "so write those by hand, or let `derive` verify a formula."
            ) from None
        if not (problem := _difference(function, question)):
            return question, reader.setting.legend
    raise ChainError(f"The rules that were read do not agree with the function, so nothing is proved. {problem}")


def read_where(test: FunctionType, integers: list[str], reals: list[str]) -> Expr:
    """Return the condition that a function of these parameters tests."""
    try:
        reader = _Reader(Setting(tuple(integers), tree.TRUE, False, [*reals]))
        return reader.condition_of(test, [*integers, *reals])
    except (Unreadable, Again) as error:
        raise ChainError(
            f'where: {str(error).rstrip(".") or "it uses a collection"}. Give it as text, such as "n >= 2".'
        ) from None


def _range(reader: _Reader, where: Any, arguments: list[str], odds: sympy.Basic) -> Expr:
    """Return the range of the parameters. As for `derive`, a size that nothing bounds from below starts at 1."""
    if where is None:
        stated = tree.all_of(())
    elif isinstance(where, FunctionType):
        stated = reader.condition_of(where, arguments)
    else:
        # A word that is no size, connective or function is a symbol of the game.
        words = set(re.findall(r"[^\W\d]\w*\b(?!\s*\()", str(where))) - {"and", "or", "not", "if", "else", "mod"}
        stated = read_condition_tree(where, {*arguments, *words})
    integers = reader.setting.integers
    reader.setting.reals += sorted(stated.names.difference(arguments))
    sizes, reals = ([*map(sympy.Symbol, names)] for names in (integers, reader.setting.reals))
    return as_tree(Domain.of(sizes, reals, as_sympy(stated) & odds, None).condition)


def _difference(function: FunctionType, question: Question) -> str:
    """Say where the function and the rules are first seen to differ, or nothing."""
    read = Family.of(question, seconds=COMPARING_SECONDS)
    domain, names = read.domain, argument_names(function)

    def own_value(*point: int, **reals: Any) -> Any:
        given = dict(zip(domain.names, point, strict=True)) | reals
        return called(function, {name: given.get(name, sympy.Symbol(name)) for name in names})

    def mismatch(point: Point, own: Any, theirs: Any) -> str:
        values = [value if isinstance(value, sympy.Basic) else to_sympy(to_scalar(value)) for value in (own, theirs)]
        return "" if same(*values) else f"At {domain.label(point)} it gives {values[0]}, and they give {values[1]}."

    own = Family(own_value, domain, COMPARING_SECONDS, takes_reals=True)
    points = own.fetch(list(islice(domain.points(), COMPARED_POINTS * max(len(domain.names), 1))))
    if not points:
        raise _uncompared(question, own)
    # Far out, a solve with a symbol costs much more than one with a number.
    typical = {name: value for name, value in domain.typical_reals.items() if name in names}
    try:
        if not (points := read.fetch(points)):
            return "No size is small enough to compare them."
        for point in points:
            if own.known[point] != read.known[point]:
                return mismatch(point, own.known[point], read.known[point])
        with suppress(OutOfTime, TooLarge), time_limit(DISTANT_SECONDS):
            for point in _around_constants(function, read, max(map(domain.size, points))):
                if problem := mismatch(
                    point, *(side.solve_aside(point, typical, math.inf).value for side in (own, read))
                ):
                    return problem
    except ChainError as error:
        return str(error)
    return ""


def _around_constants(function: FunctionType, read: Family, reached: int) -> Iterator[Point]:
    """Yield, in order of size, the points around each number that the function or its rules mention."""
    ahead = stages(read.domain, (Landmarks.of(function) | read.landmarks).sizes(), reached) if read.domain.names else []
    last = max((stage.size for stage in ahead if stage.landmark is not None), default=0)
    for stage in ahead:
        if stage.size <= last:
            yield from stage.points or rung(read.domain, stage.size)


def _uncompared(question: Question, own: Family) -> ChainError:
    error = Uncompared(
        f"The function was read as Rules, but cannot be compared with them, since {own.limit}. The game may have no "
        "bound. Look at this error's `question.rules`. If they are your game, give its `question` to `prove`."
    )
    error.question = question
    return error
