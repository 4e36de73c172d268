"""The final value of a variable in a game with a fixed number of steps: by the mean's own recurrence, or by tails."""

from itertools import permutations
from typing import NamedTuple

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.simplify import cancels, put, quotient
from analytic._proof_text.unevaluated import (
    indicator,
    mean_of,
    minus,
    over_range,
    plus,
    probability_of,
    running_product,
    times,
)
from chains._documents.blocks import Block, Line, Strong
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._rules.measure import total_named
from chains._rules.view import SympyRules


class Timed(NamedTuple):
    """The game changes `y` for `length` steps. When `t` of them are over, the `clock` shows `reading`."""

    y: sympy.Symbol
    length: sympy.Expr
    t: sympy.Symbol
    clock: sympy.Symbol
    reading: sympy.Expr


def _timed(derivation: Derivation, notation: Notation) -> Timed | None:
    game, bounds = notation.game, derivation.certificate.bounds
    for clock, y in permutations(game.variables) if len(game.variables) == 2 and not game.words.values else ():
        shifts = {sympy.expand(move.to[clock] - clock) for move in game.moves}
        if shifts in ({1}, {-1}) and clock.name in bounds:
            (way,), start = shifts, game.start[clock]
            end = as_sympy(bounds[clock.name][way == 1]) + way
            if notation.ends_just_when(sympy.Eq(clock, end)):
                t = clock if (start, way) == (0, 1) else notation.spare("tsi")[0]
                return Timed(y, way * (end - start), t, clock, start + way * t)
    return None


def _asks_final(value: sympy.Expr, notation: Notation) -> bool:
    """Tell whether the question is the mean of a total that always equals this function of the state."""
    pairs = zip(notation.game.moves, notation.amounts, strict=True)
    follows = all(cancels(amount - put(value, move.to) + value) for move, amount in pairs)
    return notation.is_plain_mean and follows and notation.opening == put(value, notation.game.start)


def _as_final(value: sympy.Expr, idea: Line, blocks: list[Block], notation: Notation) -> Argument:
    """Return the argument about a final value, without the cost that a rewriting made up to count it."""
    game, cost = notation.game, notation.problem.cost
    if game.notes and str(cost).startswith("value"):
        return Argument(idea, blocks, SympyRules(game.inert, game.words, game.notes[:-1]))
    return Argument(idea, [prose("The {} so far always equals {}.", total_named(cost), value), *blocks])


def by_mean_recurrence(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean, if the mean of the next value is a linear function of the present one."""
    game, facts, formula = notation.game, notation.space.parameters, as_sympy(derivation.formula)
    if (timed := _timed(derivation, notation)) is None or any(m.ranges or m.when != sympy.true for m in game.moves):
        return None
    y, length, t, clock, reading = timed
    terms = [[put(part, {clock: reading}) for part in (move.probability, move.to[y])] for move in game.moves]
    if not _asks_final(y, notation) or not all(part.is_rational_function() for term in terms for part in term):
        return None
    after = sympy.cancel(sum(chance * value for chance, value in terms))
    slope, level = (notation.factored(sympy.factor(part)) for part in (after.diff(y), after.xreplace({y: 0})))
    if slope.has(y) or slope in (0, 1) or (centre := sympy.factor(level / (1 - slope))).has(t):
        return None
    # The distance from the centre is multiplied by the slope at each step, and that product must telescope.
    top, bottom = sympy.fraction(slope)
    if slope.has(t) and not cancels(top - bottom.xreplace({t: t + 1})):
        return None
    factor, gap = bottom / bottom.xreplace({t: 0}) if slope.has(t) else slope**t, game.start[y] - centre
    m, during = notation.function("mMe"), facts.between(t, sympy.S.Zero, length - 1)
    notation.means(m(t), centre + gap * factor)
    idea = prose(
        "Given the present value of {}, its mean after one more step is a linear function of it. So by the law of "
        "total expectation, the mean itself obeys a linear recurrence, and we need not find the distribution.",
        y,
    )
    fixed = prose("The fixed point of this recurrence is {}. ", centre) if centre != 0 else ()
    products = [running_product(slope, t, sympy.S.Zero, length - 1, 1)] * slope.has(t) + [factor.xreplace({t: length})]
    sides = [minus(times(-gap, p)) if gap.could_extract_minus_sign() else times(gap, p) for p in products]
    blocks: list[Block] = [
        prose(
            "Let {} be the mean of {} after {} steps, so that {}. Given {} at that time, its mean one step later is",
            *(m(t), y, t, notation.inline(m(0), game.start[y]), y),
        ),
        notation.display(plus(times(*term) for term in terms), plus([times(slope, y), level]), where=during.for_all(y)),
        prose("This is linear in {}, so we may take the mean over {} on both sides:", y, y),
        notation.display(m(t + 1), plus([times(slope, m(t)), level]), where=during),
        prose("{}So each step multiplies {} by {}. After {} steps,", fixed, plus([m(t), -centre]), slope, length),
        notation.display(m(length), *(plus([centre, side]) for side in sides), notation.stated(formula), where=facts),
    ]
    argument = _as_final(y, idea, blocks, notation)
    if level != 0 or slope.has(t) or not {sympy.expand(value - y) for _, value in terms} <= {0, -1}:
        return argument
    reading = prose(
        " Think of {} as a count of things, of which a step removes any given one with probability {}. Each of the {} "
        "things is then left after {} steps with probability {}, and by linearity of expectation we add these up.",
        *(y, lost := notation.factored(sympy.factor(1 - slope)), game.start[y], length, (1 - lost) ** length),
    )
    return argument._replace(remarks=[(Strong("Why the formula has this form."), reading)])


def by_record(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof about the highest or lowest of some independent draws from the numbers 1 to n."""
    game, facts, formula = notation.game, notation.space.parameters, as_sympy(derivation.formula)
    if (timed := _timed(derivation, notation)) is None or game.moves[1:] or len(game.moves[0].ranges) != 1:
        return None
    (move,), y, length = game.moves, timed.y, timed.length
    ((draw, low, high),), is_highest = move.ranges, isinstance(move.to[y], sympy.Max)
    if move.to[y] != (sympy.Max if is_highest else sympy.Min)(y, draw) or low != 1 or high.has(*game.variables):
        return None
    is_neutral = game.start[y] <= 1 if is_highest else game.start[y] >= high
    if move.when != sympy.true or move.probability != 1 / high or not facts.implies(is_neutral & (length >= 1)):
        return None
    k = min(formula.atoms(sympy.Symbol) - formula.free_symbols or notation.spare("kji"), key=str)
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
    if _asks_final(y, notation):
        tail = 1 - each**length if is_highest else each**length
        sums = [over_range(term, k, sympy.S.Zero, high - 1) for term in (probability_of(record > k, tail), tail)]
        mean = notation.display(mean_of(record, sums[1]), *sums, notation.stated(formula), where=facts)
        idea = f"By the tail-sum formula, the mean of a whole number is the sum of its tail probabilities. {idea}"
        return _as_final(y, idea, [*blocks, "By the tail-sum formula,", mean], notation)
    asked = (
        None
        if notation.problem.event is None or notation.problem.given is not None
        else as_sympy(notation.problem.event)
    )
    if not is_highest or not isinstance(asked, sympy.Eq | sympy.Le) or y not in asked.args[: 1 + asked.is_Equality]:
        return None
    if (top := asked.lhs + asked.rhs - y).has(*game.variables) or not facts.implies((top >= 1) & (top <= high)):
        return None
    places = [(top, 1), *[(top - 1, -1)] * asked.is_Equality]
    powers = [sign * (place / high) ** length for place, sign in places]
    parts = [probability_of(record <= place, (place / high) ** length) for place, _ in places]
    sides = [
        probability_of(asked.xreplace({y: record}), formula),
        plus([parts[0], *map(minus, parts[1:])]),
        plus(powers),
    ]
    return Argument(idea, [*blocks, "Hence", notation.display(*sides, notation.stated(formula), where=facts)])


def by_walk(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean, if the game is a fair walk of even length that earns only at 0."""
    game, facts, playing = notation.game, notation.space.parameters, notation.space.playing
    if (timed := _timed(derivation, notation)) is None or not notation.is_plain_mean or notation.opening != 0:
        return None
    if game.start[timed.y] != 0 or not (n := timed.length / 2).is_Symbol or any(move.ranges for move in game.moves):
        return None
    y, formula, (j,) = timed.y, as_sympy(derivation.formula), notation.spare("jki")
    shifts = [sympy.expand(move.to[y] - y) for move in game.moves]
    if {*shifts} != {1, -1} or not playing.implies(sympy.Eq(notation.space.expectation(shifts), 0)):
        return None
    pairs, distance = [*zip(game.moves, notation.amounts, strict=True)], sympy.Abs(y)
    if all(playing.also(m.when).implies(sympy.Eq(a, indicator(sympy.Eq(m.to[y], 0)))) for m, a in pairs):
        first, how = sympy.S.One, prose("A step counts 1 if it arrives at {}, and otherwise nothing.", sympy.Eq(y, 0))
    elif _asks_final(distance, notation):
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
            *(how, sympy.Eq(y, 0), timed.t, (timed.t >= first) & (timed.t <= 2 * n + first - 1), timed.t),
            *(sympy.Eq(timed.t, 2 * j), 4**j, sympy.binomial(2 * j, j)),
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
    return _as_final(distance, idea, blocks, notation) if first == 0 else Argument(idea, blocks)


def _as_multiple(value: sympy.Expr, term: sympy.Expr) -> sympy.Expr:
    number, rest = value.as_coeff_Add()
    return quotient(rest, term) * term + number
