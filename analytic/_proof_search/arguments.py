"""Find the argument for an identity: its cases, its forced values, and the rewrites that make each case cancel."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

from analytic._checker.certificate import (
    Argument,
    Arithmetic,
    Cancel,
    Cases,
    Identity,
    Residues,
    Rewriting,
    Substitution,
)
from analytic._checker.facts import Facts
from analytic._checker.identities import branching, exposed
from analytic._checker.normal_form import factored, nesting, normal, numerator
from analytic._checker.steps import Unchecked, Witness, collected_steps
from analytic._proof_search.rewrites import MINUS_ONE, Rewriter, monomials, over_a_number
from chains import ChainError
from chains._expressions.meaning import evaluator
from chains._expressions.tree import FALSE, TRUE, ZERO, And, Call, Compare, Expr, If, Name, Not, Number, Or, Pow, Sum

MAX_DEPTH = 12
MAX_CASES = 1500
"""Of one identity, beyond those that its own conditions make."""
MAX_MODULUS = 60
FEW = 6
"""A variable that stays within this of 0 is taken one value at a time."""


class Arguments:
    """A stand-in for a certificate's arguments during the search, which keeps in `found` all that it was asked for."""

    def __init__(self) -> None:
        self.found: dict[Identity, Argument] = {}

    def __call__(self, facts: Facts, equation: Compare) -> Argument:
        identity = facts.hypotheses, equation
        if identity not in self.found:
            with collected_steps():  # what the search tries is no part of a derivation
                self.found[identity] = _Search().argument(facts, equation)
        return self.found[identity]


def _after(rewriter: Rewriter, then: Argument) -> Argument:
    return Rewriting(tuple(rewriter.rewrites), then) if rewriter.rewrites else then


class _NotFound(Exception):
    pass


class _Search:
    def __init__(self) -> None:
        self.cases_left, self.has_failed = MAX_CASES, False

    def argument(self, facts: Facts, equation: Expr) -> Argument:
        """Return an argument, or else one that fails in the first case that does, for the checker to report."""

        def closed(facts: Facts, equation: Expr) -> Argument:
            if self.has_failed:
                return Cancel()
            with suppress(_NotFound):
                return self._close(facts, equation, 0)
            self.has_failed, rewriter = True, Rewriter(facts, equation)
            rewriter.simplify()
            return _after(rewriter, Arithmetic())

        return self._by_branches(facts, equation, closed)

    def _by_branches(self, facts: Facts, equation: Expr, close: Callable[[Facts, Expr], Argument]) -> Argument:
        rewriter = Rewriter(facts, equation)
        while not self.has_failed and (part := branching(rewriter.expr)) is not None:
            if not isinstance(part, If):
                done = rewriter.apply("definition", part)
            elif facts.implies(part.condition):
                done = rewriter.apply("branch", part, TRUE)
            elif facts.implies(~part.condition):
                done = rewriter.apply("branch", part, FALSE)
            else:
                sides = (
                    self._by_branches(facts.also(c), rewriter.expr, close) for c in (part.condition, ~part.condition)
                )
                return _after(rewriter, Cases(part.condition, *sides))
            if not done:
                break
        return _after(rewriter, close(facts, rewriter.expr))

    def _deeper(self, facts: Facts, equation: Expr, depth: int) -> Argument:
        self.cases_left -= 1
        if depth >= MAX_DEPTH or self.cases_left < 0:
            raise _NotFound
        return self._by_branches(facts, equation, lambda facts, equation: self._close(facts, equation, depth + 1))

    def _close(self, facts: Facts, equation: Expr, depth: int) -> Argument:
        rewriter = Rewriter(facts, equation)
        if _difference(equation) == ZERO or (rest := _difference(rewriter.simplify())) == ZERO:
            return _after(rewriter, Cancel())
        if facts.implies(FALSE):
            return Arithmetic()
        example = dict.fromkeys(equation.names, 2) | dict(facts.counterexample(FALSE) or {})
        if facts.fails_at(equation, example):
            raise _NotFound
        if branching(rest) is not None and branching(rewriter.expr) is not None:  # from the end terms of a sum
            return _after(rewriter, self._deeper(facts, rewriter.expr, depth))
        if forced := _forced_value(facts, equation, example):
            name, value = forced
            return Substitution(
                name, value, self._deeper(facts.at({name: value}), equation.substituted({name: value}), depth)
            )
        if nesting(rest) == 1 and rewriter.telescope_together():
            return _after(rewriter, self._deeper(facts, rewriter.expr, depth))
        if split := _modulus(facts, rest):
            name, modulus = split
            changes = ({name: modulus * Name(name) + residue} for residue in range(modulus))
            return Residues(name, tuple(self._deeper(facts.at(c), equation.substituted(c), depth) for c in changes))
        condition = _first_open(facts, chain(_tops(_difference(equation)), _edges(equation)))
        if condition is None and facts.implies(numerator(rest).equals(0)):
            return _after(rewriter, Arithmetic())
        if condition is None and (condition := _first_open(facts, _options(facts, equation))) is None:
            raise _NotFound
        return Cases(condition, *(self._deeper(facts.also(c), equation, depth) for c in (condition, ~condition)))


def _difference(equation: Expr) -> Expr:
    left, right = equation.parts
    return normal(left - right)


def _comparisons(condition: Expr) -> Iterator[Compare]:
    if isinstance(condition, Compare):
        yield condition
    for part in condition.parts if isinstance(condition, And | Or | Not) else ():
        yield from _comparisons(part)


def _first_open(facts: Facts, conditions: Iterator[Expr]) -> Expr | None:
    for condition in conditions:
        if not facts.implies(condition) and not facts.implies(~condition):
            with suppress(Unchecked):
                facts.require_condition(condition)
                return condition
    return None


def _tops(expr: Expr) -> Iterator[Expr]:
    """Yield that each binomial lies in a row of Pascal's triangle, where `absorption` relates it to its neighbours."""
    yield from (p.arguments[0] >= 0 for p in exposed(expr) if isinstance(p, Call) and p.function == "binomial")


def _edges(equation: Expr) -> Iterator[Expr]:
    """Yield the conditions at which a power or a binomial changes its laws."""
    for part in exposed(equation):
        match part:
            case Pow(base, exponent) if normal(exponent).names:
                yield base.differs(0)
            case Call("binomial", (n, k)):
                yield from (k >= 0, k <= n)


def _options(facts: Facts, equation: Expr) -> Iterator[Expr]:
    """Yield the alternatives in the hypotheses, the values of a variable that has few, and whether a sum is empty."""
    for test in (test for fact in facts.hypotheses for test in _comparisons(fact)):
        yield test
        factors = factored(test.left - test.right)[1] if test.relation in ("==", "!=") else ()
        if len(factors) > 1 and facts.implies(test.left.equals(test.right)):
            yield from (factor.equals(0) for factor, _ in factors)
    for x in map(Name, sorted(equation.names & facts.integers)):
        if facts.implies((x >= -FEW) & (x <= FEW)):
            yield from (x.equals(value) for value in range(-FEW, FEW + 1))
    yield from (part.low <= part.high for part in exposed(equation) if isinstance(part, Sum))


def _forced_value(facts: Facts, equation: Expr, example: Witness) -> tuple[str, Expr] | None:
    """Return a variable that the facts pin to a constant or to other variables, as k <= n <= k does, and its value."""
    relations = [normal(test.left - test.right) for fact in facts.hypotheses for test in _comparisons(fact)]
    for form in dict.fromkeys([*map(Name, sorted(equation.names)), *relations]):
        for name in sorted(form.names & equation.names):
            slope = normal(form.substituted({name: Name(name) + 1}) - form)
            if isinstance(slope, Number) and (abs(slope.value) == 1 or name in facts.reals or form.names == {name}):
                with suppress(ChainError, KeyError, Unchecked):
                    level = Number(evaluator(form)(example))
                    value = normal(Name(name) + (level - form) / slope)
                    if name not in value.names and facts.implies(form.equals(level)):
                        facts.require_number(value)
                        return name, value
                break
    return None


def _modulus(facts: Facts, expr: Expr) -> tuple[str, int] | None:
    """Return a variable and a modulus by which to split, so that a floor or a sign becomes plain."""
    for part in exposed(expr):
        match part:
            case Call("floor", (argument,)):
                top, bottom = over_a_number(argument) or (ZERO, 1)
            case Pow(base, exponent) if base == MINUS_ONE:
                top, bottom = over_a_number(exponent / 2) or (ZERO, 1)
            case _:
                continue
        for coefficient, x in monomials(top):
            modulus = bottom // math.gcd(coefficient, bottom)
            if isinstance(x, Name) and x.name in facts.integers and 1 < modulus <= MAX_MODULUS:
                return x.name, modulus
    return None
