"""Games that follow one path for as long as they can, so that a chance is the product of the chances along it."""

from itertools import product

import sympy

from analytic._certificates.views import SympyRow
from analytic._checker.certificate import Induction
from analytic._checker.check import Derivation
from analytic._proof_text.lemmas import shown_lemmas
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.reduction import in_factorials
from analytic._proof_text.series import UnevaluatedSum
from analytic._proof_text.simplify import cancels, evident, is_same, put
from analytic._proof_text.unevaluated import mean_of, over_range, probability_of, running_product
from chains._display.rules import point
from chains._documents.blocks import Block, Heading
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Sum
from chains._rules.measure import total_named

_BY_TAILS = (
    "We use the tail-sum formula: the mean of the number of steps {} is the sum of the probabilities {}. There is only "
    "one way for the game to go on, so each of these is a product of the chances along it."
)
_BY_ONE_PATH = (
    "Only one sequence of moves leads to the event. So by the multiplication rule, its probability is the product of "
    "the chances of these moves."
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
            "Let {} be the number of steps{}. If the game is still in play after {} steps, it is in the state {}, and "
            "survives the next step with probability {}. That is 0 at {}, so {}. For {}, multiplying these chances "
            "gives",
            *(
                steps,
                f", which is also the {total_named(cost)}" if (cost := notation.problem.cost) else "",
                i,
                i,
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


def by_one_path(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a probability, if the event needs the same move at each of a fixed number of steps."""
    game, space, values = notation.game, notation.space, derivation.solution.values
    if notation.problem.event is None or notation.problem.given is not None or not values or game.words.values:
        return None
    (i,), value, formula = notation.spare("ijl"), as_sympy(values[0].function), as_sympy(derivation.formula)
    for move, length in product(game.moves, game.parameters):
        shifts = {x: sympy.expand(move.to[x] - x) for x in game.variables}
        if move.ranges or length in game.reals or not all(shift.is_Integer for shift in shifts.values()):
            continue
        path = {x: game.start[x] + i * shifts[x] for x in game.variables}
        along, end = (
            space.parameters.between(i, sympy.S.Zero, length - 1),
            {x: put(at, {i: length}) for x, at in path.items()},
        )
        others = [put(put(value, other.to), path) for other in game.moves if other is not move]
        if (
            not any(other.ranges for other in game.moves)
            and along.implies(put(move.when & ~space.until, path))
            and space.parameters.implies(put(space.until & as_sympy(notation.problem.event), end))
            and all(evident(along, other) == 0 for other in others)
        ):
            chance = notation.factored(put(move.probability, path))
            chances = running_product(chance, i, sympy.S.Zero, length - 1, 1)
            text = prose(
                "The game can end with {} only if each of its {} steps is the move to {}. After {} such moves the "
                "state "
                "is {}, and the next one has probability {}. So the probability of the whole sequence is",
                *(as_sympy(notation.problem.event), length, notation.target(move), i, point(path.values()), chance),
            )
            return Argument(
                _BY_ONE_PATH, [text, notation.display(chances, notation.stated(formula), where=space.parameters)]
            )
    return None
