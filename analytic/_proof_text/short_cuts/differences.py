"""The mean of a game that moves one place at a time toward its one end, as a sum of the passages between neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy

from analytic._proof_text.row import Row
from analytic._proof_text.series import UnevaluatedSum, summed
from analytic._proof_text.short_cuts.first_step import Derived, FirstStep
from analytic._proof_text.simplify import cancels, has_value, quotient
from analytic._proof_text.unevaluated import minus, plus, times
from chains._documents.blocks import Block, joined
from chains._documents.values import prose
from chains._expressions.forms import parts_of


@dataclass(frozen=True)
class Walk:
    """A walk moves by `way` with chance `forward`, and the other way with `back`, and a step adds `reward` on average.

    That is so beyond the first state, from which the passage to the second has the mean `opening`.
    """

    row: Row
    way: int
    forward: sympy.Expr
    back: sympy.Expr
    reward: sympy.Expr
    opening: sympy.Expr


def by_passages(step: FirstStep) -> Derived | None:
    """Return the derivation of a mean, if the game is a birth-and-death chain with one end."""
    if not step.is_plain_mean or (walk := _walk(step)) is None:
        return None
    d = sympy.Function(step.notation.spare("dDe")[0].name)
    if (solved := _by_weights(walk, step, d) or _by_induction(walk, step, d)) is None:
        return None
    idea = prose(
        "The game is a birth-and-death chain: it moves one place at a time. So the whole journey splits into the "
        "passages from each state {} to {}, and first-step analysis gives the mean of each passage from the one "
        "before.",
        *(walk.row.x, walk.row.x + walk.way),
    )
    return Derived(idea, [*_recurrence(walk, step, d), *solved])


def _walk(step: FirstStep) -> Walk | None:
    if (row := step.row) is None:
        return None
    for way in (1, -1):
        x, first = row.x, row.ends(way)[0]
        later, begun = row.facts.also(sympy.Ne(x, first)), row.facts.also(sympy.Eq(x, first))
        chances, opening = row.chances(later), row.chances_at(first)
        rewards = [row.mean(step.gains, facts) for facts in (later, begun)]
        if {*chances} - {x} != {x + 1, x - 1} or {*opening} - {first} != {first + way} or None in rewards:
            continue
        if later.implies(chances[x + way] > 0) and has_value(later, rewards[0]):
            passage = sympy.factor(row.at(rewards[1], first) / opening[first + way])
            return Walk(row, way, chances[x + way], chances[x - way], rewards[0], passage)
    return None


def _recurrence(walk: Walk, step: FirstStep, d: type) -> Iterator[Block]:
    x, way, notation, h = walk.row.x, walk.way, step.notation, step.name
    first = walk.row.ends(way)[0]
    notation.means(d(x), gap := plus([h(x), -h(x + way)]))
    yield prose(
        "To end, the game must pass from {} to {}, and this passage {} on average. Since the "
        "probabilities sum to 1, {} rearranges to",
        *(
            x,
            x + way,
            prose("takes {} steps" if notation.counts_steps else "contributes {}", notation.inline(d(x), gap)),
            step.equation,
        ),
    )
    left = plus([times(walk.forward, d(x)), minus(times(walk.back, d(x - way)))])
    yield notation.display(left, walk.reward, where=walk.row.facts.also(sympy.Ne(x, first)), end="")
    yield prose("for {}, and to {}.", (x > first) if way > 0 else (x < first), notation.inline(d(first), walk.opening))


def _by_induction(walk: Walk, step: FirstStep, d: type) -> Iterator[Block] | None:
    """Return the rest of the derivation, if a passage has a closed form and standard identities add these up."""
    row, notation, formula = walk.row, step.notation, step.formula
    x, (i,), (first, last) = row.x, notation.spare("ijl"), row.ends(walk.way)
    if formula.has(sympy.Sum, sympy.Piecewise):
        return None
    each = notation.neat(sympy.expand(formula - row.at(formula, x + walk.way)), row.facts)
    is_direct = notation.is_plain_mean and notation.opening == 0 and notation.game.start[x] == first
    begin = first if is_direct else x
    series = UnevaluatedSum(row.at(each, i), i, *(begin, last)[:: walk.way])
    parts = summed(row.facts, series, *notation.spare("mMr"))
    if not parts or not cancels(row.at(each, first) - walk.opening):
        return None

    def blocks() -> Iterator[Block]:
        later = row.facts.also(sympy.Ne(x, first))
        ratio, gain = (notation.factored(sympy.factor(part / walk.forward)) for part in (walk.back, walk.reward))
        recurrence = notation.inline(d(x), plus([times(ratio, d(x - walk.way)), gain]), where=later)
        reasons = joined([*dict.fromkeys(part.reason for part in parts)], ", and ")
        yield prose(
            "That is, {}, and by induction {}. Now add up the passages from {} to the end. Since {},",
            *(recurrence, notation.inline(d(x), each), begin, reasons),
        )
        if is_direct:
            yield notation.display(step.name(first), series.shown, notation.neat(row.at(formula, first)))
        else:
            yield step.result(series.shown)

    return blocks()


def _by_weights(walk: Walk, step: FirstStep, d: type) -> Iterator[Block] | None:
    """Return the derivation of a sum of partial sums, from which the weights of detailed balance are read."""
    row, way, notation, formula = walk.row, walk.way, step.notation, step.formula
    x, facts, (first, last) = row.x, row.facts, row.ends(way)
    if (
        not isinstance(formula, sympy.Sum)
        or walk.reward == 0
        or not facts.implies(sympy.Eq(row.at(walk.back, first), 0))
    ):
        return None
    outer, i, *limits = parts_of(formula)
    factor, inner = outer.as_independent(sympy.Sum, as_Add=False)
    if tuple(limits) != (x, last)[::way] or not isinstance(inner, sympy.Sum):
        return None
    term, j, *limits = parts_of(inner)
    if tuple(limits) != (first, i)[::way] or term.has(i, x) or factor.has(x):
        return None
    weight, flux = notation.neat(term.xreplace({j: x}) / walk.reward, facts), 1 / factor.xreplace({i: x})
    earlier, later = row.at(flux, x - way), facts.also(sympy.Ne(x, first))
    if not has_value(facts, weight, flux) or not facts.implies((weight > 0) & (flux > 0)):
        return None
    if quotient(weight * walk.forward, flux) != 1 or quotient(weight * walk.back, earlier) != 1:
        return None

    def blocks() -> Iterator[Block]:
        yield prose(
            "We multiply by {}, which is chosen to make the left side telescope. Since {} and {}, we get",
            *(weight, notation.inline(times(walk.forward, weight), flux)),
            notation.inline(times(walk.back, weight), earlier, where=later),
        )
        left = plus([times(flux, d(x)), minus(times(earlier, d(x - way)))])
        yield notation.display(left, term.xreplace({j: x}), where=later)
        yield prose(
            "At {} this holds without its second term. Summing from there to {}, and dividing by {},",
            sympy.Eq(x, first),
            x,
            flux,
        )
        yield notation.display(d(x), outer.xreplace({i: x}))
        yield prose("Adding up the passages from {} to the end gives", x)
        yield step.result()

    return blocks()
