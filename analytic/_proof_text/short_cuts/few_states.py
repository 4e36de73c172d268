"""A game with a fixed number of states: one first-step equation for each, solved by way of a state on every loop."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.check import Derivation
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.picture import drawn, explored
from analytic._proof_text.samples import Piece, Written
from analytic._proof_text.sheet import Sheet
from analytic._proof_text.simplify import evident, in_factors, put
from analytic._proof_text.unevaluated import plus, times, written
from chains._display.rules import point
from chains._documents.blocks import Block, Line, Math, Strong, TextTable, joined
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy

MOST_STATES, MOST_SOLVED, MOST_LISTED = 40, 8, 40
_ENDS = "There are finitely many states, and an end can be reached from each, so the game ends with probability 1. "


@dataclass(frozen=True)
class System:
    """A system has an unknown `letter` for each state, whose `values` are known. The start comes first.

    In play it is the `gains` plus the mean of its next value. A state with no `moves` is an end.
    """

    letter: str
    names: Mapping[Any, Math]
    moves: Mapping[Any, Mapping[Any, sympy.Expr]]
    gains: Mapping[Hashable, Piece]
    values: Mapping[Any, sympy.Expr]
    facts: SympyFacts
    axes: Sequence[sympy.Symbol] = ()
    """The two variables, if a state is a pair of numbers."""

    def in_order(self, states: Iterable[Hashable], with_stays: bool = False) -> list[Hashable]:
        """Return those of the states that no loop among them leads to, each before the states that it leads to."""
        sources: dict[Hashable, list[Hashable]] = {state: [] for state in states}
        for state in sources:
            for to in self.moves[state].keys() & sources:
                sources[to] += [state] * (with_stays or to != state)
        order: list[Hashable] = []
        while ready := [state for state in sources if state not in order and all(s in order for s in sources[state])]:
            order += ready
        return order

    def unknown(self, state: Hashable) -> Written:
        name = self.names[state]
        is_tuple = name.text.startswith("(")
        latex, text = (form if is_tuple else f"({form})" for form in (name.latex, name.text))
        return Written(
            self.letter + re.sub(r"^\\left|\\right(?=\)$)", "", latex),
            self.letter + text,
            value=lambda sample: sample.of(self.values[state]),
        )

    def mean(self, chances: Mapping[Hashable, Piece]) -> list[Written]:
        """Return the terms of the mean value under these chances. The value of an end is put in."""
        nexts = {to: self.unknown(to) if self.moves[to] else self.values[to] for to in chances}
        return [times(chances[to], value) for to, value in nexts.items() if value != 0]

    def factored(self, value: sympy.Expr) -> sympy.Expr:
        return in_factors(self.facts, sympy.factor(value), None)

    def gathered(self, terms: Sequence[sympy.Expr]) -> Written:
        """Return the sum of the terms over one denominator, with their common factor in front."""
        tops, bottoms = zip(*map(sympy.fraction, terms or [sympy.S.Zero]), strict=True)
        common = self.factored(sympy.gcd_list(tops) / sympy.lcm_list(bottoms))
        common = -common if common.could_extract_minus_sign() else common
        return times(common, plus(self.factored(term / common) for term in terms)) if terms[1:] else plus(terms)

    def through(self, hub: Hashable, value: sympy.Expr, slope: sympy.Expr) -> Written:
        """Return a value as a constant plus this multiple of the hub's unknown."""
        level, slope = (self.factored(part) for part in (value - slope * self.values[hub], slope))
        return plus([level, times(slope, self.unknown(hub)) if slope != 0 else slope])

    def equation(self, state: Hashable) -> tuple[Written, Written]:
        return self.unknown(state), plus([self.gains[state], *self.mean(self.moves[state])])


def by_few_states(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a probability or a mean number of steps, if the game has no size and few states."""
    game, problem, values = notation.game, notation.problem, derivation.solution.values
    is_chance = problem.event is not None and problem.given is None
    if {*game.parameters} - game.reals or game.until is None or not values or not (is_chance or notation.counts_steps):
        return None
    if (moves := explored({}, game, notation.shorthand.flag, MOST_STATES)) is None:
        return None
    function, facts = as_sympy(values[0].function), notation.space.parameters
    known = {s: sympy.factor(evident(facts, put(function, dict(zip(game.variables, s, strict=True))))) for s in moves}
    known |= {} if is_chance else {state: sympy.S.Zero for state in moves if not moves[state]}
    names, gains = (
        {state: point(game.state(state)) for state in moves},
        dict.fromkeys(moves, sympy.Integer(not is_chance)),
    )
    axes = game.variables if len(game.variables) == 2 and not (game.words.values or notation.shorthand.flag) else ()
    system = System(notation.letter("uwU" if is_chance else "hgE"), names, moves, gains, known, facts, axes)
    asked = (
        prose("the probability that the game ends with {}", game.worded(as_sympy(values[0].unknown.event)))
        if is_chance
        else "the expected number of steps still to come"
    )
    notation.usual = facts
    return solved(system, asked, notation.stated(as_sympy(derivation.formula)), notation)


def solved(system: System, asked: Line, answer: sympy.Expr | None, sheet: Sheet, is_first: bool = True) -> Argument:
    """Return the derivation of the unknowns, and of the `answer` at the start if one is given."""
    start, playing = next(iter(system.moves)), [state for state, moves in system.moves.items() if moves]
    early = system.in_order(playing, with_stays=True) if len(playing) <= MOST_STATES else []
    is_split = (
        answer is not None and start in early and len(early) > 2 and all(gain == 0 for gain in system.gains.values())
    )
    core = [state for state in playing if state not in early or not is_split]
    hub = _hub(system, core)
    opening = prose(
        "{}Let {} be {}, from the state {}. ",
        _ENDS * is_first,
        Math(f"{system.letter}(s)", f"{system.letter}(s)"),
        asked,
        Math("s", "s"),
    )
    idea: Line = "We use first-step analysis: conditioning on the next move gives one linear equation for each state."
    if hub is not None:
        idea = (
            idea,
            prose(
                " Every loop passes through {}, so they come down to one equation for that state.", system.names[hub]
            ),
        )
    if not is_split:
        blocks: list[Block] = [opening]
        if core:
            blocks = [(opening, "Conditioning on the next move gives"), *equations(system, core, hub, sheet)]
        if answer is not None and hub != start:
            blocks += [
                prose("The game starts at {}, so the answer is", system.names[start]),
                sheet.display(system.unknown(start), answer),
            ]
        return Argument(idea, blocks, pictures=[*filter(None, [drawn(system.moves, system.names, "The chain.")])])
    part = {state: system.moves[state] for state in core}
    part |= {to: {} for state in core for to in system.moves[state] if to not in part}
    blocks = [opening]
    if core:
        blocks += [
            prose(
                "Once the game reaches one of {}, it stays among these until it ends. For them, conditioning on the "
                "next "
                "move gives",
                joined([system.names[state] for state in core], last=" and "),
            ),
            *equations(system, core, hub, sheet),
        ]
    blocks += [*_paths(system, core, hub, answer, sheet)]
    idea = (
        "While the game cannot return to a state, we just count its paths. ",
        "Later it can go round in loops. " * bool(core),
        idea if core else (),
    )
    picture = (
        drawn(part, {state: system.names[state] for state in part}, "The part of the chain in which states can recur.")
        if core
        else None
    )
    return Argument(idea, blocks, pictures=[picture] if picture else ())


def _hub(system: System, states: Sequence[Hashable]) -> Hashable | None:
    """Return the first state that lies on every loop, but for moves that stay put, if there are loops."""
    if len(states) > MOST_SOLVED or len(system.in_order(states)) == len(states):
        return None
    return next((hub for hub in states if len(system.in_order({*states} - {hub})) == len(states) - 1), None)


def equations(system: System, states: Sequence[Hashable], hub: Hashable | None, sheet: Sheet) -> Iterator[Block]:
    """Yield the equations of these states, and their solution."""
    solution = [
        sheet.inline(system.unknown(state), system.factored(system.values[state]))
        for state in states[:MOST_LISTED]
        if state != hub
    ]
    if len(states) > MOST_SOLVED:
        rows = [[*map(written, system.equation(state)), maths(system.values[state])] for state in states[:MOST_LISTED]]
        for state in states[:MOST_LISTED]:
            sheet.confirm(*system.equation(state))
        yield TextTable(["unknown", "equals", "solution"], rows)
        unlisted = f" The other {len(states) - MOST_LISTED:,} states are not listed." * (len(states) > MOST_LISTED)
        yield f"These equations have only one solution, and the last column satisfies them.{unlisted}"
        return
    yield sheet.system(*map(system.equation, states))
    if hub is None:
        yield prose("Solving these equations gives {}.", joined(solution[::-1], last=" and "))
        return
    centre, slopes = system.unknown(hub), _slopes(system, states, hub)
    others = [state for state in slopes if state != hub]
    if any(to in others for state in others for to in system.moves[state]):
        yield prose("Working backward, each unknown can be written in terms of {}:", centre)
        yield sheet.system(*((system.unknown(s), system.through(hub, system.values[s], slopes[s])) for s in others))
    slope = sum(chance * slopes.get(to, 0) for to, chance in system.moves[hub].items())
    alone = sheet.inline(centre, system.through(hub, system.values[hub], slope))
    yield prose("Putting the others into the equation for {} gives {}, so", centre, alone)
    yield sheet.display(centre, system.factored(system.values[hub]))


def _slopes(system: System, states: Sequence[Hashable], hub: Hashable) -> dict[Hashable, sympy.Expr]:
    """Return the chance of reaching the hub from each state, which is how much of the hub's unknown is in its own."""
    slopes = {hub: sympy.S.One}
    for state in system.in_order(state for state in states if state != hub)[::-1]:
        onward = sum(chance * slopes.get(to, 0) for to, chance in system.moves[state].items())
        slopes[state] = onward / (1 - system.moves[state].get(state, 0))
    return slopes


def _paths(
    system: System, late: Sequence[Hashable], hub: Hashable | None, answer: sympy.Expr, sheet: Sheet
) -> Iterator[Block]:
    """Yield the chance of each way out of the states that cannot recur, and the answer as the mean over these."""
    start = next(iter(system.moves))
    paths: dict[Hashable, dict[sympy.Expr, int]] = {start: {sympy.S.One: 1}}
    early = system.in_order(state for state, moves in system.moves.items() if moves and state not in late)
    for state in early:
        for (to, chance), (product, count) in (
            (m, p) for m in system.moves[state].items() for p in paths.get(state, {}).items()
        ):
            ways = paths.setdefault(to, {})
            ways[product * chance] = ways.get(product * chance, 0) + count
    exits = {state: ways for state, ways in paths.items() if state not in early and system.values[state] != 0}
    chances = {state: sympy.Add(*(count * product for product, count in ways.items())) for state, ways in exits.items()}
    yield (
        f"Now follow the game from its start until it ends{' or first reaches one of those states' * bool(late)}. "
        "The number of such paths to a state is the sum of the numbers for the states that lead to it, as in Pascal's "
        "triangle, except that no path goes on from a state where we stop. Those are in bold."
    )
    yield _path_counts(system, {state: sum(ways.values()) for state, ways in paths.items()}, early)
    yield (
        "The probability of a path is the product of the chances along it. By the law of total probability, and since "
        "the other endings are not those asked about, the answer is"
    )
    yield sheet.display(system.unknown(start), plus(system.mean(chances)), *[answer] * (hub is None))
    if hub is not None:
        slopes, centre = _slopes(system, late, hub), system.unknown(hub)
        parts = [
            [system.factored(p * part) for to, p in chances.items() if (part := share(to)) != 0]
            for share in (
                lambda to: system.values[to] - slopes.get(to, 0) * system.values[hub],
                lambda to: slopes.get(to, 0),
            )
        ]
        parts = [[part for part in terms if part != 0] for terms in parts]
        level, slope = (system.factored(sympy.Add(*terms)) for terms in parts)
        yield prose("Write the other unknowns in terms of {}, collect its multiples, and put in its value:", centre)
        yield sheet.display(
            system.unknown(start),
            plus([system.gathered(parts[0]), times(system.gathered(parts[1]), centre)]),
            plus([level, times(slope, centre)]),
            system.gathered([level, slope * system.values[hub]]),
            answer,
        )


def _path_counts(system: System, counts: Mapping[Hashable, int], passed: Sequence[Hashable]) -> TextTable:
    """Return the number of paths to each state: as a grid if the states are pairs of numbers, and else as a list."""
    cells: dict[Any, Line] = {state: str(n) if state in passed else Strong(str(n)) for state, n in counts.items()}
    if not system.axes:
        return TextTable(["state", "paths"], [[system.names[state], cell] for state, cell in cells.items()])
    across, down = ([*dict.fromkeys(sorted(state[side] for state in cells))] for side in (0, 1))
    x, y = system.axes
    rows = [[maths(sympy.Eq(y, b)), *(cells.get((a, b), "") for a in across)] for b in down]
    return TextTable(["", *(maths(sympy.Eq(x, a)) for a in across)], rows)
