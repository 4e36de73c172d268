"""A game with two moves whose order does not change their probability: we count paths, by reflection if need be."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.samples import Piece
from analytic._proof_text.short_cuts.quadrant import Ending, Quadrant, quadrant_of
from analytic._proof_text.simplify import cancels, evident, has_value, is_same, put, quotient, with_positive_factors
from analytic._proof_text.unevaluated import bracketed, over, over_range, plus, running_product, times
from analytic._proof_text.unknowns import event_of
from chains._display.rules import point
from chains._documents.blocks import Block, Heading, Line, joined
from chains._documents.values import maths, prose
from chains._expressions.forms import parts_of
from chains._expressions.to_sympy import as_sympy
from chains._rules.measure import total_named

_IN_FACTORIALS = "as we see on writing the binomial coefficients in factorials."


class Counted(NamedTuple):
    """The `text` and `blocks` count the paths to an `ending`, whose `chance` is `shown` as a product."""

    ending: Ending
    text: Line
    blocks: list[Block]
    shown: Piece
    chance: sympy.Expr


def by_paths(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a probability, or of a mean that the last point decides."""
    problem, formula, final = notation.problem, as_sympy(derivation.formula), notation.posed.final
    is_mean = notation.is_plain_mean and (notation.counts_steps or final is not None) and not notation.derives_values
    if (
        problem.given is not None
        or (problem.event is None and not is_mean)
        or (grid := quadrant_of(notation, formula)) is None
    ):
        return None
    if not (endings := grid.endings(sympy.true if problem.event is None else put(as_sympy(problem.event), grid.state))):
        return None
    counted = [_counted(ending, grid, notation, not number) for number, ending in enumerate(endings)]
    if is_mean:
        closing = _mean(counted, grid.i + grid.j if final is None else put(final, grid.state), grid, formula, notation)
    else:
        closing = _probability(counted, grid, formula, notation)
    if not closing:
        return None
    idea = (
        "Draw the game as a path in a lattice. All paths to a point are equally likely, so we only have to count them",
        ", and the reflection principle counts those that touch a diagonal." if grid.diagonal else ".",
        " The mean is then a sum that telescopes." * is_mean,
    )
    what: Line = (
        "The game ends"
        if is_mean
        else prose("To end with {}, the game must end", event_of(problem.unknowns[0], notation))
    )
    if notation.posed.countdown is not None:
        how = "exactly" if notation.posed.question.statistic == "pmf" else "at most"
        what = prose(
            "For the {} to be {} {}, the game must end",
            *(total_named(*notation.posed.costs or [None]), how, notation.posed.question.argument * sympy.S.One),
        )
    places = [
        (
            point(e.point, False),
            prose(" for some {}", (e.low <= grid.k) & (grid.k <= e.high)) if e.low != e.high else (),
        )
        for e in endings
    ]
    blocks: list[Block] = [
        Heading("Paths"),
        *_paths(grid, notation),
        Heading("Counting"),
        (prose("{} at {}. ", what, joined(places, last=", or at ")), counted[0].text),
        *counted[0].blocks,
        *(block for each in counted[1:] for block in (each.text, *each.blocks)),
    ]
    return Argument(idea, [*blocks, *closing])


def _paths(grid: Quadrant, notation: Notation) -> Iterator[Block]:
    """Yield the lattice, where the game stops in it, and the probability of a path."""
    i, j, game = grid.i, grid.j, notation.posed.game
    here, state = point([i, j], False), point(game.state([*grid.state.values()][: len(game.variables)]))
    drawing: Line = "Draw the upper move of the table as a step to the right, and the lower one as a step up. "
    if (i, j) != game.variables:
        drawing = (
            drawing,
            prose(
                "After {} steps to the right and {} up, the game is at the point {}, and {}. ",
                i,
                j,
                here,
                (point(game.variables), " is ", state),
            ),
        )
    yield drawing, _where_it_stops(grid, notation)
    weight = grid.weight(i, j)
    if grid.growth == 0:
        yield prose("Every path to {} has the same probability, {}.", here, weight)
        return
    yield prose(
        "From {}, the two moves have probabilities {} and {}. If we multiply these along a path to {}, their order "
        "only rearranges the numerators. So every such path has the same probability,",
        *(
            here,
            *(with_positive_factors(grid.facts.also(*grid.possible(i, j)), chance) for chance in grid.chances),
            here,
        ),
    )
    facts = grid.facts.also(*grid.possible(i, j))
    yield notation.display(grid.by_factorials(i, j) if grid.growth < 0 else _rising(grid), weight, where=facts)


def _rising(grid: Quadrant) -> Piece:
    """Return the probability of a path in an urn that grows, as the products of what the urn holds at each draw."""
    runs = zip((*grid.stock, sum(grid.stock)), (grid.i, grid.j, grid.i + grid.j), strict=True)
    right, up, whole = (running_product(grid.k, grid.k, first, first + count - 1, 1) for first, count in runs)
    return over(times(bracketed(right), bracketed(up)), whole)


def _where_it_stops(grid: Quadrant, notation: Notation) -> Line:
    """Return a sentence on where the game stops as it was posed, which is not where the argument of a pmf runs out."""
    until, walls = notation.posed.game.until, [maths(sympy.Eq(*wall.as_equation())) for wall in grid.walls]
    if notation.posed.countdown is not None:
        walls = [] if until is None else [maths(put(until, grid.state))]
    ends = joined(walls, last=" or ")
    if not any(grid.origin):
        return prose("The game stops as soon as {}.", ends) if walls else ()
    return prose(
        "The path must begin by going to {}, since otherwise the game cannot end as we want. From there on, it stops "
        "as soon as {}.",
        *(point(grid.origin, False), ends),
    )


def _counted(ending: Ending, grid: Quadrant, notation: Notation, is_first: bool) -> Counted:
    facts, start = ending.facts(grid), point(grid.origin, False)
    whole, *touching = (evident(facts, part) for part in grid.counts(*ending.last_open))
    steps, first = (
        sympy.expand(sum(ending.last_open) - sum(grid.origin)),
        sympy.expand(ending.last_open[0] - grid.origin[0]),
    )
    text: Line = ()
    if ending.last_open != ending.point:
        text = prose(
            "The last step to {} must be from {}. ", point(ending.point, False), point(ending.last_open, False)
        )
    text = (
        text,
        prose(
            "A path from {} to {} has {} steps, of which {} {} to the right, so there are {} such paths.",
            *(start, point(ending.last_open, False), steps, first, "goes" if first == 1 else "go", whole),
        ),
    )
    if not is_first and not grid.diagonal:
        text = prose("In the same way, {} paths end at {}.", whole, point(ending.point, False))
    weight = evident(facts, grid.weight(*ending.point))
    if not grid.diagonal:
        return Counted(ending, text, [], times(whole, weight), whole * weight)
    share = notation.factored(sympy.factor(1 - quotient(touching[0], whole)))
    short = [times(share, whole)] if share.is_rational_function() and has_value(facts, share) else []
    text = (
        text,
        prose(
            " Some of them touch the line {}, and so end too soon. Reflect such a path in that line, up to where it "
            "first touches. This matches them one to one with all the paths from {} to {}. So the number that remain "
            "is",
            *(
                sympy.Eq(*grid.diagonal.as_equation()),
                point(grid.mirrored_origin, False),
                point(ending.last_open, False),
            ),
        ),
    )
    display = notation.display(plus([whole, -touching[0]]), *short, where=facts)
    count = share * whole if short else whole - touching[0]
    return Counted(ending, text, [display], times(*[share, whole] if short else [count], weight), count * weight)


def _probability(counted: Sequence[Counted], grid: Quadrant, formula: sympy.Expr, notation: Notation) -> list[Block]:
    facts, k = notation.space.parameters, grid.k
    sums = [
        c.shown if c.ending.low == c.ending.high else over_range(c.shown, k, c.ending.low, c.ending.high)
        for c in counted
    ]
    if all(c.ending.low == c.ending.high for c in counted):
        is_right = sympy.factor(sum(quotient(c.chance, formula) for c in counted)) == 1
    else:
        factor, total = formula.as_independent(sympy.Sum, as_Add=False)
        if counted[1:] or not isinstance(total, sympy.Sum):
            return []
        term, index, *limits = parts_of(total)
        is_right = limits == [counted[0].ending.low, counted[0].ending.high]
        is_right = is_right and quotient(factor * term.xreplace({index: k}), counted[0].chance) == 1
    plain = sympy.Add(*(c.chance for c in counted))
    is_plain = (
        not plain.has(sympy.binomial) or formula.has(sympy.Sum) or is_same(plain, formula) or cancels(plain - formula)
    )
    closing = (
        [notation.display(plus(sums), notation.stated(formula), where=facts, end="." if is_plain else ",")]
        if is_right
        else []
    )
    why = [_IN_FACTORIALS] * (not is_plain)
    return (
        ["Multiplying the number of paths by the probability of each, the answer is", *closing, *why] if closing else []
    )


def _mean(
    counted: Sequence[Counted], value: sympy.Expr, grid: Quadrant, formula: sympy.Expr, notation: Notation
) -> list[Block]:
    """Return the mean of a value that is linear along one line of endings, or along two that mirror each other."""
    facts, k, ending = notation.space.parameters, grid.k, counted[0].ending
    inside = ending.facts(grid)
    values = [
        sympy.expand(
            evident(c.ending.facts(grid), put(value, dict(zip((grid.i, grid.j), c.ending.point, strict=True))))
        )
        for c in counted
    ]
    alike = all(quotient(c.chance, counted[0].chance) == 1 and c.ending[2:] == ending[2:] for c in counted)
    if not alike or len({*values}) > 1 or ending.low != 0:
        return []
    chance, worth = sympy.powsimp(len(counted) * counted[0].chance), values[0]
    ratio = quotient(chance.xreplace({k: k + 1}), chance)
    top, bottom = sympy.fraction(ratio)
    below = notation.factored(sympy.factor(bottom.xreplace({k: k - 1})))
    rise = sympy.expand(top - below)
    if (
        not ratio.is_rational_function()
        or sympy.degree(rise, k) != 1
        or below.xreplace({k: 0}) != 0
        or not worth.is_polynomial(k)
    ):
        return []
    scale = sympy.factor(worth.diff(k) / rise.diff(k))
    level, last = sympy.factor(worth - scale * rise), (top * chance).xreplace({k: ending.high})
    if level.has(k) or not has_value(facts, scale) or not _is_formula(level, scale * last, formula):
        return []
    p, total, last = notation.function("PQw"), notation.function("TFW"), evident(facts, last)
    is_plain = cancels(level + scale * last - formula)
    notation.means(p(k), chance)
    notation.means(total(k), times(top.xreplace({k: k - 1}), sympy.Piecewise((0, sympy.Eq(k, 0)), (p(k - 1), True))))
    return [
        prose(
            "Multiplying by the probability of each path{}, the game ends with a given {} with probability",
            ", and adding the two ways" * bool(counted[1:]),
            k,
        ),
        notation.display(p(k), chance, where=inside),
        Heading("The mean"),
        prose(
            "We want the mean of {}. Put {} and {}. Writing the binomial coefficients in factorials shows that "
            "neighbouring probabilities satisfy {}. So also {}, and",
            *(
                worth,
                notation.inline(total(0), sympy.S.Zero, where=facts),
                notation.inline(total(k + 1), times(top, p(k)), where=inside),
            ),
            notation.inline(
                times(below.xreplace({k: k + 1}), p(k + 1)),
                times(notation.factored(top), p(k)),
                where=inside.also(k < ending.high),
            ),
            notation.inline(total(k), times(below, p(k)), where=inside),
        ),
        notation.display(
            plus([total(k + 1), -total(k)]), times(notation.factored(sympy.factor(rise)), p(k)), where=inside
        ),
        "That telescopes, so the mean is"
        if level == 0 and scale == 1
        else prose(
            "Now {}. The probabilities add up to 1, and the rest telescopes. So the mean is",
            notation.inline(worth, plus([level, times(scale, bracketed(rise) if scale == 1 else rise)]), where=inside),
        ),
        notation.display(
            over_range(times(worth, p(k)), k, ending.low, ending.high),
            plus([level, times(scale, plus([total(ending.high + 1), -total(0)]))]),
            plus([level, scale * last]),
            notation.stated(formula),
            where=facts,
            end="." if is_plain else ",",
        ),
        *[_IN_FACTORIALS] * (not is_plain),
    ]


def _is_formula(level: sympy.Expr, rest: sympy.Expr, formula: sympy.Expr) -> bool:
    """Tell whether the formula is the level plus a product, which it may write in another way."""
    return bool(quotient(rest, sympy.factor(sympy.expand(formula - level))) == 1)
