"""From the solution at the start to the formula, through the lemmas on sums."""

from collections.abc import Iterator

import sympy

from analytic._checker.certificate import Induction, Pairing, Telescoping
from analytic._checker.check import Checked
from analytic._checker.sums import Evaluated, rewritten
from analytic._writeup.notation import Notation, plus, product
from chains._notation.functions import Remainder, parts_of
from chains._text.document import Block, Heading, Math, Strong
from chains._text.formulas import formula_text
from chains._text.values import equation, maths

LONGEST_STEP = 110
"""A longer intermediate expression is passed over; its parts have been shown."""


def the_answer(checked: Checked, notation: Notation, named: sympy.Expr) -> Iterator[Block]:
    """`named` is the answer in terms of the unknown functions."""
    answer = checked.solution.answer
    yield Heading("The answer")
    if checked.lemmas and len(formula_text(answer)) <= LONGEST_STEP:
        yield "At the start, the quantity asked for is"
        yield equation(named, answer, end=".")
    letters = [notation.function("PTW"), notation.function("SUA"), notation.function("tdb")]
    for number, done in enumerate(checked.lemmas, 1):
        label = Strong(f"Lemma {number}." if checked.lemmas[1:] else "Lemma.")
        match done.lemma:
            case Telescoping():
                yield from _telescoping(label, done, done.lemma, notation, letters[0])
            case Induction():
                yield from _induction(label, done.lemma, notation, letters[1])
            case Pairing():
                yield from _pairing(label, done.lemma, letters[2])
    closed = rewritten(answer, checked.lemmas)
    steps = [step for step in (closed,) if step != checked.formula and len(formula_text(step)) <= LONGEST_STEP]
    yield "Putting these together, the quantity asked for is" if checked.lemmas[1:] else "So the quantity asked for is"
    yield equation(named, *steps, checked.formula, end=".")
    yield "This is the formula of the theorem, which is therefore proved."


def _short(total: sympy.Sum) -> sympy.Expr | None:
    return total if len(formula_text(total)) <= LONGEST_STEP else None


def _telescoping(label: Strong, done: Evaluated, lemma: Telescoping, notation: Notation, name: type) -> Iterator[Block]:
    _, index, low, high = parts_of(lemma.sum)
    total = _short(lemma.sum)
    yield (
        label,
        " The terms of ",
        maths(total) if total is not None else "that sum",
        ", added as far as ",
        maths(index),
        ", come to",
    )
    yield equation(name(index), notation.neat(lemma.partial), end=".")
    periodic = " Because of the floors and remainders, this is checked on each residue class." * lemma.partial.has(
        Remainder
    )
    yield (
        ("Indeed ", maths(name(low)), " is the first term, and ", maths(name(index) - name(index - 1))),
        (" is the term at ", maths(index), f".{periodic} So the sum is ", maths(name(high))),
        (
            ", or 0 if it has no terms."
            if isinstance(done.value, sympy.Piecewise) and not lemma.partial.has(sympy.Piecewise)
            else "."
        ),
    )


def _induction(label: Strong, lemma: Induction, notation: Notation, name: type) -> Iterator[Block]:
    n, (_, index, _, _) = lemma.parameter, parts_of(lemma.sum)
    yield (label, " For every admitted ", maths(n), ",")
    yield equation(lemma.sum, lemma.value, end=".")
    difference = plus([maths(name(n + 1)), _negated(product(lemma.ratio, name(n)))])
    opening = (
        "Call the sum ",
        maths(name(n)),
        ". The two sides agree at ",
        maths(sympy.Eq(n, lemma.first)),
        ". In ",
        difference,
    )
    if lemma.partial == 0:
        yield (opening, " the terms that both sums have cancel.")
    else:
        yield (
            opening,
            ", take the two sums term by term. These differences telescope: as far as ",
            maths(index),
            " they add up to",
        )
        yield equation(lemma.partial, end=".")
    yield (
        ("With the last terms of ", maths(name(n + 1)), ", this makes ", difference),
        (" equal to the same combination of right-hand sides. The lemma follows by induction on ", maths(n), "."),
    )


def _negated(term: Math) -> Math:
    return Math(f"-{term.latex}", f"-{term.text}")


def _pairing(label: Strong, lemma: Pairing, name: type) -> Iterator[Block]:
    term, index, low, high = parts_of(lemma.sum)
    mirror = low + high - index
    yield (label, " Write")
    yield equation(name(index), term, end=",")
    yield "and pair each term with its mirror image. Then"
    outer = name(low) + name(high)
    yield equation(plus([maths(name(index)), maths(name(mirror))]), product(outer, lemma.weight), end=",")
    yield (
        ("since the two sides agree at ", maths(sympy.Eq(index, low)), ", and change in the same ratio from "),
        (maths(index), " to ", maths(index + 1), ". Adding over all ", maths(index), " counts each term twice, so"),
    )
    limits = (index, low, high)
    yield equation(
        sympy.Sum(name(index), limits),
        product(sympy.Mul(sympy.S.Half, outer, evaluate=False), sympy.Sum(lemma.weight, limits)),
        end=".",
    )
