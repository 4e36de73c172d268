"""One round of a game that never ends, from its start back to it, and what a step gains there."""

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.explicit import bears_on_moves
from analytic._proof_text.notation import Notation
from analytic._proof_text.unevaluated import indicator
from chains._documents.blocks import Line
from chains._documents.latex_printer import is_indicator
from chains._documents.values import prose
from chains._rules.measure import total_named


def round_of(derivation: Derivation, notation: Notation) -> tuple[sympy.Symbol, sympy.Expr | None, Line] | None:
    """Return the variable of a game that is played until it is back at its start, the mean gain of a step from
    each state, and a sentence on that gain if the moves differ in it.

    There is no gain if the question is the length of that round, and not a long-run average.
    """
    game = notation.game
    if len(game.variables) != 2 or game.words.values or notation.problem.given is not None:
        return None
    x, moved = game.variables
    if game.until is None or game.start[moved] != 0:
        return None
    if not notation.ends_just_when(sympy.Eq(moved, 1) & sympy.Eq(x, game.start[x])):
        return None
    if bears_on_moves(moved, game) or any(move.ranges for move in game.moves):
        return None
    stays = (sympy.Eq(move.to[moved], 1) | sympy.Eq(move.probability, 0) for move in game.moves)
    if not all(
        notation.space.playing.also(move.when).implies(test) for move, test in zip(game.moves, stays, strict=True)
    ):
        return None
    if notation.counts_steps:
        return x, None, ()
    if not notation.posed.is_round:
        return None
    parts = ((amount + notation.opening).as_independent(x, as_Add=True) for amount in notation.amounts)
    gains, start = [sympy.cancel(fixed) + varying for fixed, varying in parts], game.start[x]
    if len({*gains}) == 1:
        return x, gains[0], ()
    total, pairs = total_named(*notation.posed.costs), [*zip(game.moves, gains, strict=True)]
    if all(
        notation.making(move).implies(sympy.Eq(gain, indicator(sympy.Eq(move.to[x], start)))) for move, gain in pairs
    ):
        why = (
            "A step adds 1 to the {} if it leads to {}, and otherwise nothing. So we want the share of the time at {}."
        )
        return x, indicator(sympy.Eq(x, start)), prose(why, total, start, start)
    terms = (indicator(move.when) * move.probability * gain for move, gain in pairs)
    mean = notation.neat(sympy.Add(*terms), notation.space.playing)
    if is_indicator(mean := sympy.piecewise_fold(mean)):
        value, event = mean.args[0]
        why = "By the table, a step adds {} to the {} on average if {}, and otherwise nothing."
        return x, mean, prose(why, value, total, event)
    why = "By the table, a step from {} adds {} to the {} on average. We want the long-run average of that."
    return None if mean.has(sympy.Piecewise) else (x, mean, prose(why, x, mean, total))
