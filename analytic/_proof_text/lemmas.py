"""The lemmas on sums: by a standard identity where one applies, and otherwise as the checker proved them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy

from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker.certificate import Induction, Pairing, Telescoping
from analytic._checker.steps import Step
from analytic._checker.sums import Evaluated
from analytic._proof_text.algebra import algebra, worked
from analytic._proof_text.cases import Case, cases_of, claimed, identity_in
from analytic._proof_text.floors import by_floors
from analytic._proof_text.notation import Notation
from analytic._proof_text.samples import confirm
from analytic._proof_text.series import FloorSum, Summed, UnevaluatedSum, summed, with_floors
from analytic._proof_text.simplify import combined, evident, is_same, put, quotient
from analytic._proof_text.unevaluated import bracketed, indicator, long_equation, minus, over_range, plus, times
from chains._documents.blocks import Block, Demonstration, Equation, Items, Math
from chains._documents.values import equation, maths, prose
from chains._expressions.forms import parts_of
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr, Name, Sum


@dataclass(frozen=True)
class ShownLemma:
    """A lemma on the page. `done` has the value as stated there, and `reference` says where. `blocks` may be empty."""

    done: Evaluated
    reference: str
    blocks: list[Block]


def series_of(total: Sum) -> UnevaluatedSum:
    return UnevaluatedSum(as_sympy(total.term), sympy.Symbol(total.index), as_sympy(total.low), as_sympy(total.high))


def written(series: UnevaluatedSum) -> Math:
    if series.term.is_Mul and series.term.as_coeff_Mul()[0] < 0:
        return minus(written(series.of(-series.term)))
    term = bracketed(series.term) if series.term.is_Add else maths(series.term)
    return over_range(term, series.index, series.low, series.high)


def show_lemma(done: Evaluated, steps: Sequence[Step], notation: Notation, earlier: Sequence[ShownLemma]) -> ShownLemma:
    """Return a lemma with its statement and proof. `steps` are those of its check."""
    lemma, facts = done.lemma, notation.space.parameters
    series = series_of(lemma.sum)
    series = series.of(notation.folded.get(lemma.sum, series.term))
    for other in earlier:
        if is_same(as_sympy(other.done.lemma.sum), as_sympy(lemma.sum)) and other.blocks:
            remark = prose(
                "By the symmetry of the binomial coefficients, the sum over {} is the same as the sum in {}."
                if series.term.has(sympy.binomial)
                else "The sum over {} is the same as the sum in {}.",
                *(series.index, other.reference),
            )
            return ShownLemma(Evaluated(lemma, other.done.value), other.reference, [remark])
    if not series.term.has(series.index):
        return ShownLemma(done, "by counting the equal terms of the sum", [])
    parts = summed(facts, series, *notation.spare("mMlr"))
    floored = by_floors(series, parts, notation) if parts and any(p.value.has(FloorSum) for p in parts) else None
    mirrored = _by_symmetry(lemma, notation) if isinstance(lemma, Pairing) else None
    tree, proof = floored or mirrored or (done.value, [])
    value = as_sympy(tree) if proof else notation.neat(as_sympy(tree))
    by_part = [sympy.Add(*(with_floors(part.value) for part in parts))] if parts else []
    confirm(facts, as_sympy(lemma.sum), value, *by_part)
    inside = facts.between(series.index, series.low, series.high)
    stated = notation.numbered(equation(written(series.of(inside.decided(series.term))), value, end="."))
    statement = notation.lemma(notation.scope(), stated)
    if not proof and parts and not any(part.value.has(FloorSum) for part in parts):
        proof = [*by_parts(series, parts, notation), f"This is the right side of {stated.reference}."]
    elif not proof:
        match lemma:
            case Telescoping():
                proof = [*by_telescoping(lemma.sum, lemma.partial, steps, facts, notation)]
            case Induction():
                proof = [*_by_induction(lemma, steps, notation)]
            case Pairing():
                proof = [*_by_pairing(lemma, steps, notation)]
    return ShownLemma(Evaluated(lemma, tree), stated.reference, [statement, Demonstration(proof)])


def by_parts(series: UnevaluatedSum, parts: Sequence[Summed], notation: Notation) -> Iterator[Block]:
    if not parts[1:]:
        yield prose("Since {}, the sum is", parts[0].reason)
        yield equation(parts[0].value, end=".")
        return
    yield "Split the term into parts,"
    yield long_equation(series.term, [maths(part.term) for part in parts], ",")
    yield "and sum each by itself:"
    yield Items([prose("{} gives {}, since {}.", part.term, part.value, part.reason) for part in parts])
    yield "Together they give"
    yield equation(notation.neat(sympy.Add(*(part.value for part in parts))), end=".")


def by_telescoping(
    total: Sum, partial: Expr, steps: Sequence[Step], facts: SympyFacts, notation: Notation
) -> Iterator[Block]:
    series, name = series_of(total), notation.function("TPWY")
    index, low, high = series.index, series.low, series.high
    inside = facts.between(index, low, high)
    parts = [part.as_independent(sympy.Sum, as_Add=False) for part in sympy.Add.make_args(as_sympy(partial))]
    if all(isinstance(inner, sympy.Sum) and parts_of(inner)[2:] == (low, index) for _, inner in parts):
        terms = [times(factor, inner.function.xreplace({inner.variables[0]: index})) for factor, inner in parts]
        yield "Split the term into partial fractions,"
        yield long_equation(series.term, terms, ",")
        yield "and sum each part by itself."
        return
    yield "The sum telescopes. Put"
    yield equation(name(index), notation.game.worded(notation.neat(as_sympy(partial), inside)), end=".")
    yield prose("Then {} is the first term, and each later term is a difference:", name(low))
    partial_sum = as_sympy(partial)
    confirm(facts.between(index, low + 1, high), partial_sum - put(partial_sum, {index: index - 1}), series.term)
    step = notation.numbered(
        long_equation(name(index), [maths(name(index - 1)), maths(inside.decided(series.term))], ".")
    )
    yield step
    if identity := identity_in(steps, partial):
        yield from algebra(identity, notation, step.reference)
    last = notation.neat(as_sympy(partial).xreplace({index: high}), facts.also(low <= high))
    yield "So that sum is"
    yield equation(name(high), notation.game.worded(last), end="." if facts.implies(low <= high) else "")
    if not facts.implies(low <= high):
        yield prose("if {}, and otherwise 0.", notation.plainly(facts, low <= high))


def _by_induction(lemma: Induction, steps: Sequence[Step], notation: Notation) -> Iterator[Block]:
    series, n, facts = series_of(lemma.sum), sympy.Symbol(lemma.parameter), notation.space.parameters
    index, after, first = series.index, {n: n + 1}, {n: as_sympy(lemma.first)}
    value, ratio, partial = map(as_sympy, (lemma.value, lemma.ratio, lemma.partial))
    total, helper = notation.function("SUA"), notation.function("GTPW")
    later = series.of(series.term.xreplace(after))
    yield prose(
        "Call the left side {}. We find a recurrence for it, and use induction on {}. At {} both sides are {}.",
        *(total(n), n, sympy.Eq(n, first[n]), notation.neat(value.xreplace(first), facts.at(first))),
    )
    checks: list[tuple[str, list[Case]]] = []
    difference = plus([later.term, minus(times(ratio, series.term))])
    if partial == 0:
        yield prose(
            "The terms that {} and {} share cancel, since {} is 0.", total(n + 1), times(ratio, total(n)), difference
        )
    else:
        partial = sympy.powsimp(partial, combine="exp")
        yield prose("We use a function of the kind that Zeilberger's algorithm finds, which also depends on {}:", n)
        yield equation(helper(index), partial, end=".")
        yield prose("For {},", (series.low < index) & (index <= series.high))
        step = notation.numbered(equation(difference, plus([helper(index), -helper(index - 1)]), end=","))
        yield step
        at_first = notation.neat(partial.xreplace({index: series.low}))
        yield prose(
            "and at {} the left side is {}, which is {}.", sympy.Eq(index, series.low), at_first, helper(series.low)
        )
        inside = facts.between(index, series.low + 1, series.high)
        earlier = partial.xreplace({index: index - 1})
        own = claimed(inside, later.term, ratio * series.term, partial, -earlier)
        checks.append((step.reference, _cases(own, identity_in(steps, lemma.partial))))
    gained = [later.at(series.high + i + 1) for i in range(series.high.xreplace(after) - series.high)]
    shared = sympy.Piecewise((partial.xreplace({index: series.high}), series.low <= series.high), (0, True))
    ends = [evident(facts, end) for end in (shared, *gained)]
    rest = notation.neat(combined(facts, ends))
    yield prose(
        "Summing over {}{}, we get",
        index,
        prose(" and adding the last {} of {}", "terms" if gained[1:] else "term", total(n + 1)) if gained else (),
    )
    filled = facts.decided(indicator(series.low <= series.high))
    known = [times(filled, helper(series.high))] if partial != 0 else []
    evaluated = plus(maths(notation.neat(end)) for end in ends)
    sides = dict.fromkeys([plus([*known, *gained]), *([evaluated] if ends[1:] and partial != 0 else []), maths(rest)])
    confirm(facts, value.xreplace(after) - ratio * value, rest)
    recurrence = notation.numbered(equation(plus([total(n + 1), minus(times(ratio, total(n)))]), *sides, end="."))
    yield recurrence
    shifted = lemma.value.substituted({lemma.parameter: Name(lemma.parameter) + 1}) - lemma.ratio * lemma.value
    own = claimed(facts, value.xreplace(after), ratio * value, rest)
    checks.append(
        (
            f"{recurrence.reference} with the lemma's right side in place of the sum",
            _cases(own, identity_in(steps, shifted)),
        )
    )
    place = notation.routine(f"the recurrence {recurrence.reference}", _checks(checks, notation))
    yield (
        "The right side of the lemma satisfies the same recurrence, so the two sides are always equal. "
        f"For the algebra, see {place}."
    )


def _cases(own: Case | None, identity: Step | None) -> list[Case]:
    """Return the cases of the page's own form of an equation, or else those of the checker's."""
    return [own] if own else cases_of(identity) if identity else []


def _checks(checks: Sequence[tuple[str, list[Case]]], notation: Notation) -> Iterator[Block]:
    for subject, cases in checks:
        if cases:
            yield from worked(cases, notation, subject)


def _by_symmetry(lemma: Pairing, notation: Notation) -> tuple[Expr, list[Block]] | None:
    """Return the value and proof for partial sums of a symmetric row: a term and its mirror image make up the row."""
    series, facts = series_of(lemma.sum), notation.space.parameters
    k, mirror = series.index, series.low + series.high - series.index
    factor, inner = series.term.as_independent(sympy.Sum, as_Add=False)
    if not isinstance(inner, sympy.Sum):
        return None
    term, j, low, high = parts_of(inner)
    if term.has(k) or low.has(k) or (high - k).has(k):
        return None
    centre = high + high.xreplace({k: mirror}) + 1
    row = UnevaluatedSum(term, j, low, centre - low)
    outer, across = facts.between(k, series.low, series.high), facts.between(j, row.low, row.high)
    if not (outer.implies((factor > 0) & (factor.xreplace({k: mirror}) > 0)) and across.implies(term > 0)):
        return None
    parts = summed(facts, row, *notation.spare("mMlr"))
    if (
        not parts
        or parts[1:]
        or quotient(factor.xreplace({k: mirror}), factor) != 1
        or quotient(row.at(centre - j), term) != 1
    ):
        return None
    name, whole = notation.function("tab"), parts[0].value
    symmetries = [(term, row.at(centre - j)), (factor, factor.xreplace({k: mirror}))]
    tail = sympy.Sum(term, (j, high + 1, row.high))
    blocks: list[Block] = [
        prose(
            "Call the term of the outer sum {}, and pair it with its mirror image {}. We use the symmetries",
            name(k),
            name(mirror),
        ),
        _side_by_side(*(equation(a, b) for a, b in symmetries)),
        prose("Putting {} for {} in the inner sum of {}, they give", centre - j, j, name(mirror)),
        equation(
            plus([name(k), name(mirror)]),
            times(factor, bracketed(plus([inner, tail]))),
            times(factor, written(row)),
            factor * whole,
            end=",",
        ),
        prose(
            "since {}. Adding over all {} counts each term twice, so we halve the result.",
            parts[0].reason,
            k,
        ),
    ]
    scale = notation.neat(sympy.powsimp(evident(facts, whole * factor.xreplace({k: series.low}) / 2)))
    return tree_of(scale) * Sum(lemma.weight, lemma.sum.index, lemma.sum.low, lemma.sum.high), blocks


def _side_by_side(first: Equation, second: Equation) -> Equation:
    return Equation(rf"{first.latex} \quad\text{{and}}\quad {second.latex}.", f"{first.text} and {second.text}.")


def _by_pairing(lemma: Pairing, steps: Sequence[Step], notation: Notation) -> Iterator[Block]:
    series, name, total = series_of(lemma.sum), notation.function("tab"), lemma.sum
    index, low, high = series.index, series.low, series.high
    pair = plus([name(index), name(low + high - index)])
    yield prose("Call the term {}, and pair it with its mirror image. Then", name(index))
    paired = notation.numbered(equation(pair, times(name(low) + name(high), as_sympy(lemma.weight)), end="."))
    yield paired
    yield prose(
        "Indeed the two sides agree at {}, and they change in the same ratio from {} to {}. "
        "We check that with the denominators cleared.",
        *(sympy.Eq(index, low), index, index + 1),
    )
    both = total.term + total.at(total.low + total.high - Name(total.index))
    if identity := identity_in(steps, both.substituted({total.index: Name(total.index) + 1}) * lemma.weight):
        yield from algebra(identity, notation, "the equality of the ratios")
    yield prose("Adding {} over all {} counts each term twice, which gives the lemma.", paired.reference, index)
