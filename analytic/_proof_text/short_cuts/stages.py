"""A game that passes through its stages in order: a sum of geometric waits, or of one amount for each step."""

from dataclasses import dataclass

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.samples import Piece, Written
from analytic._proof_text.series import UnevaluatedSum, summed
from analytic._proof_text.simplify import cancels, evident, has_value, with_positive_factors
from analytic._proof_text.unevaluated import over_range, plus, times
from chains._documents.blocks import Block, Line, Math, joined
from chains._documents.values import maths, prose
from chains._expressions.forms import parts_of
from chains._expressions.to_sympy import as_sympy
from chains._rules.view import SympyMove

MOST_WORKED = 4
"""The mean of this many moves, or fewer, is worked out on the page."""


@dataclass(frozen=True)
class Stages:
    """The variable `x` goes from `first` to `last`, and then ends the game. A step moves it on with chance `forward`.

    What a step adds has the `mean`, and the mean `square` if that is known. All three depend on the stage alone.
    """

    x: sympy.Symbol
    way: int
    first: sympy.Expr
    last: sympy.Expr
    forward: sympy.Expr
    mean: sympy.Expr
    square: sympy.Expr | None

    def series(self, term: sympy.Expr) -> UnevaluatedSum:
        return UnevaluatedSum(term, self.x, *(self.first, self.last)[:: self.way])


def by_stages(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean or a variance, if the game has stages and their sum is a standard one."""
    problem = derivation.solution.problem
    if problem.event is not None or problem.given is not None or (problem.order > 1 and not problem.is_variance):
        return None
    found = (_stages(x, way, derivation, notation) for x in notation.game.variables for way in (1, -1))
    if (stages := next(filter(None, found), None)) is None:
        return None
    p, mean, square = stages.forward, stages.mean, stages.square
    is_steady = square is not None and cancels(square - mean**2)
    if not problem.is_variance:
        term = mean / p
    elif square is not None and p == 1:
        term = square - mean**2
    elif is_steady:
        term = mean**2 * (1 - p) / p**2
    else:
        return None
    series = stages.series(notation.factored(sympy.factor(term)))
    opening = sympy.S.Zero if problem.is_variance else notation.opening
    if (closing := closed(series, opening, derivation, notation)) is None:
        return None
    reasons = _by_steps if p == 1 else _by_waits
    idea, lines = reasons(stages, series.term, problem.is_variance, is_steady, notation)
    extra = prose(" With the {} that is there from the start, the mean is", opening) if opening != 0 else ""
    name = "variance" if problem.is_variance else "mean"
    return Argument(idea, [(lines, extra or f" So the {name} is"), *closing])


def _stages(x: sympy.Symbol, way: int, derivation: Derivation, notation: Notation) -> Stages | None:
    game, space = notation.game, notation.space
    shifts = [sympy.expand(move.to[x] - x) for move in game.moves]
    if x.name in game.words.values or x.name not in derivation.certificate.bounds or not {way} <= {*shifts} <= {0, way}:
        return None
    first, bound = game.start[x], as_sympy(derivation.certificate.bounds[x.name][way > 0])
    states = space.parameters.for_all(*game.variables).also(space.invariant)
    for last in (bound, bound - way):
        goes_on = states.also(way * (x - first) >= 0, way * (last - x) >= 0)
        ends = states.also(sympy.Eq(x, last + way)).implies(space.until)
        if ends and goes_on.implies(~space.until) and space.parameters.implies(way * (last - first) >= -1):
            break
    else:
        return None
    amounts = notation.amounts
    forward, mean, square = (
        average(values, x, notation)
        for values in ([shift * way for shift in shifts], amounts, [amount**2 for amount in amounts])
    )
    if forward is None or mean is None:
        return None
    inside = space.parameters.between(x, *(first, last)[::way])
    if not has_value(inside, forward, mean) or not inside.implies(forward > 0):
        return None
    # The stages are independent only if nothing but the stage bears on a move.
    others = [other for other in game.variables if other != x]
    parts = [(m.probability, m.when, a, *sum(m.ranges, ())) for m, a in zip(game.moves, amounts, strict=True)]
    is_alone = not any(part.has(*others) for move in parts for part in move)
    return Stages(x, way, first, last, forward, mean, square if is_alone else None)


def average(values: list[sympy.Expr], x: sympy.Symbol | None, notation: Notation) -> sympy.Expr | None:
    """Return the mean of the values, one for each move, if it depends on no variable but `x`."""
    shares = [_share(move, value, notation) for move, value in zip(notation.game.moves, values, strict=True)]
    if any(share is None for share in shares):
        return None
    total = sympy.factor(sympy.Add(*shares))
    return None if total.has(*(y for y in notation.game.variables if y != x)) else notation.factored(total)


def worked_mean(notation: Notation) -> Written:
    """Return the mean of what a step adds, move by move, in a game where every move always applies."""
    terms = []
    for move, amount in zip(notation.game.moves, notation.amounts, strict=True):
        term: Piece = amount if amount.has(sympy.Piecewise) else notation.neat(sympy.expand(amount))
        is_even = not move.probability.has(*(index for index, _, _ in move.ranges))
        term = term if is_even else times(move.probability, term)
        for limits in reversed(move.ranges):
            term = over_range(term, *limits)
        terms += [times(notation.chance(move), term) if is_even else term] * (amount != 0)
    return plus(terms)


def _share(move: SympyMove, value: sympy.Expr, notation: Notation) -> sympy.Expr | None:
    facts, share = notation.space.playing, move.probability * value
    if not facts.implies(move.when if not move.ranges else sympy.true) or (move.ranges and move.when != sympy.true):
        return None
    for index, low, high in reversed(move.ranges):
        if move.ranges[1:] or not share.is_polynomial(index) or not facts.implies(low <= high + 1):
            return None
        share = sympy.summation(sympy.expand(share), (index, low, high))
    return None if (share := facts.decided(share)).has(sympy.Piecewise) else share


def _by_waits(
    stages: Stages, term: sympy.Expr, is_variance: bool, is_steady: bool, notation: Notation
) -> tuple[Line, Line]:
    x, p = stages.x, stages.forward
    chance = p if p.is_Symbol else notation.spare("pqr")[0]
    idea = prose(
        "The game moves one way through the values of {}, and waits at each for the move that leads on. So its length "
        "is a sum of independent geometric waits, and their {} add.",
        x,
        "variances" if is_variance else "means",
    )
    lines = prose(
        "{} At stage {}, each step leads on with probability {}, whatever has happened before. So the number of steps "
        "taken at this stage is geometric, and in particular finite, with {}{}. ",
        *(_course(stages), x, p if p.is_Symbol else sympy.Eq(chance, p, evaluate=False)),
        prose("variance {}", _inline(1 - chance, chance**2)) if is_variance else prose("mean {}", _inline(1, chance)),
        (Math("{}={}", " = "), maths(term)) if stages.mean == 1 and is_steady and not p.is_Symbol else (),
    )
    if not is_steady:
        adds = prose(
            "Each of these steps adds {} on average, so by Wald's identity the stage adds {}. ", stages.mean, term
        )
    else:
        adds = prose("Each of these steps adds {}. ", stages.mean) if stages.mean != 1 else ()
    law = (
        "Each wait uses steps of its own, so the waits are independent and their variances add."
        if is_variance
        else "By linearity of expectation, we may add over the stages."
    )
    return idea, (lines, adds, law)


def _by_steps(
    stages: Stages, term: sympy.Expr, is_variance: bool, is_steady: bool, notation: Notation
) -> tuple[Line, Line]:
    is_indicator = {*notation.amounts} == {0, 1}
    count = sympy.expand(stages.series(term).count)
    steps = prose("exactly {} {}", count, "step" if count == 1 else "steps")
    x, total = stages.x, notation.total
    part = Math(
        f"{(letter := notation.letter('IXY' if is_indicator else 'XYZ'))}_{{{maths(x).latex}}}",
        f"{letter}_{maths(x).text}",
    )
    meaning = (
        "be 1 if the step from {} adds to the {}, and otherwise 0"
        if is_indicator
        else "be what the step from {} adds to the {}"
    )
    opening = prose(
        "The game lasts {}, one for each value of {} from {} to {}. Let {} "
        + meaning
        + ". The {} is the sum of the {}{}. ",
        *(
            steps,
            x,
            stages.first,
            stages.last,
            part,
            x,
            total,
            total,
            part,
            ", and of what is there from the start" * (notation.opening != 0),
        ),
    )
    parts = prose("The {} is a sum of {}, one for each step. ", total, "indicators" if is_indicator else "amounts")
    is_worked = not is_indicator and {*notation.amounts} != {stages.mean} and len(notation.amounts) <= MOST_WORKED
    value = notation.inline(*[worked_mean(notation)] * is_worked, stages.mean)
    mean = prose("is 1 with probability {}" if is_indicator else "has mean {}", value)
    if not is_variance:
        idea = parts, "By linearity of expectation, we add up their " + ("probabilities." if is_indicator else "means.")
        return idea, (
            opening,
            prose("By the table, {} {}. Means add, whether or not the terms are independent.", part, mean),
        )
    spread = "" if is_indicator else prose(" and mean square {}", stages.square or sympy.S.Zero)
    chain = [times(stages.mean, plus([sympy.S.One, -stages.mean]))] * is_indicator
    return (parts, "They are independent, so their variances add."), (
        opening,
        prose(
            "Whatever has happened before, {} {}{}. So the {} are independent, and their variances add. The variance "
            "of {} is {}.",
            *(part, mean, spread, part, part, notation.inline(*chain, term)),
        ),
    )


def _course(stages: Stages) -> Line:
    return prose(
        "As the game goes on, {} {} from {} to {}, one at a time.",
        *(stages.x, "rises" if stages.way > 0 else "falls", stages.first, stages.last + stages.way),
    )


def _inline(top: sympy.Expr | int, bottom: sympy.Expr) -> Math:
    above, below = maths(sympy.sympify(top)), maths(bottom)
    latex, text = (f"({form})" if top != 1 else form for form in (above.latex, above.text))
    return Math(f"{latex}/{below.latex}", f"{text}/{below.text}")


def _is_termwise(series: UnevaluatedSum, formula: sympy.Expr) -> bool:
    """Tell whether the formula is this very sum, but for the letter of its index and a factor taken outside."""
    factor, total = formula.as_independent(sympy.Sum, as_Add=False)
    if not isinstance(total, sympy.Sum):
        return False
    term, index, *limits = parts_of(total)
    return limits == [series.low, series.high] and cancels(factor * term.xreplace({index: series.index}) - series.term)


def closed(
    series: UnevaluatedSum, opening: sympy.Expr, derivation: Derivation, notation: Notation
) -> list[Block] | None:
    """Return the blocks that take the sum to the formula, if standard identities do."""
    facts, formula = notation.space.parameters, as_sympy(derivation.formula)
    total = opening + sympy.Sum(series.term, (series.index, series.low, series.high))
    left = plus([opening, series.shown])
    if not notation.agree(total, formula):
        return None
    if _is_termwise(series, formula - opening):
        notation.confirm(left, formula, where=facts)
        return [notation.display(notation.stated(formula), where=facts)]
    if not series.term.has(series.index):
        return [
            notation.display(
                plus([opening, times(sympy.expand(series.count), series.term)]), notation.stated(formula), where=facts
            )
        ]
    parts = summed(facts, series, *notation.spare("mMr"))
    if not parts:
        return None
    parts.sort(key=lambda part: part.value.could_extract_minus_sign())
    values = [evident(facts, part.value) for part in parts]
    if not cancels(opening + sympy.Add(*values) - facts.decided(formula)):
        return None
    inside = facts.between(series.index, series.low, series.high)
    split = [plus([opening, *(series.of(with_positive_factors(inside, part.term)).shown for part in parts)])]
    summands = [plus([opening, *map(notation.neat, values)])] * (sympy.Add(opening, *values) != formula)
    reasons = joined([*dict.fromkeys(part.reason for part in parts)], ", and ")
    sides = [left, *split * bool(parts[1:]), *summands, notation.stated(formula)]
    how = "by partial fractions, and " if parts[1:] and not series.term.is_polynomial(series.index) else ""
    return [notation.display(*sides, where=facts, end=","), (f"{how}since ", reasons, ".")]
