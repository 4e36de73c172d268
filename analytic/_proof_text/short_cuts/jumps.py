"""The mean of a game that jumps to any nearer state with equal chances, by subtracting neighbouring equations."""

import sympy

from analytic._proof_text.short_cuts.first_step import Derived, FirstStep
from analytic._proof_text.simplify import cancels
from analytic._proof_text.unevaluated import minus, over_range, plus, times
from chains._documents.values import prose

_IDEA = (
    "We use first-step analysis. Each equation holds a sum over all the states nearer to the end, and subtracting "
    "the equations "
    "of two neighbours removes it. What is left says that the mean grows like the harmonic series."
)


def by_subtraction(step: FirstStep) -> Derived | None:
    """Return the derivation of a mean, if it is a multiple of the harmonic number of the states that are nearer."""
    notation, game, h = step.notation, step.notation.game, step.name
    if not step.is_plain_mean or game.moves[1:] or game.variables[1:] or len(game.moves[0].ranges) != 1:
        return None
    (x,), (move,), (gain,), playing = game.variables, game.moves, step.gains, notation.space.playing
    ((j, low, high),) = move.ranges
    way, end, count = (-1, low, high - low + 1) if high == x - 1 else (1, high, high - low + 1)
    if (
        move.to[x] != j
        or gain.has(x, j)
        or end.has(x)
        or (low, high)[::way][0] != x + way
        or not playing.implies(move.when)
    ):
        return None
    if not cancels(move.probability * count - 1) or not cancels(step.formula - gain * sympy.harmonic(count)):
        return None
    (i,) = notation.spare("ilr")
    gap = plus([times(count, h(x)), minus(times(count - 1, h(x + way)))])
    return Derived(
        _IDEA,
        [
            prose("Multiplied by {}, this is", count),
            notation.display(times(count, h(x)), plus([gain * count, over_range(h(j), j, low, high)])),
            prose(
                "It also holds at {}, where both sides are 0. Subtract from it the same equation for {}:",
                sympy.Eq(x, end),
                x + way,
            ),
            notation.display(gap, plus([gain, h(x + way)])),
            prose(
                "So {}, and starting from {} we get",
                notation.inline(h(x), plus([h(x + way), gain / count])),
                notation.inline(h(end), sympy.S.Zero),
            ),
            step.result(over_range(gain / i, i, sympy.S.One, count)),
        ],
    )
