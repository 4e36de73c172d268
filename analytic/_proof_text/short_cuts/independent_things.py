"""Games that just count some things which behave independently, so that inclusion and exclusion gives the answer."""

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.clock import clock_of
from analytic._proof_text.known_laws import law_of
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.simplify import cancels, put
from analytic._proof_text.unevaluated import mean_of, minus, over_range, plus, probability_of, times
from chains._documents.blocks import Block
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy


def by_missing_kinds(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of the chance that some draws from equally likely kinds leave no kind missing."""
    game, facts, formula, problem = (
        notation.game,
        notation.space.parameters,
        as_sympy(derivation.formula),
        notation.problem,
    )
    clock = clock_of(notation, may_end_early=True)
    if (
        clock is None
        or len(game.variables) != 2
        or problem.event is None
        or problem.given is not None
        or not formula.has(sympy.Sum)
    ):
        return None
    (x,) = (y for y in game.variables if y != clock.x)
    moving = [move for move in game.moves if move.to[x] != x]
    if len(moving) != 1 or (way := moving[0].to[x] - x) not in (1, -1) or not notation.always_applies(moving[0]):
        return None
    kinds = sympy.factor(-way / moving[0].probability.diff(x))
    missing = sympy.expand(sympy.cancel(kinds * moving[0].probability))
    states = facts.for_all(*game.variables).also(notation.space.invariant, notation.space.until)
    is_full, is_over = sympy.Eq(missing, 0), sympy.Eq(clock.x, put(clock.reading, {clock.t: clock.length}))
    event = as_sympy(problem.event)
    if kinds.has(*game.variables) or not kinds.is_Symbol or kinds in game.reals or put(missing, game.start) != kinds:
        return None
    if not states.implies((is_full & event) | (~is_full & ~event & is_over)):
        return None
    formula = formula.xreplace(
        dict(zip(clashing := [x] * formula.has(x), notation.spare("jil", len(clashing)), strict=True))
    )
    j = min((index for total in formula.atoms(sympy.Sum) for index in total.variables), key=str)
    avoided = (1 - j / kinds) ** clock.length
    total = over_range(times((-1) ** j, sympy.binomial(kinds, j), avoided), j, sympy.S.Zero, kinds)
    if not _is_sum_of(formula, (-1) ** j * sympy.binomial(kinds, j) * avoided, (j, 0, kinds)):
        return None
    idea = (
        "We use inclusion and exclusion. It is easy to say how likely some given kinds are all to be missing, since "
        "the draws are independent."
    )
    blocks: list[Block] = [
        prose(
            "Suppose that each step draws one of {} equally likely kinds, independently, and that {} kinds are still "
            "missing. A draw is then of a new kind with probability {}, just as in the table. So we want the "
            "probability that no kind is missing after {} draws.",
            *(kinds, missing, notation.chance(moving[0]), clock.length),
        ),
        prose(
            "Any {} given kinds are all missing with probability {}, and there are {} ways to choose them. By "
            "inclusion and exclusion, the probability that none is missing is",
            *(j, avoided, sympy.binomial(kinds, j)),
        ),
        notation.display(total, where=facts),
    ]
    notation.confirm(total, formula, where=facts)
    return Argument(idea, blocks)


def by_lifetimes(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of the mean wait until all of some things are gone, if each goes with a fixed chance."""
    game, facts, formula = notation.game, notation.space.parameters, as_sympy(derivation.formula)
    if (
        game.variables[1:]
        or not notation.counts_steps
        or not formula.has(sympy.Sum)
        or (law := law_of(notation)) is None
    ):
        return None
    (x,), (move,) = game.variables, game.moves
    kept = notation.factored(sympy.factor(move.to[x].xreplace({law.index: law.mean}) / x))
    if (
        move.ranges[0][1:] != (0, x)
        or move.to[x] not in (law.index, x - law.index)
        or not move.probability.has(law.index)
    ):
        return None
    count, j = game.start[x], min((index for total in formula.atoms(sympy.Sum) for index in total.variables), key=str)
    if (
        kept.has(x)
        or not notation.ends_just_when(sympy.Eq(x, 0))
        or not facts.implies((kept > 0) & (kept < 1) & (count >= 1))
    ):
        return None
    signed = (-1) ** (j + 1) * sympy.binomial(count, j)
    if not _is_sum_of(formula, signed / (1 - kept**j), (j, 1, count)):
        return None
    (steps,), (t,) = notation.spare("TNS"), notation.spare("tms")
    tail = plus([sympy.S.One, minus((1 - kept**t) ** count)])
    longer = probability_of(steps > t, tail)
    idea = (
        "The game ends when the last of several independent geometric waits does. So its tail probabilities are easy "
        "to write down, and the tail-sum formula adds them up."
    )
    blocks: list[Block] = [
        prose(
            "By the table, the next value of {} is binomial. It is what we get if {} counts some things, each of which "
            "survives a step with probability {}, independently. So each of the {} things is gone after {} steps with "
            "probability {}. Let {} be the number of steps until all are gone. By independence and the binomial "
            "theorem,",
            *(x, x, kept, count, t, 1 - kept**t, steps),
        ),
        notation.display(
            longer,
            tail,
            over_range(times(signed, kept ** (j * t)), j, sympy.S.One, count),
            where=facts.for_all(t).also(t >= 0),
        ),
        prose(
            "By the tail-sum formula, the mean is the sum of these for all {}. For each {} that is a geometric "
            "series with ratio {}, so",
            t >= 0,
            j,
            kept**j,
        ),
        notation.display(mean_of(steps, formula), notation.stated(formula), where=facts),
    ]
    return Argument(idea, blocks)


def _is_sum_of(formula: sympy.Expr, term: sympy.Expr, limits: tuple[sympy.Expr | int, ...]) -> bool:
    """Tell whether the formula is this very sum, but for a factor that is taken outside."""
    factor, total = formula.as_independent(sympy.Sum, as_Add=False)
    return isinstance(total, sympy.Sum) and tuple(total.limits[0]) == limits and cancels(factor * total.function - term)
