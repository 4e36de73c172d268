"""Games with a fixed number of steps: a record by its tails, or a fair walk by its returns."""

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.clock import Clock, clock_of
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.short_cuts.moments import as_final, is_final
from analytic._proof_text.simplify import put, quotient
from analytic._proof_text.unevaluated import (
    indicator,
    mean_of,
    minus,
    over_range,
    plus,
    probability_of,
    times,
)
from chains._documents.blocks import Block
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy


def _timed(notation: Notation) -> tuple[sympy.Symbol, Clock] | None:
    """Return the one variable that a game has besides its clock, and the clock."""
    game, clock = notation.game, clock_of(notation)
    if (
        clock is None
        or len(game.variables) != 2
        or game.words.values
        or clock.reading.has(*{*game.variables} - {clock.x})
    ):
        return None
    return next(y for y in game.variables if y != clock.x), clock


def by_record(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof about the highest or lowest of some independent draws from the numbers 1 to n."""
    game, facts, formula = notation.game, notation.space.parameters, as_sympy(derivation.formula)
    if (timed := _timed(notation)) is None or game.moves[1:] or len(game.moves[0].ranges) != 1:
        return None
    (move,), y, length = game.moves, timed[0], timed[1].length
    ((draw, low, high),), is_highest = move.ranges, isinstance(move.to[y], sympy.Max)
    if move.to[y] != (sympy.Max if is_highest else sympy.Min)(y, draw) or low != 1 or high.has(*game.variables):
        return None
    is_neutral = game.start[y] <= 1 if is_highest else game.start[y] >= high
    if move.when != sympy.true or move.probability != 1 / high or not facts.implies(is_neutral & (length >= 1)):
        return None
    k = min(formula.atoms(sympy.Symbol) - formula.free_symbols - {*game.variables} or notation.spare("kji"), key=str)
    (record,) = notation.spare("MXY")
    extreme, side = ("highest", "at most") if is_highest else ("lowest", "above")
    event, each = (record <= k, k / high) if is_highest else (record > k, (high - k) / high)
    idea = (
        f"The {extreme} of several draws is {side} some number just when all of them are, and for independent draws "
        "that probability is a power."
    )
    blocks: list[Block] = [
        prose(
            "Let {} be the final value of {}. It is the {} of {} independent draws, each equally likely to be any "
            "number from 1 to {}. For {}, we have {} just when every draw is {} {}. So",
            *(record, y, extreme, length, high, (k >= 0) & (k <= high), event, side, k),
        ),
        notation.display(probability_of(event, each**length), each**length, where=facts.between(k, low, high)),
    ]
    if notation.is_plain_mean and is_final(y, notation):
        tail = 1 - each**length if is_highest else each**length
        sums = [over_range(term, k, sympy.S.Zero, high - 1) for term in (probability_of(record > k, tail), tail)]
        mean = notation.display(mean_of(record, sums[1]), *sums, notation.stated(formula), where=facts)
        idea = f"By the tail-sum formula, the mean of a whole number is the sum of its tail probabilities. {idea}"
        return Argument(idea, [*as_final(y, notation), *blocks, "By the tail-sum formula,", mean])
    asked = (
        None
        if notation.problem.event is None or notation.problem.given is not None
        else as_sympy(notation.problem.event)
    )
    if (
        not isinstance(asked, sympy.Rel)
        or y not in asked.args
        or (asked := asked if asked.lhs == y else asked.reversed).rhs.has(*game.variables)
    ):
        return None
    # The event is that the record lies above the first of these, and is at most the second.
    level, none = asked.rhs, sympy.S.Zero
    limits = {
        "==": (level - 1, level),
        "<=": (none, level),
        "<": (none, level - 1),
        ">": (level, high),
        ">=": (level - 1, high),
    }
    if asked.rel_op not in limits or not facts.implies(
        sympy.And(*((end >= 0) & (end <= high) for end in limits[asked.rel_op]))
    ):
        return None
    shares = [
        (event.xreplace({k: end}), sympy.factor(put(each, {k: end})))
        for end in limits[asked.rel_op][:: -1 if is_highest else 1]
    ]
    parts = [share if share in (0, 1) else probability_of(test, share**length) for test, share in shares]
    sides = [
        probability_of(asked.xreplace({y: record}), formula),
        plus([parts[0], *[minus(parts[1])] * (parts[1] != 0)]),
    ]
    return Argument(idea, [*blocks, "Hence", notation.display(*sides, notation.stated(formula), where=facts)])


def by_walk(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean, if the game is a fair walk of even length that earns only at 0."""
    game, facts, playing = notation.game, notation.space.parameters, notation.space.playing
    if (timed := _timed(notation)) is None or not notation.is_plain_mean or notation.opening != 0:
        return None
    if game.start[timed[0]] != 0 or not (n := timed[1].length / 2).is_Symbol or any(move.ranges for move in game.moves):
        return None
    y, t, formula, (j,) = timed[0], timed[1].t, as_sympy(derivation.formula), notation.spare("jki")
    shifts = [sympy.expand(move.to[y] - y) for move in game.moves]
    if {*shifts} != {1, -1} or not playing.implies(sympy.Eq(notation.space.expectation(shifts), 0)):
        return None
    pairs, distance = [*zip(game.moves, notation.amounts, strict=True)], sympy.Abs(y)
    if all(playing.also(m.when).implies(sympy.Eq(a, indicator(sympy.Eq(m.to[y], 0)))) for m, a in pairs):
        first, how = sympy.S.One, prose("A step counts 1 if it arrives at {}, and otherwise nothing.", sympy.Eq(y, 0))
    elif is_final(distance, notation):
        first, how = (
            sympy.S.Zero,
            prose(
                "The final value of {} is the sum of its changes. A step from {} is sure to raise {} by 1. From "
                "anywhere "
                "else, a step raises or lowers it by 1 with equal chances, and so changes nothing on average.",
                *(distance, sympy.Eq(y, 0), distance),
            ),
        )
    else:
        return None
    chance, total = sympy.binomial(2 * j, j) / 4**j, notation.function("TFW")
    notation.means(total(j), partial := _as_multiple(formula.xreplace({n: j}), chance))
    ends = [j + 1 - first, j - first]
    multiples = [quotient(partial.as_coeff_Add()[1].xreplace({j: end}), chance) for end in ends]
    if not all(multiple.is_polynomial(j) and sympy.degree(multiple, j) == 1 for multiple in multiples):
        return None
    idea = (
        prose("The distance {} grows on average only when the walk is at 0. ", distance) if first == 0 else (),
        "By linearity of expectation, the answer is the sum, over the steps, of the probability that the walk is at 0. "
        "Counting paths gives that probability, and the sum telescopes.",
    )
    blocks: list[Block] = [
        prose(
            "{} So by linearity of expectation, the answer is the sum of the probabilities that {} after {} steps, for "
            "{}. That needs as many steps one way as the other, so {} is even, say {}. Of the {} equally likely paths "
            "of that length, {} end at 0. So the answer is",
            *(how, sympy.Eq(y, 0), t, (t >= first) & (t <= 2 * n + first - 1), t),
            *(sympy.Eq(t, 2 * j), 4**j, sympy.binomial(2 * j, j)),
        ),
        notation.display(over_range(chance, j, first, first + n - 1), where=facts),
        prose(
            "The term for {} is {} times the term for {}. With so simple a ratio, it is natural to look for the "
            "partial "
            "sums in the form (a linear function of {}) times the term. Put",
            *(ends[0], sympy.factor((2 * ends[0] - 1) / (2 * ends[0])), ends[1], j),
        ),
        notation.define(total(j), partial),
        "By that ratio,",
        notation.display(
            plus([total(ends[0]), -total(ends[1])]),
            plus([times(multiples[0], chance), minus(times(multiples[1], chance))]),
            chance,
            where=facts.for_all(j).also(j >= first),
        ),
        prose("So the sum telescopes. Since {}, it is", notation.inline(total(0), sympy.S.Zero, where=facts)),
        notation.display(total(n), notation.stated(formula), where=facts),
    ]
    return Argument(idea, [*as_final(distance, notation) * (first == 0), *blocks])


def _as_multiple(value: sympy.Expr, term: sympy.Expr) -> sympy.Expr:
    number, rest = value.as_coeff_Add()
    return quotient(rest, term) * term + number
