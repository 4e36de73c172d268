"""The mean of a total, worked out as a textbook would. Every number is the solvers' own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import sympy

from chains._display.excerpt import WHOLE, Excerpt
from chains._display.summaries import assumed
from chains._display.typesetting import Typesetter, prose, relation, symbol
from chains._documents.blocks import Block, Equation, Heading, Line, Math, joined
from chains._documents.document import Document
from chains._documents.names import counted
from chains._documents.values import maths
from chains._model.symbols import symbol_names
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Ratio, Scalar, divide
from chains._totals.horizon import HorizonLaw
from chains._totals.law import Law
from chains._totals.reward import Observed

SOLVED, SOLVED_SYMBOLIC = 2000, 40
"""Beyond so many states, the values from each would cost far more than the answer."""
LONGEST_SYMBOLIC_MATRIX = 2500
"""In characters."""


def worked_solution(total: Law) -> Document:
    mean, what, rewriting = total.mean(), total.reward.phrase, _rewriting(total)
    total, preface = _reduced(total)
    page = _Page(total, mean, what)
    working = [*page.matrices(), *page.fundamental(), *page.equations()] if page.part.inner else []
    blocks = [Heading("The chain"), *rewriting, *preface, *page.game(), *working, *page.answer()]
    return Document(blocks, f"Worked solution: the mean {page.what}")


def _rewriting(total: Law) -> list[Block]:
    """Return the sentences that say how a horizon, a record or a final value became an ordinary total."""
    kinds = dict.fromkeys(term.kind for term in total.reward.factors if isinstance(term, Observed))
    sentences = [f"Each state also holds the {kind} value so far." for kind in kinds if kind != "final"]
    if isinstance(total, HorizonLaw):
        moves = counted(total.game.horizon, "move")
        sentences.insert(0, f"The game stops after {moves} at the latest, so each state also holds the moves made.")
    if kinds:
        values = " and ".join(kinds)
        sentences.append(f"The {values} value is charged by the move that brings the game to rest.")
    return [" ".join(sentences)] if sentences else []


def _reduced(total: Law) -> tuple[Law, list[Block]]:
    """Return the lumped total, if it can be shown whole and the original cannot."""

    def fits(total: Law) -> bool:
        table = total.model.table
        return (table.transient & table.reachable).sum() <= WHOLE

    lumped = None if fits(total) else total.model.quickly_lumped([] if total.cost is None else [total.cost], [])
    if lumped is None or not fits(smaller := Law(lumped, total.cost)):
        return total, []
    return smaller, [
        f"The game has {len(total.model.states):,} states. Merging those from which the rest of the game "
        f"looks the same leaves {len(lumped.states):,}, each named after its first member."
    ]


class _Page:
    """The page of a worked solution. For an infinite mean, its unknown is the chance of the traps that make it so."""

    def __init__(self, total: Law, mean: sympy.Expr, what: str) -> None:
        self.total, self.mean, self.chain, self.table = total, mean, total.model, total.model.table
        self.part, self.setter = Excerpt(total.model), Typesetter(symbol_names(self.table))
        self.names, self.steps = self.part.names, total.cost is None
        self.what = what
        self.runaway = (total.moments.runaway[1] | total.moments.runaway[-1]) & self.table.reachable
        self.endless = bool(self.runaway.any())
        self.solved = len(self.part.inner) <= (SOLVED_SYMBOLIC if self.table.symbolic else SOLVED)
        self.unknown = self.setter.letter("uvh" if self.endless else "ETm")
        self.gain = self.setter.letter("rgb" if self.endless else "cgb")

    def game(self) -> list[Block]:
        part, shares, lost = self.part, self.table.start, int((~self.table.reachable).sum())
        starts: list[Line] = [
            prose("{} with probability {}", self.names[i], self.setter.value(shares[i]))
            if len(shares) > 1
            else self.names[i]
            for i in part.starts
        ]
        if len(shares) > WHOLE:
            starts.append(counted(len(shares) - WHOLE, "other state"))
        traps = [i for i in part.exits if not self.table.ended[i]]
        sentences = [
            prose("The game starts in state {}.", joined(starts, last=", or in ")),
            *self._listed("transient state", part.rows, len(part.inner)),
            *self._listed("ending", [i for i in part.exits if i not in traps], len(part.endings)),
            *self._listed("trap state", traps, len(part.traps)),
        ]
        if traps:
            sentences.append("From a trap the game never ends.")
        if lost:
            sentences.append(f"We leave out {counted(lost, 'state')} that the game cannot reach.")
        if self.table.conditioned:
            sentences.append("All probabilities are conditional on the given ending.")
        if part.abridged:
            sentences.append("The working is abridged to the states named here; the answer takes in all.")
        return [*self.names.key(), joined(sentences, " ")]

    def _listed(self, noun: str, states: Sequence[int], count: int) -> list[Line]:
        named: list[Line] = [self.names[i] for i in states]
        if count > len(states):
            named.append(f"{count - len(states):,} more")
        subject = f"The {noun} is " if count == 1 else f"The {noun}s are "
        return [(subject, joined(named, last=" and "), ".")] if count else []

    def _by_row(
        self, corner: Line, columns: Sequence[Line], entries: Sequence[Sequence[Scalar]], wider: bool = False
    ) -> list[Block]:
        rows = [self.names[i] for i in self.part.rows]
        return self.setter.matrix(corner, rows, columns, entries, self.part.abridged, wider)

    def _block(self, name: str, columns: list[int], count: int) -> list[Block]:
        names = [self.names[j] for j in columns]
        return self._by_row(symbol(name), names, self.part.block(columns), len(columns) < count)

    def matrices(self) -> list[Block]:
        part = self.part
        exits = " or ".join(kind for kind, states in (("an ending", part.endings), ("a trap", part.traps)) if states)
        return [
            prose("The matrix $Q$ holds the probability of a step from one transient state (row) to another (column)."),
            *self._block("Q", part.rows, len(part.inner)),
            prose("The matrix $R$ holds the probability of a step from a transient state to {}.", exits),
            *self._block("R", part.exits, len(part.endings) + len(part.traps)),
        ]

    def fundamental(self) -> list[Block]:
        meaning = prose("Its entry $N_{ij}$ is the expected number of visits to $j$ in a game from $i$.")
        remark, tables = (None if self.part.abridged else self._inverse()) or self._visits()
        return [
            Heading("The fundamental matrix"),
            prose("The game is sure to leave the transient states, so the powers of $Q$ tend to 0, and"),
            Equation(r"N = I + Q + Q^2 + \cdots = (I - Q)^{-1}.", "N = I + Q + Q^2 + ... = (I - Q)^-1."),
            (meaning, remark),
            *tables,
        ]

    def _inverse(self) -> tuple[Line, list[Block]] | None:
        """Return the whole fundamental matrix, over one denominator if it holds symbols, or None if it is too long."""
        part, inverse = self.part, self.chain.analysis.played.inverse()
        order = [part.inner.index(i) for i in part.rows]
        entries, columns = [[inverse[i][j] for j in order] for i in order], [self.names[j] for j in part.rows]
        common: Scalar = 1
        for entry in (entry for row in entries for entry in row):
            if type(scaled := entry * common) is Ratio and not scaled.bottom.is_constant():
                common *= Ratio(scaled.bottom, scaled.bottom**0) * (1 if scaled.bottom.coeffs()[-1] > 0 else -1)
        if common == 1 or len(order) == 1:
            return "", self._by_row(symbol("N"), columns, entries)
        entries = [[entry * common for entry in row] for row in entries]
        if sum(len(maths(to_sympy(entry)).text) for row in entries for entry in row) > LONGEST_SYMBOLIC_MATRIX:
            return None
        d = self.setter.letter("dDL")
        return prose(f" The table gives ${d}N$, where"), [
            *relation([(symbol(d), [self.setter.value(common)])], end="."),
            *self._by_row(Math(f"{d}N", f"{d}N"), columns, entries),
        ]

    def _visits(self) -> tuple[Line, list[Block]]:
        remark = f" With {len(self.part.inner):,} rows it is too large to print."
        if not self.solved:
            return remark, []
        visits = [[value] for value in self.chain.analysis.played.visits()[self.part.rows]]
        return f"{remark} These are the expected visits from the start.", self._by_row("state", ["visits"], visits)

    def _meaning(self) -> Line:
        x, c = self.unknown, self.gain
        if self.endless:
            which = "" if self.steps else f" that charges {self.total.name} for ever"
            return prose(
                f"Let ${x}_i$ be the probability of falling from state $i$ into a trap{{}}, and ${c}_i$ that "
                "of doing so at the next step. Then",
                which,
            )
        charge = (
            f"The next step counts ${c}_i = 1$" if self.steps else f"Let ${c}_i$ be the mean charge of the next step"
        )
        traps = ", nor in a trap, where no move charges it" if self.part.traps else ""
        return prose(
            f"Let ${x}_i$ be the mean {{}} still to come from state $i$. {charge}. Nothing more comes at an "
            f"ending{traps}. So",
            self.what,
        )

    def _gain(self, state: int) -> Scalar:
        if self.endless:
            return sum(chance for j, chance in self.part.moves[state].items() if self.runaway[j])
        moves = np.arange(self.table.offsets[state], self.table.offsets[state + 1])
        amounts = self.total.moments.cost.of(moves).astype(object)
        return divide((self.table.weights[moves].astype(object) * amounts).sum(), self.table.totals.item(state))

    def _right_side(self, state: int) -> list[Math]:
        moves = self.part.moves[state]
        terms = [(moves[j], self.names.indexed(self.unknown, j)) for j in self.part.onward(state)]
        return self.setter.sum(self._gain(state), terms, len(terms) < self.table.transient[list(moves)].sum())

    def equations(self) -> list[Block]:
        x, c, rows = self.unknown, self.gain, self.part.rows
        blocks = [
            Heading("The first-step equations"),
            self._meaning(),
            *relation([(self.names.indexed(x, i), self._right_side(i)) for i in rows]),
            prose(
                ("and so on. " if self.part.abridged else "")
                + f"In matrix form ${x} = {c} + Q{x}$, whose only solution is ${x} = N{c}$."
            ),
        ]
        if not self.solved:
            return blocks
        values = self._values()
        entries = [[self._gain(i), values[i]] for i in rows]
        return [*blocks, *self._by_row(symbol("i"), [symbol(c, "i"), symbol(x, "i")], entries)]

    def _values(self) -> np.ndarray:
        if not self.endless:
            return self.total.moments.vector(1)
        equations = self.chain.analysis.played
        return equations.from_each(equations.side(self.runaway[equations.targets].astype(np.int64)))

    def _from_the_start(self, constant: Scalar) -> list[Math]:
        shares, transient = self.table.start, self.table.transient
        terms = [(shares[i], self.names.indexed(self.unknown, i)) for i in self.part.starts if transient[i]]
        return self.setter.sum(constant, terms, len(terms) < transient[list(shares)].sum())

    def answer(self) -> list[Block]:
        opening = self.total.moments.cost.opening
        if not self.part.inner:
            lead = "The game starts at an ending or in a trap, so there is nothing to solve. The mean {} is {}."
            blocks: list[Block] = [prose(lead, self.what, maths(self.mean))]
        elif self.endless:
            at_once = sum(share for i, share in self.table.start.items() if self.runaway[i])
            chance = to_sympy(self.chain.analysis.chance(self.runaway))
            blocks = [
                f"The probability that the game goes on{'' if self.steps else ' charging'} for ever is",
                *self.setter.result(self._from_the_start(at_once), chance),
                prose("This is positive, so the mean {} is {}.", self.what, maths(self.mean)),
            ]
        else:
            paid = prose("With the opening cost of {}, the", self.setter.value(opening)) if opening else "The"
            blocks = [(paid, f" mean {self.what} is"), *self.setter.result(self._from_the_start(opening), self.mean)]
        return [Heading("The answer"), *blocks, *assumed(self.chain), *self.setter.notes()]
