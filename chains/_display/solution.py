"""The mean of a total, worked out as a textbook would. Every number is the solvers' own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import sympy

from chains._display.summaries import assumed
from chains._display.working import Symbols, Tables, answer, relation, sum_of, symbol
from chains._exact.convert import to_sympy
from chains._exact.ratio import Scalar, divide
from chains._model.smaller import quickly_lumped
from chains._text.document import Block, Document, Equation, Heading, Line, Math, joined
from chains._text.names import counted
from chains._text.values import maths

if TYPE_CHECKING:
    from chains._total import Total

WHOLE, CORNER = 10, 6
"""Up to so many transient states everything is shown; beyond, so many rows and columns."""
SOLVED, SOLVED_SYMBOLIC = 2000, 40
"""Beyond so many, the values from each state would cost far more than the answer."""
Q, R, N = map(symbol, "QRN")


def worked_solution(total: Total) -> Document:
    steps, mean = total._name is None, total.mean()
    title = "Worked solution: the mean " + ("number of steps" if steps else f"total of {total.name}")
    preface: list[Block] = []
    size = len(total.chain.states)
    if _played(total) > WHOLE and (lumped := quickly_lumped(total.chain, [] if steps else [total.name], [])):
        smaller = lumped._total(total._name)
        if _played(smaller) <= WHOLE:
            preface.append(
                f"The game has {size:,} states. Merging those from which the rest of the game looks the same "
                f"leaves {len(lumped.states):,} and does not change the answer. Each is named after its first member."
            )
            total = smaller
    page = _Page(total, mean)
    working = [*page.matrices(), *page.fundamental(), *page.equations()] if page.inner else []
    return Document([Heading("The chain"), *preface, *page.game(), *working, *page.answer()], title)


def _played(total: Total) -> int:
    table = total.chain._table
    return int((table.transient & table.reachable).sum())


class _Page:
    """If the mean is infinite, the unknown is instead the probability of the traps that make it so."""

    def __init__(self, total: Total, mean: sympy.Expr) -> None:
        self.total, self.mean, self.chain = total, mean, total.chain
        self.table = table = total.chain._table
        self.inner = np.flatnonzero(table.transient & table.reachable).tolist()
        self.endings = np.flatnonzero(table.ended & table.reachable).tolist()
        self.traps = np.flatnonzero(table.trapped & table.reachable).tolist()
        self.runaway = (total._moments.runaway[1] | total._moments.runaway[-1]) & table.reachable
        self.abridged = len(self.inner) > WHOLE
        first = [i for i in list(table.start)[:CORNER] if table.transient[i]] * self.abridged
        self.rows = list(dict.fromkeys([*first, *self.inner[:WHOLE]]))[: CORNER if self.abridged else WHOLE]
        self.exits = [*self.endings[: WHOLE - min(len(self.traps), 3)], *self.traps[:WHOLE]][:WHOLE]
        self.moves = {i: self._chances(i) for i in self.rows}
        self.starts = list(table.start)[:WHOLE]
        onward = [j for i in self.rows for j in self._onward(i)]
        self.names = Symbols(self.chain.states, [*self.rows, *self.exits, *self.starts, *onward])
        self.tables = Tables()
        self.solved = len(self.inner) <= (SOLVED_SYMBOLIC if table.symbolic else SOLVED)
        self.unknown, self.gain = ("E", "c") if mean.is_finite is not False else ("u", "r")

    def _chances(self, state: int) -> dict[int, Scalar]:
        chances: dict[int, Scalar] = {}
        for target, chance, _ in self.table.merged_moves(state):
            chances[target] = chances.get(target, 0) + chance
        return chances

    def _onward(self, state: int) -> list[int]:
        targets = sorted(j for j in self.moves[state] if self.table.transient[j])
        return targets[: CORNER if self.abridged else WHOLE]

    def _gain(self, state: int) -> Scalar:
        if self.unknown == "u":
            return sum(chance for j, chance in self.moves[state].items() if self.runaway[j])
        moves = np.arange(self.table.offsets[state], self.table.offsets[state + 1])
        pairs = zip(self.table.weights[moves].tolist(), self.total._moments.cost.of(moves).tolist(), strict=True)
        return divide(sum(weight * amount for weight, amount in pairs), self.table.totals.item(state))

    def _some(self, states: Sequence[int], one: str, many: str) -> Line:
        named = [self.names[i] for i in states[: 2 * WHOLE] if i in self.names][:WHOLE]
        if not named:
            return f"{len(states):,} further {one if len(states) == 1 else many}. " if states else ""
        more = [f"{len(states) - len(named):,} more"] * (len(states) > len(named))
        return (
            f"The {one} is " if len(states) == 1 else f"The {many} are ",
            joined([*named, *more], last=" and "),
            ". ",
        )

    def game(self) -> list[Block]:
        table, shares = self.table, self.table.start
        starts: list[Line] = [
            (self.names[i], *((" with probability ", maths(to_sympy(shares[i]))) * (len(shares) > 1)))
            for i in self.starts
        ]
        starts += [counted(len(shares) - WHOLE, "other state")] * (len(shares) > WHOLE)
        lost = int((~table.reachable).sum())
        text = (
            ("The game starts in ", joined(starts, last=" or in "), ". "),
            self._some(self.inner, "transient state", "transient states"),
            self._some(self.endings, "ending", "endings"),
            self._some(
                self.traps,
                "trap state, from which no ending can be reached,",
                "trap states, from which no ending can be reached,",
            ),
            f"We leave out {counted(lost, 'state')} that the game cannot reach. " * bool(lost),
            "All probabilities are conditional on the given ending. " * table.conditioned,
            f"This page is abridged to {len(self.rows)} transient states; the answer takes in all of them."
            * self.abridged,
        )
        return [*self.names.key(), text]

    def _matrix(self, name: Math, columns: list[int], entries: list[list[Scalar]], wider: bool) -> list[Block]:
        rows = [self.names[i] for i in self.rows]
        return self.tables.matrix(name, rows, [self.names[j] for j in columns], entries, self.abridged, wider)

    def matrices(self) -> list[Block]:
        def block(name: Math, columns: list[int], wider: bool) -> list[Block]:
            return self._matrix(name, columns, [[self.moves[i].get(j, 0) for j in columns] for i in self.rows], wider)

        exits = "an ending or a trap" if self.traps and self.endings else "a trap" if self.traps else "an ending"
        return [
            (
                "The matrix ",
                Q,
                " holds the probability of a step from one transient state (the row) to another (the column).",
            ),
            *block(Q, self.rows, self.abridged),
            ("The matrix ", R, f" holds the probability of a step from a transient state to {exits}."),
            *block(R, self.exits, len(self.exits) < len(self.endings) + len(self.traps)),
        ]

    def fundamental(self) -> list[Block]:
        blocks: list[Block] = [
            Heading("The fundamental matrix"),
            ("The game is sure to leave the transient states, so the powers of ", Q, " tend to 0, and"),
            Equation(r"N = I + Q + Q^2 + \cdots = (I - Q)^{-1}.", "N = I + Q + Q^2 + ... = (I - Q)^-1."),
            (
                "Its entry ",
                Math("N_{ij}", "N[i, j]"),
                " is the expected number of visits to ",
                symbol("j"),
                " in a game that starts in ",
                symbol("i"),
                ".",
            ),
        ]
        equations = self.chain._analysis.played
        if not self.abridged:
            return [*blocks, *self._matrix(N, self.rows, equations.inverse(), False)]
        blocks[-1] = (blocks[-1], f" With {len(self.inner):,} rows it is too large to print.")  # type: ignore[assignment]
        if not self.solved:
            return blocks
        visits = [equations.visits()[self.rows].tolist()]
        columns = [self.names[j] for j in self.rows]
        return [
            *blocks,
            "From the start, the expected visits are:",
            *self.tables.matrix("state", ["visits"], columns, visits, False, True),
        ]

    def _meaning(self) -> Line:
        unknown, gain, state = symbol(self.unknown, "i"), symbol(self.gain, "i"), symbol("i")
        if self.unknown == "u":
            which = "" if self.total._name is None else f" that charges {self.total.name} for ever"
            return (
                ("Let ", unknown, f" be the probability of falling into a trap{which}, from state ", state),
                (", and ", gain, " the probability of doing so at the next step. The first step gives"),
            )
        if self.total._name is None:
            return (
                ("Let ", unknown, " be the mean number of steps that remain from state ", state, ". The next "),
                ("step counts ", Math("c_i = 1", "c[i] = 1"), ", and nothing remains at an ending. So"),
            )
        rest = "an ending, or in a trap, since none charges it" if self.traps else "an ending"
        return (
            ("Let ", unknown, f" be the mean total of {self.total.name} that remains from state ", state),
            (", and ", gain, f" the mean charge of the next step. Nothing remains at {rest}. So"),
        )

    def equations(self) -> list[Block]:
        x, c = self.unknown, self.gain
        gains = [self._gain(i) for i in self.rows]
        blocks: list[Block] = [Heading("The first-step equations"), self._meaning()]
        lines = []
        for i, gain in zip(self.rows, gains, strict=True):
            terms = [(self.moves[i][j], self.names.indexed(x, j)) for j in self._onward(i)]
            more = len(terms) < sum(self.table.transient[j] for j in self.moves[i])
            lines.append((self.names.indexed(x, i), sum_of(self.tables, gain, terms, more)))
        blocks += relation(lines)
        blocks.append((
            "and so on. " * self.abridged,
            ("In matrix form ", Math(f"{x} = {c} + Q{x}", f"{x} = {c} + Q {x}"), ", whose only solution is "),
            (Math(f"{x} = N{c}", f"{x} = N {c}"), ":" if self.solved else "."),
        ))  # fmt: skip
        if self.solved:
            values = self._values()
            entries = [[gain, values[i]] for i, gain in zip(self.rows, gains, strict=True)]
            rows, columns = [self.names[i] for i in self.rows], [symbol(c, "i"), symbol(x, "i")]
            blocks += self.tables.matrix(symbol("i"), rows, columns, entries, self.abridged, False)
        return blocks

    def _values(self) -> np.ndarray:
        if self.unknown == "E":
            return self.total._moments.vector(1)
        equations = self.chain._analysis.played
        return equations.from_each(equations.side(self.runaway[equations.targets].astype(np.int64)))

    def answer(self) -> list[Block]:
        table, endless = self.table, self.unknown == "u"
        opening = 0 if endless else self.total._moments.cost.opening
        at_once = sum(share for i, share in table.start.items() if self.runaway[i])
        terms = [(table.start[i], self.names.indexed(self.unknown, i)) for i in self.starts if table.transient[i]]
        more = len(terms) < sum(table.transient[i] for i in table.start)
        left = sum_of(self.tables, opening + at_once, terms, more) if terms or more else []
        what = "number of steps" if self.total._name is None else f"total of {self.total.name}"
        lead = "" if self.inner else "The game starts at an ending or in a trap, so there is nothing to solve. "
        if endless:
            chance = to_sympy(self.chain._analysis.chance(self.runaway))
            blocks = [
                lead
                + "The probability that the game goes on"
                + " charging" * (self.total._name is not None)
                + " for ever is",
                *answer(left, chance),
                (f"This is positive, so the mean {what} is ", maths(self.mean), "."),
            ]
        else:
            paid = ("With the opening cost of ", maths(to_sympy(opening)), ", the") if opening else "The"
            blocks = [(lead, paid, f" mean {what} is"), *answer(left, self.mean)]
        return [Heading("The answer"), *blocks, *assumed(self.chain), *self.tables.notes()]
