"""The mean or the variance of a final value after a fixed number of steps, from a linear recurrence for each mean."""

from collections.abc import Sequence
from typing import NamedTuple

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.clock import Clock, clock_of, multiplied
from analytic._proof_text.known_laws import law_of
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.samples import Piece
from analytic._proof_text.series import UnevaluatedSum
from analytic._proof_text.short_cuts.stages import closed
from analytic._proof_text.simplify import cancels, has_value, put, with_positive_factors
from analytic._proof_text.unevaluated import gathered, minus, plus, running_product, squared, times
from chains._documents.blocks import Block, Heading, Line, joined
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy


class Mean(NamedTuple):
    """The `blocks` show that a step multiplies the distance of a mean from the `centre` by the `slope`."""

    blocks: list[Block]
    name: sympy.Expr
    value: sympy.Expr
    slope: sympy.Expr
    centre: sympy.Expr


def is_final(value: sympy.Expr, notation: Notation) -> bool:
    """Tell whether the total always equals this function of the state."""
    pairs = zip(notation.game.moves, notation.amounts, strict=True)
    follows = all(cancels(amount - put(value, move.to) + value) for move, amount in pairs)
    return notation.problem.event is None and follows and notation.opening == put(value, notation.game.start)


def as_final(value: sympy.Expr, notation: Notation) -> list[Block]:
    """Return the sentence that makes a total a final value, unless it was asked for as one."""
    sentence = prose("The {} so far always equals {}.", notation.total, value)
    return [sentence] if notation.posed.final is None else []


def by_mean_recurrence(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof, if the mean of the next value is a linear function of the present one."""
    game, problem, formula = notation.game, notation.problem, as_sympy(derivation.formula)
    if (clock := clock_of(notation)) is None or game.words.values or problem.given is not None:
        return None
    finals = [notation.posed.final] if notation.posed.final is not None else game.variables
    if (y := next((y for y in finals if is_final(y, notation)), None)) is None:
        return None
    y = y if problem.is_variance else y**problem.order
    if (mean := _mean(y, clock, notation, () if problem.is_variance else [notation.stated(formula)])) is None:
        return None
    if not problem.is_variance:
        is_right = cancels(mean.value - formula)
        return Argument(_idea(y, mean, clock, notation), [*as_final(y, notation), *mean.blocks]) if is_right else None
    # Some quadratic in y is also just multiplied by a step, once a multiple of the distance is added to its square.
    (z,), distance = notation.spare("zZw"), _distance(y, mean.centre, notation)
    way = distance.coeff(y)
    if not y.is_Symbol or (after := _after(distance**2, clock, notation)) is None:
        return None
    square, linear = (sympy.expand(after[2].xreplace({y: way * z + mean.centre})).coeff(z, power) for power in (2, 1))
    multiple = sympy.factor(linear / (square - mean.slope)) if sympy.factor(linear) != 0 else sympy.S.Zero
    quadratic = distance * notation.neat(sympy.expand(distance + multiple))
    if multiple.has(clock.t, sympy.zoo) or (second := _mean(quadratic, clock, notation, ())) is None:
        return None
    gaps = [notation.neat(sympy.expand(way * (each - mean.centre))) for each in (mean.name, mean.value)]
    if not cancels(second.value - multiple * gaps[1] - gaps[1] ** 2 - formula):
        return None
    sides = [
        plus(
            [
                top,
                times(-multiple, gap) if multiple != 0 else 0,
                minus(squared(gap)),
            ]
        )
        for top, gap in zip((second.name, second.value), gaps, strict=True)
    ]
    if formula.is_rational_function():
        terms = (second.value, -multiple * gaps[1], -(gaps[1] ** 2))
        sides.append(gathered([sympy.factor(term) for term in terms if term != 0], notation.factored))
    idea = (
        _idea(y, mean, clock, notation),
        prose(" The same method works for {}, and the two means give the variance.", quadratic),
    )
    closing = prose(
        "The variance of {} is {}the mean of {} less the square of the mean of {}. So it is",
        *(y, prose("that of {}, which is ", distance) if mean.centre != 0 else (), distance**2, distance),
    )
    blocks = [Heading("The mean"), *as_final(y, notation), *mean.blocks, Heading("A quadratic"), *second.blocks]
    blocks += [
        Heading("The variance"),
        closing,
        notation.display(*sides, notation.stated(formula), where=notation.space.parameters),
    ]
    return Argument(idea, blocks)


def by_running_mean(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean total, if a step adds a linear function of a variable whose mean is known."""
    game, facts, clock = notation.game, notation.space.parameters, clock_of(notation)
    if clock is None or len(game.variables) != 2 or game.words.values or not notation.is_plain_mean or law_of(notation):
        return None
    (y,), t, now = {*game.variables} - {clock.x}, clock.t, {clock.x: clock.reading}
    if clock.reading.has(y) or (after := _after(y, clock, notation)) is None:
        return None
    gain = put(
        sympy.Add(*(move.probability * amount for move, amount in zip(game.moves, notation.amounts, strict=True))), now
    )
    if not (gain.is_rational_function() and after[2].is_rational_function()):
        return None
    slope, level, rate, steady = (
        notation.factored(sympy.factor(part))
        for each in (after[2], gain)
        for part in (each.diff(y), each.xreplace({y: 0}))
    )
    if (slope + rate).has(y) or slope == 0 or (factor := multiplied(slope, t, t)) is None:
        return None
    (i,), during = notation.spare("ijl"), facts.between(t, sympy.S.Zero, clock.length - 1)
    added = sympy.summation(sympy.factor(put(level / factor.xreplace({t: t + 1}), {t: i})), (i, 0, t - 1))
    mean = notation.factored(sympy.factor(factor * (game.start[y] + added)))
    if (
        mean.has(sympy.Sum, sympy.Piecewise)
        or not cancels(slope * mean + level - put(mean, {t: t + 1}))
        or not has_value(during, mean)
    ):
        return None
    m, each = notation.function("mMqQ"), notation.factored(sympy.factor(rate * mean + steady))
    notation.means(m(t), mean)
    if (
        closing := closed(
            UnevaluatedSum(each, t, sympy.S.Zero, clock.length - 1), notation.opening, derivation, notation
        )
    ) is None:
        return None
    idea = prose(
        "By linearity of expectation, we add up what each step adds on average. That is a linear function of {}, so we "
        "need only the mean of {} at each time, and this obeys a linear recurrence.",
        *(y, y),
    )
    blocks: list[Block] = [
        prose(
            "Let {} be the mean of {} after {} steps. Given the state at that time, the mean of {} one step later is",
            m(t),
            y,
            t,
            y,
        ),
        notation.display(after[1], plus([times(slope, y), level]), where=during.for_all(y)),
        prose(
            "So {}, with {}. The first few values suggest, and induction confirms, that",
            *(
                notation.inline(m(t + 1), plus([times(slope, m(t)), level]), where=during),
                notation.inline(m(0), game.start[y]),
            ),
        ),
        notation.display(m(t), mean, where=during),
        prose(
            "By the table, the next step adds {} to the {} on average, given the state. So overall it adds {}. By "
            "linearity of expectation, the answer is",
            *(
                notation.neat(sympy.factor(gain)),
                notation.total,
                notation.inline(plus([times(rate, m(t)), steady]), each, where=during),
            ),
        ),
    ]
    return Argument(idea, [*blocks, *closing])


def _distance(y: sympy.Expr, centre: sympy.Expr, notation: Notation) -> sympy.Expr:
    return centre - y if centre != 0 and notation.space.playing.implies(y <= centre) else y - centre


def _idea(y: sympy.Expr, mean: Mean, clock: Clock, notation: Notation) -> Line:
    effect: Line = prose("multiplies {} by a factor that depends only on the time", _distance(y, mean.centre, notation))
    if not mean.slope.has(clock.t):
        gap = prose("the gap between {} and {}", y, mean.centre) if mean.centre != 0 else y
        effect = prose("multiplies {} by {}", gap, mean.slope) if mean.slope != 1 else prose("leaves {} as it is", y)
    return prose(
        "On average, each step {}. So by the law of total expectation the mean obeys a linear recurrence, and we need "
        "not find the distribution.",
        effect,
    )


def _after(value: sympy.Expr, clock: Clock, notation: Notation) -> tuple[Line, Piece, sympy.Expr] | None:
    """Return any sentence that the mean of the next value needs, and that mean, as it is shown and as it is."""
    game, now = notation.game, {clock.x: clock.reading}
    if law := law_of(notation):
        return law.mean_of(put(value, game.moves[0].to), notation) if clock.x == clock.t else None
    if not all(map(notation.always_applies, game.moves)):
        return None
    terms = [
        (put(notation.chance(m), now), notation.factored(sympy.factor(put(put(value, m.to) - value, now))))
        for m in game.moves
    ]
    changes = joined([maths(change) for _, change in terms], last=" and ")
    moves = joined([*map(notation.target, game.moves)], last=" and ")
    sentence = prose("The moves to {} change {} by {}. ", moves, value, changes) if not value.is_Symbol else ()
    shown = plus(
        [
            value,
            *(
                times(change, chance) if change.is_number else times(chance, change)
                for chance, change in terms
                if change != 0
            ),
        ]
    )
    return sentence, shown, value + sympy.Add(*(chance * change for chance, change in terms))


def _mean(y: sympy.Expr, clock: Clock, notation: Notation, stated: Sequence[sympy.Expr]) -> Mean | None:
    """Return the derivation of the mean of a function of the state after the last step, which is `stated` so."""
    game, facts, t, length = notation.game, notation.space.parameters, clock.t, clock.length
    others = [x for x in game.variables if x != clock.x]
    if (
        y.has(clock.x)
        or clock.reading.has(*others)
        or not y.has(*others)
        or not y.is_polynomial(*others)
        or (after := _after(y, clock, notation)) is None
    ):
        return None
    if not after[2].is_rational_function():
        return None
    x = next(x for x in others if y.has(x))
    slope = notation.factored(sympy.factor(after[2].diff(x) / y.diff(x)))
    level = notation.factored(sympy.factor(after[2] - slope * y))
    centre = sympy.S.Zero if level == 0 else notation.factored(sympy.factor(level / (1 - slope)))
    if (
        (slope + centre).has(*others, sympy.zoo)
        or centre.has(t)
        or slope == 0
        or (factor := multiplied(slope, t, t)) is None
    ):
        return None
    first, m, during = (
        notation.neat(put(y, game.start)),
        notation.function("mMqQ"),
        facts.between(t, sympy.S.Zero, length - 1),
    )
    gap, last = notation.neat(sympy.factor(first - centre)), factor.xreplace({t: length})
    last = with_positive_factors(facts, last) if slope.has(t) else last
    if not has_value(facts, centre, last):
        return None
    notation.means(m(t), centre + gap * factor)
    value = centre + gap * last
    products = [running_product(slope, t, sympy.S.Zero, length - 1, 1)] * slope.has(t) + [last]
    sides = [plus([centre, times(gap, p)]) for p in products]
    if stated and not cancels(value - stated[0]):
        return None
    fixed = prose("The fixed point of this recurrence is {}. ", centre) if centre != 0 else ()
    blocks: list[Block] = [
        prose(
            "Let {} be the mean of {} after {} steps, so that {}. {}Given the state at that time, the mean of {} one "
            "step later is",
            *(m(t), y, t, notation.inline(m(0), first), after[0], y),
        ),
        notation.display(after[1], plus([times(slope, y), level]), where=during.for_all(*others)),
        "Taking the mean of this over the states,",
        notation.display(m(t + 1), plus([times(slope, m(t)), level]), where=during),
        prose(
            "{}So each step multiplies {} by {}. After {} steps, {}",
            *(fixed, plus([m(t), -centre]), slope, length, "since most of the factors cancel," * slope.has(t)),
        ),
        notation.display(m(length), *sides, *stated, where=facts),
    ]
    return Mean(blocks, m(length), value, slope, centre)
