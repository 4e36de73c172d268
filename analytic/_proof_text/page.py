"""The order of the page: the game, the theorem, its idea, its proof, the checks, and the appendix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

import sympy

from analytic._checker.check import Derivation
from analytic._checker.steps import Unchecked
from analytic._formula.formula import Formula
from analytic._proof_text.answer import the_answer
from analytic._proof_text.ending import why_it_ends
from analytic._proof_text.equations import EquationsText
from analytic._proof_text.idea import idea_of
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.parts import split_total
from analytic._proof_text.picture import picture_of
from analytic._proof_text.samples import confirm
from analytic._proof_text.stages import by_stages
from analytic._proof_text.stationary import by_stationary_law
from analytic._proof_text.theorem import in_figures, in_parts
from analytic._quantity.domain import Domain, Point
from chains import ChainError, Document, Question
from chains._api.access import phrase_of, sympy_rules_of
from chains._display.rules import describe_rules, point
from chains._documents.blocks import Block, Heading, Line, Math, Statement, Strong, TextTable
from chains._documents.conventions import explained
from chains._documents.plain import line_text
from chains._documents.shorthand import shorthand
from chains._documents.values import equation, maths, prose
from chains._documents.width import set_width
from chains._expressions.evaluate import value_at
from chains._numbers.convert import to_scalar
from chains._rules.view import SympyRules

LONGEST_CELL = 50
ACROSS = 65
"""In letters. A table that is no wider runs across the page."""
_TRUST = (
    "The program analytic-chains checked the theorem for all the values in its statement: identities by exact "
    "cancellation, and side conditions with the Z3 theorem prover. Where the text cites a standard result, the program "
    "checked the conclusion by substitution, telescoping or induction."
)
_LEAN = (
    " The theorem was also exported to Lean, whose kernel accepted it from the standard axioms alone, with real "
    "parameters taken as rationals. That check relies on nothing above."
)


def write_up(
    question: Question,
    derivation: Derivation,
    formula: Formula,
    short_form: Formula | None,
    solves: Mapping[Point, sympy.Expr],
    *,
    strategies: Sequence[str] = (),
    short: bool = False,
    by_lean: bool = False,
) -> Document:
    """Return the page of a proof. The `short` form leaves out the routine parts."""
    notation = Notation([derivation], sympy_rules_of(question.rules), short, _samples(formula._domain, solves))
    with shorthand(notation.shorthand.in_full):
        argument = None
        with suppress(Unchecked, ChainError):  # a short cut may meet something that the checker cannot reason about
            argument = by_stages(derivation, notation) or by_stationary_law(derivation, notation)
        argument = argument or _in_general(derivation, notation, strategies)
    blocks = opening(question, formula, notation, argument.idea, derivation, argument.endless)
    blocks += argument.blocks
    if short_form is not None:
        blocks += [
            (
                Strong("Remark."),
                " The formula of the theorem also equals the following, in every case in which the game was "
                "solved exactly. That is verified, but not proved here.",
            ),
            equation(short_form._everywhere(), end="."),
        ]
    if not short:
        blocks += [Heading("Checks"), *_table(formula.expr, formula._domain, solves)]
        blocks += [f"{formula._caveat} The proof covers them all the same."] if formula._caveat else []
        blocks += [(_TRUST, _LEAN if by_lean else ""), *notation.appendix]
    return Document(explained(blocks), title_of(question))


def _in_general(derivation: Derivation, notation: Notation, strategies: Sequence[str]) -> Argument:
    equations = EquationsText(derivation, notation)
    blocks = [Heading("Why the game ends"), *why_it_ends(derivation, notation), *equations.blocks()]
    blocks += [*the_answer(equations), *split_total(derivation, notation)]
    return Argument(idea_of(derivation, notation, strategies), blocks)


def _samples(domain: Domain, points: Iterable[Point]) -> list[dict[sympy.Symbol, sympy.Expr]]:
    reals = {sympy.Symbol(name): value for name, value in domain.typical_reals.items()} if domain.reals else {}
    scalars = {x.name: to_scalar(value) for x, value in reals.items()}
    admitted = (point for point in points if domain.admits(point, scalars))
    return [{**dict(zip(domain.integers, map(sympy.Integer, point), strict=True)), **reals} for point in admitted]


def title_of(question: Question) -> str:
    """Return the puzzle's own title, or else what is asked."""
    asked = line_text(phrase_of(question)).replace("==", "=").replace("*", "")
    return question.rules.title or asked[:1].upper() + asked[1:]


def opening(
    question: Question,
    formula: Formula,
    notation: Notation,
    idea: Line,
    drawn: Derivation | None = None,
    endless: SympyRules | None = None,
) -> list[Block]:
    """Return the blocks for the game and its picture, the theorem, its idea and size, and the letter for a ratio."""
    game, letters = endless or notation.game, notation.shorthand
    if legend := letters.legend(game):
        game = SympyRules(game.inert, game.words, (legend, *map(letters.in_line, game.notes)))
    with shorthand(letters.in_letters):
        return [
            *describe_rules(game, question.rules.description, [question.cost or ""], letters.flag, endless is not None),
            *(picture_of(drawn, game, notation) if drawn else ()),
            *_theorem(question, formula, notation),
            (Strong("Idea."), " ", idea),
            *in_figures(question, formula),
            *_ratio(notation),
        ]


def _ratio(notation: Notation) -> Iterator[Block]:
    if ratio := notation.shorthand.ratio:
        may_vanish = not notation.space.parameters.implies(sympy.Ne(ratio[1], 0))
        zero = (", and take ", Math("0^0 = 1", "0^0 = 1")) if may_vanish else ()
        yield prose("In the proof we write {}{}.", sympy.Eq(*ratio, evaluate=False), zero)


def _theorem(question: Question, formula: Formula, notation: Notation) -> Iterator[Block]:
    scope: Line = ("For ", formula._domain.phrase()) if formula.parameters else "In this game"
    confirm(notation.space.parameters, formula.expr, notation.stated(formula.expr))
    stated = in_parts(notation.stated(formula.expr), notation)
    yield Statement([prose("{}, {} is", scope, phrase_of(question)), *stated])
    if formula._domain.remark:
        yield formula._domain.remark


def _table(formula: sympy.Expr, domain: Domain, solves: Mapping[Point, sympy.Expr]) -> list[Block]:
    rows: list[list[Line]] = []
    for place, exact in solves.items():
        cells = [maths(value_at(formula, domain.values(place))), maths(exact)]
        if len(cells[0].text) <= LONGEST_CELL:
            rows.append([point(map(sympy.Integer, place)), *cells] if place else [*cells])
    if not rows:
        return []
    header: list[Line] = [*([point(domain.integers)] if domain.integers else []), "the formula", "solved directly"]
    widths = (max(set_width(cell.latex) for cell in row if isinstance(cell, Math)) + 2 for row in rows)
    if sum(widths) <= ACROSS and domain.integers:
        header, *rows = map(list, zip(header, *rows, strict=True))
    where = " in small cases" if domain.integers else ""
    return [f"The formula agrees with an exact solution of the game{where}:", TextTable(header, rows)]
