"""The honest ways to come back without a formula or a proof."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import sympy

from analytic._formula.formula import Formula
from chains import ChainError, Rules


class NoClosedForm(ChainError):
    """No formula was found. `terms` holds the exact values by size, `tried` the shapes, and `recurrence`
    an equation that the terms satisfy, or None. For an unbounded game, `bounds` is a pair that is sure to
    enclose a probability, or a lower bound and `oo` for a cost that is never negative. Otherwise it is None.

    >>> from analytic import derive
    >>> try:
    ...     derive([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37])
    ... except NoClosedForm as failure:
    ...     print(failure.terms[4], failure.recurrence)
    7 None
    """

    def __init__(
        self,
        message: str,
        terms: Mapping[Any, sympy.Expr] | None = None,
        tried: Sequence[str] = (),
        recurrence: sympy.Eq | None = None,
        bounds: tuple[sympy.Expr, sympy.Expr] | None = None,
    ) -> None:
        super().__init__(message)
        self.terms, self.tried, self.recurrence = dict(terms or {}), tuple(tried), recurrence
        self.bounds = bounds


class NoProof(ChainError):
    """The `step` named could not be checked. `formula` is the verified formula, if one was found.
    `rules` are those that the search worked on, to see or to edit. They may have been read from a Python function.

    >>> from analytic import catalogue, prove
    >>> try:
    ...     prove(catalogue.load("heads").steps().quantile(0))
    ... except NoProof as failure:
    ...     print(failure.step, failure.formula.expr, failure.formula.status)
    the question n verified
    """

    def __init__(
        self, message: str, step: str = "", formula: Formula | None = None, rules: Rules | None = None
    ) -> None:
        super().__init__(message)
        self.step, self.formula, self.rules = step, formula, rules


class Refuted(ChainError):
    """The claim is false: at the parameters in `counterexample` it gives `claimed`, but the answer is `exact`.

    >>> from analytic import catalogue, prove
    >>> try:
    ...     prove(catalogue.load("heads").steps().mean(), claim="2^n")
    ... except Refuted as failure:
    ...     print(failure.counterexample, failure.claimed, failure.exact)
    {'n': 2} 4 6
    """

    def __init__(
        self,
        message: str,
        counterexample: Mapping[str, Any] | None = None,
        claimed: sympy.Expr | None = None,
        exact: sympy.Expr | None = None,
    ) -> None:
        super().__init__(message)
        self.counterexample, self.claimed, self.exact = dict(counterexample or {}), claimed, exact
