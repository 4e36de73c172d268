"""The length of a game that follows one path for as long as it can, from the chance of each length."""

import sympy

from analytic._certificates.views import SympyRow
from analytic._checker.certificate import Induction
from analytic._checker.check import Derivation
from analytic._proof_text.lemmas import shown_lemmas
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.reduction import in_factorials
from analytic._proof_text.series import UnevaluatedSum
from analytic._proof_text.simplify import cancels, is_same, put
from analytic._proof_text.unevaluated import (
    mean_of,
    minus,
    over_range,
    plus,
    probability_of,
    running_product,
    squared,
    times,
)
from chains._documents.blocks import Block, Heading
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Sum
from chains._rules.measure import total_named

_BY_TAILS = (
    "We use the tail-sum formula: the mean of the number of steps {} is the sum of the probabilities {}. There is only "
    "one way for the game to go on, so each of these is a product of the chances along it."
)


def by_survival(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean length, if every move either counts one up or ends the game."""
    flow, game, facts = derivation.solution.flow, notation.game, notation.space.parameters
    if flow is None or not notation.is_plain_mean or not isinstance(flow.total, Sum):
        return None
    row = SympyRow.of(flow.row)
    x, inside = row.index, row.facts(notation.space)
    going = [move for move in game.moves if not notation.space.playing.implies(put(notation.space.until, move.to))]
    if len(going) != 1 or going[0].to[x] != x + 1 or row.low != 0 or game.start[x] != 0 or going[0].ranges:
        return None
    at_once = [0 if move is going[0] else x + 1 for move in game.moves]
    is_length = notation.amounts == at_once and notation.opening == 0
    if not (notation.counts_steps or is_length) or not notation.space.playing.implies(going[0].when):
        return None
    chance, tail = notation.factored(row.at(going[0].probability, x)), notation.neat(as_sympy(flow.visits))
    series, formula = UnevaluatedSum(tail, x, row.low, row.high), as_sympy(derivation.formula)
    if not facts.implies(sympy.Eq(put(chance, {x: row.high}), 0)):
        return None
    k = min(formula.atoms(sympy.Symbol) - formula.free_symbols or [x], key=str)  # the theorem's own index
    is_stated = is_same(sympy.Sum(tail, (x, row.low, row.high)), formula)
    if is_stated:
        chance, tail, x = put(chance, {x: k}), put(tail, {x: k}), k
        series, inside = UnevaluatedSum(tail, x, row.low, row.high), facts.between(x, row.low, row.high)
    steps, (i,) = sympy.Symbol(notation.letter("TLX")), notation.spare("ijl")
    longer, mean = probability_of(steps > x, tail), mean_of(steps, series.shown)
    blocks: list[Block] = [
        Heading("The chance of going on"),
        prose(
            "Let {} be the number of steps{}. If the game is still in play after {} steps, then {}, and it "
            "survives the next step with probability {}. That is 0 at {}, so {}. For {}, multiplying these chances "
            "gives",
            *(
                steps,
                f", which is also the {total_named(cost)}" if (cost := notation.problem.cost) else "",
                i,
                sympy.Eq(row.index, i),
                put(chance, {x: i}),
            ),
            *(sympy.Eq(i, row.high), steps <= row.high + 1, (x >= 0) & (x <= row.high)),
        ),
        notation.display(
            longer,
            running_product(put(chance, {x: i}), i, row.low, x - 1, 1),
            in_factorials(inside, tail),
            tail,
            where=inside,
        ),
        prose("(At {} the product is empty, and equals 1.) By the tail-sum formula,", sympy.Eq(x, 0)),
    ]
    sides = [mean, over_range(longer, x, row.low, row.high), series.shown]
    idea = prose(_BY_TAILS, steps, longer)
    if is_stated:
        return Argument(idea, [*blocks, notation.display(*sides, where=facts)])
    lemmas = shown_lemmas(derivation, notation) if notation.counts_steps else []
    if len(lemmas) != 1 or not lemmas[0].blocks or not cancels(as_sympy(lemmas[0].done.value) - formula):
        return None
    closing = " We then evaluate the sum by finding a recurrence for it." * isinstance(lemmas[0].done.lemma, Induction)
    return Argument((idea, closing), [*blocks, notation.display(*sides[:2], where=facts), *lemmas[0].blocks])


def by_uniform_wait(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean or a variance, if the game is as likely to end at any one of its steps."""
    game, problem, space, formula = notation.game, notation.problem, notation.space, as_sympy(derivation.formula)
    going = [move for move in game.moves if not notation.making(move).implies(put(space.until, move.to))]
    if (
        problem.event is not None
        or problem.given is not None
        or {*notation.amounts} != {1}
        or notation.opening != 0
        or len(going) != 1
    ):
        return None
    (i, k), (move,), facts = notation.spare("ijkl", 2), going, space.parameters
    path = {x: game.start[x] + i * (move.to[x] - x) for x in game.variables}
    chance = sympy.factor(put(move.probability, path))
    count = sympy.cancel(1 / (1 - chance) + i)
    if not notation.always_applies(move) or count.has(i, *game.variables) or not count.is_polynomial():
        return None
    value = (count**2 - 1) / 12 if problem.is_variance else (count + 1) / 2
    if not facts.between(i, sympy.S.Zero, count - 1).implies(~put(space.until, path)) or not cancels(value - formula):
        return None
    steps, chance = sympy.Symbol(notation.letter("TLX")), (count - i - 1) / (count - i)
    sums = [times(1 / count, over_range(k**power, k, sympy.S.One, count)) for power in (1, 2)]
    means = [(count + 1) / sympy.S(2), (count + 1) * (2 * count + 1) / 6]
    blocks: list[Block] = [
        prose(
            "Let {} be the number of steps. Suppose that the game is still going after {} steps. By the table, the "
            "next step ends it with probability {}, and otherwise it goes on, with probability {}. So for {}, nearly "
            "everything cancels in",
            *(steps, i, 1 / (count - i), chance, (k >= 1) & (k <= count)),
        ),
        notation.display(
            probability_of(sympy.Eq(steps, k), 1 / count),
            times(running_product(chance, i, sympy.S.Zero, k - 2, 1), 1 / (count - k + 1)),
            1 / count,
            where=facts.between(k, sympy.S.One, count),
        ),
        prose("So {} is uniform on the numbers from 1 to {}. By the standard sums,", steps, count),
    ]
    shown = [
        (mean_of(steps**power, mean), total, notation.factored(sympy.factor(mean)))
        for power, total, mean in zip((1, 2), sums, means, strict=True)
    ]
    if not problem.is_variance:
        closing: list[Block] = [notation.display(*shown[0], where=facts)]
    else:
        closing = [
            notation.display(*shown[0], where=facts, end=","),
            notation.display(*shown[1], where=facts),
            "The variance is the second of these less the square of the first:",
            notation.display(plus([shown[1][2], minus(squared(shown[0][2]))]), notation.stated(formula), where=facts),
        ]
    idea = prose(
        "The game is equally likely to end at any of its first {} steps, so the number of steps has a uniform law.",
        count,
    )
    return Argument(idea, [*blocks, *closing])
