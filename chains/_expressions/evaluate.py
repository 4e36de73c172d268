"""Exact values of sympy expressions. Its own `subs` is slow, and has no limit on the size of what it computes."""

from functools import lru_cache
from typing import Any

import sympy
from flint import fmpq_poly

from chains._base.errors import Undefined
from chains._expressions.forms import Conditional, logarithm, parts_of, power
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import ENCLOSING_TERMS, Evaluator, NotRational, Values, evaluator
from chains._numbers.arithmetic import power_modulo, whole
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.limits import MAX_IRRATIONAL_TERMS, too_large
from chains._numbers.sympy_functions import function_of


def value_at(expr: sympy.Basic, values: Values) -> Any:
    """Return the exact value, as sympy, with variables matched by name."""
    try:
        value = compiled(expr)(values)
    except NotRational:
        return _irrational(expr, values)
    return value if isinstance(value, bool) else to_sympy(value)


@lru_cache(maxsize=4096)
def compiled(expr: sympy.Basic) -> Evaluator:
    """Return the evaluator of the expression's tree."""
    return evaluator(as_tree(expr))


def _irrational(expr: sympy.Basic, values: Values) -> Any:
    """Evaluate the rational parts as usual, and let sympy join them. Surds are expanded, so that they cancel."""
    if not expr.args:
        return expr
    if isinstance(expr, Conditional):
        return value_at(expr.args[1 if value_at(expr.args[0], values) else 2], values)
    if isinstance(expr, sympy.Piecewise):
        return next(value_at(value, values) for value, condition in expr.args if value_at(condition, values))
    if isinstance(expr, sympy.Sum):
        term, index, low, high = parts_of(expr)
        indices = range(whole(compiled(low)(values)), whole(compiled(high)(values)) + 1)
        count = whole(values.get(ENCLOSING_TERMS, 1)) * max(indices.stop - indices.start, 0)
        if count > MAX_IRRATIONAL_TERMS:
            raise too_large(f"over {MAX_IRRATIONAL_TERMS:,} irrational terms")
        return sympy.Add(*(value_at(term, {**values, ENCLOSING_TERMS: count, index.name: k}) for k in indices))
    parts = [value_at(argument, values) for argument in expr.args]
    row = function_of(expr)
    if row and row.exact and all(part.is_Rational for part in parts):  # sympy has other conventions below 0
        return to_sympy(row.value(*map(to_scalar, parts)))
    if isinstance(expr, sympy.Pow | sympy.exp):
        value = _surd_power(*parts) if expr.is_Pow else power(sympy.E, *parts)
    else:
        value = (logarithm if isinstance(expr, sympy.log) else expr.func)(*parts)
    if value.has(sympy.zoo, sympy.nan, sympy.I):
        raise Undefined("it has no value there")
    return sympy.expand_mul(value) if value.is_Mul and value.is_number else value


def _surd_power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """Compute (a + b sqrt(d))**n by squaring, where sympy would use the binomial theorem."""
    a, rest = base.as_coeff_Add()
    b, root = rest.as_coeff_Mul()
    if not (exponent.is_Integer and base.is_number and not root.is_Rational and (root**2).is_Rational):
        return power(base, exponent)
    modulus = fmpq_poly([-to_scalar(root**2), 0, 1])
    result = power_modulo(fmpq_poly([to_scalar(a), to_scalar(b)]), int(exponent), modulus)
    return to_sympy(result[0]) + to_sympy(result[1]) * root
