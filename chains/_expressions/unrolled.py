"""Products and endless sums, put in terms of what a tree can hold."""

import sympy

from chains._base.errors import ChainError
from chains._expressions.dots import Run
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import NotRational
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr, Number, Sum, call, product_of
from chains._numbers.limits import MAX_ARGUMENT, too_large

MAX_DEGREE_SUMMED = 8


def summed(run: Run) -> Expr:
    if run.high is not None:
        return Sum(run.term, run.index, run.low, run.high)
    k = sympy.Symbol(run.index)
    term = as_sympy(run.term).xreplace({k: k + as_sympy(run.low)})
    rest, ratio = _without_powers(term, k)
    if rest.is_polynomial(k) and sympy.degree(rest, k) <= MAX_DEGREE_SUMMED:
        return as_tree(_geometric_series(rest, ratio, k))
    is_simple = not term.free_symbols - {k} and sympy.count_ops(term) < 15
    total = sympy.summation(term, (k, 0, sympy.oo)) if is_simple else sympy.nan
    if total.is_infinite:
        raise ChainError("this sum does not converge")
    try:
        if total.is_finite and not total.has(sympy.Sum):
            return as_tree(total)
    except NotRational:
        pass
    raise ChainError("no closed form of this endless sum is known here. Give its value")


def _geometric_series(polynomial: sympy.Expr, ratio: sympy.Expr, k: sympy.Symbol) -> sympy.Expr:
    """Sum P(k) r^k from 0, as the sum of the j-th difference of P at 0, times r^j/(1 - r)^(j + 1)."""
    if ratio.is_number and abs(ratio) >= 1:
        raise ChainError("this sum does not converge")
    total, order = sympy.S.Zero, 0
    while polynomial != 0:
        total += polynomial.xreplace({k: sympy.S.Zero}) * ratio**order / (1 - ratio) ** (order + 1)
        polynomial, order = sympy.expand(polynomial.xreplace({k: k + 1}) - polynomial), order + 1
    return sympy.factor(total)


def _without_powers(term: sympy.Expr, k: sympy.Symbol) -> tuple[sympy.Expr, sympy.Expr]:
    """Return the rest and the ratio for which the term is rest * ratio^k."""
    rest, ratio = sympy.S.One, sympy.S.One
    for factor in sympy.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        slope = exponent.diff(k)
        if base.has(k) or not slope.is_Integer:
            rest *= factor
        else:
            rest, ratio = rest * base ** exponent.xreplace({k: sympy.S.Zero}), ratio * base**slope
    return rest, ratio


def multiplied(run: Run) -> Expr:
    """Return the product of a run: factor by factor between numbers, and otherwise as rising factorials."""
    if run.high is None:
        raise ChainError("an endless product is not read. Give its last factor")
    low, high, k = as_sympy(run.low), as_sympy(run.high), sympy.Symbol(run.index)
    count = sympy.expand(high - low + 1)
    if count.is_Integer:
        if count > MAX_ARGUMENT // 10:
            raise too_large(f"a product of over {MAX_ARGUMENT // 10:,} factors")
        return product_of(run.at(run.low + Number(step)) for step in range(count))
    rest, ratio = _without_powers(as_sympy(run.term), k)
    factors = [as_tree(ratio ** (count * (low + high) / 2))]
    for factor in sympy.Mul.make_args(sympy.factor(rest)):
        base, power = factor.as_base_exp()
        slope = base.diff(k)
        if slope.has(k) or power.has(k) or (base.has(k) and not base.is_polynomial(k)):
            raise ChainError("a product up to a letter is read only if its term is a quotient of linear factors")
        if slope == 0:
            factors.append(as_tree(factor**count))
            continue
        # A falling product is a rising one from its other end.
        size, end = (-slope, high) if slope.could_extract_minus_sign() else (slope, low)
        rising = call("rising", as_tree(sympy.expand(base.xreplace({k: end}) / size)), as_tree(count))
        whole = product_of([as_tree(size**count), rising])
        factors.append(whole if power == 1 else whole ** as_tree(power))
    return product_of(factors)
