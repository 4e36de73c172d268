"""One first-step equation for each of a few states, solved by way of a state that lies on every loop."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from analytic._certificates.views import SympyFacts
from analytic._proof_text.notation import Argument
from analytic._proof_text.picture import drawn
from analytic._proof_text.samples import Piece, Written
from analytic._proof_text.sheet import Sheet
from analytic._proof_text.simplify import in_factors, unsigned, with_positive_factors
from analytic._proof_text.unevaluated import gathered, minus, over, plus, times, written
from chains._documents.blocks import Block, Line, Math, Strong, TextTable, joined
from chains._documents.escape import latex_name
from chains._documents.plain import line_text
from chains._documents.values import maths, prose

MOST_STATES, MOST_SOLVED, MOST_LISTED = 40, 8, 40
_ANY_STATE = Math("s", "s")
_ENDS = "There are finitely many states, and an end can be reached from each, so the game ends with probability 1{}. "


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
    typical: Math = _ANY_STATE
    """What any one state is called."""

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
        shown = self.at(self.names[state])
        return Written(shown.latex, shown.text, value=lambda sample: sample.of(self.values[state]))

    def at(self, name: Math) -> Math:
        latex, text = (form if name.text.startswith("(") else f"({form})" for form in (name.latex, name.text))
        return Math(latex_name(self.letter) + re.sub(r"^\\left|\\right(?=\)$)", "", latex), self.letter + text)

    def mean(self, chances: Mapping[Hashable, Piece]) -> list[Written]:
        """Return the terms of the mean value under these chances. The value of an end is put in."""
        nexts = {to: self.unknown(to) if self.moves[to] else self.values[to] for to in chances}
        return [times(chances[to], value) for to, value in nexts.items() if value != 0]

    def factored(self, value: sympy.Expr) -> sympy.Expr:
        return unsigned(with_positive_factors(self.facts, in_factors(self.facts, sympy.factor(value), None)))

    def gathered(self, terms: Sequence[sympy.Expr]) -> Written:
        return gathered(terms, self.factored)

    def through(self, hub: Hashable, value: sympy.Expr, slope: sympy.Expr) -> Written:
        """Return a value as a constant plus this multiple of the hub's unknown."""
        level, slope = (self.factored(part) for part in (value - slope * self.values[hub], slope))
        return plus([level, times(slope, self.unknown(hub)) if slope != 0 else slope])

    def worked(self, state: Hashable) -> Written:
        """Return the right side of a state's equation with the other values put in, solved for a move that stays."""
        onward = {to: self.factored(self.values[to]) for to in self.moves[state] if to != state}
        total = plus(
            [self.gains[state], *(times(self.moves[state][to], value) for to, value in onward.items() if value != 0)]
        )
        stay = self.moves[state].get(state)
        return total if stay is None else over(total, plus([sympy.S.One, minus(stay)]))

    def equation(self, state: Hashable) -> tuple[Written, Written]:
        return self.unknown(state), plus([self.gains[state], *self.mean(self.moves[state])])


def solved(
    system: System, asked: Line, answer: sympy.Expr | None, sheet: Sheet, is_first: bool = True, remark: Line = ()
) -> Argument:
    """Return the derivation of the unknowns, and of the `answer` at the start if one is given."""
    start, playing = next(iter(system.moves)), [state for state, moves in system.moves.items() if moves]
    early = system.in_order(playing, with_stays=True) if len(playing) <= MOST_STATES else []
    is_split = (
        answer is not None and start in early and len(early) > 2 and all(gain == 0 for gain in system.gains.values())
    )
    core = [state for state in playing if state not in early or not is_split]
    hub = _hub(system, core)
    opening = prose(
        "{}Let {} be {}, from the state {}. {}",
        *(
            _ENDS.format(
                ", and its length has a finite mean and variance" * any(gain != 0 for gain in system.gains.values())
            )
            * is_first,
            system.at(system.typical),
            asked,
            system.typical,
            (remark, " ") if remark and not line_text(remark).endswith(" ") else remark,
        ),
    )
    idea: Line = "We use first-step analysis: conditioning on the next move gives one linear equation for each state."
    if hub is not None:
        idea = (
            idea,
            prose(
                " We write the answers from the other states in terms of that from {}, which leaves one equation to "
                "solve.",
                system.names[hub],
            ),
        )
    if not is_split:
        blocks: list[Block] = [opening]
        if core:
            blocks = [(opening, "Conditioning on the next move gives"), *equations(system, core, hub, sheet, answer)]
        if answer is not None and hub != start:
            working = [system.worked(start)] * (len(core) > 1)
            fractions = [term for term in sympy.Add.make_args(answer) if not sympy.denom(term).is_number]
            is_split_up = bool(working and fractions[1:])
            blocks += [
                prose("The game starts at {}, and its equation gives the answer:", system.names[start]),
                sheet.display(system.unknown(start), *working, answer, end="," if is_split_up else "."),
                *["as we see on putting each side over one denominator."] * is_split_up,
            ]
        return Argument(
            idea, blocks, pictures=[*filter(None, [drawn(system.moves, system.names, "The chain.", start=start)])]
        )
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


def equations(
    system: System, states: Sequence[Hashable], hub: Hashable | None, sheet: Sheet, answer: sympy.Expr | None = None
) -> Iterator[Block]:
    """Yield the equations of these states, and their solution. That of the start is left for any `answer` to give."""
    start = next(iter(system.moves)) if answer is not None else None
    solution = [
        sheet.inline(system.unknown(state), system.factored(system.values[state]))
        for state in states[:MOST_LISTED]
        if state not in (hub, start)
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
        how = "Working backward" if len(system.in_order(states)) == len(states) else "Solving these equations"
        if solution:
            yield prose(f"{how if states[1:] else 'Solving this'}, we get {{}}.", joined(solution[::-1], last=" and "))
        return
    centre, slopes = system.unknown(hub), _slopes(system, states, hub)
    reached = [hub]
    for state in reached:
        reached += [to for to in system.moves[state] if to in slopes and to not in reached]
    others = [state for state in slopes if state != hub and (state in reached or answer is None)]
    if any(to in others for state in others for to in system.moves[state]):
        yield prose("Working backward, each unknown can be written in terms of {}:", centre)
        yield sheet.system(*((system.unknown(s), system.through(hub, system.values[s], slopes[s])) for s in others))
    slope = sum(chance * slopes.get(to, 0) for to, chance in system.moves[hub].items())
    alone = sheet.inline(centre, system.through(hub, system.values[hub], slope))
    yield prose("Substituting in the equation for {} gives {}, so", centre, alone)
    yield sheet.display(centre, answer if hub == start else system.factored(system.values[hub]))
    if answer is not None and hub != start and solution:
        yield prose("The other equations now give {}.", joined(solution[::-1], last=" and "))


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
