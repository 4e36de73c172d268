"""The order of the page: the game, the theorem, its idea, its proof, the checks, and the appendix."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count

import sympy
from sympy.polys.polyerrors import BasePolynomialError

from analytic._certificates.views import tree_of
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
from analytic._proof_text.remarks import checks, in_figures
from analytic._proof_text.short_cuts.few_states import by_few_states
from analytic._proof_text.short_cuts.fixed_time import by_mean_recurrence, by_record, by_walk
from analytic._proof_text.short_cuts.restarts import by_restarts
from analytic._proof_text.short_cuts.stages import by_stages
from analytic._proof_text.short_cuts.stationary import by_stationary_law
from analytic._proof_text.short_cuts.survival import by_one_path, by_survival
from analytic._quantity.domain import Domain, Point
from chains import ChainError, Document, Question
from chains._api.access import phrase_of, sympy_rules_of
from chains._display.rules import describe_rules
from chains._documents.blocks import Block, Demonstration, Heading, Line, Math, Statement, Strong
from chains._documents.conventions import explained
from chains._documents.plain import line_text
from chains._documents.shorthand import shorthand
from chains._documents.values import maths, prose
from chains._numbers.convert import to_scalar
from chains._rules.symbolic import SymbolicRules
from chains._rules.view import SympyRules

SHORT_CUTS = (
    by_stages,
    by_stationary_law,
    by_restarts,
    by_survival,
    by_one_path,
    by_mean_recurrence,
    by_record,
    by_walk,
    by_few_states,
)
"""The textbook's arguments, each of which suits one kind of game. The checked certificate serves for any other."""
LONGEST_TITLE = 40
FEWEST_STEPS = 3
"""A proof in fewer parts than this runs on without headings."""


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
    fresh = partial(Notation, [derivation], sympy_rules_of(question.rules), short, _samples(formula._domain, solves))
    short_cuts = [partial(attempt, derivation) for attempt in SHORT_CUTS]
    argument, notation = first_argument(short_cuts, partial(_in_general, derivation, strategies), fresh)
    blocks = [*opening(question, formula, notation, argument, derivation), proof(argument.blocks), *argument.remarks]
    blocks += in_figures(question, formula)
    if short_form is not None:
        blocks += [
            (Strong("Remark."), " In every case that was solved exactly, the answer also equals"),
            notation.display(short_form._everywhere(), where=notation.space.parameters),
            "That is verified, but not proved here.",
        ]
    if not short:
        blocks += [*checks(question, formula, solves, by_lean), *notation.appendix]
    return Document(explained(blocks), title_of(question))


def first_argument(
    short_cuts: Iterable[Callable[[Notation], Argument | None]],
    general: Callable[[Notation], Argument],
    fresh: Callable[[], Notation],
) -> tuple[Argument, Notation]:
    """Return the first short cut that suits the game, or else the general argument. Each has a fresh notation."""
    for attempt in short_cuts:
        notation = fresh()
        # A short cut may meet something that the checker, or sympy, cannot reason about.
        with suppress(Unchecked, ChainError, BasePolynomialError), shorthand(notation.shorthand.in_full):
            if argument := attempt(notation):
                return argument, notation
    with shorthand((notation := fresh()).shorthand.in_full):
        return general(notation), notation


def _in_general(derivation: Derivation, strategies: Sequence[str], notation: Notation) -> Argument:
    equations = EquationsText(derivation, notation)
    blocks = [*why_it_ends(derivation, notation), *equations.blocks(), *the_answer(equations)]
    remarks = split_total(derivation, notation)
    return Argument(idea_of(derivation, notation, strategies), blocks, remarks=remarks)


def proof(blocks: Sequence[Block]) -> Demonstration:
    """Return the proof in numbered steps, each with its heading at the start of its first paragraph."""
    has_steps = sum(isinstance(block, Heading) for block in blocks) >= FEWEST_STEPS
    numbers = count(1)
    shown: list[Block] = []
    for previous, block in zip([None, *blocks], blocks, strict=False):
        if isinstance(previous, Heading) and has_steps and isinstance(block, str | tuple):
            shown.append((Strong(f"Step {next(numbers)}: {previous.text[0].lower()}{previous.text[1:]}."), " ", block))
        elif not isinstance(block, Heading):
            shown.append(block)
    return Demonstration(shown)


def _samples(domain: Domain, points: Iterable[Point]) -> list[dict[sympy.Symbol, sympy.Expr]]:
    reals = {sympy.Symbol(name): value for name, value in domain.typical_reals.items()} if domain.reals else {}
    scalars = {x.name: to_scalar(value) for x, value in reals.items()}
    admitted = (point for point in points if domain.admits(point, scalars))
    return [{**dict(zip(domain.integers, map(sympy.Integer, point), strict=True)), **reals} for point in admitted]


def title_of(question: Question) -> str:
    """Return the puzzle's own title with the statistic that is asked for, or else the whole question."""
    asked = line_text(phrase_of(question)).replace("==", "=").replace("*", "")
    if not question.rules.title:
        return asked[:1].upper() + asked[1:]
    is_wordy = (
        len(asked) < LONGEST_TITLE
        and asked.replace(" ", "").isalpha()
        and question.cost not in ("result", "value", None)
    )
    part = "the variance" if question.statistic == "variance" else asked * is_wordy
    return f"{question.rules.title}: {part}" if part else question.rules.title


def _with_plain_end(game: SympyRules, notation: Notation) -> SymbolicRules:
    """Return the rules with an end such as x >= n written as x = n, if play never passes it."""
    if not isinstance(game.until, sympy.Ge | sympy.Le):
        return game.inert
    exactly = sympy.Eq(*game.until.args)
    return replace(game.inert, until=tree_of(exactly)) if notation.ends_just_when(exactly) else game.inert


def _posed(question: Question) -> str:
    """Return the description, with the question at the end of its first paragraph if it asks none and words will do."""
    description, asked = question.rules.description.strip(), line_text(phrase_of(question))
    first, gap, rest = description.partition("\n\n")
    is_open = first.endswith(".") and "?" not in description and asked.replace(" ", "").isalpha()
    return (
        f"{first} What is {asked}?{gap}{rest}" if is_open and question.cost not in ("result", "value") else description
    )


def opening(
    question: Question, formula: Formula, notation: Notation, argument: Argument, derivation: Derivation
) -> list[Block]:
    """Return the blocks for the game and its picture, the theorem, its idea, and the letter for a ratio."""
    game, letters = argument.game or notation.game, notation.shorthand
    game, legend = (
        SympyRules(_with_plain_end(game, notation), game.words, tuple(map(letters.in_line, game.notes))),
        letters.legend(game, question.rules.description),
    )
    costs = [question.cost or ""] * (argument.game is None)
    with shorthand(letters.in_letters):
        return [
            *describe_rules(
                game, _posed(question), costs, letters.flag, legend, game.until is None and argument.game is not None
            ),
            *(argument.pictures or picture_of(derivation, game, notation)),
            *_theorem(argument.asked or letters.in_line(phrase_of(question)), formula, argument.idea, notation),
        ]


def _theorem(asked: Line, formula: Formula, idea: Line, notation: Notation) -> Iterator[Block]:
    """Yield the theorem and its idea. The first of them that needs the letter for a ratio explains it."""
    scope: Line = ("For ", formula._domain.phrase()) if formula.parameters else "In this game"
    facts, stated, letters = notation.space.parameters, notation.stated(formula.expr), notation.shorthand
    notation.confirm(formula.expr, stated, where=facts)
    ratio: Line = maths(sympy.Eq(*letters.ratio, evaluate=False)) if letters.ratio else ()
    if letters.ratio and not facts.implies(sympy.Ne(letters.ratio[1], 0)):
        ratio = ratio, " and ", Math("0^0 = 1", "0^0 = 1")
    plain = maths(stated)
    with shorthand(letters.in_full):
        needs_ratio = maths(stated) != plain
        shown = notation.display(stated, where=facts, end="," if needs_ratio else ".")
    yield Statement([prose("{}, {} is", scope, asked), shown, *[prose("where {}.", ratio)] * needs_ratio])
    if formula._domain.remark:
        yield formula._domain.remark
    yield Strong("Idea."), " ", idea, prose(" In the proof we write {}.", ratio) if ratio and not needs_ratio else ()
