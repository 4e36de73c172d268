"""The game and the question as the user posed them, which is what a page speaks of, whatever the checker was given."""

from __future__ import annotations

from dataclasses import dataclass

import sympy

from analytic._proof_text.unevaluated import indicator
from chains import Question
from chains._api.access import original_of, sympy_rules_of
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import is_condition
from chains._rules.measure import Measure
from chains._rules.view import SympyRules

_ADDS_A_VARIABLE = ("pmf", "cdf", "pgf", "long_run", "rate")


@dataclass(frozen=True)
class Posed:
    """The `game` is to be shown with these `costs`. The rules that were checked may have one `added` variable.

    `final` is the quantity whose value in the last state is asked about, and `observed` that of a long-run average.
    """

    question: Question
    game: SympyRules
    costs: tuple[str, ...]
    added: sympy.Symbol | None = None
    final: sympy.Expr | None = None
    observed: sympy.Expr | None = None

    @classmethod
    def of(cls, reduced: Question) -> Posed:
        question, checked = original_of(reduced), sympy_rules_of(reduced.rules)
        written, term = sympy_rules_of(question.rules), (question.measure or Measure.of_cost(question.cost)).lone
        costs = (reduced.cost,) if reduced.cost else ()
        if term is None or question.event:
            return cls(question, checked, costs)
        if question.statistic == "rate" and written.until is not None:
            return cls(question, written, (term.of,))
        quantity = None if term.is_charged else as_sympy(term.of.condition)
        if quantity is not None and is_condition(term.of.condition):
            quantity = indicator(quantity)
        if term.kind in ("highest", "lowest"):
            quantity = checked.variables[-1]
        is_endless = question.statistic == "long_run" and written.until is None
        if question.statistic in _ADDS_A_VARIABLE and (quantity is None or is_endless):
            return cls(
                question, written, (term.of,) if term.kind == "total" else (), checked.variables[-1], None, quantity
            )
        if quantity is None or not costs or question.statistic == "pgf":
            return cls(question, checked, costs)
        # The last note is on the cost that adds up to the final value, which a page has no need of.
        return cls(question, SympyRules(checked.inert, checked.words, checked.notes[:-1]), (), final=quantity)

    @property
    def is_round(self) -> bool:
        """Tell whether the game never ends, so that one round of it was checked."""
        return self.added is not None and self.question.statistic in ("long_run", "rate")

    @property
    def countdown(self) -> sympy.Symbol | None:
        """Return the variable that holds what is left of the argument of a pmf or cdf."""
        return self.added if self.question.statistic in ("pmf", "cdf") else None
