"""The idea of a proof in a sentence or two, under the name that a textbook gives it."""

from collections.abc import Sequence

import sympy

from analytic._checker.certificate import Induction, Pairing
from analytic._checker.check import Derivation
from analytic._checker.problem import Unknown
from analytic._proof_text.notation import Notation
from chains._documents.blocks import Line, Math, joined
from chains._documents.values import prose
from chains._expressions.tree import TRUE

_ORIGINS = {
    "tail sums": "The mean of a whole number is the sum of its tail probabilities, and for a record these are powers.",
    "stationary law": "The visits to each state in one round are in proportion to the stationary law.",
    "none missing": "The chance that nothing is missing is an alternating sum, by inclusion and exclusion.",
    "one path": "Only one path leads to the event, so its probability is the product of the chances along that path.",
    "linear recurrence": "The answer obeys a linear recurrence with constant coefficients in the steps that are left.",
    "polynomial moments": "A move takes polynomials in the state to polynomials, so the moments obey a recurrence.",
}
"""Where a formula comes from, for each strategy that does not merely guess it."""


def idea_of(derivation: Derivation, notation: Notation, strategies: Sequence[str]) -> Line:
    """Return the ideas that the parts of the page have noted, and then how the sum that they lead to is closed."""
    problem, sentences = (
        derivation.solution.problem,
        [*dict.fromkeys([*filter(None, map(_ORIGINS.get, strategies)), *notation.ideas])],
    )
    if problem.is_variance:
        sentences.append("The same method gives the second moment, and so the variance.")
    if problem.given is not None:
        sentences.append("To condition, we count only the games that end as required, and divide by their chance.")
    kinds = {type(done.lemma) for done in derivation.lemmas}
    if Pairing in kinds:
        sentences.append(
            "The resulting sum is simplified by pairing each term with its mirror image"
            + (", and then by a recurrence." if Induction in kinds else ".")
        )
    elif Induction in kinds:
        sentences.append("The resulting sum is evaluated by induction.")
    return joined(sentences, " ")


def by_first_step(formula: sympy.Expr, unknown: Unknown, counts_steps: bool, state: Math) -> Line:
    """Return the idea of exhibiting a solution of the first-step equations."""
    opening = "We use first-step analysis: conditioning on the next move gives equations with only one solution. "
    if (
        formula.has(sympy.Piecewise, sympy.Sum)
        or sympy.count_ops(formula) > 12
        or (unknown.order and unknown.event != TRUE)
    ):
        return opening, "We guess that solution from small cases, and check it."
    if formula.is_number:
        return opening, prose(
            "The answer turns out to be {} from every state in play, which is easily checked.", formula
        )
    if unknown.order == 0:
        effect = "does not change on average in a step. So it is a martingale, and is the probability"
    else:
        fall, total = ("exactly 1", "number of steps") if counts_steps else ("just what the step adds", "total")
        effect = (
            f"falls by {fall} on average at each step, if we count it as 0 at the end. So it is the expected {total}"
        )
    return opening, prose("The key is that the quantity {} {} from the state {}.", formula, effect, state)
