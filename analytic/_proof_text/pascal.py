"""A sum evaluated by a rule like Pascal's, which makes each of its terms from two terms of the next such sum."""

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.certificate import Induction
from analytic._proof_text.notation import Notation
from analytic._proof_text.reduction import as_polynomials
from analytic._proof_text.series import UnevaluatedSum
from analytic._proof_text.simplify import cancels, evident, has_value, quotient
from analytic._proof_text.unevaluated import minus, plus, times
from chains._documents.blocks import Block, joined
from chains._documents.values import prose
from chains._expressions.forms import parts_of
from chains._expressions.to_sympy import as_sympy


def by_pascal_rule(lemma: Induction, notation: Notation) -> list[Block]:
    """Return the proof of the lemma, or nothing unless its term obeys such a rule and the sums grow by one term."""
    n, k, facts = sympy.Symbol(lemma.parameter), sympy.Symbol(lemma.sum.index), notation.space.parameters
    series = UnevaluatedSum(as_sympy(lemma.sum.term), k, as_sympy(lemma.sum.low), as_sympy(lemma.sum.high))
    later, low, high = series.of(series.term.xreplace({n: n + 1})), series.low, series.high
    if low.has(n) or (high - n).has(n) or not facts.implies(low <= high) or (rule := _rule(series, later)) is None:
        return []
    shift, weight, scale = rule
    # Summed over these k, the right side is the whole sum at n, and each part of the left lacks only end terms.
    inside = facts.between(k, low + shift, high + shift)
    lacking = (
        [(1, low), (weight, low), (weight, low + 1), (-weight, high + 2)] if shift else [(1, high + 1), (weight, low)]
    )
    values = {place: _plain(later.at(place), facts) for _, place in lacking}
    ends = sympy.factor(sum(times_taken * values[place] for times_taken, place in lacking))
    if not has_value(inside, later.term, later.at(k + 1), scale) or not cancels(
        scale - (1 + weight) * as_sympy(lemma.ratio)
    ):
        return []
    total, term = notation.function("SUA"), notation.function("abt")
    notation.means(total(n), series.shown)
    notation.means(term(n, k), series.term)
    second = minus(times(-weight, term(n + 1, k + 1))) if weight.is_negative else times(weight, term(n + 1, k + 1))
    known = [notation.inline(term(n + 1, place), value, where=facts) for place, value in values.items()]
    return [
        prose(
            "Call the left side {}, and its term {}. Like Pascal's rule, the following links the terms for {} to "
            "those for {}, as one sees on writing the binomial coefficients in factorials. For {},",
            *(total(n), term(n, k), n + 1, n, (low + shift <= k) & (k <= high + shift)),
        ),
        notation.display(plus([term(n + 1, k), second]), times(scale, term(n, k - shift)), where=inside),
        prose(
            "Sum this over {}. Each part on the left gives a multiple of {}, but for the end terms {}. So",
            *(k, total(n + 1), joined(known, last=" and ")),
        ),
        notation.display(plus([times(1 + weight, total(n + 1)), -ends]), times(scale, total(n)), where=facts),
        *_solved(lemma, 1 + weight, ends / (1 + weight), total, notation),
    ]


def _plain(term: sympy.Expr, facts: SympyFacts) -> sympy.Expr:
    return quotient(as_polynomials(facts, evident(facts, term)), sympy.S.One)


def _rule(series: UnevaluatedSum, later: UnevaluatedSum) -> tuple[int, sympy.Expr, sympy.Expr] | None:
    """Return s, a number w and a factor c such that later(k) + w later(k + 1) = c term(k - s)."""
    k, unknowns = series.index, sympy.symbols("w c", cls=sympy.Dummy)
    for shift in (0, 1) if series.term.has(sympy.binomial) else ():
        ahead, earlier = (quotient(term, later.term) for term in (later.at(k + 1), series.at(k - shift)))
        gap = sympy.numer(sympy.together(1 + unknowns[0] * ahead - unknowns[1] * earlier))
        if gap.is_polynomial():
            for weight, scale in sympy.linsolve(sympy.Poly(gap, k).coeffs(), unknowns):
                if weight.is_Rational and weight not in (0, -1):
                    return shift, weight, sympy.factor(scale)
    return None


def _solved(lemma: Induction, multiple: sympy.Expr, gain: sympy.Expr, total: type, notation: Notation) -> list[Block]:
    """Return the way from the recurrence, in which each sum is a multiple of the last plus the `gain`, to the value."""
    n, facts, value = sympy.Symbol(lemma.parameter), notation.space.parameters, notation.neat(as_sympy(lemma.value))
    first, ratio = {n: as_sympy(lemma.first)}, sympy.factor(as_sympy(lemma.ratio))
    factor, inner = value.as_independent(sympy.Sum, as_Add=False)
    begins = prose(
        "At {} both sides of the claim are {}",
        sympy.Eq(n, first[n]),
        notation.neat(value.xreplace(first), facts.at(first)),
    )
    if isinstance(inner, sympy.Sum) and parts_of(inner)[3] == n and not inner.function.has(n):
        scale, last = sympy.powsimp(1 / factor), inner.function.xreplace({inner.variables[0]: n + 1})
        after = scale.xreplace({n: n + 1})
        if quotient(after * ratio, scale) == 1 and quotient(after * gain, last) == 1:
            return [
                prose("Multiplying by {} puts this in a form that telescopes:", sympy.powsimp(after / multiple)),
                notation.display(times(after, total(n + 1)), plus([times(scale, total(n)), last]), where=facts),
                prose(
                    "So from {} to {}, the product {} grows by the same amount as {} does. {}, and the claim follows "
                    "by induction.",
                    n,
                    n + 1,
                    times(scale, total(n)),
                    inner,
                    begins,
                ),
            ]
    return [
        "The right side of the claim satisfies the same recurrence:",
        notation.display(value.xreplace({n: n + 1}), plus([times(ratio, value), gain]), where=facts),
        (begins, ", so by induction they are always equal."),
    ]
