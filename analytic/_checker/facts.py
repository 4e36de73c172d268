"""What is known about some variables, and what follows from it. Anything but z3's `unsat` is a failure."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from analytic._checker.certificate import Argument, Cancel, Identity
from analytic._checker.normal_form import normal
from analytic._checker.smt import Translation, is_whole
from analytic._checker.solver import Undecided, solve
from analytic._checker.steps import Step, Unchecked, Witness, attempt, quote, record
from chains._base.deadline import check_time
from chains._base.errors import ChainError
from chains._expressions.meaning import evaluator
from chains._expressions.tree import (
    TRUE,
    Add,
    And,
    Call,
    Compare,
    Div,
    Expr,
    If,
    Mul,
    Name,
    Neg,
    Not,
    Number,
    Or,
    Pow,
    Sum,
    Truth,
    all_of,
    call,
    conjuncts,
    fresh_name,
    is_condition,
)
from chains._numbers.functions import FUNCTIONS

SMALL = 50

Arguer = Callable[["Facts", Compare], Argument]


@dataclass(frozen=True)
class Listed:
    """A lookup of a certificate's arguments. An identity that has none must cancel as it stands."""

    arguments: Mapping[Identity, Argument] = field(default_factory=dict)

    def __call__(self, facts: Facts, equation: Compare) -> Argument:
        return self.arguments.get((facts.hypotheses, equation), Cancel())


@dataclass(frozen=True)
class Facts:
    """Facts are the variables in scope, and hypotheses about them. `argue` offers the argument for an identity."""

    integers: frozenset[str]
    reals: frozenset[str]
    hypotheses: tuple[Expr, ...] = ()
    argue: Arguer = field(default_factory=Listed, compare=False, repr=False)

    @property
    def names(self) -> frozenset[str]:
        return self.integers | self.reals

    def also(self, *conditions: Expr) -> Facts:
        return replace(self, hypotheses=tuple(dict.fromkeys([*self.hypotheses, *conjuncts(all_of(conditions))])))

    def for_all(self, *names: str) -> Facts:
        """Return these facts with new integer variables in scope."""
        if clashes := self.names.intersection(names):
            raise Unchecked(f"the name {min(clashes)} is used for two things")
        return replace(self, integers=self.integers.union(names))

    def between(self, index: str, low: Expr, high: Expr) -> Facts:
        return self.for_all(index).also(low <= Name(index), Name(index) <= high)

    def inside(self, total: Sum) -> tuple[Facts, Name]:
        """Return the facts within a sum, and a name for its index that is new to them."""
        index = fresh_name(total.index, self.names | total.names)
        return self.between(index, total.low, total.high), Name(index)

    def at(self, values: Mapping[str, Expr]) -> Facts:
        return replace(self, hypotheses=()).also(*(fact.substituted(values) for fact in self.hypotheses))

    def step(self, rule: str, goal: Expr, steps: list[Step]) -> Step:
        """Record that the goal has been shown."""
        record(step := Step(rule, self.integers, self.hypotheses, goal, tuple(steps)))
        return step

    def implies(self, condition: Expr) -> bool:
        """Tell whether the condition is shown to hold wherever the hypotheses do and it has a value."""
        check_time()
        if set(conjuncts(condition)) <= set(self.hypotheses):
            self.step("hypothesis", condition, [])
            return True
        if normal(condition) == TRUE:
            self.step("cancel", condition, [])
            return True
        with suppress(Undecided):
            if _is_impossible(self.integers, self.reals, (*self.hypotheses, ~condition)):
                self.step("arithmetic", condition, [])
                return True
        return False

    def counterexample(self, condition: Expr) -> Witness | None:
        """Return a point, small if possible, where the condition fails, if z3 offers one and the evaluator agrees."""
        conditions = (*self.hypotheses, ~condition)
        names = sorted(all_of(conditions).names)
        small = [(Name(name) >= -SMALL) & (Name(name) <= SMALL) for name in names]
        for limits in (small, []):
            with suppress(Undecided):
                translation = _translation(self.integers, self.reals, (*conditions, *limits))
                values = solve(translation.script(), [translation.unknowns.get(Name(name), "") for name in names])
                if values is not None and all(value is not None for value in values):
                    point = {name: Number(value).value for name, value in zip(names, values, strict=True)}
                    if self.fails_at(condition, point):
                        return point
        return None

    def fails_at(self, condition: Expr, point: Witness) -> bool:
        try:
            return evaluator(all_of([*self.hypotheses, ~condition]))(point)
        except (ChainError, KeyError):
            return False

    def require(self, condition: Expr, problem: str = "") -> None:
        if not self.implies(condition):
            raise Unchecked(problem or f"{quote(condition)} does not follow", self.counterexample(condition))

    def require_nonzero(self, value: Expr) -> None:
        self.require(value.differs(0), f"the divisor {quote(value)} may be 0")

    def require_whole(self, *values: Expr) -> None:
        for value in values:
            self.require_number(value)
            if not is_whole(normal(value), self.integers):
                self.require(call("floor", value).equals(value), f"{quote(value)} may not be a whole number")

    def require_number(self, *values: Expr) -> None:
        """Require that each has a value: no division by zero, and every argument in its function's range."""
        for value in values:
            self._require_number(value)

    def require_condition(self, condition: Expr) -> None:
        """Require that the condition is either true or false."""
        match condition:
            case Truth():
                pass
            case Compare(_, left, right):
                self.require_number(left, right)
            case Not(part):
                self.require_condition(part)
            case And(parts) | Or(parts):
                self._require_in_some_order(list(parts), isinstance(condition, And))
            case _:
                raise Unchecked("a condition is needed")

    def _require_in_some_order(self, parts: list[Expr], open_if: bool) -> None:
        """Require a value of each part only where the earlier ones, being all `open_if`, leave the matter open."""
        facts = self
        while parts:
            ready = next((part for part in parts[:-1] if facts._is_condition(part)), None)
            if ready is None:
                facts.require_condition(ready := parts[-1])
            parts.remove(ready)
            facts = facts.also(ready if open_if else ~ready)

    def _is_condition(self, condition: Expr) -> bool:
        with attempt():
            self.require_condition(condition)
            return True
        return False

    def _require_number(self, expr: Expr) -> None:
        match expr:
            case Number():
                pass
            case Name(name) if name in self.names:
                pass
            case Add() | Neg() | Mul() | Call("floor" | "ceil" | "abs", (_,)) | Call("min" | "max", (_, _, *_)):
                self.require_number(*expr.parts)
            case Div(a, b) | Call("mod", (a, b)):
                self.require_number(a, b)
                self.require_nonzero(b)
            case Pow(base, exponent):
                self.require_number(base)
                self.require_whole(exponent)
                self.require((exponent >= 0) | base.differs(0), f"the divisor {quote(base)} may be 0")
            case Call(name, parts) if _is_of_whole_numbers(name, parts):
                self.require_whole(*parts[: FUNCTIONS[name].arity[0]])
                if (least := FUNCTIONS[name].least) is not None:
                    self.require(parts[0] >= least)
            case If(condition, then, otherwise):
                self.require_condition(condition)
                self.also(condition).require_number(then)
                self.also(~condition).require_number(otherwise)
            case Sum(_, _, low, high):
                self.require_whole(low, high)
                self.require(high >= low - 1)  # below that, conventions differ
                inside, index = self.inside(expr)
                inside.require_number(expr.at(index))
            case Call("undefined"):
                self.require(~TRUE, "none of the cases of a formula may apply")
            case _:
                kind = "a condition, not a number" if is_condition(expr) else "beyond what the checker can reason about"
                raise Unchecked(f"{quote(expr)} is {kind}")


@lru_cache(maxsize=2**15)
def _is_impossible(integers: frozenset[str], reals: frozenset[str], conditions: tuple[Expr, ...]) -> bool:
    translation = _translation(integers, reals, conditions)
    if not translation.is_linear:
        with suppress(Undecided):
            if solve(translation.script(relaxed=True), real=True) is None:
                return True
    return solve(translation.script()) is None


def _translation(integers: frozenset[str], reals: frozenset[str], conditions: tuple[Expr, ...]) -> Translation:
    # Without the conditions that hold sums, which would ask the same question again.
    plain = tuple(c for c in conditions if not any(isinstance(part, Sum) for part in c.walk()))

    def positive(total: Sum) -> bool:
        inside, index = Facts(integers, reals, plain).inside(total)
        return _is_impossible(inside.integers, reals, (*inside.hypotheses, ~(total.at(index) > 0)))

    translation = Translation(integers, positive)
    for condition in conditions:
        translation.add(condition)
    return translation


def _is_of_whole_numbers(name: str, arguments: tuple[Expr, ...]) -> bool:
    """Tell whether a function takes whole numbers, and is given enough of them, with any optional one as a numeral."""
    if name not in FUNCTIONS or not FUNCTIONS[name].is_counting:
        return False
    fewest, most = FUNCTIONS[name].arity
    are_numerals = all(isinstance(x, Number) and isinstance(x.value, int) for x in arguments[fewest:])
    return fewest <= len(arguments) <= most and are_numerals
