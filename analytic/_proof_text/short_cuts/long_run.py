"""Long-run averages that need no stationary weights: by the time since a reset, or by a sum that telescopes."""

from dataclasses import replace

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.check import Derivation
from analytic._proof_text.conditions import regions_of
from analytic._proof_text.ending import why_it_ends
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.row import Row
from analytic._proof_text.samples import Written
from analytic._proof_text.short_cuts.one_round import round_of
from analytic._proof_text.simplify import cancels, evident, put
from analytic._proof_text.substitution import by_substitution
from analytic._proof_text.unevaluated import indicator, mean_of, minus, over_range, plus, probability_of, times
from analytic._proof_text.unknowns import as_checked
from chains._documents.blocks import Block
from chains._documents.latex_printer import is_indicator
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._rules.measure import total_named


def by_ending(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof that a game which is sure to end has a rate of 0."""
    if notation.posed.question.statistic != "rate" or notation.posed.is_round:
        return None
    closing = "Nothing is added after that. So the total stays bounded, and its average over the steps tends to 0."
    return Argument("The game ends, and then adds nothing more.", [*why_it_ends(derivation, notation), closing])


def by_last_reset(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof, if the chain climbs to a ceiling and is always as likely to be thrown back to 0."""
    if (found := round_of(derivation, notation)) is None or (observed := notation.posed.observed) is None:
        return None
    x, facts, formula = found[0], notation.space.parameters, as_sympy(derivation.formula)
    low, high = notation.bounds(x)
    row = Row(x, low, high, notation)
    chances, top = row.chances(row.facts.also(x < high)), row.chances_at(high)
    if (
        low != 0
        or {*chances} != {x + 1, 0}
        or (up := chances[x + 1]).has(x)
        or {*top} != {0, high}
        or not cancels(top[high] - up)
    ):
        return None
    (j,), event = (
        notation.spare("jki"),
        observed.args[0][1] if is_indicator(observed) and observed.args[0][0] == 1 else None,
    )

    def tail(level: sympy.Expr) -> sympy.Expr:
        return up**level if facts.implies(level <= high) else sympy.S.Zero

    if observed == x:
        value = up * (1 - up**high) / (1 - up)
        closing, sides = (
            "By the tail-sum formula, the mean is then a geometric series:",
            [mean_of(x, value), over_range(up**j, j, sympy.S.One, high)],
        )
    elif (
        isinstance(event, sympy.Eq | sympy.Ge)
        and event.lhs == x
        and facts.implies((event.rhs >= 0) & (event.rhs <= high))
    ):
        levels = [event.rhs, *[event.rhs + 1] * (event.is_Equality and event.rhs != high)]
        value = tail(levels[0]) - sum(map(tail, levels[1:]))
        parts = [probability_of(sympy.Ge(x, level), tail(level)) for level in levels]
        closing, sides = "Hence", [probability_of(event, value), plus([parts[0], *map(minus, parts[1:])])]
    else:
        return None
    if not cancels(value - formula):
        return None
    idea = prose(
        "Look back from the present. The value of {} just counts the steps since it was last thrown back to 0, as "
        "far as {}.",
        x,
        high,
    )
    blocks: list[Block] = [
        prose(
            "Call a step good if it does not throw {} back to 0. Each step is good with probability {}, whatever has "
            "happened before. Suppose that at least {} steps have been taken. For {}, we have {} just when the last {} "
            "steps were all good. So",
            *(x, up, high, (j >= 0) & (j <= high), x >= j, j),
        ),
        notation.display(probability_of(x >= j, up**j), up**j, where=facts.between(j, low, high)),
        "This does not depend on the time, so it is a stationary law. It is the only one, since the chain is finite "
        "and 0 can be reached from every state. So by the ergodic theorem it gives the long-run average. "
        f"{closing}",
        notation.display(*sides, notation.stated(formula), where=facts),
    ]
    return Argument(idea, blocks)


def by_relative_values(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof from Poisson's equation, whose solution is the mean excess until the next return."""
    posed, formula = notation.posed, as_sympy(derivation.formula)
    if not posed.is_round or not notation.derives_values or any(move.ranges for move in posed.game.moves):
        return None
    (checked,), own, game = as_checked(derivation.solution, notation), notation.for_game(posed.game), posed.game
    value = evident(own.usual, put(checked.formula, {posed.added: sympy.S.One}))
    gains = [
        own.neat(sympy.expand(gain + formula)) if posed.observed is None else posed.observed
        for gain in notation.amounts
    ]
    sought = replace(checked, formula=value, function=value, gains=[gain - formula for gain in gains], checked=None)
    here, (g,) = sought.name(*game.variables), own.spare("gAa")
    own.means(here, value)
    own.means(g, formula)

    def right_side(facts: SympyFacts) -> Written:
        terms = [
            times(
                indicator(sympy.true if facts.implies(move.when) else game.worded(move.when)),
                own.chance(move),
                plus([gain if posed.observed is None else 0, sought.name(*game.state(move.to.values()))]),
            )
            for move, gain in zip(game.moves, gains, strict=True)
            if not facts.implies(~move.when)
        ]
        return plus([game.worded(gains[0]) if posed.observed is not None else 0, -g, *terms])

    regions = regions_of(own.usual, [move.when for move in game.moves])
    cases = own.in_cases(own.usual, regions, [right_side(own.usual.also(region)) for region in regions])
    equation = own.display(here, cases or right_side(own.usual), numbered=True)
    (steps,) = own.spare("TNM")
    meaning = (
        f"what it adds to the {total_named(*posed.costs or [None])}"
        if posed.observed is None
        else prose("the value of {} before it", game.worded(posed.observed))
    )
    if not (check := by_substitution(sought, equation.reference, own, prose("the gain of a step, less {}", g))):
        return None
    idea = (
        "We solve Poisson's equation: we give each state a value, so that what a step gains, plus the change in that "
        "value, is the same on average from every state. Over many steps the changes cancel, and leave the average "
        "gain."
    )
    blocks: list[Block] = [
        prose(
            "Let {} be the formula of the theorem. By the gain of a step we mean {}. We look for a function {} such "
            "that, in every state,",
            *(g, meaning, here),
        ),
        equation,
        prose(
            "Suppose that we have one. Then {} says that the mean gain of a step is {}, plus the mean fall in {} in "
            "that step. Over {} steps the falls telescope, so the mean total gain is {} plus the mean fall from the "
            "first state to the last. That fall is bounded, since there are finitely many states. Dividing by {}, the "
            "mean gain per step tends to {}, as claimed. Small cases suggest the function",
            *(equation.reference, g, here, steps, steps * g, steps, g),
        ),
        own.display(here, game.worded(value)),
    ]
    return Argument(idea, [*blocks, *check])
