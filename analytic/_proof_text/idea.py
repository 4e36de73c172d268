"""The idea of a proof in a sentence or two, under the name that a textbook gives it."""

import sympy

from analytic._checker.certificate import Induction, Pairing
from analytic._checker.check import Derivation
from analytic._proof_text.long_formulas import WIDEST, width
from analytic._proof_text.notation import Notation
from analytic._proof_text.short_cuts.first_step import FirstStep
from chains._documents.blocks import Line, joined
from chains._documents.values import prose
from chains._expressions.tree import TRUE


def idea_of(derivation: Derivation, notation: Notation) -> Line:
    """Return the ideas that the parts of the page have noted, and then how the sum that they lead to is closed."""
    problem, sentences = derivation.solution.problem, [*dict.fromkeys(notation.ideas)]
    if problem.is_variance:
        sentences.append("The same method gives the second moment, and so the variance.")
    if problem.given is not None:
        sentences.append("Here we count only the games that end as required, and then we divide by their chance.")
    kinds = {type(done.lemma) for done in derivation.lemmas}
    if Pairing in kinds:
        sentences.append(
            "The resulting sum is simplified by pairing each term with its mirror image"
            + (", and then by a recurrence." if Induction in kinds else ".")
        )
    elif Induction in kinds:
        sentences.append("The resulting sum is evaluated by induction.")
    return joined(sentences, " ")


def by_first_step(step: FirstStep, holds_at_end: bool) -> Line:
    """Return the idea of exhibiting a solution of the first-step equations."""
    formula, notation, unknown = step.formula, step.notation, step.sought.unknown
    if (
        not holds_at_end
        or formula.has(sympy.Piecewise)
        or width(formula) > WIDEST / 2
        or formula.is_number
        or (unknown.order and unknown.event != TRUE)
    ):
        return (
            "We use first-step analysis: conditioning on the next move gives a recurrence for the answer from each "
            "state. We find the pattern in its solution, and confirm that by substitution."
        )
    if all(gain == 0 for gain in step.gains):
        return prose(
            "The quantity {} does not change on average in a step: it is a martingale. So its value at the start is "
            "its mean at the end, and that is what we want. We make this precise by first-step analysis.",
            formula,
        )
    fall = "exactly 1" if {*notation.amounts} == {1} else "as much as it adds"
    final = notation.posed.final
    return prose(
        "The quantity {} is 0 at the end, and on average a step lowers it by {}. So it is the expected {} still to "
        "come. We make this precise by first-step analysis.",
        *(formula, fall, notation.total if final is None else prose("change in {}", notation.game.worded(final))),
    )
