"""The few states of a game with a clock, in groups that behave alike."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sympy

from analytic._proof_text.clock import Clock
from analytic._proof_text.explicit import State, bears_on_moves, chances_of, explored, mean_amount, without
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


def groups_of(clock: Clock, notation: Notation) -> list[Group]:
    """Return the coarsest groups, that of the start first. A state where the game has ended stays as it is."""
    game, facts, event, final = notation.game, notation.space.parameters, notation.problem.event, notation.posed.final
    running = facts.between(clock.t, sympy.S.Zero, clock.length - 1)
    until = running.decided(put(notation.space.until, {clock.x: clock.reading}))
    until = sympy.false if clock.reading.has(*{*game.variables} - {clock.x}) else until
    is_total = event is None and final is None
    if bears_on_moves(clock.x, game) or until.has(clock.t) or not game.variables[1:]:
        return []
    chain = without(clock.x, game, until)
    if (moves := explored({}, chain, None, MOST_STATES, notation.problem.cost)) is None:
        return []
    worth = sympy.S.Zero if is_total else final if event is None else as_sympy(notation.problem.unknowns[0].at_the_end)
    worth = facts.between(clock.t, sympy.S.Zero, clock.length).decided(put(worth, {clock.x: clock.reading}))
    marks = {
        state: (
            mean_amount(made if is_total else ()),
            evident(facts, put(worth, dict(zip(chain.variables, state, strict=True)))),
        )
        for state, made in moves.items()
    }
    if notation.posed.countdown == clock.x and notation.posed.question.statistic == "pmf":
        # To end at a given step is to be in play one step earlier, and then to make a move that ends the game.
        marks = {
            s: (sympy.S.Zero, sympy.Add(*(m.chance for m in made if not moves[m.target]))) for s, made in moves.items()
        }
    if any(part.has(clock.x, clock.t, sympy.Piecewise) for mark in marks.values() for part in mark):
        return []
    number, count = dict.fromkeys(moves, 0), 0
    while count < (count := len({*number.values()})) or count == 1 < len({*marks.values()}):
        chances = {s: chances_of(made, number.__getitem__) or {number[s]: sympy.S.One} for s, made in moves.items()}
        kinds = {state: (marks[state], frozenset(chances[state].items())) for state in moves}
        number = {state: [*dict.fromkeys(kinds.values())].index(kinds[state]) for state in moves}
    members = [[state for state in moves if number[state] == place] for place in range(count)]
    return [Group(states, chances[states[0]], *marks[states[0]]) for states in members]


def within(group: Group, clock: Clock, notation: Notation) -> Line:
    """Return words that say that the state is in the group."""
    game, others = notation.game, [x for x in notation.game.variables if x != clock.x]
    names = [
        point([game.worded(part, x.name) for x, part in zip(others, state, strict=True)], False)
        for state in group.states
    ]
    return point(others, False), " is ", joined(names, last=" or ")
