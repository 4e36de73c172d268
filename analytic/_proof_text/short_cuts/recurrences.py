"""A linear recurrence with constant coefficients, solved by its roots or by Pascal's triangle."""

from collections.abc import Sequence
from typing import NamedTuple

import sympy

from analytic._proof_text.notation import Notation
from analytic._proof_text.simplify import cancels
from analytic._proof_text.unevaluated import plus, times
from chains._documents.blocks import Block, joined
from chains._documents.values import maths, prose
from chains._expressions.forms import parts_of


class Recurrence(NamedTuple):
    """The distance of `name` from the `centre` is a sum of earlier ones, times the `weights`. It is wanted at `n`."""

    name: type
    m: sympy.Symbol
    weights: Sequence[sympy.Expr]
    centre: sympy.Expr
    firsts: Sequence[sympy.Expr]
    n: sympy.Expr


def by_roots(recurrence: Recurrence, formula: sympy.Expr, notation: Notation) -> list[Block]:
    """Return the solution by the roots of the characteristic equation, if they are rational and different."""
    a, m, weights, centre, firsts, n = recurrence
    facts, x, order = notation.space.parameters, notation.spare("λxyz")[0], len(weights)
    right = sympy.Add(*(weight * x ** (order - back) for back, weight in enumerate(weights, 1)))
    factors = [
        factor for factor, _ in sympy.factor_list(sympy.numer(sympy.together(x**order - right)), x)[1] if factor.has(x)
    ]
    if len(factors) < order:
        return []
    roots = [notation.factored(sympy.factor(sympy.solve(factor, x)[0])) for factor in factors]
    letters = notation.spare("ABCDEF", order)
    powers = sympy.Matrix([[root**time for root in roots] for time in range(order)])
    scales = [
        notation.factored(sympy.factor(scale))
        for scale in powers.LUsolve(sympy.Matrix([value - centre for value in firsts]))
    ]
    terms = [
        [times(scale, root**time) for scale, root in zip(each, roots, strict=True) if scale != 0]
        for each, time in ((letters, m), (scales, n))
    ]
    is_right = cancels(centre + sum(scale * root**n for scale, root in zip(scales, roots, strict=True)) - formula)
    if not is_right or not facts.implies(sympy.Ne(powers.det(), 0)):
        return []
    for letter, scale in zip(letters, scales, strict=True):
        notation.means(letter, scale)
    text = prose(
        "The characteristic equation {} has the roots {}. So {} for some constants, and the first values give {}. "
        "Hence",
        *(sympy.Eq(x**order, right), joined([*map(maths, roots)], last=" and ")),
        notation.inline(a(m), plus([centre, *terms[0]]), where=facts.for_all(m).also(m >= 0)),
        joined([maths(sympy.Eq(*pair)) for pair in zip(letters, scales, strict=True)], last=" and "),
    )
    return [text, notation.display(a(n), plus([centre, *terms[1]]), notation.stated(formula), where=facts)]


def by_pascal(recurrence: Recurrence, formula: sympy.Expr, notation: Notation) -> list[Block]:
    """Return the solution of a recurrence of order 2 by Fibonacci numbers, or by a diagonal of Pascal's triangle."""
    a, m, weights, centre, firsts, n = recurrence
    facts, parts = notation.space.parameters, [*formula.atoms(sympy.fibonacci, sympy.Sum)]
    if len(weights) != 2 or len(parts) != 1 or not facts.implies(sympy.Ne(weights[0], 0)):
        return []
    (size,) = n.free_symbols
    (part,), scale, ratio = parts, weights[0], notation.factored(sympy.factor(weights[1] / weights[0] ** 2))
    if isinstance(part, sympy.Sum):
        term, j, low, high = parts_of(part)
        row = sympy.binomial(high - j, j)
        if low != 0 or high - n not in (0, 1) or not cancels(term - row * ratio**j):
            return []
        top = high.xreplace({size: m + size - n}) - j
        rule = prose(
            "by Pascal's rule, {}",
            sympy.Eq(sympy.binomial(top + 2, j), sympy.Add(sympy.binomial(top + 1, j), sympy.binomial(top + 1, j - 1))),
        )
    elif ratio != 1 or not (part.args[0] - n).is_Integer:
        return []
    else:
        rule = "by the definition of the Fibonacci numbers"
    starts = [part.xreplace({size: time + size - n}).doit() for time in (0, 1)]
    scaled = [(value - centre) / scale**time for time, value in enumerate(firsts)]
    sign = sympy.factor(sum(scaled) / sum(starts))
    if not cancels(scaled[1] - sign * starts[1]) or not cancels(centre + sign * scale**n * part - formula):
        return []
    b, times_left = notation.function("BST"), facts.for_all(m).also(m >= 0)
    notation.means(b(m), (a(m) - centre) / (sign * scale**m))
    text = prose(
        "Write {}. Then the recurrence becomes {}, with {} and {}. Now {} has the same first values, and obeys the "
        "same recurrence {}. So it is {}, and",
        notation.inline(
            a(m),
            plus([centre, times(sign, scale**m, b(m))]),
            where=times_left,
        ),
        notation.inline(b(m + 2), plus([b(m + 1), times(ratio, b(m))]), where=times_left),
        *(notation.inline(b(time), value) for time, value in enumerate(starts)),
        *(part.xreplace({size: m + size - n}), rule, b(m)),
    )
    return [text, notation.display(a(n), notation.stated(formula), where=facts)]
