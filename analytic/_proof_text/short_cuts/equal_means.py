"""The mean of a total by linearity, if every step after the first adds the same on average from any state."""

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.check import Derivation
from analytic._proof_text.clock import clock_of
from analytic._proof_text.conditions import regions_of
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.samples import Piece
from analytic._proof_text.simplify import cancels, evident
from analytic._proof_text.unevaluated import plus, times
from chains._documents.blocks import Block
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._rules.view import SympyMove


def by_equal_means(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof for a game with a fixed number of steps."""
    facts, playing, formula = notation.space.parameters, notation.space.playing, as_sympy(derivation.formula)
    if not notation.is_plain_mean or notation.posed.final is not None or (clock := clock_of(notation)) is None:
        return None
    at_first = sympy.Eq(clock.x, clock.reading.xreplace({clock.t: 0}))
    first, later = (_mean_gain(case, notation) for case in (at_first, ~at_first))
    if first is None or later is None or not facts.implies(clock.length >= 1):
        return None
    if not cancels(notation.opening + first[1] + (clock.length - 1) * later[1] - formula):
        return None
    opening, working = (
        notation.inline(*mean, where=playing.also(case)) for mean, case in ((first, at_first), (later, ~at_first))
    )
    idea = prose(
        "We use linearity of expectation. Whatever has happened before, every step after the first adds {} to the {} "
        "on average.",
        *(later[1], notation.total),
    )
    total = plus([notation.opening, first[1], times(clock.length - 1, later[1])])
    blocks: list[Block] = [
        prose(
            "The game lasts {} steps. We weigh what each move in the table adds by its probability. On average, the "
            "first step adds {}, and any later step adds {}, whatever the state. So by linearity of expectation, the "
            "answer is",
            *(clock.length, opening, working),
        ),
        notation.display(total, notation.stated(formula), where=facts),
    ]
    return Argument(idea, blocks)


def _mean_gain(case: sympy.Basic, notation: Notation) -> tuple[Piece, sympy.Expr] | None:
    """Return what a step adds on average, as a sum and as its value, if both are the same throughout the case."""
    facts, moves, terms = notation.space.playing.also(case), notation.game.moves, []
    if len(regions_of(facts, [move.when for move in moves])) != 1:
        return None
    for move, amount in zip(moves, notation.amounts, strict=True):
        if amount != 0 and facts.implies(move.when):
            if (count := _choices(move, amount, facts)) is None:
                return None
            terms.append((count, evident(facts, move.probability), evident(facts, amount)))
    mean = notation.factored(sympy.factor(sympy.Add(*(sympy.Mul(*term) for term in terms))))
    return None if mean.has(*notation.game.variables) else (plus(times(*term) for term in terms), mean)


def _choices(move: SympyMove, amount: sympy.Expr, facts: SympyFacts) -> sympy.Expr | None:
    """Return how many moves a row of the table stands for, if they are alike in probability and amount."""
    counts, indices = [sympy.expand(high - low + 1) for _, low, high in move.ranges], [i for i, _, _ in move.ranges]
    is_alike = not sympy.Tuple(move.when, move.probability, amount, *counts).has(*indices)
    return sympy.Mul(*counts) if is_alike and all(facts.implies(count >= 0) for count in counts) else None
