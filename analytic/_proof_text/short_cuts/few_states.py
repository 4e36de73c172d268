"""A game with a fixed number of states, by its equations state by state: first-step ones, or those of balance."""

from collections.abc import Hashable, Mapping, Sequence
from math import comb

import sympy

from analytic._checker.check import Derivation
from analytic._checker.problem import Unknown
from analytic._proof_text.explicit import Made, State, chances_of, explored, mean_amount
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.samples import Piece, Written
from analytic._proof_text.simplify import cancels, evident, has_value, put
from analytic._proof_text.system import MOST_SOLVED, MOST_STATES, System, solved
from analytic._proof_text.unevaluated import minus, over, plus, squared, times
from analytic._proof_text.unknowns import event_of, how_moves_add, meaning_of, name_for, title_for
from chains._display.rules import point
from chains._documents.blocks import Block, Heading, Line, joined
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._rules.measure import total_named

Moves = Mapping[State, Sequence[Made]]


def by_few_states(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a probability, a mean or a variance, if the game has few states at any size."""
    game, problem, facts, final = notation.game, notation.problem, notation.space.parameters, notation.posed.final
    if notation.posed.added is not None or (problem.order > 1 and not problem.is_variance):
        return None
    if (moves := explored({}, game, notation.shorthand.flag, MOST_STATES, problem.cost)) is None:
        return None
    systems, formula, start = list[System](), notation.stated(as_sympy(derivation.formula)), next(iter(moves))
    for unknown in problem.unknowns:
        systems.append(_system(unknown, moves, systems, notation))
    if not moves[start] or not has_value(facts, *(value for system in systems for value in system.values.values())):
        return None
    notation.usual, is_direct = facts, not systems[1:] and (notation.opening == 0 or final is not None)
    parts = [
        solved(
            system,
            meaning_of(unknown, notation, True),
            formula if is_direct else None,
            notation,
            not n,
            _remark(unknown, notation),
        )
        for n, (system, unknown) in enumerate(zip(systems, problem.unknowns, strict=True))
    ]
    if is_direct:
        return parts[0]
    titles = [Heading(title_for(unknown, notation)) for unknown in problem.unknowns]
    blocks: list[Block] = [block for title, part in zip(titles, parts, strict=True) for block in (title, *part.blocks)]
    sides = [
        _answer([pick(system) for system in systems], notation)
        for pick in (lambda s: s.unknown(start), lambda s: s.factored(s.values[start]))
    ]
    reason = "To condition on an event, we divide by its probability. " * (problem.given is not None)
    reason += "A variance is the second moment less the square of the mean. " * problem.is_variance
    blocks += [Heading("Conclusion"), f"{reason}So the answer is", notation.display(*sides, formula)]
    more = " We do so for the chance of the condition too, and divide by it." * (problem.given is not None)
    more += " The same method gives the second moment, and so the variance." * problem.is_variance
    return Argument((parts[0].idea, more), blocks, pictures=parts[0].pictures)


def _answer(values: Sequence[Piece], notation: Notation) -> Written:
    problem = notation.problem
    moments = values if problem.given is None else [over(value, values[0]) for value in values[1:]]
    if problem.is_variance:
        return plus([moments[1], minus(squared(moments[0]))])
    return plus([notation.opening if problem.event is None and notation.posed.final is None else 0, moments[0]])


def _remark(unknown: Unknown, notation: Notation) -> Line:
    """Return a sentence on the values at the ends, or on what a move adds where that is not plain."""
    if not unknown.order:
        return prose("At an end it is 1 if {}, and otherwise 0.", event_of(unknown, notation))
    if notation.posed.final is not None:
        return ()
    return "At an end it is 0. ", how_moves_add(unknown, notation)


def _system(unknown: Unknown, moves: Moves, earlier: Sequence[System], notation: Notation) -> System:
    """Return the equations of an unknown, with their solution."""
    game, facts, final, order = notation.game, notation.space.parameters, notation.posed.final, unknown.order
    at_end = as_sympy(unknown.at_the_end if final is None else Unknown(0, unknown.event).at_the_end)
    at_end *= 1 if final is None else final**order
    lower = [*[None] * (notation.problem.given is None), *earlier][: order * (final is None)]
    gains, constants = dict[Hashable, Piece](), []
    for state, made in moves.items():
        scales: dict[tuple[int, State], sympy.Expr] = {}
        for (power, system), (to, chance, amount) in ((pair, each) for pair in enumerate(lower) for each in made):
            key = (power, to) if system and moves[to] else (0, ())
            scale = comb(order, power) * chance * amount ** (order - power)
            scales[key] = scales.get(key, 0) + scale * (system.values[to] if system and not moves[to] else 1)
        terms = [
            (notation.factored(sympy.factor(scale)), lower[power] if to else None, to)
            for (power, to), scale in sorted(scales.items())
        ]
        shown = [times(scale, system.unknown(to)) if system else scale for scale, system, to in terms if scale != 0]
        gains[state] = plus(shown) if shown else sympy.S.Zero
        if notation.problem.cost is None and len(earlier) == 1 and order:
            # Every move adds 1, so the equation of the first unknown has added up these terms already.
            first = earlier[0].unknown(state)
            gains[state] = plus([times(sympy.Integer(2), first), sympy.S.NegativeOne]) if order == 2 else first
        constant = sum(scale * (system.values[to] if system else 1) for scale, system, to in terms)
        constants.append(
            constant if made else evident(facts, put(at_end, dict(zip(game.variables, state, strict=True))))
        )
    chances = {state: {to: notation.factored(p) for to, p in chances_of(made).items()} for state, made in moves.items()}
    matrix = sympy.eye(len(moves)) - sympy.Matrix([[chances[a].get(b, 0) for b in moves] for a in moves])
    left, right = matrix.to_DM().unify(sympy.Matrix(constants).to_DM())
    values = dict(zip(moves, map(sympy.factor, left.to_field().lu_solve(right.to_field()).to_Matrix()), strict=True))
    axes = game.variables if len(game.variables) == 2 and not (game.words.values or notation.shorthand.flag) else ()
    names = {state: point(game.state(state)) for state in moves}
    return System(name_for(unknown, notation).__name__, names, chances, gains, values, facts, axes, notation.state)


def by_balance(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a long-run average, if the game has few states and each leads to every other."""
    posed, facts, formula = notation.posed, notation.space.parameters, as_sympy(derivation.formula)
    game, cost = posed.game, next(iter(posed.costs), None)
    if not posed.is_round or (moves := explored({}, game, None, MOST_SOLVED, cost)) is None or len(moves) < 2:
        return None
    chances = {state: chances_of(made) for state, made in moves.items()}
    sure = sympy.Matrix(
        [[int(a == b or facts.implies(chances[a].get(b, sympy.S.Zero) > 0)) for b in moves] for a in moves]
    )
    if 0 in sure ** len(moves):
        return None
    matrix = sympy.Matrix([[chances[a].get(b, 0) for a in moves] for b in moves]) - sympy.eye(len(moves))
    weights = matrix.to_DM().to_field().nullspace().to_Matrix()
    law = {
        state: notation.factored(sympy.factor(weight / sum(weights)))
        for state, weight in zip(moves, weights, strict=True)
    }
    gains = {
        state: mean_amount(made)
        if posed.observed is None
        else evident(facts, put(posed.observed, dict(zip(game.variables, state, strict=True))))
        for state, made in moves.items()
    }
    if not cancels(sum(law[state] * gains[state] for state in moves) - formula):
        return None
    names, notation.usual = {state: point(game.state(state)) for state in moves}, facts
    pi = System(letter := notation.letter("πwv"), names, chances, {}, law, facts).unknown
    start, *others = moves
    rows = [
        (
            times(notation.neat(sympy.expand(1 - chances[to].get(to, 0))), pi(to)),
            plus(
                times(notation.factored(chances[state][to]), pi(state))
                for state in moves
                if state != to and to in chances[state]
            ),
        )
        for to in others
    ]
    multiples = [
        notation.inline(pi(state), times(notation.factored(sympy.factor(law[state] / law[start])), pi(start)))
        for state in others
    ]
    blocks: list[Block] = [
        prose(
            "There are finitely many states, and each can be reached from every other. So there is just one "
            "stationary law {}, and by the ergodic theorem a long-run average is a mean under that law. Under it, "
            "the flow out of a state equals the flow into it:",
            sympy.Symbol(letter),
        ),
        notation.system(*rows),
        prose("Hence {}. The probabilities add up to 1, so", joined(multiples, last=" and ")),
        notation.system(*((pi(state), law[state]) for state in moves)),
        "So the answer is"
        if cost is None
        else f"Weighing each by what a step from there adds to the {total_named(cost)} on average, the answer is",
        notation.display(
            plus(times(notation.neat(sympy.expand(gains[state])), pi(state)) for state in moves if gains[state] != 0),
            notation.stated(formula),
        ),
    ]
    idea = (
        "In the long run, the share of the time spent in each state is given by the stationary law. We find that law "
        "by balancing the flows between the states."
    )
    return Argument(idea, blocks)
