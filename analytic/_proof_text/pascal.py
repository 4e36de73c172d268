"""A sum evaluated by a rule like Pascal's, which makes each of its terms from two terms of the next such sum."""

from collections.abc import Sequence

import sympy

from analytic._checker.certificate import Induction
from analytic._proof_text.notation import Notation
from analytic._proof_text.reduction import as_polynomials
from analytic._proof_text.series import UnevaluatedSum
from analytic._proof_text.simplify import combined, evident, has_value, quotient, with_positive_factors
from analytic._proof_text.unevaluated import bracketed, minus, plus, times
from chains._documents.blocks import Block, Line, joined
from chains._documents.values import maths, prose
from chains._expressions.forms import parts_of
from chains._expressions.to_sympy import as_sympy


def by_pascal_rule(lemma: Induction, notation: Notation) -> list[Block]:
    """Return the proof of the lemma, or nothing unless its term obeys such a rule and the sums grow by one term."""
    n, k, facts = sympy.Symbol(lemma.parameter), sympy.Symbol(lemma.sum.index), notation.space.parameters
    outside, term = as_sympy(lemma.sum.term).as_independent(k, as_Add=False)
    series = UnevaluatedSum(term, k, as_sympy(lemma.sum.low), as_sympy(lemma.sum.high))
    later, low, high = series.of(term.xreplace({n: n + 1})), series.low, series.high
    if low.has(n) or (high - n).has(n) or not facts.implies(low <= high) or (rule := _rule(series, later)) is None:
        return []
    (shift, weight, scale), value = rule, notation.neat(as_sympy(lemma.value) / outside)
    # Summed over these k, the right side is the whole sum at n, and each part of the left lacks only end terms.
    inside = facts.between(k, low + shift, high + shift)
    lacking = (
        [[later.at(low)], [later.at(low), later.at(low + 1), -later.at(high + 2)]]
        if shift
        else [[later.at(high + 1)], [later.at(low)]]
    )
    lacking = [[as_polynomials(facts, evident(facts, end)) for end in ends] for ends in lacking]
    gain = combined(facts, [*lacking[0], *(weight * end for end in lacking[1] if end != 0)]) / (1 + weight)
    if not has_value(inside, later.term, later.at(k + 1), scale) or not has_value(facts, 1 / outside):
        return []
    total, terms, right = notation.function("SUA"), [later.term, weight * later.at(k + 1)], series.at(k - shift)
    notation.means(total(n), series.shown)
    shares = [with_positive_factors(inside, quotient(part, right)) for part in terms]
    is_pascal = not any(
        part.has(n, k) for part in (scale, *(quotient(part / _row(part), right / _row(right)) for part in terms))
    )
    how = "by Pascal's rule" if is_pascal else prose("by writing the binomial coefficients in factorials")
    sides = [plus(map(sympy.powsimp, terms)), *[times(plus(shares), right)] * (not is_pascal), times(scale, right)]
    first, second = (plus([total(n + 1), *(-end for end in ends)]) for ends in lacking)
    second = minus(times(-weight, second)) if weight.is_negative else times(weight, bracketed(second))
    opening = prose("Call the left side {}.", total(n))
    if outside != 1:
        opening = prose(
            "Without the common factor {}, the claim is that {} equals {}.",
            outside,
            notation.inline(total(n), series.shown, where=facts),
            value,
        )
    ends = [end for end in lacking[1] if end.has(sympy.binomial)]
    equal: Line = ()
    if gain == 0 and ends[1:]:
        equal = prose("Since {}, ", notation.inline(ends[0], quotient(ends[0], ends[1]) * ends[1], where=facts))
    (j,) = notation.spare("jilm")
    multiple = prose("{} times ", weight) if weight != 1 else ()
    skipped = [maths(sympy.Eq(j, low + place)) for place in range(shift + 1)]
    beyond = prose(
        " (The one for {} is 0.)" if lacking[1][-1] == 0 else " (The one for {} is extra.)",
        sympy.Eq(j, high + 2),
    )
    return [
        prose(
            "{} To get a recurrence, we combine two neighbouring terms of {}. For {}, {},",
            *(opening, total(n + 1), (low + shift <= k) & (k <= high + shift), how),
        ),
        notation.display(*sides, where=inside),
        prose(
            "Sum this over these {}. The first terms on the left are those of {}, without the one for {}. With {}, the "
            "second terms are {}those of {} in the index {}, without {} for {}.{} The right side gives {}{}. So",
            *(k, total(n + 1), sympy.Eq(k, low if shift else high + 1), sympy.Eq(j, k + 1), multiple, total(n + 1), j),
            *("those" if shift else "the one", joined(skipped, last=" and "), beyond if shift else ()),
            *(times(scale, total(n)), prose(", in the index {}", k - 1) if shift else ()),
        ),
        notation.display(plus([bracketed(first), second]), times(scale, total(n)), where=facts),
        *_solved(total(n), value, (1 + weight, scale / (1 + weight), gain), as_sympy(lemma.first), equal, notation),
    ]


def _row(term: sympy.Expr) -> sympy.Expr:
    return term.as_independent(sympy.binomial, as_Add=False)[1] if sympy.denom(term).is_number else sympy.S.One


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


def _solved(
    total: sympy.Expr,
    value: sympy.Expr,
    recurrence: Sequence[sympy.Expr],
    first: sympy.Expr,
    why: Line,
    notation: Notation,
) -> list[Block]:
    """Return the way to the value from a multiple of a recurrence: each sum is a ratio times the last, plus a gain."""
    (n,), facts, (multiple, ratio, gain) = total.args, notation.space.parameters, recurrence
    after, (factor, inner) = {n: n + 1}, value.as_independent(sympy.Sum, as_Add=False)
    known = notation.inline(
        total.xreplace({n: first}), notation.neat(value.xreplace({n: first}), facts.at({n: first})), where=facts
    )
    if isinstance(inner, sympy.Sum) and parts_of(inner)[3] == n and not inner.function.has(n):
        scale, last = sympy.powsimp(1 / factor), inner.function.xreplace({inner.variables[0]: n + 1})
        if quotient(scale.xreplace(after) * ratio, scale) == 1 and quotient(scale.xreplace(after) * gain, last) == 1:
            scaled = times(scale, total)
            return [
                prose(
                    "Multiplying by {} puts this in a form that telescopes:",
                    sympy.powsimp(scale.xreplace(after) / multiple),
                ),
                notation.display(
                    times(scale.xreplace(after), total.xreplace(after)), plus([scaled, last]), where=facts
                ),
                prose(
                    "Since {}, adding up these increases gives {}, as claimed.",
                    known,
                    notation.inline(scaled, inner, where=facts),
                ),
            ]
    return [
        (why or "Here ", "the end terms cancel, and leave") if gain == 0 else "That is,",
        notation.display(total.xreplace(after), plus([times(ratio, total), gain]), where=facts),
        prose("Since {}, induction gives {}, as claimed.", known, notation.inline(total, value, where=facts)),
    ]
