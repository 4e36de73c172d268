"""What lies behind the laws by which an identity evaluates a whole sum."""

from collections.abc import Iterator, Sequence

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.steps import Step
from analytic._proof_text.algebra import algebra
from analytic._proof_text.cases import facts_of
from analytic._proof_text.notation import Notation
from analytic._proof_text.simplify import evident, put
from analytic._proof_text.unevaluated import plus, times
from chains._documents.blocks import Block, joined
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Add, Call, Mul, Pow

_NAMED = ("binomial_theorem", "vandermonde")


def with_sum_laws(identity: Step, notation: Notation, subject: str) -> Iterator[Block]:
    """Yield the check of an identity, after the laws that it needs."""
    yield from _laws(identity, notation, subject)
    left, right = identity.goal.parts
    facts = SympyFacts(facts_of(identity))
    values = [s.goal.parts[1] for s in identity.steps if s.rule in _NAMED and (s.goal.parts[0],) == right.parts]
    if values and evident(facts, as_sympy(values[0])) == as_sympy(left):
        yield f"That is the left side of {subject}."
    else:
        yield from algebra(identity, notation, subject)


def _laws(identity: Step, notation: Notation, subject: str) -> Iterator[Block]:
    steps = [*_steps(identity)]
    (a, b), (n,), (j,), (r,) = (
        notation.spare("ABCD", 2),
        notation.spare("MLK"),
        notation.spare("lih"),
        notation.spare("rsq"),
    )
    choose, anywhere = sympy.binomial, notation.space.parameters.for_all(a, b, n, r).also(a > 0, b > 0, r >= 0, n >= r)
    if uses := [step for step in steps if step.rule == "binomial_theorem"]:
        total = sympy.Sum(choose(n, j) * choose(j, r) * a**j * b ** (n - j), (j, 0, n))
        yield prose(
            "Differentiate the binomial theorem for {}, {} times with respect to {}, and multiply by {}:",
            (a + b) ** n,
            r,
            a,
            a**r / sympy.factorial(r),
        )
        right = [choose(n, r), a**r, (a + b) ** (n - r)]
        yield notation.display(total, times(*right), where=anywhere)
        for use in dict.fromkeys(uses):
            yield from _weighted(use, (n, a, b, r), right, notation, subject)
    if uses := [step for step in steps if step.rule == "vandermonde"]:
        total = sympy.Sum(choose(a, j) * choose(b, n - j) * choose(j, r), (j, 0, n))
        yield prose("We use Vandermonde's identity, with {} of the {} things chosen beforehand:", r, a)
        right = [choose(a, r), choose(a + b - r, n - r)]
        yield notation.display(total, times(*right), where=anywhere)
        for use in dict.fromkeys(uses):
            yield from _weighted(use, (n, a, b, r), right, notation, subject)
    if uses := [step for step in steps if step.rule == "thinning"]:
        total = sympy.Sum(choose(n, j) * choose(j, r) * a**j * (1 - a) ** (n - j), (j, 0, n))
        yield prose("If each of {} things is kept with chance {}, the expected number of sets of {} kept is", n, a, r)
        yield notation.display(total, times(choose(n, r), a**r), where=anywhere)
        yield "We change the order of the two sums, and use this on the inner one:"
        for use in dict.fromkeys(uses):
            yield notation.display(*map(as_sympy, use.goal.parts), where=SympyFacts(facts_of(use)))
    if telescoped := list(dict.fromkeys(step for step in steps if step.rule == "telescoping")):
        checks = (block for step in telescoped for block in _telescoping(step, notation))
        place = notation.routine("the sums that telescope", checks)
        yield f"Below, sums over the same range are added term by term, and the result telescopes: see {place}."


def _weighted(
    law: Step, letters: Sequence[sympy.Symbol], right: Sequence[sympy.Expr], notation: Notation, subject: str
) -> Iterator[Block]:
    """Yield how a sum fits the identity. The law's last step writes its term as the plain one times a polynomial."""
    plain, polynomial = law.steps[-1].goal.parts[1].parts[0].parts
    (total, value), r, facts = law.goal.parts, letters[-1], SympyFacts(facts_of(law))
    match plain:
        case Mul((Mul((_, Pow(a, _))), Pow(b, _))) | Mul((Call(_, (a, _)), Call(_, (b, _)))):
            values = dict(zip(letters[:-1], map(as_sympy, (total.parts[2], a, b)), strict=True))
        case _:
            return
    terms = polynomial.parts if isinstance(polynomial, Add) else (polynomial,)
    weights = {power: as_sympy(term.parts[0]) for power, term in enumerate(terms) if as_sympy(term) != 0}
    factor = plus(times(weights[power], as_sympy(terms[power].parts[1])) for power in weights)
    yield prose("With the formula put in, the sum in {} has the term {}.", subject, times(as_sympy(plain), factor))
    yield prose(
        "With {}, the identity for {} shows that the sum is",
        joined([maths(sympy.Eq(*pair)) for pair in values.items()], last=" and "),
        joined([maths(sympy.Eq(r, power)) for power in weights], last=" and "),
    )
    parts = (
        times(weight, *(put(f, {**values, r: sympy.Integer(power)}) for f in right))
        for power, weight in weights.items()
    )
    yield notation.display(plus(parts), evident(facts, as_sympy(value)), where=facts)


def _steps(step: Step) -> Iterator[Step]:
    yield step
    for inner in step.steps if step.rule in ("cases", "rewriting", "substitution", "residues") else ():
        yield from _steps(inner)


def _telescoping(law: Step, notation: Notation) -> Iterator[Block]:
    """Yield why sums telescope. The law's last step equates a difference of partial sums with the sum of the terms."""
    check = law.steps[-1]
    difference, terms = check.goal.parts
    (index,) = map(sympy.Symbol, check.integers - law.integers)
    name = sympy.Function(notation.spare("PTW")[0].name)
    yield prose("To evaluate {}, add up these terms over its range:", as_sympy(law.goal.parts[0]))
    yield notation.define(sympy.Function(notation.spare("tud")[0].name)(index), plus(map(as_sympy, terms.parts)))
    yield prose("As far as {}, they come to", index)
    yield notation.define(name(index), as_sympy(difference.parts[0]))
    yield prose("For that, the first term must be the first value of {}, and each later one its increase.", name(index))
    yield from algebra(check, notation, "this claim")
