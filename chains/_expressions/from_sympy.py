"""The tree that a sympy expression stands for."""

from functools import lru_cache

import sympy

from chains._expressions import tree
from chains._expressions.forms import Conditional, parts_of
from chains._expressions.meaning import NotRational
from chains._expressions.tree import Expr
from chains._numbers.convert import to_scalar
from chains._numbers.functions import FUNCTIONS
from chains._numbers.sympy_functions import function_of

CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "gamma": sympy.EulerGamma, "undefined": sympy.nan}


@lru_cache(maxsize=4096)
def as_tree(expr: sympy.Basic) -> Expr:
    """Return the tree, with symbols known by name alone. Raise NotRational for what no tree says, such as a sine."""
    if expr.is_Symbol:
        return tree.Name(expr.name)
    if expr.is_Rational:
        return tree.Number(to_scalar(expr))
    if expr.is_Add:
        signed = [tree.Neg(as_tree(-term)) if term.as_coeff_Mul()[0] == -1 else as_tree(term) for term in expr.args]
        return tree.Add(tuple(sorted(signed, key=lambda term: (isinstance(term, tree.Neg), not term.names))))
    if expr.is_Mul or (expr.is_Pow and expr.exp == -1):
        return _product(sympy.Mul.make_args(expr))
    if expr.is_Pow:
        return as_tree(expr.base) ** as_tree(expr.exp)
    if isinstance(expr, sympy.logic.boolalg.Boolean):
        return _condition(expr)
    if isinstance(expr, sympy.Piecewise):
        rest: Expr = tree.NO_VALUE
        for value, condition in reversed(expr.args):
            rest = as_tree(value) if condition == sympy.true else tree.If(as_tree(condition), as_tree(value), rest)
        return rest
    if isinstance(expr, sympy.Sum):
        term, index, low, high = parts_of(expr)
        name = tree.fresh_name(index.name, {symbol.name for symbol in term.free_symbols - {index}})
        term = term if name == index.name else term.xreplace({index: sympy.Symbol(name)})  # a Dummy may share a name
        return tree.Sum(as_tree(term), name, as_tree(low), as_tree(high))
    if isinstance(expr, sympy.RootSum):
        return _root_sum(expr)
    return _application(expr)


def _product(factors: tuple[sympy.Expr, ...]) -> Expr:
    """Return the product with one division at the end, which keeps the rest in integers."""
    tops: list[Expr] = []
    bottoms: list[Expr] = []
    for factor in factors:
        if factor.is_Rational:
            tops.append(tree.Number(factor.p))
            bottoms.append(tree.Number(factor.q))
        elif factor.is_Pow and factor.exp == -1:
            bottoms.append(as_tree(factor.base))
        else:
            tops.append(as_tree(factor))
    top, bottom = tree.product_of(tops), tree.product_of(bottoms)
    return top if bottom == tree.ONE else top / bottom


def _condition(expr: sympy.Basic) -> Expr:
    if expr in (sympy.true, sympy.false):
        return tree.Truth(bool(expr))
    parts = tuple(map(as_tree, expr.args))
    if isinstance(expr, sympy.Rel) and not any(map(tree.is_condition, parts)):
        return tree.Compare(expr.rel_op, *parts)
    if not all(map(tree.is_condition, parts)):
        raise NotRational(f"{expr} cannot be evaluated in rational arithmetic")
    match expr:
        case sympy.And():
            return tree.And(parts)
        case sympy.Or():
            return tree.Or(parts)
        case sympy.Not():
            return tree.Not(*parts)
        case sympy.ITE():
            return (parts[0] & parts[1]) | (~parts[0] & parts[2])
    raise NotRational(f"{expr} cannot be evaluated in rational arithmetic")


def _application(expr: sympy.Basic) -> Expr:
    if isinstance(expr, Conditional):
        return tree.If(*map(as_tree, expr.args))
    if isinstance(expr, sympy.exp):
        return tree.call("e") ** as_tree(expr.args[0])
    if expr == sympy.zoo:
        return tree.NO_VALUE
    if row := FUNCTIONS["mod"] if isinstance(expr, sympy.Mod) else function_of(expr):
        return tree.Call(row.name, tuple(map(as_tree, expr.args)))
    for name, constant in CONSTANTS.items():
        if expr is constant:
            return tree.call(name)
    raise NotRational(f"{expr} cannot be evaluated in rational arithmetic")


def _root_sum(expr: sympy.RootSum) -> Expr:
    """Return the sum of P(x) x**e over the roots of a polynomial, a power of x at a time."""
    (x,), body = expr.fun.variables, expr.fun.expr
    coefficients = [*map(as_tree, reversed(expr.poly.all_coeffs()))]
    terms = []
    for term in sympy.Add.make_args(sympy.expand_mul(body)):
        scale, powers = term.as_independent(x, as_Add=False)
        exponent = sum(factor.as_base_exp()[1] for factor in sympy.Mul.make_args(powers) if factor != 1)
        terms.append(as_tree(scale) * tree.call("root_powers", as_tree(sympy.S(exponent)), *coefficients))
    return tree.sum_of(terms)
