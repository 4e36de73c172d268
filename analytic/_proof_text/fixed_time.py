"""The final value of a variable in a game with a fixed number of steps: by the mean's own recurrence, or by tails."""

from typing import NamedTuple

import sympy

from analytic._checker.check import Derivation
from analytic._checker.problem import Unknown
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
from chains._documents.blocks import Block
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import TRUE


class Timed(NamedTuple):
    """The game changes `y` for `length` steps. When `t` of them are over, the `clock` shows `reading`."""

    y: sympy.Symbol
    length: sympy.Expr
    t: sympy.Symbol
    clock: sympy.Symbol
    reading: sympy.Expr


def _timed(derivation: Derivation, notation: Notation, is_final: bool = True) -> Timed | None:
    game, space, problem = notation.game, notation.space, notation.problem
    is_chance = problem.event is not None and problem.given is None
    if not (problem.unknowns == [Unknown(1, TRUE)] or is_chance) or len(game.variables) != 2 or game.words.values:
        return None
    for clock, y in (game.variables, game.variables[::-1]):
        shifts = {sympy.expand(move.to[clock] - clock) for move in game.moves}
        changes = (cancels(amount - move.to[y] + y) for move, amount in zip(game.moves, notation.amounts, strict=True))
        if (
            shifts not in ({1}, {-1})
            or clock.name not in derivation.certificate.bounds
            or (is_final and not is_chance and not all(changes))
        ):
            continue
        (way,), start = shifts, game.start[clock]
        end = as_sympy(derivation.certificate.bounds[clock.name][way == 1]) + way
        states = space.parameters.for_all(clock, y).also(space.invariant)
        is_timed = states.also(space.until).implies(sympy.Eq(clock, end)) and states.also(sympy.Eq(clock, end)).implies(
            space.until
        )
        if is_timed and (
            is_chance or game.opening_costs.get(problem.cost or "", 0) == (game.start[y] if is_final else 0)
        ):
            t = clock if (start, way) == (0, 1) else notation.spare("tsi")[0]
            return Timed(y, way * (end - start), t, clock, start + way * t)
    return None


def by_mean_recurrence(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean, if the mean of the next value is a linear function of the present one."""
    game, facts = notation.game, notation.space.parameters
    if (timed := _timed(derivation, notation)) is None or any(m.ranges or m.when != sympy.true for m in game.moves):
        return None
    if notation.problem.event is not None:
        return None
    y, length, t, clock, reading = timed
    terms = [(put(move.probability, {clock: reading}), put(move.to[y], {clock: reading})) for move in game.moves]
    if not all(part.is_rational_function() for term in terms for part in term):
        return None
    after = sympy.cancel(sum(chance * value for chance, value in terms))
    slope, level = (notation.factored(sympy.factor(part)) for part in (after.diff(y), after.xreplace({y: 0})))
    if slope.has(y) or slope in (0, 1) or (centre := sympy.factor(level / (1 - slope))).has(t):
        return None
    # The distance from the centre is multiplied by the slope at each step, and that product must telescope.
    top, bottom = sympy.fraction(slope)
    if slope.has(t) and not cancels(top - bottom.xreplace({t: t + 1})):
        return None
    factor = bottom / bottom.xreplace({t: 0}) if slope.has(t) else slope**t
    gap, formula = game.start[y] - centre, as_sympy(derivation.formula)
    if not notation.agree(centre + gap * factor.xreplace({t: length}), formula):
        return None
    m, during = notation.function("mMe"), facts.between(t, sympy.S.Zero, length - 1)
    notation.means(m(t), centre + gap * factor)
    idea = prose(
        "Given the present value of {}, its mean after one more step is a linear function of it. So by the law of "
        "total expectation, the mean itself obeys a linear recurrence, and we need not find the distribution.",
        y,
    )
    blocks: list[Block] = [
        prose(
            "Let {} be the mean of {} after {} steps, so that {}. Given {} at that time, its mean one step later is",
            *(m(t), y, t, notation.inline(m(0), game.start[y]), y),
        ),
        notation.display(plus(times(*term) for term in terms), plus([times(slope, y), level]), where=during.for_all(y)),
        prose("This is linear in {}, so we may take the mean over {} on both sides:", y, y),
        notation.display(m(t + 1), plus([times(slope, m(t)), level]), where=during),
    ]
    distance = plus([m(t), -centre])
    how = prose("So each step multiplies {} by {}", distance, slope), ", and these factors telescope" * slope.has(t)
    if centre != 0:
        how = (
            prose(
                "The fixed point of this recurrence is {}. Subtracting it, we see that each step multiplies {} by {}",
                centre,
                distance,
                slope,
            ),
            how[1],
        )
    last = plus(
        [
            centre,
            times(gap, factor.xreplace({t: length}))
            if not gap.could_extract_minus_sign()
            else minus(times(-gap, factor.xreplace({t: length}))),
        ]
    )
    in_full = [times(gap, running_product(slope, t, sympy.S.Zero, length - 1, 1))] * (slope.has(t) and centre == 0)
    blocks += [
        (how, prose(". After {} steps,", length)),
        notation.display(m(length), *in_full, last, notation.stated(formula), where=facts),
    ]
    return Argument(idea, blocks, notation.without_notes())


def by_record(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of the mean of the highest of some independent draws, each equally likely to be 1 to n."""
    game, facts = notation.game, notation.space.parameters
    if (timed := _timed(derivation, notation)) is None or game.moves[1:] or len(game.moves[0].ranges) != 1:
        return None
    (move,), y, length, formula = game.moves, timed.y, timed.length, as_sympy(derivation.formula)
    ((draw, low, high),), is_highest = move.ranges, isinstance(move.to[y], sympy.Max)
    if move.to[y] != (sympy.Max if is_highest else sympy.Min)(y, draw) or low != 1 or high.has(*game.variables):
        return None
    is_neutral = game.start[y] <= 1 if is_highest else game.start[y] >= high
    if move.when != sympy.true or move.probability != 1 / high or not facts.implies(is_neutral & (length >= 1)):
        return None
    if notation.problem.event is not None:
        return _law_of_highest(timed, as_sympy(notation.problem.event), high, formula, notation) if is_highest else None
    (k,), record = (
        [*formula.atoms(sympy.Symbol) - formula.free_symbols] or notation.spare("kji"),
        sympy.Symbol(notation.letter("MXY")),
    )
    each = k / high if is_highest else (high - k) / high
    event, tail = (record <= k, 1 - each**length) if is_highest else (record > k, each**length)
    longer = probability_of(record > k, tail)
    sums = [over_range(term, k, sympy.S.Zero, high - 1) for term in (longer, tail)]
    idea = prose(
        "We use the tail-sum formula: the mean of a whole number {} is the sum of the probabilities {}. The {} of "
        "several draws is {} {} just when all of them are, and for independent draws that probability is a power.",
        *(record, longer, "highest" if is_highest else "lowest", "at most" if is_highest else "above", k),
    )
    blocks: list[Block] = [
        prose(
            "Let {} be the final value of {}. It is the {} of {} independent draws, each equally likely to be any "
            "number from 1 to {}. For {}, we have {} just when every draw is {} {}. So",
            *(record, y, "highest" if is_highest else "lowest", length, high, (k >= 0) & (k < high), event),
            *("at most" if is_highest else "above", k),
        ),
        notation.display(
            probability_of(event, each**length), each**length, where=facts.between(k, sympy.S.Zero, high - 1)
        ),
        "By the tail-sum formula,",
        notation.display(mean_of(record, sums[1]), *sums, notation.stated(formula), where=facts),
    ]
    return Argument(idea, blocks, notation.without_notes())


def _law_of_highest(
    timed: Timed, event: sympy.Basic, faces: sympy.Expr, formula: sympy.Expr, notation: Notation
) -> Argument | None:
    """Return the proof of the chance that the highest draw is some number, or at most that."""
    facts = notation.space.parameters
    if not isinstance(event, sympy.Eq | sympy.Le) or timed.y not in event.args[: 1 + isinstance(event, sympy.Eq)]:
        return None
    k, record = event.lhs + event.rhs - timed.y, sympy.Symbol(notation.letter("MXY"))
    if k.has(*notation.game.variables) or not facts.implies((k >= 1) & (k <= faces)):
        return None
    powers = [(top / faces) ** timed.length for top in (k, k - 1)]
    within, below = (probability_of(record <= top, power) for top, power in zip((k, k - 1), powers, strict=True))
    notation.confirm(formula, powers[0] - powers[1] if isinstance(event, sympy.Eq) else powers[0], where=facts)
    blocks: list[Block] = [
        prose(
            "Let {} be the final value of {}. It is the highest of {} independent draws, each equally likely to be any "
            "number from 1 to {}. We have {} just when every draw is at most {}, so",
            *(record, timed.y, timed.length, faces, record <= k, k),
        ),
        notation.display(within, powers[0], where=facts),
    ]
    if isinstance(event, sympy.Eq):
        sides = [plus([within, minus(below)]), plus([powers[0], -powers[1]]), notation.stated(formula)]
        blocks += [
            prose("The same holds for {}, and so", k - 1),
            notation.display(probability_of(sympy.Eq(record, k), formula), *sides, where=facts),
        ]
    idea = (
        "We start from the distribution function. The highest of several draws is at most some number just when all "
        "of them are, and for independent draws that probability is a power."
    )
    return Argument(idea, blocks)


def by_walk(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean, if the game is a fair walk of even length that earns only at 0."""
    game, facts, playing = notation.game, notation.space.parameters, notation.space.playing
    timed = _timed(derivation, notation, is_final=False)
    if (
        timed is None
        or game.start[timed.y] != 0
        or not (n := timed.length / 2).is_Symbol
        or any(m.ranges for m in game.moves)
    ):
        return None
    if notation.problem.event is not None:
        return None
    y, formula, (j,) = timed.y, as_sympy(derivation.formula), notation.spare("jki")
    shifts = [sympy.expand(move.to[y] - y) for move in game.moves]
    if {*shifts} != {1, -1} or not playing.implies(sympy.Eq(notation.space.expectation(shifts), 0)):
        return None
    pairs, distance = [*zip(game.moves, notation.amounts, strict=True)], sympy.Abs(y)
    if all(playing.also(m.when).implies(sympy.Eq(a, indicator(sympy.Eq(m.to[y], 0)))) for m, a in pairs):
        first, how = sympy.S.One, prose("A step counts 1 if it arrives at {}, and otherwise nothing.", sympy.Eq(y, 0))
    elif all(amount == sympy.Abs(move.to[y]) - distance for move, amount in pairs):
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
    return Argument(idea, blocks, notation.without_notes() if first == 0 else None)


def _as_multiple(value: sympy.Expr, term: sympy.Expr) -> sympy.Expr:
    number, rest = value.as_coeff_Add()
    return quotient(rest, term) * term + number
