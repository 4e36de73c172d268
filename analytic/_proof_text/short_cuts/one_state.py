"""A moment in a game with one state in play, from its one linear equation."""

import sympy

from analytic._proof_text.conditions import pinned
from analytic._proof_text.notation import Notation
from analytic._proof_text.samples import Piece
from analytic._proof_text.short_cuts.first_step import Derived, FirstStep
from analytic._proof_text.simplify import cancels, put
from analytic._proof_text.unevaluated import over_range, plus, times
from chains._documents.values import prose
from chains._rules.view import SympyMove

_IDEA = (
    "We use first-step analysis. After any move that does not end it, the game starts afresh. So conditioning on the "
    "first move gives one linear equation, which we solve."
)


def by_one_equation(step: FirstStep) -> Derived | None:
    """Return the derivation, if what the moves add is a polynomial in the indices of their ranges."""
    notation, sought, game = step.notation, step.sought, step.notation.game
    if pinned(notation.space.playing, game.variables) != game.start or sought.at_end != 0 or sought.checked is None:
        return None
    shown: list[Piece] = []
    gain = ending = sympy.S.Zero
    for move, named, amount in zip(game.moves, sought.named, sought.gains, strict=True):
        making, ends = notation.making(move), put(notation.space.until, move.to)
        chance, value = put(move.probability, game.start), making.decided(put(amount, game.start))
        if not _is_plain(move, chance, value, notation) or not (making.implies(ends) or making.implies(~ends)):
            return None
        term: Piece = times(chance, named.xreplace(game.start))
        parts = [chance * value, chance * int(making.implies(ends))]
        for limits in move.ranges:
            term, parts = over_range(term, *limits), [sympy.summation(sympy.expand(part), limits) for part in parts]
        shown, gain, ending = [*shown, *[term] * (value != 0)], gain + parts[0], ending + parts[1]
    gain, ending = (notation.factored(sympy.factor(total)) for total in (gain, ending))
    if not notation.space.parameters.implies(ending > 0) or not cancels(gain - ending * sought.formula):
        return None
    here, has_sums = step.name(*game.state(game.start.values())), any(move.ranges for move in game.moves)
    working = [plus(shown)] if has_sums or shown[1:] or sought.unknown.order > 1 else []
    return Derived(
        _IDEA,
        [
            prose(
                "There is just one state in play, and a move ends the game with probability {}. So on moving the "
                "terms in {} to the left{}, this becomes",
                *(ending, here, " and using the formulas for sums of powers" * has_sums),
            ),
            notation.display(times(ending, here), *working, gain),
            "Hence",
            step.result(),
        ],
    )


def _is_plain(move: SympyMove, chance: sympy.Expr, value: sympy.Expr, notation: Notation) -> bool:
    """Tell whether a move always applies, and has at most one range, over which we can sum its terms."""
    facts = notation.space.playing
    if move.ranges[1:] or put(move.when, notation.game.start) != sympy.true:
        return False
    sums = (
        facts.implies(low <= high + 1) and chance.is_polynomial(index) and value.is_polynomial(index)
        for index, low, high in move.ranges
    )
    return bool((chance * value).is_rational_function()) and all(sums)
