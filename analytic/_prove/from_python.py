"""`prove`, for what is not already a question about Rules."""

from collections.abc import Callable
from typing import Any

from analytic._formula.errors import NoProof
from analytic._prove.fixed_chain import prove_fixed
from analytic._prove.proof import Proof
from analytic._python_to_rules.calls import is_readable
from analytic._python_to_rules.reading import read_with_legend
from analytic._quantity.family import Family
from analytic._quantity.kinds import Answer
from analytic._quantity.where import argument_names, range_as_text
from chains import ChainError, Question


def prove_python(quantity: Any, claim: Any, where: Any, prove: Callable[[Question], Proof]) -> Proof:
    """Prove a function of the sizes, a total of one chain, or a function of nothing that asks about one chain.

    `prove` proves a question about Rules, with the user's claim and hints.
    """
    if isinstance(quantity, Answer):
        if quantity.total is None:
            raise NoProof(
                "No proof: this value is exact, but only a question about a chain has a written proof. "
                "Of a Strategy, what its play gives can be proved, as in prove(strategy.chain).",
                "the question",
            )
        return prove_fixed(quantity.total, claim, where, prove)
    if is_readable(quantity) and not argument_names(quantity):
        return prove_fixed(quantity, claim, where, prove)
    if not is_readable(quantity):
        raise ChainError(
            "A proof starts from a question about Rules, such as rules.steps().mean(); a function of the size, such as "
            "lambda n: game(n).steps().mean(); or a question about one chain, such as lambda: chain.probability(0)."
        )
    if isinstance(where, range):
        where = range_as_text(where, Family.of(quantity).domain.names)
    question, legend = read_with_legend(quantity, where)
    try:
        return prove(question)
    except NoProof as failure:
        failure.rules = failure.rules or question.rules
        # The legend says what each variable is that the message names and the function does not.
        failure.add_note(f"{legend} The function's rules are this error's `rules`, to see or to edit.".strip())
        raise
