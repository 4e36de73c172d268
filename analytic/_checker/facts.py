"""What is known about some variables, and what follows from it. Anything but z3's `unsat` is a failure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import sympy
import z3
from sympy.logic.boolalg import Boolean

from analytic._checker.to_z3 import Translation, is_whole
from chains._notation.functions import Remainder, parts_of
from chains._progress import check_time
from chains._text.formulas import formula_text
from chains._text.names import shortened

Z3_MILLISECONDS = 3000

Witness = Mapping[sympy.Symbol, sympy.Expr]
_TOTAL = (sympy.Add, sympy.Mul, sympy.floor, sympy.ceiling, sympy.Min, sympy.Max, sympy.Abs)
_LOGICAL = (sympy.Rel, sympy.And, sympy.Or, sympy.Not, sympy.ITE)


class Unchecked(Exception):
    """An obligation was not discharged. `witness` is a place where it may fail, if z3 offered one."""

    def __init__(self, problem: str, witness: Witness | None = None) -> None:
        super().__init__(problem)
        self.step, self.problem, self.witness = "", problem, witness


@contextmanager
def step(name: str) -> Iterator[None]:
    try:
        yield
    except Unchecked as failure:
        failure.step = failure.step or name
        raise


@dataclass(frozen=True)
class Facts:
    """The variables in scope, and hypotheses about them."""

    integers: frozenset[sympy.Symbol]
    reals: frozenset[sympy.Symbol]
    hypotheses: tuple[Boolean, ...] = ()

    def also(self, *conditions: Boolean) -> Facts:
        parts = [part for condition in conditions for part in sympy.And.make_args(sympy.to_nnf(condition, False))]
        return replace(self, hypotheses=(*self.hypotheses, *parts))

    def for_all(self, *variables: sympy.Symbol) -> Facts:
        """With new integer variables. A name is never reused, so substitution cannot capture one."""
        if reused := (self.integers | self.reals).intersection(variables):
            raise Unchecked(f"the name {min(map(str, reused))} is used for two things")
        return replace(self, integers=self.integers.union(variables))

    def between(self, index: sympy.Symbol, low: sympy.Expr, high: sympy.Expr) -> Facts:
        return self.for_all(index).also(low <= index, index <= high)

    def at(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> Facts:
        return replace(self, hypotheses=()).also(*(h.xreplace(values) for h in self.hypotheses))

    def implies(self, condition: Boolean) -> bool:
        return self.counterexample(condition) is None

    def counterexample(self, condition: Boolean) -> Witness | None:
        """None if the condition follows. Otherwise z3's attempt at a counterexample, which may be empty."""
        check_time()
        return None if condition == sympy.true else _counterexample(self, sympy.S(condition))

    def require(self, condition: Boolean) -> None:
        if (witness := self.counterexample(condition)) is not None:
            raise Unchecked(f"{shortened(formula_text(sympy.S(condition)), 200)} does not follow", witness)

    def require_whole(self, *values: sympy.Expr) -> None:
        for value in values:
            self.require_defined(value)
            if not is_whole(value, self.integers):
                self.require(sympy.Eq(sympy.floor(value), value, evaluate=False))

    def require_defined(self, expr: Any) -> None:
        """No division by zero, every argument in its function's range, and no function that is not listed here."""
        if isinstance(expr, sympy.Piecewise):
            rest = self
            for value, condition in expr.args:
                rest.require_defined(condition)
                rest.also(condition).require_defined(value)
                rest = rest.also(~condition)
            rest.require(sympy.false)
        elif isinstance(expr, sympy.Sum):
            term, index, low, high = parts_of(expr)
            self.require_whole(low, high)
            self.require(high >= low - 1)
            self.between(index, low, high).require_defined(term)
        elif not (expr.is_Rational or expr in self.integers or expr in self.reals or expr in (sympy.true, sympy.false)):
            for part in expr.args:
                self.require_defined(part)
            self._require_in_range(expr)

    def _require_in_range(self, expr: Any) -> None:
        if expr.is_Pow:
            self.require_whole(expr.exp)
            self.require((expr.exp >= 0) | sympy.Ne(expr.base, 0))
        elif isinstance(expr, Remainder):
            self.require(sympy.Ne(expr.args[1], 0))
        elif isinstance(expr, sympy.binomial | sympy.factorial | sympy.harmonic | sympy.fibonacci | sympy.lucas):
            self.require_whole(*expr.args)
            first, *rest = expr.args
            self.require((rest[0] >= 0) & (rest[0] <= first) if isinstance(expr, sympy.binomial) else first >= 0)
            if (
                rest
                and not isinstance(expr, sympy.binomial)
                and not (isinstance(expr, sympy.harmonic) and rest[0].is_Integer)
            ):
                raise Unchecked(f"{expr} is not something that the checker can reason about")
        elif not isinstance(expr, _TOTAL + _LOGICAL):
            raise Unchecked(f"{shortened(formula_text(expr))} is not something that the checker can reason about")

    def _has_positive_terms(self, total: sympy.Sum) -> bool:
        term, index, low, high = parts_of(total)
        fresh = sympy.Dummy()
        # Without the hypotheses that hold sums, which would ask this same question again.
        plain = replace(self, hypotheses=tuple(h for h in self.hypotheses if not h.has(sympy.Sum)))
        return plain.between(fresh, low, high).implies(term.xreplace({index: fresh}) > 0)


@lru_cache(maxsize=20_000)
def _counterexample(facts: Facts, condition: Boolean) -> Witness | None:
    def attempt(relaxed: bool) -> tuple[Translation, Any]:
        translation = Translation(facts.integers, relaxed, facts._has_positive_terms)
        formulas = [*map(translation.condition, facts.hypotheses), z3.Not(translation.condition(condition))]
        solver = z3.SolverFor("QF_NRA") if relaxed else z3.SimpleSolver()
        solver.set(timeout=Z3_MILLISECONDS)
        solver.add(*formulas, *translation.axioms)
        return translation, solver

    exact, solver = attempt(relaxed=False)
    if exact.nonlinear and attempt(relaxed=True)[1].check() == z3.unsat:
        return None
    result = solver.check()
    if result != z3.sat:
        return None if result == z3.unsat else {}
    values = {s: solver.model().eval(u, model_completion=True) for s, u in exact.unknowns.items() if s.is_Symbol}
    return {s: sympy.Rational(v.as_string()) for s, v in values.items() if not z3.is_algebraic_value(v)}
