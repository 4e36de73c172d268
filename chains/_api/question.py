"""Puzzles, their totals, and the questions whose exact answers are functions of the parameters."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, Self, TypeVar

import sympy

from chains._api.chain import Chain
from chains._api.statistics import STATISTICS, BasicStatistics, Statistics, StepDistribution
from chains._api.total import Total
from chains._base.errors import ChainError, place, refuse_unknown
from chains._documents.blocks import Line, joined
from chains._documents.document import Displayed, Document
from chains._documents.plain import line_text
from chains._documents.values import maths
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import evaluator
from chains._expressions.parameters import by_name
from chains._expressions.parser import read_scalar
from chains._expressions.reading import read_number_tree
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ZERO, Expr
from chains._model.unreached import among_sizes
from chains._numbers.convert import to_sympy
from chains._rules.measure import Event, Measure, Term
from chains._totals.reward import Kind


class Puzzle(ABC):
    """A puzzle is a family of games, of which questions are asked."""

    _given: tuple[Event, ...] = ()

    @property
    @abstractmethod
    def parameters(self) -> Mapping[str, str]:
        """Return each parameter's name, with "integer" or "real"."""

    @abstractmethod
    def subs(self, **values: Any) -> Self: ...

    @abstractmethod
    def _event(self, event: Any) -> Event: ...

    def _event_at(self, event: Event, values: Mapping[str, Any]) -> Event:
        """Return the event after `subs`."""
        return event

    def _quantity(self, f: Any) -> Event:
        """Return a number or an event that is read off a state, in the form of an event."""
        return self._event(f)

    def _shown(self, event: Event) -> Line:
        return event.name or "the given event"

    def _horizon_phrase(self) -> Line:
        return ()

    def _with_symbol(self, name: str) -> Self:
        """Return the puzzle with this name as a real parameter, if it has to know of the name."""
        return self

    def _reduced(self, question: Question[Self], answer: Expr | None) -> Question[Self]:
        """Return the question in the form that `Question._reduced` describes, if these rules can be rewritten."""
        return question

    def _expression(self, given: Any) -> Expr:
        """Read a number, or an expression in the parameters."""
        name = str(given) if isinstance(given, str | sympy.Symbol) else ""
        try:
            return read_number_tree(given, self.parameters)
        except ChainError as error:
            if not name.isidentifier():
                raise
            advice = f'Add it to the parameters, or ask rules.declaring({name}="integer").'
            raise ChainError(f"{str(error).rstrip('.')}. {advice}") from None

    def _swaps(self, values: Mapping[str, Any]) -> dict[str, Expr]:
        refuse_unknown("parameter", values, self.parameters)
        with place("subs"):
            return {name: read_number_tree(v, self.parameters.keys() - values.keys()) for name, v in values.items()}

    def steps(self) -> PuzzleTotal[Self]:
        """Return the number of moves, of which to ask `mean()`, `variance()` and so on."""
        return PuzzleTotal(self, None)

    def total(self, cost: str) -> PuzzleTotal[Self]:
        """Return the sum of the named `cost`."""
        return PuzzleTotal(self, cost)

    def probability(self, event: Any) -> Question[Self]:
        """Return the probability of ending in an `event`: a name from `events`, or a condition."""
        return Question(self, "probability", event=self._event(event))

    def final(self, f: Any) -> PuzzleTotal[Self]:
        """Return the value of `f` in the last state. `f` is a function of the state, or an event that counts 1."""
        return PuzzleTotal(self, None, self._observed("final", f))

    def long_run(self, f: Any) -> Question[Self]:
        """Return the long-run average of `f`, which is as for `final`. For an event, its share of the time."""
        return Question(self, "long_run", measure=self._observed("final", f))

    def _observed(self, kind: Kind, f: Any) -> Measure:
        return Measure((Term(kind, self._quantity(f)),))


class FinitePuzzle(Puzzle, StepDistribution["Question[Any]"]):
    """A puzzle that has a finite chain at each size: Rules, or a Python function that builds chains."""

    @abstractmethod
    def _played(self, values: Sequence[Any], named: Mapping[str, Any]) -> tuple[Chain, Callable[[Event], Any]]:
        """Return the chain at these parameters, and how to put an event to that chain."""

    def __call__(self, /, *values: Any, **parameters: Any) -> Chain:
        """Return the chain at these values."""
        return self._played(values, parameters)[0]

    def highest(self, f: Any) -> RulesTotal[Self]:
        """Return the greatest value of `f` among the states met. `f` is as for `final`."""
        return RulesTotal(self, None, self._observed("highest", f))

    def lowest(self, f: Any) -> RulesTotal[Self]:
        """Return the least value of `f` among the states met. `f` is as for `final`."""
        return RulesTotal(self, None, self._observed("lowest", f))

    def steps(self) -> RulesTotal[Self]:
        """Return the number of moves, of which to ask `mean()`, `variance()` and so on."""
        return RulesTotal(self, None)

    def total(self, cost: str) -> RulesTotal[Self]:
        """Return the sum of the named `cost`."""
        return RulesTotal(self, cost)

    def final(self, f: Any) -> RulesTotal[Self]:
        """Return the value of `f` in the last state.

        Args:
            f: An expression such as "y - x", or an event, which counts 1 where it holds.

        >>> from chains import Rules
        >>> spin = Rules(start={"x": 0}, weights=True, moves=[{"to": {"x": x}, "probability": 1} for x in range(3)])
        >>> twice = spin.stopped_after(2)
        >>> twice.final("x").mean()(), twice.highest("x").mean()(), spin.long_run("x > 0")()
        (1, 13/9, 2/3)
        """
        return RulesTotal(self, None, self._observed("final", f))


Asked = TypeVar("Asked", bound=Puzzle)
Finite = TypeVar("Finite", bound=FinitePuzzle)


@dataclass(frozen=True, repr=False)
class Question(Displayed, Generic[Asked]):
    """An exact answer as a function of the parameters, to call or to hand to `derive`, `check` or `prove`.

    >>> from chains import Rules
    >>> coin = Rules(
    ...     parameters={"p": "real"}, assume="0 < p < 1", start={"heads": 0}, until="heads == 1",
    ...     moves=[{"to": {"heads": 1}, "probability": "p"}, {"probability": "1 - p"}],
    ... )
    >>> question = coin.steps().mean()
    >>> question(), question(p=0.25)
    (1/p, 4)
    """

    rules: Asked
    statistic: str
    cost: str | None = None
    argument: Any = None
    event: Event | None = None
    measure: Measure | None = None
    _original: Question[Asked] | None = None
    """The question as it was asked, if this one is a rewriting of it."""

    def __call__(self, /, *values: Any, **parameters: Any) -> sympy.Expr:
        if not isinstance(rules := self.rules, FinitePuzzle):
            raise ChainError(
                "An unbounded game has no finite chain to solve. Hand the question to analytic.derive, as in "
                "derive(game.probability(0)); for its first t moves, use Chain.explore(..., horizon=t)."
            )
        if event := self.event:
            given = by_name(rules.parameters, values, parameters)
            return among_sizes(lambda at: _Instance(rules, (), at).probability(event), given)
        game = _Instance(rules, values, parameters)
        if self.statistic == "long_run" and self.measure:
            return game.chain.long_run(game.test(self.measure.terms[0].of))
        answer = getattr(game.total(self.measure or Measure.of_cost(self.cost)), self.statistic)
        if self.argument is None:
            return answer()
        return answer(game.value(as_tree(self.argument)) if self._is_open else self.argument)

    @property
    def _is_open(self) -> bool:
        """Tell whether the argument names parameters."""
        symbols = self.argument.free_symbols if isinstance(self.argument, sympy.Basic) else ()
        return any(symbol.name in self.rules.parameters for symbol in symbols)

    def subs(self, **values: Any) -> Question[Asked]:
        """Return the question with some parameters replaced, by numbers or by expressions in the others."""
        rules, event_at = self.rules.subs(**values), partial(self.rules._event_at, values=values)
        measure = self.measure and self.measure.substituted(self.rules._swaps(values), event_at)
        argument = self.argument
        if self._is_open:
            argument = as_sympy(as_tree(argument).substituted(self.rules._swaps(values)))
        return replace(self, rules=rules, argument=argument, event=self.event and event_at(self.event), measure=measure)

    @property
    def _needs_answer(self) -> bool:
        """Tell whether `_reduced` has to be given the answer, which a proof must then reach exactly."""
        plain = getattr(self.rules, "_inert", None)
        return STATISTICS[self.statistic].tests_answer and plain is not None and plain.until is None

    def _reduced(self, answer: Expr | None = None) -> Question[Asked]:
        """Return the question as a statistic of one cost or the probability of an ending, of rewritten rules."""
        return self.rules._reduced(self, answer)

    def _phrase(self) -> Line:
        """Return what is asked, as a noun phrase."""
        if self._original is not None:
            return self._original._phrase()
        rules, measure = self.rules, self.measure or Measure.of_cost(self.cost)
        total = rules._shown(measure.terms[0].of) if self.statistic == "long_run" else measure.phrase(rules._shown)
        argument = maths(self.argument) if self._is_open else str(self.argument)
        parts = {"{total}": total, "{argument}": rules._shown(self.event) if self.event else argument}
        asked = [parts.get(piece, piece) for piece in re.split(r"(\{\w+\})", STATISTICS[self.statistic].phrase)]
        given = joined([rules._shown(event) for event in rules._given], " and ")
        return *asked, rules._horizon_phrase(), (", given that the game ends with ", given) if given else ()

    def _document(self) -> Document:
        names = ", ".join(self.rules.parameters)
        return Document([("Question: ", self._phrase(), f", as a function of {names}." if names else ".")])


class _Instance:
    """A puzzle at some values of its parameters."""

    def __init__(self, rules: FinitePuzzle, values: Sequence[Any], named: Mapping[str, Any]) -> None:
        self._rules, self._values, self._named = rules, values, named
        self.chain, self.test = rules._played(values, named)

    def value(self, expr: Expr) -> sympy.Expr:
        """Return the expression's value here. A real parameter that was left out stays a symbol."""
        given = by_name(self._rules.parameters, self._values, self._named)
        values = {name: read_scalar(given.get(name, sympy.Symbol(name))) for name in expr.names}
        return to_sympy(evaluator(expr)(values))

    def probability(self, event: Event) -> sympy.Expr:
        return self.chain.probability(self.test(event))

    def total(self, measure: Measure) -> Total[Chain]:
        if measure.lone:
            return self._part(measure.lone)
        return sum((self._part(term) * self.value(term.factor) for term in measure.terms), self.value(measure.constant))

    def _part(self, term: Term) -> Total[Chain]:
        if term.kind == "steps":
            return self.chain.steps()
        if term.kind == "total":
            return self.chain.total(term.of)
        return self.chain._observed(term.kind, self.test(term.of), line_text(self._rules._shown(term.of)))


@dataclass(frozen=True, repr=False)
class PuzzleTotal(Displayed, BasicStatistics[Question[Asked]]):
    """A total of any puzzle. Each statistic gives a Question. An unbounded game has no others than these."""

    rules: Asked
    cost: str | None
    measure: Measure | None = None

    __array_ufunc__ = None  # so that a numpy number times a total is a total

    @property
    def _counted(self) -> Measure:
        return self.measure or Measure.of_cost(self.cost)

    def __add__(self, other: Any) -> Self:
        if isinstance(other, PuzzleTotal) and other.rules is not self.rules:
            raise ChainError(
                "Only totals of the same rules can be added. Keep the rules in a variable and ask it for both."
            )
        added = other._counted if isinstance(other, PuzzleTotal) else Measure((), self._operand(other))
        return replace(self, cost=None, measure=self._counted.plus(added))

    def __mul__(self, factor: Any) -> Self:
        return replace(self, cost=None, measure=self._counted.times(self._operand(factor)))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Self:
        return self * -1

    def __sub__(self, other: Any) -> Self:
        return self + (-other if isinstance(other, PuzzleTotal) else -self._operand(other))

    def __rsub__(self, other: Any) -> Self:
        return -self + other

    def __truediv__(self, divisor: Any) -> Self:
        if (number := self._operand(divisor)) == ZERO:
            raise ChainError("A total cannot be divided by zero.")
        return self * (1 / number)

    def _operand(self, value: Any) -> Expr:
        if isinstance(value, PuzzleTotal):
            raise ChainError("Totals can be added, subtracted and scaled, but not multiplied or divided by each other.")
        return value if isinstance(value, Expr) else self.rules._expression(value)

    def _answer(self, compute: Callable[..., sympy.Expr], *argument: Any) -> Question[Asked]:
        return self._asked(compute.__name__, *argument)

    def _asked(self, statistic: str, argument: Any = None) -> Question[Asked]:
        if isinstance(argument, str) or (isinstance(argument, sympy.Basic) and argument.free_symbols):
            argument = as_sympy(self.rules._expression(argument))
            argument = int(argument) if argument.is_Integer else argument
        return Question(self.rules, statistic, self.cost, argument, measure=self.measure)

    def _document(self) -> Document:
        name = "steps" if self.cost is None else self.cost
        what = self.measure.phrase(self.rules._shown) if self.measure else f"total {name}"
        third = "median" if isinstance(self, Statistics) else "std"
        return Document([("The ", what, f" under these rules. Ask for its mean(), variance() or {third}().")])


class RulesTotal(PuzzleTotal[Finite], Statistics[Question[Finite]]):
    """A total of some rules. It has the statistics of a chain's Total, and each gives a Question.

    Totals of the same rules can be added and subtracted, and scaled by numbers or expressions in the parameters.

    >>> from chains import Rules
    >>> flips = Rules(start={"k": 0}, until="k == 1", moves=[{"to": {"k": k}, "probability": 0.5} for k in (0, 1)])
    >>> flips.steps().variance()(), flips.steps().cdf(2)()
    (2, 3/4)
    """

    def __call__(self, /, *values: Any, **parameters: Any) -> Total[Chain]:
        """Return the Total of the chain at these values."""
        return _Instance(self.rules, values, parameters).total(self._counted)

    def pgf(self, z: Any = "z") -> Question[Finite]:
        """Return the question of E[z**total]. A new name `z` becomes a real parameter, above 0 and at most 1."""
        name = str(z) if isinstance(z, str | sympy.Symbol) else ""
        if not name.isidentifier() or name in self.rules.parameters:
            return self._asked("pgf", z)
        return Question(self.rules._with_symbol(name), "pgf", self.cost, sympy.Symbol(name), measure=self.measure)
