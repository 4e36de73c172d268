"""The order of the page: the game, the theorem, its idea, its proof, the checks, and the appendix."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count

import sympy

from analytic._checker.check import Derivation
from analytic._formula.formula import Formula
from analytic._proof_text.general import by_equations
from analytic._proof_text.notation import BEYOND_US, Argument, Notation
from analytic._proof_text.opening import in_own_words, opening, title_of
from analytic._proof_text.remarks import checks, in_figures
from analytic._proof_text.short_cuts.equal_means import by_equal_means
from analytic._proof_text.short_cuts.few_states import by_balance, by_few_states
from analytic._proof_text.short_cuts.fixed_time import by_record, by_walk
from analytic._proof_text.short_cuts.in_time import by_recurrence_in_time
from analytic._proof_text.short_cuts.independent_things import by_lifetimes, by_missing_kinds
from analytic._proof_text.short_cuts.long_run import by_ending, by_last_reset, by_relative_values
from analytic._proof_text.short_cuts.moments import by_mean_recurrence, by_running_mean
from analytic._proof_text.short_cuts.neighbours import by_neighbours
from analytic._proof_text.short_cuts.paths import by_paths
from analytic._proof_text.short_cuts.restarts import by_restarts
from analytic._proof_text.short_cuts.same_odds import by_same_odds, by_trials
from analytic._proof_text.short_cuts.stages import by_stages
from analytic._proof_text.short_cuts.stationary import by_stationary_law
from analytic._proof_text.short_cuts.survival import by_survival, by_uniform_wait
from analytic._proof_text.short_cuts.tree import by_tree
from analytic._quantity.domain import Domain, Point
from chains import Document, Question
from chains._documents.blocks import Block, Demonstration, Heading, Strong
from chains._documents.conventions import explained
from chains._documents.shorthand import shorthand
from chains._numbers.convert import to_scalar

SHORT_CUTS = (
    by_ending,
    by_trials,
    by_stages,
    by_balance,
    by_last_reset,
    by_stationary_law,
    by_relative_values,
    by_restarts,
    by_uniform_wait,
    by_survival,
    by_tree,
    by_mean_recurrence,
    by_record,
    by_walk,
    by_recurrence_in_time,
    by_running_mean,
    by_equal_means,
    by_few_states,
    by_paths,
    by_neighbours,
    by_same_odds,
    by_missing_kinds,
    by_lifetimes,
)
"""The textbook's arguments, each of which suits one kind of game. The checked certificate serves for any other."""
FEWEST_STEPS = 3
"""A proof in fewer parts than this runs on without headings."""


def write_up(
    question: Question,
    derivation: Derivation,
    formula: Formula,
    short_form: Formula | None,
    solves: Mapping[Point, sympy.Expr],
    *,
    short: bool = False,
    by_lean: bool = False,
) -> Document:
    """Return the page of a proof. The `short` form leaves out the routine parts."""
    fresh = partial(Notation, [derivation], question, short, _samples(formula._domain, solves))
    general = partial(by_equations, derivation)
    attempts: list[Callable[[Notation], Argument | None]] = [
        *(partial(attempt, derivation) for attempt in SHORT_CUTS),
        partial(general, is_direct=True),
    ]
    argument, notation = first_argument(attempts, general, fresh)
    remarks: list[Block] = []
    if short_form is not None:
        remarks += [
            (Strong("Remark."), " In every case that was solved exactly, the answer also equals"),
            notation.display(short_form._everywhere(), where=notation.space.parameters),
            "That is verified, but not proved here.",
        ]
    return page_of(
        argument,
        notation,
        derivation,
        formula,
        [*remarks, *checks(notation.posed.question, formula, solves, by_lean) * (not short)],
    )


def page_of(
    argument: Argument, notation: Notation, derivation: Derivation, formula: Formula, closing: Sequence[Block]
) -> Document:
    """Return the whole page around an argument, with the `closing` blocks before the appendix."""
    posed = notation.posed
    if posed.question.statistic == "long_run" and not posed.is_round:
        reason = "A game that has ended stays in its last state, so the long-run average is the expected final value."
        argument = argument._replace(blocks=[reason, *argument.blocks])
    body = [
        proof(argument.blocks),
        *argument.remarks,
        *in_figures(posed.question, formula),
        *closing,
        *notation.appendix,
    ]
    blocks = [*opening(formula, notation, argument, derivation), *in_own_words(body, posed)]
    return Document(explained(blocks), title_of(posed))


def first_argument(
    short_cuts: Iterable[Callable[[Notation], Argument | None]],
    general: Callable[[Notation], Argument],
    fresh: Callable[[], Notation],
) -> tuple[Argument, Notation]:
    """Return the first short cut that suits the game, or else the general argument. Each has a fresh notation."""
    for attempt in short_cuts:
        notation = fresh()
        # A short cut may meet something that the checker, or sympy, cannot reason about. The general argument cannot.
        with suppress(*BEYOND_US), shorthand(notation.shorthand.in_full):
            if argument := attempt(notation):
                return argument, notation
    with shorthand((notation := fresh()).shorthand.in_full):
        return general(notation), notation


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
