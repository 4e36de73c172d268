"""The exact values of a quantity, fetched lazily and within a time budget."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from analytic._quantity.arguments import called, real_arguments
from analytic._quantity.domain import Domain, Point
from analytic._quantity.kinds import Answer, ClosedForm, is_function, is_of_unbounded, is_terms, read_quantity, value_of
from analytic._quantity.landmarks import Landmarks
from analytic._quantity.solves import Solved, awaited, submit, timed
from analytic._quantity.where import argument_names
from chains import ChainError, Question, Rules
from chains._api.access import sympy_rules_of
from chains._base.deadline import OutOfTime, now
from chains._base.errors import TooLarge, place
from chains._base.progress import Progress
from chains._documents.names import quoted
from chains._expressions.parser import read_scalar
from chains._model.model import Model
from chains._model.watch import watching_models
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.floats import recover
from chains._numbers.ratio import Ratio, Scalar, symbols_of

SECONDS = 25.0
SMALL_GAME_WORK = 1.0
LOOKAHEAD = 32
"""The most solves handed to an executor at once."""


class GivesQuestion(ChainError):
    """The function gives questions about unbounded games, which have no exact solve."""


class Family:
    """A family gives the exact values of a quantity over a domain. `known` holds those so far: scalars, or sympy's
    infinities. Those that are `distant` were solved to look for trouble, and say nothing against a guess about the
    small sizes.

    If `takes_reals`, the function also accepts values for the real parameters by name. An `effort` caps the number
    of points and shortens verification, for guesses that a proof will check anyway. It serves one call, in one thread.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        domain: Domain,
        seconds: float = SECONDS,
        executor: Executor | None = None,
        *,
        takes_reals: bool = False,
        landmarks: Landmarks | None = None,
    ) -> None:
        if not isinstance(seconds, int | float) or not seconds > 0:
            raise ChainError(f"seconds must be a positive number, not {quoted(seconds)}.")
        self.function, self.domain, self.seconds, self.executor = function, domain, seconds, executor
        self.known: dict[Point, Scalar] = {}
        self.distant: set[Point] = set()
        self.given: list[Point] | None = None
        self.takes_reals, self.landmarks = takes_reals, landmarks or Landmarks()
        self.work: dict[Point, float] = {}
        self.effort: int | None = None
        self.limit: str | None = None
        self.was_cut_short = False
        self.refusal = ""
        self._began = now()
        self._costs: dict[int, float] = {}
        self._too_large = math.inf
        self._pending: dict[Point, Future] = {}
        self._aside: dict[tuple[Point, frozenset], Solved] = {}

    @classmethod
    def of(cls, quantity: Any, where: Any = None, seconds: float = SECONDS, executor: Executor | None = None) -> Family:
        """Return the family of any kind of quantity but a plain value."""
        quantity = read_quantity(quantity)
        if isinstance(quantity, Question):
            kinds = quantity.rules.parameters
            integers = [sympy.Symbol(name) for name in kinds if kinds[name] == "integer"]
            if takes_reals := isinstance(quantity.rules, Rules):
                reals = [sympy.Symbol(name) for name in kinds if kinds[name] == "real"]
                domain = Domain.of(integers, reals, sympy_rules_of(quantity.rules).assume, where)
            else:
                domain = Domain.of(integers, (), sympy.true, where)
            function, landmarks = _named(quantity, domain.names), Landmarks.of(quantity, domain)
            return cls(function, domain, seconds, executor, takes_reals=takes_reals, landmarks=landmarks)
        if isinstance(quantity, Answer):
            return cls._of_answer(quantity, where, seconds)
        if isinstance(quantity, ClosedForm):
            domain = quantity._domain.within(where)
            landmarks = Landmarks.of(quantity._everywhere(), domain)
            return cls(quantity, domain, seconds, takes_reals=True, landmarks=landmarks)
        if is_function(quantity):
            return cls._of_function(quantity, where, seconds, executor)
        return cls._of_terms(quantity, where, seconds)

    @classmethod
    def _of_answer(cls, answer: Answer, where: Any, seconds: float) -> Family:
        value = answer.value()
        possible = sympy.true if answer.total is None else answer.total.chain.assumptions
        reals = tuple(sorted(value.free_symbols | possible.free_symbols, key=str))
        return cls(lambda: value, Domain((), reals, possible).within(where), seconds)

    @classmethod
    def _of_function(
        cls, function: Callable[..., Any], where: Any, seconds: float, executor: Executor | None
    ) -> Family:
        names = argument_names(function)
        if not names:
            raise ChainError("The function needs an integer argument, as in lambda n: game(n).steps().mean().")
        reals = [*map(sympy.Symbol, real_arguments(function, where))]
        domain = Domain.of([s for s in map(sympy.Symbol, names) if s not in reals], reals, sympy.true, where)
        landmarks, of_point = Landmarks.of(function, domain), _with_symbols(function, names, domain.names)
        family = cls(of_point, domain, seconds, executor, takes_reals=bool(reals), landmarks=landmarks)
        for p in reals:
            bounds = [b for b in (p >= 0, p <= 1) if domain.may_break(b) and domain.may_break(~b)]
            family.domain = family.domain.under(sympy.And(*bounds) if domain.condition.has(p) else (p > 0) & (p < 1))
        if reals and (conditions := [*map(playable, family.small_games())]):  # a probability of 2p needs p <= 1/2
            common = set.intersection(*({*sympy.And.make_args(condition)} for condition in conditions))
            narrower = [part for part in common if part.free_symbols <= {*reals} and family.domain.may_break(part)]
            family.domain = family.domain.under(sympy.And(*narrower))
        return family

    @classmethod
    def _of_terms(cls, terms: Any, where: Any, seconds: float) -> Family:
        n = sympy.Symbol("n")
        if isinstance(terms, Mapping) and terms and all(type(size) is int and size >= 0 for size in terms):
            domain, by_size = Domain.of([n], (), n >= min(terms), where), dict(terms)
        elif is_terms(terms) and not isinstance(terms, Mapping):
            domain = Domain.of([n], (), sympy.true, where)
            by_size = {size: term for term, (size,) in zip(terms, domain.points(), strict=False)}
        else:
            raise ChainError(
                "Give a function of integers, such as lambda n: game(n).steps().mean(); a question, such as "
                f"rules.steps().mean(); or a list of terms. A {type(terms).__name__} is none of those."
            )
        family = cls(lambda size: value_of(by_size[size]), domain, seconds)
        family.given = [(size,) for size in sorted(by_size) if domain.admits((size,))]
        return family

    def shells(self) -> Iterator[list[Point]]:
        """Yield the points that have values, in groups of one size."""
        return self.domain.shells() if self.given is None else ([point] for point in self.given)

    def first_points(self, count: int) -> list[Point]:
        """Return so many of the smallest points, or all of those for which terms are given."""
        return self.given or list(islice(self.domain.points(), count))

    def small_games(self) -> list[list[Model]]:
        """Return the games that the function builds at each of two small sizes, leaving out a size with none."""
        games = []
        for shell in list(islice(self.shells(), 5))[-3::2]:
            with suppress(Exception), watching_models() as models:
                timed(self.function, shell[len(shell) // 2], SMALL_GAME_WORK)
                games += [models] if models else []
        return games

    def elapsed(self) -> float:
        return now() - self._began

    def restricted(self, function: Callable[..., Any], domain: Domain) -> Family:
        """Return another family, on what is left of this one's time."""
        family = Family(
            function, domain, self.seconds, self.executor, takes_reals=self.takes_reals, landmarks=self.landmarks
        )
        family._began, family.given, family.effort = self._began, self.given, self.effort
        return family

    def fetch(self, points: Sequence[Point], share: float = 1.0) -> list[Point]:
        """Solve and return the points, up to the first that cannot be solved before this share of the time is used."""
        try:
            with Progress("Solving") as progress:
                for number, point in enumerate(points):
                    self.distant.discard(point)
                    if point not in self.known:
                        progress.update(self.domain.label(point))
                        if not self._affordable(point, share) or not self._solve(points[number:], share):
                            self.was_cut_short |= self.domain.size(point) < self._too_large
                            return list(points[:number])
        finally:
            while self._pending:
                self._pending.popitem()[1].cancel()
        return list(points)

    def solve_aside(self, point: Point, reals: Mapping[str, sympy.Expr], work: float) -> Solved:
        """Return the exact value with numbers for some real parameters, or raise OutOfTime after so much `work`."""
        if not reals or not self.takes_reals:
            if point not in self.known:
                self._keep(point, self._run(point, {}, work))
                self.distant.add(point)
            term = self.known[point]
            if reals and type(term) is Ratio:
                term = term.at({p: to_scalar(reals[p.name]) for p in self.domain.reals if p.name in reals})
            return Solved(term, self.work.get(point, 0))
        key = point, frozenset(reals.items())
        if key not in self._aside:  # a move may vanish there, or a condition turn, so it is solved afresh
            self._aside[key] = self._run(point, reals, work)
        return self._aside[key]

    def forget(self, point: Point) -> None:
        """Drop a distant value that cannot be trusted."""
        self.known.pop(point, None)
        self.distant.discard(point)

    def work_of(self, point: Point, reals: Mapping[str, sympy.Expr], work: float) -> float:
        """Solve once more, and return the processor time that it took."""
        return self._run(point, reals if self.takes_reals else {}, work).seconds

    def _run(self, point: Point, reals: Mapping[str, sympy.Expr], work: float) -> Solved:
        left = min(work, self.seconds - self.elapsed())
        if self.executor is None:
            return timed(self.function, point, left, reals)
        return awaited(submit(self.executor, self.function, point, left, reals), left)

    def _affordable(self, point: Point, share: float) -> bool:
        size = self.domain.size(point)
        if self.given is not None:
            return point in self.given
        # Timings are noisy. A proof's solves can be interrupted, so it need not go by them.
        forecast = 0.0 if self.effort else self._forecast(size)
        if size < self._too_large and self.elapsed() + forecast < share * self.seconds:
            return True
        if share == 1 and size < self._too_large:
            label, has_time = self.domain.label(point), self.elapsed() < self.seconds
            self.limit = f"{label} would probably take too long" if has_time else f"the time ran out before {label}"
        return False

    def _forecast(self, size: int) -> float:
        """Return the likely cost of a size, by the gentler of two readings of its growth, since timings are noisy."""
        sizes = sorted(s for s in self._costs if s <= size)[-4:]
        if len(sizes) < 3:
            return 0.0
        costs, last = self._costs, sizes[-1]
        growth = min(math.log(costs[b] / costs[a]) / (b - a) for a, b in ((sizes[0], last), (sizes[0], sizes[-2])))
        return costs[last] * math.exp(min(max(growth, 0) * (size - last), 50))

    def _solve(self, points: Sequence[Point], share: float) -> bool:
        point, left = points[0], share * self.seconds - self.elapsed()
        try:
            if self.executor is None:
                solved = timed(self.function, point, left if self.given is None else math.inf)
            else:
                solved = self._from_executor(self.executor, points, share, left)
        except (OutOfTime, TooLarge) as error:
            large, label = isinstance(error, TooLarge), self.domain.label(point) or "the game"
            self._too_large = self.domain.size(point) if large else self._too_large
            self.limit = f"{label} is {'too large to solve' if large else 'beyond the time allowed'}"
            self.refusal = str(error) if large else ""
            return False
        except ChainError as error:
            hint = " If that size makes no sense, leave it out with `where`." if self.given is None else ""
            raise ChainError(f"At {self.domain.label(point)}: {str(error).rstrip('.')}.{hint}") from error
        except Exception as error:
            error.add_note(f"This was at {self.domain.label(point)}. If that size makes no sense, use `where`.")
            raise
        self._keep(point, solved)
        size = self.domain.size(point)
        self._costs[size] = max(solved.seconds, 1e-5, self._costs.get(size, 0))
        return True

    def _keep(self, point: Point, solved: Solved) -> None:
        with place(f"At {self.domain.label(point)}"):
            self.known[point] = self._exact(solved.value)
        self.work[point] = solved.seconds

    def _from_executor(self, executor: Executor, points: Sequence[Point], share: float, left: float) -> Solved:
        # Before any timing there is no telling how fast the cost grows.
        for point in points[: LOOKAHEAD if len(self._costs) > 3 else 4]:
            if point not in self.known and point not in self._pending:
                if point != points[0] and not self._affordable(point, share):
                    break
                self._pending[point] = submit(executor, self.function, point, left)
        return awaited(self._pending.pop(points[0]), left)

    def _exact(self, value: Any) -> Scalar:
        if isinstance(value, sympy.Expr | float) and value in (sympy.oo, -sympy.oo):
            return sympy.oo if value > 0 else -sympy.oo
        if is_of_unbounded(value):
            raise GivesQuestion("the function gives a question about an unbounded game. Derive its formula first")
        if isinstance(value, float) and math.isfinite(value) and recover(value) is None:
            raise ChainError(f"the term is the float {value!r}. Keep it exact: use Fraction, and no float()")
        scalar = read_scalar(value)
        if type(scalar) is Ratio:
            symbols = value.free_symbols if isinstance(value, sympy.Expr) else _symbols_in(scalar)
            if clash := [symbol for symbol in symbols if symbol.name in self.domain.names]:
                raise ChainError(f"the answer holds a symbol named {clash[0]}, like the argument. Rename one")
            if not symbols <= set(self.domain.reals):
                self.domain = replace(self.domain, reals=tuple(sorted({*self.domain.reals, *symbols}, key=str)))
        return scalar


def playable(models: Iterable[Model]) -> Boolean:
    """Return the condition under which all their probabilities are positive."""
    return sympy.And(*(model.assumptions for model in models))


def _symbols_in(ratio: Ratio) -> set[sympy.Symbol]:
    """Return the symbols of a ratio without writing it out, which would factor it."""
    degrees = zip(symbols_of(ratio.top), ratio.top.degrees(), ratio.bottom.degrees(), strict=True)
    return {symbol for atom, above, below in degrees if above or below for symbol in atom.free_symbols}


def _named(function: Callable[..., Any], names: tuple[str, ...]) -> Callable[..., Any]:
    return lambda *point, **reals: function(**dict(zip(names, point, strict=True)), **reals)


def _with_symbols(function: Callable[..., Any], names: list[str], sizes: tuple[str, ...]) -> Callable[..., Any]:
    """Return the function of a point. A real argument that is given no value is passed as a symbol."""

    def of_point(*point: int, **reals: Any) -> Any:
        given = dict(zip(sizes, point, strict=True)) | {name: to_sympy(read_scalar(p)) for name, p in reals.items()}
        symbols = [name for name in names if name not in given]
        try:
            return called(function, {name: given.get(name, sympy.Symbol(name)) for name in names})
        except TypeError as error:
            if not symbols:
                raise
            raise ChainError(
                f"{symbols[0]} is a probability, so it is passed as a sympy symbol, which the function cannot take "
                f"({error}). Only do arithmetic with {symbols[0]}, or give it a value"
            ) from error

    return of_point
