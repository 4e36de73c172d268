"""The page for an unbounded game: in each case, why one solution of the equations is the right one."""

from collections.abc import Iterator, Sequence

import sympy

from analytic._checker.check import Derivation
from analytic._checker.unbounded import ParameterCase
from analytic._formula.formula import Formula
from analytic._proof_text.answer import the_answer
from analytic._proof_text.equations import EquationsText
from analytic._proof_text.notation import Notation
from analytic._proof_text.page import opening, title_of
from chains import Document, Question
from chains._api.access import sympy_rules_of
from chains._documents.blocks import Block, Heading
from chains._documents.conventions import explained
from chains._documents.shorthand import shorthand
from chains._documents.values import equation, prose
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
_TRUST = (
    "Each identity above was checked by exact cancellation, and the growth of each value was read from its form. "
    "The z3 solver decided the side conditions for all admitted values: that the cases cover the range, that the "
    "invariant holds, that no probability is negative, that the level drifts as stated, that the base of each power "
    "is small enough, and that no denominator vanishes."
)


def write_up_unbounded(
    question: Question,
    cases: Sequence[ParameterCase],
    derivations: Sequence[Derivation],
    formula: Formula,
    short: bool = False,
) -> Document:
    notation = Notation(derivations, sympy_rules_of(question.rules), short)
    blocks = [*opening(question, formula, notation, _IDEA), Heading("Which solution is the right one"), _MANY]
    with shorthand(notation.shorthand.in_full):
        for number, (case, derivation) in enumerate(zip(cases, derivations, strict=True), 1):
            if cases[1:]:
                blocks += [Heading(f"Case {number}"), prose("Suppose that {}.", as_sympy(case.condition))]
            blocks += _case(case, derivation, notation.for_case(derivation), " in this case" if cases[1:] else "")
    if not short:
        blocks += [Heading("What was checked, and how"), _TRUST, *notation.appendix]
    return Document(explained(blocks), title_of(question))


def _case(case: ParameterCase, derivation: Derivation, notation: Notation, scope: str) -> Iterator[Block]:
    equations, worded = EquationsText(derivation, notation, _ENOUGH), notation.game.worded
    yield "The start satisfies the invariant"
    yield equation(worded(as_sympy(case.invariant)), end=",")
    yield prose(
        "and every move of positive probability preserves it. In play the probabilities are not negative and sum to 1. "
        "Call {} the level; it is never negative. " + _FATES[case.drift.fate],
        worded(as_sympy(case.drift.level)),
        sympy.factor(as_sympy(case.drift.margin)),
    )
    yield from equations.blocks()
    yield from the_answer(equations, scope)
