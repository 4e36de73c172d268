"""A mean number of steps that is a multiple of the simplest function which is 0 wherever the game ends."""

import sympy

from analytic._proof_text.short_cuts.first_step import Derived, FirstStep
from analytic._proof_text.simplify import cancels, put, unsigned
from analytic._proof_text.unevaluated import plus, times
from chains._documents.blocks import Block
from chains._documents.values import prose


def by_vanishing(step: FirstStep) -> Derived | None:
    """Return the derivation, if the product of the distances to the ends falls by the same at each step, on average."""
    notation, game = step.notation, step.notation.game
    ends = sympy.Or.make_args(notation.space.until)
    if (
        not notation.counts_steps
        or not step.is_plain_mean
        or len(ends) < 2
        or not all(isinstance(end, sympy.Eq) for end in ends)
    ):
        return None
    if game.words.values or any(move.ranges or move.when != sympy.true for move in game.moves):
        return None
    product = sympy.Mul(*(end.lhs - end.rhs for end in ends))
    changes = [
        (move.probability, unsigned(notation.factored(sympy.factor(put(product, move.to) - product))))
        for move in game.moves
    ]
    fall = notation.factored(sympy.factor(-sum(chance * change for chance, change in changes)))
    if not cancels(step.formula * fall - product) or not all(cancels(put(fall, m.to) - fall) for m in game.moves):
        return None
    is_even = len({chance for chance, _ in changes}) == 1
    mean = times(changes[0][0], plus(c for _, c in changes)) if is_even else plus(times(*pair) for pair in changes)
    idea = prose(
        "We use first-step analysis, and look for a quantity that is 0 at the end and falls by 1 on average at each "
        "step. The product {} is 0 at the end, and it turns out to fall at a steady rate.",
        product,
    )
    blocks: list[Block] = [
        prose(
            "The solution must be 0 when the game ends, as {} is. Taking the moves in order, the mean change of this "
            "product in one step is",
            product,
        ),
        notation.display(mean, -fall),
        prose(
            "{}So the product divided by {} falls by exactly 1 on average, which is what {} asks. For a finite "
            "absorbing chain these equations have only one solution, and so",
            *(
                prose("The value of {} never changes. ", fall.as_coeff_Mul()[1]) if fall.has(*game.variables) else (),
                fall,
                step.equation,
            ),
        ),
        step.result(),
    ]
    return Derived(idea, blocks)
