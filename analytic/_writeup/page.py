"""The order of the page: the game, the theorem, why it ends, the solution, the answer, a table, and the trust."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy

from analytic._checker.check import Checked
from analytic._writeup.answer import the_answer
from analytic._writeup.equations import Equations
from analytic._writeup.notation import Notation
from chains._display.rules import describe_rules
from chains._notation.evaluate import value_at
from chains._text.document import Block, Document, Heading, Line, Strong, Table, joined
from chains._text.values import equation, maths

if TYPE_CHECKING:
    from analytic._proof import Proof

LONGEST_CELL = 70


def write_up(proof: Proof) -> Document:
    checked = proof._checked
    rules, notation = checked.solution.question.rules, Notation(checked)
    equations = Equations(checked, notation)
    blocks = [
        Heading("The game"),
        *describe_rules(rules),
        *_theorem(proof),
        *_ending(checked),
        *equations.blocks(),
        *the_answer(checked, notation, equations.answer()),
        *_table(proof),
        Heading("What was checked, and how"),
        "Each identity above was checked by exact cancellation, case by case where it holds a floor or a condition. "
        "The side conditions were decided by machine, by the z3 solver, for all admitted values: that the invariant "
        "holds and bounds the state, that no probability is negative, that the rank falls, that the cases are "
        "exhaustive, and that no denominator vanishes and no argument leaves its function's range. "
        "The table is a cross-check, and no part of the proof.",
    ]
    return Document(blocks, rules.title or "A proof")


def _theorem(proof: Proof) -> list[Block]:
    checked, formula = proof._checked, proof.formula
    scope: Line = ("For ", formula._domain.phrase(), ", ") if formula.parameters else "In this game, "
    blocks: list[Block] = [
        Heading("Theorem"),
        (scope, checked.solution.question._phrase(), " is"),
        equation(checked.formula, end="."),
    ]
    if (short := proof.short_form) is not None:
        blocks += [
            ("A shorter form is ", Strong("verified"), " on exact solves, but is not proved here:"),
            equation(short.expr, end="."),
        ]
    return blocks


def _ending(checked: Checked) -> list[Block]:
    certificate, arena = checked.certificate, checked.solution.arena
    bounds = [maths((low <= x) & (x <= high)) for x, (low, high) in (certificate.bounds or {}).items()]
    return [
        Heading("Why the game ends"),
        "The start satisfies the invariant",
        equation(arena.invariant, end=","),
        (
            "and every move preserves it. While the game is in play, then, ",
            joined(bounds, last=" and "),
            ", so there are finitely many such states. In each of them the probabilities are not negative and sum "
            "to 1, and some move of positive probability either ends the game or lowers the rank ",
            maths(certificate.rank),
            ". The rank cannot fall for ever, so the end can be reached from every state. Hence the game ends with "
            "probability 1, and the matrix ",
            maths(sympy.Symbol("I") - sympy.Symbol("Q")),
            " is invertible, where ",
            maths(sympy.Symbol("Q")),
            " holds the moves between states in play. The equations below therefore have exactly one solution, "
            "and it is enough to exhibit one.",
        ),
    ]


def _table(proof: Proof) -> list[Block]:
    domain, rows = proof.formula._domain, []
    for point, exact in proof._table.items():
        cells = [maths(value_at(proof._checked.formula, domain.values(point))), maths(exact)]
        if len(cells[0].text) <= LONGEST_CELL:
            rows.append([*map(str, point), *cells])
    if not domain.integers or not rows:
        return []
    return [
        Heading("Against exact solves"),
        Table([*map(maths, domain.integers), "the formula", "the exact solve"], rows),
    ]
