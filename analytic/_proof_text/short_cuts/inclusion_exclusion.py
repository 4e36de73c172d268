"""A mean by inclusion and exclusion. A move only scales each term of the sum, so it is checked term by term."""

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.check import Derivation
from analytic._checker.values import CheckedValue
from analytic._proof_text.notation import Notation
from analytic._proof_text.reduction import as_polynomials
from analytic._proof_text.simplify import cancels, has_value
from analytic._proof_text.unevaluated import minus, over_range, plus, times
from chains._display.rules import point
from chains._documents.blocks import Block, Line, TextTable
from chains._documents.values import maths, prose
from chains._expressions.forms import parts_of
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import TRUE
from chains._rules.view import SympyMove

_BELOW_ZERO = (
    "If a move would take {} below 0, both products are 0: the probability is 0, and so is either the factor or {}."
)


def term_by_term(derivation: Derivation, solved: CheckedValue, notation: Notation, stated: str) -> list[Block]:
    """Return the check of a mean number of steps that sums multiples of C(m, j) over j, where moves lower m.

    Empty if the formula is not of this kind.
    """
    formula, game, space = notation.apart_from_moves(as_sympy(solved.formula)), notation.game, notation.space
    is_mean = solved.unknown.order == 1 and solved.unknown.event == TRUE and derivation.solution.problem.cost is None
    if not is_mean or not isinstance(formula, sympy.Sum) or solved.function != solved.formula or game.words.values:
        return []
    term, j, low, high = parts_of(formula)
    weight, row = term.as_independent(*game.variables, as_Add=False)
    if not isinstance(row, sympy.binomial) or row.args[1] != j or low != 1 or high.has(*game.variables):
        return []
    m, inside = row.args[0], space.playing.between(j, low, high)
    if m.has(j) or not space.playing.implies((m >= 1) & (m <= high)):
        return []
    shares = [share for move in space.moves if (share := _share(inside, move, row)) is not None]
    if len(shares) < len(space.moves):
        return []
    scale = 1 - 1 / weight.xreplace({(-1) ** (j + 1): sympy.S.One})
    if (-1) ** (j + 1) not in sympy.Mul.make_args(weight):
        return []
    expanded = as_polynomials(inside, scale)
    if not cancels(sympy.Add(*shares) - expanded):
        return []
    letter = notation.function("cqa")(j)
    rows: list[list[Line]] = [
        [
            point(move.to.values()),
            maths(notation.factored(as_polynomials(inside, move.probability))),
            maths(row.xreplace(move.to)),
            maths(notation.factored(share)),
        ]
        for move, share in zip(space.moves, shares, strict=True)
    ]
    (top,) = notation.spare("mMr")
    absorption = sympy.Eq(sympy.binomial(top - 1, j), (top - j) / top * sympy.binomial(top, j))
    beyond = not space.playing.implies(sympy.And(*(m.xreplace(move.to) >= 0 for move in space.moves)))
    notation.means(letter, sympy.Add(*shares))
    return [
        prose(
            "The formula is a sum by inclusion and exclusion, and we follow each {} through one move. "
            "For {}, the absorption identity says that {}. Use it once for each unit by which a move lowers {}. "
            "Then in each row below, the probability times the next value is the factor times {}.",
            *(row, top >= 1, absorption, m, row),
        ),
        *([prose(_BELOW_ZERO, m, row)] if beyond else []),
        TextTable(["move to", "probability", "next value", "factor"], rows),
        "Over their common denominator, the factors add up to",
        notation.display(letter, notation.factored(expanded), scale, where=inside),
        prose("So on average a move multiplies {} by {}, and lowers the right side of {} by", row, letter, stated),
        notation.display(
            over_range(times((-1) ** (j + 1) * row / (1 - letter), 1 - letter), j, low, high),
            sympy.Sum((-1) ** (j + 1) * row, (j, 1, m)),
            plus([sympy.S.One, minus(sympy.Pow(sympy.Add(1, -1, evaluate=False), m, evaluate=False))]),
            sympy.S.One,
            end=",",
        ),
        prose("by the binomial theorem, since {}. That is what the first-step equation says.", (m >= 1) & (m <= high)),
    ]


def _share(facts: SympyFacts, move: SympyMove, row: sympy.Expr) -> sympy.Expr | None:
    """Return the move's probability times the next value of the binomial, as a multiple of its present value."""
    m, j = row.args
    fall = sympy.expand(m - m.xreplace(move.to))
    if (
        move.ranges
        or not fall.is_Integer
        or fall < 0
        or not facts.also(~move.when).implies(sympy.Eq(move.probability, 0))
    ):
        return None
    chance = as_polynomials(facts, move.probability)
    share = sympy.factor(chance * sympy.Mul(*((m - j - i) / (m - i) for i in range(fall))))
    if not share.is_rational_function() or not has_value(facts, share):
        return None
    if not facts.also(m < fall).implies(sympy.Eq(chance, 0) & (sympy.Eq(share, 0) | (j > m))):
        return None
    return share
