"""From the solution at the start to the formula, through the lemmas on sums."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy

from analytic._checker.check import Derivation
from analytic._checker.steps import A_SUM, Unchecked
from analytic._checker.sums import Evaluated, with_lemmas
from analytic._proof_text.algebra import worked
from analytic._proof_text.cases import claimed
from analytic._proof_text.equations import EquationsText
from analytic._proof_text.final_value import settled
from analytic._proof_text.lemmas import ShownLemma, show_lemma
from analytic._proof_text.notation import Notation
from analytic._proof_text.reasons import Reasons
from analytic._proof_text.residues import classes_for
from analytic._proof_text.samples import confirm
from analytic._proof_text.simplify import cancels, evident, is_same
from analytic._proof_text.sum_laws import by_antidifference, with_sum_laws
from analytic._proof_text.unevaluated import plus
from chains._documents.blocks import Block, Demonstration, Heading, Items, Line, joined
from chains._documents.values import equation, maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr


def the_answer(equations: EquationsText, scope: str = "") -> Iterator[Block]:
    """Yield the lemmas on sums and the proof of the theorem. The blocks of the `equations` must come first."""
    derivation, notation = equations.derivation, equations.notation
    lemmas = _lemmas(derivation, notation)
    if any(lemma.blocks for lemma in lemmas):
        yield Heading("Evaluating the sums" if lemmas[1:] else "Evaluating the sum")
        yield from (block for lemma in lemmas for block in lemma.blocks)
    yield Demonstration([*_conclusion(equations, lemmas)], f"Proof of the theorem{scope}")


def _lemmas(derivation: Derivation, notation: Notation) -> list[ShownLemma]:
    """Return the lemmas to show, without those that a shorter proof of an earlier one has made needless."""
    checks = [part.steps for part in derivation.obligations if part.name == A_SUM]
    rest = derivation.solution.answer - derivation.formula
    shown: list[ShownLemma] = []
    for done, steps in zip(derivation.lemmas, checks, strict=True):
        if done.lemma.sum in rest.walk():
            shown.append(show_lemma(done, steps, notation, shown))
            rest = with_lemmas(rest, [shown[-1].done])
    return shown


def _conclusion(equations: EquationsText, lemmas: Sequence[ShownLemma]) -> Iterator[Block]:
    derivation, notation, named = equations.derivation, equations.notation, equations.answer()
    facts = notation.space.parameters
    formula = notation.gathered(facts.decided(as_sympy(derivation.formula)))
    done = [lemma.done for lemma in lemmas]
    closed = _evident(derivation.solution.answer, done, notation)
    short, note = settled(notation, with_lemmas(derivation.solution.answer, done))
    references = dict.fromkeys([*equations.sources, *(lemma.reference for lemma in lemmas)])
    yield prose("{} By {},", _in_unknowns(derivation, notation, named), joined([*references], last=" and "))
    if not done and (shown := equations.answer_as_shown()) is not None and claimed(facts, formula, shown):
        short, note = shown, ()
    confirm(facts, as_sympy(derivation.solution.answer), closed, short, formula)
    classes = classes_for([closed, formula], facts.integers) if closed != formula else None
    if classes and all(cancels(each.value(closed) - each.value(formula)) for each in classes):
        yield equation(named, closed, end=".")
        yield "Now we work out the roundings."
        lines = []
        for each in classes:
            parts = plus(each.value(part) for part in sympy.Add.make_args(closed))
            opening = prose("If {}, this is", each.name) if classes[1:] else "So this is"
            lines.append(prose("{} {} = {}.", opening, parts, notation.neat(each.value(formula))))
        yield Items(lines)
        yield "That is the formula of the theorem."
        return
    # A lemma's value is shown by itself only where the next lemma goes on from it.
    chained = [count for count in range(1, len(done)) if done[count].lemma.sum in done[count - 1].value.walk()]
    stages = [_evident(derivation.solution.answer, done[:count], notation) for count in chained]
    sides = {maths(side): side for side in (*stages, short, formula)}
    if (stated := notation.stated(formula)) != formula and len(sides) < 3:
        sides[maths(stated)] = stated
    if (case := claimed(facts, formula, short)) or cancels(short - formula) or is_same(short, formula):
        yield equation(named, *sides.values(), end=",")
        yield "which is the formula of the theorem."
        if note and not derivation.solution.boundary:
            yield note
        if not cancels(short - formula) and is_same(short, formula) and short.has(sympy.binomial):
            yield "The last step is the symmetry of the binomial coefficients."
        elif case and (found := case.reduced()) and found.values:
            yield from worked([case], notation, "the last step")
        elif _is_sum_of_fractions(short) and short != formula and (split := claimed(facts, formula, *short.args)):
            yield "For the last step, clear the denominators."
            yield from Reasons(split, notation).blocks()
        return
    closed = notation.with_plain_cases(facts, closed)
    yield equation(named, closed, end=".")
    with suppress(Unchecked):
        if telescoped := by_antidifference(derivation.identity, closed, formula, notation):
            yield from telescoped
            return
    yield "It remains to check that this is the formula of the theorem."
    yield from with_sum_laws(derivation.identity, notation, "that")


def _is_sum_of_fractions(expr: sympy.Expr) -> bool:
    return bool(expr.is_Add and expr.is_rational_function() and not expr.is_polynomial())


def _evident(answer: Expr, lemmas: Sequence[Evaluated], notation: Notation) -> sympy.Expr:
    return evident(notation.space.parameters, as_sympy(with_lemmas(answer, lemmas)))


def _in_unknowns(derivation: Derivation, notation: Notation, named: sympy.Expr) -> Line:
    """Return the sentences that say how the answer is made of the unknowns, and why."""
    problem, notes = derivation.solution.problem, []
    if problem.given is not None:
        notes.append("To condition on an event, we divide by its probability, which is not 0.")
    if problem.is_variance:
        notes.append("A variance is the second moment less the square of the mean.")
    elif problem.event is None and notation.game.opening_costs.get(problem.cost or "", 0) != 0:
        notes.append("What is charged before the first step counts toward the total.")
    return (
        prose("{} The quantity asked for is {}.", " ".join(notes), named)
        if notes
        else prose("The quantity asked for is {}.", named)
    )
