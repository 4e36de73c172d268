"""Prove an answer about a fixed chain by its own solve: the values are put back into the first-step equations."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from math import comb
from typing import Any

import sympy

from analytic._certificates.solve import Solve
from analytic._claims.claim import exact_formula
from analytic._formula.errors import NoProof
from analytic._formula.formula import Formula
from analytic._lean.export import refusal
from analytic._lean.table import table_file
from analytic._proof_text.solved_chain import write_up_solve
from analytic._prove.fixed_question import FixedQuestion, fixed_question
from analytic._prove.proof import Proof
from analytic._prove.refute import refute
from analytic._prove.statement import read_range
from analytic._quantity.domain import Domain
from analytic._quantity.evidence import same
from analytic._quantity.examples import Undecided, example
from analytic._verify.compare import miss_at
from chains import ChainError, Document, Question
from chains._api.access import timed_model_of
from chains._expressions.reading import plain
from chains._expressions.to_sympy import as_sympy
from chains._model.symbols import symbol_names
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Scalar

_OTHER_ANSWER = "No proof: the equations do not give the answer that was asked about."
Values = Mapping[Hashable, Scalar]


def prove_fixed(quantity: Any, claim: Any, where: Any, prove: Callable[[Question], Proof]) -> Proof:
    """Prove an answer about one chain. `prove` serves the parts of a proof that need Rules, such as its certificate."""
    question, given = fixed_question(quantity)
    chain = question.chain
    if chain.traps() or len(chain.transient) + len(chain.absorbing) < len(chain.states):
        raise NoProof(
            'No proof: the step "the game ends" could not be checked: it may go on for ever.', "the game ends"
        )
    names = sorted(symbol_names(timed_model_of(chain).table) | symbol_names(timed_model_of(chain).origin))
    condition = plain(chain.assumptions, names)
    if where is not None:
        condition &= as_sympy(read_range(where, dict.fromkeys(names, "real")))
    if question.statistic == "moment":  # the page of a solve has equations for the mean and the variance only
        return _by_rules(question.numbered(names, condition), plain(given, names), prove)
    values: list[Values] = [
        {state: to_scalar(value) for state, value in vector.items()} for vector in question.values()
    ]
    _check_equations(question, values)
    mean, *second = (sum(to_scalar(share) * v[state] for state, share in chain.start.items()) for v in values)
    answer = second[0] - mean**2 if second else mean + to_scalar(question.opening)
    if answer != to_scalar(given):
        raise NoProof(_OTHER_ANSWER, "the answer")
    domain, expr = Domain((), tuple(map(sympy.Symbol, names)), condition), plain(to_sympy(answer), names)
    if _example(domain, sympy.true) is None:
        raise ChainError(f"No value of the symbols meets {condition}, under which every move is possible.")
    if claim is not None:
        expr = _claimed(claim, expr, domain)
    return SolvedProof(Formula(expr, "proved", domain, (), (), {(): expr}), question, values, prove)


def _by_rules(question: Question, answer: sympy.Expr, prove: Callable[[Question], Proof]) -> Proof:
    if not same(question(), answer):
        raise NoProof(_OTHER_ANSWER, "the answer")
    return prove(question)


def _check_equations(question: FixedQuestion, values: list[Values]) -> None:
    chain = question.chain
    for order, vector in enumerate(values, 1):
        sides: dict[Hashable, Scalar] = {end: int(end in question.goals) for end in chain.absorbing}
        for state in chain.transient:
            sides[state] = sum(
                to_scalar(chance)
                * comb(order, k)
                * to_scalar(amount) ** (order - k)
                * (values[k - 1][target] if k else 1)
                for target, chance, amount in question.moves(state)
                for k in range(order + 1)
            )
        if sides != vector:
            raise NoProof("No proof: the solve does not satisfy its own equations.", "the first-step equations")


def _example(domain: Domain, condition: Any) -> Mapping[sympy.Symbol, sympy.Rational] | None:
    """Return admitted values that meet the condition: an empty dict if none were found, and None if none exist."""
    try:
        return example(domain.condition & condition, (), domain.reals)
    except (Undecided, ChainError):
        return {}


def _claimed(claim: Any, answer: sympy.Expr, domain: Domain) -> sympy.Expr:
    stated = as_sympy(exact_formula(claim, [symbol.name for symbol in domain.reals]))
    if to_scalar(stated) == to_scalar(answer):
        return answer  # the claim may have a denominator that vanishes where the answer's does not
    point = _example(domain, sympy.Ne(sympy.numer(sympy.together(stated - answer)), 0)) or {}
    if len(point) == len(domain.reals):
        refute(miss_at(stated, {symbol.name: value for symbol, value in point.items()}, answer.xreplace(point)))
    raise NoProof(f"No proof: the claim could not be shown equal to the answer, {answer}.", "the formula")


class SolvedProof(Proof):
    """A proof by solving has its page in the chain's own names. The rest comes from Rules that number the states."""

    def __init__(
        self, formula: Formula, question: FixedQuestion, values: list[Values], prove: Callable[[Question], Proof]
    ) -> None:
        self._formula, self._fixed, self._values, self._prove = formula, question, values, prove

    @property
    def formula(self) -> Formula:
        return self._formula

    @property
    def short_form(self) -> None:
        return None

    @cached_property
    def _question(self) -> Question:
        domain = self.formula._domain
        return self._fixed.numbered([symbol.name for symbol in domain.reals], domain.condition)

    @cached_property
    def _numbered(self) -> Proof:
        return self._prove(self._question)

    def __getattr__(self, name: str) -> Any:
        if name not in Proof.__dataclass_fields__:
            raise AttributeError(name)
        return getattr(self._numbered, name)

    @property
    def _solve(self) -> Solve:
        asked, values = self._fixed, [{s: to_sympy(value) for s, value in each.items()} for each in self._values]
        goals = asked.goals if asked.statistic == "probability" else None
        return Solve(asked.chain, asked.moves, values, asked.cost, goals, asked.opening)

    def lean(self) -> str:
        """Return the Lean file: a table of the moves if they are in numbers, and otherwise the numbered rules."""
        if not self.formula._domain.reals:
            return table_file(self._solve, self.formula.expr)
        try:
            return super().lean()
        except NoProof as failure:
            raise refusal(failure.step, "the chain is too large for one with symbols") from None

    def _written(self, short: bool) -> Document:
        return write_up_solve(self._solve, self.formula, short)
