"""The lemmas on sums: by a standard identity where one applies, and otherwise as the checker proved them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy

from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker.certificate import Induction, Pairing, Telescoping
from analytic._checker.check import Derivation
from analytic._checker.steps import A_SUM, Step
from analytic._checker.sums import Evaluated, with_lemmas
from analytic._proof_text.algebra import algebra, worked
from analytic._proof_text.cases import Case, cases_of, claimed, identity_in
from analytic._proof_text.notation import Notation
from analytic._proof_text.pascal import by_pascal_rule
from analytic._proof_text.series import Summed, UnevaluatedSum, summed
from analytic._proof_text.simplify import combined, evident, is_same, quotient
from analytic._proof_text.unevaluated import indicator, minus, plus, times
from chains._documents.blocks import Block, Heading, Items
from chains._documents.values import prose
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


def show_lemma(
    done: Evaluated, steps: Sequence[Step], notation: Notation, earlier: Sequence[ShownLemma], is_of_state: bool
) -> ShownLemma:
    """Return a lemma with its statement and proof. `steps` are those of its check."""
    lemma, facts = done.lemma, notation.space.parameters
    series = series_of(lemma.sum)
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
    mirrored = _by_symmetry(lemma, notation) if isinstance(lemma, Pairing) else None
    tree, proof = mirrored or (done.value, [])
    value = as_sympy(tree) if proof else notation.neat(as_sympy(tree))
    term = facts.between(series.index, series.low, series.high).decided(series.term)
    stated = notation.display(series.of(term).shown, value, where=facts, numbered=True)
    if not proof and parts:
        proof = [*by_parts(series, parts, notation), f"This is the right side of {stated.reference}."]
    elif not proof:
        match lemma:
            case Telescoping():
                proof = [*by_telescoping(lemma.sum, lemma.partial, steps, facts, notation)]
            case Induction():
                proof = by_pascal_rule(lemma, notation) or [*_by_induction(lemma, steps, notation)]
            case Pairing():
                proof = [*_by_pairing(lemma, steps, notation)]
    where = " for the state in which the game starts" * is_of_state
    title, opening = (
        ("A further sum", "Next we show that")
        if earlier
        else ("The sum", f"It remains to evaluate this sum{where}. We show that")
    )
    return ShownLemma(Evaluated(lemma, tree), stated.reference, [Heading(title), opening, stated, *proof])


def by_parts(series: UnevaluatedSum, parts: Sequence[Summed], notation: Notation) -> Iterator[Block]:
    facts = notation.space.parameters
    if not parts[1:]:
        yield prose("Since {}, the sum is", parts[0].reason)
        yield notation.display(series.shown, parts[0].value, where=facts)
        return
    yield "Split the term into parts,"
    yield notation.display(series.term, plus(part.term for part in parts), where=series.inside(facts), end=",")
    yield "and sum each by itself:"
    yield Items([prose("{} gives {}, since {}.", part.term, part.value, part.reason) for part in parts])
    yield "Together they give"
    yield notation.display(series.shown, notation.neat(sympy.Add(*(part.value for part in parts))), where=facts)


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
        yield notation.display(series.term, plus(terms), where=inside, end=",")
        yield "and sum each part by itself."
        return
    yield "The sum telescopes. Put"
    yield notation.define(name(index), notation.game.worded(notation.neat(as_sympy(partial), inside)))
    yield prose("Then {} is the first term, and each later term is a difference:", name(low))
    later, increase = facts.between(index, low + 1, high), plus([name(index - 1), inside.decided(series.term)])
    step = notation.display(name(index), increase, where=later, numbered=True)
    yield step
    if identity := identity_in(steps, partial):
        yield from algebra(identity, notation, step.reference)
    last = notation.neat(as_sympy(partial).xreplace({index: high}), facts.also(low <= high))
    yield "So that sum is"
    yield notation.display(name(high), notation.game.worded(last), where=inside, end="." * facts.implies(low <= high))
    if not facts.implies(low <= high):
        yield prose("if {}, and otherwise 0.", notation.plainly(facts, low <= high))


def _by_induction(lemma: Induction, steps: Sequence[Step], notation: Notation) -> Iterator[Block]:
    series, n, facts = series_of(lemma.sum), sympy.Symbol(lemma.parameter), notation.space.parameters
    index, after, first = series.index, {n: n + 1}, {n: as_sympy(lemma.first)}
    value, ratio, partial = map(as_sympy, (lemma.value, lemma.ratio, lemma.partial))
    total, helper = notation.function("SUA"), notation.function("GTPW")
    later = series.of(series.term.xreplace(after))
    notation.means(total(n), series.shown)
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
        yield prose(
            "The terms of {} telescope. To find their partial sums we try, as in Zeilberger's method, a rational "
            "function of {} times the term, and get",
            *(plus([total(n + 1), minus(times(ratio, total(n)))]), index),
        )
        yield notation.define(helper(index), partial)
        inside = facts.between(index, series.low + 1, series.high)
        yield prose("For {},", (series.low < index) & (index <= series.high))
        step = notation.display(
            difference, plus([helper(index), -helper(index - 1)]), where=inside, end=",", numbered=True
        )
        yield step
        at_first = notation.neat(partial.xreplace({index: series.low}))
        yield prose(
            "and at {} the left side is {}, which is {}.", sympy.Eq(index, series.low), at_first, helper(series.low)
        )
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
    evaluated = plus(map(notation.neat, ends))
    sides = [plus([*known, *gained]), *([evaluated] if ends[1:] and partial != 0 else []), rest]
    growth = plus([total(n + 1), minus(times(ratio, total(n)))])
    recurrence = notation.display(growth, *sides, where=facts, numbered=True)
    yield recurrence
    shifted = lemma.value.substituted({lemma.parameter: Name(lemma.parameter) + 1}) - lemma.ratio * lemma.value
    own = claimed(facts, value.xreplace(after), ratio * value, rest)
    checks.append(
        (f"{recurrence.reference} with the right side in place of the sum", _cases(own, identity_in(steps, shifted)))
    )
    place = notation.routine(f"the recurrence {recurrence.reference}", _checks(checks, notation))
    yield (
        "The right side satisfies the same recurrence, so the two sides are always equal. "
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
    tail = sympy.Sum(term, (j, high + 1, row.high))
    notation.means(name(k), series.term)
    upright = 1 / factor if sympy.numer(factor) == 1 else factor
    blocks: list[Block] = [
        prose(
            "Call the term of the outer sum {}, and pair it with its mirror image {}. In the inner sum of that, put "
            "{} for {}. By the symmetries {} and {},",
            *(name(k), name(mirror), centre - j, j),
            notation.inline(term, row.at(centre - j), where=across),
            notation.inline(upright, upright.xreplace({k: mirror}), where=outer),
        ),
        notation.display(
            plus([name(k), name(mirror)]),
            times(factor, plus([inner, tail])),
            times(factor, row.shown),
            factor * whole,
            where=outer,
            end=",",
        ),
        prose("since {}. Adding over all {} counts each term twice, so we halve the result.", parts[0].reason, k),
    ]
    scale = notation.neat(sympy.powsimp(evident(facts, whole * factor.xreplace({k: series.low}) / 2)))
    return tree_of(scale) * Sum(lemma.weight, lemma.sum.index, lemma.sum.low, lemma.sum.high), blocks


def _by_pairing(lemma: Pairing, steps: Sequence[Step], notation: Notation) -> Iterator[Block]:
    series, name, total = series_of(lemma.sum), notation.function("tab"), lemma.sum
    index, low, high = series.index, series.low, series.high
    pair = plus([name(index), name(low + high - index)])
    yield prose("Call the term {}, and pair it with its mirror image. Then", name(index))
    notation.means(name(index), series.term)
    outermost = times(name(low) + name(high), as_sympy(lemma.weight))
    paired = notation.display(pair, outermost, where=series.inside(notation.space.parameters), numbered=True)
    yield paired
    yield prose(
        "Indeed the two sides agree at {}, and they change in the same ratio from {} to {}. "
        "We check that with the denominators cleared.",
        *(sympy.Eq(index, low), index, index + 1),
    )
    both = total.term + total.at(total.low + total.high - Name(total.index))
    if identity := identity_in(steps, both.substituted({total.index: Name(total.index) + 1}) * lemma.weight):
        yield from algebra(identity, notation, "the equality of the ratios")
    yield prose("Adding {} over all {} counts each term twice, which gives the sum.", paired.reference, index)


def shown_lemmas(derivation: Derivation, notation: Notation) -> list[ShownLemma]:
    """Return the lemmas to show, without those that a shorter proof of an earlier one has made needless."""
    checks = [part.steps for part in derivation.obligations if part.name == A_SUM]
    rest = derivation.solution.answer - derivation.formula
    shown: list[ShownLemma] = []
    for done, steps in zip(derivation.lemmas, checks, strict=True):
        if done.lemma.sum in rest.walk():
            shown.append(show_lemma(done, steps, notation, shown, bool(derivation.solution.values)))
            rest = with_lemmas(rest, [shown[-1].done])
    return shown
