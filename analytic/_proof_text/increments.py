"""A sum with floors in its terms, found from how much it grows when its parameter rises by 1."""

from collections.abc import Iterator

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.notation import Notation
from analytic._proof_text.residues import ROUNDINGS, classes_for
from analytic._proof_text.samples import Written
from analytic._proof_text.series import UnevaluatedSum
from analytic._proof_text.simplify import evident
from analytic._proof_text.unevaluated import bracketed, over_range, plus, written
from chains._documents.blocks import Block, Heading, Items, joined
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy

MOST_NEW_TERMS = 4


def grows_plainly(series: UnevaluatedSum, derivation: Derivation, notation: Notation) -> bool:
    """Tell whether the answer is a polynomial in one size, and this sum with floors gains a few terms at each size."""
    game, facts = notation.game, notation.space.parameters
    if len(game.parameters) != 1 or not notation.samples or derivation.solution.values:
        return False
    ((n, first),) = notation.samples[0].items()
    gained = sympy.expand(series.high.xreplace({n: n + 1}) - series.high)
    return (
        series.term.has(*ROUNDINGS)
        and not (series.term + series.low).has(n)
        and gained in range(1, MOST_NEW_TERMS + 1)
        and as_sympy(derivation.formula).is_polynomial()
        and facts.implies(n >= first)
        and classes_for(_growth(series, n, notation), facts.integers) is not None
    )


def _growth(series: UnevaluatedSum, n: sympy.Symbol, notation: Notation) -> list[sympy.Expr]:
    """Return the terms that the sum gains, and then the growth of what is counted before the first step."""
    places = range(1, sympy.expand(series.high.xreplace({n: n + 1}) - series.high) + 1)
    terms = [evident(notation.space.parameters, series.at(series.high + place)) for place in places]
    return [*terms, notation.opening.xreplace({n: n + 1}) - notation.opening]


def by_increments(series: UnevaluatedSum, derivation: Derivation, notation: Notation) -> Iterator[Block]:
    """Yield the way from a sum that `grows_plainly` to the formula."""
    facts, formula, opening = notation.space.parameters, as_sympy(derivation.formula), notation.opening
    ((n, first),), (i,), total = notation.samples[0].items(), notation.spare("ijl"), notation.function("AST")
    parts, step = _growth(series, n, notation), sympy.expand(formula.xreplace({n: n + 1}) - formula)
    notation.means(total(n), plus([opening, series.shown]))
    yield Heading("The sum")
    yield prose(
        "Let {} be the answer, which is this sum{}. The terms do not depend on {}, so passing from {} to {} only "
        "brings in those for {}{}:",
        *(total(n), prose(" plus the {} from before the first step", opening) if opening != 0 else (), n, n, n + 1),
        *(
            joined(
                [maths(sympy.Eq(series.index, series.high + place)) for place in range(1, len(parts))], last=" and "
            ),
            prose(", and changes {} to {}", opening, opening.xreplace({n: n + 1})) if opening.has(n) else (),
        ),
    )
    yield notation.display(
        plus([total(n + 1), -total(n)]), _bracketed([part for part in parts if part != 0]), where=facts
    )
    lines = []
    for each in classes_for(parts, facts.integers) or ():
        value = notation.inline(
            _bracketed([*map(each.value, parts[: len(parts) - (parts[-1] == 0)])]),
            step,
            where=facts.also(each.condition),
        )
        lines.append(prose("If {}, this is {}.", each.name, value))
    yield Items(lines)
    start = formula.xreplace({n: first})
    yield prose(
        "Since {} by direct calculation, we get",
        notation.inline(
            total(first), plus([at_first := opening.xreplace({n: first}), start - at_first]), start, where=facts
        ),
    )
    increments = over_range(step.xreplace({n: i}), i, first, n - 1)
    yield notation.display(total(n), plus([start, increments]), notation.stated(formula), where=facts)


def _bracketed(parts: list[sympy.Expr]) -> Written:
    return plus(bracketed(part) if part.is_Add else written(part) for part in parts)
