"""An exact answer in the form that reads best."""

from contextlib import suppress

import sympy

from analytic._formula.algebraic import Algebraic, NotAlgebraic, over_one_denominator
from chains._numbers.convert import times, to_scalar, to_sympy


def tidied(expr: sympy.Expr) -> sympy.Expr:
    if expr.is_Rational or expr.is_infinite:
        return expr
    radicals = {power.base for power in expr.atoms(sympy.Pow) if not power.exp.is_Integer}
    is_quadratic = len(radicals) == 1 and all(
        power.exp.q <= 2 for power in expr.atoms(sympy.Pow) if power.exp.is_Rational
    )
    if expr.is_number and not (is_quadratic and radicals.copy().pop().is_Integer):
        with suppress(NotAlgebraic):
            return Algebraic.of(expr).expr
    if is_quadratic:
        expr = sympy.expand(sympy.radsimp(sympy.together(expr)))
    if expr.is_number:
        bottom = sympy.denom(sympy.together(expr))
        return _in_factors(expr) if bottom.is_Add else over_one_denominator(sympy.expand(expr))
    return _in_factors(expr)


def _in_factors(expr: sympy.Expr) -> sympy.Expr:
    """Factor an expression with few minus signs: (exp(p) - 1)/p rather than -(1 - exp(p))/p."""
    sign, rest = to_sympy(to_scalar(expr)).as_coeff_Mul()
    powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(rest)]
    turned = next((base for base, power in powers if base.is_Add and power.is_odd), None)
    if sign > 0 or turned is None:
        return times(sign, rest)
    return times(-sign, sympy.Mul(*((-base if base == turned else base) ** power for base, power in powers)))
