"""From the solution at the start to the formula, through the lemmas on sums."""

from collections.abc import Iterator, Sequence

import sympy
from sympy.core.function import AppliedUndef

from analytic._certificates.views import SympyFacts
from analytic._checker.steps import Unchecked
from analytic._checker.sums import Evaluated, with_lemmas
from analytic._proof_text.algebra import worked
from analytic._proof_text.cases import claimed
from analytic._proof_text.equations import EquationsText
from analytic._proof_text.final_value import settled
from analytic._proof_text.increments import by_increments
from analytic._proof_text.lemmas import ShownLemma, shown_lemmas
from analytic._proof_text.notation import Notation
from analytic._proof_text.regions import agree
from analytic._proof_text.simplify import cancels, evident, is_same
from analytic._proof_text.sum_laws import with_sum_laws
from chains._display.rules import point
from chains._documents.blocks import Block, Heading, Line, joined
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr


def the_answer(equations: EquationsText) -> Iterator[Block]:
    """Yield the evaluation of the sums, and the last step to the formula. The `equations` must come first."""
    if equations.is_finished:
        return
    if (series := equations.notation.visited) is not None:
        yield from by_increments(series, equations.derivation, equations.notation)
        return
    lemmas = shown_lemmas(equations.derivation, equations.notation)
    yield from (block for lemma in lemmas for block in lemma.blocks)
    if any(lemma.blocks for lemma in lemmas) or equations.sources[1:]:
        yield Heading("Conclusion")
    yield from _conclusion(equations, lemmas)


def _conclusion(equations: EquationsText, lemmas: Sequence[ShownLemma]) -> Iterator[Block]:
    derivation, notation, named = equations.derivation, equations.notation, equations.answer()
    facts = notation.space.parameters
    formula = notation.gathered(facts.decided(as_sympy(derivation.formula)))
    done = [lemma.done for lemma in lemmas]
    closed = _evident(derivation.solution.answer, done, notation)
    short, note = settled(notation, with_lemmas(derivation.solution.answer, done))
    references = dict.fromkeys([*equations.sources, *(lemma.reference for lemma in lemmas)])
    shown = None if done else equations.answer_as_shown()
    shown = formula if shown is not None and _is_always(shown, formula, facts) else shown
    if isinstance(named, AppliedUndef) and shown is not None and maths(shown) == maths(notation.stated(formula)):
        yield prose(
            "Putting {} in {} gives the theorem.",
            joined(
                [
                    maths(notation.game.worded(sympy.Eq(*pair, evaluate=False)))
                    for pair in notation.game.start.items()
                    if pair[0] != notation.shorthand.flag
                ],
                last=" and ",
            ),
            equations.sources[-1],
        )
        return
    if equations.is_direct and (shown is None or not (cancels(shown - formula) or claimed(facts, formula, shown))):
        raise Unchecked("the last step needs the checker's own working")
    yield prose("{}by {} the answer is", _in_unknowns(equations), joined([*references], last=" and "))
    if shown is not None and (cancels(shown - formula) or claimed(facts, formula, shown)):
        short, note = shown, ()
        if cancels(shown - formula) and (
            isinstance(named, AppliedUndef)
            or (maths(sympy.expand(shown)) == maths(sympy.expand(formula)) and not named.has(sympy.Pow))
        ):
            short = notation.stated(formula)
    # A lemma's value is shown by itself only where the next lemma goes on from it.
    chained = [count for count in range(1, len(done)) if done[count].lemma.sum in done[count - 1].value.walk()]
    stages = [_evident(derivation.solution.answer, done[:count], notation) for count in chained]
    sides = [*stages, short, notation.stated(formula)]
    if (case := claimed(facts, formula, short)) or cancels(short - formula) or is_same(short, formula):
        yield notation.display(named, *sides, where=facts)
        if note and not derivation.solution.boundary:
            yield note
        if not cancels(short - formula) and is_same(short, formula) and short.has(sympy.binomial):
            yield "The last step is the symmetry of the binomial coefficients."
        elif case and (found := case.reduced()) and found.values:
            yield from worked([case], notation, "the last step")
        return
    closed = notation.with_plain_cases(facts, closed)
    yield notation.display(named, closed, where=facts)
    yield "It remains to check that this is the formula of the theorem."
    yield from with_sum_laws(derivation.identity, notation, "this equality")


def _is_always(cases: sympy.Expr, formula: sympy.Expr, facts: SympyFacts) -> bool:
    """Tell whether a value in cases is plainly the formula in each of them."""
    for value, test in cases.args if isinstance(cases, sympy.Piecewise) else [(cases, None)]:
        if test is None or not (facts.implies(~test) or agree(facts.also(test), formula, value)):
            return False
        facts = facts.also(~test)
    return True


def _evident(answer: Expr, lemmas: Sequence[Evaluated], notation: Notation) -> sympy.Expr:
    return evident(notation.space.parameters, as_sympy(with_lemmas(answer, lemmas)))


def _in_unknowns(equations: EquationsText) -> Line:
    """Return the opening of a sentence that makes the answer from the unknowns at the start."""
    notation, problem, notes = equations.notation, equations.solution.problem, []
    if problem.given is not None:
        notes.append("To condition on an event, we divide by its probability, which is not 0. ")
    if problem.is_variance:
        notes.append("A variance is the second moment less the square of the mean. ")
    start = point(notation.game.state(notation.game.start.values()))
    counted: Line = ()
    if notation.opening != 0 and problem.event is None and not problem.is_variance and not equations.is_direct:
        counted = prose(", with {} already counted", notation.opening)
        if (final := notation.posed.final) is not None:
            counted = prose(", where {} is {}", notation.game.worded(final), notation.opening)
    return prose("{}The game starts at {}{}, so ", "".join(notes), start, counted)
