"""A game in which each step either leads on to the next state or throws the game back to its start."""

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.row import Row
from analytic._proof_text.unevaluated import plus, times
from chains._documents.blocks import Block
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy


def by_restarts(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of the mean number of steps, if the chance of being thrown back is always the same."""
    if not notation.counts_steps or (row := Row.of(derivation, notation)) is None:
        return None
    x, first, facts = row.x, row.low, notation.space.parameters
    chances = row.chances(row.facts)
    if notation.game.start[x] != first or {*chances} != {x + 1, first} or (p := chances[x + 1]).has(x):
        return None
    q, goal, formula = notation.neat(1 - p), row.high + 1, as_sympy(derivation.formula)
    fixed, growth = 1 / q, 1 / p
    if not facts.implies((p > 0) & (q > 0)) or not notation.agree(fixed * (growth ** (goal - first) - 1), formula):
        return None
    t = notation.function("tTe")
    notation.means(t(x), fixed * (growth ** (x - first) - 1))
    idea = prose(
        "We use a renewal argument. To reach {}, the game must reach {} and take one more step, and if that step "
        "fails, everything starts afresh. This gives a linear recurrence for the expected time to reach each state.",
        *(x + 1, x),
    )
    blocks: list[Block] = [
        prose(
            "Let {} be the expected number of steps to reach the state {} for the first time, so that {}. It is "
            "finite, since each attempt from the start is of bounded length and has the same positive chance to get "
            "there. To reach {}, the game first reaches {} and then takes one step. With probability {} that step "
            "leads back to {}, and the whole wait begins again. So",
            *(t(x), x, notation.inline(t(first), sympy.S.Zero), x + 1, x, q, first),
        ),
        notation.display(t(x + 1), plus([t(x), sympy.S.One, times(q, t(x + 1))])),
        prose("Solving for {} and adding {} to both sides gives", t(x + 1), fixed),
        notation.display(plus([t(x + 1), fixed]), times(growth, plus([t(x), fixed]))),
        prose(
            "So {} is a geometric progression with ratio {}, which starts from {}. The answer is",
            plus([t(x), fixed]),
            growth,
            fixed,
        ),
        notation.display(
            t(goal), plus([times(fixed, growth ** (goal - first)), -fixed]), notation.stated(formula), where=facts
        ),
    ]
    return Argument(idea, blocks)
