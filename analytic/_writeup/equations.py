"""The equations, their solution, and the algebra that checks it."""

from collections.abc import Iterator

import sympy

from analytic._checker.check import Checked
from analytic._checker.equations import Flow, Solved, Unknown, answer_from, gain
from analytic._writeup.notation import SHOWN_CASES, Notation, algebra, bracketed, plus, product, summed
from chains._display.rules import point
from chains._rules.schema import Move
from chains._text.document import Block, Heading, Items, Line, Math, joined
from chains._text.formulas import formula_text
from chains._text.values import equation, maths

SHOWN_MOVES = 12


class Equations:
    def __init__(self, checked: Checked, notation: Notation) -> None:
        self.solution, self.notation, self.game = checked.solution, notation, notation.game
        self.question, self.arena = self.solution.question, self.solution.arena
        self.parts: list[Solved | Flow] = [*self.solution.values, *filter(None, [self.solution.flow])]
        letters = {0: "uwU", 1: "hgE"}
        self.names = [notation.function(letters.get(part.unknown.order, "gwM")) for part in self.parts]
        self.quantity = "steps" if self.question.cost is None else self.question.cost

    def answer(self) -> sympy.Expr:
        """In terms of the unknowns at the start."""
        return answer_from(self.question, [name(*self.game.start.values()) for name in self.names])

    def blocks(self) -> Iterator[Block]:
        for number, part in enumerate(self.parts):
            yield from self._value(number, part) if isinstance(part, Solved) else self._flow(number, part)

    def _meaning(self, unknown: Unknown) -> Line:
        if not unknown.order:
            return "the probability that the game ends with ", maths(unknown.event)
        power = {1: "", 2: "square of the "}.get(unknown.order, f"power {unknown.order} of the ")
        text = f"the expected {power}number of {self.quantity} still to come"
        return (
            text
            if unknown.event == sympy.true
            else (text, ", counted as 0 unless the game ends with ", maths(unknown.event))
        )

    def _value(self, number: int, solved: Solved) -> Iterator[Block]:
        name, unknown = self.names[number], solved.unknown
        here = name(*self.game.variables)
        title = ("The probability", "The mean", "The second moment", "A higher moment")[min(unknown.order, 3)]
        yield Heading(f"{title}, by the first step")
        at_the_end: Line = " is 0" if unknown.order else (" is 1 if ", maths(unknown.event), " and 0 otherwise")
        yield (
            ("Let ", maths(here), " be ", self._meaning(unknown), ", from the state ", self.notation.state, ". "),
            ("Once the game has ended, ", maths(here), at_the_end, ". Until then, conditioning on the next move gives"),
        )
        earlier = [other(*self.game.variables) for other in self.names[:number]]
        terms = [self._term(move, gain(self.question, unknown, earlier, move), here) for move in self.game.moves]
        yield summed(here, terms, ".")
        yield "We claim that the solution is"
        yield equation(here, self.notation.neat(solved.formula), end=".")
        boundary = (
            "It has the right value where the game has ended."
            if solved.function == solved.formula
            else "This is for the states in play."
        )
        yield boundary
        yield from algebra(solved.cases)

    def _term(self, move: Move, added: sympy.Expr, here: sympy.Expr) -> Math:
        after = plus([maths(part) for part in (added, here.xreplace(move.to)) if part != 0])
        term = product(move.probability, bracketed(after) if added != 0 else after)
        if move.when != sympy.true:
            condition = maths(move.when)
            term = Math(rf"\left[{condition.latex}\right] {term.latex}", f"[{condition.text}] * {term.text}")
        for index, low, high in reversed(move.ranges):
            i, a, b = map(maths, (index, low, high))
            term = Math(
                rf"\sum_{{{i.latex}={a.latex}}}^{{{b.latex}}} {term.latex}",
                f"sum({term.text}, {i.text}, {a.text}, {b.text})",
            )
        return term

    def _flow(self, number: int, flow: Flow) -> Iterator[Block]:
        row, x = flow.row, maths(flow.row.index)
        visits, reward = self.notation.function("vwV")(row.index), self.notation.function("rcR")(row.index)
        fixed = [maths(sympy.Eq(variable, value)) for variable, value in row.others.items()]
        yield Heading("Where the game spends its time")
        yield (
            ("The states in play are ", maths((row.low <= row.index) & (row.index <= row.high))),
            ((", with ", joined(fixed, last=" and ")) if fixed else (), ". Let ", maths(visits)),
            (" be the expected number of visits to ", x, ". A visit is either the start of the game, at "),
            (maths(sympy.Eq(row.index, self.game.start[row.index])), ", or an arrival, so ", maths(visits)),
            " is the one function that balances what flows into each state. We claim that it is",
        )
        yield equation(visits, self.notation.neat(flow.visits), end=".")
        if not flow.visits.has(row.index):
            yield "That is, the game spreads itself evenly: every state is visited equally often, so the start's row of the fundamental matrix is flat."
        yield (
            "A move can arrive at ",
            x,
            " only from these states, and only if they are in play and the move applies:",
        )
        yield Items([self._arrival(flow, move, sources) for move, sources in flow.arrivals[:SHOWN_MOVES]])
        yield from self._balance(flow)
        yield Heading("Adding up the visits")
        weight = self.notation.neat(flow.reward)
        yield (
            "Let ",
            maths(self.names[number](*self.game.variables)),
            " be ",
            self._meaning(flow.unknown),
            ". A visit to ",
            x,
            " adds to it, on average,",
        )
        yield equation(reward, weight, end=".")
        if not (each := self.notation.neat(flow.visits * flow.reward)).has(row.index):
            yield ("So every state holds the same share, ", maths(sympy.Eq(visits * reward, each, evaluate=False)), ".")
        yield "Summing over the states, when the game starts in play,"
        total = sympy.Sum(visits * reward, (row.index, row.low, row.high))
        yield equation(self.names[number](*self.game.start.values()), total, end=".")

    def _arrival(self, flow: Flow, move: Move, sources: tuple[sympy.Expr, ...]) -> Line:
        target = move.to[flow.row.index].xreplace(flow.row.others)
        if not sources:
            return "the move to ", point(move.to.values()), " never arrives at a state in play"
        return "the move to ", maths(target), " comes from ", joined([*map(maths, sources)], last=" or ")

    def _balance(self, flow: Flow) -> Iterator[Block]:
        if not flow.visits.is_number:
            yield "The balance says that the visits equal the start, if it is here, plus each source's visits times the probability of its move."
            yield from algebra(flow.cases)
            return
        # With constant visits the cases differ only in which sources exist, and few sums occur.
        sums = dict.fromkeys((c.sides[1], *sorted(filter(None, c.sides[2:]), key=formula_text)) for c in flow.cases)
        yield (
            f"Which of them exist depends on where the state lies, and the solver finds {len(flow.cases)} cases. "
            "In every one, the start and the arrivals make up exactly the visits claimed:"
        )
        lines = [
            (
                "at the start, " if start else "elsewhere, ",
                maths(flow.visits),
                " = ",
                plus([maths(t) for t in (start, *inflow) if t != 0]),
            )
            for start, *inflow in sums
        ]
        yield Items(lines[: 2 * SHOWN_CASES])
