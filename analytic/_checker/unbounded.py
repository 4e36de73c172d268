"""With infinitely many states the first-step equations have many solutions. These rules pick out the right one.

Unrolled t times, the equations say that a solution's value at the start is what the games that have ended by then
give, plus a remainder from those still in play. Each rule shows that the remainder tends to 0. It rests on a `level`,
a function of the state that is never negative, and on two numbers that may depend on the parameters: a `margin`
above 0, and a `reach`.

- returns: the level falls on average by the margin, in steps within the reach. By Azuma's inequality the chance of
  lasting t moves is exponentially small. The state grows by at most the reach in a move, so values and costs that
  are polynomial in it are polynomial in t.
- escapes: the level rises on average by the margin, so a game still in play is exponentially unlikely to be below a
  level in proportion to t. Each value is a polynomial times a power that falls with the level. A total is counted only
  in an event, whose own chance is such a value, and so the games that end in it late are exponentially rare.
- ends: the level does not rise on average, so it converges. In play it always has a chance of at least the margin
  of falling by 1, so the game is sure to end. Only probabilities are asked, and the values are bounded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from analytic._checker import ending
from analytic._checker.certificate import Argument, FiniteCertificate, Identity
from analytic._checker.check import Derivation, Solution, check_formula, parameter_facts
from analytic._checker.facts import Facts, Listed
from analytic._checker.problem import Problem
from analytic._checker.source import check_source
from analytic._checker.states import StateSpace, check_invariant
from analytic._checker.steps import Unchecked, attempt, collected_obligations, obligation, quote
from analytic._checker.values import CheckedValue, check_value
from chains._expressions.tree import ZERO, Add, Call, Div, Expr, If, Mul, Name, Neg, Number, Pow, any_of, call, sum_of

RIGHT_SOLUTION = "the solution is the right one"

Fate = Literal["returns", "escapes", "ends"]


@dataclass(frozen=True)
class Drift:
    fate: Fate
    level: Expr
    margin: Expr
    reach: Expr


@dataclass(frozen=True)
class ParameterCase:
    """The proof for the parameters that meet a condition."""

    condition: Expr
    invariant: Expr
    drift: Drift
    values: tuple[Expr, ...]


@dataclass(frozen=True)
class UnboundedCertificate:
    cases: tuple[ParameterCase, ...]
    arguments: Mapping[Identity, Argument] = field(default_factory=dict)


def check_unbounded(problem: Problem, certificate: UnboundedCertificate, formula: Expr) -> tuple[Derivation, ...]:
    """Return each case's derivation, or raise Unchecked unless the formula is right for all admitted parameters."""
    parameters = parameter_facts(problem, Listed(certificate.arguments))
    with obligation("the cases cover the range"):
        for case in certificate.cases:
            parameters.require_condition(case.condition)
        if not certificate.cases:
            raise Unchecked("there is no case")
        parameters.require(any_of(case.condition for case in certificate.cases))
    return tuple(check_case(problem, case, parameters, formula) for case in certificate.cases)


def check_case(problem: Problem, case: ParameterCase, parameters: Facts, formula: Expr) -> Derivation:
    parameters = parameters.also(case.condition)
    with collected_obligations() as obligations:
        with obligation("the question"):
            if len(case.values) != len(problem.unknowns):
                raise Unchecked(f"it takes {len(problem.unknowns)} values")
        space = check_space(problem, parameters, case.invariant)
        check_drift(space, case.drift)
        values: list[CheckedValue] = []
        for value in case.values:
            values.append(check_value(space, problem, [solved.function for solved in values], value, ()))
        _check_remainder(space, problem, case.drift, case.values)
        starts = [solved.function.substituted(problem.rules.start) for solved in values]
        if problem.given is not None:
            with obligation("the condition is possible"):
                parameters.require(starts[0].differs(0), "its probability may be 0")
        solution = Solution(
            problem=problem, space=space, values=tuple(values), flow=None, answer=problem.answer(starts)
        )
        identity = check_formula(solution, (), formula)
    ideas = FiniteCertificate(invariant=case.invariant, bounds={}, rank=case.drift.level, values=case.values)
    return Derivation(ideas, solution, (), formula, identity, tuple(obligations))


def check_space(problem: Problem, parameters: Facts, invariant: Expr) -> StateSpace:
    space = check_invariant(problem.rules, parameters, invariant)
    with obligation("the question"):
        if problem.rules.until is None or any(move.ranges for move in space.moves):
            raise Unchecked("an unbounded game needs `until`, and a fixed number of moves")
    ending.check_total_probability(space, ())
    check_source(space, problem.source, ())
    return space


def check_drift(space: StateSpace, drift: Drift) -> None:
    level, margin, reach = drift.level, drift.margin, drift.reach
    with obligation("the level drifts"):
        space.parameters.require_number(margin, reach)
        space.parameters.require(margin > 0)
        space.states.require_number(level)
        space.states.require(level >= 0)
        steps = [level.substituted(move.to) - level for move in space.moves]
        mean = sum_of(space.expectation(steps, ()))
        pairs = list(zip(space.moves, steps, strict=True))
        if drift.fate == "ends":
            space.playing.require(mean <= 0)
            space.playing.require(
                any_of(move.when & (move.probability >= margin) & (step <= -1) for move, step in pairs)
            )
            return
        if drift.fate not in ("returns", "escapes"):
            raise Unchecked("this is no rule")
        space.playing.require(mean <= -margin if drift.fate == "returns" else mean >= margin)
        for move, step in pairs:
            moving = space.playing.also(move.when)
            moving.require(call("abs", step) <= reach)
            for name in space.rules.variables:
                moving.require(call("abs", move.to[name]) <= call("abs", Name(name)) + reach)


def _check_remainder(space: StateSpace, problem: Problem, drift: Drift, values: Sequence[Expr]) -> None:
    growth = _Growth(frozenset(space.rules.variables), drift)
    has_total = any(unknown.order for unknown in problem.unknowns)
    with obligation(RIGHT_SOLUTION):
        if has_total and (drift.fate == "ends" or (drift.fate == "escapes" and problem.given is None)):
            raise Unchecked("the total may have no finite mean")
        for move in space.moves if has_total and problem.cost is not None else ():
            growth.require_polynomial(space.playing.also(move.when), move.costs.get(problem.cost or "", ZERO))
        for value in values:
            if drift.fate == "escapes":
                growth.require_falling(space.playing, value)
            else:
                growth.require_polynomial(space.playing, value, is_bounded=drift.fate == "ends")


@dataclass(frozen=True)
class _Growth:
    """A judge of how an expression that has a value grows with the state, for fixed parameters, as its form shows."""

    variables: frozenset[str]
    drift: Drift

    def is_fixed(self, expr: Expr) -> bool:
        return self.variables.isdisjoint(expr.names)

    def require_polynomial(self, facts: Facts, expr: Expr, is_bounded: bool = False) -> None:
        """Require that its size is at most a polynomial in the variables, or a constant if `is_bounded`."""
        match expr:
            case _ if self.is_fixed(expr):
                pass
            case Name() if not is_bounded:
                pass
            case Add() | Neg() | Mul() | Call("floor" | "ceil" | "abs" | "min" | "max"):
                for part in expr.parts:
                    self.require_polynomial(facts, part, is_bounded)
            case Div(top, bottom) if self.is_fixed(bottom):
                self.require_polynomial(facts, top, is_bounded)
            case Call("mod", (_, modulus)) if self.is_fixed(modulus):
                pass
            case Pow(base, Number(int(power))) if power >= 0:
                self.require_polynomial(facts, base, is_bounded)
            case Pow(base, exponent) if self.is_fixed(base):
                facts.require((base >= -1) & (base <= 1) & (exponent >= -self.drift.reach))
            case If(condition, then, otherwise):
                self.require_polynomial(facts.also(condition), then, is_bounded)
                self.require_polynomial(facts.also(~condition), otherwise, is_bounded)
            case _:
                raise Unchecked(f"{quote(expr)} may grow too fast")

    def require_falling(self, facts: Facts, expr: Expr) -> None:
        """Require that its size is at most a polynomial in the variables, times r**level for some r below 1."""
        level, reach = self.drift.level, self.drift.reach
        if facts.implies(level <= reach):
            return self.require_polynomial(facts, expr)
        match expr:
            case Number(0):
                pass
            case Add() | Neg():
                for part in expr.parts:
                    self.require_falling(facts, part)
            case Mul(factors):
                self.require_polynomial(facts, expr)
                if not any(self._falls(facts, factor) for factor in factors):
                    raise Unchecked(f"{quote(expr)} may not tend to 0 far out")
            case Div(top, bottom) if self.is_fixed(bottom):
                self.require_falling(facts, top)
            case Pow(base, exponent) if self.is_fixed(base):
                facts.require((base > -1) & (base < 1) & (exponent >= level - reach))
            case If(condition, then, otherwise):
                self.require_falling(facts.also(condition), then)
                self.require_falling(facts.also(~condition), otherwise)
            case _:
                raise Unchecked(f"{quote(expr)} may not tend to 0 far out")
        return None

    def _falls(self, facts: Facts, expr: Expr) -> bool:
        with attempt():
            self.require_falling(facts, expr)
            return True
        return False
