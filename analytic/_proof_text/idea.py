"""The idea of a proof in a sentence or two, under the name that a textbook gives it."""

from collections.abc import Sequence

import sympy

from analytic._checker.certificate import Induction, Pairing
from analytic._checker.check import Derivation
from analytic._proof_text.notation import Notation
from chains._documents.blocks import Line, joined
from chains._documents.values import prose

_ORIGINS = {
    "tail sums": "The mean of a whole number is the sum of its tail probabilities, and for a record these are powers.",
    "one path": "Only one path leads to the event, so its probability is the product of the chances along that path.",
    "linear recurrence": "The answer obeys a linear recurrence with constant coefficients in the steps that are left.",
    "polynomial moments": "A move takes polynomials in the state to polynomials, so the moments obey a recurrence.",
    "gambler's ruin": "As in the gambler's ruin, each difference between neighbours is a multiple of the one before.",
    "restarts": "The game is a series of independent attempts, each of which succeeds or falls back to the start.",
}
"""Where a formula comes from, for each strategy that does not merely guess it."""


def idea_of(derivation: Derivation, notation: Notation, strategies: Sequence[str]) -> Line:
    """Return the ideas that the parts of the page have noted, and then how the sum that they lead to is closed."""
    problem, sentences = (
        derivation.solution.problem,
        [*dict.fromkeys([*filter(None, map(_ORIGINS.get, strategies)), *notation.ideas])],
    )
    if problem.is_variance:
        sentences.append("The variance comes from the first two moments.")
    if problem.given is not None:
        sentences.append("To condition, we count only the games that end as required, and divide by their chance.")
    kinds = {type(done.lemma) for done in derivation.lemmas}
    if Pairing in kinds:
        sentences.append("The resulting sum is simplified by pairing each term with its mirror image.")
    elif Induction in kinds:
        sentences.append("The resulting sum is evaluated by induction.")
    return joined(sentences, " ")


def by_first_step(formula: sympy.Expr | None, order: int, counts_steps: bool) -> Line:
    """Return the idea of exhibiting a solution of the first-step equations."""
    opening = "We use first-step analysis: conditioning on the next move gives equations with only one solution."
    if formula is None or formula.has(sympy.Piecewise, sympy.Sum) or sympy.count_ops(formula) > 12 or formula.is_number:
        return opening, " We write that solution down, and check it."
    if order == 0:
        return opening, prose(" It is {}, whose mean a move does not change: it is a martingale.", formula)
    if order == 1 and counts_steps:
        return opening, prose(" It is {}, which falls by exactly 1 on average at each step.", formula)
    return opening, prose(" It is {}, which falls on average by just what the step adds.", formula)
