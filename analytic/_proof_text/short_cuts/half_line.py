"""A walk on the whole numbers from 0 up, with the same chances everywhere: its long run, or its way down to 0."""

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.short_cuts.one_round import round_of
from analytic._proof_text.simplify import cancels, evident, put
from analytic._proof_text.unevaluated import bracketed, by_cases, mean_of, over, plus, times
from chains._documents.blocks import Block
from chains._documents.shorthand import shorthand
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy


def _chances(x: sympy.Symbol, notation: Notation, floor: bool = False) -> dict[sympy.Expr, sympy.Expr]:
    """Return the chance of each shift, above 0 or else at that `floor`. It is empty unless they are constants."""
    facts = notation.space.parameters.for_all(x).also(sympy.Eq(x, 0) if floor else x >= 1)
    chances: dict[sympy.Expr, sympy.Expr] = {}
    for move in notation.game.moves:
        chance = evident(facts, move.probability)
        if move.ranges or not move.to[x].free_symbols <= {x} or chance.has(*notation.game.variables):
            return {}
        if not facts.implies(~move.when):
            shift = evident(facts, move.to[x] - x).xreplace({x: 0} if floor else {})
            if shift not in (-1, 0, 1) or not facts.implies(move.when):
                return {}
            chances[shift] = chances.get(shift, 0) + chance
    return chances if {1, 1 if floor else -1} <= {*chances} else {}


def by_geometric_law(derivation: Derivation, formula: sympy.Expr, notation: Notation) -> Argument | None:
    """Return the whole proof of the long-run mean of the state, or of its share of the time at 0."""
    if (found := round_of(derivation, notation)) is None:
        return None
    (x, gain, differs_by_move), facts = found, notation.space.parameters
    chances, floor = _chances(x, notation), _chances(x, notation, floor=True)
    if differs_by_move or not chances or floor.get(1) != chances[1] or -1 in floor or notation.game.start[x] != 0:
        return None
    odds, rho, law = sympy.factor(chances[1] / chances[-1]), notation.spare("rsb")[0], notation.function("wvu")
    is_mean = gain == x
    if not facts.implies((odds > 0) & (odds < 1)) or not cancels(
        formula - (odds / (1 - odds) if is_mean else 1 - odds)
    ):
        return None
    if not is_mean and gain != sympy.Piecewise((1, sympy.Eq(x, 0)), (0, True)):
        return None
    states, odds = facts.for_all(x).also(x >= 0), notation.factored(odds)
    notation.means(rho, odds)
    notation.means(law(x), (1 - odds) * odds**x)
    blocks: list[Block] = [
        prose(
            "The chain moves only between neighbours. So a law {} is stationary if the flow from {} to {} equals the "
            "flow back, which is detailed balance:",
            *(law(x), x, x + 1),
        ),
        notation.display(times(chances[1], law(x)), times(chances[-1], law(x + 1)), where=states),
        prose(
            "So each probability is {} times the one before. Since {}, we have {}. So this geometric series converges, "
            "and it adds up to 1 if",
            *(sympy.Eq(rho, odds), chances[1] < chances[-1], (rho > 0) & (rho < 1)),
        ),
        notation.display(law(x), times(1 - rho, rho**x), where=states),
        "Every state can be reached from every other, and there is a stationary law. So the chain is positive "
        "recurrent, and by the ergodic theorem a long-run average is a mean under that law. "
        + ("This is the geometric law on 0, 1, 2, and so on, whose mean is" if is_mean else "The answer is"),
        notation.display(
            *([over(rho, 1 - rho)] if is_mean else [law(0), 1 - rho]), notation.stated(formula), where=facts
        ),
    ]
    idea = (
        "In the long run, the share of the time spent in each state is given by the stationary law. Balancing the "
        "flows between neighbours shows that this law is geometric."
    )
    return Argument(idea, blocks)


def by_far_barrier(derivation: Derivation, formula: sympy.Expr, notation: Notation) -> Argument | None:
    """Return the whole proof of the chance of ever reaching 0, as a limit of the gambler's ruin."""
    game, problem, x = notation.game, notation.problem, notation.game.variables[0]
    facts = notation.usual = notation.space.parameters
    if game.variables[1:] or problem.event is None or problem.given is not None:
        return None
    start, states = game.start[x], facts.for_all(x).also(x >= 0)
    if not (chances := _chances(x, notation)) or not notation.ends_just_when(sympy.Eq(x, 0)):
        return None
    odds = notation.factored(sympy.factor(chances[-1] / chances[1]))
    is_asked = put(as_sympy(problem.event), {x: sympy.S.Zero})
    if not facts.implies((start >= 1) & (odds > 0) & is_asked):
        return None
    (top,), (rho,), u = notation.spare("NML"), notation.spare("rsb"), notation.function("uwU")
    if notation.shorthand.ratio and cancels(notation.shorthand.ratio[1] - odds):
        rho = notation.shorthand.ratio[0]
    notation.means(rho, odds)
    solution = [((rho**x - rho**top) / (1 - rho**top), sympy.Ne(rho, 1)), (1 - x / top, sympy.Eq(rho, 1))]
    notation.means(u(x), by_cases(solution))
    inside = states.for_all(top).also(x >= 1, x < top)
    limit = by_cases([(sympy.S.One, rho >= 1), (rho**start, rho < 1)])
    notation.confirm(limit, formula)
    rise, fall = plus([u(x + 1), -u(x)]), plus([u(x), -u(x - 1)])
    escapes = notation.plainly(facts, chances[-1] < chances[1])
    with shorthand(notation.shorthand.in_letters):
        ratio = maths(sympy.Eq(rho, odds))
    blocks: list[Block] = [
        prose(
            "Fix a whole number {}, and let {} be the probability that the game, from the state {}, reaches 0 before "
            "{}. Then {} and {}. In between, conditioning on the next move gives",
            *(top > start, u(x), x, top, sympy.Eq(u(0), 1), sympy.Eq(u(top), 0)),
        ),
        notation.display(u(x), plus(times(chance, u(x + shift)) for shift, chance in chances.items()), where=inside),
        prose("With {}, this rearranges to", ratio),
        notation.display(rise, times(rho, fall), where=inside),
        prose("So the differences form a geometric progression, whose sum is {}. Hence", sympy.Eq(u(top) - u(0), -1)),
        notation.display(u(x), by_cases(solution), where=inside),
        prose(
            "A game that reaches 0 does so after finitely many steps, and so before it reaches some {}. Hence the "
            "answer is the limit of {} as {} grows, which is",
            *(top, u(start), top),
        ),
        notation.display(limit),
        prose("This is the theorem, since {} just when {}.", rho < 1, escapes)
        if escapes.free_symbols
        else prose("Here {}, which gives the theorem.", rho < 1 if escapes else rho >= 1),
    ]
    idea = (
        "We put a second barrier far away, which makes this the gambler's ruin, and solve that by first-step analysis. "
        "Then we let the barrier recede to infinity."
    )
    return Argument(idea, blocks)


def by_wald(derivation: Derivation, formula: sympy.Expr, notation: Notation) -> Argument | None:
    """Return the whole proof of the mean number of steps, if the walk drifts down to its end at 0."""
    game, x, facts = notation.game, notation.game.variables[0], notation.space.parameters
    if game.variables[1:] or not notation.counts_steps or not (chances := _chances(x, notation)):
        return None
    start, fall = game.start[x], notation.factored(sympy.expand(chances[-1] - chances[1]))
    if not notation.ends_just_when(sympy.Eq(x, 0)) or not facts.implies((start >= 0) & (fall > 0)):
        return None
    if not cancels(formula - start / fall):
        return None
    (steps,), (t,) = notation.spare("TNS"), notation.spare("tms")
    mean, stopped = mean_of(steps, formula), sympy.Min(steps, t)
    idea = prose(
        "Each step lowers {} by {} on average, and the game ends when {} has fallen by {} in all. By Wald's identity, "
        "the expected number of steps is the quotient of the two.",
        *(x, fall, x, start),
    )
    blocks: list[Block] = [
        prose(
            "Let {} be the number of steps. Whatever has happened before, the mean fall of {} in a step is {}, which "
            "is positive. Wald's identity says that the mean of the whole fall is this times the expected number of "
            "steps, provided that the latter is finite.",
            *(steps, x, notation.inline(plus([bracketed(chances[-1]), -chances[1]]), fall, where=facts)),
        ),
        prose(
            "To see that it is, stop the game after at most {} steps, so that it takes {} of them. The whole fall is "
            "then at most {}, since {} is never negative. So the mean of {} is at most {} for every {}, and by "
            "monotone convergence so is that of {}.",
            *(t, stopped, start, x, stopped, start / fall, t, steps),
        ),
        prose(
            "So the game ends with probability 1. It ends at {}, and the whole fall is exactly {}. Hence",
            sympy.Eq(x, 0),
            start,
        ),
        notation.display(times(fall, mean), start, where=facts, end=","),
        "which is the theorem.",
    ]
    return Argument(idea, blocks)
