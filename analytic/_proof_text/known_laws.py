"""A move over a range whose index has a law with a name, so that its mean and variance need no sum."""

from typing import NamedTuple

import sympy

from analytic._proof_text.notation import Notation
from analytic._proof_text.regions import holds_at_end
from analytic._proof_text.samples import Written
from analytic._proof_text.simplify import cancels, has_value, put, quotient
from analytic._proof_text.unevaluated import plus, times
from analytic._proof_text.unknowns import Sought
from chains._documents.blocks import Block, Line
from chains._documents.values import prose


class Law(NamedTuple):
    """The law of the `index` of a game's one move, with its `name` as words that can follow "is"."""

    index: sympy.Symbol
    name: Line
    mean: sympy.Expr
    variance: sympy.Expr

    def mean_of(self, value: sympy.Expr, notation: Notation) -> tuple[Line, Written, sympy.Expr] | None:
        """Return a sentence on the law, and the mean of a quadratic in the index, as it is shown and as it is."""
        if not value.is_polynomial(self.index) or (degree := sympy.degree(value, self.index)) > 2:
            return None
        mean, variance = (notation.factored(sympy.factor(part)) for part in (self.mean, self.variance))
        scales = [notation.factored(sympy.factor(c)) for c in sympy.Poly(value, self.index).all_coeffs()[::-1]]
        moments = [sympy.S.One, mean, plus([mean**2, variance])]
        sentence = prose("In the table, {} is {}, so its mean is {}", self.index, self.name, mean)
        if degree == 2:
            sentence = (
                sentence,
                prose(", and the mean of {} is the square of that plus the variance {}", self.index**2, variance),
            )
        shown = plus(times(scale, moment) for scale, moment in zip(scales, moments, strict=False) if scale != 0)
        exact = sum(scale * moment for scale, moment in zip(scales, [1, mean, mean**2 + variance], strict=False))
        return (sentence, ". "), shown, exact


def law_of(notation: Notation) -> Law | None:
    """Return the law of the index, if the game has one move and that is uniform or binomial."""
    move, *others = notation.game.moves
    if others or len(move.ranges) != 1 or not notation.space.playing.implies(move.when):
        return None
    ((j, low, high),) = move.ranges
    if not move.probability.has(j):
        count = high - low + 1
        return Law(j, prose("uniform on the numbers from {} to {}", low, high), (low + high) / 2, (count**2 - 1) / 12)
    odds = quotient(put(move.probability, {j: j + 1}) * (j + 1), move.probability * (high - j))
    chance = notation.factored(sympy.factor(odds / (1 + odds)))
    if low != 0 or odds.has(j) or not has_value(notation.space.playing, chance):
        return None
    name = prose("binomial, with {} trials that each succeed with probability {}", high, chance)
    return Law(j, name, high * chance, high * chance * (1 - chance))


def by_known_law(sought: Sought, equation: str, notation: Notation) -> list[Block] | None:
    """Return the check of a formula that is a quadratic in the index."""
    if (law := law_of(notation)) is None:
        return None
    (move,), (gain,) = notation.game.moves, sought.gains
    if not holds_at_end(sought, notation):
        return None
    found = law.mean_of(gain + put(sought.formula, move.to), notation)
    if found is None or not cancels(found[2] - sought.formula):
        return None
    text = found[0], f"With the formula put in, the right side of {equation} is therefore"
    return [text, notation.display(found[1], notation.neat(sought.formula))]
