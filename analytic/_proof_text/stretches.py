"""A sum over the range of a move, cut where its term changes form, so that standard identities sum each stretch."""

from itertools import pairwise

import sympy

from analytic._certificates.views import SympyFacts
from analytic._proof_text.cases import without_cases
from analytic._proof_text.notation import Notation
from analytic._proof_text.series import UnevaluatedSum, summed
from analytic._proof_text.simplify import evident
from chains._documents.blocks import Block, Items, Line, joined
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Compare, Sum


def in_stretches(facts: SympyFacts, total: Sum, notation: Notation) -> tuple[list[Block], list[sympy.Expr]] | None:
    """Return the argument and the sum of each stretch, or None unless every stretch is standard."""
    index, first, last = sympy.Symbol(total.index), as_sympy(total.low), as_sympy(total.high)
    tests = [[*map(as_sympy, part.parts)] for part in total.term.walk() if isinstance(part, Compare)]
    places = [side for test in tests for x, side in (test, test[::-1]) if x == index and not side.has(index)]
    cuts = dict.fromkeys([*(place + step for place in places for step in (0, 1)), first + 1, last])
    for inner in ([], *([cut] for cut in cuts), [first + 1, last]):
        ends = [first, *inner, last + 1]
        if not all(facts.implies(low <= high) for low, high in pairwise(ends)):
            continue
        found = [_stretch(facts, total, low, high - 1, notation) for low, high in pairwise(ends)]
        if all(found):
            lines = [stretch[0] for stretch in found if stretch]
            opening = prose("Take first the sum over {}.", index)
            blocks: list[Block] = [opening, Items(lines)] if inner else [(opening, " ", lines[0])]
            return blocks, [value for stretch in found if stretch for value in stretch[1]]
    return None


def _stretch(
    facts: SympyFacts, total: Sum, low: sympy.Expr, high: sympy.Expr, notation: Notation
) -> tuple[Line, list[sympy.Expr]] | None:
    index = sympy.Symbol(total.index)
    inside = facts.between(index, low, high)
    if (plain := without_cases(inside.inert, total.term)) is None:
        return None
    term = evident(inside, as_sympy(plain[0]))
    if low == high:
        term = notation.neat(term.xreplace({index: low}), facts)
        return prose("At {} the term is {}.", sympy.Eq(index, low), term), [term]
    if not term.is_rational_function():
        term = sympy.Add(
            *(notation.neat(part, inside) for part in sympy.Add.make_args(sympy.expand_mul(term, deep=False)))
        )
    parts = summed(facts, UnevaluatedSum(term, index, low, high), *notation.spare("mMr"))
    if not parts or not all(part.reason for part in parts):
        return None
    values = [notation.neat(part.value, facts) for part in parts]
    opening = prose("For {} from {} to {} the term is {}. ", index, low, high, sympy.Add(*(p.term for p in parts)))
    if not parts[1:]:
        return prose("{}Since {}, the sum is {}.", opening, parts[0].reason, values[0]), values
    sums = [prose("The part {} gives {}, since {}.", p.term, v, p.reason) for p, v in zip(parts, values, strict=True)]
    return (opening, joined(sums, " ")), values
