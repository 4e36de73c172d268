"""The few states of a game with a clock, in groups that behave alike."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import sympy

from analytic._proof_text.clock import Clock
from analytic._proof_text.explicit import Made, State, bears_on_moves, chances_of, explored, mean_amount, without
from analytic._proof_text.notation import Notation
from analytic._proof_text.simplify import evident, put
from chains._display.rules import point
from chains._documents.blocks import Line, joined
from chains._expressions.to_sympy import as_sympy

MOST_STATES = 16


class Group(NamedTuple):
    """A group of `states` that behave alike: in their `chances` of each group, their `gain` and their `final` value."""

    states: Sequence[State]
    chances: Mapping[int, sympy.Expr]
    gain: sympy.Expr
    final: sympy.Expr


Mark = tuple[sympy.Expr, sympy.Expr]
"""What a step from a state adds on average, and what the state is worth when the time is up."""


def groups_of(clock: Clock, notation: Notation) -> list[Group]:
    """Return the coarsest groups, that of the start first. A state where the game has ended stays as it is."""
    game = notation.game
    running = notation.space.parameters.between(clock.t, sympy.S.Zero, clock.length - 1)
    until = running.decided(put(notation.space.until, {clock.x: clock.reading}))
    if clock.reading.has(*{*game.variables} - {clock.x}):  # Such a clock is found only if it alone ends the game.
        until = sympy.false
    if bears_on_moves(clock.x, game) or until.has(clock.t) or not game.variables[1:]:
        return []
    if (moves := explored({}, without(clock.x, game, until), None, MOST_STATES, notation.problem.cost)) is None:
        return []
    marks = {state: _mark(state, moves, clock, notation) for state in moves}
    if any(part.has(clock.x, clock.t, sympy.Piecewise) for mark in marks.values() for part in mark):
        return []
    coarser, number = None, _numbered(marks)
    while number != coarser:
        chances = {s: chances_of(made, number.__getitem__) or {number[s]: sympy.S.One} for s, made in moves.items()}
        coarser, number = number, _numbered({s: (number[s], frozenset(chances[s].items())) for s in moves})
    members = [[state for state in moves if number[state] == place] for place in range(max(number.values()) + 1)]
    return [Group(states, chances[states[0]], *marks[states[0]]) for states in members]


def asks_last_step(clock: Clock, notation: Notation) -> bool:
    """Tell whether the question is the chance that the game ends just as the clock runs out."""
    return notation.posed.countdown == clock.x and notation.posed.question.statistic == "pmf"


def _mark(state: State, moves: Mapping[State, Sequence[Made]], clock: Clock, notation: Notation) -> Mark:
    problem, facts, final = notation.problem, notation.space.parameters, notation.posed.final
    if asks_last_step(clock, notation):
        # That is to be in play one step earlier, and then to make a move that ends the game.
        return sympy.S.Zero, sympy.Add(*(made.chance for made in moves[state] if not moves[made.target]))
    if problem.event is None and final is None:
        return mean_amount(moves[state]), sympy.S.Zero
    worth = final if problem.event is None else as_sympy(problem.unknowns[0].at_the_end)
    worth = facts.between(clock.t, sympy.S.Zero, clock.length).decided(put(worth, {clock.x: clock.reading}))
    others = (x for x in notation.game.variables if x != clock.x)
    return sympy.S.Zero, evident(facts, put(worth, dict(zip(others, state, strict=True))))


def _numbered(kinds: Mapping[State, Hashable]) -> dict[State, int]:
    order = [*dict.fromkeys(kinds.values())]
    return {state: order.index(kind) for state, kind in kinds.items()}


def within(group: Group, clock: Clock, notation: Notation) -> Line:
    """Return words that say that the state is in the group."""
    game, others = notation.game, [x for x in notation.game.variables if x != clock.x]
    names = [
        point([game.worded(part, x.name) for x, part in zip(others, state, strict=True)], False)
        for state in group.states
    ]
    return point(others, False), " is ", joined(names, last=" or ")
