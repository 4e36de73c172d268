"""The page for an unbounded game: in each case, why one solution of the equations is the right one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.check import Derivation
from analytic._checker.unbounded import ParameterCase
from analytic._formula.formula import Formula
from analytic._proof_text.answer import the_answer
from analytic._proof_text.equations import EquationsText
from analytic._proof_text.general import recast
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.page import first_argument, page_of
from analytic._proof_text.remarks import checks
from analytic._proof_text.short_cuts.half_line import by_far_barrier, by_geometric_law, by_wald
from chains import Document, Question
from chains._documents.blocks import Block, Heading, Line
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy

_IDEA = (
    "First-step analysis gives linear equations, and we write down a solution. The drift of the game shows that, of "
    "their many solutions, this is the right one."
)
_MANY = (
    "There are infinitely many states, so the first-step equations may have many solutions. Apply them t times: the "
    "value of a solution at the start is what the games that have ended by then give, plus a remainder from the games "
    "still in play. A solution is the right one if that remainder tends to 0."
)
_ENOUGH = "The remainder tends to 0 for a solution of this form"
_STEPS = "Its steps are bounded, and so is the growth of the state in one move. "
_FATES = {
    "returns": (
        "In play it falls on average by at least {} in a move. " + _STEPS + "By Azuma's inequality, the chance that "
        "the game lasts t moves is exponentially small. The values below, and any costs, are at most polynomial in "
        "the state, and so in t. Hence the remainder tends to 0."
    ),
    "escapes": (
        "In play it rises on average by at least {} in a move. " + _STEPS + "By Azuma's inequality, a game that is "
        "in play after t moves is exponentially unlikely to be below a level in proportion to t. Each value below is "
        "at most a polynomial in the state times a power that falls with the level. Hence the remainder tends to 0."
    ),
    "ends": (
        "In play it does not rise on average, so by the convergence of supermartingales it has a limit. But each move "
        "has a chance of at least {} of lowering it by 1 or more, so the game ends with probability 1. The values "
        "below are bounded. Hence the remainder tends to 0."
    ),
}


def write_up_unbounded(
    question: Question,
    cases: Sequence[ParameterCase],
    derivations: Sequence[Derivation],
    formula: Formula,
    short: bool = False,
) -> Document:
    fresh = partial(_for_all_cases, derivations, question, short)
    attempts = (by_geometric_law, by_far_barrier, by_wald)
    short_cuts = [partial(attempt, derivations[0], formula.expr) for attempt in attempts]
    argument, notation = first_argument(short_cuts, partial(_by_drift, cases, derivations), fresh)
    return page_of(argument, notation, derivations[0], formula, checks(question, formula, {}, False) * (not short))


def _for_all_cases(derivations: Sequence[Derivation], question: Question, short: bool) -> Notation:
    """Return a notation whose facts are the whole range of the parameters, and not just that of the first case."""
    notation, solution = Notation(derivations, question, short), derivations[0].solution
    rules, known = solution.problem.rules, solution.space.parameters
    notation.space.parameters = SympyFacts(replace(known, hypotheses=()).also(rules.assume, solution.problem.assume))
    return notation


def _by_drift(cases: Sequence[ParameterCase], derivations: Sequence[Derivation], notation: Notation) -> Argument:
    blocks: list[Block] = [*recast(notation), Heading("Which solution is the right one"), _MANY]
    for case, derivation in zip(cases, derivations, strict=True):
        own = notation.for_case(derivation)
        supposing = prose("Suppose that {}. ", as_sympy(case.condition)) if cases[1:] else ()
        blocks += [Heading("The drift"), (supposing, _drift(case, own))]
        blocks += [*(equations := EquationsText(derivation, own, _ENOUGH)).blocks(), *the_answer(equations)]
    return Argument(_IDEA, blocks)


def _drift(case: ParameterCase, notation: Notation) -> Line:
    return prose(
        "The game stays among the states with {}. Call {} the level; it is never negative. " + _FATES[case.drift.fate],
        *(notation.game.worded(as_sympy(part)) for part in (case.invariant, case.drift.level)),
        sympy.factor(as_sympy(case.drift.margin)),
    )
