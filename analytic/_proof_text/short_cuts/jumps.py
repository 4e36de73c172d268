"""The mean of a game that jumps to any state further on with equal chances, by subtracting neighbouring equations."""

from dataclasses import replace

import sympy

from analytic._proof_text.short_cuts.first_step import Derived, FirstStep
from analytic._proof_text.simplify import cancels, put, quotient
from analytic._proof_text.unevaluated import minus, over_range, plus, times
from chains._documents.blocks import Line
from chains._documents.values import prose

_IDEA = (
    "We use first-step analysis. Each equation holds a sum over all the states nearer to the end, and subtracting the "
    "equations of two neighbours removes it. What is left says that the mean grows {}."
)


def by_subtraction(step: FirstStep) -> Derived | None:
    """Return the derivation of a mean, if it is a multiple of the harmonic number of the states that are nearer."""
    notation, game, h = step.notation, step.notation.game, step.name
    if not step.is_plain_mean or game.moves[1:] or game.variables[1:] or len(game.moves[0].ranges) != 1:
        return None
    (x,), (move,), (gain,), playing = game.variables, game.moves, step.gains, notation.space.playing
    ((j, low, high),) = move.ranges
    # The move goes to any state from the end up to this one, which it may include.
    way, end, near = (-1, low, high) if high.has(x) else (1, high, low)
    count, stays = high - low + 1, near == x
    if move.to[x] != j or gain.has(x, j) or end.has(x) or near not in (x, x + way) or not playing.implies(move.when):
        return None
    nearer, first = count - int(stays), gain * int(stays)
    if not cancels(move.probability * count - 1) or not cancels(step.formula - first - gain * sympy.harmonic(nearer)):
        return None
    (i,), later = notation.spare("ilr"), playing.also(nearer > int(stays))
    gap = plus([times(count, h(x)), minus(times(count - 1, h(x + way)))])
    edge: Line = prose("It also holds at {}, where both sides are 0. Subtract", sympy.Eq(x, end))
    if stays:
        edge = prose(
            "At {} it gives {}. For {}, subtract",
            sympy.Eq(x, end - way),
            notation.inline(h(end - way), 2 * gain),
            notation.plainly(playing, nearer > 1),
        )
    base = end - way * int(stays)
    return Derived(
        _IDEA.format("like the harmonic series"),
        [
            prose("Multiplied by {}, this is", count),
            notation.display(times(count, h(x)), plus([gain * count, over_range(h(j), j, low, high)])),
            prose("{} from it the same equation for {}:", edge, x + way),
            notation.display(gap, plus([gain, h(near)]), where=later),
            prose(
                "So {}, and starting from {} we get",
                notation.inline(h(x), plus([h(x + way), gain / nearer]), where=later),
                notation.inline(h(base), 2 * first),
            ),
            step.result(plus([first, over_range(gain / i, i, sympy.S.One, nearer)])),
        ],
    )


def by_common_ratio(step: FirstStep) -> Derived | None:
    """Return the derivation of a mean, if a move is as likely to reach any state from here up, and else ends."""
    notation, game, h, space = step.notation, step.notation.game, step.name, step.notation.space
    if not step.is_plain_mean or game.moves[1:] or game.variables[1:] or len(game.moves[0].ranges) != 1:
        return None
    (x,), (move,), (gain,), (i,) = game.variables, game.moves, step.gains, notation.spare("ilr")
    ((j, low, high),), chance, to = move.ranges, move.probability, move.to[x]
    options = [value for value, _ in to.args] if isinstance(to, sympy.Piecewise) else [to]
    onward = next((value for value in options if not (value - j).has(j)), None)
    (_, top), drawn = notation.bounds(x), space.playing.between(j, low, high)
    if onward is None or (chance + gain).has(x, j) or not drawn.implies(move.when):
        return None
    for stays in (0, 1):
        first = x + 1 - stays
        is_within, goes_on = (first <= onward) & (onward <= top), ~put(space.until, move.to)
        covers = space.playing.implies((put(onward, {j: low}) <= first) & (put(onward, {j: high}) >= top))
        if (
            not covers
            or not drawn.also(is_within).implies(goes_on & sympy.Eq(to, onward))
            or not drawn.also(goes_on).implies(is_within)
        ):
            continue
        ratio = notation.factored(sympy.factor(1 / (1 - chance) if stays else 1 + chance))
        last, below = notation.neat(gain * ratio**stays), space.playing.also(x < top)
        if (
            not cancels(step.formula - last * ratio ** (top - x))
            and quotient(step.formula, last * ratio ** (top - x)) != 1
        ):
            return None
        return Derived(
            _IDEA.format("geometrically"),
            [
                prose(
                    "Since {} is 0 once the game has ended, only the states in play count:", sympy.Symbol(h.__name__)
                ),
                notation.display(h(x), plus([gain, times(chance, over_range(h(i), i, first, top))])),
                prose("For {}, subtract from it the same equation for {}:", x < top, x + 1),
                notation.display(plus([h(x), -h(x + 1)]), times(chance, h(first)), where=below),
                prose(
                    "So {}. The equation for {} gives {}, and working backward,",
                    *(notation.inline(h(x), times(ratio, h(x + 1)), where=below), sympy.Eq(x, top)),
                    notation.inline(h(top), last),
                ),
                replace(step, formula=ratio ** (top - x + stays) * gain).result(),
            ],
        )
    return None
