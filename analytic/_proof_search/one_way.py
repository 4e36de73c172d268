"""A game that only goes forward along a row, or stays, or ends, visits each state as often as a product says."""

import sympy

from analytic._certificates.certificate import Row
from analytic._certificates.views import SympySpace
from analytic._formula.hypergeometric import exponential
from analytic._proof_search.solutions import row_facts


def one_way_visits(space: SympySpace, row: Row) -> sympy.Expr | None:
    x, start, facts = row.index, space.game.start[row.index], row_facts(space, row)
    way = -1 if start == row.high else 1
    chances = {0: sympy.S.Zero, way: sympy.S.Zero}
    for move in space.moves:
        shift = sympy.expand(move.to[x].xreplace(row.others) - x)
        if not facts.implies(space.until.xreplace(move.to).xreplace(row.others)):
            if shift not in chances:
                return None
            chances[shift] += move.probability.xreplace(row.others)
    if start not in (row.low, row.high) or 1 - chances[0] == 0:
        return None
    onward = facts.decided(chances[way] / (1 - chances[0]))
    reached = product_of_terms(onward.xreplace({x: start + way * x}), x)
    return None if reached is None else reached.xreplace({x: way * (x - start)}) / (1 - chances[0])


def product_of_terms(term: sympy.Expr, x: sympy.Symbol) -> sympy.Expr | None:
    """Of the term at 0, 1, ..., x - 1, if its factors are linear."""
    constant, product = sympy.S.One, sympy.S.One
    for factor in sympy.Mul.make_args(sympy.factor(term)):
        base, power = factor.as_base_exp()
        slope, first = sympy.expand(base).coeff(x), sympy.expand(base).coeff(x, 0)
        if not factor.has(x):
            constant *= factor
        elif slope not in (1, -1) or first.has(x) or not power.is_Integer:
            return None
        else:
            first *= slope  # the base is slope * (first + x)
            falling = any(part.could_extract_minus_sign() and not part.is_number for part in sympy.Add.make_args(first))
            top, bottom = (-first, -first - x) if falling else (first + x - 1, first - 1)
            constant *= (-slope if falling else slope) ** power
            product *= (sympy.factorial(top) / sympy.factorial(bottom)) ** power
    return exponential(constant, x) * product
