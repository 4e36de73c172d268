"""Lemmas that evaluate sums. To add one, give it a class in `certificate` and a case in `check_lemma`."""

from collections.abc import Sequence
from dataclasses import dataclass

from analytic._checker.certificate import Induction, Lemma, Pairing, Telescoping
from analytic._checker.facts import Facts
from analytic._checker.identities import require_equal
from analytic._checker.laws import MAX_SHIFT
from analytic._checker.normal_form import constant
from analytic._checker.steps import A_SUM, Unchecked, obligation
from chains._expressions.tree import ONE, ZERO, Expr, If, Name, Sum, all_of


@dataclass(frozen=True)
class Evaluated:
    """A lemma that was accepted, and the value that it gives its sum."""

    lemma: Lemma
    value: Expr


def telescope(facts: Facts, total: Sum, partial: Expr) -> Expr:
    """Return the value of a sum whose terms are known to have values, given a formula for its partial sums."""
    index, low, high = Name(total.index), total.low, total.high
    inside, filled = facts.between(total.index, low, high), low <= high
    inside.require_number(partial)
    require_equal(facts.also(filled), partial.substituted({total.index: low}), total.at(low))
    require_equal(inside.also(index > low), partial, partial.substituted({total.index: index - 1}), total.term)
    value = partial.substituted({total.index: high})
    return value if facts.implies(filled) else If(filled, value, ZERO)


def check_lemma(facts: Facts, lemma: Lemma) -> Evaluated:
    with obligation(A_SUM):
        if not isinstance(lemma.sum, Sum):
            raise Unchecked("a lemma must be about one sum")
        facts.require_number(lemma.sum)
        match lemma:
            case Telescoping():
                return Evaluated(lemma, telescope(facts, lemma.sum, lemma.partial))
            case Induction():
                return Evaluated(lemma, _by_induction(facts, lemma))
            case Pairing():
                return Evaluated(lemma, _by_pairing(facts, lemma))


def _by_induction(facts: Facts, lemma: Induction) -> Expr:
    total, n = lemma.sum, Name(lemma.parameter)
    if n.name not in facts.integers:
        raise Unchecked(f"{n.name} is not an integer parameter")
    first, after = {n.name: lemma.first}, {n.name: n + 1}
    growth = constant(total.high.substituted(after) - total.high)
    if n.name in total.low.names | lemma.first.names or growth is None or not 0 <= growth <= MAX_SHIFT:
        raise Unchecked(f"the sum must keep its lower limit, and gain a fixed number of terms, as {n.name} grows")
    facts.require_whole(lemma.first)
    facts.require_number(lemma.value)
    # Every admitted n is reached from the first through admitted values.
    facts.require(n >= lemma.first)
    before = all_of(facts.at({n.name: n - 1}).hypotheses)
    facts.also(n > lemma.first).require_condition(before)
    facts.also(n > lemma.first).require(before)
    require_equal(facts.at(first), total.substituted(first), lemma.value.substituted(first))
    both = facts.also(*facts.at(after).hypotheses)
    both.require_number(lemma.ratio)
    later = total.term.substituted(after)
    shared = telescope(both, Sum(later - lemma.ratio * total.term, total.index, total.low, total.high), lemma.partial)
    gained = [later.substituted({total.index: total.high + (i + 1)}) for i in range(growth)]
    require_equal(both, lemma.value.substituted(after) - lemma.ratio * lemma.value, shared, *gained)
    return lemma.value


def _by_pairing(facts: Facts, lemma: Pairing) -> Expr:
    total, weight = lemma.sum, lemma.weight
    index, low, high = Name(total.index), total.low, total.high
    inside, first, after = facts.between(total.index, low, high), {total.index: low}, {total.index: index + 1}
    pair = total.term + total.at(low + high - index)
    facts.require(low <= high)
    inside.require_number(weight)
    inside.require_nonzero(weight)
    require_equal(facts, weight.substituted(first), ONE)
    require_equal(inside.also(index < high), pair.substituted(after) * weight, pair * weight.substituted(after))
    return pair.substituted(first) / 2 * Sum(weight, total.index, low, high)


def with_lemmas(expr: Expr, lemmas: Sequence[Evaluated]) -> Expr:
    """Return the expression with each lemma's sum replaced by its value, in turn."""
    for done in lemmas:
        expr = _replaced(expr, done.lemma.sum, done.value)
    return expr


def _replaced(expr: Expr, total: Sum, value: Expr) -> Expr:
    if expr == total:
        return value
    if isinstance(expr, Sum) and expr.index in total.names | value.names:  # there the name means something else
        return expr
    return expr.mapped(lambda part: _replaced(part, total, value))
