"""A game whose moves that end it are alike from every state: in the odds between them, or in their whole chance."""

from collections.abc import Iterator
from itertools import combinations

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.check import Derivation
from analytic._proof_text.ending import why_it_ends
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.short_cuts.stages import average, worked_mean
from analytic._proof_text.simplify import cancels, evident, put
from analytic._proof_text.unevaluated import over, plus, times
from analytic._proof_text.unknowns import event_of
from chains._display.rules import point
from chains._documents.blocks import Block, Line, joined
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy

Exit = tuple[dict[sympy.Symbol, sympy.Expr], sympy.Expr]
"""Where a move that ends the game leads, and its probability."""


def by_same_odds(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a probability, if every state has the same few moves that end the game."""
    problem, playing, formula = notation.problem, notation.space.playing, as_sympy(derivation.formula)
    if problem.event is None or problem.given is not None or notation.posed.added is not None:
        return None
    exits, event = [*_exits(notation, playing)], as_sympy(problem.event)
    if None in exits or not notation.space.parameters.implies(~put(notation.space.until, notation.game.start)):
        return None
    ends = [*filter(None, exits)]
    wanted, others = ([p for to, p in ends if playing.implies(put(test, to))] for test in (event, ~event))
    if len(wanted + others) < len(ends) or not wanted or not playing.implies(sum(wanted + others) > 0):
        return None
    if not cancels(sum(wanted) - formula * sum(wanted + others)):
        return None
    named = event_of(problem.unknowns[0], notation)
    moves = [prose("to {} with probability {}", point(notation.game.state(to.values())), p) for to, p in ends]
    idea = prose(
        "Look only at the move that ends the game. Whatever state it is made from, the odds that it gives {} are the "
        "same, so nothing that happened earlier matters.",
        named,
    )
    blocks: list[Block] = [
        *why_it_ends(derivation, notation),
        prose(
            "From any state in play, the moves that end the game are those {}. Given that the next move is one of "
            "these, the probability of {} is",
            *(joined(moves, last=", and "), named),
        ),
        notation.display(over(plus(wanted), plus(wanted + others)), notation.stated(formula)),
        "This does not depend on the state from which the last move is made. There is sure to be a last move, so by "
        "the law of total probability this is the answer.",
    ]
    return Argument(idea, blocks)


def by_trials(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean or a variance, if each step after the first is as likely to be the last."""
    problem, game, playing, formula = (
        notation.problem,
        notation.game,
        notation.space.playing,
        as_sympy(derivation.formula),
    )
    if (
        problem.event is not None
        or problem.given is not None
        or notation.posed.added
        or notation.posed.final is not None
    ):
        return None
    if not notation.space.parameters.implies(~put(notation.space.until, game.start)):
        return None
    at_start = sympy.And(*(sympy.Eq(x, value) for x, value in game.start.items()))
    is_late = None in (exits := [*_exits(notation, playing)])
    if is_late:  # Then the first step must not end the game, and no step may lead back to the start.
        exits = (
            [*_exits(notation, playing.also(~at_start))]
            if problem.cost is None and not [*_exits(notation, playing.also(at_start))]
            else [None]
        )
        exits += [None for move in game.moves if not notation.making(move, playing).implies(~put(at_start, move.to))]
    chance = notation.factored(sympy.factor(sum(p for _, p in filter(None, exits)) + sympy.S.Zero))
    gain = sympy.S.One if problem.cost is None else average(notation.amounts, None, notation)
    if (
        None in exits
        or gain is None
        or chance.has(*game.variables)
        or not notation.space.parameters.implies((chance > 0) & (chance < 1))
    ):
        return None
    (p,), first = [chance] if chance.is_Atom else notation.spare("pqsr"), notation.opening + int(is_late)
    if p != chance:
        notation.means(p, chance)
    value = over(1 - p, p**2) if problem.is_variance else plus([first, times(gain, 1 / p)])
    if (problem.order > 1 and not problem.is_variance) or not cancels(
        ((1 - chance) / chance**2 if problem.is_variance else first + gain / chance) - formula
    ):
        return None
    if problem.is_variance and problem.cost is not None:
        return None
    worked = notation.inline(
        *[p] * (p != chance), plus(map(notation.factored, (each for _, each in filter(None, exits)))), chance
    )
    text: Line = prose(
        "{} ends the game with probability {}, whatever has happened before. So the number of {} is geometric, with "
        "mean {}. ",
        "The first step cannot end the game. Each later one" if is_late else "Each step",
        *(worked, "these later ones" if is_late else "steps", 1 / p),
    )
    idea = "The game repeats a trial until it succeeds, so the number of trials has a geometric law."
    if problem.cost is not None:
        is_worked = {*notation.amounts} != {gain}
        text = (
            text,
            prose(
                "By the table, a step adds {} to the {}{}. {}",
                *(
                    notation.inline(*[worked_mean(notation)] * is_worked, gain),
                    notation.total,
                    " on average" * is_worked,
                ),
                "Whether a step is taken depends only on those before it, so by Wald's identity we may multiply the "
                "two means. " * is_worked,
            ),
        )
        idea += " We multiply its mean by what a trial adds" + (
            " on average, which is Wald's identity." if is_worked else "."
        )
    closing = "Its variance is" if problem.is_variance else "Hence the answer is"
    answer = notation.display(value, notation.stated(formula), where=notation.space.parameters)
    return Argument(idea, [(text, closing), answer], is_stateless=True)


def _exits(notation: Notation, facts: SympyFacts) -> Iterator[Exit | None]:
    """Yield each way to end the game from the states where the facts hold, or None if these differ in their ways."""
    for move in notation.game.moves:
        places, ends = [dict[sympy.Symbol, sympy.Expr]()], put(notation.space.until, move.to)
        for index, low, high in move.ranges:
            tests = sorted(ends.atoms(sympy.Eq), key=str)
            marks = [low, low + 1, high, *(b for test in tests for a, b in (test.args, test.args[::-1]) if a == index)]
            marks = [
                at for at in dict.fromkeys(marks) if facts.implies((low <= at) & (at <= high) & put(ends, {index: at}))
            ]
            places, others = (
                [{index: at} for at in marks],
                notation.making(move, facts).also(*(sympy.Ne(index, at) for at in marks)),
            )
            are_apart = all(facts.implies(sympy.Ne(*pair)) for pair in combinations(marks, 2))
            if move.ranges[1:] or not are_apart or not others.implies(~ends):
                yield None
                return
        for place in places:
            if not facts.implies(~(is_made := put(move.when & ends, place))):
                to = {x: evident(facts, put(value, place)) for x, value in move.to.items()}
                yield (to, evident(facts, put(move.probability, place))) if facts.implies(is_made) else None
