"""A question about one finite chain, perhaps with symbols: what is asked, and its values from every state."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import sympy

from analytic._formula.errors import NoProof
from analytic._quantity.kinds import Answer, read_quantity
from chains import Chain, ChainError, Question, Result, Rules, Total
from chains._api.access import endings_with, lone_cost_of, timed_model_of
from chains._documents.formulas import formula_text
from chains._documents.names import state_name
from chains._numbers.convert import to_scalar, to_sympy
from chains._python import names as python_names
from chains._python.functions import closure_of, defaults_of
from chains._python.source import as_written

_EXAMPLES = 'prove(chain.steps()), or prove(lambda: chain.probability("win"))'


@dataclass(frozen=True)
class FixedQuestion:
    """A fixed question asks one chain for the chance of ending among the `goals`, or for a statistic of a total."""

    chain: Chain
    statistic: str
    cost: str | None = None
    goals: tuple[Hashable, ...] = ()
    arguments: tuple[int, ...] = ()

    @property
    def opening(self) -> sympy.Expr:
        return to_sympy(0 if self.cost is None else timed_model_of(self.chain).table.cost(self.cost).opening)

    def moves(self, state: Hashable) -> list[tuple[Hashable, sympy.Expr, sympy.Expr]]:
        """Return each move's target, its probability, and what it adds to the total."""
        each = sympy.Integer(self.cost is None and self.statistic != "probability")
        return [(target, chance, costs.get(self.cost or "", each)) for target, chance, costs in self.chain.moves(state)]

    def values(self) -> list[Mapping[Hashable, sympy.Expr]]:
        """Return, unchecked and from every state, the probability, or the mean and perhaps the second moment."""
        if self.statistic == "probability":
            return [self.chain.probabilities(set(self.goals))]
        total = self.chain.steps() if self.cost is None else self.chain.total(self.cost)
        means = total.means()
        if self.statistic == "mean":
            return [means]
        return [means, {s: to_sympy(to_scalar(v) + to_scalar(means[s]) ** 2) for s, v in total.variances().items()}]

    def numbered(self, reals: list[str], assume: sympy.Basic) -> Question:
        """Return the same question about Rules, whose one variable numbers the states."""
        chain = self.chain
        if len(chain.start) > 1:
            raise ChainError("Rules have one start, and this chain has several.")
        number, name = {state: k for k, state in enumerate(chain.states)}, "state" if "state" not in reals else "state1"
        moves = [
            {"when": f"{name} == {number[state]}", "to": {name: number[target]}, "probability": chance}
            | ({} if self.cost is None else {"costs": {self.cost: amount}})
            for state in chain.transient
            for target, chance, amount in self.moves(state)
        ]

        def among(states: tuple[Hashable, ...]) -> str:
            return " or ".join(f"{name} == {number[state]}" for state in states) or f"{name} < 0"

        rules = Rules(
            parameters=dict.fromkeys(reals, "real"),
            assume=None if assume is sympy.true else formula_text(assume),
            start={name: number[next(iter(chain.start))]},
            moves=moves,
            until=among(chain.absorbing),
            opening_costs={} if self.cost is None else {self.cost: self.opening},
            description=f"The states are {', '.join(f'{k} for {state_name(state)}' for state, k in number.items())}.",
        )
        if self.statistic == "probability":
            return rules.probability(among(self.goals))
        return getattr(rules.steps() if self.cost is None else rules.total(self.cost), self.statistic)(*self.arguments)


def fixed_question(quantity: Total | FunctionType) -> tuple[FixedQuestion, sympy.Expr]:
    """Return what is asked, and the answer that the user's own code gives."""
    if isinstance(quantity, Total):
        return _about(quantity, "mean", []), quantity.mean()
    match python_names.body_of(as_written(quantity)):
        case [ast.Return(ast.Call(ast.Attribute(owner, method), arguments, []))]:
            subject, *args = (_evaluated(part, quantity) for part in (owner, *arguments))
            if isinstance(subject, Chain | Total) and isinstance(answer := getattr(subject, method)(*args), sympy.Expr):
                return _about(subject, method, args), answer
    if isinstance(returned := read_quantity(quantity()), Answer) and returned.total is not None:
        return fixed_question(returned.total)
    raise ChainError(f"A function with no argument must be one question about a chain, as in {_EXAMPLES}.")


def _evaluated(node: ast.expr, function: FunctionType) -> Any:
    """Return a part of the function's own expression, as a call of the function would compute it."""
    names = function.__globals__ | closure_of(function) | defaults_of(function)
    return eval(compile(ast.Expression(node), function.__code__.co_filename, "eval"), names)


def _about(subject: Chain | Total, method: str, args: list[Any]) -> FixedQuestion:
    if isinstance(subject, Chain) and method == "probability":
        chances = subject.probabilities(*args)
        return FixedQuestion(subject, method, goals=tuple(end for end in subject.absorbing if chances[end] == 1))
    if isinstance(subject, Result) and method == "pmf" and (goals := endings_with(subject, *args)) is not None:
        return FixedQuestion(subject.chain, "probability", goals=goals)
    if isinstance(subject, Total) and method in ("mean", "variance", "moment") and (plain := lone_cost_of(subject)):
        return FixedQuestion(subject.chain, method, plain.cost, arguments=tuple(map(int, args)))
    raise NoProof(
        "No proof: of a fixed chain, the probability of an ending can be proved, and the mean, variance or a moment of "
        f"its steps or of one cost, as in {_EXAMPLES}.",
        "the question",
    )
